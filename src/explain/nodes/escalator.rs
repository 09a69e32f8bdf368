//! The reason for what Escalator did at a scan.

use crate::analysis::Nodes;
use crate::control::node::escalator::{Actions, CloudLimit, Config, Reason};
use crate::diagnostic::{counted, spoken};
use crate::plan::Plan;

pub(in crate::explain) fn reason(plan: &Plan, nodes: &Nodes) -> (&'static str, String) {
    let (scan, (group, config)) = (&nodes.scan, nodes.group(plan));
    let [cpu, memory] = scan.percent.unwrap_or_default();
    let fullest = if cpu >= memory { "CPU" } else { "memory" };
    let requests =
        format!("Requests are {:.1}% of the {fullest} of untainted nodes", cpu.max(memory));
    let Config { min_nodes, max_nodes, lower_threshold, upper_threshold, .. } = config;
    let (scale_up, delta) = (config.scale_up_threshold, scan.delta);
    let registered = counted(nodes.registered, "node");
    let (code, cause): (_, &str) = match scan.reason {
        Reason::Empty => ("empty-group", "The group has no nodes and no pods."),
        Reason::TooFewNodes => (
            "too-few-nodes",
            &format!("With {registered} and a `min_nodes` of {min_nodes}, Escalator gives up."),
        ),
        Reason::TooFewUntainted => (
            "too-few-untainted",
            &format!(
                "Fewer than {min_nodes} nodes are untainted, which Escalator mends in spite of the lock."
            ),
        ),
        Reason::Locked { until } => {
            ("locked", &format!("The scale lock holds until the first scan after {until:#}."))
        }
        Reason::BelowLowerThreshold => (
            "below-lower-threshold",
            &format!("{requests}, below the lower threshold of {lower_threshold}%."),
        ),
        Reason::BelowUpperThreshold => (
            "below-upper-threshold",
            &format!("{requests}, below the upper threshold of {upper_threshold}%."),
        ),
        Reason::Steady => {
            ("steady", &format!("{requests}, within {upper_threshold}% to {scale_up}%."))
        }
        Reason::AboveThreshold => (
            "above-threshold",
            &format!(
                "{requests}, above the threshold of {scale_up}%, which asks for {delta} more."
            ),
        ),
        Reason::FromZero => (
            "from-zero",
            &format!("Pods make requests and no node is untainted, which asks for {delta}."),
        ),
        Reason::Starved => (
            "starved",
            "A pending pod asks for more than any node has free, which asks for 1 more.",
        ),
        Reason::NodeAge => {
            ("node-age", "A node has reached `max_node_age`, which asks for 1 more.")
        }
        Reason::AboveMaximum => (
            "above-max-nodes",
            &format!("More nodes are untainted than the `max_nodes` of {max_nodes}."),
        ),
    };
    let released = scan
        .released_after
        .map(|held| format!("The lock is released after {}.", spoken(held.seconds())));
    let obstacle = scan.actions.obstacle.map(|obstacle| match obstacle {
        CloudLimit::Refusal => "The cloud refuses.".to_owned(),
        CloudLimit::Maximum => format!("The cloud's maximum is {}.", group.nodes.cloud_max),
        CloudLimit::Minimum => {
            format!("The cloud's minimum of {} keeps every tainted node.", group.nodes.cloud_min)
        }
    });
    let reaped = (!scan.actions.delete.is_empty()).then_some("A grace period is over.");
    let locked = (scan.actions.order > 0).then_some("The order takes the scale lock.");
    let dry =
        (config.dry_mode && !scan.actions.is_empty()).then_some("In dry mode, no node changes.");
    let sentences = [released.as_deref(), Some(cause), reaped, obstacle.as_deref(), locked, dry];
    (code, sentences.into_iter().flatten().collect::<Vec<_>>().join(" "))
}

/// The actions in words, such as "untaints 1, orders 2".
pub(crate) fn actions(actions: &Actions) -> String {
    let counts = [
        ("untaints", actions.untaint.len()),
        ("orders", actions.order as usize),
        ("deletes", actions.delete.len()),
        ("taints", actions.taint.len()),
    ];
    let done = counts.into_iter().filter(|(_, count)| *count > 0);
    done.map(|(verb, count)| format!("{verb} {count}")).collect::<Vec<_>>().join(", ")
}
