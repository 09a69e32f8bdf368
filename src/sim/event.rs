//! The events that drive the virtual clock, their queue, and timers.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use crate::base::{
    AutoscalerInstanceId, ChangeId, FaultId, Id, NodeScalerId, QueueGraphId, RuleId, SourceId,
    Span, Ticks, Time, WorkloadInstanceId,
};

/// Events of one instant run in the order of these variants, then of their ids. When they were
/// scheduled plays no part, so changing one period flips no other tie.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Event {
    /// The warm-up ends, and scores start to count.
    WarmupEnds,
    /// A fault begins or ends.
    FaultEdge(FaultId),
    /// Nodes die, or are given notice. Their replacements meet every fault of this instant, wherever it is listed.
    NodesDie(FaultId),
    /// Spot nodes that have been given notice are drained, or taken back.
    SpotNotices,
    /// Booting nodes register.
    NodesBoot,
    /// Jobs finish their work and exit.
    JobsEnd(WorkloadInstanceId),
    /// Pods that have worked off their single requests exit.
    PodsExit(QueueGraphId),
    /// Terminating pods are killed.
    GraceEnds(WorkloadInstanceId),
    /// Starting pods turn ready, or ready ones available.
    PodsReady(WorkloadInstanceId),
    /// A source is scraped, or Gnocchi takes a measure.
    Measure(SourceId),
    /// An operator scales, rolls out or patches something.
    Change(ChangeId),
    /// A rule's advisors answer.
    Advice(RuleId),
    /// The placement controller reconciles a rule because its period is over.
    Resync(RuleId),
    /// KEDA polls a ScaledObject's triggers.
    Poll(AutoscalerInstanceId),
    /// KEDA polls a ScaledJob's triggers.
    JobPoll(AutoscalerInstanceId),
    /// An HPA queries its metrics and scales.
    Sync(AutoscalerInstanceId),
    /// The scheduler tries the pending pods. It runs again after whatever gives it cause.
    Schedule,
    /// A node autoscaler goes on with what it has begun, such as a launch or a drain.
    Upkeep(NodeScalerId),
    /// A node autoscaler decides: Escalator's scan, the Cluster Autoscaler's loop, or one of
    /// Karpenter's batches or passes.
    Scan(NodeScalerId),
    /// The observer gets the finished phases of some queues. That changes no state.
    FlushPhases(QueueGraphId),
}

/// The pending events. Nearly all are scrapes, polls and syncs that come due in the order of
/// scheduling, so each of those kinds has a FIFO, whose cost does not grow with their number.
pub(super) struct EventQueue {
    measures: Fifo<SourceId>,
    polls: Fifo<AutoscalerInstanceId>,
    syncs: Fifo<AutoscalerInstanceId>,
    others: BinaryHeap<Reverse<(Time, Event)>>,
    end: Time,
}

/// Events of one kind, in order. The first is held apart, since it is often the only one.
struct Fifo<I> {
    /// The first event, whose time is [`Time::NEVER`] if there is none.
    first: (Time, I),
    rest: VecDeque<(Time, I)>,
}

impl<I: Id + Ord> Fifo<I> {
    fn new() -> Self {
        Self { first: (Time::NEVER, I::from_index(0)), rest: VecDeque::new() }
    }

    /// Adds an event, unless that would break the order. Returns whether it did.
    #[inline(always)]
    fn try_push(&mut self, at: Time, id: I) -> bool {
        if self.next_time() == Time::NEVER {
            self.first = (at, id);
        } else if *self.rest.back().unwrap_or(&self.first) <= (at, id) {
            self.rest.push_back((at, id));
        } else {
            return false;
        }
        true
    }

    #[inline(always)]
    fn next_time(&self) -> Time {
        self.first.0
    }

    fn next_time_besides(&self, id: I) -> Time {
        let mut events = std::iter::once(&self.first).chain(&self.rest);
        events.find(|(_, other)| *other != id).map_or(Time::NEVER, |(time, _)| *time)
    }

    /// Takes its first event, unless one of the `others` comes before.
    #[inline(always)]
    fn pop(
        &mut self,
        event: fn(I) -> Event,
        others: &mut BinaryHeap<Reverse<(Time, Event)>>,
    ) -> Option<(Time, Event)> {
        let (at, id) = self.first;
        let comes_before =
            |Reverse(other): &Reverse<(Time, Event)>| other.0 <= at && *other < (at, event(id));
        if at == Time::NEVER || others.peek().is_some_and(comes_before) {
            return others.pop().map(|Reverse(next)| next);
        }
        self.first = self.rest.pop_front().unwrap_or((Time::NEVER, id));
        Some((at, event(id)))
    }
}

impl EventQueue {
    pub(super) fn until(end: Time) -> Self {
        Self {
            measures: Fifo::new(),
            polls: Fifo::new(),
            syncs: Fifo::new(),
            others: BinaryHeap::new(),
            end,
        }
    }

    #[inline(always)]
    pub(super) fn schedule(&mut self, at: Time, event: Event) {
        match event {
            _ if at >= self.end => {}
            Event::Measure(id) if self.measures.try_push(at, id) => {}
            Event::Poll(id) if self.polls.try_push(at, id) => {}
            Event::Sync(id) if self.syncs.try_push(at, id) => {}
            _ => self.schedule_in_heap(at, event),
        }
    }

    #[inline(never)]
    fn schedule_in_heap(&mut self, at: Time, event: Event) {
        self.others.push(Reverse((at, event)));
    }

    /// The time of the next event that `matters`, or the end. The FIFOs are not searched.
    pub(super) fn next_time_of(&self, matters: impl Fn(Event) -> bool) -> Time {
        let times = self.others.iter().filter(|Reverse((_, event))| matters(*event));
        times.map(|Reverse((time, _))| *time).min().unwrap_or(self.end)
    }

    /// The time of the next event that is no poll or sync of this autoscaler, or an earlier time.
    pub(super) fn next_time_besides_steps_of(&self, id: AutoscalerInstanceId) -> Time {
        let other = self.others.peek().map_or(self.end, |Reverse((time, _))| *time);
        let step = self.polls.next_time_besides(id).min(self.syncs.next_time_besides(id));
        other.min(step).min(self.measures.next_time())
    }

    #[inline(always)]
    pub(super) fn pop(&mut self) -> Option<(Time, Event)> {
        let (poll, sync) = (self.polls.next_time(), self.syncs.next_time());
        if self.measures.next_time() <= poll.min(sync) {
            self.measures.pop(Event::Measure, &mut self.others)
        } else if poll <= sync {
            self.polls.pop(Event::Poll, &mut self.others)
        } else {
            self.syncs.pop(Event::Sync, &mut self.others)
        }
    }
}

/// A deadline that can be moved or cancelled. Its old events stay in the queue, and do nothing.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Timer(Option<Time>);

impl Timer {
    #[inline(always)]
    pub(super) fn set(&mut self, events: &mut EventQueue, at: Time, event: Event) {
        if self.0.replace(at) != Some(at) {
            events.schedule(at, event);
        }
    }

    /// Sets the timer if there is a deadline, and cancels it if not.
    pub(super) fn follow(&mut self, events: &mut EventQueue, at: Option<Time>, event: Event) {
        match at {
            Some(at) => self.set(events, at, event),
            None => self.cancel(),
        }
    }

    pub(super) fn cancel(&mut self) {
        self.0 = None;
    }

    #[inline(always)]
    pub(super) fn is_due(self, now: Time) -> bool {
        self.0 == Some(now)
    }

    /// The times before `end` at which it fires, if it is set anew with this period each time.
    #[inline(always)]
    pub(super) fn ticks(self, period: Span, end: Time) -> Ticks {
        Ticks { first: self.0.unwrap_or(Time::NEVER), period, end }
    }

    /// Whether the event that has come is the current one. If so, the timer is spent.
    #[inline]
    pub(super) fn fires(&mut self, now: Time) -> bool {
        let is_due = self.is_due(now);
        if is_due {
            self.cancel();
        }
        is_due
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_fifos_pop_in_the_order_of_a_plain_heap(steps in prop::collection::vec((0..5, 0..3_usize, 0..6_i64, any::<bool>()), 0..80)) {
            let (mut events, mut plain) = (EventQueue::until(Time::NEVER), BinaryHeap::new());
            for (kind, id, second, pops) in steps {
                let kinds = [Event::Measure(Id::from_index(id)), Event::Change(Id::from_index(id)), Event::Poll(Id::from_index(id)), Event::Sync(Id::from_index(id)), Event::Scan(Id::from_index(id))];
                let (at, event) = (Time::after(Span::from_seconds(second)), kinds[kind as usize]);
                events.schedule(at, event);
                plain.push(Reverse((at, event)));
                if pops {
                    prop_assert_eq!(events.pop().map(Reverse), plain.pop());
                }
            }
            prop_assert!(std::iter::from_fn(|| events.pop().map(Reverse)).eq(std::iter::from_fn(|| plain.pop())));
        }
    }
}
