//! Switching faults on and off.

use super::World;
use crate::base::{FaultId, Time};
use crate::model::fault::Windows;
use crate::model::source::{Mode, SourceFault};
use crate::plan::{self, Effect, PodFault};
use crate::sim::event::Event;
use crate::sim::observation::{Observation, Observer};

pub(super) struct Fault<'p> {
    windows: Windows<'p>,
    /// The end of the window that opens next, or `None` while one is open.
    next_end: Option<Time>,
}

impl<'p> Fault<'p> {
    pub(super) fn new(fault: &'p plan::Fault, seed: u64) -> Self {
        Self { windows: fault.schedule.windows(fault.key, seed), next_end: None }
    }
}

impl<O: Observer> World<'_, O> {
    pub(super) fn await_next_window(&mut self, id: FaultId) {
        let fault = &mut self.faults[id];
        if let Some(window) = fault.windows.next() {
            fault.next_end = Some(window.end);
            self.events.schedule(window.start, Event::FaultEdge(id));
        }
    }

    pub(super) fn toggle_fault(&mut self, id: FaultId) {
        let end = self.faults[id].next_end.take();
        self.state.fault_edges += 1;
        self.emit(Observation::Fault { fault: id, on: end.is_some() });
        self.apply_fault(id, end.is_some());
        match end {
            Some(end) => self.events.schedule(end, Event::FaultEdge(id)),
            None => self.await_next_window(id),
        }
    }

    fn apply_fault(&mut self, id: FaultId, on: bool) {
        let fault = &self.plan.faults[id];
        match &fault.effect {
            Effect::Sources(sources, source_fault) => {
                for &source in sources {
                    let mode = match source_fault.mode {
                        Mode::Stale(_) => {
                            self.state.reading(source).map_or(Mode::Empty, Mode::Stale)
                        }
                        mode => mode,
                    };
                    let active = on.then_some((fault.key, SourceFault { mode, ..*source_fault }));
                    self.state.sources[source].faults.set(id, active);
                }
            }
            Effect::Outage(components) => {
                components.iter().for_each(|component| self.set_down(*component, on))
            }
            Effect::Cloud(pools, cloud_fault) => {
                for &pool in pools {
                    self.state.nodes.set_fault(self.state.now, pool, id, on.then_some(cloud_fault));
                    self.nodes_changed(pool);
                }
            }
            Effect::NodeLoss { .. } if on => {
                self.events.schedule(self.state.now, Event::NodesDie(id))
            }
            Effect::NodeLoss { .. } => {}
            Effect::Pods(workloads, pod_fault, amount) => {
                let (instances, now) = (&self.plan.layout.instances_of, self.state.now);
                for &instance in workloads.iter().flat_map(|workload| &instances[*workload]) {
                    self.change_pods(instance, |pods| match (pod_fault, on) {
                        (PodFault::Unready, true) => pods.make_unready(id, *amount),
                        (PodFault::Unready, false) => pods.restore(id, now),
                        (PodFault::Kill, true) => pods.kill_oldest(*amount),
                        (PodFault::Kill, false) => {}
                    });
                }
            }
            Effect::ClusterLoss(clusters) => {
                clusters.iter().for_each(|cluster| self.set_lost(*cluster, on))
            }
            Effect::Silence(advisors) => {
                advisors.iter().for_each(|advisor| self.set_silent(*advisor, on))
            }
        }
    }
}
