//! The objects that the Cluster Autoscaler and Karpenter read.
//!
//! They have no class of their own, since a scenario that turns neither on must pass them over.

mod budget;
pub(crate) mod cluster_autoscaler;
mod constraints;
mod flags;
mod mistakes;
mod node_pool;
mod priorities;
mod requirement;
mod taint;

pub(crate) use budget::{DisruptionBudget, read_rules};
pub(crate) use constraints::{Constraints, DO_NOT_DISRUPT, SAFE_TO_EVICT};
pub(crate) use flags::{default_of, flags_of, read_flags};
pub(crate) use mistakes::misspelt_kind;
pub(crate) use node_pool::NodePool;
pub(crate) use priorities::Priorities;
pub(crate) use taint::Taint;

use super::object::{Class, Object};
use crate::control::WorkloadKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NodeRole {
    NodePool,
    Budget,
    /// The Cluster Autoscaler's own Deployment.
    ClusterAutoscaler,
    /// The ConfigMap of its `priority` expander.
    Priorities,
}

impl Object {
    /// Whether only a node autoscaler has any use for it.
    pub(crate) fn is_for_nodes(&self) -> bool {
        self.class == Class::Other && self.node_role().is_some()
    }

    /// Whether it is a NodePool, or the Cluster Autoscaler's Deployment.
    pub(crate) fn scales_nodes(&self) -> bool {
        matches!(self.node_role(), Some(NodeRole::NodePool | NodeRole::ClusterAutoscaler))
    }

    /// Whether it is the cloud provider's half of a NodePool.
    pub(crate) fn is_node_class(&self) -> bool {
        self.class == Class::Other && self.kind.ends_with("NodeClass")
    }

    pub(crate) fn node_role(&self) -> Option<NodeRole> {
        let version = || self.root().untracked().text_at("apiVersion").unwrap_or_default();
        match (self.class, self.kind.as_str()) {
            (Class::Other, "NodePool") if version().starts_with("karpenter.sh/") => {
                Some(NodeRole::NodePool)
            }
            (Class::Other, "PodDisruptionBudget") => Some(NodeRole::Budget),
            (Class::Other, "ConfigMap") if self.name.name == priorities::NAME => {
                Some(NodeRole::Priorities)
            }
            (Class::Workload(WorkloadKind::Deployment), _) => {
                cluster_autoscaler::container_in(&self.node).map(|_| NodeRole::ClusterAutoscaler)
            }
            _ => None,
        }
    }
}

impl NodeRole {
    pub(crate) fn among(self, objects: &[Object]) -> impl Iterator<Item = &Object> {
        objects.iter().filter(move |object| object.node_role() == Some(self))
    }
}
