//! A queue's running statistics: its totals of work, its waits and its elasticity.

use super::waits::Waits;
use super::{FlowSeries, Phase};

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
pub(crate) fn pods_needed(arrivals: f64, per_pod: f64) -> f64 {
    (arrivals / per_pod * (1.0 - 1e-12)).ceil()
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
        let needed = pods_needed(phase.arrivals, phase.per_pod);
        let (spare, elasticity) = (f64::from(phase.ready) - needed, &mut self.elasticity);
        if spare > 0.0 {
            elasticity.spare_pod_seconds += spare * seconds;
            elasticity.seconds_spare += seconds;
        } else if spare < 0.0 {
            elasticity.missing_pod_seconds -= spare * seconds;
            elasticity.seconds_short += seconds;
        }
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
