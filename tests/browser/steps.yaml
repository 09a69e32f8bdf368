# The load asks for 2 pods, then 4 from 20m, then 2 from 40m, which the window holds off for 5m.
name: </script><script>document.title = "broken"</script>
duration: 1h
start: 2026-01-05T14:00:00Z
manifests:
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: web}
    spec:
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
      maxReplicas: 10
      metrics:
        - type: External
          external:
            metric: {name: "</script><img src=x><!--"}
            target: {type: AverageValue, averageValue: "50"}
signals:
  traffic: {steps: {0s: 100, 20m: 200, 40m: 100}}
sources:
  prometheus: {reads: traffic, feeds: [web]}
workloads:
  web: {replicas: 2, startup: 1m}
faults:
  - {source: prometheus, mode: error, at: 5m, for: 5m}
