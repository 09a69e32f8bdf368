//! The reasons for what Karpenter does about a pool, each with its numbers.

use crate::base::Time;
use crate::control::node::{Blocker, Offering, Topic};

#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Reason {
    /// New claims are made to hold `pods`.
    Provisioned {
        claims: u32,
        pods: u32,
    },
    /// A claim gets the cheapest of its `choices` that is in stock.
    Launched {
        offering: Offering,
        choices: u32,
    },
    /// A launch found this many offerings out of stock, which are now hidden.
    OutOfStock {
        offerings: u32,
        until: Time,
    },
    LaunchRefused {
        until: Time,
    },
    LaunchGivenUp,
    NeverRegistered,

    AwaitingNodes {
        pods: u32,
    },
    PodsTooLarge {
        pods: u32,
    },
    AtLimit {
        pods: u32,
    },
    NoStock {
        pods: u32,
    },
    /// A claim has yet to launch, and until then nothing is planned for any pool.
    Stalled,

    /// A command begins. Its nodes cost `price`, and the new one costs at least `replacement`.
    Consolidated {
        method: Method,
        nodes: u32,
        pods: u32,
        price: f64,
        replacement: Option<f64>,
    },
    ReplacementFailed {
        nodes: u32,
    },
    /// The first node of a command has vanished, and these others stay tainted for good.
    CommandForgotten {
        nodes: u32,
    },
    Expired {
        pods: u32,
    },
    Interrupted {
        pods: u32,
    },
    /// The pool's `terminationGracePeriod` leaves no more time, and pods are deleted outright.
    Forced {
        pods: u32,
    },
    NodeRemoved,

    Validating {
        nodes: u32,
        until: Time,
    },
    /// The cluster changed during the validation.
    Cancelled,
    Kept(Census),
    TerminationRefused,

    /// A pod that can't be evicted keeps these nodes from being candidates.
    Blocked {
        blocker: Blocker,
        nodes: u32,
    },
    /// A node that has been deleted can't be emptied.
    DrainBlocked {
        blocker: Blocker,
    },
}

/// The ways to consolidate, in the order in which they are tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Method {
    Empty,
    MultiNode,
    SingleNode,
}

/// A pool's nodes, by the first reason why a pass leaves each alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Census {
    pub(crate) leaving: u32,
    /// Nodes that `consolidateAfter` protects.
    pub(crate) unsettled: u32,
    /// Nodes that a plan has just given pods.
    pub(crate) nominated: u32,
    pub(crate) blocked: u32,
    /// Nodes with pods, in a pool that only removes empty ones.
    pub(crate) occupied: u32,
    /// Candidates for which the pool's budgets allow nothing.
    pub(crate) over_budget: u32,
    /// Candidates for which no cheaper layout is known.
    pub(crate) needed: u32,
}

impl Method {
    pub(super) const ALL: [Self; 3] = [Self::Empty, Self::MultiNode, Self::SingleNode];
}

impl Reason {
    pub(crate) fn topic(self) -> Topic {
        use Reason::*;
        match self {
            Provisioned { .. } | Launched { .. } | OutOfStock { .. } => Topic::Growing,
            LaunchRefused { .. } | LaunchGivenUp | NeverRegistered | Stalled => Topic::Growing,
            AwaitingNodes { .. } | PodsTooLarge { .. } => Topic::Growing,
            AtLimit { .. } | NoStock { .. } => Topic::Growing,
            Blocked { blocker, .. } | DrainBlocked { blocker } => Topic::Obstacle(Some(blocker)),
            _ => Topic::Shrinking,
        }
    }

    pub(crate) fn is_change(self) -> bool {
        use Reason::*;
        matches!(
            self,
            Provisioned { .. }
                | Launched { .. }
                | OutOfStock { .. }
                | LaunchRefused { .. }
                | LaunchGivenUp
                | NeverRegistered
                | Consolidated { .. }
                | ReplacementFailed { .. }
                | CommandForgotten { .. }
                | Expired { .. }
                | Interrupted { .. }
                | Forced { .. }
                | NodeRemoved
        )
    }

    pub(crate) fn held_until(self) -> Option<Time> {
        match self {
            Self::OutOfStock { until, .. }
            | Self::LaunchRefused { until }
            | Self::Validating { until, .. } => Some(until),
            _ => None,
        }
    }
}
