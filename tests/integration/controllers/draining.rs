//! What no recording of the Cluster Autoscaler or Karpenter shows: how they are turned on, how
//! manifests pick their nodes, pods that take time to stop, spot interruptions, and prices.

use dryscale::Run;

use crate::harness::*;

/// Three pods of one CPU, which a NodePool of two types has to find a node for.
const POOL: &str = "
duration: 20m
controllers: {karpenter: {}}
instanceTypes:
  small: {allocatable: {cpu: 4, memory: 8Gi}, pricePerHour: 1, spotPricePerHour: 0.25, labels: {size: s}}
  large: {allocatable: {cpu: 16, memory: 32Gi}, pricePerHour: 4, spotPricePerHour: 1, labels: {size: l}}
manifests:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec: {template: {spec: {requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}]}}}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      replicas: 3
      template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
";
const CAPACITY: &str = "NodePool/general/spec.template.spec.requirements[0].values";
const TAINTS: &str = "NodePool/general/spec.template.spec.taints";
const SELECTOR: &str = "Deployment/web/spec.template.spec.nodeSelector";

/// A group that the Cluster Autoscaler's own Deployment names, whose second node is empty.
const GROUP: &str = "
duration: 20m
controllers: {clusterAutoscaler: {}}
manifests:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: cluster-autoscaler, namespace: kube-system}
    spec:
      template:
        spec:
          containers:
            - name: main
              image: cluster-autoscaler:v1.36.1
              command: [./cluster-autoscaler, --v=4, '--nodes=1:5:general', --scale-down-unneeded-time, 3m]
nodeGroups: {general: {nodes: 2, allocatable: {cpu: 4, memory: 8Gi}, boot: 1m}}
workloads: {web: {nodeGroup: general, requests: {cpu: 3}}}
";
const COMMAND: &str = "Deployment/cluster-autoscaler/spec.template.spec.containers[0].command";

#[track_caller]
fn assert_warns(run: &Run, id: &str, words: &[&str]) {
    let own = run.warnings().iter().filter(|warning| warning.id() == id);
    assert_contains(
        own.map(|it| format!("{} {}\n", it.message(), it.fix())).collect::<String>(),
        words,
    );
}

#[test]
fn a_controller_that_is_not_turned_on_changes_nothing_and_says_how_to() {
    let limited = ("NodePool/general/spec.limits.cpu", "1");
    assert_eq!(steps(&run(POOL, &[limited]), "web.ready"), [(0, 0)]);
    let stored = edited(
        &edited(POOL, "controllers: {karpenter: {}}\n", ""),
        "spec: {template",
        "spec: {limits: {cpu: 1}, template",
    );
    let off = run(&stored, &[("instanceTypes", "null")]);
    assert_eq!(steps(&off, "web.ready"), [(0, 3)]);
    assert_warns(
        &off,
        "not-modelled",
        &["NodePool/general is not simulated", "add `karpenter: {}`"],
    );

    let off = run(&edited(GROUP, "controllers: {clusterAutoscaler: {}}\n", ""), &[]);
    assert_eq!(steps(&off, "general.nodes"), [(0, 2)]);
    assert_warns(&off, "not-modelled", &["add `clusterAutoscaler: {}`"]);
}

#[test]
fn an_entry_for_a_node_pool_turns_karpenter_on() {
    let run = run(POOL, &[("controllers", "null"), ("nodeGroups.general.boot", "30s")]);
    // The batch closes after a second.
    assert_eq!(steps(&run, "general/small.nodes"), [(0, 0), (31, 1)]);
}

#[test]
fn a_flag_comes_from_the_scenario_or_else_from_the_deployment() {
    // The first loop is at 10s, and a node goes 5s after its taint.
    let removal = |settings| steps(&run(GROUP, settings), "general.nodes")[1];
    assert_eq!(removal(&[]), (195, 1));
    assert_eq!(
        removal(&[("Deployment/cluster-autoscaler/--scale-down-unneeded-time", "2m")]),
        (135, 1)
    );
    assert_eq!(
        removal(&[("controllers.clusterAutoscaler.scale-down-unneeded-time", "1m")]),
        (75, 1)
    );
}

#[test]
fn a_command_line_that_is_wrong_or_not_simulated_is_named() {
    let with = |flags: &str| {
        run(GROUP, &[(COMMAND, &format!("[./cluster-autoscaler, '--nodes=1:5:general', {flags}]"))])
    };
    assert_warns(&with("--cores-total=0:8"), "not-modelled", &["without `--cores-total`"]);
    assert_warns(&with("--scan-intervall=5s"), "cannot-work", &["did you mean `--scan-interval`?"]);
    assert_warns(&with("--scan-interval=5"), "cannot-work", &["has no unit"]);
    assert_warns(&with("'--nodes=0:5:spare'"), "not-wired", &["names `spare`"]);
    assert_refused(
        GROUP,
        &[(COMMAND, "[./cluster-autoscaler, '--nodes=5:3:general']")],
        &["minimum above its maximum"],
    );

    let old = edited(&edited(GROUP, "v1.36.1", "v1.30.0"), "--v=4", "--expander=most-pods");
    assert_warns(&run(&old, &[]), "not-modelled", &["set `frequent-loops-enabled: false` under"]);
}

#[test]
fn a_selector_narrows_the_types_and_a_taint_needs_a_toleration() {
    assert_eq!(steps(&run(POOL, &[]), "general/small.nodes"), [(0, 1)]);
    assert_eq!(steps(&run(POOL, &[(SELECTOR, "{size: l}")]), "general/large.nodes"), [(0, 1)]);

    let taint = (TAINTS, "[{key: team, effect: NoSchedule}]");
    let shut_out = run(POOL, &[taint]);
    assert_eq!(steps(&shut_out, "general.nodes"), [(0, 0)]);
    assert_warns(
        &shut_out,
        "not-wired",
        &["they would stay pending", "don't tolerate its taint `team`"],
    );
    assert_warns(
        &run(POOL, &[taint, ("workloads.web.nodeGroup", "general")]),
        "not-wired",
        &["where a cluster would not"],
    );
    let toleration =
        ("Deployment/web/spec.template.spec.tolerations", "[{key: team, operator: Exists}]");
    assert_eq!(steps(&run(POOL, &[taint, toleration]), "general.nodes"), [(0, 1)]);

    let managed = run(POOL, &[(SELECTOR, "{eks.amazonaws.com/nodegroup: system}")]);
    assert_warns(&managed, "not-wired", &["lack the `eks.amazonaws.com/nodegroup`"]);
}

#[test]
fn a_constraint_that_is_not_modelled_is_named() {
    let spread = edited(
        POOL,
        "spec: {containers",
        "spec: {topologySpreadConstraints: [{maxSkew: 1}], containers",
    );
    let run = run(&spread, &[(SELECTOR, "{topology.kubernetes.io/zone: a}")]);
    assert_warns(
        &run,
        "not-modelled",
        &["`topologySpreadConstraints`", "`topology.kubernetes.io/zone`"],
    );
}

#[test]
fn a_placed_workload_starts_with_its_nodes_in_each_cluster() {
    let rule = "  - {apiVersion: core.hybridapp.io/v1alpha1, kind: PlacementRule, metadata: {name: all}, spec: {}}\n";
    let run = run(
        &(POOL.to_owned() + rule),
        &[("clusters", "{eu: {}, us: {}}"), ("workloads.web.placement", "all")],
    );
    assert_scores(&run, "web", &[("timePending", 0.0)]);
    assert_eq!(["eu", "us"].map(|it| value_at(&run, &format!("general@{it}.nodes"), 10)), [1.0; 2]);
}

#[test]
fn a_node_costs_its_offerings_price() {
    let hour = ("duration", "1h");
    assert_scores(&run(POOL, &[hour]), "general", &[("cost", 1.0), ("nodeHours", 1.0)]);
    assert_scores(
        &run(POOL, &[hour, (CAPACITY, "[spot, on-demand]")]),
        "general",
        &[("cost", 0.25)],
    );
}

#[test]
fn a_real_node_pool_runs_on_the_catalogue() {
    let requirements = "[{key: kubernetes.io/arch, operator: In, values: [amd64]}, {key: karpenter.k8s.aws/instance-category, operator: In, values: [c, m, r]}, {key: karpenter.k8s.aws/instance-generation, operator: Gt, values: ['2']}]";
    let run = run(
        POOL,
        &[
            ("instanceTypes", "null"),
            ("NodePool/general/spec.template.spec.requirements", requirements),
        ],
    );
    assert_eq!(steps(&run, "general/c6a.xlarge.nodes"), [(0, 1)]);
    assert_eq!(steps(&run, "general.spot"), [(0, 1)]);
    assert_eq!(warning_ids(&run), [""; 0]);
}

#[test]
fn an_evicted_pod_has_its_grace_period_and_its_node_waits_for_it() {
    let oversized = ("nodeGroups.general", "{nodes: {large: 1}, boot: 30s}");
    let tasks = [
        oversized,
        ("signals.tasks", "{steps: {0s: 1, 10s: 0}}"),
        ("workloads.web.serves", "{arrivals: tasks, serviceTime: 5m, concurrency: 100}"),
    ];
    // The command begins at 15s, and its node has registered at 45s.
    let impatient = run(POOL, &tasks);
    // Only one pod has taken tasks, and the others exit at once.
    assert_eq!(steps(&impatient, "web.terminating"), [(0, 0), (45, 1), (75, 0)]);
    assert_eq!(steps(&impatient, "general/large.nodes"), [(0, 1), (80, 0)]);
    assert_scores(
        &impatient,
        "web",
        &[("evictions", 3.0), ("killed", impatient.score("web.arrived").unwrap())],
    );

    let patient = run(POOL, &[&tasks[..], &[("workloads.web.gracePeriod", "10m")]].concat());
    assert_scores(&patient, "web", &[("evictions", 3.0), ("killed", 0.0)]);
    assert!(steps(&patient, "general/large.nodes")[1].0 > 300);
}

#[test]
fn a_spot_interruption_drains_within_the_budget_until_its_notice_is_over() {
    let interrupted = [
        (CAPACITY, "[spot]"),
        ("faults", "[{nodeGroup: general, mode: spot-interruption, at: 5m}]"),
        ("workloads.web.startup", "30s"),
    ];
    assert_eq!(steps(&run(POOL, &interrupted), "web.ready"), [(0, 3), (300, 0), (391, 3)]);

    let budget = ("workloads.web.disruptionBudget.maxUnavailable", "0");
    let pinned = run(POOL, &[&interrupted[..], &[budget]].concat());
    assert_eq!(steps(&pinned, "web.ready")[..2], [(0, 3), (420, 0)]);
    assert_scores(&pinned, "web", &[("evictions", 0.0)]);

    assert_eq!(steps(&run(POOL, &interrupted[1..]), "web.ready"), [(0, 3)]);
}

#[test]
fn a_drain_is_given_up_at_its_deadline_even_if_the_node_has_just_emptied() {
    let settings = [
        (
            "workloads.guarded",
            "{nodeGroup: general, requests: {cpu: 500m}, disruptionBudget: {minAvailable: 1}, annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: 'true'}}",
        ),
        ("changes", "[{at: 308s, workload: guarded, replicas: 0}]"),
    ];
    // The evictions are first tried at 195s, and last at 305s.
    assert_eq!(steps(&run(GROUP, &settings), "general.tainted")[..3], [(0, 0), (190, 1), (315, 0)]);
    assert_eq!(value_at(&run(GROUP, &settings), "general.nodes", 320), 2.0);
}

#[test]
fn a_refused_deletion_with_no_delay_is_tried_once_a_scan() {
    let settings = [
        ("controllers.clusterAutoscaler.node-delete-delay-after-taint", "0s"),
        ("faults", "[{nodeGroup: general, mode: api-error, until: 10m}]"),
    ];
    let run = run(GROUP, &settings);
    let nodes = run.series("general.nodes").unwrap();
    let changes = Vec::from_iter(nodes.changes().map(|(time, nodes)| (time.as_secs(), nodes)));
    assert_eq!(changes, [(0, 2.0), (600, 1.0)]);
}

#[test]
fn of_two_faults_of_the_cloud_the_last_in_the_list_applies() {
    let first_node = |modes: [&str; 2]| {
        let faults =
            modes.map(|mode| format!("{{nodeGroup: general, mode: {mode}, at: 0s, for: 1m}}"));
        let faults = format!("[{}]", faults.join(", "));
        steps(
            &run(POOL, &[("nodeGroups.general.boot", "30s"), ("faults", &faults)]),
            "general.nodes",
        )[1]
        .0
    };
    assert_eq!(first_node(["out-of-stock", "no-capacity"]), 90);
    // What was out of stock is avoided for 3 minutes.
    assert!(first_node(["no-capacity", "out-of-stock"]) > 180);
}

#[test]
fn the_wait_of_a_scaling_is_split_into_order_back_off_and_boot() {
    let shortage = ("faults", "[{nodeGroup: general, mode: api-error, at: 0s, for: 1m}]");
    let grows = ("changes", "[{at: 30s, workload: web, replicas: 3}]");
    let summary = summary(&run(GROUP, &[shortage, grows]));
    let waits = ["waitingForOrder", "waitingForBackOff", "waitingForNode"];
    assert_eq!(waits.map(|key| summary["scalings"][0][key].as_f64().unwrap()), [10.0, 300.0, 60.0]);
}

#[test]
fn a_pod_that_fits_no_node_is_the_cause_of_its_incident() {
    let serves = ("workloads.web.serves", "{arrivals: load, perPod: 10, timeout: 1s}");
    let large = ("Deployment/web/spec.template.spec.containers[0].resources.requests.cpu", "48");
    let run = run(POOL, &[("signals.load", "100"), serves, large]);
    assert_warns(&run, "pending-ignored", &["Not even an empty node of `general`"]);
    assert_contains(&summary(&run)["incidents"][0]["cause"], &["waiting for a node"]);
}

#[test]
fn bad_input_is_refused_with_its_fix() {
    for (path, value, words) in [
        (
            "NodePool/general/spec.disruption.consolidateAfter",
            "30",
            "neither days nor a bare number",
        ),
        (
            "NodePool/general/spec.disruption",
            "{consolidateAfter: 1m, budgets: [{schedule: '@daily'}]}",
            "`duration: 8h`",
        ),
        ("nodeGroups.generl.boot", "1m", "did you mean `general`?"),
        ("nodeGroups.general.nodes", "3", "`{m5.large: 2}`"),
        ("nodeGroups.general.nodes", "{smal: 1}", "did you mean `small`?"),
        ("nodeGroups.general.cloudMax", "3", "come from its requirements"),
        ("instanceTypes", "{m5.larg: {}}", "did you mean `m5.large`?"),
        (
            "workloads.web.disruptionBudget",
            "{minAvailable: 1, maxUnavailable: 1}",
            "keep one of them",
        ),
    ] {
        assert_refused(POOL, &[(path, value)], &[words]);
    }
    assert_refused(
        GROUP,
        &[("controllers.clusterAutoscaler.expander", "least-wast")],
        &["did you mean `least-waste`?"],
    );
}

#[test]
fn the_pages_scenarios_grow_and_shrink() {
    let autoscaler = run_page("docs/cluster-autoscaler.md");
    assert_eq!(steps(&autoscaler, "large.nodes")[..2], [(0, 0), (430, 2)]);
    assert_eq!(value_at(&autoscaler, "large.nodes", 3_600), 0.0);
    let karpenter = run_page("docs/karpenter.md");
    assert_eq!(steps(&karpenter, "web.ready"), [(0, 6), (361, 30), (1_200, 6)]);
    assert_eq!(value_at(&karpenter, "default.nodes", 3_600), 1.0);
}

#[test]
fn a_stateful_set_that_is_paused_above_its_count_grows_on_its_first_nodes() {
    let scenario = r#"
duration: 5m
manifests:
  - {apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: general}, spec: {template: {spec: {requirements: []}}}}
  - apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {name: db, annotations: {autoscaling.keda.sh/paused-replicas: "2"}}
    spec:
      scaleTargetRef: {kind: StatefulSet, name: db}
      triggers: [{type: cron, metadata: {timezone: UTC, start: "0 1 * * *", end: "0 2 * * *", desiredReplicas: "1"}}]
nodeGroups: {general: {nodes: auto}}
workloads: {db: {kind: StatefulSet, replicas: 1, startup: 10s, nodeGroup: general, requests: {cpu: 100m, memory: 64Mi}}}
"#;
    assert_eq!(steps(&run(scenario, &[]), "db.ready"), [(0, 1), (10, 2)]);
}
