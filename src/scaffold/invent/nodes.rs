//! The nodes for a node autoscaler, and a workload to run on them where no real one does.

use super::dial::{Dial, Driver};
use super::{Brief, InventedScenario, minute};
use crate::base::{Milli, Resources};
use crate::control::node::escalator::Config;
use crate::control::node::karpenter::Limits;
use crate::document::yaml::{Node, map};
use crate::scaffold::survey::{Kind, NodeScaler, Scalable};

const PODS_PER_NODE: u32 = 4;
const MOST_NODES_ADDED: u32 = 50;
/// The fewest and the most nodes of a group whose limits no manifest gives.
const CLOUD_LIMITS: (u32, u32) = (1, 20);
/// The most nodes of such a group, if it takes the real workloads.
const ROOMY_LIMIT: u32 = 1_000;
/// The number of steps, two minutes apart, in which the pods come.
const STEPS: u32 = 5;
/// The requests of an invented pod.
const POD: (Milli, Milli) = (Milli(1_000), Milli(2 * Milli::GIBI.0));

/// The counts of an invented workload, as a [`Dial`] has them.
struct Counts {
    floor: u32,
    peak: u32,
    usual: u32,
    /// The nodes that the usual count needs, unless the controller works that out.
    usual_nodes: Option<u32>,
    max: u32,
}

impl InventedScenario {
    /// Adds a node scaler's group. `all` are the scenario's scalables.
    pub(super) fn add_nodes(
        &mut self,
        scalable: &Scalable,
        own: &NodeScaler,
        all: &[&Scalable],
        brief: Brief,
    ) {
        let sizer = match brief.like.map(|like| &like.kind) {
            Some(Kind::Nodes(like)) => like,
            _ => own,
        };
        let tenants = all.iter().filter_map(|each| each.workload()?.manifest.as_ref());
        let requests = tenants.map(|it| it.reserved_resources());
        let largest = requests.reduce(Resources::larger).filter(|_| scalable.drains_nodes());
        let mut counts = sizer.counts();
        if let NodeScaler::Karpenter(_) = own {
            self.has_karpenter = true;
            self.sections
                .node_groups
                .push((scalable.name.clone(), map! {nodes: "auto", boot: "60s"}));
            let sentence = "It starts with the nodes that the first pods need. Their types and prices are the catalogue's, and they boot in 60 seconds.";
            self.assume(scalable, sentence.to_owned());
        } else {
            self.has_cluster_autoscaler |= scalable.drains_nodes();
            self.add_cloud_group(scalable, &scalable.name, own.limits(), largest);
            if let (NodeScaler::ClusterAutoscaler(_, groups), Some(_)) = (own, largest) {
                for (name, limits) in groups.iter().skip(1) {
                    self.add_cloud_group(scalable, name, Some(*limits), largest);
                }
            }
            let (fewest, most) = own.limits().unwrap_or(CLOUD_LIMITS);
            counts.usual_nodes = counts.usual_nodes.map(|nodes| nodes.clamp(fewest, most));
            counts.max = counts.max.min(most.saturating_mul(PODS_PER_NODE));
        }
        if largest.is_none() {
            self.add_pods(scalable, &counts, brief);
        }
    }

    /// Adds a group of like nodes, each with room for two pods that have the `largest` requests.
    fn add_cloud_group(
        &mut self,
        scalable: &Scalable,
        name: &str,
        limits: Option<(u32, u32)>,
        largest: Option<Resources>,
    ) {
        let [cores, bytes] = (largest.unwrap_or_default() * 2).as_floats();
        let needed = (cores / 1e3).max(bytes / Milli::GIBI.0 as f64 / 4.0).ceil() as u32;
        let cpus = needed.clamp(PODS_PER_NODE, 1 << 10).next_power_of_two();
        let assumed = (CLOUD_LIMITS.0, largest.map_or(CLOUD_LIMITS.1, |_| ROOMY_LIMIT));
        let (is_assumed, (fewest, most)) = (limits.is_none(), limits.unwrap_or(assumed));
        let of_group =
            if scalable.drains_nodes() { format!(" of `{name}`") } else { String::new() };
        let memory = format!("{}Gi", 4 * cpus);
        let entry = map! {
            nodes: fewest,
            allocatable: map! {cpu: cpus, memory: Node::plain(&memory)},
            boot: "90s",
            cloudMin: is_assumed.then_some(fewest),
            cloudMax: is_assumed.then_some(most),
        };
        self.sections.node_groups.push((name.to_owned(), entry));
        self.assume(scalable, format!("A node{of_group} has {cpus} CPUs and {memory}, and boots in 90 seconds. The group starts with {fewest}."));
        if is_assumed {
            self.assume(scalable, format!("The cloud allows {fewest} to {most} nodes."));
        }
    }

    fn add_pods(&mut self, scalable: &Scalable, counts: &Counts, brief: Brief) {
        let Counts { floor, usual, max, .. } = *counts;
        let peak = brief.given.peak.unwrap_or(counts.peak).max(floor + 1);
        let (workload, group) = (self.fresh_name(scalable, "pods"), &scalable.name);
        let (startup, requests) = (brief.startup(), map! {cpu: 1, memory: Node::plain("2Gi")});
        let entry = map! {nodeGroup: group, replicas: floor, startup: startup, requests: requests};
        self.sections.workloads.push((workload.clone(), entry));
        let rise = (1..=STEPS).map(|step| {
            (minute(8 + 2 * i64::from(step)), floor + ((peak - floor) * step).div_ceil(STEPS))
        });
        for (at, pods) in rise.chain([(self.peak_ends(), floor)]) {
            if at < self.end {
                self.sections.changes.push(map! {at: at, workload: &workload, replicas: pods});
            }
        }
        let rise = format!("rises from {floor} to {peak} pods of 1 CPU and 2Gi");
        let only = if scalable.drains_nodes() { ", which may run on no other nodes" } else { "" };
        self.assume(scalable, format!("A workload `{workload}` {rise}{only}."));
        let driver = Driver::Replicas { group: group.clone(), nodes: counts.usual_nodes };
        self.dial =
            Some(Dial { floor, peak, usual, max, capacity: 1.0, startup, workload, driver });
    }
}

impl NodeScaler {
    /// The fewest and the most nodes that the manifest gives a cloud's group.
    pub(crate) fn limits(&self) -> Option<(u32, u32)> {
        match self {
            Self::Escalator(config) => {
                (config.max_nodes > 0).then_some((config.min_nodes, config.max_nodes))
            }
            Self::ClusterAutoscaler(_, groups) => groups.first().map(|(_, limits)| *limits),
            Self::Karpenter(_) => None,
        }
    }

    fn counts(&self) -> Counts {
        let limits = self.limits().unwrap_or(CLOUD_LIMITS);
        match self {
            Self::Escalator(Config { upper_threshold, scale_up_threshold, .. }) => {
                // Between its two upper thresholds, Escalator rests.
                let resting = f64::midpoint(*upper_threshold, *scale_up_threshold);
                Counts::in_group(
                    limits,
                    [resting, *scale_up_threshold].map(|it| (it / 100.0).min(1.0)),
                )
            }
            Self::ClusterAutoscaler(..) => Counts::in_group(limits, [1.0; 2]),
            Self::Karpenter(pool) => Counts::in_pool(pool.spec.limits),
        }
    }
}

impl Counts {
    /// The counts for a group whose nodes are this full at rest, and as they are about to grow.
    fn in_group((fewest, most): (u32, u32), [resting, full]: [f64; 2]) -> Self {
        let pods =
            |nodes: u32, share: f64| (f64::from(nodes) * f64::from(PODS_PER_NODE) * share) as u32;
        // Half of the room is left, so that orders beyond the need show.
        let busiest = fewest + (most - fewest).div_ceil(2).min(MOST_NODES_ADDED);
        let usual_nodes = (busiest / 4).max(fewest).max(1);
        Self {
            floor: pods(fewest, resting),
            peak: pods(busiest, full),
            usual: pods(usual_nodes, resting).max(1),
            usual_nodes: Some(usual_nodes),
            max: (usual_nodes + MOST_NODES_ADDED) * PODS_PER_NODE,
        }
    }

    fn in_pool(Limits { capacity, nodes }: Limits) -> Self {
        // A limit counts whole nodes, and pods can't use all of a node.
        let pod = Resources::new(POD.0, POD.1) * 2;
        let room = (capacity.cpu / pod.cpu).min(capacity.memory / pod.memory / 2).min(nodes.into());
        let max = room.clamp(1, (MOST_NODES_ADDED * PODS_PER_NODE).into()) as u32;
        let peak = max.min(10 * PODS_PER_NODE);
        Self { floor: (peak / 10).max(1), peak, usual: (peak / 4).max(1), usual_nodes: None, max }
    }
}
