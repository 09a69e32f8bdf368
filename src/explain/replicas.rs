//! The reason why KEDA, the HPA or an operator set a count.

use super::jobs;
use crate::analysis::{Author, Cause, Count, DecisionInputs, MetricReading, Status};
use crate::base::{GaugeId, Milli};
use crate::control::hpa::{self, Basis, Policy, Step, Target};
use crate::control::keda;
use crate::control::keda::Obstacle;
use crate::diagnostic::{counted, precise, rounded};
use crate::plan::{GaugeOrigin, Generation, MetricRoute, Plan, Resource};
use crate::sim::ScaleDecision;

pub(super) fn reason(plan: &Plan, count: &Count) -> (&'static str, String) {
    match &count.author {
        Author::Operator => ("manual", "An operator set the count.".to_owned()),
        Author::Pause(_) => (
            "paused",
            "KEDA set the count that `paused-replicas` gives, whatever the bounds.".to_owned(),
        ),
        Author::Controller(inputs) => {
            let explainer = StepExplainer { plan, inputs, generation: inputs.generation(plan) };
            match inputs.decision {
                ScaleDecision::Poll(decision) => explainer.poll(decision),
                ScaleDecision::Sync(decision) => explainer.sync(decision),
                ScaleDecision::Jobs(decision) => {
                    let (code, outcome) = jobs::reason(explainer.generation, decision);
                    (code, explainer.with_readings(inputs.readings.iter(), &outcome))
                }
            }
        }
    }
}

struct StepExplainer<'a> {
    plan: &'a Plan,
    inputs: &'a DecisionInputs,
    generation: &'a Generation,
}

impl StepExplainer<'_> {
    fn poll(&self, decision: keda::Decision) -> (&'static str, String) {
        use crate::control::keda::Reason;
        let version = self.plan.controllers.keda;
        let (code, outcome): (_, &str) = match decision.reason {
            Reason::Wake => ("wake", "KEDA counts the workload as active, and wakes it."),
            Reason::WakePaused => {
                ("wake-paused", "The workload is active, but `paused-scale-out` forbids waking it.")
            }
            Reason::Active => ("active", "The workload is active, which renews its cooldown."),
            Reason::ActiveWithError => (
                "active-with-error",
                "One trigger is active, but another fails, so the cooldown is not renewed.",
            ),
            Reason::FallbackAtOnce => (
                "fallback-at-once",
                &format!(
                    "KEDA {version} sets `fallback.replicas` itself at a failed poll, whatever the threshold."
                ),
            ),
            Reason::Error => ("error", "KEDA leaves the count alone while a trigger fails."),
            Reason::CoolingDown { until, .. } => (
                "cooling-down",
                &format!("Nothing is active, and the cooldown runs until {until:#}."),
            ),
            Reason::Deactivate => {
                ("deactivate", "Nothing has been active for the whole `cooldownPeriod`.")
            }
            Reason::NeverActive => (
                "never-active",
                "Nothing has ever been active, so only `initialCooldownPeriod` applied.",
            ),
            Reason::DeactivatePaused => (
                "deactivate-paused",
                "Nothing is active, but `paused-scale-in` forbids the step down.",
            ),
            Reason::BelowMinimum => ("below-minimum", "KEDA restores `minReplicaCount`."),
            Reason::Unbuilt => ("unbuilt", "The poll does nothing at all."),
            Reason::Inactive => ("inactive", "Nothing is active, and KEDA has nothing to do."),
        };
        (code, self.with_readings(self.inputs.readings.iter(), outcome))
    }

    fn sync(&self, decision: hpa::Decision) -> (&'static str, String) {
        use crate::control::hpa::Reason;
        let hpa::Decision { from, to, wanted, .. } = decision;
        let stabilized = wanted.map_or(to, |wanted| wanted.stabilized);
        let (direction, bound) =
            if stabilized > from { ("up", "at most") } else { ("down", "no fewer than") };
        let (code, limit): (_, &str) = match decision.reason {
            Reason::AtZero if self.generation.hpa().min == 0 => {
                ("at-zero", "The HPA wakes only a workload that it took to zero itself.")
            }
            Reason::AtZero => ("at-zero", "The HPA does nothing at zero replicas."),
            Reason::OutOfBounds => (
                "out-of-bounds",
                "The count is outside the HPA's bounds, and goes straight to the nearer one.",
            ),
            Reason::SharedTarget => {
                ("shared-target", "Another HPA selects the same pods, so neither scales.")
            }
            Reason::NoMetrics => ("no-metrics", "With no metric, the HPA holds the count."),
            Reason::PartialFailure => {
                ("partial-failure", "The HPA does not scale down while a metric fails.")
            }
            Reason::Tolerance => ("tolerance", ""),
            Reason::UnreadyPods => ("unready-pods", ""),
            Reason::Metrics => ("metrics", ""),
            Reason::Window => ("window", ""),
            Reason::Doubling => (
                "doubling",
                &format!("Without a `behavior` block, one step from {from} reaches at most {to}."),
            ),
            Reason::Policy => {
                ("policy", &format!("The scaling policies allow {bound} {to} for now."))
            }
            Reason::Disabled => ("disabled", &format!("Scaling {direction} is disabled.")),
            Reason::Minimum => ("minimum", &format!("The HPA's minimum is {to}.")),
            Reason::Maximum => ("maximum", &format!("The maximum is {to}.")),
        };
        let window = match wanted.filter(|wanted| wanted.stabilized != wanted.replicas) {
            Some(wanted) if stabilized > wanted.replicas => {
                format!("The stabilization window still holds {stabilized}. ")
            }
            Some(_) => format!("The scale-up window allows only {stabilized}. "),
            None => String::new(),
        };
        // Only the metric that won and those in trouble are worth a sentence.
        let winner = wanted.map(|wanted| self.generation.metrics[wanted.metric].gauge);
        let matters =
            |each: &&MetricReading| Some(each.gauge) == winner || each.status != Status::Read;
        (code, self.with_readings(self.inputs.readings.iter().filter(matters), &(window + limit)))
    }

    fn with_readings<'s>(
        &self,
        readings: impl Iterator<Item = &'s MetricReading>,
        outcome: &str,
    ) -> String {
        let sentences: String = readings.map(|reading| self.reading(reading)).collect();
        (sentences + outcome).trim_end().to_owned()
    }

    /// Whether it is a cron trigger's 1, which up to KEDA 2.17 is its value outside the window.
    fn may_be_idle_cron(&self, reading: &MetricReading) -> bool {
        let Some(object) = self.generation.keda() else { return false };
        let mut triggers = object.triggers.iter();
        reading.value == Some(1.0)
            && object.spec.version.cron_value_outside_window() == 1.0
            && triggers.any(|trigger| trigger.gauge == reading.gauge && trigger.source.is_none())
    }

    /// Whether the trigger's query, and not KEDA, says what stands in for missing data.
    fn has_default(&self, reading: &MetricReading) -> bool {
        let Some(object) = self.generation.keda() else { return false };
        object.triggers.iter().any(|trigger| trigger.gauge == reading.gauge && trigger.has_default)
    }

    /// Whether the formula was worked out without this trigger.
    fn formula_hides_failure(&self, reading: &MetricReading) -> bool {
        let Some(object) = self.generation.keda() else { return false };
        let is_result = |each: &MetricReading| {
            Some(each.gauge) == object.composite && each.status == Status::Read
        };
        object.triggers.iter().any(|trigger| trigger.gauge == reading.gauge)
            && self.inputs.readings.iter().any(is_result)
    }

    fn reading(&self, reading: &MetricReading) -> String {
        let label = &self.plan.gauges[reading.gauge].label;
        let value = in_unit(self.plan, reading.gauge, reading.value.unwrap_or_default());
        let in_a_row = match reading.failures {
            Some(failures @ 1..) => format!(" ({} in a row)", counted(failures, "failure")),
            _ => String::new(),
        };
        let seen = match reading.status {
            Status::Read if reading.cached => format!("was {value} at the last poll"),
            Status::Read if self.may_be_idle_cron(reading) => format!(
                "is {value} (what KEDA {} reads outside the window)",
                self.plan.controllers.keda
            ),
            Status::Read => format!("is {value}"),
            Status::Empty if self.has_default(reading) => {
                format!("has no data, so its query's default answers {value}")
            }
            Status::Empty => format!("has no data, which reads as {value}"),
            Status::Faked { .. } if self.is_sum_of_triggers(reading) => {
                format!("is skipped in fallback, and the triggers add up to {value}")
            }
            Status::Faked { .. } => format!("is in fallback{in_a_row}, faked as {value}"),
            Status::Nil => format!("is in fallback{in_a_row}, and nil to the formula"),
            Status::Failed(Cause::Query) if self.formula_hides_failure(reading) => format!(
                "failed{in_a_row}, which KEDA {} hands to the formula as 0",
                self.plan.controllers.keda
            ),
            Status::Failed(Cause::Query) => format!("failed{in_a_row}"),
            Status::Failed(Cause::Unbuilt(Obstacle::Keystone)) => {
                "has no scaler, since Keystone is down, and that counts as no failure".to_owned()
            }
            Status::Failed(Cause::Unbuilt(Obstacle::Backend)) => {
                "has no scaler, since KEDA can't connect to build one, and that counts as no failure".to_owned()
            }
            Status::Failed(Cause::Unbuilt(Obstacle::OtherTrigger)) => {
                "is not read, since KEDA builds all of an object's scalers or none".to_owned()
            }
            Status::Failed(Cause::NoData) => "gave no value".to_owned(),
            Status::Failed(Cause::NoGoodPod) => "has no pod with a usable sample".to_owned(),
            Status::Failed(Cause::NoRequest) => "has no request to be a percentage of".to_owned(),
        };
        let Some((target, proposal)) = reading.judged else {
            return format!("`{label}` {seen}. ");
        };
        let effect = match proposal.basis {
            Basis::Ratio => format!("which asks for {}", proposal.replicas),
            Basis::Tolerated => {
                format!("and that ratio of {} is within the tolerance", rounded(proposal.ratio))
            }
            Basis::UnreadyPods => {
                "but the pods without a usable sample cancel any change".to_owned()
            }
        };
        format!("`{label}` {seen} against a target of {}, {effect}. ", self.target(reading, target))
    }

    fn is_sum_of_triggers(&self, reading: &MetricReading) -> bool {
        let object = self.generation.keda().filter(|keda| keda.spec.fallback_adds_triggers());
        object.is_some_and(|keda| keda.composite == Some(reading.gauge))
    }

    fn target(&self, reading: &MetricReading, target: Target) -> String {
        let unit = |amount: Milli| in_unit(self.plan, reading.gauge, amount.as_f64());
        let amount = unit(target.amount());
        let route = self.generation.target_of(reading.gauge).map(|(_, route)| route);
        match (target, route) {
            (Target::Value(_), _) => format!("{amount} with {} ready", self.inputs.replicas.ready),
            (
                Target::Utilization(percent),
                Some(MetricRoute::Usage { request: Some(request), .. }),
            ) => {
                format!("{percent}% of {} per pod", unit(request))
            }
            _ => format!("{amount} per pod"),
        }
    }
}

pub(super) fn in_unit(plan: &Plan, gauge: GaugeId, amount: f64) -> String {
    match plan.gauges[gauge].measures {
        GaugeOrigin::Usage(Resource::Cpu, _) => format!("{}m", rounded(amount * 1000.0)),
        GaugeOrigin::Usage(Resource::Memory, _) => format!("{:.0}Mi", amount / 1_048_576.0),
        GaugeOrigin::Source(_) | GaugeOrigin::Computed => precise(amount),
    }
}

/// A scaling policy in words, such as "4 pods per 15s".
pub(super) fn policy_text(Policy { step, period }: Policy) -> String {
    match step {
        Step::Pods(pods) => format!("{} per {period}", counted(pods, "pod")),
        Step::Percent(percent) => format!("{percent}% per {period}"),
    }
}
