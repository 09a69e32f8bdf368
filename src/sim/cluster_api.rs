//! The state of the world, as a node autoscaler sees it.

use std::ops::Range;

use super::state::WorldState;
use crate::base::{PoolId, Serial, WorkloadInstanceId};
use crate::control::node::escalator::Demand;
use crate::control::node::{Api, Cloud, Kind, Machine, Pending, View};

impl WorldState<'_> {
    pub(super) fn view(&self, allows_shortcuts: bool) -> View<'_> {
        View {
            now: self.now,
            version: allows_shortcuts.then_some(self.version),
            nodes: &self.nodes.registry,
            pods: &self.plan.layout.pods,
            spare: &self.spare,
            api: self,
        }
    }

    /// An instance's pending pods, oldest first.
    pub(super) fn pending_of(
        &self,
        owner: WorkloadInstanceId,
    ) -> impl DoubleEndedIterator<Item = Pending> {
        self.instances[owner].pods.pending().map(move |(pods, created)| Pending {
            owner,
            serial: pods.start,
            count: (pods.end - pods.start) as u32,
            created,
        })
    }

    /// What Escalator takes a pool's pods to need. It counts a terminating pod like any other.
    pub(super) fn demand(&self, id: PoolId) -> Demand {
        let mut demand = Demand::default();
        for &instance in &self.plan.layout.pools[id].instances {
            let (own, requests) =
                (&self.instances[instance].pods, self.plan.layout.pods[instance].requests);
            let pods = own.counts().pods + own.turnover().terminating;
            demand.has_pods |= pods > 0;
            demand.requested += requests * pods;
            if own.counts().pending > 0 {
                demand.largest_pending =
                    Some(demand.largest_pending.unwrap_or_default().larger(requests));
            }
        }
        demand
    }
}

impl Api for WorldState<'_> {
    fn pending(&self, pools: &[PoolId]) -> Vec<Pending> {
        let may_use = |owner: &WorkloadInstanceId| {
            self.plan.layout.instances[*owner].pools.iter().any(|it| pools.contains(it))
        };
        self.waiting.iter().copied().filter(may_use).flat_map(|it| self.pending_of(it)).collect()
    }

    fn is_any_pending(&self, owner: WorkloadInstanceId, pods: &Range<Serial>) -> bool {
        self.instances[owner].pods.is_any_pending(pods)
    }

    fn cloud(&self, pool: PoolId) -> Cloud {
        self.nodes.pools[pool].cloud()
    }

    fn machines(&self, pool: PoolId) -> Vec<Machine> {
        self.nodes.pools[pool].machines()
    }

    fn is_out_of_stock(&self, kind: Kind) -> bool {
        self.nodes.pools[kind.pool].is_out_of_stock(kind.offering)
    }
}
