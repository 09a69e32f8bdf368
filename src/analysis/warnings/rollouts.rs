//! What a workload's own controller does in a rollout, and what its deleted pods lose.

use super::Context;
use crate::base::{Span, Time, WorkloadId};
use crate::control::Replicas;
use crate::control::rollout::Update;
use crate::diagnostic::{Fix, NewValue, Severity, WarningKind, counted, spoken, times};
use crate::manifest::StrategyFixes;
use crate::model::pods::Turnover;
use crate::model::serving::Overdue;
use crate::plan::{Change, Plan, Release};

/// Kubernetes' default `progressDeadlineSeconds`.
const PROGRESS_DEADLINE: Span = Span::from_seconds(600);

/// The pods of one instance, as they last stood.
#[derive(Clone, Copy, Default)]
pub(super) struct Detector {
    pub(super) replicas: Replicas,
    pub(super) turnover: Turnover,
    /// The time since which they have stood so.
    pub(super) since: Time,
}

/// The fixes of a workload's strategy at `now`, if it rolls out.
pub(super) fn fixes(plan: &Plan, id: WorkloadId, now: Time) -> Option<StrategyFixes<'_>> {
    let (address, update) =
        (plan.workloads[id].address.as_deref(), plan.strategy_at(id, now)?.update);
    Some(StrategyFixes { address, update })
}

impl Detector {
    /// Follows the pods of the workload `id` to how they stand `after` a change.
    pub(super) fn pods(&mut self, context: &mut Context, id: WorkloadId, after: Self) {
        let (plan, now, before) = (context.plan, context.now, std::mem::replace(self, after));
        let Some(release) = plan.releases(id, now).last() else { return };
        let Some(fixes) = fixes(plan, id, now) else { return };
        let pod_change = PodChange { before, after, release, fixes };
        let (from, to) = (before.replicas.desired, after.replicas.desired);
        if release.change.at == now && release.change.action.count() == Some((id, to)) {
            if to < from && plan.autoscalers_of(id).next().is_some() {
                pod_change.pinned(context);
            }
        } else if let Update::Rolling(allowances) = fixes.update {
            let floor = to - allowances.unavailable(to);
            if before.turnover.is_rolling && to < from {
                pod_change.scaled_down(context, floor);
            } else if before.turnover.is_rolling && to > from && release.is_never_ready {
                pod_change.scaled_up_when_stuck(context, floor);
            }
        } else if plan.workloads[id].lifecycle.one_at_a_time {
            pod_change.ordered(context, id);
        }
    }

    pub(super) fn finish(&self, context: &mut Context, id: WorkloadId) {
        let (plan, Replicas { desired, ready, pending, .. }) = (context.plan, self.replicas);
        let latest = plan.releases(id, plan.end).last().filter(|_| self.turnover.is_rolling);
        let Some(Release { change, is_never_ready }) = latest else { return };
        let (cause, fix) = match pending {
            _ if is_never_ready => (
                "Kubernetes never undoes one".to_owned(),
                "alert on a rollout that makes no progress, or let the pipeline roll back",
            ),
            1.. if plan.end - self.since >= PROGRESS_DEADLINE => (
                format!("no node has room for {}", counted(pending, "more pod")),
                "keep room on the nodes for the surge, or allow a `maxUnavailable` above 0",
            ),
            _ => return,
        };
        context.warn(WarningKind::ReleaseStuck, &change.location, |name| {
            let length = spoken((plan.end - change.at).seconds());
            let message = format!("The rollout of {name} at {:#} was still stuck {length} later, with {ready} ready of {desired} desired: {cause}.", change.at);
            (message, fix)
        });
    }
}

/// One change of the pods, under the latest release.
struct PodChange<'p> {
    before: Detector,
    after: Detector,
    release: Release<'p>,
    fixes: StrategyFixes<'p>,
}

impl PodChange<'_> {
    fn pinned(&self, context: &mut Context) {
        let (Change { at, path, location, .. }, before) =
            (self.release.change, self.before.replicas);
        context.warn(WarningKind::ReplicasPinned, location, |name| {
            let Replicas { desired, ready, .. } = self.after.replicas;
            let message = format!("At {at:#}, the rollout of {name} set its count from {} to {desired}, and its ready pods fell from {} to {ready} at once: a pinned count is a scaling, which `maxUnavailable` does not limit.", before.desired, before.ready);
            let words = "remove `replicas` from the manifest that is applied, and so from this change";
            (message, Fix::in_scenario(words, &format!("{path}.replicas"), NewValue::Removed))
        });
    }

    /// Checks a scale-down during a rollout. `floor` is the fewest available pods that the strategy
    /// allows at the new count.
    fn scaled_down(&self, context: &mut Context, floor: u32) {
        let (now, before, after) = (context.now, self.before.replicas, self.after.replicas);
        if after.ready >= after.desired.min(before.ready) || after.pods == after.ready {
            return;
        }
        let (kind, location) = (WarningKind::ScaleDownInRollout, &self.release.change.location);
        let (severity, promise) = match after.ready < floor {
            true => (kind.severity(), format!("`maxUnavailable` asks for {floor}")),
            false if before.ready >= after.desired => {
                (Severity::Note, format!("{} had been ready", before.ready))
            }
            false => return,
        };
        context.warn_as(severity, kind, location, |name| {
            let message = format!("At {now:#}, {name} was scaled from {} to {} in a rollout, which left {} and {} not ready, where {promise}: each version shrinks by its size.", before.desired, after.desired, counted(after.ready, "ready pod"), after.pods - after.ready);
            let otherwise = "make the scale-down window outlast a rollout";
            (message, self.fixes.one_at_a_time().or_else(otherwise))
        });
    }

    fn scaled_up_when_stuck(&self, context: &mut Context, floor: u32) {
        let (now, before, after) = (context.now, self.before.replicas, self.after.replicas);
        let taken = self.after.turnover.updated.saturating_sub(self.before.turnover.updated);
        let sound = after.pods - self.after.turnover.updated;
        if taken == 0 || sound >= after.desired {
            return;
        }
        context.warn(WarningKind::StuckReleaseTakesPods, &self.release.change.location, |name| {
            let promise = if sound < floor { format!(", where `maxUnavailable` asks for {floor}") } else { String::new() };
            let message = format!("At {now:#}, {name} was scaled from {} to {}, and {taken} of the new pods went to the release that never turns ready. That leaves {sound} that can serve{promise}: each version grows by its size.", before.desired, after.desired);
            (message, self.fixes.one_at_a_time().relieving().or_else("roll a stuck release back at once"))
        });
    }

    fn ordered(&self, context: &mut Context, id: WorkloadId) {
        let (plan, now) = (context.plan, context.now);
        let (before, after) = (self.before.replicas, self.after.replicas);
        let is_blocked = after.ready < after.pods && after.pods == before.pods;
        let follows_a_bad_one = || plan.releases(id, now).any(|release| release.is_never_ready);
        let ignored = match (self.release.is_never_ready, self.after.turnover.updated) {
            _ if !is_blocked => return,
            (true, 1..) if after.desired > before.desired.max(after.pods) => {
                format!("a scale-up from {} to {}", before.desired, after.desired)
            }
            (false, 0) if self.release.change.at == now && follows_a_bad_one() => {
                "a good release".to_owned()
            }
            _ => return,
        };
        context.warn(WarningKind::StatefulSetStuck, &self.release.change.location, |name| {
            let message = format!("At {now:#}, {name} passed over {ignored}: under `OrderedReady`, a StatefulSet waits for ever for a pod that never turns ready.");
            (message, self.fixes.parallel().or_else("delete that pod by hand after rolling back"))
        });
    }
}

pub(super) fn overdue(context: &mut Context, id: WorkloadId, Overdue { first, tries }: Overdue) {
    let workload = &context.plan.workloads[id];
    context.warn(WarningKind::GraceCutsWork, &workload.location, |name| {
        let (grace, often) = (spoken(workload.lifecycle.grace_period.seconds()), times(tries));
        let message = format!("Deleted pods of {name} lost an unfinished {} {often}, first at {first:#}: pods are deleted whether or not they are busy, and are killed after a grace period of {grace}.", workload.unit_of_work());
        let words = "make the grace period outlast the longest task";
        (message, Fix::in_scenario(words, &workload.grace_period_path, NewValue::Higher))
    });
}
