//! A workload's pods, and the controller that keeps their number at `spec.replicas`.

use std::collections::VecDeque;

use crate::control::Replicas;
use crate::control::hpa::{CPU_INITIALIZATION_PERIOD, CPU_SAMPLE_WINDOW};
use crate::units::{Span, Time};

/// Pods created together, so that 5,000 replicas cost what 5 do.
#[derive(Clone, Copy, Debug)]
struct Cohort {
    count: u32,
    created: Time,
    ready_at: Time,
}

/// How a workload's pods come up.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lifecycle {
    pub(crate) startup: Span,
    /// An `OrderedReady` StatefulSet creates a pod only when all the others are ready.
    pub(crate) one_at_a_time: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Pods {
    lifecycle: Lifecycle,
    counts: Replicas,
    /// Oldest first, like `starting`.
    ready: VecDeque<Cohort>,
    starting: VecDeque<Cohort>,
}

impl Pods {
    /// A workload that has long been running with `replicas`.
    pub(crate) fn settled(lifecycle: Lifecycle, replicas: u32) -> Self {
        Self {
            lifecycle,
            counts: Replicas { desired: replicas, pods: replicas, ready: replicas },
            ready: VecDeque::from([Cohort {
                count: replicas,
                created: Time::LONG_AGO,
                ready_at: Time::LONG_AGO,
            }]),
            starting: VecDeque::new(),
        }
    }

    pub(crate) fn counts(&self) -> Replicas {
        self.counts
    }

    /// When the next starting pod turns ready.
    pub(crate) fn next_ready(&self) -> Option<Time> {
        self.starting.front().map(|cohort| cohort.ready_at)
    }

    /// The ready pods whose CPU sample still covers their start-up.
    pub(crate) fn young(&self, now: Time) -> u32 {
        let just_ready =
            self.ready.iter().rev().take_while(|cohort| now - cohort.ready_at < CPU_SAMPLE_WINDOW);
        just_ready
            .filter(|cohort| now - cohort.created < CPU_INITIALIZATION_PERIOD)
            .map(|cohort| cohort.count)
            .sum()
    }

    /// Surplus pods go at once: starting ones before ready ones, and the newest first.
    pub(crate) fn scale(&mut self, now: Time, desired: u32) {
        self.counts.desired = desired;
        let surplus = self.counts.pods.saturating_sub(desired);
        let ready_surplus = shed(&mut self.starting, surplus);
        shed(&mut self.ready, ready_surplus);
        self.counts.pods -= surplus;
        self.counts.ready -= ready_surplus;
        self.create_missing(now);
    }

    pub(crate) fn finish_startups(&mut self, now: Time) {
        while let Some(cohort) = self.starting.pop_front_if(|cohort| cohort.ready_at <= now) {
            self.counts.ready += cohort.count;
            self.ready.push_back(cohort);
        }
        self.create_missing(now);
    }

    fn create_missing(&mut self, now: Time) {
        let missing = self.counts.desired - self.counts.pods;
        let waits_for_each = self.lifecycle.one_at_a_time && self.lifecycle.startup > Span::ZERO;
        let count =
            if waits_for_each { missing.min(self.starting.is_empty().into()) } else { missing };
        if count > 0 {
            self.starting.push_back(Cohort {
                count,
                created: now,
                ready_at: now + self.lifecycle.startup,
            });
            self.counts.pods += count;
        }
    }
}

/// Removes up to `surplus` of the newest pods, and returns how many more must go.
fn shed(cohorts: &mut VecDeque<Cohort>, mut surplus: u32) -> u32 {
    while let Some(newest) = cohorts.back_mut().filter(|_| surplus > 0) {
        let taken = newest.count.min(surplus);
        newest.count -= taken;
        surplus -= taken;
        if newest.count == 0 {
            cohorts.pop_back();
        }
    }
    surplus
}
