//! Starting, scaling, rolling out and stopping a workload instance.

use super::World;
use crate::base::{AutoscalerInstanceId, WorkloadInstanceId, limits};
use crate::model::pods::Pods;
use crate::plan::{Task, Workload};
use crate::sim::event::Event;
use crate::sim::observation::{Observation, Observer};

impl<O: Observer> World<'_, O> {
    /// Starts the instances that are in no cluster, as if long ago.
    pub(super) fn start_first_instances(&mut self) {
        for (id, _) in self.plan.layout.instances.iter().filter(|(_, it)| it.cluster.is_none()) {
            self.start_instance(id, true);
        }
        self.warm_up_node_pools();
    }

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
        instance.pools.iter().for_each(|pool| self.start_pool(*pool));
        self.emit(Observation::Instance { instance: id, starts_with: Some(replicas) });
        let pods = &mut self.state.instances[id].pods;
        pods.scale(replicas);
        if settled {
            pods.create_initial(&mut self.next_serial);
            self.pods_changed(id);
            // Otherwise its start would schedule the pods of others before their turn.
            if !instance.pools.is_empty() {
                self.place_pending();
            }
            match instance.pools.iter().any(|pool| self.plan.group_of(*pool).starts_warm()) {
                true => self.cold_instances.push(id),
                false => self.state.instances[id].pods.start_unplaced(self.state.now),
            }
        } else {
            self.reconcile_pods(id, u32::MAX);
        }
        instance.autoscalers.iter().for_each(|autoscaler| self.start_autoscaler(*autoscaler));
    }

    /// Stops an instance. If its cluster `is_lost`, its pods get no grace period.
    pub(super) fn stop_instance(&mut self, id: WorkloadInstanceId, is_lost: bool) {
        let instance = &self.plan.layout.instances[id];
        instance.autoscalers.iter().for_each(|autoscaler| self.stop_autoscaler(*autoscaler));
        self.emit(Observation::Instance { instance: id, starts_with: None });
        self.state.instances[id].pods.shut_down(self.state.now, is_lost);
        self.scale(id, 0);
        self.follow_wanted(id, 0);
        let state = &mut self.state.instances[id];
        (state.is_running, state.hpas) = (false, 0);
        self.state.running[instance.workload] -= 1;
        instance.pools.iter().for_each(|pool| self.stop_pool_if_unused(*pool));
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
        if !self.has_too_many_pods(id, replicas) {
            self.change_pods(id, |pods| pods.scale(replicas));
        }
    }

    /// Applies a new pod template, with the count that the same write may pin.
    pub(super) fn roll_out(&mut self, id: WorkloadInstanceId, replicas: Option<u32>) {
        // An instance that does not run takes no count, and so has nothing to roll out.
        let replicas = replicas.filter(|_| self.state.instances[id].is_running);
        self.state.instances[id].pods.roll_out(replicas);
        match replicas {
            Some(replicas) => self.set_count(id, replicas, None),
            None => self.reconcile_pods(id, u32::MAX),
        }
    }

    /// Changes an instance's pods, and lets its controller answer.
    pub(super) fn change_pods(&mut self, id: WorkloadInstanceId, change: impl FnOnce(&mut Pods)) {
        change(&mut self.state.instances[id].pods);
        self.reconcile_pods(id, u32::MAX);
    }

    pub(super) fn finish_startups(&mut self, id: WorkloadInstanceId) {
        let (instance, workload) = (&mut self.state.instances[id], self.plan.workload_in(id));
        if instance.ready_timer.fires(self.state.now) {
            match workload.task.as_ref().filter(|_| workload.requests().is_none()) {
                Some(task) => self.start_jobs(id, task),
                None => instance.pods.finish_startups(self.state.now),
            }
            self.reconcile_pods(id, u32::MAX);
        }
    }

    pub(super) fn end_grace_periods(&mut self, id: WorkloadInstanceId) {
        let now = self.state.now;
        if self.state.instances[id].grace_timer.fires(now) {
            self.change_pods(id, |pods| pods.enforce_deadlines(now));
        }
    }

    /// Runs the instance's controller, which creates no more than `most` pods outside a rollout.
    pub(super) fn reconcile_pods(&mut self, id: WorkloadInstanceId, most: u32) {
        self.state.instances[id].pods.reconcile(self.state.now, most, &mut self.next_serial);
        self.pods_changed(id);
        if !self.plan.layout.instances[id].pools.is_empty() {
            self.request_scheduling();
        }
    }

    pub(super) fn pods_changed(&mut self, id: WorkloadInstanceId) {
        self.abandon_lost_work(id);
        let (pods, now) = (&mut self.state.instances[id].pods, self.state.now);
        match self.plan.layout.instances[id].pools[..] {
            [] => pods.schedule(now, pods.counts().pending, None),
            _ => self.follow_on_nodes(id),
        }
        self.update_budgets(id);
        let instance = &mut self.state.instances[id];
        instance.changes += 1;
        let (next_ready, deadline) = (instance.pods.next_ready(now), instance.pods.next_deadline());
        instance.ready_timer.follow(&mut self.events, next_ready, Event::PodsReady(id));
        instance.grace_timer.follow(&mut self.events, deadline, Event::GraceEnds(id));
        let (replicas, turnover) = (instance.pods.counts(), instance.pods.turnover());
        self.emit(Observation::Pods { instance: id, replicas, turnover });
        self.update_queue(id);
    }

    fn has_too_many_pods(&mut self, id: WorkloadInstanceId, replicas: u32) -> bool {
        let instance = &self.plan.layout.instances[id];
        let Workload { lifecycle, task, .. } = &self.plan.workloads[instance.workload];
        if lifecycle.strategy.is_some()
            && self.exceeds(
                &instance.name,
                replicas,
                limits::ROLLED_PODS,
                "pods to replace in turn",
            )
        {
            return true;
        }
        let are_separate = !instance.pools.is_empty()
            || lifecycle.holds_requests
            || lifecycle.has_random_startup()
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
