# The pool `spot` may launch nothing else. `flexible` also allows on-demand nodes, which Karpenter
# takes only while spot is out of stock, and gives up again afterwards.
description: >-
  The cloud takes spot nodes back, and has no more for half an hour, while a queue keeps filling.
  The cured twin's NodePool may fall back to on-demand.
duration: 90m

controllers:
  karpenter: {}

manifests:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: spot}
    spec:
      template:
        spec:
          requirements:
            - {key: karpenter.sh/capacity-type, operator: In, values: [spot]}
            - &types {key: node.kubernetes.io/instance-type, operator: In, values: [c6i.xlarge, m6i.xlarge]}
      disruption: &disruption {consolidateAfter: 5m}
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: flexible}
    spec:
      template:
        spec:
          requirements:
            - {key: karpenter.sh/capacity-type, operator: In, values: [spot, on-demand]}
            - *types
      disruption: *disruption
  - apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {name: encoder}
    spec: &scaler
      scaleTargetRef: {name: encoder}
      minReplicaCount: 2
      maxReplicaCount: 24
      triggers:
        - type: prometheus
          metadata: {serverAddress: "http://prometheus:9090", query: "sum(rate(uploads_total[1m]))", threshold: "1"}
  - apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {name: encoder-cured}
    spec: {<<: *scaler, scaleTargetRef: {name: encoder-cured}}

signals:
  uploads:                                 # videos per second
    ramp: {20m: 12, 40m: 18}

sources:
  prometheus: {reads: uploads, window: 1m, feeds: [encoder, encoder-cured]}

nodeGroups:
  spot: &nodes {nodes: auto, boot: 60s}
  flexible: *nodes

workloads:
  encoder: &encoder
    nodeGroup: spot
    replicas: 12
    requests: {cpu: 1, memory: 1Gi}
    startup: 20s
    disruptionBudget: {maxUnavailable: 1}
    serves: {arrivals: uploads, perPod: 1.5}
  encoder-cured: {<<: *encoder, nodeGroup: flexible}

faults:
  - {nodeGroup: [spot, flexible], mode: out-of-stock, capacityTypes: [spot], at: 14m, for: 30m}
  - {nodeGroup: [spot, flexible], mode: spot-interruption, nodes: 2, at: 15m}

expect:
  - {that: encoder.timePending > 30m, name: pods wait out the shortage}
  - {that: encoder.waitMax > 10m, name: and so do the videos}
  - {that: encoder-cured.waitMax < 1m, name: on-demand nodes step in}
  - {always: flexible.spot == flexible.nodes, from: 85m, name: and spot takes over again}
