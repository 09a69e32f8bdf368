//! The questions that an import puts to Prometheus, each over the whole imported time.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use jiff::Timestamp;

use super::samples::{STEP, Samples, quantile, rows_in};
use crate::base::Span;
use crate::batch::Progress;
use crate::diagnostic::{Error, Result, abridged};
use crate::telemetry::prometheus::{Failure, Grid, Labels, Matrix, Prometheus, Selector};

/// The time over which samples are counted, to find some whose spacing can be measured.
const COUNTED: Span = Span::from_seconds(300);
/// The largest value that is taken for a measurement. Sums of larger ones would overflow.
const LARGEST_VALUE: f64 = 1e18;

pub(crate) struct Archive<'a> {
    prometheus: &'a Prometheus,
    progress: &'a Progress,
    pub(crate) grid: Grid,
    /// The queries that the server refused. Each costs only the number that it was for.
    refusals: RefCell<Vec<Error>>,
    /// The result of each search for a selector so far.
    found: RefCell<BTreeMap<String, Option<Scraped>>>,
    /// The results so far, by query and by the rows that they were fetched ahead.
    known: RefCell<BTreeMap<(String, usize), Option<Samples>>>,
}

/// Series that exist, and how often they have a sample.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Scraped {
    pub(crate) selector: Selector,
    pub(crate) every: Span,
    /// How much later than `every` a sample may follow the one before it.
    pub(crate) jitter: Span,
    /// The labels that tell real series apart, if several can report the same thing.
    pub(crate) distinct_by: Option<&'static str>,
    /// A query for the pods whose series are to be left out.
    pub(crate) except_pods: Option<String>,
}

impl Scraped {
    /// The age past which a series has stopped. Prometheus itself would repeat it for 5 minutes.
    fn freshness(&self) -> String {
        range((self.every + self.jitter).max(STEP))
    }

    pub(super) fn summed(&self, each: &str) -> String {
        let each = self
            .except_pods
            .as_ref()
            .map_or(each.to_owned(), |pods| format!("({each}) unless on (pod) ({pods})"));
        match self.distinct_by {
            Some(labels) => format!("sum(max by ({labels}) ({each}))"),
            None => format!("sum({each})"),
        }
    }
}

/// A length of time as PromQL writes it, in whole seconds since not every server takes less.
pub(crate) fn range(span: Span) -> String {
    format!("{}s", span.seconds().ceil())
}

impl<'a> Archive<'a> {
    pub(crate) fn new(prometheus: &'a Prometheus, progress: &'a Progress, grid: Grid) -> Self {
        Self {
            prometheus,
            progress,
            grid,
            refusals: RefCell::default(),
            found: RefCell::default(),
            known: RefCell::default(),
        }
    }

    pub(crate) fn rows(&self) -> usize {
        self.grid.points
    }

    pub(crate) fn length(&self) -> Span {
        STEP.times(self.rows() as i64)
    }

    pub(crate) fn end(&self) -> Timestamp {
        self.grid.instant(self.rows())
    }

    /// Notes why a series is not used.
    pub(crate) fn refuse(&self, why: Error) {
        self.refusals.borrow_mut().push(why);
    }

    pub(crate) fn into_refusals(self) -> Vec<Error> {
        self.refusals.into_inner()
    }

    /// The first of the selectors that has samples in the imported time.
    pub(crate) fn find(
        &self,
        candidates: impl IntoIterator<Item = Selector>,
    ) -> Result<Option<Scraped>> {
        for selector in candidates {
            let found = match self.found.borrow_mut().entry(selector.to_string()) {
                Entry::Occupied(known) => known.get().clone(),
                Entry::Vacant(new) => new.insert(self.look_for(selector)?).clone(),
            };
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }

    /// The PromQL for each series of a selector that has a sample in the imported time.
    pub(crate) fn ever_seen(&self, selector: &Selector) -> String {
        format!("count_over_time({selector}[{}])", range(self.length()))
    }

    /// The highest value of the series. Two exporters of the same thing then count as one.
    pub(crate) fn highest(&self, series: &Scraped) -> Result<Option<Samples>> {
        self.evaluate(&format!("max(last_over_time({}[{}]))", series.selector, series.freshness()))
    }

    pub(crate) fn total(&self, series: &Scraped) -> Result<Option<Samples>> {
        self.evaluate(&series.summed(&format!(
            "last_over_time({}[{}])",
            series.selector,
            series.freshness()
        )))
    }

    /// The number of series that were being scraped.
    pub(crate) fn count(&self, series: &Scraped) -> Result<Option<Samples>> {
        self.evaluate(&series.summed(&format!(
            "count_over_time({}[{}]) ^ 0",
            series.selector,
            series.freshness()
        )))
    }

    /// The number of pods whose series were being scraped.
    pub(crate) fn pods(&self, series: &Scraped) -> Result<Option<Samples>> {
        self.evaluate(&format!(
            "count(count by (pod, instance) (count_over_time({}[{}])))",
            series.selector,
            series.freshness()
        ))
    }

    /// The rise of counters each second, from each scrape to the next, so that no window is in it.
    /// Prometheus takes each series' resets into account, and only their sum has to be sent.
    pub(crate) fn rate(&self, counters: &Scraped) -> Result<Option<Samples>> {
        let Scraped { selector, every, jitter, .. } = counters;
        // Where every step holds several samples, the last two would miss a part of it.
        let each = if *every + *jitter < STEP {
            format!("rate({selector}[{}])", range(STEP + *every))
        } else {
            let reach = range(every.times(3) + *jitter);
            format!(
                "irate({selector}[{reach}]) and count_over_time({selector}[{}])",
                counters.freshness()
            )
        };
        // A rise shows only at the scrape that ends it, and a row holds from its time on.
        self.samples(&counters.summed(&each), rows_in(*every))
    }

    /// What new series had counted by their first scrape, which no rate shows, as a rate over the
    /// scrape before. A series that starts with `most` or more is an old one that was out of sight.
    pub(crate) fn first_counts(&self, counters: &Scraped, most: f64) -> Result<Option<Samples>> {
        let (selector, step, earlier) =
            (&counters.selector, range(STEP), range(counters.every.max(STEP).times(8)));
        let new = format!(
            "min_over_time({selector}[{step}]) < {most} unless count_over_time({selector}[{earlier}] offset {step})"
        );
        let Some(counts) = self.samples(&counters.summed(&new), 1)? else { return Ok(None) };
        let rows = rows_in(counters.every);
        let spread = |row: usize| {
            (row..row + rows).filter_map(|later| counts.at(later)).reduce(|a, b| a + b)
        };
        Ok(Some(
            Samples::from_fn(counts.len(), spread).scaled(1.0 / STEP.times(rows as i64).seconds()),
        ))
    }

    /// The one series that a query gives.
    pub(crate) fn evaluate(&self, query: &str) -> Result<Option<Samples>> {
        self.samples(query, 0)
    }

    pub(crate) fn instant(&self, query: &str, at: Timestamp) -> Result<Vec<(Labels, f64)>> {
        self.unless_refused(query, self.prometheus.instant(query, at))
    }

    pub(crate) fn value(&self, query: &str, at: Timestamp) -> Result<Option<f64>> {
        Ok(self.instant(query, at)?.first().map(|(_, value)| *value))
    }

    pub(crate) fn matrix(&self, query: &str, grid: Grid) -> Result<Matrix> {
        self.progress.begin_phase("Reading from Prometheus", grid.pages() as u64);
        self.unless_refused(query, self.prometheus.range(query, grid, || self.progress.step()))
    }

    /// Instants a `step` apart, each of which ends a step that overlaps the imported time. They are
    /// multiples of the step, since the query frontends of Thanos and Mimir may make them so.
    pub(crate) fn coarse_grid(&self, step: Span) -> Grid {
        let (step, start) = (step.seconds().ceil() as i64, self.grid.start.as_second());
        let first = (start / step + 1) * step;
        Grid {
            start: Timestamp::from_second(first).unwrap_or(self.grid.start),
            step: Span::from_seconds(step),
            points: ((self.end().as_second() - first + step - 1) / step + 1) as usize,
        }
    }

    fn look_for(&self, selector: Selector) -> Result<Option<Scraped>> {
        let grid = self.coarse_grid(COUNTED);
        let query = format!("max(count_over_time({selector}[{}]))", range(COUNTED));
        let counts = Samples(self.matrix(&query, grid)?.into_values().next().unwrap_or_default());
        // The interval may have changed, and the longest must not look like gaps. A window with few
        // samples may only be partly filled, so it is their spacing that counts.
        let with = |share| {
            let wanted = quantile(counts.values(), share)?;
            counts.known().rfind(|(_, count)| *count == wanted)
        };
        let Some(((full, most), (sparse, few))) = with(0.9).zip(with(0.05)) else {
            return Ok(None);
        };
        let mut every = self.spacing(&selector, grid.instant(full))?;
        if few < 0.8 * most {
            every = every.max(self.spacing(&selector, grid.instant(sparse))?);
        }
        let every = every.unwrap_or(STEP);
        Ok(Some(Scraped {
            selector,
            every,
            jitter: every.scaled(0.1),
            distinct_by: None,
            except_pods: None,
        }))
    }

    /// The usual time between the raw samples of the series that has most of them before `at`.
    fn spacing(&self, selector: &Selector, at: Timestamp) -> Result<Option<Span>> {
        let window = range(COUNTED.times(4));
        let fullest =
            self.instant(&format!("topk(1, count_over_time({selector}[{window}]))"), at)?;
        let labels =
            fullest.iter().flat_map(|(labels, _)| labels).filter(|(label, _)| *label != "__name__");
        let query = format!(
            "{}[{window}]",
            labels.fold(selector.clone(), |it, (label, value)| it.with(label, value))
        );
        let times = self.unless_refused(&query, self.prometheus.sample_times(&query, at))?;
        // Of only a few steps, the usual one may be an outage.
        let steps = times.windows(2).map(|pair| pair[1] - pair[0]);
        let seconds = quantile(steps.clone(), 0.4).filter(|_| steps.len() >= 3);
        Ok(seconds.map(|it| Span::from_seconds((it.round() as i64).max(1)).min(COUNTED)))
    }

    fn samples(&self, query: &str, ahead: usize) -> Result<Option<Samples>> {
        let key = (query.to_owned(), ahead);
        if let Some(known) = self.known.borrow().get(&key) {
            return Ok(known.clone());
        }
        let matrix = self.matrix(query, Grid { start: self.grid.instant(ahead), ..self.grid })?;
        // Labels may change over time, as a pod's name does, so only series at one instant are too many.
        let values_at = |row: usize| matrix.values().filter_map(move |values| values[row]);
        let samples = match (0..self.rows()).find(|row| values_at(*row).count() > 1) {
            Some(row) => {
                let (count, time) = (values_at(row).count(), self.grid.instant(row));
                let problem = format!(
                    "`{}` gives {count} series at {time}, and one is needed",
                    abridged(query)
                );
                self.refuse(Error::new(problem, "put it in `sum(…)`"));
                None
            }
            None => Samples::from_fn(self.rows(), |row| {
                values_at(row).find(|it| it.abs() < LARGEST_VALUE)
            })
            .non_empty(),
        };
        self.known.borrow_mut().insert(key, samples.clone());
        Ok(samples)
    }

    fn unless_refused<T: Default>(&self, query: &str, result: Result<T, Failure>) -> Result<T> {
        match result {
            Ok(result) => Ok(result),
            Err(Failure::Fatal(error)) => Err(error),
            Err(Failure::Refused(error) | Failure::TooLarge(error)) => {
                self.refuse(error.within(format_args!("`{}`", abridged(query))));
                Ok(T::default())
            }
        }
    }
}
