//! A client of Prometheus' HTTP API. No other module opens a connection.

mod access;
mod reply;
mod selector;
mod transport;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use jiff::Timestamp;

pub(crate) use access::{Access, Credentials};
pub(crate) use reply::Labels;
pub(crate) use selector::{Selector, literal};

use crate::base::{Span, Time, limits};
use crate::diagnostic::{Error, Result, abridged};
use reply::{Data, Series};
use transport::Transport;

/// The most points of one series that Prometheus gives in one reply.
const PAGE_POINTS: usize = 11_000;
/// The fewest points that a page is split into, which bounds the requests for one query.
const FEWEST_POINTS: usize = 300;

pub(crate) struct Prometheus {
    transport: Transport,
    /// What the server remarked on its replies, such as that a store did not answer.
    warnings: RefCell<BTreeSet<String>>,
}

/// Why a query has no result.
pub(crate) enum Failure {
    /// The server won't run this query, and may well run others.
    Refused(Error),
    /// The result is too large, and that of a shorter range may not be.
    TooLarge(Error),
    /// No query will do better.
    Fatal(Error),
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        let (Failure::Refused(error) | Failure::TooLarge(error) | Failure::Fatal(error)) = failure;
        error
    }
}

/// Evenly spaced instants, at which a range query is evaluated.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    pub(crate) start: Timestamp,
    pub(crate) step: Span,
    pub(crate) points: usize,
}

impl Grid {
    pub(crate) fn instant(self, index: usize) -> Timestamp {
        self.time(index).on_wall_clock(self.start)
    }

    /// An instant as a sentence gives it.
    pub(crate) fn date(self, index: usize) -> String {
        self.time(index).as_date(self.start)
    }

    /// The number of requests that a query takes, unless a reply is too large.
    pub(crate) fn pages(self) -> usize {
        self.points.div_ceil(PAGE_POINTS)
    }

    fn time(self, index: usize) -> Time {
        Time::after(self.step.times(index as i64))
    }

    /// The index of the instant nearest to these seconds since 1970.
    fn index(self, seconds: f64) -> Option<usize> {
        let index = ((seconds - unix_seconds(self.start)) / self.step.seconds()).round();
        (0.0..self.points as f64).contains(&index).then_some(index as usize)
    }
}

/// Each series of a result, with a value for each instant of a grid at which it has a finite one.
pub(crate) type Matrix = BTreeMap<Labels, Vec<Option<f64>>>;

impl Prometheus {
    /// A client whose requests may each take up to `timeout`.
    pub(crate) fn new(access: Access, timeout: Span) -> Self {
        Self { transport: Transport::new(access, timeout), warnings: RefCell::default() }
    }

    /// The time on the server's clock, which its series go by.
    pub(crate) fn now(&self) -> Result<Timestamp> {
        let data = self.ask("query", &[("query", "time()".to_owned())])?;
        let seconds = data.into_series().into_iter().find_map(|series| series.points.first()?.1);
        seconds.and_then(|seconds| Timestamp::from_second(seconds as i64).ok()).ok_or_else(|| {
            Error::new("Prometheus did not tell its time", "give `--from` and `--to`")
        })
    }

    /// The series that `query` gives at one instant, apart from those with no finite value.
    pub(crate) fn instant(
        &self,
        query: &str,
        at: Timestamp,
    ) -> Result<Vec<(Labels, f64)>, Failure> {
        let all = self.at(query, at)?.into_iter();
        Ok(all.filter_map(|series| Some((series.labels, series.points.first()?.1?))).collect())
    }

    /// The seconds since 1970 of the raw samples that a range selector gives of its first series.
    pub(crate) fn sample_times(&self, query: &str, at: Timestamp) -> Result<Vec<f64>, Failure> {
        let first = self.at(query, at)?.into_iter().take(1);
        Ok(first.flat_map(|series| series.points).map(|(time, _)| time).collect())
    }

    /// The series that `query` gives over a grid. `on_page` is called after each of its pages.
    pub(crate) fn range(
        &self,
        query: &str,
        grid: Grid,
        on_page: impl Fn(),
    ) -> Result<Matrix, Failure> {
        let mut matrix = Matrix::new();
        for first in (0..grid.points).step_by(PAGE_POINTS) {
            self.page(query, grid, first..grid.points.min(first + PAGE_POINTS), &mut matrix)?;
            on_page();
        }
        Ok(matrix)
    }

    pub(crate) fn take_warnings(&self) -> BTreeSet<String> {
        self.warnings.take()
    }

    fn at(&self, query: &str, at: Timestamp) -> Result<Vec<Series>, Failure> {
        let parameters = [("query", query.to_owned()), ("time", unix_seconds(at).to_string())];
        Ok(self.ask("query", &parameters)?.into_series())
    }

    fn page(
        &self,
        query: &str,
        grid: Grid,
        points: Range<usize>,
        matrix: &mut Matrix,
    ) -> Result<(), Failure> {
        let parameters = [
            ("query", query.to_owned()),
            ("start", unix_seconds(grid.instant(points.start)).to_string()),
            ("end", unix_seconds(grid.instant(points.end - 1)).to_string()),
            ("step", grid.step.seconds().to_string()),
        ];
        let data = match self.ask("query_range", &parameters) {
            Err(Failure::TooLarge(_)) if points.len() >= 2 * FEWEST_POINTS => {
                let middle = points.start + points.len() / 2;
                self.page(query, grid, points.start..middle, matrix)?;
                return self.page(query, grid, middle..points.end, matrix);
            }
            reply => reply?,
        };
        for series in data.into_series() {
            if !matrix.contains_key(&series.labels)
                && (matrix.len() + 1) * grid.points > limits::QUERY_POINTS
            {
                let problem = format!(
                    "`{}` gives more than the limit of {} points",
                    abridged(query),
                    limits::QUERY_POINTS
                );
                return Err(Failure::Refused(Error::new(problem, "put it in `sum(…)`")));
            }
            let values = matrix.entry(series.labels).or_insert_with(|| vec![None; grid.points]);
            for (time, value) in series.points {
                if let Some(index) = grid.index(time) {
                    values[index] = value;
                }
            }
        }
        Ok(())
    }

    fn ask(&self, endpoint: &str, parameters: &[(&str, String)]) -> Result<Data, Failure> {
        let (data, warnings) = self.transport.request(endpoint, parameters)?;
        let mut known = self.warnings.borrow_mut();
        for warning in warnings {
            if known.len() < limits::SERVER_WARNINGS {
                known.insert(warning);
            }
        }
        Ok(data)
    }
}

fn unix_seconds(instant: Timestamp) -> f64 {
    instant.as_millisecond() as f64 / 1_000.0
}
