//! Passing the pods to the queues, and the queues' exits and phases back.

use super::World;
use crate::base::{QueueGraphId, Span, WorkloadInstanceId, limits};
use crate::diagnostic::{Error, grouped};
use crate::model::serving::requests::Excess;
use crate::sim::event::Event;
use crate::sim::observation::{Observation, Observer};

/// The time between flushes, short enough that the waiting phases take little memory.
const FLUSH_EVERY: Span = Span::from_seconds(600);

impl<O: Observer> World<'_, O> {
    /// Brings a workload's queue in line with the pods of one of its instances.
    pub(super) fn update_queue(&mut self, id: WorkloadInstanceId) {
        let (workload, now) = (self.plan.layout.instances[id].workload, self.state.now);
        let Some((graph_id, index)) = self.plan.queue_graphs.positions[workload] else { return };
        let graph = self.state.queue_graphs[graph_id].get_mut();
        if self.plan.workloads[workload].requests().is_some() {
            graph.follow(
                index,
                now,
                &std::mem::take(&mut self.state.instances[id].pods.transitions),
            );
        } else {
            let instances = self.plan.layout.instances_of[workload].iter();
            let ready = instances.map(|id| self.state.instances[*id].pods.counts().ready);
            graph.set_ready(index, now, ready.fold(0, u32::saturating_add));
        }
        if graph.has_requests() {
            self.await_exits(graph_id);
        }
    }

    /// Lets the pods go that have worked off their requests.
    pub(super) fn collect_exits(&mut self, id: QueueGraphId) {
        if !self.exit_timers[id].fires(self.state.now) {
            return;
        }
        for (workload, mut exited) in
            self.state.queue_graphs[id].get_mut().take_exits(self.state.now)
        {
            for &instance in &self.plan.layout.instances_of[workload] {
                let (pods, before) = (&mut self.state.instances[instance].pods, exited.len());
                exited.retain(|pod| !pods.exit(*pod..pod + 1));
                if exited.len() < before {
                    self.reconcile_pods(instance, u32::MAX);
                }
            }
        }
        self.await_exits(id);
    }

    pub(super) fn forget_warmup(&mut self) {
        for id in self.plan.queue_graphs.members.ids() {
            self.state.queue_graphs[id].get_mut().forget_warmup(self.state.now);
        }
    }

    pub(super) fn flush_phases(&mut self, id: QueueGraphId) {
        let (graph, now) = (self.state.queue_graphs[id].get_mut(), self.state.now);
        if graph.is_watched() || graph.has_requests() {
            graph.advance(now);
            graph.finished.drain(..).for_each(|(workload, phase)| {
                self.observer.observe(now, Observation::Flow { workload, phase: &phase })
            });
            self.events.schedule(now + FLUSH_EVERY, Event::FlushPhases(id));
            self.check_requests(id);
        }
    }

    pub(super) fn close_queues(&mut self) {
        for id in self.plan.queue_graphs.members.ids() {
            self.state.queue_graphs[id].get_mut().close(self.state.now);
            self.flush_phases(id);
        }
        for graph in std::mem::take(&mut self.state.queue_graphs) {
            graph.into_inner().into_stats().for_each(|(workload, stats)| {
                self.emit(Observation::Served { workload, stats: &stats })
            });
        }
    }

    fn await_exits(&mut self, id: QueueGraphId) {
        let next = self.state.queue_graphs[id].get_mut().next_exit(self.state.now);
        self.exit_timers[id].follow(&mut self.events, next, Event::PodsExit(id));
        self.check_requests(id);
    }

    fn check_requests(&mut self, id: QueueGraphId) {
        let Some((workload, (time, excess))) = self.state.queue_graphs[id].get_mut().excess()
        else {
            return;
        };
        let workload = &self.plan.workloads[workload];
        let (limit, what, remedy) = match excess {
            Excess::Tries => (limits::REQUESTS as f64, "tries in all", "shorten `duration`"),
            Excess::OpenTries => (
                limits::OPEN_TRIES as f64,
                "tries open at once",
                "give it more pods or a shorter timeout",
            ),
        };
        let problem = format!(
            "at {time:#}, `{}` passes the limit of {} {what}",
            workload.name,
            grouped(limit)
        );
        let error = Error::new(problem, format!("{remedy}, or {}", workload.as_a_fluid()));
        let location = &workload.serves.as_ref().expect("it has requests").location;
        self.limit_error.get_or_insert(error.at(location));
    }
}
