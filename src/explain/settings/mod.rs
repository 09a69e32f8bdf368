//! The settings that had a say in a decision.

mod autoscalers;
mod nodes;
mod placement;

use crate::analysis::decision_log::{Author, Count, Decision};
use crate::base::units::Time;
use crate::diagnostic::setting::Setting;
use crate::plan::{Action, Plan, Revision};

/// In the order in which they apply.
pub(crate) fn settings(plan: &Plan, time: Time, decision: &Decision) -> Vec<Setting> {
    match decision {
        Decision::Count(count) => of_count(plan, time, count),
        Decision::Nodes(nodes) => nodes::of_scan(plan, nodes),
        Decision::Placement(wake) => placement::of_wake(plan, wake),
    }
}

fn of_count(plan: &Plan, time: Time, count: &Count) -> Vec<Setting> {
    match &count.author {
        Author::Operator => {
            let own = plan.layout.copies[count.copy].workload;
            let change = plan.changes.values().rfind(|change| {
                change.at == time
                    && matches!(change.action, Action::Scale { workload, replicas } if (workload, replicas) == (own, count.to))
            });
            Vec::from_iter(change.map(|change| Setting {
                name: "replicas".to_owned(),
                value: count.to.to_string(),
                place: change.place.clone(),
                is_default: false,
            }))
        }
        Author::Pause(by) => {
            let revisions = &plan.autoscalers[plan.layout.loops[*by].autoscaler].revisions;
            let pausing =
                revisions.iter().rfind(|revision| revision.since <= time && revision.is_paused());
            Vec::from_iter(pausing.map(pause))
        }
        Author::Controller(grounds) => autoscalers::of_step(plan, grounds),
    }
}

/// The annotation that pauses a revision.
pub(super) fn pause(revision: &Revision) -> Setting {
    match revision.keda.as_ref().and_then(|keda| keda.spec.annotations.paused_replicas) {
        Some(replicas) => annotation(revision, "paused-replicas", replicas),
        None => annotation(revision, "paused", true),
    }
}

fn annotation(revision: &Revision, name: &str, value: impl ToString) -> Setting {
    let key = format!("autoscaling.keda.sh/{name}");
    revision.outline.cite(&["metadata", "annotations", &key], &key, value)
}

/// One of the scenario's `controllers`.
pub(super) fn flag(plan: &Plan, keys: [&str; 2], value: impl ToString) -> Setting {
    plan.flags.cite(&keys, &format!("controllers.{}", keys.join(".")), value)
}
