//! What `decisions.jsonl` tells of a group. A reason is given once for as long as it holds, and
//! growing, shrinking and each obstacle have their own.

use dryscale::Run;

use super::{OVERSIZED, POOLS, pinned_to, run_groups, run_pools, run_with_refuge};
use crate::harness::{Project, assert_contains, decisions};

/// Checks the decisions about the group `a`. Each line has a time, a reason, the end of any timer,
/// and the action, followed by some of the message's words after a bar.
#[track_caller]
fn assert_told(run: &Run, expected: &[&str]) {
    let mut lines = decisions(run);
    lines.retain(|line| line["nodeGroup"] == "a");
    let told = lines.iter().map(|line| {
        let [reason, action] = ["reason", "action"].map(|key| line[key].as_str().unwrap());
        let [time, until] = ["time", "heldUntil"].map(|key| line[key].as_f64());
        let until = until.map(|until| format!(" until {until}s")).unwrap_or_default();
        format!("{}s {reason}{until}: {action}", time.unwrap())
    });
    let (heads, words): (Vec<_>, Vec<_>) =
        expected.iter().map(|line| line.split_once(" | ").unwrap_or((line, ""))).unzip();
    assert_eq!(Vec::from_iter(told), heads);
    for (line, words) in lines.iter().zip(words) {
        assert_contains(line["message"].as_str().unwrap(), &[words]);
    }
}

#[test]
fn the_cluster_autoscaler_grows_a_group_to_its_maximum_and_shrinks_it_again() {
    let run = run_groups(
        &[("scale-down-delay-after-add", "4m")],
        &[
            ("nodeGroups.a.cloudMax", "2"),
            ("workloads.web", "{nodeGroup: a, replicas: 2, requests: {cpu: 3}}"),
            (
                "changes",
                "[{at: 100s, workload: web, replicas: 3}, {at: 2m, workload: web, replicas: 0}]",
            ),
        ],
    );
    assert_told(
        &run,
        &[
            "0s pods-too-young: orders nothing | no room for 2 pods",
            "0s at-minimum: removes nothing",
            "10s scale-up: orders 2 nodes",
            "10s needed: removes nothing",
            "10s awaiting-nodes: waits for 2 nodes",
            "70s nothing-pending: orders nothing",
            "100s pods-too-young: orders nothing",
            "110s at-maximum: orders nothing | no room for 1 pod",
            "120s nothing-pending: orders nothing",
            "120s unneeded until 180s: keeps 2 unneeded nodes",
            "180s delay-after-add until 250s: keeps 2 unneeded nodes",
            "250s scale-down: taints 2 empty nodes",
            "250s needed: removes nothing",
            "255s node-removed: removes a node",
            "255s node-removed: removes a node",
            "260s at-minimum: removes nothing",
        ],
    );
}

#[test]
fn the_cluster_autoscaler_backs_off_and_then_meets_the_clusters_limit() {
    let run = run_groups(
        &[("initial-node-group-backoff-duration", "1m"), ("max-nodes-total", "1")],
        &[
            ("workloads.web", "{nodeGroup: a, replicas: 2, requests: {cpu: 3}}"),
            ("faults", "[{nodeGroup: a, mode: api-error, at: 0s, for: 30s}]"),
        ],
    );
    assert_told(
        &run,
        &[
            "0s pods-too-young: orders nothing",
            "0s at-minimum: removes nothing",
            "10s order-refused until 70s: backs off until 1m10s",
            "20s backed-off until 70s: orders nothing",
            "70s scale-up: orders 1 node",
            "70s needed: removes nothing",
            "70s at-total-limit: orders nothing",
        ],
    );
}

#[test]
fn the_cluster_autoscaler_drains_one_node_at_a_time() {
    let run = run_with_refuge(
        &[],
        &[
            ("nodeGroups.a.nodes", "3"),
            ("workloads.web", "{nodeGroup: [a, c], replicas: 2, requests: {cpu: 1}}"),
        ],
    );
    assert_told(
        &run,
        &[
            "10s nothing-pending: orders nothing",
            "10s unneeded until 70s: keeps 3 unneeded nodes",
            "70s scale-down: taints 2 nodes to move 1 pod",
            "70s awaiting-turn: keeps 1 unneeded node",
            "75s node-removed: removes a node",
            "75s node-removed: removes a node",
            "80s scale-down: taints 1 node to move 1 pod",
            "80s needed: removes nothing",
            "85s node-removed: removes a node",
            "90s at-minimum: removes nothing",
        ],
    );
}

#[test]
fn the_cluster_autoscaler_names_each_obstacle_once() {
    let pinned = "{nodeGroup: a, replicas: 2, requests: {cpu: 1, memory: 3Gi}, \
        annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'}}";
    let run = run_groups(
        &[("scale-down-utilization-threshold", "0.8")],
        &[
            ("nodeGroups.a.nodes", "3"),
            ("workloads.pinned", pinned),
            ("workloads.web", "{nodeGroup: a, requests: {cpu: 1, memory: 6Gi}}"),
        ],
    );
    assert_told(
        &run,
        &[
            "10s nothing-pending: orders nothing",
            "10s no-room-elsewhere until 310s: keeps 1 underused node",
            "10s blocked until 310s: keeps 2 underused nodes",
            "10s needed: removes nothing",
        ],
    );
}

#[test]
fn the_cluster_autoscaler_waits_after_a_refused_termination() {
    let run = run_groups(
        &[("scale-down-delay-type-local", "true")],
        &[
            ("duration", "4m"),
            ("nodeGroups.a.nodes", "1"),
            ("faults", "[{nodeGroup: a, mode: api-error, at: 0s, for: 2m}]"),
        ],
    );
    assert_told(
        &run,
        &[
            "10s nothing-pending: orders nothing",
            "10s unneeded until 70s: keeps 1 unneeded node",
            "70s scale-down: taints 1 empty node",
            "70s needed: removes nothing",
            "75s termination-refused: gives up a deletion",
            "80s delay-after-failure until 255s: removes nothing",
        ],
    );
}

#[test]
fn karpenter_launches_what_is_in_stock_up_to_its_limit() {
    let run = run_pools(&[
        ("NodePool/a/spec.limits.cpu", "16"),
        ("workloads.web", "{nodeGroup: a, replicas: 0, requests: {cpu: 2}}"),
        (
            "changes",
            "[{at: 5s, workload: web, replicas: 2}, {at: 1m, workload: web, replicas: 11}]",
        ),
        ("faults", "[{nodeGroup: a, mode: out-of-stock, types: [small], at: 0s, for: 1m}]"),
        ("duration", "2m"),
    ]);
    assert_told(
        &run,
        &[
            "0s kept: removes nothing",
            "6s provisioned: orders 1 node | room for 2 pods",
            "6s out-of-stock until 186s: finds 1 offering out of stock",
            "6s launched: launches large on demand",
            "16s awaiting-nodes: waits for its nodes | room for 2 pods",
            "61s at-limit: orders nothing | no room for 3 pods",
        ],
    );
}

#[test]
fn karpenter_counts_the_pods_that_one_batch_places_and_those_that_it_refuses() {
    let run = run_pools(&[
        ("duration", "30s"),
        ("NodePool/a/spec.limits.cpu", "8"),
        ("workloads.web", "{nodeGroup: a, replicas: 7, requests: {cpu: 2}}"),
    ]);
    assert_told(
        &run,
        &[
            "0s kept: removes nothing",
            "1s provisioned: orders 2 nodes | room for 4 pods",
            "1s at-limit: orders nothing | no room for 3 pods",
            "1s launched: launches small on demand",
            "1s launched: launches small on demand",
            "11s at-limit: orders nothing",
        ],
    );
}

#[test]
fn karpenter_tries_a_refused_launch_again_and_plans_nothing_meanwhile() {
    let run = run_pools(&[
        ("duration", "30s"),
        ("workloads.web", "{nodeGroup: a, requests: {cpu: 2}}"),
        ("faults", "[{nodeGroup: a, mode: api-error, at: 0s, for: 12s}]"),
    ]);
    assert_told(
        &run,
        &[
            "0s kept: removes nothing",
            "1s provisioned: orders 1 node",
            "1s launch-refused until 2s: fails to launch a node",
            "2s launch-refused until 4s: fails to launch a node",
            "4s launch-refused until 8s: fails to launch a node",
            "8s launch-refused until 16s: fails to launch a node",
            "11s stalled: orders nothing",
            "16s launched: launches small on demand",
            "21s awaiting-nodes: waits for its nodes",
        ],
    );
}

#[test]
fn karpenter_counts_a_pools_nodes_by_the_reason_that_keeps_each() {
    let two_pinned = [
        ("nodeGroups.a.nodes", "{small: 3}"),
        ("workloads.pinned", &pinned_to("a")),
        ("workloads.pinned.replicas", "2"),
        ("workloads.web", "{nodeGroup: a, requests: {cpu: 4}}"),
    ];
    let with = |disruption| {
        run_pools(&[&two_pinned[..], &[("NodePool/a/spec.disruption", disruption)]].concat())
    };
    assert_told(
        &with("{consolidateAfter: 0s}"),
        &[
            "0s kept: removes nothing | 2 nodes with a pod that can't be moved and 1 node for which",
            "0s blocked: passes over 2 nodes",
        ],
    );
    assert_told(
        &with("{consolidateAfter: 0s, budgets: [{nodes: '0', reasons: [Underutilized]}]}"),
        &[
            "0s kept: removes nothing | and 1 node held back by the budgets",
            "0s blocked: passes over 2 nodes",
        ],
    );
    assert_told(
        &with("{consolidateAfter: 0s, consolidationPolicy: WhenEmpty}"),
        &["0s kept: removes nothing | 3 nodes not empty"],
    );
    assert_told(
        &with("{consolidateAfter: Never}"),
        &["0s kept: removes nothing | 3 nodes within `consolidateAfter`"],
    );
}

#[test]
fn karpenter_validates_a_proposal_before_it_deletes() {
    let run = run_pools(&[
        ("nodeGroups.a.nodes", "{small: 2}"),
        ("NodePool/a/spec.disruption", "{consolidateAfter: 0s, budgets: [{nodes: 100%}]}"),
    ]);
    assert_told(
        &run,
        &[
            "0s validating until 15s: means to remove 2 nodes",
            "15s consolidated: deletes 2 empty nodes",
            "15s kept: removes nothing | 2 nodes already leaving",
            "25s node-removed: removes a node",
            "25s node-removed: removes a node",
            "25s kept: removes nothing | no nodes",
        ],
    );
}

#[test]
fn karpenter_leaves_a_replacement_alone_while_it_is_nominated() {
    assert_told(
        &run_pools(&OVERSIZED),
        &[
            "0s validating until 15s: means to remove 1 node",
            "15s consolidated: replaces 1 node to move 1 pod | at 1 an hour is enough, in place of 4",
            "15s launched: launches small on demand",
            "16s awaiting-nodes: waits for its nodes",
            "16s kept: removes nothing",
            "55s node-removed: removes a node",
            "56s kept: removes nothing | 1 node about to get pods",
        ],
    );
}

#[test]
fn karpenter_reports_a_blocked_drain_once_an_eviction_has_been_refused() {
    let expiring = [
        ("duration", "3m"),
        ("NodePool/a/spec.template.spec.expireAfter", "2m"),
        ("NodePool/a/spec.disruption.consolidateAfter", "Never"),
        ("nodeGroups.a.nodes", "{small: 1}"),
    ];
    let with = |web: &str| run_pools(&[&expiring[..], &[("workloads.web", web)]].concat());
    assert_told(
        &with(&pinned_to("a")),
        &[
            "0s kept: removes nothing",
            "120s expired: deletes a node with 1 pod",
            "120s drain-blocked: waits to drain a node",
            "120s kept: removes nothing",
        ],
    );
    assert_told(
        &with("{nodeGroup: a, requests: {cpu: 1}, disruptionBudget: {maxUnavailable: 0}}"),
        &[
            "0s kept: removes nothing",
            "120s expired: deletes a node with 1 pod",
            "120s kept: removes nothing",
            "120.1s drain-blocked: waits to drain a node",
        ],
    );
}

#[test]
fn explain_cites_a_pools_budgets_as_they_are_written() {
    let budgets = "{consolidateAfter: 0s, budgets: [{nodes: 20%}, {nodes: \"3\"}]}";
    let scenario = format!("{POOLS}workloads: {{web: {}}}", pinned_to("a"));
    let line =
        format!("explain scenario.yaml --at 5m --set 'NodePool/a/spec.disruption={budgets}'");
    Project::with_scenario(&scenario).says(0, &line, &["20%, 3"]);
}
