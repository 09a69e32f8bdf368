//! Running a pool of nodes: its scheduler, its cloud, and Escalator's decisions for it.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use super::World;
use crate::base::limits;
use crate::base::units::{CopyId, NodeId, PoolId, Resources};
use crate::control::escalator::{Actions, Config, Demand, Escalator, Situation};
use crate::sim::event::{Event, Timer};
use crate::sim::observation::{Notice, Observer, Scan};

#[derive(Default)]
pub(super) struct Pool {
    is_running: bool,
    escalator: Escalator,
    /// The copies that have pending pods.
    waiting: BTreeSet<CopyId>,
    boot_timer: Timer,
    schedule_timer: Timer,
    scan_timer: Timer,
}

impl Pool {
    pub(super) fn note_pending(&mut self, copy: CopyId, has_pending: bool) {
        if has_pending {
            self.waiting.insert(copy);
        } else {
            self.waiting.remove(&copy);
        }
    }
}

impl<O: Observer> World<'_, O> {
    pub(super) fn start_pool(&mut self, id: PoolId) {
        let (pool, now) = (&mut self.pools[id], self.stage.now);
        if !std::mem::replace(&mut pool.is_running, true) {
            let interval = self.plan.controllers.scan_interval;
            let phase = self.plan.phase(&self.plan.layout.pools[id].name, "scan", interval);
            pool.scan_timer.set(
                &mut self.queue,
                now.rounded_up_to(interval) + phase,
                Event::Scan(id),
            );
            self.stage.pools[id].nodes.start(now);
            self.nodes_changed(id);
        }
    }

    /// A cluster has its pool only while a copy runs there.
    pub(super) fn stop_pool_if_unused(&mut self, id: PoolId) {
        if self.plan.layout.pools[id].copies.iter().all(|copy| !self.stage.copies[*copy].is_running)
        {
            self.pools[id] = Pool::default();
            self.stage.pools[id].nodes.stop();
            self.stage.pools[id].is_locked = false;
            self.nodes_changed(id);
        }
    }

    pub(super) fn finish_boots(&mut self, id: PoolId) {
        if self.pools[id].boot_timer.fires(self.stage.now) {
            self.stage.pools[id].nodes.finish_boots(self.stage.now);
            self.nodes_changed(id);
        }
    }

    pub(super) fn lose_nodes(&mut self, id: PoolId, count: u32) {
        let lost = self.stage.pools[id].nodes.lose(self.stage.now, count);
        self.replace_pods_on(id, lost);
        self.nodes_changed(id);
    }

    pub(super) fn nodes_changed(&mut self, id: PoolId) {
        let pool = &self.stage.pools[id];
        self.pools[id].boot_timer.follow(
            &mut self.queue,
            pool.nodes.next_boot(),
            Event::NodesBoot(id),
        );
        self.tell(Notice::Nodes { pool: id, counts: pool.nodes.counts(), locked: pool.is_locked });
        self.call_scheduler(id);
    }

    pub(super) fn call_scheduler(&mut self, id: PoolId) {
        let pool = &mut self.pools[id];
        if !pool.waiting.is_empty() {
            pool.schedule_timer.set(&mut self.queue, self.stage.now, Event::Schedule(id));
        }
    }

    pub(super) fn run_scheduler(&mut self, id: PoolId) {
        if self.pools[id].schedule_timer.fires(self.stage.now) {
            self.place_pending(id);
        }
    }

    /// Tries every pending pod, oldest first. One that fits nowhere holds up only its own kind.
    pub(super) fn place_pending(&mut self, id: PoolId) {
        let now = self.stage.now;
        let oldest = |world: &Self, copy: CopyId| {
            Some(Reverse((world.stage.copies[copy].pods.oldest_pending()?, copy)))
        };
        let mut line: BinaryHeap<_> =
            self.pools[id].waiting.iter().filter_map(|copy| oldest(self, *copy)).collect();
        let mut served = BTreeSet::new();
        while let Some(Reverse((_, copy))) = line.pop() {
            let requests = self.requests_of(copy);
            if let Some((node, node_ordered)) = self.stage.pools[id].nodes.place(now, requests) {
                self.stage.copies[copy].pods.schedule(now, 1, Some(node));
                self.tell(Notice::Scheduled { copy, node_ordered });
                served.insert(copy);
                line.extend(oldest(self, copy));
            }
        }
        served.into_iter().for_each(|copy| self.pods_changed(copy));
    }

    pub(super) fn scan(&mut self, id: PoolId) {
        let (group, now) = (&self.plan.groups[self.plan.layout.pools[id].group], self.stage.now);
        let Some(config) =
            group.escalator.as_ref().filter(|_| self.pools[id].scan_timer.fires(now))
        else {
            return;
        };
        self.pools[id].scan_timer.set(
            &mut self.queue,
            now + self.plan.controllers.scan_interval,
            Event::Scan(id),
        );
        let nodes = &self.stage.pools[id].nodes;
        let situation = Situation {
            config,
            now,
            nodes: nodes.registered(),
            allocatable: group.nodes.allocatable,
            cloud: nodes.cloud(),
            demand: self.demand(id),
        };
        let decision = self.pools[id].escalator.scan(situation);
        self.observer.notice(now, Notice::Scan(Scan { pool: id, situation, decision: &decision }));
        self.stage.pools[id].is_locked = decision.locked;
        if !config.dry_mode {
            self.carry_out(id, config, decision.actions);
        }
        self.nodes_changed(id);
    }

    fn carry_out(&mut self, id: PoolId, config: &Config, actions: Actions) {
        let target = self.stage.pools[id].nodes.cloud().target + actions.order;
        if self.exceeds(&self.plan.layout.pools[id].name, target, limits::NODES, "nodes") {
            return;
        }
        let (nodes, now) = (&mut self.stage.pools[id].nodes, self.stage.now);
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

    /// New pods take the place of those on `nodes`, in the order of the originals.
    fn replace_pods_on(&mut self, id: PoolId, mut nodes: Vec<NodeId>) {
        if nodes.is_empty() {
            return;
        }
        nodes.sort();
        let mut evicted = Vec::new();
        for &copy in &self.plan.layout.pools[id].copies {
            let cohorts =
                self.stage.copies[copy].pods.evict(|node| nodes.binary_search(&node).is_ok());
            evicted.extend(cohorts.into_iter().map(|(serial, count)| (serial, count, copy)));
        }
        evicted.sort();
        evicted.into_iter().for_each(|(_, count, copy)| self.create_missing(copy, count));
    }

    fn demand(&self, id: PoolId) -> Demand {
        let mut demand = Demand::default();
        for &copy in &self.plan.layout.pools[id].copies {
            let (counts, requests) =
                (self.stage.copies[copy].pods.counts(), self.requests_of(copy));
            demand.has_pods |= counts.pods > 0;
            demand.requested += requests * counts.pods;
            if counts.pending > 0 {
                demand.largest_pending =
                    Some(demand.largest_pending.unwrap_or_default().max(requests));
            }
        }
        demand
    }

    fn requests_of(&self, copy: CopyId) -> Resources {
        self.plan.workloads[self.plan.layout.copies[copy].workload].requests
    }
}
