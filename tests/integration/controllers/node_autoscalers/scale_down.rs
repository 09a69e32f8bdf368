//! Which nodes the Cluster Autoscaler removes, in what order, and how their drains end.

use super::{run_groups, run_with_refuge};
use crate::harness::{assert_scores, steps, value_at};

const SLOW_DELETIONS: (&str, &str) = ("node-delete-delay-after-taint", "1m");

#[test]
fn an_empty_node_goes_before_an_older_one_with_pods_if_the_minimum_allows_only_one() {
    let run = run_with_refuge(
        &[],
        &[
            ("nodeGroups.a.nodes", "2"),
            ("nodeGroups.a.cloudMin", "1"),
            ("workloads.web", "{nodeGroup: [a, c], requests: {cpu: 1}}"),
        ],
    );
    assert_eq!(steps(&run, "a.nodes"), [(0, 2), (75, 1)]);
    assert_scores(&run, "web", &[("evictions", 0.0)]);
}

#[test]
fn a_node_is_risky_and_goes_last_only_if_it_has_more_pods_than_their_budget_allows() {
    let first_taint_of_a = |replicas| {
        let guarded =
            "{nodeGroup: [a, c], requests: {cpu: 500m}, disruptionBudget: {maxUnavailable: 1}}";
        let run = run_with_refuge(
            &[],
            &[
                ("workloads.guarded", guarded),
                ("workloads.guarded.replicas", replicas),
                ("workloads.web", "{nodeGroup: [b, c], requests: {cpu: 1}}"),
            ],
        );
        steps(&run, "a.tainted")[1].0
    };
    assert_eq!(first_taint_of_a("1"), 70);
    assert_eq!(first_taint_of_a("2"), 80);
}

#[test]
fn an_empty_nodes_deletion_holds_up_no_drain_and_each_keeps_its_own_time() {
    let changes =
        "[{at: 3s, workload: blocker, replicas: 0}, {at: 35s, workload: web, replicas: 1}]";
    let run = run_with_refuge(
        &[SLOW_DELETIONS],
        &[
            ("workloads.web", "{nodeGroup: [b, c], replicas: 2, requests: {cpu: 1500m}}"),
            ("changes", changes),
        ],
    );
    assert_eq!(steps(&run, "a.tainted"), [(0, 0), (70, 1), (130, 0)]);
    assert_eq!(steps(&run, "b.tainted"), [(0, 0), (100, 1), (160, 0)]);
}

#[test]
fn the_pods_of_a_tainted_node_count_on_the_node_that_they_would_move_to() {
    let run = run_with_refuge(
        &[],
        &[
            ("workloads.first", "{nodeGroup: [a, b, c], requests: {cpu: 1500m}}"),
            ("workloads.second", "{nodeGroup: [b, c], requests: {cpu: 1500m}}"),
        ],
    );
    assert_eq!(steps(&run, "a.nodes"), [(0, 1), (75, 0)]);
    // During that drain `b` counts as 75% full, so its timer starts again at 80s.
    assert_eq!(steps(&run, "b.nodes"), [(0, 1), (145, 0)]);
}

#[test]
fn a_node_that_is_only_on_order_makes_no_other_unneeded() {
    let run = run_groups(
        &[("scale-down-delay-after-add", "0s"), ("unremovable-node-recheck-timeout", "10s")],
        &[
            ("nodeGroups.a.nodes", "1"),
            ("nodeGroups.b.boot", "5m"),
            ("workloads.large", "{nodeGroup: b, requests: {cpu: 3}}"),
            ("workloads.small", "{nodeGroup: [a, b], requests: {cpu: 1}}"),
        ],
    );
    assert_eq!(steps(&run, "b.nodes"), [(0, 0), (310, 1)]);
    assert_eq!(steps(&run, "a.nodes"), [(0, 1), (375, 0)]);
}

#[test]
fn young_pods_hold_a_deletion_unless_the_untainted_nodes_are_at_the_clusters_limit() {
    let taint_under_limit = |limit| {
        let changes =
            "[{at: 35s, workload: web, replicas: 0}, {at: 100s, workload: huge, replicas: 1}]";
        let run = run_groups(
            &[SLOW_DELETIONS, ("max-nodes-total", limit)],
            &[
                ("nodeGroups.a.nodes", "1"),
                ("nodeGroups.b.nodes", "1"),
                ("workloads.web", "{nodeGroup: b, requests: {cpu: 3}}"),
                ("workloads.huge", "{nodeGroup: c, replicas: 0, requests: {cpu: 5}}"),
                ("changes", changes),
            ],
        );
        steps(&run, "b.tainted")[1].0
    };
    // When `b` is due at 100s, the node of `a` is tainted already.
    assert_eq!(taint_under_limit("1"), 100);
    assert_eq!(taint_under_limit("2"), 110);
}

#[test]
fn busy_nodes_use_up_none_of_a_loops_soft_taints() {
    let run = run_groups(
        &[("max-bulk-soft-taint-count", "1")],
        &[
            ("nodeGroups.a.nodes", "1"),
            ("nodeGroups.b.nodes", "1"),
            ("workloads.busy", "{nodeGroup: a, requests: {cpu: 3}}"),
            ("workloads.late", "{nodeGroup: [a, b], replicas: 0, requests: {cpu: 1}}"),
            ("changes", "[{at: 30s, workload: late, replicas: 1}]"),
        ],
    );
    // The soft taint keeps the late pod off the empty node, which it would otherwise prefer.
    assert_eq!(steps(&run, "b.nodes"), [(0, 1), (75, 0)]);
    assert_scores(&run, "late", &[("evictions", 0.0)]);
}

#[test]
fn a_drain_outlasts_the_time_for_evictions_and_ends_when_its_last_pod_has_stopped() {
    let run = run_with_refuge(
        &[],
        &[
            ("signals.tasks", "{steps: {0s: 1, 10s: 0}}"),
            ("workloads.web", "{nodeGroup: [a, c], requests: {cpu: 1}, gracePeriod: 4m}"),
            ("workloads.web.serves", "{arrivals: tasks, serviceTime: 1h, concurrency: 100}"),
        ],
    );
    assert_eq!(steps(&run, "web.terminating"), [(0, 0), (75, 1), (315, 0)]);
    assert_eq!(steps(&run, "a.tainted"), [(0, 0), (70, 1), (315, 0)]);
    assert_eq!(steps(&run, "a.nodes"), [(0, 1), (315, 0)]);
}

/// The loop of `evictPod` always runs once.
#[test]
fn evictions_are_tried_once_even_if_there_is_no_time_for_them() {
    let run = run_with_refuge(
        &[("max-pod-eviction-time", "0s")],
        &[("workloads.web", "{nodeGroup: [a, c], requests: {cpu: 1}}")],
    );
    assert_eq!(value_at(&run, "a.nodes", 75), 0.0);
}
