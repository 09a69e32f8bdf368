//! The Cluster Autoscaler's flags, and the node groups that it manages.

use std::collections::BTreeMap;

use super::expander::Expander;
use crate::base::{PoolId, Span};
use crate::control::node::Size;

#[derive(Clone, Debug)]
pub(crate) struct Flags {
    pub(crate) scan_interval: Span,
    pub(crate) frequent_loops: bool,
    pub(crate) expanders: Vec<Expander>,
    pub(crate) new_pod_delay: Span,
    /// The most nodes in the cluster, or 0 for no limit.
    pub(crate) max_nodes_total: u32,
    pub(crate) max_nodes_per_scale_up: u32,
    pub(crate) balances: bool,
    pub(crate) ignored_labels: Vec<String>,
    pub(crate) enforces_minimum: bool,
    pub(crate) max_provision_time: Span,
    pub(crate) initial_back_off: Span,
    pub(crate) max_back_off: Span,
    pub(crate) back_off_reset: Span,
    pub(crate) ok_unready_count: u32,
    pub(crate) max_unready_percentage: f64,
    pub(crate) scales_down: bool,
    pub(crate) utilization_threshold: f64,
    pub(crate) ignores_daemon_sets: bool,
    pub(crate) unneeded_time: Span,
    pub(crate) recheck_timeout: Span,
    pub(crate) delay_after_add: Span,
    pub(crate) delay_after_delete: Span,
    pub(crate) delay_after_failure: Span,
    pub(crate) delays_are_local: bool,
    pub(crate) max_deletions: u32,
    pub(crate) max_drains: u32,
    pub(crate) delay_after_taint: Span,
    pub(crate) max_eviction_time: Span,
    pub(crate) max_grace_period: Span,
    pub(crate) max_soft_taints: u32,
}

/// The Cluster Autoscaler of one cluster.
#[derive(Debug)]
pub(crate) struct Config {
    pub(crate) flags: Flags,
    /// The groups that it manages, in name order.
    pub(crate) groups: Vec<Group>,
    /// All the pools of its cluster.
    pub(crate) pools: Vec<PoolId>,
}

#[derive(Debug)]
pub(crate) struct Group {
    pub(crate) pool: PoolId,
    pub(crate) size: Size,
    pub(crate) labels: BTreeMap<String, String>,
    /// The highest priority that the expander's ConfigMap gives it.
    pub(crate) priority: Option<i64>,
}
