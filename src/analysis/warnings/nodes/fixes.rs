//! The fixes that warnings and incidents share. Their edits name their own objects.

use crate::base::{GroupId, Time, WorkloadId};
use crate::control::node::budget::Rule;
use crate::control::rollout::Amount;
use crate::diagnostic::NewValue::{self, Higher, Lower};
use crate::diagnostic::{Fix, fixes};
use crate::plan::{DisruptionBudget, Plan, Scaler};

/// The fix that gives one of the Cluster Autoscaler's flags a new value. `verb` starts its words.
pub(super) fn flag(plan: &Plan, verb: &str, flag: &str, value: impl Into<NewValue>) -> Fix {
    let (path, value) = (plan.cluster_autoscaler().path(flag), value.into());
    let to =
        if let NewValue::Exactly(value) = &value { format!(": {value}") } else { String::new() };
    Fix::in_scenario(format!("{verb} `{flag}{to}`"), path, value)
}

/// The alternatives of `fix` for each of a workload's groups.
pub(crate) fn for_each_group(plan: &Plan, id: WorkloadId, fix: fn(&Plan, GroupId) -> Fix) -> Fix {
    let mut alternatives =
        Vec::from_iter(plan.workloads[id].groups.iter().flat_map(|it| fix(plan, *it).alternatives));
    alternatives.dedup_by(|a, b| a.edits[0].path == b.edits[0].path);
    alternatives.into_iter().collect()
}

pub(crate) fn keep_nodes_longer(plan: &Plan, id: GroupId) -> Fix {
    let group = &plan.groups[id];
    match group.scaler {
        Scaler::ClusterAutoscaler { .. } => {
            flag(plan, "lengthen", "scale-down-unneeded-time", Higher)
        }
        Scaler::Karpenter(_) => Fix::in_scenario(
            "lengthen `consolidateAfter`",
            &format!("{}/{}", group.address(), fixes::CONSOLIDATE_AFTER),
            Higher,
        ),
        Scaler::None | Scaler::Escalator(_) => Fix::default(),
    }
}

pub(crate) fn evict_less(plan: &Plan, id: GroupId) -> Fix {
    let (group, path) = (&plan.groups[id], |key| format!("{}/{key}", plan.groups[id].address()));
    let only_empty = match group.scaler {
        Scaler::ClusterAutoscaler { .. } => {
            flag(plan, "lower", "scale-down-utilization-threshold", Lower)
        }
        Scaler::Karpenter(_) => {
            let fix = Fix::in_scenario(
                "set `consolidationPolicy: WhenEmpty`",
                &path(fixes::CONSOLIDATION_POLICY),
                "WhenEmpty",
            );
            // The API server takes no `disruption` without it.
            match group.outline.find(&["spec", "disruption", "consolidateAfter"]) {
                Some(_) => fix,
                None => fix.and_in_scenario(&path(fixes::CONSOLIDATE_AFTER), "0s"),
            }
        }
        Scaler::None | Scaler::Escalator(_) => Fix::default(),
    };
    keep_nodes_longer(plan, id).or_else(only_empty)
}

/// The fix that lets one of a workload's pods be evicted at a time, unless that already holds.
pub(crate) fn pace_evictions(plan: &Plan, id: WorkloadId) -> Fix {
    match plan.nodes.budgets.iter().find(|budget| budget.workloads.contains(&id)) {
        Some(budget) if budget.spec.rule == Rule::MaxUnavailable(Amount::Pods(1)) => Fix::default(),
        Some(budget) => one_at_a_time(budget),
        None => {
            let path = plan.workloads[id].entry() + ".disruptionBudget.maxUnavailable";
            Fix::in_scenario("give it a PodDisruptionBudget with `maxUnavailable: 1`", &path, 1)
        }
    }
}

pub(super) fn one_at_a_time(budget: &DisruptionBudget) -> Fix {
    let has_minimum = matches!(budget.spec.rule, Rule::MinAvailable(_));
    fixes::one_at_a_time(&budget.title, &budget.path, has_minimum)
}

/// The path of the setting that keeps a workload from running fewer pods.
pub(super) fn fewest_pods(plan: &Plan, id: WorkloadId) -> String {
    let workload = &plan.workloads[id];
    match plan.autoscalers_of(id).next() {
        Some(autoscaler) => {
            let key = fixes::minimum(autoscaler.generations[0].keda().is_some());
            format!("{}/{key}", autoscaler.address())
        }
        None => workload.entry() + ".replicas",
    }
}

/// The fix that raises each of a NodePool's limits.
pub(super) fn raise_limits(plan: &Plan, id: GroupId, now: Time) -> Fix {
    let keys = plan.node_pool_at(id, now).limits.written().into_iter().map(|(key, _)| key);
    keys.fold(Fix::from("raise its `limits`"), |fix, key| {
        fix.and(&format!("spec.limits.{key}"), Higher)
    })
}
