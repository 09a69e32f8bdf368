//! The files that earlier reports list as their own.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

/// The indexes of reports. Each lists under `files` what was written with it.
pub(crate) const INDEXES: [&str; 4] = ["drill.json", "search.json", "test.json", "tune.json"];

/// The names that one of the [`INDEXES`] lists.
pub(crate) fn listed_in(index: &Path) -> BTreeSet<String> {
    let json = if index.is_file() { fs::read(index).unwrap_or_default() } else { Vec::new() };
    let document: serde_json::Value = serde_json::from_slice(&json).unwrap_or_default();
    let names = document["files"].as_array().into_iter().flatten();
    names.filter_map(|name| name.as_str()).map(str::to_owned).collect()
}

/// The names that the earlier reports in a folder list as their own.
pub(crate) fn listed_under(folder: &Path) -> BTreeSet<String> {
    INDEXES.iter().flat_map(|index| listed_in(&folder.join(index))).collect()
}
