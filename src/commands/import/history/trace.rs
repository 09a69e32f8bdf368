//! A series that a scenario can replay: what was recorded, with every gap filled.

use std::ops::Range;

use super::samples::{STEP, quantile, rows_in};
use super::{Counts, Observed, Samples, Scraped, bridge};
use crate::base::Span;
use crate::diagnostic::{Result, listed};
use crate::telemetry::prometheus::Selector;

/// The scrapes that it may take for a new pod to be found and to give a rate.
const FIRST_SCRAPES: usize = 3;

#[derive(Clone)]
pub(crate) struct Trace {
    pub(crate) recorded: Samples,
    /// A value for every row.
    pub(crate) values: Vec<f64>,
    /// The stretches in which scrapes were lost.
    pub(crate) gaps: Vec<Range<usize>>,
    /// The rows after a gap in which too few pods were left to serve the load.
    pub(crate) overloads: Vec<Range<usize>>,
    /// The stretches in which only some of the ready pods were scraped, each with their share.
    pub(crate) partial: Vec<(Range<usize>, f64)>,
    /// The pods whose counters were scraped, if they are the workload's own.
    pub(crate) reporting: Option<Samples>,
    /// The time between scrapes, if it is known.
    pub(crate) every: Option<Span>,
    /// The counters that it is the rate of, if it is one.
    pub(crate) counters: Vec<Scraped>,
    /// Whether the workload's own pods count it, so that it shows only what they served.
    pub(crate) is_of_pods: bool,
}

impl Trace {
    /// The summed rate of those counters of work that exist.
    pub(crate) fn of_counters(observed: &Observed, selectors: &[Selector]) -> Result<Option<Self>> {
        let (mut counters, mut rates, mut are_of_pods) = (Vec::new(), Vec::new(), true);
        for selector in selectors {
            let Some(counter) = observed.archive.find([selector.clone()])? else { continue };
            let is_of_pods = is_of_pods(observed, &counter)?;
            let Some(rate) = rate_of(observed, &counter, is_of_pods)? else { continue };
            rates.push(rate);
            counters.push(counter);
            are_of_pods &= is_of_pods;
        }
        let rate = rates.into_iter().reduce(|a, b| a.plus(&b));
        rate.map(|rate| Self::of_rate(observed, rate, counters, are_of_pods)).transpose()
    }

    pub(crate) fn of_scraped(
        observed: &Observed,
        counter: Scraped,
        is_of_pods: bool,
    ) -> Result<Option<Self>> {
        let rate = rate_of(observed, &counter, is_of_pods)?;
        rate.map(|rate| Self::of_rate(observed, rate, vec![counter], is_of_pods)).transpose()
    }

    /// The values of a query as they were. `first` selects the first series that it reads.
    pub(crate) fn of_query(
        observed: &Observed,
        query: &str,
        first: Option<&Selector>,
    ) -> Result<Option<Self>> {
        let Observed { archive, counts, .. } = observed;
        let Some(values) = archive.evaluate(query)? else { return Ok(None) };
        let Some(series) = archive.find(first.cloned())? else {
            return Ok(Some(Self::of_samples(values)));
        };
        let scraped = archive.count(&series)?.unwrap_or_else(|| values.clone());
        // Asked afterwards, Prometheus fills the time that it was down with its last samples.
        let was_down = |row| {
            scraped.at(row).is_none() && counts.as_ref().is_none_or(|it| it.lacks(row..row + 1))
        };
        let recorded =
            Samples::from_fn(values.len(), |row| values.at(row).filter(|_| !was_down(row)));
        Ok(Some(Self::scraped_every(recorded.non_empty().unwrap_or(values), Some(series.every))))
    }

    pub(crate) fn of_samples(recorded: Samples) -> Self {
        Self::scraped_every(recorded, None)
    }

    pub(crate) fn scaled(mut self, factor: f64) -> Self {
        self.recorded = self.recorded.scaled(factor);
        self.values.iter_mut().for_each(|value| *value *= factor);
        self
    }

    /// The values that a scenario replays, which have no gap.
    pub(crate) fn replayed(&self) -> Samples {
        Samples(self.values.iter().copied().map(Some).collect())
    }

    /// The work that a rate comes to over the whole time.
    pub(crate) fn total(&self) -> f64 {
        self.values.iter().sum::<f64>() * STEP.seconds()
    }

    /// Where the rate of its counters is from, as the end of a sentence.
    pub(crate) fn origin(&self) -> String {
        let names = Vec::from_iter(self.counters.iter().map(|it| format!("`{}`", it.selector)));
        format!("the rise of {} from scrape to scrape", listed(&names))
    }

    /// The rows by which a scrape comes after the time that its row is dated.
    pub(crate) fn lead(&self) -> usize {
        self.counters.iter().map(|it| rows_in(it.every)).max().unwrap_or(0)
    }

    fn of_rate(
        observed: &Observed,
        rate: Samples,
        counters: Vec<Scraped>,
        is_of_pods: bool,
    ) -> Result<Self> {
        let every = counters.iter().map(|it| it.every).max();
        // With no pod there is no series, nor for a new pod's first scrapes, and that is no outage.
        let near = FIRST_SCRAPES * rows_in(every.unwrap_or(STEP));
        let pods = observed.counts.as_ref().filter(|_| is_of_pods).map(Counts::serving);
        let is_idle = |row: usize| {
            (row.saturating_sub(near)..=row + near)
                .any(|row| pods.and_then(|it| it.at(row)) == Some(0.0))
        };
        // Prometheus has no negative rate, but its format allows one.
        let recorded = Samples::from_fn(rate.len(), |row| {
            rate.at(row).map(|it| it.max(0.0)).or_else(|| is_idle(row).then_some(0.0))
        });
        let recorded = zero_before_it_existed(observed, &counters, recorded, near)?;
        let reporting = counters
            .first()
            .filter(|_| is_of_pods)
            .map(|it| observed.archive.pods(it))
            .transpose()?
            .flatten();
        let mut trace =
            Self { counters, is_of_pods, reporting, ..Self::scraped_every(recorded, every) };
        bridge::refine(&mut trace, observed)?;
        Ok(trace)
    }

    fn scraped_every(recorded: Samples, every: Option<Span>) -> Self {
        let mut gaps = recorded.gaps();
        // One scrape that is missed or late is no outage, and nor is the wait for the first or last.
        let scrape = rows_in(every.unwrap_or(STEP));
        let is_at_edge = |gap: &Range<usize>| gap.start == 0 || gap.end == recorded.len();
        gaps.retain(|gap| gap.len() > if is_at_edge(gap) { 2 * scrape } else { scrape });
        Self {
            values: bridge::straight(&recorded, scrape),
            recorded,
            gaps,
            overloads: Vec::new(),
            partial: Vec::new(),
            reporting: None,
            every,
            counters: Vec::new(),
            is_of_pods: false,
        }
    }
}

/// Fills in 0 for the time before the counters existed, since one often appears only with its first
/// request. A wait of up to `near` rows is only for the first scrapes, and is left alone.
fn zero_before_it_existed(
    Observed { archive, .. }: &Observed,
    counters: &[Scraped],
    mut rate: Samples,
    near: usize,
) -> Result<Samples> {
    let first = rate.extent().map_or(0, |rows| rows.start);
    if first > near {
        let earlier = Vec::from_iter(
            counters.iter().map(|it| format!("count(count_over_time({}[1d]))", it.selector)),
        );
        if archive.value(&earlier.join(" or "), archive.grid.start)?.is_none() {
            rate.0[..first].fill(Some(0.0));
        }
    }
    Ok(rate)
}

fn rate_of(observed: &Observed, counter: &Scraped, is_of_pods: bool) -> Result<Option<Samples>> {
    match observed.archive.rate(counter)? {
        Some(rate) if is_of_pods => with_new_pods(observed, counter, rate).map(Some),
        rate => Ok(rate),
    }
}

/// Adds what each new pod counted before its first scrape, which matters where pods come and go.
fn with_new_pods(observed: &Observed, counter: &Scraped, rate: Samples) -> Result<Samples> {
    let each = observed.counts.as_ref().map_or(rate.clone(), |counts| rate.over(counts.serving()));
    let most = each.values().fold(0.0, f64::max)
        * counter.every.max(STEP).seconds()
        * FIRST_SCRAPES as f64;
    let Some(first) = observed.archive.first_counts(counter, most.ceil())? else { return Ok(rate) };
    // The series that come back after a gap are not new.
    let had_no_pod = |row: usize| {
        observed
            .counts
            .as_ref()
            .is_some_and(|it| it.serving().at(row.saturating_sub(1)) == Some(0.0))
    };
    let is_new = |row: usize| rate.at(row).is_some() || had_no_pod(row);
    Ok(rate.plus(&Samples::from_fn(rate.len(), |row| first.at(row).filter(|_| is_new(row)))))
}

/// Whether a counter's series bear the names of the workload's pods, or come and go with them.
fn is_of_pods(Observed { archive, target, counts }: &Observed, counter: &Scraped) -> Result<bool> {
    let named =
        target.pod_patterns().into_iter().map(|it| counter.selector.clone().matching("pod", &it));
    if archive.find(named)?.is_some() {
        return Ok(true);
    }
    let (Some(counts), Some(series)) = (counts, archive.count(counter)?) else { return Ok(false) };
    let spread = |samples: &Samples| {
        Some(quantile(samples.values(), 0.9)? / quantile(samples.values(), 0.1)?)
    };
    // The number of series varies less for each pod than it does in all.
    Ok(spread(&series.over(counts.serving()))
        .zip(spread(&series))
        .is_some_and(|(each, all)| each < all))
}
