//! Targets that no count can meet.

use super::{Context, paths};
use crate::analysis::metric_reading::{MetricReading, Status};
use crate::base::{GaugeId, Span, Time};
use crate::control::hpa::{Basis, Decision, Reading, Target, Tolerance};
use crate::diagnostic::{Fix, NewValue, WarningKind, fixes, rounded};
use crate::model::serving::FlowSeries;
use crate::plan::{GaugeOrigin, Plan, Resource, SeriesRef};
use crate::sim::Step;

/// The shortest stay that is reported: twice the default window, to rule that out as the cause.
const LONG_STAY: Span = Span::from_seconds(600);

#[derive(Default)]
pub(super) struct Detector {
    climb: Option<Climb>,
    /// The time since which the memory of idle pods has been enough to hold the count.
    on_baseline_since: Option<Time>,
}

/// A run of syncs at which a total was above its Value target.
#[derive(Clone, Copy)]
struct Climb {
    since: Time,
    from: u32,
    highest_ratio: f64,
}

impl Detector {
    pub(super) fn sync(
        &mut self,
        context: &mut Context,
        step: &Step,
        decision: Decision,
        winner: Option<MetricReading>,
    ) {
        let winner = winner.filter(|reading| reading.status == Status::Read);
        let climb = self.climb.take();
        self.climb = winner.and_then(|winner| follow_climb(context, step, decision, winner, climb));
        let since = self.on_baseline_since.unwrap_or(context.now);
        self.on_baseline_since =
            winner.and_then(|winner| follow_baseline(context, step, decision, winner, since));
    }
}

/// Whether a gauge reads something that more pods don't bring down in proportion, as a Value target
/// takes for granted.
pub(super) fn reads_a_total(plan: &Plan, gauge: GaugeId) -> bool {
    let GaugeOrigin::Source(source) = plan.gauges[gauge].measures else { return false };
    let reads = plan.sources[source].reads;
    !reads.is_latency()
        && !matches!(
            reads,
            SeriesRef::Average(..) | SeriesRef::Flow(_, FlowSeries::Wait | FlowSeries::Utilization)
        )
}

fn follow_climb(
    context: &mut Context,
    step: &Step,
    Decision { from, to, .. }: Decision,
    winner: MetricReading,
    climb: Option<Climb>,
) -> Option<Climb> {
    let (now, plan) = (context.now, context.plan);
    let gauge = &plan.gauges[winner.gauge];
    let (Target::Value(_), proposal) = winner.judged? else { return None };
    if !reads_a_total(plan, winner.gauge) || proposal.basis != Basis::Ratio || proposal.ratio <= 1.0
    {
        return None;
    }
    let mut climb = climb.unwrap_or(Climb { since: now, from, highest_ratio: 0.0 });
    climb.highest_ratio = climb.highest_ratio.max(proposal.ratio);
    let as_total = climb.highest_ratio.ceil();
    if to > from && to == step.generation.max && climb.since < now && as_total < to.into() {
        context.warn(WarningKind::ValueTargetCompounds, &gauge.location, |name| {
            let message = format!("From {:#} to {now:#}, {name} ran from {:#} to its maximum of {to}, with `{}` at no more than {} times its target: a Value target multiplies the ready pods by that at every sync.", climb.since, climb.from, gauge.label, rounded(climb.highest_ratio));
            (message, fixes::average_the_total(&paths::of_gauge(plan, winner.gauge), Some(as_total)))
        });
    }
    Some(climb)
}

fn follow_baseline(
    context: &mut Context,
    step: &Step,
    Decision { from, to, wanted, .. }: Decision,
    winner: MetricReading,
    since: Time,
) -> Option<Time> {
    let (now, plan, spec) = (context.now, context.plan, step.generation.hpa());
    let gauge = &plan.gauges[winner.gauge];
    let GaugeOrigin::Usage(Resource::Memory, usage) = gauge.measures else { return None };
    let Reading::PerPod(samples) = step.metrics[wanted?.metric].reading else { return None };
    let idle_ratio = winner.judged?.1.ratio * usage.base / samples.each.as_f64();
    let tolerance = Tolerance::of(spec, &plan.controllers.hpa).down;
    // Pods are whole, so a small fleet also stays where the ratio would take away less than one.
    let stays = idle_ratio >= 1.0 - tolerance || (idle_ratio * f64::from(to)).ceil() >= to.into();
    let is_stuck = stays && to >= from && to > spec.min;
    if is_stuck && now - since >= LONG_STAY {
        context.warn(WarningKind::StuckOnMemory, &gauge.location, |name| {
            let message = format!("From {since:#} to {now:#}, {name} did not shrink, and at {to} it can't: a pod with no work at all uses {} times the memory target.", rounded(idle_ratio));
            let words = "set the target well above an idle pod's memory";
            let target = paths::of_gauge(plan, winner.gauge).target;
            (message, Fix::edit(words, target.as_deref(), NewValue::Higher).or_else("scale on CPU or on the work"))
        });
    }
    is_stuck.then_some(since)
}
