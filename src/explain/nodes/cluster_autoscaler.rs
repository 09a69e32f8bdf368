//! The reasons of the Cluster Autoscaler.

use super::Words;
use crate::base::PoolId;
use crate::control::node::cluster_autoscaler::Reason;
use crate::control::node::{Blocker, Topic};
use crate::diagnostic::{counted, percent};
use crate::plan::Plan;

const THRESHOLD: &str = "scale-down-utilization-threshold";
const BACK_OFF: [&str; 2] =
    ["initial-node-group-backoff-duration", "max-node-group-backoff-duration"];

pub(super) fn words(plan: &Plan, pool: PoolId, reason: Reason) -> Words {
    let (what, why, flags) = match reason.topic() {
        Topic::Growing => of_growth(plan, pool, reason),
        Topic::Shrinking | Topic::Obstacle(_) => of_shrinking(plan, pool, reason),
    };
    let (group, autoscaler) = (plan.group_of(pool), plan.cluster_autoscaler());
    let limit = match reason {
        Reason::AtMaximum { .. } => Some(("cloudMax", group.nodes.cloud_max)),
        Reason::AtMinimum | Reason::BelowMinimum { .. } => {
            Some(("cloudMin", group.nodes.cloud_min))
        }
        _ => None,
    };
    let limit = limit.map(|(key, value)| group.entry.cite(&[key], key, value));
    let words =
        Words::new(what, why).citing(flags.iter().map(|flag| autoscaler.cite(flag)).chain(limit));
    let blocker: Option<Blocker> = match reason {
        Reason::Blocked { blocker, .. } | Reason::DrainAborted { blocker } => Some(blocker),
        Reason::DrainTimedOut { blocker } => blocker,
        _ => None,
    };
    blocker
        .into_iter()
        .fold(words, |words, it| words.blocked_by(plan, it, "safe-to-evict: \"false\""))
}

/// What it does, why, and the flags that have a say.
type Parts = (String, String, &'static [&'static str]);

fn of_growth(plan: &Plan, pool: PoolId, reason: Reason) -> Parts {
    let orders = |nodes: u32| format!("orders {}", counted(nodes, "node"));
    let backs_off =
        |until, why: &str, flags| (format!("backs off until {until:#}"), why.to_owned(), flags);
    let holds = |pods: u32, why: &str, flags| {
        (
            "orders nothing".to_owned(),
            format!("There is no room for {}, but {why}.", counted(pods, "pod")),
            flags,
        )
    };
    match reason {
        Reason::ScaleUp { nodes, pods, options, .. } => {
            let need =
                format!("No node, running or on order, has room for {}.", counted(pods, "pod"));
            match options {
                1 => (orders(nodes), need, &[]),
                _ => (
                    orders(nodes),
                    format!("{need} The expander chose this group among {options}."),
                    &["expander"],
                ),
            }
        }
        Reason::Balanced { nodes, winner } => {
            let why = format!(
                "The group is similar to `{}`, and shares its order.",
                plan.layout.pools[winner].name
            );
            (orders(nodes), why, &["balance-similar-node-groups"])
        }
        Reason::BelowMinimum { nodes } => (
            orders(nodes),
            "The group is below its minimum.".into(),
            &["enforce-node-group-min-size"],
        ),
        Reason::OrderRefused { until } => {
            backs_off(until, "The cloud refused an order.", &BACK_OFF[..])
        }
        Reason::OutOfStock { until } => {
            backs_off(until, "The cloud reports that it has no such machines.", &BACK_OFF)
        }
        Reason::OrderTimedOut { until } => backs_off(
            until,
            "The nodes on order did not come in time.",
            &["max-node-provision-time", BACK_OFF[0], BACK_OFF[1]],
        ),
        Reason::MachinesRemoved { nodes } => (
            format!("gives back {}", counted(nodes, "machine")),
            "They have failed, or did not register in time.".into(),
            &["max-node-provision-time"],
        ),
        Reason::AwaitingNodes { nodes } => (
            format!("waits for {}", counted(nodes, "node")),
            "The pending pods fit on what is on order.".into(),
            &[],
        ),
        Reason::PodsTooYoung { pods } => holds(
            pods,
            "the loop leaves pods this young for the next",
            &["scan-interval", "new-pod-scale-up-delay"][..],
        ),
        Reason::PodsTooLarge { pods } => {
            holds(pods, "not even an empty node of this group would hold one", &[])
        }
        Reason::AtMaximum { pods } => holds(
            pods,
            &format!("the group is at its maximum of {}", plan.group_of(pool).nodes.cloud_max),
            &[],
        ),
        Reason::AtTotalLimit { pods } => {
            holds(pods, "the cluster is at its limit of nodes", &["max-nodes-total"])
        }
        Reason::BackedOff { pods, until } => {
            holds(pods, &format!("the group is backed off until {until:#}"), &BACK_OFF)
        }
        Reason::Unhealthy { pods, missing } => holds(
            pods,
            &format!("the group counts as unhealthy, with {} missing", counted(missing, "node")),
            &["ok-total-unready-count", "max-total-unready-percentage"],
        ),
        _ => ("orders nothing".into(), "No pod that could run here lacks room.".into(), &[]),
    }
}

fn of_shrinking(plan: &Plan, pool: PoolId, reason: Reason) -> Parts {
    let threshold = percent(plan.cluster_autoscaler().flags.utilization_threshold);
    let keeps = |nodes: u32| match nodes {
        0 => "removes nothing".to_owned(),
        _ => format!("keeps {}", counted(nodes, "unneeded node")),
    };
    let gives_up = |why: &str, flags| ("gives up a deletion".to_owned(), why.to_owned(), flags);
    let rests = |nodes: u32, why: String| {
        (
            format!("keeps {}", counted(nodes, "underused node")),
            why,
            &[THRESHOLD, "unremovable-node-recheck-timeout"][..],
        )
    };
    match reason {
        Reason::ScaleDown { empty, drained, pods } => {
            let what = match (empty, drained) {
                (_, 0) => format!("taints {}", counted(empty, "empty node")),
                _ => format!(
                    "taints {} to move {}",
                    counted(empty + drained, "node"),
                    counted(pods, "pod")
                ),
            };
            let why = format!(
                "Requests have been at most {threshold} of each for long enough, and any pods fit elsewhere."
            );
            (what, why, &[THRESHOLD, "scale-down-unneeded-time"])
        }
        Reason::NodeRemoved => {
            ("removes a node".into(), "It was tainted, and is empty.".into(), &[])
        }
        Reason::DrainAborted { .. } => gives_up(
            "A pod could not be moved when the drain was to begin.",
            &["node-delete-delay-after-taint"][..],
        ),
        Reason::DrainTimedOut { .. } => gives_up(
            "The drain ran out of time, and the pods that it had evicted stay so.",
            &["max-pod-eviction-time"],
        ),
        Reason::TerminationRefused => gives_up("The cloud refused to terminate the node.", &[]),
        Reason::NodeLost => gives_up("The node has been lost meanwhile.", &[]),
        Reason::ScaleDownOff => {
            (keeps(0), "Scaling down is turned off.".into(), &["scale-down-enabled"])
        }
        Reason::AtMinimum => (
            keeps(0),
            format!(
                "The group is not above its minimum of {}.",
                plan.group_of(pool).nodes.cloud_min
            ),
            &[],
        ),
        Reason::Needed { utilization: Some(lowest) } => (
            keeps(0),
            format!(
                "No node is unneeded. The emptiest of those above the threshold of {threshold} is at {}.",
                percent(lowest)
            ),
            &[THRESHOLD],
        ),
        Reason::Unneeded { nodes, until } => (
            keeps(nodes),
            format!("The first will have been unneeded for long enough at {until:#}."),
            &["scale-down-unneeded-time"],
        ),
        Reason::DelayAfterAdd { nodes, until } => (
            keeps(nodes),
            format!("The last order holds back every deletion until {until:#}."),
            &["scale-down-delay-after-add", "scale-down-delay-type-local"],
        ),
        Reason::DelayAfterDelete { nodes, until } => (
            keeps(nodes),
            format!("The last deletion holds back the next until {until:#}."),
            &["scale-down-delay-after-delete"],
        ),
        Reason::DelayAfterFailure { until } => (
            keeps(0),
            format!("A refused termination holds back the next until {until:#}."),
            &["scale-down-delay-after-failure"],
        ),
        Reason::AwaitingTurn { nodes } => (
            keeps(nodes),
            "Other deletions are under way, or pods have only just turned pending.".into(),
            &["max-scale-down-parallelism", "max-drain-parallelism"],
        ),
        Reason::Blocked { nodes, until, .. } => {
            rests(nodes, format!("A pod can't be moved, and the next look is at {until:#}."))
        }
        Reason::NoRoomElsewhere { nodes, until } => rests(
            nodes,
            format!("The pods fit on no other node, and the next look is at {until:#}."),
        ),
        _ => (keeps(0), "No node is unneeded.".into(), &[THRESHOLD]),
    }
}
