//! The room on the nodes that take pods, and the choice of a node for a pod.

use std::collections::BTreeMap;

use strum::{IntoStaticStr, VariantArray};

use super::pod::PodSpec;
use super::registry::Kind;
use super::shelf::Shelf;
use super::size::Size;
use crate::base::{NodeId, PoolId, Resources};

/// The node that a pod gets among those with room. The oldest wins a tie.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Scheduling {
    /// The one that ends up emptiest.
    #[default]
    Spread,
    /// The one that ends up fullest.
    Pack,
}

/// The facts about a node that decide whether it gets a pod.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    pub(super) node: NodeId,
    pub(super) kind: Kind,
    pub(super) size: Size,
    pub(super) is_avoided: bool,
    pub(super) free: Resources,
}

/// A node's place among those of its size: how full it is, then how young.
type Rank = (i128, NodeId);

#[derive(Clone, Debug, Default)]
pub(super) struct Room {
    /// The nodes of each kind, with those that have a soft taint set apart.
    shelves: BTreeMap<(Kind, bool), (Size, Shelf<Rank>)>,
}

impl Slot {
    fn rank(self) -> Rank {
        (self.size.share_of(self.size.allocatable - self.free).parts, self.node)
    }
}

impl Room {
    /// A copy that holds only the nodes of these pools.
    pub(super) fn of_pools(&self, pools: &[PoolId]) -> Self {
        let shelves = pools.iter().flat_map(|pool| self.shelves_of(*pool));
        Self { shelves: shelves.map(|(key, shelf)| (*key, shelf.clone())).collect() }
    }

    pub(super) fn insert(&mut self, slot: Slot) {
        let entry = self.shelves.entry((slot.kind, slot.is_avoided));
        let (_, shelf) = entry.or_insert_with(|| (slot.size, Shelf::default()));
        shelf.insert(slot.rank(), slot.free);
    }

    pub(super) fn remove(&mut self, slot: Slot) {
        let shelf = self.shelves.get_mut(&(slot.kind, slot.is_avoided));
        shelf.expect("only what was put in is removed").1.remove(slot.rank());
    }

    /// Sets aside `requests` on a node, and returns what is then left of it.
    pub(super) fn take(&mut self, slot: Slot, requests: Resources) -> Slot {
        let rest = Slot { free: slot.free - requests, ..slot };
        self.remove(slot);
        self.insert(rest);
        rest
    }

    /// The best node for a pod. It looks only at the nodes whose `is_avoided` is among `accepted`.
    pub(super) fn best(
        &self,
        pod: &PodSpec,
        scheduling: Scheduling,
        accepted: &[bool],
    ) -> Option<Slot> {
        let allowed = pod.choices.iter().flat_map(|choice| {
            self.shelves_of(choice.pool).filter(|((kind, is_avoided), _)| {
                accepted.contains(is_avoided) && choice.offerings.include(kind.offering)
            })
        });
        let slots = allowed.filter_map(|(&(kind, is_avoided), (size, shelf))| {
            let ((_, node), free) = match scheduling {
                Scheduling::Spread => shelf.fitting(pod.requests).next()?,
                Scheduling::Pack => {
                    let ((fullest, _), _) = shelf.fitting(pod.requests).next_back()?;
                    shelf
                        .fitting_from((fullest, NodeId { number: 0, slot: 0 }), pod.requests)
                        .next()?
                }
            };
            Some(Slot { node, kind, size: *size, is_avoided, free })
        });
        let filled = |it: &Slot| it.size.share_of(it.size.allocatable - it.free + pod.requests);
        slots.min_by(|a, b| {
            let order = filled(a).cmp(&filled(b));
            let order = if scheduling == Scheduling::Pack { order.reverse() } else { order };
            order.then(a.node.cmp(&b.node))
        })
    }

    fn shelves_of(
        &self,
        pool: PoolId,
    ) -> impl Iterator<Item = (&(Kind, bool), &(Size, Shelf<Rank>))> {
        let from_first = self.shelves.range((Kind::plain(pool), false)..);
        from_first.take_while(move |((kind, _), _)| kind.pool == pool)
    }
}
