//! How a field of a manifest bears on scaling, and whether a run can show that. A field of which
//! nothing is known here is taken to matter.

use super::differences::{Difference, METRIC_BODIES};
use crate::manifest::nodes::{DO_NOT_DISRUPT, SAFE_TO_EVICT};
use crate::manifest::{Class, Object, STRATEGY_KEYS, is_simulated_setting};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Bearing<'a> {
    Simulated,
    Unsimulated(Gap),
    /// It lies under this key, which says nothing of scaling.
    Irrelevant(&'a str),
}

/// What keeps a run from showing a change.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Gap {
    Query,
    NewMetric,
    MovedMetric,
    Startup,
    Strategy,
    GracePeriod,
    Limits,
    Requests,
    Nodes,
    Draining,
    Flags,
    /// This key of the workload's entry replaces the manifest's value.
    Hidden(&'static str),
    Outside,
    Other,
}

/// The keys that pick the values of an HPA's metric, in any API version.
const METRIC_KEYS: [&str; 5] =
    ["metric", "describedObject", "metricName", "metricSelector", "selector"];
/// The types of metric that take nothing from a source.
const SOURCELESS: [&str; 5] = ["cron", "cpu", "memory", "Resource", "ContainerResource"];
/// The words that mark an annotation for an autoscaler, a metric's collector or a sidecar.
const SCALING_WORDS: [&str; 6] =
    ["autoscal", "karpenter", "metric-config", "prometheus.io", "sidecar", "inject"];
const IRRELEVANT_IN_SPEC: [&str; 8] = [
    "selector",
    "serviceName",
    "revisionHistoryLimit",
    "progressDeadlineSeconds",
    "successfulJobsHistoryLimit",
    "failedJobsHistoryLimit",
    "ttlSecondsAfterFinished",
    "envSourceContainerName",
];
/// The keys of a pod or a container that describe the program, and not the room that it takes.
const IRRELEVANT_IN_POD: [&str; 21] = [
    "image",
    "imagePullPolicy",
    "imagePullSecrets",
    "command",
    "args",
    "workingDir",
    "env",
    "envFrom",
    "ports",
    "volumes",
    "volumeMounts",
    "securityContext",
    "serviceAccount",
    "serviceAccountName",
    "automountServiceAccountToken",
    "enableServiceLinks",
    "dnsConfig",
    "dnsPolicy",
    "hostAliases",
    "terminationMessagePath",
    "terminationMessagePolicy",
];

pub(super) fn of<'a>(object: &Object, difference: &Difference<'a>) -> Bearing<'a> {
    use Bearing::{Irrelevant, Simulated, Unsimulated};
    let (class, keys) = (object.class, &difference.keys[..]);
    let in_template = match keys {
        ["spec", "template", rest @ ..] | ["spec", "jobTargetRef", "template", rest @ ..] => rest,
        _ => &[],
    };
    match (keys, in_template) {
        (["name" | "label_key" | "label_value"], _) if class == Class::NodeGroup => Simulated,
        ([key, ..], _) if class == Class::NodeGroup => {
            let is_passed_over =
                ["aws", "cloud_provider", "health"].iter().any(|it| key.contains(it));
            if is_passed_over || !class.reads(keys) { Unsimulated(Gap::Other) } else { Simulated }
        }
        (["spec" | "data", ..], _) if object.is_for_nodes() => {
            if class.reads(keys) {
                Simulated
            } else {
                Unsimulated(Gap::Other)
            }
        }
        (_, ["spec", "containers", "command" | "args", ..]) if object.node_role().is_some() => {
            Unsimulated(Gap::Flags)
        }
        (
            _,
            ["metadata", "annotations", DO_NOT_DISRUPT | SAFE_TO_EVICT]
            | ["spec", "tolerations", ..],
        ) => Unsimulated(Gap::Draining),
        (["metadata", "annotations", key], _) if key.starts_with("autoscaling.") => {
            if class.reads(keys) { Simulated } else { Unsimulated(Gap::Other) }
        }
        (["metadata", "annotations", key], _) | (_, ["metadata", "annotations", key])
            if SCALING_WORDS.iter().any(|word| key.contains(word)) =>
        {
            Unsimulated(Gap::Other)
        }
        (["metadata", "labels", ..], _) if class == Class::Deployer => Simulated,
        (["metadata", key, ..], _) | (_, ["metadata", key, ..]) => Irrelevant(key),
        ([key @ ("apiVersion" | "status"), ..], _) => Irrelevant(key),
        (["spec", "triggers" | "metrics", rest @ ..], _) => of_metric(rest, difference),
        (_, ["spec", "containers" | "initContainers"]) => Unsimulated(Gap::Requests),
        (_, ["spec", "containers" | "initContainers", rest @ ..] | ["spec", rest @ ..]) => {
            of_pod(rest)
        }
        (["spec", key, ..] | ["spec", _, key], _) if IRRELEVANT_IN_SPEC.contains(key) => {
            Irrelevant(key)
        }
        (["spec", key, ..], _)
            if matches!(class, Class::Workload(_) | Class::Other)
                && STRATEGY_KEYS.contains(key) =>
        {
            Unsimulated(Gap::Strategy)
        }
        (["spec", "replicas" | "parallelism"], _) if class != Class::PlacementRule => {
            Unsimulated(Gap::Hidden("replicas"))
        }
        (["spec", "podManagementPolicy"], _) => Unsimulated(Gap::Hidden("podManagementPolicy")),
        (["spec", "jobTargetRef", ..], _) => Unsimulated(Gap::Other),
        _ if class.reads(keys) => Simulated,
        _ => Unsimulated(Gap::Other),
    }
}

fn of_metric<'a>(keys: &[&str], difference: &Difference) -> Bearing<'a> {
    let kind = difference.metric_type.unwrap_or_default();
    let gap = match keys {
        _ if SOURCELESS.contains(&kind) => None,
        [] => difference.after.map(|_| Gap::NewMetric),
        ["metadata", key, ..] => (!is_simulated_setting(kind, key)).then_some(Gap::Query),
        ["type" | "authenticationRef", ..] => Some(Gap::Query),
        [body, key, ..] if METRIC_BODIES.contains(body) && METRIC_KEYS.contains(key) => {
            Some(Gap::Query)
        }
        _ => None,
    };
    gap.map_or(Bearing::Simulated, Bearing::Unsimulated)
}

fn of_pod<'a>(keys: &[&'a str]) -> Bearing<'a> {
    Bearing::Unsimulated(match keys {
        [key, ..] if IRRELEVANT_IN_POD.contains(key) => return Bearing::Irrelevant(key),
        ["name"] => return Bearing::Simulated,
        ["resources", "requests", "cpu" | "memory"] => Gap::Requests,
        ["resources", "limits", ..] => Gap::Limits,
        ["readinessProbe" | "startupProbe", ..] => Gap::Startup,
        ["terminationGracePeriodSeconds"] => Gap::GracePeriod,
        ["nodeSelector", ..] => Gap::Nodes,
        ["affinity", "nodeAffinity", rule, ..] if rule.starts_with("required") => Gap::Nodes,
        _ => Gap::Other,
    })
}

pub(super) fn takes_a_source(metric_type: Option<&str>) -> bool {
    !SOURCELESS.contains(&metric_type.unwrap_or_default())
}

impl Gap {
    /// The reason that a change is not simulated, and what to do about it.
    pub(super) fn words(self) -> (&'static str, &'static str) {
        const CHECK_THE_SOURCE: &str = "check it against the real system, and update the scenario's source if its values change";
        match self {
            Self::Query => (
                "A changed query, address or queue cannot be simulated: the metric still has the scenario's values",
                CHECK_THE_SOURCE,
            ),
            Self::NewMetric => (
                "Its values cannot be simulated: it gets those of a source that the scenario already had",
                CHECK_THE_SOURCE,
            ),
            Self::MovedMetric => (
                "The scenario feeds it by its position, so it now has another's source",
                "feed it by its name or its `type=`",
            ),
            Self::Startup => (
                "That can change how soon a pod is ready, and is not simulated",
                "give the workload its new `startup` in the scenario",
            ),
            Self::Strategy => (
                "That changes how the pods are replaced, and the scenario has no rollout of them",
                "add a change with `rollout: true`",
            ),
            Self::GracePeriod => (
                "That changes how long a deleted pod may work on, which only single requests take from the manifest",
                "give `serves` a `serviceTime`, and the workload no `gracePeriod`",
            ),
            Self::Limits => (
                "That can change how much work a pod does, and is not simulated",
                "give the workload its new `serves` or `usage` in the scenario",
            ),
            Self::Requests => (
                "That changes a pod's size, which neither its price nor its pod-hours follow",
                "give the workload its new `pricePerHour` in the scenario",
            ),
            Self::Nodes => (
                "That picks other nodes, whose room and price are not simulated",
                "give the workload its new `pricePerHour` in the scenario",
            ),
            Self::Draining => (
                "That changes where its pods may run or whether they are moved, and no node autoscaler here decides that",
                "turn on the Cluster Autoscaler or Karpenter under `controllers`",
            ),
            Self::Flags => (
                "That changes the Cluster Autoscaler, which is off in this scenario",
                "add `clusterAutoscaler: {}` under `controllers`",
            ),
            Self::Hidden(_) => (
                "The scenario's entry under `workloads` replaces that value",
                "remove the key from the entry, so that the manifest's value is what gets tested",
            ),
            Self::Outside => (
                "That can affect scaling or cost, and the object has no part in this scenario",
                "check it by other means, or with a scenario that is about it",
            ),
            Self::Other => {
                ("That can affect scaling or cost, and is not simulated", "check it by other means")
            }
        }
    }

    /// The keys of a workload's entry by which a scenario can state the effect of such a change.
    pub(super) fn stated_by(self) -> &'static [&'static str] {
        match self {
            Self::Startup => &["startup"],
            Self::GracePeriod => &["gracePeriod"],
            Self::Limits => &["serves", "usage"],
            Self::Requests | Self::Nodes => &["pricePerHour"],
            _ => &[],
        }
    }
}
