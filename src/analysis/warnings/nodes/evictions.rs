//! Pods that can't be moved off their nodes, and pods that are all moved at once.

use super::fixes;
use crate::analysis::warnings::Context;
use crate::base::{PoolId, WorkloadInstanceId};
use crate::control::node::Blocker;
use crate::control::node::budget::Rule;
use crate::control::rollout::Amount;
use crate::diagnostic::{Fix, Severity, WarningKind, counted};
use crate::sim::{Displaced, Displacement};

/// A node that one of its pods keeps.
pub(super) struct Pinned {
    pub(super) pool: PoolId,
    pub(super) instance: WorkloadInstanceId,
    pub(super) blocker: Blocker,
    /// The desired count of all the pods under the budget, if one blocks.
    pub(super) desired: u32,
    /// Whether the node has been deleted, and waits for its drain.
    pub(super) is_leaving: bool,
}

impl Pinned {
    pub(super) fn warn(&self, context: &mut Context) {
        let (plan, now) = (context.plan, context.now);
        let (id, pool) =
            (plan.layout.instances[self.instance].workload, &plan.layout.pools[self.pool].name);
        let node = match self.is_leaving {
            true => format!(
                "At {now:#}, a deleted node of `{pool}` could not be drained, and it uses up the pool's budget while it stays"
            ),
            false => format!("At {now:#}, a node of `{pool}` could not be removed"),
        };
        match self.blocker {
            Blocker::Budget(budget) => {
                let budget = plan.budget(budget);
                if budget.spec.spare(self.desired, self.desired) > 0 {
                    return;
                }
                context.warn(WarningKind::NodePinned, &budget.setting.location, |name| {
                    let (key, value, count) = (&budget.setting.name, &budget.setting.value, counted(self.desired, "replica"));
                    let message = format!("{node}: with `{key}: {value}` and {count}, {} lets no pod of `{name}` be evicted, even while all are ready.", budget.title);
                    let more = match budget.spec.rule {
                        Rule::MinAvailable(Amount::Pods(needed)) if budget.workloads.len() == 1 => {
                            Fix::in_scenario(format!("run at least {} replicas", needed + 1), &fixes::fewest_pods(plan, id), needed + 1)
                        }
                        _ => Fix::default(),
                    };
                    (message, more.or_else(fixes::one_at_a_time(budget)))
                });
            }
            Blocker::TwoBudgets(_) => {
                let second = plan.budget(plan.layout.pods[self.instance].budgets[1]);
                context.warn(WarningKind::NodePinned, &second.setting.location, |name| {
                    (format!("{node}: two budgets select the pods of `{name}`, and the API server evicts no such pod."), "narrow the selector of one of them")
                });
            }
            Blocker::Annotation(_) => {
                let severity = if self.is_leaving { Severity::Warning } else { Severity::Note };
                context.warn_as(
                    severity,
                    WarningKind::NodePinned,
                    &plan.workloads[id].location,
                    |name| {
                        let message = format!(
                            "{node}: an annotation keeps the pods of `{name}` from being evicted."
                        );
                        match self.is_leaving {
                            true => (
                                message,
                                Fix::in_scenario(
                                    "give the NodePool a `terminationGracePeriod`",
                                    &format!(
                                        "{}/spec.template.spec.terminationGracePeriod",
                                        plan.group_of(self.pool).address()
                                    ),
                                    "1h",
                                )
                                .relieving(),
                            ),
                            false => (message, "if they can stand a restart, remove it".into()),
                        }
                    },
                );
            }
        }
    }
}

/// Warns if a drain has taken a workload's last ready pod.
pub(super) fn displaced(context: &mut Context, pod: Displaced) {
    let (plan, now) = (context.plan, context.now);
    let id = plan.layout.instances[pod.instance].workload;
    let workload = &plan.workloads[id];
    if pod.by != Displacement::Eviction
        || !pod.was_ready
        || pod.left.ready > 0
        || workload.task.is_some()
    {
        return;
    }
    context.warn(WarningKind::DrainTakesOffline, &workload.location, |name| {
        let pool = &plan.layout.pools[pod.pool].name;
        let message = format!("At {now:#}, the drain of a node of `{pool}` evicted the last ready pod of `{name}`. A drain does not wait for a pod's successor, unless a budget makes it.");
        let mut pace = fixes::pace_evictions(plan, id);
        if pod.left.desired == 1 {
            let words = pace.alternatives.first().map_or(String::new(), |it| format!(", and {}", it.words));
            let mut two = Fix::in_scenario(format!("run at least 2 replicas{words}"), &fixes::fewest_pods(plan, id), 2);
            two.alternatives[0].edits.extend(pace.alternatives.into_iter().flat_map(|it| it.edits));
            pace = two;
        }
        (message, pace.or_else(fixes::evict_less(plan, plan.layout.pools[pod.pool].group).relieving()))
    });
}
