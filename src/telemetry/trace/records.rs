//! JSON records, one on each line or all in a list. Each key is a column, and a nested key is
//! named like `data.time`.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use super::sheet::{Cells, Sheet, Syntax};
use super::{dates, refusal, reply, table, times};
use crate::base::limits::TRACE_RECORD_BYTES;
use crate::diagnostic::{Result, Text};

/// The number of records that are searched for the times.
const SAMPLE: usize = 200;

/// Whether a file starts with a whole record on a line of its own, and has more after it.
pub(super) fn are_lines(content: &str) -> bool {
    let Some((first, _)) = content.trim_end().split_once('\n') else { return false };
    first.len() <= TRACE_RECORD_BYTES
        && serde_json::from_str(first).is_ok_and(|first| is_record(&first))
}

pub(super) fn is_list(root: &Value) -> bool {
    root.get(0).is_some_and(is_record)
}

fn is_record(value: &Value) -> bool {
    value.is_object() && !reply::is_part_of_one(value)
}

pub(super) fn of_lines(text: &Arc<Text>, time_column: Option<&str>) -> Result<Sheet> {
    let (mut records, mut offset) = (Records::default(), 0);
    for line in text.content().split_inclusive('\n') {
        let refuse = |problem| refusal(text, offset, problem, "mend or remove the line");
        if line.len() > TRACE_RECORD_BYTES {
            return Err(refuse(format!(
                "this record is longer than {} MiB",
                TRACE_RECORD_BYTES >> 20
            )));
        }
        if !line.trim().is_empty() {
            let record = serde_json::from_str(line)
                .map_err(|_| refuse("this line is not one whole JSON record".to_owned()))?;
            records.push(text, offset, &record)?;
        }
        offset += line.len();
    }
    records.into_sheet(text, time_column)
}

pub(super) fn of_list(text: &Arc<Text>, root: &Value, time_column: Option<&str>) -> Result<Sheet> {
    let mut records = Records::default();
    reply::items(root).iter().try_for_each(|record| records.push(text, 0, record))?;
    records.into_sheet(text, time_column)
}

/// The sheet of a log that has only one record. A list in it would make it some unknown reply.
pub(super) fn of_one(text: &Arc<Text>, root: &Value, time_column: Option<&str>) -> Option<Sheet> {
    let mut records = Records::default();
    (is_record(root) && !has_list(root)).then(|| records.push(text, 0, root))?.ok()?;
    records.into_sheet(text, time_column).ok()
}

fn has_list(value: &Value) -> bool {
    value.is_array() || value.as_object().is_some_and(|entries| entries.values().any(has_list))
}

/// Whether a record is one by which k6 declares a metric, before its first point.
fn is_declaration(record: &Value) -> bool {
    record["type"] == "Metric" && record["data"].is_object() && record["data"]["time"].is_null()
}

#[derive(Default)]
struct Records {
    /// Each key's column, in the order in which the keys first come.
    columns: BTreeMap<String, usize>,
    cells: Cells,
}

impl Records {
    fn push(&mut self, text: &Arc<Text>, offset: usize, record: &Value) -> Result<()> {
        if is_declaration(record) {
            return Ok(());
        }
        let mut row = Vec::new();
        self.flatten("", record, &mut row);
        // Ever new keys would make ever longer rows of empty cells.
        if self.cells.count() > text.content().len() {
            let fix = "keep only the keys that are needed, as with `jq -c '{time, value}'`";
            return Err(refusal(text, offset, "the records have too many different keys", fix));
        }
        self.cells.push(text, offset, row.iter().map(String::as_str))
    }

    fn flatten(&mut self, path: &str, value: &Value, row: &mut Vec<String>) {
        if let Value::Object(entries) = value {
            let dot = if path.is_empty() { "" } else { "." };
            entries
                .iter()
                .for_each(|(key, it)| self.flatten(&format!("{path}{dot}{key}"), it, row));
            return;
        }
        let next = self.columns.len();
        let column = *self.columns.entry(path.to_owned()).or_insert(next);
        row.resize(row.len().max(column + 1), String::new());
        row[column] = reply::cell(value);
    }

    fn into_sheet(self, text: &Arc<Text>, time_column: Option<&str>) -> Result<Sheet> {
        let time = self.find_times(time_column);
        let time = time.ok_or_else(|| table::no_times(text, 0, time_column))?;
        let mut headings = vec![String::new(); self.columns.len()];
        self.columns.into_iter().for_each(|(key, column)| headings[column] = key);
        let (text, cells, units) = (Arc::clone(text), self.cells, Vec::new());
        Ok(Sheet {
            text,
            syntax: Syntax::Json,
            top: 0,
            titles: Vec::new(),
            headings,
            units,
            time,
            clock: None,
            cells,
        })
    }

    /// Finds the times as in a table. Keys have no order, so the shortest name goes first.
    fn find_times(&self, wanted: Option<&str>) -> Option<usize> {
        let search = |is_heading: &dyn Fn(&str) -> bool, is_time: fn(&str) -> bool| {
            let has_times = |column: usize| {
                self.cells.rows().take(SAMPLE).any(|row| is_time(self.cells.get(row, column)))
            };
            let found = self.columns.iter().filter(|(key, it)| is_heading(key) && has_times(**it));
            found.min_by_key(|(key, _)| key.len()).map(|(_, column)| *column)
        };
        match wanted {
            Some(wanted) => search(&|key| key.eq_ignore_ascii_case(wanted.trim()), times::is_time),
            None => search(&times::is_heading, times::is_date)
                .or_else(|| search(&|_| true, dates::is_calendar_date))
                .or_else(|| search(&times::is_heading, times::is_time)),
        }
    }
}
