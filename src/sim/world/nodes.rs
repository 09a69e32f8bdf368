//! Starting and stopping pools, and the nodes that come and go by the cloud's doing.

use std::collections::BTreeSet;

use super::World;
use crate::base::{FaultId, NodeId, PoolId, Span, Time};
use crate::control::node::{Eviction, Kind, Node, Notice};
use crate::plan::Effect;
use crate::sim::event::{Event, Timer};
use crate::sim::observation::{Displacement, Observer};

/// The time between a termination handler's tries to drain a group's spot node.
const DRAIN_RETRY: Span = Span::from_seconds(5);

#[derive(Default)]
pub(super) struct Cloud {
    running: BTreeSet<PoolId>,
    boot_timer: Timer,
    /// The spot nodes that have been given notice: when each is next seen to, and when it goes.
    notices: BTreeSet<(Time, NodeId, Time)>,
    notice_timer: Timer,
}

impl<O: Observer> World<'_, O> {
    /// Starts a pool, with its autoscaler and that one's other pools.
    pub(super) fn start_pool(&mut self, id: PoolId) {
        if self.cloud.running.contains(&id) {
            return;
        }
        let layout = &self.plan.layout;
        layout.pools[id].scaler.into_iter().for_each(|scaler| self.start_node_scaler(scaler));
        layout.scaled_with(&id).iter().for_each(|pool| self.fill_pool(*pool));
    }

    /// Starts the pools that are in no cluster. Their first nodes are added in name order.
    pub(super) fn start_unplaced_pools(&mut self) {
        let pools = self.plan.layout.pools.iter().filter(|(_, pool)| pool.cluster.is_none());
        for (id, pool) in pools {
            pool.scaler.into_iter().for_each(|scaler| self.start_node_scaler(scaler));
            self.fill_pool(id);
        }
    }

    fn fill_pool(&mut self, pool: PoolId) {
        self.cloud.running.insert(pool);
        for &(offering, count) in &self.plan.group_of(pool).nodes.initial {
            (0..count).for_each(|_| self.add_running_node(Kind { pool, offering }));
        }
        self.nodes_changed(pool);
    }

    pub(super) fn add_running_node(&mut self, kind: Kind) {
        let node = self.state.nodes.add_running(self.state.now, kind);
        self.notify_of_node(node);
    }

    /// Stops a pool once no instance runs under its autoscaler, since a cluster has it only for those.
    pub(super) fn stop_pool_if_unused(&mut self, id: PoolId) {
        let layout = &self.plan.layout;
        let mut instances =
            layout.scaled_with(&id).iter().flat_map(|it| &layout.pools[*it].instances);
        if instances.any(|instance| self.state.instances[*instance].is_running) {
            return;
        }
        layout.pools[id].scaler.into_iter().for_each(|scaler| self.stop_node_scaler(scaler));
        for &pool in layout.scaled_with(&id) {
            self.cloud.running.remove(&pool);
            self.state.nodes.stop(pool);
            self.state.locks[pool] = false;
            self.nodes_changed(pool);
        }
    }

    pub(super) fn finish_boots(&mut self) {
        if !self.cloud.boot_timer.fires(self.state.now) {
            return;
        }
        let mut pools = BTreeSet::new();
        while let Some(node) = self.state.nodes.finish_boot(self.state.now) {
            pools.insert(self.state.nodes.registry[node].kind.pool);
            self.notify_of_node(node);
        }
        pools.into_iter().for_each(|pool| self.nodes_changed(pool));
    }

    pub(super) fn nodes_changed(&mut self, id: PoolId) {
        self.state.version += 1;
        self.cloud.boot_timer.follow(
            &mut self.events,
            self.state.nodes.next_boot(),
            Event::NodesBoot,
        );
        self.observer.observe(self.state.now, self.state.observe_pool(id));
        self.request_scheduling();
    }

    /// Kills the oldest nodes of the fault's pools, or gives them notice.
    pub(super) fn strike_nodes(&mut self, id: FaultId) {
        let Effect::NodeLoss { pools, nodes, notice } = &self.plan.faults[id].effect else {
            return;
        };
        for &pool in pools {
            // In the recordings of Karpenter, the nodes of this instant register first.
            if self.plan.group_of(pool).node_pool().is_some() {
                self.finish_boots();
            }
            let is_exposed = |node: &&Node| {
                notice.is_none()
                    || !node.is_cordoned && node.kind.offering.is_none_or(|it| it.is_spot)
            };
            let victims =
                self.state.nodes.registry.of(pool).filter(is_exposed).take(*nodes as usize);
            let victims = Vec::from_iter(victims.map(|node| node.id));
            match notice {
                None => self.lose_nodes(pool, &victims),
                Some(notice) => self.give_notice(pool, &victims, *notice),
            }
        }
    }

    fn lose_nodes(&mut self, pool: PoolId, nodes: &[NodeId]) {
        for &node in nodes {
            self.remove_node(node, Displacement::NodeLoss);
            self.notify(pool, Notice::Lost(node));
        }
        if self.plan.group_of(pool).node_pool().is_none() {
            self.state.nodes.order(self.state.now, pool, nodes.len() as u32);
        }
        self.replace_displaced();
        self.nodes_changed(pool);
    }

    fn give_notice(&mut self, pool: PoolId, nodes: &[NodeId], notice: Span) {
        let now = self.state.now;
        for &node in nodes {
            self.state.nodes.registry.edit(node, |node| node.is_cordoned = true);
            self.cloud.notices.insert((now, node, now + notice));
            self.notify(pool, Notice::Interrupted(node));
        }
        self.cloud.notice_timer.set(&mut self.events, now, Event::SpotNotices);
        self.nodes_changed(pool);
    }

    /// Takes back the nodes whose notice is over. Until then, a group's node is drained as a
    /// termination handler would do it, and Karpenter drains its own.
    pub(super) fn serve_notices(&mut self) {
        let now = self.state.now;
        if !self.cloud.notice_timer.fires(now) {
            return;
        }
        while let Some(&(_, id, deadline)) =
            self.cloud.notices.first().filter(|(due, ..)| *due <= now)
        {
            self.cloud.notices.pop_first();
            let Some(node) = self.state.nodes.registry.get(id) else { continue };
            if now >= deadline {
                self.lose_nodes(node.kind.pool, &[id]);
            } else if node.kind.offering.is_some() {
                self.cloud.notices.insert((deadline, id, deadline));
            } else {
                for pod in Vec::from_iter(node.live_pods().map(|pod| pod.serial)) {
                    self.evict(Eviction { node: id, pod, is_forced: false, longest_grace: None });
                }
                self.cloud.notices.insert((deadline.min(now + DRAIN_RETRY), id, deadline));
            }
        }
        self.replace_displaced();
        let next = self.cloud.notices.first().map(|(due, ..)| *due);
        self.cloud.notice_timer.follow(&mut self.events, next, Event::SpotNotices);
    }
}
