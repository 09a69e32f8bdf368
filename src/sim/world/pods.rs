//! Starting, scaling and stopping a copy of a workload.

use super::World;
use crate::base::limits;
use crate::base::units::{CopyId, LoopId};
use crate::plan::{Task, Workload};
use crate::sim::event::Event;
use crate::sim::observation::{Notice, Observer};

impl<O: Observer> World<'_, O> {
    /// A `settled` copy has long been running, so those of its pods that find room are ready.
    pub(super) fn start_copy(&mut self, id: CopyId, settled: bool) {
        let copy = &self.plan.layout.copies[id];
        let replicas = if settled {
            self.first_counts[copy.workload]
        } else {
            self.plan.workloads[copy.workload].replicas
        };
        if self.has_too_many_pods(id, replicas) {
            return;
        }
        self.stage.copies[id].is_running = true;
        self.stage.running[copy.workload] += 1;
        copy.pool.into_iter().for_each(|pool| self.start_pool(pool));
        self.tell(Notice::Copy { copy: id, starts_with: Some(replicas) });
        let pods = &mut self.stage.copies[id].pods;
        pods.scale(replicas, |_, _| {});
        if settled {
            pods.create_settled(&mut self.next_serial);
            self.pods_changed(id);
            copy.pool.into_iter().for_each(|pool| self.place_pending(pool));
            self.stage.copies[id].pods.unsettle(self.stage.now);
        } else {
            self.create_missing(id, u32::MAX);
        }
        copy.loops.iter().for_each(|each| self.start_loop(*each));
    }

    pub(super) fn stop_copy(&mut self, id: CopyId) {
        let copy = &self.plan.layout.copies[id];
        copy.loops.iter().for_each(|each| self.stop_loop(*each));
        self.tell(Notice::Copy { copy: id, starts_with: None });
        self.scale(id, 0);
        self.follow_wanted(id, 0);
        let state = &mut self.stage.copies[id];
        (state.is_running, state.hpas) = (false, 0);
        self.stage.running[copy.workload] -= 1;
        copy.pool.into_iter().for_each(|pool| self.stop_pool_if_unused(pool));
    }

    /// A count that no poll or sync decided.
    pub(super) fn set(&mut self, copy: CopyId, to: u32, paused: Option<LoopId>) {
        if self.stage.copies[copy].is_running {
            let from = self.stage.copies[copy].pods.counts().desired;
            self.tell(Notice::Set { copy, from, to, paused });
            self.scale(copy, to);
        }
    }

    pub(super) fn scale(&mut self, id: CopyId, replicas: u32) {
        if self.has_too_many_pods(id, replicas) {
            return;
        }
        let copy = &self.plan.layout.copies[id];
        let requests = self.plan.workloads[copy.workload].requests;
        let pools = &mut self.stage.pools;
        self.stage.copies[id].pods.scale(replicas, |node, pods| {
            copy.pool.into_iter().for_each(|pool| pools[pool].nodes.vacate(node, pods, requests))
        });
        self.create_missing(id, u32::MAX);
    }

    pub(super) fn finish_startups(&mut self, id: CopyId) {
        let copy = &mut self.stage.copies[id];
        if copy.ready_timer.fires(self.stage.now) {
            match &self.plan.workloads[self.plan.layout.copies[id].workload].task {
                Some(task) => self.start_jobs(id, task),
                None => copy.pods.finish_startups(self.stage.now),
            }
            self.create_missing(id, u32::MAX);
        }
    }

    pub(super) fn create_missing(&mut self, id: CopyId, most: u32) {
        let (pods, pool) = (&mut self.stage.copies[id].pods, self.plan.layout.copies[id].pool);
        pods.create(self.stage.now, most, pool.is_some(), &mut self.next_serial);
        self.pods_changed(id);
        pool.into_iter().for_each(|pool| self.call_scheduler(pool));
    }

    pub(super) fn pods_changed(&mut self, id: CopyId) {
        self.abandon_lost_work(id);
        let copy = &mut self.stage.copies[id];
        let pending = copy.pods.counts().pending;
        match self.plan.layout.copies[id].pool {
            None => copy.pods.schedule(self.stage.now, pending, None),
            Some(pool) => self.pools[pool].note_pending(id, pending > 0),
        }
        copy.ready_timer.follow(&mut self.queue, copy.pods.next_ready(), Event::PodsReady(id));
        let replicas = copy.pods.counts();
        self.tell(Notice::Pods { copy: id, replicas });
        self.count_servers(self.plan.layout.copies[id].workload);
    }

    fn has_too_many_pods(&mut self, id: CopyId, replicas: u32) -> bool {
        let copy = &self.plan.layout.copies[id];
        let Workload { lifecycle, task, .. } = &self.plan.workloads[copy.workload];
        let are_separate = copy.pool.is_some()
            || lifecycle.startup.fixed().is_none()
            || task.as_ref().is_some_and(Task::is_random);
        if !are_separate {
            return false;
        }
        let things = "pods that are followed one by one";
        if self.exceeds(&copy.name, replicas, limits::SEPARATE_PODS, things) {
            return true;
        }
        let before = std::mem::replace(&mut self.separate_pods[id], replicas);
        self.all_separate_pods = self.all_separate_pods - before + replicas;
        self.exceeds("workloads", self.all_separate_pods, limits::ALL_SEPARATE_PODS, things)
    }
}
