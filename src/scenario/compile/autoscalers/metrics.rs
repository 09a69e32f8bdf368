//! The wiring of one metric to its gauge and its source.

use super::{Autoscalers, Parts, usage};
use crate::base::{AutoscalerId, GaugeId, Key, Milli, SourceId};
use crate::control::hpa::Target;
use crate::control::keda::{self, Activation, Backend, OnEmpty, Scaler};
use crate::diagnostic::{Location, Result, Warning, fixes};
use crate::document::Field;
use crate::manifest::{self, Metric, Object, Origin, promql};
use crate::plan::{self, Gauge, GaugeOrigin, MetricRoute};
use crate::scenario::compile::workloads::Workload;

impl Autoscalers<'_> {
    /// Adds a metric to `parts`, with its gauge and any trigger of KEDA's that it stands for.
    pub(super) fn wire(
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
                usage::wire(metric, *resource, container.as_deref(), workload)?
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

    /// Makes the source of the metric that was just wired follow its query, if that source has
    /// `window: query`. The query's default then answers for missing data before KEDA can.
    pub(super) fn follow_query(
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
        // No run shows that such a query is empty at other times too, so the usual fix would seem
        // to work.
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
    pub(super) fn gauge(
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
