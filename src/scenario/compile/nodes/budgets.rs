//! The PodDisruptionBudgets, each with the workloads that it selects.

use crate::base::{Table, WorkloadId};
use crate::diagnostic::{Result, Warning, WarningKind};
use crate::document::Field;
use crate::manifest::Object;
use crate::manifest::nodes::{Constraints, DisruptionBudget, NodeRole, read_rules};
use crate::plan;
use crate::scenario::compile::targets::Targets;
use crate::scenario::schema::keys_of;

pub(in crate::scenario::compile) fn read(
    objects: &[Object],
    reads_manifests: bool,
    targets: &Targets,
    workloads: &Table<WorkloadId, plan::Workload>,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<plan::DisruptionBudget>> {
    let mut budgets = Vec::new();
    for object in NodeRole::Budget.among(objects).filter(|_| reads_manifests) {
        let budget = DisruptionBudget::read(object, warnings)?;
        let is_selected = |id: &WorkloadId| {
            budget.selects(&targets.workloads[*id].name, &workloads[*id].pod.labels)
        };
        let selected = Vec::from_iter(workloads.ids().filter(is_selected));
        let is_the_controllers = NodeRole::ClusterAutoscaler.among(objects).any(|it| {
            Constraints::read(it)
                .is_ok_and(|pods| pods.is_some_and(|pods| budget.selects(&it.name, &pods.labels)))
        });
        if selected.is_empty() && !is_the_controllers {
            let message = format!(
                "{} selects the pods of no workload in this scenario, so it protects none.",
                object.title()
            );
            let fix = "match the labels of a pod template; a workload without a manifest has `app: NAME`, and takes `labels` under `workloads`";
            let has_bare_workload =
                targets.workloads.values().any(|member| member.object.is_none());
            warnings.push(
                object
                    .root()
                    .warning(WarningKind::NotWired, message, fix)
                    .note_if(!has_bare_workload),
            );
        }
        let DisruptionBudget { spec, setting, .. } = budget;
        budgets.push(plan::DisruptionBudget {
            title: object.title(),
            path: object.address() + "/spec",
            spec,
            setting,
            workloads: selected,
        });
    }
    for (id, member) in targets.workloads.iter() {
        let stated =
            member.entry.as_ref().map(|entry| entry.get("disruptionBudget")).transpose()?;
        let Some(field) = stated.filter(Field::is_present) else { continue };
        field.only(keys_of("disruptionBudget"))?;
        let (spec, setting) = read_rules(&field)?;
        let (title, path) = (format!("`{}`", field.path()), field.path().to_owned());
        budgets.push(plan::DisruptionBudget { title, path, spec, setting, workloads: vec![id] });
    }
    Ok(budgets)
}
