//! `dryscale drill`.

mod common;

use std::fs;

use common::bare::{ESCALATOR, PROMETHEUS, RULE, folder_with, scaled_object};
use common::{dryscale, value_at};
use dryscale::Scenario;
use serde_json::{Value, json};

struct Drilled {
    status: i32,
    stdout: String,
    stderr: String,
}

fn drill(manifests: &str, flags: &[&str]) -> Drilled {
    let output = dryscale(folder_with(&[manifests]).path(), &[&["drill", "k8s"], flags].concat());
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Drilled { status: output.status.code().unwrap(), stdout, stderr }
}

impl Drilled {
    /// Checks that the row of a fault holds each of `cells`.
    #[track_caller]
    fn assert_row(&self, when: &str, fault: &str, cells: &[&str]) {
        let is_its = |line: &&str| line.trim_start().starts_with(when) && line.contains(fault);
        let row = self.stdout.lines().find(is_its).unwrap_or_else(|| panic!("{}", self.stdout));
        assert!(cells.iter().all(|cell| row.contains(cell)), "{cells:?} in {}", self.stdout);
    }
}

#[test]
fn harm_that_a_setting_cures_fails_until_it_is_set() {
    let fallback = "fallback: {failureThreshold: 3, replicas: 5}";
    let troubled = drill(&scaled_object("web", PROMETHEUS, fallback), &[]);
    assert_eq!(troubled.status, 1);
    troubled.assert_row("peak", "error", &["8 → 5", "* keep the pods in fallback"]);
    troubled.assert_row("peak", "empty", &["8 → 1", "* make no data an error"]);
    assert!(troubled.stdout.contains("currentReplicasIfHigher"));
    assert!(!troubled.stdout.contains("  zero "), "its minimum is 1");

    let strict = PROMETHEUS.replace("query: up", "query: up, ignoreNullValues: 'false'");
    let fallback = fallback.replace('}', ", behavior: currentReplicasIfHigher}");
    let cured = drill(&scaled_object("web", &strict, &fallback), &[]);
    assert_eq!(cured.status, 0, "{}", cured.stdout);
    cured.assert_row("peak", "error, empty", &["as healthy"]);
}

#[test]
fn a_workload_that_can_sleep_is_drilled_at_zero() {
    let drilled = drill(&scaled_object("web", PROMETHEUS, "minReplicaCount: 0"), &[]);
    drilled.assert_row("zero", "error", &["0 → 0", "* add a fallback"]);
}

#[test]
fn a_short_rise_is_caught_before_it_is_over() {
    let two_at_most = scaled_object("web", PROMETHEUS, "").replace("Count: 10", "Count: 2");
    drill(&two_at_most, &[]).assert_row("rise", "error", &["1 → 1", "* add a fallback"]);
}

#[test]
fn a_metric_that_fails_is_not_hidden_by_another() {
    let triggers =
        format!("{PROMETHEUS}, {{type: cpu, metricType: Utilization, metadata: {{value: '50'}}}}");
    drill(&scaled_object("web", &triggers, ""), &[]).assert_row("peak", "empty", &["8 → 4"]);
}

#[test]
fn an_older_keda_is_assumed_where_it_is_needed_unless_one_is_given() {
    let old = scaled_object("web", "{type: cpu, metadata: {type: Utilization, value: '50'}}", "");
    let assumed = drill(&old, &[]);
    assert_eq!(assumed.status, 0);
    assert!(assumed.stdout.contains("KEDA 2.17 or older"), "{}", assumed.stdout);

    let given = drill(&old, &["--keda-version", "2.18"]);
    assert_eq!(given.status, 1);
    assert!(given.stderr.contains("skipped ScaledObject/web"));
    assert_eq!(drill(&old, &["--keda-version", "2.7"]).status, 2);
}

#[test]
fn an_object_that_cannot_be_simulated_does_not_stop_the_others() {
    let odd = scaled_object("odd", "{type: smoke-signals, metadata: {}}", "");
    let drilled = drill(&(odd + &scaled_object("web", PROMETHEUS, "")), &[]);
    assert!(
        drilled.stderr.contains("skipped ScaledObject/odd") && drilled.stderr.contains("0.yaml:5")
    );
    drilled.assert_row("peak", "empty", &["8 → 1"]);
}

#[test]
fn manifests_without_an_autoscaler_pass_and_say_so() {
    let drilled = drill("{apiVersion: v1, kind: Service, metadata: {name: web}}", &[]);
    assert_eq!(drilled.status, 0);
    assert!(drilled.stdout.starts_with("Nothing to drill"));
}

#[test]
fn a_node_group_gets_the_faults_of_the_cloud() {
    let drilled = drill(ESCALATOR, &[]);
    // Half of the way from 2 to 22 nodes is 12, and 75% of their 48 CPUs is 36.
    drilled.assert_row("peak", "node-loss", &["36 → "]);
    drilled.assert_row("rise", "no-capacity", &["* lengthen the scale lock"]);
}

#[test]
fn a_rule_gets_clusters_that_it_selects_and_loses_one() {
    let drilled = drill(RULE, &[]);
    assert_eq!((drilled.status, drilled.stderr.as_str()), (0, ""));
    assert!(drilled.stdout.contains("`region: eu`"));
    drilled.assert_row("peak", "lost", &["4 → 0", "30s"]);
    drilled.assert_row("start", "cost: silent", &["0 → 0"]);
}

#[test]
fn the_number_of_jobs_changes_nothing() {
    let manifests =
        scaled_object("web", PROMETHEUS, "fallback: {failureThreshold: 3, replicas: 5}");
    assert_eq!(drill(&manifests, &["-j", "1"]).stdout, drill(&manifests, &["-j", "3"]).stdout);
}

#[test]
fn a_saved_drill_replays_from_its_folder_and_sees_a_fix() {
    let web = scaled_object("web", PROMETHEUS, "fallback: {failureThreshold: 3, replicas: 5}");
    let folder = folder_with(&[&web]);
    dryscale(folder.path(), &["drill", "k8s", "--out", "out"]);
    let out = folder.path().join("out");
    let index: Value = serde_json::from_slice(&fs::read(out.join("drill.json")).unwrap()).unwrap();
    // Seven modes of the source and two controllers, at two moments.
    assert_eq!(index["drills"].as_array().unwrap().len(), 18);
    let first = &index["drills"][0];
    assert_eq!((&first["mode"], &first["when"]), (&json!("error"), &json!("peak")));
    assert_eq!(first["worst"], json!({"count": 5, "healthy": 8}));
    // Four failures, from syncs every 15s and polls every 30s.
    let latest = first["fallbackSeconds"]["max"].as_f64().unwrap();
    assert!((30.0..=45.0).contains(&latest), "{latest}");
    assert!(fs::read_to_string(out.join("report.html")).unwrap().contains("without the fault"));

    let late_in_the_fault = || {
        let scenario = Scenario::load(out.join(first["scenario"].as_str().unwrap())).unwrap();
        value_at(&scenario.run().unwrap(), "web.ready", 39 * 60)
    };
    assert_eq!(late_in_the_fault(), 5.0);
    fs::write(folder.path().join("k8s/0.yaml"), web.replace("replicas: 5", "replicas: 6")).unwrap();
    assert_eq!(late_in_the_fault(), 6.0);
}

#[test]
fn every_saved_drill_runs_though_its_file_holds_other_autoscalers() {
    let both = scaled_object("web", PROMETHEUS, "") + &scaled_object("api", PROMETHEUS, "");
    let folder = folder_with(&[&both, ESCALATOR, RULE]);
    dryscale(folder.path(), &["drill", "k8s", "--save", "saved"]);
    let saved: Vec<_> = fs::read_dir(folder.path().join("saved")).unwrap().collect();
    assert_eq!(saved.len(), 2 * 18 + 2 * 3 + 2);
    for file in saved {
        Scenario::load(file.unwrap().path()).unwrap().run().unwrap();
    }
}
