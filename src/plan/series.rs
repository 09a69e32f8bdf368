//! The numbers that can be read during a run.

use strum::{IntoStaticStr, VariantArray};

use crate::base::{ClusterId, GroupId, InstanceTypeId, RuleId, SignalId, WorkloadId};
use crate::model::serving::FlowSeries;

/// A number that can be read at any instant. Without a cluster, a series is the sum over all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SeriesRef {
    Signal(SignalId),
    /// A signal divided by a workload's ready pods, or by 1 while it has none.
    Average(SignalId, WorkloadId),
    Workload(WorkloadId, Option<ClusterId>, WorkloadSeries),
    Group(GroupId, Option<ClusterId>, GroupSeries),
    Placed(RuleId, ClusterId),
    /// A series of a workload's queue, which all its instances share.
    Flow(WorkloadId, FlowSeries),
}

impl SeriesRef {
    /// Whether a source with a window takes it for the rate of a counter, and not for a level.
    pub(crate) fn is_rate(self) -> bool {
        match self {
            Self::Flow(_, series) => series.is_rate(),
            other => matches!(other, Self::Signal(_)),
        }
    }

    pub(crate) fn is_latency(self) -> bool {
        matches!(self, Self::Flow(_, series) if series.is_latency())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "camelCase")]
pub(crate) enum WorkloadSeries {
    Desired,
    Ready,
    Pods,
    Pending,
    /// The count that the metrics last asked for, before windows, policies and bounds.
    Wanted,
    /// A flag that is 1 while any of the instances is in fallback.
    Fallback,
    /// The pods of the newest revision, ready or not.
    Updated,
    /// A flag that is 1 while any of the instances rolls out.
    Rolling,
    /// The deleted pods that have yet to stop. They are not among `Pods`.
    Terminating,
}

impl WorkloadSeries {
    pub(crate) fn is_flag(self) -> bool {
        matches!(self, Self::Fallback | Self::Rolling)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum GroupSeries {
    Target,
    Nodes,
    Tainted,
    /// A flag that is 1 while the scale lock of any of the pools is held.
    Locked,
    /// The nodes of a NodePool that are spot.
    Spot,
    /// The nodes of a NodePool that have this instance type.
    OfType(InstanceTypeId),
}

impl GroupSeries {
    pub(crate) const NAMED: [(&str, Self); 5] = [
        ("target", Self::Target),
        ("nodes", Self::Nodes),
        ("tainted", Self::Tainted),
        ("locked", Self::Locked),
        ("spot", Self::Spot),
    ];
}
