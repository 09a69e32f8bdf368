# By default a rollout takes a quarter of the pods away at once, and waits for their successors to start.
# `web-cured` sets `maxUnavailable: 0`, so no pod goes before another is ready.
description: >-
  A release goes out while the pods are 85% busy. With the default strategy, too few are left to keep up.
  The cured twin keeps every pod until its successor is ready.
duration: 10m

manifests:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      template: &template
        spec:
          containers: [{name: app, image: "web:1"}]
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web-cured}
    spec:
      strategy:
        rollingUpdate: {maxUnavailable: 0}
      template: *template
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: web}
    spec: &autoscaler
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
      minReplicas: 4
      maxReplicas: 20
      metrics:
        - type: External
          external: {metric: {name: requests-a-second}, target: {type: AverageValue, averageValue: "17"}}
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: web-cured}
    spec:
      <<: *autoscaler
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web-cured}

signals:
  traffic: 204

sources:
  gateway: {reads: traffic, feeds: [web, web-cured]}

workloads:
  web: &web
    replicas: 12
    startup: 1m
    serves:
      arrivals: traffic
      serviceTime: {median: 170ms, p95: 430ms}
      concurrency: 4
      queue: perPod
      balance: leastBusy
      timeout: 3s
  web-cured: *web

changes:
  - {at: 2m, workload: web, rollout: true}
  - {at: 2m, workload: web-cured, rollout: true}

expect:
  - {eventually: web.ready == 9, name: a quarter of the pods go at once}
  - {that: web.dropped > 500, name: and requests time out}
  - {always: web-cured.ready >= 12, name: with maxUnavailable 0 none is missing}
  - {always: web-cured.latency99 < 1s, name: and nobody notices the release}
