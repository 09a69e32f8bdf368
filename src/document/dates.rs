//! Dates and times, as scenarios, traces and flags spell them.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

/// Reads a date and time, which is in UTC unless it gives an offset.
pub(crate) fn date_and_time(text: &str) -> Option<Timestamp> {
    text.parse().ok().or_else(|| Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok())
}

/// Whether a run or a trace may have this date.
pub(crate) fn is_plausible(date: DateTime) -> bool {
    (1970..9000).contains(&date.year())
}
