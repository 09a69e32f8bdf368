//! The settings that differ between the base and the head.

use crate::commands::compare::versions::Comparison;
use crate::diagnostic::{counted, listed};
use crate::report::Table;
use crate::scenario::{Effect, SettingChange, Shown};

/// The most rows, so that the table fits a pull request's comment. `compare.json` has all.
const ROWS: usize = 30;
/// The most objects that are named for changes that have no bearing.
const OBJECTS: usize = 10;
/// The starts of paths that tell a reader nothing, longest first.
const PREFIXES: [&str; 4] = [
    "spec.advanced.horizontalPodAutoscalerConfig.",
    "spec.jobTargetRef.template.spec.",
    "spec.template.spec.",
    "spec.",
];

/// The changes that can bear on scaling or cost, with those that no run shows first.
pub(super) fn table(comparison: &Comparison) -> Table {
    let mut changes: Vec<_> = bearing(comparison).collect();
    changes.sort_by_key(|(change, _)| change.warning().is_none());
    let row = |(change, is_idle): (&SettingChange, bool)| {
        let path = PREFIXES.iter().find_map(|prefix| change.path.strip_prefix(prefix));
        let parts = [change.object.as_deref().unwrap_or_default(), path.unwrap_or(&change.path)];
        let remark = match change.effect {
            Effect::Unsimulated(_) => " (not simulated)",
            _ if is_idle => " (no effect in this scenario)",
            _ => "",
        };
        [parts.join(" ").trim().to_owned(), values(change) + remark]
    };
    Table::new(["Setting", "Change"], &[], changes.into_iter().take(ROWS).map(row))
}

pub(super) fn notes(comparison: &Comparison) -> Vec<String> {
    let unlisted = bearing(comparison).count().saturating_sub(ROWS) as u64;
    let unlisted = (unlisted > 0)
        .then(|| format!("`compare.json` has {} that changed.", counted(unlisted, "more setting")));
    let changes = comparison.changes.iter();
    let others: Vec<_> = changes.filter(|it| matches!(it.effect, Effect::Irrelevant)).collect();
    let object = |changes: &[&SettingChange]| {
        let mut keys: Vec<String> = changes.iter().map(|it| format!("`{}`", it.path)).collect();
        keys.sort();
        keys.dedup();
        let title = changes[0].object.as_deref().unwrap_or_default();
        if changes[0].path.is_empty() {
            title.to_owned()
        } else {
            format!("{} of {title}", listed(&keys))
        }
    };
    let mut objects: Vec<String> =
        others.chunk_by(|a, b| a.object == b.object).map(object).collect();
    let more = objects.split_off(objects.len().min(OBJECTS)).len() as u64;
    objects.extend((more > 0).then(|| counted(more, "more object")));
    let others = (!objects.is_empty()).then(|| {
        format!(
            "Also changed, and assumed to leave scaling and cost alone: {}.",
            objects.join("; ")
        )
    });
    unlisted.into_iter().chain(others).collect()
}

/// Each change that can bear on scaling or cost, and whether it is known to have had no effect.
fn bearing(comparison: &Comparison) -> impl Iterator<Item = (&SettingChange, bool)> {
    let changes = comparison.changes.iter().zip(comparison.idle.iter().copied());
    changes.filter(|(change, _)| !matches!(change.effect, Effect::Irrelevant))
}

fn values(change: &SettingChange) -> String {
    match (&change.before, &change.after) {
        (Shown::Text(before), Shown::Text(after)) => format!("{before} → {after}"),
        (Shown::Absent, Shown::Text(after)) => format!("unset → {after}"),
        (Shown::Text(before), Shown::Absent) => format!("{before} → unset"),
        (Shown::Absent, _) => "added".to_owned(),
        (_, Shown::Absent) => "removed".to_owned(),
        _ => "changed".to_owned(),
    }
}
