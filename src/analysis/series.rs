//! A number over the time of a run.

use std::ops::Range;
use std::time::Duration;

use crate::base::{Span, Time};

/// A value at t=0 and each change of it. Of several changes at one instant, the last one counts.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    /// The points, at least one. Times rise strictly, and neighbours differ in value.
    points: Vec<(Time, f64)>,
}

impl Series {
    /// The value at `time` from the start of the run, after all that happened at that instant.
    pub fn at(&self, time: Duration) -> f64 {
        let millis = i64::try_from(time.as_millis()).unwrap_or(i64::MAX);
        self.value_at(Time::after(Span::from_millis(millis)))
    }

    /// The time from the start of the run and the new value, for t=0 and then each change.
    pub fn changes(&self) -> impl Iterator<Item = (Duration, f64)> {
        let since_start = |time: Time| Duration::from_millis(time.millis().unsigned_abs());
        self.points.iter().map(move |&(time, value)| (since_start(time), value))
    }

    pub(crate) fn new() -> Self {
        Self { points: vec![(Time::START, 0.0)] }
    }

    pub(crate) fn sampled(
        times: impl IntoIterator<Item = Time>,
        value_at: impl Fn(Time) -> f64,
    ) -> Self {
        let mut series = Self::new();
        for time in times {
            series.set(time, value_at(time));
        }
        series
    }

    /// Merges series into one. `combine` gets the parts' values in their order.
    pub(crate) fn combined(parts: &[&Self], combine: impl Fn(&[f64]) -> f64) -> Self {
        let mut changes: Vec<(Time, usize, f64)> = Vec::new();
        for (index, part) in parts.iter().enumerate() {
            changes.extend(part.points.iter().map(|&(time, value)| (time, index, value)));
        }
        changes.sort_by_key(|(time, ..)| *time);
        let (mut series, mut values) = (Self::new(), vec![0.0; parts.len()]);
        for instant in changes.chunk_by(|a, b| a.0 == b.0) {
            instant.iter().for_each(|&(_, index, value)| values[index] = value);
            series.set(instant[0].0, combine(&values));
        }
        series
    }

    /// Sets the value from `now` on, which must not go back. Returns whether that added a point.
    pub(crate) fn set(&mut self, now: Time, value: f64) -> bool {
        let before = self.points.len();
        self.points.pop_if(|(time, _)| *time == now);
        if self.points.last().is_none_or(|(_, last)| *last != value) {
            // Adding zero turns -0 into 0.
            self.points.push((now, value + 0.0));
        }
        self.points.len() > before
    }

    /// Adds up the parts. A flag is instead 1 while any of its parts is.
    pub(crate) fn sum<'a>(parts: impl Iterator<Item = &'a Self>, is_flag: bool) -> Self {
        let most = if is_flag { 1.0 } else { f64::INFINITY };
        Self::combined(&parts.collect::<Vec<_>>(), |values| values.iter().sum::<f64>().min(most))
    }

    pub(crate) fn points(&self) -> &[(Time, f64)] {
        &self.points
    }

    pub(crate) fn value_at(&self, time: Time) -> f64 {
        self.points[self.points.partition_point(|(other, _)| *other <= time).saturating_sub(1)].1
    }

    /// Each value with the stretch for which it holds.
    pub(crate) fn stretches(&self, end: Time) -> impl Iterator<Item = (Range<Time>, f64)> {
        let ends = self.points.iter().skip(1).map(|(time, _)| *time).chain([end]);
        self.points.iter().zip(ends).map(|(&(start, value), end)| (start..end, value))
    }

    /// The instants inside `window` at which the value changes.
    pub(crate) fn changes_within(&self, window: &Range<Time>) -> impl Iterator<Item = Time> {
        let first = self.points.partition_point(|(time, _)| *time <= window.start);
        let end = window.end;
        self.points[first..].iter().map(|(time, _)| *time).take_while(move |time| *time < end)
    }

    /// The lowest value and the highest.
    pub(crate) fn extremes(&self) -> (f64, f64) {
        self.points
            .iter()
            .fold((f64::INFINITY, f64::NEG_INFINITY), |(lowest, highest), &(_, value)| {
                (lowest.min(value), highest.max(value))
            })
    }

    /// The stretches in which the value is not 0.
    pub(crate) fn spells(&self, end: Time) -> impl Iterator<Item = Range<Time>> {
        self.stretches(end).filter(|(_, value)| *value != 0.0).map(|(stretch, _)| stretch)
    }

    /// The integral of `weight(value)` over `window`, with time in seconds.
    pub(crate) fn integral(&self, window: Range<Time>, weight: impl Fn(f64) -> f64) -> f64 {
        let within = |stretch: Range<Time>| {
            (stretch.end.min(window.end) - stretch.start.max(window.start)).millis().max(0) as f64
        };
        self.stretches(window.end)
            .fold(0.0, |sum, (stretch, value)| sum + weight(value) * within(stretch))
            / 1000.0
    }

    /// The mean over each stretch of this `length`, up to `end`.
    pub(crate) fn means(&self, length: Span, end: Time) -> Self {
        let (mut means, mut block, mut sum) = (Self::new(), Time::START, 0.0);
        for (mut stretch, value) in self.stretches(end) {
            while !stretch.is_empty() {
                let block_end = (block + length).min(end);
                let until = stretch.end.min(block_end);
                sum += value * (until - stretch.start).seconds();
                stretch.start = until;
                if until == block_end {
                    means.set(block, sum / (block_end - block).seconds());
                    (block, sum) = (block_end, 0.0);
                }
            }
        }
        means
    }

    /// The seconds of `window` in which the value is above 0.
    pub(crate) fn time_on(&self, window: Range<Time>) -> f64 {
        self.integral(window, |value| (value > 0.0).into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_change_of_an_instant_counts() {
        let time = |seconds| Time::after(Span::from_seconds(seconds));
        let mut series = Series::new();
        for (seconds, value) in [(0, 3.0), (10, 1.0), (10, 4.0), (20, 9.0), (20, 4.0), (30, 4.0)] {
            series.set(time(seconds), value);
        }
        assert_eq!(series.points(), [(time(0), 3.0), (time(10), 4.0)]);
        assert_eq!(series.integral(Time::START..time(40), |value| value), 150.0);
    }

    #[test]
    fn an_integral_leaves_out_what_follows_its_window() {
        let time = |seconds| Time::after(Span::from_seconds(seconds));
        let mut series = Series::new();
        for (seconds, value) in [(0, 3.0), (10, 4.0), (20, 9.0), (30, 1.0)] {
            series.set(time(seconds), value);
        }
        assert_eq!(series.integral(time(5)..time(15), |value| value), 35.0);
    }
}
