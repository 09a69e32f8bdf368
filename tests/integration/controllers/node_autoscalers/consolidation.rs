//! Which nodes Karpenter consolidates, and when.

use super::{OVERSIZED, SPOT_IS_ALLOWED, pinned_to, run_pools};
use crate::harness::{Project, assert_contains, decisions, steps, value_at};

#[test]
fn a_replacement_may_use_the_part_of_the_limits_that_its_node_frees() {
    for limits in ["{cpu: 16}", "{memory: 32Gi}", "{nodes: 1}"] {
        let run = run_pools(&[&OVERSIZED[..], &[("NodePool/a/spec.limits", limits)]].concat());
        assert_eq!(steps(&run, "a/small.nodes"), [(0, 0), (45, 1)], "{limits}");
    }
}

#[test]
fn a_node_stays_if_the_limits_leave_its_pod_no_place() {
    let lowered = ("NodePool/a/spec.limits", "{cpu: 2}");
    let run = run_pools(&[&OVERSIZED[..], &[lowered]].concat());
    assert_eq!(steps(&run, "a.tainted"), [(0, 0)]);
}

/// Upstream narrows a replacement to spot even if it was chosen for its on-demand price.
#[test]
fn a_replacement_fails_if_the_pool_allows_spot_and_none_is_on_offer() {
    let run = run_pools(&[&OVERSIZED[..], &[SPOT_IS_ALLOWED, ("duration", "20s")]].concat());
    assert_eq!(steps(&run, "a.tainted"), [(0, 0), (15, 1), (16, 0)]);
    let command = decisions(&run).into_iter().find(|line| line["reason"] == "consolidated");
    assert_contains(&command.unwrap()["message"], &["One new node at 1 an hour"]);
}

#[test]
fn the_pools_take_turns_at_having_a_single_node_tried() {
    let run = run_pools(&[
        ("nodeGroups.a.nodes", "{large: 2}"),
        ("nodeGroups.b.nodes", "{large: 1}"),
        ("workloads.heavy", "{nodeGroup: a, requests: {cpu: 16}}"),
        ("workloads.light", "{nodeGroup: a, replicas: 2, requests: {cpu: 1}}"),
        ("workloads.other", "{nodeGroup: b, requests: {cpu: 1}}"),
    ]);
    // The best candidate of `a` can't go, and that of `b` comes before the second of `a`.
    assert_eq!(["a.tainted", "b.tainted"].map(|name| value_at(&run, name, 15)), [0.0, 1.0]);
}

#[test]
fn an_expiry_counts_as_a_change_and_so_ends_the_wait_of_a_node_that_has_settled() {
    let taint_with_expiry = |after| {
        let others = [
            ("NodePool/a/spec.disruption.consolidateAfter", "1m"),
            ("nodeGroups.b.nodes", "{small: 1}"),
            ("workloads.steady", "{nodeGroup: b, requests: {cpu: 3}}"),
            ("NodePool/c/spec.template.spec.expireAfter", after),
            ("nodeGroups.c.nodes", "{small: 1}"),
            ("workloads.pinned", &pinned_to("c")),
        ];
        steps(&run_pools(&[&OVERSIZED[..], &others].concat()), "a.tainted")[1].0
    };
    // The first pass finds nothing to do about `b`, and that is remembered for 5 minutes.
    assert_eq!(taint_with_expiry("Never"), 315);
    assert_eq!(taint_with_expiry("2m"), 135);
}

#[test]
fn lint_warns_of_churn_only_in_a_pool_that_moves_pods() {
    let lint = |disruption: &str| {
        let pool = format!(
            "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {{name: a}}\n\
             spec: {{template: {{spec: {{requirements: []}}}}, disruption: {{consolidateAfter: 0s, {disruption}}}}}"
        );
        Project::new().with("pool.yaml", pool).run("lint pool.yaml --format json").stdout
    };
    assert_contains(lint("budgets: [{nodes: 10%}]"), &["node-churn"]);
    for disruption in [
        "consolidationPolicy: WhenEmpty",
        "budgets: [{nodes: 10%}, {nodes: '0', reasons: [Underutilized]}]",
    ] {
        assert!(!lint(disruption).contains("node-churn"), "{disruption}");
    }
}
