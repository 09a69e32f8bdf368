# The scenario format as JSON Schema. Editors check against it, and the readers take their keys
# from it, in the order in which errors list them. Two keywords are dryscale's own:
#   x-block: NAME  names a map that refuses other keys. It prints as `additionalProperties: false`.
#   x-in: NAME     puts a key in a subset of its block, such as the keys of one kind of source.
$schema: http://json-schema.org/draft-07/schema#
title: dryscale scenario
type: object
x-block: scenario
required: [duration]
properties:
  version: {enum: [1, "1"], description: The format's version.}
  name: {$ref: "#/definitions/text", description: Names the report and its folder.}
  description: {$ref: "#/definitions/text", description: Shown in reports and plots.}
  duration: {$ref: "#/definitions/duration", description: How long to simulate.}
  warmup: {$ref: "#/definitions/time", description: Scores and default windows leave this much of the start out.}
  seed: {$ref: "#/definitions/count", description: Decides everything random.}
  start: {type: string, description: "The wall clock at t=0, or the name of a trace's signal."}
  manifests:
    description: Files, folders or inline objects, as they are deployed.
    type: [string, object, array]
    items: {type: [string, object]}
  signals:
    description: The outside world as functions of time.
    type: object
    additionalProperties: {$ref: "#/definitions/signal"}
  loadFactor: {$ref: "#/definitions/amount", description: "Multiplies every signal that work, a source or usage comes from."}
  sources:
    description: Fake metric back ends.
    type: object
    additionalProperties:
      type: object
      x-block: source
      required: [reads]
      properties:
        kind: {enum: [gauge, gnocchi]}
        reads: {$ref: "#/definitions/text", description: A signal or a series.}
        averagedOver: {type: string, description: A workload whose ready pods the signal is divided by.}
        feeds: {$ref: "#/definitions/names", description: "AUTOSCALER, AUTOSCALER/TRIGGER, AUTOSCALER/INDEX or AUTOSCALER/type=TYPE."}
        target: {x-in: gauge, $ref: "#/definitions/amount", description: What an external scaler's server would give.}
        activation: {x-in: gauge, $ref: "#/definitions/amount"}
        scrapeEvery: {x-in: gauge, $ref: "#/definitions/duration"}
        delay: {x-in: gauge, $ref: "#/definitions/duration", description: From a scrape until queries see it.}
        window: {x-in: gauge, anyOf: [$ref: "#/definitions/duration", const: query], description: "A query averages over this long. With `query`, the trigger's PromQL gives its window, offset and default."}
        quantile: {x-in: gauge, $ref: "#/definitions/amount", description: "Of a workload's latency, such as 0.95."}
        buckets: {x-in: gauge, type: array, items: {$ref: "#/definitions/duration"}, description: The upper bounds of the latency histogram.}
        sampleEvery: {x-in: gnocchi, $ref: "#/definitions/duration", description: Between Gnocchi's measures.}
        tokenLifetime: {x-in: gnocchi, $ref: "#/definitions/duration"}
  workloads:
    description: What the workloads' manifests don't say. A key here overrides the manifest.
    type: object
    additionalProperties:
      type: [object, "null"]
      x-block: workload
      properties:
        kind: {enum: [Deployment, StatefulSet, ReplicaSet, Job]}
        replicas: {$ref: "#/definitions/count", description: "At t=0, all ready."}
        startup: {$ref: "#/definitions/delay", description: From being scheduled to being ready.}
        gracePeriod: {$ref: "#/definitions/duration", description: From a pod's deletion until it is killed.}
        podManagementPolicy: {enum: [OrderedReady, Parallel]}
        requests: {$ref: "#/definitions/resources"}
        usage:
          type: object
          x-block: usages
          properties:
            cpu: {$ref: "#/definitions/usage"}
            memory: {$ref: "#/definitions/usage"}
            containers:
              type: object
              additionalProperties:
                type: object
                x-block: containerUsages
                properties:
                  cpu: {$ref: "#/definitions/usage"}
                  memory: {$ref: "#/definitions/usage"}
        pricePerHour: {$ref: "#/definitions/amount", description: Of one pod.}
        nodeGroup: {anyOf: [$ref: "#/definitions/text", {type: array, items: {$ref: "#/definitions/text"}}], description: The group or groups that its pods may run in.}
        labels: {$ref: "#/definitions/labels", description: "Of its pods, for PodDisruptionBudgets to select."}
        disruptionBudget:
          description: "A PodDisruptionBudget for its pods alone, to try one before writing its manifest."
          type: object
          x-block: disruptionBudget
          properties:
            minAvailable: {$ref: "#/definitions/amount"}
            maxUnavailable: {$ref: "#/definitions/amount"}
        annotations:
          type: object
          x-block: annotations
          properties:
            cluster-autoscaler.kubernetes.io/safe-to-evict: {$ref: "#/definitions/switch"}
            karpenter.sh/do-not-disrupt: {$ref: "#/definitions/switch"}
        placement: {type: string, description: The PlacementRule's name.}
        serves:
          type: object
          x-block: serves
          anyOf: [required: [arrivals, perPod], required: [arrivals, serviceTime], required: [requests]]
          properties:
            arrivals: {$ref: "#/definitions/names", description: "Work per second: signals, or other workloads' throughput or drops."}
            perPod: {$ref: "#/definitions/amount", description: Work per second that one ready pod completes.}
            perJob: {$ref: "#/definitions/amount", description: Work that one job takes.}
            timeout: {$ref: "#/definitions/duration", description: Work that has waited this long is dropped.}
            partitions: {$ref: "#/definitions/count", description: Pods beyond this many get no work.}
            resizePause: {$ref: "#/definitions/duration"}
            serviceTime: {$ref: "#/definitions/serviceTime", description: "For how long a request holds a slot. With it, the work is single requests."}
            requests:
              description: A file of the exact requests.
              type: object
              x-block: requestLog
              required: [file]
              properties:
                file: {type: string}
                column: {$ref: "#/definitions/text", description: The heading of the service times.}
                unit: {enum: [s, ms, us, ns], description: Of the service times.}
                where: {$ref: "#/definitions/where"}
                timezone: {type: string}
                timeColumn: {$ref: "#/definitions/text"}
                timeFormat: {$ref: "#/definitions/timeFormat"}
                decimal: {enum: [point, comma]}
            concurrency: {x-in: singleRequests, $ref: "#/definitions/count", description: The slots of each pod.}
            queue: {x-in: singleRequests, enum: [shared, perPod]}
            balance: {x-in: singleRequests, enum: [roundRobin, random, leastBusy], description: How a try picks its pod's queue.}
            clientTimeout: {x-in: singleRequests, $ref: "#/definitions/duration", description: "A try fails this long after it was sent, and is still served."}
            retries:
              x-in: singleRequests
              type: object
              x-block: retries
              required: [attempts]
              properties:
                attempts: {$ref: "#/definitions/count", description: The most tries after the first.}
                backoff: {$ref: "#/definitions/duration"}
            idleTimeout: {x-in: singleRequests, $ref: "#/definitions/duration", description: How long a ScaledJob's pod waits for a message.}
        jobDuration: {$ref: "#/definitions/delay", description: Of a ScaledJob's job that serves no queue.}
  nodeGroups:
    description: What the node autoscalers' own configuration doesn't say of each group or NodePool.
    type: object
    additionalProperties:
      type: [object, "null"]
      x-block: nodeGroup
      properties:
        nodes:
          description: "At t=0. For a NodePool, a count for each instance type, or auto."
          anyOf: [$ref: "#/definitions/count", const: auto, {type: object, additionalProperties: {$ref: "#/definitions/count"}}]
        allocatable: {x-in: cloudGroup, $ref: "#/definitions/resources"}
        overhead: {$ref: "#/definitions/resources", description: What DaemonSets take on each node.}
        boot: {$ref: "#/definitions/delay"}
        scheduling: {enum: [spread, pack]}
        cloudMin: {x-in: cloudGroup, $ref: "#/definitions/count"}
        cloudMax: {x-in: cloudGroup, $ref: "#/definitions/count"}
        pricePerHour: {x-in: cloudGroup, $ref: "#/definitions/amount", description: Of one node.}
        labels: {x-in: cloudGroup, $ref: "#/definitions/labels"}
        taints: {x-in: cloudGroup, type: array, items: {type: object, required: [key, effect]}, description: As a node has them.}
  instanceTypes:
    description: What Karpenter may launch, in place of the catalogue.
    type: object
    additionalProperties:
      type: [object, "null"]
      x-block: instanceType
      properties:
        allocatable: {$ref: "#/definitions/resources"}
        capacity: {$ref: "#/definitions/resources", description: What a NodePool's limits count.}
        pricePerHour: {$ref: "#/definitions/amount"}
        spotPricePerHour: {$ref: "#/definitions/amount", description: "Without it, the type is not sold as spot."}
        labels: {$ref: "#/definitions/labels"}
  clusters:
    type: object
    additionalProperties:
      type: [object, "null"]
      x-block: cluster
      properties:
        labels: {$ref: "#/definitions/labels"}
  advisors:
    type: object
    additionalProperties:
      type: [object, "null"]
      x-block: advisor
      properties:
        latency: {$ref: "#/definitions/duration"}
        recommends: {type: object, additionalProperties: {$ref: "#/definitions/count"}, description: Each cluster's score from 0 to 100.}
  faults:
    type: array
    items:
      type: object
      x-block: fault
      required: [mode]
      properties:
        source: {$ref: "#/definitions/names"}
        controller: {$ref: "#/definitions/names", description: "keda, metrics-api or metrics-server."}
        nodeGroup: {$ref: "#/definitions/names"}
        cluster: {$ref: "#/definitions/names"}
        advisor: {$ref: "#/definitions/names"}
        workload: {$ref: "#/definitions/names"}
        mode: {x-in: everyFault, $ref: "#/definitions/mode"}
        at: {x-in: everyFault, $ref: "#/definitions/time"}
        for: {x-in: everyFault, $ref: "#/definitions/duration"}
        until: {x-in: everyFault, $ref: "#/definitions/time"}
        every: {x-in: everyFault, $ref: "#/definitions/duration"}
        mtbf: {x-in: everyFault, $ref: "#/definitions/duration", description: The mean time between failures.}
        mttr: {x-in: everyFault, $ref: "#/definitions/duration", description: The mean time to repair.}
        counterexample: {x-in: everyFault, type: boolean, description: Trials run without this fault.}
        share: {$ref: "#/definitions/amount", description: The chance that it hits a query.}
        nodes: {$ref: "#/definitions/count", description: For node-loss and spot-interruption.}
        notice: {$ref: "#/definitions/duration", description: For spot-interruption.}
        types: {$ref: "#/definitions/names", description: For out-of-stock in a NodePool.}
        capacityTypes: {$ref: "#/definitions/names", description: "For out-of-stock in a NodePool: spot or on-demand."}
        pods: {$ref: "#/definitions/amount", description: "For a workload: a count, or a percentage of the ready pods."}
        factor: {$ref: "#/definitions/amount", description: For partial and spike.}
        after: {$ref: "#/definitions/duration", description: For timeout.}
  changes:
    description: What an operator does during the run.
    type: array
    items:
      type: object
      x-block: change
      required: [at]
      properties:
        at: {x-in: [scaleChange, objectChange], $ref: "#/definitions/time"}
        workload: {x-in: scaleChange, type: string}
        replicas: {x-in: scaleChange, $ref: "#/definitions/count"}
        rollout: {x-in: scaleChange, type: boolean, description: Replaces the pods with a new version.}
        startup: {x-in: scaleChange, $ref: "#/definitions/delay", description: Of the new version.}
        neverReady: {x-in: scaleChange, type: boolean, description: The new version's pods never turn ready.}
        counterexample: {x-in: scaleChange, type: boolean, description: Trials run without this change.}
        object: {x-in: objectChange, type: string, description: KIND/NAME.}
        patch: {x-in: objectChange, type: object, description: A JSON merge patch.}
        set: {x-in: objectChange, type: object, description: Paths and their values.}
  controllers:
    type: object
    x-block: controllers
    properties:
      keda:
        type: object
        x-block: keda
        properties:
          version: {type: [string, number], description: "2.4, or 2.12 to 2.20."}
      kubernetes:
        type: object
        x-block: kubernetes
        properties:
          version: {type: [string, number], description: "The cluster's version, such as 1.34."}
          featureGates: {type: object, additionalProperties: {type: boolean}, description: Gates that differ from the version's defaults.}
      hpa:
        type: object
        x-block: hpa
        properties:
          syncPeriod: {$ref: "#/definitions/duration"}
          tolerance: {$ref: "#/definitions/amount"}
          downscaleStabilization: {$ref: "#/definitions/duration"}
      escalator:
        type: object
        x-block: escalator
        properties:
          scanInterval: {$ref: "#/definitions/duration"}
      clusterAutoscaler:
        description: Turns the Cluster Autoscaler on, with these flags over those of its Deployment.
        type: object
        x-block: clusterAutoscaler
        properties:
          scan-interval: {$ref: "#/definitions/duration"}
          frequent-loops-enabled: {$ref: "#/definitions/switch"}
          expander: {$ref: "#/definitions/names"}
          new-pod-scale-up-delay: {$ref: "#/definitions/duration"}
          max-nodes-total: {$ref: "#/definitions/count"}
          max-nodes-per-scaleup: {$ref: "#/definitions/count"}
          balance-similar-node-groups: {$ref: "#/definitions/switch"}
          balancing-ignore-label: {$ref: "#/definitions/names"}
          enforce-node-group-min-size: {$ref: "#/definitions/switch"}
          max-node-provision-time: {$ref: "#/definitions/duration"}
          initial-node-group-backoff-duration: {$ref: "#/definitions/duration"}
          max-node-group-backoff-duration: {$ref: "#/definitions/duration"}
          node-group-backoff-reset-timeout: {$ref: "#/definitions/duration"}
          ok-total-unready-count: {$ref: "#/definitions/count"}
          max-total-unready-percentage: {$ref: "#/definitions/amount"}
          scale-down-enabled: {$ref: "#/definitions/switch"}
          scale-down-utilization-threshold: {$ref: "#/definitions/amount"}
          ignore-daemonsets-utilization: {$ref: "#/definitions/switch"}
          scale-down-unneeded-time: {$ref: "#/definitions/duration"}
          unremovable-node-recheck-timeout: {$ref: "#/definitions/duration"}
          scale-down-delay-after-add: {$ref: "#/definitions/duration"}
          scale-down-delay-after-delete: {$ref: "#/definitions/duration"}
          scale-down-delay-after-failure: {$ref: "#/definitions/duration"}
          scale-down-delay-type-local: {$ref: "#/definitions/switch"}
          max-scale-down-parallelism: {$ref: "#/definitions/count"}
          max-drain-parallelism: {$ref: "#/definitions/count"}
          node-delete-delay-after-taint: {$ref: "#/definitions/duration"}
          max-pod-eviction-time: {$ref: "#/definitions/duration"}
          max-graceful-termination-sec: {$ref: "#/definitions/count"}
          max-bulk-soft-taint-count: {$ref: "#/definitions/count"}
      karpenter:
        description: Turns Karpenter on, for every NodePool among the manifests.
        type: object
        x-block: karpenter
        properties:
          batch-idle-duration: {$ref: "#/definitions/duration"}
          batch-max-duration: {$ref: "#/definitions/duration"}
      placement:
        type: object
        x-block: placement
        properties:
          resync: {$ref: "#/definitions/duration"}
      phases: {enum: [aligned, seeded], description: Where in its period each timer starts.}
  expect:
    type: array
    items:
      type: object
      x-block: expectation
      oneOf: [required: [always], required: [never], required: [eventually], required: [that]]
      properties:
        always: {type: string, description: "A comparison, such as web.ready >= 2."}
        never: {type: string}
        eventually: {type: string}
        that: {type: string, description: "A comparison of scores, such as web.waitP99 <= 5s."}
        from: {$ref: "#/definitions/time"}
        to: {$ref: "#/definitions/time"}
        name: {$ref: "#/definitions/text"}
        counterexample: {type: boolean, description: Trials are not held to this expectation.}
  tune:
    type: object
    x-block: tune
    properties:
      vary:
        description: Each path with a list of values or a range.
        type: object
        additionalProperties:
          type: [array, object]
          x-block: range
          required: [from, to]
          properties:
            from: {$ref: "#/definitions/amount"}
            to: {$ref: "#/definitions/amount"}
            step: {$ref: "#/definitions/amount"}
      minimize: {$ref: "#/definitions/names", description: "A score, or several to add up."}
      seeds: {$ref: "#/definitions/count"}
      margin: {$ref: "#/definitions/amount", description: The extra load that the recommended setting must survive.}
      slowdown: {$ref: "#/definitions/amount", description: The share by which the pods may be slower than `perPod` says.}
      holdout:
        type: object
        x-block: holdout
        properties:
          seeds: {$ref: "#/definitions/count"}
          last: {$ref: "#/definitions/duration", description: The search never sees this much of the run's end.}
  search:
    type: object
    x-block: search
    properties:
      trials: {$ref: "#/definitions/count", description: The number of trials that dryscale test runs.}
      maxFaults: {$ref: "#/definitions/count"}
      faults:
        type: array
        items:
          type: object
          x-block: searchFault
          properties:
            source: {$ref: "#/definitions/names"}
            controller: {$ref: "#/definitions/names"}
            nodeGroup: {$ref: "#/definitions/names"}
            cluster: {$ref: "#/definitions/names"}
            advisor: {$ref: "#/definitions/names"}
            workload: {$ref: "#/definitions/names"}
            modes: {x-in: everySearchFault, anyOf: [$ref: "#/definitions/mode", {type: array, items: {$ref: "#/definitions/mode"}}]}
            maxFor: {x-in: everySearchFault, $ref: "#/definitions/duration"}
      load:
        type: object
        x-block: searchLoad
        required: [from, to]
        properties:
          from: {$ref: "#/definitions/amount"}
          to: {$ref: "#/definitions/amount"}
      phases: {type: boolean}
      checks: {type: [string, array], items: {enum: [recovery, flapping]}}

definitions:
  text: {type: [string, number, boolean]}
  names: {type: [string, array], items: {type: string}}
  labels: {type: object, additionalProperties: {$ref: "#/definitions/text"}}
  switch: {enum: [true, false, "true", "false"]}
  count: {type: [integer, string], minimum: 0, pattern: "^[0-9_]+$"}
  amount: {type: [number, string], description: "A number, a quantity such as 500m, or a percentage."}
  duration:
    description: Such as 90s, 1h30m or 7d. A bare number is seconds.
    type: [string, number]
    minimum: 0
    pattern: "^([0-9.]+|([0-9.]+(ns|us|µs|ms|s|m|h|d))+)$"
  time:
    description: An offset such as 20m, a time of day in UTC such as 14:02, or a date and time.
    anyOf: [$ref: "#/definitions/duration", {type: string, pattern: "^[0-9]+[:-][0-9]{2}"}]
  delay:
    anyOf:
      - $ref: "#/definitions/duration"
      - {type: array, minItems: 1, items: {$ref: "#/definitions/duration"}}
      - type: object
        x-block: delay
        properties:
          min: {$ref: "#/definitions/duration"}
          max: {$ref: "#/definitions/duration"}
          median: {$ref: "#/definitions/duration"}
          p95: {$ref: "#/definitions/duration"}
  serviceTime:
    anyOf:
      - $ref: "#/definitions/duration"
      - {type: array, minItems: 1, items: {$ref: "#/definitions/duration"}}
      - type: object
        x-block: serviceTime
        properties:
          min: {$ref: "#/definitions/duration"}
          max: {$ref: "#/definitions/duration"}
          median: {$ref: "#/definitions/duration"}
          p95: {$ref: "#/definitions/duration"}
          exponential:
            type: object
            x-block: exponential
            required: [mean]
            properties:
              mean: {$ref: "#/definitions/duration"}
  where:
    description: Keeps the rows that have these cells, or the series that has these labels.
    type: object
    additionalProperties: {anyOf: [$ref: "#/definitions/text", {type: array, items: {$ref: "#/definitions/text"}}]}
  timeFormat: {enum: [day-first, month-first, nanoseconds, microseconds, milliseconds, seconds, minutes, hours, spreadsheet]}
  mode:
    enum: [error, empty, malformed, auth, timeout, stale, partial, spike, down, unscraped, api-error, no-capacity, node-loss, out-of-stock, spot-interruption, lost, silent, unready, kill, rollout, never-ready]
  resources:
    type: object
    x-block: resources
    properties:
      cpu: {$ref: "#/definitions/amount"}
      memory: {$ref: "#/definitions/amount"}
  usage:
    description: A signal or series with the total over all pods, or the parts that add up to it.
    type: [string, object]
    x-block: usage
    properties:
      total: {type: string}
      perWork: {$ref: "#/definitions/amount"}
      base: {$ref: "#/definitions/amount"}
      burst: {$ref: "#/definitions/amount"}
      burstFor: {$ref: "#/definitions/duration"}
  points: {type: object, minProperties: 1, additionalProperties: {$ref: "#/definitions/amount"}}
  spike:
    type: object
    x-block: spike
    required: [for, height]
    properties:
      at: {$ref: "#/definitions/time"}
      for: {$ref: "#/definitions/duration"}
      every: {$ref: "#/definitions/duration"}
      height: {$ref: "#/definitions/amount"}
  signal:
    type: [number, string, object]
    x-block: signal
    properties:
      base: {x-in: shape, $ref: "#/definitions/signal"}
      steps: {x-in: shape, $ref: "#/definitions/points", description: Each value holds until the next.}
      ramp: {x-in: shape, $ref: "#/definitions/points", description: Straight lines between the points.}
      sine:
        x-in: shape
        type: object
        x-block: sine
        required: [min, max, period]
        properties:
          min: {$ref: "#/definitions/amount"}
          max: {$ref: "#/definitions/amount"}
          period: {$ref: "#/definitions/duration"}
          shift: {$ref: "#/definitions/time"}
      sum: {x-in: shape, type: array, items: {$ref: "#/definitions/signal"}}
      product: {x-in: shape, type: array, items: {$ref: "#/definitions/signal"}}
      file: {x-in: shape, type: string, description: "A trace: CSV, JSON lines, or a reply of Prometheus, CloudWatch or Gnocchi."}
      repeat: {anyOf: [type: boolean, $ref: "#/definitions/duration"]}
      spikes: {anyOf: [$ref: "#/definitions/spike", {type: array, items: {$ref: "#/definitions/spike"}}]}
      scale: {$ref: "#/definitions/amount"}
      bursts:
        type: object
        x-block: bursts
        properties:
          every: {$ref: "#/definitions/duration"}
          for: {$ref: "#/definitions/duration"}
          times: {$ref: "#/definitions/amount"}
      noise:
        type: [number, string, object]
        x-block: noise
        properties:
          spread: {$ref: "#/definitions/amount"}
          every: {$ref: "#/definitions/duration"}
      poisson: {anyOf: [type: boolean, $ref: "#/definitions/duration"]}
      column: {x-in: trace, $ref: "#/definitions/text"}
      where: {x-in: trace, $ref: "#/definitions/where"}
      repeated: {x-in: trace, enum: [refuse, mean, sum, min, max, first, last], description: What becomes of rows that share a time.}
      counter: {x-in: trace, type: boolean, description: "The values count up, and their rate is replayed."}
      unit: {x-in: trace, type: string, description: "Of cells that state none, such as req/min or MiB; or none."}
      per: {x-in: trace, $ref: "#/definitions/duration", description: The values are counts for this long.}
      gaps: {x-in: trace, enum: [hold, zero, refuse]}
      from: {x-in: trace, $ref: "#/definitions/text"}
      timezone: {x-in: trace, type: string}
      rows: {x-in: trace, enum: [samples, requests]}
      bucket: {x-in: trace, $ref: "#/definitions/duration"}
      weight: {x-in: trace, $ref: "#/definitions/text"}
      timeColumn: {x-in: trace, $ref: "#/definitions/text"}
      timeFormat: {x-in: trace, $ref: "#/definitions/timeFormat"}
      decimal: {x-in: trace, enum: [point, comma]}
