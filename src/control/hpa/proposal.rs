//! The replica count that one metric's value asks for (`replica_calculator.go`).
//!
//! The order of the floating-point operations is the real one, and decides cases at the edges.

use super::spec::{Settings, Spec, Target};
use crate::base::{Milli, ceil};
use crate::control::Replicas;

/// The metrics API's answer for one metric.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reading {
    Unavailable,
    /// One value for the whole workload: an External or Object metric.
    Total(Milli),
    /// A value for each pod: a Pods, Resource or ContainerResource metric.
    PerPod(Samples),
}

/// The pods' samples of one metric. All are equal, since pods share their load evenly.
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
    /// The metric's value divided by its target.
    pub(crate) ratio: f64,
    pub(crate) basis: Basis,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub(crate) enum Basis {
    Ratio,
    /// The ratio is too near to 1 to act on.
    Tolerated,
    /// Pods without a good sample were counted against the change, and cancelled it.
    UnreadyPods,
}

// A failure is as wide as the ratio that it overlays in a `Result`, to avoid a byte-by-byte copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u64)]
pub(crate) enum Failure {
    Unavailable,
    NoGoodPod,
    NoRequest,
}

/// The band of ratios around 1 that causes no scaling.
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

    /// Whether `ratio` is in the band. `abs(1 - ratio) <= tolerance` would wrongly refuse 110/100.
    fn covers(self, ratio: f64) -> bool {
        1.0 - self.down <= ratio && ratio <= 1.0 + self.up
    }

    #[inline]
    fn propose(self, ratio: f64, if_tolerated: u32, otherwise: f64) -> Proposal {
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
    if replicas.desired == 0 {
        // With no pods to compare with, there is no tolerance, and both types divide by the target.
        Proposal { replicas: round_up(value / goal), ratio: value / goal, basis: Basis::Ratio }
    } else if let Target::Value(_) = target {
        // Only ready pods are multiplied, so an overload can ask for fewer than are starting.
        let ratio = value / goal;
        tolerance.propose(ratio, replicas.desired, ratio * f64::from(replicas.ready))
    } else {
        // A tolerated ratio proposes the pods that exist, not the count that is desired.
        tolerance.propose(value / (goal * f64::from(replicas.pods)), replicas.pods, value / goal)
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
    let goal = PodTarget::new(target, samples.request)?;
    let measured = i128::from(samples.each.0) * i128::from(good);
    let ratio = goal.ratio(measured, good);
    if missing == 0 && (set_aside == 0 || ratio <= 1.0) {
        return Ok(tolerance.propose(ratio, current, ratio * f64::from(good)));
    }

    // Each pod without a good sample is assumed to count against the change.
    let (sum, pods) = if ratio > 1.0 {
        (measured, good + missing + set_aside)
    } else if ratio < 1.0 {
        (measured + goal.assumed_usage() * i128::from(missing), good + missing)
    } else {
        (measured, good)
    };
    let adjusted = goal.ratio(sum, pods);
    let replicas = round_up(adjusted * f64::from(pods));
    let reverses = (ratio > 1.0 && adjusted < 1.0) || (ratio < 1.0 && adjusted > 1.0);
    let contradicts =
        (adjusted > 1.0 && replicas < current) || (adjusted < 1.0 && replicas > current);
    Ok(if tolerance.covers(adjusted) || reverses || contradicts {
        let basis = if tolerance.covers(ratio) { Basis::Tolerated } else { Basis::UnreadyPods };
        Proposal { replicas: current, ratio, basis }
    } else {
        Proposal { replicas, ratio: adjusted, basis: Basis::Ratio }
    })
}

/// The target that the pods' samples are compared with.
#[derive(Clone, Copy)]
enum PodTarget {
    Utilization { percent: i128, request: i128 },
    Average(i128),
}

impl PodTarget {
    fn new(target: Target, request: Option<Milli>) -> Result<Self, Failure> {
        let Target::Utilization(percent) = target else {
            return Ok(Self::Average(target.amount().0.into()));
        };
        let request = request.filter(|request| *request > Milli::ZERO).ok_or(Failure::NoRequest)?;
        Ok(Self::Utilization { percent: percent.into(), request: request.0.into() })
    }

    /// The pods' mean over the target. Integer division makes a utilization of 65.9% into 65%.
    fn ratio(self, sum: i128, pods: u32) -> f64 {
        let pods = i128::from(pods);
        match self {
            Self::Utilization { percent, request } => {
                (100 * sum / (pods * request)) as f64 / percent as f64
            }
            Self::Average(target) => (sum / pods) as f64 / target as f64,
        }
    }

    /// The usage assumed for a pod without a sample when the others would scale down.
    fn assumed_usage(self) -> i128 {
        match self {
            Self::Utilization { percent, request } => request * percent.max(100) / 100,
            Self::Average(target) => target,
        }
    }
}

/// Rounds up to a replica count, which is a 32-bit signed number. A negative one acts like 0.
#[inline]
fn round_up(replicas: f64) -> u32 {
    (ceil(replicas.max(0.0)) as i32).unsigned_abs()
}

#[cfg(test)]
mod tests {
    use super::*;

    const AVERAGE: Target = Target::AverageValue(Milli(100));
    const HALF_THE_REQUEST: Target = Target::Utilization(50);

    /// The proposal for pods that each request 100. `counts` is good, set-aside and missing pods.
    fn proposed(target: Target, each: i64, counts: [u32; 3], current: u32) -> (u32, Basis) {
        let [good, set_aside, missing] = counts;
        let samples =
            Samples { each: Milli(each), request: Some(Milli(100)), good, set_aside, missing };
        let tolerance = Tolerance { down: 0.1, up: 0.1 };
        let proposal = from_samples(target, samples, current, tolerance).unwrap();
        (proposal.replicas, proposal.basis)
    }

    #[test]
    fn with_every_sample_good_an_overload_can_ask_for_fewer_than_are_desired() {
        assert_eq!(proposed(AVERAGE, 200, [2, 0, 0], 10), (4, Basis::Ratio));
    }

    #[test]
    fn missing_pods_count_as_on_target_in_a_scale_down() {
        // (2 * 50 + 100) div 3 is 66, and 3 * 0.66 rounds up to 2.
        assert_eq!(proposed(AVERAGE, 50, [2, 0, 1], 3), (2, Basis::Ratio));
    }

    #[test]
    fn assumed_samples_never_turn_the_direction_round() {
        // Two idle pods take 1.5 to 0.75, and two at their full request take 0.8 to 1.4.
        assert_eq!(proposed(AVERAGE, 150, [2, 2, 0], 4), (4, Basis::UnreadyPods));
        assert_eq!(proposed(AVERAGE, 150, [2, 0, 2], 4), (4, Basis::UnreadyPods));
        assert_eq!(proposed(HALF_THE_REQUEST, 40, [2, 0, 2], 4), (4, Basis::UnreadyPods));
    }

    #[test]
    fn nothing_is_assumed_when_the_good_pods_are_exactly_on_target() {
        assert_eq!(proposed(HALF_THE_REQUEST, 50, [2, 0, 2], 4), (4, Basis::Tolerated));
    }

    #[test]
    fn a_proposal_that_moves_against_its_ratio_is_dropped() {
        // Both come to 6: 3 pods at a ratio of 2, and 10 pods at 0.6.
        assert_eq!(proposed(AVERAGE, 300, [2, 0, 1], 7), (7, Basis::UnreadyPods));
        assert_eq!(proposed(AVERAGE, 300, [2, 0, 1], 6), (6, Basis::Ratio));
        assert_eq!(proposed(AVERAGE, 50, [8, 0, 2], 5), (5, Basis::UnreadyPods));
        assert_eq!(proposed(AVERAGE, 50, [8, 0, 2], 6), (6, Basis::Ratio));
    }
}
