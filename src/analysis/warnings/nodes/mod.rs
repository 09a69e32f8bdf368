//! The quirks of the node autoscalers.

mod churn;
mod cluster_autoscaler;
mod escalator;
mod evictions;
pub(crate) mod fixes;
mod karpenter;
mod shortages;

use super::Detectors;
use crate::analysis::History;
use crate::base::{PoolId, Time};
use crate::control::node::{Blocker, Decision, Reason, Topic, karpenter::Reason::DrainBlocked};
use crate::diagnostic::WarningKind;
use crate::sim::{Displaced, Scan};

/// The detectors of one pool. Only those of its own controller are used.
#[derive(Default)]
pub(super) struct Detector {
    escalator: escalator::Detector,
    cluster_autoscaler: cluster_autoscaler::Detector,
    karpenter: karpenter::Detector,
    churn: churn::Detector,
}

impl Detectors<'_> {
    pub(in crate::analysis) fn scan(&mut self, now: Time, scan: Scan) {
        let group = self.findings.plan.group_of(scan.pool);
        self.pools[scan.pool].escalator.scan(
            &mut self.findings.of_pool(now, scan.pool),
            group,
            scan,
        );
    }

    pub(in crate::analysis) fn node_decision(
        &mut self,
        Decision { time, pool, reason, chance }: Decision,
    ) {
        let (detector, context) = (&mut self.pools[pool], &mut self.findings.of_pool(time, pool));
        let group = context.plan.group_of(pool);
        match reason {
            Reason::ClusterAutoscaler(reason) => {
                detector.cluster_autoscaler.decision(context, pool, reason)
            }
            Reason::Karpenter(reason) => detector.karpenter.decision(context, pool, reason),
        }
        detector.churn.decision(time, reason);
        if let Some(chance) = chance {
            context.warn(WarningKind::SettledByChance, &group.location, |name| {
                let message = format!("At {time:#}, the run of `{name}` took one of several possible courses. {}", chance.in_words());
                (message, "allow for that in the expectations, and trust the totals more than single events")
            });
        }
        if let Topic::Obstacle(Some(blocker)) = reason.topic() {
            self.blocked(
                time,
                pool,
                blocker,
                matches!(reason, Reason::Karpenter(DrainBlocked { .. })),
            );
        }
    }

    pub(in crate::analysis) fn displaced(&mut self, now: Time, pod: Displaced) {
        evictions::displaced(&mut self.findings.of_instance(now, pod.instance), pod);
    }

    /// Raises the warnings that take the whole run to tell.
    pub(super) fn review_nodes(&mut self, history: &History) {
        let plan = self.findings.plan;
        for pool in plan.layout.pools.ids().filter(|pool| plan.group_of(*pool).is_drained()) {
            let context = &mut self.findings.of_pool(plan.end, pool);
            self.pools[pool].churn.finish(context, pool);
            shortages::review(context, history, pool);
        }
    }

    fn blocked(&mut self, now: Time, pool: PoolId, blocker: Blocker, is_leaving: bool) {
        let layout = &self.findings.plan.layout;
        let (instance, desired) = match blocker {
            Blocker::Budget(id) => {
                let members = layout.budgets[id].instances.iter();
                let desired = members.clone().map(|id| self.instances[*id].replicas.desired);
                let on_pool =
                    members.copied().find(|id| layout.instances[*id].pools.contains(&pool));
                (
                    on_pool.expect("a budget blocks only its own pods"),
                    desired.fold(0, u32::saturating_add),
                )
            }
            Blocker::TwoBudgets(instance) | Blocker::Annotation(instance) => (instance, 0),
        };
        let pinned = evictions::Pinned { pool, instance, blocker, desired, is_leaving };
        pinned.warn(&mut self.findings.of_instance(now, instance));
    }
}
