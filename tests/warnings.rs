//! Each warning of a controller's quirk: a run that meets the quirk, and the numbers that it gives.

mod common;

use common::{run, warning_ids};

/// Ten replicas, steady, with a sound fallback and no fault.
const WEB: &str = r#"
duration: 20m
manifests:
  - apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {name: web}
    spec:
      scaleTargetRef: {name: web}
      maxReplicaCount: 20
      fallback: {failureThreshold: 3, replicas: 15}
      triggers:
        - {type: prometheus, name: rps, metadata: {serverAddress: a, query: q, threshold: "10"}}
signals: {load: 100}
sources: {prom: {reads: load, feeds: web}}
workloads: {web: {replicas: 10}}
"#;
const OUTAGE: (&str, &str) = ("faults", "[{source: prom, mode: error, at: 1m}]");
const REPLICAS: &str = "ScaledObject/web/spec.fallback.replicas";
const BEHAVIOR: &str = "ScaledObject/web/spec.advanced.horizontalPodAutoscalerConfig.behavior";
const METRIC_TYPE: (&str, &str) = ("ScaledObject/web/spec.triggers[0].metricType", "Value");
const AT_ZERO: [(&str, &str); 2] = [("signals.load", "0"), ("workloads.web.replicas", "0")];

#[track_caller]
fn assert_warns(settings: &[(&str, &str)], id: &str, words: &str) {
    let run = run(WEB, settings);
    let warning = run.warnings().iter().find(|warning| warning.id() == id);
    let warning = warning.unwrap_or_else(|| panic!("no {id} among {:?}", warning_ids(&run)));
    let text = format!("{} {}", warning.message(), warning.fix());
    assert!(text.contains(words), "{text}");
}

#[test]
fn a_sound_setup_gets_no_warning_even_in_an_outage() {
    assert_eq!(warning_ids(&run(WEB, &[])), [""; 0]);
    assert_eq!(warning_ids(&run(WEB, &[OUTAGE])), [""; 0]);
}

#[test]
fn an_empty_reply_names_the_key_that_cures_it() {
    assert_warns(
        &[OUTAGE, ("faults[0].mode", "empty")],
        "empty-reads-as-zero",
        "`ignoreNullValues: \"false\"`",
    );
}

#[test]
fn a_fallback_of_zero_lets_an_outage_cool_down() {
    let settings = [OUTAGE, (REPLICAS, "0"), ("ScaledObject/web/spec.cooldownPeriod", "10")];
    assert_warns(&settings, "outage-scales-to-zero", "At 1m, web went from 10 to 0");
}

#[test]
fn a_low_fallback_shrinks_the_fleet_when_the_window_has_passed() {
    // The last good sync is at 45s, and its count holds for five minutes.
    assert_warns(
        &[OUTAGE, (REPLICAS, "4")],
        "fallback-shrinks-fleet",
        "At 5m45s, the fallback cut web from 10 to 4",
    );
}

#[test]
fn each_cause_of_a_fallback_that_does_not_start_is_named() {
    let id = "fallback-did-not-start";
    assert_warns(&[OUTAGE, ("faults[0].for", "20s")], id, "the most counted was 3, at 1m15s");
    assert_warns(
        &[OUTAGE, AT_ZERO[0], AT_ZERO[1], ("controllers.keda.version", "2.18")],
        id,
        "at zero replicas it makes none",
    );
    assert_warns(&[OUTAGE, AT_ZERO[0], AT_ZERO[1], METRIC_TYPE], id, "without a ready pod");
    let external = [
        OUTAGE,
        ("ScaledObject/web/spec.triggers[0].type", "external"),
        ("sources.prom.target", "10"),
    ];
    assert_warns(&external, id, "lists no metric");
}

#[test]
fn a_fallback_that_keda_skips_in_silence_is_pointed_out() {
    let formula =
        ("ScaledObject/web/spec.advanced.scalingModifiers", "{formula: rps, target: 10.5}");
    assert_warns(&[formula], "fallback-disabled", "is `10.5`");
    assert_warns(
        &[METRIC_TYPE, ("controllers.keda.version", "2.17")],
        "fallback-disabled",
        "Value target",
    );
}

#[test]
fn an_old_keda_skips_the_threshold() {
    assert_warns(
        &[OUTAGE, ("controllers.keda.version", "2.16")],
        "fallback-skips-threshold",
        "At 1m, a failed poll set web from 10 to 15",
    );
}

#[test]
fn the_tolerance_and_the_bounds_spoil_a_fallback() {
    assert_warns(&[OUTAGE, (REPLICAS, "11")], "fallback-misses-count", "asked for 11 and got 10");
    assert_warns(&[OUTAGE, (REPLICAS, "30")], "fallback-misses-count", "asked for 30 and got 20");
}

#[test]
fn a_cached_fallback_flaps() {
    assert_warns(
        &[OUTAGE, ("ScaledObject/web/spec.triggers[0].useCachedMetrics", "true")],
        "fallback-flaps",
        "At 1m30s",
    );
}

#[test]
fn an_outage_without_a_fallback_is_pointed_out() {
    assert_warns(
        &[OUTAGE, ("ScaledObject/web/spec.fallback", "null")],
        "no-fallback",
        "At 1m, `rps` failed with web at 10 replicas",
    );
}

#[test]
fn the_first_poll_needs_no_cooldown() {
    assert_warns(&[AT_ZERO[0]], "zero-at-first-poll", "from 10 to 0");
}

#[test]
fn the_time_at_the_ceiling_is_added_up() {
    assert_warns(
        &[("signals.load", "350")],
        "at-ceiling",
        "maximum of 20 for 19m45s in all, first at 15s, and wanted up to 35",
    );
}

#[test]
fn a_failing_metric_blocks_the_scale_down() {
    let cron = (
        "ScaledObject/web/spec.triggers[1]",
        "{type: cron, metadata: {timezone: UTC, start: 0 1 * * *, end: 0 2 * * *, desiredReplicas: 1}}",
    );
    assert_warns(
        &[OUTAGE, cron, ("ScaledObject/web/spec.fallback", "null")],
        "scale-down-blocked",
        "By 6m, web had stayed at 10 for 5m",
    );
}

#[test]
fn a_value_target_shrinks_a_fleet_that_is_still_starting() {
    let load = ("signals.load", "{steps: {0s: 20, 20s: 12}}");
    let settings = [
        METRIC_TYPE,
        load,
        ("workloads.web.startup", "5m"),
        (BEHAVIOR, "{scaleDown: {stabilizationWindowSeconds: 0}}"),
    ];
    assert_warns(
        &settings,
        "shrinks-in-overload",
        "At 30s, web shrank from 20 to 12 with its metric at 1.2 times",
    );
}

#[test]
fn a_long_scale_down_period_forgets_scale_ups() {
    let behavior = "{scaleDown: {stabilizationWindowSeconds: 0, policies: [{type: Pods, value: 1, periodSeconds: 600}]}}";
    let load = ("signals.load", "{steps: {0s: 130, 1m: 160, 2m: 20}}");
    assert_warns(
        &[(BEHAVIOR, behavior), load],
        "policy-forgets-events",
        "At 2m, a policy of web with a period of 10m",
    );
}
