//! The division of a stretch of a curve into cells of nearly equal length.

use std::ops::Range;

use crate::base::Span;

/// The shortest cell. Shorter ones would cost time, and no controller could tell the difference.
const SHORTEST: Span = Span::from_millis(100);

pub(super) struct Cells {
    length: i64,
    count: i64,
}

impl Cells {
    #[inline]
    pub(super) fn new(length: Span, most: i64) -> Self {
        let length = length.millis();
        Self { length, count: (length / SHORTEST.millis()).clamp(1, most) }
    }

    pub(super) fn count(&self) -> u64 {
        self.count.unsigned_abs()
    }

    /// The cell that holds this offset from the start of the stretch.
    #[inline]
    pub(super) fn around(&self, offset: Span) -> Range<Span> {
        // Borders are rounded down, so this is the last one that is not past the offset.
        let index = ((offset.millis() + 1) * self.count - 1) / self.length;
        let border = |index| Span::from_millis(index * self.length / self.count);
        border(index)..border(index + 1)
    }
}
