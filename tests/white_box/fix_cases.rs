//! A case for each kind of warning whose fix has edits, in which every alternative has to work.

use super::fixes::{cures, follow_finding, is_cure, lint, run};
use crate::diagnostic::WarningKind;
use crate::scenario::Documents;

/// A scenario, and the object that a path with a leading dot leads into.
type Base = (&'static str, &'static str);

const WEB: Base = (
    r#"
duration: 12m
manifests:
  - apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {name: web, namespace: shop}
    spec:
      scaleTargetRef: {name: web}
      maxReplicaCount: 20
      fallback: {failureThreshold: 3, replicas: 15}
      triggers:
        - {type: prometheus, name: rps, metadata: {serverAddress: a, query: sum(q), threshold: "10"}}
signals: {load: 100}
sources: {prom: {reads: load, feeds: web}}
workloads: {web: {replicas: 10}}
"#,
    "ScaledObject/web/spec",
);
/// An HPA of an old version with a stray key, whose workload has a count and lacks a request.
const API: Base = (
    "
duration: 5m
manifests:
  - apiVersion: autoscaling/v2beta1
    kind: HorizontalPodAutoscaler
    metadata: {name: api}
    spec:
      scaleTargetRef: {kind: Deployment, name: api}
      minReplica: 2
      maxReplicas: 20
      metrics:
        - {type: External, external: {metricName: lag, targetValue: 70}}
        - {type: Resource, resource: {name: cpu, targetAverageUtilization: 60}}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: api}
    spec:
      replicas: 10
      template: {spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}, {name: proxy}]}}
signals: {lag: 100, cores: 1}
sources: {lag: {reads: lag, feeds: api}}
workloads: {api: {usage: {cpu: cores}}}
",
    "HorizontalPodAutoscaler/api/spec",
);
const JOBS: Base = (
    "
duration: 5m
manifests:
  - apiVersion: keda.sh/v1alpha1
    kind: ScaledJob
    metadata: {name: render}
    spec:
      jobTargetRef: {template: {}}
      maxReplicaCount: 10
      triggers: [{type: redis, metadata: {listLength: '1'}}]
signals: {waiting: 8}
sources: {redis: {reads: waiting, feeds: render}}
workloads: {render: {jobDuration: 10m}}
",
    "ScaledJob/render/spec",
);
/// Six pods on eight cores, within Escalator's 45% to 80%.
const NODES: Base = (
    "
duration: 20m
manifests: [scenarios/manifests/escalator.yaml]
nodeGroups: {general: {nodes: 2, allocatable: {cpu: 4, memory: 16Gi}, boot: 90s}}
workloads: {web: {nodeGroup: general, replicas: 6, requests: {cpu: 1}}}
",
    "Escalator/general/",
);
/// Six pods on two nodes of four cores, under the Cluster Autoscaler.
const GROUPS: Base = (
    "
duration: 70m
controllers: {clusterAutoscaler: {}}
nodeGroups: {general: {nodes: 2, cloudMin: 0, cloudMax: 20, allocatable: {cpu: 4, memory: 16Gi}, boot: 90s}}
workloads: {web: {nodeGroup: general, replicas: 6, startup: 1m, requests: {cpu: 1}}}
",
    "controllers.clusterAutoscaler",
);
/// Six pods on Karpenter's nodes of two or eight cores.
const POOL: Base = (
    "
duration: 70m
controllers: {karpenter: {}}
instanceTypes: {m5.large: {}, m5.2xlarge: {}}
manifests:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec: {template: {spec: {requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}]}}}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      replicas: 6
      template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
  - apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: {name: web}
    spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}
workloads: {web: {startup: 1m}}
",
    "NodePool/general/spec",
);
const FLEET: Base = (
    "
duration: 6m
manifests: [scenarios/manifests/placement-rule.yaml]
clusters: {eu-1: {labels: {region: eu}}, eu-2: {labels: {region: eu}}, us-1: {}}
workloads: {web: {placement: europe}}
",
    "PlacementRule/europe/spec",
);

/// Ten pods that take 2m to start, and are rolled out after 1m.
const ROLLED: Base = (
    "
duration: 15m
manifests:
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: web}
    spec:
      scaleTargetRef: {kind: Deployment, name: web}
      maxReplicas: 20
      behavior: {scaleDown: {stabilizationWindowSeconds: 0}}
      metrics: [{type: External, external: {metric: {name: rps}, target: {type: AverageValue, averageValue: 10}}}]
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec: {template: {spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
signals: {load: 100}
sources: {prom: {reads: load, feeds: web}}
workloads: {web: {replicas: 10, startup: 2m}}
changes: [{at: 1m, workload: web, rollout: true}]
",
    "HorizontalPodAutoscaler/web/spec",
);
/// Tasks of 3m, whose pods get 5s to stop.
const WORKER: Base = (
    "
duration: 15m
manifests:
  - apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {name: worker}
    spec: {scaleTargetRef: {name: worker}, cooldownPeriod: 30, triggers: [{type: redis, metadata: {listLength: '1'}}]}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: worker}
    spec: {template: {spec: {terminationGracePeriodSeconds: 5}}}
signals: {tasks: {steps: {0s: 0.1, 1m: 0}}}
sources: {redis: {reads: worker.backlog, feeds: worker}}
workloads: {worker: {serves: {arrivals: tasks, serviceTime: 3m}}}
",
    "ScaledObject/worker/spec",
);
/// A scale-up behind a release that never turns ready.
const STATEFUL: Base = (
    "
duration: 5m
manifests: [{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {replicas: 3}}]
changes: [{at: 1m, workload: db, rollout: true, neverReady: true}, {at: 2m, workload: db, replicas: 5}]
",
    "StatefulSet/db/spec",
);

/// Words that stand for settings in a case.
const SHORTHANDS: [(&str, &str); 20] = [
    ("QUERY", ".triggers[0].metadata.query"),
    ("BUDGET", "PodDisruptionBudget/web/spec"),
    (
        "OVERSIZED",
        "nodeGroups.general={nodes: {m5.2xlarge: 1}, boot: 1m}; Deployment/web/spec.replicas=1",
    ),
    ("GROWS", "changes=[{at: 2m, workload: web, replicas: 12}]"),
    (
        "SWINGS",
        "changes=[{at: 2m, workload: web, replicas: 14}, {at: 6m, workload: web, replicas: 6}, {at: 19m, workload: web, replicas: 14}, {at: 23m, workload: web, replicas: 6}, {at: 36m, workload: web, replicas: 14}, {at: 40m, workload: web, replicas: 6}, {at: 53m, workload: web, replicas: 14}]",
    ),
    ("ROLLING", "Deployment/web/spec.strategy.rollingUpdate"),
    ("ON_VALUE", ".metrics[0].external.target={type: Value, value: 100}"),
    (
        "ON_CPU",
        "sources={}; workloads.web.usage={cpu: load}; .metrics=[{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]",
    ),
    ("NEVER_READY", "changes[0].neverReady=true"),
    ("OUTAGE", "faults=[{source: prom, mode: error, at: 1m}]"),
    ("KEDA", "controllers.keda.version"),
    ("BEHAVIOR", ".advanced.horizontalPodAutoscalerConfig.behavior"),
    ("FORMULA", ".advanced.scalingModifiers"),
    (
        "CPU_AT_95",
        "sources={}; .metrics=[{type: Resource, resource: {name: cpu, targetAverageUtilization: 95}}]",
    ),
    ("CONTAINERS", "Deployment/api/spec.template.spec.containers"),
    ("TRIGGER", ".triggers[0]"),
    ("SERVES", "workloads.web.serves={arrivals: load, perPod: 15}"),
    ("AT_ZERO", "signals.load=0; workloads.web.replicas=0"),
    (
        "CRON",
        "{type: cron, metadata: {timezone: UTC, start: 0 7 * * *, end: 0 9 * * *, desiredReplicas: 6}}",
    ),
    (
        "GNOCCHI",
        "{type: openstack-metric, metadata: {metricsURL: u, metricID: i, aggregationMethod: mean, granularity: 300, threshold: 10}}",
    ),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum By {
    Lint,
    Run,
    Both,
}
use By::{Both, Lint, Run};

/// Each case has a warning's id, what raises it, and the settings that bring it about.
#[rustfmt::skip]
const CASES: &[(&str, By, Base, &str)] = &[
    ("formula-cannot-scale", Lint, WEB, ".minReplicaCount=3; FORMULA={formula: 'min(rps, 4)', target: 2}"),
    ("cannot-scale-up", Lint, WEB, "BEHAVIOR={scaleUp: {selectPolicy: Disabled}}"),
    ("cannot-scale-up", Lint, WEB, ".minReplicaCount=20"),
    ("cannot-scale-up", Lint, WEB, ".minReplicaCount=20; BEHAVIOR={scaleUp: {selectPolicy: Disabled}}"),
    ("cannot-scale-up", Lint, API, "CPU_AT_95; CONTAINERS=[{name: app, resources: {limits: {cpu: 1}}}]"),
    ("cannot-scale-up", Lint, API, "sources={}; .metrics=[{type: Resource, resource: {name: cpu, targetAverageValue: 950m}}]; CONTAINERS=[{name: app, resources: {limits: {cpu: 1}}}]"),
    ("little-headroom", Lint, API, "CPU_AT_95; CONTAINERS=[{name: app, resources: {requests: {cpu: 1}}}]"),
    ("empty-reads-as-zero", Both, WEB, "OUTAGE; faults[0].mode=empty"),
    ("empty-reads-as-zero", Run, WEB, "OUTAGE; faults[0].mode=empty; sources.prom.window=query; QUERY=sum(q) or vector(0)"),
    ("default-hides-no-data", Lint, WEB, "QUERY=sum(q) or on() vector(0); .triggers[0].metadata.ignoreNullValues=false"),
    ("several-series", Lint, WEB, "QUERY=sum by (tenant) (pending{path='/a: #b'})"),
    ("several-series", Lint, WEB, "QUERY=sum by (app) (pending{app='a'}) or vector(0)"),
    ("several-series", Lint, WEB, "QUERY=requests_waiting or vector(0)"),
    ("several-series", Both, WEB, "sources.prom.window=query; QUERY=sum by (tenant) (pending) or vector(800)"),
    ("default-hides-no-data", Lint, WEB, "QUERY=sum(q{app='web'}) or vector(0); .triggers[0].metadata.ignoreNullValues=false"),
    ("window-too-short", Both, WEB, "QUERY=sum(rate(q[15s])); sources.prom.window=query"),
    ("average-target-divides", Lint, WEB, "QUERY=sum(q) / count(up{job='web'})"),
    ("work-waits-at-zero", Both, WEB, "QUERY=sum(q{app='web'}); sources.prom.window=query"),
    ("rate-reads-low", Run, WEB, "OUTAGE; faults[0].mode=down; faults[0].for=6m; sources.prom.window=1m; .fallback=null; .minReplicaCount=1"),
    ("rate-reads-low", Run, WEB, "OUTAGE; faults[0].mode=unscraped; faults[0].for=2m; sources.prom.window=1m; BEHAVIOR={scaleDown: {stabilizationWindowSeconds: 60}}"),
    ("formula-hides-failure", Both, WEB, "OUTAGE; .fallback=null; .triggers[1]=CRON; .triggers[1].name=day; FORMULA={formula: 'rps + day', target: 10}; KEDA=2.13"),
    ("formula-drops-trigger", Both, WEB, "FORMULA={formula: rps, target: 10}; .triggers[1]={type: cpu, metricType: AverageValue, metadata: {value: 1, containerName: app}}; workloads.web.usage={cpu: load}"),
    ("idle-cron-reads-one", Lint, WEB, ".triggers[1]=CRON; .triggers[1].name=day; FORMULA={formula: 'day > 0 ? day : rps', target: 1}; KEDA=2.17"),
    ("target-rounded", Both, WEB, "TRIGGER=GNOCCHI; TRIGGER.metadata.granularity=60; TRIGGER.metadata.threshold=0.7; sources.prom.kind=gnocchi; .fallback=null; KEDA=2.17"),
    ("fallback-did-not-start", Both, WEB, "OUTAGE; faults[0].mode=down; TRIGGER={type: redis, metadata: {listLength: 10}}"),
    ("gnocchi-window-ahead", Both, WEB, "TRIGGER=GNOCCHI; sources.prom.kind=gnocchi; KEDA=2.19"),
    ("outage-scales-to-zero", Both, WEB, "OUTAGE; .fallback.replicas=0; .cooldownPeriod=10"),
    ("outage-scales-to-zero", Both, WEB, "OUTAGE; .fallback=null; KEDA=2.4"),
    ("fallback-shrinks-fleet", Both, WEB, "OUTAGE; .fallback.replicas=4"),
    ("fallback-shrinks-fleet", Both, WEB, "OUTAGE; .fallback.replicas=4; KEDA=2.16"),
    ("fallback-shrinks-fleet", Both, WEB, "OUTAGE; .fallback.replicas=4; .triggers[1]=CRON"),
    ("fallback-shrinks-fleet", Both, WEB, "OUTAGE; .fallback={failureThreshold: 3, replicas: 4, behavior: currentReplicasIfLower}"),
    ("fallback-did-not-start", Both, WEB, "OUTAGE; AT_ZERO; KEDA=2.18"),
    ("fallback-did-not-start", Both, WEB, "OUTAGE; AT_ZERO; TRIGGER.metricType=Value"),
    ("fallback-did-not-start", Run, WEB, "OUTAGE; faults[0].for=20s"),
    ("fallback-disabled", Both, WEB, "FORMULA={formula: rps, target: 10.5, activationTarget: 1}"),
    ("fallback-disabled", Both, WEB, "TRIGGER.metricType=Value; KEDA=2.16"),
    ("fallback-disabled", Both, WEB, ".fallback.failureThreshold=-1; KEDA=2.19"),
    ("fallback-skips-threshold", Both, WEB, "OUTAGE; KEDA=2.16"),
    ("fallback-misses-count", Both, WEB, "OUTAGE; .fallback.replicas=30"),
    ("fallback-misses-count", Both, WEB, "OUTAGE; TRIGGER.metadata.threshold=2.5; signals.load=25; KEDA=2.17"),
    ("fallback-misses-count", Both, WEB, "OUTAGE; FORMULA={formula: rps, target: 5}; signals.load=20; .maxReplicaCount=40; KEDA=2.12"),
    ("fallback-flaps", Both, WEB, "OUTAGE; TRIGGER.useCachedMetrics=true; .minReplicaCount=1; .pollingInterval=20"),
    ("no-fallback", Both, WEB, "OUTAGE; .fallback=null"),
    ("no-fallback", Both, WEB, "OUTAGE; .fallback=null; KEDA=2.16"),
    ("no-fallback", Both, WEB, "OUTAGE; .fallback=null; KEDA=2.18"),
    ("jobs-deleted", Run, JOBS, "changes=[{at: 1m, object: ScaledJob/render, set: {spec.pollingInterval: 10}}]"),
    ("minimum-holds-jobs", Run, JOBS, ".minReplicaCount=2; workloads.render.jobDuration=20s"),
    ("jobs-pass-maximum", Both, JOBS, ".scalingStrategy={strategy: custom, customScalingRunningJobPercentage: 0.5}"),
    ("jobs-counted-twice", Lint, JOBS, ""),
    ("strategy-ignored", Both, JOBS, ".scalingStrategy={strategy: custom, customScalingRunningJobPercentage: 50%}; KEDA=2.19"),
    ("value-target-compounds", Both, API, ""),
    ("value-target-compounds", Both, WEB, "TRIGGER.metricType=Value; signals.load=15"),
    ("average-target-divides", Lint, API, ".metrics[0].external={metricName: p99_latency, targetAverageValue: 70}"),
    ("zero-stops-work", Lint, WEB, "TRIGGER={type: aws-sqs-queue, metadata: {queueLength: 10, scaleOnInFlight: false}}"),
    ("work-waits-at-zero", Both, WEB, "SERVES; TRIGGER.metadata.activationThreshold=200; workloads.web.replicas=0"),
    ("placement-stalled", Both, FLEET, ".replicas=0"),
    ("placement-stalled", Lint, FLEET, ".advisors=[{name: Alphabet}]"),
    ("no-candidates", Lint, FLEET, ".targets=[{name: eu-1, namespace: a}]"),
    ("no-candidates", Run, FLEET, ".deployerType=vm"),
    ("orders-twice", Both, NODES, "workloads.web.replicas=10; .scale_up_cool_down_period=30s"),
    ("lock-holds-pods", Run, NODES, "workloads.web.replicas=10; changes=[{at: 150s, workload: web, replicas: 17}]"),
    ("pending-ignored", Both, NODES, ".scale_up_threshold_percent=90; workloads.web={nodeGroup: general, replicas: 3, requests: {cpu: 2100m}}"),
    ("below-min-nodes", Run, NODES, ".min_nodes=3"),
    ("not-wired", Run, NODES, "workloads.web.nodeGroup=null"),
    ("missing-request", Both, API, ""),
    ("missing-request", Run, NODES, "workloads.web.requests=null"),
    ("idle-count-above-zero", Both, WEB, ".minReplicaCount=2; .idleReplicaCount=1"),
    ("replicas-pinned", Lint, API, ""),
    ("advice-ignored", Both, FLEET, ".advisors=[{name: veto, type: Predicate}]"),
    ("advice-ignored", Both, FLEET, ".advisors=[{name: veto, type: predicate, rules: {resources: [{name: eu-1, namespace: a}]}}]"),
    ("dry-mode", Both, NODES, ".dry_mode=true"),
    ("webhook-would-refuse", Both, WEB, ".fallback.behavior=scalingModifiers"),
    ("unknown-field", Both, API, ""),
    ("not-modelled", Run, NODES, "changes=[{at: 1m, object: Escalator/general, set: {min_nodes: 2}}]"),
    ("expectation-cannot-fail", Run, WEB, "SERVES; expect=[{always: web.utilization < 80}]"),
    ("after-the-end", Run, WEB, "OUTAGE; faults[0].at=15m; .fallback.replicas=10"),
    ("needs-feature-gate", Run, WEB, "BEHAVIOR={scaleUp: {tolerance: 0.05}}"),
    ("zero-at-first-poll", Run, WEB, "signals.load=0"),
    ("zero-at-first-poll", Run, WEB, "signals.load=0; KEDA=2.12"),
    ("cooldown-cuts-policy", Lint, WEB, "BEHAVIOR={scaleDown: {stabilizationWindowSeconds: 900}}"),
    ("cooldown-ignored", Lint, WEB, ".minReplicaCount=1; .cooldownPeriod=60"),
    ("polling-ignored", Lint, WEB, ".minReplicaCount=1; .pollingInterval=60"),
    ("default-maximum", Lint, WEB, ".maxReplicaCount=null"),
    ("at-ceiling", Run, WEB, "signals.load=250"),
    ("at-ceiling", Run, JOBS, "signals.waiting=25"),
    ("at-ceiling", Lint, WEB, ".triggers[1]=CRON; .maxReplicaCount=5; .fallback.replicas=5"),
    ("idle-past-partitions", Run, WEB, "SERVES; TRIGGER={type: kafka, metadata: {lagThreshold: 10}}; workloads.web.serves.partitions=5; workloads.web.replicas=5; signals.load=59"),
    ("held-at-partitions", Run, WEB, "SERVES; TRIGGER={type: kafka, metadata: {lagThreshold: 100}}; sources.prom.reads=web.backlog; workloads.web.serves.partitions=5; workloads.web.replicas=5"),
    ("flapping", Run, WEB, "SERVES; sources.prom.reads=web.backlog; AT_ZERO; signals.load=0.1; duration=1h"),
    ("overshoot", Run, WEB, "SERVES; sources.prom={reads: web.backlog, feeds: web, delay: 30s}; signals.load={steps: {0s: 10, 1m: 40}}; workloads.web.replicas=1; workloads.web.startup=1m; .minReplicaCount=1"),
    ("stuck-in-tolerance", Run, WEB, "SERVES; signals.load=105; workloads.web.serves.perPod=10; BEHAVIOR={scaleUp: {tolerance: 0.1}}"),
    ("stuck-on-memory", Run, WEB, "sources={}; .fallback=null; .minReplicaCount=1; TRIGGER={type: memory, metricType: AverageValue, metadata: {value: 100Mi}}; workloads.web.usage.memory={base: 95Mi}"),
    ("node-ceiling", Run, NODES, "workloads.web.replicas=10; .max_nodes=3; nodeGroups.general.cloudMax=9"),
    ("node-ceiling", Run, NODES, "workloads.web.replicas=10; .max_nodes=3"),
    ("near-miss-target", Both, API, ".scaleTargetRef.name=apj; Deployment/api/spec.template.spec.containers[1].resources={requests: {cpu: 1}}; workloads.apj={requests: {cpu: 1}, usage: {cpu: cores}}"),
    ("taint-flaps", Run, NODES, "workloads.web.replicas=7; workloads.web.requests.cpu=500m"),
    ("taint-flaps", Lint, NODES, ".taint_upper_capacity_threshold_percent=70"),
    ("nodes-never-removed", Lint, NODES, ".slow_node_removal_rate=-1"),
    ("node-not-rotated", Run, NODES, ".min_nodes=2; .max_node_age=10m"),
    ("node-not-rotated", Lint, NODES, ".min_nodes=0; .max_node_age=10m"),
    ("weights-skipped", Both, FLEET, ".decisionWeight=500; faults=[{cluster: eu-1, mode: lost, at: 70s, for: 2m}]; controllers.placement.resync=1m"),
    ("shrinks-in-overload", Run, WEB, "TRIGGER.metricType=Value; signals.load={steps: {0s: 20, 20s: 12}}; workloads.web.startup=5m; BEHAVIOR={scaleDown: {stabilizationWindowSeconds: 0}}"),
    ("shrinks-in-overload", Both, ROLLED, "ON_VALUE; signals.load={steps: {0s: 100, 1m: 112}}"),
    ("shrinks-in-overload", Both, ROLLED, "ON_VALUE; signals.load={steps: {0s: 100, 1m: 112}}; Deployment/web/spec.strategy={type: Recreate}"),
    ("replicas-pinned", Run, ROLLED, "changes[0].replicas=3"),
    ("grace-cuts-work", Both, WORKER, ""),
    ("grace-cuts-work", Run, WORKER, "workloads.worker.gracePeriod=20s"),
    ("rollout-hides-load", Both, ROLLED, "ON_CPU; signals.load={steps: {0s: 5, 70s: 6.5}}; ROLLING={maxSurge: 50%, maxUnavailable: 0}"),
    ("rollout-raises-count", Both, ROLLED, "ROLLING={maxSurge: 1, maxUnavailable: 0}"),
    ("rollout-raises-count", Run, ROLLED, "signals.load=105"),
    ("rollout-raises-count", Both, ROLLED, "ON_VALUE; signals.load={steps: {0s: 100, 190s: 112, 200s: 100}}; Deployment/web/spec.minReadySeconds=60; ROLLING={maxUnavailable: 0}"),
    ("scale-down-in-rollout", Run, ROLLED, "signals.load={steps: {0s: 100, 80s: 40}}"),
    ("stuck-release-takes-pods", Run, ROLLED, "signals.load={steps: {0s: 100, 3m: 190}}; NEVER_READY"),
    ("stateful-set-stuck", Run, STATEFUL, ""),
    ("drain-takes-offline", Both, POOL, "OVERSIZED; BUDGET.maxUnavailable=1"),
    ("drain-takes-offline", Run, GROUPS, "workloads.web.replicas=1; workloads.worker={nodeGroup: general, requests: {cpu: 2500m}}"),
    ("stock-out", Both, POOL, "GROWS; .template.spec.requirements[0].values=[spot]; faults=[{nodeGroup: general, mode: out-of-stock, capacityTypes: [spot], at: 1m, for: 20m}]"),
    ("back-off-holds-pods", Run, GROUPS, "GROWS; faults=[{nodeGroup: general, mode: out-of-stock, at: 1m, for: 20m}]"),
    ("boot-too-slow", Run, GROUPS, "GROWS; nodeGroups.general.boot=6m; .max-node-provision-time=5m"),
    ("group-unhealthy", Run, GROUPS, "nodeGroups.general.nodes=8; workloads.web.replicas=32; faults=[{nodeGroup: general, mode: node-loss, nodes: 5, at: 5m}]"),
    ("nodes-expire-together", Run, POOL, "Deployment/web/spec.replicas=20; .template.spec.expireAfter=30m"),
    ("node-ceiling", Both, POOL, ".limits={cpu: 4}"),
    ("node-ceiling", Run, GROUPS, "GROWS; nodeGroups.general.cloudMax=2"),
    ("node-ceiling", Run, GROUPS, "GROWS; .max-nodes-total=2"),
    ("node-pinned", Both, POOL, "OVERSIZED; BUDGET.maxUnavailable=null; BUDGET.minAvailable=1"),
    ("node-pinned", Both, POOL, "OVERSIZED; Deployment/web/spec.replicas=2; Deployment/web/spec.template.spec.containers[0].resources.requests.cpu=500m; BUDGET.maxUnavailable=0"),
    ("node-churn", Both, POOL, "SWINGS"),
    ("budget-gap", Lint, POOL, ".disruption={consolidateAfter: 5m, budgets: [{nodes: '1', reasons: [Empty]}]}"),
    ("nodes-never-removed", Lint, POOL, ".disruption={consolidateAfter: 5m, budgets: [{nodes: '0'}, {nodes: 10%}]}"),
    ("nodes-never-removed", Run, GROUPS, "nodeGroups.general.overhead={cpu: 2100m}; workloads.web.replicas=1"),
    ("below-min-nodes", Run, GROUPS, "nodeGroups.general.cloudMin=4"),
    ("drain-given-up", Run, GROUPS, "workloads.web={nodeGroup: general, replicas: 8, startup: 1m, requests: {cpu: 200m}, disruptionBudget: {maxUnavailable: 1}}"),
    ("scale-down-held", Run, GROUPS, "nodeGroups.other={nodes: 1, cloudMin: 0, cloudMax: 20, allocatable: {cpu: 1, memory: 4Gi}, boot: 90s}; workloads.web.replicas=0; workloads.jobs={nodeGroup: other, requests: {cpu: 1}}; changes=[{at: 5m, workload: jobs, replicas: 2}, {at: 14m, workload: jobs, replicas: 3}, {at: 23m, workload: jobs, replicas: 4}, {at: 32m, workload: jobs, replicas: 5}, {at: 41m, workload: jobs, replicas: 6}]"),
    ("not-balanced", Run, GROUPS, "GROWS; .balance-similar-node-groups=true; nodeGroups.general.labels={pool: a}; nodeGroups.other={nodes: 0, cloudMin: 0, cloudMax: 20, allocatable: {cpu: 4, memory: 16Gi}, boot: 90s, labels: {pool: b}}; workloads.web.nodeGroup=[general, other]"),
    ("climbs-on-old-peak", Run, WEB, "OUTAGE; faults[0].mode=spike; faults[0].for=10s; .maxReplicaCount=99"),
    ("policy-forgets-events", Run, WEB, "BEHAVIOR={scaleDown: {stabilizationWindowSeconds: 0, policies: [{type: Pods, value: 1, periodSeconds: 600}]}}; signals.load={steps: {0s: 130, 1m: 160, 2m: 20}}"),
];

/// The kinds whose fix is no edit, or only limits the harm, or which need files to be raised.
const WITHOUT_A_CASE: &[&str] = &[
    "invalid",
    "cannot-work",
    "unknown-trigger",
    "change-not-simulated",
    "hides-manifest",
    "not-swapped",
    "lost-cluster-unnoticed",
    "two-autoscalers",
    "duplicate-object",
    "trace-may-be-misread",
    "trace-gap",
    "trace-runs-out",
    "time-without-zone",
    "busy-node-deleted",
    "scale-down-blocked",
    "release-stuck",
    "rollout-blocks-scale-down",
    "quantile-capped",
    "karpenter-stalled",
    "command-forgotten",
    "settled-by-chance",
];

fn documents((scenario, object): Base, settings: &str) -> Documents {
    let mut documents = Documents::from_yaml(scenario).unwrap();
    let spelt_out = SHORTHANDS
        .iter()
        .fold(settings.to_owned(), |text, (short, long)| text.replace(short, long));
    for (path, value) in spelt_out.split("; ").filter_map(|setting| setting.split_once('=')) {
        let object = if path.starts_with('.') { object } else { "" };
        documents.set(&format!("{object}{path}").replace("/.", "/"), value).unwrap();
    }
    documents
}

#[test]
fn every_kind_has_a_case_or_is_known_to_have_none() {
    for (id, _) in WarningKind::NAMED {
        assert_ne!(CASES.iter().any(|case| case.0 == *id), WITHOUT_A_CASE.contains(id), "{id}");
    }
}

#[test]
fn the_edits_of_lint_remove_its_findings() {
    for &(id, _, base, settings) in CASES.iter().filter(|case| case.1 != Run) {
        let documents = documents(base, settings);
        let index = lint(&documents).iter().position(|finding| finding.warning.id() == id);
        let index = index.unwrap_or_else(|| panic!("no {id} with `{settings}`"));
        follow_finding(&documents, index).unwrap();
    }
}

#[test]
fn every_alternative_removes_the_warning_of_a_run() {
    for &(id, _, base, settings) in CASES.iter().filter(|case| case.1 != Lint) {
        let documents = documents(base, settings);
        let before = run(&documents).unwrap();
        let warning = before.iter().find(|warning| warning.id() == id);
        let warning = warning.unwrap_or_else(|| panic!("no {id} with `{settings}`"));
        let alternatives = warning.fix.alternatives.iter();
        let mut with_edits = alternatives.filter(|each| !each.edits.is_empty()).peekable();
        assert!(with_edits.peek().is_some(), "no edits: {warning:#?}");
        for alternative in with_edits.filter(|each| is_cure(each)) {
            assert!(cures(&documents, &before, warning, alternative), "{id}: {alternative:#?}");
        }
    }
}
