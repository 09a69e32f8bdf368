//! `dryscale drill`.

use serde_json::json;

use crate::harness::fixtures::{
    FALLBACK_OF_5, PLACEMENT_RULE, PROMETHEUS_TRIGGER, escalator_to_drill, manifests_project,
    scaled_object,
};
use crate::harness::{Output, assert_contains, run_file, value_at};

fn drill(manifests: &str, flags: &str) -> Output {
    manifests_project(&[manifests]).run(&format!("drill k8s {flags}"))
}

/// Checks that the row of a fault holds each of `cells`.
#[track_caller]
fn assert_row(drilled: &Output, when: &str, fault: &str, cells: &[&str]) {
    let is_its = |line: &&str| line.trim_start().starts_with(when) && line.contains(fault);
    assert_contains(
        drilled.stdout.lines().find(is_its).unwrap_or_else(|| panic!("{drilled}")),
        cells,
    );
}

#[test]
fn harm_that_a_setting_cures_fails_until_it_is_set() {
    let troubled = drill(&scaled_object("web", PROMETHEUS_TRIGGER, FALLBACK_OF_5), "");
    assert_eq!(troubled.status, Some(1));
    assert_row(&troubled, "peak", "error", &["fell from 8 to 5", "* 0%"]);
    assert_row(&troubled, "peak", "empty", &["fell from 8 to 1", "* 0%"]);
    assert_contains(&troubled, &["`spec.fallback.replicas` from `5` to `8`", "ignoreNullValues"]);
    assert!(!troubled.stdout.contains("  zero "), "its minimum is 1");

    let strict = PROMETHEUS_TRIGGER.replace("query: up", "query: up, ignoreNullValues: 'false'");
    let fallback = FALLBACK_OF_5.replace('5', "8");
    let cured = drill(&scaled_object("web", &strict, &fallback), "");
    assert_eq!(cured.status, Some(0), "{}", cured.stdout);
    assert_row(&cured, "peak", "error, empty", &["as if healthy"]);
}

#[test]
fn a_workload_that_can_sleep_is_drilled_at_zero() {
    let drilled = drill(&scaled_object("web", PROMETHEUS_TRIGGER, "minReplicaCount: 0"), "");
    assert_row(&drilled, "zero", "error", &["stuck at 0 instead of", "* 0"]);
}

#[test]
fn a_short_rise_is_caught_before_it_is_over() {
    let two_at_most = scaled_object("web", PROMETHEUS_TRIGGER, "").replace("Count: 10", "Count: 2");
    assert_row(&drill(&two_at_most, ""), "rise", "error", &["stuck at 1 instead of 2", "* 0%"]);
}

#[test]
fn a_metric_that_fails_is_not_hidden_by_another() {
    let triggers = format!(
        "{PROMETHEUS_TRIGGER}, {{type: cpu, metricType: Utilization, metadata: {{value: '50'}}}}"
    );
    assert_row(
        &drill(&scaled_object("web", &triggers, ""), ""),
        "peak",
        "empty",
        &["fell from 8 to 4"],
    );
}

#[test]
fn an_older_keda_is_assumed_where_it_is_needed_unless_one_is_given() {
    let old = scaled_object("web", "{type: cpu, metadata: {type: Utilization, value: '50'}}", "");
    let assumed = drill(&old, "");
    assert_eq!(assumed.status, Some(0));
    assert!(assumed.stdout.contains("KEDA 2.17 or older"), "{}", assumed.stdout);

    let given = drill(&old, "--keda-version 2.18");
    assert_eq!(given.status, Some(1));
    assert!(given.stderr.contains("skipped ScaledObject/web"));
    assert_eq!(drill(&old, "--keda-version 2.7").status, Some(2));
}

#[test]
fn an_object_that_cannot_be_simulated_does_not_stop_the_others() {
    let odd = scaled_object("odd", "{type: promethues, metadata: {}}", "");
    let drilled = drill(&(odd + &scaled_object("web", PROMETHEUS_TRIGGER, "")), "");
    assert!(
        drilled.stderr.contains("skipped ScaledObject/odd") && drilled.stderr.contains("0.yaml:5")
    );
    assert_row(&drilled, "peak", "empty", &["fell from 8 to 1"]);
}

#[test]
fn manifests_without_an_autoscaler_pass_and_say_so() {
    let drilled = drill("{apiVersion: v1, kind: Service, metadata: {name: web}}", "");
    assert_eq!(drilled.status, Some(0));
    assert!(drilled.stdout.starts_with("Nothing to drill"));
}

#[test]
fn a_node_group_gets_the_faults_of_the_cloud() {
    let drilled = drill(&escalator_to_drill(), "");
    assert_row(&drilled, "peak", "node-loss", &["fell from 36 to"]);
    assert_row(&drilled, "rise", "no-capacity", &["instead of"]);
}

#[test]
fn a_rule_gets_clusters_that_it_selects_and_loses_one() {
    let drilled = drill(PLACEMENT_RULE, "");
    assert_eq!((drilled.status, drilled.stderr.as_str()), (Some(0), ""));
    assert!(drilled.stdout.contains("`region: eu`"));
    assert_row(&drilled, "peak", "lost", &["fell from 4 to 0", "30 seconds"]);
    assert_row(&drilled, "start", "cost: silent", &["stuck at 0"]);
}

#[test]
fn the_number_of_jobs_changes_nothing() {
    let manifests = scaled_object("web", PROMETHEUS_TRIGGER, FALLBACK_OF_5);
    assert_eq!(drill(&manifests, "-j 1").stdout, drill(&manifests, "-j 3").stdout);
}

#[test]
fn a_saved_drill_replays_from_its_folder_and_sees_a_fix() {
    let web = scaled_object("web", PROMETHEUS_TRIGGER, FALLBACK_OF_5);
    let project = manifests_project(&[&web]);
    project.run("drill k8s --out out");
    let index = project.json("out/drill.json");
    // Eight modes of the source and two controllers, at two moments, and two rollouts.
    assert_eq!(index["drills"].as_array().unwrap().len(), 22);
    let first = &index["drills"][0];
    assert_eq!((&first["mode"], &first["when"]), (&json!("error"), &json!("peak")));
    assert_eq!(first["worst"], json!({"count": 5, "healthy": 8}));
    // Four failures, from syncs every 15s and polls every 30s.
    let latest = first["fallbackSeconds"]["max"].as_f64().unwrap();
    assert!((30.0..=45.0).contains(&latest), "{latest}");
    assert!(project.read("out/report.html").contains("without the fault"));

    let late_in_the_fault = || {
        let scenario = project.path("out").join(first["scenario"].as_str().unwrap());
        value_at(&run_file(scenario, &[]), "web.ready", 39 * 60)
    };
    assert_eq!(late_in_the_fault(), 5.0);
    project.write("k8s/0.yaml", web.replace("replicas: 5", "replicas: 6"));
    assert_eq!(late_in_the_fault(), 6.0);
}

#[test]
fn every_saved_drill_runs_though_its_file_holds_other_autoscalers() {
    let both = scaled_object("web", PROMETHEUS_TRIGGER, "")
        + &scaled_object("api", PROMETHEUS_TRIGGER, "");
    let project = manifests_project(&[&both, &escalator_to_drill(), PLACEMENT_RULE]);
    project.run("drill k8s --save saved");
    let saved = project.files("saved");
    assert_eq!(saved.len(), 2 * 22 + 2 * 3 + 2);
    for file in saved.keys() {
        run_file(project.path("saved").join(file), &[]);
    }
}

#[test]
fn a_harmed_drill_shows_the_missing_pods_and_not_the_later_overshoot() {
    let manifests = "
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers:
  [{name: app, resources: {requests: {cpu: 250m}, limits: {cpu: 250m}}}]}}}}
---
{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, minReplicas: 3, maxReplicas: 20}}
";
    assert_row(&drill(manifests, ""), "rise", "metrics-server", &["stuck at 5 instead of"]);
}
