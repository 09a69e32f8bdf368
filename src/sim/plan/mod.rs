//! A scenario with every name resolved and every value checked. It never changes during a run.

mod autoscaler;
mod layout;

use jiff::Timestamp;

pub(crate) use autoscaler::{
    Autoscaler, Gauge, Measures, Metric, Probe, Resource, Revision, ScaledObject, Trigger,
};
pub(crate) use layout::{Layout, WorkloadCopy};

use crate::control::{WorkloadKind, escalator, hpa, keda, placement};
use crate::model::fault::Schedule;
use crate::model::nodes::{self, CloudFault};
use crate::model::pods::Lifecycle;
use crate::model::signal::Signal;
use crate::model::{gnocchi, source::Impairment};
use crate::place::Place;
use crate::random::Key;
use crate::units::{
    AdvisorId, AutoscalerId, ChangeId, ClusterId, FaultId, GaugeId, GroupId, PoolId, Resources,
    RuleId, SignalId, SiteId, SourceId, Span, Table, Time, WorkloadId,
};

#[derive(Debug)]
pub(crate) struct Plan {
    pub(crate) name: String,
    pub(crate) description: String,
    /// Events at this instant no longer run.
    pub(crate) end: Time,
    pub(crate) seed: u64,
    /// The wall clock at t=0.
    pub(crate) start: Timestamp,
    pub(crate) controllers: Controllers,
    pub(crate) signals: Table<SignalId, Signal>,
    pub(crate) sources: Table<SourceId, Source>,
    pub(crate) workloads: Table<WorkloadId, Workload>,
    pub(crate) autoscalers: Table<AutoscalerId, Autoscaler>,
    pub(crate) gauges: Table<GaugeId, Gauge>,
    pub(crate) groups: Table<GroupId, Group>,
    pub(crate) fleet: Fleet,
    pub(crate) rules: Table<RuleId, Rule>,
    pub(crate) layout: Layout,
    pub(crate) faults: Table<FaultId, Fault>,
    /// In time order.
    pub(crate) changes: Table<ChangeId, Change>,
}

impl Plan {
    /// About how many timed events a run takes.
    pub(crate) fn expected_events(&self) -> u64 {
        let ticks = |period: Span| (self.end.millis() / period.millis()).unsigned_abs();
        let Controllers { hpa, scan_interval, resync, .. } = self.controllers;
        let loops = self.layout.loops.values().map(|each| {
            let revisions = self.autoscalers[each.autoscaler].revisions.iter();
            let intervals = revisions
                .filter_map(|revision| Some(revision.keda.as_ref()?.spec.polling_interval));
            ticks(hpa.sync_period) + intervals.min().map_or(0, ticks)
        });
        let measures =
            self.sources.values().filter_map(|source| Some(ticks(source.gnocchi?.sample_every)));
        let faults =
            self.faults.values().map(|fault| 2 * fault.schedule.expected_windows(self.end));
        let scans = self.layout.pools.values().map(|_| ticks(scan_interval));
        let resyncs = self.rules.values().map(|_| ticks(resync));
        loops.chain(measures).chain(faults).chain(scans).chain(resyncs).fold(0, u64::saturating_add)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Controllers {
    pub(crate) keda: keda::Version,
    pub(crate) hpa: hpa::Settings,
    /// Escalator's.
    pub(crate) scan_interval: Span,
    /// The placement controller's.
    pub(crate) resync: Span,
}

/// A number that can be read at any instant. Without a cluster, a series is the sum over all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Input {
    Signal(SignalId),
    Workload(WorkloadId, Option<ClusterId>, WorkloadSeries),
    Group(GroupId, Option<ClusterId>, GroupSeries),
    Placed(RuleId, ClusterId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WorkloadSeries {
    Desired,
    Ready,
    Pods,
    Pending,
    /// Over several copies, 1 if any is.
    Fallback,
}

impl WorkloadSeries {
    pub(crate) const NAMED: [(&str, Self); 5] = [
        ("desired", Self::Desired),
        ("ready", Self::Ready),
        ("pods", Self::Pods),
        ("pending", Self::Pending),
        ("fallback", Self::Fallback),
    ];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum GroupSeries {
    Target,
    Nodes,
    Tainted,
    /// Over several clusters, 1 if any is.
    Locked,
}

impl GroupSeries {
    pub(crate) const NAMED: [(&str, Self); 4] = [
        ("target", Self::Target),
        ("nodes", Self::Nodes),
        ("tainted", Self::Tainted),
        ("locked", Self::Locked),
    ];
}

#[derive(Debug)]
pub(crate) struct Source {
    pub(crate) name: String,
    pub(crate) reads: Input,
    pub(crate) gnocchi: Option<gnocchi::Settings>,
}

#[derive(Clone, Debug)]
pub(crate) struct Workload {
    pub(crate) name: String,
    pub(crate) kind: WorkloadKind,
    /// The namespace and the bare name.
    pub(crate) identity: (String, String),
    pub(crate) replicas: u32,
    pub(crate) lifecycle: Lifecycle,
    /// Of one pod, as the scheduler sees them.
    pub(crate) requests: Resources,
    /// Without one, there is always room.
    pub(crate) group: Option<GroupId>,
    pub(crate) rule: Option<RuleId>,
    pub(crate) price_per_hour: Option<f64>,
}

#[derive(Debug)]
pub(crate) struct Group {
    pub(crate) name: String,
    pub(crate) nodes: nodes::Settings,
    /// Without it, the group keeps its size.
    pub(crate) escalator: Option<escalator::Config>,
    pub(crate) price_per_hour: Option<f64>,
    /// Of its Escalator configuration, or else of its entry.
    pub(crate) place: Place,
}

/// The clusters, and what PlacementRules know of them. Clusters and sites are in name order.
#[derive(Debug, Default)]
pub(crate) struct Fleet {
    pub(crate) clusters: Table<ClusterId, String>,
    pub(crate) sites: Table<SiteId, ClusterId>,
    pub(crate) advisors: Table<AdvisorId, String>,
}

#[derive(Debug)]
pub(crate) struct Rule {
    pub(crate) name: String,
    /// As first applied, then after each change of its `spec`.
    pub(crate) specs: Vec<placement::Spec>,
    pub(crate) place: Place,
}

#[derive(Debug)]
pub(crate) struct Fault {
    pub(crate) key: Key,
    pub(crate) schedule: Schedule,
    pub(crate) effect: Effect,
}

#[derive(Debug)]
pub(crate) enum Effect {
    Sources(Vec<SourceId>, Impairment),
    Cloud(Vec<PoolId>, CloudFault),
    /// This many nodes die as each window opens.
    NodeLoss(Vec<PoolId>, u32),
    ClusterLoss(Vec<ClusterId>),
    Silence(Vec<AdvisorId>),
}

impl Effect {
    /// Of the queries that it hits, if not all.
    pub(crate) fn share(&self) -> Option<f64> {
        if let Self::Sources(_, impairment) = self { impairment.share } else { None }
    }

    /// As a scenario names it.
    pub(crate) fn mode(&self) -> &'static str {
        match self {
            Self::Sources(_, impairment) => impairment.mode.name(),
            Self::Cloud(_, CloudFault::ApiError) => "api-error",
            Self::Cloud(_, CloudFault::NoCapacity) => "no-capacity",
            Self::NodeLoss(..) => "node-loss",
            Self::ClusterLoss(_) => "lost",
            Self::Silence(_) => "silent",
        }
    }
}

#[derive(Debug)]
pub(crate) struct Change {
    pub(crate) at: Time,
    pub(crate) action: Action,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Action {
    /// Every copy that is running.
    Scale { workload: WorkloadId, replicas: u32 },
    /// The autoscaler moves on to its next revision.
    Revise(AutoscalerId),
    /// Any real change wakes the controller; a new spec also resets the rule.
    TouchRule { rule: RuleId, has_new_spec: bool },
}
