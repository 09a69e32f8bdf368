//! The table of drills. Faults that end alike share a row.

use crate::base::{Named, Span};
use crate::commands::drill::impact::Impact;
use crate::commands::drill::{Drill, DrillSuite};
use crate::diagnostic::counted;
use crate::plan::FaultTarget;
use crate::report::Table;

pub(super) const LEGEND: [&str; 2] = [
    "Pods: as the fault began, and where they were furthest from a run without it. Healthy: that run's count then.",
    "Fallback counts from the fault's start, and recovery from its end. A setting cures those with a *.",
];
const HEADINGS: [&str; 8] =
    ["When", "Fault", "Pods", "Healthy", "Dropped", "Fallback", "Recovery", "What to change"];
const NONE: &str = "-";
/// The most harmless faults that a row names. Any more are only counted.
const NAMED_IF_HARMLESS: usize = 2;

pub(super) type Row = [String; HEADINGS.len()];

pub(super) fn table(rows: impl IntoIterator<Item = Row>) -> Table {
    Table::new(HEADINGS, &HEADINGS[2..7], rows)
}

pub(super) fn of(suite: &DrillSuite) -> Vec<Row> {
    let mut rows = Vec::new();
    for of_moment in suite.drills.chunk_by(|a, b| a.trial.moment == b.trial.moment) {
        let singles = of_moment.iter().map(|drill| vec![drill]).collect();
        let by_target = join(singles, |a, b| target(a[0]) == target(b[0]));
        let mut groups = join(by_target, |a, b| modes(a) == modes(b) || is_uneventful(a[0]));
        groups.sort_by_key(|group| (!group[0].is_curable(), is_uneventful(group[0])));
        rows.extend(groups.iter().map(|group| row(group, groups.len() == 1)));
    }
    rows
}

fn is_uneventful(drill: &Drill) -> bool {
    drill.impact.is_harmless() && drill.impact.fallback.is_none()
}

/// Joins the groups that have the same outcome, where `may_join` allows.
fn join(
    groups: Vec<Vec<&Drill>>,
    may_join: impl Fn(&[&Drill], &[&Drill]) -> bool,
) -> Vec<Vec<&Drill>> {
    let outcome = |Drill { impact, advice, .. }: &Drill| {
        let change = advice.as_ref().map(|advice| (advice.change, advice.is_cure));
        let happened = (impact.fallback.is_some(), impact.recovery.is_some());
        (impact.worst.map(|worst| (impact.before, worst)), impact.extra_nodes, happened, change)
    };
    let mut joined: Vec<Vec<&Drill>> = Vec::new();
    for group in groups {
        let is_alike = |other: &[&Drill]| outcome(other[0]) == outcome(group[0]);
        match joined.iter_mut().find(|other| is_alike(other) && may_join(other, &group)) {
            Some(other) => other.extend(group),
            None => joined.push(group),
        }
    }
    joined
}

/// The kind and name of what fails, since a trigger's type and a controller may share a name.
fn target(drill: &Drill) -> (FaultTarget, &str) {
    (drill.trial.kind.target(), &drill.trial.target)
}

/// The fault modes of a group's first target.
fn modes(group: &[&Drill]) -> Vec<&'static str> {
    let own = group.iter().filter(|drill| target(drill) == target(group[0]));
    own.map(|drill| drill.trial.kind.name()).collect()
}

/// A group's row, which gives the worst value where its drills differ.
fn row(group: &[&Drill], is_only: bool) -> Row {
    let (first, impacts) = (group[0], || group.iter().map(|drill| &drill.impact));
    let Impact { before, worst, extra_nodes, .. } = first.impact;
    let (mut pods, mut healthy) = match worst {
        Some((ours, healthy)) => (format!("{before} → {ours}"), healthy.to_string()),
        None => ("as healthy".to_owned(), NONE.to_owned()),
    };
    if let Some((ours, theirs)) = extra_nodes {
        pods += &format!(", {}", counted(ours, "node"));
        healthy += &format!(", {}", counted(theirs, "node"));
    }
    let fallback =
        impacts().filter_map(|impact| impact.fallback).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    let dropped = impacts().filter_map(|impact| impact.dropped).reduce(f64::max);
    let recovery = impacts().filter_map(|impact| impact.recovery).max();
    let advice = first.advice.as_ref();
    [
        first.trial.moment.name().to_owned(),
        match group.len() {
            count if count <= NAMED_IF_HARMLESS || !is_uneventful(first) => faults(group),
            count => format!("{} {count}", if is_only { "all" } else { "the other" }),
        },
        pods,
        healthy,
        dropped.map_or(NONE.to_owned(), percent),
        fallback.map_or(NONE.to_owned(), span_of),
        match (worst, recovery) {
            (None, _) => NONE.to_owned(),
            (_, Some(recovery)) => recovery.to_string(),
            (_, None) => "none seen".to_owned(),
        },
        advice.map_or(String::new(), |advice| {
            format!("{}{}", if advice.is_cure { "* " } else { "" }, advice.change)
        }),
    ]
}

/// A group's faults, such as `prometheus: error, timeout` or `keda, metrics-api: down`.
fn faults(group: &[&Drill]) -> String {
    let by_target: Vec<&[&Drill]> = group.chunk_by(|a, b| target(a) == target(b)).collect();
    let part = |alike: &[&[&Drill]]| {
        let targets: Vec<&str> = alike.iter().map(|own| target(own[0]).1).collect();
        format!("{}: {}", targets.join(", "), modes(alike[0]).join(", "))
    };
    by_target.chunk_by(|a, b| modes(a) == modes(b)).map(part).collect::<Vec<_>>().join("; ")
}

fn percent(share: f64) -> String {
    match share * 100.0 {
        little if (0.05..0.5).contains(&little) => "<1%".to_owned(),
        percent => format!("{percent:.0}%"),
    }
}

fn span_of((soonest, latest): (Span, Span)) -> String {
    if soonest == latest { soonest.to_string() } else { format!("{soonest}–{latest}") }
}
