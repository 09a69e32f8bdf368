//! The ways in which `tune` saves time, none of which may change its answer.

use serde_json::{Value, json};

use crate::harness::Project;

const WINDOW: &str = "ScaledObject/web/spec.advanced.horizontalPodAutoscalerConfig.behavior.scaleDown.stabilizationWindowSeconds";

fn trigger(name: &str) -> Value {
    let metadata = json!({"serverAddress": "u", "query": name, "threshold": "10"});
    json!({"type": "prometheus", "name": name, "metadata": metadata})
}

/// A ScaledObject that keeps a pod for every 10 of the `load`, and the keys of `rest`.
fn project(triggers: Value, rest: Value) -> Project {
    let spec = json!({
        "scaleTargetRef": {"name": "web"}, "minReplicaCount": 1, "pollingInterval": 5,
        "triggers": triggers,
    });
    let mut scenario = json!({
        "duration": "1h",
        "manifests": [{"apiVersion": "keda.sh/v1alpha1", "kind": "ScaledObject", "metadata": {"name": "web"}, "spec": spec}],
        "sources": {"live": {"reads": "load", "feeds": "web/a"}},
        "workloads": {"web": {"replicas": 1}},
        "expect": [{"always": "web.ready >= 1"}],
    });
    rest.as_object().unwrap().iter().for_each(|(key, value)| scenario[key] = value.clone());
    Project::new().with("scenario.yaml", scenario.to_string())
}

#[test]
fn a_varied_start_moves_a_signal_that_is_written_in_clock_times() {
    let rest = json!({
        "signals": {"load": {"steps": {"0s": 10, "08:30": 100}}},
        "tune": {"vary": {"start": ["2026-01-05T07:40:00Z", "2026-01-05T08:00:00Z"]}},
    });
    let project = project(json!([trigger("a")]), rest);
    project.exits(0, "tune scenario.yaml --out out");
    project.exits(0, "run scenario.yaml --set start=2026-01-05T07:40:00Z --out run");
    let best = &project.json("out/tune.json")["best"];
    assert_eq!(best["values"]["start"], "2026-01-05T07:40:00Z");
    assert_eq!(
        best["scores"]["web.podHours"],
        project.json("run/summary.json")["scores"]["web.podHours"]
    );
}

#[test]
fn a_source_whose_trigger_is_removed_is_watched_no_longer() {
    let patch = json!({"spec": {"triggers": [trigger("a")]}});
    let rest = json!({
        "signals": {"load": 10},
        "sources": {
            "live": {"reads": "load", "feeds": "web/a"},
            "lagged": {"reads": "load", "window": "1m", "feeds": "web/b"},
        },
        "changes": [{"at": "20m1s", "object": "ScaledObject/web", "patch": patch}],
    });
    project(json!([trigger("a"), trigger("b")]), rest).says(0, "test scenario.yaml", &["1 passed"]);
}

/// With no window, a minute of empty replies takes the pods away, though all else passes.
#[test]
fn with_many_requests_a_choice_that_fails_a_one_minute_fault_is_made_again() {
    let serves =
        json!({"arrivals": "load", "serviceTime": "10ms", "concurrency": 1, "timeout": "2s"});
    let rest = json!({
        "duration": "20m",
        "signals": {"load": {"steps": {"0s": 300, "7m": 40}}},
        "workloads": {"web": {"replicas": 30, "startup": "10s", "serves": serves}},
        "expect": [{"that": "web.dropped == 0"}],
        "tune": {"vary": {WINDOW: [0, 120]}, "holdout": {"seeds": 0}},
    });
    let project = project(json!([trigger("a")]), rest);
    project.says(
        0,
        "tune scenario.yaml --out out",
        &["safe to apply", "The best setting is not safe"],
    );
    let index = project.json("out/tune.json");
    let windows = ["best", "recommended"].map(|finalist| index[finalist]["values"][WINDOW].clone());
    assert_eq!(windows, [0, 120]);
}
