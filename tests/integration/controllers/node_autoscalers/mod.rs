//! The rules of the Cluster Autoscaler 1.36 and Karpenter 1.14 that no recording decides. Each
//! expected value follows from upstream's rule.

mod chance;
mod consolidation;
mod provisioning;
mod reasons;
mod scale_down;
mod scale_up;

use dryscale::Run;

use crate::harness::{Settings, run};

/// Three empty groups of the Cluster Autoscaler. Its loops run every 10 seconds, so a node that is
/// unneeded from the start is due at 70s.
const GROUPS: &str = "
duration: 10m
controllers: {clusterAutoscaler: {scale-down-unneeded-time: 1m}}
nodeGroups:
  a: &group {nodes: 0, cloudMin: 0, cloudMax: 20, allocatable: {cpu: 4, memory: 8Gi}, boot: 1m}
  b: *group
  c: *group
";

/// Three empty NodePools of on-demand nodes. One registers 31 seconds after its pods turn pending.
const POOLS: &str = "
duration: 10m
instanceTypes:
  small: {allocatable: {cpu: 4, memory: 8Gi}, pricePerHour: 1}
  large: {allocatable: {cpu: 16, memory: 32Gi}, pricePerHour: 4}
manifests:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: a}
    spec: &pool {template: {spec: {requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}]}}}
  - {apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: b}, spec: *pool}
  - {apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: c}, spec: *pool}
nodeGroups: {a: {boot: 30s}, b: {boot: 30s}, c: {boot: 30s}}
";

const SPOT_IS_ALLOWED: (&str, &str) =
    ("NodePool/a/spec.template.spec.requirements[0].values", "[spot, on-demand]");

/// A large node in the pool `a`, whose one pod would fit on a small one.
const OVERSIZED: [(&str, &str); 2] =
    [("nodeGroups.a.nodes", "{large: 1}"), ("workloads.web", "{nodeGroup: a, requests: {cpu: 3}}")];

/// Runs `GROUPS` with these flags of the Cluster Autoscaler.
#[track_caller]
fn run_groups(flags: Settings, settings: Settings) -> Run {
    let path = |flag| format!("controllers.clusterAutoscaler.{flag}");
    let flags = Vec::from_iter(flags.iter().map(|(flag, value)| (path(flag), *value)));
    let flags = flags.iter().map(|(path, value)| (path.as_str(), *value));
    run(GROUPS, &Vec::from_iter(flags.chain(settings.iter().copied())))
}

/// Runs `GROUPS` with one node in each group. That of `c` can't be removed, and is full for the first
/// seconds. So pods start on the other nodes, and then have somewhere to go.
#[track_caller]
fn run_with_refuge(flags: Settings, settings: Settings) -> Run {
    let refuge = [
        ("nodeGroups.a.nodes", "1"),
        ("nodeGroups.b.nodes", "1"),
        ("nodeGroups.c", "{nodes: 1, allocatable: {cpu: 16, memory: 32Gi}}"),
        ("workloads.blocker", "{nodeGroup: c, requests: {cpu: 16}}"),
        ("changes", "[{at: 3s, workload: blocker, replicas: 0}]"),
    ];
    run_groups(flags, &[&refuge, settings].concat())
}

#[track_caller]
fn run_pools(settings: Settings) -> Run {
    run(POOLS, settings)
}

/// A workload whose one pod may run in `pool`, and that Karpenter may not disrupt.
fn pinned_to(pool: &str) -> String {
    let annotations = "{karpenter.sh/do-not-disrupt: 'true'}";
    format!("{{nodeGroup: {pool}, requests: {{cpu: 1}}, annotations: {annotations}}}")
}
