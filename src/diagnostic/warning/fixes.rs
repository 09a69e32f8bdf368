//! The fixes that more than one place gives, so that `lint` and a run say the same.

use super::fix::Fix;
use super::fix::NewValue::{Higher, Lower, Peak, Removed};
use super::metric_paths::{MetricPaths, TypeSwap};
use crate::base::Span;

pub(crate) const MIN: &str = "spec.minReplicaCount";
pub(crate) const IDLE: &str = "spec.idleReplicaCount";
pub(crate) const MAX: &str = "spec.maxReplicaCount";
pub(crate) const HPA_MAX: &str = "spec.maxReplicas";
pub(crate) const COOLDOWN: &str = "spec.cooldownPeriod";
pub(crate) const FALLBACK_REPLICAS: &str = "spec.fallback.replicas";
pub(crate) const FAILURE_THRESHOLD: &str = "spec.fallback.failureThreshold";
pub(crate) const KEDA_BEHAVIOR: &str = "spec.advanced.horizontalPodAutoscalerConfig.behavior";
pub(crate) const CONSOLIDATE_AFTER: &str = "spec.disruption.consolidateAfter";
pub(crate) const CONSOLIDATION_POLICY: &str = "spec.disruption.consolidationPolicy";
pub(crate) const BOTH_CAPACITY_TYPES: &str = "[spot, on-demand]";
pub(crate) const SCALE_LOCK: &str = "scale_up_cool_down_period";
pub(crate) const TAINT_UPPER: &str = "taint_upper_capacity_threshold_percent";
pub(crate) const TAINT_LOWER: &str = "taint_lower_capacity_threshold_percent";
pub(crate) const SCALE_UP_THRESHOLD: &str = "scale_up_threshold_percent";
pub(crate) const FALLBACK_BEHAVIOR: &str = "spec.fallback.behavior";

/// The fix for an empty reply, by the `KEY=VALUE` of the trigger's metadata if there is one.
pub(crate) fn fail_on_empty_reply(
    metric: &MetricPaths,
    strict_setting: Option<&str>,
) -> Option<Fix> {
    let (key, value) = strict_setting?.split_once('=')?;
    let (change, value) = match value {
        "null" => (format!("remove `{key}` from"), Removed),
        _ => (format!("set `{key}: \"{value}\"` in"), value.into()),
    };
    let words =
        format!("{change} the trigger's metadata so that an empty reply counts as a failure");
    Some(Fix::edit(words, format!("{}.metadata.{key}", metric.item).as_str(), value))
}

/// The fix for an empty reply that no key turns into a failure.
pub(crate) fn outlast_empty_reply(has_minimum: bool) -> Fix {
    let words = "no key of this trigger changes that, so alert on missing data";
    let fix = match has_minimum {
        true => Fix::edit(format!("{words} and keep `minReplicaCount` high enough"), MIN, Peak),
        false => Fix::from(words),
    };
    fix.relieving()
}

/// The fix for an empty reply of a query that is empty in normal operation too.
pub(crate) fn alert_on_missing_data() -> Fix {
    Fix::from(
        "alert on missing data; this query is also empty while all is well, so `ignoreNullValues: \"false\"` would start the fallback then",
    )
}

/// The fix for a missing fallback, for scalers that can be built during an outage.
pub(crate) fn add_fallback(has_behaviors: bool) -> Fix {
    fallback_after(3, has_behaviors, "")
}

/// The fix for a missing fallback, for scalers that can't be built during an outage. KEDA then
/// counts only the first failure, and only in some versions is that `enough`.
pub(crate) fn add_immediate_fallback(has_behaviors: bool, is_enough: bool) -> Fix {
    let reason = " (only a threshold of 0 covers a backend that can't be reached)";
    fallback_after(0, has_behaviors || !is_enough, reason).needing_keda("2.19", !is_enough)
}

fn fallback_after(threshold: u32, has_behaviors: bool, rest: &str) -> Fix {
    let behavior = if has_behaviors { ", behavior: currentReplicasIfHigher" } else { "" };
    let words = format!(
        "add `fallback: {{failureThreshold: {threshold}, replicas: N{behavior}}}`, with N enough for the peak{rest}"
    );
    let fix = Fix::edit(words, FAILURE_THRESHOLD, threshold).and(FALLBACK_REPLICAS, Peak);
    if has_behaviors { fix.and(FALLBACK_BEHAVIOR, "currentReplicasIfHigher") } else { fix }
}

pub(crate) fn fallback_for_the_peak() -> Fix {
    Fix::edit("raise `fallback.replicas` to what the peak needs", FALLBACK_REPLICAS, Peak)
}

pub(crate) fn keep_pods_in_fallback(has_behaviors: bool) -> Fix {
    let words = "set `fallback.behavior: currentReplicasIfHigher`";
    let keep = Fix::edit(words, FALLBACK_BEHAVIOR, "currentReplicasIfHigher");
    match has_behaviors {
        true => keep.or_else(fallback_for_the_peak()),
        false => fallback_for_the_peak().or_else(keep.needing_keda("2.17", true)),
    }
}

/// The fix for a fallback that starts at once. KEDA 2.17 and 2.18 would never start one that
/// relies on a poll: at zero, or with scalers that can't be rebuilt.
pub(crate) fn heed_the_threshold(relies_on_a_poll: bool) -> Fix {
    Fix::upgrade(if relies_on_a_poll { "2.19" } else { "2.17" })
}

pub(crate) fn stop_caching(metric: &MetricPaths) -> Fix {
    let path = format!("{}.useCachedMetrics", metric.item);
    Fix::edit("remove `useCachedMetrics` from the trigger", path.as_str(), Removed)
}

pub(crate) fn fallback_within_bounds(replicas: u32, min: u32, max: u32) -> Fix {
    let (within, bound) = (replicas.clamp(min, max), if replicas < min { MIN } else { MAX });
    let widen = format!("set `{}: {replicas}`", bound.trim_start_matches("spec."));
    Fix::edit(format!("set `fallback.replicas: {within}`"), FALLBACK_REPLICAS, within).or(
        widen,
        (replicas > 0).then_some(bound),
        replicas,
    )
}

pub(crate) fn whole_target() -> Fix {
    Fix::upgrade("2.18").or_else("scale the metric so that its target is a whole number")
}

/// The fix for a fallback that adds up the triggers under a formula.
pub(crate) fn fall_back_on_the_formula() -> Fix {
    Fix::upgrade("2.14")
}

pub(crate) fn fall_back_on_value_targets() -> Fix {
    Fix::upgrade("2.18").or_else("scale on a total with an AverageValue target")
}

pub(crate) fn count_failures_at_zero(min: u32) -> Fix {
    Fix::upgrade("2.19").or_one_pod(min)
}

pub(crate) fn fall_back_without_pods(metric: &MetricPaths, min: u32) -> Fix {
    Fix::default().or_one_pod(min).or_else(other_type(metric, " if the metric is a total"))
}

/// The fix for a workload at zero whose triggers all measure its own pods.
pub(crate) fn wake_without_pods(min: u32, idle: Option<u32>) -> Fix {
    Fix::from("add a trigger on the work that waits or arrives").or_one_pod(min).without_idle(idle)
}

pub(crate) fn outlast_external_scaler() -> Fix {
    let words =
        "run the scaler's server with several replicas, and add a trigger that works without it";
    Fix::from(words).relieving().or_else(keep_a_high_minimum())
}

/// The fix for scalers that can't be rebuilt, so that only the first failure is counted. It takes
/// a `threshold` of 0, and a version of KEDA in which that is enough.
pub(crate) fn fall_back_at_once(threshold: u32, is_enough: bool) -> Fix {
    let words = "set `fallback.failureThreshold: 0`, so that any one failure starts it";
    let fix = match (threshold, is_enough) {
        (0, true) => Fix::default(),
        (0, false) => Fix::upgrade("2.19"),
        _ => Fix::edit(words, FAILURE_THRESHOLD, 0).needing_keda("2.19", !is_enough),
    };
    fix.or_else(keep_a_high_minimum())
}

/// The fix for a formula that takes a failed trigger for 0.
pub(crate) fn fail_the_formula() -> Fix {
    Fix::upgrade("2.14")
}

pub(crate) fn keep_a_high_minimum() -> Fix {
    Fix::edit("keep `minReplicaCount` high enough", MIN, Peak).relieving()
}

/// The fix that gives a workload that has never been active the `cooldown` of any other.
pub(crate) fn initial_cooldown(cooldown: Span, is_lacking: bool) -> Fix {
    let seconds = cooldown.seconds().max(60.0);
    let words = format!("set `initialCooldownPeriod: {seconds}`");
    Fix::edit(words, "spec.initialCooldownPeriod", seconds).needing_keda("2.14", is_lacking)
}

/// The fix for a Value target on a total. A run knows what the present target then `asks_for`.
pub(crate) fn average_the_total(metric: &MetricPaths, asks_for: Option<f64>) -> Fix {
    let asks = asks_for.map(|pods| format!(" (the present target then asks for {pods})"));
    let rest = format!(", with what one pod can handle as the target{}", asks.unwrap_or_default());
    match metric.other_type {
        Some(_) => other_type(metric, &rest),
        None => "this trigger has no other type of target, so scale on one that has".into(),
    }
}

/// Swaps Value for AverageValue, or the reverse, if the metric can. `rest` ends the sentence.
pub(crate) fn other_type(metric: &MetricPaths, rest: &str) -> Fix {
    let Some(TypeSwap { words, edits }) = &metric.other_type else { return Fix::default() };
    let fix = Fix::from(format!("{words}{rest}"));
    edits.iter().fold(fix, |fix, (path, value)| fix.and(path, value.clone()))
}

pub(crate) fn count_running_jobs() -> Fix {
    let words = "set `customScalingRunningJobPercentage: \"1\"`";
    Fix::edit(words, "spec.scalingStrategy.customScalingRunningJobPercentage", 1).or(
        "set `scalingStrategy.strategy: default`",
        "spec.scalingStrategy.strategy",
        "default",
    )
}

pub(crate) fn leave_dry_mode() -> Fix {
    Fix::edit("set `dry_mode: false`", "dry_mode", false)
}

pub(crate) fn lengthen_scale_lock() -> Fix {
    let words = "make `scale_up_cool_down_period` longer than the longest wait for a node";
    Fix::edit(words, SCALE_LOCK, Higher)
}

pub(crate) fn scale_for_pending_pods(starve_helps: bool) -> Fix {
    Fix::edit("set `scale_on_starve: true`", starve_helps.then_some("scale_on_starve"), true).or(
        format!("lower `{SCALE_UP_THRESHOLD}`"),
        SCALE_UP_THRESHOLD,
        Lower,
    )
}

/// The fix for a taint that flaps. `rate` is the key of a removal rate, if a lower one may help.
pub(crate) fn separate_thresholds(rate: Option<&str>) -> Fix {
    Fix::edit(format!("lower `{TAINT_UPPER}`"), TAINT_UPPER, Lower)
        .or(format!("raise `{SCALE_UP_THRESHOLD}`"), SCALE_UP_THRESHOLD, Higher)
        .or(format!("lower `{}`", rate.unwrap_or_default()), rate, Lower)
        .or("raise `min_nodes`", "min_nodes", Higher)
}

/// Removes the advisor at `index`, which is `alphabet`. `rest` ends the sentence.
pub(crate) fn remove_alphabet(index: usize, rest: &str) -> Fix {
    let path = format!("spec.advisors[{index}]");
    Fix::edit(format!("remove `alphabet`{rest}"), path.as_str(), Removed)
}

/// The fix for weights that have no effect. `weight` is the path of one that is written.
pub(crate) fn let_weights_count(alphabet: usize, weight: Option<&str>) -> Fix {
    remove_alphabet(alphabet, " if the workload should stay where it is").or(
        "remove the weight",
        weight,
        Removed,
    )
}

/// The path of the minimum of a ScaledObject, or else of an HPA.
pub(crate) fn minimum(is_keda: bool) -> &'static str {
    if is_keda { MIN } else { "spec.minReplicas" }
}

/// The path of the maximum of a ScaledObject, or else of an HPA.
pub(crate) fn maximum(is_keda: bool) -> &'static str {
    if is_keda { MAX } else { HPA_MAX }
}

/// The path of the `behavior` block of a ScaledObject, or else of an HPA.
pub(crate) fn behavior(is_keda: bool) -> &'static str {
    if is_keda { KEDA_BEHAVIOR } else { "spec.behavior" }
}

/// The fix for a NodePool whose `values` at this path allow only spot.
pub(crate) fn allow_on_demand(path: &str) -> Fix {
    Fix::edit(
        "allow `on-demand` beside `spot`, which Karpenter then takes only when it must",
        path,
        BOTH_CAPACITY_TYPES,
    )
}

/// The fix that lets one pod be evicted at a time, for the budget whose keys lie under `path`.
pub(crate) fn one_at_a_time(title: &str, path: &str, has_minimum: bool) -> Fix {
    let instead = if has_minimum { " in place of its `minAvailable`" } else { "" };
    let words = format!("give {title} `maxUnavailable: 1`{instead}");
    let fix = Fix::in_scenario(words, &format!("{path}.maxUnavailable"), 1);
    if has_minimum { fix.and_in_scenario(&format!("{path}.minAvailable"), Removed) } else { fix }
}
