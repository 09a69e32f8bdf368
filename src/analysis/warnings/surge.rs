//! What the HPA makes of a rollout. It has no rule for one, and counts the pods of all versions.

use super::Context;
use crate::base::{Span, Time};
use crate::control::hpa::{Basis, Decision, Proposal, Reading, Samples, Target, Tolerance};
use crate::diagnostic::{WarningKind, counted};
use crate::manifest::StrategyFixes;
use crate::plan::Gauge;
use crate::sim::Step;

/// The shortest time for which a hidden rise is reported. Any shorter is lost among the syncs.
const LONG_HIDING: Span = Span::from_seconds(30);
/// The shortest time for which a held count is reported.
const LONG_HOLD: Span = Span::from_seconds(60);

#[derive(Default)]
pub(super) struct Detector {
    hidden_since: Option<Time>,
    held_since: Option<Time>,
}

/// The metric that decided a sync in a rollout.
struct Sync<'a> {
    step: &'a Step<'a>,
    decision: Decision,
    gauge: &'a Gauge,
    proposal: Proposal,
    tolerance: Tolerance,
    fixes: StrategyFixes<'a>,
}

impl Detector {
    /// Follows one sync. `rollout` has the fixes of the workload's strategy, while it rolls out.
    pub(super) fn sync(
        &mut self,
        context: &mut Context,
        step: &Step,
        decision: Decision,
        rollout: Option<StrategyFixes>,
    ) {
        let (plan, so_far) = (context.plan, std::mem::take(self));
        let Some((fixes, wanted)) = rollout.zip(decision.wanted) else { return };
        let (metric, result) =
            (&step.generation.metrics[wanted.metric], step.metrics[wanted.metric]);
        let Ok(proposal) = result.proposal else { return };
        let tolerance = Tolerance::of(step.generation.hpa(), &plan.controllers.hpa);
        let sync =
            Sync { step, decision, gauge: &plan.gauges[metric.gauge], proposal, tolerance, fixes };
        match result.reading {
            Reading::Total(total) if decision.to > decision.from => {
                sync.raised(context, metric.target, total.as_f64())
            }
            Reading::PerPod(samples) => {
                let load = pods_worth(samples, metric.target);
                self.hidden_since = sync.hidden(context, load, so_far.hidden_since);
                self.held_since = sync.held(context, load, so_far.held_since);
            }
            Reading::Total(_) | Reading::Unavailable => {}
        }
    }
}

/// The pods that the samples' load would put on their target.
fn pods_worth(samples: Samples, target: Target) -> f64 {
    let of_one = match (target, samples.request) {
        (Target::Utilization(percent), Some(request)) => {
            request.as_f64() * f64::from(percent) / 100.0
        }
        _ => target.amount().as_f64(),
    };
    samples.each.as_f64() * f64::from(samples.good) / of_one
}

impl Sync<'_> {
    /// Gives the time since which starting pods have hidden a rise, if they do now.
    fn hidden(&self, context: &mut Context, load: f64, since: Option<Time>) -> Option<Time> {
        let (now, from, pods) = (context.now, self.decision.from, self.step.replicas.pods);
        let is_hidden = self.proposal.basis == Basis::UnreadyPods
            && load > f64::from(from) * (1.0 + self.tolerance.up)
            && from < pods.min(self.step.generation.max);
        let since = is_hidden.then(|| since.unwrap_or(now))?;
        if now - since >= LONG_HIDING {
            context.warn(WarningKind::RolloutHidesLoad, &self.gauge.location, |name| {
                let message = format!("From {since:#} to {now:#} at least, {name} stayed at {from} though `{}` needed {}: the HPA spread the load over all {pods} pods of the rollout, and counted the starting ones as idle.", self.gauge.label, counted(load.ceil() as u64, "pod"));
                let otherwise = "also scale on a total, such as the rate of requests";
                (message, self.fixes.one_at_a_time().or_else(otherwise))
            });
        }
        Some(since)
    }

    /// Gives the time since which pods with no sample have held the count up, if they do now.
    fn held(&self, context: &mut Context, load: f64, since: Option<Time>) -> Option<Time> {
        let (now, kept) = (context.now, self.proposal.replicas.min(self.decision.to));
        let needed = (load.ceil() as u32).max(self.step.generation.hpa().min);
        let is_held = f64::from(needed) < f64::from(kept) * (1.0 - self.tolerance.down);
        let since = is_held.then(|| since.unwrap_or(now))?;
        if now - since >= LONG_HOLD {
            context.warn(WarningKind::RolloutBlocksScaleDown, &self.gauge.location, |name| {
                let message = format!("From {since:#} to {now:#} at least, a rollout kept {name} above what `{}` needed, last at {kept} instead of {needed}: the HPA counts pods with no sample as busy.", self.gauge.label);
                (message, "wait for the rollout to end, or roll it back if it is stuck")
            });
        }
        Some(since)
    }

    /// Checks a scale-up on a `total` for pods that only the rollout brought.
    fn raised(&self, context: &mut Context, target: Target, total: f64) {
        let (now, Decision { from, to, .. }) = (context.now, self.decision);
        let (ready, pods) = (self.step.replicas.ready, self.step.replicas.pods);
        let (ratio, fixes) = (total / target.amount().as_f64(), self.fixes);
        let overshoots = ready > from && f64::from(to) > (ratio * f64::from(from)).ceil();
        let was_tolerable = pods > from && ratio <= f64::from(from) * (1.0 + self.tolerance.up);
        let (cause, fix) = match target {
            Target::Value(_) if overshoots => (
                format!("a Value target multiplies all {ready} ready pods, old and new"),
                fixes.no_min_ready().or_else(fixes.no_surge()),
            ),
            Target::AverageValue(_) if was_tolerable && self.proposal.basis == Basis::Tolerated => {
                (
                    "within the tolerance, the HPA proposes the pods that exist, surge included"
                        .to_owned(),
                    fixes.no_surge(),
                )
            }
            Target::AverageValue(_) if was_tolerable => (
                format!(
                    "spread over all {pods} pods, the load was no longer within the tolerance, and was rounded up"
                ),
                fixes.no_surge(),
            ),
            _ => return,
        };
        context.warn(WarningKind::RolloutRaisesCount, &self.gauge.location, |name| {
            let step = format!("At {now:#}, {name} went from {from} to {to}");
            (format!("{step} because of its rollout: {cause}."), fix)
        });
    }
}
