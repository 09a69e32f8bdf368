//! Telling scenarios from the manifests, charts and data that lie among them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::schema::keys_of;
use crate::base::limits;
use crate::diagnostic::{Error, Result, Text};
use crate::document::indexes::Reports;
use crate::document::yaml::{self, Value};
use crate::document::{files, is_typo};

/// The scenario keys that prove nothing, since many other files have them.
const COMMON: [&str; 3] = ["version", "name", "description"];
/// The scenario keys that a run's `summary.json` repeats.
const SETTINGS: [&str; 4] = ["duration", "warmup", "seed", "start"];

#[derive(Default)]
pub(crate) struct Found {
    /// The scenarios, each once, in the order given and then by name. A bad path has an error.
    pub(crate) scenarios: Vec<(PathBuf, Result<()>)>,
    /// The files that are neither scenarios nor manifests.
    pub(crate) passed_over: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Content {
    /// A scenario, valid or not.
    Scenario,
    Manifest,
    Data,
}

pub(crate) fn find_scenarios(paths: &[PathBuf]) -> Result<Found> {
    let (mut found, mut seen) = (Found::default(), BTreeSet::new());
    for path in paths {
        let files = match path.is_dir() {
            true => search(path, &mut found.passed_over),
            // A shell's pattern may bring in manifests. A pipe can be read only once.
            false if path.is_file() && content_of(path) == Content::Manifest => Ok(Vec::new()),
            false => Ok(vec![path.clone()]),
        };
        match files {
            Ok(files) => {
                let is_new =
                    |file: &PathBuf| seen.insert(file.canonicalize().unwrap_or(file.clone()));
                found.scenarios.extend(files.into_iter().filter(is_new).map(|file| (file, Ok(()))));
            }
            Err(error) => found.scenarios.push((path.clone(), Err(error))),
        }
    }
    if found.scenarios.is_empty() {
        let fix = "name a scenario or a folder of them, and give manifests with `--manifests`";
        return Err(Error::new("there is no scenario here, only Kubernetes manifests", fix));
    }
    Ok(found)
}

fn search(folder: &Path, passed_over: &mut Vec<PathBuf>) -> Result<Vec<PathBuf>> {
    let mut scenarios = Vec::new();
    for file in files::manifests_under(folder)? {
        match content_of(&file) {
            Content::Scenario => scenarios.push(file),
            Content::Manifest => {}
            Content::Data => passed_over.push(file),
        }
    }
    // A counterexample or a drill is meant to fail, unless it is what the folder was named for.
    let mut reports = Reports::default();
    if !scenarios.iter().all(|file| reports.include(file)) {
        scenarios.retain(|file| !reports.include(file));
    }
    if scenarios.is_empty() {
        let fix = "name a folder of `.yaml` files that have a `duration`";
        return Err(Error::new(format!("there is no scenario under {}", folder.display()), fix));
    }
    Ok(scenarios)
}

fn content_of(file: &Path) -> Content {
    let is_large_trace = file.extension().is_some_and(|end| end.eq_ignore_ascii_case("json"))
        && file.metadata().is_ok_and(|file| file.len() > limits::FILE_BYTES);
    match files::read_text(file) {
        Ok(text) => classify(text),
        Err(_) if is_large_trace => Content::Data,
        // Loading it will say what is wrong.
        Err(_) => Content::Scenario,
    }
}

fn classify(content: String) -> Content {
    let text = Text::file(String::new(), String::new(), yaml::json_as_yaml(content));
    let documents = yaml::parse(&text).unwrap_or_default();
    let kinds: Vec<Content> = documents
        .iter()
        .filter_map(|document| match &document.value {
            Value::Map(entries) => {
                Some(by_keys(&entries.iter().map(|(key, _)| key.as_str()).collect::<Vec<_>>()))
            }
            Value::List(_) => Some(Content::Data),
            Value::Null | Value::Scalar(..) => None,
        })
        .collect();
    match kinds.first() {
        _ if kinds.contains(&Content::Scenario) => Content::Scenario,
        Some(first) => *first,
        None => by_lines(text.content()),
    }
}

fn by_keys(keys: &[&str]) -> Content {
    let known: Vec<&str> = keys.iter().filter_map(|key| scenario_key(key)).collect();
    let telling = || known.iter().filter(|key| !COMMON.contains(key));
    let sections = telling().filter(|key| !SETTINGS.contains(key)).count();
    let has = |key| keys.contains(&key);
    match (has("apiVersion"), has("kind")) {
        _ if sections >= 2 || known.contains(&"expect") => Content::Scenario,
        (true, true) => Content::Manifest,
        // Escalator's configuration, and no typo for `nodeGroups`.
        _ if keys == ["node_groups"] => Content::Manifest,
        (false, _) if telling().next().is_some() && 2 * known.len() >= keys.len() => {
            Content::Scenario
        }
        _ => Content::Data,
    }
}

/// Classifies text that is not YAML: a chart's template, or a scenario with a syntax error.
fn by_lines(content: &str) -> Content {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let word = |line| str::split(line, |c| !is_word(c)).next().filter(|word| !word.is_empty());
    let outermost: Vec<&str> = content.lines().filter_map(word).collect();
    let mut leading =
        content.lines().filter_map(|line| word(line.trim_start_matches([' ', '\t', '{', '"'])));
    match by_keys(&outermost) {
        Content::Data if leading.any(|key| ["duration", "manifests", "expect"].contains(&key)) => {
            Content::Scenario
        }
        content => content,
    }
}

fn scenario_key(written: &str) -> Option<&'static str> {
    keys_of("scenario").iter().copied().find(|key| is_typo(written, key))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_broken_scenario_is_still_one() {
        for text in [
            "duration: 1h",
            "durration: 1h\nworkloads: {web: {}}",
            "manifests: [web.yaml]",
            "duration: 1h\nworkloads: {web: [",
            "{\"duration\": \"1h\", \"workloads\": {",
            "duration:1h",
            "apiVersion: v1\nkind: Service\n---\nduration: 1h",
            "apiVersion: v1\nkind: Scenario\nduration: 1h\nexpect: []",
        ] {
            assert_eq!(classify(text.to_owned()), Content::Scenario, "{text}");
        }
    }

    #[test]
    fn a_chart_and_its_data_are_none() {
        for (text, content) in [
            ("apiVersion: v1\nkind: Service", Content::Manifest),
            (
                "{{- if .Values.on }}\napiVersion: v1\nkind: Certificate\nspec:\n  duration: 1h",
                Content::Manifest,
            ),
            ("apiVersion: v2\nname: shop\nversion: 1.0.0\nsources: [here]", Content::Data),
            ("replicaCount: 1\nimage: {tag: a}\nname: web", Content::Data),
            ("node_groups: []", Content::Manifest),
            ("[[\"2026-01-05T08:00:00Z\", 60, 1]]", Content::Data),
            ("# nothing yet", Content::Data),
        ] {
            assert_eq!(classify(text.to_owned()), content, "{text}");
        }
    }
}
