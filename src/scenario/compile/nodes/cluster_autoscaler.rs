//! The `controllers.clusterAutoscaler` block, laid over the Cluster Autoscaler's own Deployment.

use crate::base::{GroupId, Table};
use crate::control::node::cluster_autoscaler::Expander;
use crate::diagnostic::{Error, Location, Result, Warning, WarningKind, abridged, listed};
use crate::document::Field;
use crate::manifest::Object;
use crate::manifest::nodes::{NodeRole, Priorities, cluster_autoscaler, read_flags};
use crate::plan::{ClusterAutoscaler, Group, Scaler};
use crate::scenario::schema::keys_of;

pub(super) struct Autoscaler<'a> {
    pub(super) planned: ClusterAutoscaler,
    pub(super) priorities: Priorities,
    /// The groups that its Deployment names, with their minimums and maximums.
    named: Vec<(&'a str, (u32, u32))>,
    location: Location,
}

/// Reads the Cluster Autoscaler, if the scenario turns it on.
pub(super) fn read<'a>(
    root: &Field,
    objects: &'a [Object],
    warnings: &mut Vec<Warning>,
) -> Result<Option<Autoscaler<'a>>> {
    let block = root.dig(&["controllers", "clusterAutoscaler"])?;
    let mut deployments = NodeRole::ClusterAutoscaler.among(objects);
    if !block.is_present() {
        warnings.extend(deployments.map(off));
        return Ok(None);
    }
    block.only(keys_of("clusterAutoscaler"))?;
    let deployment = deployments.next();
    if let Some(second) = deployments.next() {
        let problem = format!(
            "{} runs a second Cluster Autoscaler, and only one is simulated",
            second.title()
        );
        return Err(Error::new(problem, "list the one of the cluster that is meant")
            .at(&second.node.location));
    }
    warnings.extend(deployment.into_iter().flat_map(cluster_autoscaler::unmodelled));
    let planned = read_flags(&block, deployment, warnings)?;
    let priorities = match planned.flags.expanders.contains(&Expander::Priority) {
        true => read_priorities(&planned, objects, warnings)?,
        false => Priorities::default(),
    };
    let named = deployment.map(cluster_autoscaler::groups_of).transpose()?.unwrap_or_default();
    Ok(Some(Autoscaler { planned, priorities, named, location: block.location().clone() }))
}

fn off(deployment: &Object) -> Warning {
    let message = format!(
        "{} is the Cluster Autoscaler, which is off in this scenario, so it adds and removes no node.",
        deployment.title()
    );
    let fix = "to turn it on, add `clusterAutoscaler: {}` under `controllers`, and describe its groups under `nodeGroups`, each with `cloudMin` and `cloudMax`";
    deployment.root().warning(WarningKind::NotModelled, message, fix)
}

/// The priorities. Without a valid ConfigMap, the expander keeps every option.
fn read_priorities(
    planned: &ClusterAutoscaler,
    objects: &[Object],
    warnings: &mut Vec<Warning>,
) -> Result<Priorities> {
    let Some(object) = NodeRole::Priorities.among(objects).last() else {
        let message = "The `priority` expander has no ConfigMap, so it prefers no group.";
        let fix = "list the ConfigMap `cluster-autoscaler-priority-expander` under `manifests`";
        warnings.push(Warning::new(
            WarningKind::CannotWork,
            &planned.cite("expander").location,
            message,
            fix,
        ));
        return Ok(Priorities::default());
    };
    Ok(Priorities::read(object)?.unwrap_or_else(|error| {
        let message = format!(
            "The `priority` expander can't read its ConfigMap, and so prefers no group: {}.",
            error.problem()
        );
        let (at, fix) = (
            error.location().unwrap_or(&object.node.location),
            "map whole numbers to lists of regular expressions",
        );
        warnings.push(Warning::new(WarningKind::CannotWork, at, message, fix));
        Priorities::default()
    }))
}

impl Autoscaler<'_> {
    /// The minimum and the maximum that the Deployment gives a group.
    pub(super) fn limits_of(&self, group: &str) -> Option<(u32, u32)> {
        self.named.iter().find(|(name, _)| *name == group).map(|(_, limits)| *limits)
    }

    pub(super) fn warn_of_missing_groups(
        &self,
        groups: &Table<GroupId, Group>,
        warnings: &mut Vec<Warning>,
    ) {
        let missing =
            self.named.iter().filter(|(name, _)| groups.values().all(|it| it.name != *name));
        if let names @ [_, ..] =
            &Vec::from_iter(missing.map(|(name, _)| format!("`{}`", abridged(name))))[..]
        {
            let message = format!(
                "The Cluster Autoscaler's `--nodes` names {}, which `nodeGroups` lacks, so here no pod can fall back to that.",
                listed(names)
            );
            let fix = "give each of its groups an entry, like `{allocatable: {cpu: 4, memory: 16Gi}, boot: 90s}`";
            warnings.push(
                Warning::new(WarningKind::NotWired, &self.location, message, fix).note_if(true),
            );
        }
        if !groups.values().any(|group| matches!(group.scaler, Scaler::ClusterAutoscaler { .. })) {
            let fix = "add one under `nodeGroups`, like `general: {cloudMin: 1, cloudMax: 10, allocatable: {cpu: 4, memory: 16Gi}, boot: 90s}`";
            warnings.push(Warning::new(
                WarningKind::NotWired,
                &self.location,
                "The Cluster Autoscaler has no group to scale.",
                fix,
            ));
        }
    }
}
