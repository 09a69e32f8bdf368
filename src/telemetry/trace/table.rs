//! CSV and its relatives: a column for each series, or `time,series,value`.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::column::{Candidate, Column, Hints, choose, chosen_note};
use super::layout::{self, Layout, Line};
use super::options::Options;
use super::{json, numbers, refusal};
use crate::diagnostic::{Error, Location, Result, Text, abridged};

/// How far down to look for a reply that was pasted under a comment or a command.
const LINES_BEFORE_JSON: usize = 20;

pub(super) fn read(text: &Arc<Text>, options: &Options) -> Result<Column> {
    let layout = Layout::find(text.content(), options.time_column.as_deref())
        .ok_or_else(|| no_table(text, options))?;
    let table = Table { text, layout };
    let mut column = Column::new(text);
    let (value, series) = match table.long_form() {
        _ if options.counts_requests() && options.column.is_none() => (None, None),
        Some((names, value)) if !options.counts_requests() => {
            let name = table.choose_series(names, options)?;
            column.notes.push(chosen_note("series", &name));
            (Some(value), Some((names, name)))
        }
        _ => {
            let (value, name) = table.choose_column(options)?;
            column.notes.push(chosen_note("column", &name));
            (Some(value), None)
        }
    };
    let layout = &table.layout;
    let unit = layout.units.as_ref().zip(value).map(|(units, value)| units.cell(value));
    column.hints = Hints {
        time_heading: layout.heading(layout.time).to_owned(),
        unit: unit.unwrap_or_default().trim_matches(['(', ')', '[', ']']).to_owned(),
        step: None,
        may_be_requests: series.is_none(),
        has_semicolons: layout.separator == b';',
    };
    let mut last = 0;
    for line in table.data() {
        table.check_width(&line)?;
        last = line.offset;
        if series.as_ref().is_none_or(|(names, name)| line.cell(*names) == name) {
            let joined = layout
                .clock
                .map(|clock| format!("{} {}", line.cell(layout.time), line.cell(clock)));
            let time = joined.as_deref().unwrap_or(line.cell(layout.time));
            // A request with no weight counts once.
            column.push(time, value.map_or("1", |value| line.cell(value)), Some(line.offset))?;
        }
    }
    table.check_quotes_close(last)?;
    Ok(column)
}

fn no_table(text: &Arc<Text>, options: &Options) -> Error {
    let content = text.content().trim_end();
    let declared = content.strip_prefix("sep=").and_then(|rest| rest.split_once('\n'));
    let top = declared.map_or(content, |(_, table)| table);
    let Some((_, rest)) = top.split_once('\n') else {
        let fix = "export it again, for a time with data";
        return refusal(text, 0, "the file has no rows of data", fix);
    };
    if rest.lines().take(LINES_BEFORE_JSON).any(|line| line == "[" || json::is_json(line)) {
        return refusal(text, 0, "there is text before the JSON", "keep only the reply itself");
    }
    let second_line = content.len() - rest.len();
    if let Some(name) = &options.time_column {
        let problem = format!("no column `{}` with times was found", abridged(name));
        return refusal(text, 0, problem, "give `timeColumn` the heading above the times");
    }
    let fix = "write them like `2026-01-05 08:00:00` or as Unix times, or name their heading in `timeColumn`";
    refusal(text, second_line, "no column of times was found", fix)
}

struct Table<'a> {
    text: &'a Arc<Text>,
    layout: Layout,
}

impl Table<'_> {
    /// The rows of data, without the headings that joined exports repeat.
    fn data(&self) -> impl Iterator<Item = Line> {
        let Layout { header, sample, separator, .. } = &self.layout;
        layout::lines(self.text.content(), sample[0].offset, *separator)
            .filter(move |line| header.as_ref().is_none_or(|header| header.cells != line.cells))
    }

    fn top(&self) -> Location {
        let first = self.layout.header.as_ref().unwrap_or(&self.layout.sample[0]);
        Location::new(self.text, first.offset)
    }

    /// The columns with the names of series and with their values.
    fn long_form(&self) -> Option<(usize, usize)> {
        let headed = |name: &str| {
            (0..self.layout.width())
                .find(|index| self.layout.heading(*index).eq_ignore_ascii_case(name))
        };
        headed("series").or_else(|| headed("metric")).zip(headed("value"))
    }

    fn choose_series(&self, names: usize, options: &Options) -> Result<String> {
        let names: BTreeSet<String> = self.data().map(|line| line.cell(names).to_owned()).collect();
        let candidate =
            |name: &String| Candidate { name: name.clone(), tags: vec!["value".to_owned()] };
        let mut candidates: Vec<Candidate> = names.iter().map(candidate).collect();
        let chosen = choose(&candidates, options.column.as_deref(), &self.top())?;
        Ok(candidates.swap_remove(chosen).name)
    }

    fn choose_column(&self, options: &Options) -> Result<(usize, String)> {
        let layout = &self.layout;
        let holds_values = |index: &usize| {
            let cells = || layout.sample.iter().map(|line| line.cell(*index));
            let is_headed = !layout.heading(*index).is_empty();
            // Data frames put their row numbers first, with no heading.
            let is_row_number = *index == 0 && layout.header.is_some() && !is_headed;
            ![Some(layout.time), layout.clock].contains(&Some(*index))
                && !is_row_number
                && (cells().any(numbers::is_number)
                    || is_headed && cells().all(numbers::is_missing))
        };
        let indices: Vec<usize> = (0..layout.width()).filter(holds_values).collect();
        if indices.is_empty() {
            let fix = "export the values too; if each row is one request, add `rows: requests` and no `weight`";
            let problem = "the file has times, but no column of numbers";
            return Err(refusal(self.text, layout.sample[0].offset, problem, fix));
        }
        let candidate = |index: &usize| {
            let (heading, number) = (layout.heading(*index), (index + 1).to_string());
            let name = if heading.is_empty() { &number } else { heading };
            Candidate { name: name.to_owned(), tags: vec![number] }
        };
        let mut candidates: Vec<Candidate> = indices.iter().map(candidate).collect();
        let chosen = choose(&candidates, options.column.as_deref(), &self.top()).map_err(
            |error| match (options.rows, &options.column) {
                (None, None) => error.or_else_try(super::REQUESTS_FIX),
                _ => error,
            },
        )?;
        Ok((indices[chosen], candidates.swap_remove(chosen).name))
    }

    fn check_width(&self, line: &Line) -> Result<()> {
        let (cells, columns) = (line.width(), self.layout.width());
        if cells > columns {
            let problem = format!("this row has {cells} cells, and the table has {columns}");
            let fix = "quote a cell that holds the separator, such as \"1,5\"";
            return Err(refusal(self.text, line.offset, problem, fix));
        }
        Ok(())
    }

    /// Refuses an open quote, which would swallow every later row into the last.
    fn check_quotes_close(&self, last_row: usize) -> Result<()> {
        let row = self.text.content()[last_row..].trim_end();
        if row.contains('\n') && row.matches('"').count() % 2 == 1 {
            let fix = "close or remove it";
            return Err(refusal(self.text, last_row, "a quote in this row never closes", fix));
        }
        Ok(())
    }
}
