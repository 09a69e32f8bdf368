//! `decisions.jsonl`: every reason comes up, with the numbers behind it.

use std::collections::BTreeSet;
use std::fs;

use dryscale::Run;
use serde_json::json;

use crate::harness::fixtures::hpa_in;
use crate::harness::{Settings, decisions, run, run_example, run_file};

/// Groups of the Cluster Autoscaler that turn unhealthy, can't terminate a node, and lose a tainted one.
const TROUBLED_GROUPS: &str = "
duration: 30m
controllers: {clusterAutoscaler: {scale-down-unneeded-time: 1m, scale-down-delay-type-local: true}}
nodeGroups:
  full: &group {nodes: 8, cloudMin: 0, cloudMax: 20, allocatable: {cpu: 4, memory: 8Gi}, boot: 90s}
  refused: *group
  lost: *group
workloads: {web: {nodeGroup: full, replicas: 8, requests: {cpu: 4}}}
faults:
  - {nodeGroup: full, mode: node-loss, nodes: 5, at: 5m}
  - {nodeGroup: refused, mode: api-error, at: 0s, for: 2m}
  - {nodeGroup: lost, mode: node-loss, at: 72s}
";

fn recorded(case: &str, settings: Settings) -> Run {
    run_file(format!("tests/recordings/{case}/scenario.yaml"), settings)
}

#[test]
fn every_documented_reason_comes_up() {
    let mut runs = Vec::from(
        [
            "keda/paused-scale-in",
            "keda/paused-scale-out",
            "keda/paused-replicas",
            "keda/inactive-at-creation",
            "hpa/two-metrics-one-failing",
            "keda/fallback-two-triggers-one-failing",
            "keda/fallback-above-max",
            "hpa/cpu-slow-start",
            "hpa/manual-scale-outside-bounds",
            "gnocchi/gnocchi-auth-never-falls-back",
            "escalator/fast-removal",
            "escalator/slow-removal",
            "escalator/lock-stuck-on-empty-group",
            "escalator/fewer-nodes-than-minimum",
            "escalator/from-zero-cached-capacity",
            "escalator/starve-pod-larger-than-node",
            "escalator/max-node-age-rotation",
            "escalator/cloud-max-above-max-nodes",
            "cluster-autoscaler/random-10",
            "cluster-autoscaler/random-11",
            "cluster-autoscaler/balance-label-differs",
            "cluster-autoscaler/delay-after-delete-local",
            "cluster-autoscaler/drain-recheck-aborts",
            "cluster-autoscaler/drain-timing-flags",
            "cluster-autoscaler/enforce-minimum",
            "cluster-autoscaler/max-nodes-total",
            "cluster-autoscaler/pod-fits-no-group",
            "cluster-autoscaler/scale-down-disabled",
            "karpenter/expire-blocked-by-annotation",
            "karpenter/api-error-stalls-every-pool",
            "karpenter/out-of-stock-everything",
            "karpenter/budget-window-opens-in-validation",
            "karpenter/command-forgotten",
            "karpenter/expire-grace-period",
            "karpenter/limits-assume-largest-type",
            "karpenter/out-of-stock-spot-then-back",
            "karpenter/registration-timeout",
            "placement/no-candidates-keeps-decisions",
            "placement/empty-predicate-clears",
            "placement/empty-priority-stalls",
            "placement/replicas-above-candidates",
        ]
        .map(|case| recorded(case, &[])),
    );
    runs.push(recorded("keda/fallback-all-defaults", &[("controllers.keda.version", "2.16")]));
    let below_minimum = ("ScaledObject/web/spec.minReplicaCount", "9");
    runs.push(recorded("keda/inactive-at-creation", &[below_minimum]));
    let hpa = |name| hpa_in("v1", &format!("name: {name}"), "maxReplicas: 5");
    let rivals = format!(
        "{{duration: 1m, manifests: [{}, {}], signals: {{cores: 1}}, workloads: {{web: {{usage: {{cpu: cores}}}}}}}}",
        hpa("a"),
        hpa("b")
    );
    runs.extend([run(&rivals, &[]), run(TROUBLED_GROUPS, &[]), run_example("spot-shortage", &[])]);

    let lines = runs.iter().flat_map(decisions);
    let produced: BTreeSet<String> =
        lines.map(|line| line["reason"].as_str().unwrap().to_owned()).collect();
    let page = fs::read_to_string("docs/commands.md").unwrap();
    let table =
        page.split("| Controller | `reason` |").nth(1).unwrap().split("\n\n").next().unwrap();
    let documented: BTreeSet<String> =
        table.split('`').skip(1).step_by(2).map(str::to_owned).collect();
    assert_eq!(produced.symmetric_difference(&documented).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_scaling_in_fallback_gives_its_arithmetic_and_repeats_are_folded() {
    let mut lines = decisions(&run_example("prometheus-outage", &[]));
    lines.retain(|line| line["workload"] == "checkout");
    let cut = lines.iter().position(|line| line["from"] == 13 && line["to"] == 6).unwrap();
    // Ten polls and twenty queries have failed from 22m to 26m45s.
    let metric = json!({"name": "requests", "status": "fallback", "value": 300.0, "failures": 30, "targetType": "AverageValue", "target": 50.0, "ratio": 300.0 / 650.0, "proposal": 6});
    assert_eq!((&lines[cut]["time"], &lines[cut]["metrics"]), (&json!(1605.0), &json!([metric])));

    let held = lines[..cut].iter().rfind(|line| line["controller"] == "hpa").unwrap();
    let summary = ["time", "reason", "stabilized", "repeats", "until"].map(|key| held[key].clone());
    assert_eq!(summary, [json!(1350.0), json!("window"), json!(13), json!(16), json!(1590.0)]);
}
