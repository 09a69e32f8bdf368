//! Saved counterexamples: the property that each guards, what it copies, and what a search leaves out.

use serde_json::json;

use crate::harness::{Output, Project, assert_contains};

const CHART: &str = "\
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: web}
spec:
  scaleTargetRef: {name: web}
  minReplicaCount: 1
  fallback: {failureThreshold: 3, replicas: 4}
  triggers: [{type: prometheus, metadata: {serverAddress: a, query: q, threshold: '50'}}]
";
/// Ten pods, which an outage takes to four once it outlasts the window.
const OUTAGE: &str = "\
duration: 20m
manifests: [web.yaml]
signals: {traffic: 500}
sources: {prom: {reads: traffic, feeds: [web]}}
workloads: {web: {replicas: 10, serves: {arrivals: traffic, perPod: 70, timeout: 2s}}}
expect: [{that: web.dropped == 0, name: none is lost}]
search: {maxFaults: 1, faults: [{source: prom, modes: [error], maxFor: 10m}]}
";
const WINDOW: &str = "ScaledObject/web/spec.advanced.horizontalPodAutoscalerConfig.behavior.scaleDown.stabilizationWindowSeconds";
const SAVE: &str = "search scenario.yaml --out out --save saved";

fn outage() -> Project {
    Project::with_scenario(OUTAGE).with("web.yaml", CHART)
}

/// The path of the only saved test.
fn saved(project: &Project) -> String {
    let names = Vec::from_iter(project.files("saved").into_keys());
    assert_eq!(names.len(), 1, "{names:?}");
    format!("saved/{}", names[0])
}

#[track_caller]
fn after<'a>(output: &'a Output, label: &str) -> &'a str {
    let found = output.stdout.lines().find_map(|line| line.trim().strip_prefix(label));
    found.unwrap_or_else(|| panic!("no `{label}` in\n{output}"))
}

#[test]
fn a_saved_test_is_passed_by_the_printed_fix_and_not_by_a_longer_window() {
    let project = outage();
    let found = project.exits(1, SAVE);
    assert!(found.stdout.starts_with("scenario: 1 of 1 expectation broke"), "{found}");
    assert_contains(&found, &["web drops ", " requests, ", "if prom answers with errors for 5"]);
    let file = saved(&project);
    let pinned = json!([{"source": "prom", "modes": ["error"], "maxFor": "10m"}]);
    assert_eq!(project.yaml(&file)["search"]["faults"], pinned);
    project.exits(1, &format!("run {file} --out replay --tries 0"));
    project.says(1, after(&found, "Test: dryscale "), &["the trials wait"]);
    let fixed = format!("test saved {}", after(&found, "Fix: "));
    assert_eq!(
        project.json("out/summary.json")["incidents"][0]["tried"]["flags"],
        after(&found, "Fix: ")
    );
    project.says(0, &fixed, &["nothing broke in 200 trials", "With --set ScaledObject/web/"]);

    let longer = format!("test saved --set {WINDOW}=360");
    project.exits(0, &format!("{longer} --set search.trials=0"));
    let failed = project.exits(1, &format!("{longer} --junit junit.xml --markdown test.md"));
    assert_contains(&failed, &["1 expectation held on seed 0; 1 expectation broke in", "shrunk"]);
    let replay = after(&failed, "replay: dryscale ");
    let dropped = after(&failed, "`web.dropped` is ");
    project.says(1, &format!("{replay} --tries 0"), &[dropped]);
    assert_contains(project.read("test.md"), &[replay, "web drops "]);
    let junit = ["tests=\"2\"", "failures=\"1\"", "none is lost, in trials", "name=\"flags\""];
    assert_contains(project.read("junit.xml"), &junit);
}

#[test]
fn trials_go_on_top_of_a_scenario_s_own_faults_and_replay_with_their_load_and_seed() {
    let own = "faults: [{source: prom, mode: stale, at: 1m, for: 1m}]\n";
    let search = "search: {trials: 20, load: {from: 1.5, to: 1.6}, phases: true, ";
    let yaml = OUTAGE.replace("search: {", search) + own;
    let chart = CHART.replace("replicas: 4", "replicas: 10");
    let failed = Project::with_scenario(&yaml).with("web.yaml", &chart);
    let said = failed.pipe(&chart, "test scenario.yaml --manifests -").exits(1);
    assert_contains(&said, &["% of the load", "pipe the same"]);
    let replay = format!("{} --tries 0", after(&said, "replay: dryscale "));
    let again = failed.pipe(&chart, &replay).exits(1);
    assert_contains(&again, &[after(&said, "`web.dropped` is ")]);
}

#[test]
fn a_fix_to_the_files_counts_though_the_search_set_values() {
    let project = outage();
    let found = project.exits(1, &format!("{SAVE} --set ScaledObject/web/spec.minReplicaCount=2"));
    assert_contains(&found, &["With --set", "as their files have them"]);
    project.exits(1, "test saved");
    project.write("web.yaml", CHART.replace("replicas: 4", "replicas: 10"));
    project.exits(0, "test saved --set search.trials=20");

    // Here the weakness is in what was set, so only a copy can show it.
    std::fs::remove_dir_all(project.path("saved")).unwrap();
    let weakened = "--set ScaledObject/web/spec.fallback.replicas=4 --set ScaledObject/web/spec.triggers[0].metadata.threshold=50";
    project.says(1, &format!("{SAVE} {weakened}"), &["holds a copy"]);
    project.exits(1, "test saved");
    project.exits(0, "test saved --manifests web.yaml --set search.trials=20");
}

#[test]
fn a_built_in_check_is_saved_as_a_check_so_that_a_late_fault_does_not_fail_it() {
    let yaml = OUTAGE.replace("expect: [{that: web.dropped == 0, name: none is lost}]\n", "");
    let project = outage().with("scenario.yaml", yaml.replace("[error]", "[spike]"));
    let slow = "  advanced: {horizontalPodAutoscalerConfig: {behavior: {scaleDown: {stabilizationWindowSeconds: 3600}}}}\n";
    project.write("web.yaml", format!("{CHART}{slow}"));
    project.exits(1, &format!("{SAVE} --check recovery --trials 20"));
    project.exits(1, &format!("run {} --out replay --tries 0", saved(&project)));
    project.write("web.yaml", CHART);
    project.exits(0, "test saved --set search.trials=40");
}

const SECRETS: &str = "\
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: web
  labels: {team: hush-1}
  annotations: {kubectl.kubernetes.io/last-applied-configuration: hush-2, autoscaling.keda.sh/paused: 'false'}
spec:
  scaleTargetRef: {name: web}
  minReplicaCount: 1
  fallback: {failureThreshold: 3, replicas: 4}
  triggers:
    - type: prometheus
      authenticationRef: {name: hush-3}
      metadata: {serverAddress: 'http://me:hush-4@prom', query: hush-5, customHeaders: hush-6, threshold: '50'}
    - {type: rabbitmq, metadata: {host: 'amqp://me:hush-7@mq', mode: MessageRate, value: '100'}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    metadata: {annotations: {token: hush-8}}
    spec:
      initContainers: [{name: first, command: [hush-9]}]
      containers:
        - name: app
          args: [hush-10]
          env: [{name: PASSWORD, value: hush-11}]
          readinessProbe: {httpGet: {path: /hush-12}}
          resources: {limits: {cpu: 1}}
---
{apiVersion: v1, kind: Secret, metadata: {name: web}, stringData: {key: hush-13}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {key: hush-14}}
---
{apiVersion: example.com/v1, kind: Vault, metadata: {name: web}, spec: {key: hush-15}}
";

#[test]
fn a_copy_holds_no_secret_and_gives_the_same_results() {
    let changes = "changes:
  - {at: 8m, object: ScaledObject/web, set: {'spec.triggers[1].metadata.host': hush-16}}
  - {at: 9m, object: Deployment/web, patch: {spec: {template: {spec: {containers: [{name: app, args: [hush-17]}]}}}}}
";
    let inline = format!(
        "manifests:\n  - {}\n",
        SECRETS.replace('\n', "\n    ").replace("    ---\n    ", "  - ")
    );
    let listed = |manifests: &str| OUTAGE.replace("manifests: [web.yaml]\n", manifests) + changes;
    for (yaml, flags) in [(listed(""), "--manifests - < web.yaml"), (listed(&inline), "")] {
        let project = Project::with_scenario(&yaml).with("web.yaml", SECRETS);
        project.exits(1, &format!("{SAVE} {flags}"));
        let file = saved(&project);
        for copy in [&file, "out/counterexample.yaml"].map(|name| project.read(name)) {
            assert!(!copy.contains("hush"), "{copy}");
        }
        project.exits(1, &format!("run {file} --out replay --tries 0"));
        assert!(project.read("replay/trajectories.csv") == project.read("out/trajectories.csv"));
        let swapped = project.exits(1, "test saved --manifests web.yaml");
        assert!(!swapped.contains("change-not-simulated"), "{swapped}");
    }
}

#[test]
fn a_merge_patch_is_never_made_from_a_copy_s_triggers() {
    let project = Project::new();
    let scenario = project.pipe(SECRETS, "init -").exits(0).stdout;
    assert!(!scenario.contains("hush"), "{scenario}");
    let copy = serde_yaml::from_str::<serde_json::Value>(&scenario).unwrap()["manifests"].clone();
    let threshold = "'ScaledObject/web/spec.triggers[0].metadata.threshold'";
    let tuning = format!("tune: {{vary: {{{threshold}: [50, 55]}}}}\n");
    let yaml = OUTAGE.replace("[web.yaml]", &copy.to_string()) + &tuning;
    project.write("scenario.yaml", yaml);
    let said = project.run(
        "tune scenario.yaml --out out --set ScaledObject/web/spec.triggers[1].metadata.value=99",
    );
    let patches = project.files("out").into_iter().filter(|(name, _)| name.starts_with("patch"));
    let text: String = patches.map(|(_, bytes)| String::from_utf8(bytes).unwrap()).collect();
    assert!(text.contains("Apply the JSON patch") && !text.contains("withheld"), "{said}{text}");
}

#[test]
fn a_fault_that_must_start_in_the_warm_up_is_found() {
    // Only a value that goes stale before the step keeps the fleet small.
    let yaml = OUTAGE
        .replace("traffic: 500", "traffic: {steps: {0s: 500, 4m: 900}}")
        .replace("[error]", "[stale]");
    let project = outage().with("scenario.yaml", yaml + "warmup: 6m\n");
    project.says(1, &format!("{SAVE} --trials 40"), &["that start in the warm-up", "stale value"]);
    project.exits(1, "test saved");
    let note = "No fault starts in the first 1 minute of the warm-up";
    project.says(
        0,
        "search scenario.yaml --out out --trials 8 --set warmup=1m --set signals.traffic=500",
        &[note],
    );
}

#[test]
fn a_shard_that_lacks_results_or_has_others_is_refused() {
    let project = outage().with("web.yaml", CHART.replace("replicas: 4", "replicas: 10"));
    let search = "search scenario.yaml --trials 4";
    for shard in ["1/2", "2/2"] {
        project.exits(0, &format!("{search} --shard {shard} --out shards"));
    }
    let merge = format!("{search} --merge shards --out out");
    project.says(0, &merge, &["4 trials"]);
    let whole = project.json("shards/shard-1-of-2.json");
    let result =
        |trial: u64, broken: &[u64]| json!({"trial": trial, "broken": broken, "states": []});
    for results in [
        vec![],
        vec![result(0, &[])],
        vec![result(0, &[]), result(0, &[])],
        vec![result(1, &[]), result(3, &[])],
        vec![result(0, &[]), result(2, &[]), result(4, &[])],
        vec![result(0, &[7]), result(2, &[])],
        vec![result(0, &[0]), result(2, &[])],
    ] {
        let mut damaged = whole.clone();
        damaged["results"] = results.into();
        project.write("shards/shard-1-of-2.json", damaged.to_string());
        project.says(2, &merge, &["shard", "again"]);
    }
}
