//! The few lines that a run prints.

use super::overview::{cost, setup, tables, verdict};
use crate::analysis::{Expectation, Record};
use crate::diagnostic::{Warning, printable};

/// The most rows that a table prints. `summary.json` has the scores of all workloads.
const ROWS: usize = 20;

pub(crate) fn overview(record: &Record) -> String {
    let mut text = format!("{}: {}\n", printable(&record.plan.name), setup(&record.plan));
    for mut table in tables(record) {
        let omitted = table.rows.len().saturating_sub(ROWS);
        table.rows.truncate(ROWS);
        text.push('\n');
        text += &table.indented();
        if omitted > 0 {
            text += &format!("  and {omitted} more\n");
        }
    }
    text.extend(cost(record).map(|cost| format!("\n  {cost}\n")));
    if let Some(verdict) = verdict(record) {
        text.push('\n');
        text.extend(record.expectations.iter().map(expectation_text));
        text += &format!("\n{verdict}.\n");
    }
    text
}

fn expectation_text(expectation: &Expectation) -> String {
    let [name, message, location] =
        [expectation.name(), expectation.message(), &expectation.location.to_string()]
            .map(printable);
    if expectation.passed() {
        format!("  ok    {name}\n")
    } else {
        format!("  FAIL  {name}\n        {message}\n        --> {location}\n")
    }
}

pub(crate) fn warning_text(warning: &Warning) -> String {
    let [message, location, fix] =
        [warning.message(), &warning.location.to_string(), warning.fix()].map(printable);
    format!("{}[{}]: {message}\n  --> {location}\n  fix: {fix}\n", warning.severity, warning.id())
}
