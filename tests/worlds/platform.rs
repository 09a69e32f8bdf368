//! The node group with its autoscaler, and the PlacementRule with its clusters and advisors.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::choices::Choices;
use super::draining::Drainer;
use super::{delay, items, resources};

pub(crate) const GROUP: &str = "general";
pub(crate) const RULE: &str = "board";
/// A node's millicores and mebibytes. Every pair of resources is in these units.
pub(crate) const ALLOCATABLE: [u32; 2] = [4_000, 8_192];

#[derive(Clone)]
pub(crate) struct Group {
    pub(crate) max_nodes: u32,
    pub(crate) scan_interval: u32,
    pub(crate) cool_down: u32,
    pub(crate) boot: Value,
    pub(crate) overhead: [u32; 2],
    pub(crate) taint_evicts: bool,
    /// The controller that scales it, unless that is Escalator.
    pub(crate) drainer: Option<Drainer>,
    pub(super) min_nodes: u32,
    pub(super) nodes: u32,
    scale_up_percent: u32,
    /// The soft and the hard grace period.
    grace: [&'static str; 2],
    scale_on_starve: bool,
    max_node_age: Option<&'static str>,
    scheduling: &'static str,
}

#[derive(Clone)]
pub(crate) struct Rule {
    pub(crate) replicas: Option<u32>,
    pub(crate) clusters: Vec<&'static str>,
    pub(crate) advisors: Vec<Advisor>,
    /// The new `replicas` of each change to its spec, by time.
    pub(crate) edits: BTreeMap<u32, u32>,
    pub(crate) resync: u32,
}

#[derive(Clone)]
pub(crate) struct Advisor {
    pub(crate) name: &'static str,
    pub(crate) latency: u32,
    pub(crate) role: &'static str,
    /// Its scores, unless it is built in.
    pub(crate) recommends: Option<BTreeMap<&'static str, u32>>,
}

impl Group {
    pub(crate) fn draw(choices: &Choices) -> Self {
        let min_nodes = choices.within(0..=2);
        let max_nodes = if choices.one_in(2) { 15 } else { min_nodes + choices.within(1..=6) };
        Self {
            drainer: None,
            min_nodes,
            max_nodes,
            nodes: choices.within(min_nodes..=max_nodes.min(min_nodes + 6)),
            scan_interval: choices.pick(&[30, 15, 22]),
            cool_down: choices.seconds(1..=120),
            boot: delay(choices),
            overhead: choices.pick(&[[0, 0], [600, 0], [100, 1_500]]),
            taint_evicts: choices.one_in(2),
            scale_up_percent: choices.pick(&[70, 80, 100]),
            grace: choices.pick(&[["20s", "60s"], ["30s", "100s"]]),
            scale_on_starve: choices.one_in(2),
            max_node_age: choices.one_in(4).then_some("2m"),
            scheduling: choices.pick(&["spread", "pack"]),
        }
    }

    pub(super) fn add_to(&self, scenario: &mut Value) {
        match &self.drainer {
            Some(drainer) => drainer.add_to(self, scenario),
            None => self.add_under_escalator(GROUP, scenario),
        }
    }

    pub(super) fn add_under_escalator(&self, name: &str, scenario: &mut Value) {
        items(scenario, "manifests").push(json!({"node_groups": [{
            "name": name, "label_key": "pool", "label_value": name,
            "cloud_provider_group_name": name,
            "min_nodes": self.min_nodes, "max_nodes": self.max_nodes,
            "taint_lower_capacity_threshold_percent": 20,
            "taint_upper_capacity_threshold_percent": 50,
            "scale_up_threshold_percent": self.scale_up_percent,
            "slow_node_removal_rate": 1, "fast_node_removal_rate": 3,
            "soft_delete_grace_period": self.grace[0], "hard_delete_grace_period": self.grace[1],
            "scale_up_cool_down_period": format!("{}s", self.cool_down),
            "taint_effect": if self.taint_evicts { "NoExecute" } else { "NoSchedule" },
            "scale_on_starve": self.scale_on_starve, "max_node_age": self.max_node_age,
        }]}));
        scenario["controllers"]["escalator"] = json!({"scanInterval": self.scan_interval});
        let own = json!({"nodes": self.nodes, "allocatable": resources(ALLOCATABLE), "pricePerHour": 0.25});
        scenario["nodeGroups"][name] = self.entry(own);
    }

    /// An entry of `nodeGroups`, with the keys that every controller's has added.
    pub(super) fn entry(&self, mut entry: Value) -> Value {
        (entry["boot"], entry["scheduling"]) = (self.boot.clone(), self.scheduling.into());
        entry["overhead"] = resources(self.overhead);
        entry
    }
}

impl Rule {
    pub(crate) fn draw(duration: u32, choices: &Choices) -> Self {
        let clusters = ["eu", "us", "ap", "sa"][..choices.within(3..=4) as usize].to_vec();
        let mut unused = vec!["cost", "alphabet", "veto", "carbon"];
        let advisors = choices.several(0..=3, || {
            let name = unused.remove(choices.within(0..=unused.len() as u32 - 1) as usize);
            let score = || (choices.pick(&clusters), choices.pick(&[100, 40]));
            Advisor {
                name,
                latency: choices.within(1..=30),
                role: choices.pick(&["priority", "priority", "predicate"]),
                recommends: ["cost", "carbon"]
                    .contains(&name)
                    .then(|| choices.several(1..=8, score)),
            }
        });
        let edit = || (choices.seconds(0..=duration - 1), choices.within(1..=3));
        Self {
            replicas: Some(choices.within(1..=3)),
            clusters,
            advisors,
            edits: choices.several(0..=3, edit),
            resync: choices.pick(&[30, 100, 36_000]),
        }
    }

    pub(super) fn add_to(&self, scenario: &mut Value) {
        let advisors = self.advisors.iter().map(|it| json!({"name": it.name, "type": it.role}));
        items(scenario, "manifests").push(json!({
            "apiVersion": "core.hybridapp.io/v1alpha1", "kind": "PlacementRule",
            "metadata": {"name": RULE},
            "spec": {"replicas": self.replicas, "advisors": advisors.collect::<Value>()},
        }));
        scenario["controllers"]["placement"] = json!({"resync": self.resync});
        self.clusters.iter().for_each(|cluster| scenario["clusters"][cluster] = json!({}));
        for Advisor { name, latency, recommends, .. } in &self.advisors {
            scenario["advisors"][name] = json!({"latency": latency, "recommends": recommends});
        }
        // The weight makes sure that each edit is a new spec.
        items(scenario, "changes").extend(self.edits.iter().map(|(at, replicas)| {
            let spec = json!({"replicas": replicas, "decisionWeight": at});
            json!({"at": at, "object": format!("PlacementRule/{RULE}"), "patch": {"spec": spec}})
        }));
    }
}
