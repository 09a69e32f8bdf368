//! The Cluster Autoscaler with its flags and its groups.

use serde_json::{Value, json};

use super::choices::Choices;
use super::draining::{SPARE, node_size, taints};
use super::platform::{GROUP, Group};
use super::{items, merge};

#[derive(Clone)]
pub(crate) struct ClusterAutoscaler {
    flags: Value,
    /// The size of the spare group's nodes, in halves of the first group's. Without it, there is no such group.
    spare: Option<u32>,
    /// The group that the `priority` expander prefers.
    preferred: &'static str,
}

impl ClusterAutoscaler {
    pub(super) fn draw(has_spare: bool, choices: &Choices) -> Self {
        let time = |most| choices.seconds(0..=most);
        let expanders = [
            "least-waste",
            "most-pods",
            "least-nodes",
            "random",
            "priority",
            "priority,least-nodes",
        ];
        let mut flags = json!({
            "scan-interval": choices.pick(&[10, 15, 7]),
            "frequent-loops-enabled": !choices.one_in(3),
            "expander": choices.pick(&expanders),
            "new-pod-scale-up-delay": choices.pick(&[0, 0, 20]),
            "max-nodes-total": choices.pick(&[0, 0, 6]),
            "balance-similar-node-groups": choices.one_in(2),
            "enforce-node-group-min-size": choices.one_in(3),
            "max-node-provision-time": choices.pick(&[900, 120, 45]),
            "initial-node-group-backoff-duration": choices.pick(&[300, 30]),
            "scale-down-utilization-threshold": choices.pick(&[0.5, 0.8, 1.0]),
            "scale-down-unneeded-time": time(90),
            "unremovable-node-recheck-timeout": time(120),
            "scale-down-delay-after-add": time(90),
            "scale-down-delay-after-delete": choices.pick(&[0, 0, 30]),
            "scale-down-delay-type-local": choices.one_in(3),
            "max-drain-parallelism": choices.pick(&[1, 3]),
            "max-pod-eviction-time": choices.pick(&[120, 30]),
        });
        if choices.one_in(2) {
            merge(&mut flags, &draw_rare_flags(choices));
        }
        let spare = has_spare.then(|| choices.pick(&[4, 4, 2]));
        Self { flags, spare, preferred: choices.pick(&[GROUP, SPARE]) }
    }

    pub(super) fn add_to(&self, group: &Group, scenario: &mut Value) {
        scenario["controllers"]["clusterAutoscaler"] = self.flags.clone();
        let spare = self.spare.map(|halves| (SPARE, halves, 0, 0));
        for (name, halves, min, nodes) in
            [(GROUP, 2, group.min_nodes, group.nodes)].into_iter().chain(spare)
        {
            scenario["nodeGroups"][name] = group.entry(json!({
                "nodes": nodes, "cloudMin": min, "cloudMax": group.max_nodes,
                "allocatable": node_size(halves), "pricePerHour": 0.25, "taints": taints(),
                "labels": {"lifecycle": "spot", "team": name},
            }));
        }
        if self.flags["expander"].as_str().is_some_and(|names| names.contains("priority")) {
            items(scenario, "manifests").push(json!({
                "apiVersion": "v1", "kind": "ConfigMap",
                "metadata": {"name": "cluster-autoscaler-priority-expander"},
                "data": {"priorities": format!("10: ['.*']\n50: ['^{}$']", self.preferred)},
            }));
        }
    }
}

fn draw_rare_flags(choices: &Choices) -> Value {
    json!({
        "max-nodes-per-scaleup": choices.pick(&[1_000, 2, 1]),
        "balancing-ignore-label": (!choices.one_in(4)).then_some("team"),
        "max-node-group-backoff-duration": choices.pick(&[1_800, 300]),
        "node-group-backoff-reset-timeout": choices.pick(&[10_800, 100]),
        "ok-total-unready-count": choices.pick(&[3, 0]),
        "max-total-unready-percentage": choices.pick(&[45, 10]),
        "scale-down-enabled": !choices.one_in(8),
        "ignore-daemonsets-utilization": choices.one_in(2),
        "scale-down-delay-after-failure": choices.seconds(0..=180),
        "max-scale-down-parallelism": choices.pick(&[10, 3, 1]),
        "node-delete-delay-after-taint": choices.pick(&[5, 0, 40]),
        "max-graceful-termination-sec": choices.pick(&[600, 10]),
        "max-bulk-soft-taint-count": choices.pick(&[10, 1, 0]),
    })
}
