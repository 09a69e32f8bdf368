//! What a run tells those who watch it. Watching never changes a result.

use std::collections::BTreeSet;

use crate::base::units::{
    AutoscalerInstanceId, ClusterId, FaultId, PoolId, RuleId, SourceId, Time, WorkloadId,
    WorkloadInstanceId,
};
use crate::control::{Replicas, escalator, hpa, keda, placement};
use crate::model::nodes::NodeCounts;
use crate::model::queue::{Phase, Tally};
use crate::plan::Generation;

pub(crate) trait Observer {
    /// Whether it wants to hear of every poll and sync, which are nearly all of a run.
    const OBSERVES_STEPS: bool = true;

    fn observe(&mut self, now: Time, observation: Observation);

    /// Whether it wants every phase of this workload's queue.
    fn watches(&self, workload: WorkloadId) -> bool;

    /// Ends the run early, once the observer has no room for more.
    fn is_full(&self) -> bool;
}

#[derive(Clone, Copy)]
pub(crate) enum Observation<'a> {
    /// A copy starts with this count, or stops.
    Instance {
        instance: WorkloadInstanceId,
        starts_with: Option<u32>,
    },
    /// Sent after anything that may have changed the counts.
    Pods {
        instance: WorkloadInstanceId,
        replicas: Replicas,
    },
    /// A pending pod got a node. If the node has only now arrived, this is when it was ordered.
    Scheduled {
        instance: WorkloadInstanceId,
        node_ordered: Option<Time>,
    },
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
    /// An autoscaler is first applied or patched, with the index of its revision; or it is deleted.
    Revised {
        by: AutoscalerInstanceId,
        generation: Option<usize>,
    },
    /// Sent before the scaling that it decided.
    Step(Step<'a>),
    /// Sent after anything that may have changed the counts or the lock.
    Nodes {
        pool: PoolId,
        counts: NodeCounts,
        locked: bool,
    },
    /// Sent before the actions that it decided.
    Scan(Scan<'a>),
    /// The placement controller has looked at a rule.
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
    /// A watched queue's phases come in order, but late.
    Flow {
        workload: WorkloadId,
        phase: &'a Phase,
    },
    /// Sent at the end.
    Served {
        workload: WorkloadId,
        tally: &'a Tally,
    },
    /// Sent at the end: how many tokens Keystone issued for a Gnocchi source.
    Tokens {
        source: SourceId,
        issued: u64,
    },
}

#[derive(Clone, Copy)]
pub(crate) struct Scan<'a> {
    pub(crate) pool: PoolId,
    pub(crate) inputs: escalator::Inputs<'a>,
    pub(crate) decision: &'a escalator::Decision,
}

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

/// One poll or sync.
#[derive(Clone, Copy)]
pub(crate) struct Step<'a> {
    pub(crate) by: AutoscalerInstanceId,
    pub(crate) generation: &'a Generation,
    pub(crate) replicas: Replicas,
    pub(crate) decision: ScaleDecision,
    /// The HPA's metrics, at a sync that queried them.
    pub(crate) metrics: &'a [hpa::Finding],
    /// KEDA's triggers, if this step read them.
    pub(crate) triggers: &'a [keda::Finding],
    pub(crate) composite: Option<keda::Answer>,
    /// The HPA asked for KEDA's metrics, and could not reach it.
    pub(crate) is_cut_off: bool,
    /// The HPA as a sync left it.
    pub(crate) hpa: Option<&'a hpa::Hpa>,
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
