//! Schedules as robfig/cron reads them, for KEDA's cron scaler and Karpenter's budgets.
//!
//! A schedule fires at each instant whose local time matches. So a time that daylight saving
//! skips never fires, and one that it repeats fires twice.

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use crate::base::{Span, Time};

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS: [&str; 7] = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];
/// The time that robfig/cron searches ahead before it gives up.
const HORIZON: SignedDuration = SignedDuration::from_hours(6 * 365 * 24);

/// The window of KEDA's cron scaler.
#[derive(Clone, Debug)]
pub(crate) struct Window {
    pub(crate) start: Schedule,
    pub(crate) end: Schedule,
}

/// A window's cached answer, and the time until which it holds.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Memo(Option<(bool, Timestamp)>);

impl Memo {
    /// The time until which the answer holds, in a run that began at `start`.
    pub(super) fn holds_until(self, start: Timestamp) -> Time {
        let millis = self.0.map_or(0, |(_, until)| until.duration_since(start).as_millis());
        Time::after(Span::from_millis(millis as i64))
    }
}

impl Window {
    /// Whether the window is open: KEDA checks that its next end is no later than its next start.
    pub(super) fn contains(&self, now: Timestamp, memo: &mut Memo) -> bool {
        if let Some((inside, _)) = memo.0.filter(|(_, until)| now < *until) {
            return inside;
        }
        let (start, end) = (self.start.next_after(now), self.end.next_after(now));
        // Go gives the year 1 for a start that never comes, so that window is always open.
        let inside = start.is_none_or(|start| end.is_some_and(|end| end <= start));
        memo.0 = Some((inside, start.into_iter().chain(end).min().unwrap_or(Timestamp::MAX)));
        inside
    }
}

/// A cron schedule of five fields: minute, hour, day of the month, month, day of the week.
#[derive(Clone, Debug)]
pub(crate) struct Schedule {
    minutes: Values,
    hours: Values,
    days: Values,
    months: Values,
    weekdays: Values,
    zone: TimeZone,
}

impl Schedule {
    /// Parses a schedule. The error says what is wrong with the text.
    pub(crate) fn parse(text: &str, zone: &TimeZone) -> Result<Self, String> {
        let mut fields: Vec<&str> = text.split_whitespace().collect();
        let own_zone = fields
            .first()
            .and_then(|first| first.strip_prefix("TZ=").or(first.strip_prefix("CRON_TZ=")));
        let zone = match own_zone {
            Some(name) => {
                fields.remove(0);
                TimeZone::get(name).map_err(|_| format!("`{name}` is no time zone"))?
            }
            None => zone.clone(),
        };
        let [minutes, hours, days, months, weekdays] = fields[..] else {
            return Err(format!("it needs five fields and has {}", fields.len()));
        };
        Ok(Self {
            minutes: Values::parse(minutes, "minute", 0, 59, &[])?,
            hours: Values::parse(hours, "hour", 0, 23, &[])?,
            days: Values::parse(days, "day of the month", 1, 31, &[])?,
            months: Values::parse(months, "month", 1, 12, &MONTHS)?,
            weekdays: Values::parse(weekdays, "day of the week", 0, 6, &WEEKDAYS)?,
            zone,
        })
    }

    pub(crate) fn next_after(&self, now: Timestamp) -> Option<Timestamp> {
        let horizon = now.checked_add(HORIZON).ok()?;
        let mut from = now.checked_add(SignedDuration::from_nanos(1)).ok()?;
        // Between two changes of the zone's offset, local time runs evenly.
        while from < horizon {
            let offset = self.zone.to_offset(from);
            let until = self
                .zone
                .following(from)
                .next()
                .map_or(horizon, |change| change.timestamp().min(horizon));
            let local = self.first_from(offset.to_datetime(from), offset.to_datetime(until).date());
            match local.and_then(|local| offset.to_timestamp(local).ok()) {
                Some(instant) if instant < until => return Some(instant),
                _ => from = until,
            }
        }
        None
    }

    fn first_from(&self, from: DateTime, last_day: Date) -> Option<DateTime> {
        std::iter::successors(Some(from.date()), |day| day.tomorrow().ok())
            .take_while(|day| *day <= last_day)
            .filter(|day| self.fires_on(*day))
            .flat_map(|day| self.hours.iter().map(move |hour| (day, hour)))
            .flat_map(|(day, hour)| {
                self.minutes.iter().map(move |minute| day.at(hour, minute, 0, 0))
            })
            .find(|time| *time >= from)
    }

    fn fires_on(&self, day: Date) -> bool {
        let by_date = self.days.contains(day.day());
        let by_weekday = self.weekdays.contains(day.weekday().to_sunday_zero_offset());
        // When both day fields are restricted, either will do.
        let has_wildcard = self.days.is_wildcard || self.weekdays.is_wildcard;
        self.months.contains(day.month())
            && if has_wildcard { by_date && by_weekday } else { by_date || by_weekday }
    }
}

/// The values that one field allows.
#[derive(Clone, Copy, Debug, Default)]
struct Values {
    bits: u64,
    /// Whether the field is written as `*`, `?` or `*/1`.
    is_wildcard: bool,
}

impl Values {
    fn parse(
        field: &str,
        what: &str,
        lowest: usize,
        highest: usize,
        names: &[&str],
    ) -> Result<Self, String> {
        let value = |text: &str| {
            let named = names
                .iter()
                .position(|name| name.eq_ignore_ascii_case(text))
                .map(|index| lowest + index);
            let value =
                named.or(text.parse().ok()).filter(|value| (lowest..=highest).contains(value));
            value.ok_or_else(|| format!("`{text}` is no {what} ({lowest} to {highest})"))
        };
        let mut values = Self::default();
        for item in field.split(',').filter(|item| !item.is_empty()) {
            let (range, step) =
                item.split_once('/').map_or((item, None), |(range, step)| (range, Some(step)));
            let stride =
                step.map_or(Some(1), |step| step.parse().ok()).filter(|stride| *stride > 0);
            let stride =
                stride.ok_or_else(|| format!("the step in `{item}` is not a positive number"))?;
            let (first, last) = match range.split_once('-') {
                // The library passes over the end of a range that starts with a wildcard.
                _ if matches!(range.split('-').next(), Some("*" | "?")) => {
                    values.is_wildcard |= stride == 1;
                    (lowest, highest)
                }
                Some((first, last)) => (value(first)?, value(last)?),
                None if step.is_some() => (value(range)?, highest),
                None => (value(range)?, value(range)?),
            };
            if first > last {
                return Err(format!("the range `{range}` runs backwards"));
            }
            values.bits =
                (first..=last).step_by(stride).fold(values.bits, |bits, value| bits | 1 << value);
        }
        Ok(values)
    }

    fn contains(self, value: i8) -> bool {
        self.bits >> value & 1 == 1
    }

    fn iter(self) -> impl Iterator<Item = i8> {
        (0..60).filter(move |value| self.contains(*value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn schedule(text: &str, zone: &str) -> Schedule {
        Schedule::parse(text, &TimeZone::get(zone).unwrap()).unwrap()
    }

    #[test]
    fn schedules_fire_when_the_library_fires_them() {
        for (text, zone, after, expected) in [
            (
                "00 08 * * MON-fri",
                "Europe/Stockholm",
                "2026-01-09T07:00:00Z",
                "2026-01-12T07:00:00Z",
            ),
            ("10/20 * * * *", "UTC", "2026-01-05T08:30:00Z", "2026-01-05T08:50:00Z"),
            (
                "CRON_TZ=Asia/Kolkata 0 9 * * *",
                "UTC",
                "2026-01-05T00:00:00Z",
                "2026-01-05T03:30:00Z",
            ),
            ("0 1-3,2 * * *", "UTC", "2026-01-05T01:00:00Z", "2026-01-05T02:00:00Z"),
            // 02:00 and 02:30 do not exist on 8 March, and 01:30 comes twice on 1 November.
            ("0 2 * * *", "US/Eastern", "2026-03-08T05:00:00Z", "2026-03-09T06:00:00Z"),
            ("30 2 * * *", "US/Eastern", "2026-03-08T05:00:00Z", "2026-03-09T06:30:00Z"),
            ("30 1 * * *", "US/Eastern", "2026-11-01T05:30:00Z", "2026-11-01T06:30:00Z"),
            // The 13th or a Friday; only Fridays; odd days or a Friday.
            ("0 0 13 * 5", "UTC", "2026-01-10T00:00:00Z", "2026-01-13T00:00:00Z"),
            ("0 0 */1 * 5", "UTC", "2026-01-10T00:00:00Z", "2026-01-16T00:00:00Z"),
            ("0 0 */2 * 5", "UTC", "2026-01-10T00:00:00Z", "2026-01-11T00:00:00Z"),
            ("0 0 29 feb ?", "UTC", "2026-01-01T00:00:00Z", "2028-02-29T00:00:00Z"),
        ] {
            assert_eq!(
                schedule(text, zone).next_after(after.parse().unwrap()),
                expected.parse().ok(),
                "{text}"
            );
        }
    }

    #[test]
    fn what_the_library_refuses_is_refused() {
        for text in [
            "0 0 * * 7",
            "0 0 L * *",
            "@daily",
            "0 0 0 * * *",
            "60 * * * *",
            "*/0 * * * *",
            "0 22-6 * * *",
            "",
        ] {
            assert!(Schedule::parse(text, &TimeZone::UTC).is_err(), "{text}");
        }
    }

    #[test]
    fn a_window_includes_its_start_and_not_its_end() {
        let window =
            Window { start: schedule("0 22 * * *", "UTC"), end: schedule("0 6 * * *", "UTC") };
        let mut memo = Memo::default();
        let inside = ["05T21:59:59", "05T22:00:00", "06T05:59:59", "06T06:00:00"]
            .map(|time| window.contains(format!("2026-01-{time}Z").parse().unwrap(), &mut memo));
        assert_eq!(inside, [false, true, true, false]);
    }

    #[test]
    fn a_start_that_never_comes_leaves_the_window_open() {
        let window =
            Window { start: schedule("0 0 30 2 *", "UTC"), end: schedule("0 6 * * *", "UTC") };
        assert!(window.contains("2026-01-05T12:00:00Z".parse().unwrap(), &mut Memo::default()));
    }
}
