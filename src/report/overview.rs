//! A run at a glance, for the terminal and the top of a report.

use super::table::Table;
use crate::analysis::{Record, Series, scores};
use crate::base::{GroupId, Span, Time};
use crate::diagnostic::{counted, grouped, percent, spoken};
use crate::plan::{Group, Plan, Score, ServingScore, WorkloadScore};

pub(super) fn uses_keda(plan: &Plan) -> bool {
    plan.autoscalers.values().any(|autoscaler| autoscaler.generations[0].keda().is_some())
}

pub(crate) fn setup(plan: &Plan) -> String {
    let keda =
        if uses_keda(plan) { format!(", KEDA {}", plan.controllers.keda) } else { String::new() };
    let warmup = if plan.warm > Time::START {
        format!(", scored from {}", plan.warm)
    } else {
        String::new()
    };
    format!("{} from {}{warmup}, seed {}{keda}", plan.end, plan.start, plan.seed)
}

/// A line on whether the expectations held, or `None` if there are none.
pub(super) fn verdict(record: &Record) -> Option<String> {
    let all = counted(record.expectations.len() as u64, "expectation");
    match record.expectations.iter().filter(|expectation| !expectation.passed()).count() {
        _ if record.expectations.is_empty() => None,
        0 => Some(format!("Passed: {all} held")),
        failed => Some(format!("Failed: {failed} of {all}")),
    }
}

/// The run in one line.
pub(super) fn gist(Record { plan, history, .. }: &Record) -> String {
    let total = |score| -> f64 {
        let of_workload = |id| scores::value(plan, history, Score::Workload(id, None, score));
        plan.workloads.ids().map(of_workload).sum()
    };
    let scaled = match total(WorkloadScore::Scalings) as u64 {
        0 => "never scaled".to_owned(),
        1 => "scaled once".to_owned(),
        scalings => format!("scaled {}", counted(scalings, "time")),
    };
    let length = spoken(plan.end.seconds());
    let mut gist = match plan.workloads.iter().collect::<Vec<_>>()[..] {
        [] => return format!("No workload ran in {length}"),
        [(id, only)] => {
            let (name, range) = (&only.name, range(&history.workload(id).desired));
            match only.task {
                Some(_) => format!("{name} ran {range} jobs at a time for {length}"),
                None if range == "1" => format!("{name} {scaled} in {length}, with 1 replica"),
                None => format!("{name} {scaled} in {length}, with {range} replicas"),
            }
        }
        ref all => format!("{} {scaled} in {length}", counted(all.len() as u64, "workload")),
    };
    let in_fallback = total(WorkloadScore::TimeInFallback);
    if in_fallback > 0.0 {
        gist += &format!(", and spent {} in fallback", spoken(in_fallback));
    }
    gist
}

/// A line with the total cost, or `None` if nothing cost anything.
pub(super) fn cost(Record { plan, history, .. }: &Record) -> Option<String> {
    let cost = scores::value(plan, history, Score::Cost);
    (cost > 0.0).then(|| format!("Cost: {cost:.2}"))
}

/// The overview's tables, leaving out those with no rows.
pub(super) fn tables(record: &Record) -> Vec<Table> {
    let all = [
        queues(record),
        requests(record),
        workloads(record),
        pods_on_nodes(record),
        groups(record),
        rules(record),
    ];
    all.into_iter().filter(|table| !table.rows.is_empty()).collect()
}

fn workloads(Record { plan, history, .. }: &Record) -> Table {
    let rows = plan.workloads.iter().map(|(id, workload)| {
        let score = |score| scores::value(plan, history, Score::Workload(id, None, score));
        let [scalings, reversals] =
            [WorkloadScore::Scalings, WorkloadScore::Reversals].map(|count| grouped(score(count)));
        [
            workload.name.clone(),
            range(&history.workload(id).desired),
            grouped(score(WorkloadScore::PodHours)),
            scalings,
            reversals,
            how_long(score(WorkloadScore::TimeInFallback)),
        ]
    });
    let headings = ["Workload", "Replicas", "Pod-hours", "Scalings", "Reversals", "In fallback"];
    Table::of_numbers(headings, rows)
}

fn queues(Record { plan, history, .. }: &Record) -> Table {
    let rows = history.queue_stats.keys().map(|&id| {
        let score = |score| scores::value(plan, history, Score::Serving(id, score));
        let [p50, p95, p99, longest] =
            [50, 95, 99, 100].map(|at| wait(score(ServingScore::Wait(at))));
        let dropped = match score(ServingScore::DroppedShare) {
            0.0 => "none".to_owned(),
            share => percent(share),
        };
        let arrived = grouped(score(ServingScore::Arrived));
        [plan.workloads[id].name.clone(), dropped, arrived, p50, p95, p99, longest]
    });
    Table::of_numbers(["Queue", "Dropped", "Arrived", "Wait p50", "p95", "p99", "Longest"], rows)
}

fn requests(Record { plan, history, .. }: &Record) -> Table {
    let rows =
        plan.workloads.iter().filter(|(_, it)| it.requests().is_some()).map(|(id, workload)| {
            let score = |score| scores::value(plan, history, Score::Serving(id, score));
            let [p50, p95, p99, longest] =
                [50, 95, 99, 100].map(|at| wait(score(ServingScore::Latency(at))));
            let [retried, killed] =
                [ServingScore::Retried, ServingScore::Killed].map(|it| grouped(score(it)));
            [workload.name.clone(), retried, killed, p50, p95, p99, longest]
        });
    Table::of_numbers(
        ["Requests", "Retried", "Killed", "Latency p50", "p95", "p99", "Longest"],
        rows,
    )
}

/// Formats a wait to about three digits, since the percentiles are no more exact than that.
fn wait(seconds: f64) -> String {
    match seconds {
        0.0 => "0s".to_owned(),
        ..0.005 => format!("{}ms", grouped(seconds * 1e3)),
        ..10.0 => format!("{seconds:.2}s"),
        ..60.0 => format!("{seconds:.1}s"),
        _ => Span::from_seconds(seconds.round() as i64).to_string(),
    }
}

/// The node groups. A column is left out unless it applies to some group.
fn groups(Record { plan, history, .. }: &Record) -> Table {
    let (scored, score) = (plan.warm..plan.end, |score| scores::value(plan, history, score));
    let cells = |(id, group): (GroupId, &Group)| {
        let (nodes, drains) = (history.group(id), group.is_drained());
        [
            Some(group.name.clone()),
            Some(range(&nodes.nodes)),
            Some(grouped(score(Score::NodeHours(id, None)))),
            group.has_price().then(|| format!("{:.2}", score(Score::NodeCost(id, None)))),
            (!drains).then(|| how_long(nodes.locked.time_on(scored.clone()))),
            drains.then(|| how_long(nodes.backed_off().time_on(scored.clone()))),
        ]
    };
    let rows = Vec::from_iter(plan.groups.iter().map(cells));
    let headings = ["Node group", "Nodes", "Node-hours", "Cost", "Locked", "Backed off"];
    let columns =
        Vec::from_iter((0..headings.len()).filter(|it| rows.iter().any(|row| row[*it].is_some())));
    let shown = |row: &[Option<String>; 6]| {
        Vec::from_iter(columns.iter().map(|it| row[*it].clone().unwrap_or("–".to_owned())))
    };
    Table::of_number_columns(
        columns.iter().map(|it| headings[*it]),
        rows.iter().map(shown).collect(),
    )
}

/// The workloads that run on nodes, if the Cluster Autoscaler or Karpenter scales any.
fn pods_on_nodes(Record { plan, history, .. }: &Record) -> Table {
    let drains = plan.groups.values().any(Group::is_drained);
    let drained =
        plan.workloads.ids().filter(|id| drains && !plan.workloads[*id].groups.is_empty());
    let rows = drained.map(|id| {
        let score = |score| scores::value(plan, history, Score::Workload(id, None, score));
        [
            plan.workloads[id].name.clone(),
            how_long(score(WorkloadScore::TimePending)),
            grouped(score(WorkloadScore::Evictions)),
        ]
    });
    Table::of_numbers(["Pods", "Without a node", "Evictions"], rows)
}

fn rules(Record { plan, history, .. }: &Record) -> Table {
    let rows = plan.rules.iter().map(|(id, rule)| {
        let placed = &history.placed[id];
        let placed_at = |time: Time| {
            let chosen = placed.iter().filter(|(_, placed)| placed.value_at(time) > 0.0);
            let names: Vec<&str> = chosen.map(|(id, _)| plan.fleet.clusters[id].as_str()).collect();
            if names.is_empty() { "none".to_owned() } else { names.join(", ") }
        };
        let first_spells = placed.values().filter_map(|placed| placed.spells(plan.end).next());
        let first = first_spells.map(|spell| spell.start).min();
        [
            rule.name.clone(),
            placed_at(first.unwrap_or(plan.end)),
            placed_at(plan.end),
            how_long(history.on_lost_cluster(id).time_on(plan.warm..plan.end)),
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
        Span::from_seconds(1).scaled(seconds).rounded().to_string()
    }
}
