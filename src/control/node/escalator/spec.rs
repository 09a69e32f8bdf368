//! Escalator's configuration for a node group, and its view of the group.

use crate::base::{NodeId, Resources, Span, Time};
use crate::control::node::{self, Cloud};

/// One entry of `node_groups`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Config {
    pub(crate) min_nodes: u32,
    pub(crate) max_nodes: u32,
    /// The utilization, in percent, below which nodes are tainted at the fast rate.
    pub(crate) lower_threshold: f64,
    /// The utilization, in percent, below which nodes are tainted at the slow rate.
    pub(crate) upper_threshold: f64,
    pub(crate) scale_up_threshold: f64,
    /// The nodes to taint in one scan. Escalator lets both rates be negative, which adds nodes.
    pub(crate) slow_removal_rate: i64,
    pub(crate) fast_removal_rate: i64,
    pub(crate) soft_grace: Span,
    pub(crate) hard_grace: Span,
    pub(crate) cool_down: Span,
    pub(crate) max_node_age: Option<Span>,
    /// Whether `taint_effect` is `NoExecute`.
    pub(crate) taint_evicts: bool,
    pub(crate) dry_mode: bool,
    pub(crate) scale_on_starve: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub(crate) id: NodeId,
    pub(crate) registered: Time,
    pub(crate) tainted: Option<Time>,
    /// Whether it is cordoned, and so counts as neither tainted nor untainted.
    pub(crate) is_cordoned: bool,
    /// The pods on the node. Escalator does not count those of DaemonSets.
    pub(crate) pods: u32,
    pub(crate) requested: Resources,
}

impl From<&node::Node> for Node {
    fn from(node: &node::Node) -> Self {
        let node::Node { id, registered, tainted, is_cordoned, requested, .. } = *node;
        Self { id, registered, tainted, is_cordoned, pods: node.pods.len() as u32, requested }
    }
}

/// The inputs of one scan.
#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a> {
    pub(crate) config: &'a Config,
    pub(crate) now: Time,
    /// The registered nodes, oldest first. Booting ones count only in the cloud's target.
    pub(crate) nodes: &'a [Node],
    /// The allocatable resources of one node.
    pub(crate) allocatable: Resources,
    pub(crate) cloud: Cloud,
    pub(crate) demand: Demand,
}

/// The demand of all the group's pods: pending, starting and ready, on tainted nodes too.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Demand {
    pub(crate) has_pods: bool,
    pub(crate) requested: Resources,
    /// The most that any pending pod asks of each resource.
    pub(crate) largest_pending: Option<Resources>,
}
