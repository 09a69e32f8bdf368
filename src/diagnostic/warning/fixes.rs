//! The fixes that more than one place gives, so that `lint` and a run say the same.

use super::fix::Fix;
use super::fix::NewValue::{Chosen, Higher, Lower, Peak, Removed};
use crate::diagnostic::setting::MetricPaths;

pub(crate) const MIN: &str = "spec.minReplicaCount";
pub(crate) const MAX: &str = "spec.maxReplicaCount";
pub(crate) const HPA_MAX: &str = "spec.maxReplicas";
pub(crate) const COOLDOWN: &str = "spec.cooldownPeriod";
pub(crate) const FALLBACK_REPLICAS: &str = "spec.fallback.replicas";
pub(crate) const FAILURE_THRESHOLD: &str = "spec.fallback.failureThreshold";
pub(crate) const KEDA_BEHAVIOR: &str = "spec.advanced.horizontalPodAutoscalerConfig.behavior";
pub(crate) const SCALE_LOCK: &str = "scale_up_cool_down_period";
pub(crate) const UPPER: &str = "taint_upper_capacity_threshold_percent";
pub(crate) const SCALE_UP: &str = "scale_up_threshold_percent";
const FALLBACK_BEHAVIOR: &str = "spec.fallback.behavior";

/// The fix for an empty reply, by the `KEY=VALUE` of the trigger's metadata if there is one.
pub(crate) fn make_no_data_an_error(metric: &MetricPaths, strict_setting: Option<&str>) -> Fix {
    let Some((key, value)) = strict_setting.and_then(|setting| setting.split_once('=')) else {
        let words = "no key of this trigger changes that; keep `minReplicaCount` high enough, and alert on missing data";
        return Fix::edit(words, MIN, Peak);
    };
    let (change, value) = match value {
        "null" => (format!("remove `{key}`"), Removed),
        _ => (format!("set `{key}: \"{value}\"`"), value.into()),
    };
    let words = format!("{change} in the trigger's metadata, which makes no data an error");
    Fix::edit(words, format!("{}.metadata.{key}", metric.item).as_str(), value)
}

pub(crate) fn add_fallback(has_behaviors: bool) -> Fix {
    let behavior = if has_behaviors { ", behavior: currentReplicasIfHigher" } else { "" };
    let words = format!(
        "add `fallback: {{failureThreshold: 3, replicas: N{behavior}}}`, with N enough for the peak"
    );
    let fix = Fix::edit(words, FAILURE_THRESHOLD, 3).and(FALLBACK_REPLICAS, Peak);
    if has_behaviors { fix.and(FALLBACK_BEHAVIOR, "currentReplicasIfHigher") } else { fix }
}

pub(crate) fn fallback_above_zero() -> Fix {
    Fix::edit("set `fallback.replicas` above 0", FALLBACK_REPLICAS, Peak)
}

pub(crate) fn keep_pods_in_fallback(has_behaviors: bool) -> Fix {
    if !has_behaviors {
        return Fix::edit("raise `fallback.replicas` to the peak", FALLBACK_REPLICAS, Peak);
    }
    let words = "set `fallback.behavior: currentReplicasIfHigher`";
    Fix::edit(words, FALLBACK_BEHAVIOR, "currentReplicasIfHigher")
}

pub(crate) fn heed_the_threshold() -> Fix {
    Fix::from("use KEDA 2.17 or later").or_keda("2.17")
}

pub(crate) fn stop_caching(metric: &MetricPaths) -> Fix {
    let words = "turn `useCachedMetrics` off, or do not alert on the Fallback condition";
    Fix::edit(words, format!("{}.useCachedMetrics", metric.item).as_str(), false)
}

pub(crate) fn fallback_within_bounds(replicas: u32, min: u32, max: u32) -> Fix {
    let words = "keep `fallback.replicas` within the bounds, or widen them";
    let bound = if replicas < min { MIN } else { MAX };
    Fix::edit(words, FALLBACK_REPLICAS, replicas.clamp(min, max)).or(bound, replicas)
}

pub(crate) fn whole_target(metric: &MetricPaths) -> Fix {
    let words = "scale the metric so that its target is a whole number, or use KEDA 2.18 or later";
    Fix::edit(words, metric.target.as_deref(), Chosen).or_keda("2.18")
}

/// The fix for a fallback on a Value target. Only the upgrade is an edit: no path is known here.
pub(crate) fn fall_back_on_value_targets() -> Fix {
    Fix::from("use AverageValue, or KEDA 2.18 or later").or_keda("2.18")
}

pub(crate) fn count_failures_at_zero(min: u32) -> Fix {
    Fix::from("use KEDA 2.19 or later, or `minReplicaCount: 1`").or_keda("2.19").or_one_pod(min)
}

pub(crate) fn fall_back_without_pods(metric: &MetricPaths, min: u32) -> Fix {
    other_type("use AverageValue, or `minReplicaCount: 1`", metric).or_one_pod(min)
}

pub(crate) fn outlast_external_scaler() -> Fix {
    let words = "run the scaler's server with several replicas and add a trigger that works without it, or keep `minReplicaCount` high enough";
    Fix::edit(words, MIN, Peak)
}

/// The fix for an outage of Keystone. Only a KEDA that keeps its scalers counts the first failure.
pub(crate) fn outlast_keystone(keeps_scalers: bool) -> Fix {
    let threshold = if keeps_scalers { ", or set `failureThreshold: 0`" } else { "" };
    Fix::edit(format!("keep `minReplicaCount` high enough{threshold}"), MIN, Peak)
        .or(keeps_scalers.then_some(FAILURE_THRESHOLD), 0)
}

pub(crate) fn initial_cooldown(is_lacking: bool) -> Fix {
    let words = "set `initialCooldownPeriod` (KEDA 2.14 or later)";
    Fix::edit(words, "spec.initialCooldownPeriod", Higher).needing_keda("2.14", is_lacking)
}

/// The fix for a Value target on a total. A run knows what the present target then `asks_for`.
pub(crate) fn average_the_total(metric: &MetricPaths, asks_for: Option<f64>) -> Fix {
    let key = metric.type_key();
    let mut words =
        format!("set {key} to AverageValue, with what one pod can handle as the target");
    words.extend(asks_for.map(|pods| format!("; the present target then asks for {pods}")));
    other_type(words, metric)
}

/// A fix that begins by swapping Value for AverageValue, or the reverse.
pub(crate) fn other_type(words: impl Into<String>, metric: &MetricPaths) -> Fix {
    match &metric.other_type {
        Some((path, value)) => Fix::edit(words, path.as_str(), value),
        None => Fix::from(words),
    }
}

pub(crate) fn count_running_jobs() -> Fix {
    let words = "set `customScalingRunningJobPercentage: \"1\"`, or use another strategy";
    Fix::edit(words, "spec.scalingStrategy.customScalingRunningJobPercentage", 1)
        .or("spec.scalingStrategy.strategy", "default")
}

pub(crate) fn leave_dry_mode() -> Fix {
    Fix::edit("set `dry_mode: false`", "dry_mode", false)
}

pub(crate) fn lengthen_scale_lock() -> Fix {
    let words = "make `scale_up_cool_down_period` longer than the longest wait for a node";
    Fix::edit(words, SCALE_LOCK, Higher)
}

pub(crate) fn scale_for_pending_pods(starve_helps: bool) -> Fix {
    let starve = if starve_helps { "set `scale_on_starve: true`, or " } else { "" };
    let words = format!("{starve}lower `{SCALE_UP}`");
    Fix::edit(words, starve_helps.then_some("scale_on_starve"), true).or(SCALE_UP, Lower)
}

/// The fix for a taint that flaps. `rate` is the key of a removal rate, if a lower one may help.
pub(crate) fn separate_thresholds(rate: Option<&str>) -> Fix {
    let fewer = if rate.is_some() { " taint fewer nodes at a time," } else { "" };
    let words = format!("move the two thresholds apart,{fewer} or raise `min_nodes`");
    Fix::edit(words, UPPER, Lower).or(SCALE_UP, Higher).or(rate, Lower).or("min_nodes", Higher)
}

/// Removes the advisor at `index`, which is `alphabet`. `rest` ends the sentence.
pub(crate) fn remove_alphabet(index: usize, rest: &str) -> Fix {
    let path = format!("spec.advisors[{index}]");
    Fix::edit(format!("remove `alphabet`{rest}"), path.as_str(), Removed)
}

/// The fix for weights that have no effect. `weight` is the path of one that is written.
pub(crate) fn let_weights_count(alphabet: usize, weight: Option<&str>) -> Fix {
    let otherwise = if weight.is_some() { ", or else the weights" } else { "" };
    remove_alphabet(alphabet, &format!(" if the workload should stay where it is{otherwise}"))
        .or(weight, Removed)
}
