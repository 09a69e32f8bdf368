//! What a scenario says of a workload's single requests.

use std::ops::Range;
use std::sync::Arc;

use strum::{IntoStaticStr, VariantArray};

use super::{Nanos, instant};
use crate::base::{Draws, Span, Stream, Time};

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    /// The service time of requests that bring none of their own.
    pub(crate) service_time: Option<ServiceTime>,
    /// The factor on every service time.
    pub(crate) slowness: f64,
    pub(crate) replay: Option<Replay>,
    /// The slots of each pod.
    pub(crate) concurrency: u32,
    /// The way in which a try picks the pod whose queue it joins, or `None` for one shared queue.
    pub(crate) balance: Option<Balance>,
    pub(crate) client_timeout: Option<Span>,
    pub(crate) retries: Retries,
    /// The rules of a ScaledJob's pods.
    pub(crate) jobs: Option<Jobs>,
}

/// A distribution of service times, in seconds.
#[derive(Clone, Debug)]
pub(crate) enum ServiceTime {
    Fixed(f64),
    Uniform {
        min: f64,
        max: f64,
    },
    LogNormal {
        median: f64,
        sigma: f64,
    },
    Exponential {
        mean: f64,
    },
    /// A list, never empty, from which one is drawn with equal chances.
    Samples(Vec<f64>),
}

/// The exact requests of a file.
#[derive(Clone, Debug)]
pub(crate) struct Replay {
    /// The requests, in time order.
    pub(crate) rows: Arc<[Row]>,
    /// The requests that each row stands for, on average.
    pub(crate) copies: f64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Row {
    pub(crate) time: Nanos,
    /// The request's own service time, in seconds.
    pub(crate) service: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "camelCase")]
pub(crate) enum Balance {
    /// The pod that was picked longest ago. A new pod is last in line.
    RoundRobin,
    Random,
    /// The pod that holds the fewest tries, and of those the one that was picked longest ago.
    LeastBusy,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Retries {
    /// The most tries after the first.
    pub(crate) attempts: u32,
    pub(crate) backoff: Span,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Jobs {
    /// The most messages that a job takes, one after the other.
    pub(crate) messages: u32,
    /// The time for which a job waits for a message before it exits.
    pub(crate) idle_timeout: Span,
}

impl Settings {
    /// The mean service time in seconds.
    pub(crate) fn mean_service_time(&self) -> f64 {
        let drawn = self.service_time.as_ref().map_or(0.0, ServiceTime::mean);
        let of_rows = |replay: &Replay| {
            let services = replay.rows.iter().map(|row| row.service.unwrap_or(drawn));
            services.sum::<f64>() / replay.rows.len() as f64
        };
        self.slowness * self.replay.as_ref().map_or(drawn, of_rows)
    }

    /// Whether the seed changes the requests, if none arrive as a Poisson process.
    pub(crate) fn is_random(&self) -> bool {
        let rows = self.replay.iter().flat_map(|replay| replay.rows.iter());
        let draws_service = self.replay.is_none() || { rows }.any(|row| row.service.is_none());
        self.balance == Some(Balance::Random)
            || self.replay.as_ref().is_some_and(|replay| replay.copies.fract() != 0.0)
            || draws_service && !matches!(self.service_time, Some(ServiceTime::Fixed(_)))
    }
}

impl Replay {
    /// The requests a second in this stretch.
    pub(crate) fn mean_rate(&self, during: Range<Time>) -> f64 {
        let [first, end] = [during.start, during.end]
            .map(|time| self.rows.partition_point(|row| row.time < instant(time.seconds())));
        (end - first) as f64 * self.copies / (during.end - during.start).seconds()
    }
}

impl ServiceTime {
    pub(crate) fn log_normal(median: f64, p95: f64) -> Self {
        Self::LogNormal { median, sigma: libm::log(p95 / median) / Draws::NORMAL_P95 }
    }

    pub(crate) fn mean(&self) -> f64 {
        match self {
            Self::Fixed(mean) | Self::Exponential { mean } => *mean,
            Self::Uniform { min, max } => (min + max) / 2.0,
            Self::LogNormal { median, sigma } => median * libm::exp(sigma * sigma / 2.0),
            Self::Samples(samples) => samples.iter().sum::<f64>() / samples.len() as f64,
        }
    }

    /// The service time of this request, which is the same for each of its tries.
    #[inline(always)]
    pub(super) fn draw(&self, stream: Stream, request: u64) -> f64 {
        match self {
            Self::Fixed(seconds) => *seconds,
            Self::Uniform { min, max } => min + (max - min) * stream.uniform(request),
            Self::LogNormal { median, sigma } => median * libm::exp(sigma * stream.normal(request)),
            Self::Exponential { mean } => mean * stream.exponential(request),
            Self::Samples(samples) => {
                samples[(stream.uniform(request) * samples.len() as f64) as usize]
            }
        }
    }
}
