//! The Cluster Autoscaler or Karpenter in Escalator's place, and what pods ask of them.

use serde_json::{Value, json};

use super::choices::Choices;
use super::faults::Fault;
use super::platform::{ALLOCATABLE, GROUP, Group};
use super::pods::Amount;
use super::{World, items, resources};

/// A second group, whose nodes under the Cluster Autoscaler are twice as large.
pub(crate) const SPARE: &str = "spare";

#[derive(Clone)]
pub(crate) enum Drainer {
    /// Its flags.
    ClusterAutoscaler(Value),
    /// The `spec` of each of the two NodePools.
    Karpenter([Value; 2]),
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Tenancy {
    pub(crate) budget: Option<Budget>,
    pub(crate) refuses_eviction: bool,
    pub(crate) may_use_spare: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Budget {
    MinAvailable(Amount),
    MaxUnavailable(Amount),
}

impl World {
    /// Puts one of the two controllers in charge of the nodes, with the faults that only they have.
    pub(crate) fn drain_nodes(&mut self, choices: &Choices) {
        let Some(group) = &mut self.group else { return };
        group.drainer = Some(Drainer::draw(choices));
        self.apps.iter_mut().for_each(|app| app.tenancy = Tenancy::draw(choices));
        let modes = ["out-of-stock", "spot-interruption", "node-loss"];
        let fault = || {
            let kind = ("nodeGroup", choices.pick(&[GROUP, GROUP, SPARE]), choices.pick(&modes));
            Fault::draw(kind, self.duration, choices)
        };
        self.faults.extend(choices.several::<_, Vec<_>>(0..=3, fault));
    }
}

impl Drainer {
    fn draw(choices: &Choices) -> Self {
        if choices.one_in(2) {
            return Self::Karpenter([draw_node_pool(choices), draw_node_pool(choices)]);
        }
        let time = |most| choices.seconds(0..=most);
        Self::ClusterAutoscaler(json!({
            "scan-interval": choices.pick(&[10, 15, 7]),
            "frequent-loops-enabled": !choices.one_in(3),
            "expander": choices.pick(&["least-waste", "most-pods", "least-nodes", "random"]),
            "new-pod-scale-up-delay": choices.pick(&[0, 0, 20]),
            "max-nodes-total": choices.pick(&[0, 0, 6]),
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
        }))
    }

    pub(super) fn add_to(&self, group: &Group, scenario: &mut Value) {
        // A workload with a manifest would otherwise come to these nodes unasked.
        let taints = json!([{"key": "dedicated", "effect": "NoSchedule"}]);
        let size = |times: u32| resources(ALLOCATABLE.map(|amount| amount * times / 2));
        match self {
            Self::ClusterAutoscaler(flags) => {
                scenario["controllers"]["clusterAutoscaler"] = flags.clone();
                for (name, halves, min, nodes) in
                    [(GROUP, 2, group.min_nodes, group.nodes), (SPARE, 4, 0, 0)]
                {
                    scenario["nodeGroups"][name] = group.entry(json!({
                        "nodes": nodes, "cloudMin": min, "cloudMax": group.max_nodes,
                        "allocatable": size(halves), "pricePerHour": 0.25, "taints": taints,
                        "labels": {"lifecycle": "spot"},
                    }));
                }
            }
            Self::Karpenter(specs) => {
                for (name, halves, price) in
                    [("small", 1, 0.15), ("medium", 2, 0.25), ("large", 4, 0.45)]
                {
                    scenario["instanceTypes"][name] = json!({"allocatable": size(halves), "pricePerHour": price, "spotPricePerHour": price / 3.0});
                }
                let first = if group.min_nodes == 0 {
                    json!("auto")
                } else {
                    json!({"medium": group.nodes})
                };
                for ((name, nodes), spec) in
                    [(GROUP, first), (SPARE, Value::Null)].into_iter().zip(specs)
                {
                    let mut pool = json!({"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": name}, "spec": spec});
                    pool["spec"]["template"]["spec"]["taints"] = taints.clone();
                    items(scenario, "manifests").push(pool);
                    scenario["nodeGroups"][name] = group.entry(json!({"nodes": nodes}));
                }
            }
        }
    }
}

fn draw_node_pool(choices: &Choices) -> Value {
    let capacities = choices.pick(&[&["on-demand"][..], &["spot", "on-demand"], &["spot"]]);
    let budgets = [
        Value::Null,
        json!([{"nodes": "100%"}]),
        json!([{"nodes": "2"}]),
        json!([{"nodes": "50%"}, {"nodes": "0", "schedule": "*/5 * * * *", "duration": "2m"}]),
    ];
    json!({
        "weight": choices.one_in(3).then_some(10),
        "limits": {"cpu": choices.one_in(3).then(|| choices.within(4..=40))},
        "template": {"spec": {
            "requirements": [{"key": "karpenter.sh/capacity-type", "operator": "In", "values": capacities}],
            "expireAfter": choices.pick(&["Never", "Never", "4m", "11m"]),
            "terminationGracePeriod": choices.one_in(4).then_some("50s"),
        }},
        "disruption": {
            "consolidationPolicy": if choices.one_in(5) { "WhenEmpty" } else { "WhenEmptyOrUnderutilized" },
            "consolidateAfter": choices.pick(&["0s", "0s", "30s", "100s"]),
            "budgets": choices.pick(&budgets),
        },
    })
}

impl Tenancy {
    fn draw(choices: &Choices) -> Self {
        let amounts = [
            Amount::Pods(1),
            Amount::Pods(2),
            Amount::Percent(30),
            Amount::Percent(80),
            Amount::Pods(0),
        ];
        let rule: fn(Amount) -> Budget =
            if choices.one_in(2) { Budget::MinAvailable } else { Budget::MaxUnavailable };
        Self {
            budget: choices.one_in(2).then(|| rule(choices.pick(&amounts))),
            refuses_eviction: choices.one_in(8),
            may_use_spare: choices.one_in(2),
        }
    }

    /// Adds its keys to the entry of a workload that runs on nodes.
    pub(super) fn add_to(self, entry: &mut Value) {
        entry["disruptionBudget"] = match self.budget {
            Some(Budget::MinAvailable(amount)) => json!({"minAvailable": amount.value()}),
            Some(Budget::MaxUnavailable(amount)) => json!({"maxUnavailable": amount.value()}),
            None => Value::Null,
        };
        if self.refuses_eviction {
            entry["annotations"] = json!({
                "karpenter.sh/do-not-disrupt": "true",
                "cluster-autoscaler.kubernetes.io/safe-to-evict": "false",
            });
        }
        if self.may_use_spare {
            entry["nodeGroup"] = json!([GROUP, SPARE]);
        }
    }
}
