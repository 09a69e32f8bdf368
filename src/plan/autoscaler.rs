//! An autoscaler through its generations, and what each of its metrics is wired to.

use strum::{IntoStaticStr, VariantArray};

use super::fault::Component;
use super::series::SeriesRef;
use crate::base::{AutoscalerId, GaugeId, Key, Milli, SourceId, Span, Time, WorkloadId};
use crate::control::{hpa, keda};
use crate::diagnostic::{Fix, Location, MetricSettings, Outline};

/// A ScaledObject with the HPA that KEDA makes for it, an HPA alone, or a ScaledJob.
#[derive(Debug)]
pub(crate) struct Autoscaler {
    pub(crate) name: String,
    pub(crate) workload: WorkloadId,
    pub(crate) gauges: Vec<GaugeId>,
    /// The autoscaler as first applied, then after each patch.
    pub(crate) generations: Vec<Generation>,
}

/// An autoscaler as it stands between two patches.
#[derive(Debug)]
pub(crate) struct Generation {
    pub(crate) since: Time,
    pub(crate) spec: AutoscalerSpec,
    /// The most replicas, or the most jobs.
    pub(crate) max: u32,
    /// The metrics that are held against a target, in the HPA's order.
    pub(crate) metrics: Vec<Metric>,
    pub(crate) location: Location,
    /// The location that sets the maximum, unless it is the default.
    pub(crate) max_location: Option<Location>,
    /// Whether its API version has the `behavior` block, as v1 and v2beta1 of the HPA do not.
    pub(crate) takes_behavior: bool,
    pub(crate) outline: Outline,
    pub(crate) metric_settings: Vec<(GaugeId, MetricSettings)>,
}

/// The kinds of autoscaler, each with the specs that its controllers read.
#[derive(Debug)]
pub(crate) enum AutoscalerSpec {
    Hpa(hpa::Spec),
    /// A ScaledObject, and the HPA that KEDA makes for it.
    ScaledObject(KedaObject, hpa::Spec),
    ScaledJob(KedaObject, keda::jobs::Spec),
}

impl Autoscaler {
    /// The `KIND/NAME` that `--set` takes.
    pub(crate) fn address(&self) -> String {
        let kind = match self.generations[0].spec {
            AutoscalerSpec::Hpa(_) => "HorizontalPodAutoscaler",
            AutoscalerSpec::ScaledObject(..) => "ScaledObject",
            AutoscalerSpec::ScaledJob(..) => "ScaledJob",
        };
        // The second of two autoscalers with one name has its kind after it, in brackets.
        format!("{kind}/{}", self.name.split('(').next().unwrap_or(&self.name))
    }
}

impl Generation {
    #[inline]
    pub(crate) fn keda(&self) -> Option<&KedaObject> {
        match &self.spec {
            AutoscalerSpec::Hpa(_) => None,
            AutoscalerSpec::ScaledObject(keda, _) | AutoscalerSpec::ScaledJob(keda, _) => {
                Some(keda)
            }
        }
    }

    /// The spec of the HPA, for code that follows a sync.
    #[inline]
    pub(crate) fn hpa(&self) -> &hpa::Spec {
        match &self.spec {
            AutoscalerSpec::Hpa(hpa) | AutoscalerSpec::ScaledObject(_, hpa) => hpa,
            AutoscalerSpec::ScaledJob(..) => unreachable!("a ScaledJob has no HPA to sync"),
        }
    }

    pub(crate) fn is_scaled_job(&self) -> bool {
        matches!(self.spec, AutoscalerSpec::ScaledJob(..))
    }

    /// The target that the HPA holds `gauge` against. A trigger under a formula has none.
    pub(crate) fn target_of(&self, gauge: GaugeId) -> Option<(hpa::Target, MetricRoute)> {
        let metric = self.metrics.iter().find(|metric| metric.gauge == gauge)?;
        Some((metric.target, metric.route))
    }

    pub(crate) fn reads(&self, gauge: GaugeId) -> bool {
        let mut triggers = self.keda().into_iter().flat_map(|keda| &keda.triggers);
        !self.is_paused()
            && (self.target_of(gauge).is_some() || triggers.any(|trigger| trigger.gauge == gauge))
    }

    /// The specs of a ScaledJob, for code that follows one of its polls.
    pub(crate) fn scaled_job(&self) -> (&KedaObject, &keda::jobs::Spec) {
        match &self.spec {
            AutoscalerSpec::ScaledJob(keda, jobs) => (keda, jobs),
            _ => unreachable!("only a ScaledJob creates jobs"),
        }
    }

    pub(crate) fn relies_on(&self, component: Component) -> bool {
        self.metrics.iter().any(|metric| match metric.route {
            MetricRoute::Keda(_) if self.is_scaled_job() => component == Component::Keda,
            MetricRoute::Keda(_) => component != Component::MetricsServer,
            MetricRoute::Total(_) | MetricRoute::PerPod(_) => component == Component::MetricsApi,
            MetricRoute::Usage { .. } => component == Component::MetricsServer,
            MetricRoute::NoSuchContainer => false,
        })
    }

    pub(crate) fn is_paused(&self) -> bool {
        self.keda().is_some_and(|keda| keda.spec.annotations.is_paused())
    }
}

/// The part that a ScaledObject and a ScaledJob share: the triggers that KEDA polls.
#[derive(Debug)]
pub(crate) struct KedaObject {
    pub(crate) spec: keda::Spec,
    /// The wiring of each of the spec's triggers.
    pub(crate) triggers: Vec<Trigger>,
    /// The metric of `scalingModifiers`.
    pub(crate) composite: Option<GaugeId>,
    /// Whether `spec` differs from the previous generation's, which restarts the polls.
    pub(crate) is_new_generation: bool,
    pub(crate) fallback_location: Option<Location>,
}

impl KedaObject {
    /// Whether an outage, of a backend or of Keystone, can keep the scalers from being built.
    pub(crate) fn may_fail_to_build(&self) -> bool {
        self.spec.triggers.iter().any(|trigger| trigger.scaler.connects_when_built())
            || self.triggers.iter().any(|trigger| trigger.measures.is_some())
    }
}

#[derive(Debug)]
pub(crate) struct Trigger {
    pub(crate) gauge: GaugeId,
    /// The source that the trigger queries. A cron trigger has none.
    pub(crate) source: Option<SourceId>,
    pub(crate) is_prometheus: bool,
    /// Whether its query answers for missing data itself, as with `or vector(0)`.
    pub(crate) has_default: bool,
    /// The Gnocchi query of an `openstack-metric` trigger.
    pub(crate) measures: Option<keda::MeasuresQuery>,
    /// The fix that would turn an empty reply into an error, if this type has any.
    pub(crate) strict_fix: Option<Fix>,
}

/// A gauge that is held against a target.
#[derive(Debug)]
pub(crate) struct Metric {
    pub(crate) gauge: GaugeId,
    pub(crate) target: hpa::Target,
    pub(crate) route: MetricRoute,
}

/// The way in which the HPA's query for a metric is answered.
#[derive(Clone, Copy, Debug)]
pub(crate) enum MetricRoute {
    /// A ContainerResource metric of a container that the pods lack, which always fails.
    NoSuchContainer,
    /// KEDA answers, for the trigger of this index.
    Keda(usize),
    /// A metrics adapter answers with the source's value.
    Total(SourceId),
    /// A metrics adapter answers with the source's value, shared among the ready pods.
    PerPod(SourceId),
    /// The metrics server answers with the pods' CPU or memory.
    Usage { resource: Resource, usage: Usage, request: Option<Milli> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "camelCase")]
pub(crate) enum Resource {
    Cpu,
    Memory,
}

impl Resource {
    /// The request that advice starts from, where nothing says what a container uses.
    pub(crate) fn small_request(self) -> &'static str {
        match self {
            Self::Cpu => "100m",
            Self::Memory => "128Mi",
        }
    }
}

/// The CPU or memory that a workload's pods use, which is the sum of these parts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Usage {
    /// A total that the ready pods share evenly.
    pub(crate) total: Option<SeriesRef>,
    /// The amount for each unit of work served per second.
    pub(crate) per_work: f64,
    /// The amount that each ready pod always uses.
    pub(crate) base: f64,
    /// The extra amount that each pod uses for `burst_for` after it turns ready.
    pub(crate) burst: f64,
    pub(crate) burst_for: Span,
}

impl Usage {
    /// The series that the usage follows, if it has no other part.
    pub(crate) fn as_series(self) -> Option<SeriesRef> {
        self.total.filter(|_| self == Self { total: self.total, ..Self::default() })
    }
}

/// One trigger or metric that an autoscaler reads, followed through all its generations.
#[derive(Debug)]
pub(crate) struct Gauge {
    pub(crate) autoscaler: AutoscalerId,
    /// The gauge's name, which is unique within the autoscaler.
    pub(crate) label: String,
    pub(crate) key: Key,
    pub(crate) measures: GaugeOrigin,
    pub(crate) location: Location,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum GaugeOrigin {
    Source(SourceId),
    Usage(Resource, Usage),
    /// A value that KEDA computes: a cron window or a formula.
    Computed,
}
