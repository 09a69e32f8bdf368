//! The objects whose settings bear on a workload: itself, its autoscalers, its node groups and its rule.

use crate::base::WorkloadId;
use crate::diagnostic::Warning;
use crate::document::Name;
use crate::plan::{Autoscaler, Group, Plan};

/// Whether `warning` is about one of the workload's objects.
pub(super) fn concerns(plan: &Plan, warning: &Warning, id: WorkloadId) -> bool {
    let parsed = |address: &str| {
        address.split_once('/').map(|(kind, name)| (kind.to_owned(), Name::parse(name)))
    };
    let Some((kind, name)) = warning.object.as_deref().and_then(parsed) else { return false };
    let workload = &plan.workloads[id];
    let rule = workload.rule.map(|rule| format!("PlacementRule/{}", plan.rules[rule].name));
    let autoscalers = plan.autoscalers_of(id).map(Autoscaler::address);
    let addresses = autoscalers
        .chain(plan.groups_of(id).map(Group::address))
        .chain(rule)
        .chain([workload.title()]);
    addresses
        .filter_map(|address| parsed(&address))
        .any(|own| own.0 == kind && own.1.may_mean(&name))
}

/// The first workload that `warning` is about.
pub(super) fn workload_of(plan: &Plan, warning: &Warning) -> Option<WorkloadId> {
    plan.workloads.ids().find(|id| concerns(plan, warning, *id))
}
