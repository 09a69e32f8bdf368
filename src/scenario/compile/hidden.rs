//! Warnings of keys in `workloads` that hide a manifest's value, so that its changes go untested.

use super::nodes::Groups;
use super::targets::Targets;
use super::workloads::Workload;
use crate::base::{Milli, Named, Table, WorkloadId};
use crate::control::WorkloadKind;
use crate::diagnostic::{Fix, NewValue, Result, Warning, WarningKind, rounded};
use crate::document::Field;
use crate::manifest::{Object, PodManagement};
use crate::plan::Resource;

const MEBIBYTE: f64 = 1_048_576.0;

pub(super) fn warn(
    targets: &Targets,
    objects: &[Object],
    workloads: &Table<WorkloadId, Workload>,
    groups: &Groups,
    warnings: &mut Vec<Warning>,
) -> Result<()> {
    for (id, member) in targets.workloads.iter() {
        let (Some(entry), Some(object)) = (&member.entry, member.object) else { continue };
        let (object, Workload { planned, manifest, .. }) = (&objects[object], &workloads[id]);
        let mut hides = |field: Field, hidden: Option<String>| {
            let Some(hidden) = hidden.filter(|_| field.is_present()) else { return };
            let (title, at) = (object.title(), object.node.location.portable());
            let message =
                format!("{}, which hides the {hidden} of {title} at {at}.", field.described());
            let words = "remove the key, so that the manifest's value is what gets tested";
            let fix = Fix::in_scenario(words, field.path(), NewValue::Removed);
            warnings.push(field.warning(WarningKind::HidesManifest, message, fix));
        };
        let replicas = manifest.replicas.filter(|replicas| *replicas != planned.replicas);
        hides(entry.get("replicas")?, replicas.map(|replicas| format!("count `{replicas}`")));
        let kind = WorkloadKind::built_in(&object.kind).filter(|kind| *kind != planned.kind);
        hides(entry.get("kind")?, kind.map(|kind| format!("kind `{}`", kind.name())));
        let has_other_order = planned.kind == WorkloadKind::StatefulSet
            && planned.lifecycle.one_at_a_time != (manifest.order == PodManagement::OrderedReady);
        let policy = has_other_order.then(|| format!("policy `{}`", manifest.order.name()));
        hides(entry.get("podManagementPolicy")?, policy);
        let group =
            groups.selected_by(&manifest.node_labels).filter(|id| !planned.groups.contains(id));
        let group = group.map(|id| format!("node group `{}`", groups.planned[id].name));
        hides(entry.get("nodeGroup")?, group);
        let (stated, grace_period) =
            (object.grace_period_field()?.untracked(), planned.lifecycle.grace_period);
        let other = stated.count().ok().filter(|it| f64::from(*it) != grace_period.seconds());
        let other = other.filter(|_| planned.requests().is_some());
        hides(entry.get("gracePeriod")?, other.map(|seconds| format!("grace period `{seconds}`")));
        for (name, resource) in Resource::named() {
            let (field, own) = (entry.dig(&["requests", name])?, manifest.reserved(resource));
            let differs = field.is_present() && own > Milli::ZERO && field.quantity()? != own;
            hides(field, differs.then(|| format!("request `{}`", spelt(resource, own))));
        }
    }
    Ok(())
}

fn spelt(resource: Resource, amount: Milli) -> String {
    match resource {
        Resource::Cpu => format!("{}m", amount.0),
        Resource::Memory => format!("{}Mi", rounded(amount.as_f64() / MEBIBYTE)),
    }
}
