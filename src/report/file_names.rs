//! Safe file names, made from the names that users give.

use std::collections::BTreeSet;

/// The stems already taken by files or folders in one directory.
#[derive(Default)]
pub(crate) struct Stems(BTreeSet<String>);

impl Stems {
    /// A safe form of `name` that nothing has claimed yet.
    pub(crate) fn claim(&mut self, name: &str) -> String {
        let base = file_safe(name);
        let mut candidates =
            std::iter::once(base.clone()).chain((2..).map(|number| format!("{base}-{number}")));
        // Some file systems ignore case.
        candidates.find(|stem| self.0.insert(stem.to_lowercase())).unwrap_or_default()
    }
}

/// A form of `name` for use in a file name, which can't lead out of a folder or hide the file.
pub(crate) fn file_safe(name: &str) -> String {
    /// The greatest length in bytes, which is how file systems count.
    const LONGEST: usize = 48;
    let safe = |c: char| if c.is_alphanumeric() || matches!(c, '_' | '.') { c } else { '-' };
    let name: String = name[..name.floor_char_boundary(LONGEST)].chars().map(safe).collect();
    let name = name.trim_matches(['-', '.']);
    if name.is_empty() { "unnamed" } else { name }.to_owned()
}
