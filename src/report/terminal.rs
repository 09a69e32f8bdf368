//! The few lines that a run prints.

use super::overview::{setup, tables};
use crate::analysis::Record;
use crate::warning::Warning;
use crate::wording::printable;

/// `summary.json` has the scores of all workloads.
const ROWS: usize = 20;

pub(crate) fn overview(record: &Record) -> String {
    let mut text = format!("{}: {}\n", printable(&record.plan.name), setup(&record.plan));
    for mut table in tables(record) {
        let omitted = table.rows.len().saturating_sub(ROWS);
        table.rows.truncate(ROWS);
        text.push('\n');
        text.extend(table.to_string().lines().map(|line| format!("  {line}\n")));
        if omitted > 0 {
            text += &format!("  and {omitted} more\n");
        }
    }
    text
}

pub(crate) fn warning_text(warning: &Warning) -> String {
    let [message, place, fix] =
        [warning.message(), &warning.place.to_string(), warning.fix()].map(printable);
    format!("warning[{}]: {message}\n  --> {place}\n  fix: {fix}\n", warning.id())
}
