//! A run in a few numbers. Only `tokensIssued` counts the warm-up.

use std::collections::BTreeMap;

use super::history::History;
use super::series::Series;
use crate::base::{ClusterId, Named, Time, WorkloadId};
use crate::model::serving::{Elasticity, QueueStats, RequestStats, Totals};
use crate::plan::{Plan, Score, ServingScore, WorkloadScore};

const SECONDS_PER_HOUR: f64 = 3_600.0;

/// Every score, by its name.
pub(crate) fn all(plan: &Plan, history: &History) -> BTreeMap<String, f64> {
    let mut scores = BTreeMap::from([("cost".to_owned(), value(plan, history, Score::Cost))]);
    let mut add = |owner: &str, name: &str, score| {
        _ = scores.insert(format!("{owner}.{name}"), value(plan, history, score))
    };
    let workloads = plan.workloads.iter().map(|(id, workload)| (&workload.name, id, None));
    let placed = plan.layout.instances.values().filter(|instance| instance.cluster.is_some());
    let placed = placed.map(|instance| (&instance.name, instance.workload, instance.cluster));
    for (owner, id, cluster) in workloads.chain(placed) {
        let can_be_evicted = !plan.workloads[id].groups.is_empty();
        for (name, score) in WorkloadScore::named()
            .into_iter()
            .filter(|(_, it)| can_be_evicted || *it != WorkloadScore::Evictions)
        {
            add(owner, name, Score::Workload(id, cluster, score));
        }
    }
    for &id in history.queue_stats.keys() {
        let has_requests = plan.workloads[id].requests().is_some();
        for (name, score) in
            ServingScore::NAMED.into_iter().filter(|(_, it)| has_requests || !it.needs_requests())
        {
            add(&plan.workloads[id].name, name, Score::Serving(id, score));
        }
    }
    let groups = plan.groups.iter().map(|(id, group)| (&group.name, id, None));
    let pools = plan.layout.pools.values().map(|pool| (&pool.name, pool.group, pool.cluster));
    for (owner, id, cluster) in groups.chain(pools) {
        add(owner, "nodeHours", Score::NodeHours(id, cluster));
        if plan.groups[id].has_price() {
            add(owner, "cost", Score::NodeCost(id, cluster));
        }
    }
    for &id in history.tokens_issued.keys() {
        add(&plan.sources[id].name, "tokensIssued", Score::TokensIssued(id));
    }
    scores
}

pub(crate) fn value(plan: &Plan, history: &History, score: Score) -> f64 {
    match score {
        Score::Cost => {
            let pod_hours =
                |id| value(plan, history, Score::Workload(id, None, WorkloadScore::PodHours));
            let pods = plan
                .workloads
                .iter()
                .filter_map(|(id, it)| Some(it.price_per_hour? * pod_hours(id)));
            let nodes = plan.groups.ids().map(|id| value(plan, history, Score::NodeCost(id, None)));
            pods.chain(nodes).fold(0.0, |sum, cost| sum + cost)
        }
        Score::Workload(workload, cluster, score) => {
            of_workload(plan, history, workload, cluster, score)
        }
        Score::Serving(workload, score) => {
            of_queue(plan, workload, &history.queue_stats[&workload], score)
        }
        Score::NodeHours(group, cluster) => {
            let nodes = history.nodes_in(plan, group, cluster);
            // These controllers' targets also count machines that the cloud has denied.
            hours(
                plan,
                if plan.groups[group].is_drained() { &nodes.running } else { &nodes.target },
            )
        }
        Score::NodeCost(group, cluster) => match plan.groups[group].price_per_hour {
            Some(price) => price * value(plan, history, Score::NodeHours(group, cluster)),
            None => hours(plan, &history.nodes_in(plan, group, cluster).price),
        },
        Score::TokensIssued(source) => {
            history.tokens_issued.get(&source).map_or(0.0, |tokens| *tokens as f64)
        }
    }
}

fn hours(plan: &Plan, count: &Series) -> f64 {
    count.integral(plan.warm..plan.end, |count| count) / SECONDS_PER_HOUR
}

fn of_workload(
    plan: &Plan,
    history: &History,
    workload: WorkloadId,
    cluster: Option<ClusterId>,
    score: WorkloadScore,
) -> f64 {
    let (pods, window) = (history.pods_in(plan, workload, cluster), plan.warm..plan.end);
    let scalings = pods.desired.points().windows(2).filter(|pair| pair[1].0 >= plan.warm);
    let rises = scalings.map(|pair| pair[1].1 > pair[0].1);
    match score {
        WorkloadScore::PodHours => {
            hours(plan, &pods.pods) - hours(plan, &pods.pending) + hours(plan, &pods.terminating)
        }
        WorkloadScore::Scalings => rises.count() as f64,
        WorkloadScore::Reversals => {
            rises.clone().zip(rises.skip(1)).filter(|(rise, next)| rise != next).count() as f64
        }
        WorkloadScore::TimeInFallback => pods.fallback.time_on(window),
        WorkloadScore::TimePending => pods.pending.time_on(window),
        WorkloadScore::Evictions => history
            .evictions_of(plan, workload, cluster)
            .iter()
            .filter(|at| **at >= plan.warm)
            .count() as f64,
        WorkloadScore::TimeAtCeiling => {
            let ceiling = ceiling(plan, workload);
            let instances = plan.layout.instances_in(workload, cluster);
            let counts = instances.map(|instance| &history.instances[instance].desired);
            let parts: Vec<&Series> = std::iter::once(&ceiling).chain(counts).collect();
            let is_reached = |values: &[f64]| values[1..].iter().any(|count| *count >= values[0]);
            Series::combined(&parts, |values| is_reached(values).into()).time_on(window)
        }
    }
}

/// The most pods that may be asked for in one cluster, or that can get work.
pub(crate) fn ceiling(plan: &Plan, workload: WorkloadId) -> Series {
    let partitions = plan.workloads[workload].partitions().map_or(f64::INFINITY, f64::from);
    let mut ceiling = Series::sampled([Time::START], |_| partitions);
    let autoscaler = plan.autoscalers.values().find(|autoscaler| autoscaler.workload == workload);
    let generations = autoscaler.iter().flat_map(|autoscaler| &autoscaler.generations);
    for generation in generations.filter(|generation| generation.since < plan.end) {
        ceiling.set(generation.since, partitions.min(generation.max.into()));
    }
    ceiling
}

/// The measures of elasticity are SPEC's, with accuracy in pods.
fn of_queue(plan: &Plan, workload: WorkloadId, stats: &QueueStats, score: ServingScore) -> f64 {
    let seconds = (plan.end - plan.warm).seconds();
    let Totals { arrived, served, dropped } = stats.totals();
    let Elasticity { missing_pod_seconds, spare_pod_seconds, seconds_short, seconds_spare } =
        stats.elasticity;
    let count =
        |of: fn(&RequestStats) -> u64| stats.requests.as_ref().map_or(0.0, |it| of(it) as f64);
    match score {
        ServingScore::Wait(percent) => {
            stats.wait(f64::from(percent) / 100.0).min(plan.workloads[workload].longest_wait())
        }
        ServingScore::Arrived => arrived,
        ServingScore::Served => served,
        ServingScore::Dropped => dropped,
        ServingScore::DroppedShare if arrived > 0.0 => dropped / arrived,
        ServingScore::DroppedShare => 0.0,
        ServingScore::AccuracyUnder => missing_pod_seconds / seconds,
        ServingScore::AccuracyOver => spare_pod_seconds / seconds,
        ServingScore::TimeshareUnder => seconds_short / seconds,
        ServingScore::TimeshareOver => seconds_spare / seconds,
        ServingScore::Latency(percent) => {
            stats.requests.as_ref().map_or(0.0, |it| it.latency(f64::from(percent) / 100.0))
        }
        ServingScore::Retried => count(|it| it.retried),
        ServingScore::Killed => count(|it| it.killed),
        ServingScore::Redelivered => count(|it| it.redelivered),
        ServingScore::Abandoned => count(|it| it.abandoned),
        ServingScore::Unanswered => count(|it| it.unanswered),
    }
}
