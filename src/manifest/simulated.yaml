# The fields of each class of object that a simulation reads. `all` takes a field with all that it
# holds, and a list has the rule of its items. A trigger's `metadata` depends on its type.
every:
  apiVersion: all
  kind: all
  metadata:
    name: all
    generateName: all
    namespace: all
    ownerReferences: {kind: all, name: all}
    annotations:
      argocd.argoproj.io/hook: all
      autoscaling.alpha.kubernetes.io/behavior: all
      autoscaling.alpha.kubernetes.io/metrics: all
      autoscaling.keda.sh/force-activation: all
      autoscaling.keda.sh/paused: all
      autoscaling.keda.sh/paused-replicas: all
      autoscaling.keda.sh/paused-scale-in: all
      autoscaling.keda.sh/paused-scale-out: all
      dryscale.dev/copy: all
      dryscale.dev/ignore: all
      helm.sh/hook: all
      scaledobject.keda.sh/transfer-hpa-ownership: all
      validations.keda.sh/hpa-ownership: all

workload:
  # The ConfigMap of the priority expander.
  data: {priorities: all}
  spec:
    replicas: all
    parallelism: all
    podManagementPolicy: all
    strategy: {type: all, rollingUpdate: all}
    updateStrategy: {type: all, rollingUpdate: all}
    minReadySeconds: all
    # A LimitRange, a NodePool and a PodDisruptionBudget have no class of their own.
    limits: all
    weight: all
    disruption: all
    minAvailable: all
    maxUnavailable: all
    unhealthyPodEvictionPolicy: all
    selector: all
    template: &template
      metadata:
        labels: all
        annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: all, karpenter.sh/do-not-disrupt: all}
      spec:
        requirements: all
        nodeClassRef: {group: all}
        taints: all
        expireAfter: all
        terminationGracePeriod: all
        tolerations: all
        resources: {requests: &amounts {cpu: all, memory: all}, limits: *amounts}
        containers: &container
          name: all
          restartPolicy: all
          resources: {requests: *amounts, limits: *amounts}
        initContainers: *container
        nodeSelector: all
        terminationGracePeriodSeconds: all
        affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: all}}

scaledObject:
  spec:
    scaleTargetRef: &target {apiVersion: all, kind: all, name: all}
    pollingInterval: all
    cooldownPeriod: all
    initialCooldownPeriod: all
    idleReplicaCount: all
    minReplicaCount: all
    maxReplicaCount: all
    fallback: all
    advanced:
      horizontalPodAutoscalerConfig: {name: all, behavior: all}
      scalingModifiers: all
    triggers: &trigger {type: all, name: all, metricType: all, useCachedMetrics: all, metadata: all}

scaledJob:
  spec:
    jobTargetRef: {parallelism: all, completions: all, activeDeadlineSeconds: all, suspend: all, template: *template}
    pollingInterval: all
    minReplicaCount: all
    maxReplicaCount: all
    rolloutStrategy: all
    rollout: {strategy: all}
    scalingStrategy: all
    triggers: *trigger

hpa:
  spec:
    scaleTargetRef: *target
    minReplicas: all
    maxReplicas: all
    targetCPUUtilizationPercentage: all
    metrics: all
    behavior: all

placementRule:
  spec:
    deployerType: all
    targets: all
    targetLabels: all
    decisionWeight: all
    replicas: all
    advisors: {name: all, type: all, weight: all, rules: {resources: all}}

deployer:
  metadata: {labels: all}
  spec: {type: all, placementTarget: all}
