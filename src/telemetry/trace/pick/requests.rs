//! Signs that the picked rows are single requests, or that they are not one request each.

use std::collections::{BTreeMap, BTreeSet};

use super::{Filter, Picker, SAMPLE};
use crate::diagnostic::abridged;
use crate::telemetry::trace::label::Label;
use crate::telemetry::trace::options::Options;
use crate::telemetry::trace::{Doubt, numbers, units};

/// The last words of the cells by which a log marks a request's first row, and its later ones.
const OPENING: [&str; 7] = ["start", "started", "starting", "begin", "received", "request", "req"];
const LATER: [&str; 10] = [
    "end",
    "ended",
    "finish",
    "finished",
    "complete",
    "completed",
    "done",
    "response",
    "group",
    "user",
];

impl Picker {
    /// The advice for a series in long form that counts events, and has a 1 in every row.
    pub(super) fn requests_fix(
        &self,
        names: usize,
        rows: &[usize],
        options: &Options,
    ) -> Option<String> {
        let (_, value) = self.roles.long_form?;
        let name = self.cell(rows[0], names);
        let counts = name == "iterations" || Label::of(name).counts_events;
        let are_ones = self.shared(value, rows).and_then(numbers::plain) == Some(1.0);
        (counts && are_ones).then(|| match options.column {
            Some(_) => format!(
                "add `rows: requests`, with {} in place of `column`",
                self.condition(names, rows[0])
            ),
            None => "add `rows: requests`".to_owned(),
        })
    }

    /// Doubts that each row is one request, if a column counts them.
    pub(super) fn doubt_weights(&self, rows: &[usize]) -> Option<Doubt> {
        let shared = |count: usize| self.shared(count, rows).and_then(numbers::plain);
        let weighs = |count: &&usize| shared(**count) != Some(1.0) && !self.is_serial(**count);
        let count = *self.roles.counts.iter().find(weighs)?;
        let name = abridged(&self.sheet.headings[count]);
        let sign = format!("Each row counts as one request, whatever its `{name}` is.");
        let doubt = match shared(count).filter(|share| 0.0 < *share && *share < 1.0) {
            Some(share) => {
                let fix = format!(
                    "add `scale: {}` if that is the share that was logged, or `scale: 1`",
                    1.0 / share
                );
                Doubt { is_settled_by_scale: true, ..Doubt::new(sign, fix) }
            }
            None => Doubt::new(
                sign,
                format!("add `weight: {name}`, or rename the column if it counts something else"),
            ),
        };
        Some(Doubt { is_of_weights: true, ..doubt })
    }

    /// Whether a column numbers the rows, nearly in order, as Traefik's `RequestCount` does.
    fn is_serial(&self, column: usize) -> bool {
        let rows = self.sheet.cells.rows().take(SAMPLE);
        let numbers = rows.clone().filter_map(|row| self.cell(row, column).parse::<u64>().ok());
        let numbers = BTreeSet::from_iter(numbers);
        let range = numbers.first().zip(numbers.last()).map_or(0, |(first, last)| last - first);
        rows.len() >= 10 && numbers.len() == rows.len() && range < 2 * rows.len() as u64
    }

    /// Doubts the rows by which JMeter sums up a transaction, whose requests have their own.
    pub(super) fn doubt_transactions(&self, rows: &[usize]) -> Option<Doubt> {
        let message = self.sheet.headings.iter().position(|it| it == "responseMessage")?;
        let is_parent =
            |row: &&usize| self.cell(**row, message).starts_with("Number of samples in");
        let parents = rows.iter().filter(is_parent).count();
        (1..rows.len()).contains(&parents).then(|| {
            Doubt::new(
                "It has rows for both transactions and their requests, and each counts as one request.",
                "list the requests' own labels, as with `where: {label: [Home, Login]}`",
            )
        })
    }

    /// Doubts that each row is one request, if a column tells a request's start from its end.
    pub(super) fn doubt_stages(&self, rows: &[usize], filters: &[Filter]) -> Option<Doubt> {
        let is_free = |label: &&usize| filters.iter().all(|(column, _)| column != *label);
        self.roles.labels.iter().filter(is_free).find_map(|&label| {
            let cells = rows.iter().take(SAMPLE).map(|row| (self.cell(*row, label), *row));
            let cells = BTreeMap::from_iter(cells);
            let ending_in = |words: &[&str]| {
                let mut stages = cells.iter().filter(|(cell, _)| !cell.contains('/'));
                stages.find(|(cell, _)| {
                    units::words(cell).pop().is_some_and(|it| words.contains(&&*it))
                })
            };
            let ((opening, row), (later, _)) = ending_in(&OPENING).zip(ending_in(&LATER))?;
            Some(Doubt::new(
                format!(
                    "It has rows for both `{}` and `{}`, and each counts as one request.",
                    abridged(opening),
                    abridged(later)
                ),
                format!("add {}, or list all that count there", self.condition(label, *row)),
            ))
        })
    }
}
