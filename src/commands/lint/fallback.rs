//! What a ScaledObject would do if a source failed.

use super::Notes;
use super::subject::LintedAutoscaler;
use super::trigger::Trigger;
use crate::control::hpa::Target;
use crate::control::keda::{self, Fallback, FallbackBehavior, Spec, Version};
use crate::diagnostic::wording::{counted, rounded};
use crate::diagnostic::{Location, WarningKind};
use crate::manifest::{Origin, uncovered_fallback};

pub(super) fn check(subject: &LintedAutoscaler, spec: &Spec, notes: &mut Notes) {
    let autoscaler = &subject.autoscaler;
    match (spec.fallback, &autoscaler.fallback_location) {
        _ if subject.triggers.is_empty() => {}
        (_, None) => check_absence(subject, spec, notes),
        (Some(fallback), Some(location)) if fallback.threshold.is_some() => {
            let review = Review { subject, spec: with_triggers(subject, spec), fallback, location };
            notes.0.extend(uncovered_fallback(&review.spec, location));
            review.harm(notes);
            review.reach(notes);
            review.start(notes);
        }
        // Reading it has told why it is switched off.
        (_, Some(_)) => {}
    }
}

fn check_absence(subject: &LintedAutoscaler, spec: &Spec, notes: &mut Notes) {
    // A fallback would not cover the loss of an external scaler's server.
    let Some(trigger) = subject.triggers.iter().find(|trigger| !trigger.backend.lists_metrics)
    else {
        return;
    };
    let (metric, min, max) =
        (subject.metric(trigger), subject.autoscaler.min, subject.autoscaler.max);
    let (label, version) = (metric.label(), spec.version);
    if subject.reaches_zero() && !version.polls_heed_errors() {
        let message = format!(
            "With no fallback, KEDA {version} takes an error of `{label}` for inactivity: an outage of {} removes every pod.",
            spec.cooldown
        );
        let fix = "add `fallback`, with enough replicas for the peak";
        notes.warn(WarningKind::OutageScalesToZero, &metric.location, message, fix);
    } else if subject.goes_idle() || (min < max && !spec.has_resource_trigger) {
        let message = format!(
            "There is no fallback. While `{label}` fails, nothing adds pods for it, and the count can stay as low as {}.",
            spec.idle.unwrap_or(spec.min)
        );
        let behavior = if version.has_fallback_behaviors() {
            ", behavior: currentReplicasIfHigher"
        } else {
            ""
        };
        let fix = format!(
            "add `fallback: {{failureThreshold: 3, replicas: N{behavior}}}`, with N enough for the peak"
        );
        notes.warn(WarningKind::NoFallback, &metric.location, message, fix);
    }
}

fn with_triggers(subject: &LintedAutoscaler, spec: &Spec) -> Spec {
    let triggers = subject.autoscaler.metrics.iter().filter_map(|metric| match &metric.origin {
        Origin::Trigger { scaler, cached, .. } => {
            Some(keda::Trigger { scaler: scaler.clone(), target: metric.target, cached: *cached })
        }
        _ => None,
    });
    Spec { triggers: triggers.collect(), ..spec.clone() }
}

struct Review<'a> {
    subject: &'a LintedAutoscaler<'a>,
    spec: Spec,
    fallback: Fallback,
    location: &'a Location,
}

impl Review<'_> {
    /// The ways in which it takes pods away.
    fn harm(&self, notes: &mut Notes) {
        let (Fallback { replicas, behavior, .. }, version) = (self.fallback, self.spec.version);
        let (min, max) = (self.subject.autoscaler.min, self.subject.autoscaler.max);
        let is_static = behavior == FallbackBehavior::Static;
        // A fallback that has started counts as activity, and stops the cooldown.
        let starts_in_time = version.polls_count_failures()
            && self.spec.polling_interval.times(self.failures().min(1_000).into())
                < self.spec.cooldown;
        if replicas == 0 && self.subject.reaches_zero() && !starts_in_time {
            let message = format!(
                "With `fallback.replicas: 0`, an error counts as inactivity: an outage of {} removes every pod.",
                self.spec.cooldown
            );
            notes.warn(WarningKind::OutageScalesToZero, self.location, message, "set it above 0");
        } else if is_static && replicas.max(min) < max {
            let message = format!(
                "The fallback is a fixed {replicas}, and the maximum is {max}: an outage at the peak can take away {} while the load is unknown.",
                counted(max - replicas.max(min), "pod")
            );
            let fix = match version.has_fallback_behaviors() {
                true => "set `fallback.behavior: currentReplicasIfHigher`",
                false => {
                    "raise `fallback.replicas`, or use `currentReplicasIfHigher` with KEDA 2.17 or later"
                }
            };
            notes.warn(WarningKind::FallbackShrinksFleet, self.location, message, fix);
        }
        if version.failed_poll_scales_to_fallback() && replicas > 0 && replicas != max {
            let message = format!(
                "KEDA {version} sets the count to {replicas} at the first failed poll, not after {}, and past the bounds and the HPA's rules.",
                counted(self.failures(), "failure")
            );
            notes.warn(
                WarningKind::FallbackSkipsThreshold,
                self.location,
                message,
                "use KEDA 2.17 or later",
            );
        }
        if version.polls_count_failures() && self.spec.triggers.iter().any(|trigger| trigger.cached)
        {
            let message = format!(
                "With `useCachedMetrics`, the HPA reads a cached fallback value as a success, which resets the {} in the middle of an outage.",
                counted(self.failures(), "failure")
            );
            let fix = "turn `useCachedMetrics` off, or do not alert on the Fallback condition";
            notes.warn(WarningKind::FallbackFlaps, self.location, message, fix);
        }
    }

    /// A fallback only fakes a metric, so it may not get its count.
    fn reach(&self, notes: &mut Notes) {
        let (Fallback { replicas, behavior, .. }, version) = (self.fallback, self.spec.version);
        let (min, max) = (self.subject.autoscaler.min, self.subject.autoscaler.max);
        let mut miss = |cause: String, fix: &str| {
            let message =
                format!("The fallback asks for {}, but {cause}.", counted(replicas, "replica"));
            notes.warn(WarningKind::FallbackMissesCount, self.location, message, fix);
        };
        let (may_raise, may_lower) = match behavior {
            FallbackBehavior::Static => (true, true),
            FallbackBehavior::CurrentReplicasIfHigher => (true, false),
            FallbackBehavior::CurrentReplicasIfLower => (false, true),
            FallbackBehavior::CurrentReplicas | FallbackBehavior::ScalingModifiers => {
                (false, false)
            }
        };
        if (may_raise && replicas > max) || (may_lower && (1..min).contains(&replicas)) {
            let bounds = format!("the HPA keeps the count from {min} to {max}");
            miss(bounds, "choose a count within the bounds, or widen them");
        }
        let is_cut = |target: &Target| matches!(target, Target::AverageValue(amount) if version.faked_metric(*amount, 1.0).0 + 1 < amount.0);
        if let Some(target) = self.targets().iter().find(|target| is_cut(target)) {
            let target = rounded(target.amount().as_f64());
            let cause = format!(
                "KEDA {version} drops the fraction of the target of {target}, and gets fewer"
            );
            miss(
                cause,
                "scale the metric so that its target is a whole number, or use KEDA 2.18 or later",
            );
        }
    }

    fn start(&self, notes: &mut Notes) {
        let (version, reaches_zero) = (self.spec.version, self.subject.reaches_zero());
        let has = |test: fn(&Trigger) -> bool| self.subject.triggers.iter().any(test);
        let has_value = self.targets().iter().any(|target| matches!(target, Target::Value(_)));
        let obstacles = [
            (
                reaches_zero && !version.failed_poll_scales_to_fallback() && !version.polls_count_failures(),
                format!("at zero replicas, where KEDA {version} counts no failures"),
                "use KEDA 2.19 or later, or a minimum of 1",
            ),
            (
                reaches_zero && has_value && version > Version(18),
                "while no pod is ready, as at zero: KEDA divides a Value target's fallback by the ready pods".to_owned(),
                "use AverageValue, or a minimum of 1",
            ),
            (
                has(|trigger| trigger.backend.lists_metrics),
                "while the external scaler's server is down: it lists no metric, so no failure is counted".to_owned(),
                "run that server with several replicas, and add a trigger that works without it",
            ),
            (
                has(|trigger| trigger.kind == "openstack-metric") && self.failures() > 1,
                "while Keystone is down: the scaler can't be built, and only the first failure is counted".to_owned(),
                "set `failureThreshold: 0`, or keep the minimum high enough",
            ),
        ];
        for (_, when, fix) in obstacles.into_iter().filter(|(applies, ..)| *applies) {
            let replicas = counted(self.fallback.replicas, "replica");
            let message = format!("The fallback to {replicas} can't start {when}.");
            notes.warn(WarningKind::FallbackDidNotStart, self.location, message, fix);
        }
    }

    /// How many in a row start it.
    fn failures(&self) -> u32 {
        self.fallback.threshold.unwrap_or(0) + 1
    }

    /// Those that it would fake a metric for.
    fn targets(&self) -> Vec<Target> {
        match &self.spec.modifiers {
            Some(modifiers) => vec![modifiers.target],
            None => {
                self.subject.triggers.iter().map(|each| self.subject.metric(each).target).collect()
            }
        }
    }
}
