//! The quirks of ScaledJobs.

use super::Scene;
use crate::analysis::metric_reading::{Cause, Sighting, Status};
use crate::control::keda::Version;
use crate::control::keda::jobs::{Decision, Reason};
use crate::diagnostic::WarningKind;
use crate::diagnostic::wording::{counted, rounded};
use crate::plan::Revision;

#[derive(Default)]
pub(super) struct Watch {
    /// The last poll only made up the minimum, though the triggers asked for more.
    was_held_at_minimum: bool,
}

impl Watch {
    pub(super) fn step(
        &mut self,
        scene: &mut Scene,
        revision: &Revision,
        decision: Decision,
        sightings: &[Sighting],
    ) {
        sightings.iter().for_each(|sighting| bad_reply(scene, sighting));
        let (now, version, max) = (scene.now, scene.plan.controllers.keda, revision.hpa.max);
        let Decision { from, to, reason, wanted, .. } = decision;
        let max_place = revision.max_place.as_ref().unwrap_or(&revision.place);
        let is_held = reason == Reason::Minimum && wanted > to;
        if std::mem::replace(&mut self.was_held_at_minimum, is_held) && is_held {
            scene.warn(WarningKind::MinimumHoldsJobs, &revision.place, |name| {
                let message = format!("At {now}, {name} got only its minimum of {to} again, though its triggers asked for {wanted}: a poll that finds fewer jobs than the minimum creates just the difference.");
                (message, "remove `minReplicaCount`, or poll more often than jobs finish")
            });
        }
        if to > from.max(max) {
            scene.warn(WarningKind::JobsPassMaximum, max_place, |name| {
                let message = format!("At {now}, {name} had {to} unfinished jobs, past its maximum of {max}: the `custom` strategy applies that to each poll alone.");
                (message, "set `customScalingRunningJobPercentage: \"1\"`, or use another strategy")
            });
        }
        match reason {
            Reason::Maximum => scene.warn(WarningKind::AtCeiling, max_place, |name| {
                let message = format!("At {now}, the maximum of {max} first held back jobs of {name}: it had {from}, and its triggers asked for {wanted}.");
                (message, "raise `maxReplicaCount`, unless it protects something downstream")
            }),
            Reason::Rollout | Reason::Restart => {
                scene.warn(WarningKind::JobsDeleted, &revision.place, |name| {
                    let cause = if reason == Reason::Rollout { "its spec had changed" } else { "its polls resumed" };
                    let message = format!("At {now}, KEDA {version} deleted {} of {name}, because {cause}.", counted(from, "unfinished job"));
                    let fix = if version < Version(8) { "use a later KEDA, with `rollout.strategy: gradual`" } else { "set `rollout.strategy: gradual`" };
                    (message, fix)
                })
            }
            _ => {}
        }
    }
}

fn bad_reply(scene: &mut Scene, sighting: &Sighting) {
    let (now, gauge) = (scene.now, &scene.plan.gauges[sighting.gauge]);
    let (label, fix) = (&gauge.label, "add a trigger that asks another source, such as `cron`");
    match sighting.status {
        Status::Failed(Cause::Query | Cause::Unbuilt) => {
            scene.warn(WarningKind::NoFallback, &gauge.place, |name| {
                let message = format!("At {now}, `{label}` failed, and a ScaledJob can have no fallback: {name} gets no jobs for it until the source is back.");
                (message, fix)
            })
        }
        Status::Empty => scene.warn(WarningKind::EmptyReadsAsZero, &gauge.place, |name| {
            let value = rounded(sighting.value.unwrap_or_default());
            let message = format!("At {now}, `{label}` got a reply with no data and took it for a healthy {value}. {name} gets its jobs by that.");
            (message, fix)
        }),
        _ => {}
    }
}
