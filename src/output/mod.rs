//! The writing of a command's files: all or none, and never over a user's file.
//!
//! 1. Before its work, a command names what it may write in [`Outputs`]. Checking them refuses an
//!    output that would land on an input or on another output, and gives the [`Guard`].
//! 2. After its work, it makes a [`Staged`] for each folder or file.
//! 3. [`Guard::commit`] checks again, now that every name and byte is known, and moves them in.

mod guard;
mod outputs;
mod paths;
mod protected;
mod staging;

use std::io;
use std::path::Path;

pub(crate) use guard::Guard;
pub(crate) use outputs::Outputs;
pub(crate) use staging::{Staged, abandon_and};

use crate::diagnostic::Error;
use crate::report::{DECISIONS_FILE, MARKDOWN_FILE, PAGE_FILE, SUMMARY_FILE, TRAJECTORIES_FILE};

/// The names of a report's pages and plots, for [`Outputs::folder`].
pub(crate) const REPORT_FILES: &[&str] = &[PAGE_FILE, MARKDOWN_FILE, "*.svg", "*.png"];
/// The names of a run's other files.
pub(crate) const DATA_FILES: &[&str] = &[SUMMARY_FILE, TRAJECTORIES_FILE, DECISIONS_FILE];
/// The names of patches.
pub(crate) const PATCH_FILES: &[&str] =
    &["patch.yaml", "patch.json", "patch-best*", "patch-escalator.*", "patch-[0-9]*"];

fn failed(path: &Path, error: io::Error) -> Error {
    let fix = match error.kind() {
        io::ErrorKind::StorageFull => "free some space, or choose another folder with `--out`",
        _ => "choose a folder that you can write to with `--out`",
    };
    Error::new(format!("cannot write {}: {error}", path.display()), fix)
}

fn written_twice(path: &Path) -> Error {
    let problem = format!("two outputs would both be written to {}", path.display());
    Error::new(problem, "give each a path of its own")
}
