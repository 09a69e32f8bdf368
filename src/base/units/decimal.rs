//! Exact decimal numbers, for the parsers of durations and quantities.

/// The number `digits × 10^exponent`.
#[derive(Clone, Copy)]
pub(super) struct Decimal {
    digits: i128,
    exponent: i32,
}

impl Decimal {
    /// Splits `12.5`, `12.` or `.5` off the front of `text`.
    pub(super) fn split(text: &str) -> Option<(Self, &str)> {
        let end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
        let (number, rest) = text.split_at(end);
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let digits = format!("{whole}{fraction}").parse().ok()?;
        Some((Self { digits, exponent: -i32::try_from(fraction.len()).ok()? }, rest))
    }

    /// `self × factor × 10^exponent` rounded up, and whether that is exact, or `None` on overflow.
    pub(super) fn scaled(self, factor: i128, exponent: i32) -> Option<(i64, bool)> {
        let product = self.digits.checked_mul(factor)?;
        let exponent = self.exponent.checked_add(exponent)?;
        let power = 10_i128.checked_pow(exponent.unsigned_abs())?;
        let (whole, exact) = match exponent {
            0.. => (product.checked_mul(power)?, true),
            _ => (product / power, product % power == 0),
        };
        Some((i64::try_from(whole + i128::from(!exact)).ok()?, exact))
    }
}
