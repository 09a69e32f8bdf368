//! One series out of a sheet: its rows, its column, and what the columns beside it say of it.

mod filters;
mod mixtures;
mod remarks;
mod requests;

use std::cell::OnceCell;

use super::candidates::{Candidate, Candidates};
use super::column::{Column, Hints};
use super::options::Options;
use super::requests::is_heading_of_service_times;
use super::roles::Roles;
use super::sheet::{Sheet, Syntax};
use super::{REQUESTS_FIX, dates, numbers, refusal};
use crate::diagnostic::{Location, Result};

/// The most rows or names that a search for a sign or a suggestion looks at.
const SAMPLE: usize = 1_000;

/// A sheet, with indexes that let each series cost only its own rows.
pub(super) struct Picker {
    sheet: Sheet,
    roles: Roles,
    /// For each column, the rows in the order of their cells.
    orders: Vec<OnceCell<Vec<usize>>>,
    /// The series of a sheet in long form.
    series: OnceCell<Candidates>,
}

/// A column, and the cells of which a row must have one there.
type Filter<'a> = (usize, &'a [String]);

impl Picker {
    pub(super) fn new(sheet: Sheet) -> Self {
        let orders = vec![OnceCell::new(); sheet.headings.len()];
        Self { roles: Roles::of(&sheet), sheet, orders, series: OnceCell::new() }
    }

    pub(super) fn column(&self, options: &Options) -> Result<Column> {
        let filters = options.conditions.iter().map(|(name, cells)| self.filter(name, cells));
        let mut filters: Vec<Filter> = filters.collect::<Result<_>>()?;
        let value = self.choose(options, &mut filters)?;
        let rows = self.rows(&filters)?;
        let mut column = Column::new(&self.sheet.text);
        column.hints = self.hints(value, &rows);
        self.name_series(value, &rows, options, &mut column)?;
        if options.counts_requests() {
            column.doubts.extend(self.doubt_stages(&rows, &filters));
            column.doubts.extend(self.doubt_transactions(&rows));
            column.doubts.extend(self.doubt_weights(&rows).filter(|_| value.is_none()));
        } else if let Some(value) = value {
            self.read_remarks(value, &rows, &mut column.hints);
            column.doubts.extend(self.doubt_status(value));
            column.groupings = self.groupings(value, &rows, &filters);
        }
        self.copy(value, &rows, &mut column)?;
        Ok(column)
    }

    /// The heading of the one column of numbers that says that it holds service times.
    pub(super) fn service_times(&self) -> Option<String> {
        let headings = self.roles.numeric.iter().map(|column| &self.sheet.headings[*column]);
        let [only] = Vec::from_iter(headings.filter(|it| is_heading_of_service_times(it)))[..]
        else {
            return None;
        };
        Some(only.clone())
    }

    fn cell(&self, row: usize, column: usize) -> &str {
        self.sheet.cells.get(row, column)
    }

    fn top(&self) -> Location {
        Location::new(&self.sheet.text, self.sheet.top)
    }

    /// The column of values, or `None` for requests that count once. In long form, `column` may
    /// name a series, which adds a filter.
    fn choose<'a>(
        &'a self,
        options: &Options,
        filters: &mut Vec<Filter<'a>>,
    ) -> Result<Option<usize>> {
        let (wanted, roles) = (options.column.as_deref(), &self.roles);
        if options.counts_requests() && wanted.is_none() {
            return Ok(None);
        }
        if let Some((names, value)) = roles.long_form.filter(|_| !options.counts_requests()) {
            let Some(wanted) = wanted else { return Ok(Some(value)) };
            let series =
                self.series.get_or_init(|| self.distinct(names).map(Candidate::named).collect());
            if !series.meant_by(wanted).is_empty() || roles.columns.meant_by(wanted).is_empty() {
                let chosen = &series.all[series.choose(Some(wanted), None, &self.top())?];
                filters.push((names, std::slice::from_ref(&chosen.name)));
                return Ok(Some(value));
            }
        }
        if roles.numeric.is_empty() {
            let fix = "export the values too; if each row is one request, add `rows: requests` and no `weight`";
            let problem = "the file has times, but no column of numbers";
            return Err(refusal(&self.sheet.text, self.sheet.cells.offset(0), problem, fix));
        }
        // A column that picks the rows, such as a status, does not hold their values.
        let is_free = |column: &&usize| filters.iter().all(|(picked, _)| picked != *column);
        let free =
            wanted.is_none().then(|| Vec::from_iter(roles.numeric.iter().filter(is_free).copied()));
        let among = free.as_deref().filter(|free| !free.is_empty()).unwrap_or(&roles.numeric);
        let chosen = roles.columns.choose(wanted, Some(among), &self.top());
        chosen.map(Some).map_err(|error| match (options.rows, wanted) {
            (None, None) => error.or_else_try(REQUESTS_FIX),
            _ => error,
        })
    }

    /// The cell that all these rows have in a column, if they agree. Empty cells say nothing.
    fn shared(&self, column: usize, rows: &[usize]) -> Option<&str> {
        let mut cells = rows.iter().map(|row| self.cell(*row, column)).filter(|it| !it.is_empty());
        let first = cells.next().unwrap_or_default();
        cells.all(|cell| cell == first).then_some(first)
    }

    fn hints(&self, value: Option<usize>, rows: &[usize]) -> Hints {
        let Sheet { headings, units, time, clock, syntax, .. } = &self.sheet;
        let unit_of = |column: usize| units.get(column).map_or("", String::as_str);
        let zone = self.roles.zone.and_then(|zone| self.shared(zone, rows));
        let of_times = [Some(*time), *clock].into_iter().flatten();
        let of_times = of_times.flat_map(|column| [headings[column].as_str(), unit_of(column)]);
        Hints {
            time_heading: Vec::from_iter(of_times.chain(zone)).join(" "),
            heading: value.map_or(String::new(), |value| headings[value].clone()),
            unit: value.map_or("", unit_of).to_owned(),
            may_be_requests: true,
            may_group_by_points: self.roles.may_group_by_points,
            is_json: *syntax == Syntax::Json,
            ..Hints::default()
        }
    }

    /// Copies the cells. A unit or a zone that differs from row to row is joined to its cell.
    fn copy(&self, value: Option<usize>, rows: &[usize], column: &mut Column) -> Result<()> {
        let Sheet { time, clock, cells, .. } = &self.sheet;
        let mut unit = value.and_then(|value| self.roles.unit_of(value));
        if let Some(shared) = unit.and_then(|unit| self.shared(unit, rows)) {
            column.hints.add_unit(shared);
            unit = None;
        }
        let zone = self.roles.zone.filter(|zone| {
            self.shared(*zone, rows).is_none() && dates::lacks_zone(self.cell(rows[0], *time))
        });
        let join = |row: usize, columns: &[Option<usize>], joined: &mut String| {
            joined.clear();
            for column in columns.iter().flatten() {
                joined.extend([self.cell(row, *column), " "]);
            }
        };
        let (mut when, mut amount) = (String::new(), String::new());
        for &row in rows {
            join(row, &[Some(*time), *clock], &mut when);
            if clock.is_some_and(|clock| self.cell(row, clock).parse::<u8>().is_ok()) {
                when.insert_str(when.len() - 1, ":00");
            }
            when.extend(zone.map(|zone| self.cell(row, zone)));
            let is_number =
                |_: &usize| value.is_some_and(|it| numbers::is_number(self.cell(row, it)));
            join(row, &[value, unit.filter(is_number)], &mut amount);
            // A request with no weight counts once.
            let amount = if value.is_some() { amount.trim() } else { "1" };
            column.push(when.trim(), amount, Some(cells.offset(row)))?;
        }
        Ok(())
    }
}
