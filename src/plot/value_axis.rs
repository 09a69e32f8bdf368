//! A panel's vertical axis: round ticks that enclose zero and the data.

use std::ops::{Range, RangeInclusive};

use super::figure::Unit;

/// The largest value drawn. Larger ones are clamped, which leaves room to subtract and round.
pub(super) const MAX_VALUE: f64 = 1e300;

pub(super) struct ValueAxis {
    step: Step,
    /// The ticks, as multiples of the step.
    multiples: RangeInclusive<i32>,
}

/// The distance between ticks, kept exact so that labels carry no rounding noise.
#[derive(Clone, Copy)]
pub(super) enum Step {
    Decimal { digit: i32, exponent: i32 },
    Binary { exponent: i32 },
}

impl ValueAxis {
    pub(super) fn new(unit: Unit, values: impl Iterator<Item = f64>) -> Self {
        let (low, high) =
            values.fold((0.0, 0.0), |(low, high), value| (value.min(low), value.max(high)));
        Self::between(unit, low, high, if unit == Unit::Count { 7 } else { 5 })
    }

    /// An axis that need not hold zero. Its ends must differ by a millionth of their size or more.
    pub(super) fn between(unit: Unit, low: f64, high: f64, max_intervals: u8) -> Self {
        let (low, high) = if high - low < 1.0 / MAX_VALUE { (0.0, 1.0) } else { (low, high) };
        let max_intervals = f64::from(max_intervals);

        let mut step = Step::at_most((high - low) / max_intervals, unit);
        loop {
            // The slack keeps a value such as 0.1 + 0.2 from adding a tick above 0.3.
            let first = (low / step.size() + 1e-9).floor();
            let last = (high / step.size() - 1e-9).ceil().max(first + 1.0);
            if last - first <= max_intervals {
                return Self { step, multiples: first as i32..=last as i32 };
            }
            step = step.next();
        }
    }

    /// Each tick's value and label, from the bottom up.
    pub(super) fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let tick = |multiple| (f64::from(multiple) * self.step.size(), self.step.label(multiple));
        self.multiples.clone().map(tick)
    }

    /// Maps a value to its height when the ticks span `rows`.
    pub(super) fn scale(&self, rows: Range<i32>) -> impl Fn(f64) -> f64 + use<> {
        let low = f64::from(*self.multiples.start()) * self.step.size();
        let high = f64::from(*self.multiples.end()) * self.step.size();
        move |value| {
            f64::from(rows.end) - (value - low) / (high - low) * f64::from(rows.end - rows.start)
        }
    }
}

impl Step {
    /// A round step no greater than `size`, or the least that the unit allows.
    fn at_most(size: f64, unit: Unit) -> Self {
        let exponent = libm::log10(size).floor() as i32;
        match unit {
            Unit::Number => Self::Decimal { digit: 1, exponent },
            // Binary prefixes run out at exbibytes.
            Unit::Bytes if exponent < 19 => Self::Binary { exponent: libm::ilogb(size).max(0) },
            Unit::Bytes | Unit::Count => Self::Decimal { digit: 1, exponent: exponent.max(0) },
        }
    }

    pub(super) fn next(self) -> Self {
        match self {
            Self::Decimal { digit: 1, exponent } => Self::Decimal { digit: 2, exponent },
            Self::Decimal { digit: 2, exponent } => Self::Decimal { digit: 5, exponent },
            Self::Decimal { exponent, .. } => Self::Decimal { digit: 1, exponent: exponent + 1 },
            Self::Binary { exponent } => Self::Binary { exponent: exponent + 1 },
        }
    }

    pub(super) fn size(self) -> f64 {
        match self {
            Self::Decimal { digit, exponent } => decimal(digit, exponent),
            Self::Binary { exponent } => libm::ldexp(1.0, exponent),
        }
    }

    pub(super) fn label(self, multiple: i32) -> String {
        if multiple == 0 {
            return "0".to_owned();
        }
        match self {
            Self::Decimal { digit, exponent } => {
                let digits = digit * multiple;
                let magnitude = exponent + digits.abs().ilog10() as i32;
                if !(-4..18).contains(&magnitude) {
                    return format!("{:e}", decimal(digits, exponent));
                }
                let group = magnitude.max(0) / 3;
                let prefix = ["", "k", "M", "G", "T", "P"][group as usize];
                format!("{}{prefix}", decimal(digits, exponent - 3 * group))
            }
            Self::Binary { exponent } => {
                let group = ((exponent + multiple.abs().ilog2() as i32) / 10).min(6);
                let prefix = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"][group as usize];
                format!("{}{prefix}", libm::ldexp(f64::from(multiple), exponent - 10 * group))
            }
        }
    }
}

/// The value of `digits` × 10^`exponent`. Parsing rounds once, where multiplying would round twice.
fn decimal(digits: i32, exponent: i32) -> f64 {
    format!("{digits}e{exponent}").parse().expect("two integers make a valid float")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(unit: Unit, values: &[f64]) -> String {
        let axis = ValueAxis::new(unit, values.iter().copied());
        axis.ticks().map(|(_, label)| label).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn counts_are_whole() {
        assert_eq!(labels(Unit::Count, &[0.2]), "0 1");
        assert_eq!(labels(Unit::Count, &[2.0]), "0 1 2");
        assert_eq!(labels(Unit::Count, &[18.0, 23.0]), "0 5 10 15 20 25");
    }

    #[test]
    fn numbers_take_a_prefix_or_decimals() {
        assert_eq!(labels(Unit::Number, &[1900.0]), "0 500 1k 1.5k 2k");
        assert_eq!(labels(Unit::Number, &[5.5e9]), "0 2G 4G 6G");
        assert_eq!(labels(Unit::Number, &[0.1 + 0.2]), "0 0.1 0.2 0.3");
        assert_eq!(labels(Unit::Number, &[3e-7]), "0 1e-7 2e-7 3e-7");
        assert_eq!(labels(Unit::Number, &[-30.0, 45.0]), "-40 -20 0 20 40 60");
    }

    #[test]
    fn bytes_take_a_binary_prefix() {
        assert_eq!(labels(Unit::Bytes, &[2e9]), "0 512Mi 1Gi 1.5Gi 2Gi");
        assert_eq!(labels(Unit::Bytes, &[3.0]), "0 1 2 3");
    }

    #[test]
    fn an_axis_without_a_range_runs_to_one() {
        assert_eq!(labels(Unit::Count, &[]), "0 1");
        assert_eq!(labels(Unit::Number, &[0.0, 5e-324]), "0 0.2 0.4 0.6 0.8 1");
    }

    #[test]
    fn values_of_any_size_lie_on_the_axis() {
        for unit in [Unit::Count, Unit::Number, Unit::Bytes] {
            for exponent in -305..300 {
                let value = decimal(7, exponent);
                for values in [[value, 0.0], [-value, 0.0], [-value, value]] {
                    let scale = ValueAxis::new(unit, values.into_iter()).scale(0..100);
                    let on_axis = |value| (0.0..=100.0).contains(&scale(value).round());
                    assert!(values.into_iter().all(on_axis), "{unit:?} {values:?}");
                    assert!(labels(unit, &values).split(' ').all(|label| label.len() <= 9));
                }
            }
        }
    }
}
