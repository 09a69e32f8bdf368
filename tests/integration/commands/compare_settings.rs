//! The settings that `dryscale compare` lists, and the changes that it can't simulate or price.

use crate::harness::fixtures::{PEAK, chart, escalator, peak_project};
use crate::harness::{Output, assert_contains};

const GATE: &str = "compare peak.yaml --base web.yaml --head new.yaml --fail-on-unsimulated";

#[track_caller]
fn gated(status: i32, new: &str, flags: &str) -> Output {
    peak_project().with("new.yaml", new).exits(status, &format!("{GATE} {flags}"))
}

fn with_object(kind: &str, name: &str, rest: &str) -> String {
    format!(
        "{}---\n{{apiVersion: apps/v1, kind: {kind}, metadata: {{name: {name}}}, {rest}}}\n",
        chart()
    )
}

#[test]
fn the_verdict_the_settings_and_the_main_scores_come_first() {
    let flag = "--head-set ScaledObject/web/spec.maxReplicaCount=3";
    let said =
        peak_project().exits(1, &format!("compare peak.yaml {flag} --set duration=10m")).stdout;
    let order = [
        "Failed",
        "maxReplicaCount  10 → 3",
        "cost",
        "web.podHours",
        "Other score",
        "--set duration=10m",
        flag,
    ];
    let places = order.map(|words| said.find(words).unwrap_or_else(|| panic!("{words}\n{said}")));
    assert!(places.is_sorted(), "{said}");
}

#[test]
fn what_no_run_shows_is_never_no_change_and_the_flag_fails_on_it() {
    let replacing = |from: &str, to: &str| chart().replace(from, to);
    for (new, words) in [
        (replacing("cpu: 500m", "cpu: 2"), "requests.cpu  500m → 2 (not simulated)"),
        (replacing("cpu: 500m", "cpu: 500m, nvidia.com/gpu: 1"), "gpu"),
        (replacing("requests:", "limits: {cpu: 1}, requests:"), "limits.cpu"),
        (replacing("name: app,", "name: app, startupProbe: {periodSeconds: 9},"), "startupProbe"),
        (replacing("containers: [", "containers: [{name: proxy}, "), "containers[0]  added"),
        (replacing("containers:", "nodeSelector: {size: huge}, containers:"), "unset → huge"),
        (replacing("sum(rps)", "max(rps)"), "sum(rps) → max(rps)"),
        (replacing("  minReplicaCount", "  coolDown: 5\n  minReplicaCount"), "coolDown"),
        (with_object("Deployment", "api", "spec: {replicas: 50}"), "Deployment/api"),
        (with_object("DaemonSet", "agent", "spec: {}"), "DaemonSet/agent"),
    ] {
        let said = gated(1, &new, "");
        assert_contains(&said, &["Failed: 1 change could not", "change-not-simulated", words]);
        assert!(!said.contains("No score changed"), "{said}");
    }
    let project = peak_project().with("new.yaml", replacing("cpu: 500m", "cpu: 2"));
    let lenient = "compare peak.yaml --head new.yaml --budget cost=+5% --out out";
    project.says(0, lenient, &["held, but 1 change could not be simulated or priced"]);
    assert_eq!(project.json("out/compare.json")["changes"][0]["effect"], "unsimulated");
}

#[test]
fn a_scenario_can_state_what_a_change_does() {
    let larger = chart().replace("cpu: 500m", "cpu: 2");
    let said = gated(0, &larger, "--head-set workloads.web.pricePerHour=7200");
    assert_contains(&said, &["500m → 2\n", "+2,250 (+100%)"]);
    assert!(!said.contains("warning"), "{said}");

    let on_nodes = PEAK
        .replace("pricePerHour: 3600", "nodeGroup: general")
        .replace("[web.yaml]", "[web.yaml, nodes.yaml]")
        + "nodeGroups: {general: {nodes: 1, allocatable: {cpu: 4, memory: 8Gi}, pricePerHour: 1}}\n";
    let project = peak_project().with("peak.yaml", on_nodes).with("nodes.yaml", escalator(&[]));
    assert_contains(project.with("new.yaml", larger).exits(0, GATE), &["general.nodeHours"]);
}

#[test]
fn the_labels_of_pods_matter_where_a_budget_may_select_them() {
    let relabelled =
        chart().replace("template: {", "template: {metadata: {labels: {tier: gold}}, ");
    assert_contains(gated(0, &relabelled, ""), &["`labels` of Deployment/web"]);

    let drained = PEAK.replace("pricePerHour: 3600", "nodeGroup: general")
        + "controllers: {clusterAutoscaler: {}}\n"
        + "nodeGroups: {general: {cloudMin: 1, cloudMax: 5, allocatable: {cpu: 4, memory: 8Gi}}}\n";
    let project = peak_project().with("peak.yaml", drained).with("new.yaml", relabelled);
    project.exits(0, &format!("{GATE} --out out"));
    assert_eq!(project.json("out/compare.json")["changes"][0]["effect"], "simulated");
}

#[test]
fn hours_without_a_price_are_not_taken_for_free() {
    let api = "--set workloads.api={} --head-set workloads.api.replicas=9";
    assert_contains(gated(1, &chart(), api), &["`api.podHours` changed", "could not be"]);
}

#[test]
fn a_setting_that_no_score_rests_on_is_marked() {
    let fallback = "  fallback: {failureThreshold: 3, replicas: 1}\n  maxReplicaCount: 4";
    let said = gated(0, &chart().replace("  maxReplicaCount: 10", fallback), "");
    assert_contains(&said, &["replicas: 1} (no effect in this scenario)", "10 → 4\n"]);
}

#[test]
fn labels_images_and_spellings_fail_nothing_and_no_secret_is_printed() {
    let new = with_object("Secret", "web", "stringData: {key: hush-1}")
        .replace("metadata: {name: web}", "metadata: {name: web, labels: {version: '2'}}")
        .replace("name: app,", "name: app, image: 'web:2', env: [{name: KEY, value: hush-2}],")
        .replace("cpu: 500m", "cpu: 0.5");
    let said = gated(0, &new, "");
    assert_contains(&said, &["No score changed", "`env`, `image` and `labels` of Deployment/web"]);
    assert!(!said.contains("Setting") && !said.contains("hush"), "{said}");

    let project = peak_project().with(
        "new.yaml",
        new.replace("'http://", "'http://me:hush-3@").replace("query:", "password: hush-4, query:"),
    );
    let said = project.exits(1, &format!("{GATE} --out out"));
    let files = ["md", "html", "json"].map(|end| project.read(&format!("out/compare.{end}")));
    assert!(!said.contains("hush") && !files.concat().contains("hush"), "{said}");
}

#[test]
fn a_hook_is_neither_a_workload_nor_a_change_that_counts() {
    let hook = "{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, annotations: {helm.sh/hook: pre-install}}}";
    let hooked = format!("{}---\n{hook}\n", chart());
    assert_contains(gated(0, &hooked, ""), &["No score changed", "Job/migrate"]);
    let project =
        peak_project().with("web.yaml", hooked).with("real.csv", "time,replicas\n0,2\n75,4\n");
    project.says(0, "compare peak.yaml --recorded real.csv", &["web.desired against"]);
}
