//! The axis that all panels share: time since the start, and the wall clock.

use jiff::{SignedDuration, Timestamp};

use super::scene::{Align, LEFT, Mark, RIGHT};
use super::style::{FAINT_INK, INK, LABEL, SMALL};
use crate::base::Span;

const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;
const CENTURY: i64 = 36_525 * DAY;

/// The most intervals that leave room for the widest labels side by side.
const MAX_INTERVALS: i64 = 12;

const STEPS: [(i64, &[i64]); 4] = [
    (1, &[1, 2, 5, 10, 15, 30]),
    (MINUTE, &[1, 2, 5, 10, 15, 30]),
    (HOUR, &[1, 2, 3, 6, 12]),
    (DAY, &[1, 2, 3, 7, 14, 30, 60, 100, 200, 365, 730, 1825]),
];

pub(super) struct TimeAxis {
    start: Timestamp,
    seconds: f64,
    step_seconds: i64,
}

impl TimeAxis {
    /// The room that the labels take.
    pub(super) const HEIGHT: i32 = 104;

    pub(super) fn new(start: Timestamp, seconds: f64) -> Self {
        let seconds = if seconds >= 1.0 { seconds.min(CENTURY as f64) } else { 1.0 };
        let step_seconds = STEPS
            .iter()
            .flat_map(|&(unit, counts)| counts.iter().map(move |count| count * unit))
            .find(|step| seconds as i64 / step <= MAX_INTERVALS)
            .unwrap_or(3650 * DAY);
        Self { start, seconds, step_seconds }
    }

    pub(super) fn seconds(&self) -> f64 {
        self.seconds
    }

    /// Where a time lies. Times off the axis lie at its nearer end.
    pub(super) fn x(&self, seconds: f64) -> f64 {
        f64::from(LEFT) + (seconds / self.seconds).clamp(0.0, 1.0) * f64::from(RIGHT - LEFT)
    }

    pub(super) fn tick_xs(&self) -> impl Iterator<Item = i32> {
        self.ticks().map(|tick| self.x(tick as f64).round() as i32)
    }

    pub(super) fn draw_labels(&self, top: i32, marks: &mut Vec<Mark>) {
        let rows = [(38, LABEL, INK), (70, SMALL, FAINT_INK), (98, SMALL, FAINT_INK)];
        for (x, labels) in self.tick_xs().zip(self.labels()) {
            for (label, (drop, font, color)) in labels.into_iter().zip(rows) {
                if !label.is_empty() {
                    marks.push(Mark::text(label, (x, top + drop), Align::Center, font, color));
                }
            }
        }
    }

    fn ticks(&self) -> impl Iterator<Item = i64> {
        (0..=self.seconds as i64 / self.step_seconds).map(|index| index * self.step_seconds)
    }

    /// Each tick's labels: the time elapsed, the wall clock, and the date or year where it changes.
    fn labels(&self) -> Vec<[String; 3]> {
        let (fine, coarse, first) = match self.step_seconds {
            DAY.. => ("%b %-d", "%Y", "%Y, %H:%M UTC"),
            MINUTE.. => ("%H:%M", "%b %-d", "%Y-%m-%d UTC"),
            _ => ("%H:%M:%S", "%b %-d", "%Y-%m-%d UTC"),
        };
        let clock = |tick, format| {
            let time = self.start.checked_add(SignedDuration::from_secs(tick));
            time.map(|time| time.strftime(format).to_string()).unwrap_or_default()
        };
        let context = |tick| match tick {
            0 => clock(tick, first),
            _ if clock(tick, coarse) == clock(tick - self.step_seconds, coarse) => String::new(),
            _ => clock(tick, coarse),
        };
        self.ticks().map(|tick| [elapsed(tick), clock(tick, fine), context(tick)]).collect()
    }
}

fn elapsed(seconds: i64) -> String {
    if seconds == 0 { "0".to_owned() } else { Span::from_seconds(seconds).to_string() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(start: &str, seconds: i64, row: usize) -> String {
        let labels = TimeAxis::new(start.parse().unwrap(), seconds as f64).labels();
        let row: Vec<_> = labels.iter().map(|rows| rows[row].as_str()).collect();
        row.join("|")
    }

    #[test]
    fn ticks_are_in_readable_units() {
        let ticks = |seconds| row("2025-03-03T09:00:00Z", seconds, 0);
        assert_eq!(ticks(10), "0|1s|2s|3s|4s|5s|6s|7s|8s|9s|10s");
        assert_eq!(ticks(4 * MINUTE), "0|30s|1m|1m30s|2m|2m30s|3m|3m30s|4m");
        assert_eq!(ticks(4 * HOUR), "0|30m|1h|1h30m|2h|2h30m|3h|3h30m|4h");
        assert_eq!(ticks(7 * DAY), "0|1d|2d|3d|4d|5d|6d|7d");
        assert!(ticks(365 * DAY).ends_with("|300d|330d|360d"));
    }

    #[test]
    fn the_date_is_given_at_the_start_and_where_it_changes() {
        let start = "2025-12-31T22:30:00Z";
        assert!(row(start, 4 * HOUR, 1).starts_with("22:30|23:00|23:30|00:00|"));
        assert_eq!(row(start, 4 * HOUR, 2), "2025-12-31 UTC|||Jan 1|||||");
        assert!(row(start, 7 * DAY, 1).starts_with("Dec 31|Jan 1|"));
        assert_eq!(row(start, 7 * DAY, 2), "2025, 22:30 UTC|2026||||||");
    }

    #[test]
    fn labels_never_touch() {
        let mut seconds = 1.0;
        while seconds < 2.0 * CENTURY as f64 {
            let axis = TimeAxis::new("2025-05-28T23:59:58Z".parse().unwrap(), seconds);
            let ticks: Vec<_> = axis.tick_xs().zip(axis.labels()).collect();
            assert!(ticks.len() >= 2, "{seconds}");
            for [(left_x, left), (right_x, right)] in ticks.array_windows() {
                for (row, font) in [LABEL, SMALL, SMALL].into_iter().enumerate() {
                    let needed = (font.width(&left[row]) + font.width(&right[row])) / 2;
                    assert!(needed < right_x - left_x, "{left:?} {right:?}");
                }
            }
            seconds *= 1.05;
        }
    }
}
