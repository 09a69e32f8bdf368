//! A workload, and the work that it serves.

use strum::VariantArray;

use super::fault_kind::FaultKind;
use super::nodes::PodRules;
use super::series::SeriesRef;
use crate::base::{GroupId, Named, Resources, RuleId, SignalId, Span, WorkloadId};
use crate::control::WorkloadKind;
use crate::control::rollout::Strategy;
use crate::diagnostic::{Location, significant};
use crate::model::delay::Delay;
use crate::model::pods::Lifecycle;
use crate::model::serving::{self, FlowSeries, requests};

/// A set of identical pods whose count can be scaled, such as a Deployment.
#[derive(Clone, Debug)]
pub(crate) struct Workload {
    pub(crate) name: String,
    pub(crate) kind: WorkloadKind,
    /// The namespace and the bare name.
    pub(crate) identity: (String, String),
    pub(crate) replicas: u32,
    pub(crate) lifecycle: Lifecycle,
    /// Whether it is a Deployment or a StatefulSet, and not a kind that only scales like one.
    pub(crate) can_roll_out: bool,
    /// The strategy in its manifest, or the default, unless the API server would refuse it.
    pub(crate) written_strategy: Option<Strategy>,
    /// The `KIND/NAME` that `--set` takes for its manifest, if it has one.
    pub(crate) address: Option<String>,
    /// The path that `--set` takes for the grace period that is in force.
    pub(crate) grace_period_path: String,
    /// The location of its manifest, or else of its entry.
    pub(crate) location: Location,
    /// The requests of one pod, as the scheduler sees them.
    pub(crate) requests: Resources,
    /// The node groups that its pods may run on. Without any, there is always room.
    pub(crate) groups: Vec<GroupId>,
    pub(crate) pod: PodRules,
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

    /// Its `KIND/NAME`, whether or not it has a manifest.
    pub(crate) fn title(&self) -> String {
        self.address.clone().unwrap_or_else(|| format!("{}/{}", self.kind.name(), self.name))
    }

    /// Whether the scenario asks what becomes of its pods: with single requests, a grace period or
    /// a rollout.
    pub(crate) fn follows_its_pods(&self) -> bool {
        let Lifecycle { holds_requests, grace_period, .. } = self.lifecycle;
        holds_requests || grace_period > Span::ZERO || self.lifecycle.rolls_out()
    }

    /// The queue's timeout in seconds, to cap the waits that rounding has carried just past it.
    pub(crate) fn longest_wait(&self) -> f64 {
        let timeout = self.serves.as_ref().and_then(|serves| serves.queue.timeout);
        timeout.map_or(f64::INFINITY, Span::seconds)
    }

    /// The signal of the arrivals, if they are a fluid and just one signal.
    pub(crate) fn only_signal(&self) -> Option<SignalId> {
        let serves = self.serves.as_ref().filter(|serves| serves.requests.is_none())?;
        let [SeriesRef::Signal(signal)] = serves.arrivals[..] else { return None };
        Some(signal)
    }

    /// The settings of its single requests, unless it serves a fluid or nothing.
    #[inline]
    pub(crate) fn requests(&self) -> Option<&requests::Settings> {
        self.serves.as_ref()?.requests.as_ref()
    }

    /// The mean service time in seconds, which is 0 for a fluid.
    pub(crate) fn service_time(&self) -> f64 {
        let slots = self.serves.as_ref().zip(self.requests());
        slots.map_or(0.0, |(serves, it)| f64::from(it.concurrency) / serves.queue.per_pod)
    }

    pub(crate) fn replay(&self) -> Option<&requests::Replay> {
        self.requests()?.replay.as_ref()
    }

    /// Whether it serves single requests that come from the workload `other`.
    pub(crate) fn takes_requests_from(&self, other: WorkloadId) -> bool {
        self.requests().is_some()
            && self.serves.iter().flat_map(Serving::upstream).any(|id| id == other)
    }

    /// The series of its queue.
    pub(crate) fn flow_series(&self) -> &'static [FlowSeries] {
        match &self.serves {
            None => &[],
            Some(Serving { requests: None, .. }) => FlowSeries::OF_A_FLUID,
            Some(_) => FlowSeries::VARIANTS,
        }
    }

    /// Whether any of its work can be dropped.
    pub(crate) fn can_drop(&self) -> bool {
        self.longest_wait().is_finite()
            || self.requests().is_some_and(|it| it.client_timeout.is_some() || it.balance.is_some())
    }

    /// Whether this fault of a workload is simulated for it.
    pub(crate) fn can_have(&self, fault: FaultKind) -> bool {
        match fault {
            _ if fault.is_rollout() => self.can_roll_out && self.written_strategy.is_some(),
            FaultKind::Kill => self.task.is_none() || self.requests().is_some(),
            _ => self.task.is_none(),
        }
    }

    /// The advice for single requests that are too many.
    pub(crate) fn as_a_fluid(&self) -> String {
        let per_pod = significant(self.serves.as_ref().map_or(0.0, |serves| serves.queue.per_pod));
        format!(
            "simulate the work as a fluid, with `perPod: {per_pod}` in place of the keys of single requests"
        )
    }

    pub(crate) fn unit_of_work(&self) -> &'static str {
        if self.task.is_some() || self.partitions().is_some() { "message" } else { "request" }
    }

    pub(crate) fn partitions(&self) -> Option<u32> {
        self.serves.as_ref()?.queue.partitions
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Serving {
    /// The rates that add up to the arrivals: signals, and others' `throughput` or `drops`.
    /// A replayed file has none.
    pub(crate) arrivals: Vec<SeriesRef>,
    /// The settings of either model. For single requests, `per_pod` is their mean capacity.
    pub(crate) queue: serving::Settings,
    pub(crate) requests: Option<requests::Settings>,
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
