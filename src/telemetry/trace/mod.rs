//! Recorded load, as monitoring systems and spreadsheets export it.
//!
//! `file` parses a file once: `table` and `records` into a `sheet`, and `reply` into its series.
//! `pick` and `reply` then take one `column` of text from it, `times` and `numbers` read the cells,
//! and `rows` puts them in order. `samples` works out what the values mean, with `label`, `units`,
//! `mixture` and `counter`, and `replay` makes a signal of them. `requests` reads a column as
//! single requests instead.

mod candidates;
mod column;
mod counter;
mod dates;
mod file;
mod gaps;
mod label;
mod layout;
mod meaning;
mod mixture;
mod numbers;
mod options;
mod pick;
mod records;
mod replay;
mod reply;
mod requests;
mod roles;
mod rows;
mod samples;
mod sheet;
mod table;
mod times;
mod units;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use jiff::Timestamp;

use crate::base::Span;
use crate::diagnostic::{Error, Location, Result, Text};
use crate::document::{Field, files};
pub(crate) use file::Files;
pub(crate) use gaps::{Gap, absent_rows};
use options::{Options, RowKind};
pub(crate) use replay::Trace;
pub(crate) use requests::RequestLog;
use samples::Samples;

const SECOND: Span = Span::from_seconds(1);
const REQUESTS_FIX: &str = "if each row is one request, add `rows: requests`";
/// The keys of a trace that mean something for a recording too.
const RECORDING_KEYS: [&str; 12] = [
    "rows",
    "gaps",
    "column",
    "where",
    "repeated",
    "counter",
    "per",
    "unit",
    "timezone",
    "timeColumn",
    "timeFormat",
    "decimal",
];

/// A sign that a trace may not mean what it was read as.
#[derive(Clone, Debug)]
pub(crate) struct Doubt {
    /// Sentences on what was seen, and how it was read.
    pub(crate) sign: String,
    /// The advice, which names the key that settles it either way.
    pub(crate) fix: String,
    /// Whether it is about the values' size, to which a signal with a `scale` has seen.
    is_settled_by_scale: bool,
    /// Whether it is about the number of requests that each row stands for.
    is_of_weights: bool,
}

impl Doubt {
    pub(crate) fn new(sign: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            sign: sign.into(),
            fix: fix.into(),
            is_settled_by_scale: false,
            is_of_weights: false,
        }
    }
}

/// A cache that reads each trace once, however often the scenario is cloned and compiled.
#[derive(Clone, Debug)]
pub(crate) struct Traces {
    folder: PathBuf,
    known: Cache<Trace>,
    logs: Cache<RequestLog>,
}

/// A cache that threads share. Only threads that want the same entry wait for each other.
type Cache<T> = Arc<Mutex<BTreeMap<(PathBuf, Options), Arc<OnceLock<Result<T>>>>>>;

/// The entry for the `file` of `keys`, which is made with `read` the first time.
fn cached<T: Clone>(
    cache: &Cache<T>,
    (path, options): (&Path, &Options),
    keys: &Field,
    read: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let slot = {
        let mut known = cache.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(known.entry((path.to_owned(), options.clone())).or_default())
    };
    let (context, file) = (format!("`{}`", keys.path()), keys.get("file")?);
    slot.get_or_init(read).clone().map_err(|error| error.within(context).or_at(file.location()))
}

impl Traces {
    pub(crate) fn relative_to(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), known: Arc::default(), logs: Arc::default() }
    }

    /// The single requests of a `serves.requests`.
    pub(crate) fn request_log(&self, keys: &Field) -> Result<RequestLog> {
        let (file, options) = (keys.get("file")?, Options::of_request_log(keys)?);
        let path = files::resolve(&self.folder, file.text()?);
        cached(&self.logs, (&path, &options), keys, || file::request_log(&path, options.clone()))
    }

    /// The trace of a signal that has a `file`. Signals that share `parsed` parse a file once.
    pub(crate) fn get(&self, signal: &Field, parsed: &mut Files) -> Result<Trace> {
        let (file, options) = (signal.get("file")?, Options::read(signal)?);
        let path = files::resolve(&self.folder, file.text()?);
        let mut read = |options: Options| {
            cached(&self.known, (&path, &options), signal, || {
                Trace::of(&parsed.rows(&path, &options)?, &options)
            })
        };
        let mut trace = read(options.clone())?;
        let Some(scale) = signal.optional("scale", Field::amount)? else { return Ok(trace) };
        if let Some(conversion) = trace.conversion.filter(|it| it.may_be_done_by(scale)) {
            trace = read(Options { passes_over_heading: true, ..options })?;
            trace.doubts.extend(conversion.doubt(scale));
            trace.assumptions.push("The heading's unit is left to `scale`.".to_owned());
        }
        trace.doubts.retain(|doubt| !doubt.is_settled_by_scale);
        Ok(trace)
    }
}

/// One series of a file, on the file's own clock.
#[derive(Debug)]
pub(crate) struct Recording {
    /// The rows, in strictly rising time order. At least one has a value.
    pub(crate) points: Vec<(Timestamp, Option<f64>)>,
    /// Whether the file has dates. Elapsed times are given as from the Unix epoch.
    pub(crate) has_dates: bool,
    /// Whether the rows are samples or a log of changes, if a key says so.
    pub(crate) are_samples: Option<bool>,
    pub(crate) doubts: Vec<Doubt>,
}

/// What a recording is compared with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Quantity {
    /// A count such as replicas, which no heading makes a rate or a multiple.
    Level,
    Load,
}

/// Reads samples, such as replica counts. `keys` is a map of a trace's keys.
pub(crate) fn read_recording(path: &Path, keys: &Field, quantity: Quantity) -> Result<Recording> {
    keys.only(&RECORDING_KEYS)?;
    let sampled = keys.choice_at("rows", &[("samples", true)])?;
    let are_samples = keys.choice_at("gaps", &[("hold", false)])?.or(sampled);
    let given = Options::read(keys)?;
    // Counts of replicas often only rise.
    let counter = given.counter.or(Some(false));
    let unit = given.unit.clone().or((quantity == Quantity::Level).then(String::new));
    let options = Options { rows: Some(RowKind::Samples), counter, unit, ..given };
    let rows = Files::default().rows(path, &options)?;
    let samples = Samples::of(&rows, &options)?;
    let mut doubts = [rows.column.doubts, samples.doubts].concat();
    // A recording has no `scale`, so its key for a multiple is `unit`.
    for doubt in doubts.iter_mut().filter(|doubt| doubt.fix.contains("`scale")) {
        doubt.fix = "give its unit, as with `unit: thousands`, or `unit: none`".to_owned();
    }
    Ok(Recording {
        points: samples.rows.iter().map(|row| (row.time, row.value)).collect(),
        has_dates: rows.has_dates,
        are_samples,
        doubts,
    })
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
    use crate::document::yaml::Node;

    fn recording(content: &str, key: &str, value: &str) -> (Vec<(i64, Option<f64>)>, bool) {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, content).unwrap();
        let keys = Node::map([(key, Node::plain(value))]);
        let Recording { points, has_dates, .. } =
            read_recording(file.path(), &Field::root(&keys), Quantity::Level).unwrap();
        (points.iter().map(|(time, value)| (time.as_millisecond(), *value)).collect(), has_dates)
    }

    #[test]
    fn a_recording_keeps_its_clock_and_its_gaps() {
        let csv = "time,pods\n1970-01-01 01:02,4\n1970-01-01 01:01,\n1970-01-01 01:00,3\n";
        let points = vec![(0, Some(3.0)), (60_000, None), (120_000, Some(4.0))];
        assert_eq!(recording(csv, "timezone", "+01:00"), (points, true));
    }

    #[test]
    fn a_run_s_own_trajectories_are_a_recording() {
        let csv = "time,series,value\n0,web.ready,1\n0,web.desired,2\n40000.25,web.ready,2\n";
        let points = vec![(0, Some(1.0)), (40_000_250, Some(2.0))];
        assert_eq!(recording(csv, "column", "web.ready"), (points, false));
    }
}
