//! The start-up times in an audit log, as a scenario's `workloads` block.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::Percentiles;
use crate::base::{Named, Span};
use crate::control::WorkloadKind;
use crate::diagnostic::{counted, printable, rounded};
use crate::telemetry::audit::{Entry, Workload};

/// The most samples for one workload: enough to show a distribution, and few enough to paste.
const MOST_SAMPLES: usize = 20;

pub(crate) fn workloads_block(entries: &[Entry]) -> String {
    let mut by_workload: BTreeMap<&Workload, Vec<&Entry>> = BTreeMap::new();
    let mut namespaces: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for entry @ Entry { workload, .. } in entries {
        by_workload.entry(workload).or_default().push(entry);
        namespaces.entry(&workload.name).or_default().insert(&workload.namespace);
    }
    let (mut lines, mut left_out, mut keys) = (String::new(), String::new(), BTreeSet::new());
    for (Workload { name, namespace, kind }, entries) in by_workload {
        let is_ambiguous = namespaces[name.as_str()].len() > 1;
        let key =
            yaml_key(&if is_ambiguous { format!("{namespace}:{name}") } else { name.clone() });
        let reason = match Percentiles::of(entries.iter().copied().filter_map(startup)) {
            _ if *kind == WorkloadKind::Job => "a Job's scaling ends before its pods are ready",
            None => "no scale-up shows its start-up time",
            Some(_) if keys.contains(&key) => "a workload of another kind has its name",
            Some(spans) => {
                let divided = entries.iter().any(|entry| entry.one_at_a_time == Some(true));
                lines += &line(&key, &spans, divided);
                keys.insert(key);
                continue;
            }
        };
        left_out += &format!("# {} {key} is left out: {reason}.\n", kind.name());
    }
    format!("workloads:{}\n{lines}{left_out}", if lines.is_empty() { " {}" } else { "" })
}

/// The time that one pod took to start, if this scaling shows it.
fn startup(entry: &Entry) -> Option<Span> {
    let took = entry.scaling.outcome.took().filter(|_| !entry.took_over)?;
    match (entry.scaling.to.checked_sub(entry.scaling.from)?, entry.one_at_a_time) {
        (1, _) | (_, Some(false)) => Some(took),
        (added, Some(true)) => Some(took.scaled(1.0 / f64::from(added))),
        (_, None) => None,
    }
}

fn line(key: &str, spans: &Percentiles, divided: bool) -> String {
    let in_seconds = |span: Span| format!("{}s", rounded(span.seconds()));
    let samples: Vec<String> = spans.evenly_spaced(MOST_SAMPLES).map(in_seconds).collect();
    let source = counted(spans.count() as u64, "scale-up");
    let method = if divided { ", per pod of an OrderedReady StatefulSet" } else { "" };
    format!("  {key}: {{startup: [{}]}}  # {source}{method}\n", samples.join(", "))
}

/// A name as a YAML key: bare if every reader takes it for a string, or else quoted as JSON.
fn yaml_key(name: &str) -> String {
    const KEYWORDS: [&str; 9] = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"];
    let is_bare = name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.ends_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-' | '.' | ':'))
        && !KEYWORDS.contains(&name);
    if is_bare {
        return name.to_owned();
    }
    // YAML breaks a line at the first two, even in a comment, and forbids the others.
    let text = printable(name).replace(['\u{2028}', '\u{2029}', '\u{fffe}', '\u{ffff}'], " ");
    serde_json::Value::from(text).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Time;
    use crate::control::timing::{Outcome, Scaling};

    /// A scale-up from 1 to 4 that takes 30 seconds.
    fn scale_up(kind: WorkloadKind, name: &str, one_at_a_time: Option<bool>) -> Entry {
        let outcome = Outcome::Completed(Span::from_seconds(30));
        Entry {
            workload: Workload { name: name.to_owned(), namespace: "shop".to_owned(), kind },
            scaling: Scaling { began: Time::START, from: 1, to: 4, outcome },
            took_over: false,
            one_at_a_time,
        }
    }

    #[test]
    fn a_time_is_given_only_where_it_means_one_pods_start() {
        let block = workloads_block(&[
            scale_up(WorkloadKind::StatefulSet, "db", Some(true)),
            scale_up(WorkloadKind::StatefulSet, "unsure", None),
            scale_up(WorkloadKind::ReplicaSet, "web", Some(false)),
            scale_up(WorkloadKind::Deployment, "web", Some(false)),
        ]);
        let expected = [
            "workloads:",
            "  db: {startup: [10s]}  # 1 scale-up, per pod of an OrderedReady StatefulSet",
            "  web: {startup: [30s]}  # 1 scale-up",
            "# StatefulSet unsure is left out: no scale-up shows its start-up time.",
            "# ReplicaSet web is left out: a workload of another kind has its name.",
        ];
        assert_eq!(block.lines().collect::<Vec<_>>(), expected);
        assert_eq!(workloads_block(&[]), "workloads: {}\n");
    }

    #[test]
    fn any_name_stays_a_string() {
        for name in ["shop:web", "1e3", "010", "null", "a: b", "*a", "a #b", "\"", "a:", "é"] {
            let block = workloads_block(&[scale_up(WorkloadKind::Deployment, name, Some(false))]);
            let read: serde_yaml::Value = serde_yaml::from_str(&block).unwrap();
            assert_eq!(read["workloads"][name]["startup"][0], "30s", "{block}");
        }
    }
}
