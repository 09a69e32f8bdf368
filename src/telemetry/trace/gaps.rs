//! The stretches of a trace that have no recorded value.

use std::ops::Range;

use crate::base::{Span, Time};

/// The length and the number of lacking rows from which a gap counts as long.
const LONG: (Span, i64) = (Span::from_seconds(120), 3);
/// Requests that stop for this long, and for this many times their usual spacing, may be lost.
const SILENT: (Span, i64) = (Span::from_seconds(600), 200);

#[derive(Clone, Debug)]
pub(crate) struct Gap {
    pub(crate) during: Range<Time>,
    /// The value that fills it.
    pub(crate) value: f64,
}

impl Gap {
    pub(crate) fn length(&self) -> Span {
        self.during.end - self.during.start
    }

    /// Whether an autoscaler could act on it, in a trace whose rows are `step` apart.
    pub(crate) fn is_long(&self, step: Span) -> bool {
        self.length() >= LONG.0.max(step.times(LONG.1))
    }
}

/// The number of rows that are lacking between two that lie `apart`. A row that is less than half
/// a step late is only jitter.
pub(crate) fn absent_rows(apart: Span, step: Span) -> u64 {
    ((apart.millis() + step.millis() / 2 - 1) / step.millis() - 1).max(0).unsigned_abs()
}

/// Adds a gap, or lengthens the last one if they touch.
pub(super) fn add(gaps: &mut Vec<Gap>, gap: Gap) {
    match gaps.last_mut() {
        Some(last) if last.during.end == gap.during.start => last.during.end = gap.during.end,
        _ => gaps.push(gap),
    }
}

/// The silences in a log of requests that look more like a lost piece of it than like no load.
pub(super) fn silences(rates: &[(Time, f64)], requests: usize) -> Vec<Gap> {
    let idle = rates.windows(2).filter(|pair| pair[0].1 == 0.0);
    let idle = idle.map(|pair| Gap { during: pair[0].0..pair[1].0, value: 0.0 });
    let mut long: Vec<Gap> = idle.filter(|gap| gap.length() >= SILENT.0).collect();
    let whole = rates.last().map_or(0, |(end, _)| end.millis());
    let busy = whole - long.iter().map(|gap| gap.length().millis()).sum::<i64>();
    long.retain(|gap| gap.length().millis() >= SILENT.1 * busy / requests as i64);
    // A few requests say little of their usual spacing.
    if requests as i64 >= SILENT.1 { long } else { Vec::new() }
}
