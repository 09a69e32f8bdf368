//! The files that an earlier command wrote, and that a new one may remove.

use super::summary::SUMMARY_FILE;
use super::{DECISIONS_FILE, File, TRAJECTORIES_FILE, comparison, drill, search, tuning};

/// What the last command of the same kind left in a folder, as its index file there lists it.
pub(crate) fn earlier_files(new: &[File], read: impl Fn(&str) -> Option<Vec<u8>>) -> Vec<String> {
    /// The index, its key for the list, and how the names that may be removed start.
    const INDEXES: [(&str, &str, &[&str]); 5] = [
        (
            search::INDEX_FILE,
            "files",
            &[
                "counterexample",
                "plot-",
                "report.",
                SUMMARY_FILE,
                TRAJECTORIES_FILE,
                DECISIONS_FILE,
            ],
        ),
        (drill::INDEX_FILE, "files", &["drill-", "plot-"]),
        (comparison::INDEX_FILE, "plots", &["plot-"]),
        (SUMMARY_FILE, "plots", &["plot-"]),
        (tuning::INDEX_FILE, "files", &["patch", "heat-map."]),
    ];
    let listed = |(index, key, starts): (&str, &str, &'static [&str])| {
        let index: serde_json::Value = serde_json::from_slice(&read(index)?).ok()?;
        let is_ours = |name: &&str| {
            starts.iter().any(|start| name.starts_with(start)) && !name.contains(['/', '\\'])
        };
        Some(
            index[key]
                .as_array()?
                .iter()
                .filter_map(serde_json::Value::as_str)
                .filter(is_ours)
                .map(str::to_owned)
                .collect::<Vec<_>>(),
        )
    };
    INDEXES
        .into_iter()
        .filter(|(index, ..)| new.iter().any(|file| file.name == *index))
        .filter_map(listed)
        .flatten()
        .collect()
}
