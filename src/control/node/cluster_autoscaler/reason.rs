//! The reasons for what the Cluster Autoscaler does about a group, each with its numbers.

use crate::base::{PoolId, Time};
use crate::control::node::{Blocker, Topic};

#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Reason {
    /// The group won among this many `options`, and is to hold `pods`.
    ScaleUp {
        nodes: u32,
        pods: u32,
        options: u32,
        /// The nodes that were already to come, but that no open order accounts for.
        uncounted: u32,
    },
    /// The group gets a part of the order that `winner` won.
    Balanced {
        nodes: u32,
        winner: PoolId,
    },
    BelowMinimum {
        nodes: u32,
    },
    OrderRefused {
        until: Time,
    },
    OrderTimedOut {
        until: Time,
    },
    OutOfStock {
        until: Time,
    },
    /// Machines that failed or never registered are given back.
    MachinesRemoved {
        nodes: u32,
    },

    NothingPending,
    AwaitingNodes {
        nodes: u32,
    },
    PodsTooYoung {
        pods: u32,
    },
    PodsTooLarge {
        pods: u32,
    },
    AtMaximum {
        pods: u32,
    },
    AtTotalLimit {
        pods: u32,
    },
    BackedOff {
        pods: u32,
        until: Time,
    },
    /// Too many nodes are `missing` that no order accounts for.
    Unhealthy {
        pods: u32,
        missing: u32,
    },

    /// Nodes are tainted. The `drained` ones hold `pods` in all.
    ScaleDown {
        empty: u32,
        drained: u32,
        pods: u32,
    },
    NodeRemoved,
    /// A pod blocked the node when its drain was to begin.
    DrainAborted {
        blocker: Blocker,
    },
    DrainTimedOut {
        blocker: Option<Blocker>,
    },
    TerminationRefused,
    NodeLost,

    ScaleDownOff,
    AtMinimum,
    /// No node is unneeded. The emptiest one above the threshold has this `utilization`.
    Needed {
        utilization: Option<f64>,
    },
    Unneeded {
        nodes: u32,
        until: Time,
    },
    DelayAfterAdd {
        nodes: u32,
        until: Time,
    },
    DelayAfterDelete {
        nodes: u32,
        until: Time,
    },
    DelayAfterFailure {
        until: Time,
    },
    /// Nodes are due, and wait for other deletions or for young pods.
    AwaitingTurn {
        nodes: u32,
    },

    Blocked {
        blocker: Blocker,
        nodes: u32,
        until: Time,
    },
    NoRoomElsewhere {
        nodes: u32,
        until: Time,
    },
}

impl Reason {
    pub(crate) fn topic(self) -> Topic {
        use Reason::*;
        match self {
            ScaleUp { .. } | Balanced { .. } | BelowMinimum { .. } => Topic::Growing,
            OrderRefused { .. } | OrderTimedOut { .. } | OutOfStock { .. } => Topic::Growing,
            MachinesRemoved { .. } | NothingPending | AwaitingNodes { .. } => Topic::Growing,
            PodsTooYoung { .. } | PodsTooLarge { .. } | AtMaximum { .. } => Topic::Growing,
            AtTotalLimit { .. } | BackedOff { .. } | Unhealthy { .. } => Topic::Growing,
            Blocked { blocker, .. } => Topic::Obstacle(Some(blocker)),
            NoRoomElsewhere { .. } => Topic::Obstacle(None),
            _ => Topic::Shrinking,
        }
    }

    pub(crate) fn is_change(self) -> bool {
        use Reason::*;
        matches!(
            self,
            ScaleUp { .. }
                | Balanced { .. }
                | BelowMinimum { .. }
                | OrderRefused { .. }
                | OrderTimedOut { .. }
                | OutOfStock { .. }
                | MachinesRemoved { .. }
                | ScaleDown { .. }
                | NodeRemoved
                | NodeLost
                | DrainAborted { .. }
                | DrainTimedOut { .. }
                | TerminationRefused
        )
    }

    pub(crate) fn held_until(self) -> Option<Time> {
        use Reason::*;
        match self {
            OrderRefused { until } | OrderTimedOut { until } | OutOfStock { until } => Some(until),
            BackedOff { until, .. } | Unneeded { until, .. } => Some(until),
            DelayAfterAdd { until, .. } | DelayAfterDelete { until, .. } => Some(until),
            DelayAfterFailure { until } => Some(until),
            Blocked { until, .. } | NoRoomElsewhere { until, .. } => Some(until),
            _ => None,
        }
    }
}
