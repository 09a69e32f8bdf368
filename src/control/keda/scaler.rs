//! The scalers, which turn a backend's reply into a trigger's value and activity (`pkg/scalers`).

use jiff::Timestamp;

use super::spec::{Activation, Backend, OnEmpty, Partitioning, Scaler};
use super::version::Version;
use crate::base::Milli;
use crate::control::cron::Memo;

/// A metric backend's reply to one query.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reply {
    Value(f64),
    /// A successful reply with no data.
    Empty,
    Error,
    Malformed,
}

/// The trigger whose scaler could not be built, and why.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BuildError {
    pub(crate) trigger: usize,
    pub(crate) obstacle: Obstacle,
}

/// What leaves a trigger without a scaler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Obstacle {
    /// The scaler logs in when it is built, and Keystone is down.
    Keystone,
    /// The scaler connects when it is built, and its backend is down.
    Backend,
    /// Another of the object's scalers can't be built.
    OtherTrigger,
}

/// The systems that a ScaledObject's triggers query.
pub(crate) trait Backends {
    /// Builds the scalers: all of them, or none (`buildScalers`).
    fn connect(&mut self) -> Result<(), BuildError>;

    /// Queries one trigger's backend. `attempt` is 0, or 1 for the retry.
    fn query(&mut self, trigger: usize, attempt: u32) -> Reply;
}

/// The result that a scaler hands to KEDA.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Measurement {
    Value {
        value: Milli,
        active: bool,
    },
    NoMetric,
    Failed,
    /// A failure to list the metrics. It belongs to no metric, so it is not counted.
    Unlisted,
}

impl Scaler {
    #[inline(always)]
    pub(super) fn measure(
        &self,
        version: Version,
        wall_clock: impl FnOnce() -> Timestamp,
        memo: &mut Memo,
        mut query: impl FnMut(u32) -> Reply,
    ) -> (Reply, Measurement) {
        match self {
            Self::Cron { window, replicas } => {
                let active = window.contains(wall_clock(), memo);
                let value = if active { *replicas } else { version.cron_value_outside_window() };
                (Reply::Value(value), Measurement::Value { value: version.quantity(value), active })
            }
            Self::Backend(backend) => {
                let mut attempt = 0;
                loop {
                    let reply = query(attempt);
                    match backend.interpret(version, reply) {
                        Measurement::Failed | Measurement::Unlisted
                            if attempt == 0 && version.keeps_scalers() =>
                        {
                            attempt = 1
                        }
                        measurement => break (reply, measurement),
                    }
                }
            }
        }
    }
}

impl Backend {
    #[inline(always)]
    fn interpret(&self, version: Version, reply: Reply) -> Measurement {
        let measured =
            |value: f64, active| Measurement::Value { value: version.quantity(value), active };
        match (reply, self.on_empty) {
            (Reply::Error, _) if self.lists_metrics => Measurement::Unlisted,
            (Reply::Value(value), _) if !(self.zero_is_empty && value == 0.0) => {
                let value = value.min(self.ceiling);
                let reported =
                    self.partitioning.map_or(value, |partitioning| partitioning.adjust(value));
                measured(reported, self.activation.is_met_by(value))
            }
            (Reply::Error | Reply::Malformed, _) | (_, OnEmpty::Error) => Measurement::Failed,
            (_, OnEmpty::Value(value)) => measured(value, self.activation.is_met_by(value)),
            (_, OnEmpty::ActiveValue(value)) => measured(value, true),
            (_, OnEmpty::NoMetric) => Measurement::NoMetric,
        }
    }
}

impl Partitioning {
    /// The lag to report (`getTotalLag`). Integer division leaves a lag just under one more
    /// threshold uncapped, so it asks for one pod more than there are partitions.
    fn adjust(self, lag: f64) -> f64 {
        let Some(partitions) = self.partitions.map(i64::from).filter(|_| self.threshold > 0) else {
            return lag;
        };
        let (lag, threshold) = (lag as i64, self.threshold);
        let consumers = if self.evenly {
            let divisors = (1..=partitions.isqrt())
                .filter(|divisor| partitions % divisor == 0)
                .flat_map(|divisor| [divisor, partitions / divisor]);
            divisors
                .filter(|divisor| divisor.saturating_mul(threshold) >= lag)
                .min()
                .unwrap_or(partitions)
        } else if lag / threshold > partitions {
            partitions
        } else {
            return lag as f64;
        };
        consumers.saturating_mul(threshold) as f64
    }
}

impl Activation {
    pub(crate) fn is_met_by(self, value: f64) -> bool {
        match self {
            Self::Above(threshold) => value > threshold,
            Self::WholePartAbove(threshold) => value.trunc() > threshold,
            Self::AtLeast(threshold) => value >= threshold,
            Self::Always => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::control::keda::Connects;

    const TWELVE: Partitioning =
        Partitioning { partitions: Some(12), threshold: 10, evenly: false };

    #[test]
    fn a_lag_is_capped_only_from_a_whole_threshold_past_the_partitions() {
        assert_eq!([45.0, 129.0, 130.0].map(|lag| TWELVE.adjust(lag)), [45.0, 129.0, 120.0]);
    }

    #[test]
    fn an_even_distribution_asks_for_the_smallest_divisor_that_covers_the_lag() {
        let even = Partitioning { evenly: true, ..TWELVE };
        assert_eq!(
            [0.0, 20.0, 21.0, 31.0, 41.0, 61.0, 500.0].map(|lag| even.adjust(lag)),
            [10.0, 20.0, 30.0, 40.0, 60.0, 120.0, 120.0]
        );
    }

    #[test]
    fn a_scaler_that_takes_zero_for_no_data_gives_no_metric() {
        let backend = Backend {
            activation: Activation::Above(0.0),
            on_empty: OnEmpty::NoMetric,
            zero_is_empty: true,
            ceiling: f64::INFINITY,
            lists_metrics: false,
            connects: Connects::AtEachQuery,
            partitioning: None,
        };
        assert_eq!(
            [0.0, 1.0].map(|value| backend.interpret(Version::LATEST, Reply::Value(value))),
            [Measurement::NoMetric, Measurement::Value { value: Milli(1_000), active: true }]
        );
    }
}
