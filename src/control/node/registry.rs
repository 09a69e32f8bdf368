//! The registered nodes and the pods on them, as the API server holds them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Index;

use slab::Slab;

use super::pod::{Capacities, PodSpec};
use super::room::{Room, Scheduling, Slot};
use super::size::Size;
use super::view::ClaimId;
use crate::base::{
    InstanceTypeId, NodeId, PoolId, Resources, Serial, Table, Time, WorkloadInstanceId,
};

/// What tells one sort of node from another. Only Karpenter's pools have several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Kind {
    pub(crate) pool: PoolId,
    pub(crate) offering: Option<Offering>,
}

/// An instance type, on demand or as spot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Offering {
    pub(crate) instance_type: InstanceTypeId,
    pub(crate) is_spot: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(crate) id: NodeId,
    pub(crate) kind: Kind,
    pub(crate) size: Size,
    /// The NodeClaim for which Karpenter launched it.
    pub(crate) claim: Option<ClaimId>,
    pub(crate) ordered: Time,
    pub(crate) registered: Time,
    /// The time at which its autoscaler tainted it.
    pub(crate) tainted: Option<Time>,
    /// Whether it has the Cluster Autoscaler's soft taint, and so gets pods only as a last resort.
    pub(crate) is_avoided: bool,
    /// Whether it is cordoned, since the cloud is about to take it back.
    pub(crate) is_cordoned: bool,
    pub(crate) requested: Resources,
    /// Its pods, oldest first, without those of DaemonSets.
    pub(crate) pods: Vec<Pod>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Pod {
    pub(crate) serial: Serial,
    pub(crate) owner: WorkloadInstanceId,
    pub(crate) created: Time,
    pub(crate) is_terminating: bool,
}

#[derive(Debug)]
pub(crate) struct Registry {
    nodes: Slab<Node>,
    pools: Table<PoolId, Members>,
    pub(super) room: Room,
    registered: u64,
}

#[derive(Debug, Default)]
struct Members {
    ids: BTreeSet<NodeId>,
    tainted: u32,
    by_offering: BTreeMap<Offering, u32>,
}

impl Kind {
    /// The one kind of a pool that is not Karpenter's.
    pub(crate) fn plain(pool: PoolId) -> Self {
        Self { pool, offering: None }
    }
}

impl Node {
    pub(crate) fn takes_pods(&self) -> bool {
        self.tainted.is_none() && !self.is_cordoned
    }

    /// The pods that are not terminating, and so would have to move.
    pub(crate) fn live_pods(&self) -> impl Iterator<Item = &Pod> + Clone {
        self.pods.iter().filter(|pod| !pod.is_terminating)
    }

    /// The index of a pod among `pods`, or else the one that it would get.
    pub(crate) fn position_of(&self, pod: Serial) -> Result<usize, usize> {
        self.pods.binary_search_by_key(&pod, |pod| pod.serial)
    }

    /// Whether taking this node or `other` away would come to the same.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let owners = |node: &Self| {
            let mut owners = Vec::from_iter(node.live_pods().map(|pod| pod.owner));
            owners.sort();
            owners
        };
        self.kind == other.kind && owners(self) == owners(other)
    }

    pub(super) fn slot(&self) -> Slot {
        let Self { id: node, kind, size, is_avoided, .. } = *self;
        Slot { node, kind, size, is_avoided, free: size.room() - self.requested }
    }
}

impl Registry {
    pub(crate) fn of_pools(pools: usize) -> Self {
        let pools = (0..pools).map(|_| Members::default()).collect();
        Self { nodes: Slab::new(), pools, room: Room::default(), registered: 0 }
    }

    pub(crate) fn get(&self, id: NodeId) -> Option<&Node> {
        self.nodes.get(id.slot).filter(|node| node.id == id)
    }

    /// A pool's nodes, oldest first.
    pub(crate) fn of(&self, pool: PoolId) -> impl ExactSizeIterator<Item = &Node> {
        self.pools[pool].ids.iter().map(|id| &self.nodes[id.slot])
    }

    pub(crate) fn count(&self, pool: PoolId) -> u32 {
        self.pools[pool].ids.len() as u32
    }

    pub(crate) fn tainted(&self, pool: PoolId) -> u32 {
        self.pools[pool].tainted
    }

    /// The number of a pool's nodes of each offering. One that is no longer used stays, with 0.
    pub(crate) fn by_offering(&self, pool: PoolId) -> &BTreeMap<Offering, u32> {
        &self.pools[pool].by_offering
    }

    pub(crate) fn count_of_type(&self, pool: PoolId, id: InstanceTypeId) -> u32 {
        Capacities::BOTH.of(id).filter_map(|it| self.pools[pool].by_offering.get(&it)).sum()
    }

    /// The node that the scheduler picks for a pod.
    pub(crate) fn best_for(&self, pod: &PodSpec, scheduling: Scheduling) -> Option<NodeId> {
        let among = |is_avoided| self.room.best(pod, scheduling, &[is_avoided]);
        among(false).or_else(|| among(true)).map(|slot| slot.node)
    }

    /// Registers the node that `with_id` makes.
    pub(crate) fn add(&mut self, with_id: impl FnOnce(NodeId) -> Node) -> NodeId {
        let id = NodeId { number: self.registered, slot: self.nodes.vacant_key() };
        self.registered += 1;
        let node = with_id(id);
        let members = &mut self.pools[node.kind.pool];
        members.ids.insert(id);
        node.kind.offering.iter().for_each(|it| *members.by_offering.entry(*it).or_default() += 1);
        self.nodes.insert(node);
        self.list(id);
        id
    }

    pub(crate) fn remove(&mut self, id: NodeId) -> Node {
        self.unlist(id);
        let node = self.nodes.remove(id.slot);
        let members = &mut self.pools[node.kind.pool];
        members.ids.remove(&id);
        node.kind.offering.iter().for_each(|it| *members.by_offering.entry(*it).or_default() -= 1);
        node
    }

    /// Changes a node's taints or pods.
    pub(crate) fn edit<T>(&mut self, id: NodeId, edit: impl FnOnce(&mut Node) -> T) -> T {
        self.unlist(id);
        let result = edit(&mut self.nodes[id.slot]);
        self.list(id);
        result
    }

    fn list(&mut self, id: NodeId) {
        let node = &self.nodes[id.slot];
        self.pools[node.kind.pool].tainted += u32::from(node.tainted.is_some());
        if node.takes_pods() {
            self.room.insert(node.slot());
        }
    }

    fn unlist(&mut self, id: NodeId) {
        let node = &self[id];
        let (slot, is_tainted) = (node.slot(), node.tainted.is_some());
        if node.takes_pods() {
            self.room.remove(slot);
        }
        self.pools[slot.kind.pool].tainted -= u32::from(is_tainted);
    }
}

impl Index<NodeId> for Registry {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        self.get(id).expect("only registered nodes are named")
    }
}
