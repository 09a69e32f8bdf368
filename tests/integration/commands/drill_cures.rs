//! What `dryscale drill` proves: its cures, the limits under load, and a change between two charts.

use serde_json::{Value, json};

use crate::harness::fixtures::{
    FALLBACK_OF_5, PROMETHEUS_TRIGGER, hpa_in, manifests_project, scaled_object,
};
use crate::harness::{Project, assert_contains, edited, run_file};

/// A CPU HPA from 2 to 20 pods, and a Deployment whose container has these keys.
fn on_cpu(target: u32, container: &str) -> String {
    let target = format!("{{type: Utilization, averageUtilization: {target}}}");
    let metrics = format!("[{{type: Resource, resource: {{name: cpu, target: {target}}}}}]");
    let hpa =
        hpa_in("v2", "name: web", &format!("minReplicas: 2, maxReplicas: 20, metrics: {metrics}"));
    format!(
        "{hpa}\n---\n{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: web}}, \
         spec: {{template: {{spec: {{containers: [{{name: app, {container}}}]}}}}}}}}"
    )
}

const REQUEST: &str = "resources: {requests: {cpu: 1}}";

fn troubled() -> String {
    scaled_object("web", PROMETHEUS_TRIGGER, FALLBACK_OF_5)
}

fn drills(index: &Value) -> impl Iterator<Item = &Value> {
    index["drills"].as_array().unwrap().iter()
}

/// The flags for the `set` of a change in `drill.json`.
fn flags(change: &Value) -> String {
    let each = change["set"].as_array().unwrap().iter();
    each.map(|set| format!(" --set '{}'", set.as_str().unwrap())).collect()
}

/// The figure that follows a label in the list of limits.
fn limit(printed: &str, label: &str) -> f64 {
    let (_, rest) = printed.split_once(label).unwrap_or_else(|| panic!("{printed}"));
    let mut numbers = rest.split(|c: char| !c.is_ascii_digit() && c != '.');
    numbers.find(|number| !number.is_empty()).unwrap().parse().unwrap()
}

#[test]
fn every_cure_that_is_named_does_what_is_said_of_it() {
    let project = manifests_project(&[&troubled()]);
    project.says(1, "drill k8s --out out", &["kubectl patch", "--patch-file out/patch.json"]);
    let index = project.json("out/drill.json");
    let object = &index["objects"][0];
    let changes = object["patch"]["changes"].as_array().unwrap();
    // The share that a saved drill drops, with the changes of `drill.json` that are given.
    let dropped = |scenario: &Value, changes: &[&Value]| {
        let sets = changes.iter().flat_map(|change| change["set"].as_array().unwrap());
        let sets = Vec::from_iter(sets.map(|set| set.as_str().unwrap().split_once('=').unwrap()));
        let file = project.path("out").join(scenario.as_str().unwrap());
        run_file(file, &sets).score("web.droppedShare").unwrap()
    };
    let whole = Vec::from_iter(changes);
    for drill in drills(&index).filter(|drill| drill["curable"] == true) {
        assert!(dropped(&drill["scenario"], &whole) <= 0.02, "{drill}");
    }
    for change in changes {
        let others = Vec::from_iter(changes.iter().filter(|other| *other != change));
        let needed_by = change["neededBy"].as_array().unwrap();
        assert!(needed_by.iter().any(|drill| dropped(drill, &others) > 0.02), "{change}");
        let second = [&others[..], &[&change["secondCure"]]].concat();
        assert!(needed_by.iter().all(|drill| dropped(drill, &second) <= 0.02), "{change}");
    }
    let costly = object["otherCures"].as_array().unwrap();
    assert!(costly.iter().any(|cure| flags(cure).contains("minReplicaCount")));
    for cure in costly {
        assert!(cure["podHours"].as_f64() > object["healthy"]["podHours"].as_f64(), "{cure}");
        let both = [&whole[..], &[cure]].concat();
        assert!(cure["cures"].as_array().unwrap().iter().all(|it| dropped(it, &both) <= 0.02));
    }
    let patch = &project.yaml("out/patch.yaml")["spec"];
    assert_eq!((&patch["fallback"], patch.get("minReplicaCount")), (&json!({"replicas": 8}), None));
    assert_eq!(object["patch"]["podHours"], object["healthy"]["podHours"]);
    assert_contains(project.read("out/report.md"), &["| Dropped | Patched |", "with the patch"]);
}

#[test]
fn a_fallback_that_keeps_its_pods_and_is_too_small_for_the_rise_is_cured() {
    let strict = edited(PROMETHEUS_TRIGGER, "query: up", "query: up, ignoreNullValues: 'false'");
    let fallback =
        "fallback: {failureThreshold: 3, replicas: 2, behavior: currentReplicasIfHigher}";
    let project = manifests_project(&[&scaled_object("web", &strict, fallback)]);
    project.says(
        1,
        "drill k8s",
        &["A patch of 1 change", "`spec.fallback.replicas` from `2` to `8`"],
    );
    let set = "--set ScaledObject/web/spec.fallback.replicas=8";
    project.says(0, &format!("drill k8s {set}"), &[set]);
}

#[test]
fn the_patch_holds_what_was_set_too() {
    let project = manifests_project(&[&troubled()]);
    project.exits(1, "drill k8s --set ScaledObject/web/spec.maxReplicaCount=20 --out out");
    let patch = &project.yaml("out/patch.yaml")["spec"];
    assert_eq!(
        (&patch["maxReplicaCount"], &patch["fallback"]["replicas"]),
        (&json!(20), &json!(16))
    );
    project.says(2, "drill k8s --set ScaledObject/web/spec.maxReplicas=20", &["maxReplicas"]);
    project.says(2, "drill k8s --set duration=1h", &["nothing that a drill lets you set"]);
}

#[test]
fn a_high_target_and_a_slow_start_show_in_the_limits() {
    let figures = |target, flags: &str| {
        let project = manifests_project(&[&on_cpu(target, REQUEST)]);
        let printed = project.run(&format!("drill k8s {flags}")).stdout;
        ["that it absorbs:", "that it follows:"].map(|label| limit(&printed, label))
    };
    let (roomy, tight) = (figures(50, "--startup 3m"), figures(95, "--startup 3m"));
    let (quick, strong) = (figures(95, ""), figures(95, "--startup 3m --capacity 2"));
    for better in [roomy, quick, strong] {
        assert!(tight[0] < better[0] && tight[1] < better[1], "{tight:?} {better:?}");
    }
}

#[test]
fn the_step_that_is_absorbed_drops_nothing_and_a_higher_one_does() {
    let project = manifests_project(&[&on_cpu(80, REQUEST)]);
    project.run("drill k8s --startup 2m --out out");
    let index = project.json("out/drill.json");
    let limits = &index["objects"][0]["healthy"]["limits"];
    let [from, step] = ["from", "stepShare"].map(|key| limits[key].as_f64().unwrap());
    let dropped = |times: f64| {
        let load = format!("{{steps: {{0s: {from}, 1201s: {}}}}}", from * times);
        let file = project.path("out").join(index["drills"][0]["scenario"].as_str().unwrap());
        let from = from.to_string();
        let settings = [
            ("signals.web-load", &*load),
            ("workloads.web.replicas", &from),
            ("faults", "[]"),
            ("warmup", "0s"),
        ];
        run_file(file, &settings).score("web.dropped").unwrap()
    };
    assert!(dropped(1.0 + step) < 1e-6 && dropped(1.1 * (1.0 + step)) > 0.1, "{limits}");
    // The next sync, and the start-up.
    assert!((120.0..=200.0).contains(&limits["doublingSeconds"].as_f64().unwrap()), "{limits}");
}

#[test]
fn probes_limits_and_flags_take_the_place_of_assumptions() {
    let container = "resources: {requests: {cpu: 1}, limits: {cpu: 1500m}}, \
        readinessProbe: {initialDelaySeconds: 420}";
    let project = manifests_project(&[&on_cpu(50, container)]);
    let of_manifest =
        ["ready after 7 minutes", "3 times its worth, at which it reaches its cpu limit"];
    assert_contains(project.run("drill k8s"), &of_manifest);
    let given = project.run("drill k8s --startup 45s --capacity 160% --peak 12");
    assert_contains(given, &["45 seconds", "1.6 times its worth", "from 2 to 12 pods' worth"]);
    for flag in ["--startup soon", "--capacity 0", "--peak 0", "--fault-length 0s"] {
        project.exits(2, &format!("drill k8s {flag}"));
    }
}

#[test]
fn an_autoscaler_that_cannot_scale_is_a_finding() {
    let formula =
        "minReplicaCount: 3, advanced: {scalingModifiers: {formula: 'min(q, 4)', target: '2'}}";
    let named = edited(PROMETHEUS_TRIGGER, "{type", "{name: q, type");
    let disabled = "maxReplicas: 20, behavior: {scaleUp: {selectPolicy: Disabled}}";
    for (manifests, reason) in [
        (on_cpu(70, "image: web"), "has no cpu request"),
        (on_cpu(95, "resources: {limits: {cpu: 1}}"), "A pod at its limit shows only 1.05 times"),
        (
            on_cpu(70, "resources: {requests: {cpu: 1m}}"),
            "maximum of 20 pods before the load rises",
        ),
        (edited(&on_cpu(70, REQUEST), "maxReplicas: 20", "maxReplicas: 2"), "are both 2 pods"),
        (edited(&on_cpu(70, REQUEST), "maxReplicas: 20", disabled), "Scaling up is disabled"),
        (scaled_object("web", &named, formula), "gives at most 4, which asks for 2 pods"),
    ] {
        let printed = manifests_project(&[&manifests]).exits(1, "drill k8s").stdout;
        assert_contains(printed.lines().next().unwrap(), &["can't scale", reason]);
    }
}

#[test]
fn an_idle_count_above_zero_is_warned_of_with_a_tried_fix_and_never_drilled_at_zero() {
    let idle = scaled_object("web", PROMETHEUS_TRIGGER, "minReplicaCount: 2, idleReplicaCount: 1");
    let drilled = manifests_project(&[&idle]).run("drill k8s");
    assert_contains(&drilled.stderr, &["idle-count-above-zero", "tried: --set"]);
    assert!(!drilled.stdout.contains("  zero "), "{drilled}");
}

#[test]
fn a_head_fails_only_if_it_is_worse_than_its_base() {
    let project = Project::new()
        .with("base.yaml", troubled())
        .with("less.yaml", edited(&troubled(), "replicas: 5", "replicas: 2"))
        .with("more.yaml", edited(&troubled(), "replicas: 5", "replicas: 8"))
        .with("capped.yaml", edited(&troubled(), "Count: 10", "Count: 5"));
    let against = |head: &str| format!("drill --base base.yaml --head {head}.yaml");
    project.says(0, &against("base"), &["The head is no worse than the base."]);
    project.says(0, &against("more"), &["no worse", "does better in"]);
    project.says(1, &against("less"), &["The head is worse", "does worse in", "up from"]);
    // The head meets the base's load, which its own maximum would have made smaller.
    project.says(1, &against("capped"), &["With no fault, ScaledObject/web drops"]);
    project.exits(2, "drill --base base.yaml");
}

#[test]
fn a_head_that_loses_its_request_or_its_autoscaler_is_worse() {
    let base = on_cpu(70, REQUEST);
    let project = Project::new()
        .with("base.yaml", &base)
        .with("bare.yaml", on_cpu(70, "image: web"))
        .with("alone.yaml", base.split_once("---").unwrap().1);
    project.says(1, "drill --base base.yaml --head bare.yaml", &["can't scale"]);
    project.says(1, "drill --base base.yaml --head alone.yaml", &["nothing else scales"]);
}

#[test]
fn the_share_that_is_dropped_is_that_of_the_stretch_of_the_fault() {
    let slow = "maxReplicas: 20, behavior: {scaleUp: {policies: [{type: Pods, value: 1, periodSeconds: 900}]}}";
    let project = manifests_project(&[&edited(&on_cpu(50, REQUEST), "maxReplicas: 20", slow)]);
    project.run("drill k8s --out out");
    let index = project.json("out/drill.json");
    let peak = drills(&index).find(|drill| drill["when"] == "peak").unwrap();
    let file = project.path("out").join(peak["scenario"].as_str().unwrap());
    let scored = run_file(file, &[("duration", "40m")]).score("web.droppedShare").unwrap();
    // The score also counts the 30 seconds of work that wait as the fault begins.
    let measured = peak["droppedShare"].as_f64().unwrap();
    assert!(scored > 0.3 && (measured - scored * 1.05).abs() < 0.01, "{measured} {scored}");
}

#[test]
fn a_loss_with_no_fault_comes_first_with_a_cure_that_works() {
    let slow = "maxReplicas: 20, behavior: {scaleUp: {policies: [{type: Pods, value: 1, periodSeconds: 900}]}}";
    let disabled = "maxReplicas: 20, behavior: {scaleUp: {selectPolicy: Disabled}}";
    let with = |spec| edited(&on_cpu(50, REQUEST), "maxReplicas: 20", spec);
    for (manifests, flags, cure) in [
        (with(slow), "", "remove `spec.behavior.scaleUp.policies`"),
        (with(disabled), "", "from `Disabled` to `Max`"),
        (on_cpu(95, "resources: {limits: {cpu: 1}}"), "", "averageUtilization` from `95`"),
        (on_cpu(95, REQUEST), "--startup 3m", "averageUtilization` from `95`"),
        (troubled(), "--peak 20", "`spec.maxReplicaCount` from `10` to `20`"),
    ] {
        let project = manifests_project(&[&manifests]);
        let printed = project.run(&format!("drill k8s {flags}")).stdout;
        let advice = printed.lines().nth(1).unwrap();
        assert_contains(advice, &["To cure that", cure]);
        let sets = advice.split_once("add `").unwrap().1.trim_end_matches("`.");
        let cured = project.run(&format!("drill k8s {flags} {sets}")).stdout;
        assert!(cured.contains("drills did"), "{cured}");
        assert!(!cured.contains("Even with no fault") && !cured.contains("can't scale"), "{cured}");
    }
}

#[test]
fn a_second_cure_never_undoes_a_part_of_the_patch() {
    let spec =
        format!("{FALLBACK_OF_5}, advanced: {{scalingModifiers: {{formula: q, target: '2.5'}}}}");
    let named = edited(PROMETHEUS_TRIGGER, "{type", "{name: q, type");
    let printed =
        manifests_project(&[&scaled_object("web", &named, &spec)]).run("drill k8s").stdout;
    let item =
        printed.lines().find(|line| line.contains("Change `spec.fallback.replicas`")).unwrap();
    assert!(printed.contains("(q) * 10") && !item.contains("scalingModifiers"), "{printed}");
}

#[test]
fn the_limits_of_a_workload_that_cron_wakes_are_measured_once_it_is_awake() {
    let triggers = "{type: cpu, metricType: Utilization, metadata: {value: '70'}}, \
        {type: cron, metadata: {timezone: UTC, start: 0 9 * * *, end: 0 18 * * *, desiredReplicas: '1'}}";
    let project = manifests_project(&[&scaled_object("web", triggers, "minReplicaCount: 0")]);
    assert!(limit(&project.run("drill k8s").stdout, "that it absorbs:") > 40.0);
}

#[test]
fn a_head_is_worse_if_it_goes_astray_or_suffers_at_zero_and_a_new_query_is_named() {
    let project = Project::new().with("base.yaml", troubled());
    for (old, new, status, words) in [
        ("Ref: {name: web", "Ref: {name: wbe", 1, "no longer scales `web`, and nothing else"),
        ("minReplicaCount: 1", "minReplicaCount: 0", 1, "can now fall to zero, and does worse"),
        ("query: up", "query: down", 0, "metadata.query` changed too. No drill shows that"),
    ] {
        project.write("head.yaml", edited(&troubled(), old, new));
        project.says(status, "drill --base base.yaml --head head.yaml", &[words]);
    }
}

#[test]
fn a_minimum_is_named_where_only_it_cures() {
    let job = "{apiVersion: keda.sh/v1alpha1, kind: ScaledJob, metadata: {name: web}, spec: \
        {maxReplicaCount: 10, jobTargetRef: {template: {}}, triggers: [{type: redis, metadata: {listLength: '1'}}]}}";
    let queue =
        scaled_object("web", "{type: redis, metadata: {listLength: '5'}}", "minReplicaCount: 0");
    let tiny = edited(&queue, "Count: 10", "Count: 2");
    for (manifests, least) in [(job, "to `8`"), (&tiny, "to `2`")] {
        let drilled = manifests_project(&[manifests]).run("drill k8s");
        let mut cures = drilled.stdout.lines().filter(|line| line.contains("- Cure "));
        assert!(
            cures.any(|line| line.contains("`spec.minReplicaCount`") && line.contains(least)),
            "{drilled}"
        );
    }
}

#[test]
fn a_cure_at_a_price_holds_when_it_is_checked_as_the_report_says() {
    let project = manifests_project(&[&troubled()]);
    let drilled = project.run("drill k8s --out out");
    assert_contains(&drilled.stdout, &["the old manifests as `--base`", "outlast a fault"]);
    assert!(!drilled.stdout.contains("can't scale"), "{drilled}");
    let object = &project.json("out/drill.json")["objects"][0];
    let patch = String::from_iter(object["patch"]["changes"].as_array().unwrap().iter().map(flags));
    for cure in object["otherCures"].as_array().unwrap() {
        let line = format!("drill --base k8s --head k8s --out head{patch}{}", flags(cure));
        project.says(0, &line, &["no worse"]);
        let head = project.json("head/drill.json");
        for name in cure["cures"].as_array().unwrap() {
            let drill = drills(&head).find(|drill| drill["scenario"] == *name).unwrap();
            assert!(drill["droppedShare"].as_f64().unwrap() <= 0.02, "{cure}\n{drill}");
        }
    }
}

const CRON: &str = "{type: cron, metadata: \
    {timezone: UTC, start: 0 9 * * *, end: 0 18 * * *, desiredReplicas: '3'}}";

#[test]
fn a_cure_that_leaves_no_room_to_scale_says_so() {
    let project = manifests_project(&[&scaled_object("web", CRON, "minReplicaCount: 0")]);
    project.says(0, "drill k8s", &["from `0` to `3`", "next drill will say that it can't scale"]);
    project.says(1, "drill k8s --set ScaledObject/web/spec.minReplicaCount=3", &["can't scale"]);
}

#[test]
fn a_burst_of_jobs_is_no_cure_for_a_cron_window_that_is_missed() {
    let job = format!(
        "{{apiVersion: keda.sh/v1alpha1, kind: ScaledJob, metadata: {{name: web}}, \
         spec: {{jobTargetRef: {{template: {{}}}}, triggers: [{CRON}]}}}}"
    );
    manifests_project(&[&job]).says(0, "drill k8s", &["No cure was found for any of them."]);
}

#[test]
fn no_setting_that_a_patch_may_hold_moves_a_fault() {
    let slow = "minReplicaCount: 0, pollingInterval: 120";
    let project = manifests_project(&[&scaled_object("web", PROMETHEUS_TRIGGER, slow)]);
    let times = |flags: &str| {
        project.run(&format!("drill k8s --out out {flags}"));
        Vec::from_iter(drills(&project.json("out/drill.json")).map(|drill| drill["at"].clone()))
    };
    assert_eq!(times(""), times("--set ScaledObject/web/spec.pollingInterval=15"));
}

#[test]
fn a_head_that_follows_the_advice_is_no_worse() {
    let project = Project::new().with("base.yaml", on_cpu(95, REQUEST));
    for target in [85, 71] {
        project.write("head.yaml", on_cpu(target, REQUEST));
        let line = "drill --base base.yaml --head head.yaml --startup 3m";
        project.says(0, line, &["With no fault", "down from"]);
    }
}
