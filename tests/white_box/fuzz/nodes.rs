//! What the Cluster Autoscaler and Karpenter read.

use serde_json::json;

use super::repositories::{Folder, lint};
use super::{Accepted, fuzz, judge, run};
use crate::scenario::Documents;

/// A workload that grows and shrinks, so that nodes come and go.
const CLUSTER: &str = "
duration: 4m
changes: [{at: 10s, workload: web, replicas: 7}, {at: 1m, workload: web, replicas: 2}]
workloads: {web: {replicas: 2, requests: {cpu: 1, memory: 1Gi}, nodeGroup: general}}
";
const GROUP: &str = "
controllers: {clusterAutoscaler: {}}
nodeGroups: {general: {nodes: 1, allocatable: {cpu: 4, memory: 8Gi}, labels: {tier: '2'}}}
";
const TYPES: &str = "
controllers: {karpenter: {}}
instanceTypes: {m5.large: {}, c6g.xlarge: {}}
";
const NODE_POOLS: &[&str] = &[
    "weight: 10, limits: {cpu: 100, memory: 400Gi, nodes: 9}, template: {spec: {expireAfter: 2m30s,
  terminationGracePeriod: 45s, taints: [{key: a, value: '1', effect: PreferNoSchedule}], requirements: [
  {key: karpenter.k8s.aws/instance-cpu, operator: Gt, values: ['1']},
  {key: karpenter.sh/capacity-type, operator: In, values: [spot], minValues: 1}]}}",
    "template: {metadata: {labels: {tier: '2'}}, spec: {requirements: []}}, disruption: {consolidateAfter: 10s,
  budgets: [{nodes: 50%, reasons: [Empty]}, {nodes: '0', schedule: '*/5 0-8 * * mon-fri', duration: 1h10m},
  {nodes: '3', schedule: '@daily', duration: 2m}]}",
];
const COMMAND_LINES: &[&str] = &[
    "--nodes=1:5:general --scan-interval=15s --expander=priority,least-waste --max-nodes-total 9 --v=4",
    "--nodes 0:10:general --scale-down-unneeded-time=0m30s --scale-down-delay-after-add 10s --balance-similar-node-groups --scale-down-utilization-threshold=0.6 --max-drain-parallelism=2 --max-graceful-termination-sec=60",
];
const PRIORITIES: &[&str] = &[
    "10:\n  - .*\n50:\n  - ^gen[a-z]{1,4}$\n  - (?i)SPOT-\\d+\n",
    "{1: [general], -20: ['a|b2']}",
];
const TENANTS: &[&str] = &[
    "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {minAvailable: 50%,
  selector: {matchExpressions: [{key: app, operator: In, values: [web, v2]}]}}}",
    "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {
  metadata: {annotations: {karpenter.sh/do-not-disrupt: 'true'}}, spec: {nodeSelector: {tier: '2'},
  tolerations: [{key: a, operator: Equal, value: '1', tolerationSeconds: 30}], containers: [{name: c}],
  affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
  {matchExpressions: [{key: tier, operator: Lt, values: ['5']}]}]}}}}}}}",
];

/// Lints the manifests, and runs them with `rest` added to the scenario.
fn lint_and_run(manifests: &[&str], rest: &str) -> Accepted {
    lint(&Folder::with(&[("nodes.yaml", &manifests.join("\n---\n"))]))?;
    let scenario = format!("{CLUSTER}{rest}manifests: [{}]", manifests.join(", "));
    judge(run(Documents::from_yaml(&scenario)))
}

fn node_pool(spec: &str) -> String {
    format!(
        "{{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {{name: general}}, spec: {{{spec}}}}}"
    )
}

/// The Cluster Autoscaler's Deployment, whose flags are in `args` or in a shell's `command`.
fn deployment(flags: &str, key: &str) -> String {
    let words = match key {
        "args" => json!(Vec::from_iter(flags.split(' '))),
        _ => json!(["/bin/sh", "-c", format!("./cluster-autoscaler {flags}")]),
    };
    let image = "registry.k8s.io/autoscaling/cluster-autoscaler:v1.36.0";
    let pod = json!({"containers": [{"name": "main", "image": image, key: words}]});
    let (name, spec) = (json!({"name": "cluster-autoscaler"}), json!({"template": {"spec": pod}}));
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": name, "spec": spec})
        .to_string()
}

#[test]
fn node_pools() {
    fuzz(NODE_POOLS, &[TYPES], 20, |spec, rest| lint_and_run(&[&node_pool(spec)], rest));
}

#[test]
fn flags_of_the_cluster_autoscaler() {
    fuzz(COMMAND_LINES, &["args", "command"], 20, |flags, key| {
        lint_and_run(&[&deployment(flags, key)], GROUP)
    });
}

#[test]
fn priorities() {
    fuzz(PRIORITIES, &[COMMAND_LINES[0]], 20, |text, flags| {
        let map = json!({
            "apiVersion": "v1", "kind": "ConfigMap", "data": {"priorities": text},
            "metadata": {"name": "cluster-autoscaler-priority-expander"},
        });
        let scenario = format!("{CLUSTER}{GROUP}manifests: [{map}, {}]", deployment(flags, "args"));
        // The expander goes on without a ConfigMap that it can't read, and that is no acceptance.
        let compiled = Documents::from_yaml(&scenario).and_then(|it| it.compile());
        let is_read = compiled
            .is_ok_and(|(_, warnings)| warnings.iter().all(|it| !it.message.contains("ConfigMap")));
        Ok(judge(run(Documents::from_yaml(&scenario)))? && is_read)
    });
}

#[test]
fn budgets_and_constraints_of_pods() {
    let scalers = [node_pool(NODE_POOLS[1]), deployment(COMMAND_LINES[1], "args")];
    fuzz(TENANTS, &[TYPES, GROUP], 20, |tenant, rest| {
        lint_and_run(&[tenant, &scalers[usize::from(rest == GROUP)]], rest)
    });
}
