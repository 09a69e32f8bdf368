//! The contents of `summary.json`.

use std::collections::BTreeMap;

use serde::Serialize;

use super::formats::pretty_json;
use super::{incidents, scalings};
use crate::advice::Review;
use crate::analysis::{self, Judgement, Record, TimedScaling};
use crate::base::{Named, PoolId, Span};
use crate::diagnostic::{Severity, Tried};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary<'a> {
    name: &'a str,
    description: &'a str,
    duration: f64,
    warmup: f64,
    seed: u64,
    start: String,
    keda_version: String,
    /// The `--set` flags, each as a shell takes it.
    flags: &'a [String],
    passed: bool,
    incidents: Vec<incidents::Described<'a>>,
    unlisted_incidents: usize,
    scores: BTreeMap<String, f64>,
    expectations: Vec<Expectation<'a>>,
    warnings: Vec<Warning<'a>>,
    scaling_times: BTreeMap<&'a str, BTreeMap<&'a str, Times>>,
    scalings: Vec<Scaling<'a>>,
    scale_locks: BTreeMap<&'a str, LockMetrics>,
    assumptions: Vec<&'a str>,
    plots: Vec<&'a str>,
}

#[derive(Serialize)]
struct Expectation<'a> {
    name: &'a str,
    passed: bool,
    message: &'a str,
    /// The time at which it first failed or, for `eventually`, first held.
    time: Option<f64>,
    left: f64,
    right: f64,
    file: &'a str,
    line: Option<usize>,
}

#[derive(Serialize)]
struct Times {
    completed: usize,
    p50: f64,
    p95: f64,
    p99: f64,
    max: f64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Scaling<'a> {
    time: f64,
    workload: &'a str,
    from: u32,
    to: u32,
    outcome: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    seconds: Option<f64>,
    waiting_for_lock: f64,
    waiting_for_back_off: f64,
    waiting_for_order: f64,
    waiting_for_node: f64,
    starting_up: f64,
}

/// The scale lock's metrics, under the names that Escalator exports.
#[derive(Serialize)]
struct LockMetrics {
    escalator_node_group_scale_lock: f64,
    escalator_node_group_scale_lock_duration: Histogram,
    escalator_node_group_scale_lock_check_was_locked: u64,
}

#[derive(Serialize)]
struct Histogram {
    count: usize,
    sum: f64,
    buckets: Vec<Bucket>,
}

#[derive(Serialize)]
struct Bucket {
    le: f64,
    count: usize,
}

#[derive(Serialize)]
pub(crate) struct Warning<'a> {
    id: &'a str,
    severity: Severity,
    message: &'a str,
    fix: &'a str,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    tried: &'a [Tried],
    file: &'a str,
    line: Option<usize>,
}

impl<'a> Warning<'a> {
    pub(crate) fn of(warning: &'a crate::diagnostic::Warning) -> Self {
        let (file, line) = (warning.location.portable_file(), warning.location.line());
        Self {
            id: warning.id(),
            severity: warning.severity,
            message: warning.message(),
            fix: warning.fix(),
            tried: &warning.tried,
            file,
            line,
        }
    }
}

pub(super) fn json(review: &Review, plots: Vec<&str>) -> String {
    let (record, plan) = (&review.record, &review.record.plan);
    let warnings = record.warnings.iter().map(Warning::of);
    let timed = scalings::by_workload(record);
    let scanned =
        plan.layout.pools.iter().filter(|(_, pool)| plan.groups[pool.group].escalator().is_some());
    let by_name = plan.workloads.iter().map(|(id, each)| (each.name.as_str(), times(&timed[id])));
    let locks = scanned.map(|(id, pool)| (pool.name.as_str(), lock_metrics(record, id)));
    let summary = Summary {
        scaling_times: by_name.collect(),
        scalings: record.timings.scalings.iter().map(|timed| scaling(record, timed)).collect(),
        scale_locks: locks.collect(),
        name: &plan.name,
        description: &plan.description,
        duration: plan.end.seconds(),
        seed: plan.seed,
        start: plan.start.to_string(),
        keda_version: plan.controllers.keda.to_string(),
        scores: record.scores(),
        warmup: plan.warm.seconds(),
        flags: &plan.flags,
        passed: record.passed(),
        incidents: incidents::all(review),
        unlisted_incidents: review.unlisted,
        expectations: record.expectations.iter().map(expectation).collect(),
        warnings: warnings.collect(),
        assumptions: plan.assumptions(),
        plots,
    };
    pretty_json(&summary)
}

fn expectation(expectation: &analysis::Expectation) -> Expectation<'_> {
    let Judgement { first, extreme, .. } = expectation.judgement;
    let [left, right] = first.unwrap_or(extreme).values;
    Expectation {
        name: expectation.name(),
        passed: expectation.passed(),
        message: expectation.message(),
        time: first.map(|first| first.time.seconds()),
        left,
        right,
        file: expectation.location.portable_file(),
        line: expectation.location.line(),
    }
}

fn times(timed: &[&TimedScaling]) -> BTreeMap<&'static str, Times> {
    let of_direction = |(direction, grows)| {
        let spans = scalings::percentiles(timed, grows)?;
        let [p50, p95, p99, max] = [50, 95, 99, 100].map(|percent| spans.at(percent).seconds());
        Some((direction, Times { completed: spans.count(), p50, p95, p99, max }))
    };
    scalings::DIRECTIONS.into_iter().filter_map(of_direction).collect()
}

fn scaling<'a>(record: &'a Record, timed: &TimedScaling) -> Scaling<'a> {
    let waits = timed.waits(&record.plan, &record.history);
    Scaling {
        time: timed.scaling.began.seconds(),
        workload: &record.plan.layout.instances[timed.instance].name,
        from: timed.scaling.from,
        to: timed.scaling.to,
        outcome: timed.scaling.outcome.name(),
        seconds: timed.scaling.outcome.took().map(Span::seconds),
        waiting_for_lock: waits.lock.seconds(),
        waiting_for_back_off: waits.back_off.seconds(),
        waiting_for_order: waits.order.seconds(),
        waiting_for_node: waits.node.seconds(),
        starting_up: waits.startup.seconds(),
    }
}

fn lock_metrics(record: &Record, pool: PoolId) -> LockMetrics {
    let (metrics, locked) = (&record.locks[pool], &record.history.pools[pool].locked);
    let total = metrics.durations.iter().fold(Span::ZERO, |sum, duration| sum + *duration);
    let buckets = metrics.buckets().map(|(bound, count)| Bucket { le: bound.seconds(), count });
    LockMetrics {
        escalator_node_group_scale_lock: locked.value_at(record.plan.end),
        escalator_node_group_scale_lock_duration: Histogram {
            count: metrics.durations.len(),
            sum: total.seconds(),
            buckets: buckets.collect(),
        },
        escalator_node_group_scale_lock_check_was_locked: metrics.check_was_locked,
    }
}
