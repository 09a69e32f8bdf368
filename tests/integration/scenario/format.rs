//! The scenario's own keys, `--set` paths, and what bad input is told.

use dryscale::{Run, Scenario};

use crate::harness::{
    Project, assert_contains, assert_refused, points, refusal, run, steps, value_at, warning_ids,
};

/// `a` needs 2 replicas and `b` needs 3.
const BASE: &str = "\
duration: 10m
signals:
  low: 20
  high: {steps: {0s: 30}}
sources:
  a: {reads: low, feeds: [web/first]}
  b: {reads: high, feeds: [web/1]}
manifests:
  - apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {name: web}
    spec:
      scaleTargetRef: {name: web}
      minReplicaCount: 1
      triggers:
        - {type: redis, name: first, metadata: {listLength: '10'}}
        - {type: kafka, metadata: {lagThreshold: '10'}}
";

/// The share of the run for which a series of 0 and 1 is 1.
fn share_on(run: &Run, series: &str, seconds: f64) -> f64 {
    let points = points(run, series);
    let ends = points.iter().skip(1).map(|(time, _)| *time).chain([seconds]);
    points.iter().zip(ends).map(|((start, on), end)| on * (end - start)).sum::<f64>() / seconds
}

#[test]
fn signals_hold_or_ramp_between_their_points() {
    for (signal, values) in [
        ("1.5k", [1500.0; 4]),
        ("{steps: {1m: 10, 3m: 50}}", [10.0, 10.0, 50.0, 50.0]),
        ("{steps: {180: 50, 0h1m: 1_0}}", [10.0, 10.0, 50.0, 50.0]),
        ("{ramp: {1m: 10, 3m: 50}}", [10.0, 30.0, 50.0, 50.0]),
    ] {
        let run = run(BASE, &[("signals.low", signal)]);
        assert_eq!(
            [0, 120, 180, 599].map(|time| value_at(&run, "a.value", time)),
            values,
            "{signal}"
        );
    }
}

#[test]
fn a_feed_picks_metrics_by_name_index_or_type() {
    for (a, b, seen) in [
        ("web/first", "web/1", [20.0, 30.0]),
        ("[web/type=kafka]", "[default:web/0]", [30.0, 20.0]),
        ("[web]", "[]", [20.0, 20.0]),
    ] {
        let run = run(BASE, &[("sources.a.feeds", a), ("sources.b.feeds", b)]);
        assert_eq!(["web/first.seen", "web/kafka.seen"].map(|name| value_at(&run, name, 60)), seen);
    }
}

#[test]
fn a_source_can_read_a_series() {
    let run = run(BASE, &[("workloads.db.replicas", "70"), ("sources.a.reads", "db.ready")]);
    assert_eq!(value_at(&run, "web.desired", 120), 7.0);
}

#[test]
fn namesakes_are_told_apart_by_their_namespaces() {
    let deployment = |namespace, replicas| {
        format!(
            "- {{apiVersion: apps/v1, kind: Deployment, spec: {{replicas: {replicas}}}, \
             metadata: {{name: api.v2, namespace: {namespace}}}}}\n"
        )
    };
    let yaml = format!("duration: 1m\nmanifests:\n{}{}", deployment("eu", 2), deployment("us", 3));
    let settings =
        [("Deployment/us:api.v2/spec.replicas", "5"), ("sources.s.reads", "us:api.v2.ready")];
    let run = run(&yaml, &settings);
    assert_eq!(["eu:api.v2.ready", "s.value"].map(|name| value_at(&run, name, 0)), [2.0, 5.0]);
    let message = refusal(&yaml, &[("Deployment/api.v2/spec.replicas", "5")]);
    assert!(message.contains("add the namespace: `eu:api.v2` or `us:api.v2`"), "{message}");
}

#[test]
fn changes_scale_a_workload_in_time_order() {
    let changes = "[{at: 3m, object: Deployment/db, set: {spec.replicas: 4}},
                    {at: 1m, workload: db, replicas: 0},
                    {at: 2m, object: deployment/db, patch: {spec: {replicas: 6}}}]";
    let run = run(BASE, &[("workloads.db", "{}"), ("changes", changes)]);
    assert_eq!(steps(&run, "db.desired"), [(0, 1), (60, 0), (120, 6), (180, 4)]);
}

#[test]
fn changes_to_an_autoscaler_build_on_each_other() {
    let yaml = format!(
        "{BASE}changes:
  - {{at: 1m, object: ScaledObject/web, patch: {{spec: {{maxReplicaCount: 4}}}}}}
  - {{at: 2m, object: ScaledObject/web, set: {{'spec.triggers[0].metadata.listLength': 2}}}}
  - {{at: 4m, object: ScaledObject/web, patch: {{spec: {{maxReplicaCount: null}}}}}}"
    );
    let run = run(&yaml, &[]);
    assert_eq!([110, 230, 400].map(|time| value_at(&run, "web.desired", time)), [3.0, 4.0, 10.0]);
}

#[test]
fn parts_that_have_no_effect_warn() {
    for (line, id) in [
        ("faults: [{source: a, mode: error, at: 10m}]", "after-the-end"),
        ("workloads: {wbe: {startup: 1m}}", "unknown-field"),
        ("workloads: {Deployment/web: {startup: 1m}}", "unknown-field"),
        ("changes: [{at: 1m, object: Deployment/web, patch: {replicas: 5}}]", "unknown-field"),
        (
            "changes: [{at: 1m, object: ScaledObject/web, patch: {maxReplicaCount: 1}}]",
            "unknown-field",
        ),
    ] {
        assert_eq!(warning_ids(&run(&format!("{BASE}{line}"), &[])), [id], "{line}");
    }
}

#[test]
fn set_reaches_the_scenario_and_its_manifests() {
    for (path, value, replicas) in [
        ("signals.high.steps.1m", "60", 6.0),
        ("ScaledObject/web/spec.triggers[0].metadata.listLength", "4", 5.0),
        ("ScaledObject/web/spec.triggers[1].metadata.lagThreshold", "null", 3.0),
        ("scaledobject/default:web/spec.minReplicaCount", "8", 8.0),
        (
            "ScaledObject/web/metadata.annotations[\"autoscaling.keda.sh/paused-replicas\"]",
            "7",
            7.0,
        ),
        (
            "ScaledObject/web/spec.triggers[2]",
            "{type: cron, metadata: {start: 0 7 * * *, end: 0 9 * * *, timezone: UTC, desiredReplicas: 9}}",
            9.0,
        ),
    ] {
        assert_eq!(value_at(&run(BASE, &[(path, value)]), "web.desired", 300), replicas, "{path}");
    }
}

#[test]
fn a_set_that_would_do_nothing_is_refused() {
    for (path, expected) in [
        ("durration", "did you mean `duration`?"),
        ("signals.hihg", "did you mean `high`?"),
        ("signals.hihg.steps.1m", "did you mean `high`?"),
        ("faults[3].for", "there is no item [3]"),
        ("a..b", "is not a path"),
        ("manifests[0].kind", "`KIND/NAME/FIELD`"),
        ("ScaledObject/wbe/spec.minReplicaCount", "did you mean `ScaledObject/web`?"),
        ("ScaledObject/web/minReplicaCount", "is not a known key"),
        ("ScaledObject/web/spec.minReplicas", "did you mean `minReplicaCount`?"),
        ("ScaledObject/web/spec.triggers.0.name", "like `triggers[0]`"),
        ("ScaledObject/web/spec.triggers[0].metadata.address", "nothing in the simulation reads"),
    ] {
        let message = refusal(BASE, &[(path, "5")]);
        assert!(message.contains(expected), "{message}");
        assert!(message.contains(&format!("--> --set {path}=5\n")), "{message}");
    }
}

#[test]
fn faults_are_on_from_their_start_until_just_before_their_end() {
    for (schedule, edges) in [
        ("at: 1m, for: 30s", &[60, 90][..]),
        ("at: 1m, until: 2m", &[60, 120]),
        ("at: 1m", &[60]),
        ("at: 1m, for: 1m, every: 4m", &[60, 120, 300, 360, 540]),
        ("at: 1m, for: 1m, every: 4m, until: 330s", &[60, 120, 300, 330]),
    ] {
        let run = run(BASE, &[("faults", &format!("[{{source: a, mode: error, {schedule}}}]"))]);
        let expected: Vec<_> =
            [0].iter().chain(edges).copied().zip([0, 1].into_iter().cycle()).collect();
        assert_eq!(steps(&run, "a.faults"), expected, "{schedule}");
        assert_eq!(steps(&run, "b.faults"), [(0, 0)]);
    }
}

#[test]
fn random_faults_follow_their_means_and_the_seed() {
    let faults = "[{source: [a, b], mode: error, mtbf: 3m, mttr: 1m}]";
    let [first, again, other] = ["1", "1", "2"]
        .map(|seed| run(BASE, &[("duration", "2d"), ("faults", faults), ("seed", seed)]));
    assert_eq!(points(&first, "a.faults"), points(&again, "a.faults"));
    assert_ne!(points(&first, "a.faults"), points(&other, "a.faults"));
    // One fault hits its sources together.
    assert_eq!(points(&first, "a.faults"), points(&first, "b.faults"));
    assert!((0.22..0.28).contains(&share_on(&first, "a.faults", 172_800.0)));
}

#[test]
fn a_read_fails_only_if_a_share_hits_kedas_retry_too() {
    // KEDA 2.4 does not retry.
    for (version, share, failing) in
        [("2.20", "50%", 0.25), ("2.4", "0.5", 0.5), ("2.20", "0", 0.0)]
    {
        let faults = format!("[{{source: a, mode: error, share: {share}}}]");
        let settings =
            [("duration", "8h"), ("faults", &faults), ("controllers.keda.version", version)];
        let measured = 1.0 - share_on(&run(BASE, &settings), "web/first.readable", 28_800.0);
        assert!((measured - failing).abs() < 0.04, "{version} at {share}: {measured}");
    }
}

#[test]
fn of_overlapping_faults_the_one_listed_last_applies() {
    let error = "{source: a, mode: error, at: 1m, for: 6m}";
    let empty = "{source: a, mode: empty, at: 3m, for: 2m}";
    for (faults, readable) in [
        (format!("[{error}, {empty}]"), [0.0, 1.0, 0.0, 1.0]),
        (format!("[{empty}, {error}]"), [0.0, 0.0, 0.0, 1.0]),
    ] {
        let run = run(BASE, &[("faults", &faults)]);
        assert_eq!(
            [120, 240, 360, 480].map(|time| value_at(&run, "web/first.readable", time)),
            readable
        );
    }
}

#[track_caller]
fn assert_refused_at(yaml: &str, line: usize, expected: &str) {
    assert_refused(yaml, &[], &[&format!("--> scenario:{line}\n"), expected, "\n  fix: "]);
}

#[test]
fn a_bad_value_is_refused_with_its_location_and_a_fix() {
    for (old, new, line, expected) in [
        ("10m", "10 min", 1, "`duration` is `10 min`"),
        ("10m", "0s", 1, "longer than 0"),
        ("duration", "duraton", 1, "did you mean `duration`?"),
        ("low: 20", "low: .nan", 3, "must be a number"),
        ("0s: 30", "0s: 1,500", 4, "no comma inside a number"),
        ("0s: 30", "0s:30", 4, "a space after the colon"),
        ("0s: 30", "60s: 1, 1m: 2", 4, "another point is also at 1m"),
        ("steps", "step", 4, "did you mean `steps`?"),
        ("reads: low", "reads: loww", 6, "did you mean `low`?"),
        ("reads: low", "reads: web.redy", 6, "did you mean `ready`?"),
        ("web/first", "web/frist", 6, "did you mean `web/first`?"),
        ("web/1", "web", 7, "already feeds the metric `first`"),
        ("[web/1]", "[]", 17, "add `web/1` to the `feeds`"),
        ("manifests:", "manifests:\n  - absent.yaml", 9, "cannot read absent.yaml"),
    ] {
        assert_refused_at(&BASE.replacen(old, new, 1), line, expected);
    }
}

#[test]
fn a_bad_section_is_refused_with_its_location_and_a_fix() {
    for (section, expected) in [
        ("version: 2", "only version 1"),
        ("seed: -1", "`seed` is `-1`"),
        ("start: 01/02/2026", "`2026-01-05T08:00:00Z`"),
        ("duration: 1h", "is written twice"),
        ("controllers: {keda: {version: 2.2}}", "quote \"2.20\""),
        ("workloads: {web: {replicas: 1.5}}", "`workloads.web.replicas` is `1.5`"),
        ("faults: {source: a}", "must be a list"),
        ("faults: [{source: c, mode: error}]", "use one of `a`, `b`"),
        ("faults: [{source: a, mode: eror}]", "did you mean `error`?"),
        ("faults: [{source: a, mode: error, share: 30}]", "`0.3` or `30%`"),
        ("faults: [{source: a, mode: error, every: 1m}]", "needs a length"),
        ("faults: [{source: a, mode: error, every: 1m, for: 2m}]", "longer than `every`"),
        ("faults: [{source: a, mode: error, mtbf: 1h}]", "`faults[0].mttr` is missing"),
        ("faults: [{source: a, mode: error, at: 2m, until: 1m}]", "the fault starts at 2m"),
        ("changes: [{workload: web, replicas: 1}]", "`changes[0].at` is missing"),
        ("changes: [{at: 1m, object: web, patch: {}}]", "must be `KIND/NAME`"),
        ("changes: [{at: 1m, object: ScaledObject/web}]", "JSON merge patch"),
        (
            "changes: [{at: 1m, object: ScaledObject/web, set: {spec.minReplicaCount: 101}}]",
            "after `changes[0]`",
        ),
    ] {
        assert_refused_at(&format!("{BASE}{section}"), 18, expected);
    }
}

#[test]
fn a_file_that_is_no_scenario_is_told_what_one_is() {
    assert_refused_at("# nothing\n", 1, "the scenario is empty");
    assert_refused_at("apiVersion: v1\nkind: Service", 1, "list this file under its `manifests:`");
    assert_refused_at("duration: 1h\n---\nkind: Service", 3, "a second starts here");
    assert_refused_at("duration: 1h", 1, "there is no workload to simulate");
}

#[test]
fn input_past_a_limit_is_refused_at_once() {
    assert_refused_at(&BASE.replace("10m", "2000d"), 1, "the limit is");
    let busy = BASE.replace("10m", "30d") + "controllers: {hpa: {syncPeriod: 1ms}}";
    assert_refused_at(&busy, 1, "the limit of 200000000 events");
    assert_refused_at(&format!("{BASE}name: {}", "[".repeat(5_000)), 18, "the limit of 100 levels");

    let huge = Project::new().with_blank("huge.yaml", (16 << 20) + 1);
    assert_contains(Scenario::load(huge.path("huge.yaml")).unwrap_err(), &["the limit of 16 MiB"]);
}
