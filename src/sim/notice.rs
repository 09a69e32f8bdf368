//! What a run tells those who watch it. Watching never changes a result.

use super::plan::Revision;
use crate::control::{Replicas, hpa, keda};
use crate::units::{AutoscalerId, FaultId, Time, WorkloadId};

pub(crate) trait Observer {
    fn notice(&mut self, now: Time, notice: Notice);

    /// Ends the run early, once the observer has no room for more.
    fn is_full(&self) -> bool;
}

#[derive(Clone, Copy)]
pub(crate) enum Notice<'a> {
    /// Sent at t=0, and after anything that may have changed the counts.
    Pods {
        workload: WorkloadId,
        replicas: Replicas,
    },
    Fallback {
        workload: WorkloadId,
        on: bool,
    },
    Fault {
        fault: FaultId,
        on: bool,
    },
    /// An operator set the count, or KEDA did for the `paused-replicas` of an autoscaler.
    Set {
        workload: WorkloadId,
        from: u32,
        to: u32,
        paused: Option<AutoscalerId>,
    },
    /// An autoscaler is first applied, or patched.
    Revised {
        autoscaler: AutoscalerId,
        revision: &'a Revision,
    },
    /// Sent before the scaling that it decided.
    Step(Step<'a>),
}

/// One poll or sync.
#[derive(Clone, Copy)]
pub(crate) struct Step<'a> {
    pub(crate) autoscaler: AutoscalerId,
    pub(crate) revision: &'a Revision,
    pub(crate) replicas: Replicas,
    pub(crate) verdict: Verdict,
    /// The HPA's metrics, at a sync that queried them.
    pub(crate) metrics: &'a [hpa::Finding],
    /// KEDA's triggers, if this step read them.
    pub(crate) triggers: &'a [keda::Finding],
    pub(crate) composite: Option<keda::Answer>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Poll(keda::Decision),
    Sync(hpa::Decision),
}

impl Verdict {
    /// The count before and after.
    pub(crate) fn counts(self) -> (u32, u32) {
        match self {
            Self::Poll(keda::Decision { from, to, .. })
            | Self::Sync(hpa::Decision { from, to, .. }) => (from, to),
        }
    }
}
