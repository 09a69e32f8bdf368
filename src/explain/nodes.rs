//! The reason for what Escalator did at a scan.

use crate::analysis::Nodes;
use crate::control::escalator::{Actions, CloudLimit, Reason};
use crate::diagnostic::counted;
use crate::plan::Plan;

pub(super) fn reason(
    plan: &Plan,
    nodes @ Nodes { registered, scan, .. }: &Nodes,
) -> (&'static str, String) {
    let (group, config) = nodes.group(plan);
    let [cpu, memory] = scan.percent.unwrap_or_default();
    let requests = format!(
        "Requests are {:.1}% of the {} of untainted nodes",
        cpu.max(memory),
        if cpu >= memory { "CPU" } else { "memory" }
    );
    let (min_nodes, max_nodes, delta) = (config.min_nodes, config.max_nodes, scan.delta);
    let (code, cause) = match scan.reason {
        Reason::Empty => ("empty-group", "The group has no nodes and no pods.".to_owned()),
        Reason::TooFewNodes => (
            "too-few-nodes",
            format!(
                "With {} and a `min_nodes` of {min_nodes}, Escalator gives up.",
                counted(*registered, "node")
            ),
        ),
        Reason::TooFewUntainted => (
            "too-few-untainted",
            format!(
                "Fewer than {min_nodes} nodes are untainted, which Escalator mends in spite of the lock."
            ),
        ),
        Reason::Locked { until } => {
            ("locked", format!("The scale lock holds until the first scan after {until}."))
        }
        Reason::BelowLowerThreshold => (
            "below-lower-threshold",
            format!("{requests}, below the lower threshold of {}%.", config.lower_threshold),
        ),
        Reason::BelowUpperThreshold => (
            "below-upper-threshold",
            format!("{requests}, below the upper threshold of {}%.", config.upper_threshold),
        ),
        Reason::Steady => (
            "steady",
            format!(
                "{requests}, within {}% to {}%.",
                config.upper_threshold, config.scale_up_threshold
            ),
        ),
        Reason::AboveThreshold => (
            "above-threshold",
            format!(
                "{requests}, above the threshold of {}%, which asks for {delta} more.",
                config.scale_up_threshold
            ),
        ),
        Reason::FromZero => (
            "from-zero",
            format!("Pods make requests and no node is untainted, which asks for {delta}."),
        ),
        Reason::Starved => (
            "starved",
            "A pending pod asks for more than any node has free, which asks for 1 more.".to_owned(),
        ),
        Reason::NodeAge => {
            ("node-age", "A node has reached `max_node_age`, which asks for 1 more.".to_owned())
        }
        Reason::AboveMaximum => (
            "above-max-nodes",
            format!("More nodes are untainted than the `max_nodes` of {max_nodes}."),
        ),
    };
    let released = scan.released_after.map(|held| format!("The lock is released after {held}."));
    let obstacle = scan.actions.obstacle.map(|obstacle| match obstacle {
        CloudLimit::Refusal => "The cloud refuses.".to_owned(),
        CloudLimit::Maximum => format!("The cloud's maximum is {}.", group.nodes.cloud_max),
        CloudLimit::Minimum => {
            format!("The cloud's minimum of {} keeps every tainted node.", group.nodes.cloud_min)
        }
    });
    let reaped = (!scan.actions.delete.is_empty()).then(|| "A grace period is over.".to_owned());
    let locked = (scan.actions.order > 0).then(|| "The order takes the scale lock.".to_owned());
    let dry = (config.dry_mode && !scan.actions.is_empty())
        .then(|| "In dry mode, no node changes.".to_owned());
    (
        code,
        [released, Some(cause), reaped, obstacle, locked, dry]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" "),
    )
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
