//! The virtual clock's queue.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::units::{ChangeId, CopyId, FaultId, LoopId, NetworkId, PoolId, RuleId, SourceId, Time};

/// Within one instant, events run in the order of these variants, then of their ids. When they
/// were scheduled plays no part, so changing one period flips no other tie.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Event {
    /// Scores start to count.
    Warm,
    /// A fault begins or ends.
    FaultEdge(FaultId),
    /// Nodes die. Their replacements meet every fault of this instant, wherever it is listed.
    NodesDie(FaultId),
    /// Booting nodes register.
    NodesBoot(PoolId),
    /// Jobs finish their work and exit.
    JobsEnd(CopyId),
    /// Starting pods turn ready.
    PodsReady(CopyId),
    /// A source is scraped, or Gnocchi takes a measure.
    Measure(SourceId),
    /// An operator scales or patches something.
    Change(ChangeId),
    /// A rule's advisors answer.
    Advice(RuleId),
    /// The placement controller looks at a rule unprompted.
    Resync(RuleId),
    /// KEDA polls a ScaledObject's triggers.
    Poll(LoopId),
    /// KEDA polls a ScaledJob's triggers.
    JobPoll(LoopId),
    /// An HPA queries its metrics and scales.
    Sync(LoopId),
    /// The scheduler tries the pending pods. It runs again after a scan that gives it cause.
    Schedule(PoolId),
    /// Escalator scans a node group.
    Scan(PoolId),
    /// The observer is told what some queues have been through. That changes nothing.
    Review(NetworkId),
}

pub(super) struct Queue {
    events: BinaryHeap<Reverse<(Time, Event)>>,
    end: Time,
}

impl Queue {
    pub(super) fn until(end: Time) -> Self {
        Self { events: BinaryHeap::new(), end }
    }

    pub(super) fn schedule(&mut self, at: Time, event: Event) {
        if at < self.end {
            self.events.push(Reverse((at, event)));
        }
    }

    /// The time of the next event that `matters`, or the end of the run.
    pub(super) fn next_time_of(&self, matters: impl Fn(Event) -> bool) -> Time {
        let times = self.events.iter().filter(|Reverse((_, event))| matters(*event));
        times.map(|Reverse((time, _))| *time).min().unwrap_or(self.end)
    }

    pub(super) fn pop(&mut self) -> Option<(Time, Event)> {
        self.events.pop().map(|Reverse(next)| next)
    }
}

/// A deadline that can be moved or cancelled. Its old events stay in the queue, and do nothing.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Timer(Option<Time>);

impl Timer {
    pub(super) fn set(&mut self, queue: &mut Queue, at: Time, event: Event) {
        if self.0.replace(at) != Some(at) {
            queue.schedule(at, event);
        }
    }

    /// Sets it if there is a deadline, and cancels it if not.
    pub(super) fn follow(&mut self, queue: &mut Queue, at: Option<Time>, event: Event) {
        match at {
            Some(at) => self.set(queue, at, event),
            None => self.cancel(),
        }
    }

    pub(super) fn cancel(&mut self) {
        self.0 = None;
    }

    /// Whether the event that has come is the current one. If so, the timer is spent.
    pub(super) fn fires(&mut self, now: Time) -> bool {
        self.0.take_if(|at| *at == now).is_some()
    }
}
