//! A workload's pods, and the controller that keeps their number at `spec.replicas`.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use super::delay::Delay;
use crate::base::{Key, NodeId, Span, Time};
use crate::control::Replicas;
use crate::control::hpa::{CPU_INITIALIZATION_PERIOD, CPU_SAMPLE_WINDOW};

/// A pod's number in order of creation, across all workloads. The lowest is the oldest.
pub(crate) type Serial = u64;

/// A group of identical pods, kept as one so that 5,000 replicas cost what 5 do.
#[derive(Clone, Copy, Debug)]
struct Cohort {
    /// The serial of the cohort's oldest pod.
    serial: Serial,
    count: u32,
    created: Time,
    ready_at: Time,
    node: Option<NodeId>,
}

impl Cohort {
    fn serials(&self) -> Range<Serial> {
        self.serial..self.serial + u64::from(self.count)
    }
}

/// The way in which a workload's pods start.
#[derive(Clone, Debug)]
pub(crate) struct Lifecycle {
    pub(crate) startup: Delay,
    /// Whether a pod is created only when all others are ready, as under `OrderedReady`.
    pub(crate) one_at_a_time: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Pods<'p> {
    lifecycle: &'p Lifecycle,
    /// The key and the seed from which start-up times are drawn.
    rng_key: (Key, u64),
    counts: Replicas,
    /// The pods that wait to be scheduled, oldest first.
    pending: VecDeque<Cohort>,
    starting: BTreeMap<(Time, Serial), Cohort>,
    ready: BTreeMap<Serial, Cohort>,
    /// The instant of the latest start, and how many pods started in it.
    started: (Time, u64),
}

impl<'p> Pods<'p> {
    pub(crate) fn none(lifecycle: &'p Lifecycle, key: Key, seed: u64) -> Self {
        Self {
            lifecycle,
            rng_key: (key.and("startup"), seed),
            counts: Replicas::default(),
            pending: VecDeque::new(),
            starting: BTreeMap::new(),
            ready: BTreeMap::new(),
            started: (Time::START, 0),
        }
    }

    pub(crate) fn counts(&self) -> Replicas {
        self.counts
    }

    /// The time at which the next starting pod turns ready.
    pub(crate) fn next_ready(&self) -> Option<Time> {
        self.starting.keys().next().map(|(ready_at, _)| *ready_at)
    }

    pub(crate) fn oldest_pending(&self) -> Option<Serial> {
        self.pending.front().map(|cohort| cohort.serial)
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

    /// The pods that turned ready within the last `span`.
    pub(crate) fn ready_within(&self, now: Time, span: Span) -> u32 {
        self.ready
            .values()
            .filter(|cohort| now - cohort.ready_at < span)
            .map(|cohort| cohort.count)
            .sum()
    }

    /// Sets the desired count. Surplus pods go at once: pending, then starting, then ready ones,
    /// the newest first in each class. `vacate` is called for those that were on a node.
    pub(crate) fn scale(&mut self, desired: u32, mut vacate: impl FnMut(NodeId, u32)) {
        self.counts.desired = desired;
        let mut surplus = self.counts.pods.saturating_sub(desired);
        if surplus == 0 {
            return;
        }
        self.counts.pods = desired;
        let mut shed = |cohorts: &mut dyn Iterator<Item = &mut Cohort>| {
            let before = surplus;
            for cohort in cohorts {
                let taken = cohort.count.min(surplus);
                if taken == 0 {
                    break;
                }
                cohort.count -= taken;
                surplus -= taken;
                cohort.node.into_iter().for_each(|node| vacate(node, taken));
            }
            before - surplus
        };
        self.counts.pending -= shed(&mut self.pending.iter_mut().rev());
        let mut starting: Vec<&mut Cohort> = self.starting.values_mut().collect();
        starting.sort_by_key(|cohort| cohort.serial);
        shed(&mut starting.into_iter().rev());
        self.counts.ready -= shed(&mut self.ready.values_mut().rev());
        self.pending.retain(|cohort| cohort.count > 0);
        self.starting.retain(|_, cohort| cohort.count > 0);
        self.ready.retain(|_, cohort| cohort.count > 0);
    }

    /// Creates, as pending, up to `most` of the pods that are missing.
    pub(crate) fn create(
        &mut self,
        now: Time,
        most: u32,
        needs_node: bool,
        next_serial: &mut Serial,
    ) {
        let Replicas { desired, pods, ready, .. } = self.counts;
        let waits_for_each = self.lifecycle.one_at_a_time
            && (needs_node || self.lifecycle.startup.fixed() != Some(Span::ZERO));
        let allowed = if waits_for_each { (ready == pods).into() } else { most };
        self.add_pending(now, (desired - pods).min(allowed), next_serial);
    }

    /// Creates all the pods as if long ago, so that those that find room now are ready at once.
    pub(crate) fn create_initial(&mut self, next_serial: &mut Serial) {
        self.add_pending(Time::LONG_AGO, self.counts.desired, next_serial);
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
            let together = if is_settled || self.lifecycle.startup.fixed().is_some() {
                oldest.count.min(count)
            } else {
                1
            };
            let cohort = Cohort { count: together, node, ..*oldest };
            oldest.serial += u64::from(together);
            oldest.count -= together;
            count -= together;
            self.pending.pop_front_if(|oldest| oldest.count == 0);
            if is_settled {
                self.add_ready(cohort);
            } else {
                let ready_at = now + self.draw_startup(now);
                self.starting.insert((ready_at, cohort.serial), Cohort { ready_at, ..cohort });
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
        let cohort = self.ready.range(..=pod).next_back();
        cohort.is_some_and(|(_, cohort)| cohort.serials().contains(&pod))
    }

    /// Removes ready `pods` whose jobs are done, without replacing them. Returns their node.
    pub(crate) fn complete(&mut self, pods: Range<Serial>) -> Option<NodeId> {
        let (_, &cohort) =
            self.ready.range(..=pods.start).next_back().filter(|_| !pods.is_empty())?;
        self.ready.remove(&cohort.serial);
        for rest in [cohort.serial..pods.start, pods.end..cohort.serials().end] {
            if !rest.is_empty() {
                let count = (rest.end - rest.start) as u32;
                self.ready.insert(rest.start, Cohort { serial: rest.start, count, ..cohort });
            }
        }
        let count = (pods.end - pods.start) as u32;
        self.counts.desired -= count;
        self.counts.pods -= count;
        self.counts.ready -= count;
        cohort.node
    }

    /// Removes the pods on the nodes that are `gone`, and returns their serials and counts.
    pub(crate) fn evict(&mut self, gone: impl Fn(NodeId) -> bool) -> Vec<(Serial, u32)> {
        let is_gone = |cohort: &Cohort| cohort.node.is_some_and(&gone);
        let mut evicted: Vec<Cohort> = self
            .ready
            .extract_if(.., |_, cohort| is_gone(cohort))
            .map(|(_, cohort)| cohort)
            .collect();
        self.counts.ready -= evicted.iter().map(|cohort| cohort.count).sum::<u32>();
        evicted.extend(
            self.starting.extract_if(.., |_, cohort| is_gone(cohort)).map(|(_, cohort)| cohort),
        );
        self.counts.pods -= evicted.iter().map(|cohort| cohort.count).sum::<u32>();
        evicted.into_iter().map(|cohort| (cohort.serial, cohort.count)).collect()
    }

    fn add_pending(&mut self, created: Time, count: u32, next_serial: &mut Serial) {
        if count > 0 {
            self.pending.push_back(Cohort {
                serial: *next_serial,
                count,
                created,
                ready_at: created,
                node: None,
            });
            *next_serial += u64::from(count);
            self.counts.pods += count;
            self.counts.pending += count;
        }
    }

    fn add_ready(&mut self, cohort: Cohort) {
        self.counts.ready += cohort.count;
        self.ready.insert(cohort.serial, cohort);
    }

    fn draw_startup(&mut self, now: Time) -> Span {
        let earlier = if self.started.0 == now { self.started.1 } else { 0 };
        self.started = (now, earlier + 1);
        let (key, seed) = self.rng_key;
        self.lifecycle
            .startup
            .draw(|| key.and_number(earlier).draws(seed, now.millis().unsigned_abs()))
    }
}
