//! What a node autoscaler sees of its cluster, and what it is told as that changes.

use std::ops::Range;

use super::decision::Blocker;
use super::pod::PodSpec;
use super::registry::{Kind, Node, Registry};
use crate::base::{BudgetId, NodeId, PoolId, Serial, Table, Time, WorkloadInstanceId};

#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub(crate) now: Time,
    /// A number that rises whenever anything else here changes. With `None`, no work is skipped.
    pub(crate) version: Option<u64>,
    pub(crate) nodes: &'a Registry,
    pub(crate) pods: &'a Table<WorkloadInstanceId, PodSpec>,
    /// The ready pods that each budget has beyond those that it needs.
    pub(crate) spare: &'a Table<BudgetId, i64>,
    pub(crate) api: &'a dyn Api,
}

/// The queries whose answers are worked out only when they are asked.
pub(crate) trait Api {
    /// The pods that no node has room for, and that may run in any of `pools`.
    fn pending(&self, pools: &[PoolId]) -> Vec<Pending>;

    fn is_any_pending(&self, owner: WorkloadInstanceId, pods: &Range<Serial>) -> bool;

    fn cloud(&self, pool: PoolId) -> Cloud;

    /// The pool's machines that have not registered, oldest first.
    fn machines(&self, pool: PoolId) -> Vec<Machine>;

    fn is_out_of_stock(&self, kind: Kind) -> bool;
}

/// Pods of one workload that were created together, and wait for a node.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pending {
    pub(crate) owner: WorkloadInstanceId,
    /// The serial of the oldest.
    pub(crate) serial: Serial,
    pub(crate) count: u32,
    pub(crate) created: Time,
}

/// The cloud provider's side of a pool, such as an Auto Scaling group.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cloud {
    pub(crate) target: u32,
    pub(crate) min: u32,
    pub(crate) max: u32,
    /// Whether the cloud would refuse to launch or terminate a machine.
    pub(crate) refuses: bool,
}

/// A cloud instance that has not yet registered as a node.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Machine {
    pub(crate) id: MachineId,
    pub(crate) launched: Time,
    /// Whether it is listed with an error, and will never boot.
    pub(crate) has_failed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct MachineId(pub(crate) u64);

/// The number of one of Karpenter's NodeClaims, in order of creation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ClaimId(pub(crate) u64);

/// An event that a node autoscaler watches for.
#[derive(Clone, Copy)]
pub(crate) enum Notice<'a> {
    /// Pods found no room on their first scheduling pass.
    Unschedulable(Pending),
    /// A pod was bound to this node.
    Bound(NodeId),
    /// A pod on this node was deleted, and may take its grace period to go.
    Deleted(NodeId),
    /// A pod is gone, from this node if it had one.
    PodGone(Option<NodeId>),
    Registered(&'a Node),
    /// The cloud will soon take this spot node back.
    Interrupted(NodeId),
    Lost(NodeId),
    /// The pool's NodePool has moved on to its next generation.
    Edited(PoolId),
}

impl View<'_> {
    pub(super) fn allows_shortcuts(&self) -> bool {
        self.version.is_some()
    }

    /// The reason why a ready pod of this workload could not be evicted now.
    pub(super) fn refusal(&self, owner: WorkloadInstanceId) -> Option<Blocker> {
        match self.pods[owner].budgets[..] {
            [] => None,
            [only] => (self.spare[only] < 1).then_some(Blocker::Budget(only)),
            _ => Some(Blocker::TwoBudgets(owner)),
        }
    }
}
