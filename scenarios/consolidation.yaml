# Karpenter waits for the new node, and never for the new pods. `checkout-cured` has a
# PodDisruptionBudget, so each eviction waits until the last one's successor is ready.
description: >-
  After the rush, Karpenter swaps a large node for a smaller one, and evicts all the pods on it at once.
  The cured twin has a PodDisruptionBudget.
duration: 50m

controllers:
  karpenter: {}

manifests:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec: &pool
      template:
        spec:
          requirements:
            - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
            - {key: karpenter.k8s.aws/instance-family, operator: In, values: [m6i]}
      disruption: {consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: 1m}
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: cured}
    spec: *pool
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: checkout}
    spec: &autoscaler
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: checkout}
      minReplicas: 2
      maxReplicas: 20
      metrics:
        - type: External
          external: {metric: {name: requests-a-second}, target: {type: AverageValue, averageValue: "10"}}
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: checkout-cured}
    spec:
      <<: *autoscaler
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: checkout-cured}
  - apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: {name: checkout-cured}
    spec:
      maxUnavailable: 1
      selector: {matchLabels: {app: checkout-cured}}

signals:
  traffic:                                 # requests per second
    ramp: {10m: 120, 20m: 50}

sources:
  gateway: {reads: traffic, feeds: [checkout, checkout-cured]}

nodeGroups:
  general: &nodes {nodes: auto, boot: 60s, overhead: {cpu: 200m, memory: 300Mi}}
  cured: *nodes

workloads:
  checkout: &checkout
    nodeGroup: general
    replicas: 12
    requests: {cpu: 1, memory: 2Gi}
    startup: 45s
    serves: {arrivals: traffic, perPod: 15, timeout: 5s}
  checkout-cured: {<<: *checkout, nodeGroup: cured}

expect:
  - {eventually: checkout.ready == 0, name: one drain takes every pod}
  - {that: checkout.dropped > 1500, name: and requests time out}
  - {that: checkout-cured.dropped == 0, name: with a budget none is dropped}
  - {that: cured.cost < 0.6, name: and the node still shrinks}
