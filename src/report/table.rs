//! A table of text, which each format marks up in its own way.

use std::fmt;

use serde::Serialize;

use crate::diagnostic::printable;

#[derive(Serialize)]
pub(crate) struct Table {
    columns: Vec<Column>,
    pub(crate) rows: Vec<Vec<String>>,
}

#[derive(Serialize)]
struct Column {
    heading: String,
    /// Whether the column is aligned to the right.
    numeric: bool,
}

impl Table {
    /// A table like that of [`Self::of_numbers`], for a number of columns that varies.
    pub(crate) fn of_number_columns<'a>(
        headings: impl IntoIterator<Item = &'a str>,
        rows: Vec<Vec<String>>,
    ) -> Self {
        Self::with_columns(headings.into_iter().zip(0..).map(|(it, index)| (it, index > 0)), rows)
    }

    /// A table with these headings, each with whether its column holds numbers.
    pub(crate) fn with_columns<'a>(
        columns: impl IntoIterator<Item = (&'a str, bool)>,
        rows: Vec<Vec<String>>,
    ) -> Self {
        let column = |(heading, numeric): (&str, bool)| Column { heading: heading.into(), numeric };
        Self { columns: columns.into_iter().map(column).collect(), rows }
    }

    /// A table whose first column names the row, and whose others hold numbers.
    pub(crate) fn of_numbers<const N: usize>(
        headings: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Self {
        Self::new(headings, &headings[1..], rows)
    }

    pub(crate) fn new<const N: usize>(
        headings: [&str; N],
        numeric: &[&str],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Self {
        let columns = headings.map(|heading| (heading, numeric.contains(&heading)));
        Self::with_columns(columns, rows.into_iter().map(Vec::from).collect())
    }

    /// The table as indented text, to go under a heading in a terminal.
    pub(crate) fn indented(&self) -> String {
        self.to_string().lines().map(|line| format!("  {line}\n")).collect()
    }
}

/// Formats the table with aligned columns, for a terminal.
impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let headings = self.columns.iter().map(|column| printable(&column.heading)).collect();
        let rows: Vec<Vec<String>> = std::iter::once(headings)
            .chain(self.rows.iter().map(|row| row.iter().map(|cell| printable(cell)).collect()))
            .collect();
        let widths: Vec<usize> = (0..self.columns.len())
            .map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0))
            .collect();
        for row in &rows {
            let pad = |((cell, width), column): ((&String, &usize), &Column)| {
                let padding = " ".repeat(width - cell.chars().count());
                if column.numeric { padding + cell } else { format!("{cell}{padding}") }
            };
            let cells: Vec<String> = row.iter().zip(&widths).zip(&self.columns).map(pad).collect();
            writeln!(f, "{}", cells.join("  ").trim_end())?;
        }
        Ok(())
    }
}
