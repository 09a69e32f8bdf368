# A restarted Prometheus first refuses queries, then answers with no data until it has scraped again.
# KEDA takes no data for 0, so the fallback ends just when it is needed. The cure:
#   --set 'ScaledObject/checkout/spec.triggers[0].metadata.ignoreNullValues=false'
description: Prometheus restarts and comes back empty. No data reads as no load, and the fleet falls to its minimum.
duration: 40m

manifests:
  - manifests/checkout.yaml

signals:
  traffic:
    ramp: {0s: 280, 20m: 310, 40m: 290}

sources:
  prometheus: {reads: traffic, feeds: [checkout]}

workloads:
  checkout: {replicas: 6, startup: 40s}

faults:
  - {source: prometheus, mode: error, at: 8m, for: 3m}
  - {source: prometheus, mode: empty, at: 11m, for: 14m}
