//! The table of drills. Faults that end alike share a row.

use crate::drill::{Drill, Drilled, Outcome};
use crate::report::table::Table;
use crate::units::Span;

pub(super) const LEGEND: &str = "Pods: as the fault began, and at its worst. Fallback counts from its start, and recovery from its end. A setting cures those with a *.";
const HEADINGS: [&str; 8] =
    ["When", "Fault", "Pods", "Healthy", "Dropped", "Fallback", "Recovery", "What to change"];
const NONE: &str = "-";
/// More harmless faults than this are only counted.
const NAMED_IF_HARMLESS: usize = 3;

pub(super) type Row = [String; HEADINGS.len()];

pub(super) fn table(rows: impl IntoIterator<Item = Row>) -> Table {
    Table::new(HEADINGS, &HEADINGS[2..7], rows)
}

pub(super) fn of(drilled: &Drilled) -> Vec<Row> {
    let mut rows = Vec::new();
    for of_moment in drilled.drills.chunk_by(|a, b| a.trial.moment == b.trial.moment) {
        let mut groups: Vec<Vec<&Drill>> = Vec::new();
        for drill in of_moment {
            match groups.iter_mut().find(|group| is_alike(group[0], drill)) {
                Some(group) => group.push(drill),
                None => groups.push(vec![drill]),
            }
        }
        groups.sort_by_key(|group| (!group[0].is_curable(), is_uneventful(group[0])));
        rows.extend(groups.iter().map(|group| row(group, groups.len() == 1)));
    }
    rows
}

fn is_uneventful(drill: &Drill) -> bool {
    drill.outcome.is_harmless() && drill.outcome.fallback.is_none()
}

fn is_alike(a: &Drill, b: &Drill) -> bool {
    let story = |Drill { outcome, advice, .. }: &Drill| {
        let change = advice.as_ref().map(|advice| (advice.change, advice.is_cure));
        (
            outcome.before,
            outcome.worst,
            outcome.extra_nodes,
            outcome.fallback.is_some(),
            outcome.recovery.is_some(),
            change,
        )
    };
    let has_same_victim = a.trial.victim == b.trial.victim || a.trial.mode == b.trial.mode;
    (is_uneventful(a) && is_uneventful(b)) || (has_same_victim && story(a) == story(b))
}

/// Where the drills of a row differ, it gives the worst.
fn row(group: &[&Drill], is_only: bool) -> Row {
    let (first, outcomes) = (group[0], || group.iter().map(|drill| &drill.outcome));
    let Outcome { before, worst, extra_nodes, .. } = first.outcome;
    let (mut pods, mut healthy) = match worst {
        Some((ours, healthy)) => (format!("{before} → {ours}"), healthy.to_string()),
        None => ("as healthy".to_owned(), NONE.to_owned()),
    };
    if let Some((ours, theirs)) = extra_nodes {
        pods += &format!(", {ours} nodes");
        healthy += &format!(", {theirs} nodes");
    }
    let fallback = outcomes()
        .filter_map(|outcome| outcome.fallback)
        .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    let recovery = outcomes().filter_map(|outcome| outcome.recovery).max();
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
            .filter_map(|outcome| outcome.dropped)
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

/// Such as `prometheus error, timeout` or `keda, metrics-api down`.
fn faults(group: &[&Drill]) -> String {
    let mut parts = Vec::new();
    for (index, Drill { trial, .. }) in group.iter().enumerate() {
        let repeats_victim = index > 0 && group[index - 1].trial.victim == trial.victim;
        let shares_mode = group.get(index + 1).is_some_and(|next| next.trial.mode == trial.mode);
        parts.push(match (repeats_victim, shares_mode) {
            (true, _) => trial.mode.to_owned(),
            (false, true) => trial.victim.clone(),
            (false, false) => format!("{} {}", trial.victim, trial.mode),
        });
    }
    parts.join(", ")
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
