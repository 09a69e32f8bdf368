//! Passing ready pods to the queues, and the queues' phases to the observer.

use super::World;
use crate::base::{QueueGraphId, Span, WorkloadId};
use crate::sim::event::Event;
use crate::sim::observation::{Observation, Observer};

/// The time between flushes, short enough that the waiting phases take little memory.
const FLUSH_EVERY: Span = Span::from_seconds(600);

impl<O: Observer> World<'_, O> {
    pub(super) fn update_ready_pods(&mut self, workload: WorkloadId) {
        if let Some((graph, index)) = self.plan.queue_graphs.positions[workload] {
            let instances = self.plan.layout.instances_of[workload].iter();
            let ready = instances.map(|id| self.state.instances[*id].pods.counts().ready);
            let ready = ready.fold(0, u32::saturating_add);
            self.state.queue_graphs[graph].get_mut().set_ready(index, self.state.now, ready);
        }
    }

    pub(super) fn forget_warmup(&mut self) {
        for id in self.plan.queue_graphs.members.ids() {
            self.state.queue_graphs[id].get_mut().forget_warmup(self.state.now);
        }
    }

    pub(super) fn flush_phases(&mut self, id: QueueGraphId) {
        let (graph, now) = (self.state.queue_graphs[id].get_mut(), self.state.now);
        if graph.is_watched() {
            graph.advance(now);
            graph.finished.drain(..).for_each(|(workload, phase)| {
                self.observer.observe(now, Observation::Flow { workload, phase: &phase })
            });
            self.events.schedule(now + FLUSH_EVERY, Event::FlushPhases(id));
        }
    }

    pub(super) fn close_queues(&mut self) {
        for id in self.plan.queue_graphs.members.ids() {
            self.state.queue_graphs[id].get_mut().end_phases(self.state.now);
            self.flush_phases(id);
        }
        for graph in std::mem::take(&mut self.state.queue_graphs) {
            graph.into_inner().into_stats().for_each(|(workload, stats)| {
                self.emit(Observation::Served { workload, stats: &stats })
            });
        }
    }
}
