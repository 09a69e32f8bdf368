//! Values at even steps, which is the form of every series in an import.

use std::ops::Range;

use crate::base::{Span, Time};

/// The time between rows. An HPA looks no more often than this.
pub(crate) const STEP: Span = Span::from_seconds(15);
pub(crate) const ROWS_A_MINUTE: usize = 4;

/// A value for each row, or `None` where nothing was recorded.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Samples(pub(crate) Vec<Option<f64>>);

/// The time of a row, from the start of the import.
pub(crate) fn time_of(row: usize) -> Time {
    Time::after(STEP.times(row as i64))
}

pub(crate) fn row_at(time: Time) -> usize {
    (time.millis() / STEP.millis()) as usize
}

/// The rows that come nearest to a length of time, and at least one.
pub(crate) fn rows_in(span: Span) -> usize {
    ((span.seconds() / STEP.seconds()).round() as usize).max(1)
}

/// The stretches of rows for which `holds` is true.
pub(crate) fn spells(rows: usize, holds: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
    let mut spells: Vec<Range<usize>> = Vec::new();
    for row in (0..rows).filter(|row| holds(*row)) {
        match spells.last_mut() {
            Some(last) if last.end == row => last.end += 1,
            _ => spells.push(row..row + 1),
        }
    }
    spells
}

pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) =
        values.into_iter().fold((0.0, 0.0), |(sum, count), it| (sum + it, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

/// The value that this `share` of the values lies below.
pub(crate) fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> Option<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values.get((values.len() as f64 * share) as usize).or(values.last()).copied()
}

impl Samples {
    pub(crate) fn from_fn(rows: usize, value: impl Fn(usize) -> Option<f64>) -> Self {
        Self((0..rows).map(value).collect())
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn at(&self, row: usize) -> Option<f64> {
        *self.0.get(row)?
    }

    /// Each row that has a value, with it.
    pub(crate) fn known(&self) -> impl DoubleEndedIterator<Item = (usize, f64)> + Clone {
        self.0.iter().enumerate().filter_map(|(row, value)| Some((row, (*value)?)))
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = f64> + Clone {
        self.0.iter().flatten().copied()
    }

    pub(crate) fn non_empty(self) -> Option<Self> {
        self.0.iter().any(Option::is_some).then_some(self)
    }

    /// The rows from the first value to the last.
    pub(crate) fn extent(&self) -> Option<Range<usize>> {
        Some(self.known().next()?.0..self.known().next_back()?.0 + 1)
    }

    pub(crate) fn gaps(&self) -> Vec<Range<usize>> {
        spells(self.len(), |row| self.0[row].is_none())
    }

    /// The mean of the values that these rows have.
    pub(crate) fn mean_of(&self, rows: Range<usize>) -> Option<f64> {
        mean(rows.filter_map(|row| self.at(row)))
    }

    pub(crate) fn scaled(&self, factor: f64) -> Self {
        Self::from_fn(self.len(), |row| Some(self.at(row)? * factor))
    }

    /// The quotient, in the rows where `divisor` is above 0.
    pub(crate) fn over(&self, divisor: &Self) -> Self {
        Self::from_fn(self.len(), |row| {
            Some(self.at(row)? / divisor.at(row).filter(|it| *it > 0.0)?)
        })
    }

    /// The sum, in the rows where either has a value.
    pub(crate) fn plus(&self, other: &Self) -> Self {
        Self::from_fn(self.len(), |row| {
            self.at(row).into_iter().chain(other.at(row)).reduce(|a, b| a + b)
        })
    }

    /// Whether both count the same thing, going by the usual ratio of their means over a minute.
    pub(crate) fn agrees_with(&self, other: &Self) -> bool {
        let ratio = |first: usize| {
            let minute = first..first + ROWS_A_MINUTE;
            Some(self.mean_of(minute.clone())? / other.mean_of(minute).filter(|it| *it > 0.0)?)
        };
        let ratios = (0..self.len()).step_by(ROWS_A_MINUTE).filter_map(ratio);
        quantile(ratios, 0.5).is_some_and(|ratio| (ratio - 1.0).abs() <= 0.1)
    }
}
