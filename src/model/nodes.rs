//! A node group in one cluster: the cloud that boots its nodes, and the scheduler that fills them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::delay::Delay;
use super::fault::Active;
use crate::base::{FaultId, Key, NodeId, Resources, Time};
use crate::control::escalator::{Cloud, Node};

/// The scenario's settings for a group's nodes.
#[derive(Clone, Debug)]
pub(crate) struct Settings {
    /// The number of nodes when the group starts.
    pub(crate) initial: u32,
    pub(crate) allocatable: Resources,
    /// The DaemonSets' requests on each node. The scheduler sees them, and Escalator does not.
    pub(crate) overhead: Resources,
    pub(crate) boot: Delay,
    pub(crate) packs: bool,
    pub(crate) cloud_min: u32,
    pub(crate) cloud_max: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CloudFault {
    /// The cloud refuses to resize or terminate.
    ApiError,
    /// The cloud accepts an order, but the nodes start to boot only when the fault ends.
    NoCapacity,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct NodeCounts {
    /// The size asked of the cloud.
    pub(crate) target: u32,
    pub(crate) registered: u32,
    pub(crate) tainted: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Nodes<'p> {
    settings: &'p Settings,
    /// The key and the seed from which boot times are drawn.
    rng_key: (Key, u64),
    target: u32,
    /// The registered nodes, oldest first, and so in the order of their ids.
    registered: Vec<Node>,
    /// The time at which each registered node was ordered.
    ordered: Vec<Time>,
    /// The booting nodes: when each will register, and when it was ordered.
    booting: BinaryHeap<Reverse<(Time, Time)>>,
    /// The orders that wait for a fault to end, each with its time and size.
    held: Vec<(FaultId, Time, u32)>,
    next_id: NodeId,
    pub(crate) faults: Active<CloudFault>,
}

impl<'p> Nodes<'p> {
    pub(crate) fn none(settings: &'p Settings, key: Key, seed: u64) -> Self {
        Self {
            settings,
            rng_key: (key.and("boot"), seed),
            target: 0,
            registered: Vec::new(),
            ordered: Vec::new(),
            booting: BinaryHeap::new(),
            held: Vec::new(),
            next_id: NodeId::FIRST,
            faults: Active::default(),
        }
    }

    pub(crate) fn start(&mut self, now: Time) {
        self.target = self.settings.initial;
        (0..self.target).for_each(|_| self.register(now, now));
    }

    pub(crate) fn stop(&mut self) {
        self.target = 0;
        self.registered.clear();
        self.ordered.clear();
        self.booting.clear();
        self.held.clear();
    }

    pub(crate) fn registered(&self) -> &[Node] {
        &self.registered
    }

    pub(crate) fn counts(&self) -> NodeCounts {
        let tainted = self.registered.iter().filter(|node| node.tainted.is_some()).count();
        NodeCounts {
            target: self.target,
            registered: self.registered.len() as u32,
            tainted: tainted as u32,
        }
    }

    pub(crate) fn cloud(&self) -> Cloud {
        let refuses = self
            .faults
            .latest_first()
            .next()
            .is_some_and(|(_, fault)| *fault == CloudFault::ApiError);
        Cloud {
            target: self.target,
            min: self.settings.cloud_min,
            max: self.settings.cloud_max,
            refuses,
        }
    }

    pub(crate) fn next_boot(&self) -> Option<Time> {
        self.booting.peek().map(|Reverse((at, _))| *at)
    }

    pub(crate) fn order(&mut self, now: Time, count: u32) {
        self.target += count;
        self.launch(now, count);
    }

    /// Starts to boot the nodes that `fault` held back.
    pub(crate) fn release(&mut self, now: Time, fault: FaultId) {
        let released: Vec<_> = self.held.extract_if(.., |(holder, ..)| *holder == fault).collect();
        released.into_iter().for_each(|(_, ordered, count)| self.boot(now, ordered, count));
    }

    pub(crate) fn finish_boots(&mut self, now: Time) {
        while let Some(&Reverse((_, ordered))) =
            self.booting.peek().filter(|Reverse((at, _))| *at <= now)
        {
            self.booting.pop();
            self.register(now, ordered);
        }
    }

    pub(crate) fn delete(&mut self, nodes: &[NodeId]) {
        self.target -= nodes.len() as u32;
        nodes.iter().for_each(|node| self.remove(*node));
    }

    /// Kills the oldest `count` nodes and returns them. The cloud replaces them unasked.
    pub(crate) fn lose(&mut self, now: Time, count: u32) -> Vec<NodeId> {
        let lost: Vec<NodeId> =
            self.registered.iter().take(count as usize).map(|node| node.id).collect();
        lost.iter().for_each(|node| self.remove(*node));
        self.launch(now, lost.len() as u32);
        lost
    }

    pub(crate) fn set_taint(&mut self, node: NodeId, since: Option<Time>) {
        self.node_mut(node).tainted = since;
    }

    /// Puts a pod on the emptiest untainted node with room, or the fullest if the group packs; the
    /// oldest wins a tie. Returns the node, and when it was ordered if it registered just now.
    pub(crate) fn place(
        &mut self,
        now: Time,
        requests: Resources,
    ) -> Option<(NodeId, Option<Time>)> {
        let Settings { allocatable, overhead, packs, .. } = *self.settings;
        let room = allocatable - overhead - requests;
        // The sum of the CPU and memory shares, times a constant that keeps it whole.
        let load = |node: &Node| {
            (node.requested.cpu * allocatable.memory)
                .saturating_add(node.requested.memory * allocatable.cpu)
        };
        let open = self
            .registered
            .iter_mut()
            .enumerate()
            .filter(|(_, node)| node.tainted.is_none() && node.requested.fits_in(room));
        let (index, node) =
            open.min_by_key(|(_, node)| if packs { -load(node) } else { load(node) })?;
        node.pods += 1;
        node.requested += requests;
        Some((node.id, (node.registered == now).then_some(self.ordered[index])))
    }

    pub(crate) fn vacate(&mut self, node: NodeId, pods: u32, each: Resources) {
        let node = self.node_mut(node);
        node.pods -= pods;
        node.requested -= each * pods;
    }

    pub(crate) fn vacate_all(&mut self, node: NodeId) {
        let node = self.node_mut(node);
        (node.pods, node.requested) = (0, Resources::default());
    }

    fn launch(&mut self, now: Time, count: u32) {
        let latest_fault = self.faults.latest_first().next().copied();
        match latest_fault {
            _ if count == 0 => {}
            Some((fault, CloudFault::NoCapacity)) => self.held.push((fault, now, count)),
            _ => self.boot(now, now, count),
        }
    }

    fn boot(&mut self, now: Time, ordered: Time, count: u32) {
        let (key, seed) = self.rng_key;
        for number in 0..count {
            let boot = self.settings.boot.draw(|| {
                key.and_number(number.into()).draws(seed, ordered.millis().unsigned_abs())
            });
            self.booting.push(Reverse((now + boot, ordered)));
        }
    }

    fn register(&mut self, now: Time, ordered: Time) {
        self.registered.push(Node {
            id: self.next_id,
            registered: now,
            tainted: None,
            pods: 0,
            requested: Resources::default(),
        });
        self.ordered.push(ordered);
        self.next_id = self.next_id.next();
    }

    fn remove(&mut self, node: NodeId) {
        let index = self.index_of(node);
        self.registered.remove(index);
        self.ordered.remove(index);
    }

    fn node_mut(&mut self, node: NodeId) -> &mut Node {
        let index = self.index_of(node);
        &mut self.registered[index]
    }

    fn index_of(&self, node: NodeId) -> usize {
        self.registered
            .binary_search_by_key(&node, |node| node.id)
            .expect("only registered nodes are named")
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::Index;

    use super::*;
    use crate::base::Span;

    fn resources(range: std::ops::Range<i128>) -> impl Strategy<Value = Resources> {
        (range.clone(), range).prop_map(|(cpu, memory)| Resources { cpu, memory })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_node_is_overfull_and_no_pod_is_refused_while_one_has_room(
            (allocatable, overhead, packs) in (resources(8..17), resources(0..4), any::<bool>()),
            steps in vec((resources(0..9), any::<Option<Index>>(), 0..10), 0..60),
        ) {
            let boot = Delay::Fixed(Span::ZERO);
            let settings =
                Settings { initial: 3, allocatable, overhead, boot, packs, cloud_min: 0, cloud_max: 3 };
            let (mut nodes, now) = (Nodes::none(&settings, Key::new("general"), 0), Time::START);
            nodes.start(now);
            let mut pods: Vec<(NodeId, Resources)> = Vec::new();
            for (requests, which, event) in steps {
                match (event, which.filter(|_| !pods.is_empty())) {
                    (0, _) => {
                        let lost = nodes.lose(now, 1);
                        pods.retain(|(node, _)| !lost.contains(node));
                        nodes.finish_boots(now);
                    }
                    (1..5, Some(which)) => {
                        let (node, each) = pods.remove(which.index(pods.len()));
                        nodes.vacate(node, 1, each);
                    }
                    _ => {}
                }
                let has_room = |node: NodeId| {
                    let on_it = pods.iter().filter(|(other, _)| *other == node);
                    let total = on_it.fold(overhead + requests, |sum, (_, each)| sum + *each);
                    total.cpu <= allocatable.cpu && total.memory <= allocatable.memory
                };
                match nodes.place(now, requests) {
                    Some((node, _)) => {
                        prop_assert!(has_room(node));
                        pods.push((node, requests));
                    }
                    None => prop_assert!(!nodes.registered().iter().any(|node| has_room(node.id))),
                }
            }
        }
    }
}
