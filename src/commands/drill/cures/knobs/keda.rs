//! The knobs that only KEDA has: the fallback, the triggers, and a ScaledJob's strategy.

use super::{Change, Edits, Knob, KnobList, Role, edit};
use crate::base::Span;
use crate::control::keda::{self, FallbackBehavior, Version};
use crate::diagnostic::warning::fix::KEDA_VERSION;
use crate::diagnostic::{MetricPaths, fixes, significant};
use crate::manifest::promql::Query;
use crate::manifest::{Autoscaler, Metric, Origin};
use crate::scenario::Assignment;

impl KnobList<'_> {
    pub(super) fn of_fallback(&mut self, manifest: &Autoscaler, keda: &keda::Spec, peak: u32) {
        let max = manifest.max;
        let counts = if peak < max { vec![peak, max] } else { vec![max] };
        let has_behaviors = keda.version.has_fallback_behaviors();
        if let Some(fallback) = keda.fallback {
            let higher = counts.into_iter().filter(|count| *count > fallback.replicas);
            self.add_key(
                Role::Free,
                fixes::FALLBACK_REPLICAS,
                higher,
                "so that the fallback covers the peak of these drills",
            );
            let cuts =
                has_behaviors && fallback.behavior != FallbackBehavior::CurrentReplicasIfHigher;
            let purpose = "so that the fallback can add pods and never removes any";
            self.add_key(
                Role::Free,
                fixes::FALLBACK_BEHAVIOR,
                cuts.then_some("currentReplicasIfHigher"),
                purpose,
            );
            let written =
                self.value(fixes::FAILURE_THRESHOLD).and_then(|it| it.parse::<u32>().ok());
            let sooner = [3, 1, 0].into_iter().filter(|it| written.is_none_or(|now| *it < now));
            let purpose = match connects_when_built(manifest) {
                true => {
                    "so that the fallback starts sooner: while the backend is down, KEDA counts only the first failure"
                }
                false => "so that the fallback starts sooner",
            };
            self.add_key(Role::Free, fixes::FAILURE_THRESHOLD, sooner, purpose);
        } else {
            let mut pairs = Vec::from_iter([3, 1, 0].map(|threshold| (threshold, peak)));
            pairs.extend((peak < max).then_some((0, max)));
            let blocks = |rest: &'static str| {
                pairs.iter().map(move |(threshold, replicas)| {
                    format!("{{failureThreshold: {threshold}, replicas: {replicas}{rest}}}")
                })
            };
            let purpose = "so that the peak is covered while the source fails";
            let role = if has_behaviors { Role::Spare } else { Role::Free };
            self.add_key(role, "spec.fallback", blocks(""), purpose);
            if has_behaviors {
                let plain = self.knobs.last_mut().into_iter().flat_map(|knob| &mut knob.values);
                plain.for_each(|change| change.words += " with no `behavior`");
                self.add_key(
                    Role::Free,
                    "spec.fallback",
                    blocks(", behavior: currentReplicasIfHigher"),
                    purpose,
                );
            }
        }
        let whole = self.with_whole_target();
        self.add(
            Role::Free,
            whole,
            "since KEDA ignores the fallback unless that target is a whole number",
        );
    }

    /// The formula, its target and its activation, multiplied until the target is a whole number.
    fn with_whole_target(&self) -> Option<Edits> {
        let path = |key| format!("spec.advanced.scalingModifiers.{key}");
        let number = |key| self.value(&path(key))?.parse::<f64>().ok();
        let target = number("target")
            .filter(|_| self.value(&path("target")).is_some_and(|it| it.parse::<i64>().is_err()))?;
        let is_enough = |factor: &f64| (target * factor - (target * factor).round()).abs() < 1e-9;
        let factor = [1.0, 10.0, 100.0, 1_000.0].into_iter().find(is_enough)?;
        let mut edits = vec![edit(path("target"), (target * factor).round())];
        if factor > 1.0 {
            edits.push(edit(
                path("formula"),
                format!("({}) * {factor}", self.value(&path("formula"))?),
            ));
            let activation = number("activationTarget").filter(|it| *it != 0.0);
            edits.extend(
                activation.map(|it| edit(path("activationTarget"), significant(it * factor))),
            );
        }
        Some(edits)
    }

    /// The edit that lets a query's reply be empty, if a default keeps it from that.
    fn without_default(&self, manifest: &Autoscaler, metric: &Metric) -> Option<(String, String)> {
        let path = format!("{}.metadata.query", metric.settings.paths.item);
        let query = Query::parse(self.value(&path).filter(|_| metric.kind == "prometheus")?)?;
        let owner = self.documents.objects.iter().find(|object| object.is_autoscaler())?;
        // The fallback would then start whenever the workload is at zero, which no run shows.
        if query.loses_data_at_zero(owner, manifest) {
            return None;
        }
        let text = query.default().and(query.without_default())?;
        Some(edit(path, serde_json::Value::from(text)))
    }

    /// Failing on an empty reply would then start the fallback with no outage, which no run shows.
    fn is_empty_when_healthy(&self, manifest: &Autoscaler, metric: &Metric) -> bool {
        let owner = self.documents.objects.iter().find(|object| object.is_autoscaler());
        owner.is_some_and(|owner| {
            Query::of(metric, owner)
                .is_some_and(|query| query.is_empty_when_healthy(owner, manifest))
        })
    }

    pub(super) fn of_triggers(&mut self, manifest: &Autoscaler, keda: &keda::Spec) {
        let (mut strict, mut uncached, mut eager) =
            (Vec::<(&str, Edits)>::new(), Edits::new(), Edits::new());
        for metric in &manifest.metrics {
            let Origin::Trigger { cached, strict_setting, .. } = &metric.origin else { continue };
            let MetricPaths { item, activation, .. } = &metric.settings.paths;
            let strict_setting =
                strict_setting.as_ref().filter(|_| !self.is_empty_when_healthy(manifest, metric));
            if let Some((key, value)) = strict_setting.and_then(|it| it.split_once('=')) {
                let path = format!("{item}.metadata.{key}");
                let is_lenient = self.value(&path).unwrap_or("null") != value;
                let setting = is_lenient.then(|| edit(path, value));
                let own = setting.into_iter().chain(self.without_default(manifest, metric));
                // Triggers of one type fail together here, but each may lose its data alone.
                match strict.iter_mut().find(|(kind, _)| *kind == metric.kind) {
                    Some((_, edits)) => edits.extend(own),
                    None => strict.push((&metric.kind, own.collect())),
                }
            }
            uncached.extend(cached.then(|| edit(format!("{item}.useCachedMetrics"), false)));
            let is_set = |path: &&String| self.value(path).is_some_and(|value| value != "0");
            eager.extend(activation.as_ref().filter(is_set).map(|path| edit(path, 0)));
        }
        for (_, edits) in strict.into_iter().filter(|(_, edits)| !edits.is_empty()) {
            self.add(
                Role::Free,
                [edits],
                "so that a reply with no data counts as a failure, and not as no load",
            );
        }
        self.add(
            Role::Free,
            [uncached],
            "so that the HPA meets a failure without waiting for a poll",
        );
        let faster =
            [15, 5].into_iter().filter(|it| Span::from_seconds(*it) < keda.polling_interval);
        // A faster poll would seem to cure a backend that is down, by winning a tie with the HPA.
        let wins_a_tie = keda.version.failed_poll_scales_to_fallback()
            && manifest.jobs.is_none()
            && connects_when_built(manifest);
        let faster = faster.filter(|_| !wins_a_tie);
        self.add_key(Role::Free, "spec.pollingInterval", faster, "so that KEDA reacts sooner");
        if keda.version < Version::LATEST {
            let assignments = vec![Assignment::new(KEDA_VERSION, Version::LATEST)];
            let words = format!("upgrade KEDA from {} to {}", keda.version, Version::LATEST);
            let purpose = "whose fallback covers more";
            self.knobs.push(Knob {
                role: Role::Costly,
                values: vec![Change { assignments, words, purpose }],
            });
        }
        self.add(Role::Costly, [eager], "so that any work wakes it");
    }

    pub(super) fn of_jobs(&mut self, manifest: &Autoscaler) {
        let mut restore = |key, default: &str, purpose| {
            let path = format!("spec.scalingStrategy.{key}");
            let is_other = self.value(&path).is_some_and(|value| value != default);
            self.add_key(Role::Free, &path, is_other.then_some(default), purpose);
        };
        if manifest.metrics.len() > 1 {
            restore(
                "multipleScalersCalculation",
                "max",
                "so that a trigger that reads low holds nothing back",
            );
        }
        restore("strategy", "default", "so that each poll makes up what is missing");
    }
}

fn connects_when_built(manifest: &Autoscaler) -> bool {
    let mut origins = manifest.metrics.iter().map(|metric| &metric.origin);
    origins.any(|it| matches!(it, Origin::Trigger { scaler, .. } if scaler.connects_when_built()))
}
