//! A fault, and what it hits.

use crate::base::random::Key;
use crate::base::units::{AdvisorId, ClusterId, PoolId, SourceId};
use crate::model::fault::{Pattern, Schedule};
use crate::model::nodes::CloudFault;
use crate::model::source::Impairment;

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
    Outage(Vec<Component>),
}

/// A part of every cluster that can be down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Component {
    /// Its operator.
    Keda,
    /// The external and custom metrics APIs, through which an HPA reaches KEDA or an adapter.
    MetricsApi,
    /// It gives CPU and memory.
    MetricsServer,
}

impl Component {
    pub(crate) const NAMED: [(&str, Self); 3] = [
        ("keda", Self::Keda),
        ("metrics-api", Self::MetricsApi),
        ("metrics-server", Self::MetricsServer),
    ];

    pub(crate) fn name(self) -> &'static str {
        crate::diagnostic::wording::name_of(&Self::NAMED, self)
    }
}

impl Fault {
    pub(crate) fn is_random(&self) -> bool {
        matches!(self.schedule.pattern, Pattern::Random { .. }) || self.effect.share().is_some()
    }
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
            Self::Outage(_) => "down",
        }
    }
}
