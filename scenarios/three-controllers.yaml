# Each copy of the service has the same HPA and the same traffic. The two groups have the nodes and the
# price of an m6i.xlarge, and Karpenter picks among the smaller sizes of that family.
description: >-
  The same day under Escalator, the Cluster Autoscaler and Karpenter, with the cost and the waits of each.
  A flash sale at 15:00 needs new nodes at once.
duration: 24h
start: 2026-01-05T00:00:00Z

controllers:
  clusterAutoscaler: {}
  karpenter: {}

manifests:
  - node_groups:
      - name: escalator
        label_key: pool
        label_value: escalator
        cloud_provider_group_name: escalator
        min_nodes: 1
        max_nodes: 30
        taint_lower_capacity_threshold_percent: 30
        taint_upper_capacity_threshold_percent: 50
        scale_up_threshold_percent: 70
        slow_node_removal_rate: 1
        fast_node_removal_rate: 2
        scale_up_cool_down_period: 2m
        soft_delete_grace_period: 2m
        hard_delete_grace_period: 30m
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: karpenter}
    spec:
      template:
        spec:
          requirements:
            - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
            - {key: node.kubernetes.io/instance-type, operator: In, values: [m6i.large, m6i.xlarge]}
      disruption: {consolidateAfter: 10m}
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: web-escalator}
    spec: &autoscaler
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web-escalator}
      minReplicas: 4
      maxReplicas: 80
      metrics:
        - type: External
          external: {metric: {name: requests-a-second}, target: {type: AverageValue, averageValue: "20"}}
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: web-autoscaler}
    spec: {<<: *autoscaler, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web-autoscaler}}
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: web-karpenter}
    spec: {<<: *autoscaler, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web-karpenter}}

signals:
  traffic:                                 # requests per second
    sine: {min: 150, max: 650, period: 24h}
    spikes: {at: 15h, for: 40m, height: 450}

sources:
  gateway: {reads: traffic, feeds: [web-escalator, web-autoscaler, web-karpenter]}

nodeGroups:
  escalator: &group
    nodes: 3
    allocatable: {cpu: 3920m, memory: 14Gi}
    boot: 90s
    pricePerHour: 0.192
  autoscaler: {<<: *group, nodes: 2, cloudMin: 1, cloudMax: 30}
  karpenter: {nodes: auto, boot: 90s}

workloads:
  web-escalator: &web
    nodeGroup: escalator
    replicas: 8
    requests: {cpu: 900m, memory: 2Gi}
    startup: 20s
    disruptionBudget: {maxUnavailable: 1}
    serves: {arrivals: traffic, perPod: 28}
  web-autoscaler: {<<: *web, nodeGroup: autoscaler}
  web-karpenter: {<<: *web, nodeGroup: karpenter}

expect:
  - {that: karpenter.cost < autoscaler.cost, name: Karpenter packs the tightest}
  - {that: autoscaler.cost < escalator.cost, name: Escalator pays for spare room}
  - {that: web-escalator.waitMax < web-karpenter.waitMax, name: which shortens the wait in the sale}
