//! A run's incidents, their causes, and the fixes that it tries.

use serde_json::Value;

use crate::harness::fixtures::{FALLBACK_OF_5, PROMETHEUS_TRIGGER, scaled_object};
use crate::harness::{Project, assert_contains};

/// Eight pods serve 800 requests a second, and 5 pods serve 625.
const STEADY: &str = "\
duration: 20m
manifests: [web.yaml]
signals: {load: 800}
sources: {prometheus: {reads: load, feeds: [web]}}
workloads: {web: {replicas: 8, startup: 30s, serves: {arrivals: load, perPod: 125, timeout: 1s}}}
";
const OUTAGE: &str = "faults: [{source: prometheus, mode: error, at: 1m, for: 15m}]\n";

fn project(spec: &str, scenario: &str) -> Project {
    Project::with_scenario(scenario)
        .with("web.yaml", scaled_object("web", PROMETHEUS_TRIGGER, spec))
}

fn summary(project: &Project, flags: &str) -> Value {
    let output = project.run(&format!("run scenario.yaml --out out {flags}"));
    assert!(matches!(output.status, Some(0 | 1)), "{output}");
    project.json("out/summary.json")
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// Runs with the flags of a trial, and holds the scores to what the trial promised.
#[track_caller]
fn follow(project: &Project, tried: &Value) -> Value {
    let again = summary(project, &format!("--tries 0 {}", text(&tried["flags"])));
    for score in ["dropped", "podHours"] {
        assert_eq!(again["scores"][format!("web.{score}")], tried["after"][score], "{tried}");
    }
    again
}

#[test]
fn every_report_leads_with_the_harm_though_the_expectations_hold() {
    let project =
        project(FALLBACK_OF_5, &format!("{STEADY}{OUTAGE}expect: [{{always: web.ready > 0}}]"));
    let printed = project.exits(0, "run scenario.yaml --out out").stdout;
    // The window holds 8 pods until 5m45s. Then 175 a second go unserved until 16m30s, less the
    // 800 that are still within their timeout.
    let harm = "web dropped 112,075 requests, 11.7%, in 11 minutes";
    assert!(printed.starts_with(&format!("{harm}.\nPassed: 1 expectation held.\n")), "{printed}");
    assert!(project.read("out/report.md").starts_with(&format!("# scenario\n\n**{harm}.**")));
    let page = project.read("out/report.html");
    assert_eq!(page.split("<h2>").nth(1).unwrap().split('<').next(), Some(harm));
    assert_contains(&page, &["href=\"#plot-web\" data-from=", "<h2 id=\"plot-web\">"]);
    let summary = project.json("out/summary.json");
    let dropped = [&summary["incidents"][0]["dropped"], &summary["scores"]["web.dropped"]];
    let [of_incident, of_run] = dropped.map(|count| count.as_f64().unwrap().round());
    assert_eq!(of_incident, of_run);
}

#[test]
fn each_cause_is_named_and_its_fix_ends_the_incident() {
    let surge = STEADY
        .replace("load: 800", "load: {steps: {0s: 100, 4m: 900}}")
        .replace("replicas: 8", "replicas: 1");
    let slow = "advanced: {horizontalPodAutoscalerConfig: {behavior: {scaleUp: {policies: [{type: Pods, value: 1, periodSeconds: 120}]}}}}";
    let ramp = STEADY
        .replace("load: 800", "load: {ramp: {0s: 100, 10m: 900}}")
        .replace("replicas: 8", "replicas: 2");
    for (spec, scenario, cause, fix) in [
        (
            FALLBACK_OF_5,
            format!("{STEADY}{OUTAGE}"),
            "the fallback set the count",
            "spec.fallback.behavior",
        ),
        (
            "",
            format!("{STEADY}{}", OUTAGE.replace("error", "empty")),
            "replies with no data",
            "ignoreNullValues",
        ),
        (
            "",
            STEADY.replace("800", "1500").replace("replicas: 8", "replicas: 15"),
            "at its maximum",
            "maxReplicaCount",
        ),
        (
            "",
            STEADY.replace("perPod: 125", "perPod: 90").replace("replicas: 8", "replicas: 10"),
            "asked for no more",
            "threshold",
        ),
        (slow, ramp.replace("startup: 30s", "startup: 0s"), "rules for scaling up", "scaleUp"),
        ("", surge.replace("30s", "3m"), "still starting", "minReplicaCount"),
    ] {
        let project = project(spec, &scenario);
        let incident = &summary(&project, "")["incidents"][0];
        assert_contains(text(&incident["cause"]), &[cause]);
        assert_eq!(text(&incident["cause"]).contains("`prometheus`"), scenario.contains("faults"));
        assert_contains(text(&incident["fix"]), &[fix]);
        let left = follow(&project, &incident["tried"])["scores"]["web.dropped"].as_f64().unwrap();
        assert!(left <= 0.02 * incident["dropped"].as_f64().unwrap(), "{left}: {incident}");
    }
}

#[test]
fn a_fault_is_not_blamed_for_harm_that_comes_without_it() {
    let scenario = format!("{}{OUTAGE}", STEADY.replace("perPod: 125", "perPod: 50"));
    let summary = summary(&project("", &scenario), "");
    assert!(!text(&summary["incidents"][0]["cause"]).contains("prometheus"), "{summary}");
}

#[test]
fn incidents_come_worst_first_and_leave_out_the_warm_up() {
    let bursts = "load: {steps: {0s: 2000, 1m: 0, 5m: 1300, 6m: 0, 10m: 1500, 11m: 0}}";
    let scenario = STEADY.replace("load: 800", bursts) + "warmup: 2m\n";
    let summary = summary(&project("minReplicaCount: 10", &scenario), "--tries 0");
    let starts = summary["incidents"].as_array().unwrap().iter();
    let minutes = starts.map(|incident| (incident["from"].as_f64().unwrap() / 60.0) as u32);
    assert_eq!(Vec::from_iter(minutes), [10, 5]);
}

#[test]
fn waits_and_missing_pods_are_incidents_too() {
    let waiting =
        project(FALLBACK_OF_5, &format!("{}{OUTAGE}", STEADY.replace(", timeout: 1s", "")));
    let summary_of_waits = summary(&waiting, "");
    let incident = &summary_of_waits["incidents"][0];
    assert_contains(text(&incident["harm"]), &["web kept work waiting for up to 2.4 minutes"]);
    let longest = [&incident["longestWait"], &summary_of_waits["scores"]["web.waitMax"]];
    assert_eq!(longest[0].as_f64().map(f64::round), longest[1].as_f64().map(f64::round));

    let no_queue = STEADY.replace(", serves: {arrivals: load, perPod: 125, timeout: 1s}", "");
    let summary = summary(&project(FALLBACK_OF_5, &format!("{no_queue}{OUTAGE}")), "");
    assert_eq!(summary["incidents"][0]["harm"], "web was up to 3 pods short for 11 minutes");
    assert_contains(text(&summary["incidents"][0]["tried"]["effect"]), &["does not happen"]);
}

#[test]
fn a_healthy_run_has_no_incident() {
    let project = project("", STEADY);
    assert_eq!(summary(&project, "")["incidents"], serde_json::json!([]));
    assert!(
        project.exits(0, "run scenario.yaml").stdout.contains("web never scaled in 20 minutes")
    );
}

#[test]
fn a_warning_s_fix_is_run_and_the_flags_repeat_it() {
    let project = project(FALLBACK_OF_5, &format!("{STEADY}{OUTAGE}"));
    let warning = &summary(&project, "")["warnings"][0];
    assert_eq!(warning["id"], "fallback-shrinks-fleet");
    assert_contains(
        text(&warning["tried"][0]["effect"]),
        &["The warning goes", "nothing is dropped instead of 112,075"],
    );
    let again = follow(&project, &warning["tried"][0]);
    assert_eq!(again["warnings"], serde_json::json!([]));
    let flag = text(&warning["tried"][0]["flags"]);
    assert_eq!(again["flags"][0], flag);
    for page in ["out/report.md", "out/report.html"] {
        assert_contains(project.read(page).replace("&#x2f;", "/"), &[flag]);
    }
}

#[test]
fn advice_that_was_not_run_says_so() {
    let summary = summary(&project(FALLBACK_OF_5, &format!("{STEADY}{OUTAGE}")), "--tries 0");
    assert_contains(text(&summary["warnings"][0]["fix"]), &["not tried", "--tries"]);
    assert_contains(text(&summary["incidents"][0]["fix"]), &["none was found", "--tries"]);
}

#[test]
fn a_maximum_that_holds_back_a_false_spike_is_not_to_be_raised() {
    let project = project("", &format!("{STEADY}{}", OUTAGE.replace("error", "spike")));
    let printed = project.exits(0, "run scenario.yaml");
    assert_contains(&printed, &["[at-ceiling]", "more harm than good"]);
    assert!(!printed.contains("fix: raise"), "{printed}");
}

#[test]
fn a_minimum_is_advised_without_the_idle_count_that_would_undercut_it() {
    let empty = format!("{STEADY}{}", OUTAGE.replace("error", "empty"));
    let project = project("minReplicaCount: 0, idleReplicaCount: 0", &empty);
    let warnings = summary(&project, "")["warnings"].take();
    let asleep = warnings.as_array().unwrap().iter().find(|it| it["id"] == "work-waits-at-zero");
    let asleep = asleep.unwrap();
    assert_contains(text(&asleep["fix"]), &["`minReplicaCount: 1`, with no `idleReplicaCount`"]);
    let again = follow(&project, &asleep["tried"][0]);
    assert!(!again["warnings"].to_string().contains("work-waits-at-zero"), "{again}");
}

#[test]
fn a_fix_that_changes_no_score_reports_the_scores_as_they_are() {
    let project = project("pollingIntervall: 30", &format!("{STEADY}{OUTAGE}"));
    let summary = summary(&project, "");
    let misspelt =
        summary["warnings"].as_array().unwrap().iter().find(|it| it["id"] == "unknown-field");
    follow(&project, &misspelt.unwrap()["tried"][0]);
}
