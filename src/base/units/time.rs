//! The virtual clock's two types. Both count whole milliseconds.

use std::fmt;
use std::ops::{Add, AddAssign, Sub};

use jiff::{SignedDuration, Timestamp};

use super::decimal::Decimal;

const SECOND: i64 = 1_000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;
const UNITS: [(&str, i64); 5] = [("d", DAY), ("h", HOUR), ("m", MINUTE), ("s", SECOND), ("ms", 1)];

/// An instant, counted from the start of the run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Time(i64);

/// A length of time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Span(i64);

impl Time {
    pub(crate) const START: Self = Self(0);
    /// An instant before any window can reach, which is still safe to subtract.
    pub(crate) const LONG_AGO: Self = Self(i64::MIN / 4);
    /// An instant after any run ends, which is still safe to add to.
    pub(crate) const NEVER: Self = Self(i64::MAX / 4);

    pub(crate) fn after(offset: Span) -> Self {
        Self(offset.0)
    }

    pub(crate) fn millis(self) -> i64 {
        self.0
    }

    pub(crate) fn seconds(self) -> f64 {
        Span(self.0).seconds()
    }

    /// The first whole millisecond from `seconds` on, with a little room for rounding.
    pub(crate) fn reaching(seconds: f64) -> Self {
        Self((seconds * SECOND as f64 - 1e-3).ceil() as i64)
    }

    pub(crate) fn earlier_by(self, span: Span) -> Self {
        Self(self.0 - span.0)
    }

    pub(crate) fn just_before(self) -> Self {
        Self(self.0 - 1)
    }

    /// The first multiple of `period` from this instant on.
    pub(crate) fn rounded_up_to(self, period: Span) -> Self {
        Self(self.0 + (-self.0).rem_euclid(period.0))
    }

    /// This instant rounded down to a whole second, as in Kubernetes timestamps.
    pub(crate) fn whole_second(self) -> Self {
        Self(self.0 - self.0.rem_euclid(SECOND))
    }

    /// This instant as a sentence gives it.
    pub(crate) fn rounded(self) -> Self {
        Self(Span(self.0).rounded().0)
    }

    /// The wall clock at this instant of a run that began at `start`.
    pub(crate) fn on_wall_clock(self, start: Timestamp) -> Timestamp {
        start.checked_add(SignedDuration::from_millis(self.0)).unwrap_or(Timestamp::MAX)
    }

    /// The date and time in UTC, such as `2026-01-05 14:02:00`.
    pub(crate) fn as_date(self, start: Timestamp) -> String {
        self.on_wall_clock(start).strftime("%F %T%.f").to_string()
    }
}

impl Span {
    pub(crate) const ZERO: Self = Self(0);
    pub(crate) const MILLISECOND: Self = Self(1);
    /// The longest span: longer than Go's longest duration, yet far from overflowing.
    const LONGEST: Self = Self::from_days(365_000);

    pub(crate) const fn from_millis(millis: i64) -> Self {
        Self(millis)
    }

    pub(crate) const fn from_seconds(seconds: i64) -> Self {
        Self(seconds * SECOND)
    }

    pub(crate) const fn from_days(days: i64) -> Self {
        Self(days * DAY)
    }

    pub(crate) fn millis(self) -> i64 {
        self.0
    }

    pub(crate) fn seconds(self) -> f64 {
        self.0 as f64 / SECOND as f64
    }

    pub(crate) fn times(self, count: i64) -> Self {
        Self(self.0 * count)
    }

    /// This span as a sentence gives it: to the nearest second, unless it is under one.
    pub(crate) fn rounded(self) -> Self {
        if self.0 < SECOND { self } else { Self((self.0 + SECOND / 2) / SECOND * SECOND) }
    }

    /// Formats the span with hours as its largest unit, since Go has no unit for days.
    pub(crate) fn as_go_writes_it(self) -> String {
        match (self.0 / HOUR, Self(self.0 % HOUR)) {
            (0, rest) => rest.to_string(),
            (hours, Self::ZERO) => format!("{hours}h"),
            (hours, rest) => format!("{hours}h{rest}"),
        }
    }

    /// This span times `factor`, to the nearest millisecond.
    pub(crate) fn scaled(self, factor: f64) -> Self {
        Self((self.0 as f64 * factor).round() as i64).min(Self::LONGEST)
    }

    /// Reads `90s`, `1h30m`, `1.5h`, `250ms`, `7d`, or a bare number of seconds. A negative span,
    /// or one that is not a whole number of milliseconds, gives `None`.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        Self::parse_finely(text, 0).map(Self)
    }

    /// Reads a duration that may be finer than a millisecond, as seconds.
    pub(crate) fn parse_seconds(text: &str) -> Option<f64> {
        Self::parse_finely(text, 3).map(|micros| micros as f64 / 1e6)
    }

    /// Reads a duration in a unit that is this many decimal `places` finer than a millisecond.
    fn parse_finely(text: &str, places: u32) -> Option<i64> {
        let longest = Self::LONGEST.0 * 10_i64.pow(places);
        let mut rest = text;
        let mut total = 0_i64;
        loop {
            let is_first = rest.len() == text.len();
            let (number, tail) = Decimal::split(rest)?;
            let (unit, tail) =
                tail.split_at(tail.find(|c: char| !c.is_alphabetic()).unwrap_or(tail.len()));
            let (factor, exponent) = match unit {
                "" if is_first && tail.is_empty() => (SECOND, 0),
                "us" | "µs" | "μs" => (1, -3),
                "ns" => (1, -6),
                _ => (UNITS.iter().find(|(name, _)| *name == unit)?.1, 0),
            };
            let (part, exact) = number.scaled(factor.into(), exponent + places.cast_signed())?;
            total = total.checked_add(part).filter(|total| exact && *total <= longest)?;
            rest = tail;
            if rest.is_empty() {
                return Some(total);
            }
        }
    }
}

impl Add<Span> for Time {
    type Output = Self;

    fn add(self, span: Span) -> Self {
        Self(self.0 + span.0)
    }
}

impl Sub for Time {
    type Output = Span;

    fn sub(self, earlier: Self) -> Span {
        Span(self.0 - earlier.0)
    }
}

impl Add for Span {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl Sub for Span {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

impl AddAssign for Span {
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}

/// Formats the span as scenarios write it, such as `1h30m`.
impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 == 0 {
            return f.write_str("0s");
        }
        if self.0 < 0 {
            f.write_str("-")?;
        }
        let mut rest = self.0.abs();
        for (name, size) in UNITS {
            if rest >= size {
                write!(f, "{}{name}", rest / size)?;
                rest %= size;
            }
        }
        Ok(())
    }
}

/// Formats the time since the start. A sentence uses `{:#}`, which leaves out the milliseconds.
impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Span(if f.alternate() { self.whole_second() } else { *self }.0).fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn every_spelling_of_a_duration_is_read() {
        for (text, millis) in [
            ("90s", 90_000),
            ("1h30m", 5_400_000),
            ("1.5h", 5_400_000),
            ("250ms", 250),
            ("7d", 604_800_000),
            ("45", 45_000),
            ("0.1", 100),
            ("0", 0),
            ("2000us", 2),
        ] {
            assert_eq!(Span::parse(text), Some(Span(millis)), "{text}");
        }
    }

    #[test]
    fn a_doubtful_duration_is_not_guessed() {
        for text in ["", "m", "1h30", "5 m", "-5s", "1w", "1M", "1us", "1e3", "1,5h", "9999999999d"]
        {
            assert_eq!(Span::parse(text), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_shown_duration_reads_back(millis in 0..400 * DAY) {
            prop_assert_eq!(Span::parse(&Span(millis).to_string()), Some(Span(millis)));
        }
    }
}
