//! The `nodeGroups` block, joined with the configuration of each node autoscaler.

pub(super) mod budgets;
mod cloud_group;
mod cluster_autoscaler;
mod instance_types;
mod node_pool;
mod pod_rules;

use std::collections::BTreeMap;

pub(super) use node_pool::revised as revised_node_pool;

use super::delays;
use crate::base::{GroupId, InstanceTypeId, Named, Resources, Table, limits};
use crate::control::node::{Scheduling, Size};
use crate::diagnostic::{Error, Result, Warning, WarningKind, nearest};
use crate::document::{Field, pick};
use crate::manifest::nodes::{NodePool, NodeRole, Taint};
use crate::manifest::{Class, Object, Requests};
use crate::model::nodes::Settings;
use crate::plan::{Group, NodeSetup};
use crate::scenario::schema::keys_of;
use crate::scenario::switches::Switches;

/// The node groups, in name order.
pub(super) struct Groups {
    pub(super) planned: Table<GroupId, Group>,
    pub(super) setup: NodeSetup,
    pub(super) switches: Switches,
    admissions: Table<GroupId, Admission>,
}

/// The way in which a workload's manifest comes to run in a group.
enum Admission {
    /// It selects this label of one of Escalator's groups.
    Label(String, String),
    /// It admits the group's labels, and tolerates these taints.
    Taints(Vec<Taint>),
    NodePool(NodePool),
}

impl Groups {
    pub(super) fn read(
        root: &Field,
        objects: &[Object],
        warnings: &mut Vec<Warning>,
    ) -> Result<Self> {
        let (field, switches) = (root.get("nodeGroups")?, Switches::of(root));
        let mut entries: BTreeMap<&str, Field> = field.entries()?.into_iter().collect();
        let configured = by_name(objects.iter().filter(|object| object.class == Class::NodeGroup));
        refuse_undescribed(&configured, &entries)?;
        let autoscaler = cluster_autoscaler::read(root, objects, warnings)?;
        let mut node_pools = by_name(NodeRole::NodePool.among(objects));
        if !switches.karpenter {
            warnings.extend(std::mem::take(&mut node_pools).into_values().map(node_pool::off));
        }
        let classes = objects.iter().filter(|it| !node_pools.is_empty() && it.is_node_class());
        warnings.extend(classes.filter_map(node_pool::of_class));
        let mut setup = node_pool::read_setup(root, !node_pools.is_empty())?;
        for name in node_pools.keys() {
            entries.entry(name).or_insert(field.get(name)?);
        }
        let (mut planned, mut admissions) = (Table::default(), Table::default());
        for (name, entry) in entries {
            entry.only(keys_of("nodeGroup"))?;
            let (group, admission) = match (node_pools.get(name), configured.get(name)) {
                (Some(pool), Some(_)) => {
                    let problem =
                        format!("{} has the name of one of Escalator's groups", pool.title());
                    return Err(Error::new(problem, "rename one of them").at(&pool.node.location));
                }
                (Some(pool), None) => {
                    node_pool::read(pool, field.has_key(name).then_some(&entry), &setup, warnings)?
                }
                (None, object) => {
                    node_pool::refuse_near_miss(name, &entry, &node_pools)?;
                    cloud_group::read(name, &entry, object.copied(), autoscaler.as_ref(), warnings)?
                }
            };
            planned.push(group);
            admissions.push(admission);
        }
        warn_of_daemon_sets(&planned, objects, warnings);
        if let Some(autoscaler) = autoscaler {
            autoscaler.warn_of_missing_groups(&planned, warnings);
            setup.cluster_autoscaler = Some(autoscaler.planned);
        }
        Ok(Self { planned, setup, switches, admissions })
    }

    pub(super) fn find(&self, name: &str) -> Result<GroupId> {
        pick("node group", name, self.planned.iter().map(|(id, group)| (group.name.as_str(), id)))
    }

    pub(super) fn find_type(&self, name: &str) -> Result<InstanceTypeId> {
        self.setup.find_type(name)
    }

    /// The first of Escalator's groups whose nodes bear one of these labels.
    pub(super) fn selected_by(&self, labels: &[(String, String)]) -> Option<GroupId> {
        let is_selected = |id: &GroupId| {
            labels.iter().any(|(key, value)| self.label_of(*id) == Some((key, value)))
        };
        self.planned.ids().find(is_selected)
    }

    /// The label of a group's nodes, if Escalator's configuration gives one.
    pub(super) fn label_of(&self, group: GroupId) -> Option<(&String, &String)> {
        if let Admission::Label(key, value) = &self.admissions[group] {
            Some((key, value))
        } else {
            None
        }
    }
}

impl NodeSetup {
    pub(super) fn find_type(&self, name: &str) -> Result<InstanceTypeId> {
        pick("instance type", name, self.types.iter().map(|(id, each)| (each.name.as_str(), id)))
    }
}

fn by_name<'a>(objects: impl Iterator<Item = &'a Object>) -> BTreeMap<&'a str, &'a Object> {
    objects.map(|object| (object.name.name.as_str(), object)).collect()
}

/// Refuses one of Escalator's groups that has no entry.
fn refuse_undescribed(
    configured: &BTreeMap<&str, &Object>,
    entries: &BTreeMap<&str, Field>,
) -> Result<()> {
    let Some((name, object)) = configured.iter().find(|(name, _)| !entries.contains_key(*name))
    else {
        return Ok(());
    };
    let spare = entries.keys().copied().filter(|entry| !configured.contains_key(entry));
    let fix = match nearest(name, spare) {
        Some(entry) => format!("rename `nodeGroups.{entry}` to `{name}`"),
        None => format!(
            "add `{name}: {{nodes: 3, allocatable: {{cpu: 4, memory: 16Gi}}, boot: 90s}}` under `nodeGroups`"
        ),
    };
    let problem = format!("nothing says what the nodes of Escalator's group `{name}` are like");
    Err(Error::new(problem, fix).at(&object.node.location))
}

fn warn_of_daemon_sets(
    groups: &Table<GroupId, Group>,
    objects: &[Object],
    warnings: &mut Vec<Warning>,
) {
    let bare = groups.values().find(|it| it.is_drained() && it.entry.find(&["overhead"]).is_none());
    if let Some((group, object)) =
        bare.zip(objects.iter().find(|object| object.kind == "DaemonSet"))
    {
        let message = format!(
            "{} is not simulated, so its pods take no room on the nodes of `{}`.",
            object.title(),
            group.name
        );
        let fix = "give the group's entry under `nodeGroups` an `overhead`, with what all the DaemonSets request";
        warnings.push(object.root().warning(WarningKind::NotModelled, message, fix));
    }
}

/// Reads the keys that every group has. The settings are those of an empty group of any size.
fn read_settings(entry: &Field) -> Result<Settings> {
    Ok(Settings {
        initial: Vec::new(),
        size: Size {
            allocatable: Resources::default(),
            overhead: read_resources(&entry.get("overhead")?)?,
        },
        types: None,
        boot: delays::read(&entry.get("boot")?)?,
        scheduling: entry.choice_at("scheduling", &Scheduling::named())?.unwrap_or_default(),
        cloud_min: 0,
        cloud_max: u32::MAX,
    })
}

fn read_resources(field: &Field) -> Result<Resources> {
    field.only(keys_of("resources"))?;
    Ok(Requests::read(field)?.resources())
}

/// Reads the resources of one node.
fn read_node_size(field: &Field) -> Result<Resources> {
    Some(read_resources(field)?).filter(|it| it.cpu > 0 && it.memory > 0).ok_or_else(|| {
        field.refuse("a node needs both CPU and memory", "write it like `{cpu: 4, memory: 16Gi}`")
    })
}

fn refuse_too_many(nodes: &Field, count: u32) -> Result<()> {
    let limit = limits::NODES;
    if count > limit {
        return Err(nodes
            .refuse(format_args!("the limit is {limit} nodes"), "scale the whole scenario down"));
    }
    Ok(())
}
