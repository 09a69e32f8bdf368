//! What `init`, `drill`, `compare` and `tune` make of a trigger's PromQL.

use serde_json::json;

use crate::harness::{Project, assert_contains};

const RATE: &str = "sum(rate(hits{tenant='acme'}[1m]))";
const QUERY: &str = "ScaledObject/web/spec.triggers[0].metadata.query";
/// The load doubles at 5m, and only a short window has followed it by 7m.
const SCENARIO: &str = "\
duration: 12m
manifests: [web.yaml]
signals: {load: {steps: {0s: 400, 5m: 800}}}
sources: {prom: {reads: load, feeds: web, window: query}}
workloads: {web: {replicas: 4}}
expect: [{always: web.desired >= 7, from: 7m}]
";

fn scaled_object(query: &str) -> String {
    format!(
        "apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{name: web}}
spec:
  scaleTargetRef: {{name: web}}
  minReplicaCount: 2
  maxReplicaCount: 10
  fallback: {{failureThreshold: 3, replicas: 10, behavior: currentReplicasIfHigher}}
  triggers:
    - type: prometheus
      metadata: {{serverAddress: a, query: {}, threshold: '100', ignoreNullValues: 'false'}}
",
        json!(query)
    )
}

fn project(query: &str) -> Project {
    Project::new().with("web.yaml", scaled_object(query)).with("s.yaml", SCENARIO)
}

#[test]
fn init_follows_a_query_that_it_can_and_says_so_if_it_cannot() {
    for (query, words) in [
        (
            "max_over_time(sum(rate(a[5m]))[15m:])",
            ["window: query", "highest of its values in 15 minutes"],
        ),
        ("sum(rate(a[20s]))", ["scrapeEvery: 10s, window: query", "a scrape every 10 seconds"]),
        ("sum(rate(a[$window]))", ["window: 1m", "can't be read as PromQL"]),
        ("sum(rate(a[5m] offset 1w))", ["window: 1m", "looks back further"]),
    ] {
        let project = project(query);
        let scenario = project.exits(0, "init web.yaml").stdout;
        assert_contains(&scenario, &words);
        project.with("init.yaml", scenario).exits(0, "test init.yaml");
    }
}

#[test]
fn a_drill_finds_that_a_default_defeats_the_fallback_and_patches_it_out() {
    let project = project(&format!("{RATE} or vector(0)"));
    let said = project.run("drill web.yaml --out out").stdout;
    let row = said.lines().find(|line| line.contains("peak  prometheus: empty ")).expect(&said);
    assert!(row.contains("fell from 8 to 2"), "{row}");
    assert_contains(project.read("out/patch.json"), &[&json!(RATE).to_string()]);
}

#[test]
fn a_drill_cautions_that_it_wakes_pods_which_their_own_metric_would_not() {
    let sleeper = scaled_object("sum(waiting{app='web'})").replace("Count: 2", "Count: 0");
    let output = Project::new().with("web.yaml", sleeper).run("drill web.yaml");
    assert_contains(output.stderr, &["note[work-waits-at-zero]", "waking is not tested"]);
}

#[test]
fn a_drill_warns_of_several_series_and_not_of_a_guess_at_them() {
    let drill = |query| project(query).run("drill web.yaml").stderr;
    assert_contains(drill("sum by (tenant) (pending)"), &["warning[several-series]"]);
    assert!(!drill("requests_waiting").contains("several-series"));
}

#[test]
fn a_drill_leaves_the_default_that_a_query_needs_at_zero() {
    let sleeper =
        scaled_object("sum(waiting{app='web'}) or vector(0)").replace("Count: 2", "Count: 0");
    let said = Project::new().with("web.yaml", sleeper).run("drill web.yaml").stdout;
    assert!(!said.contains("metadata.query"), "{said}");
}

#[test]
fn explain_names_the_default_that_answers() {
    let scenario = format!("{SCENARIO}faults: [{{source: prom, mode: empty, at: 1m}}]\n");
    let project = project(&format!("{RATE} or vector(5)")).with("s.yaml", scenario);
    assert_contains(
        project.run("explain s.yaml --at 2m").stdout,
        &["its query's default answers 5"],
    );
}

#[test]
fn a_drill_of_two_versions_shows_a_longer_window_and_names_any_other_change() {
    let drill = |query: &str| {
        let project = project(RATE).with("new.yaml", scaled_object(query));
        project.run("drill --base web.yaml --head new.yaml")
    };
    let longer = drill(&RATE.replace("1m", "10m")).exits(1);
    assert!(!longer.contains("metadata.query"), "{}", longer.stdout);
    for other in [RATE.replace("acme", "other"), RATE.replace("1m", "$window")] {
        assert!(drill(&other).exits(0).contains("metadata.query"), "{other}");
    }
}

#[test]
fn compare_simulates_a_change_of_timing_and_no_other() {
    let (longer, increase) = (RATE.replace("1m", "5m"), RATE.replace("rate", "increase"));
    for (base, head, is_slower, is_simulated) in [
        (RATE, longer.clone(), true, true),
        (RATE, RATE.replace("[1m]", "[1m] offset 3m"), true, true),
        (RATE, format!("{RATE} or vector(0)"), false, true),
        (RATE, RATE.replace("acme", "other"), false, false),
        (RATE, longer.replace("sum", "max"), true, false),
        (&increase, increase.replace("1m", "5m"), true, false),
    ] {
        let project = project(base).with("new.yaml", scaled_object(&head));
        let set = format!("--head-set \"{QUERY}={head}\"");
        for flags in ["--base web.yaml --head new.yaml", &set] {
            let output = project.exits(is_slower.into(), &format!("compare s.yaml {flags}"));
            assert_eq!(output.contains("not simulated"), !is_simulated, "{}", output.stdout);
        }
    }
    let by_hand = project(RATE).with("new.yaml", scaled_object(&longer));
    let line = "compare s.yaml --base web.yaml --head new.yaml --set sources.prom.window=1m";
    by_hand.says(0, line, &["not simulated"]);
}

#[test]
fn tune_varies_a_window_and_refuses_a_query_that_it_could_not_try() {
    let tuning = |queries: [&str; 2]| {
        let scenario = format!("{SCENARIO}tune: {}\n", json!({"vary": {QUERY: queries}}));
        project(&RATE.replace("1m", "10m")).with("s.yaml", scenario)
    };
    let project = tuning([RATE, &RATE.replace("1m", "5m")]);
    project.exits(0, "tune s.yaml --out out");
    assert_contains(project.read("out/patch.json"), &[&json!(RATE).to_string()]);
    let refusal = tuning([RATE, "sum(other)"]).run("tune s.yaml").refusal();
    assert_contains(refusal, &["sum(other)", "vary only its window"]);
}

#[test]
fn a_copy_of_a_manifest_keeps_the_timing_of_its_query_and_none_of_its_names() {
    let manifest = scaled_object(&format!("{} or vector(0)", RATE.replace("1m", "5m")));
    let scenario = Project::new().pipe(manifest, "init -").exits(0).stdout;
    assert_contains(&scenario, &["sum(rate(withheld_metric[5m])) or vector(0)", "window: query"]);
    assert!(!scenario.contains("acme"), "{scenario}");
}

#[test]
fn a_query_that_is_empty_while_all_is_well_is_not_made_to_fail() {
    let lenient =
        scaled_object("sum(rate(hits[1m])) > 0").replace(", ignoreNullValues: 'false'", "");
    let scenario = format!("{SCENARIO}faults: [{{source: prom, mode: empty, at: 10m}}]");
    let project = Project::new().with("web.yaml", lenient).with("s.yaml", scenario);
    for command in ["lint web.yaml", "run s.yaml"] {
        project.says(0, command, &["[empty-reads-as-zero]", "also empty while all is well"]);
    }
    let drill = project.run("drill web.yaml --out drill");
    assert_contains(&drill, &["web"]);
    assert!(
        !drill.contains("ignoreNullValues=false") && !drill.contains("counts as a failure"),
        "{drill}"
    );
}
