//! KEDA's `openstack-metric` trigger, with Gnocchi and Keystone behind it.

use crate::harness::fixtures::scaled_object_scenario;
use crate::harness::{assert_refused, run, steps, value_at, warning_ids};

/// Three replicas, steady. The run starts on the hour, so t=0 opens a bucket.
const WEB: &str = scaled_object_scenario!(
    r#"
      minReplicaCount: 1
      fallback: {failureThreshold: 3, replicas: 6}
      triggers:
        - type: openstack-metric
          name: load
          metadata: {metricsURL: u, metricID: i, aggregationMethod: mean, granularity: "60", threshold: "10"}"#,
    "
duration: 10m
signals: {load: 30}
sources: {gnocchi: {kind: gnocchi, reads: load, feeds: web}}
workloads: {web: {replicas: 3}}
"
);
const METADATA: &str = "ScaledObject/web/spec.triggers[0].metadata";
const METHOD: &str = "ScaledObject/web/spec.triggers[0].metadata.aggregationMethod";
const GRANULARITY: &str = "ScaledObject/web/spec.triggers[0].metadata.granularity";
const VERSION: &str = "controllers.keda.version";
const SEEN: &str = "web/load.seen";
const KEYSTONE_DOWN: (&str, &str) = ("faults", "[{source: gnocchi, mode: auth, at: 65s, for: 4m}]");
const FALL_BACK_AT_ONCE: (&str, &str) = ("ScaledObject/web/spec.fallback.failureThreshold", "0");

#[test]
fn each_required_key_is_asked_for() {
    for key in ["metricsURL", "metricID", "aggregationMethod", "granularity"] {
        assert_refused(WEB, &[(&format!("{METADATA}.{key}"), "null")], &[key, "is missing"]);
    }
    for granularity in ["0", "-60", "1.5", "1m"] {
        assert_refused(WEB, &[(GRANULARITY, granularity)], &["a whole number of seconds above 0"]);
    }
}

#[test]
fn each_method_aggregates_the_unfinished_bucket() {
    // The poll at 1m30s finds 20, 80, 20 and 40 in its bucket, after a 10 in the one before.
    let load = ("signals.load", "{steps: {0s: 10, 60s: 20, 70s: 80, 80s: 20, 90s: 40}}");
    let squares: f64 = 20.0 * 20.0 + 40.0 * 40.0 + 20.0 * 20.0;
    for (method, expected) in [
        ("mean", 40.0),
        ("sum", 160.0),
        ("min", 20.0),
        ("max", 80.0),
        ("first", 20.0),
        ("last", 40.0),
        ("count", 4.0),
        ("std", (squares / 3.0).sqrt()),
        ("median", 30.0),
        // Rank 0.9 × 3 lies 70% of the way from 40 to 80.
        ("90pct", 68.0),
        ("rate:mean", (40.0 - 10.0) / 4.0),
        ("rate:max", 60.0),
    ] {
        let seen = value_at(&run(WEB, &[load, (METHOD, method)]), SEEN, 90);
        assert!((seen - expected).abs() < 0.001, "{method} gave {seen}");
    }
}

#[test]
fn an_unknown_method_fails_every_query() {
    for method in ["average", "Mean", "100pct", "rate:"] {
        let run = run(WEB, &[(METHOD, method)]);
        assert_eq!(steps(&run, "web/load.readable").first(), Some(&(0, 0)), "{method}");
        // The polls at 0s and 30s and the syncs at 15s and 30s make four failures.
        assert_eq!(steps(&run, "web.fallback"), [(0, 0), (30, 1)], "{method}");
        assert!(run.warnings().iter().any(|warning| warning.message().contains("no such method")));
    }
}

#[test]
fn before_2_20_a_coarse_granularity_reads_zero_after_each_bucket_s_first_minute() {
    let seen = |version, granularity| {
        steps(&run(WEB, &[(VERSION, version), (GRANULARITY, granularity)]), SEEN)
    };
    for version in ["2.4", "2.19"] {
        // It asks from 4 minutes ahead, which is in the present bucket only in that one's first minute.
        assert_eq!(seen(version, "300"), [(0, 30), (60, 0), (300, 30), (360, 0)], "{version}");
        assert_eq!(seen(version, "60"), [(0, 30)], "{version}");
    }
    assert_eq!(seen("2.20", "300"), [(0, 30)]);
}

#[test]
fn the_window_that_lies_ahead_is_warned_of() {
    let coarse = (GRANULARITY, "120");
    assert_eq!(warning_ids(&run(WEB, &[coarse])), [""; 0]);
    assert!(warning_ids(&run(WEB, &[coarse, (VERSION, "2.19")])).contains(&"gnocchi-window-ahead"));
}

#[test]
fn a_minute_without_a_measure_reads_as_a_healthy_zero() {
    let run = run(WEB, &[("sources.gnocchi.sampleEvery", "5m")]);
    assert_eq!(steps(&run, SEEN), [(0, 30), (60, 0), (300, 30), (360, 0)]);
    assert_eq!(steps(&run, "web.fallback"), [(0, 0)]);
}

#[test]
fn with_keystone_down_2_20_counts_one_failure() {
    let stuck =
        run(WEB, &[KEYSTONE_DOWN, ("ScaledObject/web/spec.fallback.failureThreshold", "1")]);
    assert_eq!(steps(&stuck, "web.desired"), [(0, 3)]);
    // From the first sync in the fault to the first after it.
    assert_eq!(steps(&stuck, "web/load.readable"), [(0, 1), (75, 0), (315, 1)]);
    assert_eq!(warning_ids(&stuck), ["fallback-did-not-start"]);

    let cured = run(WEB, &[KEYSTONE_DOWN, FALL_BACK_AT_ONCE]);
    assert_eq!(steps(&cured, "web.fallback"), [(0, 0), (75, 1), (315, 0)]);
}

#[test]
fn with_keystone_down_2_4_counts_none_and_its_warning_offers_no_false_cure() {
    let run = run(WEB, &[KEYSTONE_DOWN, FALL_BACK_AT_ONCE, (VERSION, "2.4")]);
    assert_eq!(steps(&run, "web.fallback"), [(0, 0)]);
    assert_eq!(steps(&run, "web.desired"), [(0, 3)]);
    assert_eq!(warning_ids(&run), ["fallback-did-not-start"]);
    assert!(!run.warnings()[0].fix().contains("failureThreshold"));
}

#[test]
fn a_token_is_renewed_when_it_expires_and_2_4_takes_one_for_each_read() {
    let issued = |settings: &[_]| run(WEB, settings).score("gnocchi.tokensIssued");
    assert_eq!(issued(&[]), Some(1.0));
    // At 0s, 3m, 6m and 9m.
    assert_eq!(issued(&[("sources.gnocchi.tokenLifetime", "3m")]), Some(4.0));
    // Twenty polls, and a sync every 15s from 15s on.
    assert_eq!(issued(&[(VERSION, "2.4")]), Some(20.0 + 39.0));
}

#[test]
fn wrong_wiring_is_refused() {
    let gauge = ("sources.gnocchi.kind", "gauge");
    let prometheus = (
        "ScaledObject/web/spec.triggers[0]",
        "{type: prometheus, name: rps, metadata: {serverAddress: a, query: q, threshold: 10}}",
    );
    assert_refused(WEB, &[prometheus], &["`rps`, which is no `openstack-metric` trigger"]);
    assert_refused(WEB, &[gauge, KEYSTONE_DOWN], &["`kind: gnocchi` has a Keystone"]);
    assert_refused(
        WEB,
        &[gauge, ("sources.gnocchi.sampleEvery", "5s")],
        &["`kind: gnocchi` has it"],
    );
    assert_refused(WEB, &[("sources.gnocchi.target", "5")], &["`kind: gauge` has it"]);
    assert_refused(WEB, &[("sources.gnocchi.sampleEvery", "0s")], &["sampleEvery"]);
    assert_refused(WEB, &[("sources.gnocchi.sampleEvery", "1ms")], &["20000 measures"]);
}
