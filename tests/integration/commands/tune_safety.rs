//! What makes the setting that `dryscale tune` recommends safe to apply.

use serde_json::{Value, json};

use crate::harness::{Project, assert_contains, edited};

const THRESHOLD: &str = "ScaledObject/web/spec.triggers[0].metadata.threshold";
const WINDOW: &str = "ScaledObject/web/spec.advanced.horizontalPodAutoscalerConfig.behavior.scaleDown.stabilizationWindowSeconds";

/// A wave of 500 to 2,000 requests a second, for pods that each serve 160.
const WAVE: &str = "
duration: 40m
manifests:
  - apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {name: web}
    spec:
      scaleTargetRef: {name: web}
      minReplicaCount: 2
      triggers: [{type: prometheus, metadata: {serverAddress: a, query: q, threshold: '100'}}]
signals: {traffic: {sine: {min: 500, max: 2000, period: 40m}}}
sources: {prom: {reads: traffic, window: 1m, feeds: [web]}}
workloads: {web: {replicas: 6, startup: 30s, serves: {arrivals: traffic, perPod: 160, timeout: 2s}}}
expect: [{that: web.waitP99 <= 250ms}]
";

fn varying(scenario: &str, vary: Value) -> Project {
    Project::with_scenario(&format!("{scenario}tune: {{vary: {vary}}}"))
}

/// A steady 1,000 a second on pods of 100, for which the HPA keeps ceil(1,000 / threshold) pods.
fn steady() -> String {
    let scenario = edited(WAVE, "{sine: {min: 500, max: 2000, period: 40m}}", "1000");
    let scenario = edited(&edited(&scenario, "'100'", "'50'"), "replicas: 6", "replicas: 20");
    edited(&scenario, "perPod: 160", "perPod: 100")
        + "warmup: 10m\ncontrollers: {hpa: {tolerance: 0}}\n"
}

#[test]
fn a_limit_at_the_timeout_is_warned_of_and_allows_no_drops() {
    let project = varying(&edited(WAVE, "<= 250ms", "<= 2s"), json!({THRESHOLD: [100, 110, 200]}));
    let printed = project.exits(0, "tune scenario.yaml --out out");
    assert_contains(
        &printed,
        &["[expectation-cannot-fail]", "  dropped  ", "drops more of the work"],
    );
    assert_contains(project.read("out/report.md"), &["| dropped | none | none |", "cannot-fail"]);
    let index = project.json("out/tune.json");
    assert_eq!(index["best"]["values"][THRESHOLD], "200");
    assert!(index["best"]["scores"]["web.droppedShare"].as_f64().unwrap() > 0.1);
    assert_eq!(index["recommended"]["values"][THRESHOLD], "110");
    assert_eq!(index["recommended"]["scores"]["web.dropped"], 0.0);
}

#[test]
fn a_value_that_the_automatic_range_lacks_is_kept_unless_changing_it_saves() {
    let window = "minReplicaCount: 2
      advanced: {horizontalPodAutoscalerConfig: {behavior: {scaleDown: {stabilizationWindowSeconds: 200}}}}";
    // Under a steady load the window costs nothing, and the nearest in its range is 180.
    let project = Project::with_scenario(&edited(&steady(), "minReplicaCount: 2", window));
    project.says(0, "tune scenario.yaml --out out", &["safe to apply", "cut the pod-hours"]);
    assert_eq!(project.json("out/tune.json")["recommended"]["values"][WINDOW], 200);
    assert!(!project.read("out/patch.json").contains("stabilizationWindowSeconds"));
}

#[test]
fn an_automatic_tuning_that_saves_nothing_offers_no_patch() {
    let project = Project::with_scenario(&edited(&steady(), "Count: 2", "Count: 20"));
    let output = project.run("tune scenario.yaml --out out");
    assert_contains(&output.stdout, &["Keep today's settings"]);
    assert!(!output.stdout.contains("kubectl"), "{output}");
}

#[test]
fn only_an_expectation_that_bounds_the_drops_throughout_allows_any() {
    for (expectation, threshold) in [
        ("{that: web.droppedShare <= 20%}", "112"),
        ("{that: web.droppedShare <= 20}", "80"),
        ("{that: web.droppedShare < 1}", "80"),
        ("{that: web.dropped <= web.arrived}", "80"),
        ("{always: web.drops <= 200, from: 30m}", "80"),
    ] {
        let scenario = edited(&steady(), "{that: web.waitP99 <= 250ms}", expectation);
        let project = varying(&scenario, json!({THRESHOLD: [80, 112]}));
        project.exits(0, "tune scenario.yaml --out out");
        let index = project.json("out/tune.json");
        assert_eq!(index["recommended"]["values"][THRESHOLD], threshold, "{expectation}");
    }
}

#[test]
fn a_setting_that_absorbs_more_load_must_also_survive_slower_pods() {
    // At 100 the HPA answers 1,050 a second with 11 pods, but 10 pods of 95 fall behind.
    let project = varying(&steady(), json!({THRESHOLD: [80, 95, 100]}));
    project.says(0, "tune scenario.yaml --out out", &["sits on a cliff", "with pods 5% slower"]);
    let index = project.json("out/tune.json");
    let best = &index["best"];
    assert_eq!(
        (&best["withMargin"]["safe"], &best["withSlowerPods"]["safe"]),
        (&json!(true), &json!(false))
    );
    assert_eq!(index["recommended"]["values"][THRESHOLD], "95");

    project.exits(0, "tune scenario.yaml --out out --set tune.slowdown=15%");
    assert_eq!(project.json("out/tune.json")["recommended"]["values"][THRESHOLD], "80");
    project.says(2, "tune scenario.yaml --set tune.slowdown=100%", &["below 100%"]);
}

#[test]
fn the_window_is_not_removed_since_a_minute_of_empty_replies_would_then_do_harm() {
    let project = varying(WAVE, json!({WINDOW: [0, 120, 300]}));
    let words =
        ["The best setting is not safe", "a minute of empty replies from `prom` at the peak"];
    project.says(0, "tune scenario.yaml --out out", &words);
    let index = project.json("out/tune.json");
    assert_eq!(
        (&index["best"]["values"][WINDOW], &index["recommended"]["values"][WINDOW]),
        (&json!(0), &json!(120))
    );
    let faults = index["recommended"]["withFaults"].as_array().unwrap();
    assert_eq!(faults.len(), 7);
    assert!((1_140.0..=1_200.0).contains(&faults[0]["at"]["prom"].as_f64().unwrap()));
}

#[test]
fn a_fault_that_today_fails_too_rules_out_only_what_does_worse() {
    // Any fault that starts the fallback leaves 5 pods, with either threshold.
    let fallback = "minReplicaCount: 2\n      fallback: {failureThreshold: 1, replicas: 5}
      advanced: {horizontalPodAutoscalerConfig: {behavior: {scaleDown: {stabilizationWindowSeconds: 0}}}}";
    let scenario = edited(&steady(), "minReplicaCount: 2", fallback);
    let project = varying(&scenario, json!({THRESHOLD: [50, 80]}));
    project.says(
        0,
        "tune scenario.yaml --out out",
        &["no worse than today's", "Keep today's settings"],
    );
    // Halved values leave today's 10 pods, but only 7 at a threshold of 80.
    let index = project.json("out/tune.json");
    assert_eq!(
        (&index["best"]["values"][THRESHOLD], &index["recommended"]["values"][THRESHOLD]),
        (&json!("80"), &json!("50"))
    );
}

#[test]
fn a_saving_under_one_percent_is_not_worth_a_change() {
    let scenario = edited(&steady(), "traffic: 1000", "traffic: {steps: {0s: 1000, 20m: 900}}");
    let project = varying(&scenario, json!({THRESHOLD: [50, 80], WINDOW: [240, 300]}));
    project.says(0, "tune scenario.yaml --out out", &["further from today's and saves only"]);
    let index = project.json("out/tune.json");
    assert_eq!(index["best"]["values"], json!({THRESHOLD: "80", WINDOW: 240}));
    assert_eq!(index["recommended"]["values"], json!({THRESHOLD: "80", WINDOW: 300}));
}

#[test]
fn when_none_is_safe_it_says_so_and_offers_no_patch() {
    let project = varying(&steady(), json!({THRESHOLD: [100, 110]}));
    let printed = project.exits(1, "tune scenario.yaml --out out");
    assert_contains(&printed, &["None of the settings that were tried is safe", "so keep them"]);
    assert!(!printed.contains("kubectl") && !project.path("out/patch.yaml").exists());
    let index = project.json("out/tune.json");
    assert_eq!((&index["recommended"], &index["best"]["passed"]), (&Value::Null, &json!(true)));
}

#[test]
fn a_choice_that_fails_in_the_held_out_stretch_or_over_the_whole_run_is_not_offered() {
    let rise = edited(&steady(), "traffic: 1000", "traffic: {steps: {0s: 1000, 35m: 1500}}");
    // Each part of the run stays under this limit, and the whole does not.
    let budget = edited(&steady(), "250ms}", "250ms}, {that: web.podHours <= 5}");
    for (scenario, place) in [(rise, "in the last 10 minutes"), (budget, "over the whole run")] {
        let project = varying(&scenario, json!({THRESHOLD: [50, 80]}));
        let printed = project.exits(1, "tune scenario.yaml --out out --set tune.holdout.last=10m");
        assert_contains(&printed, &[&format!("is not safe {place}")]);
        assert!(!printed.contains("kubectl") && !project.path("out/patch.yaml").exists());
        let index = project.json("out/tune.json");
        assert_eq!(
            (&index["recommended"]["values"][THRESHOLD], &index["safe"]),
            (&json!("80"), &json!(false))
        );
    }
}

#[test]
fn a_held_out_stretch_that_hides_every_expectation_is_refused() {
    let scenario =
        edited(WAVE, "{that: web.waitP99 <= 250ms}", "{always: web.drops == 0, from: 30m}");
    let line = "tune scenario.yaml --set tune.holdout.last=10m";
    Project::with_scenario(&scenario).says(2, line, &["the search has nothing to meet"]);
}

#[test]
fn a_value_that_was_set_is_judged_with_the_patch_that_holds_it() {
    let project = varying(&edited(WAVE, "<= 250ms", "<= 2s"), json!({THRESHOLD: [100, 110]}));
    let harmful = "tune scenario.yaml --out out --set ScaledObject/web/spec.maxReplicaCount=8";
    project.says(1, harmful, &["drops more of the work of `web`", "up from 0."]);
    project.exits(0, "run scenario.yaml --out today");
    let replaced = format!("tune scenario.yaml --out out --set {THRESHOLD}=50");
    project.says(0, &replaced, &["A tuned value takes the place of"]);
    let baseline = &project.json("out/tune.json")["baseline"];
    assert_eq!(baseline["values"][THRESHOLD], "100");
    assert_eq!(baseline["scores"], project.json("today/summary.json")["scores"]);
}

#[test]
fn the_recommended_setting_keeps_the_property_that_the_scenario_tests() {
    let search = "search: {trials: 30, maxFaults: 1, faults: [{source: prom, modes: [stale], maxFor: 6m}]}\n";
    let recommended = |scenario: &str| {
        let project = varying(scenario, json!({THRESHOLD: [60, 110]}));
        project.exits(0, "tune scenario.yaml --out out");
        project.json("out/tune.json")["recommended"].clone()
    };
    let roomy = edited(WAVE, "'100'", "'60'");
    assert_eq!(recommended(&roomy)["values"][THRESHOLD], "110");
    let held = recommended(&(roomy + search));
    assert_eq!((&held["values"][THRESHOLD], &held["passesTrials"]), (&json!("60"), &json!(true)));
}

#[test]
fn a_choice_that_fails_on_unseen_seeds_is_made_again() {
    let noisy = edited(
        &steady(),
        "traffic: 1000",
        "traffic: {base: 1000, noise: {spread: 12%, every: 10m}}",
    );
    let project = varying(&noisy, json!({THRESHOLD: {"from": 50, "to": 100, "step": 5}}));
    let rechosen = (0..4).find_map(|seed| {
        project.exits(0, &format!("tune scenario.yaml --out out --seed {}", 100 * seed));
        Some(project.json("out/tune.json"))
            .filter(|it| it["recommended"]["onMoreSeeds"].is_object())
    });
    let index = rechosen.unwrap();
    let (first, last) = (&index["seeds"][0], index["unseenSeeds"][4].as_u64().unwrap());
    let (count, value) =
        (last + 1 - first.as_u64().unwrap(), &index["recommended"]["values"][THRESHOLD]);
    assert!(count >= 11, "{count}");
    project.exits(
        0,
        &format!("test scenario.yaml --seed {first} --seeds {count} --set {THRESHOLD}={value}"),
    );
}

#[test]
#[ignore = "tries 2,000 settings, which takes a minute without optimisation"]
fn a_partial_search_finds_the_safe_setting_that_trying_all_finds() {
    // The cheapest that passes has no window and a high threshold, far from any safe one.
    let vary =
        json!({THRESHOLD: {"from": 60, "to": 160}, WINDOW: {"from": 0, "to": 600, "step": 30}});
    let project = varying(WAVE, vary);
    project.exits(0, "tune scenario.yaml --out all --exhaustive");
    project.exits(0, "tune scenario.yaml --out some --budget 200");
    let cost = |folder| {
        project.json(&format!("{folder}/tune.json"))["recommended"]["objective"].as_f64().unwrap()
    };
    assert!(cost("some") <= 1.01 * cost("all"), "{} against {}", cost("some"), cost("all"));
}
