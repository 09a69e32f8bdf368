//! What Escalator is told of a node group, and what it sees of one.

use crate::base::units::{NodeId, Resources, Span, Time};

/// One entry of `node_groups`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Config {
    pub(crate) min_nodes: u32,
    pub(crate) max_nodes: u32,
    /// Below this percentage, nodes are tainted at the fast rate.
    pub(crate) lower_threshold: f64,
    /// Below this one, at the slow rate.
    pub(crate) upper_threshold: f64,
    pub(crate) scale_up_threshold: f64,
    /// Escalator lets these be negative, which adds nodes.
    pub(crate) slow_removal_rate: i64,
    pub(crate) fast_removal_rate: i64,
    pub(crate) soft_grace: Span,
    pub(crate) hard_grace: Span,
    pub(crate) cool_down: Span,
    pub(crate) max_node_age: Option<Span>,
    /// `taint_effect: NoExecute`.
    pub(crate) taint_evicts: bool,
    pub(crate) dry_mode: bool,
    pub(crate) scale_on_starve: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub(crate) id: NodeId,
    pub(crate) registered: Time,
    pub(crate) tainted: Option<Time>,
    /// Escalator counts no DaemonSet among these.
    pub(crate) pods: u32,
    pub(crate) requested: Resources,
}

/// The cloud's own group.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cloud {
    pub(crate) target: u32,
    pub(crate) min: u32,
    pub(crate) max: u32,
    /// It would refuse to resize or terminate.
    pub(crate) refuses: bool,
}

/// What one scan is given.
#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a> {
    pub(crate) config: &'a Config,
    pub(crate) now: Time,
    /// The registered nodes, oldest first. Booting ones count only in the cloud's target.
    pub(crate) nodes: &'a [Node],
    /// Of one node.
    pub(crate) allocatable: Resources,
    pub(crate) cloud: Cloud,
    pub(crate) demand: Demand,
}

/// All the group's pods: pending, starting and ready, on tainted nodes too.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Demand {
    pub(crate) has_pods: bool,
    pub(crate) requested: Resources,
    /// The most that any pending pod asks of each resource.
    pub(crate) largest_pending: Option<Resources>,
}
