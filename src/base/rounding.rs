//! Rounding for the paths that every step of a run takes.

/// The same as `f64::ceil` from zero up, without the library call that it is on most processors.
#[inline]
pub(crate) fn ceil(value: f64) -> f64 {
    // From here up a number has no room for a fraction, so adding this rounds to a whole number.
    const NO_FRACTION: f64 = (1_u64 << (f64::MANTISSA_DIGITS - 1)) as f64;
    let nearest = if value < NO_FRACTION { value + NO_FRACTION - NO_FRACTION } else { value };
    if nearest < value { nearest + 1.0 } else { nearest }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_rounds_as_the_standard_library_does() {
        let wholes = (0..=64).map(|power| (1_u128 << power) as f64).chain([0.0, 3.0, 2.5, 3.5]);
        let around = |whole: f64| [whole.next_down().max(0.0), whole, whole.next_up(), whole + 0.5];
        for value in wholes.flat_map(around).chain([f64::MAX, f64::INFINITY]) {
            assert_eq!(ceil(value), value.ceil(), "{value}");
        }
    }
}
