//! Recorded load, as monitoring systems and spreadsheets export it.
//!
//! `file` parses a file once: `table` and `records` into a `sheet`, and `reply` into its series.
//! `pick` and `reply` then take one `column` of text from it, `times` and `numbers` read the cells,
//! and `rows` puts them in order. `samples` works out what the values mean, with `label`, `units`,
//! `mixture` and `counter`, and `replay` makes a signal of them. `requests` reads a column as
//! single requests instead, and `recording` as a series to compare a run with.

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
mod recording;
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

use crate::base::Span;
use crate::diagnostic::{Error, Location, Result, Text};
use crate::document::{Field, files};
pub(crate) use file::Files;
pub(crate) use gaps::{Gap, absent_rows};
use options::Options;
pub(crate) use recording::{Quantity, Recording, read_recording};
pub(crate) use replay::Trace;
pub(crate) use requests::RequestLog;

const SECOND: Span = Span::from_seconds(1);
const REQUESTS_FIX: &str = "if each row is one request, add `rows: requests`";

/// A sign that a trace may not mean what it was read as.
#[derive(Clone, Debug)]
pub(crate) struct Doubt {
    /// Sentences on what was seen, and how it was read.
    pub(crate) sign: String,
    /// The advice, which names the key that settles it either way.
    pub(crate) fix: String,
    /// Whether it is about the values' size, so that a `scale` on the signal settles it.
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

/// An error at this byte of a trace.
fn refusal(
    text: &Arc<Text>,
    offset: usize,
    problem: impl Into<String>,
    fix: impl Into<String>,
) -> Error {
    Error::new(problem, fix).at(&Location::new(text, offset))
}
