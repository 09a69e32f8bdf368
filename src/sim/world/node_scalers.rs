//! Running the node autoscalers, and carrying out their actions.

use std::collections::BTreeSet;

use super::World;
use crate::base::{GroupId, NodeId, NodeScalerId, PoolId, Time, limits};
use crate::control::node::{Action, Node, Notice, Turn};
use crate::sim::event::{Event, EventQueue, Timer};
use crate::sim::node_scaler::NodeScaler;
use crate::sim::observation::{Displacement, Observation, Observer};

pub(super) struct Running<'p> {
    scaler: NodeScaler<'p>,
    upkeep_timer: Timer,
    scan_timer: Timer,
}

impl Running<'_> {
    fn notice(&mut self, id: NodeScalerId, now: Time, notice: Notice, events: &mut EventQueue) {
        self.scaler.notice(now, notice);
        self.set_timers(id, events);
    }

    fn set_timers(&mut self, id: NodeScalerId, events: &mut EventQueue) {
        self.upkeep_timer.follow(events, self.scaler.next_upkeep(), Event::Upkeep(id));
        self.scan_timer.set(events, self.scaler.next_scan(), Event::Scan(id));
    }
}

impl<O: Observer> World<'_, O> {
    pub(super) fn start_node_scaler(&mut self, id: NodeScalerId) {
        if self.node_scalers[id].is_some() {
            return;
        }
        let (planned, now) = (&self.plan.layout.node_scalers[id], self.state.now);
        let scaler = NodeScaler::start(self.plan, &planned.name, &planned.spec, now);
        let mut running =
            Running { scaler, upkeep_timer: Timer::default(), scan_timer: Timer::default() };
        running.set_timers(id, &mut self.events);
        for &pool in &planned.pools {
            let edits = self.node_pool_edits[self.plan.layout.pools[pool].group];
            (0..edits).for_each(|_| running.scaler.notice(now, Notice::Edited(pool)));
        }
        self.node_scalers[id] = Some(running);
    }

    pub(super) fn stop_node_scaler(&mut self, id: NodeScalerId) {
        self.node_scalers[id] = None;
    }

    /// Tells the autoscalers that watch a pool's cluster.
    pub(super) fn notify(&mut self, pool: PoolId, notice: Notice) {
        for &id in &self.plan.layout.pools[pool].watchers {
            if let Some(running) = &mut self.node_scalers[id] {
                running.notice(id, self.state.now, notice, &mut self.events);
            }
        }
    }

    pub(super) fn notify_of_node(&mut self, id: NodeId) {
        let node = self.state.nodes.registry[id].clone();
        self.notify(node.kind.pool, Notice::Registered(&node));
    }

    pub(super) fn edit_node_pool(&mut self, group: GroupId) {
        self.node_pool_edits[group] += 1;
        self.state.version += 1;
        for &pool in &self.plan.layout.pools_of[group] {
            self.notify(pool, Notice::Edited(pool));
        }
    }

    /// Gives the first pods the nodes that Karpenter would have made for them, where pools ask for that.
    pub(super) fn warm_up_node_pools(&mut self) {
        let (instances, layout) = (std::mem::take(&mut self.cold_instances), &self.plan.layout);
        let pools = instances.iter().flat_map(|id| &layout.instances[*id].pools);
        for id in BTreeSet::from_iter(pools.filter_map(|pool| layout.pools[*pool].scaler)) {
            while let Some(Running { scaler: NodeScaler::Karpenter(karpenter), .. }) =
                &self.node_scalers[id]
                && let kinds @ [_, ..] = &karpenter.warm_start(self.state.view(false))[..]
                && self.limit_error.is_none()
            {
                kinds.iter().for_each(|kind| self.add_running_node(*kind));
                BTreeSet::from_iter(kinds.iter().map(|kind| kind.pool)).into_iter().for_each(
                    |pool| {
                        self.has_too_many_nodes(pool, 0);
                        self.nodes_changed(pool);
                    },
                );
                self.place_pending();
            }
        }
        for id in instances {
            let pods = &mut self.state.instances[id].pods;
            pods.start_unplaced(self.state.now);
            // A StatefulSet that a pause has scaled may have waited for these pods to be ready.
            if pods.counts().pods != pods.counts().desired {
                self.reconcile_pods(id, u32::MAX);
            }
        }
    }

    /// Runs all that is due of what a controller has begun. Only then are evicted pods replaced.
    pub(super) fn upkeep(&mut self, id: NodeScalerId) {
        let now = self.state.now;
        if !self.node_scalers[id].as_mut().is_some_and(|it| it.upkeep_timer.fires(now)) {
            return;
        }
        while let Some(Running { scaler, .. }) = &mut self.node_scalers[id]
            && scaler.next_upkeep().is_some_and(|due| due <= now)
            && self.limit_error.is_none()
        {
            let turn = scaler.upkeep(self.state.view(O::ALLOWS_SHORTCUTS));
            self.carry_out(turn);
        }
        self.end_turn(id);
    }

    pub(super) fn scan(&mut self, id: NodeScalerId) {
        if let Some(running) = &mut self.node_scalers[id]
            && running.scan_timer.fires(self.state.now)
        {
            let turn = running.scaler.scan(&mut self.state, self.observer);
            if !(turn.actions.is_empty() && turn.decisions.is_empty()) {
                self.carry_out(turn);
            }
            self.end_turn(id);
        }
    }

    fn end_turn(&mut self, id: NodeScalerId) {
        self.replace_displaced();
        self.node_scalers[id].iter_mut().for_each(|it| it.set_timers(id, &mut self.events));
    }

    fn carry_out(&mut self, Turn { actions, decisions, .. }: Turn) {
        decisions.into_iter().for_each(|decision| self.emit(Observation::NodeDecision(decision)));
        let mut changed = BTreeSet::new();
        for action in actions {
            if self.limit_error.is_none() {
                changed.extend(self.act(action));
            }
        }
        changed.into_iter().for_each(|pool| self.nodes_changed(pool));
    }

    /// Carries out one action, and returns the pool whose nodes it changes.
    fn act(&mut self, action: Action) -> Option<PoolId> {
        let (nodes, now) = (&mut self.state.nodes, self.state.now);
        let mut edit = |id, edit: &dyn Fn(&mut Node)| {
            nodes.registry.edit(id, edit);
            Some(nodes.registry[id].kind.pool)
        };
        match action {
            Action::Taint(node) => edit(node, &|node| node.tainted = Some(now)),
            Action::Untaint(node) => edit(node, &|node| node.tainted = None),
            Action::Avoid(node, is_avoided) => edit(node, &|node| node.is_avoided = is_avoided),
            Action::Order(pool, count) => (!self.has_too_many_nodes(pool, count)).then(|| {
                self.state.nodes.order(now, pool, count);
                pool
            }),
            Action::Claim(pool) => {
                nodes.claim(pool);
                (!self.has_too_many_nodes(pool, 0)).then_some(pool)
            }
            Action::Cancel(pool, machine) => {
                nodes.cancel(pool, machine);
                Some(pool)
            }
            Action::Launch(claim, kind) => {
                nodes.launch_for(now, kind, claim);
                Some(kind.pool)
            }
            Action::Abandon(pool, claim) => {
                nodes.abandon(pool, claim);
                Some(pool)
            }
            Action::Terminate(node) => {
                let pool = nodes.registry[node].kind.pool;
                self.remove_node(node, Displacement::Deletion);
                Some(pool)
            }
            Action::Evict(eviction) => {
                self.evict(eviction);
                None
            }
        }
    }

    fn has_too_many_nodes(&mut self, pool: PoolId, more: u32) -> bool {
        let target = self.state.nodes.pools[pool].cloud().target + more;
        self.exceeds(&self.plan.layout.pools[pool].name, target, limits::NODES, "nodes")
    }
}
