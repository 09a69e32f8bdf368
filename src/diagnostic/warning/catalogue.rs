//! Every kind of warning, with the most harmful first. `docs/warnings.md` is generated from it.

use super::Severity;

/// What raises a kind of warning: `lint`, runs, or both.
#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
pub(crate) enum RaisedBy {
    #[strum(to_string = "`lint`")]
    Lint,
    #[strum(to_string = "runs")]
    Runs,
    #[strum(to_string = "`lint` and runs")]
    Both,
}

/// The sections of the manual's page.
#[cfg(test)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Section {
    OtherManifests,
    SourceFails,
    Scaling,
    WorkWaits,
    Pods,
    Jobs,
    Nodes,
    Placement,
    Input,
}

macro_rules! catalogue {
    ($($kind:ident $id:literal is $severity:ident in $section:ident from $raiser:ident
        cause $cause:literal example $example:literal cure $cure:literal;)*) => {
        /// The kinds of warning. The most harmful sorts first.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub(crate) enum WarningKind { $($kind,)* }

        impl WarningKind {
            pub(crate) const NAMED: &[(&str, Self)] = &[$(($id, Self::$kind),)*];

            pub(crate) fn id(self) -> &'static str {
                Self::NAMED[self as usize].0
            }

            /// The severity of this kind, which a single warning may lower.
            pub(crate) fn severity(self) -> Severity {
                match self { $(Self::$kind => Severity::$severity,)* }
            }

            pub(crate) fn raised_by(self) -> RaisedBy {
                match self { $(Self::$kind => RaisedBy::$raiser,)* }
            }

            /// The cause, the example and the cure, in Markdown.
            pub(crate) fn manual(self) -> [&'static str; 3] {
                match self { $(Self::$kind => [$cause, $example, $cure],)* }
            }

            #[cfg(test)]
            pub(super) fn section(self) -> Section {
                match self { $(Self::$kind => Section::$section,)* }
            }
        }
    };
}

catalogue! {
    Invalid "invalid" is Error in Input from Both
        cause "The API server, KEDA or Escalator would reject the object, or it uses a key that the chosen KEDA version does not have. If the problem leaves nothing to simulate, a run stops with an error, and `lint` makes no further checks of that trigger or object. Otherwise a run continues as if the object had been accepted."
        example "The minimum is above the maximum. Other examples are `metadata.type` on a `cpu` trigger from KEDA 2.18, and `autoscaling/v2beta2` from Kubernetes 1.26."
        cure "Make the change that the message describes, or set the [versions](versions.md) of KEDA and Kubernetes that you really run.";
    CannotWork "cannot-work" is Error in Input from Both
        cause "A cluster accepts the object without any error, but part of it then always fails or never has an effect."
        example "A cron trigger has the misspelt time zone `Europe/Pariss`. Other examples are a DaemonSet as the scale target, and an HPA at zero replicas whose only scale-up policy is a percentage."
        cure "Make the change that the message describes.";
    UnknownTrigger "unknown-trigger" is Warning in Input from Lint
        cause "No KEDA version up to 2.20 has this type of trigger, so dryscale can't check its settings. This is only a note for the `kedify-` types, which come from a vendor."
        example "The type is misspelt as `promethues`, or it is a vendor's own scaler."
        cure "Correct the name. If your KEDA really has this type, silence the warning.";
    FormulaCannotScale "formula-cannot-scale" is Error in Scaling from Lint
        cause "Even the highest result of the `scalingModifiers` formula asks for no more than the minimum number of replicas. To find that result, `lint` tries trigger values from 0 to a trillion, and values close to each number in the formula. This is only a note if the formula just switches between zero pods and one."
        example r#"The formula `depth > 30 ? 4 : 0` with `target: "2"` asks for at most 2 replicas, and the minimum is 3."#
        cure "Use a formula whose result grows with the load, or lower the target.";
    CannotScaleUp "cannot-scale-up" is Error in Scaling from Lint
        cause "No load can add a pod. Either scaling up is disabled, or CPU is the only metric and the pods reach their CPU limit before they exceed the target by the HPA's tolerance. If the reason is that the minimum equals the maximum, this is only a note, because that is often intended."
        example "The target is 95% and the CPU limit equals the request. The HPA scales up only above 104.5%, but a pod is throttled at 100%."
        cure "Lower the target, or use a policy that allows scaling up.";
    ChangeNotSimulated "change-not-simulated" is Warning in OtherManifests from Runs
        cause "A new manifest, or a query that is given with `--set`, differs from what it replaces in something that the simulation does not use, such as a query, an address, a queue name, a metric's selector, a request or a probe. You also get this warning if a source feeds a metric by its position in the list, and that metric has moved. A source with [`window: query`](queries.md) does simulate a change to a query's window, offset or default."
        example "The new chart's query uses `max(…)` where the old one used `sum(…)`."
        cure "Check the change in some other way, and update the scenario to match it.";
    HidesManifest "hides-manifest" is Warning in OtherManifests from Runs
        cause "The scenario sets `replicas`, `requests`, `kind`, `podManagementPolicy`, `gracePeriod` or `nodeGroup` under `workloads`, and the manifest has a different value. The scenario's value wins, so the manifest's value is not tested."
        example "The chart halves the CPU request, but `workloads.web.requests` in the scenario still has the old value."
        cure "Remove the key from the scenario.";
    NotSwapped "not-swapped" is Warning in OtherManifests from Runs
        cause "The manifests that you supplied did not replace all of the scenario's own. A workload still uses the scenario's manifest or has none, a listed file does not exist, or nothing was replaced at all."
        example "The chart renders a workload named `shop-web`, but the scenario's workload is named `web`."
        cure "Use the same names in the manifests and in the scenario.";
    EmptyReadsAsZero "empty-reads-as-zero" is Warning in SourceFails from Both
        cause "The trigger treats a reply with no data as a valid reading. The workload therefore scales down, and the fallback does not start. In `lint`, this is only a note if the trigger has no setting for empty replies, if it sets that explicitly, or if a CPU or memory trigger keeps the replica count up."
        example "The series that a `prometheus` trigger queries is renamed, so the query returns nothing."
        cure r#"Set the key that the message names, such as `ignoreNullValues: "false"`. Many trigger types have no such key."#;
    DefaultHidesNoData "default-hides-no-data" is Warning in SourceFails from Lint
        cause "The trigger is set to fail when a reply has no data, but its [query](queries.md) supplies a default value, so the reply is never empty. A default above the target is not reported, because it is assumed to be meant for outages."
        example r#"The query is `sum(rate(…[1m])) or vector(0)`, and the trigger has `ignoreNullValues: "false"`."#
        cure "Remove the default from the query. If the series come from the workload's own pods, also set a minimum of 1.";
    SeveralSeries "several-series" is Warning in SourceFails from Both
        cause "KEDA fails when a reply has more than one series, and this [query](queries.md) can return several. It either returns one series for each value of a label, or puts `or vector(0)` after series that have labels. This is only a note if the query merely lacks an aggregation, or if the label may well have a single value. A run gives this warning for a source with `window: query`, but does not simulate the failure."
        example "`sum by (tenant) (pending)` works until there is a second tenant, and `requests_waiting` works until there is a second pod."
        cure "Aggregate without `by`, and write a default as `or on() vector(0)`.";
    WindowTooShort "window-too-short" is Warning in SourceFails from Both
        cause "A `rate` needs at least two scrapes in its window, and returns no data when it has fewer. A run knows the scrape interval of a source with [`window: query`](queries.md). `lint` does not know the interval, so it gives a note for any window under a minute."
        example "The query is `rate(…[30s])`, and Prometheus scrapes every 30 seconds."
        cure "Make the window four scrape intervals long, so that it still works when a scrape is lost.";
    RateReadsLow "rate-reads-low" is Warning in SourceFails from Runs
        cause "Scrapes were lost, so a `rate` was empty or too low, and the HPA removed pods because of it. After an outage that is longer than the scale-down stabilization window, the window holds no earlier recommendation to keep the count up."
        example "Prometheus is down for six minutes at the peak. Its first reply afterwards scales the workload down to its minimum."
        cure "Add a fallback, which keeps recommendations in the stabilization window while queries fail. Alternatively, lengthen that window.";
    FormulaHidesFailure "formula-hides-failure" is Warning in SourceFails from Both
        cause "KEDA 2.12 and 2.13 pass a failed trigger to the `scalingModifiers` formula as 0. They do so for as long as another trigger answers and no fallback has started."
        example "The formula is `a + b`, where `a` is 20 and `b` is 80. When `b` fails, the result falls to 20."
        cure "Upgrade to KEDA 2.14 or later.";
    GnocchiWindowAhead "gnocchi-window-ahead" is Warning in SourceFails from Both
        cause "Up to KEDA 2.19, an `openstack-metric` trigger with a granularity of 120 seconds or more asks Gnocchi for measures from the future. It therefore reads 0 most of the time."
        example r#"The trigger has `granularity: "300"` on KEDA 2.19."#
        cure "Upgrade to KEDA 2.20, or use a finer granularity.";
    LostClusterUnnoticed "lost-cluster-unnoticed" is Warning in Placement from Runs
        cause "The placement controller does not watch clusters. It notices that a cluster is gone only when it next reconciles the rule, which can be up to ten hours later."
        example "A cluster is lost at 09:00, and it is still in the rule's decisions at noon."
        cure "Annotate the rule on a schedule, or whenever a cluster is lost. That makes the controller reconcile it.";
    OutageScalesToZero "outage-scales-to-zero" is Warning in SourceFails from Both
        cause "KEDA treats a failing trigger as inactive, so an outage scales the workload to zero. This happens with `fallback.replicas: 0`, and in KEDA 2.4 when there is no fallback."
        example "The minimum is 0, the ScaledObject has `fallback.replicas: 0`, and an outage lasts longer than the cooldown."
        cure "Set a fallback of at least 1 replica.";
    FallbackShrinksFleet "fallback-shrinks-fleet" is Warning in SourceFails from Both
        cause "The fallback asks for fewer replicas than are running when the source fails. The workload then scales down to the fallback count, or to what another trigger, such as `cron`, asks for."
        example "The fallback is fixed at 6 replicas, and the source fails while 20 pods are serving the peak."
        cure "Set `behavior: currentReplicasIfHigher` in the fallback.";
    FallbackDidNotStart "fallback-did-not-start" is Warning in SourceFails from Both
        cause "A source failed, or could fail, without the fallback starting. The message gives one of these reasons. The outage ended before the failure threshold was reached. The workload was at zero replicas, where KEDA 2.17 and 2.18 count no failures. The target is a `Value` and no pod was ready. An external scaler listed no metric. The HPA could not reach KEDA. Or the scaler [could not be built](scenarios.md#a-source-that-is-down) because its back end or Keystone was down, so only one failure was counted."
        example "The fallback has `failureThreshold: 10`, and the outage lasts only one minute. Or it has `failureThreshold: 3`, and Redis can't be reached."
        cure "Depending on the reason, lower the threshold, upgrade to KEDA 2.19 or later, or set a minimum of 1. For a scaler that can't be built, set the threshold to 0, although that is not enough in KEDA 2.17 and 2.18.";
    FallbackDisabled "fallback-disabled" is Warning in SourceFails from Both
        cause "KEDA silently ignores the fallback. It does so if the target of a formula is not a whole number, if a number in the fallback is negative, or if the target type is `Value` before KEDA 2.18."
        example r#"The ScaledObject has a fallback and `scalingModifiers.target: "2.5"`."#
        cure "Use a whole number as the target, remove the negative number, or change the target type to `AverageValue`.";
    FallbackSkipsThreshold "fallback-skips-threshold" is Warning in SourceFails from Both
        cause "Up to KEDA 2.16, the first failed poll sets the replica count to the fallback count directly. It does not wait for `failureThreshold`."
        example "With `failureThreshold: 10` on KEDA 2.16, a single failed poll starts the fallback."
        cure "Upgrade to KEDA 2.17 or later.";
    FallbackMissesCount "fallback-misses-count" is Warning in SourceFails from Both
        cause "The workload does not get the number of replicas that the fallback asks for. A fallback only gives the HPA a made-up metric value, so the HPA's tolerance, minimum and maximum still apply. In addition, KEDA 2.14 to 2.17 round a fractional target down, and KEDA 2.12 and 2.13 skip a formula and add up the made-up values of the triggers. This is only a note if the difference is within the tolerance."
        example "The fallback asks for 4 replicas, and the maximum is 2."
        cure "Choose a fallback count between the minimum and the maximum, or upgrade KEDA.";
    FallbackFlaps "fallback-flaps" is Warning in SourceFails from Both
        cause "With `useCachedMetrics`, a cached fallback value counts as a successful read when the HPA asks for it. That resets the count of failures, so the fallback turns on and off during an outage."
        example "A trigger has `useCachedMetrics: true`, and the ScaledObject has a `fallback`."
        cure "Remove `useCachedMetrics`.";
    NoFallback "no-fallback" is Warning in SourceFails from Both
        cause "The ScaledObject has no fallback, so nothing adds pods while a trigger is failing. A ScaledJob can't have one. In `lint`, this is only a note if the minimum is above 0. It is also a note if the only trigger connects to a broker or a database, because the pods would have nothing to do while that is down."
        example "Prometheus becomes unreachable while the workload is at zero replicas, so the workload stays at zero."
        cure "Add a fallback. If a scaler connects to its back end when KEDA builds it, use `failureThreshold: 0`. For a ScaledJob, add a trigger that reads a different source.";
    GraceCutsWork "grace-cuts-work" is Warning in Pods from Both
        cause "A scale-down or a rollout deletes pods whether or not they are busy. Any work that a pod has not finished by the end of its grace period is killed. `lint` gives a note for queue workers whose grace period is shorter than the default."
        example "Tasks take two minutes, and the grace period is the default of 30 seconds."
        cure "Set `terminationGracePeriodSeconds` to longer than the longest task, and make sure that the program finishes its task on SIGTERM.";
    StatefulSetStuck "stateful-set-stuck" is Warning in Pods from Runs
        cause "With `podManagementPolicy: OrderedReady`, a StatefulSet does nothing while one of its pods is not ready. It ignores a scale-up, and it even ignores a new release that would fix that pod."
        example "The pod of a bad release never becomes ready, and rolling back changes nothing."
        cure "Delete the pod yourself after the rollback, or use `podManagementPolicy: Parallel`.";
    StuckReleaseTakesPods "stuck-release-takes-pods" is Warning in Pods from Runs
        cause "During a rollout, a Deployment divides a scale-up between its old and new versions in proportion to their sizes, whether or not their pods are ready. If the new pods never become ready, their share serves nothing. The HPA has the count that it asked for, but far fewer pods may be ready than `maxUnavailable` promises."
        example "A Deployment with 8 old pods and 5 broken new ones is scaled from 10 to 20 replicas, and only 15 pods become ready."
        cure "Roll back the release. To keep the broken share small, set `maxSurge: 1` and `maxUnavailable: 0`.";
    RolloutHidesLoad "rollout-hides-load" is Warning in Pods from Both
        cause "For CPU, memory and `Pods` metrics, the HPA counts starting pods as idle when it considers a scale-up. The extra pods of a rollout therefore hide a rise in load until the rollout ends. `lint` gives a note if `maxSurge` is 50% or more."
        example "With a `maxSurge` of 25%, the load must be 37.5% above the target before the HPA scales up, instead of the usual 10%."
        cure "Lower `maxSurge`, or add a second metric that measures a total, such as the rate of requests.";
    ScaleDownInRollout "scale-down-in-rollout" is Warning in Pods from Runs
        cause "During a rollout, a Deployment divides a scale-down between its old and new versions in proportion to their sizes. It can therefore delete ready pods and keep pods that are still starting. This is only a note if as many pods stay ready as `maxUnavailable` requires."
        example "A Deployment with 8 ready pods and 5 starting ones is scaled from 10 to 4 replicas, and only 3 pods stay ready."
        cure "Lower `maxSurge`, or make the scale-down stabilization window longer than a rollout.";
    JobsDeleted "jobs-deleted" is Warning in Jobs from Runs
        cause "A change to the ScaledJob's `spec` made KEDA delete its unfinished jobs. Before KEDA 2.14, unpausing the ScaledJob or restarting KEDA deletes them too."
        example "A new image is applied while 8 jobs are running."
        cure "Set `rollout.strategy: gradual`.";
    MinimumHoldsJobs "minimum-holds-jobs" is Warning in Jobs from Runs
        cause "When a poll finds fewer jobs than `minReplicaCount`, KEDA creates only enough jobs to reach that minimum. This happened at two polls in a row, although the triggers asked for more jobs."
        example "The minimum is 2, and the jobs finish between one poll and the next."
        cure "Remove the minimum, or poll more often.";
    JobsPassMaximum "jobs-pass-maximum" is Warning in Jobs from Both
        cause "The `custom` scaling strategy applies `maxReplicaCount` to the jobs that each poll creates, and not to the total. The number of unfinished jobs can therefore exceed the maximum."
        example r#"The strategy has `customScalingRunningJobPercentage: "0.5"`."#
        cure "Set that percentage to 1, or use another strategy.";
    JobsCountedTwice "jobs-counted-twice" is Warning in Jobs from Lint
        cause "The `default` scaling strategy subtracts the running jobs from the length of the queue. This trigger's queue length already leaves out the messages that those jobs have taken, so too few jobs start. This is only a note if the manifest does not show which protocol a RabbitMQ trigger uses."
        example "With RabbitMQ over AMQP, 5 jobs are running and 5 more messages are waiting, but no new job starts."
        cure "Set `scalingStrategy.strategy: accurate`.";
    StrategyIgnored "strategy-ignored" is Warning in Jobs from Both
        cause "The `custom` scaling strategy has no `customScalingRunningJobPercentage` that KEDA can parse, so KEDA uses the `default` strategy instead."
        example r#"The strategy has `customScalingRunningJobPercentage: "50%"`."#
        cure r#"Write the value as a number in quotes, such as `"0.5"`."#;
    FormulaDropsTrigger "formula-drops-trigger" is Warning in Scaling from Both
        cause "When a ScaledObject has `scalingModifiers`, KEDA passes a CPU or memory trigger to the HPA only if it measures whole pods. A trigger with a `containerName` has no effect."
        example "The ScaledObject has a formula, and a `cpu` trigger with `containerName: app`."
        cure "Remove `containerName`.";
    IdleCronReadsOne "idle-cron-reads-one" is Warning in Scaling from Lint
        cause "Up to KEDA 2.17, a cron trigger reports 1 outside its window, and not 0. A formula that compares it with 0 therefore always takes the same branch, and a formula that adds it to other triggers is always active."
        example "The formula `office > 0 ? office : load` ignores `load` all day."
        cure "Upgrade to KEDA 2.18 or later, or compare the cron trigger with 1.";
    ValueTargetCompounds "value-target-compounds" is Warning in Scaling from Both
        cause "With a `Value` target, the HPA multiplies the number of ready pods by the ratio of the metric to the target at every sync. This metric is a total that stayed above its target, so the count kept growing until it reached the maximum."
        example "A queue holds 7 messages and the `Value` target is 6, so every sync adds a sixth more pods."
        cure "Use an `AverageValue` target.";
    AverageTargetDivides "average-target-divides" is Warning in Scaling from Lint
        cause "With an `AverageValue` target, the HPA divides the metric by the number of pods. That is right only for a total, and this metric does not seem to be one. `lint` judges by the query or the metric's name, and reports nothing if those are unclear. This is only a note if the query divides by a count that may not be this workload's."
        example "With 10 pods and a target of 0.5, a latency must reach 5 seconds to be on target. The query `sum(web_pending) / count(web_build_info)` is divided by the number of pods twice."
        cure "Use a `Value` target, or scale on a total such as the rate of requests.";
    ZeroStopsWork "zero-stops-work" is Warning in Scaling from Lint
        cause "The scaler does not count work that a pod has already taken, so a busy workload can look idle and be scaled to zero. This is not reported if the cooldown is above 5 minutes or the grace period is above 30 seconds, because you have probably allowed for it. It is only a note if the manifest does not show which protocol a RabbitMQ trigger uses."
        example r#"A task takes longer than the cooldown, and the trigger reads a Redis list, RabbitMQ over AMQP, or SQS with `scaleOnInFlight: "false"`."#
        cure "Make the scaler count work in flight, or make the cooldown or the grace period longer than any task.";
    WorkWaitsAtZero "work-waits-at-zero" is Warning in WorkWaits from Both
        cause "Work waits or is dropped while the workload is at zero replicas, because no trigger becomes active. Either the activation value is too high, or the metric can't rise without a running pod. A run reports this if it lasts a minute longer than the polling interval and the source's lag together. It is only a note if the sole evidence is the names in a [query](queries.md)."
        example "The activation value is 100 and the target is 10. Or the query reads a metric from the workload's own pods."
        cure "Lower the activation value, use a metric that needs no running pod, or set a minimum of 1.";
    PlacementStalled "placement-stalled" is Warning in Placement from Both
        cause "The PlacementRule can't reach a decision. An advisor is silent, does not exist or is misspelt, or a priority advisor gave an empty answer. The controller has no timeout, so it keeps waiting."
        example "The rule names the advisor `Alphabet` instead of `alphabet`."
        cure "Check the advisors' names, use only the advisors that you need, and make each priority advisor list every cluster.";
    NoCandidates "no-candidates" is Warning in Placement from Both
        cause "The PlacementRule has no cluster to choose from. No cluster matches its selector, the selector is invalid, or no Deployer has its `deployerType`. Any earlier decisions stay in force."
        example "An entry in `targets` has a `namespace`, but clusters have no namespace."
        cure "Change the selector so that it matches some clusters.";
    DrainTakesOffline "drain-takes-offline" is Warning in Nodes from Both
        cause "Draining a node evicts the last ready pod of a workload. The Cluster Autoscaler and Karpenter wait for a replacement pod to become ready only if a PodDisruptionBudget makes them. `lint` reports a workload that has no such budget, if one of these autoscalers could move its pods."
        example "Both replicas of a workload are on the same node, and a new pod takes a minute to start."
        cure "Run at least 2 replicas, and add a PodDisruptionBudget with `maxUnavailable: 1`.";
    StockOut "stock-out" is Warning in Nodes from Both
        cause "Pods stayed pending while the cloud had no capacity, and no other kind of node was used instead. The Cluster Autoscaler tries another group only after a request for nodes has failed or timed out. While the load is rising, each addition to the request restarts its timeout. With two failing groups, the back-off of one can end before the request to the other times out, so a third is never tried. `lint` reports a NodePool that allows only spot, unless another pool allows `on-demand`."
        example "A NodePool allows only spot, and spot capacity runs out."
        cure "Allow `on-demand` as well as `spot`, or add a second node group. With the Cluster Autoscaler, shorten `max-node-provision-time` and lengthen the back-off.";
    BackOffHoldsPods "back-off-holds-pods" is Warning in Nodes from Runs
        cause "Pods stayed pending after the cloud had recovered, because the Cluster Autoscaler was still backing off from the node group. By default, the back-off doubles with each failure, up to 30 minutes, and is reset only after 3 hours."
        example "The cloud has no capacity for 20 minutes, and the autoscaler does not try the group again for another 15 minutes."
        cure "Shorten `max-node-group-backoff-duration`, or add a second node group.";
    BootTooSlow "boot-too-slow" is Warning in Nodes from Runs
        cause "Nodes take longer to boot than the node autoscaler is willing to wait, so it gives up on them."
        example "Nodes take 6 minutes to boot, and the Cluster Autoscaler has `max-node-provision-time: 5m`."
        cure "Raise `max-node-provision-time`. Karpenter always waits for 15 minutes, so its nodes have to boot faster than that.";
    GroupUnhealthy "group-unhealthy" is Warning in Nodes from Runs
        cause "The Cluster Autoscaler considers a node group unhealthy when it has lost more than 3 nodes and about a third of its size. It then adds no nodes to that group until the cloud has replaced the lost ones."
        example "Five of eight spot nodes are lost at once."
        cure "Raise `ok-total-unready-count`.";
    KarpenterStalled "karpenter-stalled" is Warning in Nodes from Runs
        cause "While the cloud refuses to launch one NodeClaim, Karpenter launches no other nodes and consolidates nothing, in any NodePool."
        example "The node class of one pool has a wrong IAM role, and the pending pods of all the other pools have to wait."
        cure "No setting prevents this. Alert on NodeClaims that have not launched.";
    NodesExpireTogether "nodes-expire-together" is Warning in Nodes from Runs
        cause "Nodes that Karpenter launched together also expire together. Expiry ignores the NodePool's disruption budgets, and Karpenter does not launch replacements in advance."
        example "Ten nodes from one burst of load reach `expireAfter` within ten seconds of each other. Their pods are down until new nodes have booted and new pods have started."
        cure "Add a PodDisruptionBudget for each workload, or set `expireAfter: Never`.";
    OrdersTwice "orders-twice" is Warning in Nodes from Both
        cause "The node autoscaler requests nodes that are already on their way. Escalator does not count nodes that are still booting, so it does this if its scale lock ends before they arrive, or if the cloud is replacing lost nodes. The Cluster Autoscaler counts the nodes that it requested itself, but not the cloud's replacements. `lint` reports a `scale_up_cool_down_period` under `2m`."
        example "`scale_up_cool_down_period` is `1m`, and nodes take 4 minutes to boot."
        cure "Set `scale_up_cool_down_period` to longer than the slowest boot. No setting prevents the duplicates after a loss of nodes.";
    LockHoldsPods "lock-holds-pods" is Warning in Nodes from Runs
        cause "Pods were pending and no node was on its way, but Escalator could not request one because it held its scale lock."
        example "A second burst of load arrives 3 minutes into a 10-minute lock."
        cure "Shorten `scale_up_cool_down_period`.";
    PendingIgnored "pending-ignored" is Warning in Nodes from Both
        cause "A pod fits on no node, but no node is added for it. Either the total requests are still below Escalator's scale-up threshold, or the pod is larger than an empty node. `lint` reports a threshold of 90% or more without `scale_on_starve`."
        example "The nodes are 85% requested and the threshold is 90%, but no single node has room for the pod."
        cure "Set `scale_on_starve`, lower the threshold, or use larger nodes.";
    BelowMinNodes "below-min-nodes" is Warning in Nodes from Runs
        cause "The node group has fewer nodes than its minimum. Below `min_nodes`, Escalator stops scaling the group altogether. The Cluster Autoscaler keeps working, but by default it adds no nodes just to reach the minimum."
        example "Escalator has `min_nodes: 3`, and the group has 2 nodes."
        cure "With Escalator, keep `min_nodes` below the minimum of the cloud's group. With the Cluster Autoscaler, set `enforce-node-group-min-size`.";
    NotWired "not-wired" is Warning in Input from Runs
        cause "Two parts of the input that should be connected are not. No workload runs in a node group or in the clusters, a workload selects a label value that no node group has, a NodePool allows no instance type, or a PodDisruptionBudget selects no workload."
        example "A workload has the `nodeSelector` `pool: gpu`, and the only node group is labelled `pool: general`."
        cure "Make the labels match, or set `nodeGroup` or `placement` on the workload.";
    MissingRequest "missing-request" is Error in Input from Both
        cause "A `Utilization` target is a percentage of the pod's resource request, and that request is missing, so the metric always fails. The same id is used, as a warning instead of an error, for a pod that runs in a node group and requests nothing."
        example "The HPA has a CPU target, and a sidecar has no CPU request."
        cure "Give every container a request.";
    TwoAutoscalers "two-autoscalers" is Error in Input from Both
        cause "Two HPAs select the same pods, so Kubernetes stops both of them from scaling. `lint` gives only a note if the two [could be alternatives](repositories.md#what-belongs-together) that are never deployed together."
        example "You add a ScaledObject, which creates its own HPA, and leave the old HPA in place."
        cure "Use a single autoscaler that has all the metrics.";
    NearMissTarget "near-miss-target" is Warning in Input from Both
        cause "The autoscaler's scale target is not among the manifests, but a very similar workload is, and nothing scales that one. The two differ only by a typo in the name, by kind or by namespace. A run creates a stand-in for the missing target and scales that."
        example "The target is `chekout`, and the Deployment is `checkout`. Or kustomize's `namePrefix` renames the workload but not the ScaledObject's reference to it."
        cure "Correct the scale target.";
    IdleCountAboveZero "idle-count-above-zero" is Warning in Scaling from Both
        cause "KEDA supports only 0 as the `idleReplicaCount`. With any other value, KEDA sets the idle count at each poll, and the HPA restores the minimum at each sync. If the poll and the sync fall on the same instant, a run's scores do not show this flapping, so run with `--shift-phases` to see it."
        example "The ScaledObject has `idleReplicaCount: 1` and a minimum of 2."
        cure "Remove `idleReplicaCount`, and set the minimum to the count that you want when idle. Alternatively, set `idleReplicaCount` to 0.";
    ReplicasPinned "replicas-pinned" is Warning in Scaling from Both
        cause "The manifest of an autoscaled workload sets `spec.replicas`, so every apply resets the replica count. That is a scaling and not a rollout, so the pods are deleted at once, whatever `maxUnavailable` says. A run reports a rollout whose `replicas` reset the count. A manifest that was exported from a cluster, which has a `uid`, is not reported. This is only a note if an Argo CD Application is set to leave the field alone."
        example "A manifest with `replicas: 1` is applied while 20 pods are serving the peak."
        cure "Remove `replicas` from the manifest.";
    AdviceIgnored "advice-ignored" is Warning in Placement from Both
        cause "The placement controller ignores what an advisor says. The advisor's `type` is unknown, a score is below 100 and so earns no points, a veto entry has a `namespace`, or the `veto` advisor is not a predicate."
        example "The advisor has `type: Predicate`, with a capital letter."
        cure "Write the type as `predicate` or `priority`, in lower case, and make `veto` a predicate. Use scores of 100, and remove `namespace` from veto entries.";
    DryMode "dry-mode" is Warning in Nodes from Both
        cause "Escalator is in dry mode, so it makes decisions but does not change any node."
        example "`dry_mode: true` was left in the configuration after a trial."
        cure "Set `dry_mode: false`.";
    WebhookWouldRefuse "webhook-would-refuse" is Warning in Input from Both
        cause "KEDA's operator can run this ScaledObject, but KEDA's optional admission webhook would reject it."
        example "The ScaledObject has a minimum of 0, and its only trigger is `cpu`."
        cure "Make the change that the message describes.";
    UnknownField "unknown-field" is Warning in Input from Both
        cause "Something that you wrote has no effect. This covers an autoscaler field that the API server drops or KEDA ignores, a key that Escalator ignores, an aggregation method that Gnocchi does not have, and a key that is written twice. It also covers a key or a `workloads` entry whose name is close to one that would have an effect. This is only a note if a misplaced key has the value that applies anyway."
        example r#"The misspelt `lagTreshold: "1000"` leaves the target at its default of 10. `maxReplicaCount` inside a trigger's `metadata` leaves the maximum at its default of 100."#
        cure "Rename or move the key as the message describes.";
    DuplicateObject "duplicate-object" is Warning in Input from Both
        cause "Two different objects have the same kind and name, and dryscale uses the later one. This is only a note if `lint` found both files in one folder, because they may be alternatives."
        example "A scenario lists both a kustomize base and its overlay."
        cure "List only one of the two, or use the output of `kustomize build`.";
    NotModelled "not-modelled" is Warning in Input from Runs
        cause "Part of the input could affect scaling in a real cluster, but dryscale does not simulate it."
        example "A ScaledJob has `parallelism: 4`."
        cure "Check the effect of that part in some other way.";
    ExpectationCannotFail "expectation-cannot-fail" is Warning in Input from Runs
        cause "An [expectation](expectations.md#expectations-that-cant-fail) holds whatever happens, so it tests nothing. `tune` continues without it. This is only a note if the expectation holds just because of the autoscaler's own maximum, since it then still guards against a change to that maximum."
        example "`web.waitP99 <= 2s` can't fail if `timeout` is `2s`, and `cost < 100` can't fail if nothing has a price. `web.utilization < 80` can't fail either, because it should say `80%`."
        cure "Change the limit, the price or the timeout that the message names.";
    TraceMayBeMisread "trace-may-be-misread" is Warning in Input from Runs
        cause "Something in a [trace](signals.md#what-is-refused-or-warned-of) suggests that dryscale has misunderstood what its values mean."
        example "The values only ever rise, as those of a counter do. Or the column's heading is `increase(requests_total[5m])`, and the signal has no `per`."
        cure "Set the key that the message names, such as `counter: true` or `counter: false`.";
    TraceGap "trace-gap" is Warning in Input from Runs
        cause "A [trace](signals.md#gaps) has a long gap or many short ones, so for part of the run the load is filled in and not recorded."
        example "Prometheus was down for 20 minutes of the incident that you are replaying."
        cure "Get the load for that time from another source, or set `gaps` to say how to fill it.";
    TraceRunsOut "trace-runs-out" is Warning in Input from Runs
        cause "The run is longer than a [trace](signals.md#traces), so the last part of the run does not use recorded load."
        example "The trace covers one day, and the scenario has `duration: 7d`."
        cure "Shorten the run, or use a longer trace.";
    TimeWithoutZone "time-without-zone" is Warning in Input from Runs
        cause "The scenario's `start` is in a time zone other than UTC, and another [time](scenarios.md#times) has no zone. That time is read as UTC, and not in the zone of `start`."
        example "With `start: 2026-01-05 09:00 Europe/Paris`, `at: 09:20` means 1h20m into the run, and not 20 minutes."
        cure "Add a zone to that time, as in `09:20 Europe/Paris` or `09:20Z`.";
    AfterTheEnd "after-the-end" is Warning in Input from Runs
        cause "A fault, a change, or the first request in a file comes after the end of the run, so it never happens."
        example "A fault has `at: 2h`, and the scenario has `duration: 1h`."
        cure "Use an earlier time, or lengthen the run.";
    NeedsFeatureGate "needs-feature-gate" is Warning in Input from Both
        cause "The object uses a feature whose [feature gate](versions.md#feature-gates) is off in the chosen Kubernetes version. If a scenario sets neither the version nor the gate, a run still applies an HPA's `tolerance`."
        example "An HPA has `scaleUp.tolerance: 0.05` on a Kubernetes version before 1.35."
        cure "Turn the gate on, use a later Kubernetes version, or remove the key.";
    ZeroAtFirstPoll "zero-at-first-poll" is Warning in Scaling from Both
        cause "The cooldown does not apply to a workload whose triggers have never been active, so KEDA's first poll can scale it straight to zero. `lint` gives only a note if the workload has a single pod."
        example "A ScaledObject with a minimum of 0 is applied to a workload with 3 running pods, at a quiet moment."
        cure "Set `initialCooldownPeriod`.";
    CooldownCutsPolicy "cooldown-cuts-policy" is Warning in Scaling from Lint
        cause "When the cooldown ends, KEDA scales from any replica count straight to zero. It ignores the scale-down rules in `behavior`."
        example "A policy removes one pod a minute, starting from 20, but the cooldown is 5 minutes. All the remaining pods are deleted when it ends."
        cure "Make the cooldown as long as the whole scale-down takes, or set a minimum of 1.";
    CooldownIgnored "cooldown-ignored" is Warning in Scaling from Lint
        cause "`cooldownPeriod` and `initialCooldownPeriod` delay only the step to zero or to the idle count. This workload never takes that step, so they have no effect. This is only a note if the value is the default, or equals the HPA's scale-down stabilization window."
        example "The ScaledObject has `cooldownPeriod: 30` and a minimum of 1. Pods are still removed after the HPA's 5 minutes, and not after 30 seconds."
        cure "Remove the key. To control when pods are removed, set `behavior.scaleDown.stabilizationWindowSeconds`.";
    PollingIgnored "polling-ignored" is Warning in Scaling from Lint
        cause "Above zero replicas, the HPA makes the scaling decisions, and it reads each metric every 15 seconds whatever `pollingInterval` says. This workload never goes to zero, so the interval affects only when a fallback starts. This is only a note if the interval is no longer than the default of 30 seconds."
        example "A ScaledObject with a minimum of 1 has `pollingInterval: 300`, in the hope of making fewer calls to a paid API."
        cure "Remove the key. To query the source less often, set `useCachedMetrics: true`, but from KEDA 2.19 don't combine that with a fallback.";
    DefaultMaximum "default-maximum" is Warning in Scaling from Lint
        cause "`maxReplicaCount` is not set, so KEDA's default maximum of 100 applies. That may be too low or too high for this workload."
        example "A topic with 300 partitions never gets more than 100 consumers. Or a wrong metric value starts 100 pods for a small service."
        cure "Set `maxReplicaCount` explicitly.";
    AtCeiling "at-ceiling" is Warning in Scaling from Both
        cause "The metrics ask for more replicas than the maximum allows."
        example "A backlog of 2,500 with a target of 10 asks for 250 pods, and the maximum is 100. Or a cron trigger's `desiredReplicas` is above the maximum."
        cure "Raise the maximum.";
    HeldAtPartitions "held-at-partitions" is Warning in WorkWaits from Runs
        cause "KEDA caps the lag that it reports, so that a workload does not get more consumers than there are partitions. This cap held the replica count down for at least two minutes in total."
        example "The topic has 5 partitions, so the workload stops growing long before its maximum of 20."
        cure "Add partitions.";
    IdlePastPartitions "idle-past-partitions" is Warning in WorkWaits from Runs
        cause "The HPA asked for more pods than there are partitions, and the extra pods get no work. KEDA's cap on the lag does not fully prevent this, because it lets one extra pod through."
        example "With 5 partitions, a lag of 55 and a target of 10 ask for 6 pods."
        cure "Set the maximum to the number of partitions.";
    Flapping "flapping" is Warning in WorkWaits from Runs
        cause "At least three times within an hour, the replica count rose and then fell by a quarter or more, although the load stayed steady."
        example "New pods empty the queue, the autoscaler removes them, and the queue fills up again."
        cure "Scale on the rate of arrivals instead of the backlog, or lengthen the scale-down stabilization window and the cooldown.";
    Overshoot "overshoot" is Warning in WorkWaits from Runs
        cause "The replica count rose to at least twice what the load needed, and to at least 4 pods more than it needed. It then fell by half, although the load stayed steady."
        example "A backlog keeps growing while new pods start, so each sync adds even more pods."
        cure "Add a scale-up stabilization window, or a policy that limits the rate of scaling up.";
    StuckInTolerance "stuck-in-tolerance" is Warning in WorkWaits from Runs
        cause "For at least five minutes, work was waiting and the pods were falling behind, but the HPA did not scale up. The metric was above its target, but by less than the HPA's tolerance."
        example "There are 41 tasks for 10 pods, with a target of 4 for each pod. That is within the tolerance of 10%."
        cure "Lower the target. If your cluster supports `behavior.scaleUp.tolerance`, you can lower that instead.";
    LittleHeadroom "little-headroom" is Warning in Scaling from Lint
        cause "CPU is the only metric, and the target plus the HPA's tolerance is more than 100% of the CPU request. The workload can then scale up only if its pods use more CPU than a node guarantees them. This is only a note unless a CPU limit leaves little room for bursts."
        example "With a target of 95%, the HPA scales up only above 104.5% of the request."
        cure "Lower the target. [`drill`](drill.md#limits-under-load) measures how much headroom you have.";
    StuckOnMemory "stuck-on-memory" is Warning in Scaling from Runs
        cause "The workload can't scale down, because even an idle pod uses enough memory to meet the target. For at least ten minutes, the pods' [`base`](serving.md#cpu-and-memory) memory alone kept the count above the minimum."
        example "Each pod uses 400Mi when it is idle, and the memory target is 400Mi."
        cure "Scale on another metric, or raise the target well above the memory of an idle pod.";
    NodeCeiling "node-ceiling" is Warning in Nodes from Both
        cause "Pods can't get a node because of a limit: the node group's maximum, `max-nodes-total`, or a NodePool's `limits`. You also get this warning if Escalator grows a group past `max_nodes`, which does not cap a scale-up. `lint` reports a NodePool whose `limits` are below what its workloads request at their maximum replica counts."
        example "A NodePool has `limits: {cpu: 8}`, and its workload needs 20 pods of 2 CPUs each."
        cure "Raise the limit. With Escalator, set `max_nodes` and the maximum of the cloud's group to the same value.";
    NodePinned "node-pinned" is Warning in Nodes from Both
        cause "Some pods can never be evicted, so their nodes can never be removed or replaced. Either a PodDisruptionBudget allows no eviction even when all its pods are ready, or two budgets select the same pods. This is only a note if an annotation blocks the eviction on purpose. In `lint`, it is also a note unless the manifests include a NodePool or the Cluster Autoscaler."
        example "A workload with one replica has a budget with `minAvailable: 1`. Or a budget has `maxUnavailable: 0`."
        cure "Run one more replica, or use `maxUnavailable: 1`. If two budgets select the same pods, narrow one of the selectors.";
    NodeChurn "node-churn" is Warning in Nodes from Both
        cause "Nodes are removed when the load dips, and pods have to wait for new nodes to boot when it rises again. A run warns if nodes are requested within 15 minutes of a removal, three times in two hours. `lint` gives a note for a NodePool that consolidates non-empty nodes without any delay, which is the default."
        example "The load rises and falls every 10 minutes."
        cure "Set `consolidateAfter` or `scale-down-unneeded-time` to longer than the dips last.";
    BudgetGap "budget-gap" is Warning in Nodes from Lint
        cause "A NodePool's disruption budgets do not cover every time or every reason. Writing any budget removes the default budget of 10%, so where none of yours applies, Karpenter may disrupt any number of nodes at once."
        example "The only budget has `reasons: [Empty]`, or it has a `schedule`."
        cure "Add a budget that has neither `reasons` nor a `schedule`.";
    DrainGivenUp "drain-given-up" is Warning in Nodes from Runs
        cause "A PodDisruptionBudget slowed a drain so much that the Cluster Autoscaler abandoned it after evicting only some of the pods."
        example "A node has four pods that each take a minute to start, and their budget has `maxUnavailable: 1`."
        cure "Raise `max-pod-eviction-time`.";
    ScaleDownHeld "scale-down-held" is Warning in Nodes from Runs
        cause "For more than half an hour, repeated scale-ups kept the Cluster Autoscaler from removing unneeded nodes. By default, a scale-up in any node group delays scale-down in all groups."
        example "Another group scales up every nine minutes, and `scale-down-delay-after-add` is the default of 10 minutes."
        cure "Set `scale-down-delay-type-local`, or shorten `scale-down-delay-after-add`.";
    CommandForgotten "command-forgotten" is Warning in Nodes from Runs
        cause "Karpenter was replacing several nodes in one consolidation when the first of them was lost. It then forgets that consolidation, and the other nodes stay tainted until Karpenter restarts."
        example "A spot node is reclaimed while its replacement is booting."
        cure "No setting prevents this. Restart Karpenter when it happens.";
    NotBalanced "not-balanced" is Note in Nodes from Runs
        cause "`balance-similar-node-groups` is on, but two node groups with the same node size differ in a label. The Cluster Autoscaler therefore does not treat them as similar, and does not balance new nodes between them."
        example "The group in each zone has its own value for the label `pool`."
        cure "Name that label in `balancing-ignore-label`.";
    BusyNodeDeleted "busy-node-deleted" is Warning in Nodes from Runs
        cause "Escalator deleted a node that still had pods, because `hard_delete_grace_period` had passed. Escalator never drains a node, so those pods were killed."
        example "A build takes an hour, and Escalator has `hard_delete_grace_period: 10m`."
        cure "Lengthen that period, or drain tainted nodes with another tool.";
    TaintFlaps "taint-flaps" is Warning in Nodes from Both
        cause "Escalator taints and untaints nodes in alternate scans, because neither node count puts the utilization between the upper taint threshold and the scale-up threshold. `lint` reports thresholds that allow this with 3 or more nodes. It also reports a group whose last node can be tainted with `NoExecute`."
        example "The thresholds are 60% and 70%. The load is 71% of 5 nodes, but 59% of 6 nodes."
        cure "Move the thresholds further apart.";
    NodesNeverRemoved "nodes-never-removed" is Warning in Nodes from Both
        cause "The settings keep even an empty node from being removed. With Escalator, a removal rate is 0, missing or negative. With Karpenter, a disruption budget of 0 always applies. With the Cluster Autoscaler, the requests of DaemonSets alone are above the utilization threshold."
        example "An Escalator group has no `fast_node_removal_rate`."
        cure "With Escalator, set the fast rate to 1 or more and the slow rate to 0 or more. With Karpenter, raise the budget above 0. With the Cluster Autoscaler, set `ignore-daemonsets-utilization`.";
    NodeNotRotated "node-not-rotated" is Warning in Nodes from Both
        cause "Escalator's `max_node_age` only adds a new node, and relies on the usual scale-down to remove the old one. The utilization stayed too high for the old node to be tainted. With `min_nodes: 0`, Escalator does not even add the new node."
        example "With the extra node, the utilization is 50%, and the upper taint threshold is 40%."
        cure "Raise `min_nodes` or `taint_upper_capacity_threshold_percent`.";
    SettledByChance "settled-by-chance" is Note in Nodes from Runs
        cause "The real node autoscaler makes a choice at random, and that choice mattered in this run. dryscale chose by a fixed rule, so a real cluster might have behaved differently."
        example "Two node groups would waste the same amount of capacity, or two nodes are equally good candidates for removal."
        cure "There is nothing to fix. Leave some slack in your expectations.";
    WeightsSkipped "weights-skipped" is Warning in Placement from Both
        cause "When `alphabet` is the only priority advisor, the placement controller never compares weights, so `decisionWeight` has no effect. The workload moves back to a cluster whose name comes earlier in the alphabet whenever one is available. In `lint`, this is only a note if `decisionWeight` is the default."
        example "A rule has `decisionWeight: 500`, and `alphabet` is its only advisor."
        cure "Remove the `alphabet` advisor.";
    ScaleDownBlocked "scale-down-blocked" is Warning in Scaling from Runs
        cause "The HPA does not scale down while any of its metrics is failing. One failing metric blocked every scale-down for at least five minutes."
        example "A query that counts errors returns no data while there are no errors."
        cure "Make the query return 0 when it has no data.";
    TargetRounded "target-rounded" is Note in Scaling from Both
        cause "Up to KEDA 2.17, an `openstack-metric` trigger reads its threshold as a 32-bit float and then truncates it to thousandths. The target can end up slightly lower than you wrote it."
        example "A threshold of 0.7 becomes 0.699, so a value of 7 asks for 11 pods instead of 10."
        cure "Upgrade to KEDA 2.18 or later.";
    ShrinksInOverload "shrinks-in-overload" is Warning in Scaling from Both
        cause "With a `Value` target, the HPA bases its recommendation on the ready pods only. While many pods are starting, it can therefore ask for fewer replicas than already exist, even in an overload. A rollout that takes ready pods away has the same effect, and with the `Recreate` strategy the HPA asks for the minimum. `lint` reports the risk from rollouts if the scale-down stabilization window is under a minute. That is only a note unless the strategy is `Recreate`."
        example "The metric is at twice its target, and 2 of 10 pods are ready, so the HPA asks for 4 replicas."
        cure "Use an `AverageValue` target, lengthen the scale-down stabilization window, or set `maxUnavailable: 0`.";
    QuantileCapped "quantile-capped" is Warning in Scaling from Runs
        cause "`histogram_quantile` never returns more than the upper bound of the histogram's last finite bucket, so the autoscaler can't see how slow the requests really are. If that bound is within the HPA's tolerance of the target, the workload never scales up."
        example "Requests take 40 seconds, and the histogram's buckets end at 10 seconds."
        cure "Add higher buckets to the histogram.";
    RolloutRaisesCount "rollout-raises-count" is Note in Pods from Both
        cause "A rollout can raise the replica count at a steady load, because the HPA counts the pods of all versions. With an `AverageValue` target that is within the tolerance, the HPA recommends the number of pods that exist, so a surge of up to a ninth becomes the new count. A larger surge can push a load that was within the tolerance out of it. With a `Value` target, the HPA multiplies the ready pods, and `minReadySeconds` makes those outnumber the replicas. `lint` reports the first and the last of these three cases."
        example "A workload with 20 pods at their target and `maxSurge: 1` ends its rollout with 22."
        cure "Set `maxSurge: 0`. For a `Value` target, you can remove `minReadySeconds` instead.";
    RolloutBlocksScaleDown "rollout-blocks-scale-down" is Note in Pods from Runs
        cause "For CPU, memory and `Pods` metrics, the HPA counts pods that have no metrics yet as busy when it considers a scale-down. For a minute or more of a rollout, that kept more pods running than the load needed."
        example "A release is stuck overnight, and the replica count stays at its evening level."
        cure "This ends when the rollout does. Roll back a rollout that is stuck.";
    ReleaseStuck "release-stuck" is Note in Pods from Runs
        cause "A rollout is stuck, because its new pods never become ready or have found no node for ten minutes. Kubernetes never rolls back by itself. `progressDeadlineSeconds` only sets a condition, and the old pods that were already deleted do not come back."
        example "With the default strategy, a quarter of the pods stay missing until someone steps in."
        cure "Alert on the Deployment's `Progressing` condition, or use a pipeline that rolls back automatically.";
    ClimbsOnOldPeak "climbs-on-old-peak" is Warning in Scaling from Runs
        cause "An HPA with no `behavior` block uses the highest recommendation in its scale-down stabilization window for scaling up too. It therefore keeps scaling up after a spike has passed."
        example "A single reading asks for 40 replicas. After the spike has gone, the count still climbs through 4, 8, 16 and 32."
        cure "Add a `behavior` block. Even an empty one is enough.";
    PolicyForgetsEvents "policy-forgets-events" is Warning in Scaling from Runs
        cause "A scaling policy counts the scalings in both directions during its period. However, the HPA remembers the scalings in each direction only for the longest period among that direction's policies. A policy with a longer period can therefore miss an earlier scaling in the other direction."
        example "The scale-up policy has a period of 15 seconds, and the scale-down policy has a period of 10 minutes."
        cure "Give both directions the same longest period.";
}
