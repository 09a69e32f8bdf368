# The fallback of 6 was sized for an ordinary hour, and Prometheus dies at the peak.
# To keep the fleet instead, run it with:
#   --set ScaledObject/checkout/spec.fallback.behavior=currentReplicasIfHigher
description: Prometheus is down for a quarter of an hour at the peak, and the static fallback takes pods away.
duration: 1h

manifests:
  - manifests/checkout.yaml   # a Deployment and its ScaledObject, as they are deployed

signals:
  traffic:                    # requests per second
    ramp: {0s: 150, 4m: 160, 18m: 680, 34m: 740, 42m: 640, 54m: 200}

sources:
  prometheus:
    reads: traffic
    feeds: [checkout/requests]

workloads:
  checkout:
    replicas: 3
    startup: 40s              # from creation to ready

faults:
  - {source: prometheus, mode: error, at: 22m, for: 15m}
