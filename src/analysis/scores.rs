//! A run in a few numbers.

use std::collections::BTreeMap;

use super::history::{History, NodeHistory, PodHistory};
use crate::sim::Plan;
use crate::units::Time;

const SECONDS_PER_HOUR: f64 = 3_600.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct WorkloadScores {
    pub(crate) pod_hours: f64,
    /// Changes of the `desired` series.
    pub(crate) scalings: usize,
    /// Changes of their direction.
    pub(crate) reversals: usize,
    pub(crate) fallback_seconds: f64,
}

impl WorkloadScores {
    pub(crate) fn of(history: &PodHistory, end: Time) -> Self {
        let desired = history.desired.points();
        let rises = |pair: &[(Time, f64)]| pair[1].1 > pair[0].1;
        Self {
            pod_hours: (history.pods.integral(end) - history.pending.integral(end))
                / SECONDS_PER_HOUR,
            scalings: desired.len() - 1,
            reversals: desired
                .windows(3)
                .filter(|three| rises(&three[..2]) != rises(&three[1..]))
                .count(),
            fallback_seconds: history.fallback.integral(end),
        }
    }
}

/// Ordered nodes, booting or not, over time.
pub(crate) fn node_hours(history: &NodeHistory, end: Time) -> f64 {
    history.target.integral(end) / SECONDS_PER_HOUR
}

pub(super) fn all(plan: &Plan, history: &History) -> BTreeMap<String, f64> {
    let mut scores = BTreeMap::new();
    let mut add =
        |owner: &str, name: &str, score| _ = scores.insert(format!("{owner}.{name}"), score);
    for (owner, pods) in history.named_pods(plan) {
        let WorkloadScores { pod_hours, scalings, reversals, fallback_seconds } =
            WorkloadScores::of(pods, plan.end);
        add(owner, "podHours", pod_hours);
        add(owner, "scalings", scalings as f64);
        add(owner, "reversals", reversals as f64);
        add(owner, "timeInFallback", fallback_seconds);
    }
    history
        .named_nodes(plan)
        .for_each(|(owner, nodes)| add(owner, "nodeHours", node_hours(nodes, plan.end)));
    history.tokens_issued.iter().for_each(|(source, tokens)| {
        add(&plan.sources[*source].name, "tokensIssued", *tokens as f64)
    });
    let pods = plan.workloads.iter().filter_map(|(id, workload)| {
        Some(
            workload.price_per_hour? * WorkloadScores::of(history.workload(id), plan.end).pod_hours,
        )
    });
    let nodes = plan.groups.iter().filter_map(|(id, group)| {
        Some(group.price_per_hour? * node_hours(history.group(id), plan.end))
    });
    scores.insert("cost".to_owned(), pods.chain(nodes).fold(0.0, |sum, cost| sum + cost));
    scores
}
