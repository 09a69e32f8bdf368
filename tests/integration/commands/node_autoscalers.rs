//! What each command makes of a repository with a NodePool or the Cluster Autoscaler.

use crate::harness::*;

const POOL: &str = "apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: general}
spec:
  limits: {cpu: 100}
  disruption: {consolidateAfter: 1m}
  template:
    spec:
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [spot, on-demand]}
        - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.xlarge, m5.2xlarge]}
";
const AUTOSCALER: &str = "apiVersion: apps/v1
kind: Deployment
metadata: {name: cluster-autoscaler, namespace: kube-system}
spec:
  selector: {matchLabels: {app: autoscaler}}
  template:
    spec:
      containers:
        - name: main
          image: cluster-autoscaler:v1.36.1
          args: ['--nodes=1:8:first', '--nodes=0:8:second']
";
const WEB: &str = "apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, resources: {requests: {cpu: 1, memory: 1Gi}}}]}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 2
  maxReplicas: 20
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}
";

fn repository(nodes: &str, web: &str) -> Project {
    Project::new().with("k8s/infra/nodes.yaml", nodes).with("k8s/apps/web.yaml", web)
}

/// The severity and the id of each finding.
fn findings(project: &Project) -> Vec<String> {
    let report = project.run("lint k8s --format json").json();
    let words = |it: &serde_json::Value| {
        ["severity", "id"].map(|key| it[key].as_str().unwrap().to_owned()).join(" ")
    };
    report["findings"].as_array().unwrap().iter().map(words).collect()
}

#[test]
fn lint_finds_each_trap_of_a_node_pool() {
    assert_eq!(findings(&repository(POOL, WEB)), [""; 0]);
    for (old, new, finding) in [
        ("cpu: 100", "cpu: 8", "warning node-ceiling"),
        ("spot, on-demand", "spot", "warning stock-out"),
        ("spot, on-demand", "ondemand", "error cannot-work"),
        ("After: 1m", "After: 0s", "note node-churn"),
        ("kind: NodePool", "kind: Nodepool", "error invalid"),
        ("After: 1m", "After: 1d", "error invalid"),
        ("1m}", "1m, consolidationPolicy: WhenUnderutilized}", "error invalid"),
        ("1m}", "1m, budgets: [{nodes: '1', reasons: [Empty]}]}", "warning budget-gap"),
        (
            "1m}",
            "1m, budgets: [{nodes: '0', schedule: '@daily', duration: 8h}]}",
            "warning budget-gap",
        ),
        ("1m}", "1m, budgets: [{nodes: '0'}]}", "warning nodes-never-removed"),
    ] {
        assert_eq!(findings(&repository(&edited(POOL, old, new), WEB)), [finding], "{new}");
    }
}

#[test]
fn lint_holds_a_workload_against_what_scales_its_nodes_in_another_folder() {
    let second_budget = format!(
        "{WEB}---\n{}",
        edited(WEB.rsplit("---\n").next().unwrap(), "name: web", "name: all")
    );
    for (web, finding) in [
        (edited(WEB, "maxUnavailable: 1", "maxUnavailable: 0"), "warning node-pinned"),
        (edited(WEB, "maxUnavailable: 1", "minAvailable: 2"), "warning node-pinned"),
        (second_budget, "warning node-pinned"),
        (edited(WEB, "minReplicas: 2", "minReplicas: 1"), "warning drain-takes-offline"),
        (edited(WEB, "maxUnavailable: 1", "maxUnavailable: 100%"), "note drain-takes-offline"),
    ] {
        for nodes in [POOL, AUTOSCALER] {
            assert_eq!(findings(&repository(nodes, &web)), [finding], "{web}");
        }
        let alone = Vec::from_iter(finding.ends_with("pinned").then_some("note node-pinned"));
        assert_eq!(findings(&repository("", &web)), alone, "{web}");
    }
}

#[test]
fn lint_blames_no_pool_for_pods_that_it_does_not_take() {
    let small = edited(POOL, "cpu: 100", "cpu: 8");
    let tainted = edited(
        &small,
        "      requirements",
        "      taints: [{key: gpu, effect: NoSchedule}]\n      requirements",
    );
    assert_eq!(findings(&repository(&tainted, WEB)), [""; 0]);
    let two_pools = format!("{small}---\n{}", edited(POOL, "general", "other"));
    assert_eq!(findings(&repository(&two_pools, WEB)), [""; 0]);
    let two_clusters = repository(&small, WEB).with("k8s/other/nodes.yaml", POOL);
    assert_eq!(findings(&two_clusters), [""; 0]);
}

#[test]
fn init_puts_every_workload_and_budget_on_the_nodes() {
    let tool = WEB.split("---").next().unwrap().replace("web", "tool");
    for (nodes, groups) in [(POOL, &["general"][..]), (AUTOSCALER, &["first", "second"])] {
        let project = repository(nodes, WEB).with("k8s/tools/tool.yaml", &tool);
        project.exits(0, "init k8s --out s.yaml");
        assert_eq!(
            Vec::from_iter(project.yaml("s.yaml")["nodeGroups"].as_object().unwrap().keys()),
            groups
        );
        let run = run_file(project.path("s.yaml"), &[]);
        assert!(run.score("web.timePending").unwrap() > 0.0);
        assert_scores(&run, "tool", &[("timePending", 0.0)]);
        assert!(!warning_ids(&run).iter().any(|id| ["not-wired", "not-modelled"].contains(id)));
    }
}

#[test]
fn drill_offers_on_demand_to_a_pool_that_has_only_spot() {
    let project = repository(&edited(POOL, "spot, on-demand", "spot"), "");
    project.says(
        0,
        "drill k8s",
        &["Overdue", "out-of-stock", "so that on-demand nodes stand in for spot"],
    );
    project.write("cured/nodes.yaml", POOL);
    project.says(1, "drill --base cured --head k8s/infra", &["general finds spot out of stock"]);
}

#[test]
fn drill_tries_the_clouds_faults_on_the_cluster_autoscaler() {
    let project = repository(AUTOSCALER, "");
    project.says(
        0,
        "drill k8s",
        &["Deployment/cluster-autoscaler", "first: api-error", "no pod overdue"],
    );
}

#[test]
fn tune_varies_the_timers_and_thresholds_of_both() {
    let scenario = "
duration: 40m
manifests: [k8s/infra]
workloads: {web: {replicas: 12, requests: {cpu: 1}}}
changes: [{at: 1m, workload: web, replicas: 3}]
";
    let pool = "controllers: {karpenter: {}}\nnodeGroups: {general: {nodes: {m5.2xlarge: 2}}}";
    let groups = "controllers: {clusterAutoscaler: {}}\nnodeGroups: {first: {nodes: 3, allocatable: {cpu: 4, memory: 8Gi}}}";
    for (nodes, keys, group, varied, patched) in [
        (
            edited(POOL, "1m}", "15m}"),
            pool,
            "general",
            ["consolidateAfter", "budgets[0].nodes"],
            "consolidateAfter",
        ),
        (
            AUTOSCALER.to_owned(),
            groups,
            "first",
            ["unneeded-time", "utilization-threshold"],
            "--scale-down-unneeded-time=1m",
        ),
    ] {
        let yaml = edited(scenario, "web: {", &format!("web: {{nodeGroup: {group}, ")) + keys;
        let project = repository(&nodes, "").with("s.yaml", yaml);
        project.says(0, "tune s.yaml --out out", &[&varied[..], &["number of evictions"]].concat());
        assert_contains(project.read("out/patch.yaml"), &[patched]);
    }
}

#[test]
fn search_finds_a_shortage_and_saves_it_with_the_node_pool() {
    let project = repository(&edited(POOL, "spot, on-demand", "spot"), "").with(
        "s.yaml",
        "
duration: 30m
controllers: {karpenter: {}}
manifests: [k8s/infra]
workloads: {web: {nodeGroup: general, replicas: 2, requests: {cpu: 1}}}
changes: [{at: 10m, workload: web, replicas: 8}]
expect: [that: web.timePending < 3m]
search: {faults: [{nodeGroup: general, modes: [out-of-stock, spot-interruption]}]}
",
    );
    project.says(1, "search s.yaml --trials 20 --out out", &["out of stock"]);
    let saved = project.files("out").into_keys().find(|name| name.ends_with(".yaml")).unwrap();
    project.says(1, &format!("test out/{saved}"), &["web.timePending < 3m"]);
}

#[test]
fn explain_gives_the_reason_and_the_settings_behind_a_pools_nodes() {
    let project = Project::new().with_copy("scenarios");
    project.says(
        0,
        "explain scenarios/consolidation.yaml --at 26m30s --workload checkout",
        &["general", "consolidateAfter", "m6i.2xlarge"],
    );
}
