//! The few lines that a run prints.

use super::incidents::{self, Described};
use super::overview::{cost, gist, setup, tables, verdict};
use crate::advice::Review;
use crate::analysis::Expectation;
use crate::diagnostic::{Tried, Warning, printable};

/// The most rows that a table prints. `summary.json` has the scores of all workloads.
const ROWS: usize = 20;
/// The most incidents that are printed. The report has more.
const INCIDENTS: usize = 3;

/// The run from its worst harm and its verdict down to its tables.
pub(crate) fn overview(review: &Review) -> String {
    let record = &review.record;
    let lead = match incidents::headline(review) {
        Some(harm) => [Some(harm), verdict(record)],
        None => [verdict(record), Some(gist(record))],
    };
    let mut text = String::from_iter(lead.iter().flatten().map(|line| printable(line) + ".\n"));
    if !record.expectations.is_empty() {
        text.push('\n');
        let mut expectations = Vec::from_iter(&record.expectations);
        expectations.sort_by_key(|expectation| expectation.passed());
        text.extend(expectations.into_iter().map(expectation_text));
    }
    text.extend((1..).zip(&incidents::all(review)).take(INCIDENTS).map(incident_text));
    text.extend(incidents::rest(review, INCIDENTS).map(|rest| format!("\n{rest}\n")));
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
    text
}

/// The line on what was simulated, with the flags that it rests on.
pub(crate) fn setup_text(review: &Review) -> String {
    let plan = &review.record.plan;
    let flags = plan.flags.iter().map(|flag| format!("  with {flag}\n"));
    format!("{}: {}\n{}", printable(&plan.name), setup(plan), String::from_iter(flags))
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

fn incident_text((number, incident): (usize, &Described)) -> String {
    let Described { harm, when, cause, fix, tried, .. } = incident;
    let [harm, cause, fix] = [harm, cause, *fix].map(printable);
    let text =
        format!("\nIncident {number}: {harm}\n  when: {when}\n  cause: {cause}\n  fix: {fix}\n");
    text + &tried.map(tried_text).unwrap_or_default()
}

pub(crate) fn warning_text(warning: &Warning) -> String {
    let [message, location, fix] =
        [warning.message(), &warning.location.to_string(), warning.fix()].map(printable);
    let tried: String = warning.tried.iter().map(tried_text).collect();
    format!(
        "{}[{}]: {message}\n  --> {location}\n  fix: {fix}\n{tried}",
        warning.severity,
        warning.id()
    )
}

fn tried_text(Tried { flags, effect, .. }: &Tried) -> String {
    format!("  tried: {flags}\n         {}\n", printable(effect))
}
