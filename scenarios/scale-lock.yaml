# The lock is only a timer. To wait out a slow cloud instead, run it with:
#   --set Escalator/general/scale_up_cool_down_period=15m
description: The cloud runs out of capacity for longer than the scale lock holds, so Escalator orders the same nodes again.
duration: 70m

manifests:
  - manifests/escalator.yaml

nodeGroups:
  general:
    nodes: 3
    allocatable: {cpu: 4, memory: 16Gi}
    overhead: {cpu: 200m, memory: 300Mi}   # the DaemonSets on each node
    boot: {min: 70s, max: 130s}
    pricePerHour: 0.19

workloads:
  builds:
    kind: Deployment
    nodeGroup: general
    replicas: 8
    requests: {cpu: 900m, memory: 2Gi}
    startup: {median: 20s, p95: 45s}

changes:
  - {at: 5m30s, workload: builds, replicas: 18}
  - {at: 45m30s, workload: builds, replicas: 6}

faults:
  - {nodeGroup: general, mode: no-capacity, at: 4m30s, for: 10m}
