//! The load while nothing was recorded. Holding the last value would hold a rate that had begun to
//! decay, and so make an outage look like a quiet time.

use std::cmp::Reverse;
use std::ops::Range;

use super::samples::{ROWS_A_MINUTE, STEP, mean, rows_in, spells};
use super::{Counts, Observed, Samples, Trace, range};
use crate::diagnostic::Result;

/// The most gaps for which the counters are asked what they rose by, which takes a query each.
const COUNTED_GAPS: usize = 20;
/// The longest that pods are taken to stay overloaded after a gap.
const LONGEST_OVERLOAD: usize = 30 * ROWS_A_MINUTE;
/// The share by which a rate has to differ from that before a gap, to be more than chance.
const MARKED: f64 = 0.15;

/// The recorded values, with a straight line over each gap. `scrape` is the rows between scrapes.
pub(super) fn straight(recorded: &Samples, scrape: usize) -> Vec<f64> {
    let mut values: Vec<f64> = recorded.0.iter().map(|value| value.unwrap_or(0.0)).collect();
    for gap in recorded.gaps() {
        // Targets stop and return one by one, so the scrapes beside a long gap hold only some of them.
        let edge = if gap.len() > 2 * scrape { scrape } else { 0 };
        let rows = gap.start.saturating_sub(edge)..(gap.end + edge).min(values.len());
        for (row, value) in line(recorded, rows) {
            values[row] = recorded.at(row).map_or(value, |own| own.max(value));
        }
    }
    values
}

/// Improves on the straight lines in a trace of counters, by what else is known of each gap.
pub(super) fn refine(trace: &mut Trace, observed: &Observed) -> Result<()> {
    if let Some(counts) = &observed.counts {
        make_up_for_lost_pods(trace, counts);
    }
    let mut gaps = trace.gaps.clone();
    gaps.sort_by_key(|gap| Reverse(gap.len()));
    for (rank, gap) in gaps.into_iter().enumerate() {
        let counts = observed.counts.as_ref().filter(|_| trace.is_of_pods);
        let end = counts.and_then(|counts| end_of_overload(trace, counts, &gap));
        if let Some(end) = end.filter(|end| *end > gap.end + trace.lead()) {
            // There are still slightly too few pods when the overload ends.
            let settled = (end + ROWS_A_MINUTE / 2).min(trace.values.len());
            for (row, value) in
                line(&trace.recorded, gap.start.saturating_sub(trace.lead())..settled)
            {
                trace.values[row] = trace.values[row].max(value);
            }
            trace.overloads.push(gap.end..end);
        } else if rank < COUNTED_GAPS {
            match_the_rise(trace, observed, gap)?;
        }
    }
    Ok(())
}

/// Raises the values where some pods were not scraped. Pods that stay ready and stop being scraped
/// are taken to do as much as the others.
fn make_up_for_lost_pods(trace: &mut Trace, counts: &Counts) {
    let (Some(reporting), lead) = (&trace.reporting, trace.lead()) else { return };
    // The two counts change at different scrapes, so the lowest that is near is taken.
    let near = lead + rows_in(counts.every) + 1;
    let ready = |row: usize| {
        (row.saturating_sub(near)..=row + near)
            .filter_map(|row| counts.ready.as_ref()?.at(row))
            .reduce(f64::min)
    };
    let share = |row: usize| Some(reporting.at(row + lead)? / ready(row).filter(|it| *it > 0.0)?);
    for rows in spells(trace.values.len(), |row| share(row).is_some_and(|it| it < 1.0 - MARKED)) {
        // A pod that has never had a request may have no series, so some must have been lost.
        let has_fallen = reporting.at((rows.start + lead).saturating_sub(near + 1))
            > reporting.at(rows.start + lead);
        if has_fallen && rows.len() > 2 * near {
            rows.clone().for_each(|row| trace.values[row] /= share(row).unwrap_or(1.0));
            trace.partial.push((rows.clone(), mean(rows.filter_map(share)).unwrap_or(1.0)));
        }
    }
}

/// A line over `rows`, from the mean of the minute before them to that of the minute after.
fn line(recorded: &Samples, rows: Range<usize>) -> impl Iterator<Item = (usize, f64)> + use<> {
    let before = recorded.mean_of(rows.start.saturating_sub(ROWS_A_MINUTE)..rows.start);
    let after = recorded.mean_of(rows.end..rows.end + ROWS_A_MINUTE);
    let first = before.or(after).or_else(|| recorded.mean_of(rows.clone())).unwrap_or(0.0);
    let (start, slope) = (rows.start, (after.unwrap_or(first) - first) / (rows.len() + 1) as f64);
    rows.map(move |row| (row, first + slope * (row - start + 1) as f64))
}

/// The row at which the overload after a gap ends. An outage often leaves too few pods, which then
/// count less in all than before and more each. What they count is their capacity, and not the
/// load.
fn end_of_overload(trace: &Trace, counts: &Counts, gap: &Range<usize>) -> Option<usize> {
    let edge = gap.start.checked_sub(trace.lead())?;
    let before = edge.saturating_sub(ROWS_A_MINUTE)..edge;
    let (load, pods) = (trace.recorded.mean_of(before.clone())?, counts.serving().mean_of(before)?);
    let is_overloaded = |row: usize| {
        let half_minute = row..row + ROWS_A_MINUTE / 2;
        let (served, left) =
            (trace.recorded.mean_of(half_minute.clone())?, counts.serving().mean_of(half_minute)?);
        Some(served < load * (1.0 - MARKED) && served * pods > load * left * (1.0 + MARKED))
    };
    // The autoscaler may take a sync or two to act on what it reads after the gap.
    let first = (gap.end..gap.end + ROWS_A_MINUTE).find(|row| is_overloaded(*row) == Some(true))?;
    (first..first + LONGEST_OVERLOAD).find(|row| is_overloaded(*row) != Some(true))
}

/// Fits the values in a gap to the rise of the counters over it. Counters go on counting while
/// nobody scrapes them. If all of them lived through the gap, their rise is the work that came in
/// it, and otherwise it is the least that did.
fn match_the_rise(
    trace: &mut Trace,
    Observed { archive, .. }: &Observed,
    gap: Range<usize>,
) -> Result<()> {
    let rows = gap.start..gap.end + trace.lead();
    let [counter] = &trace.counters[..] else { return Ok(()) };
    if rows.start == 0 || rows.end > trace.values.len() {
        return Ok(());
    }
    let (length, end) = (STEP.times(rows.len() as i64), archive.grid.instant(rows.end));
    let (now, then) = (&counter.selector, format!("{} offset {}", counter.selector, range(length)));
    let rise = counter.summed(&format!("{now} - {then} >= 0"));
    let Some(rise) = archive.value(&rise, end)? else { return Ok(()) };
    let others = format!("count(({now} or {then}) unless ({now} >= {then}))");
    let is_whole = archive.value(&others, end)?.is_none();
    let (counted, drawn) =
        (rise / length.seconds(), mean(trace.values[rows].iter().copied()).unwrap_or(0.0));
    if is_whole || counted > drawn {
        let lacking = (counted - drawn) * (gap.len() + trace.lead()) as f64 / gap.len() as f64;
        trace.values[gap].iter_mut().for_each(|value| *value = (*value + lacking).max(0.0));
    }
    Ok(())
}
