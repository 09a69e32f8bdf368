//! The parser for `--at`, which names an instant of a run.

use jiff::Timestamp;
use jiff::civil;

use crate::base::{Span, Time};
use crate::diagnostic::{Error, Result, abridged};
use crate::document::date_and_time;
use crate::plan::Plan;

const DAY: Span = Span::from_days(1);

pub(crate) struct Instant {
    pub(crate) time: Time,
    /// A note on which day was taken, if the time of day comes more than once in the run.
    pub(crate) note: Option<String>,
}

/// Reads an offset, a date and time, or a time of day.
pub(crate) fn read(text: &str, plan: &Plan) -> Result<Instant> {
    let (shown, text) = (abridged(text), text.trim());
    // Reports write times like this, so they can be pasted.
    let text = text.strip_suffix(" UTC").unwrap_or(text);
    let since_start = |wall: Timestamp| {
        Time::after(Span::from_millis(wall.as_millisecond() - plan.start.as_millisecond()))
    };
    let of_day = time_of_day(text).map(|since_midnight| {
        let wait = (since_midnight - plan.start.as_millisecond()).rem_euclid(DAY.millis());
        Time::after(Span::from_millis(wait))
    });
    // A bare `1402` could be seconds or a time of day.
    let offset =
        Span::parse(text).filter(|span| *span == Span::ZERO || text.ends_with(char::is_alphabetic));
    let Some(time) = of_day.or(offset.map(Time::after)).or(date_and_time(text).map(since_start))
    else {
        return Err(Error::new(
            format!("`--at` is `{shown}`, which is no time"),
            "write a time of day in UTC such as `14:02`, a date and time such as `2026-01-05T14:02:00Z`, or an offset such as `22m`",
        ));
    };
    if !(Time::START..=plan.end).contains(&time) {
        let (first, last) = (Time::START.as_date(plan.start), plan.end.as_date(plan.start));
        return Err(Error::new(
            format!("`--at` is `{shown}`, but the run lasts from {first} to {last} UTC"),
            format!(
                "give a time in that range or an offset up to {}, or change the scenario's `start` or `duration`",
                plan.end
            ),
        ));
    }
    let note = (of_day.is_some() && time + DAY < plan.end).then(|| {
        let second = (time + DAY).on_wall_clock(plan.start);
        format!("{text} comes on several days, and this is the first. For the next, use `--at {second}`.")
    });
    Ok(Instant { time, note })
}

/// Reads `9:05`, `14:02:30` or `14:02Z` as milliseconds from midnight.
fn time_of_day(text: &str) -> Option<i64> {
    let text = text.strip_suffix('Z').unwrap_or(text);
    let is_plain = text.chars().all(|c| c.is_ascii_digit() || matches!(c, ':' | '.'));
    let padded = match text.find(':').filter(|_| is_plain)? {
        1 => format!("0{text}"),
        _ => text.to_owned(),
    };
    let time: civil::Time = padded.parse().ok()?;
    i64::try_from(time.duration_since(civil::Time::midnight()).as_millis()).ok()
}
