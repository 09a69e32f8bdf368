//! The wiring of each generation of an autoscaler to its sources and its workload.

use std::sync::Arc;

use super::feeds::Feeds;
use super::queries;
use super::targets::Targets;
use super::workloads::Workload;
use crate::base::{AutoscalerId, GaugeId, Key, Milli, Named, SourceId, Table, Time};
use crate::control::hpa::{self, Target};
use crate::control::keda::{self, Activation, Backend, OnEmpty, Scaler};
use crate::diagnostic::{
    Error, Fix, Location, MetricSettings, Result, Warning, WarningKind, fixes,
};
use crate::document::Field;
use crate::document::yaml::Node;
use crate::manifest::{self, Class, HpaVersion, Metric, Object, Origin, promql, trigger};
use crate::plan::{
    self, AutoscalerSpec, Controllers, Gauge, GaugeOrigin, Generation, MetricRoute, Resource,
};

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
            warnings.extend(missing_request(&manifest, metric, workload));
        }
        warnings.extend(self.omissions(object)?);
        if since == Time::START {
            warnings.extend(self.never_woken(&manifest, object, workload));
            let is_from_outside = |query: &Field| self.feeds.follows_from_outside(query);
            warnings.extend(queries::woken_by_its_own_pods(&manifest, object, is_from_outside));
        }
        let modifiers = manifest.keda.as_ref().and_then(|keda| keda.modifiers.as_ref());
        let formula = modifiers.zip(manifest.modifiers_location.as_ref());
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

    /// What the triggers lack to reach their backends. A manifest that is written in the scenario
    /// need not say, since the sources stand for those.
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

    fn wire(
        &mut self,
        id: AutoscalerId,
        manifest: &manifest::Autoscaler,
        metric: &Metric,
        workload: &Workload,
        parts: &mut Parts,
    ) -> Result<()> {
        let mut source =
            || self.feeds.source_of(id, &self.planned[id].name, metric, &manifest.metrics);
        let as_trigger = MetricRoute::Keda(parts.triggers.len());
        let (measures, route) = match &metric.origin {
            Origin::Total => {
                source().map(|id| (GaugeOrigin::Source(id), MetricRoute::Total(id)))?
            }
            Origin::PerPod => {
                source().map(|id| (GaugeOrigin::Source(id), MetricRoute::PerPod(id)))?
            }
            Origin::Usage { resource, container } => {
                wire_usage(metric, *resource, container.as_deref(), workload)?
            }
            Origin::Trigger { scaler: Scaler::Cron { .. }, .. } => {
                (GaugeOrigin::Computed, as_trigger)
            }
            Origin::Trigger { .. } => (GaugeOrigin::Source(source()?), as_trigger),
        };
        let gauge = self.gauge(id, metric.label(), measures, &metric.location, parts);
        let query =
            if let Origin::Trigger { measures, .. } = metric.origin { measures } else { None };
        let mut settings = metric.settings.clone();
        if let GaugeOrigin::Source(source) = measures {
            self.feeds.admit(source, metric, query)?;
            // An external scaler's target and activation are in its source's entry.
            let entry = self.feeds.entry(source);
            settings.target = settings.target.or(entry.get("target")?.as_setting());
            settings.activation = settings.activation.or(entry.get("activation")?.as_setting());
        }
        parts.settings.push((gauge, settings));
        let Origin::Trigger { scaler, cached, strict_setting, .. } = &metric.origin else {
            parts.add_metric(metric.target, gauge, route);
            return Ok(());
        };
        let mut trigger =
            keda::Trigger { scaler: scaler.clone(), target: metric.target, cached: *cached };
        let source = if let GaugeOrigin::Source(source) = measures { Some(source) } else { None };
        if let Scaler::Backend(Backend { partitioning: Some(partitioning), .. }) =
            &mut trigger.scaler
        {
            partitioning.partitions = workload.planned.partitions();
        }
        let has_formula = manifest.has_formula();
        if let Some(source) = source {
            self.ask_server(source, &mut trigger, has_formula)?;
        }
        if !has_formula {
            parts.add_metric(trigger.target, gauge, route);
        }
        parts.keda_triggers.push(trigger);
        parts.triggers.push(plan::Trigger {
            gauge,
            source,
            is_prometheus: metric.kind == "prometheus",
            has_default: false,
            measures: query,
            strict_fix: fixes::fail_on_empty_reply(
                &metric.settings.paths,
                strict_setting.as_deref(),
            ),
        });
        Ok(())
    }

    /// Has the source of the metric that was just wired follow its query, if it has
    /// `window: query`. The query's default then answers for missing data before KEDA can.
    fn follow_query(
        &mut self,
        id: AutoscalerId,
        manifest: &manifest::Autoscaler,
        (metric, object): (&Metric, &Object),
        parts: &mut Parts,
        warnings: &mut Vec<Warning>,
    ) -> Result<()> {
        let measures = parts.gauges.last().map(|gauge| self.gauges[*gauge].measures);
        let Some(GaugeOrigin::Source(source)) = measures else { return Ok(()) };
        let is_patched = !self.planned[id].generations.is_empty();
        let Some(query) = self.feeds.follow(source, (metric, object), is_patched, warnings)? else {
            return Ok(());
        };
        // No run shows that such a query is empty at other times too, so the usual fix would seem to work.
        if let Some(trigger) =
            parts.triggers.last_mut().filter(|_| query.is_empty_when_healthy(object, manifest))
        {
            trigger.strict_fix = Some(fixes::alert_on_missing_data());
        }
        if let Some((default, field)) = query.default().zip(promql::field_of(metric, object))
            && let Some((scaler, trigger)) =
                parts.keda_triggers.last_mut().zip(parts.triggers.last_mut())
            && let Scaler::Backend(backend) = &mut scaler.scaler
        {
            let is_strict = backend.on_empty == OnEmpty::Error;
            backend.on_empty = OnEmpty::Value(default);
            trigger.has_default = true;
            let removal = query.let_reply_be_empty(&field, object, manifest);
            trigger.strict_fix = match trigger.strict_fix.take() {
                _ if is_strict => Some(removal),
                setting => setting.map(|setting| removal.and_also(setting)),
            };
        }
        Ok(())
    }

    /// Takes an external scaler's target and activation from its source, as no manifest has them.
    fn ask_server(
        &self,
        source: SourceId,
        trigger: &mut keda::Trigger,
        has_formula: bool,
    ) -> Result<()> {
        let entry = self.feeds.entry(source);
        let (target, activation) = (entry.get("target")?, entry.get("activation")?);
        let backend = match &mut trigger.scaler {
            Scaler::Backend(backend) if backend.lists_metrics => backend,
            _ => {
                let fix = "remove it, or give the `external` trigger a source of its own; other triggers have it in their metadata";
                let problem = "this source feeds a trigger that is not `external`";
                return target.forbid(problem, fix).and_then(|()| activation.forbid(problem, fix));
            }
        };
        backend.activation =
            Activation::Above(entry.optional("activation", Field::amount)?.unwrap_or(0.0));
        let amount = entry.optional("target", Field::amount)?.map_or(Milli::ZERO, Milli::nearest);
        if amount <= Milli::ZERO && !has_formula {
            let problem = "an external scaler's server must give a target above 0";
            let fix = "add the one that it answers with, such as `target: 10`";
            return Err(target.refuse(problem, fix));
        }
        trigger.target = match trigger.target {
            Target::Value(_) => Target::Value(amount),
            _ => Target::AverageValue(amount),
        };
        Ok(())
    }

    /// The gauge that an earlier generation had for this metric, or else a new one.
    fn gauge(
        &mut self,
        id: AutoscalerId,
        label: &str,
        measures: GaugeOrigin,
        location: &Location,
        parts: &mut Parts,
    ) -> GaugeId {
        let known = &mut self.drafts[id].gauges;
        let namesakes: Vec<GaugeId> =
            known.iter().filter(|(other, _)| other == label).map(|(_, gauge)| *gauge).collect();
        let earlier = namesakes.iter().copied().find(|gauge| {
            self.gauges[*gauge].measures == measures && !parts.gauges.contains(gauge)
        });
        let gauge = earlier.unwrap_or_else(|| {
            let unique = match namesakes.len() {
                0 => label.to_owned(),
                count => format!("{label}({})", count + 1),
            };
            let key = Key::new(&self.planned[id].name).and(&unique);
            let location = location.clone();
            let gauge =
                self.gauges.push(Gauge { autoscaler: id, label: unique, key, measures, location });
            known.push((label.to_owned(), gauge));
            self.planned[id].gauges.push(gauge);
            gauge
        });
        parts.gauges.push(gauge);
        gauge
    }
}

fn wire_usage(
    metric: &Metric,
    resource: Resource,
    container: Option<&str>,
    workload: &Workload,
) -> Result<(GaugeOrigin, MetricRoute)> {
    let (name, what) = (&workload.planned.name, resource.name());
    let usage = workload.usage(resource, container).ok_or_else(|| {
        let fix =
            format!("set `workloads.{name}.usage.{what}` to a signal with the total over all pods");
        Error::new(format!("nothing says how much {what} `{name}` uses"), fix).at(&metric.location)
    })?;
    let request = workload.request(resource, container).ok();
    let route = match container {
        // Without a request, a Utilization target fails anyway, and says so.
        Some(name)
            if workload.lacks_container(resource, name)
                && !matches!(metric.target, Target::Utilization(_)) =>
        {
            MetricRoute::NoSuchContainer
        }
        _ => MetricRoute::Usage { resource, usage, request },
    };
    Ok((GaugeOrigin::Usage(resource, usage), route))
}

fn missing_request(
    manifest: &manifest::Autoscaler,
    metric: &Metric,
    workload: &Workload,
) -> Option<Warning> {
    let Origin::Usage { resource, container } = &metric.origin else { return None };
    let lacking = workload.request(*resource, container.as_deref()).err()?;
    let is_injected =
        |name| workload.manifest.lacks_container(name) && workload.may_inject(*resource, name);
    if container.as_deref().is_some_and(is_injected)
        && !matches!(metric.target, Target::Utilization(_))
    {
        return None;
    }
    let fix = |resource: Resource, container: Option<&str>| {
        let key = format!("{}.requests.{}", workload.planned.entry(), resource.name());
        let words = format!(
            "set `{key}` in the scenario if an injector or a LimitRange that is not given adds one"
        );
        let in_scenario = Fix::in_scenario(words, &key, resource.small_request());
        workload.manifest.add_requests(resource, container).or_else(in_scenario)
    };
    manifest.missing_request(metric, &workload.manifest, &lacking, fix)
}
