//! A run notes a choice that the real controller leaves to chance, if another would have mattered.

use dryscale::Run;

use super::{run_groups, run_pools, run_with_refuge};

/// Whether the run notes a choice about the group `a`.
fn is_noted(run: &Run) -> bool {
    let mut notes = run.warnings().iter().filter(|it| it.id() == "settled-by-chance");
    notes.any(|it| it.message().contains("the run of `a`"))
}

#[test]
fn a_tie_between_groups_matters_unless_they_share_the_order() {
    let web = ("workloads.web", "{nodeGroup: [a, b], replicas: 2, requests: {cpu: 3}}");
    let run = |balances| {
        run_groups(&[("balance-similar-node-groups", balances)], &[("duration", "1m"), web])
    };
    assert!(is_noted(&run("false")));
    assert!(!is_noted(&run("true")));
}

#[test]
fn packing_matters_if_pods_of_several_sizes_wait_for_several_nodes() {
    let run = |replicas, cpu| {
        run_groups(
            &[],
            &[
                ("workloads.first", "{nodeGroup: a, requests: {cpu: 2}}"),
                ("workloads.first.replicas", replicas),
                ("workloads.second.nodeGroup", "a"),
                ("workloads.second.requests.cpu", cpu),
            ],
        )
    };
    assert!(is_noted(&run("2", "1")));
    assert!(!is_noted(&run("2", "2")));
    assert!(!is_noted(&run("1", "1")));
}

#[test]
fn the_order_of_drains_matters_if_unlike_nodes_are_due_together() {
    let first = ("workloads.first", "{nodeGroup: [a, c], requests: {cpu: 1}}");
    let second = ("workloads.second", "{nodeGroup: [b, c], requests: {cpu: 1}}");
    assert!(is_noted(&run_with_refuge(&[], &[first, second])));

    let alike = [first, ("workloads.first.replicas", "2"), ("nodeGroups.a.nodes", "2")];
    let later = [
        first,
        second,
        ("workloads.second.replicas", "3"),
        (
            "changes",
            "[{at: 3s, workload: blocker, replicas: 0}, {at: 35s, workload: second, replicas: 1}]",
        ),
    ];
    let risky = [
        first,
        second,
        ("workloads.second.replicas", "2"),
        ("workloads.second.disruptionBudget.maxUnavailable", "1"),
    ];
    // With only one workload, the other node is empty.
    for settings in [&[first][..], &[second], &alike, &later, &risky] {
        assert!(!is_noted(&run_with_refuge(&[], settings)), "{settings:?}");
    }
}

#[test]
fn the_order_of_consolidations_matters_if_unlike_nodes_save_as_much() {
    let run = |replicas_of_first, replicas_of_second| {
        run_pools(&[
            ("duration", "20s"),
            ("nodeGroups.a.nodes", "{small: 2}"),
            ("workloads.first", "{nodeGroup: a, requests: {cpu: 1}}"),
            ("workloads.first.replicas", replicas_of_first),
            ("workloads.second", "{nodeGroup: a, requests: {cpu: 1}}"),
            ("workloads.second.replicas", replicas_of_second),
        ])
    };
    assert!(is_noted(&run("1", "1")));
    assert!(!is_noted(&run("2", "0")));
    assert!(!is_noted(&run("2", "1")));
}

#[test]
fn the_order_of_expiries_matters_if_unlike_nodes_expire_together() {
    let run = |expiry_of_b| {
        run_pools(&[
            ("duration", "150s"),
            ("NodePool/a/spec.template.spec.expireAfter", "2m"),
            ("NodePool/b/spec.template.spec.expireAfter", expiry_of_b),
            ("nodeGroups.a.nodes", "{small: 2}"),
            ("nodeGroups.b.nodes", "{small: 1}"),
            ("workloads.first", "{nodeGroup: a, replicas: 2, requests: {cpu: 3}}"),
            ("workloads.second", "{nodeGroup: b, requests: {cpu: 3}}"),
        ])
    };
    assert!(is_noted(&run("2m")));
    assert!(!is_noted(&run("130s")));
}
