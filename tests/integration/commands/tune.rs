//! `dryscale tune`.

use serde_json::{Value, json};

use crate::harness::Project;

const THRESHOLD: &str = "ScaledObject/web/spec.triggers[0].metadata.threshold";
const COOLDOWN: &str = "ScaledObject/web/spec.cooldownPeriod";

/// 1,000 a second needs 10 pods of 100, and 5% more needs 11. With no tolerance the HPA keeps
/// ceil(load / threshold) pods. The cooldown does nothing above a minimum of 1.
const STEADY: &str = "
duration: 70m
warmup: 10m
controllers: {hpa: {tolerance: 0}}
manifests:
  - apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {name: web, namespace: shop}
    spec:
      scaleTargetRef: {name: web}
      minReplicaCount: 1
      cooldownPeriod: 120
      triggers: [{type: prometheus, metadata: {serverAddress: a, query: q, threshold: '50'}}]
signals: {traffic: 1000}
sources: {prom: {reads: web.arrivals, feeds: [web]}}
workloads: {web: {replicas: 20, serves: {arrivals: traffic, perPod: 100}}}
expect: [{that: web.waitMax <= 1s, name: no waiting}]
tune:
  vary:
    ScaledObject/web/spec.triggers[0].metadata.threshold: {from: 50, to: 130, step: 10}
    ScaledObject/web/spec.cooldownPeriod: [60, 120, 300]
  minimize: web.podHours
";

fn with_vary(vary: &str) -> Project {
    let (before, after) = STEADY.split_once("  vary:").unwrap();
    Project::with_scenario(&format!(
        "{before}{vary}\n  minimize:{}",
        after.split_once("minimize:").unwrap().1
    ))
}

fn has_finding(index: &Value, words: &str) -> bool {
    index["findings"]
        .as_array()
        .unwrap()
        .iter()
        .any(|finding| finding.as_str().unwrap().contains(words))
}

#[test]
fn the_best_is_the_cheapest_that_passes_and_among_equals_the_nearest_to_today() {
    let project = Project::with_scenario(STEADY);
    let printed = project.exits(0, "tune scenario.yaml --out out");
    assert!(!printed.contains("\r") && !printed.contains("left"), "a pipe gets no progress bar");
    let index = project.json("out/tune.json");
    assert_eq!((&index["evaluated"], &index["exhaustive"]), (&json!(27), &json!(true)));
    // 100 and 110 both keep 10 pods for the hour that is scored.
    assert_eq!(index["best"]["values"], json!({THRESHOLD: "100", COOLDOWN: 120}));
    assert_eq!(index["best"]["scores"]["web.podHours"], 10.0);
    assert_eq!(index["baseline"]["values"], json!({THRESHOLD: "50", COOLDOWN: 120}));
    assert_eq!(index["baseline"]["scores"]["web.podHours"], 20.0);
    assert_eq!(index["noEffect"], json!([COOLDOWN]));
    assert!(has_finding(&index, "Seeds change nothing"));
    assert_eq!(index["neighbours"].as_array().unwrap().len(), 4);
    assert_eq!(
        project
            .read("out/candidates.csv")
            .lines()
            .filter(|row| row.contains(",fail,") && row.ends_with("no waiting"))
            .count(),
        6
    );
    for file in
        ["pareto.svg", "effects.png", "heat-map.svg", "before.svg", "after.png", "report.html"]
    {
        assert!(project.path("out").join(file).is_file(), "{file}");
    }

    project.exits(
        0,
        &format!("run scenario.yaml --out again --set {THRESHOLD}=100 --set {COOLDOWN}=120"),
    );
    assert_eq!(project.json("again/summary.json")["scores"], index["best"]["scores"]);
}

#[test]
fn a_winner_on_a_cliff_gives_way_to_one_with_a_margin_whose_patch_keeps_its_types() {
    let project =
        with_vary(&format!("  vary: {{'{THRESHOLD}': [80, 110, 120], {COOLDOWN}: [60, 120]}}"));
    project.exits(0, "tune scenario.yaml --out out");
    let index = project.json("out/tune.json");
    // ceil(1050 / 110) is still 10 pods, which then fall behind.
    assert_eq!(
        (&index["best"]["values"][THRESHOLD], &index["best"]["withMargin"]["passed"]),
        (&json!("110"), &json!(false))
    );
    assert_eq!(
        (&index["recommended"]["values"][THRESHOLD], &index["recommended"]["objective"]),
        (&json!("80"), &json!(13.0))
    );
    assert!(
        has_finding(&index, "sits on a cliff")
            && has_finding(&index, "recommended setting is at the edge")
    );
    let triggers = json!([{"type": "prometheus", "metadata": {"serverAddress": "a", "query": "q", "threshold": "80"}}]);
    let patch = json!({"apiVersion": "keda.sh/v1alpha1", "kind": "ScaledObject", "metadata": {"name": "web", "namespace": "shop"}, "spec": {"triggers": triggers, "cooldownPeriod": 120}});
    assert_eq!(project.yaml("out/patch.yaml"), patch);
    assert_eq!(
        project.yaml("out/patch-best.yaml")["spec"]["triggers"][0]["metadata"]["threshold"],
        "110"
    );

    project.exits(0, "tune scenario.yaml --out out --margin 0");
    assert_eq!(
        project.yaml("out/patch.yaml")["spec"]["triggers"][0]["metadata"]["threshold"],
        "110"
    );
}

#[test]
fn when_nothing_qualifies_it_names_the_nearest_miss_and_leaves_no_old_patch() {
    let project = with_vary(&format!("  vary: {{'{THRESHOLD}': [100, 120, 200]}}"));
    project.exits(0, "tune scenario.yaml --out out --margin 0");
    let printed =
        project.exits(1, "tune scenario.yaml --out out --set workloads.web.serves.perPod=90");
    let index = project.json("out/tune.json");
    assert_eq!(
        (&index["best"], &index["nearestMiss"]["values"][THRESHOLD]),
        (&Value::Null, &json!("100"))
    );
    assert!(
        printed.contains("The nearest miss fails \"no waiting\" (scenario.yaml:17)"),
        "{printed}"
    );
    assert!(!project.path("out/patch.yaml").exists());
}

#[test]
fn what_a_controller_would_refuse_is_skipped_and_counted() {
    let project = with_vary(
        "  vary: {ScaledObject/web/spec.minReplicaCount: [1, 15, 30], ScaledObject/web/spec.maxReplicaCount: [10, 20]}",
    );
    let printed = project.exits(0, "tune scenario.yaml --out out");
    let index = project.json("out/tune.json");
    assert_eq!((&index["evaluated"], &index["skipped"]), (&json!(3), &json!(3)));
    assert!(
        printed.contains("3 would be refused") && printed.contains("the maximum is 10"),
        "{printed}"
    );
}

#[test]
fn a_slip_or_a_huge_grid_is_refused_before_any_work() {
    for (vary, flags, words) in [
        ("ScaledObject/web/spec.cooldownPeriud: [1, 2]", "", "did you mean `cooldownPeriod`"),
        ("ScaledObject/wbe/spec.cooldownPeriod: [1, 2]", "", "ScaledObject/web"),
        (
            "'ScaledObject/web/spec.triggers[0].metadata.treshold': [1, 2]",
            "",
            "nothing in the simulation reads",
        ),
        ("ScaledObject/web/spec.cooldownPeriod: {from: 9, to: 1}", "", "below `from`"),
        ("ScaledObject/web/spec.cooldownPeriod: {from: 1, to: 9, step: 0}", "", "above 0"),
        ("ScaledObject/web/spec.cooldownPeriod: {from: 1, to: 1e9}", "", "past the limit of 10000"),
        (
            "ScaledObject/web/spec.cooldownPeriod: {from: 1, to: 9000}, ScaledObject/web/spec.pollingInterval: {from: 1, to: 9000}",
            " --exhaustive",
            "9000 × 9000 = 81000000",
        ),
    ] {
        let project = with_vary(&format!("  vary: {{{vary}}}"));
        let printed = project.exits(2, &format!("tune scenario.yaml --out out{flags}"));
        assert!(printed.contains(words) && !project.path("out").exists(), "{printed}");
    }
}

#[test]
fn without_vary_it_picks_the_thresholds_and_windows_and_says_so() {
    let project = with_vary("");
    let printed = project.exits(0, "tune scenario.yaml --out out");
    assert!(
        printed.contains(&format!("`{THRESHOLD}` from 25 to 100"))
            && printed.contains("stabilizationWindowSeconds` from 0 to 900"),
        "{printed}"
    );
    assert_eq!(project.json("out/tune.json")["best"]["values"][THRESHOLD], "100");
}

#[test]
fn the_constraints_hold_on_every_seed_and_others_are_checked_too() {
    let project = Project::with_scenario(
        &STEADY.replace("traffic: 1000", "traffic: {base: 1000, noise: {spread: 10%, every: 2m}}"),
    );
    project.exits(0, "tune scenario.yaml --out out --seeds 3 --seed 7");
    let index = project.json("out/tune.json");
    assert_eq!((&index["seeds"], &index["seedsMatter"]), (&json!([7, 8, 9]), &json!(true)));
    let winner =
        format!("--set {THRESHOLD}={}", index["best"]["values"][THRESHOLD].as_str().unwrap());
    project.exits(0, &format!("test scenario.yaml --seed 7 --seeds 3 {winner}"));
    project.exits(
        (index["best"]["onUnseenSeeds"]["passed"] == false).into(),
        &format!("test scenario.yaml --seed {} --seeds 5 {winner}", index["unseenSeeds"][0]),
    );
}

#[test]
fn a_search_keeps_to_its_budget_finds_the_best_and_is_the_same_at_any_jobs() {
    let project = with_vary(&format!(
        "  vary: {{'{THRESHOLD}': {{from: 20, to: 400}}, {COOLDOWN}: {{from: 0, to: 600, step: 20}}}}"
    ));
    project.exits(0, "tune scenario.yaml --out one --budget 150 --jobs 1");
    project.exits(0, "tune scenario.yaml --out three --budget 150 --jobs 3");
    assert!(project.files("one") == project.files("three"));
    let index = project.json("one/tune.json");
    assert_eq!((&index["evaluated"], &index["combinations"]), (&json!(150), &json!(381 * 31)));
    assert_eq!(index["best"]["values"], json!({THRESHOLD: "100", COOLDOWN: 120}));
}

#[test]
fn merged_shards_give_the_unsharded_result_and_a_wrong_set_is_named() {
    let project = Project::with_scenario(STEADY);
    project.exits(0, "tune scenario.yaml --exhaustive --out whole");
    project.exits(0, "tune scenario.yaml --shard 1/3 --out shards");
    project.exits(0, "tune scenario.yaml --shard 3/3 --out shards");
    assert!(
        project
            .exits(2, "tune scenario.yaml --merge shards --out merged")
            .contains("missing shards: 2/3")
    );
    project.exits(0, "tune scenario.yaml --shard 2/3 --out shards --set workloads.web.startup=5s");
    assert!(
        project
            .exits(2, "tune scenario.yaml --merge shards --out merged")
            .contains("shard-2-of-3.json is a mismatched shard")
    );
    project.exits(0, "tune scenario.yaml --shard 2/3 --out shards");
    project.exits(0, "tune scenario.yaml --merge shards --out merged");
    assert!(project.files("whole") == project.files("merged"));
    project.exits(0, "tune scenario.yaml --shard 1/2 --out shards");
    assert!(
        project
            .exits(2, "tune scenario.yaml --merge shards --out merged")
            .contains("one split only")
    );
}

#[test]
fn an_escalator_group_in_a_config_map_is_patched_as_that_config_map() {
    let project = Project::new().with_copy("scenarios");
    project.exits(
        0,
        "tune scenarios/lunch-rush.yaml --out out --set duration=3h --seeds 1 --budget 12",
    );
    let (patch, chosen) = (
        project.yaml("out/patch-2-ConfigMap-escalator.yaml"),
        &project.json("out/tune.json")["recommended"]["values"],
    );
    let configuration: Value =
        serde_yaml::from_str(patch["data"]["nodegroups_config.yaml"].as_str().unwrap()).unwrap();
    let group = &configuration["node_groups"][0];
    assert_eq!(
        (&patch["metadata"]["namespace"], &group["max_nodes"]),
        (&json!("kube-system"), &json!(12))
    );
    for key in ["scale_up_threshold_percent", "scale_up_cool_down_period"] {
        assert_eq!(group[key], chosen[format!("Escalator/general/{key}")]);
    }
}

#[test]
fn with_no_expectation_the_headline_warns_and_the_best_is_never_dearer_than_the_recommended() {
    let project = with_vary("");
    let printed = project.exits(0, "tune scenario.yaml --set expect=[] --budget 6 --out out");
    assert!(printed.contains("only the cheapest") && !printed.contains("meet the"), "{printed}");
    let result = project.json("out/tune.json");
    let objective = |setting: &str| result[setting]["objective"].as_f64().unwrap();
    assert!(objective("best") <= objective("recommended"), "{printed}");
}

#[test]
fn a_trace_of_flat_averages_is_flagged_until_it_is_roughened() {
    let tuned = |modifiers: &str| {
        let signal = format!("traffic: {{file: load.csv{modifiers}}}");
        let project = Project::with_scenario(&STEADY.replace("traffic: 1000", &signal));
        let rows: String = (0..15).map(|row| format!("{},900\n", row * 300)).collect();
        project.write("load.csv", format!("seconds,requests\n{rows}"));
        project.exits(0, "tune scenario.yaml --out out");
        project.json("out/tune.json")
    };
    let flat = tuned("");
    assert!(has_finding(&flat, "The trace is flat for 5m at a time"));
    assert!(has_finding(&flat, "replays `load.csv`. The trace has 15 rows"));
    assert!(!has_finding(&tuned(", poisson: true"), "is flat for"));
}
