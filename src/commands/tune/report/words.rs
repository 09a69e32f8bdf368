//! The names and amounts that a tuning's tables, charts and sentences share.

use serde_json::Value as Json;

use crate::commands::tune::config::as_setting;
use crate::commands::tune::evaluate::Evaluation;
use crate::commands::tune::study::{Finalist, Study};
use crate::diagnostic::{abridged, rounded};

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
    (1..8).find(is_unique).map_or(path.clone(), |keys| shortened(path, keys))
}

pub(super) fn value_in_words(value: &Json) -> String {
    if value.is_null() { "unset".to_owned() } else { abridged(&as_setting(value)) }
}

pub(super) fn settings_in_words(study: &Study, finalist: &Finalist) -> String {
    let setting = |(axis, value)| format!("{} {}", short_name(study, axis), value_in_words(value));
    finalist.values.iter().enumerate().map(setting).collect::<Vec<_>>().join(", ")
}

pub(super) fn objective_name(study: &Study) -> String {
    match &study.evaluator.objective[..] {
        [(first, _), _, _, _, ..] => {
            format!("{first} and {} more", study.evaluator.objective.len() - 1)
        }
        few => few.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(" + "),
    }
}

pub(super) fn margin_in_words(study: &Study) -> String {
    format!("{}% more load", rounded(100.0 * study.tuning.margin))
}

/// The change in the objective from today's, such as `-12.5%`.
pub(super) fn change(study: &Study, evaluation: &Evaluation) -> Option<String> {
    let today = study.baseline.seen.evaluation.objective;
    (today != 0.0).then(|| format!("{:+.1}%", 100.0 * (evaluation.objective - today) / today.abs()))
}
