//! A workload's pods, and the controller that keeps their number at `spec.replicas`.
//!
//! A pod is pending, then starting, then ready. A fault can make it unready for a while. Once it is
//! deleted it is terminating, and no controller counts it any more.

mod cohort;
mod faults;
mod lifecycle;
mod rollout;
mod stopping;

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use cohort::{Cohort, Cohorts};
pub(crate) use lifecycle::{Lifecycle, Revision};
use rollout::Rollout;

use crate::base::{FaultId, Key, NodeId, Serial, Span, Time};
use crate::control::Replicas;
use crate::control::hpa::{CPU_INITIALIZATION_PERIOD, CPU_SAMPLE_WINDOW};

/// A change that the pods' requests have to follow.
#[derive(Clone, Debug)]
pub(crate) enum Transition {
    Ready(Range<Serial>),
    Unready(Range<Serial>),
    /// The pods take nothing new, and may work off what they hold.
    Deleted(Range<Serial>),
    Killed(Range<Serial>),
}

/// A change that a pod's node has to follow.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Departure {
    Terminating(NodeId, Serial),
    /// The pod is gone, from this node if it had one.
    Gone(Option<NodeId>, Serial),
}

/// The counts that no autoscaler looks at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Turnover {
    /// The pods of the newest revision, ready or not.
    pub(crate) updated: u32,
    pub(crate) terminating: u32,
    /// Whether a rollout has pods to replace or to wait for.
    pub(crate) is_rolling: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Pods<'p> {
    lifecycle: &'p Lifecycle,
    /// Whether the pods run on simulated nodes. Each that has one is then a cohort of its own.
    needs_node: bool,
    /// The key and the seed from which start-up times are drawn.
    rng_key: (Key, u64),
    counts: Replicas,
    turnover: Turnover,
    /// The pods that wait to be scheduled, oldest first.
    pending: VecDeque<Cohort>,
    starting: BTreeMap<(Time, Serial), Cohort>,
    ready: Cohorts,
    /// The pods that a fault keeps unready.
    unready: Vec<(FaultId, Cohort)>,
    terminating: Cohorts,
    /// The ends of the grace periods, in order.
    deadlines: VecDeque<(Time, Range<Serial>)>,
    rollout: Rollout,
    /// The instant of the latest start, and how many pods started in it.
    started: (Time, u64),
    /// The transitions that the requests have yet to follow, if there are requests.
    pub(crate) transitions: Vec<Transition>,
    /// The departures that the nodes have yet to follow, if there are nodes.
    pub(crate) departures: Vec<Departure>,
}

impl<'p> Pods<'p> {
    pub(crate) fn none(lifecycle: &'p Lifecycle, needs_node: bool, key: Key, seed: u64) -> Self {
        Self {
            lifecycle,
            needs_node,
            rng_key: (key.and("startup"), seed),
            counts: Replicas::default(),
            turnover: Turnover::default(),
            pending: VecDeque::new(),
            starting: BTreeMap::new(),
            ready: Cohorts::new(),
            unready: Vec::new(),
            terminating: Cohorts::new(),
            deadlines: VecDeque::new(),
            rollout: Rollout::new(lifecycle.strategy),
            started: (Time::START, 0),
            transitions: Vec::new(),
            departures: Vec::new(),
        }
    }

    pub(crate) fn counts(&self) -> Replicas {
        self.counts
    }

    pub(crate) fn turnover(&self) -> Turnover {
        self.turnover
    }

    /// The time at which the next pod turns ready, or available if a controller waits for that.
    pub(crate) fn next_ready(&self, now: Time) -> Option<Time> {
        let ready = self.starting.keys().next().map(|(ready_at, _)| *ready_at);
        ready.into_iter().chain(self.next_available(now)).min()
    }

    /// The cohorts that wait for a node, oldest first, each with the time of its creation.
    pub(crate) fn pending(&self) -> impl DoubleEndedIterator<Item = (Range<Serial>, Time)> {
        self.pending.iter().map(|cohort| (cohort.serials(), cohort.created))
    }

    pub(crate) fn is_any_pending(&self, pods: &Range<Serial>) -> bool {
        let first = self.pending.partition_point(|cohort| cohort.serials().end <= pods.start);
        self.pending.get(first).is_some_and(|cohort| cohort.serial < pods.end)
    }

    /// The ready pods whose CPU sample still covers their start-up.
    pub(crate) fn young(&self, now: Time) -> u32 {
        let recent = self
            .ready
            .values()
            .rev()
            .take_while(|cohort| now - cohort.created < CPU_INITIALIZATION_PERIOD);
        recent
            .filter(|cohort| now - cohort.ready_at < CPU_SAMPLE_WINDOW)
            .map(|cohort| cohort.count)
            .sum()
    }

    /// The ready pods whose start-up ended within the last `span`.
    pub(crate) fn started_within(&self, now: Time, span: Span) -> u32 {
        self.ready
            .values()
            .filter(|cohort| now - cohort.started_up < span)
            .map(|cohort| cohort.count)
            .sum()
    }

    /// Sets the desired count. [`Self::reconcile`] acts on it.
    pub(crate) fn scale(&mut self, desired: u32) {
        self.rollout.scale(self.counts.desired, desired);
        self.counts.desired = desired;
    }

    /// Deletes the surplus pods, and creates, as pending, up to `most` of those that are missing.
    pub(crate) fn reconcile(&mut self, now: Time, most: u32, next_serial: &mut Serial) {
        if self.rollout.has_ordinals() {
            return self.reconcile_stateful_set(now, next_serial);
        } else if self.turnover.is_rolling {
            return self.reconcile_deployment(now, next_serial);
        }
        self.shed(now, self.counts.pods.saturating_sub(self.counts.desired), None);
        let Replicas { desired, pods, ready, .. } = self.counts;
        let waits_for_each = self.lifecycle.one_at_a_time
            && (self.needs_node || self.lifecycle.startup.fixed() != Some(Span::ZERO));
        let allowed = if waits_for_each { (ready == pods).into() } else { most };
        self.create(now, (desired - pods).min(allowed), self.rollout.latest, 0, next_serial);
    }

    /// Creates all the pods as if long ago, so that those that find room now are ready at once.
    pub(crate) fn create_initial(&mut self, next_serial: &mut Serial) {
        let (desired, revision) = (self.counts.desired, self.rollout.latest);
        if self.rollout.has_ordinals() {
            (0..desired).for_each(|it| self.create(Time::LONG_AGO, 1, revision, it, next_serial));
        } else {
            self.create(Time::LONG_AGO, desired, revision, 0, next_serial);
        }
    }

    /// Gives the initial pods that found no node a normal start-up, counted from `now`.
    pub(crate) fn start_unplaced(&mut self, now: Time) {
        self.pending.iter_mut().for_each(|cohort| cohort.created = now);
    }

    /// Starts the oldest `count` pending pods on `node`.
    pub(crate) fn schedule(&mut self, now: Time, mut count: u32, node: Option<NodeId>) {
        self.counts.pending -= count;
        while let Some(oldest) = self.pending.front_mut().filter(|_| count > 0) {
            let is_settled = oldest.created == Time::LONG_AGO;
            let startup = self.lifecycle.startup_of(oldest.revision);
            let are_alike = is_settled || startup.is_none_or(|startup| startup.fixed().is_some());
            let cohort = Cohort { node, ..oldest.take_oldest(if are_alike { count } else { 1 }) };
            count -= cohort.count;
            self.pending.pop_front_if(|oldest| oldest.count == 0);
            if is_settled {
                self.add_ready(cohort);
            } else {
                let ready_at = self.draw_end_of_startup(now, cohort.revision);
                let cohort = Cohort { started_up: ready_at, ready_at, ..cohort };
                self.starting.insert((ready_at, cohort.serial), cohort);
            }
        }
    }

    pub(crate) fn finish_startups(&mut self, now: Time) {
        while let Some(entry) = self.starting.first_entry().filter(|entry| entry.key().0 <= now) {
            let cohort = entry.remove();
            self.add_ready(cohort);
        }
    }

    /// The cohorts that [`Self::finish_startups`] would turn ready.
    pub(crate) fn due(&self, now: Time) -> impl Iterator<Item = Range<Serial>> {
        self.starting.range(..=(now, Serial::MAX)).map(|(_, cohort)| cohort.serials())
    }

    pub(crate) fn is_ready(&self, pod: Serial) -> bool {
        cohort::find(&self.ready, pod).is_some()
    }

    /// The pods that exist and are not ready.
    fn not_ready(&self) -> impl Iterator<Item = &Cohort> {
        let unready = self.unready.iter().map(|(_, cohort)| cohort);
        self.pending.iter().chain(self.starting.values()).chain(unready)
    }

    fn create(
        &mut self,
        created: Time,
        count: u32,
        revision: u32,
        ordinal: u32,
        next: &mut Serial,
    ) {
        if count > 0 {
            let (serial, started_up, ready_at) = (*next, created, created);
            let cohort = Cohort {
                serial,
                count,
                revision,
                ordinal,
                created,
                started_up,
                ready_at,
                node: None,
            };
            self.pending.push_back(cohort);
            *next = cohort.serials().end;
            self.counts.pods += count;
            self.counts.pending += count;
            self.turnover.updated += if revision == self.rollout.latest { count } else { 0 };
        }
    }

    fn add_ready(&mut self, cohort: Cohort) {
        self.counts.ready += cohort.count;
        self.ready.insert(cohort.serial, cohort);
        self.note(Transition::Ready(cohort.serials()));
    }

    fn note(&mut self, transition: Transition) {
        if self.lifecycle.holds_requests {
            self.transitions.push(transition);
        }
    }

    fn draw_end_of_startup(&mut self, now: Time, revision: u32) -> Time {
        let earlier = if self.started.0 == now { self.started.1 } else { 0 };
        self.started = (now, earlier + 1);
        let (key, seed) = self.rng_key;
        let draws = || key.and_number(earlier).draws(seed, now.millis().unsigned_abs());
        self.lifecycle.startup_of(revision).map_or(Time::NEVER, |startup| now + startup.draw(draws))
    }
}
