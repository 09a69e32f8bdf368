//! The scalings in a Kubernetes audit log.
//!
//! The log is read once, as a stream. Memory grows with the objects that exist and the scalings
//! found, and not with the log's length.

mod event;
mod gaps;
mod lines;
mod reader;
#[cfg(test)]
mod tests;
mod trackers;
mod wire;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::control::WorkloadKind;
use crate::control::timing::Scaling;
use crate::diagnostic::Result;
use crate::document::files::unreadable;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Workload {
    pub(crate) name: String,
    pub(crate) namespace: String,
    pub(crate) kind: WorkloadKind,
}

#[derive(Debug)]
pub(crate) struct Entry {
    pub(crate) workload: Workload,
    /// Its times count from the Unix epoch.
    pub(crate) scaling: Scaling,
    /// It superseded another scaling, so some pods were already on their way.
    pub(crate) took_over: bool,
    /// Whether each pod waits for the one before, if the log says.
    pub(crate) one_at_a_time: Option<bool>,
}

#[derive(Debug)]
pub(crate) struct Timings {
    /// In the order they began.
    pub(crate) entries: Vec<Entry>,
    pub(crate) gaps: gaps::Gaps,
}

pub(crate) fn read_file(path: &Path) -> Result<Timings> {
    let file = File::open(path).map_err(|error| unreadable(path, &error))?;
    read(file, &path.display().to_string())
}

/// `name` is what errors call the source.
pub(crate) fn read(source: impl Read, name: &str) -> Result<Timings> {
    let mut reader = reader::Reader::default();
    let end = lines::for_each(source, |line| reader.take(line))
        .map_err(|error| unreadable(Path::new(name), &error))?;
    reader.finish(name, end)
}
