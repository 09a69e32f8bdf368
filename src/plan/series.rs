//! The numbers that can be read during a run.

use strum::{IntoStaticStr, VariantArray};

use crate::base::units::{ClusterId, GroupId, RuleId, SignalId, WorkloadId};
use crate::model::queue::FlowSeries;

/// A number that can be read at any instant. Without a cluster, a series is the sum over all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SeriesRef {
    Signal(SignalId),
    /// A signal over the ready pods of a workload, or over 1 while it has none.
    Average(SignalId, WorkloadId),
    Workload(WorkloadId, Option<ClusterId>, WorkloadSeries),
    Group(GroupId, Option<ClusterId>, GroupSeries),
    Placed(RuleId, ClusterId),
    /// Of a workload's queue, which serves all its copies.
    Flow(WorkloadId, FlowSeries),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "camelCase")]
pub(crate) enum WorkloadSeries {
    Desired,
    Ready,
    Pods,
    Pending,
    /// What the metrics asked for at the latest sync, before windows, policies and bounds.
    Wanted,
    /// Over several copies, 1 if any is.
    Fallback,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "camelCase")]
pub(crate) enum GroupSeries {
    Target,
    Nodes,
    Tainted,
    /// Over several clusters, 1 if any is.
    Locked,
}
