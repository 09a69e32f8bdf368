//! A scenario with every name resolved and every value checked. It never changes during a run.

use jiff::Timestamp;

use crate::control::{hpa, keda};
use crate::model::fault::Schedule;
use crate::model::pods::Lifecycle;
use crate::model::signal::Signal;
use crate::model::source::Impairment;
use crate::place::Place;
use crate::random::Key;
use crate::units::{
    AutoscalerId, ChangeId, FaultId, GaugeId, Milli, SignalId, SourceId, Span, Table, Time,
    WorkloadId,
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
    pub(crate) faults: Table<FaultId, Fault>,
    /// In time order.
    pub(crate) changes: Table<ChangeId, Change>,
}

impl Plan {
    /// About how many timed events a run takes.
    pub(crate) fn expected_events(&self) -> u64 {
        let ticks = |period: Span| (self.end.millis() / period.millis()).unsigned_abs();
        let autoscalers = self.autoscalers.values().map(|autoscaler| {
            let intervals = autoscaler
                .revisions
                .iter()
                .filter_map(|revision| Some(revision.keda.as_ref()?.spec.polling_interval));
            ticks(self.controllers.hpa.sync_period) + intervals.min().map_or(0, ticks)
        });
        let faults =
            self.faults.values().map(|fault| 2 * fault.schedule.expected_windows(self.end));
        autoscalers.chain(faults).fold(0, u64::saturating_add)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Controllers {
    pub(crate) keda: keda::Version,
    pub(crate) hpa: hpa::Settings,
}

/// A number that can be read at any instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Input {
    Signal(SignalId),
    Workload(WorkloadId, WorkloadSeries),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WorkloadSeries {
    Desired,
    Ready,
    Pods,
    Pending,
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

#[derive(Debug)]
pub(crate) struct Source {
    pub(crate) name: String,
    pub(crate) reads: Input,
}

#[derive(Clone, Debug)]
pub(crate) struct Workload {
    pub(crate) name: String,
    pub(crate) replicas: u32,
    pub(crate) lifecycle: Lifecycle,
    pub(crate) price_per_hour: Option<f64>,
}

/// A ScaledObject with the HPA that KEDA makes for it, or an HPA alone.
#[derive(Debug)]
pub(crate) struct Autoscaler {
    pub(crate) name: String,
    pub(crate) workload: WorkloadId,
    pub(crate) gauges: Vec<GaugeId>,
    /// As first applied, then after each patch.
    pub(crate) revisions: Vec<Revision>,
}

#[derive(Debug)]
pub(crate) struct Revision {
    pub(crate) since: Time,
    pub(crate) hpa: hpa::Spec,
    /// One for each of the HPA's targets.
    pub(crate) metrics: Vec<Metric>,
    pub(crate) keda: Option<ScaledObject>,
    pub(crate) place: Place,
    /// Where the maximum is set, unless it is the default.
    pub(crate) max_place: Option<Place>,
}

impl Revision {
    /// The target that the HPA holds `gauge` against. A trigger under a formula has none.
    pub(crate) fn target_of(&self, gauge: GaugeId) -> Option<(hpa::Target, Probe)> {
        let index = self.metrics.iter().position(|metric| metric.gauge == gauge)?;
        Some((self.hpa.targets[index], self.metrics[index].probe))
    }

    pub(crate) fn reads(&self, gauge: GaugeId) -> bool {
        let mut triggers = self.keda.iter().flat_map(|keda| &keda.triggers);
        !self.is_paused()
            && (self.target_of(gauge).is_some() || triggers.any(|trigger| trigger.gauge == gauge))
    }

    pub(crate) fn is_paused(&self) -> bool {
        self.keda.as_ref().is_some_and(|keda| keda.spec.annotations.pause_everything())
    }
}

#[derive(Debug)]
pub(crate) struct ScaledObject {
    pub(crate) spec: keda::Spec,
    /// One for each of the spec's triggers.
    pub(crate) triggers: Vec<Trigger>,
    /// The metric of `scalingModifiers`.
    pub(crate) composite: Option<GaugeId>,
    /// Whether `spec` differs from the last revision's, which restarts the polls.
    pub(crate) is_new_generation: bool,
    pub(crate) fallback_place: Option<Place>,
}

#[derive(Debug)]
pub(crate) struct Trigger {
    pub(crate) gauge: GaugeId,
    /// Cron has none.
    pub(crate) source: Option<SourceId>,
    /// The metadata that would turn an empty reply into an error, if this type has any.
    pub(crate) strict_setting: Option<String>,
}

#[derive(Debug)]
pub(crate) struct Metric {
    pub(crate) gauge: GaugeId,
    pub(crate) probe: Probe,
}

/// How the HPA's query for a metric is answered.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Probe {
    /// By KEDA, for the trigger of this index.
    Keda(usize),
    /// By a metrics adapter, with the source's value.
    Total(SourceId),
    /// By a metrics adapter, with the source's value shared among the ready pods.
    PerPod(SourceId),
    /// By the metrics server.
    Usage { resource: Resource, total: Input, request: Option<Milli> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Resource {
    Cpu,
    Memory,
}

impl Resource {
    pub(crate) const NAMED: [(&str, Self); 2] = [("cpu", Self::Cpu), ("memory", Self::Memory)];

    pub(crate) fn name(self) -> &'static str {
        crate::wording::name_of(&Self::NAMED, self)
    }
}

/// One thing that an autoscaler reads, followed through all its revisions.
#[derive(Debug)]
pub(crate) struct Gauge {
    pub(crate) autoscaler: AutoscalerId,
    /// Unique within the autoscaler.
    pub(crate) label: String,
    pub(crate) key: Key,
    pub(crate) measures: Measures,
    pub(crate) place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Measures {
    Source(SourceId),
    Usage(Resource, Input),
    /// KEDA works it out: a cron window or a formula.
    Computed,
}

#[derive(Debug)]
pub(crate) struct Fault {
    pub(crate) key: Key,
    pub(crate) schedule: Schedule,
    pub(crate) sources: Vec<SourceId>,
    pub(crate) impairment: Impairment,
}

#[derive(Debug)]
pub(crate) struct Change {
    pub(crate) at: Time,
    pub(crate) action: Action,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Action {
    Scale {
        workload: WorkloadId,
        replicas: u32,
    },
    /// The autoscaler moves on to its next revision.
    Revise(AutoscalerId),
}
