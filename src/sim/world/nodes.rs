//! Running a pool of nodes: its scheduler, its cloud, and Escalator's decisions for it.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use super::World;
use crate::base::{NodeId, PoolId, WorkloadInstanceId, limits};
use crate::control::escalator::{Actions, Config, Demand, Escalator, Inputs};
use crate::sim::event::{Event, Timer};
use crate::sim::observation::{Observation, Observer, Scan};

#[derive(Default)]
pub(super) struct Pool {
    is_running: bool,
    escalator: Escalator,
    /// The instances that have pending pods.
    waiting: BTreeSet<WorkloadInstanceId>,
    boot_timer: Timer,
    schedule_timer: Timer,
    scan_timer: Timer,
}

impl Pool {
    pub(super) fn note_pending(&mut self, instance: WorkloadInstanceId, has_pending: bool) {
        if has_pending {
            self.waiting.insert(instance);
        } else {
            self.waiting.remove(&instance);
        }
    }
}

impl<O: Observer> World<'_, O> {
    pub(super) fn start_pool(&mut self, id: PoolId) {
        let (pool, now) = (&mut self.pools[id], self.state.now);
        if !std::mem::replace(&mut pool.is_running, true) {
            let interval = self.plan.controllers.scan_interval;
            let phase = self.plan.phase(&self.plan.layout.pools[id].name, "scan", interval);
            let first_scan = now.rounded_up_to(interval) + phase;
            pool.scan_timer.set(&mut self.events, first_scan, Event::Scan(id));
            self.state.pools[id].nodes.start(now);
            self.nodes_changed(id);
        }
    }

    /// Stops a pool once no instance runs on it, since a cluster has it only for those.
    pub(super) fn stop_pool_if_unused(&mut self, id: PoolId) {
        let instances = &self.plan.layout.pools[id].instances;
        if instances.iter().all(|instance| !self.state.instances[*instance].is_running) {
            self.pools[id] = Pool::default();
            self.state.pools[id].nodes.stop();
            self.state.pools[id].is_locked = false;
            self.nodes_changed(id);
        }
    }

    pub(super) fn finish_boots(&mut self, id: PoolId) {
        if self.pools[id].boot_timer.fires(self.state.now) {
            self.state.pools[id].nodes.finish_boots(self.state.now);
            self.nodes_changed(id);
        }
    }

    pub(super) fn lose_nodes(&mut self, id: PoolId, count: u32) {
        let lost = self.state.pools[id].nodes.lose(self.state.now, count);
        self.replace_pods_on(id, lost);
        self.nodes_changed(id);
    }

    pub(super) fn nodes_changed(&mut self, id: PoolId) {
        let pool = &self.state.pools[id];
        let (next_boot, counts) = (pool.nodes.next_boot(), pool.nodes.counts());
        self.pools[id].boot_timer.follow(&mut self.events, next_boot, Event::NodesBoot(id));
        self.emit(Observation::Nodes { pool: id, counts, locked: pool.is_locked });
        self.request_scheduling(id);
    }

    pub(super) fn request_scheduling(&mut self, id: PoolId) {
        let pool = &mut self.pools[id];
        if !pool.waiting.is_empty() {
            pool.schedule_timer.set(&mut self.events, self.state.now, Event::Schedule(id));
        }
    }

    pub(super) fn run_scheduler(&mut self, id: PoolId) {
        if self.pools[id].schedule_timer.fires(self.state.now) {
            self.place_pending(id);
        }
    }

    /// Tries every pending pod, oldest first. One that fits nowhere blocks only its own instance.
    pub(super) fn place_pending(&mut self, id: PoolId) {
        let now = self.state.now;
        let oldest = |world: &Self, instance: WorkloadInstanceId| {
            Some(Reverse((world.state.instances[instance].pods.oldest_pending()?, instance)))
        };
        let mut by_age: BinaryHeap<_> =
            self.pools[id].waiting.iter().filter_map(|instance| oldest(self, *instance)).collect();
        let mut scheduled = BTreeSet::new();
        while let Some(Reverse((_, instance))) = by_age.pop() {
            let requests = self.plan.workload_in(instance).requests;
            if let Some((node, node_ordered)) = self.state.pools[id].nodes.place(now, requests) {
                self.state.instances[instance].pods.schedule(now, 1, Some(node));
                self.emit(Observation::Scheduled { instance, node_ordered });
                scheduled.insert(instance);
                by_age.extend(oldest(self, instance));
            }
        }
        scheduled.into_iter().for_each(|instance| self.pods_changed(instance));
    }

    pub(super) fn scan(&mut self, id: PoolId) {
        let (group, now) = (&self.plan.groups[self.plan.layout.pools[id].group], self.state.now);
        let Some(config) = &group.escalator else { return };
        if !self.pools[id].scan_timer.fires(now) {
            return;
        }
        let next_scan = now + self.plan.controllers.scan_interval;
        self.pools[id].scan_timer.set(&mut self.events, next_scan, Event::Scan(id));
        let nodes = &self.state.pools[id].nodes;
        let inputs = Inputs {
            config,
            now,
            nodes: nodes.registered(),
            allocatable: group.nodes.allocatable,
            cloud: nodes.cloud(),
            demand: self.demand(id),
        };
        let decision = self.pools[id].escalator.scan(inputs);
        self.observer
            .observe(now, Observation::Scan(Scan { pool: id, inputs, decision: &decision }));
        self.state.pools[id].is_locked = decision.locked;
        if !config.dry_mode {
            self.carry_out(id, config, decision.actions);
        }
        self.nodes_changed(id);
    }

    fn carry_out(&mut self, id: PoolId, config: &Config, actions: Actions) {
        let target = self.state.pools[id].nodes.cloud().target + actions.order;
        if self.exceeds(&self.plan.layout.pools[id].name, target, limits::NODES, "nodes") {
            return;
        }
        let (nodes, now) = (&mut self.state.pools[id].nodes, self.state.now);
        actions.untaint.iter().for_each(|node| nodes.set_taint(*node, None));
        actions.taint.iter().for_each(|node| nodes.set_taint(*node, Some(now)));
        nodes.order(now, actions.order);
        nodes.delete(&actions.delete);
        let mut emptied = actions.delete;
        if config.taint_evicts {
            actions.taint.iter().for_each(|node| nodes.vacate_all(*node));
            emptied.extend(actions.taint);
        }
        self.replace_pods_on(id, emptied);
    }

    /// Replaces the pods on `nodes` with new ones, in the order of the originals.
    fn replace_pods_on(&mut self, id: PoolId, mut nodes: Vec<NodeId>) {
        if nodes.is_empty() {
            return;
        }
        nodes.sort();
        let mut evicted = Vec::new();
        for &instance in &self.plan.layout.pools[id].instances {
            let pods = &mut self.state.instances[instance].pods;
            let cohorts = pods.evict(|node| nodes.binary_search(&node).is_ok());
            evicted.extend(cohorts.into_iter().map(|(serial, count)| (serial, count, instance)));
        }
        evicted.sort();
        evicted.into_iter().for_each(|(_, count, instance)| self.reconcile_pods(instance, count));
    }

    fn demand(&self, id: PoolId) -> Demand {
        let mut demand = Demand::default();
        for &instance in &self.plan.layout.pools[id].instances {
            let counts = self.state.instances[instance].pods.counts();
            let requests = self.plan.workload_in(instance).requests;
            // Escalator counts a terminating pod like any other.
            let pods = counts.pods + self.state.instances[instance].pods.turnover().terminating;
            demand.has_pods |= pods > 0;
            demand.requested += requests * pods;
            if counts.pending > 0 {
                demand.largest_pending =
                    Some(demand.largest_pending.unwrap_or_default().max(requests));
            }
        }
        demand
    }
}
