//! A range of values.

/// The values from `low` to `high`, both included. It is empty if `low` is the higher.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Band {
    pub(crate) low: f64,
    pub(crate) high: f64,
}

impl Band {
    pub(crate) const EMPTY: Self = Self { low: f64::INFINITY, high: f64::NEG_INFINITY };

    #[inline(always)]
    pub(crate) fn contains(self, value: f64) -> bool {
        // Without a branch, many values can be tested at once.
        (self.low <= value) & (value <= self.high)
    }

    /// The values that are in both bands.
    pub(crate) fn within(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    /// The values that lie at least `margin` inside it.
    pub(crate) fn narrowed(self, margin: f64) -> Self {
        Self { low: self.low + margin, high: self.high - margin }
    }

    /// The band that a rising function makes of it.
    pub(crate) fn map(self, rising: impl Fn(f64) -> f64) -> Self {
        Self { low: rising(self.low), high: rising(self.high) }
    }

    /// This band if it contains `value`, and otherwise that value alone.
    pub(crate) fn or_only(self, value: f64) -> Self {
        if self.contains(value) { self } else { Self { low: value, high: value } }
    }
}
