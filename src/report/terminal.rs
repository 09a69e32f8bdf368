//! The few lines that a run prints.

use super::view;
use crate::analysis::Record;
use crate::warning::Warning;
use crate::wording::printable;

/// `summary.json` has the scores of all workloads.
const ROWS: usize = 20;

pub(crate) fn overview(record: &Record) -> String {
    let rows = view::rows(record).take(ROWS).map(|row| row.map(|cell| printable(&cell)));
    let table: Vec<[String; 6]> =
        std::iter::once(view::HEADINGS.map(str::to_owned)).chain(rows).collect();
    let width =
        |column: usize| table.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let mut text = format!("{}: {}\n\n", printable(&record.plan.name), view::setup(record));
    for row in &table {
        let padding = |column: usize| " ".repeat(width(column) - row[column].chars().count());
        let numbers: String =
            (1..row.len()).map(|column| format!("  {}{}", padding(column), row[column])).collect();
        text += &format!("  {}{}{numbers}\n", row[0], padding(0));
    }
    if record.workloads.len() > ROWS {
        text += &format!("  and {} more\n", record.workloads.len() - ROWS);
    }
    text
}

pub(crate) fn warning_text(warning: &Warning) -> String {
    let [message, place, fix] =
        [warning.message(), &warning.place.to_string(), warning.fix()].map(printable);
    format!("warning[{}]: {message}\n  --> {place}\n  fix: {fix}\n", warning.id())
}
