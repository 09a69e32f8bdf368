//! Growing a group for the pods that find no room (`scaleup/orchestrator`).

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::expander::Expansion;
use super::snapshot::{self, Snapshot};
use super::{Loop, Reason, balancing};
use crate::base::{Resources, Span, Time, WorkloadInstanceId};
use crate::control::node::room::Room;
use crate::control::node::{Chance, Pending};

/// The age below which more pods are expected to follow (`unschedulablePodTimeBuffer`).
const YOUNG: Span = Span::from_seconds(2);

/// The number of each workload's pods that need a node.
type Demand = BTreeMap<WorkloadInstanceId, u32>;

impl Loop<'_, '_> {
    /// Orders nodes for the pods that need them. Returns whether it waits for more pods instead.
    pub(super) fn scale_up(&mut self, snapshot: &mut Snapshot) -> bool {
        let mut pods = self.view.api.pending(&self.autoscaler.config.pools);
        pods.extend(self.autoscaler.pods_being_drained(self.view));
        for (group, stock) in self.groups.iter().zip(&self.stock) {
            snapshot.imagine(group, stock.awaited);
        }
        snapshot.fit_all(&mut pods);
        let has_age =
            |pods: &Pending, age| self.clock.has_reached(pods.created.max(Time::START) + age);
        let (old, delayed): (Vec<_>, _) =
            pods.into_iter().partition(|pods| has_age(pods, self.flags.new_pod_delay));
        let (untainted, all) = self.count_nodes();
        let is_full = self.flags.max_nodes_total > 0 && untainted >= self.flags.max_nodes_total;
        let awaits_more = !old.is_empty() && !is_full && !old.iter().any(|it| has_age(it, YOUNG));
        let most = match self.flags.max_nodes_total {
            0 => u32::MAX,
            total => total.saturating_sub(all),
        };
        let demand = demand_of(&old);
        if awaits_more || !self.grow_one_group(&demand, most) {
            let young = demand_of(if awaits_more { &old } else { &delayed });
            (0..self.groups.len()).for_each(|group| self.explain(group, &demand, &young, snapshot));
        }
        snapshot.forget_imagined();
        awaits_more
    }

    /// Brings each group up to its minimum (`ScaleUpToNodeGroupMinSize`).
    pub(super) fn restore_minimums(&mut self) {
        let orders = (0..self.groups.len()).filter(|group| self.may_grow(*group)).map(|group| {
            let cloud = self.stock[group].cloud;
            let nodes = cloud.min.saturating_sub(cloud.target);
            (group, nodes, Reason::BelowMinimum { nodes })
        });
        self.place_orders(orders.collect());
    }

    /// The number of untainted nodes in the cluster, and that of all nodes, real or on order.
    fn count_nodes(&self) -> (u32, u32) {
        let (pools, nodes) = (&self.autoscaler.config.pools, self.view.nodes);
        let real: u32 = pools.iter().map(|pool| nodes.count(*pool)).sum();
        let tainted: u32 = pools.iter().map(|pool| nodes.tainted(*pool)).sum();
        (real - tainted, real + self.stock.iter().map(|stock| stock.awaited).sum::<u32>())
    }

    fn may_grow(&self, group: usize) -> bool {
        let stock = self.stock[group];
        stock.is_healthy
            && stock.cloud.target < stock.cloud.max
            && self.backed_off_until(group).is_none()
    }

    /// Orders up to `most` nodes for the best option, and returns whether there was any.
    fn grow_one_group(&mut self, demand: &Demand, most: u32) -> bool {
        let open = Vec::from_iter((0..self.groups.len()).filter(|group| self.may_grow(*group)));
        let mut options =
            Vec::from_iter(open.iter().filter_map(|it| self.option(*it, &open, demand, most)));
        let all = options.len() as u32;
        self.flags.expanders.iter().for_each(|it| it.keep_best(&mut options, self.groups));
        let Some((best, rivals)) = options.split_first() else { return false };

        let mut line = [&[best.group], &best.peers[..]].concat();
        line.sort_by_key(|group| self.stock[*group].cloud.target);
        let clouds = Vec::from_iter(line.iter().map(|group| self.stock[*group].cloud));
        let orders =
            line.iter().zip(balancing::deal(best.nodes, &clouds)).map(|(&group, nodes)| {
                let (pods, uncounted) = (best.pods, self.stock[group].unordered);
                let reason = match group == best.group {
                    true => Reason::ScaleUp { nodes, pods, options: all, uncounted },
                    false => Reason::Balanced { nodes, winner: self.groups[best.group].pool },
                };
                (group, nodes, reason)
            });
        self.place_orders(orders.collect());
        self.turn.by_chance(Chance::Group, rivals.iter().any(|it| !best.peers.contains(&it.group)));
        true
    }

    /// Places orders in turn. The first that is refused cancels the rest.
    fn place_orders(&mut self, mut orders: Vec<(usize, u32, Reason)>) {
        orders.retain(|(_, nodes, _)| *nodes > 0);
        if !orders.is_empty()
            && orders.into_iter().all(|(group, nodes, reason)| self.order(group, nodes, reason))
        {
            (self.has_scaled, self.autoscaler.last_scale_up) = (true, self.clock.now);
        }
    }

    /// Packs the pods onto new nodes of one group, the largest first (`BinpackingNodeEstimator`).
    fn option(
        &self,
        group: usize,
        open: &[usize],
        demand: &Demand,
        most: u32,
    ) -> Option<Expansion> {
        let own = &self.groups[group];
        let mut pods =
            Vec::from_iter(demand.iter().filter(|(owner, _)| self.can_hold(group, **owner)));
        pods.sort_by_key(|(owner, _)| Reverse(own.size.share_of(self.view.pods[**owner].requests)));
        let is_peer = |other: &usize| {
            self.flags.balances
                && *other != group
                && balancing::are_similar(self.flags, own, &self.groups[*other])
                && pods.iter().all(|(owner, _)| self.can_hold(*other, **owner))
        };
        let peers = Vec::from_iter(open.iter().copied().filter(is_peer));
        let clouds = peers.iter().chain([&group]).map(|each| self.stock[*each].cloud);
        let headroom = clouds.map(|cloud| cloud.max - cloud.target).fold(0, u32::saturating_add);
        let most = most.min(headroom).min(self.flags.max_nodes_per_scale_up);

        let mut option =
            Expansion { group, peers, nodes: 0, pods: 0, requested: Resources::default() };
        let mut room = Room::default();
        for (owner, count) in pods {
            let pod = &self.view.pods[*owner];
            for _ in 0..*count {
                match snapshot::fit(&room, pod) {
                    Some(slot) => _ = room.take(slot, pod.requests),
                    None if option.nodes == most => break,
                    None => {
                        let mut slot = snapshot::imagined(own, option.nodes as usize);
                        slot.free -= pod.requests;
                        room.insert(slot);
                        option.nodes += 1;
                    }
                }
                option.pods += 1;
                option.requested += pod.requests;
            }
        }
        (option.nodes > 0).then_some(option)
    }

    fn can_hold(&self, group: usize, owner: WorkloadInstanceId) -> bool {
        let (group, pod) = (&self.groups[group], &self.view.pods[owner]);
        pod.choice_of(group.pool).is_some() && pod.requests.fits_in(group.size.room())
    }

    /// Says why a group does not grow, in a loop in which none does.
    fn explain(&mut self, group: usize, demand: &Demand, young: &Demand, snapshot: &Snapshot) {
        let (pool, stock) = (self.groups[group].pool, self.stock[group]);
        let count = |demand: &Demand| {
            let own = demand
                .iter()
                .filter(|(owner, _)| self.view.pods[**owner].choice_of(pool).is_some());
            own.map(|(_, count)| count).sum()
        };
        let reason = match (count(demand), count(young)) {
            (0, 0) if stock.awaited > 0 => Reason::AwaitingNodes { nodes: stock.awaited },
            (0, 0) => Reason::NothingPending,
            (_, pods @ 1..) => Reason::PodsTooYoung { pods },
            (pods, _) if !demand.keys().any(|owner| self.can_hold(group, *owner)) => {
                Reason::PodsTooLarge { pods }
            }
            (pods, _) if let Some(until) = self.backed_off_until(group) => {
                Reason::BackedOff { pods, until }
            }
            (pods, _) if !stock.is_healthy => Reason::Unhealthy { pods, missing: stock.unordered },
            (pods, _) if stock.cloud.target >= stock.cloud.max => Reason::AtMaximum { pods },
            (pods, _) => Reason::AtTotalLimit { pods },
        };
        self.decide(group, reason);
        self.turn.by_chance(Chance::Packing, snapshot.has_mixed_sizes(pool));
    }
}

fn demand_of(pods: &[Pending]) -> Demand {
    let mut demand = Demand::new();
    pods.iter().for_each(|pods| *demand.entry(pods.owner).or_default() += pods.count);
    demand
}
