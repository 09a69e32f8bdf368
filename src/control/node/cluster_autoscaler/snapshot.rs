//! The cluster as one loop imagines it, with pods moved and nodes added (`ClusterSnapshot`).

use std::collections::BTreeMap;

use super::spec::Group;
use crate::base::{NodeId, PoolId, Resources, Serial, WorkloadInstanceId};
use crate::control::node::room::{Room, Slot};
use crate::control::node::{Kind, Node, Pending, PodSpec, Scheduling, View};

/// The number of the first imagined node, which is younger than any real one.
const FIRST_IMAGINED: u64 = u64::MAX / 2;

pub(super) struct Snapshot<'a> {
    view: View<'a>,
    room: Room,
    /// The pods that have been put on each node, and what they request.
    guests: BTreeMap<NodeId, (Vec<Movable>, Resources)>,
    imagined: Vec<Slot>,
}

#[derive(Clone, Copy)]
pub(super) struct Movable {
    pub(super) owner: WorkloadInstanceId,
    serial: Serial,
}

/// An empty node of a group, which does not exist.
pub(super) fn imagined(group: &Group, number: usize) -> Slot {
    let node = NodeId { number: FIRST_IMAGINED + number as u64, slot: 0 };
    let (kind, size) = (Kind::plain(group.pool), group.size);
    Slot { node, kind, size, is_avoided: false, free: size.room() }
}

/// The node that a pod is imagined on. Upstream takes any with room, so the fullest is its best case.
pub(super) fn fit(room: &Room, pod: &PodSpec) -> Option<Slot> {
    room.best(pod, Scheduling::Pack, &[false, true])
}

impl<'a> Snapshot<'a> {
    pub(super) fn of(view: View<'a>, pools: &[PoolId]) -> Self {
        let room = view.nodes.room.of_pools(pools);
        Self { view, room, guests: BTreeMap::new(), imagined: Vec::new() }
    }

    pub(super) fn imagine(&mut self, group: &Group, nodes: u32) {
        for _ in 0..nodes {
            let slot = imagined(group, self.imagined.len());
            self.room.insert(slot);
            self.imagined.push(slot);
        }
    }

    /// Fits pods, and leaves in the list those that find no room.
    pub(super) fn fit_all(&mut self, pods: &mut Vec<Pending>) {
        let specs = self.view.pods;
        pods.sort_by_key(|pods| (specs[pods.owner].size_rank, pods.serial));
        pods.retain_mut(|Pending { owner, serial, count, .. }| {
            while *count > 0 && self.fit(Movable { owner: *owner, serial: *serial }).is_some() {
                (*serial, *count) = (*serial + 1, *count - 1);
            }
            *count > 0
        });
    }

    /// Whether the pods that wait for a pool's nodes could be packed worse in another order.
    pub(super) fn has_mixed_sizes(&self, pool: PoolId) -> bool {
        let nodes = self.imagined.iter().filter(|slot| slot.kind.pool == pool);
        let guests = nodes.clone().flat_map(|slot| self.guests_of(slot.node).0);
        let mut sizes = guests.map(|pod| self.view.pods[pod.owner].requests);
        nodes.count() > 1 && sizes.next().is_some_and(|first| sizes.any(|other| other != first))
    }

    /// Takes the imagined nodes away, with their pods.
    pub(super) fn forget_imagined(&mut self) {
        for slot in std::mem::take(&mut self.imagined) {
            self.room.remove(self.as_filled(slot));
        }
    }

    pub(super) fn requested_on(&self, node: &Node) -> Resources {
        node.requested + self.guests_of(node.id).1
    }

    /// The pods that would have to leave a node.
    pub(super) fn pods_on(&self, node: &Node) -> impl Iterator<Item = Movable> {
        let own = node.live_pods().map(|pod| Movable { owner: pod.owner, serial: pod.serial });
        own.chain(self.guests_of(node.id).0.iter().copied())
    }

    /// Moves these pods off their node and closes it, or else changes nothing.
    pub(super) fn empty(&mut self, node: &Node, pods: &mut [Movable]) -> bool {
        let slot = self.as_filled(node.slot());
        self.room.remove(slot);
        pods.sort_by_key(|pod| (self.view.pods[pod.owner].size_rank, pod.serial));
        let moves = Vec::from_iter(pods.iter().map_while(|pod| self.fit(*pod)));
        if moves.len() == pods.len() {
            return true;
        }
        for [before, after] in moves.into_iter().rev() {
            self.room.remove(after);
            self.room.insert(before);
            let (guests, requested) = self.guests.entry(before.node).or_default();
            guests.pop();
            *requested -= before.free - after.free;
        }
        self.room.insert(slot);
        false
    }

    /// Puts a pod on a node, and returns the node's slot from before and after.
    fn fit(&mut self, pod: Movable) -> Option<[Slot; 2]> {
        let spec = &self.view.pods[pod.owner];
        let before = fit(&self.room, spec)?;
        let (guests, requested) = self.guests.entry(before.node).or_default();
        guests.push(pod);
        *requested += spec.requests;
        Some([before, self.room.take(before, spec.requests)])
    }

    fn guests_of(&self, node: NodeId) -> (&[Movable], Resources) {
        self.guests.get(&node).map(|(pods, requested)| (&pods[..], *requested)).unwrap_or_default()
    }

    fn as_filled(&self, slot: Slot) -> Slot {
        Slot { free: slot.free - self.guests_of(slot.node).1, ..slot }
    }
}
