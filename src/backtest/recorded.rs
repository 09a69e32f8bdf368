//! A recording on a run's clock: its spacing, its gaps, and the count that the run starts from.

use std::ops::Range;

use crate::base::{Named, Span, Time};
use crate::model::serving::FlowSeries;
use crate::plan::Plan;
use crate::scenario::Assignment;
use crate::telemetry::trace::{Doubt, Quantity, Recording, absent_rows};

/// The least slack, which covers the time that a controller takes to write its decision.
const LEAST_SLACK: Span = Span::from_seconds(5);

/// The fewest lacking rows that make a pause.
const PAUSE: u64 = 3;

/// A row, whose value is `None` if its cell is empty.
type Row = (Time, Option<f64>);

pub(crate) struct Recorded {
    /// The rows that have a value, of which there is at least one. Some may lie outside the run.
    pub(crate) rows: Vec<(Time, f64)>,
    pub(crate) alignment: Alignment,
    /// The time between rows, if they are samples and not a log of changes.
    pub(crate) interval: Option<Span>,
    /// The slack if none is given: a change shows in a recording up to one of its steps late.
    pub(crate) slack: Span,
    /// The time that both the run and the recording cover, after the warm-up.
    pub(crate) window: Range<Time>,
    /// The stretches of the run of which nothing was recorded, in time order.
    pub(crate) gaps: Vec<Range<Time>>,
    pub(crate) doubts: Vec<Doubt>,
}

/// The way that a recording's times are put on the run's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Alignment {
    /// The recording's dates are measured from the scenario's `start`.
    Start,
    /// The recording has no dates, so its times count from the start of the run.
    Elapsed,
    /// The recording does not overlap the run, so its first row is taken as the start.
    FirstRow,
}

/// What a recording of this series holds. A name with no dot is a signal's, and `value` is a source's.
pub(crate) fn quantity_of(series: &str) -> Quantity {
    let is_load = series.rsplit_once('.').is_none_or(|(_, name)| {
        name == "value" || FlowSeries::named().iter().any(|(own, it)| *own == name && it.is_rate())
    });
    if is_load { Quantity::Load } else { Quantity::Level }
}

impl Recorded {
    pub(crate) fn of(recording: Recording, plan: &Plan) -> Self {
        let (all, alignment) = align(&recording, plan);
        let rows: Vec<_> =
            all.iter().filter_map(|(time, value)| Some((*time, (*value)?))).collect();
        let (step, interval) = spacing(&all, &rows, recording.are_samples);
        let is_open = recording.are_samples.is_none() && interval.is_none();
        let doubt = step.filter(|_| is_open).and_then(|step| doubt_pause(&rows, step));
        let window = covered(&all, interval, plan);
        Self {
            gaps: gaps(&all, interval, Time::START..window.end),
            slack: step.map_or(LEAST_SLACK, |step| step.max(LEAST_SLACK)),
            doubts: recording.doubts.into_iter().chain(doubt).collect(),
            rows,
            alignment,
            interval,
            window,
        }
    }

    pub(crate) fn is_in_gap(&self, time: Time) -> bool {
        let next = self.gaps.get(self.gaps.partition_point(|gap| gap.end <= time));
        next.is_some_and(|gap| gap.contains(&time))
    }

    /// The parts of the gaps that lie in the window, and so are left out of the figures.
    pub(crate) fn gaps_in_window(&self) -> impl Iterator<Item = Range<Time>> {
        let cut = self.gaps.iter().map(|gap| gap.start.max(self.window.start)..gap.end);
        cut.filter(|gap| !gap.is_empty())
    }

    /// The row in force at t=0, or else the first.
    pub(crate) fn first(&self) -> (Time, f64) {
        let later = self.rows.partition_point(|(time, _)| *time <= Time::START);
        let index = if self.is_in_gap(Time::START) { later } else { later.saturating_sub(1) };
        self.rows[index.min(self.rows.len() - 1)]
    }

    /// The setting that makes `series` start from the first recorded count, if it is a count that a
    /// scenario can set. The copies of a placed workload start from no one count.
    pub(crate) fn starting_count(&self, plan: &Plan, series: &str) -> Option<Assignment> {
        let (owner, name) = series.rsplit_once('.')?;
        let path = match name {
            "desired" | "ready" | "pods" => {
                let workload = plan.workloads.values().find(|workload| workload.name == owner)?;
                let is_settable = workload.rule.is_none() && workload.task.is_none();
                is_settable.then(|| format!("{}.replicas", workload.entry()))?
            }
            "nodes" | "target" if plan.rules.len() == 0 => {
                plan.groups.values().find(|group| group.name == owner)?;
                format!("nodeGroups[\"{owner}\"].nodes")
            }
            _ => return None,
        };
        let count = self.first().1.round();
        (count >= 0.0).then(|| Assignment::new(path, count))
    }
}

fn align(recording: &Recording, plan: &Plan) -> (Vec<Row>, Alignment) {
    let points = &recording.points;
    let mut times = points.iter().filter(|(_, value)| value.is_some()).map(|(time, _)| time);
    let first = times.next().map_or(0, |time| time.as_millisecond());
    let last = times.next_back().map_or(first, |time| time.as_millisecond());
    let (origin, alignment) = match recording.has_dates {
        true => (plan.start.as_millisecond(), Alignment::Start),
        false => (0, Alignment::Elapsed),
    };
    let overlaps = first - origin < plan.end.millis() && last >= origin;
    let (origin, alignment) =
        if overlaps { (origin, alignment) } else { (first, Alignment::FirstRow) };
    let shift = |millis: i64| Time::after(Span::from_millis(millis - origin));
    (points.iter().map(|(time, value)| (shift(time.as_millisecond()), *value)).collect(), alignment)
}

/// The step that three quarters of the rows keep, and the interval if they are samples.
///
/// A log of changes repeats a value only in its last row. So rows are samples if they keep a step
/// and some repeat a value or skip changes, or if most repeat one, however many rows are lacking.
fn spacing(
    all: &[Row],
    rows: &[(Time, f64)],
    are_samples: Option<bool>,
) -> (Option<Span>, Option<Span>) {
    let mut steps: Vec<Span> = all.windows(2).map(|pair| pair[1].0 - pair[0].0).collect();
    steps.sort();
    let Some(&median) = steps.get(steps.len() / 2) else { return (None, None) };
    let near = median.scaled(0.9)..=median.scaled(1.1);
    let kept = steps.iter().filter(|step| near.contains(step)).count();
    let is_even = 4 * kept >= 3 * steps.len();
    let repeats = rows[..rows.len() - 1].windows(2).filter(|pair| pair[0].1 == pair[1].1).count();
    let are_samples = are_samples.unwrap_or_else(|| {
        is_even && (repeats > 0 || skips_changes(rows, median))
            || 2 * kept > steps.len() && 2 * repeats >= rows.len()
    });
    let has_step = are_samples || is_even && steps.len() >= 3;
    (has_step.then_some(median), are_samples.then_some(median))
}

/// Whether the values go on through a pause at the pace that they have on both sides of it. A log
/// of changes would have a row for each of those changes.
fn skips_changes(rows: &[(Time, f64)], step: Span) -> bool {
    let pace = |pair: &[(Time, f64)]| (pair[1].1 - pair[0].1) / (pair[1].0 - pair[0].0).seconds();
    rows.windows(4).any(|four| {
        let is_alike = |side| (0.5..=2.0).contains(&(pace(&four[1..3]) / pace(side)));
        is_pause(&four[1..3], step) && is_alike(&four[..2]) && is_alike(&four[2..])
    })
}

fn is_pause(pair: &[(Time, f64)], step: Span) -> bool {
    absent_rows(pair[1].0 - pair[0].0, step) >= PAUSE
}

/// The doubt about a pause in rows that keep a step, and are read as a log of changes.
fn doubt_pause(rows: &[(Time, f64)], step: Span) -> Option<Doubt> {
    let pause = rows.windows(2).find(|pair| is_pause(pair, step))?;
    Some(Doubt::new(
        format!(
            "Its rows are {step} apart, but there is none from {} to {}. It is read as a log of changes, so the value holds there.",
            pause[0].0, pause[1].0
        ),
        "add `rows: samples` if that is a gap, or `gaps: hold` if nothing changed",
    ))
}

/// The window to compare. A log of changes lasts to the run's end, unless its last row is a repeat.
fn covered(rows: &[Row], interval: Option<Span>, plan: &Plan) -> Range<Time> {
    let end = match (rows, interval) {
        ([.., (last, _)], Some(interval)) => *last + interval,
        ([.., (_, before), (last, value)], None) if before == value && value.is_some() => *last,
        _ => plan.end,
    };
    rows[0].0.max(plan.warm)..end.min(plan.end)
}

/// The stretches of `within` after an empty cell, or where samples are lacking.
fn gaps(all: &[Row], interval: Option<Span>, within: Range<Time>) -> Vec<Range<Time>> {
    let mut gaps: Vec<Range<Time>> = Vec::new();
    for (index, &(time, value)) in all.iter().enumerate() {
        let next = all.get(index + 1).map_or(within.end, |(next, _)| *next);
        let start = match (value, interval) {
            (None, _) => time,
            (_, Some(interval)) if next > time && absent_rows(next - time, interval) > 0 => {
                time + interval
            }
            _ => continue,
        };
        let gap = start.max(within.start)..next.min(within.end);
        match gaps.last_mut() {
            _ if gap.is_empty() => {}
            Some(last) if last.end == gap.start => last.end = gap.end,
            _ => gaps.push(gap),
        }
    }
    gaps
}
