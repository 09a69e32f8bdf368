//! What goes into a workload's plot.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::plot::{Band, BandRole, Figure, Line, LineRole, Panel, Shape, Unit};
use crate::analysis::{Record, Series};
use crate::control::hpa::Target;
use crate::sim::plan::{Autoscaler, Input, Measures, Plan, Probe, Resource, Revision};
use crate::units::{GaugeId, SourceId, Time, WorkloadId};
use crate::wording::rounded;

/// More would push the replicas off the screen. The data files have the rest.
const METRIC_PANELS: usize = 8;

pub(super) fn of_workload(record: &Record, workload: WorkloadId) -> Figure {
    let (plan, history) = (&record.plan, &record.workloads[workload]);
    let autoscalers: Vec<&Autoscaler> =
        plan.autoscalers.values().filter(|autoscaler| autoscaler.workload == workload).collect();
    let gauges: Vec<GaugeId> =
        autoscalers.iter().flat_map(|autoscaler| autoscaler.gauges.iter().copied()).collect();
    let shared_bands = [
        band("fallback", BandRole::Fallback, history.fallback.spells(plan.end)),
        band(
            "paused",
            BandRole::Held,
            autoscalers.iter().flat_map(|autoscaler| pauses(plan, autoscaler)),
        ),
    ];
    let bands_for = |gauges: &[GaugeId]| {
        let bands =
            fault_bands(record, &sources_of(plan, gauges)).into_iter().chain(shared_bands.clone());
        bands.filter(|band| !band.spans.is_empty()).collect()
    };
    let replicas = Panel {
        title: "Replicas".to_owned(),
        unit: Unit::Count,
        lines: vec![
            steps("ready", LineRole::Delivered, &history.ready),
            steps("desired", LineRole::Asked, &history.desired),
        ],
        lanes: Vec::new(),
        bands: bands_for(&gauges),
    };
    let metrics = gauges
        .iter()
        .take(METRIC_PANELS)
        .map(|&gauge| metric_panel(record, gauge, &history.ready, bands_for(&[gauge])));
    Figure {
        title: format!("{}: {}", plan.name, plan.workloads[workload].name),
        subtitle: plan.description.clone(),
        start: plan.start,
        seconds: plan.end.seconds(),
        panels: std::iter::once(replicas).chain(metrics).collect(),
    }
}

pub(super) fn sources_of(plan: &Plan, gauges: &[GaugeId]) -> BTreeSet<SourceId> {
    let source = |gauge: &GaugeId| {
        if let Measures::Source(source) = plan.gauges[*gauge].measures {
            Some(source)
        } else {
            None
        }
    };
    gauges.iter().filter_map(source).collect()
}

fn metric_panel(record: &Record, id: GaugeId, ready: &Series, bands: Vec<Band>) -> Panel {
    let plan = &record.plan;
    let (gauge, label) = (&plan.gauges[id], &plan.gauges[id].label);
    let (title, unit, actual) = match gauge.measures {
        Measures::Source(source) => (
            format!("{label} (from {})", plan.sources[source].name),
            Unit::Number,
            Some(plan.sources[source].reads),
        ),
        Measures::Usage(Resource::Cpu, total) => {
            (format!("{label} (cores, all pods)"), Unit::Number, Some(total))
        }
        Measures::Usage(Resource::Memory, total) => {
            (format!("{label} (all pods)"), Unit::Bytes, Some(total))
        }
        Measures::Computed => (label.clone(), Unit::Number, None),
    };
    let history = &record.gauges[id];
    let seen_at = |time| {
        if history.readable.value_at(time) == 0.0 { f64::NAN } else { history.seen.value_at(time) }
    };
    let seen = Line {
        label: "as the autoscaler saw it".to_owned(),
        role: LineRole::Seen,
        shape: Shape::Steps,
        points: times_of(&history.seen)
            .chain(times_of(&history.readable))
            .collect::<BTreeSet<_>>()
            .into_iter()
            .map(|time| (time.seconds(), seen_at(time)))
            .collect(),
    };
    // A cron trigger's value is already a count of replicas.
    let is_cron = actual.is_none() && !is_formula(plan, id);
    let lines = [
        target_line(plan, id, ready).filter(|_| !is_cron),
        actual.map(|input| actual_line(record, input)),
        Some(seen),
    ];
    Panel { title, unit, lines: lines.into_iter().flatten().collect(), lanes: Vec::new(), bands }
}

fn is_formula(plan: &Plan, gauge: GaugeId) -> bool {
    let mut revisions = plan.autoscalers[plan.gauges[gauge].autoscaler].revisions.iter();
    revisions
        .any(|revision| revision.keda.as_ref().is_some_and(|keda| keda.composite == Some(gauge)))
}

fn actual_line(record: &Record, input: Input) -> Line {
    let mut line = steps("true value", LineRole::Actual, &record.history_of(input));
    if let Input::Signal(signal) = input
        && record.plan.signals[signal].is_continuous()
    {
        line.shape = Shape::Straight;
        // A series drops repeated values, but a straight line needs both ends of a flat stretch.
        let signal = &record.plan.signals[signal];
        let corners =
            signal.corners().filter(|time| *time < record.plan.end).chain([record.plan.end]);
        line.points.extend(corners.map(|time| (time.seconds(), signal.at(time))));
        line.points.sort_by(|a, b| a.0.total_cmp(&b.0));
    }
    line
}

/// The value at which the metric would be exactly on target.
fn target_line(plan: &Plan, gauge: GaugeId, ready: &Series) -> Option<Line> {
    let revisions = &plan.autoscalers[plan.gauges[gauge].autoscaler].revisions;
    let level = |revision: &Revision, ready: f64| match revision.target_of(gauge)? {
        (Target::Value(target), _) => Some(target.as_f64()),
        (Target::AverageValue(target), _) => Some(target.as_f64() * ready),
        (Target::Utilization(percent), Probe::Usage { request, .. }) => {
            Some(f64::from(percent) / 100.0 * request?.as_f64() * ready)
        }
        (Target::Utilization(_), _) => None,
    };
    let level_at = |time| {
        level(
            &revisions[revisions.partition_point(|revision| revision.since <= time) - 1],
            ready.value_at(time),
        )
    };
    let label = match revisions.iter().find_map(|revision| revision.target_of(gauge))?.0 {
        Target::Value(_) => "target",
        _ => "target × ready pods",
    };
    let times: BTreeSet<Time> = times_of(ready)
        .chain(revisions.iter().map(|revision| revision.since).filter(|since| *since < plan.end))
        .collect();
    let points = times
        .into_iter()
        .map(|time| (time.seconds(), level_at(time).unwrap_or(f64::NAN)))
        .collect();
    Some(Line { label: label.to_owned(), role: LineRole::Target, shape: Shape::Steps, points })
}

/// One band for each source and way of failing.
fn fault_bands(record: &Record, sources: &BTreeSet<SourceId>) -> Vec<Band> {
    let plan = &record.plan;
    let mut spells: BTreeMap<String, Vec<Range<Time>>> = BTreeMap::new();
    for (id, fault) in plan.faults.iter() {
        for source in fault.sources.iter().filter(|source| sources.contains(source)) {
            let share = fault
                .impairment
                .share
                .map_or(String::new(), |share| format!(" ({}%)", rounded(share * 100.0)));
            let label =
                format!("{}: {}{share}", plan.sources[*source].name, fault.impairment.mode.name());
            spells.entry(label).or_default().extend(record.faults[id].spells(plan.end));
        }
    }
    spells.into_iter().map(|(label, spells)| band(&label, BandRole::Fault, spells)).collect()
}

fn pauses(plan: &Plan, autoscaler: &Autoscaler) -> Vec<Range<Time>> {
    let ends = autoscaler.revisions.iter().skip(1).map(|revision| revision.since).chain([plan.end]);
    let paused = autoscaler.revisions.iter().zip(ends).filter(|(revision, _)| revision.is_paused());
    paused
        .map(|(revision, end)| revision.since..end.min(plan.end))
        .filter(|spell| !spell.is_empty())
        .collect()
}

fn band(label: &str, role: BandRole, spells: impl IntoIterator<Item = Range<Time>>) -> Band {
    let mut spans: Vec<(f64, f64)> =
        spells.into_iter().map(|spell| (spell.start.seconds(), spell.end.seconds())).collect();
    spans.sort_by(|a, b| a.0.total_cmp(&b.0));
    Band { label: label.to_owned(), role, spans }
}

fn steps(label: &str, role: LineRole, series: &Series) -> Line {
    let points = series.points().iter().map(|(time, value)| (time.seconds(), *value)).collect();
    Line { label: label.to_owned(), role, shape: Shape::Steps, points }
}

fn times_of(series: &Series) -> impl Iterator<Item = Time> {
    series.points().iter().map(|(time, _)| *time)
}
