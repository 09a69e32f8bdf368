//! The time that a workload's scalings took, for the pages and the summary.

use super::table::Table;
use crate::analysis::{Percentiles, Record, TimedScaling, WaitBreakdown};
use crate::base::{Span, Table as ById, WorkloadId};
use crate::control::timing::Outcome;
use crate::plan::Scaler;

pub(super) const DIRECTIONS: [(&str, bool); 2] = [("up", true), ("down", false)];

pub(super) fn by_workload(record: &Record) -> ById<WorkloadId, Vec<&TimedScaling>> {
    let mut scalings = record.plan.workloads.map(|_| Vec::new());
    for timed in &record.timings.scalings {
        scalings[record.plan.layout.instances[timed.instance].workload].push(timed);
    }
    scalings
}

pub(super) fn percentiles(scalings: &[&TimedScaling], grows: bool) -> Option<Percentiles> {
    let alike = scalings.iter().filter(|timed| timed.grows == grows);
    Percentiles::of(alike.filter_map(|timed| timed.scaling.outcome.took()))
}

pub(super) fn table(scalings: &[&TimedScaling]) -> Table {
    let row = |(direction, grows): (&str, bool)| {
        let count = |matches: fn(Outcome) -> bool| {
            let alike = scalings.iter().filter(|timed| timed.grows == grows);
            alike.filter(|timed| matches(timed.scaling.outcome)).count().to_string()
        };
        let spans = percentiles(scalings, grows);
        let [p50, p95, p99, max] = [50, 95, 99, 100].map(|percent| {
            spans.as_ref().map_or("–".to_owned(), |spans| spans.at(percent).rounded().to_string())
        });
        let completed = count(|outcome| outcome.took().is_some());
        let superseded = count(|outcome| outcome == Outcome::Superseded);
        let unfinished = count(|outcome| outcome == Outcome::Unfinished);
        [direction.to_owned(), completed, superseded, unfinished, p50, p95, p99, max]
    };
    let taken = DIRECTIONS
        .into_iter()
        .filter(|(_, grows)| scalings.iter().any(|timed| timed.grows == *grows));
    Table::of_numbers(
        ["Scalings", "Completed", "Superseded", "Unfinished", "p50", "p95", "p99", "Longest"],
        taken.map(row),
    )
}

/// A sentence on what all the scalings together waited for, if they took any time.
pub(super) fn where_time_went(record: &Record, scalings: &[&TimedScaling]) -> Option<String> {
    let each = scalings.iter().map(|timed| parts(timed.waits(&record.plan, &record.history)));
    let all = each.reduce(|sums, parts| std::array::from_fn(|part| sums[part] + parts[part]))?;
    let spent = spent(record, scalings[0], all);
    (!spent.is_empty()).then(|| format!("In all, scalings waited {spent}."))
}

/// A sentence on how one scaling ended and what it waited for, unless it was done at once.
pub(super) fn how_it_went(record: &Record, timed: &TimedScaling) -> Option<String> {
    let waits = timed.waits(&record.plan, &record.history);
    let length = parts(waits).into_iter().fold(Span::ZERO, |sum, part| sum + part);
    let outcome = match timed.scaling.outcome {
        Outcome::Completed(Span::ZERO) => return None,
        Outcome::Completed(_) => "Done",
        Outcome::Superseded => "Superseded",
        Outcome::Unfinished => "Still unfinished",
    };
    let (is_all_startup, length) = (waits.startup == length, length.rounded());
    Some(if length == Span::ZERO {
        format!("{outcome} at once.")
    } else if is_all_startup {
        format!("{outcome} after {length} of start-up.")
    } else {
        format!("{outcome} after {length}: {}.", spent(record, timed, parts(waits)))
    })
}

fn parts(WaitBreakdown { lock, back_off, order, node, startup }: WaitBreakdown) -> [Span; 5] {
    [lock, back_off, order, node, startup]
}

/// The [`parts`] of the waits in words, for the workload of `timed`.
fn spent(Record { plan, .. }: &Record, timed: &TimedScaling, parts: [Span; 5]) -> String {
    let mut scalers =
        plan.groups_of(plan.layout.instances[timed.instance].workload).map(|it| &it.scaler);
    let scaler = scalers.find(|it| !matches!(it, Scaler::None)).unwrap_or(&Scaler::None);
    let order = format!("{} to order", scaler.name());
    let parts =
        parts.into_iter().zip(["the scale lock", "a back-off", &order, "a node", "start-up"]);
    parts
        .filter(|(span, _)| *span > Span::ZERO)
        .map(|(span, what)| format!("{} for {what}", span.rounded()))
        .collect::<Vec<_>>()
        .join(", ")
}
