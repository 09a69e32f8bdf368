//! The settings that had a say in a decision.

mod autoscalers;
mod cite;
mod escalator;
mod placement;

pub(super) use cite::{flag, pause};

use crate::analysis::{Author, Count, Decision};
use crate::base::Time;
use crate::diagnostic::Setting;
use crate::plan::Plan;

/// The settings behind a decision, in the order in which they apply.
pub(crate) fn settings(plan: &Plan, time: Time, decision: &Decision) -> Vec<Setting> {
    match decision {
        Decision::Count(count) => of_count(plan, time, count),
        Decision::Scan(nodes) => escalator::of_scan(plan, nodes),
        Decision::Nodes(decision) => super::nodes::words(plan, decision).settings,
        Decision::Placement(reconcile) => placement::of_reconcile(plan, reconcile),
    }
}

fn of_count(plan: &Plan, time: Time, count: &Count) -> Vec<Setting> {
    match &count.author {
        Author::Operator => {
            let own = plan.layout.instances[count.instance].workload;
            let mut changes = plan.changes.values();
            let change =
                changes.rfind(|it| it.at == time && it.action.count() == Some((own, count.to)));
            Vec::from_iter(change.map(|change| Setting {
                name: "replicas".to_owned(),
                value: count.to.to_string(),
                location: change.location.clone(),
                is_default: false,
            }))
        }
        Author::Pause(by) => {
            let generations = plan.autoscaler_of(*by).generations.iter();
            let pausing = generations.rev().find(|each| each.since <= time && each.is_paused());
            Vec::from_iter(pausing.map(pause))
        }
        Author::Controller(inputs) => autoscalers::of_step(plan, inputs),
    }
}
