//! Node groups: Escalator's configuration, who runs where, and the cloud around them.

use std::collections::BTreeSet;

use crate::harness::fixtures::indented;
use crate::harness::{Project, assert_refused, points, run, steps, summary, value_at, warning_ids};

const CONFIGURATION: &str = "\
node_groups:
  - name: general
    label_key: pool
    label_value: general
    cloud_provider_group_name: nodes
    min_nodes: 1
    max_nodes: 12
    taint_lower_capacity_threshold_percent: 20
    taint_upper_capacity_threshold_percent: 45
    scale_up_threshold_percent: 80
    slow_node_removal_rate: 1
    fast_node_removal_rate: 2
    scale_up_cool_down_period: 5m
    soft_delete_grace_period: 2m
    hard_delete_grace_period: 30m
    max_node_age: 0
    taint_effect: NoSchedule
    dry_mode: false
    aws: {lifecycle: spot}
    unhealthy_node_grace_period: 5m
    health_check_newest_nodes_percent: 50
    max_unhealthy_nodes_percent: 10
";
const IN_CONFIG_MAP: &str = "  - apiVersion: v1\n    kind: ConfigMap\n    metadata: {name: escalator}\n    data:\n      groups.yaml: |\n";
/// Six pods on eight cores: 75%, which is steady.
const AROUND: &str = "\
duration: 10m
nodeGroups: {general: {nodes: 2, allocatable: {cpu: 4, memory: 16Gi}, boot: 90s}}
workloads: {web: {nodeGroup: general, replicas: 6, requests: {cpu: 1, memory: 1Gi}}}
manifests:
";
const UNLISTED: (&str, &str) = ("workloads.web", "{replicas: 10}");

fn bare(configuration: &str) -> String {
    format!("{AROUND}  -\n{}", indented(configuration, 4))
}

fn in_config_map(configuration: &str) -> String {
    format!("{AROUND}{IN_CONFIG_MAP}{}", indented(configuration, 8))
}

fn general(settings: &[(&str, &str)]) -> dryscale::Run {
    run(&bare(CONFIGURATION), settings)
}

/// The scenario with a Deployment `web` whose pods have this spec.
fn with_pod(spec: &str) -> String {
    let object = "apiVersion: apps/v1, kind: Deployment, metadata: {name: web}";
    format!("{}  - {{{object}, spec: {{template: {{spec: {{{spec}}}}}}}}}", bare(CONFIGURATION))
}

#[test]
fn what_keeps_escalator_from_starting_is_refused_with_its_line() {
    for (key, value, words) in [
        ("- name", "''", "is empty"),
        ("label_key", "''", "is empty"),
        ("label_value", "''", "is empty"),
        ("cloud_provider_group_name", "''", "is empty"),
        ("min_nodes", "-1", "from 0"),
        ("max_nodes", "1", "above `min_nodes`, which is 1"),
        ("max_nodes", "0", "above `min_nodes`, which is 1"),
        ("taint_lower_capacity_threshold_percent", "0", "above 0"),
        ("taint_upper_capacity_threshold_percent", "20", "which is 20"),
        ("scale_up_threshold_percent", "45", "which is 45"),
        ("scale_up_threshold_percent", "80.5", "from 0"),
        ("scale_up_threshold_percent", "null", "add it"),
        ("fast_node_removal_rate", "0", "at least `slow_node_removal_rate`"),
        ("scale_up_cool_down_period", "0", "longer than 0"),
        ("scale_up_cool_down_period", "300", "a bare number"),
        ("soft_delete_grace_period", "-2m", "longer than 0"),
        ("soft_delete_grace_period", "null", "is missing"),
        ("hard_delete_grace_period", "120s", "which is 2m"),
        ("max_node_age", "7d", "neither days"),
        ("taint_effect", "noschedule", "NoSchedule"),
        ("dry_mode", "maybe", "true"),
        ("aws", "{lifecycle: reserved}", "on-demand"),
        ("unhealthy_node_grace_period", "0s", "longer than 0"),
        ("health_check_newest_nodes_percent", "0", "from 1 to 100"),
        ("max_unhealthy_nodes_percent", "100", "from 0 to 99"),
    ] {
        let is_its_line = |line: &str| line.trim_start().starts_with(&format!("{key}:"));
        let (head, _) = CONFIGURATION.split_once(&format!(" {key}:")).unwrap();
        let (_, tail) = CONFIGURATION[head.len()..].split_once('\n').unwrap();
        let broken = format!("{head} {key}: {value}\n{tail}");
        for yaml in [bare(&broken), in_config_map(&broken)] {
            let line = yaml.lines().position(is_its_line).unwrap() + 1;
            assert_refused(&yaml, &[], &[words, &format!("scenario:{line}\n")]);
        }
    }
}

#[test]
fn what_escalator_lets_pass_runs() {
    for (key, value) in [
        ("scale_up_threshold_percent", "150"),
        ("slow_node_removal_rate", "-1"),
        ("slow_node_removal_rate", "2"),
        ("max_node_age", "-1h"),
        ("taint_effect", "''"),
        ("min_nodes", "0"),
    ] {
        let run = general(&[(&format!("Escalator/general/{key}"), value)]);
        assert_eq!((steps(&run, "general.target"), warning_ids(&run)), (vec![(0, 2)], vec![]));
    }
}

#[test]
fn a_key_is_set_alike_bare_and_in_a_config_map() {
    for yaml in [bare(CONFIGURATION), in_config_map(CONFIGURATION)] {
        // 75% against 50% asks for 2 × 25/50 = 1 node.
        let run = run(&yaml, &[("Escalator/general/scale_up_threshold_percent", "50")]);
        assert_eq!(steps(&run, "general.nodes"), [(0, 2), (90, 3)]);
        assert_refused(
            &yaml,
            &[("Escalator/general/max_node", "3")],
            &["nothing in the simulation"],
        );
        assert_refused(&yaml, &[("Escalator/genral/max_nodes", "3")], &["`Escalator/general`?"]);
    }
}

#[test]
fn a_config_map_with_a_wrong_kind_is_not_passed_over() {
    for kind in ["kind: configmap", "kind: ConfigMap.", "knid: ConfigMap"] {
        let yaml = in_config_map(CONFIGURATION).replace("kind: ConfigMap", kind);
        assert_refused(&yaml, &[], &["`kind` is", "ConfigMap"]);
    }
}

#[test]
fn a_config_map_is_found_in_a_list_as_the_api_gives_it() {
    let item = format!("{{metadata: {{name: escalator}}, data: {{groups: {CONFIGURATION:?}}}}}");
    let yaml = format!("{AROUND}  - {{apiVersion: v1, kind: ConfigMapList, items: [{item}]}}");
    // 125% asks for ceil(2 × 45/80) = 2 nodes.
    assert_eq!(steps(&run(&yaml, &[("workloads.web.replicas", "10")]), "general.target"), [(0, 4)]);
}

#[test]
fn a_key_that_escalator_ignores_is_pointed_out() {
    let run = run(&in_config_map(&format!("{CONFIGURATION}    scale_on_starv: true")), &[]);
    assert_eq!(warning_ids(&run), ["unknown-field"]);
    assert_eq!(run.warnings()[0].fix(), "did you mean `scale_on_starve`? If not, remove it");
}

#[test]
fn a_group_that_is_not_described_is_refused() {
    let yaml = bare(CONFIGURATION);
    let adopting = [("Escalator/general/min_nodes", "0"), ("Escalator/general/max_nodes", "0")];
    assert_refused(&yaml, &adopting, &["cloudMax` is missing"]);
    assert_refused(&yaml, &[("nodeGroups", "null")], &["add `general: {nodes: 3"]);
    assert_refused(
        &yaml,
        &[("nodeGroups.general.allocatable", "{cpu: 4}")],
        &["both CPU and memory"],
    );
    assert_refused(
        &yaml,
        &[("nodeGroups.general.overhead", "{cpu: 5}")],
        &["more than `allocatable`"],
    );
    assert_refused(&yaml, &[("nodeGroups.general.nodes", "15001")], &["15000 nodes"]);
    assert_refused(&yaml, &[("workloads.web.nodeGroup", "genral")], &["did you mean `general`?"]);
}

#[test]
fn a_node_selector_or_a_required_affinity_picks_the_group() {
    let affinity = |operator| {
        let terms = format!(
            "[{{matchExpressions: [{{key: pool, operator: {operator}, values: [gpu, general]}}]}}]"
        );
        format!(
            "affinity: {{nodeAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: {{nodeSelectorTerms: {terms}}}}}}}"
        )
    };
    // Ten pods of one core leave two pending on eight cores, if they run there.
    for (choice, pending, warnings) in [
        ("nodeSelector: {zone: a, pool: general}", 2.0, 0),
        (&affinity("In"), 2.0, 0),
        (&affinity("NotIn"), 0.0, 1),
        ("nodeSelector: {zone: a}", 0.0, 1),
        ("nodeSelector: {pool: General}", 0.0, 2),
    ] {
        let yaml =
            with_pod(&format!("{choice}, containers: [{{resources: {{requests: {{cpu: 1}}}}}}]"));
        let run = run(&yaml, &[UNLISTED]);
        assert_eq!(value_at(&run, "web.pending", 0), pending, "{choice}");
        assert_eq!(warning_ids(&run), vec!["not-wired"; warnings], "{choice}");
    }
}

#[test]
fn the_scenario_s_group_overrides_the_selector() {
    let small = ("nodeGroups.small", "{nodes: 1, allocatable: {cpu: 1, memory: 4Gi}}");
    let run = run(
        &with_pod("nodeSelector: {pool: general}"),
        &[small, ("workloads.web.nodeGroup", "small")],
    );
    assert_eq!(steps(&run, "web.ready"), [(0, 1)]);
}

#[test]
fn a_pod_reserves_its_largest_init_container_or_its_containers_with_their_sidecars() {
    let requesting = |cpu| format!("resources: {{requests: {{cpu: {cpu}}}}}");
    for (init, fit_on_a_node) in [
        (format!("{{{}}}", requesting("500m")), 4.0),
        (format!("{{{}}}, {{{}}}", requesting("2"), requesting("1500m")), 2.0),
        (format!("{{restartPolicy: Always, {}}}", requesting("300m")), 3.0),
        // A sidecar runs beside the init containers that come after it, and no others.
        (
            format!("{{restartPolicy: Always, {}}}, {{{}}}", requesting("300m"), requesting("2")),
            1.0,
        ),
        (
            format!("{{{}}}, {{restartPolicy: Always, {}}}", requesting("2"), requesting("300m")),
            2.0,
        ),
    ] {
        let spec = format!(
            "nodeSelector: {{pool: general}}, containers: [{{{}}}], initContainers: [{init}]",
            requesting("1")
        );
        let run = run(&with_pod(&spec), &[UNLISTED]);
        assert_eq!(value_at(&run, "web.ready", 0), 2.0 * fit_on_a_node, "{init}");
    }
}

#[test]
fn overhead_takes_room_that_escalator_does_not_count() {
    // Two pods fit beside 1.5 cores, and the requests are still 6 of 8.
    let run = general(&[("nodeGroups.general.overhead", "{cpu: 1500m}")]);
    assert_eq!(steps(&run, "web.pending"), [(0, 2)]);
    assert_eq!(steps(&run, "general.target"), [(0, 2)]);
}

#[test]
fn a_random_boot_or_start_up_keeps_to_its_form_and_follows_the_seed() {
    // At t=0, 300% orders ceil(2 × 220/80) = 6 nodes, and the 16 pending pods start on them.
    let crowd = ("workloads.web.replicas", "24");
    for (key, series, offset) in [
        ("nodeGroups.general.boot", "general.nodes", 0.0),
        ("workloads.web.startup", "web.ready", 90.0),
    ] {
        let delays = |form, seed: u32| -> Vec<f64> {
            let run = general(&[crowd, (key, form), ("seed", &seed.to_string())]);
            points(&run, series)[1..].iter().map(|(time, _)| time - offset).collect()
        };
        let over_seeds = |form| (0..20).flat_map(|seed| delays(form, seed)).collect::<Vec<_>>();
        let share_below = |delays: &[f64], bound| {
            delays.iter().filter(|delay| **delay < bound).count() as f64 / delays.len() as f64
        };
        let (uniform, skewed) = ("{min: 20s, max: 40s}", "{median: 20s, p95: 40s}");
        for form in [uniform, skewed] {
            assert_eq!(delays(form, 1), delays(form, 1));
            assert_ne!(delays(form, 1), delays(form, 2));
        }
        // Of 120 draws or more, these bounds are over three standard deviations wide.
        let drawn = over_seeds(uniform);
        assert!(drawn.iter().all(|delay| (20.0..=40.0).contains(delay)));
        assert!((0.35..0.65).contains(&share_below(&drawn, 30.0)));
        let drawn = over_seeds(skewed);
        assert!((0.35..0.65).contains(&share_below(&drawn, 20.0)));
        assert!((0.88..1.0).contains(&share_below(&drawn, 40.0)));

        let sampled: BTreeSet<u64> =
            over_seeds("[7s, 11s, 1m]").iter().map(|delay| *delay as u64).collect();
        assert_eq!(sampled, BTreeSet::from([7, 11, 60]));
        assert_eq!(delays("[25s]", 0), [25.0]);
        assert_eq!(delays("{min: 25s, max: 25s}", 0), [25.0]);
    }
}

#[test]
fn a_delay_of_no_known_form_is_refused() {
    for (form, words) in [
        ("[]", "needs a sample"),
        ("[10s, soon]", "boot[1]` is `soon`"),
        ("{min: 1m}", "max` is missing"),
        ("{min: 1m, max: 5s}", "`min` is 1m"),
        ("{median: 1m, p95: 5s}", "`median` is 1m"),
        ("{median: 0s, p95: 5s}", "median"),
        ("{min: 1m, p95: 2m}", "`min`, `max`"),
    ] {
        assert_refused(&bare(CONFIGURATION), &[("nodeGroups.general.boot", form)], &[words]);
    }
}

#[test]
fn a_lost_node_s_pods_start_again_and_the_cloud_replaces_it() {
    let loss = ("faults", "[{nodeGroup: general, mode: node-loss, at: 65s}]");
    let run =
        general(&[loss, ("nodeGroups.general.boot", "40s"), ("workloads.web.startup", "10s")]);
    assert_eq!(steps(&run, "general.nodes"), [(0, 2), (65, 1), (105, 2)]);
    assert_eq!(steps(&run, "general.target"), [(0, 2)]);
    // Of its three pods, one fits on the other node.
    assert_eq!(steps(&run, "web.ready"), [(0, 6), (65, 3), (75, 4), (115, 6)]);
}

#[test]
fn nodes_can_be_lost_again_and_again_but_no_more_than_there_are() {
    let loss = "[{nodeGroup: general, mode: node-loss, nodes: 5, at: 65s, every: 5m}]";
    let run = general(&[("faults", loss), ("nodeGroups.general.boot", "40s")]);
    assert_eq!(steps(&run, "general.nodes"), [(0, 2), (65, 0), (105, 2), (365, 0), (405, 2)]);
}

#[test]
fn a_replacement_waits_for_capacity() {
    let faults = "[{nodeGroup: general, mode: no-capacity, for: 5m}, {nodeGroup: general, mode: node-loss, nodes: 2, at: 65s}]";
    assert_eq!(
        steps(&general(&[("faults", faults)]), "general.nodes"),
        [(0, 2), (65, 0), (390, 2)]
    );
}

#[test]
fn a_fault_with_another_mode_s_keys_is_refused() {
    for (keys, words) in [
        ("mode: error", "api-error, no-capacity, node-loss"),
        ("mode: api-error, nodes: 2", "`mode: node-loss` or `spot-interruption` has it"),
        ("mode: api-error, share: 0.5", "only a source's fault"),
        ("mode: api-error, cluster: eu-1", "GROUP@CLUSTER"),
        ("mode: api-error, advisor: cost", "a fault for each"),
    ] {
        let faults = format!("[{{nodeGroup: general, {keys}}}]");
        assert_refused(&bare(CONFIGURATION), &[("faults", &faults)], &[words]);
    }
}

#[test]
fn a_group_without_escalator_keeps_its_size() {
    let run = run(AROUND, &[("changes", "[{at: 1m, workload: web, replicas: 10}]")]);
    assert_eq!(steps(&run, "general.nodes"), [(0, 2)]);
    assert_eq!(steps(&run, "web.pending"), [(0, 0), (60, 2)]);
    assert_eq!(warning_ids(&run), ["not-modelled"]);
    assert_eq!(summary(&run)["scalings"][0]["outcome"], "unfinished");
}

#[test]
fn nodes_cost_from_their_order_and_pods_from_their_scheduling() {
    let run = general(&[
        ("duration", "1h"),
        ("changes", "[{at: 30m, workload: web, replicas: 10}]"),
        ("nodeGroups.general.boot", "225s"),
        ("nodeGroups.general.pricePerHour", "2"),
        ("workloads.web.pricePerHour", "0.5"),
    ]);
    // 125% orders ceil(2 × 45/80) = 2 nodes at 30m. Two pods wait a sixteenth of an hour for them.
    let (node_hours, pod_hours) = (2.0 + 2.0 / 2.0, 6.0 + 4.0 / 2.0 - 2.0 / 16.0);
    assert_eq!(run.score("general.nodeHours"), Some(node_hours));
    assert_eq!(run.score("web.podHours"), Some(pod_hours));
    assert_eq!(run.score("cost"), Some(2.0 * node_hours + 0.5 * pod_hours));
}

#[test]
fn a_scaling_s_time_is_split_into_its_four_waits() {
    // The scan at 1m orders one node for 100%, and the lock holds to the scan at 7m.
    let changes =
        "[{at: 10s, workload: web, replicas: 8}, {at: 200s, workload: web, replicas: 13}]";
    let locked = general(&[("changes", changes), ("workloads.web.startup", "5s")]);
    let unlocked = general(&[("changes", "[{at: 10s, workload: web, replicas: 9}]")]);
    let [locked, unlocked] = [locked, unlocked].map(|run| summary(&run));
    let waits = |summary: &serde_json::Value, index: usize| {
        let scaling = &summary["scalings"][index];
        ["waitingForLock", "waitingForOrder", "waitingForNode", "startingUp"]
            .map(|key| scaling[key].as_f64().unwrap())
    };
    assert_eq!(waits(&locked, 0), [0.0, 0.0, 0.0, 5.0]);
    assert_eq!(waits(&locked, 1), [420.0 - 200.0, 0.0, 90.0, 5.0]);
    assert_eq!(waits(&unlocked, 0), [0.0, 60.0 - 10.0, 90.0, 0.0]);
}

#[test]
fn measured_start_up_times_can_be_pasted_into_a_scenario() {
    let project = Project::new().with_copy("tests/recordings/audit");
    let line = "timing tests/recordings/audit/manual-scalings.jsonl.gz --format workloads";
    let block = project.exits(0, line).stdout;
    let web = "deployment-scale-subresource-1:web";
    let changes = format!("changes: [{{at: 10s, workload: '{web}', replicas: 2}}]");
    let run = run(&format!("duration: 1m\n{changes}\n{block}"), &[]);
    // The watch saw each of this Deployment's scale-ups take 12 seconds.
    let ready = points(&run, &format!("{web}.ready"));
    assert_eq!((ready[1].0.round(), ready[1].1), (10.0 + 12.0, 2.0));
    assert_eq!(warning_ids(&run), [""; 0]);
}
