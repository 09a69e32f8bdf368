//! Nodes for an Escalator group, clusters for a PlacementRule, and a workload to run on each.

use std::collections::{BTreeMap, BTreeSet};

use super::dial::{Dial, Driver};
use super::{Brief, InventedScenario, Moment, minute};
use crate::base::Time;
use crate::control::escalator::Config;
use crate::diagnostic::counted;
use crate::document::yaml::{Node, map};
use crate::manifest::placement_rule::Needs;
use crate::scaffold::survey::{Kind, Scalable};

const PODS_PER_NODE: u32 = 4;
const MOST_NODES_ADDED: u32 = 50;
/// The fewest and the most nodes of a group that adopts the cloud's limits.
const CLOUD_LIMITS: (u32, u32) = (1, 20);
/// The number of steps, two minutes apart, in which the pods come.
const STEPS: u32 = 5;
const MOST_CLUSTERS: u32 = 26;
const BUILT_IN_ADVISORS: [&str; 2] = ["alphabet", "veto"];

/// The clusters, deployers and advisors that all the rules of a scenario share.
#[derive(Default)]
pub(super) struct Fleet {
    /// The labels of each cluster, by its name.
    clusters: BTreeMap<String, BTreeMap<String, String>>,
    deployers: BTreeSet<String>,
    advisors: BTreeSet<String>,
}

impl InventedScenario {
    pub(super) fn add_nodes(&mut self, scalable: &Scalable, own: &Config, brief: Brief) {
        let config = match brief.like.map(|like| &like.kind) {
            Some(Kind::Nodes(like)) => like,
            _ => own,
        };
        let limits = |config: &Config| match config.max_nodes {
            0 => CLOUD_LIMITS,
            most => (config.min_nodes, most),
        };
        let (adopts, (fewest, most)) = (own.max_nodes == 0, limits(config));
        // Half of the room is left, so that orders beyond the need show.
        let busiest = fewest + (most - fewest).div_ceil(2).min(MOST_NODES_ADDED);
        // Between its two upper thresholds, Escalator rests.
        let resting = f64::midpoint(config.upper_threshold, config.scale_up_threshold) / 100.0;
        let pods =
            |nodes: u32, share: f64| (f64::from(nodes) * f64::from(PODS_PER_NODE) * share) as u32;
        let (floor, full) =
            (pods(fewest, resting.min(1.0)), (config.scale_up_threshold / 100.0).min(1.0));
        let peak = brief.given.peak.unwrap_or(pods(busiest, full)).max(floor + 1);
        let usual_nodes = (busiest / 4).max(fewest).max(1);
        let (fewest, most) = limits(own);

        let nodes = map! {
            nodes: fewest,
            allocatable: map! {cpu: PODS_PER_NODE, memory: Node::plain("16Gi")},
            boot: "90s",
            cloudMin: adopts.then_some(fewest),
            cloudMax: adopts.then_some(most),
        };
        self.sections.node_groups.push((scalable.name.clone(), nodes));
        let (workload, group) = (self.fresh_name(scalable, "pods"), &scalable.name);
        let requests = map! {cpu: 1, memory: Node::plain("2Gi")};
        let entry =
            map! {nodeGroup: group, replicas: floor, startup: brief.startup(), requests: requests};
        self.dial = Some(Dial {
            floor,
            peak,
            usual: pods(usual_nodes, resting.min(1.0)).max(1),
            max: most.min(usual_nodes + MOST_NODES_ADDED) * PODS_PER_NODE,
            capacity: 1.0,
            startup: brief.startup(),
            workload: workload.clone(),
            driver: Driver::Replicas {
                group: group.clone(),
                nodes: usual_nodes.clamp(fewest, most),
            },
        });
        self.sections.workloads.push((workload.clone(), entry));
        let rise = (1..=STEPS).map(|step| {
            (minute(8 + 2 * i64::from(step)), floor + ((peak - floor) * step).div_ceil(STEPS))
        });
        for (at, pods) in rise.chain([(self.peak_ends(), floor)]) {
            if at < self.end {
                self.sections.changes.push(map! {at: at, workload: &workload, replicas: pods});
            }
        }

        self.assume(scalable, format!("A node has {PODS_PER_NODE} CPUs and 16Gi, and boots in 90 seconds. The group starts with {fewest}."));
        if adopts {
            self.assume(scalable, format!("The cloud allows {fewest} to {most} nodes."));
        }
        let rise = format!("rises from {floor} to {peak} pods of 1 CPU and 2Gi");
        self.assume(scalable, format!("A workload `{workload}` {rise}."));
    }

    pub(super) fn add_rule(
        &mut self,
        scalable: &Scalable,
        needs: &Needs,
        deployers: &[String],
        has_assumed_deployer: bool,
        brief: Brief,
    ) {
        let mut clusters = needs.targets.clone();
        if clusters.is_empty() {
            // One to spare, so that the rule has somewhere to go.
            let count = needs.replicas.map_or(3, |replicas| (replicas + 1).min(MOST_CLUSTERS));
            for letter in ('a'..).take(count as usize) {
                clusters.push(self.fresh_name(scalable, &letter.to_string()));
            }
        }
        for cluster in &clusters {
            self.fleet.clusters.entry(cluster.clone()).or_default().extend(needs.labels.clone());
        }
        let labels: Vec<String> =
            needs.labels.iter().map(|(key, value)| format!(" `{key}: {value}`")).collect();
        let labelled = if labels.is_empty() {
            String::new()
        } else {
            format!(", labelled{}", labels.join(","))
        };
        let (count, names) = (counted(clusters.len() as u64, "cluster"), clusters.join("`, `"));
        self.assume(scalable, format!("The fleet has {count}{labelled}: `{names}`."));
        match &needs.deployer_type {
            Some(kind) if has_assumed_deployer => self.assume(
                scalable,
                format!("A Deployer of the type `{kind}` places on those clusters."),
            ),
            _ => self.fleet.deployers.extend(deployers.iter().cloned()),
        }
        for advisor in
            needs.advisors.iter().filter(|name| !BUILT_IN_ADVISORS.contains(&name.as_str()))
        {
            self.fleet.advisors.insert(advisor.clone());
            let sentence =
                format!("The advisor `{advisor}` recommends every cluster, within a second.");
            self.assume(scalable, sentence);
        }
        let workload = self.fresh_name(scalable, "app");
        let entry = map! {placement: &scalable.name, replicas: 4, startup: brief.startup()};
        self.sections.workloads.push((workload.clone(), entry));
        let sentence =
            format!("A workload `{workload}` runs 4 pods in each cluster that the rule picks.");
        self.assume(scalable, sentence);
        self.moments = vec![(Moment::Peak, minute(30)), (Moment::Start, Time::START)];
    }

    pub(super) fn add_fleet(&mut self) {
        let Fleet { clusters, mut deployers, advisors } = std::mem::take(&mut self.fleet);
        for (name, labels) in &clusters {
            let labels = Node::map(labels.iter().map(|(key, value)| (key, value.into())));
            self.sections.clusters.push((name.clone(), map! {labels: labels}));
        }
        deployers.extend(clusters.into_keys());
        for advisor in advisors {
            let scores = Node::map(deployers.iter().map(|site| (site, 100.into())));
            self.sections.advisors.push((advisor, map! {recommends: scores}));
        }
    }
}
