//! Node groups, the controllers that scale them, and the budgets that those keep.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Action, Change, Plan};
use crate::base::{BudgetId, GroupId, PoolId, Span, Time, WorkloadId};
use crate::control::node::karpenter::{self, InstanceTypes};
use crate::control::node::{Offerings, budget, cluster_autoscaler, escalator};
use crate::diagnostic::{Location, Outline, Setting};
use crate::model::nodes;

/// Nodes that are scaled together: a cloud's group of identical ones, or a NodePool.
#[derive(Debug)]
pub(crate) struct Group {
    pub(crate) name: String,
    pub(crate) nodes: nodes::Settings,
    pub(crate) scaler: Scaler,
    /// The labels that all its nodes have.
    pub(crate) labels: BTreeMap<String, String>,
    /// The price of one node. A NodePool's nodes have those of their offerings.
    pub(crate) price_per_hour: Option<f64>,
    /// The location of its Escalator configuration or NodePool, or else of its entry.
    pub(crate) location: Location,
    pub(crate) outline: Outline,
    /// The outline of the group's entry in the scenario.
    pub(crate) entry: Outline,
}

/// The controller that scales a group, with its settings for that group.
#[derive(Debug)]
pub(crate) enum Scaler {
    /// The group keeps its size.
    None,
    Escalator(escalator::Config),
    ClusterAutoscaler {
        priority: Option<i64>,
    },
    Karpenter(NodePool),
}

#[derive(Debug)]
pub(crate) struct NodePool {
    pub(crate) spec: karpenter::Pool,
    /// What its requirements allow.
    pub(crate) offerings: Offerings,
    /// The path of the `values` that allow only spot, if there are such.
    pub(crate) spot_only: Option<String>,
}

/// What the node groups of a scenario share.
#[derive(Debug, Default)]
pub(crate) struct NodeSetup {
    pub(crate) cluster_autoscaler: Option<ClusterAutoscaler>,
    pub(crate) karpenter: Option<karpenter::Flags>,
    pub(crate) types: Arc<InstanceTypes>,
    /// Whether the types are the built-in ones, of which only those in use get a series.
    pub(crate) uses_catalogue: bool,
    pub(crate) budgets: Vec<DisruptionBudget>,
}

#[derive(Debug)]
pub(crate) struct ClusterAutoscaler {
    pub(crate) flags: cluster_autoscaler::Flags,
    /// Each flag by its name: the path that `--set` takes for it, and its value in force.
    pub(crate) settings: BTreeMap<&'static str, (String, Setting)>,
}

/// A PodDisruptionBudget.
#[derive(Debug)]
pub(crate) struct DisruptionBudget {
    /// What messages call it.
    pub(crate) title: String,
    /// The path that `--set` takes for its `spec`.
    pub(crate) path: String,
    pub(crate) spec: budget::Budget,
    /// Its `minAvailable` or `maxUnavailable`.
    pub(crate) setting: Setting,
    pub(crate) workloads: Vec<WorkloadId>,
}

/// What a workload's pods ask of the node autoscalers.
#[derive(Clone, Debug, Default)]
pub(crate) struct PodRules {
    /// What the pods may run on in each of their NodePools.
    pub(crate) offerings: BTreeMap<GroupId, Offerings>,
    pub(crate) labels: BTreeMap<String, String>,
    pub(crate) safe_to_evict: Option<bool>,
    pub(crate) do_not_disrupt: bool,
    /// The grace period that Karpenter reckons with.
    pub(crate) grace_period: Span,
}

impl Group {
    pub(crate) fn escalator(&self) -> Option<&escalator::Config> {
        if let Scaler::Escalator(config) = &self.scaler { Some(config) } else { None }
    }

    pub(crate) fn node_pool(&self) -> Option<&NodePool> {
        if let Scaler::Karpenter(pool) = &self.scaler { Some(pool) } else { None }
    }

    /// Whether its controller adds nodes for pending pods, and drains those that it removes.
    pub(crate) fn is_drained(&self) -> bool {
        matches!(self.scaler, Scaler::ClusterAutoscaler { .. } | Scaler::Karpenter(_))
    }

    pub(crate) fn starts_warm(&self) -> bool {
        self.node_pool().is_some_and(|pool| pool.spec.starts_warm)
    }

    pub(crate) fn has_price(&self) -> bool {
        self.price_per_hour.is_some() || self.node_pool().is_some()
    }

    /// Whether it may have spot nodes. Of a cloud's group, only its name or a label can tell.
    pub(crate) fn may_be_spot(&self) -> bool {
        let mut words =
            self.labels.iter().flat_map(|(key, value)| [key, value]).chain([&self.name]);
        match self.node_pool() {
            Some(pool) => pool.offerings.capacities.spot,
            None => words.any(|word| word.to_lowercase().contains("spot")),
        }
    }

    /// The path of its entry in the scenario, as `--set` spells it.
    pub(crate) fn entry_path(&self) -> String {
        format!("nodeGroups[{}]", self.name)
    }

    /// The `KIND/NAME` of the object that configures it. A group that has none goes by its entry.
    pub(crate) fn address(&self) -> String {
        let kind = match self.scaler {
            Scaler::Escalator(_) => "Escalator",
            Scaler::Karpenter(_) => "NodePool",
            Scaler::ClusterAutoscaler { .. } | Scaler::None => "nodeGroups",
        };
        format!("{kind}/{}", self.name)
    }
}

impl Scaler {
    /// The controller's name within a sentence.
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::None => "no autoscaler",
            Self::Escalator(_) => "Escalator",
            Self::ClusterAutoscaler { .. } => "the Cluster Autoscaler",
            Self::Karpenter(_) => "Karpenter",
        }
    }
}

impl ClusterAutoscaler {
    pub(crate) fn path(&self, flag: &str) -> &str {
        &self.settings[flag].0
    }

    pub(crate) fn cite(&self, flag: &str) -> Setting {
        self.settings[flag].1.clone()
    }
}

impl Plan {
    pub(crate) fn group_of(&self, pool: PoolId) -> &Group {
        &self.groups[self.layout.pools[pool].group]
    }

    pub(crate) fn groups_of(&self, id: WorkloadId) -> impl Iterator<Item = &Group> + Clone {
        self.workloads[id].groups.iter().map(|group| &self.groups[*group])
    }

    pub(crate) fn budget(&self, id: BudgetId) -> &DisruptionBudget {
        &self.nodes.budgets[self.layout.budgets[id].budget]
    }

    /// A group's NodePool, with the changes up to `time`.
    pub(crate) fn node_pool_at(&self, id: GroupId, time: Time) -> &karpenter::NodePool {
        let is_edit = |it: &&Change| {
            it.at <= time && matches!(it.action, Action::PatchNodePool(group) if group == id)
        };
        let pool = self.groups[id].node_pool().expect("the group is a NodePool");
        &pool.spec.generations[self.changes.values().filter(is_edit).count()]
    }

    /// The Cluster Autoscaler, for code that runs only when it does.
    pub(crate) fn cluster_autoscaler(&self) -> &ClusterAutoscaler {
        self.nodes.cluster_autoscaler.as_ref().expect("the Cluster Autoscaler is on")
    }
}
