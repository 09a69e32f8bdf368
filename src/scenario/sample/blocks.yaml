# Every block of the schema, in each variant that has keys of its own, for the test in schema.rs.
duration: 1h
manifests:
  - {apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: web}, spec: {scaleTargetRef: {name: web}, triggers: &triggers [{type: external, metadata: {scalerAddress: scaler}}]}}
  - {apiVersion: keda.sh/v1alpha1, kind: ScaledJob, metadata: {name: timed}, spec: &job {jobTargetRef: {}, triggers: *triggers}}
  - {apiVersion: keda.sh/v1alpha1, kind: ScaledJob, metadata: {name: serving}, spec: *job}
  - {apiVersion: keda.sh/v1alpha1, kind: ScaledJob, metadata: {name: tasks}, spec: *job}
  - {apiVersion: core.hybridapp.io/v1alpha1, kind: PlacementRule, metadata: {name: rule}, spec: {advisors: [name: cost]}}
  - {apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: pool}, spec: {}}
signals:
  load: {sine: {min: 1, max: 2, period: 1h}, spikes: {for: 1m, height: 1}, bursts: {every: 9m, for: 1m, times: 2}, noise: {spread: 0.1}}
  others: {sum: [{base: 1}, {steps: {0s: 1}}, {ramp: {0s: 1}}, {product: [1]}, {file: trace.csv}, {file: trace.csv, rows: requests}]}
sources:
  scaler: {reads: load, feeds: [web, timed, serving, tasks], target: 1}
  histogram: {reads: single.latency, quantile: 0.9}
  gnocchi: {kind: gnocchi, reads: load}
workloads:
  web: {placement: rule, serves: {arrivals: load, perPod: 1}, startup: {min: 1s, max: 2s}, requests: {}, usage: {cpu: {}, containers: {app: {}}}}
  timed: {}
  serving: {serves: {arrivals: load, perPod: 1}}
  single: {serves: {arrivals: load, serviceTime: {exponential: {mean: 1s}}, queue: perPod, retries: {attempts: 1}}}
  ranged: {serves: {arrivals: load, serviceTime: {min: 1s, max: 2s}}}
  skewed: {serves: {requests: {file: trace.csv}, serviceTime: {median: 1s, p95: 2s}}}
  guarded: {disruptionBudget: {}, annotations: {}}
  tasks: {serves: {arrivals: load, serviceTime: 1s}}
nodeGroups: {general: {allocatable: {cpu: 4, memory: 1Gi}, boot: {median: 1s, p95: 2s}}, pool: {boot: 1s}}
instanceTypes: {small: {allocatable: {cpu: 4, memory: 1Gi}, pricePerHour: 1, spotPricePerHour: 1}}
clusters: {eu: {}}
advisors: {cost: {}}
faults: [{source: scaler, mode: timeout}, {source: scaler, mode: spike}, {controller: keda, mode: down}, {nodeGroup: general, mode: node-loss}, {nodeGroup: pool, mode: out-of-stock}, {nodeGroup: pool, mode: spot-interruption}, {cluster: eu, mode: lost}, {advisor: cost, mode: silent}, {workload: single, mode: kill}]
changes: [{at: 1m, workload: web, replicas: 1}, {at: 1m, workload: web, rollout: true}, {at: 1m, object: ScaledObject/web, patch: {}}]
controllers: {keda: {}, kubernetes: {}, hpa: {}, escalator: {}, clusterAutoscaler: {}, karpenter: {}, placement: {}}
expect: [always: load > 0, never: load < 0, eventually: load > 0, that: web.podHours > 0]
tune: {vary: {seed: {from: 1, to: 2}}, holdout: {}}
search: {faults: [source: scaler, controller: keda, nodeGroup: general, cluster: eu, advisor: cost, workload: web], load: {from: 1, to: 2}}
