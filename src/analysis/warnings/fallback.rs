//! KEDA's quirks, most of which show when a source fails.

use super::Context;
use crate::analysis::metric_reading::{Cause, MetricReading, Status};
use crate::base::units::Time;
use crate::control::hpa::{self, Target};
use crate::control::keda::{self, Reason, Scaler};
use crate::diagnostic::wording::{counted, rounded};
use crate::diagnostic::{Location, WarningKind};
use crate::plan::KedaObject;
use crate::sim::{ScaleDecision, Step};

#[derive(Default)]
pub(super) struct Detector {
    has_fallen_back: bool,
    /// The failure that came nearest to starting the fallback.
    nearest_miss: Option<Miss>,
}

struct Miss {
    time: Time,
    failures: u32,
    threshold: u32,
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
        // The triggers' sightings come first, in order.
        for (trigger, reading) in readings.iter().take(step.triggers.len()).enumerate() {
            match reading.status {
                Status::Read => {}
                Status::Empty => empty_reply(context, object, trigger, reading),
                Status::Failed(Cause::Query | Cause::Unbuilt) => {
                    self.failure(context, step, object, trigger, reading, location)
                }
                Status::Failed(_) => {}
                Status::Faked { .. } | Status::Nil => {
                    self.has_fallen_back = true;
                    if object.spec.triggers[trigger].cached
                        && matches!(step.decision, ScaleDecision::Poll(_))
                    {
                        cached_fallback(context, reading);
                    }
                }
            }
        }
        if step.is_cut_off && object.spec.fallback.is_some() {
            let now = context.now;
            context.warn(WarningKind::FallbackDidNotStart, location, |name| {
                let message = format!("At {now}, the HPA of {name} could not reach KEDA. A fallback is a value that KEDA answers with, so it can't help, and the count froze.");
                (message, "run KEDA with several replicas, and add a CPU trigger, which the HPA reads without it")
            });
        }
        match step.decision {
            ScaleDecision::Poll(decision) => {
                self.has_fallen_back |= decision.reason == Reason::FallbackAtOnce;
                poll(context, decision, location, &step.generation.location);
            }
            ScaleDecision::Sync(decision) => sync(context, step, decision, readings, location),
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
        let (now, spec) = (context.now, &object.spec);
        let label = &context.plan.gauges[reading.gauge].label;
        if spec.fallback.is_none() {
            return context.warn(WarningKind::NoFallback, location, |name| {
                let message = format!("At {now}, `{label}` failed with {name} at {}, and there is no fallback: nothing adds pods for it until the source is back.", counted(step.replicas.desired, "replica"));
                (message, "add `fallback`, with enough replicas for the peak")
            });
        }
        let (Some(threshold), Some(failures)) =
            (spec.threshold().filter(|_| spec.fallback_covers(trigger)), reading.failures)
        else {
            return;
        };
        let is_poll = matches!(step.decision, ScaleDecision::Poll(_));
        let is_counted = !is_poll || spec.version.polls_count_failures();
        let target = spec
            .modifiers
            .as_ref()
            .map_or(spec.triggers[trigger].target, |modifiers| modifiers.target);
        let is_unlisted = matches!(spec.triggers[trigger].scaler, Scaler::Backend(backend) if backend.lists_metrics);
        let obstacle = if reading.status == Status::Failed(Cause::Unbuilt) {
            Some((
                "while Keystone is down KEDA can't build the scaler, and counts no further failure",
                if spec.version.keeps_scalers() {
                    "keep `minReplicaCount` high enough, or set `failureThreshold: 0`"
                } else {
                    "keep `minReplicaCount` high enough"
                },
            ))
        } else if is_counted && failures == 0 && is_unlisted {
            Some((
                "an external scaler that is down lists no metric, so no failure is counted",
                "keep `minReplicaCount` high enough to ride out its outages",
            ))
        } else if is_counted && failures > threshold && matches!(target, Target::Value(_)) {
            Some((
                "a Value target can't be faked without a ready pod",
                "use AverageValue, or `minReplicaCount: 1`",
            ))
        } else if !is_counted
            && step.decision.counts() == (0, 0)
            && spec.fallback.is_some_and(|fallback| fallback.replicas > 0)
        {
            Some((
                "in this version only the HPA's queries count, and at zero replicas it makes none",
                "use KEDA 2.19 or later, or `minReplicaCount: 1`",
            ))
        } else {
            None
        };
        if let Some((cause, fix)) = obstacle {
            context.warn(WarningKind::FallbackDidNotStart, location, |name| (format!("At {now}, `{label}` failed and the fallback of {name} could not start: {cause}."), fix));
        } else if self.nearest_miss.as_ref().is_none_or(|miss| failures > miss.failures) {
            self.nearest_miss =
                Some(Miss { time: now, failures, threshold, location: location.clone() });
        }
    }

    pub(super) fn finish(&self, context: &mut Context) {
        let Some(Miss { time, failures, threshold, location }) =
            self.nearest_miss.as_ref().filter(|_| !self.has_fallen_back)
        else {
            return;
        };
        context.warn(WarningKind::FallbackDidNotStart, location, |name| {
            let message = format!("The fallback of {name} never started. It takes {} in a row, one more than `failureThreshold`; the most counted was {failures}, at {time}.", counted(threshold + 1, "failure"));
            (message, "lower `failureThreshold` if outages like these should start it")
        });
    }
}

fn empty_reply(
    context: &mut Context,
    object: &KedaObject,
    trigger: usize,
    reading: &MetricReading,
) {
    let (now, gauge) = (context.now, &context.plan.gauges[reading.gauge]);
    context.warn(WarningKind::EmptyReadsAsZero, &gauge.location, |name| {
        let value = rounded(reading.value.unwrap_or_default());
        let message = format!("At {now}, `{}` got a reply with no data and took it for a healthy {value}. {name} scales on that, and no fallback starts.", gauge.label);
        let fix = match &object.triggers[trigger].strict_setting {
            Some(setting) => format!("{setting} in the trigger's metadata, which makes no data an error"),
            None => "no key of this trigger changes that; keep `minReplicaCount` high enough, and alert on missing data".to_owned(),
        };
        (message, fix)
    });
}

fn cached_fallback(context: &mut Context, reading: &MetricReading) {
    let (now, gauge) = (context.now, &context.plan.gauges[reading.gauge]);
    context.warn(WarningKind::FallbackFlaps, &gauge.location, |name| {
        let message = format!("At {now}, a poll cached the fallback value of `{}`. The HPA of {name} can read that as a success, which resets the failures in the middle of the outage.", gauge.label);
        (message, "turn `useCachedMetrics` off, or do not alert on the Fallback condition")
    });
}

fn poll(context: &mut Context, decision: keda::Decision, fallback: &Location, object: &Location) {
    let (now, version) = (context.now, context.plan.controllers.keda);
    let keda::Decision { from, to, reason, found } = decision;
    match reason {
        Reason::Deactivate | Reason::NeverActive if found.error => context.warn(WarningKind::OutageScalesToZero, fallback, |name| {
            let message = format!("At {now}, {name} went from {from} to {to} during an outage: with no fallback above 0, KEDA {version} took the error for inactivity.");
            (message, "set `fallback.replicas` above 0")
        }),
        Reason::NeverActive if now == Time::START => context.warn(WarningKind::ZeroAtFirstPoll, object, |name| {
            let message = format!("The first poll took {name} from {from} to {to}: `cooldownPeriod` does not protect a workload that has never been active.");
            (message, "set `initialCooldownPeriod` (KEDA 2.14 or later)")
        }),
        Reason::FallbackAtOnce if from != to => {
            context.warn(WarningKind::FallbackSkipsThreshold, fallback, |name| {
                let message = format!("At {now}, a failed poll set {name} from {from} to {to}. KEDA {version} does that at once, past `failureThreshold`, the bounds and the HPA's rules.");
                (message, "use KEDA 2.17 or later")
            });
            if to < from {
                shrinking(context, fallback, from, to);
            }
        }
        _ => {}
    }
}

fn sync(
    context: &mut Context,
    step: &Step,
    decision: hpa::Decision,
    readings: &[MetricReading],
    location: &Location,
) {
    let Some(reading) = super::winner(step, decision, readings) else { return };
    let (Status::Faked { replicas }, hpa::Decision { from, to, .. }) = (reading.status, decision)
    else {
        return;
    };
    if to < from {
        shrinking(context, location, from, to);
    }
    let (cause, fix) = match decision.reason {
        hpa::Reason::Tolerance => (
            "the faked metric is within the HPA's tolerance",
            "choose a fallback further from the usual count",
        ),
        hpa::Reason::Maximum | hpa::Reason::Minimum => {
            ("the HPA's bounds still apply", "keep `fallback.replicas` within the bounds")
        }
        hpa::Reason::Metrics => (
            "this version fakes the metric inexactly",
            "use a whole-number target, or KEDA 2.18 or later",
        ),
        _ => return,
    };
    let is_held_by_window =
        decision.wanted.is_some_and(|wanted| wanted.stabilized != wanted.replicas);
    if to != replicas && step.replicas.pods == step.replicas.ready && !is_held_by_window {
        let now = context.now;
        context.warn(WarningKind::FallbackMissesCount, location, |name| {
            (
                format!(
                    "At {now}, the fallback of {name} asked for {replicas} and got {to}: {cause}."
                ),
                fix,
            )
        });
    }
}

fn shrinking(context: &mut Context, location: &Location, from: u32, to: u32) {
    let (now, version) = (context.now, context.plan.controllers.keda);
    context.warn(WarningKind::FallbackShrinksFleet, location, |name| {
        let message = format!(
            "At {now}, the fallback cut {name} from {from} to {to} while its real load was unknown."
        );
        let fix = if version.has_fallback_behaviors() {
            "set `fallback.behavior: currentReplicasIfHigher`"
        } else {
            "raise `fallback.replicas` to the peak"
        };
        (message, fix)
    });
}
