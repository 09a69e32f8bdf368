//! An autoscaler through its revisions, and what each of its metrics is wired to.

use super::fault::Component;
use super::series::SeriesRef;
use crate::base::random::Key;
use crate::base::units::{AutoscalerId, GaugeId, Milli, SourceId, Span, Time, WorkloadId};
use crate::control::{hpa, keda};
use crate::diagnostic::Location;
use crate::diagnostic::setting::{MetricSettings, Outline};

/// A ScaledObject with the HPA that KEDA makes for it, an HPA alone, or a ScaledJob.
#[derive(Debug)]
pub(crate) struct Autoscaler {
    pub(crate) name: String,
    pub(crate) workload: WorkloadId,
    pub(crate) gauges: Vec<GaugeId>,
    /// As first applied, then after each patch.
    pub(crate) generations: Vec<Generation>,
}

#[derive(Debug)]
pub(crate) struct Generation {
    pub(crate) since: Time,
    pub(crate) hpa: hpa::Spec,
    /// One for each of the HPA's targets.
    pub(crate) metrics: Vec<Metric>,
    pub(crate) keda: Option<ScaledObject>,
    /// Only for a ScaledJob. `keda` then has its triggers, and `hpa` just its bounds and targets.
    pub(crate) jobs: Option<keda::jobs::Spec>,
    pub(crate) location: Location,
    /// Where the maximum is set, unless it is the default.
    pub(crate) max_location: Option<Location>,
    pub(crate) outline: Outline,
    pub(crate) metric_settings: Vec<(GaugeId, MetricSettings)>,
}

impl Generation {
    /// The target that the HPA holds `gauge` against. A trigger under a formula has none.
    pub(crate) fn target_of(&self, gauge: GaugeId) -> Option<(hpa::Target, MetricRoute)> {
        let index = self.metrics.iter().position(|metric| metric.gauge == gauge)?;
        Some((self.hpa.targets[index], self.metrics[index].route))
    }

    pub(crate) fn reads(&self, gauge: GaugeId) -> bool {
        let mut triggers = self.keda.iter().flat_map(|keda| &keda.triggers);
        !self.is_paused()
            && (self.target_of(gauge).is_some() || triggers.any(|trigger| trigger.gauge == gauge))
    }

    pub(crate) fn scaled_job(&self) -> (&ScaledObject, &keda::jobs::Spec) {
        self.keda.as_ref().zip(self.jobs.as_ref()).expect("only a ScaledJob creates jobs")
    }

    pub(crate) fn relies_on(&self, component: Component) -> bool {
        self.metrics.iter().any(|metric| match metric.route {
            MetricRoute::Keda(_) if self.jobs.is_some() => component == Component::Keda,
            MetricRoute::Keda(_) => component != Component::MetricsServer,
            MetricRoute::Total(_) | MetricRoute::PerPod(_) => component == Component::MetricsApi,
            MetricRoute::Usage { .. } => component == Component::MetricsServer,
        })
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
    pub(crate) fallback_location: Option<Location>,
}

#[derive(Debug)]
pub(crate) struct Trigger {
    pub(crate) gauge: GaugeId,
    /// Cron has none.
    pub(crate) source: Option<SourceId>,
    /// What it asks, if it is an `openstack-metric` trigger.
    pub(crate) measures: Option<keda::MeasuresQuery>,
    /// The metadata that would turn an empty reply into an error, if this type has any.
    pub(crate) strict_setting: Option<String>,
}

#[derive(Debug)]
pub(crate) struct Metric {
    pub(crate) gauge: GaugeId,
    pub(crate) route: MetricRoute,
}

/// How the HPA's query for a metric is answered.
#[derive(Clone, Copy, Debug)]
pub(crate) enum MetricRoute {
    /// By KEDA, for the trigger of this index.
    Keda(usize),
    /// By a metrics adapter, with the source's value.
    Total(SourceId),
    /// By a metrics adapter, with the source's value shared among the ready pods.
    PerPod(SourceId),
    /// By the metrics server.
    Usage { resource: Resource, usage: Usage, request: Option<Milli> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Resource {
    Cpu,
    Memory,
}

impl Resource {
    pub(crate) const NAMED: [(&str, Self); 2] = [("cpu", Self::Cpu), ("memory", Self::Memory)];

    pub(crate) fn name(self) -> &'static str {
        crate::diagnostic::wording::name_of(&Self::NAMED, self)
    }
}

/// How much of a resource a workload's pods use: the sum of these parts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Usage {
    /// Shared evenly by the ready pods.
    pub(crate) total: Option<SeriesRef>,
    /// For each unit of work served per second.
    pub(crate) per_work: f64,
    /// By each ready pod.
    pub(crate) base: f64,
    /// By each pod, for `burst_for` after it turns ready.
    pub(crate) burst: f64,
    pub(crate) burst_for: Span,
}

impl Usage {
    /// The input that it follows, if it has no other part.
    pub(crate) fn as_series(self) -> Option<SeriesRef> {
        self.total.filter(|_| self == Self { total: self.total, ..Self::default() })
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
    pub(crate) location: Location,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Measures {
    Source(SourceId),
    Usage(Resource, Usage),
    /// KEDA works it out: a cron window or a formula.
    Computed,
}
