//! An expectation with its names resolved, and the scores that it can name.

use std::cmp::Ordering;
use std::ops::Range;

use strum::{IntoStaticStr, VariantArray};

use super::series::SeriesRef;
use crate::base::{ClusterId, GroupId, SourceId, Time, WorkloadId};
use crate::diagnostic::Location;
use crate::model::serving::FlowSeries;

/// One item of the scenario's `expect`: a comparison, and when it has to hold.
#[derive(Debug)]
pub(crate) struct ExpectationSpec {
    /// The expectation's `name`, or else its own text.
    pub(crate) name: String,
    pub(crate) form: Form,
    /// The left and the right side, each as written and as resolved.
    pub(crate) sides: [(String, Operand); 2],
    pub(crate) relation: Relation,
    /// The time that is judged, which is never empty and lies within the run.
    pub(crate) window: Range<Time>,
    /// Whether any load, fault or setting of the manifests could make it fail.
    pub(crate) can_fail: bool,
    pub(crate) location: Location,
}

/// The key that says when the comparison has to hold. `That` compares scores, once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "camelCase")]
pub(crate) enum Form {
    Always,
    Never,
    Eventually,
    That,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Operand {
    Number(f64),
    Series(SeriesRef),
    Score(Score),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    Seconds,
    /// A share from 0 to 1.
    Share,
    /// Pods, work, hours or money.
    Other,
}

impl Operand {
    /// The unit, or `None` for a number or a signal, which may stand for anything.
    pub(crate) fn unit(self) -> Option<Unit> {
        use ServingScore::{DroppedShare, Latency, TimeshareOver, TimeshareUnder, Wait};
        use WorkloadScore::{TimeAtCeiling, TimeInFallback, TimePending};
        match self {
            Self::Number(_) | Self::Series(SeriesRef::Signal(_)) => None,
            Self::Series(series) if series.is_latency() => Some(Unit::Seconds),
            Self::Series(SeriesRef::Flow(_, FlowSeries::Wait))
            | Self::Score(
                Score::Serving(_, Wait(_) | Latency(_))
                | Score::Workload(_, _, TimeInFallback | TimeAtCeiling | TimePending),
            ) => Some(Unit::Seconds),
            Self::Series(SeriesRef::Flow(_, FlowSeries::Utilization))
            | Self::Score(Score::Serving(_, DroppedShare | TimeshareUnder | TimeshareOver)) => {
                Some(Unit::Share)
            }
            Self::Series(_) | Self::Score(_) => Some(Unit::Other),
        }
    }
}

/// A comparison operator, as the orderings of left against right that satisfy it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Relation {
    less: bool,
    equal: bool,
    greater: bool,
}

impl Relation {
    pub(crate) fn parse(symbol: &str) -> Option<Self> {
        let (less, equal, greater) = match symbol {
            "<" => (true, false, false),
            "<=" => (true, true, false),
            "==" => (false, true, false),
            "!=" => (true, false, true),
            ">=" => (false, true, true),
            ">" => (false, false, true),
            _ => return None,
        };
        Some(Self { less, equal, greater })
    }

    pub(crate) fn admits(self, ordering: Ordering) -> bool {
        match ordering {
            Ordering::Less => self.less,
            Ordering::Equal => self.equal,
            Ordering::Greater => self.greater,
        }
    }

    pub(crate) fn negated(self) -> Self {
        Self { less: !self.less, equal: !self.equal, greater: !self.greater }
    }
}

/// A number that sums up a whole run. Without a cluster, it covers all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Score {
    Cost,
    Workload(WorkloadId, Option<ClusterId>, WorkloadScore),
    Serving(WorkloadId, ServingScore),
    NodeHours(GroupId, Option<ClusterId>),
    NodeCost(GroupId, Option<ClusterId>),
    TokensIssued(SourceId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "camelCase")]
pub(crate) enum WorkloadScore {
    PodHours,
    Scalings,
    Reversals,
    TimeInFallback,
    TimeAtCeiling,
    TimePending,
    /// The pods that a node autoscaler or a drain took off their nodes.
    Evictions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ServingScore {
    /// This percentile of the waits.
    Wait(u8),
    Arrived,
    Served,
    Dropped,
    DroppedShare,
    AccuracyUnder,
    AccuracyOver,
    TimeshareUnder,
    TimeshareOver,
    /// This percentile of the latencies. From here on, only single requests have a score.
    Latency(u8),
    Retried,
    Killed,
    Redelivered,
    Abandoned,
    Unanswered,
}

impl ServingScore {
    pub(crate) const NAMED: [(&str, Self); 21] = [
        ("waitP50", Self::Wait(50)),
        ("waitP95", Self::Wait(95)),
        ("waitP99", Self::Wait(99)),
        ("waitMax", Self::Wait(100)),
        ("arrived", Self::Arrived),
        ("served", Self::Served),
        ("dropped", Self::Dropped),
        ("droppedShare", Self::DroppedShare),
        ("accuracyUnder", Self::AccuracyUnder),
        ("accuracyOver", Self::AccuracyOver),
        ("timeshareUnder", Self::TimeshareUnder),
        ("timeshareOver", Self::TimeshareOver),
        ("latencyP50", Self::Latency(50)),
        ("latencyP95", Self::Latency(95)),
        ("latencyP99", Self::Latency(99)),
        ("latencyMax", Self::Latency(100)),
        ("retried", Self::Retried),
        ("killed", Self::Killed),
        ("redelivered", Self::Redelivered),
        ("abandoned", Self::Abandoned),
        ("unanswered", Self::Unanswered),
    ];

    pub(crate) fn needs_requests(self) -> bool {
        use ServingScore::{Abandoned, Killed, Latency, Redelivered, Retried, Unanswered};
        matches!(self, Latency(_) | Retried | Killed | Redelivered | Abandoned | Unanswered)
    }
}
