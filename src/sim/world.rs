//! The event loop. Only this file acts on the controllers' decisions.

use super::autoscaler::Autoscaler;
use super::event::{Event, Queue};
use super::notice::{Notice, Observer, Step};
use super::plan::{Action, Plan};
use super::stage::Stage;
use crate::model::fault::Windows;
use crate::units::{AutoscalerId, FaultId, Table, Time, WorkloadId};

/// Runs `plan` to its end, or until `observer` is full.
pub(crate) fn simulate(plan: &Plan, observer: &mut impl Observer) {
    let mut world = World::new(plan, observer);
    world.begin();
    while let Some((now, event)) = world.queue.pop().filter(|_| !world.observer.is_full()) {
        world.stage.now = now;
        world.handle(event);
    }
}

struct World<'p, O> {
    plan: &'p Plan,
    queue: Queue,
    stage: Stage<'p>,
    autoscalers: Table<AutoscalerId, Autoscaler<'p>>,
    faults: Table<FaultId, Fault<'p>>,
    observer: &'p mut O,
}

struct Fault<'p> {
    windows: Windows<'p>,
    /// The end of the window that opens next; absent while one is open.
    next_end: Option<Time>,
}

impl<'p, O: Observer> World<'p, O> {
    fn new(plan: &'p Plan, observer: &'p mut O) -> Self {
        Self {
            plan,
            queue: Queue::until(plan.end),
            stage: Stage::new(plan),
            autoscalers: plan
                .autoscalers
                .iter()
                .map(|(id, autoscaler)| Autoscaler::new(id, autoscaler))
                .collect(),
            faults: plan.faults.map(|fault| Fault {
                windows: fault.schedule.windows(fault.key, plan.seed),
                next_end: None,
            }),
            observer,
        }
    }

    /// Applies all manifests at t=0.
    fn begin(&mut self) {
        let plan = self.plan;
        plan.workloads.iter().for_each(|(workload, _)| self.pods_changed(workload));
        plan.autoscalers.iter().for_each(|(autoscaler, _)| self.reconcile(autoscaler));
        plan.faults.iter().for_each(|(fault, _)| self.await_next_window(fault));
        plan.changes
            .iter()
            .for_each(|(id, change)| self.queue.schedule(change.at, Event::Change(id)));
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::FaultEdge(fault) => self.toggle(fault),
            Event::PodsReady(id) => {
                let workload = &mut self.stage.workloads[id];
                if workload.ready_timer.fires(self.stage.now) {
                    workload.pods.finish_startups(self.stage.now);
                    self.pods_changed(id);
                }
            }
            Event::Change(change) => match self.plan.changes[change].action {
                Action::Scale { workload, replicas } => self.set(workload, replicas, None),
                Action::Revise(autoscaler) => self.reconcile(autoscaler),
            },
            Event::Poll(autoscaler) => self.step(autoscaler, Autoscaler::poll),
            Event::Sync(autoscaler) => self.step(autoscaler, Autoscaler::sync),
        }
    }

    fn await_next_window(&mut self, id: FaultId) {
        let fault = &mut self.faults[id];
        if let Some(window) = fault.windows.next() {
            fault.next_end = Some(window.end);
            self.queue.schedule(window.start, Event::FaultEdge(id));
        }
    }

    fn toggle(&mut self, id: FaultId) {
        let fault = &self.plan.faults[id];
        let end = self.faults[id].next_end.take();
        for &source in &fault.sources {
            match end {
                Some(_) => self.stage.sources[source].impair(id, fault.key, fault.impairment),
                None => self.stage.sources[source].repair(id),
            }
        }
        self.observer.notice(self.stage.now, Notice::Fault { fault: id, on: end.is_some() });
        match end {
            Some(end) => self.queue.schedule(end, Event::FaultEdge(id)),
            None => self.await_next_window(id),
        }
    }

    fn reconcile(&mut self, id: AutoscalerId) {
        let autoscaler = &mut self.autoscalers[id];
        let (workload, was_falling_back) = (autoscaler.workload, autoscaler.is_falling_back());
        let paused_at = autoscaler.reconcile(&mut self.stage, &mut self.queue);
        self.observer.notice(
            self.stage.now,
            Notice::Revised { autoscaler: id, revision: autoscaler.revision },
        );
        if let Some(replicas) = paused_at {
            self.set(workload, replicas, Some(id));
        }
        self.follow_fallback(id, was_falling_back);
    }

    fn step(
        &mut self,
        id: AutoscalerId,
        take: impl for<'a> FnOnce(&'a mut Autoscaler<'p>, &Stage, &mut Queue) -> Option<Step<'a>>,
    ) {
        let autoscaler = &mut self.autoscalers[id];
        let (workload, was_falling_back) = (autoscaler.workload, autoscaler.is_falling_back());
        let Some(step) = take(autoscaler, &self.stage, &mut self.queue) else { return };
        self.observer.notice(self.stage.now, Notice::Step(step));
        let (from, to) = step.verdict.counts();
        self.follow_fallback(id, was_falling_back);
        if to != from {
            self.scale(workload, to);
        }
    }

    fn follow_fallback(&mut self, id: AutoscalerId, was_on: bool) {
        let (workload, is_on) =
            (self.autoscalers[id].workload, self.autoscalers[id].is_falling_back());
        if is_on != was_on {
            let fallbacks = &mut self.stage.workloads[workload].fallbacks;
            *fallbacks = if is_on { *fallbacks + 1 } else { *fallbacks - 1 };
            self.observer.notice(self.stage.now, Notice::Fallback { workload, on: *fallbacks > 0 });
        }
    }

    fn set(&mut self, workload: WorkloadId, to: u32, paused: Option<AutoscalerId>) {
        let from = self.stage.workloads[workload].pods.counts().desired;
        self.observer.notice(self.stage.now, Notice::Set { workload, from, to, paused });
        self.scale(workload, to);
    }

    fn scale(&mut self, workload: WorkloadId, replicas: u32) {
        self.stage.workloads[workload].pods.scale(self.stage.now, replicas);
        self.pods_changed(workload);
    }

    fn pods_changed(&mut self, id: WorkloadId) {
        let workload = &mut self.stage.workloads[id];
        match workload.pods.next_ready() {
            Some(at) => workload.ready_timer.set(&mut self.queue, at, Event::PodsReady(id)),
            None => workload.ready_timer.cancel(),
        }
        self.observer.notice(
            self.stage.now,
            Notice::Pods { workload: id, replicas: workload.pods.counts() },
        );
    }
}
