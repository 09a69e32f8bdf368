//! The work that a workload's pods serve, as a fluid or as single requests.
//!
//! The two models meet the rest of the simulator in the same terms: they follow the pods, are read
//! as a [`FlowSeries`] or as [`Totals`], give their past as [`Phase`]s, and end in [`QueueStats`].

mod fluid;
mod phase;
pub(crate) mod requests;
mod stats;
mod waits;

pub(crate) use fluid::{Assignment, Fluid};
pub(crate) use phase::{FlowSeries, Phase};
use requests::Requests;
pub(crate) use stats::{Elasticity, Overdue, QueueStats, RequestStats, Totals, pods_needed};

use crate::base::Span;

/// The settings that both models have.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    /// The work that one pod does per second.
    pub(crate) per_pod: f64,
    pub(crate) timeout: Option<Span>,
    /// The most pods that can get work; any more stay idle.
    pub(crate) partitions: Option<u32>,
    /// The time for which all pods stop whenever the number of ready pods changes.
    pub(crate) resize_pause: Span,
}

/// One workload's queue and the pods' work on it.
#[expect(clippy::large_enum_variant, reason = "a box would slow the fluid")]
pub(crate) enum Server<'p> {
    Fluid(Fluid),
    Requests(Box<Requests<'p>>),
}

impl Server<'_> {
    /// The series' value at `now`, to which the server has been brought.
    pub(crate) fn value(&self, series: FlowSeries, now: f64) -> f64 {
        match self {
            Self::Fluid(fluid) => fluid.phase().at(series, now),
            Self::Requests(requests) => requests.value(series),
        }
    }

    /// The counters that a source would scrape at `now`.
    #[inline]
    pub(crate) fn totals(&self, now: f64) -> Totals {
        match self {
            Self::Fluid(fluid) => fluid.totals(now),
            Self::Requests(requests) => requests.totals(),
        }
    }

    /// The rate of `throughput` or `drops` that a fluid downstream gets.
    pub(crate) fn outflow(&self, series: FlowSeries) -> f64 {
        match self {
            Self::Fluid(fluid) => fluid.phase().line(series).0,
            Self::Requests(requests) => requests.in_last_second(series),
        }
    }

    pub(crate) fn forget_warmup(&mut self) {
        match self {
            Self::Fluid(fluid) => fluid.forget_warmup(),
            Self::Requests(requests) => requests.forget_warmup(),
        }
    }

    pub(crate) fn into_stats(self) -> QueueStats {
        match self {
            Self::Fluid(fluid) => fluid.into_stats(),
            Self::Requests(requests) => requests.into_stats(),
        }
    }

    pub(crate) fn requests(&self) -> Option<&Requests<'_>> {
        if let Self::Requests(requests) = self { Some(requests) } else { None }
    }
}
