//! The files that earlier reports list as their own.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// The indexes of reports. Each lists under `files` what was written with it.
pub(crate) const INDEXES: [&str; 4] = ["drill.json", "search.json", "test.json", "tune.json"];

#[derive(serde::Deserialize)]
struct Index {
    files: BTreeSet<String>,
}

/// The names that one of the [`INDEXES`] lists.
pub(crate) fn listed_in(index: &Path) -> BTreeSet<String> {
    let json = if index.is_file() { fs::read(index).unwrap_or_default() } else { Vec::new() };
    // A user's large data file may have such a name, so nothing else of it is made into a tree.
    let is_object = json.trim_ascii_start().starts_with(b"{");
    let index = is_object.then(|| serde_json::from_slice::<Index>(&json).ok()).flatten();
    index.map(|it| it.files).unwrap_or_default()
}

/// The names that the earlier reports in a folder list as their own.
pub(crate) fn listed_under(folder: &Path) -> BTreeSet<String> {
    INDEXES.iter().flat_map(|index| listed_in(&folder.join(index))).collect()
}

/// Tells the files of earlier reports from the user's own, reading each folder's indexes once.
#[derive(Default)]
pub(crate) struct Reports(BTreeMap<PathBuf, BTreeSet<String>>);

impl Reports {
    pub(crate) fn include(&mut self, file: &Path) -> bool {
        let folder = self.0.entry(file.with_file_name(""));
        let listed = folder.or_insert_with_key(|folder| listed_under(folder));
        file.file_name().is_some_and(|name| listed.contains(&*name.to_string_lossy()))
    }
}
