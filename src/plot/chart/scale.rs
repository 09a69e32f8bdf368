//! An axis that fits its data tightly, since tuning looks for a few percent of cost.

use std::ops::Range;

use crate::plot::figure::Unit;
use crate::plot::value_axis::{MAX_VALUE, Step, ValueAxis};

/// The least range of an axis, as a share of its values. Less would magnify noise.
const MIN_RANGE: f64 = 0.01;
/// Values this many times the one that matters call for a logarithmic axis.
const FAR: f64 = 5.0;
/// The most powers of ten on a logarithmic axis, and the most with ticks between them.
const MAX_DECADES: i32 = 9;
const MAX_DIVIDED_DECADES: i32 = 3;

pub(super) struct Scale {
    /// Values and labels, lowest first. There are at least two.
    pub(super) ticks: Vec<(f64, String)>,
    /// Where a logarithmic axis turns linear, so that it can reach zero.
    knee: Option<f64>,
    /// The outer ticks, after [`warp`].
    ends: (f64, f64),
}

impl Scale {
    pub(super) fn linear(values: impl Iterator<Item = f64>, max_intervals: u8) -> Self {
        let (low, high) = extent(values).unwrap_or_default();
        let slack = (low.abs().max(high.abs()) * MIN_RANGE - (high - low)).max(0.0) / 2.0;
        let axis = ValueAxis::between(Unit::Number, low - slack, high + slack, max_intervals);
        Self::new(axis.ticks().collect(), None)
    }

    /// An axis on which values near `focus` can be told apart, however large the others are.
    pub(super) fn focused(
        values: impl Iterator<Item = f64>,
        focus: f64,
        max_intervals: u8,
    ) -> Self {
        let (low, high) = extent(values).unwrap_or_default();
        if low < 0.0 || focus < 1.0 / MAX_VALUE || high <= FAR * focus {
            return Self::linear([low, high].into_iter(), max_intervals);
        }
        let decade = |value| libm::log10(value).floor() as i32;
        let exponent = decade(focus / 2.0).max(decade(high) - MAX_DECADES);
        let stride = if decade(high) - exponent <= MAX_DIVIDED_DECADES { 1 } else { 3 };
        let knee = Step::Decimal { digit: 1, exponent };
        let mut ticks = vec![(0.0, knee.label(0))];
        for step in std::iter::successors(Some(knee), |step| Some(step.next())).step_by(stride) {
            ticks.push((step.size(), step.label(1)));
            if step.size() >= high {
                break;
            }
        }
        Self::new(ticks, Some(knee.size()))
    }

    fn new(ticks: Vec<(f64, String)>, knee: Option<f64>) -> Self {
        let ends = (warp(ticks[0].0, knee), warp(ticks[ticks.len() - 1].0, knee));
        Self { ticks, knee, ends }
    }

    pub(super) fn is_logarithmic(&self) -> bool {
        self.knee.is_some()
    }

    /// How far along the axis a value lies, from 0 to 1.
    pub(super) fn share(&self, value: f64) -> f64 {
        let (low, high) = self.ends;
        ((warp(value, self.knee) - low) / (high - low)).clamp(0.0, 1.0)
    }

    pub(super) fn x(&self, value: f64, columns: &Range<i32>) -> i32 {
        columns.start + self.offset(value, columns)
    }

    pub(super) fn y(&self, value: f64, rows: &Range<i32>) -> i32 {
        rows.end - self.offset(value, rows)
    }

    fn offset(&self, value: f64, span: &Range<i32>) -> i32 {
        (self.share(value) * f64::from(span.end - span.start)).round() as i32
    }
}

fn warp(value: f64, knee: Option<f64>) -> f64 {
    knee.map_or(value, |knee| libm::asinh(value / knee))
}

fn extent(values: impl Iterator<Item = f64>) -> Option<(f64, f64)> {
    values
        .filter(|value| value.is_finite())
        .map(|value| value.clamp(-MAX_VALUE, MAX_VALUE))
        .map(|value| (value, value))
        .reduce(|(low, high), (value, _)| (low.min(value), high.max(value)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(scale: &Scale) -> String {
        scale.ticks.iter().map(|(_, label)| label.as_str()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_few_percent_fill_the_axis() {
        let scale = Scale::linear([301.0, f64::NAN, 309.0].into_iter(), 5);
        assert_eq!(labels(&scale), "300 302 304 306 308 310");
        assert_eq!((scale.x(301.0, &(0..100)), scale.y(301.0, &(0..100))), (10, 90));
    }

    #[test]
    fn equal_values_lie_in_the_middle() {
        assert_eq!(labels(&Scale::linear([400.0; 2].into_iter(), 5)), "398 399 400 401 402");
    }

    #[test]
    fn only_far_values_make_an_axis_logarithmic() {
        let up_to = |high| labels(&Scale::focused([0.0, high].into_iter(), 5.0, 5));
        assert_eq!(up_to(20.0), "0 5 10 15 20");
        assert_eq!(up_to(60.0), "0 1 2 5 10 20 50 100");
        assert_eq!(up_to(86_400.0), "0 1 10 100 1k 10k 100k");
    }
}
