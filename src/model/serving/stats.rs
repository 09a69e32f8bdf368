//! A queue's running statistics: its totals of work, its waits and its elasticity.

use super::waits::Waits;
use super::{FlowSeries, Phase};
use crate::base::{Time, ceil};

#[derive(Clone, Debug, Default)]
pub(crate) struct QueueStats {
    pub(super) totals: Totals,
    /// The part of the totals that fell in the warm-up.
    ignored: Totals,
    /// The work that jobs have taken and not given back since the warm-up. It counts as served.
    pub(super) taken: f64,
    pub(super) is_past_warmup: bool,
    pub(super) waits: Waits,
    pub(crate) elasticity: Elasticity,
    pub(crate) requests: Option<RequestStats>,
}

/// What only single requests can show.
#[derive(Clone, Debug, Default)]
pub(crate) struct RequestStats {
    pub(super) latencies: Waits,
    /// Tries after a request's first.
    pub(crate) retried: u64,
    /// Tries that a pod held when it was killed.
    pub(crate) killed: u64,
    /// Those of the killed tries that went back to a shared queue.
    pub(crate) redelivered: u64,
    /// Tries that were served after their client had given up.
    pub(crate) abandoned: u64,
    /// Requests that were neither answered nor dropped by the end.
    pub(crate) unanswered: u64,
    pub(crate) overdue: Option<Overdue>,
}

/// The killed tries that deleted pods still held when their grace period ended.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Overdue {
    pub(crate) first: Time,
    pub(crate) tries: u64,
}

impl RequestStats {
    /// The latency that this share of all requests did not exceed.
    pub(crate) fn latency(&self, share: f64) -> f64 {
        self.latencies.quantile(share)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Totals {
    pub(crate) arrived: f64,
    pub(crate) served: f64,
    pub(crate) dropped: f64,
}

/// The gap between the ready pods and the fewest that could keep up with the arrivals.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Elasticity {
    pub(crate) missing_pod_seconds: f64,
    pub(crate) spare_pod_seconds: f64,
    pub(crate) seconds_short: f64,
    pub(crate) seconds_spare: f64,
}

/// The fewest pods that keep up. The margin stops an exact fit from rounding up to one more.
#[inline]
pub(crate) fn pods_needed(arrivals: f64, per_pod: f64) -> f64 {
    ceil(arrivals / per_pod * (1.0 - 1e-12))
}

impl Elasticity {
    #[inline]
    pub(super) fn add(&mut self, ready: u32, needed: f64, seconds: f64) {
        let spare = f64::from(ready) - needed;
        if spare > 0.0 {
            self.spare_pod_seconds += spare * seconds;
            self.seconds_spare += seconds;
        } else if spare < 0.0 {
            self.missing_pod_seconds -= spare * seconds;
            self.seconds_short += seconds;
        }
    }
}

impl Totals {
    pub(super) fn after(self, phase: &Phase, now: f64) -> Self {
        let seconds = now - phase.start;
        Self {
            arrived: self.arrived + phase.arrivals * seconds,
            served: self.served + phase.throughput * seconds,
            dropped: self.dropped + phase.drops * seconds,
        }
    }
}

impl QueueStats {
    pub(super) fn of_requests(
        totals: Totals,
        waits: Waits,
        elasticity: Elasticity,
        requests: RequestStats,
    ) -> Self {
        Self { totals, waits, elasticity, requests: Some(requests), ..Self::default() }
    }

    pub(crate) fn totals(&self) -> Totals {
        let (all, ignored) = (self.totals, self.ignored);
        Totals {
            arrived: all.arrived - ignored.arrived,
            served: all.served - ignored.served + self.taken,
            dropped: all.dropped - ignored.dropped,
        }
    }

    /// The wait that this share of all work did not exceed.
    pub(crate) fn wait(&self, share: f64) -> f64 {
        self.waits.quantile(share)
    }

    #[inline]
    pub(super) fn add(&mut self, phase: &Phase, now: f64) {
        let seconds = now - phase.start;
        if seconds <= 0.0 {
            return;
        }
        self.totals = self.totals.after(phase, now);
        self.waits.add(
            phase.wait,
            phase.at(FlowSeries::Wait, now),
            (phase.throughput + phase.drops) * seconds,
        );
        self.elasticity.add(phase.ready, pods_needed(phase.arrivals, phase.per_pod), seconds);
    }

    /// Does what [`Self::add`] would, for a phase in which nothing waits or is dropped.
    #[inline]
    pub(super) fn add_without_wait(&mut self, phase: &Phase, now: f64) {
        let seconds = now - phase.start;
        let work = phase.arrivals * seconds;
        self.totals.arrived += work;
        self.totals.served += work;
        self.waits.add_without_wait(work);
        self.elasticity.add(phase.ready, pods_needed(phase.arrivals, phase.per_pod), seconds);
    }

    pub(super) fn restart(&mut self, backlog: f64) {
        let ignored = Totals { arrived: self.totals.arrived - backlog, ..self.totals };
        *self = Self { totals: self.totals, ignored, is_past_warmup: true, ..Self::default() };
    }

    /// Counts returned work as arrived, since a job took it in the warm-up and it went uncounted.
    pub(super) fn count_from_warmup(&mut self, work: f64) {
        self.ignored.arrived -= work;
        self.taken += work;
    }
}
