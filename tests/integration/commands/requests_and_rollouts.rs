//! What each command makes of single requests and rollouts, with its advice followed.

use serde_json::{Value, json};

use crate::harness::fixtures::{PROMETHEUS_TRIGGER, manifests_project, scaled_object};
use crate::harness::{Project, assert_contains, edited};

const THRESHOLD: &str = "ScaledObject/web/spec.triggers[0].metadata.threshold";
const QUEUE_TRIGGER: &str =
    "{type: redis, metadata: {address: 'r:1', listName: l, listLength: '5'}}";

fn deployment(spec: &str) -> String {
    format!(
        "---\n{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: web}}, spec: {spec}}}\n"
    )
}

/// A project in which 8 pods meet 18 requests a second, and each can serve 2.5.
fn busy(deployment_spec: &str, rest: &str) -> Project {
    let trigger = edited(PROMETHEUS_TRIGGER, "'100'", "'2.3'");
    let scenario = "\
duration: 10m
manifests: [web.yaml]
signals: {load: 18}
sources: {prom: {reads: load, feeds: web}}
workloads: {web: {replicas: 8, startup: 1m, serves: {arrivals: load, perPod: 2.5, timeout: 5s}}}
";
    let manifests = scaled_object("web", &trigger, "").replace("Count: 10", "Count: 20")
        + &deployment(deployment_spec);
    Project::with_scenario(&format!("{scenario}{rest}")).with("web.yaml", manifests)
}

/// The worst incident of an example, and the scores of a run with its fix.
fn incident_and_cure(example: &str) -> (Value, Value) {
    let project = Project::new().with_copy("scenarios");
    project.exits(0, &format!("run scenarios/{example}.yaml --out out"));
    let incident = project.json("out/summary.json")["incidents"][0].take();
    let flags = incident["tried"]["flags"].as_str().unwrap();
    // The example expects its trouble.
    project.exits(1, &format!("run scenarios/{example}.yaml --out cured --tries 0 {flags}"));
    (incident, project.json("cured/summary.json")["scores"].take())
}

#[test]
fn a_retry_storm_is_an_incident_that_shedding_ends() {
    let (incident, cured) = incident_and_cure("retry-storm");
    assert_contains(
        &incident,
        &["of a retry storm", "whose clients had given up", "serves.timeout"],
    );
    assert_eq!(cured["web.retried"], incident["tried"]["after"]["retried"]);
    assert!(cured["web.dropped"].as_f64().unwrap() < incident["dropped"].as_f64().unwrap() / 20.0);
}

#[test]
fn killed_work_is_an_incident_that_a_longer_grace_period_ends() {
    let (incident, cured) = incident_and_cure("long-tasks");
    assert_contains(
        &incident,
        &[
            "grace period ended first",
            "Deployment/worker/spec.template.spec.terminationGracePeriodSeconds",
        ],
    );
    assert_eq!(cured["worker.killed"], incident["tried"]["after"]["killed"]);
    assert!(cured["worker.killed"].as_f64().unwrap() < incident["killed"].as_f64().unwrap() / 10.0);
}

#[test]
fn a_rollout_is_named_as_a_cause_and_its_strategy_as_the_fix() {
    let (incident, cured) = incident_and_cure("rollout-at-peak");
    assert_contains(&incident, &["a rollout was replacing the rest", "maxUnavailable=0"]);
    assert_eq!(cured["web.dropped"], 0.0);
}

#[test]
fn clients_that_give_up_too_soon_are_the_cause_and_not_chance() {
    let project = busy("{}", "");
    let serves = "{arrivals: load, serviceTime: [100ms, 2s], concurrency: 50, clientTimeout: 1s}";
    let words = ["longer to serve than their clients wait", "clientTimeout=5s", "does not happen"];
    project.says(0, &format!("run scenario.yaml --set 'workloads.web.serves={serves}'"), &words);
}

#[test]
fn no_fix_is_offered_that_leaves_a_rollout_without_a_node() {
    let full = "nodeGroups: {general: {nodes: 2, allocatable: {cpu: 4, memory: 16Gi}}}\nchanges: [{at: 1m, workload: web, rollout: true}]";
    let project = busy(
        "{template: {spec: {containers: [{name: a, resources: {requests: {cpu: 1}}}]}}}",
        full,
    );
    let run = "run scenario.yaml --set duration=20m --set workloads.web.nodeGroup=general";
    let troubled = project.exits(0, run);
    assert!(
        troubled.contains("Incident") && !troubled.contains("fix: in Deployment/web"),
        "{troubled}"
    );
    let careful = "--set Deployment/web/spec.strategy.rollingUpdate.maxUnavailable=0";
    project.says(
        0,
        &format!("{run} {careful}"),
        &["[release-stuck]", "no node has room for 2 more pods"],
    );
}

#[test]
fn explain_tells_of_the_rollout_and_the_requests() {
    let words =
        ["rolling out since 2m", "6 pods of the new version", "up to 15 pods", "36 in service"];
    let project = Project::new().with_copy("scenarios");
    project.says(0, "explain scenarios/rollout-at-peak.yaml --at 2m30s --workload web", &words);
}

#[test]
fn search_finds_a_rollout_and_saves_a_test_that_its_fix_passes() {
    let rest =
        "expect: [that: web.dropped == 0]\nsearch: {faults: [{workload: web, modes: [rollout]}]}";
    let project = busy("{}", rest);
    project.says(
        1,
        "search scenario.yaml --trials 20 --out out --save saved",
        &["maxUnavailable=0"],
    );
    assert_eq!(project.yaml("out/counterexample.yaml")["changes"][0]["rollout"], true);
    project.exits(1, "test saved");
    project
        .exits(0, "test saved --set Deployment/web/spec.strategy.rollingUpdate.maxUnavailable=0");
}

#[test]
fn search_fails_pods_unasked_only_where_the_scenario_follows_them() {
    let modes = |flags: &str| {
        let project = busy("{}", "expect: [always: web.desired <= 19]");
        project.run(&format!("search scenario.yaml --trials 40 --out out {flags}"));
        project.json("out/search.json")["modes"].to_string()
    };
    assert!(!modes("").contains("kill"));
    assert_contains(
        modes("--set workloads.web.gracePeriod=10s"),
        &["kill", "unready", "rollout", "never-ready"],
    );
}

#[test]
fn drill_patches_a_strategy_that_takes_too_many_pods() {
    let strict = edited(PROMETHEUS_TRIGGER, "query: up", "query: up, ignoreNullValues: 'false'");
    let sound = scaled_object("web", &strict, "fallback: {failureThreshold: 1, replicas: 8}");
    let project = manifests_project(&[
        &sound,
        &deployment("{strategy: {rollingUpdate: {maxUnavailable: 50%}}}"),
    ]);
    project.says(
        1,
        "drill k8s --out out",
        &["never-ready", "fell from 8 to 4", "maxUnavailable: 0"],
    );
    assert_eq!(
        project.yaml("out/patch.yaml")["spec"]["strategy"]["rollingUpdate"]["maxUnavailable"],
        0
    );
    project.exits(0, "drill k8s --set Deployment/web/spec.strategy.rollingUpdate.maxUnavailable=0");
}

#[test]
fn drill_counts_the_long_tasks_that_a_scale_down_kills() {
    let project = manifests_project(&[&scaled_object("web", QUEUE_TRIGGER, ""), &deployment("{}")]);
    project.run("drill k8s --out out --task-length 20m");
    let task = &project.json("out/drill.json")["objects"][0]["longTask"];
    assert!(task["killed"].as_f64() > Some(0.0), "{task}");
    let [scenario, cure] =
        [&task["scenario"], &task["cure"]["set"][0]].map(|it| it.as_str().unwrap());
    for (flags, killed) in
        [(String::new(), &task["killed"]), (format!("--set {cure}"), &json!(0.0))]
    {
        project.exits(0, &format!("run out/{scenario} --out again --tries 0 {flags}"));
        assert_eq!(&project.json("again/summary.json")["scores"]["web.killed"], killed);
    }
    assert_contains(
        project.run(&format!("drill k8s --task-length 20m --set {cure}")),
        &["kill none of"],
    );
    let cut = "--set Deployment/web/spec.template.spec.terminationGracePeriodSeconds=5";
    let compared = project.run(&format!("drill --base k8s --head k8s {cut}"));
    assert_contains(compared, &["the grace period is 5 seconds", "In the base, with 30 seconds"]);
}

#[test]
fn tune_names_the_key_to_add_to_a_busy_fluid_and_then_judges_by_requests() {
    let vary = json!({"vary": {THRESHOLD: [1.0, 1.5, 2.3]}, "holdout": {"seeds": 1}});
    let project = busy("{}", &format!("expect: [that: web.waitP95 < 500ms]\ntune: {vary}"));
    let advice = ["add `serviceTime` to `workloads.web.serves`", "{exponential: {mean: 0.4s}}"];
    project.says(0, "tune scenario.yaml --out fluid", &advice);
    assert_eq!(project.json("fluid/tune.json")["recommended"]["values"][THRESHOLD], "2.3");

    let followed = "--set 'workloads.web.serves.serviceTime={exponential: {mean: 0.4s}}'";
    assert!(
        !project
            .exits(0, &format!("tune scenario.yaml --out requests {followed}"))
            .contains(advice[0])
    );
    let recommended = &project.json("requests/tune.json")["recommended"];
    let threshold = recommended["values"][THRESHOLD].as_str().unwrap();
    assert_ne!(threshold, "2.3");
    project.exits(
        0,
        &format!("run scenario.yaml --out run {followed} --set '{THRESHOLD}={threshold}'"),
    );
    assert_eq!(
        project.json("run/summary.json")["scores"]["web.latencyP99"],
        recommended["scores"]["web.latencyP99"]
    );
}

#[test]
fn compare_takes_a_latency_for_a_time() {
    let flags = "--set workloads.web.serves.serviceTime=400ms --head-set workloads.web.replicas=6";
    let line = format!("compare scenario.yaml {flags} --budget web.latencyP99=+100ms");
    busy("{}", "").says(1, &line, &["web.latencyP99 +100ms", "seconds"]);
}

#[test]
fn compare_simulates_a_new_strategy_only_if_something_rolls_out() {
    let compare = |rest| {
        let project = busy("{}", rest);
        let careful = deployment("{strategy: {rollingUpdate: {maxUnavailable: 0}}}");
        project.write("head.yaml", edited(&project.read("web.yaml"), &deployment("{}"), &careful));
        project.run("compare scenario.yaml --base web.yaml --head head.yaml")
    };
    assert_contains(compare(""), &["change-not-simulated", "rollout: true"]);
    assert!(
        !compare("changes: [{at: 1m, workload: web, rollout: true}]")
            .exits(0)
            .contains("change-not-simulated")
    );
}
