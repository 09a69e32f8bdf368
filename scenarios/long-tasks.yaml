# A scale-down picks pods without a look at what they are doing, and gives them 30s unless the manifest says
# otherwise. `worker-cured` has a grace period that outlasts its longest task.
description: >-
  Videos take two to six minutes to encode. As the queue empties, KEDA removes workers in the middle of one,
  and it starts again from nothing. The cured twin has a grace period of seven minutes.
duration: 2h

manifests:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: worker}
    spec:
      template:
        spec:
          containers: [{name: encoder, image: encoder}]
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: worker-cured}
    spec:
      template:
        spec:
          terminationGracePeriodSeconds: 420
          containers: [{name: encoder, image: encoder}]
  - apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {name: worker}
    spec: &autoscaler
      scaleTargetRef: {name: worker}
      minReplicaCount: 1
      maxReplicaCount: 20
      advanced:
        horizontalPodAutoscalerConfig: {behavior: {scaleDown: {stabilizationWindowSeconds: 60}}}
      triggers:
        - {type: redis, metadata: {address: "redis:6379", listName: videos, listLength: "1"}}
  - apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {name: worker-cured}
    spec: {<<: *autoscaler, scaleTargetRef: {name: worker-cured}}

sources:
  redis: {reads: worker.backlog, feeds: [worker]}
  redis-cured: {reads: worker-cured.backlog, feeds: [worker-cured]}

workloads:
  worker: &worker
    startup: 20s
    serves: {requests: {file: traces/videos.csv}}    # made-up uploads, each with its seconds of work
  worker-cured: *worker

expect:
  - {that: worker.redelivered > 20, name: scale-downs kill running tasks}
  - {that: worker-cured.killed == 0, name: a longer grace period lets each finish}
  - {that: worker-cured.latencyP95 < worker.latencyP95, name: so videos are done sooner}
