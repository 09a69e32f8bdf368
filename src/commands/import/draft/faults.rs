//! The faults that a source really had: gaps in its series, and the errors that KEDA counted.

use std::cmp::Reverse;
use std::ops::Range;

use super::{Drafter, Entry};
use crate::base::{Named, Span, limits};
use crate::commands::import::calibrate::{Basis, number};
use crate::commands::import::feed::Feed;
use crate::commands::import::history::samples::{ROWS_A_MINUTE, STEP, rows_in, time_of};
use crate::commands::import::history::{Samples, Trace};
use crate::diagnostic::{Result, counted, percent};
use crate::document::yaml::{Node, map};
use crate::plan::FaultKind;
use crate::telemetry::prometheus::Grid;

/// The counters of a trigger's errors, from the newest KEDA's to the oldest's.
const ERROR_COUNTERS: [&str; 3] =
    ["keda_scaler_detail_errors_total", "keda_scaler_errors", "keda_metrics_adapter_scaler_errors"];
/// The counters of the errors of all an object's triggers together.
const OBJECT_ERROR_COUNTERS: [&str; 3] = [
    "keda_scaled_object_errors_total",
    "keda_scaled_job_errors_total",
    "keda_scaled_object_errors",
];

pub(crate) struct Fault {
    pub(crate) source: String,
    pub(crate) kind: FaultKind,
    pub(crate) rows: Range<usize>,
    /// The share of the value that a `partial` fault leaves.
    factor: Option<f64>,
    /// The evidence for the fault, in words.
    pub(crate) sign: String,
}

impl Fault {
    pub(super) fn entry(&self, grid: Grid) -> Entry {
        let (at, length) = (Node::plain(grid.instant(self.rows.start)), time_of(self.rows.len()));
        let fault = map! {source: &self.source, mode: self.kind.name(), at: at, for: length, factor: self.factor.map(number)};
        Entry::item(Basis::Measured.mark(fault, &self.sign))
    }
}

/// The errors that KEDA counted for a trigger.
struct Errors {
    totals: Samples,
    metric: String,
    every: Span,
}

impl Drafter<'_> {
    /// Adds the faults that a source had. `scraped` is the series that the source's query reads, if
    /// it has one.
    pub(super) fn add_faults(
        &mut self,
        source: &str,
        feed: &Feed,
        scraped: Option<&Trace>,
    ) -> Result<()> {
        let errors = self.errors(feed)?;
        let outages =
            scraped.map(|trace| self.outages(source, trace, errors.as_ref())).unwrap_or_default();
        let mut faults = errors.map(|it| it.faults(source, self.polling(feed))).unwrap_or_default();
        // The run makes the errors of an outage itself, and other settings may make none.
        let is_explained = |errors: &Fault| {
            let is_within = |it: &Fault| {
                it.rows.start <= errors.rows.start + ROWS_A_MINUTE
                    && errors.rows.end <= it.rows.end + 2 * ROWS_A_MINUTE
            };
            outages.iter().any(|it| {
                is_within(it)
                    && it.rows.start <= errors.rows.end
                    && errors.rows.start <= it.rows.end + ROWS_A_MINUTE
            })
        };
        faults.retain(|it| !is_explained(it));
        faults.extend(outages);
        if faults.len() > limits::IMPORTED_FAULTS {
            let (found, most) = (faults.len(), limits::IMPORTED_FAULTS);
            self.caution(format!("`{source}` had {found} faults, and only the longest {most} are in the scenario."), "import a shorter time");
            faults.sort_by_key(|it| Reverse(it.rows.len()));
            faults.truncate(most);
        }
        faults.sort_by_key(|it| it.rows.start);
        self.draft.faults.extend(faults);
        Ok(())
    }

    fn outages(&self, source: &str, trace: &Trace, errors: Option<&Errors>) -> Vec<Fault> {
        let outage = |gap: &Range<usize>| {
            // A series counts as there until a scrape is overdue, so the first was lost a row earlier.
            let start = (gap.start + trace.lead()).saturating_sub(1).min(gap.end - 1);
            let rows = if gap.start == 0 { gap.clone() } else { start..gap.end };
            let (kind, sign) = match &self.observed.counts {
                Some(counts) if !counts.lacks(rows.clone()) => (
                    FaultKind::Unscraped,
                    "the query's series have no samples, and kube-state-metrics has",
                ),
                _ if errors.is_some_and(|it| it.held_over(&rows)) => {
                    (FaultKind::Unscraped, "there are no samples, and KEDA counted no error")
                }
                _ => (
                    FaultKind::SourceDown,
                    "there are no samples, so Prometheus is taken to have been down",
                ),
            };
            Fault { source: source.to_owned(), kind, rows, factor: None, sign: sign.to_owned() }
        };
        // If the count is missing too at the start or the end, the workload did not exist then.
        let is_absent = |gap: &Range<usize>| {
            (gap.start == 0 || gap.end == trace.values.len())
                && self.observed.counts.as_ref().is_some_and(|it| it.lacks(gap.clone()))
        };
        let partial = trace.partial.iter().map(|(rows, share)| Fault {
            source: source.to_owned(),
            kind: FaultKind::Partial,
            rows: rows.clone(),
            factor: Some(*share),
            sign: format!("only {} of the ready pods were scraped", percent(*share)),
        });
        trace.gaps.iter().filter(|gap| !is_absent(gap)).map(outage).chain(partial).collect()
    }

    fn errors(&self, feed: &Feed) -> Result<Option<Errors>> {
        let (archive, target) = (self.observed.archive, self.target());
        let own = ERROR_COUNTERS.iter().flat_map(|metric| feed.of_keda(target, metric));
        let is_alone = self.feeds.len() == 1 && self.polling(feed).is_some();
        let shared = OBJECT_ERROR_COUNTERS
            .iter()
            .filter(|_| is_alone)
            .flat_map(|metric| target.of_keda(metric, feed.object));
        let Some(series) = archive.find(own.chain(shared))? else { return Ok(None) };
        let errors = |totals| Errors {
            totals,
            metric: series.selector.name().to_owned(),
            every: series.every,
        };
        Ok(archive.highest(&series)?.map(errors))
    }

    /// The time between KEDA's polls, if KEDA reads this metric.
    fn polling(&self, feed: &Feed) -> Option<Span> {
        let index = self.target().objects.iter().position(|it| std::ptr::eq(*it, feed.object))?;
        Some(self.target().scaled.autoscalers[index].manifest.keda.as_ref()?.polling_interval)
    }
}

impl Errors {
    /// Whether the count is the same on both sides of these rows.
    fn held_over(&self, rows: &Range<usize>) -> bool {
        let before = (0..rows.start).rev().find_map(|row| self.totals.at(row));
        before.is_some()
            && before == (rows.end..self.totals.len()).find_map(|row| self.totals.at(row))
    }

    /// A fault for each stretch in which no poll passed without an error.
    fn faults(&self, source: &str, polling: Option<Span>) -> Vec<Fault> {
        let (scrape, poll) = (rows_in(self.every), rows_in(polling.unwrap_or(STEP)));
        let mut spells: Vec<(Range<usize>, f64)> = Vec::new();
        for ((earlier, before), (row, after)) in
            self.totals.known().zip(self.totals.known().skip(1))
        {
            // A count that fell began again from 0, as when the operator restarts.
            let rise = if after < before { after } else { after - before };
            let rows = earlier.min(row.saturating_sub(scrape))..row;
            match spells.last_mut() {
                _ if rise <= 0.0 => {}
                Some((last, count)) if rows.start <= last.end + poll => {
                    (last.end, *count) = (row, *count + rise)
                }
                _ => spells.push((rows, rise)),
            }
        }
        let fault = |(rows, count): (Range<usize>, f64)| {
            let sign = format!("{} in `{}`", counted(count.ceil() as u64, "error"), self.metric);
            Fault { source: source.to_owned(), kind: FaultKind::Error, rows, factor: None, sign }
        };
        spells.into_iter().map(fault).collect()
    }
}
