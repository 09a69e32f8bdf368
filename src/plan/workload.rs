//! A workload, and the work that it serves.

use super::series::SeriesRef;
use crate::base::{GroupId, Resources, RuleId, SignalId, Span, WorkloadId};
use crate::control::WorkloadKind;
use crate::diagnostic::Location;
use crate::model::delay::Delay;
use crate::model::pods::Lifecycle;
use crate::model::queue;

/// A set of identical pods whose count can be scaled, such as a Deployment.
#[derive(Clone, Debug)]
pub(crate) struct Workload {
    pub(crate) name: String,
    pub(crate) kind: WorkloadKind,
    /// The namespace and the bare name.
    pub(crate) identity: (String, String),
    pub(crate) replicas: u32,
    pub(crate) lifecycle: Lifecycle,
    /// The requests of one pod, as the scheduler sees them.
    pub(crate) requests: Resources,
    /// The node group that its pods run on. Without one, there is always room.
    pub(crate) group: Option<GroupId>,
    pub(crate) rule: Option<RuleId>,
    pub(crate) serves: Option<Serving>,
    /// The task of each job, if this is the workload of a ScaledJob.
    pub(crate) task: Option<Task>,
    pub(crate) price_per_hour: Option<f64>,
}

impl Workload {
    /// The path of its entry in the scenario, as `--set` spells it.
    pub(crate) fn entry(&self) -> String {
        match self.name.contains('.') {
            true => format!("workloads[\"{}\"]", self.name),
            false => format!("workloads.{}", self.name),
        }
    }

    /// The queue's timeout in seconds, to cap the waits that rounding has carried just past it.
    pub(crate) fn longest_wait(&self) -> f64 {
        let timeout = self.serves.as_ref().and_then(|serves| serves.queue.timeout);
        timeout.map_or(f64::INFINITY, Span::seconds)
    }

    /// The signal of the arrivals, if they are just one signal.
    pub(crate) fn only_signal(&self) -> Option<SignalId> {
        let [SeriesRef::Signal(signal)] = self.serves.as_ref()?.arrivals[..] else { return None };
        Some(signal)
    }

    pub(crate) fn partitions(&self) -> Option<u32> {
        self.serves.as_ref()?.queue.partitions
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Serving {
    /// The rates that add up to the arrivals: signals, and others' `throughput` or `drops`.
    pub(crate) arrivals: Vec<SeriesRef>,
    pub(crate) queue: queue::Settings,
    pub(crate) location: Location,
}

impl Serving {
    pub(super) fn upstream(&self) -> impl Iterator<Item = WorkloadId> {
        self.arrivals.iter().filter_map(|arrival| {
            if let SeriesRef::Flow(workload, _) = arrival { Some(*workload) } else { None }
        })
    }
}

/// The task of each job of a ScaledJob, which begins once its pod is ready.
#[derive(Clone, Debug)]
pub(crate) enum Task {
    /// The job takes up to `per_job` from the workload's queue, and works that off.
    Work { per_job: f64 },
    /// The job runs for this long, and takes no work.
    Last(Delay),
}

impl Task {
    pub(crate) fn is_random(&self) -> bool {
        matches!(self, Self::Last(duration) if duration.fixed().is_none())
    }
}
