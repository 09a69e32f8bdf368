//! A panel for one metric: its true value, what the autoscaler saw, and its target.

use std::collections::BTreeSet;

use super::steps;
use crate::analysis::{Record, Series};
use crate::base::{GaugeId, Time};
use crate::control::hpa::Target;
use crate::plan::{GaugeOrigin, Generation, MetricRoute, Plan, Resource, SeriesRef};
use crate::plot::{Band, Line, LineRole, Panel, Shape, Unit};

pub(super) fn panel(record: &Record, id: GaugeId, ready: &Series, bands: Vec<Band>) -> Panel {
    let plan = &record.plan;
    let (gauge, label) = (&plan.gauges[id], &plan.gauges[id].label);
    let (title, unit, actual) = match gauge.measures {
        GaugeOrigin::Source(source) => (
            format!("{label} (from {})", plan.sources[source].name),
            Unit::Number,
            Some(plan.sources[source].reads),
        ),
        GaugeOrigin::Usage(Resource::Cpu, usage) => {
            (format!("{label} (cores, all pods)"), Unit::Number, usage.as_series())
        }
        GaugeOrigin::Usage(Resource::Memory, usage) => {
            (format!("{label} (all pods)"), Unit::Bytes, usage.as_series())
        }
        GaugeOrigin::Computed => (label.clone(), Unit::Number, None),
    };
    let histories = plan.layout.instances_of_autoscaler[gauge.autoscaler]
        .iter()
        .map(|instance| &record.gauges[&(id, *instance)]);
    let parts: Vec<&Series> =
        histories.flat_map(|history| [&history.readable, &history.seen]).collect();
    // Each instance sees its share of the load, so their sum is what compares with the true value.
    let total = |values: &[f64]| {
        let readable = values.chunks(2).filter(|part| part[0] > 0.0);
        readable.map(|part| part[1]).reduce(|sum, seen| sum + seen).unwrap_or(f64::NAN)
    };
    let seen = steps("as the autoscaler saw it", LineRole::Seen, &Series::combined(&parts, total));
    // A cron trigger's value is already a count of replicas.
    let is_cron = gauge.measures == GaugeOrigin::Computed && !is_formula(plan, id);
    // No count of jobs puts a ScaledJob's metric on target.
    let has_jobs = plan.autoscalers[gauge.autoscaler].generations[0].is_scaled_job();
    let actual = match gauge.measures {
        GaugeOrigin::Source(source) if plan.sources[source].statistic.is_some() => {
            Some(steps("as it was scraped", LineRole::Actual, &record.sources[source]))
        }
        _ => actual.map(|series| actual_line(record, series)),
    };
    let lines =
        [target_line(plan, id, ready).filter(|_| !is_cron && !has_jobs), actual, Some(seen)];
    Panel { title, unit, lines: lines.into_iter().flatten().collect(), lanes: Vec::new(), bands }
}

fn is_formula(plan: &Plan, gauge: GaugeId) -> bool {
    let mut generations = plan.autoscalers[plan.gauges[gauge].autoscaler].generations.iter();
    generations
        .any(|generation| generation.keda().is_some_and(|keda| keda.composite == Some(gauge)))
}

fn actual_line(record: &Record, series: SeriesRef) -> Line {
    let mut line = steps("true value", LineRole::Actual, &record.history_of(series));
    if let SeriesRef::Signal(signal) = series
        && record.plan.signals[signal].is_continuous()
    {
        line.shape = Shape::Straight;
        // A series drops repeated values, but a straight line needs both ends of a flat stretch.
        let signal = &record.plan.signals[signal];
        let Plan { end, seed, .. } = record.plan;
        let corners = signal.corners(end, seed).into_iter().chain([end]);
        line.points.extend(corners.map(|time| (time.seconds(), signal.at(time, seed))));
        line.points.sort_by(|a, b| a.0.total_cmp(&b.0));
    }
    line
}

/// The value at which the metric would be exactly on target.
fn target_line(plan: &Plan, gauge: GaugeId, ready: &Series) -> Option<Line> {
    let generations = &plan.autoscalers[plan.gauges[gauge].autoscaler].generations;
    let level = |generation: &Generation, ready: f64| match generation.target_of(gauge)? {
        (Target::Value(target), _) => Some(target.as_f64()),
        (Target::AverageValue(target), _) => Some(target.as_f64() * ready),
        (Target::Utilization(percent), MetricRoute::Usage { request, .. }) => {
            Some(f64::from(percent) / 100.0 * request?.as_f64() * ready)
        }
        (Target::Utilization(_), _) => None,
    };
    let level_at = |time| {
        let begun = generations.partition_point(|generation| generation.since <= time);
        level(&generations[begun - 1], ready.value_at(time)).unwrap_or(f64::NAN)
    };
    let label = match generations.iter().find_map(|generation| generation.target_of(gauge))?.0 {
        Target::Value(_) => "target",
        _ => "target × ready pods",
    };
    let mut times: BTreeSet<Time> = ready.points().iter().map(|(time, _)| *time).collect();
    times.extend(generations.iter().map(|each| each.since).filter(|since| *since < plan.end));
    let points = times.into_iter().map(|time| (time.seconds(), level_at(time))).collect();
    Some(Line { label: label.to_owned(), role: LineRole::Target, shape: Shape::Steps, points })
}
