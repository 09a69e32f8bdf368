//! A scenario with nodes and clusters as plain data, and the strategies for it.
//!
//! An operator scales on odd seconds and all else happens on even ones, so that no oracle needs
//! the order of a scaling and a move within one instant. All other ties do come up.

use std::collections::BTreeMap;
use std::ops::Range;

use dryscale::Run;
use proptest::collection::{btree_map, vec};
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::{Value, json};

use crate::Counts;

pub(crate) const DURATION: u32 = 1_200;
pub(crate) const SCAN_INTERVAL: u32 = 20;
pub(crate) const CLUSTERS: [&str; 4] = ["ap", "eu", "sa", "us"];
/// Millicores and mebibytes, like every pair of resources here.
pub(crate) const ALLOCATABLE: [u32; 2] = [4_000, 8_192];
const ADVISORS: [&str; 4] = ["alphabet", "veto", "cost", "carbon"];
const TENANTS: [&str; 3] = ["api", "batch", "web"];

#[derive(Clone, Debug)]
pub(crate) struct Chain {
    pub(crate) group: Group,
    pub(crate) tenants: Vec<Tenant>,
    /// It places all the tenants.
    pub(crate) rule: Option<Rule>,
    pub(crate) faults: Vec<Fault>,
}

/// The node group `general`.
#[derive(Clone, Debug)]
pub(crate) struct Group {
    pub(crate) cool_down: u32,
    pub(crate) overhead: [u32; 2],
    pub(crate) taint_evicts: bool,
    min_nodes: u32,
    nodes: u32,
    boot: u32,
    packs: bool,
    scale_on_starve: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Tenant {
    pub(crate) name: &'static str,
    pub(crate) kind: &'static str,
    pub(crate) replicas: u32,
    pub(crate) requests: [u32; 2],
    /// The counts that an operator sets, by time.
    pub(crate) changes: BTreeMap<u32, u32>,
    startup: u32,
}

/// The PlacementRule `board`.
#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub(crate) advisors: Vec<Advisor>,
    /// When its spec changes, and to how many replicas.
    pub(crate) edits: BTreeMap<u32, u32>,
    replicas: u32,
    resync: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Advisor {
    pub(crate) name: &'static str,
    pub(crate) latency: u32,
    is_predicate: bool,
    recommends: BTreeMap<&'static str, u32>,
}

#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub(crate) mode: &'static str,
    pub(crate) window: Range<u32>,
    /// The key that names its target, and the name.
    target: (&'static str, &'static str),
}

impl Chain {
    pub(crate) fn run(&self) -> Run {
        crate::common::run(&self.document().to_string(), &[])
    }

    /// What follows a workload's or a group's name in each place where it can run.
    pub(crate) fn suffixes(&self) -> Vec<String> {
        match self.rule {
            Some(_) => CLUSTERS.map(|cluster| format!("@{cluster}")).into(),
            None => vec![String::new()],
        }
    }

    /// Tells whether, at a time, the tenants should be running in the place with this suffix.
    pub(crate) fn runs(&self, run: &Run, suffix: &str) -> impl Fn(u32) -> bool {
        let place = suffix
            .strip_prefix('@')
            .map(|cluster| (cluster, Counts::of(run, &format!("board@{cluster}.placed"))));
        move |time| {
            place.is_none_or(|(cluster, placed)| {
                placed.at(time) == 1 && !self.is_faulty(cluster, time)
            })
        }
    }

    pub(crate) fn is_faulty(&self, name: &str, time: u32) -> bool {
        self.faults.iter().any(|fault| fault.target.1 == name && fault.window.contains(&time))
    }

    pub(crate) fn document(&self) -> Value {
        let faults = self.faults.iter().map(|Fault { mode, window, target: (key, name) }| {
            json!({*key: name, "mode": mode, "at": window.start, "for": window.len()})
        });
        let mut document = json!({
            "duration": DURATION,
            "controllers": {"escalator": {"scanInterval": SCAN_INTERVAL}},
            "nodeGroups": {"general": self.group.entry()},
            "faults": faults.collect::<Value>(),
        });
        let (mut manifests, mut changes) = (vec![self.group.manifest()], Vec::new());
        for Tenant { name, kind, replicas, requests, changes: counts, startup } in &self.tenants {
            document["workloads"][name] = json!({
                "kind": kind, "replicas": replicas, "startup": startup, "nodeGroup": "general",
                "requests": resources(*requests), "placement": self.rule.as_ref().map(|_| "board"),
            });
            changes.extend(
                counts.iter().map(|(at, to)| json!({"at": at, "workload": name, "replicas": to})),
            );
        }
        if let Some(rule) = &self.rule {
            manifests.push(rule.manifest());
            // The weight makes sure that each edit is a new spec.
            changes.extend(rule.edits.iter().map(|(at, replicas)| {
                let spec = json!({"replicas": replicas, "decisionWeight": at});
                json!({"at": at, "object": "PlacementRule/board", "patch": {"spec": spec}})
            }));
            rule.add_entries(&mut document);
        }
        (document["manifests"], document["changes"]) = (manifests.into(), changes.into());
        document
    }
}

impl Group {
    fn manifest(&self) -> Value {
        json!({"node_groups": [{
            "name": "general", "label_key": "pool", "label_value": "general",
            "cloud_provider_group_name": "general", "min_nodes": self.min_nodes, "max_nodes": 15,
            "taint_lower_capacity_threshold_percent": 20,
            "taint_upper_capacity_threshold_percent": 50, "scale_up_threshold_percent": 80,
            "slow_node_removal_rate": 1, "fast_node_removal_rate": 3,
            "soft_delete_grace_period": "30s", "hard_delete_grace_period": "100s",
            "scale_up_cool_down_period": format!("{}s", self.cool_down),
            "taint_effect": if self.taint_evicts { "NoExecute" } else { "NoSchedule" },
            "scale_on_starve": self.scale_on_starve,
        }]})
    }

    fn entry(&self) -> Value {
        json!({
            "nodes": self.nodes, "boot": self.boot,
            "allocatable": resources(ALLOCATABLE), "overhead": resources(self.overhead),
            "scheduling": if self.packs { "pack" } else { "spread" },
        })
    }
}

impl Rule {
    fn manifest(&self) -> Value {
        let advisors = self.advisors.iter().map(|advisor| {
            let role = if advisor.is_predicate { "predicate" } else { "priority" };
            json!({"name": advisor.name, "type": role})
        });
        rule_manifest(json!({"replicas": self.replicas, "advisors": advisors.collect::<Value>()}))
    }

    fn add_entries(&self, document: &mut Value) {
        document["controllers"]["placement"] = json!({"resync": self.resync});
        CLUSTERS.iter().for_each(|cluster| document["clusters"][cluster] = json!({}));
        for Advisor { name, latency, recommends, .. } in &self.advisors {
            document["advisors"][name] = match *name {
                "alphabet" | "veto" => json!({"latency": latency}),
                _ => json!({"latency": latency, "recommends": recommends}),
            };
        }
    }
}

pub(crate) fn rule_manifest(spec: Value) -> Value {
    json!({
        "apiVersion": "core.hybridapp.io/v1alpha1", "kind": "PlacementRule",
        "metadata": {"name": "board"}, "spec": spec,
    })
}

fn resources([cpu, memory]: [u32; 2]) -> Value {
    json!({"cpu": format!("{cpu}m"), "memory": format!("{memory}Mi")})
}

/// One node group, with or without a rule.
pub(crate) fn any_chain() -> impl Strategy<Value = Chain> {
    option::of(rule()).prop_flat_map(chain_under)
}

pub(crate) fn unplaced() -> impl Strategy<Value = Chain> {
    chain_under(None)
}

pub(crate) fn placed() -> impl Strategy<Value = Chain> {
    rule().prop_map(Some).prop_flat_map(chain_under)
}

fn chain_under(rule: Option<Rule>) -> impl Strategy<Value = Chain> {
    let mut kinds: Vec<_> = ["api-error", "no-capacity", "node-loss"]
        .map(|mode| (mode, ("nodeGroup", "general")))
        .into();
    if let Some(rule) = &rule {
        kinds.extend(CLUSTERS.map(|cluster| ("lost", ("cluster", cluster))));
        kinds.extend(rule.advisors.iter().map(|advisor| ("silent", ("advisor", advisor.name))));
    }
    let fault = (select(kinds), even(0..DURATION), even(2..400))
        .prop_map(|((mode, target), at, length)| Fault { mode, window: at..at + length, target });
    let tenants = subsequence(&TENANTS, 1..=3)
        .prop_flat_map(|names| names.into_iter().map(tenant).collect::<Vec<_>>());
    (group(), tenants, vec(fault, 0..8)).prop_map(move |(group, tenants, faults)| Chain {
        group,
        tenants,
        rule: rule.clone(),
        faults,
    })
}

fn group() -> impl Strategy<Value = Group> {
    let overhead = select(&[[0, 0], [600, 0], [100, 1_500]]);
    (1..=12u32, overhead, 0..=2u32, 0..=5u32, even(0..150), any::<[bool; 3]>()).prop_map(
        |(tens, overhead, min_nodes, spare, boot, [taint_evicts, packs, scale_on_starve])| Group {
            // Every other one ends exactly at a scan.
            cool_down: 10 * tens,
            overhead,
            taint_evicts,
            min_nodes,
            nodes: min_nodes + spare,
            boot,
            packs,
            scale_on_starve,
        },
    )
}

fn tenant(name: &'static str) -> impl Strategy<Value = Tenant> {
    let kind = select(&["Deployment", "StatefulSet", "ReplicaSet", "Job"]);
    let requests = [select(&[250, 1_000, 1_800, 3_600]), select(&[256, 2_048, 5_000])];
    let changes = btree_map(even(0..DURATION).prop_map(|time| time + 1), 0..=16u32, 0..8);
    (kind, 0..=8u32, requests, changes, prop_oneof![Just(0), even(2..60)]).prop_map(
        move |(kind, replicas, requests, changes, startup)| Tenant {
            name,
            kind,
            replicas,
            requests,
            changes,
            startup,
        },
    )
}

fn rule() -> impl Strategy<Value = Rule> {
    let advisors = subsequence(&ADVISORS, 0..=3)
        .prop_shuffle()
        .prop_flat_map(|names| names.into_iter().map(advisor).collect::<Vec<_>>());
    let edits = btree_map(even(0..DURATION), 1..=3u32, 0..4);
    (advisors, edits, 1..=3u32, select(&[30, 100, 36_000]))
        .prop_map(|(advisors, edits, replicas, resync)| Rule { advisors, edits, replicas, resync })
}

fn advisor(name: &'static str) -> impl Strategy<Value = Advisor> {
    let recommends = btree_map(select(&CLUSTERS), select(&[40, 100]), 1..=4);
    (even(2..30), prop::bool::weighted(0.3), recommends).prop_map(
        move |(latency, is_predicate, recommends)| Advisor {
            name,
            latency,
            is_predicate,
            recommends,
        },
    )
}

fn even(range: Range<u32>) -> impl Strategy<Value = u32> {
    (range.start / 2..range.end / 2).prop_map(|half| 2 * half)
}
