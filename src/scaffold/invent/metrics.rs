//! The signals and sources through which a workload's metrics follow its load.

use std::collections::BTreeMap;

use super::formula::{self, Level};
use super::{InventedScenario, RAMP};
use crate::base::{Named, Span};
use crate::control::hpa::Target;
use crate::control::keda::{Activation, Aggregation, MeasuresQuery, Scaler};
use crate::diagnostic::significant;
use crate::document::yaml::{Node, map};
use crate::manifest::{Autoscaler, Metric, Origin};
use crate::plan::Resource;
use crate::scaffold::survey::{NamedAutoscaler, Scalable, ScaledWorkload};

/// The backend of CPU and memory. Any other is named for its type of metric.
pub(crate) const METRICS_SERVER: &str = "metrics-server";
/// The ratio of what a pod can serve to the load that puts it on its target.
pub(super) const HEADROOM: f64 = 1.25;
/// A margin, since an exact load would ask for one pod more where KEDA works with rounded values.
const JUST_UNDER: f64 = 0.99;
const EXTERNAL_TARGET: f64 = 10.0;

/// The load of one workload.
pub(super) struct Load<'a> {
    pub(super) scalable: &'a Scalable,
    pub(super) signal: String,
    pub(super) peak: f64,
    pub(super) dominant: Option<&'a str>,
}

impl Load<'_> {
    /// The part of the load that a backend's metrics show.
    fn share(&self, backend: &str) -> f64 {
        if self.dominant.is_none_or(|dominant| dominant == backend) { 1.0 } else { 0.5 }
    }

    /// A signal that is the load times `scale`.
    fn times(&self, scale: f64) -> Node {
        map! {base: &self.signal, scale: Node::plain(significant(scale))}
    }
}

impl InventedScenario {
    /// Gives each metric that needs one a signal and a source.
    pub(super) fn feed(&mut self, load: &Load, autoscaler: &NamedAutoscaler) {
        let NamedAutoscaler { name: owner, manifest, averages } = autoscaler;
        let levels = self.levels(load, manifest);
        let mut metrics: Vec<&Metric> =
            manifest.metrics.iter().filter(|each| needs_source(each)).collect();
        // One Solace trigger makes several metrics.
        metrics.dedup_by_key(|metric| metric.index);
        for metric in &metrics {
            let Level { value, follows_load } = levels[&metric.index];
            let role = metric.label().rsplit(['|', '/']).next().unwrap_or_default();
            let name = self.fresh_name(load.scalable, role);
            let signal = match follows_load {
                true => load.times(value / load.peak),
                false => Node::plain(significant(value)),
            };
            self.sections.signals.push((name.clone(), signal));

            // A type still selects the trigger after the list is reordered.
            let is_unique = metrics.iter().filter(|other| other.kind == metric.kind).count() == 1;
            let selector =
                if is_unique { format!("type={}", metric.kind) } else { metric.index.to_string() };
            let modifiers = manifest.keda.as_ref().and_then(|keda| keda.modifiers.as_ref());
            let target = modifiers.map_or(metric.target, |modifiers| modifiers.target);
            let is_averaged = follows_load && matches!(target, Target::Value(_));
            let has_namesake =
                metrics.iter().filter(|other| other.label() == metric.label()).count() > 1;
            let label = if has_namesake {
                format!("{}[{}]", metric.label(), metric.index)
            } else {
                metric.label().to_owned()
            };
            let value = significant(value);
            let mut sentence = if is_averaged {
                format!(
                    "`{label}` is {value} over the ready pods at the peak, since a Value target needs a metric that more pods bring down"
                )
            } else if matches!(metric.origin, Origin::PerPod) {
                format!("`{label}` adds up to {value} over all pods at the peak")
            } else if averages.contains(&metric.index) && follows_load {
                format!(
                    "`{label}` reaches {value}. It looks like a latency or a ratio, but its AverageValue target takes it for a total"
                )
            } else {
                format!("`{label}` {} {value}", if follows_load { "reaches" } else { "stays at" })
            };
            if has_server(metric) {
                sentence += &format!(", and its server gives a target of {EXTERNAL_TARGET}");
            }
            self.assume(load.scalable, sentence + ".");
            let is_gnocchi = matches!(
                metric.origin,
                Origin::Trigger { measures: Some(query), .. } if keeps_the_level(query)
            );
            let source = map! {
                reads: Node::plain(&name),
                feeds: Node::list([format!("{owner}/{selector}")]),
                averagedOver: is_averaged.then_some(&load.scalable.name),
                kind: is_gnocchi.then_some("gnocchi"),
                window: (!is_gnocchi && !is_averaged).then_some("1m"),
                target: has_server(metric).then_some(EXTERNAL_TARGET),
            };
            self.sections.sources.push((name.clone(), source));
            self.sources.push((name, metric.kind.clone()));
        }
    }

    /// Each metric's value at the peak, by its index.
    fn levels(&mut self, load: &Load, manifest: &Autoscaler) -> BTreeMap<usize, Level> {
        let alone = |metric: &Metric| {
            let margin = if matches!(metric.target, Target::Value(_)) { JUST_UNDER } else { 1.0 };
            let value = (per_pod(metric) * load.peak * margin).max(activation(metric) * HEADROOM);
            (metric.index, Level { value: value * load.share(&metric.kind), follows_load: true })
        };
        let mut levels: BTreeMap<usize, Level> = manifest.metrics.iter().rev().map(alone).collect();
        let Some(modifiers) = manifest.keda.as_ref().and_then(|keda| keda.modifiers.as_ref())
        else {
            return levels;
        };
        let triggers = || manifest.metrics.iter().filter(|metric| is_trigger(metric));
        let usual: Vec<f64> = triggers()
            .map(|metric| if needs_source(metric) { per_pod(metric) } else { 0.0 })
            .collect();
        let share = if load.dominant == Some(METRICS_SERVER) { 0.5 } else { 1.0 };
        let goal = (modifiers.target.amount().as_f64() * load.peak * JUST_UNDER)
            .max(modifiers.activation * HEADROOM);
        match formula::solve(modifiers, &usual, goal * share) {
            Some(solved) => levels.extend(triggers().map(|metric| metric.index).zip(solved)),
            None => self.assume(load.scalable, format!("No values were found that bring the formula to {}, so each trigger goes by its own target.", significant(goal))),
        }
        levels
    }

    /// The keys of a workload's entry that give its CPU and memory.
    pub(super) fn usage(&mut self, load: &Load, scaled: &ScaledWorkload) -> Node {
        let (mut requests, mut uses) = (Vec::new(), BTreeMap::<Option<&str>, Vec<_>>::new());
        for (key, resource) in Resource::named() {
            let (assumed, spelt) = match resource {
                Resource::Cpu => (0.5, "500m"),
                Resource::Memory => (f64::from(512 << 20), "512Mi"),
            };
            // Of two targets for one container, the later one sizes the load.
            let targets: BTreeMap<Option<&str>, Target> = metrics(scaled)
                .filter_map(|metric| match &metric.origin {
                    Origin::Usage { resource: own, container } if *own == resource => {
                        Some((container.as_deref(), metric.target))
                    }
                    _ => None,
                })
                .collect();
            let is_lacking = targets.iter().any(|(container, target)| {
                matches!(target, Target::Utilization(_))
                    && scaled.request(resource, *container).is_none()
            });
            if is_lacking {
                requests.push((key, Node::plain(spelt)));
                let caveat = if scaled.manifest.is_some() {
                    ". The manifest lacks a request, so unless a LimitRange adds one, the real HPA can't use this metric"
                } else {
                    ""
                };
                self.assume(load.scalable, format!("A pod requests {spelt} of {key}{caveat}."));
            }
            for (container, target) in targets {
                let request = scaled.request(resource, container).filter(|_| !is_lacking);
                let each = match target {
                    Target::Utilization(percent) => {
                        f64::from(percent) / 100.0
                            * request.map_or(assumed, |request| request.as_f64())
                    }
                    target => target.amount().as_f64(),
                };
                let name = self
                    .fresh_name(load.scalable, &format!("{}-{key}", container.unwrap_or_default()));
                let signal = load.times(each * load.share(METRICS_SERVER));
                uses.entry(container).or_default().push((key, Node::from(&name)));
                self.sections.signals.push((name, signal));
            }
        }
        let mut usage = uses.remove(&None).unwrap_or_default();
        let containers = uses.into_iter().filter_map(|(name, own)| Some((name?, Node::map(own))));
        usage.push(("containers", Node::map(containers).non_empty().into()));
        map! {requests: Node::map(requests).non_empty(), usage: Node::map(usage).non_empty()}
    }
}

/// The systems that a workload's metrics come from. Cron needs none.
pub(crate) fn backends(scaled: &ScaledWorkload) -> Vec<&str> {
    let mut backends = Vec::new();
    for backend in metrics(scaled).filter_map(backend) {
        if !backends.contains(&backend) {
            backends.push(backend);
        }
    }
    backends.sort_by_key(|backend| *backend == METRICS_SERVER);
    backends
}

pub(super) fn metrics(scaled: &ScaledWorkload) -> impl Iterator<Item = &Metric> {
    scaled.autoscalers.iter().flat_map(|each| &each.manifest.metrics)
}

fn backend(metric: &Metric) -> Option<&str> {
    match metric.origin {
        Origin::Usage { .. } => Some(METRICS_SERVER),
        Origin::Trigger { scaler: Scaler::Cron { .. }, .. } => None,
        _ => Some(&metric.kind),
    }
}

pub(super) fn is_trigger(metric: &Metric) -> bool {
    matches!(metric.origin, Origin::Trigger { .. })
}

pub(super) fn needs_source(metric: &Metric) -> bool {
    backend(metric).is_some_and(|backend| backend != METRICS_SERVER)
}

fn has_server(metric: &Metric) -> bool {
    matches!(&metric.origin, Origin::Trigger { scaler, .. } if scaler.is_external())
}

/// The value that asks for one pod. Under a formula, a trigger may have no target.
fn per_pod(metric: &Metric) -> f64 {
    let own = Some(metric.target.amount().as_f64()).filter(|target| *target > 0.0);
    if has_server(metric) { EXTERNAL_TARGET } else { own.unwrap_or(1.0) }
}

fn activation(metric: &Metric) -> f64 {
    let Origin::Trigger { scaler: Scaler::Backend(backend), .. } = &metric.origin else {
        return 0.0;
    };
    match backend.activation {
        Activation::Above(value) | Activation::WholePartAbove(value) => value,
        Activation::AtLeast(_) | Activation::Always => 0.0,
    }
}

/// Whether Gnocchi answers with about the level that it measures, and within a drill's time.
fn keeps_the_level(query: MeasuresQuery) -> bool {
    let changes_it =
        matches!(query.aggregation, Some(Aggregation::Sum | Aggregation::Count | Aggregation::Std));
    !changes_it && !query.is_rate && Span::from_seconds(query.granularity) <= RAMP
}
