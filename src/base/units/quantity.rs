//! Kubernetes quantities.

use super::decimal::Decimal;

/// A quantity in whole thousandths, which is how the HPA holds every metric value and target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Milli(pub(crate) i64);

impl Milli {
    pub(crate) const ZERO: Self = Self(0);
    pub(crate) const MEBI: Self = Self(1_000 << 20);
    pub(crate) const GIBI: Self = Self(1_000 << 30);

    pub(crate) fn from_whole(whole: i64) -> Self {
        Self(whole.saturating_mul(1000))
    }

    pub(crate) fn nearest(value: f64) -> Self {
        // `round` is a library call on most processors. Adding the largest float below 0.5 and
        // truncating gives the same result.
        let thousandths = value * 1000.0;
        Self((thousandths + 0.5_f64.next_down().copysign(thousandths)) as i64)
    }

    pub(crate) fn truncated(value: f64) -> Self {
        Self((value * 1000.0) as i64)
    }

    pub(crate) fn as_f64(self) -> f64 {
        self.0 as f64 / 1000.0
    }

    /// Go's `Quantity.AsApproximateFloat64`, which can lie one bit above [`Self::as_f64`].
    pub(crate) fn approximate(self) -> f64 {
        self.0 as f64 * 0.001
    }

    /// Reads `500m`, `1.5Gi` or `1e3`, rounding away from zero as Kubernetes does.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (sign, number, factor, exponent) = Self::parts(text)?;
        let (thousandths, _) = number.scaled(factor, exponent + 3)?;
        Some(Self(sign * thousandths))
    }

    /// Whether Kubernetes reads a text as a quantity, though it may be too large for this type.
    pub(crate) fn is_quantity(text: &str) -> bool {
        Self::parts(text).is_some()
    }

    /// The sign, the number, and the suffix as a factor and a power of ten.
    fn parts(text: &str) -> Option<(i64, Decimal, i128, i32)> {
        let (sign, unsigned) = match text.strip_prefix('-') {
            Some(unsigned) => (-1, unsigned),
            None => (1, text.strip_prefix('+').unwrap_or(text)),
        };
        let (number, suffix) = Decimal::split(unsigned)?;
        let position = |suffixes: &[&str]| suffixes.iter().position(|known| *known == suffix);
        let (factor, exponent) = if let Some(rank) = position(&["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"])
        {
            (1024 << (10 * rank), 0)
        } else if let Some(rank) = position(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]) {
            (1, 3 * (rank as i32 - 3))
        } else {
            (1, i32::from(suffix.strip_prefix(['e', 'E'])?.parse::<i16>().ok()?))
        };
        Some((sign, number, factor, exponent))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_quantity_is_read() {
        for (text, thousandths) in [
            ("500m", 500),
            ("2", 2_000),
            (".5", 500),
            ("+1.5k", 1_500_000),
            ("-3", -3_000),
            ("1Ki", 1_024_000),
            ("1.5Gi", 1_610_612_736_000),
            ("1e3", 1_000_000),
            ("12E-3", 12),
            ("100u", 1),
        ] {
            assert_eq!(Milli::parse(text), Some(Milli(thousandths)), "{text}");
        }
    }

    #[test]
    fn what_kubernetes_refuses_or_cannot_hold_is_no_quantity() {
        for text in ["", ".", "1K", "1GB", "1 Gi", "1.2.3", "m", "1e", "1e999", "8Ei", "--1", "½"]
        {
            assert_eq!(Milli::parse(text), None, "{text}");
        }
    }
}
