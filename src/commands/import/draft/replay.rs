//! The last resort for a source: a metric that the simulation can't work out from the load.

use super::sources::Reading;
use super::{Drafter, Entry, Work};
use crate::commands::import::calibrate::Basis;
use crate::commands::import::feed::Feed;
use crate::commands::import::history::Trace;
use crate::commands::import::load::Kind;
use crate::commands::import::query::Shape;

impl Drafter<'_> {
    /// Makes the source of the feed with this index give what was recorded. `readings` are the
    /// feed's values, with the name of what recorded them.
    pub(super) fn read_as_recorded(
        &mut self,
        index: usize,
        readings: Option<&(Trace, String)>,
        work: Option<&Work>,
    ) -> Reading {
        let feed = &self.feeds[index];
        let may_be_traffic =
            feed.per_pod().is_some() && !feed.is_depth() && !matches!(feed.shape(), Shape::Rate(_));
        let traffic = work.filter(|it| it.load.kind == Kind::Work && may_be_traffic);
        let (series, why_traffic) = match (readings, traffic) {
            (Some((trace, _)), Some(work))
                if trace.recorded.agrees_with(&work.load.trace.recorded) =>
            {
                (work.signal.clone(), Some("its recorded values agree with the traffic"))
            }
            (Some(readings), _) => (
                self.replay(feed, readings, work.filter(|it| it.load.kind == Kind::Metric(index))),
                None,
            ),
            (None, Some(work)) if self.feeds.len() == 1 => {
                self.caution(
                    format!("Nothing recorded {}, so it is taken to be the traffic.", self.in_words(feed)),
                    "check the backtest, and if they differ, let its source read a signal with a `scale`",
                );
                (work.signal.clone(), Some("nothing recorded the metric"))
            }
            (None, _) => {
                self.caution(
                    format!("Nothing recorded {}, so it is taken to stay at 0.", self.in_words(feed)),
                    "scrape KEDA's operator or kube-state-metrics, or edit its signal in the scenario",
                );
                let zero = Basis::Assumed.mark(0.into(), "nothing recorded it");
                (self.add_signal(&format!("{}-value", feed.metric.short_label()), zero), None)
            }
        };
        let window = |why| {
            Basis::Assumed.mark("1m", format!("it is taken for a rate over this long, since {why}"))
        };
        Reading {
            series,
            entries: Vec::from_iter(why_traffic.map(|why| Entry::marked("window", window(why)))),
            scraped: readings.map(|(trace, _)| trace.clone()),
            is_raw: false,
        }
    }

    /// Warns of a replay, and returns its signal. `as_load` is the work, if that is this very metric.
    fn replay(
        &mut self,
        feed: &Feed,
        (trace, recorder): &(Trace, String),
        as_load: Option<&Work>,
    ) -> String {
        let doubt = if feed.is_depth() {
            "It is the depth of a second queue, which the settings of that time made"
        } else if matches!(feed.shape(), Shape::Rate(_)) {
            "Its counters can't be replayed in its place, as when it looks back to before the run"
        } else {
            "If it depends on the number of pods, other settings would have given other values"
        };
        let message = format!(
            "The simulation can't work out {}, so it is replayed as it was recorded, with any window in it. {doubt}.",
            self.in_words(feed)
        );
        if let Some(work) = as_load {
            self.caution(
                message,
                "if it is a queue's depth or a rate, name the work that comes with `--traffic`",
            );
            return work.signal.clone();
        }
        self.caution(
            message,
            "trust only settings near today's, or let its source read a series of the workload",
        );
        self.add_trace(
            &format!("{}-value", feed.metric.short_label()),
            trace.clone(),
            &format!("the values of {recorder}"),
        )
    }

    fn in_words(&self, feed: &Feed) -> String {
        format!("the metric `{}` of `{}`", feed.metric.label(), self.name())
    }
}
