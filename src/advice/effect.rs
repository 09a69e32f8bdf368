//! A tried change in words: what was set, and what that did to the run.

use super::outcome::Outcome;
use crate::diagnostic::warning::fix::KEDA_VERSION;
use crate::diagnostic::{Measures, Tried, counted, grouped, listed, percent, spoken};
use crate::scenario::Assignment;

/// The most expectations that a sentence names.
const NAMED: usize = 3;

/// The record of a trial. `result` is a sentence on what became of the warning or the incident.
pub(super) fn tried(
    assignments: &[Assignment],
    result: &str,
    today: &Outcome,
    changed: &Outcome,
) -> Tried {
    let [before, after] = of_changed_workloads(today, changed);
    let mut sentences = vec![result.to_owned(), changes(before, after)];
    let mut raised: Vec<String> =
        changed.warnings_beyond(today).map(|warning| format!("`{}`", warning.id())).collect();
    raised.dedup();
    sentences.extend((!raised.is_empty()).then(|| format!("It raises {}.", listed(&raised))));
    sentences.extend(turned_expectations(today, changed));
    Tried {
        set: assignments.iter().map(Assignment::to_string).collect(),
        flags: assignments.iter().map(Assignment::flag).collect::<Vec<_>>().join(" "),
        effect: sentences.join(" "),
        before,
        after,
    }
}

/// The advice to make these changes, such as "in ScaledObject/web, set `spec.minReplicaCount: 3`".
pub(super) fn advice(assignments: &[Assignment]) -> String {
    let split = |path: &str| match path.splitn(3, '/').collect::<Vec<_>>()[..] {
        [kind, name, field] if !kind.contains(['.', '[']) => {
            (format!("{kind}/{name}"), field.to_owned())
        }
        _ => ("the scenario".to_owned(), path.to_owned()),
    };
    let change = |assignment: &Assignment| match split(&assignment.path).1 {
        field if assignment.value == "null" => format!("remove `{field}`"),
        flag if flag.starts_with("--") => format!("pass `{flag}={}`", assignment.value),
        field => format!("set `{field}: {}`", assignment.as_written()),
    };
    let by_object = assignments.chunk_by(|a, b| split(&a.path).0 == split(&b.path).0);
    let parts = by_object.map(|together| {
        let changes: Vec<String> = together.iter().map(change).collect();
        match together {
            [only] if only.path == KEDA_VERSION => format!("use KEDA {} or later", only.value),
            _ => format!("in {}, {}", split(&together[0].path).0, listed(&changes)),
        }
    });
    parts.collect::<Vec<_>>().join("; and ")
}

/// The measures before and after. Workloads that the change left alone would only dilute them,
/// unless it left them all alone.
fn of_changed_workloads(today: &Outcome, changed: &Outcome) -> [Measures; 2] {
    let pairs = today.workloads.values().zip(changed.workloads.values());
    if pairs.clone().all(|(before, after)| before == after) {
        return [today.total, changed.total];
    }
    let nodes_and_cost =
        |Measures { node_hours, cost, .. }| Measures { node_hours, cost, ..Measures::default() };
    pairs.filter(|(before, after)| before != after).fold(
        [today.total, changed.total].map(nodes_and_cost),
        |[all_before, all_after], (before, after)| [all_before.and(*before), all_after.and(*after)],
    )
}

fn changes(before: Measures, after: Measures) -> String {
    let spelt = |measure: fn(Measures) -> f64, unit: fn(f64) -> String| {
        let [was, is] = [before, after].map(|measures| unit(measure(measures)));
        (was != is).then_some((was, is))
    };
    let count = |fate: &str, measure: fn(Measures) -> f64| {
        spelt(measure, grouped).map(|(was, is)| match is.as_str() {
            "0" => format!("nothing is {fate} instead of {was}"),
            _ => format!("{is} are {fate} instead of {was}"),
        })
    };
    let drops = count("dropped", |it| it.dropped.round());
    let redone = [count("killed", |it| it.killed), count("retried", |it| it.retried)];
    // While work is dropped the longest wait is the timeout, so its fall says nothing new.
    let wait = spelt(|it| it.longest_wait, spoken)
        .filter(|_| drops.is_none() || after.longest_wait > before.longest_wait)
        .map(|(was, is)| format!("the longest wait is {is} instead of {was}"));
    let price = |what: &str, measure: fn(Measures) -> f64| {
        let ((was, is), [from, to]) = (spelt(measure, grouped)?, [before, after].map(measure));
        let sign = if to > from { "+" } else { "" };
        let share = (from > 0.0).then(|| format!(" ({sign}{})", percent(to / from - 1.0)));
        Some(format!("{what} {is} instead of {was}{}", share.unwrap_or_default()))
    };
    let mut parts =
        Vec::from_iter(drops.into_iter().chain(redone.into_iter().flatten()).chain(wait));
    if parts.is_empty() && before.longest_wait > 0.0 {
        parts.push("drops and waits stay as they are".to_owned());
    }
    parts.extend(
        spelt(|it| it.evictions, grouped)
            .map(|(was, is)| format!("evictions are {is} instead of {was}")),
    );
    let pods = price("pod-hours are", |it| it.pod_hours);
    parts.push(pods.unwrap_or_else(|| "pod-hours stay as they are".to_owned()));
    parts.extend(price("node-hours are", |it| it.node_hours));
    parts.extend(price("the cost is", |it| it.cost));
    format!("Over the run, {}.", listed(&parts))
}

fn turned_expectations(today: &Outcome, changed: &Outcome) -> Vec<String> {
    let sentence = |now_holds: bool| {
        let pairs = today.expectations.iter().zip(&changed.expectations);
        let turned = pairs.filter(|(before, after)| before.1 != after.1 && after.1 == now_holds);
        let verb = if now_holds { "hold" } else { "fail" };
        let names: Vec<String> = turned.map(|((name, _), _)| format!("“{name}”")).collect();
        match names.len() {
            0 => None,
            1 => Some(format!("The expectation {} then {verb}s.", names[0])),
            2..=NAMED => Some(format!("The expectations {} then {verb}.", listed(&names))),
            many => Some(format!("{} then {verb}.", counted(many as u64, "expectation"))),
        }
    };
    [true, false].into_iter().filter_map(sentence).collect()
}
