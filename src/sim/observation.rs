//! The observations that a run emits. Observing never changes a result.

use std::collections::BTreeSet;

use crate::base::{
    AutoscalerInstanceId, ClusterId, FaultId, PoolId, RuleId, SourceId, Table, Time, WorkloadId,
    WorkloadInstanceId,
};
use crate::control::node::{self, Node, Registry, escalator};
use crate::control::{Replicas, hpa, keda, placement};
use crate::model::nodes::NodeCounts;
use crate::model::pods::Turnover;
use crate::model::serving::{Phase, QueueStats};
use crate::model::source::Source;
use crate::plan::Generation;

/// A receiver of a run's observations, such as a recorder.
pub(crate) trait Observer {
    /// Whether the observer wants every poll, sync and scan, which are nearly all of a run's events.
    const OBSERVES_STEPS: bool = true;
    /// Whether the simulator may skip the work that can change nothing. Only a test says no.
    const ALLOWS_SHORTCUTS: bool = true;
    /// Whether the polls, syncs, scans and phases that need no work are passed over. It follows from
    /// those two, so a recorded run takes the plain way, and tests can hold the others to it.
    const SKIPS_STEPS: bool = Self::ALLOWS_SHORTCUTS && !Self::OBSERVES_STEPS;

    fn observe(&mut self, now: Time, observation: Observation);

    /// Whether the observer wants every phase of this workload's queue.
    fn watches(&self, workload: WorkloadId) -> bool;

    /// Whether the observer has no room for more, which ends the run early.
    fn is_full(&self) -> bool;
}

#[derive(Clone, Copy)]
pub(crate) enum Observation<'a> {
    /// A workload instance starts with this count, or stops.
    Instance {
        instance: WorkloadInstanceId,
        starts_with: Option<u32>,
    },
    /// The pod counts, sent after anything that may have changed them.
    Pods {
        instance: WorkloadInstanceId,
        replicas: Replicas,
        turnover: Turnover,
    },
    /// A pending pod got this node.
    Scheduled {
        instance: WorkloadInstanceId,
        node: &'a Node,
    },
    Displaced(Displaced),
    Fallback {
        instance: WorkloadInstanceId,
        on: bool,
    },
    Fault {
        fault: FaultId,
        on: bool,
    },
    /// An operator set the count, or KEDA did for the `paused-replicas` of an autoscaler.
    Set {
        instance: WorkloadInstanceId,
        from: u32,
        to: u32,
        paused: Option<AutoscalerInstanceId>,
    },
    /// An autoscaler is applied or patched to the generation of this index, or is deleted.
    Generation {
        by: AutoscalerInstanceId,
        generation: Option<usize>,
    },
    /// A poll or sync, sent before the scaling that it decided.
    Step(Step<'a>),
    /// The node counts and the scale lock, sent after anything that may have changed them.
    Nodes {
        pool: PoolId,
        counts: NodeCounts,
        locked: bool,
        /// The price of an hour of a NodePool's machines.
        price: f64,
        registry: &'a Registry,
    },
    /// A decision of the Cluster Autoscaler or Karpenter, sent before its actions.
    NodeDecision(node::Decision),
    /// A scan, sent before the actions that it decided.
    Scan(Scan<'a>),
    /// The placement controller has reconciled a rule.
    Reconcile(Reconcile<'a>),
    Cluster {
        cluster: ClusterId,
        present: bool,
    },
    /// The metrics ask for another count than before.
    Wanted {
        instance: WorkloadInstanceId,
        replicas: u32,
    },
    /// A finished phase of a watched queue. Phases come in order, but some time after they end.
    Flow {
        workload: WorkloadId,
        phase: &'a Phase,
    },
    /// A queue's statistics, sent at the end of the run.
    Served {
        workload: WorkloadId,
        stats: &'a QueueStats,
    },
    /// The answer of a source that reads a histogram, just after a scrape.
    Scraped {
        source: SourceId,
        value: f64,
    },
    /// The number of tokens that Keystone issued for a Gnocchi source, sent at the end of the run.
    Tokens {
        source: SourceId,
        issued: u64,
    },
}

/// A pod that has had to leave its node, though its own controller wanted to keep it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Displaced {
    pub(crate) instance: WorkloadInstanceId,
    pub(crate) pool: PoolId,
    pub(crate) by: Displacement,
    pub(crate) was_ready: bool,
    /// The instance's counts without it.
    pub(crate) left: Replicas,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Displacement {
    /// An eviction, which keeps the budgets.
    Eviction,
    /// A deletion of the pod, or of its node, that asks no budget.
    Deletion,
    NodeLoss,
}

impl Displacement {
    /// Whether it counts among a workload's `evictions`, as all does that a controller chose to do.
    pub(crate) fn is_eviction(self) -> bool {
        self != Self::NodeLoss
    }
}

/// One scan of a pool by Escalator.
#[derive(Clone, Copy)]
pub(crate) struct Scan<'a> {
    pub(crate) pool: PoolId,
    pub(crate) inputs: escalator::Inputs<'a>,
    pub(crate) decision: &'a escalator::Decision,
}

/// One reconcile of a rule by the placement controller.
#[derive(Clone, Copy)]
pub(crate) struct Reconcile<'a> {
    pub(crate) rule: RuleId,
    pub(crate) spec: &'a placement::Spec,
    pub(crate) outcome: placement::Decision,
    pub(crate) candidates: usize,
    pub(crate) placed: &'a BTreeSet<ClusterId>,
    /// The index of `spec` among the rule's.
    pub(crate) generation: usize,
    pub(crate) controller: &'a placement::Rule,
}

/// One poll by KEDA or one sync by an HPA.
#[derive(Clone, Copy)]
pub(crate) struct Step<'a> {
    pub(crate) by: AutoscalerInstanceId,
    pub(crate) generation: &'a Generation,
    pub(crate) replicas: Replicas,
    pub(crate) decision: ScaleDecision,
    /// The HPA's metrics, at a sync that queried them.
    pub(crate) metrics: &'a [hpa::MetricResult],
    /// KEDA's triggers, if this step read them.
    pub(crate) triggers: &'a [keda::TriggerResult],
    pub(crate) composite: Option<keda::Answer>,
    /// Whether the HPA asked for KEDA's metrics and could not reach it.
    pub(crate) is_keda_unreachable: bool,
    /// The HPA as a sync left it.
    pub(crate) hpa: Option<&'a hpa::Hpa>,
    /// The sources as the step found them.
    pub(crate) sources: &'a Table<SourceId, Source>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ScaleDecision {
    Poll(keda::Decision),
    Sync(hpa::Decision),
    Jobs(keda::jobs::Decision),
}

impl ScaleDecision {
    /// The count before and after.
    pub(crate) fn counts(self) -> (u32, u32) {
        match self {
            Self::Poll(keda::Decision { from, to, .. })
            | Self::Jobs(keda::jobs::Decision { from, to, .. })
            | Self::Sync(hpa::Decision { from, to, .. }) => (from, to),
        }
    }
}
