//! The table of drills. Faults that end alike share a row.

use crate::base::named::Named;
use crate::base::units::Span;
use crate::commands::drill::impact::Impact;
use crate::commands::drill::{Drill, Drilled};
use crate::diagnostic::wording::counted;
use crate::plan::FaultTarget;
use crate::report::table::Table;

pub(super) const LEGEND: [&str; 2] = [
    "Pods: as the fault began, and where they were furthest from a run without it. Healthy: that run's count then.",
    "Fallback counts from the fault's start, and recovery from its end. A setting cures those with a *.",
];
const HEADINGS: [&str; 8] =
    ["When", "Fault", "Pods", "Healthy", "Dropped", "Fallback", "Recovery", "What to change"];
const NONE: &str = "-";
/// More harmless faults than this are only counted.
const NAMED_IF_HARMLESS: usize = 2;

pub(super) type Row = [String; HEADINGS.len()];

pub(super) fn table(rows: impl IntoIterator<Item = Row>) -> Table {
    Table::new(HEADINGS, &HEADINGS[2..7], rows)
}

pub(super) fn of(drilled: &Drilled) -> Vec<Row> {
    let mut rows = Vec::new();
    for of_moment in drilled.drills.chunk_by(|a, b| a.trial.moment == b.trial.moment) {
        let singles = of_moment.iter().map(|drill| vec![drill]).collect();
        let by_victim = join(singles, |a, b| victim(a[0]) == victim(b[0]));
        let mut groups = join(by_victim, |a, b| modes(a) == modes(b) || is_uneventful(a[0]));
        groups.sort_by_key(|group| (!group[0].is_curable(), is_uneventful(group[0])));
        rows.extend(groups.iter().map(|group| row(group, groups.len() == 1)));
    }
    rows
}

fn is_uneventful(drill: &Drill) -> bool {
    drill.impact.is_harmless() && drill.impact.fallback.is_none()
}

/// Joins the groups that tell one story, where `may_join` allows.
fn join(
    groups: Vec<Vec<&Drill>>,
    may_join: impl Fn(&[&Drill], &[&Drill]) -> bool,
) -> Vec<Vec<&Drill>> {
    let story = |Drill { impact, advice, .. }: &Drill| {
        let change = advice.as_ref().map(|advice| (advice.change, advice.is_cure));
        let happened = (impact.fallback.is_some(), impact.recovery.is_some());
        (impact.worst.map(|worst| (impact.before, worst)), impact.extra_nodes, happened, change)
    };
    let mut joined: Vec<Vec<&Drill>> = Vec::new();
    for group in groups {
        match joined
            .iter_mut()
            .find(|other| story(other[0]) == story(group[0]) && may_join(other, &group))
        {
            Some(other) => other.extend(group),
            None => joined.push(group),
        }
    }
    joined
}

/// A trigger's type and a controller may share a name.
fn victim(drill: &Drill) -> (FaultTarget, &str) {
    (drill.trial.kind.target(), &drill.trial.victim)
}

/// Those of a group's first victim.
fn modes(group: &[&Drill]) -> Vec<&'static str> {
    let own = group.iter().filter(|drill| victim(drill) == victim(group[0]));
    own.map(|drill| drill.trial.kind.name()).collect()
}

/// Where the drills of a row differ, it gives the worst.
fn row(group: &[&Drill], is_only: bool) -> Row {
    let (first, outcomes) = (group[0], || group.iter().map(|drill| &drill.impact));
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
        outcomes().filter_map(|impact| impact.fallback).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    let recovery = outcomes().filter_map(|impact| impact.recovery).max();
    let advice = first.advice.as_ref();
    [
        first.trial.moment.name().to_owned(),
        match group.len() {
            count if count <= NAMED_IF_HARMLESS || !is_uneventful(first) => faults(group),
            count => format!("{} {count}", if is_only { "all" } else { "the other" }),
        },
        pods,
        healthy,
        outcomes()
            .filter_map(|impact| impact.dropped)
            .reduce(f64::max)
            .map_or(NONE.to_owned(), percent),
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

/// Such as `prometheus: error, timeout` or `keda, metrics-api: down`.
fn faults(group: &[&Drill]) -> String {
    let by_victim: Vec<&[&Drill]> = group.chunk_by(|a, b| victim(a) == victim(b)).collect();
    let part = |alike: &[&[&Drill]]| {
        let victims: Vec<&str> = alike.iter().map(|own| victim(own[0]).1).collect();
        format!("{}: {}", victims.join(", "), modes(alike[0]).join(", "))
    };
    by_victim.chunk_by(|a, b| modes(a) == modes(b)).map(part).collect::<Vec<_>>().join("; ")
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
