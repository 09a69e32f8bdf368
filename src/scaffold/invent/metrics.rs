//! The signals and sources through which a workload's metrics follow its load.

use std::collections::BTreeMap;

use super::formula::{self, Level};
use super::window::Followed;
use super::{InventedScenario, RAMP};
use crate::base::Span;
use crate::control::hpa::Target;
use crate::control::keda::{Activation, Aggregation, MeasuresQuery, Scaler};
use crate::diagnostic::{grouped, significant};
use crate::document::yaml::{Node, map};
use crate::manifest::{Autoscaler, Metric, Origin};
use crate::scaffold::survey::{NamedAutoscaler, Scalable, ScaledWorkload};

/// The backend of CPU and memory. Any other is named for its type of metric.
pub(crate) const METRICS_SERVER: &str = "metrics-server";
/// What a pod can serve if nothing says, as a multiple of the load that puts it on its target.
pub(crate) const HEADROOM: f64 = 1.25;
/// A margin, since an exact load would ask for one pod more where KEDA works with rounded values.
const JUST_UNDER: f64 = 0.99;
const EXTERNAL_TARGET: f64 = 10.0;

/// The load of one workload.
pub(super) struct Load<'a> {
    pub(super) scalable: &'a Scalable,
    pub(super) signal: String,
    pub(super) peak: f64,
    pub(super) dominant: Option<&'a str>,
    /// Another version of the workload, whose metrics' values it shares.
    pub(super) like: Option<&'a ScaledWorkload>,
}

impl Load<'_> {
    /// The part of the load that a backend's metrics show.
    pub(super) fn share(&self, backend: &str) -> f64 {
        if self.dominant.is_none_or(|dominant| dominant == backend) { 1.0 } else { 0.5 }
    }

    /// A signal that is the load times `scale`.
    pub(super) fn times(&self, scale: f64) -> Node {
        map! {base: &self.signal, scale: Node::plain(significant(scale))}
    }
}

impl InventedScenario {
    /// Gives each metric that needs one a signal and a source.
    pub(super) fn feed(&mut self, load: &Load, autoscaler: &NamedAutoscaler) {
        let NamedAutoscaler { manifest, averages, timings, .. } = autoscaler;
        let (own_levels, caveat) = levels(load, manifest);
        caveat.into_iter().for_each(|caveat| self.assume(load.scalable, caveat));
        let like = load.like.map(|like| (like.autoscaler(), levels(load, like.autoscaler()).0));
        let metrics = fed_metrics(autoscaler);
        for (metric, item) in &metrics {
            // The load sets a metric's value, and a new target does not change that.
            let earlier =
                like.as_ref().and_then(|(like, levels)| Some((*like, twin(metric, like)?, levels)));
            let (sizer, sized, levels) = earlier.unwrap_or((manifest, metric, &own_levels));
            let Level { value, follows_load } = levels[&sized.index];
            let name = self.fresh_name(load.scalable, metric.short_label());
            let signal = match follows_load {
                true => load.times(value / load.peak),
                false => Node::plain(significant(value)),
            };
            self.sections.signals.push((name.clone(), signal));

            let target = sizer.modifiers().map_or(sized.target, |modifiers| modifiers.target);
            let is_averaged = follows_load && matches!(target, Target::Value(_));
            let has_namesake =
                metrics.iter().filter(|(other, _)| other.label() == metric.label()).count() > 1;
            let label = if has_namesake {
                format!("{}[{}]", metric.label(), metric.index)
            } else {
                metric.label().to_owned()
            };
            let value = grouped(value);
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
            let usual_window = (!is_gnocchi && !is_averaged).then_some("1m");
            let (window, scrape_every) = match timings
                .get(&metric.index)
                .map(|it| Followed::of(*it))
            {
                None => (usual_window, None),
                Some(Ok(followed)) => {
                    self.assume(load.scalable, followed.assumption(&label));
                    (Some("query"), followed.scrape_every)
                }
                Some(Err(why)) => {
                    let sentence = format!(
                        "The query of `{label}` {why}, so its window, offset and default are left out."
                    );
                    self.assume(load.scalable, sentence);
                    (usual_window, None)
                }
            };
            let source = map! {
                reads: Node::plain(&name),
                feeds: Node::list([item]),
                averagedOver: is_averaged.then_some(&load.scalable.name),
                kind: is_gnocchi.then_some("gnocchi"),
                scrapeEvery: scrape_every,
                window: window,
                target: has_server(metric).then_some(EXTERNAL_TARGET),
            };
            self.sections.sources.push((name.clone(), source));
            self.sources.push((name, metric.kind.clone()));
        }
    }
}

/// The metrics that need a source, each with the item of `feeds` that means it.
pub(crate) fn fed_metrics(autoscaler: &NamedAutoscaler) -> Vec<(&Metric, String)> {
    let mut metrics =
        Vec::from_iter(autoscaler.manifest.metrics.iter().filter(|each| needs_source(each)));
    // One Solace trigger makes several metrics.
    metrics.dedup_by_key(|metric| metric.index);
    let item = |metric: &Metric| {
        // A type still selects the trigger after the list is reordered.
        let is_unique = metrics.iter().filter(|other| other.kind == metric.kind).count() == 1;
        let selector =
            if is_unique { format!("type={}", metric.kind) } else { metric.index.to_string() };
        format!("{}/{selector}", autoscaler.name)
    };
    metrics.iter().map(|metric| (*metric, item(metric))).collect()
}

/// Each metric's value at the peak, by its index, and a caveat if its formula can't ask for that.
fn levels(load: &Load, manifest: &Autoscaler) -> (BTreeMap<usize, Level>, Option<String>) {
    let alone = |metric: &Metric| {
        let margin = if matches!(metric.target, Target::Value(_)) { JUST_UNDER } else { 1.0 };
        let value = (per_pod(metric) * load.peak * margin).max(activation(metric) * HEADROOM);
        (metric.index, Level { value: value * load.share(&metric.kind), follows_load: true })
    };
    let mut levels: BTreeMap<usize, Level> = manifest.metrics.iter().rev().map(alone).collect();
    let Some(modifiers) = manifest.modifiers() else { return (levels, None) };
    let usual = usual_values(manifest);
    let share = if load.dominant == Some(METRICS_SERVER) { 0.5 } else { 1.0 };
    let goal = (modifiers.target.amount().as_f64() * load.peak * JUST_UNDER)
        .max(modifiers.activation * HEADROOM);
    let mut caveat = None;
    let solved = formula::solve(modifiers, &usual, goal * share).or_else(|| {
        let unreached = format!("No values were found that bring the formula to {}", grouped(goal));
        caveat = Some(format!("{unreached}, so each trigger goes by its own target."));
        let highest = formula::highest(modifiers, &usual)?;
        let mut solved = formula::solve(modifiers, &usual, highest)?;
        caveat = Some(format!("{unreached}. It reaches {}.", grouped(highest)));
        // The last step of the formula comes before the peak, and not just at it.
        let rising = solved.iter_mut().filter(|level| level.follows_load);
        rising.for_each(|level| level.value *= HEADROOM);
        Some(solved)
    });
    let triggers = manifest.metrics.iter().filter(|metric| metric.is_trigger());
    levels.extend(triggers.map(|metric| metric.index).zip(solved.into_iter().flatten()));
    (levels, caveat)
}

/// The highest result that was found for an autoscaler's formula. One that reads a cron trigger
/// has none, since its window is not tried.
pub(crate) fn formula_ceiling(manifest: &Autoscaler) -> Option<f64> {
    let usual = Some(usual_values(manifest)).filter(|usual| !usual.contains(&0.0))?;
    formula::highest(manifest.modifiers()?, &usual)
}

/// The values of the triggers from which a formula is solved.
fn usual_values(manifest: &Autoscaler) -> Vec<f64> {
    let triggers = manifest.metrics.iter().filter(|metric| metric.is_trigger());
    triggers.map(|metric| if needs_source(metric) { per_pod(metric) } else { 0.0 }).collect()
}

/// The metric that stands for `metric` in another version of its autoscaler.
fn twin<'a>(metric: &Metric, other: &'a Autoscaler) -> Option<&'a Metric> {
    let of_its_type = other.metrics.iter().filter(|each| each.kind == metric.kind);
    of_its_type.max_by_key(|each| (each.name == metric.name, each.index == metric.index))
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
