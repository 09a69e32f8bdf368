//! What a fault did to the count, measured against the run without it.

use std::ops::Range;

use crate::analysis::{History, Series};
use crate::base::{Span, Time};
use crate::diagnostic::Result;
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
    /// The count and the healthy run's as the fault ended, if the count had stood still below that
    /// for the second half of the fault.
    pub(super) stuck: Option<(u32, u32)>,
    /// The shortest and the longest time until the fallback began.
    pub(super) fallback: Option<(Span, Span)>,
    /// The time from the fault's end until the count is healthy again, or `None` if it never is.
    pub(super) recovery: Option<Span>,
}

impl Impact {
    pub(super) fn of(
        plan: &Plan,
        history: &History,
        healthy: &History,
        trial: &Trial,
        is_harmed: bool,
    ) -> Self {
        let (ours, theirs, end) = (pod_count(plan, history), pod_count(plan, healthy), plan.end);
        let Range { start, end: healed } = trial.during;
        let gap = Series::combined(&[ours, theirs], |both| {
            Some(both[0] - both[1]).filter(|gap| gap.abs() > both[1] * TOLERANCE).unwrap_or(0.0)
        });
        let recovered = if has_jobs(plan) {
            // Jobs end in waves, which a fault puts out of step for good.
            let mut level =
                gap.stretches(end).filter(|(during, gap)| *gap == 0.0 && during.end > healed);
            level.next().map_or(end, |(during, _)| during.start.max(healed))
        } else {
            gap.spells(end).last().map_or(healed, |spell| spell.end.max(healed))
        };
        let total = |weight: fn(f64) -> f64| gap.integral(start..recovered, weight);
        let (missing, spare) = (total(|gap| (-gap).max(0.0)), total(|gap| gap.max(0.0)));
        // Work is lost for want of pods, however far the count overshoots afterwards.
        let sign = if missing >= spare || is_harmed && missing > 0.0 { -1.0 } else { 1.0 };
        let furthest = gap
            .stretches(end)
            .filter(|(during, gap)| gap * sign > 0.0 && during.start < recovered)
            .max_by(|a, b| (a.1 * sign).total_cmp(&(b.1 * sign)));
        let most_nodes = |history: &History| {
            Some(history.group(plan.groups.ids().next()?).nodes.extremes().1 as u32)
        };
        let second_half = start + (healed - start).scaled(0.5)..healed;
        let stood_still = healed > start && ours.changes_within(&second_half).next().is_none();
        let counts_at = |time| (ours.value_at(time) as u32, theirs.value_at(time) as u32);
        let last = counts_at(healed.just_before());
        Self {
            before: ours.value_at(start.just_before()) as u32,
            worst: furthest.map(|(during, _)| counts_at(during.start)),
            extra_nodes: most_nodes(history)
                .zip(most_nodes(healthy))
                .filter(|(ours, theirs)| f64::from(*ours) > f64::from(*theirs) * (1.0 + TOLERANCE)),
            stuck: Some(last).filter(|(ours, healthy)| stood_still && ours < healthy),
            fallback: fallback_delay(plan, history, start).map(|delay| (delay, delay)),
            recovery: (recovered < end).then(|| recovered - healed),
        }
    }

    /// Widens the time to fallback, which depends on where the fault falls between two ticks.
    pub(super) fn try_other_phases(&mut self, plan: &mut Plan, trial: &Trial) -> Result<()> {
        let Some((soonest, latest)) = &mut self.fallback else { return Ok(()) };
        let as_it_was = (plan.controllers, plan.seed, plan.end);
        (plan.controllers.shifts_phases, plan.end) = (true, trial.during.end);
        for seed in 0..OTHER_PHASES {
            plan.seed = seed;
            if let Some(delay) = fallback_delay(plan, &History::of(plan)?, trial.during.start) {
                (*soonest, *latest) = (delay.min(*soonest), delay.max(*latest));
            }
        }
        (plan.controllers, plan.seed, plan.end) = as_it_was;
        Ok(())
    }

    pub(super) fn is_harmless(&self) -> bool {
        self.worst.is_none() && self.extra_nodes.is_none()
    }
}

fn fallback_delay(plan: &Plan, history: &History, since: Time) -> Option<Span> {
    let mut spells = history.workload(only_workload(plan)).fallback.spells(plan.end);
    spells.find(|spell| spell.start >= since).map(|spell| spell.start.whole_second() - since)
}
