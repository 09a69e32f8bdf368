//! The claims that Karpenter makes for pods that have no node.

use dryscale::Run;

use super::{POOLS, SPOT_IS_ALLOWED, pinned_to, run_pools};
use crate::harness::{Settings, assert_contains, edited, run, steps, value_at};

fn run_with_manifests(items: &str, settings: Settings) -> Run {
    run(&edited(POOLS, "manifests:\n", &format!("manifests:\n{items}")), settings)
}

/// Runs a pod of 2 CPUs and one of 1 in the pool `a`, which allows spot. Each may ask for a capacity type.
fn run_pair(capacity_types: [Option<&str>; 2], settings: Settings) -> Run {
    let deployment = |name: &str, cpu: u32, capacity_type: Option<&str>| {
        let selector = capacity_type.map(|it| format!(", karpenter.sh/capacity-type: {it}"));
        format!(
            "  - {{apiVersion: apps/v1, kind: Deployment, metadata: {{name: {name}}}, \
             spec: {{template: {{spec: {{nodeSelector: {{karpenter.sh/nodepool: a{}}}, \
             containers: [{{name: app, resources: {{requests: {{cpu: {cpu}}}}}}}]}}}}}}}}\n",
            selector.unwrap_or_default()
        )
    };
    let [first, second] = capacity_types;
    let both = deployment("first", 2, first) + &deployment("second", 1, second);
    let spot = [SPOT_IS_ALLOWED, ("instanceTypes.small.spotPricePerHour", "0.25")];
    run_with_manifests(&both, &[&spot, settings].concat())
}

/// The pool's nodes, and the spot ones among them, once the first batch has booted.
fn nodes_and_spot(run: &Run) -> [f64; 2] {
    ["a.nodes", "a.spot"].map(|name| value_at(run, name, 31))
}

#[test]
fn a_claim_keeps_only_the_capacity_types_that_all_its_pods_allow() {
    for (capacity_types, expected) in [
        ([None, None], [1.0, 1.0]),
        ([None, Some("on-demand")], [1.0, 0.0]),
        ([Some("spot"), Some("on-demand")], [2.0, 1.0]),
    ] {
        let run = run_pair(capacity_types, &[]);
        assert_eq!(nodes_and_spot(&run), expected, "{capacity_types:?}");
    }
}

#[test]
fn a_pod_that_needs_spot_joins_no_claim_whose_spot_is_out_of_stock() {
    let run = run_pair(
        [None, Some("spot")],
        &[(
            "faults",
            "[{nodeGroup: a, mode: out-of-stock, capacityTypes: [spot], at: 0s, for: 1h}]",
        )],
    );
    // Their shared claim fails at 1s, which hides spot. The next batch plans for the other pod alone.
    assert_eq!(steps(&run, "first.ready"), [(0, 0), (41, 1)]);
    assert_eq!(steps(&run, "second.ready"), [(0, 0)]);
}

#[test]
fn a_pool_at_any_of_its_limits_makes_no_claim_and_the_warning_names_them() {
    for (limits, words) in [
        ("{nodes: 1}", "limit of `nodes: 1`."),
        ("{cpu: 4500m}", "limit of `cpu: 4.5`."),
        ("{memory: 8704Mi}", "limit of `memory: 8.5Gi`."),
    ] {
        let run = run_pools(&[
            ("NodePool/a/spec.limits", limits),
            ("nodeGroups.a.nodes", "{small: 1}"),
            ("workloads.web", "{nodeGroup: a, replicas: 2, requests: {cpu: 3}}"),
        ]);
        assert_eq!(steps(&run, "a.target"), [(0, 1)], "{limits}");
        let ceiling = run.warnings().iter().find(|it| it.id() == "node-ceiling").unwrap();
        assert_contains(ceiling.message(), &[words]);
    }
}

#[test]
fn no_node_is_ordered_for_a_pod_that_two_budgets_keep_on_its_expired_node() {
    let budget = |name| {
        format!(
            "  - {{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {{name: {name}}}, \
             spec: {{maxUnavailable: 1, selector: {{matchLabels: {{app: web}}}}}}}}\n"
        )
    };
    let run = run_with_manifests(
        &(budget("one") + &budget("two")),
        &[
            ("NodePool/a/spec.template.spec.expireAfter", "2m"),
            ("nodeGroups.a.nodes", "{small: 1}"),
            ("workloads.web", "{nodeGroup: a, requests: {cpu: 1}}"),
        ],
    );
    assert_eq!(steps(&run, "a.tainted"), [(0, 0), (120, 1)]);
    assert_eq!(steps(&run, "a.target"), [(0, 1)]);
}

#[test]
fn a_node_that_one_pod_may_not_use_still_takes_the_next_of_that_size() {
    let run = run_pools(&[
        ("nodeGroups.a.nodes", "{small: 1}"),
        ("nodeGroups.b.nodes", "{small: 1}"),
        ("nodeGroups.c.nodes", "{large: 1}"),
        ("workloads.keeps-a", &pinned_to("a")),
        ("workloads.keeps-b", &pinned_to("b")),
        ("NodePool/c/spec.template.spec.expireAfter", "2m"),
        ("NodePool/c/spec.disruption.consolidateAfter", "Never"),
        ("workloads.first", "{nodeGroup: [c, b], requests: {cpu: 1}}"),
        ("workloads.first.disruptionBudget.minAvailable", "1"),
        ("workloads.second", "{nodeGroup: [c, a], requests: {cpu: 1}}"),
        ("workloads.second.disruptionBudget.minAvailable", "1"),
    ]);
    // The budgets keep the pods on the expired node, so every batch plans for them.
    assert_eq!(steps(&run, "c.tainted"), [(0, 0), (120, 1)]);
    assert_eq!(["a.target", "b.target", "c.target"].map(|it| steps(&run, it)), [[(0, 1)]; 3]);
}

#[test]
fn the_nodes_of_another_group_take_pods_and_are_left_alone() {
    let run = run_pools(&[
        ("nodeGroups.fixed", "{nodes: 2, allocatable: {cpu: 4, memory: 8Gi}, boot: 1m}"),
        ("workloads.web", "{nodeGroup: [fixed, a], requests: {cpu: 3}}"),
        ("faults", "[{nodeGroup: fixed, mode: node-loss, at: 1m}]"),
    ]);
    assert_eq!(steps(&run, "fixed.nodes"), [(0, 2), (60, 1), (120, 2)]);
    assert_eq!(steps(&run, "a.target"), [(0, 0)]);
}
