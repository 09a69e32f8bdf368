//! The scheduler, which binds pending pods to nodes and follows them as they leave.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use super::World;
use crate::base::{NodeId, Serial, WorkloadInstanceId};
use crate::control::node::{Notice, Pending, Pod};
use crate::model::pods::Departure;
use crate::sim::event::{Event, Timer};
use crate::sim::observation::{Observation, Observer};

#[derive(Default)]
pub(super) struct Scheduler {
    timer: Timer,
    /// The serial of the first pod that no pass has tried.
    untried: Serial,
}

impl<O: Observer> World<'_, O> {
    pub(super) fn request_scheduling(&mut self) {
        if !self.state.waiting.is_empty() {
            self.scheduler.timer.set(&mut self.events, self.state.now, Event::Schedule);
        }
    }

    pub(super) fn run_scheduler(&mut self) {
        if self.scheduler.timer.fires(self.state.now) {
            self.place_pending();
        }
    }

    /// Tries every pending pod, oldest first. One that fits nowhere blocks only its own instance.
    pub(super) fn place_pending(&mut self) {
        let oldest = |world: &Self, id: WorkloadInstanceId| {
            Some(Reverse((world.state.pending_of(id).next()?.serial, id)))
        };
        let mut by_age =
            BinaryHeap::from_iter(self.state.waiting.iter().filter_map(|id| oldest(self, *id)));
        let (mut scheduled, mut unschedulable) = (BTreeSet::new(), Vec::new());
        while let Some(Reverse((_, id))) = by_age.pop() {
            let (layout, untried) = (&self.plan.layout, self.scheduler.untried);
            let scheduling = self.plan.group_of(layout.instances[id].pools[0]).nodes.scheduling;
            if let Some(node) = self.state.nodes.registry.best_for(&layout.pods[id], scheduling) {
                self.bind(id, node);
                scheduled.insert(id);
                by_age.extend(oldest(self, id));
            } else {
                unschedulable
                    .extend(self.state.pending_of(id).rev().take_while(|it| it.serial >= untried));
            }
        }
        self.scheduler.untried = self.next_serial;
        scheduled.into_iter().for_each(|id| self.pods_changed(id));
        for pods in unschedulable {
            self.notify(
                self.plan.layout.instances[pods.owner].pools[0],
                Notice::Unschedulable(pods),
            );
        }
    }

    /// Binds an instance's oldest pending pod.
    fn bind(&mut self, owner: WorkloadInstanceId, id: NodeId) {
        let Pending { serial, created, .. } =
            self.state.pending_of(owner).next().expect("it has a pending pod");
        let (now, requests) = (self.state.now, self.plan.layout.pods[owner].requests);
        self.state.instances[owner].pods.schedule(now, 1, Some(id));
        self.state.nodes.registry.edit(id, |node| {
            let (Ok(position) | Err(position)) = node.position_of(serial);
            node.pods.insert(position, Pod { serial, owner, created, is_terminating: false });
            node.requested += requests;
        });
        let node = &self.state.nodes.registry[id];
        self.observer.observe(now, Observation::Scheduled { instance: owner, node });
        self.notify(node.kind.pool, Notice::Bound(id));
    }

    /// Brings the nodes and the budgets in line with the pods of an instance that runs on nodes.
    pub(super) fn follow_on_nodes(&mut self, id: WorkloadInstanceId) {
        let pool = self.plan.layout.instances[id].pools[0];
        for departure in std::mem::take(&mut self.state.instances[id].pods.departures) {
            match departure {
                Departure::Terminating(node, pod) => self.unbind(id, node, pod, false),
                Departure::Gone(node, pod) => {
                    node.into_iter().for_each(|node| self.unbind(id, node, pod, true));
                    self.notify(pool, Notice::PodGone(node));
                }
            }
        }
        match self.state.instances[id].pods.counts().pending {
            0 => self.state.waiting.remove(&id),
            _ => self.state.waiting.insert(id),
        };
        self.state.version += 1;
    }

    /// Marks a pod as terminating, and frees its room once it `is_gone`.
    fn unbind(&mut self, owner: WorkloadInstanceId, id: NodeId, pod: Serial, is_gone: bool) {
        let Some(node) = self.state.nodes.registry.get(id) else { return };
        let (pool, requests) = (node.kind.pool, self.plan.layout.pods[owner].requests);
        let position = node.position_of(pod).expect("a pod leaves only the node that it is on");
        let was_terminating = self.state.nodes.registry.edit(id, |node| {
            let was_terminating = std::mem::replace(&mut node.pods[position].is_terminating, true);
            if is_gone {
                node.pods.remove(position);
                node.requested -= requests;
            }
            was_terminating
        });
        if !was_terminating {
            self.notify(pool, Notice::Deleted(id));
        }
    }
}
