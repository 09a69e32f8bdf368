//! Recorded load, as monitoring systems and spreadsheets export it.
//!
//! `table` and `json` find one series in a file, `times` and `numbers` read its cells, `rows` puts
//! them in order, and `replay` makes a signal of them.

mod column;
mod dates;
mod json;
mod layout;
mod numbers;
mod options;
mod replay;
mod rows;
mod table;
mod times;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use jiff::Timestamp;

use crate::base::limits;
use crate::diagnostic::{Error, Location, Result, Text};
use crate::document::{Field, files};
use options::{Options, RowKind};
pub(super) use replay::Trace;
use rows::Rows;

const REQUESTS_FIX: &str = "if each row is one request, add `rows: requests`";

/// A cache that reads each trace once, however often the scenario is cloned and compiled.
#[derive(Clone, Debug)]
pub(crate) struct Traces {
    folder: PathBuf,
    known: Arc<Mutex<BTreeMap<(PathBuf, Options), Slot>>>,
}

/// One trace's cache entry. Only threads that want the same trace wait for each other.
type Slot = Arc<OnceLock<Result<Trace>>>;

impl Traces {
    pub(crate) fn relative_to(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), known: Arc::default() }
    }

    /// The trace of a signal that has a `file`.
    pub(crate) fn get(&self, signal: &Field) -> Result<Trace> {
        let (file, options) = (signal.get("file")?, Options::read(signal)?);
        let path = files::resolve(&self.folder, file.text()?);
        let slot = {
            let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
            Arc::clone(known.entry((path.clone(), options.clone())).or_default())
        };
        let trace = slot.get_or_init(|| Trace::of(&read(&path, &options)?, &options));
        let context = format!("`{}`", signal.path());
        trace.clone().map_err(|error| error.within(context).or_at(file.location()))
    }
}

/// One series of a file, with its values as they are written.
#[derive(Debug)]
pub(crate) struct Recording {
    /// The points, at least one, in strictly rising time order. Gaps are left out.
    pub(crate) points: Vec<(Timestamp, f64)>,
    /// Whether the file has dates. Elapsed times are given as from the Unix epoch.
    pub(crate) has_dates: bool,
}

/// Reads samples, such as replica counts. `zone` is an IANA name or an offset.
pub(crate) fn read_recording(
    path: &Path,
    column: Option<&str>,
    zone: Option<&str>,
) -> Result<Recording> {
    let options = Options {
        column: column.map(str::to_owned),
        zone: zone.map(str::to_owned),
        rows: Some(RowKind::Samples),
        ..Options::default()
    };
    let rows = read(path, &options)?;
    let points = rows.samples()?.into_iter().filter_map(|row| Some((row.time, row.value?)));
    Ok(Recording { points: points.collect(), has_dates: rows.has_dates })
}

fn read(path: &Path, options: &Options) -> Result<Rows> {
    let fix = "export a shorter stretch, or counts in place of single requests";
    let content = files::read_text_up_to(path, limits::TRACE_BYTES, fix)?;
    let name = path.display().to_string();
    // A workbook or an archive would fill the message with rubbish.
    if content.starts_with("PK\u{3}\u{4}") || content.contains('\0') {
        return Err(Error::new(format!("{name} is not text"), "unpack it, or save it as CSV"));
    }
    let text = Text::file(name.clone(), name, content);
    let column = match text.content().trim_start() {
        "" => return Err(refusal(&text, 0, "the file is empty", "export it again")),
        content if json::is_json(content) => json::read(&text, options)?,
        _ => table::read(&text, options)?,
    };
    Rows::of(column, options)
}

/// An error at this byte of a trace.
fn refusal(
    text: &Arc<Text>,
    offset: usize,
    problem: impl Into<String>,
    fix: impl Into<String>,
) -> Error {
    Error::new(problem, fix).at(&Location::new(text, offset))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn recording(
        content: &str,
        column: Option<&str>,
        zone: Option<&str>,
    ) -> (Vec<(i64, f64)>, bool) {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, content).unwrap();
        let Recording { points, has_dates } = read_recording(file.path(), column, zone).unwrap();
        (points.iter().map(|(time, value)| (time.as_millisecond(), *value)).collect(), has_dates)
    }

    #[test]
    fn a_recording_keeps_its_clock_and_drops_its_gaps() {
        let csv = "time,pods\n1970-01-01 01:02,4\n1970-01-01 01:01,\n1970-01-01 01:00,3\n";
        assert_eq!(recording(csv, None, Some("+01:00")), (vec![(0, 3.0), (120_000, 4.0)], true));
    }

    #[test]
    fn a_run_s_own_trajectories_are_a_recording() {
        let csv = "time,series,value\n0,web.ready,1\n0,web.desired,2\n40000.25,web.ready,2\n";
        assert_eq!(
            recording(csv, Some("web.ready"), None),
            (vec![(0, 1.0), (40_000_250, 2.0)], false)
        );
    }
}
