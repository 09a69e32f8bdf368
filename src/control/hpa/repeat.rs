//! The syncs that would only repeat the last, which the simulator may skip.
//!
//! A sync depends on its metrics only through the counts that they propose. So while the pods and
//! those counts stay the same, it decides the same, until a recommendation leaves a window. All here
//! is about the last sync, and takes its inputs.

use super::proposal::{Basis, Reading, Samples, Tolerance};
use super::spec::Target;
use super::{Decision, Hpa, Inputs, MetricResult, Reason};
use crate::base::{Band, Ticks, Time};

/// The share by which a band stays clear of its edges, which is far above any rounding error.
const MARGIN: f64 = 1e-9;

impl Hpa {
    /// The time from which a sync could depart from `decision`, though its proposals were the same.
    #[inline]
    pub(crate) fn repeats_until(&self, decision: Decision) -> Time {
        let has_failure = self.findings.iter().any(|finding| finding.proposal.is_err());
        // A policy's allowance grows as its scale events age.
        if decision.to != decision.from || decision.reason == Reason::Policy || has_failure {
            Time::START
        } else if self.findings.is_empty() {
            Time::NEVER
        } else {
            self.recommendations.next_expiry()
        }
    }

    /// Some readings of a metric that are sure to propose the same count: totals, or each pod's
    /// sample. The band may be empty.
    pub(crate) fn band(&self, inputs: Inputs, metric: usize) -> Band {
        let MetricResult { reading, proposal: Ok(proposal) } = self.findings[metric] else {
            return Band::EMPTY;
        };
        let Some(Scale { on_target, pods, step }) = Scale::of(inputs, metric, reading) else {
            return Band::EMPTY;
        };
        let Tolerance { down, up } = Tolerance::of(inputs.spec, inputs.settings);
        let count = f64::from(proposal.replicas);
        let (low, high) = ((count - 1.0) / pods, count / pods);
        let (low, high) = match proposal.basis {
            Basis::Ratio if inputs.replicas.desired == 0 => (low, high),
            Basis::Ratio if proposal.ratio < 1.0 => (low, high.min(1.0 - down)),
            Basis::Ratio => (low.max(1.0 + up), high),
            Basis::Tolerated => (1.0 - down, 1.0 + up),
            Basis::UnreadyPods => return Band::EMPTY,
        };
        Band {
            low: low.max(0.0) * on_target * (1.0 + MARGIN) + step,
            high: high * on_target * (1.0 - MARGIN),
        }
    }

    /// Remembers what syncs at these ticks would have, had each repeated the last.
    #[inline(always)]
    pub(crate) fn repeat(&mut self, syncs: Ticks) {
        if !self.findings.is_empty() {
            self.recommendations.repeat(syncs);
        }
    }
}

/// The way in which a reading becomes a count, where the one is in proportion to the other.
struct Scale {
    /// The reading that gives a ratio of 1.
    on_target: f64,
    /// The number that the ratio is multiplied by.
    pods: f64,
    /// The most of a reading that is lost when it is cut to a whole percentage.
    step: f64,
}

impl Scale {
    fn of(Inputs { spec, replicas, .. }: Inputs, metric: usize, reading: Reading) -> Option<Self> {
        let target = spec.targets[metric];
        let goal = target.amount().as_f64();
        let (on_target, pods, step) = match (reading, target) {
            (Reading::Total(_), _) if replicas.desired == 0 => (goal, 1, 0.0),
            (Reading::Total(_), Target::Value(_)) => (goal, replicas.ready, 0.0),
            (Reading::Total(_), _) => (goal * f64::from(replicas.pods), replicas.pods, 0.0),
            (Reading::PerPod(Samples { good, request, missing: 0, set_aside: 0, .. }), _) => {
                match target {
                    _ if replicas.desired == 0 => return None,
                    Target::Utilization(_) => {
                        let percent = request?.as_f64() / 100.0;
                        (goal * percent, good, percent)
                    }
                    Target::Value(_) | Target::AverageValue(_) => (goal, good, 0.0),
                }
            }
            (Reading::PerPod(_) | Reading::Unavailable, _) => return None,
        };
        (pods > 0).then(|| Self { on_target, pods: pods.into(), step })
    }
}
