# A client that gives up does not take its request back. The pod still serves it, for nobody, while the retry
# waits behind it. `web-cured` turns a request away once it has waited for half of the client's timeout.
description: >-
  Traffic doubles for three minutes. Clients give up after 2s and try three more times, so the pods work
  for clients that have gone, long after the rush. The cured twin sheds what has waited for 1s.
duration: 15m

manifests:
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: web}
    spec: &autoscaler
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
      minReplicas: 4
      maxReplicas: 12
      metrics:
        - type: External
          external: {metric: {name: requests-a-second}, target: {type: AverageValue, averageValue: "7"}}
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: web-cured}
    spec:
      <<: *autoscaler
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web-cured}

signals:
  traffic:
    steps: {0s: 35, 3m: 70, 6m: 35}

sources:
  gateway: {reads: web.arrivals, window: 1m, scrapeEvery: 15s, feeds: [web]}
  gateway-cured: {reads: web-cured.arrivals, window: 1m, scrapeEvery: 15s, feeds: [web-cured]}

workloads:
  web:
    replicas: 5
    startup: 30s
    serves: &serves
      arrivals: traffic
      serviceTime: {median: 170ms, p95: 430ms}
      concurrency: 2
      queue: perPod
      clientTimeout: 2s
      retries: {attempts: 3, backoff: 500ms}
  web-cured:
    replicas: 5
    startup: 30s
    serves: {<<: *serves, timeout: 1s}

expect:
  - {always: web.drops > 15, from: 8m, name: the storm outlasts the rush}
  - {that: web.abandoned > web.served, name: most of the work is for nobody}
  - {always: web-cured.latency99 < 2s, from: 6m, name: with shedding it ends once the new pods are ready}
