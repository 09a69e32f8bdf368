//! The Cluster Autoscaler, Karpenter or both in Escalator's place, and what pods ask of them.

use serde_json::{Value, json};

use super::app::App;
use super::choices::Choices;
use super::cluster_autoscaler::ClusterAutoscaler;
use super::faults::Fault;
use super::karpenter::Karpenter;
use super::platform::{ALLOCATABLE, GROUP, Group};
use super::pods::Amount;
use super::{World, items, resources};

/// A second group, which starts with no nodes.
pub(crate) const SPARE: &str = "spare";
/// A third group, which Escalator scales beside the other controllers.
const LEGACY: &str = "legacy";

/// With both controllers, the spare group is Karpenter's.
#[derive(Clone)]
pub(crate) struct Drainer {
    pub(crate) cluster_autoscaler: Option<ClusterAutoscaler>,
    pub(crate) karpenter: Option<Karpenter>,
    pub(crate) legacy: Option<Box<Group>>,
    /// Whether one more budget covers the pods of all tenants together.
    has_shared_budget: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Tenancy {
    pub(crate) budget: Option<Budget>,
    /// The `unhealthyPodEvictionPolicy` of a budget that is written as a manifest.
    policy: Option<&'static str>,
    refuses_eviction: bool,
    /// The groups that it may use.
    groups: &'static [&'static str],
    /// Whether its manifest picks its groups, by a toleration and an affinity.
    picks_by_labels: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Budget {
    MinAvailable(Amount),
    MaxUnavailable(Amount),
}

impl World {
    /// Puts these controllers in charge of the nodes, with the faults that only they have.
    pub(crate) fn drain_nodes(&mut self, choices: &Choices) {
        let Some(group) = &mut self.group else { return };
        let drainer = group.drainer.insert(Drainer::draw(self.duration, choices));
        self.apps
            .iter_mut()
            .for_each(|app| app.tenancy = Tenancy::draw(drainer, app.is_placed, choices));
        let fault = || drainer.draw_fault(self.duration, choices);
        self.faults.extend(choices.several::<_, Vec<_>>(0..=3, fault));
    }
}

impl Drainer {
    fn draw(duration: u32, choices: &Choices) -> Self {
        let pools = choices.pick(&[&[][..], &[], &[GROUP, SPARE], &[GROUP, SPARE], &[SPARE]]);
        Self {
            cluster_autoscaler: (!pools.contains(&GROUP))
                .then(|| ClusterAutoscaler::draw(pools.is_empty(), choices)),
            karpenter: (!pools.is_empty()).then(|| Karpenter::draw(pools, duration, choices)),
            legacy: choices.one_in(5).then(|| Group::draw(choices).into()),
            has_shared_budget: choices.one_in(8),
        }
    }

    fn draw_fault(&self, duration: u32, choices: &Choices) -> Fault {
        let target = choices.pick(&[GROUP, GROUP, SPARE]);
        let mode = choices.pick(&["out-of-stock", "spot-interruption", "node-loss"]);
        let mut fault = Fault::draw(("nodeGroup", target, mode), duration, choices);
        let owner = self.karpenter.as_ref().filter(|it| it.pools.iter().any(|it| it.0 == target));
        if let Some(karpenter) = owner.filter(|_| mode == "out-of-stock") {
            fault.more = json!({
                "types": choices.one_in(2).then(|| choices.pick(&karpenter.types())),
                "capacityTypes": choices.pick(&[None, Some("spot"), Some("on-demand")]),
            });
        }
        fault.vary(choices);
        fault
    }

    pub(super) fn add_to(&self, group: &Group, scenario: &mut Value) {
        self.cluster_autoscaler.iter().for_each(|it| it.add_to(group, scenario));
        self.karpenter.iter().for_each(|it| it.add_to(group, scenario));
        self.legacy.iter().for_each(|it| it.add_under_escalator(LEGACY, scenario));
        if self.has_shared_budget {
            let spec = json!({"maxUnavailable": 2, "selector": {"matchLabels": {"on": "nodes"}}});
            items(scenario, "manifests").push(budget_manifest("shared", spec));
        }
    }
}

/// The resources of a node, by the halves of the first group's that it has.
pub(super) fn node_size(halves: u32) -> Value {
    resources(ALLOCATABLE.map(|amount| amount * halves / 2))
}

/// The taints of every group. A workload with a manifest would otherwise come to it unasked.
pub(super) fn taints() -> Value {
    json!([{"key": "dedicated", "effect": "NoSchedule"}])
}

fn budget_manifest(name: &str, spec: Value) -> Value {
    json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": name}, "spec": spec})
}

impl Default for Tenancy {
    fn default() -> Self {
        Self {
            budget: None,
            policy: None,
            refuses_eviction: false,
            groups: &[GROUP],
            picks_by_labels: false,
        }
    }
}

impl Tenancy {
    fn draw(drainer: &Drainer, is_placed: bool, choices: &Choices) -> Self {
        // A fault may name the first group in one cluster, so a placed app always uses that group.
        let apart = if is_placed { &[LEGACY, SPARE, GROUP][..] } else { &[LEGACY] };
        let groups = match drainer.legacy {
            Some(_) => choices.pick(&[&[GROUP][..], &[GROUP, LEGACY], apart]),
            None => choices.pick(&[&[GROUP][..], &[GROUP, SPARE]]),
        };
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
            policy: choices.pick(&[None, None, Some("IfHealthyBudget"), Some("AlwaysAllow")]),
            refuses_eviction: choices.one_in(8),
            groups,
            picks_by_labels: !groups.contains(&LEGACY) && choices.one_in(4),
        }
    }

    /// Adds all that it asks to a scenario, which has the entry of `app` already.
    pub(super) fn add_to(self, app: &App, scenario: &mut Value) {
        let mut budget = match self.budget {
            Some(Budget::MinAvailable(amount)) => json!({"minAvailable": amount.value()}),
            Some(Budget::MaxUnavailable(amount)) => json!({"maxUnavailable": amount.value()}),
            None => Value::Null,
        };
        if let Some(policy) = self.policy.filter(|_| self.budget.is_some()) {
            budget["unhealthyPodEvictionPolicy"] = policy.into();
            budget["selector"] = json!({"matchLabels": {"app": app.name}});
            items(scenario, "manifests").push(budget_manifest(app.name, budget.take()));
        }
        let entry = &mut scenario["workloads"][app.name];
        entry["disruptionBudget"] = budget;
        entry["labels"] = json!({"app": app.name, "on": "nodes"});
        entry["nodeGroup"] = (!self.picks_by_labels).then_some(self.groups).into();
        if self.refuses_eviction {
            entry["annotations"] = json!({
                "karpenter.sh/do-not-disrupt": "true",
                "cluster-autoscaler.kubernetes.io/safe-to-evict": "false",
            });
        }
        if self.picks_by_labels {
            let term = json!({"matchExpressions": [{"key": "team", "operator": "In", "values": self.groups}]});
            let pod = app.pod_spec(scenario);
            pod["tolerations"] = json!([{"key": "dedicated", "operator": "Exists"}]);
            pod["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"] =
                json!({"nodeSelectorTerms": [term]});
        }
    }
}
