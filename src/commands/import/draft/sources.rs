//! The source that answers each metric.

use super::{Drafter, Entry, Work};
use crate::commands::import::calibrate::{Basis, Marked, number};
use crate::commands::import::feed::Feed;
use crate::commands::import::history::samples::{STEP, quantile};
use crate::commands::import::history::{Samples, Trace};
use crate::commands::import::load::Kind;
use crate::commands::import::query::{Query, Rate, Shape, Spread};
use crate::diagnostic::{Result, grouped};
use crate::document::yaml::{Node, map};
use crate::manifest::Origin;

/// What a source reads.
pub(super) struct Reading {
    pub(super) series: String,
    /// The source's other keys.
    pub(super) entries: Vec<Entry>,
    /// The recorded series behind the source, which gives the time between its scrapes and its
    /// outages.
    pub(super) scraped: Option<Trace>,
    /// Whether the trigger's query is still to be applied to it.
    pub(super) is_raw: bool,
}

impl Reading {
    fn raw(series: String, scraped: Option<Trace>) -> Self {
        Self { series, entries: Vec::new(), scraped, is_raw: true }
    }
}

impl Drafter<'_> {
    pub(super) fn add_source(&mut self, index: usize, work: Option<&Work>) -> Result<()> {
        let feed = &self.feeds[index];
        let queue = work.and_then(|it| it.load.queue.as_ref()).filter(|it| it.feed == index);
        // A trigger's own query comes first, since its gaps are the source's outages.
        let readings = match queue.filter(|_| feed.query.is_none()) {
            Some(queue) => queue.depth.clone(),
            None => feed.readings(self.observed)?,
        };
        let recorded = readings.as_ref().map(|(trace, _)| &trace.recorded);
        if let Some((depth, _)) = queue.and_then(|it| it.depth.as_ref()) {
            self.caution_of_standing_depth(feed, depth);
        }
        let can_be_followed = feed.query.as_ref().is_some_and(Query::can_be_followed);
        let modelled = match (feed.shape(), work.and_then(|it| it.buckets.as_ref())) {
            _ if queue.is_some() => Some(Reading::raw(
                format!("{}.backlog", self.name()),
                readings.as_ref().map(|(trace, _)| trace.clone()),
            )),
            _ if !can_be_followed => None,
            (Shape::Rate(rate), _) => self.read_rate(feed, rate, recorded, work)?,
            (Shape::Latency(_, share), Some(bounds)) => {
                Some(self.read_latency(*share, bounds, work))
            }
            _ => None,
        };
        let reading =
            modelled.unwrap_or_else(|| self.read_as_recorded(index, readings.as_ref(), work));
        let name = self.fresh_name(feed.metric.short_label());
        let mut entries = vec![
            Entry::plain("reads", &reading.series),
            Entry::plain("feeds", Node::list([&feed.item])),
        ];
        entries.extend(reading.entries);
        // Only a query meets Prometheus' scrapes and outages. Other scalers ask their own backends.
        let scraped = reading.scraped.as_ref().filter(|_| feed.query.is_some());
        if let Some(trace) = scraped {
            let every = match trace.every {
                Some(every) => Basis::Measured.mark(every, "the time between samples"),
                None => Basis::Assumed.mark(STEP, "the usual time between scrapes"),
            };
            entries.push(Entry::marked("scrapeEvery", every));
        }
        if reading.is_raw && can_be_followed {
            entries.push(Entry::plain("window", "query"));
        }
        if matches!(&feed.metric.origin, Origin::Trigger { scaler, .. } if scaler.is_external()) {
            entries.push(Entry::marked("target", self.external_target(recorded)));
        }
        self.add_faults(&name, feed, scraped)?;
        self.draft.sources.push(Entry::block(&name, entries));
        self.draft.readings.extend(readings.map(|(trace, _)| (name, trace.recorded)));
        Ok(())
    }

    /// Warns of a depth that never falls. That may be work which is done or in hand, and which a
    /// simulated backlog lacks.
    fn caution_of_standing_depth(&mut self, feed: &Feed, depth: &Trace) {
        let least = quantile(depth.recorded.values(), 0.05)
            .filter(|least| feed.per_pod().is_some_and(|each| *least > each));
        if let Some(least) = least {
            let message = format!(
                "The depth of `{}` was hardly ever below {}. If that is work not yet committed or acknowledged, the simulated backlog lacks it, and asks for fewer pods.",
                feed.metric.label(),
                grouped(least)
            );
            self.caution(message, "trust the result only if the backtest follows the recording");
        }
    }

    fn read_rate(
        &mut self,
        feed: &Feed,
        rate: &Rate,
        recorded: Option<&Samples>,
        work: Option<&Work>,
    ) -> Result<Option<Reading>> {
        let Some(own) = Trace::of_counters(self.observed, &rate.counters)? else { return Ok(None) };
        let alike = work.filter(|it| {
            it.load.kind == Kind::Work && own.recorded.agrees_with(&it.load.trace.recorded)
        });
        let is_per_pod =
            rate.spread == Spread::Divided || rate.spread == Spread::Averaged && own.is_of_pods;
        let factor = self.factor(rate, &own, is_per_pod, recorded);
        let is_scaled = (factor.value - 1.0).abs() > 1e-9;
        // The pods' own counter stops rising at their capacity, so that has to be the real one.
        if own.is_of_pods && !is_per_pod && !is_scaled && alike.is_some_and(|it| it.has_capacity) {
            return Ok(Some(Reading::raw(format!("{}.throughput", self.name()), Some(own))));
        }
        let mut series = match alike
            .filter(|it| it.load.trace.values == own.values && it.load.queue.is_none())
        {
            Some(work) => work.signal.clone(),
            None => self.add_trace(
                &format!("{}-rate", feed.metric.short_label()),
                own.clone(),
                &own.origin(),
            ),
        };
        if is_scaled {
            series = self.add_signal(
                &format!("{}-value", feed.metric.short_label()),
                factor.map(|it| map! {base: series, scale: number(it)}),
            );
        }
        let entries = Vec::from_iter(is_per_pod.then(|| Entry::plain("averagedOver", self.name())));
        Ok(Some(Reading { entries, ..Reading::raw(series, Some(own)) }))
    }

    /// What the counters' summed rate is multiplied by. A mean is over series, of which a pod may
    /// have several, so its factor is taken from the values that the query really gave.
    fn factor(
        &self,
        rate: &Rate,
        own: &Trace,
        is_per_pod: bool,
        recorded: Option<&Samples>,
    ) -> Marked<f64> {
        let stated = rate.multiplier * rate.seconds;
        let fitted = || {
            let pods = self.observed.counts.as_ref().map(|it| it.serving());
            let modelled = if is_per_pod { own.recorded.over(pods?) } else { own.recorded.clone() };
            let both = recorded?.known().filter_map(|(row, real)| Some((real, modelled.at(row)?)));
            let (real, modelled) = both.fold((0.0, 0.0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
            Some(real / modelled)
                .filter(|it| it.is_normal() && *it > 0.0 && (it / stated - 1.0).abs() > 0.1)
        };
        match fitted().filter(|_| matches!(rate.spread, Spread::Averaged | Spread::Divided)) {
            Some(factor) => {
                Basis::Measured.mark(factor, "the query's values over those of its counters")
            }
            None => Basis::Measured.mark(stated, "what the query multiplies the rate by"),
        }
    }

    fn read_latency(&self, share: Option<f64>, bounds: &[f64], work: Option<&Work>) -> Reading {
        let buckets =
            Basis::Measured.mark(Node::list(bounds.iter().copied()), "the histogram's own");
        let entries = share
            .map(|share| vec![Entry::plain("quantile", share), Entry::marked("buckets", buckets)]);
        let scraped = work.map(|it| it.load.trace.clone());
        Reading {
            entries: entries.unwrap_or_default(),
            ..Reading::raw(format!("{}.latency", self.name()), scraped)
        }
    }

    /// The target of an external scaler. Only its server knows that, so it is inferred from the
    /// recorded count.
    fn external_target(&self, recorded: Option<&Samples>) -> Marked<Node> {
        let each = recorded
            .zip(self.observed.counts.as_ref())
            .map(|(values, it)| values.over(&it.desired));
        let usual = each.and_then(|it| quantile(it.values(), 0.9)).filter(|it| *it > 0.0);
        Basis::Assumed.mark(
            number(usual.unwrap_or(1.0)),
            "only its server knows; this is about the most that it left to a pod",
        )
    }
}
