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
        cause "The API server, KEDA or Escalator would refuse the object, or the chosen KEDA lacks one of its keys. A refusal that leaves nothing to simulate stops a run with an error, and ends `lint`'s checks of that trigger or object. After any other, a run goes on as if the object were accepted."
        example "A minimum above the maximum; `metadata.type` on a `cpu` trigger from KEDA 2.18; `autoscaling/v2beta2` from Kubernetes 1.26."
        cure "What the finding names, or the right [versions](versions.md).";
    CannotWork "cannot-work" is Error in Input from Both
        cause "A cluster takes the object without a word, and a part of it then fails or does nothing for ever."
        example "A cron trigger in the time zone `Europe/Pariss`; a DaemonSet as the scale target; an HPA at zero whose only policy for scaling up is a percentage."
        cure "What the finding names.";
    UnknownTrigger "unknown-trigger" is Warning in Input from Lint
        cause "No KEDA up to 2.20 has this type of trigger, so its settings are not checked. It is a note for the `kedify-` types, which are a vendor's."
        example "`type: promethues`, or a vendor's own scaler."
        cure "The right name; or silencing it, if your KEDA has the type.";
    FormulaCannotScale "formula-cannot-scale" is Error in Scaling from Lint
        cause "The most that the formula gives asks for no more than the minimum. `lint` tries readings from 0 to a trillion, and those around each number in the formula. It is a note if the formula only switches between zero and one pod."
        example r#"`depth > 30 ? 4 : 0` with `target: "2"` asks for 2 at most, and the minimum is 3."#
        cure "A formula that grows with the load, or a lower target.";
    CannotScaleUp "cannot-scale-up" is Error in Scaling from Lint
        cause "Scaling up is disabled, or CPU is the only metric and its limit lies within the HPA's tolerance of the target. It is a note if the minimum equals the maximum, which is often meant."
        example "A target of 95% with the limit equal to the request: the HPA waits for 104.5%, and a pod stops at 100%."
        cure "A lower target, or a policy that allows scaling up.";
    ChangeNotSimulated "change-not-simulated" is Warning in OtherManifests from Runs
        cause "A query, an address, a queue, a metric's selector, a request, a probe or the like differs from the manifest that it replaces; or a metric that is fed by its position has moved. A source with [`window: query`](queries.md) does show a new window, offset or default."
        example "The new chart asks `max(…)` where the old one asked `sum(…)`."
        cure "Checking it by other means, and updating the scenario.";
    HidesManifest "hides-manifest" is Warning in OtherManifests from Runs
        cause "`replicas`, `requests`, `kind`, `podManagementPolicy`, `gracePeriod` or `nodeGroup` under `workloads` differs from the manifest, and wins."
        example "The chart halves the CPU request, and `workloads.web.requests` still has the old one."
        cure "Removing the key.";
    NotSwapped "not-swapped" is Warning in OtherManifests from Runs
        cause "A workload still has the scenario's own manifest or none, a listed file does not exist, or nothing at all was swapped."
        example "The chart renders `shop-web`, and the scenario is about `web`."
        cure "Matching names.";
    EmptyReadsAsZero "empty-reads-as-zero" is Warning in SourceFails from Both
        cause "The trigger took a reply with no data for a healthy value, so it scales down and no fallback starts. In `lint` it is a note if the trigger has no key for that or sets it, or if CPU or memory holds the count."
        example "A `prometheus` trigger whose series is renamed."
        cure r#"The key that the warning names, such as `ignoreNullValues: "false"`; many triggers have none."#;
    DefaultHidesNoData "default-hides-no-data" is Warning in SourceFails from Lint
        cause "The trigger is set to fail on a reply with no data, and its [query](queries.md) has a default, so it never gets one. A default above the target is taken to be meant for an outage."
        example r#"`sum(rate(…[1m])) or vector(0)` beside `ignoreNullValues: "false"`."#
        cure "No default, and a minimum of 1 if the series come from the workload's own pods.";
    SeveralSeries "several-series" is Warning in SourceFails from Both
        cause "KEDA fails on a reply with more than one series, and the [query](queries.md) asks for one for each value of a label, or puts `or vector(0)` after series that have labels. It is a note if the query only lacks an aggregation, or if the label may well have one value. A run gives the warning for a source with `window: query`, and does not simulate the failure."
        example "`sum by (tenant) (pending)` works until a second tenant comes, and `requests_waiting` until a second pod does."
        cure "An aggregation without `by`; `or on() vector(0)`.";
    WindowTooShort "window-too-short" is Warning in SourceFails from Both
        cause "A `rate` needs two scrapes in its window, and has no data while it finds fewer. A run knows the interval of a source with [`window: query`](queries.md). `lint` does not, and gives a note for a window under a minute."
        example "`rate(…[30s])`, and a scrape every 30 seconds."
        cure "A window of four scrapes, which outlasts the loss of one.";
    RateReadsLow "rate-reads-low" is Warning in SourceFails from Runs
        cause "Scrapes were lost, so a `rate` was empty or too low, and the HPA removed pods on it. After an outage longer than the scale-down window, nothing holds the count up."
        example "Prometheus is down for six minutes at the peak. Its first answer afterwards takes the workload to its minimum."
        cure "A fallback, which keeps the window filled while queries fail; or a longer window.";
    FormulaHidesFailure "formula-hides-failure" is Warning in SourceFails from Both
        cause "KEDA 2.12 and 2.13 hand a failed trigger to the formula as 0, for as long as another trigger answers and no fallback starts."
        example "`a + b` with 20 and 80 falls to 20 when `b` fails."
        cure "KEDA 2.14 or later.";
    GnocchiWindowAhead "gnocchi-window-ahead" is Warning in SourceFails from Both
        cause "Up to KEDA 2.19, an `openstack-metric` trigger with a granularity of 120 or more asks for future measures, and mostly reads 0."
        example r#"`granularity: "300"` on KEDA 2.19."#
        cure "KEDA 2.20, or a finer granularity.";
    LostClusterUnnoticed "lost-cluster-unnoticed" is Warning in Placement from Runs
        cause "The controller watches no cluster, and sees a loss only when it next looks at the rule: up to ten hours later."
        example "A cluster goes at 09:00, and is still in the decisions at noon."
        cure "Annotating the rule.";
    OutageScalesToZero "outage-scales-to-zero" is Warning in SourceFails from Both
        cause "With `fallback.replicas: 0`, or with no fallback in KEDA 2.4, an error counts as inactivity."
        example "A minimum of 0, `fallback.replicas: 0`, and an outage longer than the cooldown."
        cure "A fallback above 0.";
    FallbackShrinksFleet "fallback-shrinks-fleet" is Warning in SourceFails from Both
        cause "The fallback is below the count at the time of the fault. The count then falls to the fallback, or to what another trigger, such as `cron`, asks for."
        example "A fixed fallback of 6, with 20 pods at the peak."
        cure "`behavior: currentReplicasIfHigher`.";
    FallbackDidNotStart "fallback-did-not-start" is Warning in SourceFails from Both
        cause "The outage ended first; KEDA 2.17 and 2.18 count nothing at zero replicas; a `Value` target had no ready pod; an external scaler listed no metric; or the HPA could not reach KEDA. Or the scaler [could not be built](scenarios.md#a-source-that-is-down), because its backend or Keystone was down, so that only one failure was counted."
        example "`failureThreshold: 10`, and an outage of one minute; `failureThreshold: 3`, and a Redis that can't be reached."
        cure "A lower threshold, KEDA 2.19 or later, or a minimum of 1. For a scaler that can't be built, a threshold of 0, which is not enough in KEDA 2.17 and 2.18.";
    FallbackDisabled "fallback-disabled" is Warning in SourceFails from Both
        cause "A formula's target is not a whole number, a number is negative, or the target is `Value` before KEDA 2.18."
        example r#"`scalingModifiers.target: "2.5"`."#
        cure "A whole target, no negative number, or `AverageValue`.";
    FallbackSkipsThreshold "fallback-skips-threshold" is Warning in SourceFails from Both
        cause "Up to KEDA 2.16, the first failed poll sets the count itself."
        example "`failureThreshold: 10` on KEDA 2.16, and one failed poll."
        cure "KEDA 2.17 or later.";
    FallbackMissesCount "fallback-misses-count" is Warning in SourceFails from Both
        cause "Fallback only fakes the metric, so the tolerance and the bounds still apply. KEDA 2.14 to 2.17 also cut a fractional target. KEDA 2.12 and 2.13 skip a formula, and add up the triggers' faked values. A miss within the tolerance is a note."
        example "A fallback of 4, with a maximum of 2."
        cure "A count within the bounds, or a later KEDA.";
    FallbackFlaps "fallback-flaps" is Warning in SourceFails from Both
        cause "With `useCachedMetrics`, the HPA reads a cached fallback value as a success."
        example "`useCachedMetrics: true` beside a `fallback`."
        cure "No cache.";
    NoFallback "no-fallback" is Warning in SourceFails from Both
        cause "The ScaledObject has no fallback, so nothing adds pods while a trigger fails. A ScaledJob never has one. In `lint` it is a note above a minimum of 0, and for a lone trigger that connects to a broker or a database, without which the pods would have nothing to do."
        example "Prometheus is unreachable with the workload at zero, where it stays."
        cure "Add one, with a threshold of 0 if a scaler connects when it is built; for a ScaledJob, a trigger that asks another source.";
    GraceCutsWork "grace-cuts-work" is Warning in Pods from Both
        cause "A scale-down or a rollout deletes pods whether or not they are busy, and what they still hold at the end of the grace period is killed. `lint` gives a note for the workers of a queue whose grace period is below the default."
        example "Tasks of two minutes, and the default grace period of 30 seconds."
        cure "A `terminationGracePeriodSeconds` that outlasts the longest task, in a program that finishes its task on SIGTERM.";
    StatefulSetStuck "stateful-set-stuck" is Warning in Pods from Runs
        cause "Under `OrderedReady`, a StatefulSet does nothing while one of its pods is unready. It passes over a scale-up, and even the release that would mend that pod."
        example "A release never turns ready, and the rollback changes nothing."
        cure "Deleting the pod by hand after the rollback, or `podManagementPolicy: Parallel`.";
    StuckReleaseTakesPods "stuck-release-takes-pods" is Warning in Pods from Runs
        cause "A Deployment shares a scale-up among its versions by their size, ready or not. The HPA has its count, but the pods of a release that never turns ready serve nothing, and far fewer may be ready than `maxUnavailable` promises."
        example "8 old pods and 5 broken ones are scaled from 10 to 20, and only 15 turn ready."
        cure "Rolling back. `maxSurge: 1` with `maxUnavailable: 0` keeps the broken share small.";
    RolloutHidesLoad "rollout-hides-load" is Warning in Pods from Both
        cause "For CPU, memory and `Pods` metrics, the HPA counts starting pods as idle before it scales up, so a surge hides a rise in load until the rollout ends. `lint` gives a note for a surge of 50% or more."
        example "With a surge of 25%, the load must be 37.5% over the target, and not 10%."
        cure "A smaller `maxSurge`, or a second metric that is a total.";
    ScaleDownInRollout "scale-down-in-rollout" is Warning in Pods from Runs
        cause "A Deployment shares a scale-down among its versions by their size, so ready pods go while starting ones stay. It is only a note if as many stay ready as `maxUnavailable` asks for."
        example "8 ready pods and 5 starting ones are scaled from 10 to 4, and 3 stay ready."
        cure "A smaller `maxSurge`, or a scale-down window that outlasts a rollout.";
    JobsDeleted "jobs-deleted" is Warning in Jobs from Runs
        cause "A change to the `spec` deleted unfinished jobs. Before KEDA 2.14, so does unpausing or a restart."
        example "A new image is applied while 8 jobs run."
        cure "`rollout.strategy: gradual`.";
    MinimumHoldsJobs "minimum-holds-jobs" is Warning in Jobs from Runs
        cause "Two polls in a row only made up `minReplicaCount`, though the triggers asked for more."
        example "A minimum of 2, and jobs that end between two polls."
        cure "No minimum, or faster polls.";
    JobsPassMaximum "jobs-pass-maximum" is Warning in Jobs from Both
        cause "The `custom` strategy applies `maxReplicaCount` to each poll, not to the total."
        example r#"`customScalingRunningJobPercentage: "0.5"`."#
        cure "A percentage of 1, or another strategy.";
    JobsCountedTwice "jobs-counted-twice" is Warning in Jobs from Lint
        cause "The `default` strategy subtracts running jobs from a queue that no longer holds their messages. It is a note if the manifest does not show RabbitMQ's protocol."
        example "5 jobs run, 5 messages wait in RabbitMQ over AMQP, and no job starts."
        cure "`scalingStrategy.strategy: accurate`.";
    StrategyIgnored "strategy-ignored" is Warning in Jobs from Both
        cause "`custom` has no readable `customScalingRunningJobPercentage`, so KEDA uses `default`."
        example r#"`customScalingRunningJobPercentage: "50%"`."#
        cure "A number in quotes.";
    FormulaDropsTrigger "formula-drops-trigger" is Warning in Scaling from Both
        cause "Beside `scalingModifiers`, KEDA gives the HPA only the CPU and memory of whole pods. A trigger with a `containerName` has no effect."
        example "A formula, and a `cpu` trigger with `containerName: app`."
        cure "No `containerName`.";
    IdleCronReadsOne "idle-cron-reads-one" is Warning in Scaling from Lint
        cause "Up to KEDA 2.17, a cron trigger reads 1 outside its window. A formula that tests it against 0 never takes its other branch, and one that adds it in is always active."
        example "`office > 0 ? office : load` ignores the load all day."
        cure "KEDA 2.18 or later, or a test against 1.";
    ValueTargetCompounds "value-target-compounds" is Warning in Scaling from Both
        cause "A `Value` target multiplies the ready pods at every sync, so a total that stayed above it ran them to the maximum."
        example "7 messages against a `Value` of 6 add a sixth more pods at each sync."
        cure "`AverageValue`.";
    AverageTargetDivides "average-target-divides" is Warning in Scaling from Lint
        cause "An `AverageValue` target divides the metric by the pods, which suits only a total. `lint` goes by the query or the metric's name, and says nothing where those are unclear. It is a note if a query divides by a count that nothing ties to this workload."
        example "With 10 pods and a target of 0.5, a latency must reach 5 seconds to count as on target. `sum(web_pending) / count(web_build_info)` is divided twice."
        cure "`Value`, or a total such as the rate of requests.";
    ZeroStopsWork "zero-stops-work" is Warning in Scaling from Lint
        cause "The scaler does not count work that a pod has taken, so a busy workload looks idle. A cooldown above 5 minutes, or a grace period above 30 seconds, is taken to allow for that. It is a note if the manifest does not show RabbitMQ's protocol."
        example r#"A Redis list, RabbitMQ over AMQP, or SQS with `scaleOnInFlight: "false"`, and a task longer than the cooldown."#
        cure "Counting work in flight, or a cooldown or grace period longer than any task.";
    WorkWaitsAtZero "work-waits-at-zero" is Warning in WorkWaits from Both
        cause "With no trigger active, work waited or was dropped at zero replicas for a minute more than a poll and the source's lag take. The activation value hides it, or the metric needs a pod. It is a note if only the names in a [query](queries.md) suggest that."
        example "An activation value of 100, with a target of 10; or a query on the workload's own pods."
        cure "A lower activation value, another metric, or a minimum of 1.";
    PlacementStalled "placement-stalled" is Warning in Placement from Both
        cause "An advisor is silent, missing or misspelt, or a priority advisor's answer is empty. There is no timeout."
        example "`name: Alphabet` for `alphabet`."
        cure "Fewer advisors, which list every cluster.";
    NoCandidates "no-candidates" is Warning in Placement from Both
        cause "Nothing passes the selector, the selector is invalid, or no Deployer has the type. Old decisions stand."
        example "An entry of `targets` has a `namespace`, and clusters have none."
        cure "A wider selector.";
    DrainTakesOffline "drain-takes-offline" is Warning in Nodes from Both
        cause "A drain evicted a workload's last ready pod. The Cluster Autoscaler and Karpenter evict first, and wait for a pod's successor only if a PodDisruptionBudget makes them."
        example "Two replicas share a node, and take a minute to start. `lint` reports a workload with no such budget, where one of these controllers would move its pods."
        cure "At least 2 replicas, and a budget with `maxUnavailable: 1`.";
    StockOut "stock-out" is Warning in Nodes from Both
        cause "Pods waited through a shortage, and no other capacity stepped in. The Cluster Autoscaler tries another group only when an order has failed or timed out. Under a rising load none times out, and two failing groups can outlast each other's back-off."
        example "A NodePool allows only spot, and spot runs out. `lint` reports that unless another pool allows `on-demand`."
        cure "`on-demand` beside `spot`; a second group; a shorter `max-node-provision-time` and a longer back-off.";
    BackOffHoldsPods "back-off-holds-pods" is Warning in Nodes from Runs
        cause "The Cluster Autoscaler's back-off outlived the fault that began it. It doubles with each failure, up to 30 minutes, and is remembered for 3 hours."
        example "The cloud is out of stock for 20 minutes, and the group is next tried 15 minutes after that."
        cure "A shorter `max-node-group-backoff-duration`, or a second group.";
    BootTooSlow "boot-too-slow" is Warning in Nodes from Runs
        cause "Nodes take longer to boot than their controller waits, so they are given up."
        example "A boot of 6 minutes, and `max-node-provision-time: 5m`."
        cure "A longer provision time. Karpenter always waits for 15 minutes.";
    GroupUnhealthy "group-unhealthy" is Warning in Nodes from Runs
        cause "After losing more than 3 nodes and about a third of a group, the Cluster Autoscaler orders nothing there until the cloud has replaced them."
        example "Five of eight spot nodes are lost at once."
        cure "A higher `ok-total-unready-count`.";
    KarpenterStalled "karpenter-stalled" is Warning in Nodes from Runs
        cause "While one claim can't be launched, Karpenter orders and consolidates nothing in any pool."
        example "One pool's node class has a wrong role, and the pods of all the others wait."
        cure "None; alert on claims that have not launched.";
    NodesExpireTogether "nodes-expire-together" is Warning in Nodes from Runs
        cause "Nodes that were ordered together expire together. Expiry obeys no budget of the NodePool, and orders nothing ahead."
        example "Ten nodes of one burst reach `expireAfter` within ten seconds, and their pods are down for a boot and a start-up."
        cure "A PodDisruptionBudget for each workload, or `expireAfter: Never`.";
    OrdersTwice "orders-twice" is Warning in Nodes from Both
        cause "The scale lock ran out before the nodes came, or the cloud was replacing lost ones, and Escalator does not count nodes on order. The Cluster Autoscaler counts its own orders, but not the cloud's replacements."
        example "A period of `1m`, and nodes that boot in 4 minutes. `lint` reports a period under `2m`."
        cure "A `scale_up_cool_down_period` above the longest boot; none for lost nodes.";
    LockHoldsPods "lock-holds-pods" is Warning in Nodes from Runs
        cause "Pods were pending with no node on order, and the lock kept Escalator from ordering."
        example "A second burst comes 3 minutes into a lock of 10."
        cure "A shorter period.";
    PendingIgnored "pending-ignored" is Warning in Nodes from Both
        cause "A pod fitted on no node while the total stayed under the threshold, or it is larger than a node."
        example "Nodes at 85% under a threshold of 90%. `lint` reports a threshold from 90% up without `scale_on_starve`."
        cure "`scale_on_starve`, a lower threshold, or larger nodes.";
    BelowMinNodes "below-min-nodes" is Warning in Nodes from Runs
        cause "With fewer nodes than `min_nodes`, Escalator stops scaling. The Cluster Autoscaler goes on, but adds no node to reach a minimum."
        example "`min_nodes: 3`, and the cloud has 2."
        cure "`min_nodes` below the cloud's minimum; `enforce-node-group-min-size`.";
    NotWired "not-wired" is Warning in Input from Runs
        cause "No workload runs in a node group or in the clusters, or one selects a label value that no group has. Or a NodePool allows no instance type, or a PodDisruptionBudget selects no workload."
        example "A `nodeSelector` of `pool: gpu`, and a group labelled `pool: general`."
        cure "Matching labels, or `nodeGroup` or `placement` on the workload.";
    MissingRequest "missing-request" is Error in Input from Both
        cause "A `Utilization` target has no request to be a percentage of, so the metric always fails; or a pod on nodes requests nothing, which is only a warning."
        example "A CPU target, and a sidecar with no CPU request."
        cure "A request in every container.";
    TwoAutoscalers "two-autoscalers" is Error in Input from Both
        cause "Two HPAs select the same pods, and both stop. `lint` gives a note if the two [could be alternatives](repositories.md#what-belongs-together)."
        example "A ScaledObject is added, and the old HPA stays."
        cure "One autoscaler with all the metrics.";
    NearMissTarget "near-miss-target" is Warning in Input from Both
        cause "The scale target is not among the manifests, and a workload that nothing scales differs from it only by a slip in its name, by its kind or by its namespace. A run scales an invented workload in its place."
        example "A target `chekout` beside the Deployment `checkout`; or kustomize's `namePrefix`, which renames a workload and not a ScaledObject's reference to it."
        cure "The right target.";
    IdleCountAboveZero "idle-count-above-zero" is Warning in Scaling from Both
        cause "KEDA supports only an `idleReplicaCount` of 0. With any other, it sets the idle count at each poll, and the HPA restores the minimum at each sync. Scores miss the pair when both fall on one instant, so run it with `--shift-phases`."
        example "`idleReplicaCount: 1`, with a minimum of 2."
        cure "No idle count, with the minimum that you want at rest; or an idle count of 0.";
    ReplicasPinned "replicas-pinned" is Warning in Scaling from Both
        cause "An autoscaled workload has `spec.replicas`, so each apply resets the count. That is a scaling, so the pods go at once, whatever `maxUnavailable` says. A run reports a rollout whose `replicas` did so. An export, which has a `uid`, is not reported. It is a note if an Argo CD Application leaves the field alone."
        example "`replicas: 1`, applied with 20 pods at the peak."
        cure "No `replicas` in the manifest.";
    AdviceIgnored "advice-ignored" is Warning in Placement from Both
        cause "An advisor's `type` is unknown, a score is below 100, or a veto has a `namespace` or is no predicate."
        example "`type: Predicate`."
        cure "`predicate` or `priority` in lower case, scores of 100, and no `namespace`.";
    DryMode "dry-mode" is Warning in Nodes from Both
        cause "Escalator changes no node."
        example "`dry_mode: true`, left from a trial."
        cure "`dry_mode: false`.";
    WebhookWouldRefuse "webhook-would-refuse" is Warning in Input from Both
        cause "KEDA's operator runs this ScaledObject, but its optional admission webhook refuses it."
        example "Only a `cpu` trigger, with a minimum of 0."
        cure "What the warning names.";
    UnknownField "unknown-field" is Warning in Input from Both
        cause "An autoscaler has a field that the API server drops or KEDA ignores, Escalator ignores a key, Gnocchi lacks a method, a key is written twice, or a key or a `workloads` entry is nearly one that would have an effect. A misplaced key that says what is in force anyway is a note."
        example r#"`lagTreshold: "1000"` leaves the target at 10; `maxReplicaCount` in a trigger's `metadata` leaves the maximum at 100."#
        cure "The key or the place that the warning names.";
    DuplicateObject "duplicate-object" is Warning in Input from Both
        cause "Two different objects have one kind and name; the later one is used. For files that `lint` finds in one folder, which may be alternatives, it is a note."
        example "A scenario lists a base and its overlay."
        cure "One of the two, or the output of `kustomize build`.";
    NotModelled "not-modelled" is Warning in Input from Runs
        cause "A part of the input could affect scaling, and is not simulated."
        example "A ScaledJob with `parallelism: 4`."
        cure "Checking that part by other means.";
    ExpectationCannotFail "expectation-cannot-fail" is Warning in Input from Runs
        cause "An [expectation](expectations.md#expectations-that-cant-fail) holds whatever happens, so it tests nothing, and `tune` goes on without it. It is a note if only the autoscaler's own maximum makes it hold, since it then still guards that setting."
        example "`web.waitP99 <= 2s` with `timeout: 2s`; `cost < 100` with no price; `web.utilization < 80` for `80%`."
        cure "The limit, the price or the timeout that the warning names.";
    TraceMayBeMisread "trace-may-be-misread" is Warning in Input from Runs
        cause "Something in a [trace](signals.md#what-is-refused-or-warned-of) suggests that its values don't mean what they were read as."
        example "A series that only rises, as a counter does; the heading `increase(requests_total[5m])` with no `per`."
        cure "The key that the warning names, such as `counter: true` or `counter: false`.";
    TraceGap "trace-gap" is Warning in Input from Runs
        cause "A [trace](signals.md#gaps) has a long gap or many short ones, so part of the run is not recorded load."
        example "Prometheus was down for 20 minutes of the incident that is replayed."
        cure "Load from another source for that stretch, or `gaps` to say what fills it.";
    TraceRunsOut "trace-runs-out" is Warning in Input from Runs
        cause "The run outlasts a [trace](signals.md#traces), so its last stretch is not recorded load."
        example "A day's trace, and `duration: 7d`."
        cure "A shorter run, or a longer trace.";
    TimeWithoutZone "time-without-zone" is Warning in Input from Runs
        cause "`start` is in a zone other than UTC, and another [time](scenarios.md#times) states none, so it is read as UTC."
        example "`start: 2026-01-05 09:00 Europe/Paris` and `at: 09:20`, which is 1h20m into the run."
        cure "A zone on that time, such as `09:20 Europe/Paris` or `09:20Z`.";
    AfterTheEnd "after-the-end" is Warning in Input from Runs
        cause "A fault, a change, or the first request of a file comes after `duration`."
        example "`at: 2h`, and `duration: 1h`."
        cure "An earlier time, or a longer run.";
    NeedsFeatureGate "needs-feature-gate" is Warning in Input from Both
        cause "The object uses a feature whose [gate](versions.md#feature-gates) is off in this Kubernetes. A run that names neither a version nor the gate still applies a tolerance."
        example "`scaleUp.tolerance: 0.05` before Kubernetes 1.35."
        cure "The gate on, a later Kubernetes, or no such key.";
    ZeroAtFirstPoll "zero-at-first-poll" is Warning in Scaling from Both
        cause "A workload that has never been active gets no cooldown. `lint` gives a note if it has only one pod."
        example "A ScaledObject with a minimum of 0 is applied to 3 running pods at a quiet moment."
        cure "`initialCooldownPeriod`.";
    CooldownCutsPolicy "cooldown-cuts-policy" is Warning in Scaling from Lint
        cause "When the cooldown ends, KEDA goes from any count to zero, whatever `behavior` says."
        example "One pod a minute down from 20, and a cooldown of 5 minutes."
        cure "A cooldown as long as the descent, or a minimum of 1.";
    CooldownIgnored "cooldown-ignored" is Warning in Scaling from Lint
        cause "`cooldownPeriod` and `initialCooldownPeriod` delay only the step to zero or to the idle count. It is a note for the default, or for the length of the HPA's window."
        example "`cooldownPeriod: 30` with a minimum of 1, where pods still go after 5 minutes."
        cure "No such key, or `behavior.scaleDown.stabilizationWindowSeconds`.";
    PollingIgnored "polling-ignored" is Warning in Scaling from Lint
        cause "Above zero the HPA decides, and reads each metric afresh every 15 seconds. Polls then bear only on when a fallback starts. It is a note up to the default of 30 seconds."
        example "`pollingInterval: 300` with a minimum of 1, meant to spare a paid API."
        cure "No such key; or `useCachedMetrics: true`, which from KEDA 2.19 does not go with a fallback.";
    DefaultMaximum "default-maximum" is Warning in Scaling from Lint
        cause "With no `maxReplicaCount`, the maximum is 100."
        example "A topic with 300 partitions stops at 100 consumers; a wrong reading brings 100 pods."
        cure "A maximum of your own.";
    AtCeiling "at-ceiling" is Warning in Scaling from Both
        cause "The metrics wanted more than the maximum."
        example "A backlog of 2,500 with a target of 10 asks for 250 pods, and the maximum is 100; or a cron window asks for more than the maximum."
        cure "A higher one.";
    HeldAtPartitions "held-at-partitions" is Warning in WorkWaits from Runs
        cause "For two minutes in all, KEDA's cap on the lag decided the count."
        example "5 partitions, and a maximum of 20."
        cure "More partitions.";
    IdlePastPartitions "idle-past-partitions" is Warning in WorkWaits from Runs
        cause "The HPA asked for more pods than there are partitions. KEDA's cap lets one more through."
        example "A lag of 55 with a target of 10 asks for 6 pods on 5 partitions."
        cure "A maximum equal to the partitions.";
    Flapping "flapping" is Warning in WorkWaits from Runs
        cause "Three times in an hour, the count rose and then fell by a quarter while the load held."
        example "Pods empty the queue, are removed, and the queue fills again."
        cure "A metric of arrivals, or a longer window and cooldown.";
    Overshoot "overshoot" is Warning in WorkWaits from Runs
        cause "The count rose to twice what the load needed, and at least 4 more, and then halved while the load held."
        example "A backlog grows while pods start, and each sync orders more."
        cure "A scale-up window or policy.";
    StuckInTolerance "stuck-in-tolerance" is Warning in WorkWaits from Runs
        cause "For five minutes work waited and the pods fell behind, with the metric above its target but within the tolerance."
        example "41 tasks on 10 pods, with a target of 4."
        cure "A lower target, or a lower tolerance where the cluster has that key.";
    LittleHeadroom "little-headroom" is Warning in Scaling from Lint
        cause "CPU is the only metric, and with the HPA's tolerance the target lies above the request. Scaling up then depends on CPU that no node guarantees. It is a note unless a limit leaves little room for bursts."
        example "A target of 95%, at which the HPA waits for 104.5%."
        cure "A lower target. [`drill`](drill.md#limits-under-load) measures the headroom.";
    StuckOnMemory "stuck-on-memory" is Warning in Scaling from Runs
        cause "For ten minutes, the [`base`](serving.md#cpu-and-memory) memory of idle pods was enough to hold the count above the minimum."
        example "Each pod keeps 400Mi, and the target is 400Mi."
        cure "Another metric, or a higher target.";
    NodeCeiling "node-ceiling" is Warning in Nodes from Both
        cause "A group's maximum, `max-nodes-total` or a NodePool's `limits` kept pods from getting a node. Or an order of Escalator's went past `max_nodes`, which caps none."
        example "`limits: {cpu: 8}`, for 20 pods of 2 CPUs. `lint` reports limits below what the pool's workloads request at their maximums."
        cure "A higher limit. With Escalator, equal maxima.";
    NodePinned "node-pinned" is Warning in Nodes from Both
        cause "A PodDisruptionBudget allows no eviction even while all its pods are ready, or two budgets select the same pods. Their nodes can never be removed or renewed. An annotation that does the same on purpose gets a note."
        example "`minAvailable: 1` on one replica, or `maxUnavailable: 0`. `lint` makes this a note unless it finds a NodePool or the Cluster Autoscaler."
        cure "One more replica, or `maxUnavailable: 1`.";
    NodeChurn "node-churn" is Warning in Nodes from Both
        cause "Nodes are given up in a trough of the load, and pods wait for a boot when it rises again. A run warns if that happens within 15 minutes, three times in two hours."
        example "A load that swings every 10 minutes. `lint` notes a NodePool that consolidates busy nodes at once, which is the default."
        cure "A `consolidateAfter` or `scale-down-unneeded-time` that outlasts the troughs.";
    BudgetGap "budget-gap" is Warning in Nodes from Lint
        cause "A NodePool's budgets only restrict. At a time or for a reason that none covers, any number of nodes may be disrupted, since writing a budget drops the default of 10%."
        example "The only budget lists `reasons: [Empty]`, or has a `schedule`."
        cure "One more budget, with neither `reasons` nor a `schedule`.";
    DrainGivenUp "drain-given-up" is Warning in Nodes from Runs
        cause "A budget paced a drain so that the Cluster Autoscaler gave it up half done."
        example "Four pods that take a minute to start, under `maxUnavailable: 1`."
        cure "A longer `max-pod-eviction-time`.";
    ScaleDownHeld "scale-down-held" is Warning in Nodes from Runs
        cause "Orders kept the Cluster Autoscaler from removing unneeded nodes for over half an hour. Growth anywhere stops shrinking everywhere."
        example "Another group grows every nine minutes."
        cure "`scale-down-delay-type-local`, or a shorter `scale-down-delay-after-add`.";
    CommandForgotten "command-forgotten" is Warning in Nodes from Runs
        cause "Karpenter lost the first of several nodes that it was replacing, and with it the command. The others stay tainted until it restarts."
        example "A spot node is taken back while the replacement boots."
        cure "None; restart Karpenter.";
    NotBalanced "not-balanced" is Note in Nodes from Runs
        cause "`balance-similar-node-groups` is on, and two groups of one size differ in a label, so the Cluster Autoscaler does not share orders between them."
        example "Each zone's group has its own value of `pool`."
        cure "`balancing-ignore-label`.";
    BusyNodeDeleted "busy-node-deleted" is Warning in Nodes from Runs
        cause "The hard grace period ended, and Escalator never drains."
        example "A build of an hour, and `hard_delete_grace_period: 10m`."
        cure "A longer period, or draining by other means.";
    TaintFlaps "taint-flaps" is Warning in Nodes from Both
        cause "No node count that it tried put the requests between the thresholds."
        example "Thresholds of 60% and 70%, and a load that is 71% of 5 nodes and 59% of 6. `lint` reports this from 3 nodes up, and for the last node with `NoExecute`."
        cure "Thresholds further apart.";
    NodesNeverRemoved "nodes-never-removed" is Warning in Nodes from Both
        cause "Not even an empty node is removed. In Escalator, a removal rate is 0, missing or negative. In a NodePool, a budget of 0 always holds. Under the Cluster Autoscaler, DaemonSets alone are above the threshold."
        example "A group without `fast_node_removal_rate`."
        cure "A fast rate of 1 or more, and a slow one of 0 or more; a budget above 0; `ignore-daemonsets-utilization`.";
    NodeNotRotated "node-not-rotated" is Warning in Nodes from Both
        cause "`max_node_age` only adds a node, and the requests stayed too high for the old one to be tainted."
        example "Requests are 50% with the extra node, and the upper threshold is 40%. With `min_nodes: 0`, no node is even added."
        cure "A higher `min_nodes` or upper threshold.";
    SettledByChance "settled-by-chance" is Note in Nodes from Runs
        cause "The real controller leaves a choice to chance that mattered in this run, and the simulator took one course by a fixed rule."
        example "Two groups waste as much as each other, or two nodes are equally worth removing."
        cure "None; leave the expectations some slack.";
    WeightsSkipped "weights-skipped" is Warning in Placement from Both
        cause "With `alphabet` as the only priority advisor, nothing is weighed, and a workload moves back to an earlier name. In `lint`, the default weight is a note."
        example "`decisionWeight: 500` beside `alphabet`."
        cure "No `alphabet`.";
    ScaleDownBlocked "scale-down-blocked" is Warning in Scaling from Runs
        cause "One failing metric blocked every scale-down for five minutes."
        example "A count of errors has no data while there are none."
        cure "A query that gives 0.";
    TargetRounded "target-rounded" is Note in Scaling from Both
        cause "Up to KEDA 2.17, `openstack-metric` reads its threshold with 32 bits, and then cuts it to thousandths."
        example "A threshold of 0.7 becomes 0.699, so a value of 7 asks for 11 pods."
        cure "KEDA 2.18 or later.";
    ShrinksInOverload "shrinks-in-overload" is Warning in Scaling from Both
        cause "A `Value` target multiplies only the ready pods, and asked for fewer than were starting. A rollout that takes pods away does the same, and `Recreate` asks for the minimum. `lint` reports that with a scale-down window under a minute, as a note unless the strategy is `Recreate`."
        example "Twice the target, with 2 of 10 pods ready, asks for 4."
        cure "`AverageValue`, a longer window, or `maxUnavailable: 0`.";
    QuantileCapped "quantile-capped" is Warning in Scaling from Runs
        cause "`histogram_quantile` gives at most the bound of the last bucket, so the autoscaler can't see how slow the requests are. If that bound is within the tolerance of the target, it never scales up."
        example "Requests take 40 seconds, and the buckets end at 10."
        cure "A higher last bucket.";
    RolloutRaisesCount "rollout-raises-count" is Note in Pods from Both
        cause "The HPA counts the pods of all versions. A tolerated `AverageValue` proposes the pods that exist, so a surge of up to a ninth becomes the new count. A larger one takes a tolerated load out of the tolerance. A `Value` target multiplies the ready pods, which under `minReadySeconds` are more than the count. `lint` reports the first and the last."
        example "20 pods at their target, with `maxSurge: 1`, end the rollout as 22."
        cure "`maxSurge: 0`, or no `minReadySeconds`.";
    RolloutBlocksScaleDown "rollout-blocks-scale-down" is Note in Pods from Runs
        cause "For CPU, memory and `Pods` metrics, the HPA counts pods with no sample as busy before it scales down. For a minute or more of a rollout, that kept more pods than the load needed."
        example "A release is stuck overnight, and the count stays at the evening's."
        cure "It passes with the rollout, so roll back one that is stuck.";
    ReleaseStuck "release-stuck" is Note in Pods from Runs
        cause "Kubernetes never undoes a rollout. `progressDeadlineSeconds` only sets a condition, and the pods that were taken away stay away. It is stuck if its pods never turn ready, or have found no node for ten minutes."
        example "With the default strategy, a quarter of the pods are missing for good."
        cure "An alert on the condition, or a pipeline that rolls back.";
    ClimbsOnOldPeak "climbs-on-old-peak" is Warning in Scaling from Runs
        cause "Without a `behavior` block, the scale-down window's peak drives scaling up too."
        example "One reading asks for 40, and the count goes 4, 8, 16, 32 after the spike has gone."
        cure "Any `behavior` block.";
    PolicyForgetsEvents "policy-forgets-events" is Warning in Scaling from Runs
        cause "A policy counts scalings in both directions, but each direction keeps its events only for its own longest period."
        example "Periods of 15 seconds up and 10 minutes down."
        cure "Equal longest periods.";
}
