//! What comes out of a node autoscaler: actions for the cluster, and decisions that explain them.

use super::registry::Kind;
use super::view::{ClaimId, MachineId};
use super::{cluster_autoscaler, karpenter};
use crate::base::{BudgetId, NodeId, PoolId, Serial, Span, Time, WorkloadInstanceId};

/// All that a controller did in one go.
#[derive(Debug)]
pub(crate) struct Turn {
    now: Time,
    pub(crate) actions: Vec<Action>,
    pub(crate) decisions: Vec<Decision>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Action {
    /// Raises a group's target by this many nodes.
    Order(PoolId, u32),
    /// Removes a machine that has not registered, and lowers the target.
    Cancel(PoolId, MachineId),
    /// Creates a NodeClaim, which counts in the pool's target.
    Claim(PoolId),
    Launch(ClaimId, Kind),
    /// Drops a NodeClaim that has no node, with its machine if it has one.
    Abandon(PoolId, ClaimId),
    Taint(NodeId),
    Untaint(NodeId),
    /// Sets or lifts the soft taint.
    Avoid(NodeId, bool),
    Evict(Eviction),
    /// Removes a node, with any pods that it still has.
    Terminate(NodeId),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Eviction {
    pub(crate) node: NodeId,
    pub(crate) pod: Serial,
    /// Whether the pod is deleted outright, so that no budget can refuse.
    pub(crate) is_forced: bool,
    /// The time after which the pod is killed, if that is shorter than its grace period.
    pub(crate) longest_grace: Option<Span>,
}

/// What the Cluster Autoscaler or Karpenter did about one pool, or why it did nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Decision {
    pub(crate) time: Time,
    pub(crate) pool: PoolId,
    pub(crate) reason: Reason,
    /// The choice in it that the real controller leaves to chance.
    pub(crate) chance: Option<Chance>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reason {
    ClusterAutoscaler(cluster_autoscaler::Reason),
    Karpenter(karpenter::Reason),
}

/// The question that a decision answers. A later one on the same topic replaces it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Topic {
    Growing,
    Shrinking,
    /// Nodes stay because of this blocker, or else for want of room elsewhere.
    Obstacle(Option<Blocker>),
}

/// What keeps a pod on its node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Blocker {
    Budget(BudgetId),
    /// The API server evicts no pod that two budgets select.
    TwoBudgets(WorkloadInstanceId),
    Annotation(WorkloadInstanceId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Chance {
    /// The expanders left several groups.
    Group,
    /// Pods of several sizes wait for the same booting nodes.
    Packing,
    /// Another node, with other pods, could as well have gone first.
    Node,
}

impl Chance {
    pub(crate) fn in_words(self) -> &'static str {
        match self {
            Self::Group => {
                "Another group was as good, and the real controller picks one at random."
            }
            Self::Packing => {
                "The pods that wait differ in size. The real controller fits them in any order, and may order more nodes."
            }
            Self::Node => {
                "The real controller could as well have taken another node first, with other pods."
            }
        }
    }
}

impl Turn {
    pub(crate) fn at(now: Time) -> Self {
        Self { now, actions: Vec::new(), decisions: Vec::new() }
    }

    pub(super) fn decide(&mut self, pool: PoolId, reason: impl Into<Reason>) {
        self.decisions.push(Decision { time: self.now, pool, reason: reason.into(), chance: None });
    }

    /// Marks the latest decision as one of several that upstream could have made, if it `is_open`.
    pub(super) fn by_chance(&mut self, chance: Chance, is_open: bool) {
        self.decisions.last_mut().expect("it follows a decision").chance =
            is_open.then_some(chance);
    }
}

impl Reason {
    /// The stable name of the reason.
    pub(crate) fn code(self) -> &'static str {
        match self {
            Self::ClusterAutoscaler(reason) => reason.into(),
            Self::Karpenter(reason) => reason.into(),
        }
    }

    pub(crate) fn topic(self) -> Topic {
        match self {
            Self::ClusterAutoscaler(reason) => reason.topic(),
            Self::Karpenter(reason) => reason.topic(),
        }
    }

    /// Whether something happened, and the decision does not just say why things stay as they are.
    pub(crate) fn is_change(self) -> bool {
        match self {
            Self::ClusterAutoscaler(reason) => reason.is_change(),
            Self::Karpenter(reason) => reason.is_change(),
        }
    }

    /// The end of the timer that holds the controller back.
    pub(crate) fn held_until(self) -> Option<Time> {
        match self {
            Self::ClusterAutoscaler(reason) => reason.held_until(),
            Self::Karpenter(reason) => reason.held_until(),
        }
    }

    /// The end of the back-off that starts with this decision.
    pub(crate) fn backs_off_until(self) -> Option<Time> {
        self.held_until().filter(|_| self.is_change() && self.topic() == Topic::Growing)
    }
}

impl From<cluster_autoscaler::Reason> for Reason {
    fn from(reason: cluster_autoscaler::Reason) -> Self {
        Self::ClusterAutoscaler(reason)
    }
}

impl From<karpenter::Reason> for Reason {
    fn from(reason: karpenter::Reason) -> Self {
        Self::Karpenter(reason)
    }
}
