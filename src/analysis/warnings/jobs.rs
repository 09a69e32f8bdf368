//! The quirks of ScaledJobs.

use super::Context;
use crate::analysis::metric_reading::{Cause, MetricReading, Status};
use crate::control::keda::jobs::{Decision, Reason};
use crate::control::keda::{Obstacle, Version};
use crate::diagnostic::NewValue::{Higher, Lower, Removed};
use crate::diagnostic::{Fix, WarningKind, counted, fixes, grouped, rounded};
use crate::plan::Generation;

#[derive(Default)]
pub(super) struct Detector {
    /// Whether the last poll only made up the minimum, though the triggers asked for more.
    was_held_at_minimum: bool,
    /// The most unfinished jobs that a poll would have left, had there been no maximum.
    most_wanted: u32,
}

impl Detector {
    pub(super) fn step(
        &mut self,
        context: &mut Context,
        generation: &Generation,
        decision: Decision,
        readings: &[MetricReading],
    ) {
        readings.iter().for_each(|reading| bad_reply(context, generation, reading));
        let (now, version, max) = (context.now, context.plan.controllers.keda, generation.max);
        let Decision { from, to, reason, wanted, .. } = decision;
        let max_location = generation.max_location.as_ref().unwrap_or(&generation.location);
        let is_held = reason == Reason::Minimum && wanted > to;
        if std::mem::replace(&mut self.was_held_at_minimum, is_held) && is_held {
            context.warn(WarningKind::MinimumHoldsJobs, &generation.location, |name| {
                let message = format!("At {now:#}, {name} got only its minimum of {to} again, though its triggers asked for {wanted}: a poll that finds fewer jobs than the minimum creates just the difference.");
                let fix = Fix::edit("remove `minReplicaCount`", fixes::MIN, Removed);
                (message, fix.or("poll more often than jobs finish", "spec.pollingInterval", Lower))
            });
        }
        if to > from.max(max) {
            context.warn(WarningKind::JobsPassMaximum, max_location, |name| {
                let message = format!("At {now:#}, {name} had {to} unfinished jobs, past its maximum of {max}: the `custom` strategy applies that to each poll alone.");
                (message, fixes::count_running_jobs())
            });
        }
        match reason {
            Reason::Maximum if from.saturating_add(wanted) > self.most_wanted => {
                self.most_wanted = from.saturating_add(wanted);
                let words = "raise `maxReplicaCount`, unless it protects something downstream";
                let fix = Fix::edit(words, fixes::MAX, Higher);
                let fix = fix.or(
                    "raise `maxReplicaCount` to all that the triggers asked for",
                    fixes::MAX,
                    self.most_wanted,
                );
                context.revise_fix(WarningKind::AtCeiling, fix.clone());
                context.warn(WarningKind::AtCeiling, max_location, |name| {
                    let message = format!("At {now:#}, the maximum of {max} first held back jobs of {name}: it had {from}, and its triggers asked for {}.", grouped(wanted.into()));
                    (message, fix)
                })
            }
            Reason::Rollout | Reason::Restart => {
                context.warn(WarningKind::JobsDeleted, &generation.location, |name| {
                    let cause = if reason == Reason::Rollout {
                        "its spec had changed"
                    } else {
                        "its polls resumed"
                    };
                    let message = format!(
                        "At {now:#}, KEDA {version} deleted {} of {name}, because {cause}.",
                        counted(from, "unfinished job")
                    );
                    // The older of the two keys wins.
                    let has_older = generation.outline.find(&["spec", "rolloutStrategy"]).is_some();
                    let key = if has_older { "rolloutStrategy" } else { "rollout.strategy" };
                    let fix = Fix::edit(
                        format!("set `{key}: gradual`"),
                        format!("spec.{key}").as_str(),
                        "gradual",
                    );
                    (message, fix.needing_keda("2.12", version < Version(8)))
                })
            }
            _ => {}
        }
    }
}

fn bad_reply(context: &mut Context, generation: &Generation, reading: &MetricReading) {
    let (now, plan) = (context.now, context.plan);
    let gauge = &plan.gauges[reading.gauge];
    let label = &gauge.label;
    let minimum = || (plan.controllers.keda >= Version(8)).then(fixes::keep_a_high_minimum);
    let relief = || {
        let fix = Fix::from("add a trigger that asks another source, such as `cron`").relieving();
        fix.or_else(minimum().unwrap_or_default())
    };
    match reading.status {
        Status::Failed(Cause::Unbuilt(Obstacle::OtherTrigger)) => {}
        Status::Failed(Cause::Unbuilt(_)) => {
            context.warn(WarningKind::NoFallback, &gauge.location, |name| {
                let message = format!("At {now:#}, KEDA could not build the scaler of `{label}`, and so read no trigger of {name}. A ScaledJob can have no fallback: it gets no jobs for any of them until the source is back.");
                (message, minimum().unwrap_or_else(|| "alert on KEDA's errors".into()))
            })
        }
        Status::Failed(Cause::Query) => {
            context.warn(WarningKind::NoFallback, &gauge.location, |name| {
                let message = format!("At {now:#}, `{label}` failed, and a ScaledJob can have no fallback: {name} gets no jobs for it until the source is back.");
                (message, relief())
            })
        }
        Status::Empty => context.warn(WarningKind::EmptyReadsAsZero, &gauge.location, |name| {
            let value = rounded(reading.value.unwrap_or_default());
            let message = format!("At {now:#}, `{label}` got a reply with no data and took it for a healthy {value}. {name} gets its jobs by that.");
            let mut triggers = generation.scaled_job().0.triggers.iter();
            let trigger = triggers.find(|trigger| trigger.gauge == reading.gauge);
            let fix = trigger.and_then(|trigger| trigger.strict_fix.clone());
            (message, fix.unwrap_or_default().or_else(relief()))
        }),
        _ => {}
    }
}
