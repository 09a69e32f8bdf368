//! A cloud's group of identical nodes, which Escalator or the Cluster Autoscaler may scale.

use super::cluster_autoscaler::Autoscaler;
use super::{Admission, read_node_size, read_settings, refuse_too_many};
use crate::base::limits;
use crate::control::node::escalator::Config;
use crate::diagnostic::{Result, Warning, WarningKind};
use crate::document::Field;
use crate::manifest::nodes::Taint;
use crate::manifest::selector::read_labels;
use crate::manifest::{Object, escalator};
use crate::model::nodes::Settings;
use crate::plan::{Group, Scaler};

/// Reads a group's entry. `object` is Escalator's configuration for it.
pub(super) fn read(
    name: &str,
    entry: &Field,
    object: Option<&Object>,
    autoscaler: Option<&Autoscaler>,
    warnings: &mut Vec<Warning>,
) -> Result<(Group, Admission)> {
    let escalator = object.map(|object| escalator::read(object, warnings)).transpose()?;
    let own_limits = escalator.as_ref().map(|it| (it.config.min_nodes, it.config.max_nodes));
    let limits = own_limits.or_else(|| autoscaler?.limits_of(name));
    let nodes = read_nodes(
        entry,
        limits.unwrap_or((0, limits::NODES)),
        own_limits.map_or(0, |(min, _)| min),
    )?;
    let has_limits = limits.is_some()
        || entry.get("cloudMin")?.is_present() && entry.get("cloudMax")?.is_present();
    let taints = Admission::Taints(Taint::read_all(&entry.get("taints")?)?);
    let (scaler, admission) = match (escalator, autoscaler) {
        (Some(escalator::NodeGroup { config, label: (key, value) }), _) => {
            let adopted =
                Config { min_nodes: nodes.cloud_min, max_nodes: nodes.cloud_max, ..config };
            (
                Scaler::Escalator(if config.max_nodes == 0 { adopted } else { config }),
                Admission::Label(key, value),
            )
        }
        (None, Some(autoscaler)) if has_limits => {
            (Scaler::ClusterAutoscaler { priority: autoscaler.priorities.of(name) }, taints)
        }
        (None, _) => {
            warnings.push(unscaled(name, entry, autoscaler.is_some()));
            (Scaler::None, taints)
        }
    };
    let group = Group {
        name: name.to_owned(),
        nodes,
        scaler,
        labels: read_labels(&entry.get("labels")?)?,
        price_per_hour: entry.optional("pricePerHour", Field::non_negative)?,
        location: object.map_or(entry.location(), |object| &object.node.location).clone(),
        outline: object.map_or_else(|| entry.outline(), |object| object.node.outline()),
        entry: entry.outline(),
    };
    Ok((group, admission))
}

fn unscaled(name: &str, entry: &Field, has_cluster_autoscaler: bool) -> Warning {
    if has_cluster_autoscaler {
        let message = format!(
            "The Cluster Autoscaler knows no minimum and maximum for `{name}`, so it keeps its size."
        );
        let warning = entry.warning(
            WarningKind::NotModelled,
            message,
            "to scale it, give it both `cloudMin` and `cloudMax`",
        );
        return warning.note_if(!entry.has_key("cloudMin") && !entry.has_key("cloudMax"));
    }
    let message =
        format!("No Escalator configuration has a group named `{name}`, so it keeps its size.");
    let fix = "to scale it, list Escalator's configuration under `manifests`; or give it `cloudMin` and `cloudMax`, and add `clusterAutoscaler: {}` under `controllers`";
    entry.warning(WarningKind::NotModelled, message, fix)
}

/// Reads the nodes. `min` and `max` stand for the cloud's limits where the entry gives none.
fn read_nodes(entry: &Field, (min, max): (u32, u32), fewest: u32) -> Result<Settings> {
    let (allocatable, mut settings) =
        (read_node_size(&entry.get("allocatable")?)?, read_settings(entry)?);
    settings.size.allocatable = allocatable;
    if !settings.size.overhead.fits_in(allocatable) {
        let fix = "give what the DaemonSets on one node request";
        return Err(entry.get("overhead")?.refuse("it is more than `allocatable`", fix));
    }
    let cloud_min = entry.optional("cloudMin", Field::count)?.unwrap_or(min);
    let cloud_max = entry.optional("cloudMax", Field::count)?.unwrap_or(max);
    if cloud_max == 0 || cloud_max < cloud_min {
        let problem = format!(
            "the cloud group needs a maximum above 0, and not below its minimum of {cloud_min}"
        );
        let fix = "give the cloud group's maximum size; with `max_nodes: 0`, Escalator adopts it";
        return Err(entry.get("cloudMax")?.refuse(problem, fix));
    }
    let initial = entry.optional("nodes", Field::count)?.unwrap_or(fewest.max(cloud_min).max(1));
    refuse_too_many(&entry.get("nodes")?, initial)?;
    Ok(Settings { initial: vec![(None, initial)], cloud_min, cloud_max, ..settings })
}
