//! The instants at which a timer fires.

use super::time::{Span, Time};

/// Evenly spaced instants: `first`, and each `period` after it that comes before `end`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ticks {
    pub(crate) first: Time,
    pub(crate) period: Span,
    pub(crate) end: Time,
}

impl Ticks {
    #[inline(always)]
    pub(crate) fn count(self) -> usize {
        let length = (self.end - self.first).millis();
        // Most ranges hold a single tick, and a division would cost more than that tick does.
        if length <= self.period.millis() {
            return usize::from(length > 0);
        }
        length.unsigned_abs().div_ceil(self.period.millis().unsigned_abs()) as usize
    }

    /// The instant of this index, which may lie past the end.
    #[inline]
    pub(crate) fn at(self, index: usize) -> Time {
        self.first + self.period.times(index as i64)
    }

    /// The same ticks, without any from `end` on.
    #[inline]
    pub(crate) fn before(self, end: Time) -> Self {
        Self { end: self.end.min(end), ..self }
    }
}
