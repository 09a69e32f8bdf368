//! The wiring of each generation of an autoscaler to its sources and its workload.

mod metrics;
mod usage;

use std::sync::Arc;

use super::feeds::Feeds;
use super::queries;
use super::targets::Targets;
use super::workloads::Workload;
use crate::base::{AutoscalerId, GaugeId, SourceId, Table, Time};
use crate::control::hpa::{self, Target};
use crate::control::keda::{self};
use crate::diagnostic::{Fix, Location, MetricSettings, Result, Warning, WarningKind};
use crate::document::Field;
use crate::document::yaml::Node;
use crate::manifest::{self, Class, HpaVersion, Object, trigger};
use crate::plan::{self, AutoscalerSpec, Controllers, Gauge, GaugeOrigin, Generation, MetricRoute};

/// The autoscalers, which gain a generation with each change.
pub(super) struct Autoscalers<'a> {
    controllers: Controllers,
    /// The location of the scenario itself.
    scenario: Location,
    feeds: Feeds<'a>,
    planned: Table<AutoscalerId, plan::Autoscaler>,
    gauges: Table<GaugeId, Gauge>,
    drafts: Table<AutoscalerId, Draft>,
}

pub(super) struct Wiring {
    pub(super) sources: Table<SourceId, plan::Source>,
    pub(super) autoscalers: Table<AutoscalerId, plan::Autoscaler>,
    pub(super) gauges: Table<GaugeId, Gauge>,
}

#[derive(Default)]
struct Draft {
    /// The `spec` of the latest generation.
    spec: Option<Node>,
    /// The gauges of all generations so far, with their labels before any was numbered.
    gauges: Vec<(String, GaugeId)>,
}

/// The parts of a generation, as they are gathered.
#[derive(Default)]
struct Parts {
    metrics: Vec<plan::Metric>,
    keda_triggers: Vec<keda::Trigger>,
    triggers: Vec<plan::Trigger>,
    gauges: Vec<GaugeId>,
    settings: Vec<(GaugeId, MetricSettings)>,
}

impl Parts {
    fn add_metric(&mut self, target: Target, gauge: GaugeId, route: MetricRoute) {
        self.metrics.push(plan::Metric { gauge, target, route });
    }
}

impl<'a> Autoscalers<'a> {
    pub(super) fn new(targets: &Targets, controllers: Controllers, feeds: Feeds<'a>) -> Self {
        let planned = targets.autoscalers.map(|member| plan::Autoscaler {
            name: member.name.clone(),
            workload: member.workload,
            gauges: Vec::new(),
            generations: Vec::new(),
        });
        let drafts = targets.autoscalers.map(|_| Draft::default());
        let scenario = targets.scenario.clone();
        Self { controllers, scenario, feeds, planned, gauges: Table::default(), drafts }
    }

    pub(super) fn finish(self) -> Result<Wiring> {
        Ok(Wiring { sources: self.feeds.finish()?, autoscalers: self.planned, gauges: self.gauges })
    }

    /// Adds the generation that `object` describes.
    pub(super) fn revise(
        &mut self,
        id: AutoscalerId,
        since: Time,
        object: &Object,
        workload: &Workload,
        warnings: &mut Vec<Warning>,
    ) -> Result<()> {
        let manifest = manifest::Autoscaler::read(object, &self.controllers, warnings)?;
        let (mut parts, unclaimed) = (Parts::default(), warnings.len());
        for metric in &manifest.metrics {
            self.wire(id, &manifest, metric, workload, &mut parts)?;
            self.follow_query(id, &manifest, (metric, object), &mut parts, warnings)?;
            warnings.extend(usage::missing_request(&manifest, metric, workload));
        }
        warnings.extend(self.omissions(object)?);
        if since == Time::START {
            warnings.extend(self.never_woken(&manifest, object, workload));
            let is_from_outside = |query: &Field| self.feeds.follows_from_outside(query);
            warnings.extend(queries::woken_by_its_own_pods(&manifest, object, is_from_outside));
        }
        let formula = manifest.modifiers().zip(manifest.modifiers_location.as_ref());
        let composite = formula.map(|(modifiers, location)| {
            let gauge = self.gauge(id, "formula", GaugeOrigin::Computed, location, &mut parts);
            parts.add_metric(modifiers.target, gauge, MetricRoute::Keda(0));
            gauge
        });
        let spec = object.root().get("spec")?.node().cloned();
        let earlier_spec = std::mem::replace(&mut self.drafts[id].spec, spec.clone());
        let keda = manifest.keda.map(|keda| plan::KedaObject {
            spec: keda::Spec { triggers: parts.keda_triggers, ..keda },
            triggers: parts.triggers,
            composite,
            is_new_generation: !earlier_spec
                .zip(spec)
                .is_some_and(|(earlier, spec)| earlier.means_the_same_as(&spec)),
            fallback_location: manifest.fallback_location,
        });
        warnings.extend(keda.as_ref().and_then(|keda| {
            manifest::uncovered_fallback(&keda.spec, keda.fallback_location.as_ref()?)
        }));
        object.claim(&mut warnings[unclaimed..]);
        let hpa = hpa::Spec {
            min: manifest.min,
            max: manifest.max,
            targets: parts.metrics.iter().map(|metric| metric.target).collect(),
            behavior: manifest.behavior,
        };
        self.planned[id].generations.push(Generation {
            since,
            spec: match (keda, manifest.jobs) {
                (None, _) => AutoscalerSpec::Hpa(hpa),
                (Some(keda), None) => AutoscalerSpec::ScaledObject(keda, hpa),
                (Some(keda), Some(jobs)) => AutoscalerSpec::ScaledJob(keda, jobs),
            },
            max: manifest.max,
            metrics: parts.metrics,
            location: object.node.location.clone(),
            max_location: manifest.max_location,
            takes_behavior: !matches!(
                object.class,
                Class::Hpa(HpaVersion::V1 | HpaVersion::V2Beta1)
            ),
            outline: object.node.outline(),
            metric_settings: parts.settings,
        });
        Ok(())
    }

    /// The warnings for what the triggers lack to reach their backends. A manifest that is written
    /// in the scenario gets none, since the sources stand for the backends.
    fn omissions(&self, object: &Object) -> Result<Vec<Warning>> {
        let is_inline = Arc::ptr_eq(&object.node.location.text, &self.scenario.text);
        if is_inline || object.is_copy() || matches!(object.class, Class::Hpa(_)) {
            return Ok(Vec::new());
        }
        let triggers = object.root().dig(&["spec", "triggers"])?.items()?;
        Ok(triggers
            .iter()
            .flat_map(|each| trigger::omissions(each, self.controllers.keda))
            .collect())
    }

    /// The warning for an HPA that may scale to zero, and finds its workload there already.
    fn never_woken(
        &self,
        manifest: &manifest::Autoscaler,
        object: &Object,
        workload: &Workload,
    ) -> Option<Warning> {
        let (planned, is_own) = (&workload.planned, matches!(object.class, Class::Hpa(_)));
        let is_left = self.controllers.hpa.records_scaling_to_zero && planned.replicas == 0;
        (is_own && is_left && manifest.min == 0).then(|| {
            let message = format!(
                "{} starts at zero, and from Kubernetes 1.36 an HPA wakes only a workload that it took to zero itself.",
                planned.name
            );
            let key = format!("{}.replicas", planned.entry());
            let fix = Fix::in_scenario("deploy it with one replica", &key, 1);
            object.root().warning(WarningKind::CannotWork, message, fix)
        })
    }
}
