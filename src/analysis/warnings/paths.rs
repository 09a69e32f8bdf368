//! Where a run's settings lie in the manifests, so that a fix can edit them.

use crate::base::GaugeId;
use crate::control::hpa::Target;
use crate::diagnostic::{Fix, MetricPaths, NewValue, fixes};
use crate::plan::{Generation, Plan};

/// The paths of a gauge in the first generation that reads it.
pub(super) fn of_gauge(plan: &Plan, gauge: GaugeId) -> MetricPaths {
    let generations = || plan.autoscalers[plan.gauges[gauge].autoscaler].generations.iter();
    let mut settings = generations().flat_map(|generation| &generation.metric_settings);
    match settings.find(|(other, _)| *other == gauge) {
        Some((_, settings)) => settings.paths.clone(),
        None => {
            let target = generations().find_map(|generation| generation.target_of(gauge));
            MetricPaths::of_formula(matches!(target, Some((Target::Value(_), _))))
        }
    }
}

pub(super) fn of_maximum(generation: &Generation) -> &'static str {
    fixes::maximum(generation.keda().is_some())
}

/// A fix that edits the HPA's `behavior` block, at the path `rest` within it.
pub(super) fn edit_behavior(
    generation: &Generation,
    words: &str,
    rest: &str,
    value: impl Into<NewValue>,
) -> Fix {
    if !generation.takes_behavior {
        return format!("move the HPA to `autoscaling/v2`, and there {words}").into();
    }
    let block = fixes::behavior(generation.keda().is_some());
    Fix::edit(words, [block, rest].concat().as_str(), value)
}
