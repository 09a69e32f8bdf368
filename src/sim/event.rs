//! The virtual clock's queue.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::units::{AutoscalerId, ChangeId, FaultId, Time, WorkloadId};

/// Within one instant, events run in the order of these variants, then of their ids. When they
/// were scheduled plays no part, so changing one period flips no other tie.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Event {
    /// A fault begins or ends.
    FaultEdge(FaultId),
    /// Starting pods turn ready.
    PodsReady(WorkloadId),
    /// An operator scales or patches something.
    Change(ChangeId),
    /// KEDA polls a ScaledObject's triggers.
    Poll(AutoscalerId),
    /// An HPA queries its metrics and scales.
    Sync(AutoscalerId),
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

    pub(super) fn cancel(&mut self) {
        self.0 = None;
    }

    /// Whether the event that has come is the current one. If so, the timer is spent.
    pub(super) fn fires(&mut self, now: Time) -> bool {
        self.0.take_if(|at| *at == now).is_some()
    }
}
