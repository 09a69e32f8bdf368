//! One series of a file, still as text, and how it is chosen among the others.

use std::sync::Arc;

use csv::StringRecord;

use super::refusal;
use crate::base::{Span, limits, memory};
use crate::diagnostic::{Error, Location, Result, Text, abridged, suggestion};

/// The memory that a row goes on to take while it is read, sorted and made part of a signal.
const BYTES_PER_ROW: usize = 256;
const ROWS_BETWEEN_CHECKS: usize = 1 << 16;

pub(super) struct Column {
    text: Arc<Text>,
    /// The byte at which each row starts. JSON leaves it empty.
    offsets: Vec<usize>,
    /// The cells of the times. A record keeps millions of cells in one allocation.
    pub(super) times: StringRecord,
    pub(super) values: StringRecord,
    pub(super) hints: Hints,
    /// Sentences on what was chosen.
    pub(super) notes: Vec<String>,
}

/// What the file's shape says of its cells.
#[derive(Default)]
pub(super) struct Hints {
    pub(super) time_heading: String,
    /// The cell of a row of units below the headings.
    pub(super) unit: String,
    /// The time between rows.
    pub(super) step: Option<Span>,
    /// Whether the rows may be single requests, as only a plain table's can.
    pub(super) may_be_requests: bool,
    /// Whether semicolons separate cells, as in spreadsheets whose decimal mark is a comma.
    pub(super) has_semicolons: bool,
}

impl Column {
    pub(super) fn new(text: &Arc<Text>) -> Self {
        Self {
            text: Arc::clone(text),
            offsets: Vec::new(),
            times: StringRecord::new(),
            values: StringRecord::new(),
            hints: Hints::default(),
            notes: Vec::new(),
        }
    }

    pub(super) fn push(&mut self, time: &str, value: &str, offset: Option<usize>) -> Result<()> {
        self.times.push_field(time);
        self.values.push_field(value);
        self.offsets.extend(offset);
        let (rows, limit) = (self.times.len(), limits::TRACE_ROWS);
        let problem = if rows > limit {
            format!("the trace has more than the limit of {limit} rows")
        } else if rows % ROWS_BETWEEN_CHECKS == 0 && !memory::has_room(rows * BYTES_PER_ROW) {
            format!("memory runs out at row {rows}, before the limit of {limit} rows")
        } else {
            return Ok(());
        };
        Err(self.refuse(rows - 1, problem, "export a shorter stretch"))
    }

    /// An error at the line of this row.
    pub(super) fn refuse(
        &self,
        row: usize,
        problem: impl Into<String>,
        fix: impl Into<String>,
    ) -> Error {
        let search = || self.text.content().find(self.times.get(row)?);
        let offset = self.offsets.get(row).copied().or_else(search).unwrap_or(0);
        refusal(&self.text, offset, problem, fix)
    }
}

/// A column or a series that could be meant.
pub(super) struct Candidate {
    pub(super) name: String,
    /// Other ways to name it, such as its labels. Several may be given, between commas.
    pub(super) tags: Vec<String>,
}

impl Candidate {
    pub(super) fn named(name: &str) -> Self {
        Self { name: name.to_owned(), tags: Vec::new() }
    }

    fn is_tagged(&self, wanted: &str) -> bool {
        // Tags may be written as in a PromQL selector: `up{job="api", zone="a"}`.
        let wanted = wanted.replace('"', "");
        let mut tags =
            wanted.split([',', '{', '}']).map(str::trim).filter(|tag| !tag.is_empty()).peekable();
        tags.peek().is_some() && tags.all(|tag| self.tags.iter().any(|own| own == tag))
    }
}

/// The index of the candidate that `wanted` means, of one or more. Errors point at `location`.
pub(super) fn choose(
    candidates: &[Candidate],
    wanted: Option<&str>,
    location: &Location,
) -> Result<usize> {
    let choice = |given: &str| {
        let names: Vec<String> =
            candidates.iter().map(|candidate| abridged(&candidate.name)).collect();
        suggestion(given, names.iter().map(String::as_str))
    };
    let refuse = |problem, fix| Err(Error::new(problem, fix).at(location));
    let Some(wanted) = wanted.map(str::trim) else {
        return match candidates.len() {
            1 => Ok(0),
            count => refuse(
                format!("the file holds {count} series, and none is chosen"),
                format!("add `column`, and {}", choice("")),
            ),
        };
    };
    let ways: [&dyn Fn(&Candidate) -> bool; 3] = [
        &|candidate| candidate.name == wanted,
        &|candidate| candidate.name.to_lowercase() == wanted.to_lowercase(),
        &|candidate| candidate.is_tagged(wanted),
    ];
    for matches in ways {
        let found: Vec<usize> =
            (0..candidates.len()).filter(|index| matches(&candidates[*index])).collect();
        match found[..] {
            [] => {}
            [index] => return Ok(index),
            _ => {
                let fix = format!("give a column's number, from 1, or {}", choice(""));
                return refuse(format!("{} series go by `{}`", found.len(), abridged(wanted)), fix);
            }
        }
    }
    refuse(format!("the file holds no series `{}`", abridged(wanted)), choice(wanted))
}

/// The note on which series was read.
pub(super) fn chosen_note(noun: &str, name: &str) -> String {
    format!("The values are those of the {noun} `{}`.", abridged(name))
}
