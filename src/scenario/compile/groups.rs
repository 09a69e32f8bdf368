//! The `nodeGroups` block, joined with Escalator's configuration.

use std::collections::BTreeMap;

use super::delays;
use crate::base::{GroupId, Milli, Resources, Table, limits};
use crate::control::escalator::Config;
use crate::diagnostic::{Error, Result, Warning, WarningKind, nearest};
use crate::document::{Field, pick};
use crate::manifest::{Class, Object, Requests, escalator};
use crate::model::nodes::Settings;
use crate::plan::{Group, Resource};
use crate::scenario::schema::keys_of;

/// The node groups, in name order.
pub(super) struct Groups {
    pub(super) planned: Table<GroupId, Group>,
    /// The label of each group's nodes, if Escalator's configuration gives one.
    labels: Table<GroupId, Option<(String, String)>>,
}

impl Groups {
    pub(super) fn read(
        field: &Field,
        objects: &[Object],
        warnings: &mut Vec<Warning>,
    ) -> Result<Self> {
        let entries: BTreeMap<&str, Field> = field.entries()?.into_iter().collect();
        let configured = objects.iter().filter(|object| object.class == Class::NodeGroup);
        let configured: BTreeMap<&str, &Object> =
            configured.map(|object| (object.name.name.as_str(), object)).collect();
        let undescribed = configured.iter().find(|(name, _)| !entries.contains_key(*name));
        if let Some((name, object)) = undescribed {
            let spare = entries.keys().copied().filter(|entry| !configured.contains_key(entry));
            let fix = match nearest(name, spare) {
                Some(entry) => format!("rename `nodeGroups.{entry}` to `{name}`"),
                None => format!(
                    "add `{name}: {{nodes: 3, allocatable: {{cpu: 4, memory: 16Gi}}, boot: 90s}}` under `nodeGroups`"
                ),
            };
            let problem =
                format!("nothing says what the nodes of Escalator's group `{name}` are like");
            return Err(Error::new(problem, fix).at(&object.node.location));
        }
        let (mut planned, mut labels) = (Table::default(), Table::default());
        for (name, entry) in entries {
            entry.only(keys_of("nodeGroup"))?;
            let object = configured.get(name);
            let group = object.map(|object| escalator::read(object, warnings)).transpose()?;
            let (config, label) = group.map(|group| (group.config, group.label)).unzip();
            if config.is_none() {
                let message = format!(
                    "No Escalator configuration has a group named `{name}`, so it keeps its size."
                );
                let fix = "to scale it, list Escalator's configuration under `manifests`";
                warnings.push(entry.warning(WarningKind::NotModelled, message, fix));
            }
            let nodes = read_nodes(&entry, config.as_ref())?;
            let adopting = |config: Config| match config.max_nodes {
                0 => Config { min_nodes: nodes.cloud_min, max_nodes: nodes.cloud_max, ..config },
                _ => config,
            };
            labels.push(label);
            planned.push(Group {
                name: name.to_owned(),
                escalator: config.map(adopting),
                nodes,
                price_per_hour: entry.optional("pricePerHour", Field::non_negative)?,
                location: object.map_or(entry.location(), |object| &object.node.location).clone(),
                outline: object.map_or_else(|| entry.outline(), |object| object.node.outline()),
                entry: entry.outline(),
            });
        }
        Ok(Self { planned, labels })
    }

    pub(super) fn find(&self, name: &str) -> Result<GroupId> {
        pick("node group", name, self.planned.iter().map(|(id, group)| (group.name.as_str(), id)))
    }

    /// The first group whose nodes bear one of these labels.
    pub(super) fn selected_by(&self, labels: &[(String, String)]) -> Option<GroupId> {
        self.labels.position(|label| label.as_ref().is_some_and(|label| labels.contains(label)))
    }

    /// The label of a group's nodes, if Escalator's configuration gives one.
    pub(super) fn label_of(&self, group: GroupId) -> Option<&(String, String)> {
        self.labels[group].as_ref()
    }
}

fn read_nodes(entry: &Field, config: Option<&Config>) -> Result<Settings> {
    let (allocatable, overhead) =
        (read_resources(&entry.get("allocatable")?)?, read_resources(&entry.get("overhead")?)?);
    if allocatable.cpu == 0 || allocatable.memory == 0 {
        let fix = "write it like `{cpu: 4, memory: 16Gi}`";
        return Err(entry.get("allocatable")?.refuse("a node needs both CPU and memory", fix));
    }
    if !overhead.fits_in(allocatable) {
        let fix = "give what the DaemonSets on one node request";
        return Err(entry.get("overhead")?.refuse("it is more than `allocatable`", fix));
    }
    let (min_nodes, max_nodes) =
        config.map_or((0, limits::NODES), |config| (config.min_nodes, config.max_nodes));
    let cloud_min = entry.optional("cloudMin", Field::count)?.unwrap_or(min_nodes);
    let cloud_max = entry.optional("cloudMax", Field::count)?.unwrap_or(max_nodes);
    if cloud_max == 0 || cloud_max < cloud_min {
        let problem = format!(
            "the cloud group needs a maximum above 0, and not below its minimum of {cloud_min}"
        );
        let fix = "give the cloud group's maximum size; with `max_nodes: 0`, Escalator adopts it";
        return Err(entry.get("cloudMax")?.refuse(problem, fix));
    }
    let initial = entry.optional("nodes", Field::count)?.unwrap_or(min_nodes.max(cloud_min).max(1));
    if initial > limits::NODES {
        let problem = format_args!("the limit is {} nodes", limits::NODES);
        return Err(entry.get("nodes")?.refuse(problem, "scale the whole scenario down"));
    }
    let packs =
        entry.choice_at("scheduling", &[("spread", false), ("pack", true)])?.unwrap_or(false);
    let boot = delays::read(&entry.get("boot")?)?;
    Ok(Settings { initial, allocatable, overhead, boot, packs, cloud_min, cloud_max })
}

fn read_resources(field: &Field) -> Result<Resources> {
    field.only(keys_of("resources"))?;
    let given = Requests::read(field)?;
    let [cpu, memory] =
        [Resource::Cpu, Resource::Memory].map(|resource| given.of(resource).unwrap_or(Milli::ZERO));
    Ok(Resources::new(cpu, memory))
}
