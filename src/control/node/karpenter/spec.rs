//! Karpenter's settings, its NodePools, and the instance types that the cloud offers.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use strum::{IntoStaticStr, VariantArray};

use crate::base::{InstanceTypeId, Milli, PoolId, Resources, Span, Table};
use crate::control::cron::Schedule;
use crate::control::node::Offering;
use crate::control::rollout::Amount;
use crate::diagnostic::listed;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Flags {
    pub(crate) batch_idle: Span,
    pub(crate) batch_max: Span,
}

/// The Karpenter of one cluster.
#[derive(Debug)]
pub(crate) struct Config {
    pub(crate) flags: Flags,
    /// The wall clock at t=0, which the budgets' schedules follow.
    pub(crate) start: Timestamp,
    pub(crate) types: Arc<InstanceTypes>,
    pub(crate) pools: BTreeMap<PoolId, Pool>,
    /// The cluster's other pools, whose nodes it counts on and never changes.
    pub(crate) others: Vec<PoolId>,
}

#[derive(Clone, Debug)]
pub(crate) struct Pool {
    pub(crate) overhead: Resources,
    /// The NodePool as first applied, then after each change.
    pub(crate) generations: Vec<NodePool>,
    /// Whether it starts with the nodes that the first pods need.
    pub(crate) starts_warm: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct NodePool {
    pub(crate) weight: u32,
    pub(crate) limits: Limits,
    pub(crate) expire_after: Option<Span>,
    pub(crate) termination_grace_period: Option<Span>,
    /// Whether the `consolidationPolicy` is `WhenEmpty`.
    pub(crate) keeps_underused: bool,
    /// The `consolidateAfter`, or `None` for `Never`.
    pub(crate) consolidate_after: Option<Span>,
    pub(crate) budgets: Vec<Budget>,
}

/// The most capacity and nodes that a pool may have, or what is left of them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub(crate) capacity: Resources,
    pub(crate) nodes: i64,
}

#[derive(Clone, Debug)]
pub(crate) struct Budget {
    pub(crate) nodes: Amount,
    /// The reasons that it applies to. If there are none, it applies to all.
    pub(crate) reasons: Vec<Cause>,
    /// The times at which it turns active, and for how long. Without them, it is always active.
    pub(crate) window: Option<(Schedule, Span)>,
}

/// A budget's name for why a node is disrupted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
pub(crate) enum Cause {
    Empty,
    Underutilized,
    Drifted,
}

/// The instance types, in name order.
pub(crate) type InstanceTypes = Table<InstanceTypeId, InstanceType>;

#[derive(Clone, Debug)]
pub(crate) struct InstanceType {
    pub(crate) name: String,
    pub(crate) allocatable: Resources,
    /// The amount that one node takes from a pool's limits.
    pub(crate) capacity: Resources,
    pub(crate) price: f64,
    pub(crate) spot_price: Option<f64>,
    pub(crate) labels: BTreeMap<String, String>,
}

impl Limits {
    /// Limits that no pool reaches.
    pub(crate) const NONE: Self = Self {
        capacity: Resources { cpu: i128::MAX / 2, memory: i128::MAX / 2 },
        nodes: i64::MAX / 2,
    };

    /// The key of each limit that is set, with its value as a manifest would have it.
    pub(crate) fn written(self) -> Vec<(&'static str, String)> {
        let [cpu, memory] = self.capacity.as_floats();
        let gibibytes = (memory / Milli::GIBI.0 as f64 * 100.0).round() / 100.0;
        let all = [
            (self.capacity.cpu < Self::NONE.capacity.cpu).then(|| ("cpu", (cpu / 1e3).to_string())),
            (self.capacity.memory < Self::NONE.capacity.memory)
                .then(|| ("memory", format!("{gibibytes}Gi"))),
            (self.nodes < Self::NONE.nodes).then(|| ("nodes", self.nodes.to_string())),
        ];
        all.into_iter().flatten().collect()
    }

    pub(crate) fn in_words(self) -> String {
        listed(&Vec::from_iter(
            self.written().iter().map(|(key, value)| format!("`{key}: {value}`")),
        ))
    }
}

impl NodePool {
    /// The index of a budget that never lets a node go for this cause.
    pub(crate) fn barring(&self, cause: Cause) -> Option<usize> {
        let is_zero = |it: &Budget| matches!(it.nodes, Amount::Pods(0) | Amount::Percent(0));
        self.budgets.iter().position(|it| it.covers(cause) && it.window.is_none() && is_zero(it))
    }

    /// Whether it moves pods in order to save a node.
    pub(crate) fn moves_pods(&self) -> bool {
        !self.keeps_underused
            && self.consolidate_after.is_some()
            && self.barring(Cause::Underutilized).is_none()
    }
}

impl Budget {
    pub(crate) fn covers(&self, cause: Cause) -> bool {
        self.reasons.is_empty() || self.reasons.contains(&cause)
    }
}

impl Offering {
    /// The price of an hour, unless the cloud does not sell the type in this way.
    pub(crate) fn price(self, types: &InstanceTypes) -> Option<f64> {
        let instance_type = &types[self.instance_type];
        if self.is_spot { instance_type.spot_price } else { Some(instance_type.price) }
    }
}
