//! Which group the Cluster Autoscaler grows, and when it holds back.

use dryscale::Run;

use super::{GROUPS, run_groups};
use crate::harness::{run, steps, value_at};

/// The groups' targets after the first orders, which come at 10s.
fn targets(run: &Run) -> [f64; 3] {
    ["a", "b", "c"].map(|group| value_at(run, &format!("{group}.target"), 15))
}

#[test]
fn groups_share_an_order_only_if_their_sizes_are_within_the_tolerances() {
    let web = ("workloads.web", "{nodeGroup: [a, b], replicas: 2, requests: {cpu: 3}}");
    // The CPU must be equal, the memory within 1.5%, and the room for pods within 5%.
    for (path, value, are_similar) in [
        ("nodeGroups.b.allocatable.cpu", "4010m", false),
        ("nodeGroups.b.allocatable.memory", "8100Mi", true),
        ("nodeGroups.b.allocatable.memory", "8000Mi", false),
        ("nodeGroups.b.overhead.cpu", "190m", true),
        ("nodeGroups.b.overhead.cpu", "210m", false),
    ] {
        let run = run_groups(&[("balance-similar-node-groups", "true")], &[web, (path, value)]);
        assert_eq!(targets(&run) == [1.0, 1.0, 0.0], are_similar, "{path} is {value}");
    }
}

#[test]
fn least_waste_adds_the_unused_shares_of_cpu_and_memory() {
    for (a, b) in [
        // The waste is 0 + 7/8, against 1/4 + 1/2.
        ("{cpu: 3, memory: 32Gi}", "{cpu: 4, memory: 8Gi}"),
        // It is 13/16 + 1/5, against 1/4 + 1/2.
        ("{cpu: 16, memory: 5Gi}", "{cpu: 4, memory: 8Gi}"),
    ] {
        let run = run_groups(
            &[],
            &[
                ("nodeGroups.a.allocatable", a),
                ("nodeGroups.b.allocatable", b),
                ("workloads.web", "{nodeGroup: [a, b], requests: {cpu: 3, memory: 4Gi}}"),
            ],
        );
        assert_eq!(targets(&run), [0.0, 1.0, 0.0], "{a}");
    }
}

#[test]
fn an_option_counts_only_the_pods_that_fit_below_the_groups_maximum() {
    let run = run_groups(
        &[("expander", "most-pods")],
        &[
            ("nodeGroups.a.nodes", "3"),
            ("nodeGroups.a.cloudMax", "4"),
            ("workloads.web", "{nodeGroup: [a, b], replicas: 6, requests: {cpu: 3}}"),
        ],
    );
    assert_eq!(targets(&run), [3.0, 3.0, 0.0]);
}

#[test]
fn a_group_at_its_maximum_wins_no_order_for_its_peers() {
    let priorities = "manifests: [{apiVersion: v1, kind: ConfigMap, \
        metadata: {name: cluster-autoscaler-priority-expander}, \
        data: {priorities: '{30: [a], 20: [b], 10: [c]}'}}]";
    let run = run(
        &format!("{GROUPS}{priorities}"),
        &[
            (
                "controllers.clusterAutoscaler",
                "{balance-similar-node-groups: true, expander: priority}",
            ),
            ("nodeGroups.a.nodes", "1"),
            ("nodeGroups.a.cloudMax", "1"),
            ("nodeGroups.b.labels", "{unlike: the-others}"),
            ("workloads.web", "{nodeGroup: [a, b, c], replicas: 2, requests: {cpu: 3}}"),
        ],
    );
    assert_eq!(targets(&run), [1.0, 1.0, 0.0]);
}

#[test]
fn a_pod_that_may_run_in_two_groups_leaves_the_other_pod_its_ordered_node() {
    let run = run_groups(
        &[("expander", "least-nodes")],
        &[
            ("workloads.either", "{nodeGroup: [a, b], requests: {cpu: 4}}"),
            ("workloads.picky", "{nodeGroup: b, requests: {cpu: 3}}"),
        ],
    );
    assert_eq!(targets(&run), [1.0, 1.0, 0.0]);
}

#[test]
fn a_group_is_unhealthy_once_the_missing_nodes_exceed_45_percent_of_the_rest() {
    let target_after_losing = |nodes: u32| {
        let fault = format!("[{{nodeGroup: a, mode: node-loss, nodes: {nodes}, at: 30s}}]");
        let run = run_groups(
            &[],
            &[
                ("nodeGroups.a.nodes", "14"),
                ("workloads.web", "{nodeGroup: a, replicas: 14, requests: {cpu: 3}}"),
                ("faults", &fault),
            ],
        );
        value_at(&run, "a.target", 45)
    };
    // A healthy group orders the nodes again, since the cloud's own replacements are not counted.
    assert_eq!(target_after_losing(4), 18.0);
    assert_eq!(target_after_losing(5), 14.0);
}

#[test]
fn the_loop_that_removes_a_failed_machine_can_order_in_its_place() {
    let faults = "[{nodeGroup: a, mode: out-of-stock, at: 20s, for: 20s}, \
        {nodeGroup: a, mode: node-loss, at: 30s}]";
    let run = run_groups(
        &[],
        &[
            ("nodeGroups.a.nodes", "2"),
            ("nodeGroups.a.cloudMax", "2"),
            ("workloads.web", "{nodeGroup: a, replicas: 2, requests: {cpu: 3}}"),
            ("faults", faults),
        ],
    );
    // The failed replacement holds the group at its maximum until the listing at 2m.
    assert_eq!(steps(&run, "a.nodes"), [(0, 2), (30, 1), (180, 2)]);
}

#[test]
fn failed_machines_are_taken_off_the_open_order() {
    let faults = "[{nodeGroup: a, mode: out-of-stock, at: 30s, for: 30s}, \
        {nodeGroup: a, mode: node-loss, at: 70s}]";
    let run = run_groups(
        &[
            ("initial-node-group-backoff-duration", "1m"),
            ("ok-total-unready-count", "0"),
            ("max-total-unready-percentage", "0"),
        ],
        &[
            ("nodeGroups.a.nodes", "1"),
            ("nodeGroups.a.boot", "20m"),
            ("workloads.web", "{nodeGroup: a, replicas: 2, requests: {cpu: 3}}"),
            ("changes", "[{at: 30s, workload: web, replicas: 3}]"),
            ("faults", faults),
        ],
    );
    // The order is left with one node, so it can't account for the lost one as well. The group is
    // then unhealthy, and orders nothing when its back-off ends.
    assert_eq!(steps(&run, "a.target"), [(0, 1), (10, 2), (40, 3), (50, 2)]);
}

#[test]
fn a_failure_during_a_back_off_restarts_it_without_doubling_it() {
    let run = run_groups(
        &[],
        &[
            ("nodeGroups.a.boot", "8m"),
            ("workloads.web", "{nodeGroup: a, replicas: 2, requests: {cpu: 3}}"),
            ("nodeGroups.a.nodes", "1"),
            ("changes", "[{at: 30s, workload: web, replicas: 3}]"),
            (
                "faults",
                "[{nodeGroup: a, mode: out-of-stock, at: 30s, for: 1m}, \
                {nodeGroup: a, mode: node-loss, at: 70s}]",
            ),
        ],
    );
    // The second order fails at 50s, and the lost node's replacement at 80s.
    assert_eq!(
        steps(&run, "a.target")[..6],
        [(0, 1), (10, 2), (40, 3), (50, 2), (80, 1), (380, 4)]
    );
}

#[test]
fn a_back_off_is_forgotten_once_the_reset_timeout_is_over() {
    let order_with_reset = |timeout| {
        let run = run_groups(
            &[
                ("initial-node-group-backoff-duration", "1m"),
                ("node-group-backoff-reset-timeout", timeout),
            ],
            &[
                ("workloads.web", "{nodeGroup: a, requests: {cpu: 3}}"),
                ("faults", "[{nodeGroup: a, mode: api-error, at: 0s, for: 100s}]"),
            ],
        );
        steps(&run, "a.target")[1]
    };
    // The cloud refuses at 10s and at 70s.
    assert_eq!(order_with_reset("60s"), (130, 1));
    assert_eq!(order_with_reset("61s"), (190, 1));
}
