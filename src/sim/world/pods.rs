//! Starting, scaling and stopping a workload instance.

use super::World;
use crate::base::{AutoscalerInstanceId, WorkloadInstanceId, limits};
use crate::plan::{Task, Workload};
use crate::sim::event::Event;
use crate::sim::observation::{Observation, Observer};

impl<O: Observer> World<'_, O> {
    /// Starts an instance. If `settled`, it has long been running, and pods that fit are ready.
    pub(super) fn start_instance(&mut self, id: WorkloadInstanceId, settled: bool) {
        let instance = &self.plan.layout.instances[id];
        let replicas = if settled {
            self.first_counts[instance.workload]
        } else {
            self.plan.workloads[instance.workload].replicas
        };
        if self.has_too_many_pods(id, replicas) {
            return;
        }
        self.state.instances[id].is_running = true;
        self.state.running[instance.workload] += 1;
        if let Some(pool) = instance.pool {
            self.start_pool(pool);
        }
        self.emit(Observation::Instance { instance: id, starts_with: Some(replicas) });
        let pods = &mut self.state.instances[id].pods;
        pods.scale(replicas, |_, _| {});
        if settled {
            pods.create_initial(&mut self.next_serial);
            self.pods_changed(id);
            if let Some(pool) = instance.pool {
                self.place_pending(pool);
            }
            self.state.instances[id].pods.start_unplaced(self.state.now);
        } else {
            self.create_missing(id, u32::MAX);
        }
        instance.autoscalers.iter().for_each(|autoscaler| self.start_autoscaler(*autoscaler));
    }

    pub(super) fn stop_instance(&mut self, id: WorkloadInstanceId) {
        let instance = &self.plan.layout.instances[id];
        instance.autoscalers.iter().for_each(|autoscaler| self.stop_autoscaler(*autoscaler));
        self.emit(Observation::Instance { instance: id, starts_with: None });
        self.scale(id, 0);
        self.follow_wanted(id, 0);
        let state = &mut self.state.instances[id];
        (state.is_running, state.hpas) = (false, 0);
        self.state.running[instance.workload] -= 1;
        if let Some(pool) = instance.pool {
            self.stop_pool_if_unused(pool);
        }
    }

    /// Sets a count that no poll or sync decided: an operator's, or that of a pause.
    pub(super) fn set_count(
        &mut self,
        instance: WorkloadInstanceId,
        to: u32,
        paused: Option<AutoscalerInstanceId>,
    ) {
        if self.state.instances[instance].is_running {
            let from = self.state.instances[instance].pods.counts().desired;
            self.emit(Observation::Set { instance, from, to, paused });
            self.scale(instance, to);
        }
    }

    pub(super) fn scale(&mut self, id: WorkloadInstanceId, replicas: u32) {
        if self.has_too_many_pods(id, replicas) {
            return;
        }
        let instance = &self.plan.layout.instances[id];
        let requests = self.plan.workloads[instance.workload].requests;
        let pools = &mut self.state.pools;
        self.state.instances[id].pods.scale(replicas, |node, pods| {
            if let Some(pool) = instance.pool {
                pools[pool].nodes.vacate(node, pods, requests);
            }
        });
        self.create_missing(id, u32::MAX);
    }

    pub(super) fn finish_startups(&mut self, id: WorkloadInstanceId) {
        let instance = &mut self.state.instances[id];
        if instance.ready_timer.fires(self.state.now) {
            match &self.plan.workload_in(id).task {
                Some(task) => self.start_jobs(id, task),
                None => instance.pods.finish_startups(self.state.now),
            }
            self.create_missing(id, u32::MAX);
        }
    }

    pub(super) fn create_missing(&mut self, id: WorkloadInstanceId, most: u32) {
        let (pods, pool) =
            (&mut self.state.instances[id].pods, self.plan.layout.instances[id].pool);
        pods.create(self.state.now, most, pool.is_some(), &mut self.next_serial);
        self.pods_changed(id);
        if let Some(pool) = pool {
            self.request_scheduling(pool);
        }
    }

    pub(super) fn pods_changed(&mut self, id: WorkloadInstanceId) {
        self.abandon_lost_work(id);
        let instance = &mut self.state.instances[id];
        let pending = instance.pods.counts().pending;
        match self.plan.layout.instances[id].pool {
            None => instance.pods.schedule(self.state.now, pending, None),
            Some(pool) => self.pools[pool].note_pending(id, pending > 0),
        }
        let next_ready = instance.pods.next_ready();
        instance.ready_timer.follow(&mut self.events, next_ready, Event::PodsReady(id));
        let replicas = instance.pods.counts();
        self.emit(Observation::Pods { instance: id, replicas });
        self.update_ready_pods(self.plan.layout.instances[id].workload);
    }

    fn has_too_many_pods(&mut self, id: WorkloadInstanceId, replicas: u32) -> bool {
        let instance = &self.plan.layout.instances[id];
        let Workload { lifecycle, task, .. } = &self.plan.workloads[instance.workload];
        let are_separate = instance.pool.is_some()
            || lifecycle.startup.fixed().is_none()
            || task.as_ref().is_some_and(Task::is_random);
        if !are_separate {
            return false;
        }
        let things = "pods that are followed one by one";
        if self.exceeds(&instance.name, replicas, limits::SEPARATE_PODS, things) {
            return true;
        }
        let before = std::mem::replace(&mut self.separate_pods[id], replicas);
        self.all_separate_pods = self.all_separate_pods - before + replicas;
        self.exceeds("workloads", self.all_separate_pods, limits::ALL_SEPARATE_PODS, things)
    }
}
