//! Workloads that a PlacementRule places: their copies, their load and their nodes.

use crate::harness::{assert_refused, run, steps, value_at, warning_ids};

/// `alphabet` answers after a second, and picks eu-1 and eu-2.
const FLEET: &str = "
duration: 10m
clusters: {eu-1: {}, eu-2: {}, us-1: {}}
workloads: {web: {replicas: 3, startup: 20s, placement: board}}
manifests:
  - apiVersion: core.hybridapp.io/v1alpha1
    kind: PlacementRule
    metadata: {name: board}
    spec: {replicas: 2, advisors: [{name: alphabet}]}
";
const RESYNC: (&str, &str) = ("controllers.placement.resync", "1m");
const LOSS: (&str, &str) = ("faults", "[{cluster: eu-1, mode: lost, at: 70s, for: 3m}]");
const DEPLOYER_TYPE: &str = "PlacementRule/board/spec.deployerType";
/// Three pods of each copy on one node of four cores: 75%, which is steady.
const ON_NODES: [(&str, &str); 3] = [
    ("nodeGroups.general", "{nodes: 1, allocatable: {cpu: 4, memory: 16Gi}, boot: 30s}"),
    ("workloads.web.nodeGroup", "general"),
    ("workloads.web.requests", "{cpu: 1}"),
];

fn with_escalator() -> String {
    format!("{FLEET}  - scenarios/manifests/escalator.yaml")
}

/// `FLEET` with an HPA of this name, which wants a pod of `target` for each 10 of what `reads` gives.
fn with_hpa(target: &str, reads: &str) -> String {
    let metric = "{type: External, external: {metric: {name: load}, target: {type: AverageValue, averageValue: 10}}}";
    format!(
        "{FLEET}  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {{name: {target}}}
    spec: {{maxReplicas: 20, scaleTargetRef: {{kind: Deployment, name: {target}}}, metrics: [{metric}]}}
signals: {{load: 60}}
sources: {{prom: {{reads: '{reads}', feeds: {target}}}}}"
    )
}

/// `FLEET` with Deployers, each of which has a `metadata` and a `spec`.
fn with_deployers(deployers: &[(&str, &str)]) -> String {
    let manifest = |(metadata, spec): &(&str, &str)| {
        format!(
            "  - {{apiVersion: core.hybridapp.io/v1alpha1, kind: Deployer, metadata: {{{metadata}}}, spec: {{{spec}}}}}\n"
        )
    };
    FLEET.to_owned() + &deployers.iter().map(manifest).collect::<String>()
}

/// The clusters among the decisions after this many seconds.
fn placed(run: &dryscale::Run, seconds: u64) -> Vec<String> {
    let names =
        run.all_series().map(|(name, _)| name).filter(|name| value_at(run, name, seconds) == 1.0);
    names
        .filter_map(|name| Some(name.strip_prefix("board@")?.strip_suffix(".placed")?.to_owned()))
        .collect()
}

#[test]
fn the_first_copies_start_ready_and_later_ones_cold() {
    let run = run(FLEET, &[RESYNC, LOSS]);
    assert_eq!(steps(&run, "web@eu-2.ready"), [(0, 0), (1, 3)]);
    // The resyncs at 2m and 5m see the loss and the return, and a round takes a second.
    assert_eq!(steps(&run, "web@us-1.ready"), [(0, 0), (121 + 20, 3), (301, 0)]);
    assert_eq!(steps(&run, "web@eu-1.ready"), [(0, 0), (1, 3), (70, 0), (301 + 20, 3)]);
    assert_eq!(steps(&run, "web.ready"), [(0, 0), (1, 6), (70, 3), (141, 6), (301, 3), (321, 6)]);
}

#[test]
fn a_cluster_that_returns_unnoticed_starts_cold_at_the_first_count() {
    let run = run(FLEET, &[LOSS, ("changes", "[{at: 10s, workload: web, replicas: 5}]")]);
    assert_eq!(steps(&run, "board@eu-1.placed"), [(0, 0), (1, 1)]);
    assert_eq!(steps(&run, "web@eu-1.ready"), [(0, 0), (1, 3), (30, 5), (70, 0), (250 + 20, 3)]);
    assert_eq!(steps(&run, "web@eu-2.ready"), [(0, 0), (1, 3), (30, 5)]);
}

#[test]
fn the_copies_that_are_present_share_the_load() {
    let run = run(&with_hpa("web", "load"), &[LOSS]);
    // The syncs fall a second after each quarter of a minute.
    assert_eq!(steps(&run, "web@eu-2/load.seen")[1..], [(16, 30), (76, 60), (256, 30)]);
    // The last 60, at 241s, leaves the five-minute window at 541s.
    assert_eq!(steps(&run, "web@eu-2.desired"), [(0, 0), (1, 3), (76, 6), (541, 3)]);
    assert_eq!(steps(&run, "prom.value"), [(0, 60)]);
}

#[test]
fn a_source_reads_one_copy_the_sum_or_a_decision() {
    for (series, before, after) in [
        ("web@eu-1.ready", 3.0, 0.0),
        ("web.ready", 6.0, 3.0),
        ("board@eu-1.placed", 1.0, 1.0),
        ("general@eu-1.nodes", 1.0, 0.0),
        ("general.nodes", 2.0, 1.0),
    ] {
        let run = run(&with_hpa("monitor", series), &[&ON_NODES[..], &[LOSS]].concat());
        for name in ["prom.value", "monitor/load.seen"] {
            assert_eq!(
                [60, 75].map(|time| value_at(&run, name, time)),
                [before, after],
                "{series}"
            );
        }
    }
}

#[test]
fn each_cluster_has_its_own_nodes_and_a_fault_hits_one_or_all() {
    let targets = |group| {
        let faults = format!("[{{nodeGroup: {group}, mode: api-error, for: 150s}}]");
        let more = [("changes", "[{at: 10s, workload: web, replicas: 5}]"), ("faults", &faults)];
        let run = run(&with_escalator(), &[&ON_NODES[..], &more].concat());
        ["eu-1", "eu-2", "us-1"].map(|cluster| steps(&run, &format!("general@{cluster}.target")))
    };
    // 125% asks for one node, which the first scan that the cloud accepts gets.
    let grows_at = |time| vec![(0, 0), (1, 1), (time, 2)];
    assert_eq!(targets("general@eu-1"), [grows_at(180), grows_at(60), vec![(0, 0)]]);
    assert_eq!(targets("general"), [grows_at(180), grows_at(180), vec![(0, 0)]]);
}

#[test]
fn a_cluster_s_nodes_go_with_it_and_come_back_as_they_began() {
    let more = [LOSS, ("changes", "[{at: 10s, workload: web, replicas: 5}]")];
    let run = run(&with_escalator(), &[&ON_NODES[..], &more].concat());
    assert_eq!(steps(&run, "general@eu-1.target"), [(0, 0), (1, 1), (60, 2), (70, 0), (250, 1)]);
    assert_eq!(steps(&run, "general@eu-1.locked"), [(0, 0), (60, 1), (70, 0)]);
    let node_seconds = (60.0 - 1.0) + 2.0 * (70.0 - 60.0) + (600.0 - 250.0);
    assert_eq!(run.score("general@eu-1.nodeHours"), Some(node_seconds / 3600.0));
}

#[test]
fn a_deployer_that_targets_clusters_lets_the_rule_choose_among_them() {
    let spec = "type: kubernetes, placementTarget: {group: cluster.open-cluster-management.io, resource: managedclusters}";
    let run = run(&with_deployers(&[("name: hub", spec)]), &[(DEPLOYER_TYPE, "kubernetes")]);
    assert_eq!(placed(&run, 1), ["eu-1", "eu-2"]);
    assert!(run.series("board@hub.placed").is_none());
}

#[test]
fn other_deployers_are_the_candidates_and_live_in_the_cluster_of_their_name_or_namespace() {
    let yaml = with_deployers(&[
        ("name: agent, namespace: us-1, labels: {tier: gold}", "type: vm"),
        ("name: edge, labels: {tier: gold}", "type: vm"),
        ("name: eu-2", "type: vm"),
        ("name: eu-1, labels: {tier: gold}", "type: helm"),
    ]);
    let vm = (DEPLOYER_TYPE, "vm");
    let loss = ("faults", "[{cluster: us-1, mode: lost, at: 70s}]");
    let moving = run(&yaml, &[vm, loss, RESYNC]);
    assert_eq!([placed(&moving, 1), placed(&moving, 121)], [["edge", "us-1"], ["edge", "eu-2"]]);

    let gold = ("PlacementRule/board/spec.targetLabels", "{matchLabels: {tier: gold}}");
    assert_eq!(placed(&run(&yaml, &[vm, loss, RESYNC, gold]), 121), ["edge"]);
    let target = ("PlacementRule/board/spec.targets", "[{namespace: us-1}]");
    assert_eq!(placed(&run(&yaml, &[vm, target]), 1), ["us-1"]);
    assert_eq!(placed(&run(&yaml, &[]), 1), ["eu-1", "eu-2"]);
}

#[test]
fn a_type_without_a_usable_deployer_has_no_candidates() {
    let yaml = with_deployers(&[("name: vms", "type: vm, placementTarget: {resource: hosts}")]);
    for (kind, words) in [("helm", "No Deployer has the type `helm`"), ("vm", "places on `hosts`")]
    {
        let run = run(&yaml, &[(DEPLOYER_TYPE, kind)]);
        assert_eq!(steps(&run, "web.ready"), [(0, 0)]);
        assert_eq!(warning_ids(&run)[0], "no-candidates");
        assert!(run.warnings()[0].message().contains(words), "{kind}");
    }
}

#[test]
fn wrong_names_and_numbers_are_refused() {
    for (path, value, words) in [
        ("workloads.web.placement", "bord", "did you mean `board`?"),
        ("clusters.eu-1", "{region: eu}", "`labels`"),
        ("advisors.veto", "{recommends: {eu-1: 100}}", "`veto` is built in"),
        ("advisors.cost", "{recommends: {eu-1: 101}}", "from 0 to 100"),
        ("advisors.cost", "{latency: 0s}", "latency"),
        ("controllers.placement.resync", "0s", "resync"),
        ("PlacementRule/board/spec.replicas", "-1", "from 0 to 32767"),
        ("PlacementRule/board/spec.decisionWeight", "32768", "to 32767"),
        ("PlacementRule/board/spec.advisors", "[{weight: 5}]", "name` is missing"),
        ("faults", "[{cluster: eu-3, mode: lost}]", "no cluster named `eu-3`"),
        ("faults", "[{cluster: eu-1, mode: silent}]", "lost"),
        ("faults", "[{advisor: alfabet, mode: silent}]", "did you mean `alphabet`?"),
        ("faults", "[{nodeGroup: general@eu-1, mode: api-error}]", "no node group"),
    ] {
        assert_refused(FLEET, &[(path, value)], &[words]);
    }
    for (series, words) in [
        ("web@eu-3.ready", "no cluster named `eu-3`"),
        ("monitor@eu-1.ready", "no rule places that"),
        ("board.placed", "`board@CLUSTER.placed`"),
    ] {
        assert_refused(&with_hpa("monitor", series), &[], &[words]);
    }
}

#[test]
fn open_cluster_management_s_rule_is_not_taken_for_this_one() {
    let yaml = FLEET.replace("core.hybridapp.io/v1alpha1", "apps.open-cluster-management.io/v1");
    assert_refused(&yaml, &[], &["another API group", "core.hybridapp.io/v1alpha1"]);
}

#[test]
fn a_count_that_is_set_before_the_first_decision_is_not_lost() {
    let yaml = "
duration: 3m
manifests: [{apiVersion: core.hybridapp.io/v1alpha1, kind: PlacementRule, metadata: {name: one}, spec: {replicas: 1, advisors: [{name: alphabet}]}}]
clusters: {a: {}, b: {}}
workloads: {web: {replicas: 2, placement: one}}
changes: [{at: 0s, workload: web, replicas: 3}, {at: 20s, workload: web, replicas: 5}]
faults: [{cluster: a, mode: lost, at: 30s}]
controllers: {placement: {resync: 1m}}";
    assert_eq!(steps(&run(yaml, &[]), "web.desired"), [(0, 0), (1, 3), (20, 5), (30, 0), (61, 2)]);
}
