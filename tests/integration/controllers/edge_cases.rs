//! Corners of nodes and placement that no recording reaches.

use crate::harness::fixtures::{escalator, indented};
use crate::harness::{points, run, steps, warning_ids};

/// One node of four cores, half full. Escalator orders nothing until 200% are requested.
fn group() -> String {
    let configuration = escalator(&[
        ("max_nodes", "5"),
        ("taint_upper_capacity_threshold_percent", "30"),
        ("scale_up_threshold_percent", "200"),
        ("fast_node_removal_rate", "1"),
        ("scale_up_cool_down_period", "2m"),
        ("hard_delete_grace_period", "5m"),
    ]);
    let around = "
duration: 10m
nodeGroups: {general: {nodes: 1, allocatable: {cpu: 4, memory: 16Gi}, boot: 50s}}
workloads: {web: {nodeGroup: general, replicas: 2, requests: {cpu: 1}}}
manifests:
  -
";
    around.to_owned() + &indented(&configuration, 4)
}

const RULE: &str = "
duration: 1m
manifests:
  - apiVersion: core.hybridapp.io/v1alpha1
    kind: PlacementRule
    metadata: {name: board}
    spec:
      targetLabels:
        matchExpressions: [{key: region, operator: NotIn, values: [us]}]
clusters:
  eu-1: {labels: {region: eu}}
";

#[test]
fn nodes_lost_as_capacity_runs_out_wait_for_it_whichever_fault_is_listed_first() {
    let loss = "{nodeGroup: general, mode: node-loss, at: 70s}";
    let drought = "{nodeGroup: general, mode: no-capacity, at: 70s, for: 200s}";
    for faults in [[loss, drought], [drought, loss]] {
        let run = run(&format!("{}faults: [{}]", group(), faults.join(", ")), &[]);
        assert_eq!(steps(&run, "general.nodes"), [(0, 1), (70, 0), (70 + 200 + 50, 1)]);
    }
}

#[test]
fn an_ordered_stateful_set_has_one_pending_pod_even_with_no_start_up_time() {
    let yaml = group() + "changes: [{at: 10s, workload: web, replicas: 8}]";
    let run = run(&yaml, &[("workloads.web.kind", "StatefulSet")]);
    assert_eq!(steps(&run, "web.ready"), [(0, 2), (10, 4)]);
    assert_eq!(steps(&run, "web.pending"), [(0, 0), (10, 1)]);
}

#[test]
fn a_grace_period_runs_from_the_whole_second_of_the_taint() {
    // The scan at 2.5s taints the older node, whose pod has gone. Its stamp says 2s.
    let yaml = group() + "changes: [{at: 1s, workload: web, replicas: 0}]";
    let settings = [
        ("controllers.escalator.scanInterval", "2500ms"),
        ("nodeGroups.general.nodes", "2"),
        ("workloads.web.replicas", "4"),
        ("Escalator/general/soft_delete_grace_period", "3s"),
    ];
    assert_eq!(points(&run(&yaml, &settings), "general.nodes"), [(0.0, 2.0), (5.0, 1.0)]);
}

#[test]
fn a_node_s_age_runs_from_the_whole_second_of_its_arrival() {
    // The replacement registers at 60.5s, so by its stamp it is 2m old at the scan of 180s.
    let yaml = group() + "faults: [{nodeGroup: general, mode: node-loss, at: 10500ms}]";
    let run = run(&yaml, &[("Escalator/general/max_node_age", "2m")]);
    assert_eq!(steps(&run, "general.target")[..2], [(0, 1), (180, 2)]);
}

#[test]
fn a_selector_with_an_impossible_label_has_no_candidates() {
    let with = |part: &str, text: &str| {
        let path = format!("PlacementRule/board/spec.targetLabels.matchExpressions[0].{part}");
        run(RULE, &[(&path, text)])
    };
    let too_long = "x".repeat(64);
    for (part, text) in [
        ("values[0]", "us east"),
        ("values[0]", "us-"),
        ("values[0]", "us/east"),
        ("values[0]", &too_long),
        ("key", "my region"),
        ("key", "Example.com/region"),
        ("key", "example.com/"),
        ("key", "a/b/c"),
    ] {
        let run = with(part, text);
        assert_eq!(steps(&run, "board@eu-1.placed"), [(0, 0)], "{text}");
        assert!(warning_ids(&run).contains(&"no-candidates"), "{text}");
    }
    for (part, text) in [("values[0]", "US_east-1.a"), ("key", "topology.kubernetes.io/region")] {
        assert_eq!(steps(&with(part, text), "board@eu-1.placed"), [(0, 1)], "{text}");
    }
}
