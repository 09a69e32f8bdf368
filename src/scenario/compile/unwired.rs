//! Warnings of workloads that were probably meant to use the scenario's nodes or clusters. Such a
//! run looks healthy, since they always have room and no lost cluster touches them.

use super::groups::Groups;
use super::series::SeriesNames;
use super::targets::Targets;
use super::workloads::Workload;
use crate::base::{Resources, Table, WorkloadId};
use crate::diagnostic::{Location, Result, Warning, WarningKind};
use crate::document::Field;
use crate::manifest::Object;

pub(super) fn warn(
    root: &Field,
    targets: &Targets,
    objects: &[Object],
    workloads: &Table<WorkloadId, Workload>,
    series_names: &SeriesNames,
    warnings: &mut Vec<Warning>,
) -> Result<()> {
    // Node groups and rules can also be studied alone.
    if workloads.len() == 0 {
        return Ok(());
    }
    for (id, member) in targets.workloads.iter() {
        let entry = member.entry.as_ref().map_or(targets.location, Field::location);
        let location = member.object.map_or(entry, |index| &objects[index].node.location);
        warnings.extend(of_workload(&workloads[id], series_names.groups, location));
    }
    for (id, group) in series_names.groups.planned.iter() {
        if workloads.values().all(|workload| workload.planned.group != Some(id)) {
            let selector =
                series_names.groups.label_of(id).map_or(String::new(), |(key, value)| {
                    format!(", or the `nodeSelector` `{key}: {value}`")
                });
            warnings.push(Warning::new(
                WarningKind::NotWired,
                &group.location,
                format!("No workload runs in `{}`, so none waits for its nodes.", group.name),
                format!("give a workload `nodeGroup: {}`{selector}", group.name),
            ));
        }
    }
    let clusters = root.get("clusters")?;
    if clusters.is_present() && workloads.values().all(|workload| workload.planned.rule.is_none()) {
        warnings.push(Warning::new(
            WarningKind::NotWired,
            clusters.location(),
            "No workload is placed, so none runs in these clusters or is lost with one.",
            "give a workload `placement`, with the name of a PlacementRule",
        ));
    }
    Ok(())
}

fn of_workload(workload: &Workload, groups: &Groups, location: &Location) -> Option<Warning> {
    let name = &workload.planned.name;
    if workload.planned.group.is_some() {
        return (workload.planned.requests == Resources::default()).then(|| {
            Warning::new(
                WarningKind::MissingRequest,
                location,
                format!("`{name}` requests neither CPU nor memory, so any number of its pods fit on one node."),
                "add `requests` to its containers, or to its entry in `workloads`",
            )
        });
    }
    let is_group_key = |key: &String| {
        groups.planned.ids().filter_map(|id| groups.label_of(id)).any(|(other, _)| other == key)
    };
    let (key, value) = workload.manifest.node_labels.iter().find(|(key, _)| is_group_key(key))?;
    Some(Warning::new(
        WarningKind::NotWired,
        location,
        format!(
            "`{name}` asks for nodes with `{key}: {value}`. No group has that label, so here it always has room."
        ),
        "match a group's `label_value`, or name the group with `nodeGroup`",
    ))
}
