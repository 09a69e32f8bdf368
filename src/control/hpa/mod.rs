//! The Horizontal Pod Autoscaler (`reconcileAutoscaler` in `horizontal.go`).

mod history;
mod holds;
mod policy;
mod proposal;
mod repeat;
mod spec;

use std::cmp::Ordering;

use super::Replicas;
use crate::base::{Span, Time};
use history::Recommendations;
pub(crate) use holds::{Allowance, Holds, WindowHold};
use policy::RateLimiter;
pub(crate) use proposal::Tolerance;
pub(crate) use proposal::{Basis, Failure, Proposal, Reading, Samples};
pub(crate) use spec::{Behavior, Policy, Rules, Select, Settings, Spec, Step, Target};

/// The time that a CPU sample covers. A pod that turned ready within it is set aside.
pub(crate) const CPU_SAMPLE_WINDOW: Span = Span::from_seconds(15);
/// The age from which a pod is never set aside for its CPU sample.
pub(crate) const CPU_INITIALIZATION_PERIOD: Span = Span::from_seconds(300);

/// The inputs of one sync.
#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a> {
    pub(crate) spec: &'a Spec,
    pub(crate) settings: &'a Settings,
    pub(crate) now: Time,
    pub(crate) replicas: Replicas,
    /// Whether another HPA selects the same pods.
    pub(crate) shared_target: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Decision {
    pub(crate) from: u32,
    pub(crate) to: u32,
    pub(crate) reason: Reason,
    /// The count that the metrics asked for, or `None` if no metric gave a proposal.
    pub(crate) wanted: Option<Wanted>,
    /// Whether the scaling overwrote a scale event that a policy was still counting.
    pub(crate) overwrote_event: bool,
}

/// The largest of the metrics' proposals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Wanted {
    pub(crate) replicas: u32,
    pub(crate) metric: usize,
    /// The count after the stabilization windows.
    pub(crate) stabilized: u32,
}

/// The last rule that shaped a sync's decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    /// The HPA leaves a workload at zero alone, unless it may scale from there.
    AtZero,
    /// The count was outside the bounds, and goes straight to the nearer one.
    OutOfBounds,
    /// Two HPAs that select the same pods both stop (`AmbiguousSelector`).
    SharedTarget,
    NoMetrics,
    /// A metric failed, which forbids scaling down on the others.
    PartialFailure,
    Tolerance,
    UnreadyPods,
    /// The count is what the metrics ask for.
    Metrics,
    Window,
    /// The limit without a `behavior` block: one sync may reach twice the count, or 4.
    Doubling,
    Policy,
    Disabled,
    Minimum,
    Maximum,
}

/// One metric's reading at one sync, and the count that it proposes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MetricResult {
    pub(crate) reading: Reading,
    pub(crate) proposal: Result<Proposal, Failure>,
}

/// The state that one HPA keeps between syncs.
#[derive(Clone, Debug, Default)]
pub(crate) struct Hpa {
    recommendations: Recommendations,
    limiter: RateLimiter,
    findings: Vec<MetricResult>,
    /// The `ScaledToZero` condition: whether its own last scaling was to zero.
    scaled_to_zero: bool,
}

impl Hpa {
    /// Runs one sync. `read` queries a metric, and is not called when the real HPA would not ask.
    #[inline(always)]
    pub(crate) fn sync(&mut self, inputs: Inputs, read: impl FnMut(usize) -> Reading) -> Decision {
        let Inputs { spec, now, replicas: Replicas { desired: from, .. }, .. } = inputs;
        if self.recommendations.is_empty() {
            // The count found at the first sync holds off a scale-down for one window.
            self.recommendations.add(now, from, Span::ZERO, Span::ZERO);
        }
        self.findings.clear();
        let bounded = from.clamp(spec.min, spec.max);
        let (to, reason, wanted) = if from == 0 && !self.can_wake(inputs) {
            (from, Reason::AtZero, None)
        } else if bounded != from && from != 0 {
            (bounded, Reason::OutOfBounds, None)
        } else if inputs.shared_target {
            (from, Reason::SharedTarget, None)
        } else {
            self.measure(inputs, read);
            self.follow_metrics(inputs)
        };
        if to != from {
            self.scaled_to_zero = to == 0;
        }
        let overwrote_event = to != from
            && spec
                .behavior
                .as_ref()
                .is_some_and(|behavior| self.limiter.record(behavior, now, from, to));
        Decision { from, to, reason, wanted, overwrote_event }
    }

    fn can_wake(&self, Inputs { spec, settings, .. }: Inputs) -> bool {
        if settings.records_scaling_to_zero { self.scaled_to_zero } else { spec.min == 0 }
    }

    /// The metrics of the last sync, in the spec's order; none if it made no query.
    pub(crate) fn findings(&self) -> &[MetricResult] {
        &self.findings
    }

    #[inline(always)]
    fn measure(&mut self, inputs: Inputs, mut read: impl FnMut(usize) -> Reading) {
        let Inputs { spec, settings, replicas, .. } = inputs;
        let tolerance = Tolerance::of(spec, settings);
        for (index, &target) in spec.targets.iter().enumerate() {
            let reading = read(index);
            let proposal = proposal::propose(target, reading, replicas, tolerance);
            self.findings.push(MetricResult { reading, proposal });
        }
    }

    #[inline(always)]
    fn follow_metrics(&mut self, inputs: Inputs) -> (u32, Reason, Option<Wanted>) {
        let from = inputs.replicas.desired;
        let Some((metric, proposal)) = self.largest_proposal() else {
            return (from, Reason::NoMetrics, None);
        };
        let replicas = proposal.replicas;
        if replicas < from && self.findings.iter().any(|finding| finding.proposal.is_err()) {
            // Nothing is stored, so an outage empties the windows.
            return (
                from,
                Reason::PartialFailure,
                Some(Wanted { replicas, metric, stabilized: replicas }),
            );
        }
        let stabilized = self.stabilize(inputs, replicas);
        let (to, limit) = match self.limit(inputs, stabilized) {
            // The minimum was raised while the HPA held the workload at zero.
            (to, _) if to < inputs.spec.min => (inputs.spec.min, Some(Reason::Minimum)),
            limited => limited,
        };
        let reason = limit.unwrap_or(match proposal.basis {
            _ if stabilized != replicas => Reason::Window,
            Basis::Ratio => Reason::Metrics,
            Basis::Tolerated => Reason::Tolerance,
            Basis::UnreadyPods => Reason::UnreadyPods,
        });
        (to, reason, Some(Wanted { replicas, metric, stabilized }))
    }

    #[inline(always)]
    fn largest_proposal(&self) -> Option<(usize, Proposal)> {
        let findings = self.findings.iter().enumerate();
        findings
            .filter_map(|(index, finding)| Some((index, finding.proposal.ok()?)))
            .reduce(|best, other| if other.1.replicas > best.1.replicas { other } else { best })
    }

    #[inline(always)]
    fn stabilize(&mut self, inputs: Inputs, wanted: u32) -> u32 {
        let Inputs { spec, settings, now, replicas, .. } = inputs;
        let (up, down) = match &spec.behavior {
            Some(Behavior { up, down }) => (up.window, down.window),
            None => (Span::ZERO, settings.downscale_stabilization),
        };
        let (lowest, highest) = self.recommendations.add(now, wanted, up, down);
        // Without a `behavior` the window's peak drives scaling up too, so the count climbs after
        // a spike has gone.
        if spec.behavior.is_some() { replicas.desired.clamp(lowest, highest) } else { highest }
    }

    /// Moves towards `goal` as far as rate limits and bounds allow, and names what held it back.
    #[inline(always)]
    fn limit(&self, inputs: Inputs, goal: u32) -> (u32, Option<Reason>) {
        let Inputs { spec, now, replicas: Replicas { desired: from, .. }, .. } = inputs;
        let by = |rules: &Rules| {
            if rules.select == Select::Disabled { Reason::Disabled } else { Reason::Policy }
        };
        match (goal.cmp(&from), &spec.behavior) {
            (Ordering::Equal, _) => (goal, None),
            (Ordering::Greater, behavior) => {
                let rate = match behavior {
                    Some(Behavior { up, .. }) => (self.limiter.highest(up, now, from), by(up)),
                    None => (from.saturating_mul(2).max(4), Reason::Doubling),
                };
                let (ceiling, reason) =
                    if rate.0 < spec.max { rate } else { (spec.max, Reason::Maximum) };
                (goal.min(ceiling), (goal > ceiling).then_some(reason))
            }
            (Ordering::Less, behavior) => {
                let rate = behavior
                    .as_ref()
                    .map(|Behavior { down, .. }| (self.limiter.lowest(down, now, from), by(down)));
                let (floor, reason) =
                    rate.filter(|rate| rate.0 > spec.min).unwrap_or((spec.min, Reason::Minimum));
                (goal.max(floor), (goal < floor).then_some(reason))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Milli;

    /// The first sync of 4 pods, with a minimum of 2 and no `behavior` block.
    fn first_sync(wanted: i64, window: Span) -> (u32, Reason) {
        let targets = vec![Target::AverageValue(Milli::from_whole(1))];
        let inputs = Inputs {
            spec: &Spec { min: 2, max: 20, targets, behavior: None },
            settings: &Settings { downscale_stabilization: window, ..Settings::default() },
            now: Time::START,
            replicas: Replicas { desired: 4, pods: 4, ready: 4, pending: 0 },
            shared_target: false,
        };
        let decision = Hpa::default().sync(inputs, |_| Reading::Total(Milli::from_whole(wanted)));
        (decision.to, decision.reason)
    }

    #[test]
    fn a_limit_is_named_only_when_it_holds_the_count_back() {
        assert_eq!(first_sync(8, Span::ZERO), (8, Reason::Metrics));
        assert_eq!(first_sync(9, Span::ZERO), (8, Reason::Doubling));
        assert_eq!(first_sync(2, Span::ZERO), (2, Reason::Metrics));
        assert_eq!(first_sync(1, Span::ZERO), (2, Reason::Minimum));
        assert_eq!(first_sync(2, Span::from_seconds(300)), (4, Reason::Window));
    }
}
