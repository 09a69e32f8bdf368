//! The names and amounts that a tuning's tables, charts and sentences share.

use serde_json::Value as Json;

use crate::commands::tune::config::as_setting;
use crate::commands::tune::study::{Finalist, Outcome, Study};
use crate::diagnostic::{abridged, grouped, percent, spoken};

/// The finalists in the order in which they are shown, each with its heading.
pub(super) fn finalists(study: &Study) -> Vec<(&'static str, &Finalist)> {
    let choice =
        study.choice.as_ref().map(|choice| match (choice.is_safe(), choice.is_eligible()) {
            (true, _) => ("Recommended", choice),
            (_, true) => ("Chosen", choice),
            _ => ("Nearest to safe", choice),
        });
    let leader = (if study.best().is_some() { "Best" } else { "Nearest miss" }, &study.leader);
    [("Today", &study.baseline)].into_iter().chain(choice).chain([leader]).collect()
}

/// A parameter's object and last key, with as much more of its path as makes the name unique.
pub(super) fn short_name(study: &Study, axis: usize) -> String {
    let parameters = &study.evaluator.space.parameters;
    let shortened = |path: &str, keys: usize| {
        let (object, field) =
            path.split_once('/').and_then(|(_, rest)| rest.split_once('/')).unwrap_or(("", path));
        let parts: Vec<&str> = field.split('.').collect();
        let last_keys = parts[parts.len().saturating_sub(keys)..].join(".");
        format!("{object} {last_keys}").trim().to_owned()
    };
    let path = &parameters[axis].path;
    let is_unique = |keys: &usize| {
        let name = shortened(path, *keys);
        parameters.iter().filter(|other| shortened(&other.path, *keys) == name).count() == 1
    };
    // Alone, the last key of a NodePool's budget or limit would not say which it is.
    let fewest = if path.contains(".budgets[") || path.contains("spec.limits.") { 2 } else { 1 };
    (fewest..8).find(is_unique).map_or(path.clone(), |keys| shortened(path, keys))
}

pub(super) fn value_in_words(value: &Json) -> String {
    if value.is_null() { "unset".to_owned() } else { abridged(&as_setting(value)) }
}

pub(super) fn settings_in_words(study: &Study, finalist: &Finalist) -> String {
    let setting = |(axis, value)| format!("{} {}", short_name(study, axis), value_in_words(value));
    finalist.values.iter().enumerate().map(setting).collect::<Vec<_>>().join(", ")
}

/// The objective as a person says it, such as "cost" or "pod-hours".
pub(super) fn objective_name(study: &Study) -> String {
    let names = Vec::from_iter(study.evaluator.objective.iter().map(|(name, _)| name.as_str()));
    let kinds = [
        (".podHours", "pod-hours", study.plan.workloads.len()),
        (".nodeHours", "node-hours", study.plan.groups.len()),
    ];
    for (ending, unit, all) in kinds {
        let owners: Option<Vec<_>> = names.iter().map(|name| name.strip_suffix(ending)).collect();
        match owners {
            Some(owners) if owners.len() == all && !owners.concat().contains('@') => {
                return unit.to_owned();
            }
            Some(owners) => return format!("{unit} of {}", listed(&owners)),
            None => {}
        }
    }
    if names.len() > 1 { format!("sum of {}", listed(&names)) } else { names.concat() }
}

/// A few names as a sentence lists them.
pub(super) fn listed(names: &[&str]) -> String {
    match names {
        [] | [_] => names.concat(),
        [first, _, _, _, _, _, _, _, _, ..] => format!("{first} and {} more", names.len() - 1),
        [most @ .., last] => format!("{} and {last}", most.join(", ")),
    }
}

/// The trade-off's name with its unit, for an axis or a column of bare numbers.
pub(super) fn tradeoff_heading(study: &Study) -> String {
    let tradeoff = &study.evaluator.tradeoff;
    format!("{}{}", tradeoff.name, if tradeoff.is_wait() { " (seconds)" } else { "" })
}

pub(super) fn tradeoff_in_words(study: &Study, outcome: &Outcome) -> String {
    let value = outcome.evaluation.tradeoff;
    if study.evaluator.tradeoff.is_wait() { spoken(value) } else { grouped(value) }
}

/// The dropped work, such as "197,256 (11.1%)", or `None` if there is none.
pub(super) fn drops(outcome: &Outcome) -> Option<String> {
    let Outcome { dropped, arrived, .. } = *outcome;
    (dropped > 1e-6).then(|| format!("{} ({})", grouped(dropped), percent(dropped / arrived)))
}

/// The change in the objective from today's, as a share. There is none from 0.
pub(super) fn change(study: &Study, finalist: &Finalist) -> Option<f64> {
    let [today, new] = [&study.baseline, finalist].map(|each| each.seen().evaluation.objective);
    let share = (new - today) / today;
    (today != 0.0).then_some(if share.abs() < 1e-9 { 0.0 } else { share })
}

/// Whether the scenario has an expectation that a setting could fail.
pub(super) fn has_expectations(study: &Study) -> bool {
    study.plan.expectations.iter().any(|expectation| expectation.can_fail)
}
