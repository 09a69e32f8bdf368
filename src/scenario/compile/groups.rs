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
        if let Some((name, object)) =
            configured.iter().find(|(name, _)| !entries.contains_key(*name))
        {
            let fix = match nearest(
                name,
                entries.keys().copied().filter(|entry| !configured.contains_key(entry)),
            ) {
                Some(entry) => format!("rename `nodeGroups.{entry}` to `{name}`"),
                None => format!(
                    "add `{name}: {{nodes: 3, allocatable: {{cpu: 4, memory: 16Gi}}, boot: 90s}}` under `nodeGroups`"
                ),
            };
            return Err(Error::new(
                format!("nothing says what the nodes of Escalator's group `{name}` are like"),
                fix,
            )
            .at(&object.node.location));
        }
        let (mut planned, mut labels) = (Table::default(), Table::default());
        for (name, entry) in entries {
            entry.only(keys_of("nodeGroup"))?;
            let object = configured.get(name);
            let (config, label) = object
                .map(|object| escalator::read(object, warnings))
                .transpose()?
                .map(|group| (group.config, group.label))
                .unzip();
            if config.is_none() {
                let message = format!(
                    "No Escalator configuration has a group named `{name}`, so it keeps its size."
                );
                warnings.push(Warning::new(
                    WarningKind::NotModelled,
                    entry.location(),
                    message,
                    "to scale it, list Escalator's configuration under `manifests`",
                ));
            }
            let nodes = read_nodes(&entry, config.as_ref())?;
            let adopting = |config: Config| {
                if config.max_nodes == 0 {
                    Config { min_nodes: nodes.cloud_min, max_nodes: nodes.cloud_max, ..config }
                } else {
                    config
                }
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
        return Err(entry
            .get("allocatable")?
            .refuse("a node needs both CPU and memory", "write it like `{cpu: 4, memory: 16Gi}`"));
    }
    if !overhead.fits_in(allocatable) {
        return Err(entry.get("overhead")?.refuse(
            "it is more than `allocatable`",
            "give what the DaemonSets on one node request",
        ));
    }
    let (min_nodes, max_nodes) =
        config.map_or((0, limits::NODES), |config| (config.min_nodes, config.max_nodes));
    let (cloud_min, cloud_max) = (
        entry.optional("cloudMin", Field::count)?.unwrap_or(min_nodes),
        entry.optional("cloudMax", Field::count)?.unwrap_or(max_nodes),
    );
    if cloud_max == 0 || cloud_max < cloud_min {
        let problem = format!(
            "the cloud group needs a maximum above 0, and not below its minimum of {cloud_min}"
        );
        return Err(entry.get("cloudMax")?.refuse(
            problem,
            "give the cloud group's maximum size; with `max_nodes: 0`, Escalator adopts it",
        ));
    }
    let initial = entry.optional("nodes", Field::count)?.unwrap_or(min_nodes.max(cloud_min).max(1));
    if initial > limits::NODES {
        return Err(entry.get("nodes")?.refuse(
            format_args!("the limit is {} nodes", limits::NODES),
            "scale the whole scenario down",
        ));
    }
    let packs = entry
        .optional("scheduling", |scheduling| {
            scheduling.choice(&[("spread", false), ("pack", true)])
        })?
        .unwrap_or(false);
    Ok(Settings {
        initial,
        allocatable,
        overhead,
        boot: delays::read(&entry.get("boot")?)?,
        packs,
        cloud_min,
        cloud_max,
    })
}

fn read_resources(field: &Field) -> Result<Resources> {
    field.only(keys_of("resources"))?;
    let given = Requests::read(field)?;
    let [cpu, memory] =
        [Resource::Cpu, Resource::Memory].map(|resource| given.of(resource).unwrap_or(Milli::ZERO));
    Ok(Resources::new(cpu, memory))
}
