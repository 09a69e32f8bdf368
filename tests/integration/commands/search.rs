//! `dryscale search` on planted weaknesses, whose shortest faults are worked out from the rules.

use dryscale::Scenario;
use proptest::test_runner::{Config, RngSeed, TestError, TestRunner};
use serde_json::{Value, json};

use crate::harness::Project;
use crate::harness::fixtures::scaled_object_scenario;

/// Ten pods, and a fallback that keeps them.
const KEDA: &str = scaled_object_scenario!(
    "
      minReplicaCount: 1
      fallback: {failureThreshold: 3, replicas: 10}
      triggers: [{type: prometheus, metadata: {serverAddress: a, query: q, threshold: '50'}}]",
    "
duration: 30m
signals: {traffic: 500}
sources: {prom: {reads: traffic, feeds: [web]}}
workloads: {web: {replicas: 10}}
expect: [{always: web.ready >= 10, name: keeps its pods}]
search: {faults: [{source: prom, modes: [error, empty], maxFor: 15m}]}
"
);
const STRICT: &str = "--set ScaledObject/web/spec.triggers[0].metadata.ignoreNullValues=false";
/// The last good sync leaves the window 300 s later, and the fault must cover the 20 syncs up to then.
const THROUGH_THE_WINDOW: f64 = 285.0;

fn seconds(duration: &Value) -> f64 {
    let parts = duration
        .as_str()
        .unwrap()
        .split_inclusive(['h', 'm', 's'])
        .map(|part| part.split_at(part.len() - 1));
    parts
        .map(|(number, unit)| {
            number.parse::<f64>().unwrap()
                * [("h", 3600.0), ("m", 60.0), ("s", 1.0)]
                    .iter()
                    .find(|(name, _)| *name == unit)
                    .unwrap()
                    .1
        })
        .sum()
}

/// Checks that each fault is just over its `shortest`, and that the counterexample fails where it lies.
#[track_caller]
fn assert_finds(project: &Project, flags: &str, shortest: &[(&str, f64)]) {
    project.exits(1, &format!("search scenario.yaml --out out {flags}"));
    let faults = project.yaml("out/counterexample.yaml")["faults"].as_array().unwrap().clone();
    assert_eq!(faults.len(), shortest.len(), "{faults:?}");
    for (mode, shortest) in shortest {
        let length = seconds(
            &faults
                .iter()
                .find(|fault| fault["mode"] == *mode)
                .unwrap_or_else(|| panic!("{faults:?}"))["for"],
        );
        assert!(length > *shortest && length <= 1.1 * shortest, "{faults:?}");
    }
    project.exits(1, "run out/counterexample.yaml --out replay");
}

#[track_caller]
fn assert_cured(project: &Project, flags: &str) {
    let printed = project.exits(0, &format!("search scenario.yaml --out out {flags}"));
    assert!(
        printed.contains("1,000 trials") && printed.contains("does not show that nothing can"),
        "{printed}"
    );
    assert_eq!(project.files("out").into_keys().collect::<Vec<_>>(), ["search.json"]);
}

#[test]
fn an_empty_reply_that_bypasses_the_fallback() {
    let project = Project::with_scenario(KEDA);
    assert_finds(&project, "", &[("empty", THROUGH_THE_WINDOW)]);
    assert!(
        project.json("out/search.json")["counterexamples"][0]["story"]
            .as_str()
            .unwrap()
            .contains("no fallback starts")
    );
    assert_cured(&project, STRICT);
    let index = project.json("out/search.json");
    assert!(
        index["modes"]["empty"].as_u64() > Some(300)
            && index["states"]["in fallback"].as_u64() > Some(300),
        "{index}"
    );
    assert_eq!(index["states"]["no pod ready"], 0);
}

#[test]
fn a_static_fallback_below_the_peak() {
    let yaml = KEDA
        .replace("traffic: 500", "traffic: {steps: {0s: 200, 10m: 500}}")
        .replace("3, replicas: 10", "3, replicas: 4")
        .replace("[error, empty]", "[error]");
    // The load only rises, so a reversal means that pods were taken away at the peak.
    let project = Project::with_scenario(
        &yaml
            .replace("always: web.ready >= 10", "that: web.reversals == 0")
            .replace("{replicas: 10}", "{replicas: 4}"),
    );
    assert_finds(&project, "", &[("error", THROUGH_THE_WINDOW)]);
    assert_cured(&project, "--set ScaledObject/web/spec.fallback.behavior=currentReplicasIfHigher");
}

#[test]
fn a_keystone_outage_that_never_starts_the_fallback() {
    let trigger = "openstack-metric, metadata: {metricsURL: a, metricID: m, aggregationMethod: last, granularity: '60',";
    let yaml = KEDA
        .replace("prometheus, metadata: {serverAddress: a, query: q,", trigger)
        .replace("{reads:", "{kind: gnocchi, reads:")
        .replace("[error, empty]", "[error, auth]");
    let yaml = yaml
        .replace("traffic: 500", "traffic: {steps: {0s: 250, 10m: 500}}")
        .replace("{replicas: 10}", "{replicas: 5}")
        .replace(">= 10,", ">= 10, from: 14m,");
    // One sync is enough to double, so the fault must cover all of them from 10m to 14m.
    let project = Project::with_scenario(&yaml.replace("search: {", "search: {maxFaults: 1, "));
    assert_finds(&project, "", &[("auth", 240.0)]);
    assert_cured(&project, "--set ScaledObject/web/spec.fallback.failureThreshold=0");
}

#[test]
fn a_spell_without_capacity_that_outlasts_the_scale_lock() {
    let project = Project::with_scenario(&format!(
        "
duration: 30m
manifests: [{:?}]
nodeGroups: {{general: {{nodes: 3, allocatable: {{cpu: 4, memory: 16Gi}}, boot: 90s}}}}
workloads: {{builds: {{nodeGroup: general, replicas: 8, requests: {{cpu: 1, memory: 1Gi}}}}}}
changes: [{{at: 5m30s, workload: builds, replicas: 16}}]
expect: [always: general.target <= 5]
search: {{maxFaults: 2, faults: [{{nodeGroup: general, modes: [api-error, no-capacity], maxFor: 10m}}]}}",
        std::fs::canonicalize("scenarios/manifests/escalator.yaml").unwrap()
    ));
    // The order at 6m must be held until its nodes, after 90 s of boot, miss the scan at 12m.
    assert_finds(&project, "", &[("no-capacity", 270.0)]);
    assert_cured(&project, "--set Escalator/general/scale_up_cool_down_period=12m");
}

#[test]
fn a_silent_advisor_during_a_cluster_s_loss_takes_two_faults() {
    let project = Project::with_scenario(
        "
duration: 30m
manifests: [{apiVersion: core.hybridapp.io/v1alpha1, kind: PlacementRule, metadata: {name: one}, spec: {replicas: 1, advisors: [{name: alphabet}]}}]
controllers: {placement: {resync: 1m}}
clusters: {a: {}, b: {}}
signals: {traffic: 10}
workloads: {web: {placement: one, serves: {arrivals: traffic, perPod: 1000}}}
warmup: 1m
expect: [that: web.waitMax <= 3m]
search: {faults: [{cluster: a, maxFor: 10m}, {advisor: alphabet, maxFor: 10m}]}",
    );
    // Lost just after a resync, the cluster is missed at the next, and the answer is due 60 s into the 180.
    assert_finds(&project, "", &[("lost", 180.0), ("silent", 120.0)]);
    assert_cured(&project, "--set search.maxFaults=1");
}

#[test]
fn each_broken_expectation_gets_its_own_counterexample_and_one_that_needs_no_fault_says_so() {
    let project = Project::with_scenario(&KEDA.replace(
        "expect: [",
        "expect: [never: web.fallback == 1, that: web.podHours < 1, always: web.desired >= 1, ",
    ));
    let printed = project.exits(1, "search scenario.yaml --out out --trials 100");
    let index = project.json("out/search.json");
    let added: Vec<&Value> = index["counterexamples"]
        .as_array()
        .unwrap()
        .iter()
        .map(|each| &each["addedFaults"])
        .collect();
    assert_eq!(
        (added, &index["unbroken"]),
        (vec![&json!(1), &json!(0), &json!(1)], &json!(["always: web.desired >= 1"]))
    );
    assert!(printed.contains("with no added fault"), "{printed}");
    let mode = |file: &str| project.yaml(file)["faults"][0]["mode"].clone();
    assert_eq!(
        [mode("out/counterexample.yaml"), mode("out/counterexample-3.yaml")],
        ["error", "empty"]
    );
}

#[test]
fn the_result_is_the_same_at_any_jobs_and_from_shards() {
    let project = Project::with_scenario(
        &KEDA.replace("search: {", "search: {phases: true, load: {from: 1, to: 1.5}, "),
    );
    project.exits(1, "search scenario.yaml --out one --jobs 1");
    project.exits(1, "search scenario.yaml --out three --jobs 3");
    for shard in ["1/2", "2/2"] {
        project.exits(0, &format!("search scenario.yaml --out shards --shard {shard}"));
    }
    project.exits(1, "search scenario.yaml --out merged --merge shards");
    assert!(
        project.files("one") == project.files("three")
            && project.files("one") == project.files("merged")
    );
    let counterexample = project.yaml("one/counterexample.yaml");
    assert_eq!(
        [&counterexample["loadFactor"], &counterexample["seed"]],
        [&Value::Null; 2],
        "the story needs neither"
    );
    assert!(
        project
            .exits(2, "search scenario.yaml --out merged --merge shards --trials 5")
            .contains("mismatched")
    );
}

#[test]
fn a_saved_counterexample_fails_until_the_manifest_is_cured() {
    let (before, rest) = KEDA.split_once("manifests:\n  - ").unwrap();
    let (manifest, after) = rest.split_once("duration: 30m\nsignals: {traffic: 500}").unwrap();
    let project = Project::with_scenario(&format!(
        "{before}manifests: [web.yaml]\nduration: 30m\nsignals: {{traffic: {{file: load.csv}}}}{after}"
    ));
    project.write("web.yaml", format!("    {manifest}"));
    project.write("load.csv", "time,rate\n2026-01-05T08:00:00Z,500\n2026-01-05T09:00:00Z,500\n");
    project.exits(1, "search scenario.yaml --out out --save tests/found");
    project.exits(1, "search scenario.yaml --out out --save tests/found");
    assert_eq!(project.files("tests/found").len(), 1);
    project.exits(1, "test tests");
    project.write(
        "web.yaml",
        format!("    {}", manifest.replace("query: q", "query: q, ignoreNullValues: 'false'")),
    );
    project.exits(0, "test tests");
}

#[test]
fn the_built_in_checks_need_no_expectation_and_are_written_into_the_counterexample() {
    let project = Project::with_scenario(
        &KEDA
            .replace("expect: [{always: web.ready >= 10, name: keeps its pods}]", "")
            .replace("[error, empty]", "[spike]"),
    );
    assert!(project.exits(2, "search scenario.yaml --out out").contains("--check recovery"));
    project.exits(0, "search scenario.yaml --out out --check recovery,flapping --trials 100");
    let slow = "--set ScaledObject/web/spec.advanced.horizontalPodAutoscalerConfig.behavior.scaleDown.stabilizationWindowSeconds=3600";
    assert!(
        project
            .exits(
                1,
                &format!("search scenario.yaml --out out --check recovery --trials 100 {slow}")
            )
            .contains("FAIL  web comes back down after the faults")
    );
    project.exits(1, "run out/counterexample.yaml --out replay");
}

#[test]
fn the_library_s_strategy_shrinks_to_one_short_fault() {
    let scenario = Scenario::from_yaml(KEDA).unwrap();
    let config =
        Config { failure_persistence: None, rng_seed: RngSeed::Fixed(1), ..Config::default() };
    let result = TestRunner::new(config).run(&scenario.fault_schedules().unwrap(), |faults| {
        proptest::prop_assert!(scenario.with_faults(&faults).run().unwrap().passed());
        Ok(())
    });
    let Err(TestError::Fail(_, smallest)) = result else { panic!("no schedule failed") };
    let faults: Value = serde_yaml::from_str(&format!("{smallest:?}")).unwrap();
    assert_eq!(
        (faults.as_array().unwrap().len(), &faults[0]["mode"], &faults[0]["for"]),
        (1, &json!("empty"), &json!("4m46s"))
    );
}

#[test]
fn an_added_fault_is_not_blamed_for_what_the_scenario_drops_anyway() {
    let overloaded = KEDA.replace(
        "replicas: 10}}",
        "replicas: 10, serves: {arrivals: traffic, perPod: 40, timeout: 1s}}}",
    );
    let story =
        |yaml: &str| Project::with_scenario(yaml).exits(1, "search scenario.yaml --out out");
    assert!(story(&overloaded).contains("web drops "));

    let flagged =
        overloaded.replace("web.ready >= 10", "web.fallback == 0").replace("error, empty", "error");
    let said = story(&flagged);
    assert!(said.contains("It fails if prom answers with errors"), "{said}");
}
