//! From one metric's value to the replica count it asks for (`replica_calculator.go`).
//!
//! The order of the floating-point operations is the real one, and decides cases at the edges.

use super::spec::{Settings, Spec, Target};
use crate::control::Replicas;
use crate::units::Milli;

/// What the metrics API answered for one metric.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reading {
    Unavailable,
    /// One value for the whole workload: an External or Object metric.
    Total(Milli),
    /// A Pods, Resource or ContainerResource metric.
    PerPod(Samples),
}

/// A value for each pod. They are all alike, since pods share their load evenly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Samples {
    pub(crate) each: Milli,
    pub(crate) request: Option<Milli>,
    /// Pods whose sample counts.
    pub(crate) good: u32,
    /// Pods that the HPA sets aside, such as those whose CPU sample covers their start-up.
    pub(crate) set_aside: u32,
    /// Pods that have no sample.
    pub(crate) missing: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Proposal {
    pub(crate) replicas: u32,
    /// The value over its target.
    pub(crate) ratio: f64,
    pub(crate) basis: Basis,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Basis {
    Ratio,
    /// The ratio is too near to 1 to act on.
    Tolerated,
    /// Pods without a good sample were counted against the change, and cancelled it.
    UnreadyPods,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Failure {
    Unavailable,
    NoGoodPod,
    NoRequest,
}

/// The ratios that cause no scaling.
#[derive(Clone, Copy)]
pub(crate) struct Tolerance {
    pub(crate) down: f64,
    pub(crate) up: f64,
}

impl Tolerance {
    #[inline]
    pub(crate) fn of(spec: &Spec, settings: &Settings) -> Self {
        let behavior = spec.behavior.as_ref();
        Self {
            down: behavior
                .and_then(|behavior| behavior.down.tolerance)
                .unwrap_or(settings.tolerance),
            up: behavior.and_then(|behavior| behavior.up.tolerance).unwrap_or(settings.tolerance),
        }
    }

    /// Not `abs(1 - ratio) <= tolerance`, which would refuse 110/100.
    fn covers(self, ratio: f64) -> bool {
        1.0 - self.down <= ratio && ratio <= 1.0 + self.up
    }

    #[inline]
    fn judge(self, ratio: f64, if_tolerated: u32, otherwise: f64) -> Proposal {
        if self.covers(ratio) {
            Proposal { replicas: if_tolerated, ratio, basis: Basis::Tolerated }
        } else {
            Proposal { replicas: round_up(otherwise), ratio, basis: Basis::Ratio }
        }
    }
}

#[inline(always)]
pub(super) fn propose(
    target: Target,
    reading: Reading,
    replicas: Replicas,
    tolerance: Tolerance,
) -> Result<Proposal, Failure> {
    match reading {
        Reading::Unavailable => Err(Failure::Unavailable),
        Reading::Total(total) => Ok(from_total(target, total, replicas, tolerance)),
        Reading::PerPod(samples) => from_samples(target, samples, replicas.desired, tolerance),
    }
}

#[inline(always)]
fn from_total(target: Target, total: Milli, replicas: Replicas, tolerance: Tolerance) -> Proposal {
    let (value, goal) = (total.0 as f64, target.amount().0 as f64);
    if let Target::Value(_) = target {
        // Only ready pods are multiplied, so an overload can ask for fewer than are starting.
        let ratio = value / goal;
        tolerance.judge(ratio, replicas.desired, ratio * f64::from(replicas.ready))
    } else {
        // A tolerated ratio proposes the pods that exist, not the count that is desired.
        tolerance.judge(value / (goal * f64::from(replicas.pods)), replicas.pods, value / goal)
    }
}

fn from_samples(
    target: Target,
    samples: Samples,
    current: u32,
    tolerance: Tolerance,
) -> Result<Proposal, Failure> {
    let Samples { good, set_aside, missing, .. } = samples;
    if good == 0 {
        return Err(Failure::NoGoodPod);
    }
    let scale = PodScale::new(target, samples.request)?;
    let measured = i128::from(samples.each.0) * i128::from(good);
    let ratio = scale.ratio(measured, good);
    if missing == 0 && (set_aside == 0 || ratio <= 1.0) {
        return Ok(tolerance.judge(ratio, current, ratio * f64::from(good)));
    }

    // Each pod without a good sample is assumed to speak against the change.
    let (sum, pods) = if ratio > 1.0 {
        (measured, good + missing + set_aside)
    } else if ratio < 1.0 {
        (measured + scale.busy_pod() * i128::from(missing), good + missing)
    } else {
        (measured, good)
    };
    let cautious = scale.ratio(sum, pods);
    let replicas = round_up(cautious * f64::from(pods));
    let reverses = (ratio > 1.0 && cautious < 1.0) || (ratio < 1.0 && cautious > 1.0);
    let contradicts =
        (cautious > 1.0 && replicas < current) || (cautious < 1.0 && replicas > current);
    Ok(if tolerance.covers(cautious) || reverses || contradicts {
        let basis = if tolerance.covers(ratio) { Basis::Tolerated } else { Basis::UnreadyPods };
        Proposal { replicas: current, ratio, basis }
    } else {
        Proposal { replicas, ratio: cautious, basis: Basis::Ratio }
    })
}

/// What the pods' samples are held against.
#[derive(Clone, Copy)]
enum PodScale {
    Utilization { percent: i128, request: i128 },
    Average(i128),
}

impl PodScale {
    fn new(target: Target, request: Option<Milli>) -> Result<Self, Failure> {
        let Target::Utilization(percent) = target else {
            return Ok(Self::Average(target.amount().0.into()));
        };
        let request = request.filter(|request| *request > Milli::ZERO).ok_or(Failure::NoRequest)?;
        Ok(Self::Utilization { percent: percent.into(), request: request.0.into() })
    }

    /// The divisions are whole, so a utilization of 65.9% is 65%.
    fn ratio(self, sum: i128, pods: u32) -> f64 {
        let pods = i128::from(pods);
        match self {
            Self::Utilization { percent, request } => {
                (100 * sum / (pods * request)) as f64 / percent as f64
            }
            Self::Average(target) => (sum / pods) as f64 / target as f64,
        }
    }

    /// What a pod without a sample is taken to use when the others would scale down.
    fn busy_pod(self) -> i128 {
        match self {
            Self::Utilization { percent, request } => request * percent.max(100) / 100,
            Self::Average(target) => target,
        }
    }
}

/// Replica counts are 32-bit signed numbers, and a negative proposal acts like 0.
#[inline]
fn round_up(replicas: f64) -> u32 {
    // `ceil` is a library call on most processors.
    let whole = replicas as i32;
    whole.saturating_add((f64::from(whole) < replicas).into()).max(0).unsigned_abs()
}
