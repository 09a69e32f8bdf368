//! A day of many workloads, whose nodes one of the three node autoscalers adds and removes.

use std::fmt::Write;

#[derive(Clone, Copy)]
pub(crate) enum Controller {
    ClusterAutoscaler,
    Karpenter,
    Escalator,
}

pub(crate) struct Cluster {
    pub(crate) name: &'static str,
    pub(crate) controller: Controller,
    pub(crate) workloads: u64,
    /// Times the load, and so the pods and nodes, of each workload.
    pub(crate) size: u64,
    /// Whether the load never changes, so that no loop has anything to do.
    pub(crate) is_idle: bool,
}

/// A hundred workloads of 5 to 25 pods, which need nearly 200 nodes of 8 CPUs at the peak.
const DAY: Cluster = Cluster {
    name: "cluster-autoscaler/200-nodes",
    controller: Controller::ClusterAutoscaler,
    workloads: 100,
    size: 1,
    is_idle: false,
};
const KARPENTER: Cluster =
    Cluster { name: "karpenter/200-nodes", controller: Controller::Karpenter, ..DAY };
const ESCALATOR: Cluster =
    Cluster { name: "escalator/1500-nodes", controller: Controller::Escalator, size: 7, ..DAY };

pub(crate) const CLUSTERS: [Cluster; 8] = [
    DAY,
    Cluster { name: "cluster-autoscaler/2000-nodes", workloads: 1_000, ..DAY },
    Cluster { name: "cluster-autoscaler/idle", is_idle: true, ..DAY },
    KARPENTER,
    Cluster { name: "karpenter/2000-nodes", workloads: 1_000, ..KARPENTER },
    Cluster { name: "karpenter/idle", is_idle: true, ..KARPENTER },
    ESCALATOR,
    Cluster { name: "escalator/15000-nodes", size: 70, ..ESCALATOR },
];

const NODE: &str = "allocatable: {cpu: 8, memory: 32Gi}, boot: 90s";
const NODE_POOL: &str = "{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: general}, spec: {template: {spec: {requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}, {key: karpenter.k8s.aws/instance-cpu, operator: In, values: ['8', '16']}]}}}}";

impl Cluster {
    pub(crate) fn yaml(&self) -> String {
        let Self { workloads, size, .. } = *self;
        let [mut manifests, mut signals, mut sources, mut entries] = [const { String::new() }; 4];
        let (least, most) = (if self.is_idle { 1_500 } else { 300 } * size, 1_500 * size);
        for number in 0..workloads {
            let (name, millicores) =
                (format!("web-{number}"), [250, 500, 750, 1_000][number as usize % 4]);
            _ = writeln!(manifests, "  - {}", crate::hpa(&name, 100 * size));
            // Each workload has its peak at another time, so that some pod comes or goes in most loops.
            let period = 86_400 - number * 37 % 7_200;
            _ = writeln!(
                signals,
                "  {name}-load: {{sine: {{min: {least}, max: {most}, period: {period}s}}}}"
            );
            _ = writeln!(sources, "  for-{name}: {{reads: {name}-load, feeds: [{name}]}}");
            _ = writeln!(
                entries,
                "  {name}: {{replicas: {}, startup: 20s, nodeGroup: general, requests: {{cpu: {millicores}m, memory: 1Gi}}}}",
                least / 60
            );
        }
        let nodes = workloads * least / 60 / 12;
        let (controllers, group) = match self.controller {
            Controller::ClusterAutoscaler => (
                "{clusterAutoscaler: {}}",
                format!("nodes: {nodes}, cloudMin: 1, cloudMax: 5000, {NODE}"),
            ),
            Controller::Karpenter => {
                _ = writeln!(manifests, "  - {NODE_POOL}");
                ("{karpenter: {}}", "nodes: auto, boot: 90s".to_owned())
            }
            Controller::Escalator => {
                _ = writeln!(manifests, "  - {}", crate::escalator(1, 20_000));
                ("{}", format!("nodes: {nodes}, {NODE}"))
            }
        };
        format!(
            "duration: 1d\ncontrollers: {controllers}\nsignals:\n{signals}nodeGroups: {{general: {{{group}}}}}\nmanifests:\n{manifests}sources:\n{sources}workloads:\n{entries}expect: [always: general.nodes > 0]\n"
        )
    }
}
