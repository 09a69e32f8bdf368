//! KEDA's quirks, most of which show when a source fails.

use super::{Context, fallback_count, paths};
use crate::analysis::metric_reading::{Cause, MetricReading, Status};
use crate::base::Time;
use crate::control::hpa::Target;
use crate::control::keda::{self, Answer, Obstacle, Reason, Version};
use crate::diagnostic::{Fix, Location, WarningKind, counted, fixes, rounded};
use crate::plan::KedaObject;
use crate::sim::{ScaleDecision, Step};

#[derive(Default)]
pub(super) struct Detector {
    has_fallen_back: bool,
    has_been_unbuilt: bool,
    /// Whether a poll has set the fallback's count in this outage. It holds while nothing is built.
    holds_fallback_count: bool,
    /// The failure that came nearest to starting the fallback.
    nearest_miss: Option<Miss>,
    count: fallback_count::Detector,
}

struct Miss {
    time: Time,
    failures: u32,
    threshold: u32,
    /// Whether starting the fallback would have taken pods away, and a behavior can prevent that.
    would_shrink: bool,
    location: Location,
}

impl Detector {
    pub(super) fn step(
        &mut self,
        context: &mut Context,
        step: &Step,
        object: &KedaObject,
        readings: &[MetricReading],
    ) {
        let location = object.fallback_location.as_ref().unwrap_or(&step.generation.location);
        // Only a version that hands the formula a 0 for a failed trigger has a result beside one.
        let is_hidden = matches!(step.composite, Some(Answer::Value(_)));
        // The triggers' readings come first, in order.
        for (trigger, reading) in readings.iter().take(step.triggers.len()).enumerate() {
            match reading.status {
                Status::Read => self.holds_fallback_count = false,
                Status::Empty => empty_reply(context, object, trigger, reading),
                Status::Failed(Cause::Unbuilt(Obstacle::OtherTrigger)) => {}
                Status::Failed(Cause::Unbuilt(_))
                    if self.has_been_unbuilt || self.holds_fallback_count => {}
                Status::Failed(Cause::Unbuilt(obstacle)) => {
                    self.has_been_unbuilt = true;
                    unbuilt(context, step, object, (reading, obstacle), location)
                }
                // The count of failures goes on, so a fallback soon takes over.
                Status::Failed(Cause::Query) if is_hidden && object.spec.threshold().is_none() => {
                    hidden_failure(context, step, object, reading)
                }
                Status::Failed(Cause::Query) => {
                    self.failure(context, step, object, trigger, reading, location)
                }
                Status::Failed(_) => {}
                Status::Faked { .. } | Status::Nil => {
                    self.has_fallen_back = true;
                    let is_poll = matches!(step.decision, ScaleDecision::Poll(_));
                    if is_poll && object.spec.triggers[trigger].cached {
                        cached_fallback(context, reading);
                    }
                }
            }
        }
        if step.is_keda_unreachable && object.spec.fallback.is_some() {
            let now = context.now;
            context.warn(WarningKind::FallbackDidNotStart, location, |name| {
                let message = format!("At {now:#}, the HPA of {name} could not reach KEDA. A fallback is a value that KEDA answers with, so it can't help, and the count froze.");
                (message, "run KEDA with several replicas, and add a CPU trigger, which the HPA reads without it")
            });
        }
        match step.decision {
            ScaleDecision::Poll(decision) => {
                self.holds_fallback_count |= decision.reason == Reason::FallbackAtOnce;
                self.has_fallen_back |= self.holds_fallback_count;
                poll(context, decision, object, location, &step.generation.location);
                self.count.poll(context, decision, &object.spec, location);
            }
            ScaleDecision::Sync(decision) => {
                self.count.sync(context, step, decision, readings, location)
            }
            ScaleDecision::Jobs(_) => {}
        }
    }

    fn failure(
        &mut self,
        context: &mut Context,
        step: &Step,
        object: &KedaObject,
        trigger: usize,
        reading: &MetricReading,
        location: &Location,
    ) {
        let (now, plan, spec) = (context.now, context.plan, &object.spec);
        let label = &plan.gauges[reading.gauge].label;
        if spec.fallback.is_none() {
            return context.warn(WarningKind::NoFallback, location, |name| {
                let message = format!("At {now:#}, `{label}` failed with {name} at {}, and there is no fallback: nothing adds pods for it until the source is back.", counted(step.replicas.desired, "replica"));
                (message, add_fallback(object))
            });
        }
        let Some(threshold) = spec.threshold().filter(|_| spec.fallback_covers(trigger)) else {
            return;
        };
        let Some(failures) = reading.failures else { return };
        let is_poll = matches!(step.decision, ScaleDecision::Poll(_));
        let is_counted = !is_poll || spec.version.polls_count_failures();
        let own = &spec.triggers[trigger];
        let target = spec.modifiers.as_ref().map_or(own.target, |modifiers| modifiers.target);
        let is_unlisted = own.scaler.is_external();
        let mut obstacle = |cause: &str, fix: &dyn Fn() -> Fix| {
            context.warn(WarningKind::FallbackDidNotStart, location, |name| {
                let message = format!("At {now:#}, `{label}` failed and the fallback of {name} could not start: {cause}.");
                (message, fix().without_idle(spec.idle))
            });
        };
        if is_counted && failures == 0 && is_unlisted {
            let cause = "an external scaler that is down lists no metric, so no failure is counted";
            obstacle(cause, &fixes::outlast_external_scaler);
        } else if is_counted && failures > threshold && matches!(target, Target::Value(_)) {
            let metric = || paths::of_gauge(plan, object.composite.unwrap_or(reading.gauge));
            let cause = "a Value target can't be faked without a ready pod";
            obstacle(cause, &|| fixes::fall_back_without_pods(&metric(), spec.min));
        } else if !is_counted
            && step.decision.counts() == (0, 0)
            && spec.fallback.is_some_and(|fallback| fallback.replicas > 0)
        {
            let cause =
                "in this version only the HPA's queries count, and at zero replicas it makes none";
            obstacle(cause, &|| fixes::count_failures_at_zero(spec.min));
        } else if self.nearest_miss.as_ref().is_none_or(|miss| failures > miss.failures) {
            let would_shrink = spec.version.has_fallback_behaviors()
                && spec.fallback.is_some_and(|fallback| fallback.can_shrink(step.replicas.desired));
            self.nearest_miss = Some(Miss {
                time: now,
                failures,
                threshold,
                would_shrink,
                location: location.clone(),
            });
        }
    }

    pub(super) fn finish(&self, context: &mut Context) {
        let miss = self.nearest_miss.as_ref().filter(|_| !self.has_fallen_back);
        let Some(Miss { time, failures, threshold, would_shrink, location }) = miss else { return };
        let polls_count = context.plan.controllers.keda.polls_count_failures();
        context.warn(WarningKind::FallbackDidNotStart, location, |name| {
            let message = format!("The fallback of {name} never started. It takes {} in a row, one more than `failureThreshold`; the most counted was {failures}, at {time:#}.", counted(threshold + 1, "failure"));
            let lower = failures.saturating_sub(1);
            let behavior = if *would_shrink { " and `behavior: currentReplicasIfHigher`" } else { "" };
            let words = format!("set `failureThreshold: {lower}`{behavior} if outages like these should start it");
            // Only a poll met the outage, and an earlier KEDA does not count that.
            let fix = Fix::edit(words, fixes::FAILURE_THRESHOLD, lower).needing_keda("2.19", *failures == 0 && !polls_count);
            (message, if *would_shrink { fix.and(fixes::FALLBACK_BEHAVIOR, "currentReplicasIfHigher") } else { fix })
        });
    }
}

fn add_fallback(object: &KedaObject) -> Fix {
    let version = object.spec.version;
    let has_behaviors = version.has_fallback_behaviors();
    match object.may_fail_to_build() {
        true => fixes::add_immediate_fallback(has_behaviors, version.can_fall_back_at_once()),
        false => fixes::add_fallback(has_behaviors),
    }
}

/// Warns of a scaler that can't be built. That explains more than the failure that came before it,
/// so this warning replaces that one's.
fn unbuilt(
    context: &mut Context,
    step: &Step,
    object: &KedaObject,
    (reading, obstacle): (&MetricReading, Obstacle),
    location: &Location,
) {
    let (now, spec) = (context.now, &object.spec);
    let label = &context.plan.gauges[reading.gauge].label;
    let what = if obstacle == Obstacle::Keystone { "Keystone" } else { "its backend" };
    let others = match spec.triggers.len() {
        1 => "",
        _ => " It reads none of the object's other triggers either, apart from CPU and memory.",
    };
    if spec.fallback.is_none() {
        context.forget(WarningKind::NoFallback);
        context.warn(WarningKind::NoFallback, location, |name| {
            let message = format!("At {now:#}, `{label}` failed with {name} at {}, and there is no fallback: while {what} is down, KEDA can't build the scaler.{others}", counted(step.replicas.desired, "replica"));
            (message, add_fallback(object))
        });
    } else if let Some(threshold) = spec.threshold() {
        let outcome = match reading.failures > Some(threshold) {
            true => "stopped",
            false => "could not start",
        };
        context.forget(WarningKind::FallbackDidNotStart);
        context.warn(WarningKind::FallbackDidNotStart, location, |name| {
            let message = format!("At {now:#}, `{label}` failed and the fallback of {name} {outcome}: while {what} is down KEDA can't build the scaler, and counts no further failure.{others}");
            // An outage that begins while the scalers are unbuilt has no first failure.
            let fix = fixes::fall_back_at_once(threshold, spec.version.can_fall_back_at_once());
            (message, fix.relieving().without_idle(spec.idle))
        });
    }
}

/// Warns if the HPA goes by a formula that lacks one of its triggers.
fn hidden_failure(
    context: &mut Context,
    step: &Step,
    object: &KedaObject,
    reading: &MetricReading,
) {
    let (now, version) = (context.now, object.spec.version);
    let gauge = &context.plan.gauges[reading.gauge];
    if let ScaleDecision::Sync(_) = step.decision {
        context.warn(WarningKind::FormulaHidesFailure, &gauge.location, |name| {
            let message = format!("At {now:#}, `{}` failed, and KEDA {version} handed it to the formula as 0. The HPA of {name} took the result for a healthy one, and scales on it.", gauge.label);
            (message, fixes::fail_the_formula())
        });
    }
}

fn empty_reply(
    context: &mut Context,
    object: &KedaObject,
    trigger: usize,
    reading: &MetricReading,
) {
    let (now, plan) = (context.now, context.plan);
    let gauge = &plan.gauges[reading.gauge];
    context.warn(WarningKind::EmptyReadsAsZero, &gauge.location, |name| {
        let value = rounded(reading.value.unwrap_or_default());
        let message = format!("At {now:#}, `{}` got a reply with no data and took it for a healthy {value}. {name} scales on that, and no fallback starts.", gauge.label);
        let fix = object.triggers[trigger].strict_fix.clone();
        (message, fix.unwrap_or_else(|| fixes::outlast_empty_reply(true).without_idle(object.spec.idle)))
    });
}

fn cached_fallback(context: &mut Context, reading: &MetricReading) {
    let (now, plan) = (context.now, context.plan);
    let gauge = &plan.gauges[reading.gauge];
    context.warn(WarningKind::FallbackFlaps, &gauge.location, |name| {
        let message = format!("At {now:#}, a poll cached the fallback value of `{}`. The HPA of {name} can read that as a success, which resets the failures in the middle of the outage.", gauge.label);
        (message, fixes::stop_caching(&paths::of_gauge(plan, reading.gauge)))
    });
}

fn poll(
    context: &mut Context,
    decision: keda::Decision,
    object: &KedaObject,
    fallback: &Location,
    start: &Location,
) {
    let (now, version) = (context.now, context.plan.controllers.keda);
    let keda::Decision { from, to, reason, found } = decision;
    match reason {
        Reason::Deactivate | Reason::NeverActive if found.error => context.warn(WarningKind::OutageScalesToZero, fallback, |name| {
            let message = format!("At {now:#}, {name} went from {from} to {to} during an outage: with no fallback above 0, KEDA {version} took the error for inactivity.");
            match object.spec.fallback {
                Some(_) => (message, fixes::fallback_for_the_peak()),
                None => (message, add_fallback(object)),
            }
        }),
        Reason::NeverActive if now == Time::START => context.warn(WarningKind::ZeroAtFirstPoll, start, |name| {
            let message = format!("The first poll took {name} from {from} to {to}: `cooldownPeriod` does not protect a workload that has never been active.");
            (message, fixes::initial_cooldown(object.spec.cooldown, version < Version(14)))
        }),
        Reason::FallbackAtOnce if from != to => {
            context.warn(WarningKind::FallbackSkipsThreshold, fallback, |name| {
                let message = format!("At {now:#}, a failed poll set {name} from {from} to {to}. KEDA {version} does that at once, past `failureThreshold`, the bounds and the HPA's rules.");
                (message, fixes::heed_the_threshold(object.spec.goes_idle() || object.may_fail_to_build()))
            });
        }
        _ => {}
    }
}
