//! A file of single requests, each with its time and maybe its service time.

use std::sync::Arc;

use super::column::Column;
use super::options::Options;
use super::units::{seconds_in, words};
use super::{Doubt, numbers, times};
use crate::diagnostic::{Result, abridged, counted};
use crate::model::serving::requests::Row;

/// The words that mark the heading of the service times.
const SERVICE_WORDS: [&str; 2] = ["service", "servicetime"];
const TIME_WORDS: [&str; 5] = ["time", "times", "duration", "in", "upstream"];

/// The requests of a file, which are cheap to clone.
#[derive(Clone, Debug)]
pub(crate) struct RequestLog {
    /// The requests in time order, at least one.
    pub(crate) rows: Arc<[Row]>,
    pub(crate) assumptions: Vec<String>,
    pub(crate) doubts: Vec<Doubt>,
}

pub(super) fn is_heading_of_service_times(heading: &str) -> bool {
    let words = words(heading);
    let is_among = |known: &[&str], word: &String| known.contains(&word.as_str());
    // Any other word may make it something else, such as `service_id`.
    let fits = |word| {
        is_among(&SERVICE_WORDS, word) || is_among(&TIME_WORDS, word) || seconds_in(word).is_some()
    };
    words.iter().any(|word| is_among(&SERVICE_WORDS, word)) && words.iter().all(fits)
}

impl RequestLog {
    /// `column` holds the service times if `has_values`. Elapsed times count from the start of the
    /// run, and dates from the first request.
    pub(super) fn of(column: Column, has_values: bool, options: &Options) -> Result<Self> {
        let times = times::read(&column, options)?;
        let first = times.instants.iter().min().expect("a column has a row");
        let origin = if times.has_dates { first.as_nanosecond() } else { 0 };
        let of_heading = words(&format!("{} {}", column.hints.heading, column.hints.unit));
        let of_heading = of_heading.iter().rev().find_map(|word| seconds_in(word));
        let unit = options.unit.as_deref().and_then(seconds_in).or(of_heading);
        let mark = numbers::find_mark(&column, &column.values, options.decimal)?;
        let mut rows = Vec::with_capacity(times.instants.len());
        for (index, (instant, cell)) in times.instants.iter().zip(&column.values).enumerate() {
            let time = (instant.as_nanosecond() - origin).clamp(-1, (i64::MAX / 8).into()) as i64;
            if time < 0 {
                return Err(column.refuse(
                    index,
                    "this request comes before the run starts",
                    "remove it, or count the times from 0",
                ));
            }
            let service = Some(cell).filter(|cell| has_values && !numbers::is_missing(cell)).map(|cell| {
                service_time(cell, mark.unwrap_or_default(), unit.unwrap_or(1.0)).ok_or_else(|| {
                    let problem = format!("`{}` is not a service time", abridged(cell));
                    column.refuse(index, problem, "write it like `0.25` or `250ms`, or empty the cell to draw it from `serviceTime`")
                })
            });
            rows.push(Row { time, service: service.transpose()? });
        }
        rows.sort_by_key(|row| row.time);
        let mut assumptions =
            vec![format!("The file has {}.", counted(rows.len() as u64, "request"))];
        assumptions
            .extend(times.has_dates.then(|| format!("The run starts with the first, at {first}.")));
        assumptions.extend(times.notes);
        let heading = abridged(column.hints.heading.trim());
        assumptions.extend(has_values.then(|| match unit {
            Some(_) => format!("Service times are those of the column `{heading}`."),
            None => format!("Service times are those of the column `{heading}`, in seconds."),
        }));
        let fix = "unless each row is one request, replay the file as a signal, and name that in `arrivals`";
        // Only a signal has the keys that make a row count for more than one.
        let of_rows = column
            .doubts
            .into_iter()
            .map(|doubt| if doubt.is_of_weights { Doubt::new(doubt.sign, fix) } else { doubt });
        let doubts = of_rows.chain(times.doubt).collect();
        Ok(Self { rows: rows.into(), assumptions, doubts })
    }
}

fn service_time(cell: &str, mark: numbers::DecimalMark, unit: f64) -> Option<f64> {
    let (digits, suffix) = numbers::split(cell)?;
    let unit = if suffix.is_empty() { unit } else { seconds_in(suffix)? };
    Some(numbers::parse(digits, mark)? * unit).filter(|seconds| (0.0..1e9).contains(seconds))
}
