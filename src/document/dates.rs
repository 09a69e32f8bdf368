//! Dates and times of day, as scenarios, traces and flags spell them.

use jiff::Timestamp;
use jiff::civil::{self, DateTime};
use jiff::fmt::temporal::{DateTimeParser, Pieces, PiecesOffset};
use jiff::tz::TimeZone;

use super::Field;
use crate::base::{Span, Time};
use crate::diagnostic::Result;

const DAY: Span = Span::from_days(1);
pub(crate) const TIME_FIX: &str = "write an offset such as `90s` or `1h30m`, a time of day in UTC \
    such as `14:02`, or a date and time such as `2026-01-05T14:02:00Z`";

/// Reads a date and time, which is in UTC unless it gives an offset or a zone. One that the zone's
/// clocks skip or repeat needs its offset.
pub(crate) fn date_and_time(text: &str) -> Option<Timestamp> {
    if contradicts_its_zone(text) {
        return None;
    }
    let (text, named) = split_zone(text);
    let pieces = Pieces::parse(text).ok()?;
    let date = pieces.date().to_datetime(pieces.time().unwrap_or(civil::Time::midnight()));
    if let Some(offset) = pieces.to_numeric_offset() {
        return offset.to_timestamp(date).ok();
    }
    let zone = pieces.to_time_zone().ok()?.or(named).unwrap_or(TimeZone::UTC);
    zone.to_ambiguous_timestamp(date).unambiguous().ok()
}

/// Whether a date has a zone and an offset that the zone lacks then. `Z` claims no local offset.
pub(crate) fn contradicts_its_zone(text: &str) -> bool {
    let (text, named) = split_zone(text);
    let differs = |pieces: Pieces| {
        let PiecesOffset::Numeric(written) = pieces.offset()? else { return None };
        let instant = written.offset().to_timestamp(pieces.date().to_datetime(pieces.time()?));
        let zone = pieces.to_time_zone().ok()?.or(named)?;
        Some(zone.to_offset(instant.ok()?) != written.offset())
    };
    Pieces::parse(text).ok().and_then(differs).unwrap_or(false)
}

/// Refuses a date whose offset contradicts its zone.
pub(crate) fn refuse_wrong_offset(field: &Field) -> Result<()> {
    if field.scalar().is_some_and(|(text, _)| contradicts_its_zone(text)) {
        let fix = "keep only the offset or the zone, whichever is right";
        return Err(field.refuse("that zone has another offset then", fix));
    }
    Ok(())
}

/// The zone or the offset that a date states, as a time of day would spell it.
pub(crate) fn stated_zone(text: &str) -> Option<(TimeZone, String)> {
    let (text, named) = split_zone(text);
    let pieces = Pieces::parse(text).ok()?;
    let zone = pieces.to_time_zone().ok().flatten().or(named);
    let zone = zone.or_else(|| pieces.to_numeric_offset().map(TimeZone::fixed))?;
    let name = match zone.iana_name() {
        Some(name) => name.to_owned(),
        None => Timestamp::UNIX_EPOCH.to_zoned_datetime(zone.clone()).strftime("%:z").to_string(),
    };
    Some((zone, name))
}

/// Takes off a last word that names a zone, as in `14:02 UTC` or `2026-07-15 08:00 Europe/Paris`.
pub(crate) fn split_zone(text: &str) -> (&str, Option<TimeZone>) {
    let split = text.rsplit_once(' ').and_then(|(rest, word)| Some((rest, Some(zone(word)?))));
    split.unwrap_or((text, None))
}

/// Reads `Europe/Paris`, `UTC`, `+02:00` or `GMT+2`. An abbreviation such as `IST` has several
/// meanings, and is not read.
pub(crate) fn zone(word: &str) -> Option<TimeZone> {
    let offset = word.strip_prefix("UTC").or(word.strip_prefix("GMT")).unwrap_or(word);
    let parse = |name: &str| DateTimeParser::new().parse_time_zone(name).ok();
    match offset.as_bytes() {
        [] if !word.is_empty() => Some(TimeZone::UTC),
        [b'+' | b'-', b'0'..=b'9'] | [b'+' | b'-', b'0'..=b'9', b':', ..] => {
            parse(&format!("{}0{}", &offset[..1], &offset[1..]))
        }
        [b'+' | b'-', ..] => parse(offset),
        _ => word.contains('/').then(|| parse(word))?,
    }
}

/// Reads `9:05` or `14:02:30`.
pub(crate) fn time_of_day(text: &str) -> Option<civil::Time> {
    let is_plain = text.chars().all(|c| c.is_ascii_digit() || matches!(c, ':' | '.'));
    match text.find(':').filter(|_| is_plain)? {
        1 => format!("0{text}").parse().ok(),
        _ => text.parse().ok(),
    }
}

/// Whether a run or a trace may have this date.
pub(crate) fn is_plausible(date: DateTime) -> bool {
    (1970..9000).contains(&date.year())
}

/// A run's wall clock, by which times of day and dates become instants of the run.
#[derive(Clone, Copy)]
pub(crate) struct Clock {
    pub(crate) start: Timestamp,
    pub(crate) end: Time,
}

impl Clock {
    /// Reads an offset, a date and time, or a time of day, which means its first occurrence in the run.
    pub(crate) fn read(self, field: &Field) -> Result<Time> {
        refuse_wrong_offset(field)?;
        let time = field.parsed("a time", TIME_FIX, |text| self.parse(text))?;
        self.check_has_begun(field, time)
    }

    /// Reads the end of a stretch. A time of day means its first occurrence after `start`.
    pub(crate) fn read_end(self, field: &Field, start: Time) -> Result<Time> {
        let occurrence = |from| field.scalar().and_then(|(text, _)| self.occurrence(text, from));
        let Some(next) = occurrence(start) else { return self.read(field) };
        // A time just before the start is a slip for the caller to refuse, not tomorrow's.
        let previous = next.earlier_by(DAY);
        let is_slip = next > self.end && start - previous < next - self.end;
        match next == start {
            true if start + DAY <= self.end => {
                Ok(occurrence(start + Span::from_millis(1)).unwrap_or(start + DAY))
            }
            _ => Ok(if is_slip { previous } else { next }),
        }
    }

    /// The instant that `text` names, which for a date may lie before the run.
    pub(crate) fn parse(self, text: &str) -> Option<Time> {
        Span::parse(text).map(Time::after).or_else(|| self.of_day(text)).or_else(|| {
            let since = date_and_time(text)?.as_millisecond() - self.start.as_millisecond();
            Some(Time::after(Span::from_millis(since)))
        })
    }

    /// The first occurrence of a time of day such as `14:02`, `16:02+02:00` or `16:02 Europe/Paris`.
    pub(crate) fn of_day(self, text: &str) -> Option<Time> {
        self.occurrence(text, Time::START)
    }

    /// The first occurrence of a time of day at or after `from`, unless the clocks skip or repeat it.
    fn occurrence(self, text: &str, from: Time) -> Option<Time> {
        let (clock, written) = text.split_at(text.find(['Z', ' ', '+', '-']).unwrap_or(text.len()));
        let clock = time_of_day(clock)?;
        let zone = match written.trim() {
            "" | "Z" => TimeZone::UTC,
            written => zone(written)?,
        };
        let now = zone.to_datetime(from.on_wall_clock(self.start));
        let day = if clock < now.time() { now.date().tomorrow().ok()? } else { now.date() };
        let then = zone.to_ambiguous_timestamp(day.to_datetime(clock)).unambiguous().ok()?;
        Some(Time::after(Span::from_millis(then.duration_since(self.start).as_millis() as i64)))
    }

    /// How long before the run's start a time of day lies, if it is nearer to the start than its next
    /// occurrence is to the end.
    pub(crate) fn just_before(self, text: &str) -> Option<Span> {
        let next = self.of_day(text).filter(|next| *next >= self.end)?;
        Some(Time::after(DAY) - next).filter(|early| *early < next - self.end)
    }

    /// Refuses a `time`, which `field` gives, that lies before the run.
    pub(crate) fn check_has_begun(self, field: &Field, time: Time) -> Result<Time> {
        if time < Time::START {
            let problem = format!("the run starts at {} UTC", Time::START.as_date(self.start));
            return Err(field.refuse(problem, "give a later time, or an earlier `start`"));
        }
        Ok(time)
    }
}
