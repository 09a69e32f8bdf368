# The `accurate` strategy is made for a queue like this one. Run it with:
#   --set ScaledJob/renders/spec.scalingStrategy.strategy=accurate
# The two expectations that show the problem then fail.
description: The queue's length leaves out messages in flight, but the default strategy still subtracts their jobs, so work waits far below the maximum.
duration: 90m

manifests:
  - manifests/renders.yaml

signals:
  uploads: {steps: {0s: 0, 5m: 0.1, 65m: 0}}   # one every 10 seconds, for an hour

sources:
  rabbitmq: {reads: renders.backlog, feeds: [renders]}

workloads:
  renders:
    startup: 20s
    serves: {arrivals: uploads, perPod: 0.004}   # a render takes 250 seconds
    pricePerHour: 0.08

expect:
  - name: the usual message waits more than three minutes
    that: renders.waitP50 > 3m
  - name: twenty messages wait at once
    eventually: renders.backlog >= 20
  - name: the maximum is not to blame
    always: renders.desired < 60
  - name: all work gets done
    always: renders.unfinished == 0
    from: 85m
