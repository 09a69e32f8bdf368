//! A run at a glance, for the terminal and the top of a report.

use super::table::Table;
use crate::analysis::scores::{self, WorkloadScores};
use crate::analysis::{Record, Series};
use crate::sim::Plan;
use crate::units::{Span, Time};

pub(super) fn uses_keda(plan: &Plan) -> bool {
    plan.autoscalers.values().any(|autoscaler| autoscaler.revisions[0].keda.is_some())
}

pub(super) fn setup(plan: &Plan) -> String {
    let keda =
        if uses_keda(plan) { format!(", KEDA {}", plan.controllers.keda) } else { String::new() };
    format!("{} from {}, seed {}{keda}", plan.end, plan.start, plan.seed)
}

/// None is empty.
pub(super) fn tables(record: &Record) -> Vec<Table> {
    [workloads(record), groups(record), rules(record)]
        .into_iter()
        .filter(|table| !table.rows.is_empty())
        .collect()
}

fn workloads(Record { plan, history, .. }: &Record) -> Table {
    let rows = plan.workloads.iter().map(|(id, workload)| {
        let pods = history.workload(id);
        let WorkloadScores { pod_hours, scalings, reversals, fallback_seconds } =
            WorkloadScores::of(pods, plan.end);
        [
            workload.name.clone(),
            range(&pods.desired),
            format!("{pod_hours:.2}"),
            scalings.to_string(),
            reversals.to_string(),
            how_long(fallback_seconds),
        ]
    });
    Table::of_numbers(
        ["Workload", "Replicas", "Pod-hours", "Scalings", "Reversals", "In fallback"],
        rows,
    )
}

fn groups(Record { plan, history, .. }: &Record) -> Table {
    let rows = plan.groups.iter().map(|(id, group)| {
        let nodes = history.group(id);
        [
            group.name.clone(),
            range(&nodes.nodes),
            format!("{:.2}", scores::node_hours(nodes, plan.end)),
            how_long(nodes.locked.integral(plan.end)),
        ]
    });
    Table::of_numbers(["Node group", "Nodes", "Node-hours", "Locked"], rows)
}

fn rules(Record { plan, history, .. }: &Record) -> Table {
    let rows = plan.rules.iter().map(|(id, rule)| {
        let placed = &history.placed[id];
        let placed_at = |time: Time| {
            let names: Vec<&str> = placed
                .iter()
                .filter(|(_, placed)| placed.value_at(time) > 0.0)
                .map(|(cluster, _)| plan.fleet.clusters[cluster].as_str())
                .collect();
            if names.is_empty() { "none".to_owned() } else { names.join(", ") }
        };
        let first = placed
            .values()
            .filter_map(|placed| placed.spells(plan.end).next())
            .map(|spell| spell.start)
            .min();
        let parts: Vec<&Series> =
            placed.iter().flat_map(|(cluster, placed)| [placed, &history.lost[cluster]]).collect();
        let on_lost = Series::combined(&parts, |values| {
            values.chunks(2).any(|both| both == [1.0, 1.0]).into()
        });
        [
            rule.name.clone(),
            placed_at(first.unwrap_or(plan.end)),
            placed_at(plan.end),
            how_long(on_lost.integral(plan.end)),
        ]
    });
    Table::of_numbers(["PlacementRule", "At first", "At the end", "On a lost cluster"], rows)
}

fn range(series: &Series) -> String {
    let (lowest, highest) = series.extremes();
    if lowest == highest { lowest.to_string() } else { format!("{lowest} to {highest}") }
}

fn how_long(seconds: f64) -> String {
    if seconds == 0.0 {
        "never".to_owned()
    } else {
        Span::from_seconds(1).scaled(seconds).to_string()
    }
}
