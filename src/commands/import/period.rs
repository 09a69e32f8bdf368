//! The time that an import covers.

use std::ops::Range;

use jiff::{SignedDuration, Timestamp};

use super::history::samples::STEP;
use crate::base::{Span, limits};
use crate::diagnostic::{Error, Result};
use crate::telemetry::prometheus::{Grid, Prometheus};

/// The shortest import. A shorter one shows no window of the HPA in full.
const SHORTEST: Span = Span::from_seconds(300);
/// The time that is left out before the present, since the newest samples may still be on their
/// way.
const SETTLING: SignedDuration = SignedDuration::from_secs(60);

/// The period as the user gave it: an end, and either a start or a length.
pub(crate) struct Period {
    pub(crate) from: Option<Timestamp>,
    pub(crate) to: Option<Timestamp>,
    pub(crate) last: Option<Span>,
}

impl Period {
    /// The rows from the start to the end. They are on multiples of the step, since the query
    /// frontends of Thanos and Mimir may move them there.
    pub(super) fn grid(&self, prometheus: &Prometheus) -> Result<Grid> {
        let to = match self.to {
            Some(to) => to,
            None => prometheus.now()?.checked_sub(SETTLING).unwrap_or_default(),
        };
        let (step, end) = (STEP.millis(), to.as_millisecond());
        let length = self
            .from
            .map(|from| Span::from_millis(end - from.as_millisecond()))
            .or(self.last)
            .unwrap_or_default();
        if !(SHORTEST..=limits::IMPORTED).contains(&length) {
            let problem = match length > Span::ZERO {
                true => format!(
                    "an import covers from {SHORTEST} to the limit of {}, and this is {}",
                    limits::IMPORTED,
                    length.rounded()
                ),
                false => format!("`--from` is not before the end, which is {to}"),
            };
            return Err(Error::new(problem, "check `--from`, `--to` and `--last`"));
        }
        let first = (end - length.millis() + step - 1).div_euclid(step) * step;
        let start = Timestamp::from_millisecond(first).ok().filter(|_| first >= 0);
        let start = start.ok_or_else(|| {
            Error::new("the import would start before 1970", "check `--from` and `--to`")
        })?;
        Ok(Grid { start, step: STEP, points: ((end - first + step - 1) / step) as usize })
    }
}

/// The part of a grid that these rows are, unless it is too short to import.
pub(super) fn narrowed(grid: Grid, rows: Range<usize>) -> Result<Grid> {
    if STEP.times(rows.len() as i64) < SHORTEST && rows.len() < grid.points {
        let (from, to) = (grid.instant(rows.start), grid.instant(rows.end));
        let problem = format!(
            "Prometheus has samples only from {from} to {to}, and an import needs {SHORTEST}"
        );
        return Err(Error::new(problem, "check `--from` and `--to`, and its retention"));
    }
    Ok(Grid { start: grid.instant(rows.start), points: rows.len(), ..grid })
}
