//! A fault, and what it hits.

use strum::{IntoStaticStr, VariantArray};

use super::Plan;
use super::fault_kind::FaultKind;
use crate::base::{AdvisorId, ClusterId, Key, PoolId, SourceId, Span, Table, WorkloadId};
use crate::control::rollout::Amount;
use crate::model::fault::{Pattern, Schedule};
use crate::model::nodes::CloudFault;
use crate::model::source::SourceFault;

/// One item of the scenario's `faults`: when it is on, and what it then does.
#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub(crate) key: Key,
    pub(crate) schedule: Schedule,
    pub(crate) effect: Effect,
}

#[derive(Clone, Debug)]
pub(crate) enum Effect {
    Sources(Vec<SourceId>, SourceFault),
    Cloud(Vec<PoolId>, CloudFault),
    /// The loss of this many nodes in each pool, whenever the fault begins. With a `notice`, it
    /// takes only spot nodes, and that much later.
    NodeLoss {
        pools: Vec<PoolId>,
        nodes: u32,
        notice: Option<Span>,
    },
    ClusterLoss(Vec<ClusterId>),
    Silence(Vec<AdvisorId>),
    Outage(Vec<Component>),
    /// A fault of this many of the ready pods, in each of the workloads' instances.
    Pods(Vec<WorkloadId>, PodFault, Amount),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PodFault {
    /// The pods fail their readiness probe while the fault is on.
    Unready,
    /// The pods die whenever the fault begins.
    Kill,
}

/// A part of every cluster that can be down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Component {
    /// KEDA's operator.
    Keda,
    /// The external and custom metrics APIs, through which an HPA reaches KEDA or an adapter.
    MetricsApi,
    /// The metrics server, which reports CPU and memory.
    MetricsServer,
}

impl Plan {
    /// Whether each source takes scrapes itself, as a Prometheus does. The lag of a source that
    /// another type of trigger reads is that of a system which goes on measuring unreached.
    pub(crate) fn self_scraping_sources(&self) -> Table<SourceId, bool> {
        let mut self_scraping = self.sources.map(|source| source.lag.is_some());
        let generations = self.autoscalers.values().flat_map(|each| &each.generations);
        let triggers = generations.filter_map(|each| each.keda()).flat_map(|keda| &keda.triggers);
        for source in triggers.filter(|each| !each.is_prometheus).filter_map(|each| each.source) {
            self_scraping[source] = false;
        }
        self_scraping
    }
}

impl Fault {
    pub(crate) fn is_random(&self) -> bool {
        matches!(self.schedule.pattern, Pattern::Random { .. }) || self.effect.share().is_some()
    }
}

impl Effect {
    /// The share of the queries that the fault hits, or `None` for all.
    pub(crate) fn share(&self) -> Option<f64> {
        if let Self::Sources(_, source_fault) = self { source_fault.share } else { None }
    }

    pub(crate) fn kind(&self) -> FaultKind {
        match self {
            Self::Sources(_, source_fault) => source_fault.mode.into(),
            Self::Cloud(_, CloudFault::ApiError) => FaultKind::ApiError,
            Self::Cloud(_, CloudFault::NoCapacity) => FaultKind::NoCapacity,
            Self::Cloud(_, CloudFault::OutOfStock(_)) => FaultKind::OutOfStock,
            Self::NodeLoss { notice: None, .. } => FaultKind::NodeLoss,
            Self::NodeLoss { .. } => FaultKind::SpotInterruption,
            Self::ClusterLoss(_) => FaultKind::ClusterLost,
            Self::Silence(_) => FaultKind::AdvisorSilent,
            Self::Outage(_) => FaultKind::ControllerDown,
            Self::Pods(_, PodFault::Unready, _) => FaultKind::Unready,
            Self::Pods(_, PodFault::Kill, _) => FaultKind::Kill,
        }
    }
}
