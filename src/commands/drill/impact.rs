//! What a fault did, measured against the run without it.

use std::ops::Range;

use crate::analysis::{History, Record, Series};
use crate::base::{Span, Time};
use crate::diagnostic::Result;
use crate::model::queue::FlowSeries;
use crate::plan::Plan;
use crate::scaffold::{Trial, has_jobs, only_workload, pod_count};

/// The gap at which the HPA's tolerance lets two runs settle under the same load.
const TOLERANCE: f64 = 0.125;
/// The number of extra runs with shifted timers. In the first run, they tick as the fault begins.
const OTHER_PHASES: u64 = 8;

/// The measures of one fault's harm.
pub(super) struct Impact {
    /// The count as the fault began.
    pub(super) before: u32,
    /// The count and the healthy run's count where they differed most, or `None` if it kept up.
    pub(super) worst: Option<(u32, u32)>,
    /// The most nodes and the healthy run's most, if the fault added any.
    pub(super) extra_nodes: Option<(u32, u32)>,
    /// The share of the work that the fault lost, from its start until recovery.
    pub(super) dropped: Option<f64>,
    /// The shortest and the longest time until the fallback began.
    pub(super) fallback: Option<(Span, Span)>,
    /// The time from the fault's end until the count is healthy again, or `None` if it never is.
    pub(super) recovery: Option<Span>,
    /// The pod-seconds that were missing, over those of the healthy run.
    pub(super) shortfall: f64,
}

impl Impact {
    pub(super) fn of(record: &Record, healthy: &Record, trial: &Trial) -> Self {
        let (ours, theirs, end) = (pod_count(record), pod_count(healthy), record.plan.end);
        let Range { start, end: healed } = trial.during;
        let gap = Series::combined(&[ours, theirs], |both| {
            Some(both[0] - both[1]).filter(|gap| gap.abs() > both[1] * TOLERANCE).unwrap_or(0.0)
        });
        let recovered = if has_jobs(&record.plan) {
            // Jobs end in waves, which a fault puts out of step for good.
            let mut level =
                gap.stretches(end).filter(|(during, gap)| *gap == 0.0 && during.end > healed);
            level.next().map_or(end, |(during, _)| during.start.max(healed))
        } else {
            gap.spells(end).last().map_or(healed, |spell| spell.end.max(healed))
        };
        let affected = start..recovered;
        let total = |series: &Series, weight: fn(f64) -> f64| area(series, &affected, weight);
        let (missing, spare) =
            (total(&gap, |gap| (-gap).max(0.0)), total(&gap, |gap| gap.max(0.0)));
        let sign = if missing >= spare { -1.0 } else { 1.0 };
        let furthest = gap
            .stretches(end)
            .filter(|(during, gap)| gap * sign > 0.0 && during.start < recovered)
            .max_by(|a, b| (a.1 * sign).total_cmp(&(b.1 * sign)));
        let flow = |record: &Record, series| {
            Some(total(record.flows.get(&(only_workload(&record.plan), series))?, |rate| rate))
        };
        let dropped = || {
            let extra = flow(record, FlowSeries::Drops)? - flow(healthy, FlowSeries::Drops)?;
            let arrived = flow(record, FlowSeries::Arrivals)?;
            Some(if arrived > 0.0 { (extra / arrived).clamp(0.0, 1.0) } else { 0.0 })
        };
        let most_nodes = |record: &Record| {
            let group = record.plan.groups.ids().next()?;
            Some(record.history.group(group).nodes.extremes().1 as u32)
        };
        Self {
            before: ours.value_at(start.just_before()) as u32,
            worst: furthest.map(|(during, _)| {
                (ours.value_at(during.start) as u32, theirs.value_at(during.start) as u32)
            }),
            extra_nodes: most_nodes(record)
                .zip(most_nodes(healthy))
                .filter(|(ours, theirs)| f64::from(*ours) > f64::from(*theirs) * (1.0 + TOLERANCE)),
            dropped: dropped(),
            fallback: fallback_delay(&record.plan, &record.history, start)
                .map(|delay| (delay, delay)),
            recovery: (recovered < end).then(|| recovered - healed),
            shortfall: missing / area(theirs, &(Time::START..end), |pods| pods).max(1.0),
        }
    }

    /// Widens the time to fallback, which depends on where the fault falls between two ticks.
    pub(super) fn try_other_phases(&mut self, mut plan: Plan, trial: &Trial) -> Result<()> {
        let Some((soonest, latest)) = &mut self.fallback else { return Ok(()) };
        plan.controllers.shifts_phases = true;
        for seed in 0..OTHER_PHASES {
            plan.seed = seed;
            if let Some(delay) = fallback_delay(&plan, &History::of(&plan)?, trial.during.start) {
                (*soonest, *latest) = (delay.min(*soonest), delay.max(*latest));
            }
        }
        Ok(())
    }

    pub(super) fn is_short(&self) -> bool {
        self.worst.is_some_and(|(ours, healthy)| ours < healthy)
    }

    pub(super) fn is_harmless(&self) -> bool {
        self.worst.is_none() && self.extra_nodes.is_none()
    }
}

/// The integral of `weight` of a series over `window`, in seconds.
fn area(series: &Series, window: &Range<Time>, weight: fn(f64) -> f64) -> f64 {
    let overlap = |during: Range<Time>| {
        (during.end.min(window.end) - during.start.max(window.start)).seconds().max(0.0)
    };
    series.stretches(window.end).map(|(during, value)| weight(value) * overlap(during)).sum()
}

fn fallback_delay(plan: &Plan, history: &History, since: Time) -> Option<Span> {
    let mut spells = history.workload(only_workload(plan)).fallback.spells(plan.end);
    spells.find(|spell| spell.start >= since).map(|spell| spell.start.whole_second() - since)
}
