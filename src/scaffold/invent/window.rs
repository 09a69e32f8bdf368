//! The window of an invented source: its query's, where the invented load can show that.

use crate::base::Span;
use crate::diagnostic::{listed, spoken};
use crate::manifest::promql::Timing;
use crate::model::scrape::{DEFAULT_SCRAPE, RangeFunction};

/// How a source follows a `prometheus` trigger's query.
pub(super) struct Followed {
    /// The time between scrapes, if the default is too long for the window.
    pub(super) scrape_every: Option<Span>,
    timing: Timing,
}

impl Followed {
    /// Decides how to follow a query. `timing` is that of the query, if it parses. The error is a
    /// clause on why it is not followed.
    pub(super) fn of(timing: Option<Timing>) -> Result<Self, &'static str> {
        let timing = timing.ok_or("can't be read as PromQL")?;
        if !timing.is_recent() {
            return Err("looks back further than this load can show");
        }
        // Its author is taken to scrape often enough for it to work.
        let mut periods = [DEFAULT_SCRAPE].into_iter().chain([10, 5, 1].map(Span::from_seconds));
        let fits = |period: &Span| {
            timing.needs().is_none_or(|(range, count)| period.times(count) <= range)
        };
        let period = periods.find(fits).ok_or("has a window that is too short for any scrapes")?;
        Ok(Self { scrape_every: Some(period).filter(|it| *it != DEFAULT_SCRAPE), timing })
    }

    /// A sentence on what the trigger with this label reads.
    pub(super) fn assumption(&self, label: &str) -> String {
        let Timing { window, over_time, offset } = self.timing;
        let mut reads = match window {
            Some((_, RangeFunction::InstantRate)) => "a rate between two scrapes".to_owned(),
            Some((window, _)) => format!("a rate over {}", spoken(window.seconds())),
            None => "one scrape".to_owned(),
        };
        if let Some(over_time) = over_time {
            reads = if window.is_some() {
                format!("{reads}, and then {over_time}")
            } else {
                over_time.to_string()
            };
        }
        let late = (offset > Span::ZERO).then(|| format!("is {} late", spoken(offset.seconds())));
        let often =
            self.scrape_every.map(|it| format!("needs a scrape every {}", spoken(it.seconds())));
        let clauses =
            Vec::from_iter([format!("takes {reads}")].into_iter().chain(late).chain(often));
        format!("By its query, `{label}` {}.", listed(&clauses))
    }
}
