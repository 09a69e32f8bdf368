//! A queue's series, and the stretches of time over which each is a straight line.

use strum::{IntoStaticStr, VariantArray};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "camelCase")]
pub(crate) enum FlowSeries {
    Arrivals,
    Throughput,
    Drops,
    Backlog,
    Wait,
    Utilization,
    /// The requests in service, or the work that jobs have taken, until they exit.
    InFlight,
    /// The backlog plus the work in flight.
    Unfinished,
    /// The rate of tries after a request's first. From here on, only single requests have a series.
    Retries,
    /// The rate of tries that pods hold when they are killed.
    Kills,
    /// The mean time from sending a try to finishing it, as a server measures it.
    Latency,
    /// A percentile of the time from a request's arrival to its end, as its client measures it.
    Latency50,
    Latency95,
    Latency99,
}

impl FlowSeries {
    /// The series that a fluid has.
    pub(crate) const OF_A_FLUID: &[Self] = Self::VARIANTS.split_at(Self::Retries as usize).0;

    pub(crate) fn needs_requests(self) -> bool {
        self >= Self::Retries
    }

    pub(crate) fn is_rate(self) -> bool {
        matches!(
            self,
            Self::Arrivals | Self::Throughput | Self::Drops | Self::Retries | Self::Kills
        )
    }

    pub(crate) fn is_latency(self) -> bool {
        self >= Self::Latency
    }
}

/// A stretch of time, in seconds, in which the rates are constant.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Phase {
    pub(crate) start: f64,
    pub(crate) end: f64,
    pub(crate) arrivals: f64,
    pub(crate) throughput: f64,
    pub(crate) drops: f64,
    /// The waiting work at the start of the phase.
    pub(super) backlog: f64,
    /// The age of the oldest work at the start of the phase.
    pub(super) wait: f64,
    pub(super) wait_slope: f64,
    pub(super) ready: u32,
    pub(super) per_pod: f64,
    pub(super) in_flight: f64,
    /// The jobs' throughput, on work that has already left the queue.
    pub(super) job_throughput: f64,
    /// The rest of what was counted, if this is a second of single requests. All is then level.
    pub(super) counted: Option<Counted>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Counted {
    pub(super) utilization: f64,
    pub(super) retries: f64,
    pub(super) kills: f64,
    /// The values of the latency series, in their order.
    pub(super) latencies: [f64; 4],
}

impl Phase {
    pub(crate) fn ended_at(self, end: f64) -> Self {
        Self { end, ..self }
    }

    /// The series' value at the start of the phase, and its change per second.
    #[inline]
    pub(crate) fn line(&self, series: FlowSeries) -> (f64, f64) {
        let growth = || match self.counted {
            Some(_) => 0.0,
            None => self.arrivals - self.throughput - self.drops,
        };
        match (series, &self.counted) {
            (FlowSeries::Arrivals, _) => (self.arrivals, 0.0),
            (FlowSeries::Throughput, _) => (self.throughput + self.job_throughput, 0.0),
            (FlowSeries::Drops, _) => (self.drops, 0.0),
            (FlowSeries::Backlog, _) => (self.backlog, growth()),
            (FlowSeries::Wait, _) => (self.wait, self.wait_slope),
            (FlowSeries::InFlight, _) => (self.in_flight, 0.0),
            (FlowSeries::Unfinished, _) => (self.backlog + self.in_flight, growth()),
            (FlowSeries::Utilization, None) if self.ready > 0 => {
                let capacity = f64::from(self.ready) * self.per_pod;
                ((self.throughput + self.job_throughput) / capacity, 0.0)
            }
            (_, None) => (0.0, 0.0),
            (FlowSeries::Utilization, Some(counted)) => (counted.utilization, 0.0),
            (FlowSeries::Retries, Some(counted)) => (counted.retries, 0.0),
            (FlowSeries::Kills, Some(counted)) => (counted.kills, 0.0),
            (latency, Some(counted)) => {
                (counted.latencies[latency as usize - FlowSeries::Latency as usize], 0.0)
            }
        }
    }

    #[inline]
    pub(crate) fn at(&self, series: FlowSeries, time: f64) -> f64 {
        let (value, slope) = self.line(series);
        (value + slope * (time - self.start)).max(0.0)
    }
}
