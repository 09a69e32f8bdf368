//! Warnings of workloads that were probably meant to use the scenario's nodes or clusters. Such a
//! run looks healthy, since they always have room and no lost cluster touches them.

use super::nodes::Groups;
use super::series::SeriesNames;
use super::targets::Targets;
use super::workloads::Workload;
use crate::base::{Resources, Table, WorkloadId};
use crate::diagnostic::{Fix, Location, Result, Severity, Warning, WarningKind};
use crate::document::Field;
use crate::manifest::Object;
use crate::plan::Resource;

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
        if workloads.values().all(|workload| !workload.planned.groups.contains(&id)) {
            let (name, label) = (&group.name, series_names.groups.label_of(id));
            let message = format!("No workload runs in `{name}`, so none waits for its nodes.");
            let mut fix = Fix::from(format!("give a workload `nodeGroup: {name}`"));
            let mut homeless = workloads.values().filter(|each| each.planned.groups.is_empty());
            if let (Some(only), None) = (homeless.next(), homeless.next()) {
                fix = fix.and_in_scenario(&format!("{}.nodeGroup", only.planned.entry()), name);
            }
            if let Some((key, value)) = label {
                fix = fix.or_else(format!("give it the `nodeSelector` `{key}: {value}`"));
            }
            warnings.push(Warning::new(WarningKind::NotWired, &group.location, message, fix));
        }
    }
    let clusters = root.get("clusters")?;
    if clusters.is_present() && workloads.values().all(|workload| workload.planned.rule.is_none()) {
        let message = "No workload is placed, so none runs in these clusters or is lost with one.";
        let fix = "give a workload `placement`, with the name of a PlacementRule";
        warnings.push(clusters.warning(WarningKind::NotWired, message, fix));
    }
    Ok(())
}

fn of_workload(workload: &Workload, groups: &Groups, location: &Location) -> Option<Warning> {
    let name = &workload.planned.name;
    if !workload.planned.groups.is_empty() {
        if workload.planned.requests != Resources::default() {
            return None;
        }
        let message = format!(
            "`{name}` requests neither CPU nor memory, so any number of its pods fit on one node."
        );
        let (cpu, entry) = (Resource::Cpu, workload.planned.entry());
        let words = format!("set `{entry}.requests` in the scenario");
        let in_scenario =
            Fix::in_scenario(words, &format!("{entry}.requests.cpu"), cpu.small_request());
        let fix = workload.manifest.add_requests(cpu, None).or_else(in_scenario);
        let warning = Warning::new(WarningKind::MissingRequest, location, message, fix);
        return Some(Warning { severity: Severity::Warning, ..warning });
    }
    let is_group_key = |key: &String| {
        groups.planned.ids().filter_map(|id| groups.label_of(id)).any(|(other, _)| other == key)
    };
    let (key, value) = workload.manifest.node_labels.iter().find(|(key, _)| is_group_key(key))?;
    let message = format!(
        "`{name}` asks for nodes with `{key}: {value}`. No group has that label, so here it always has room."
    );
    let fix = "match a group's `label_value`, or name the group with `nodeGroup`";
    Some(Warning::new(WarningKind::NotWired, location, message, fix))
}
