//! The contents of `trajectories.csv`: every change of every series, in time order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::io::{self, Write};

use super::formats::{as_text_cell, quoted};
use crate::analysis::Record;
use crate::base::Time;

/// Merges the series as it writes them, so that a large run needs no second copy of them.
pub(super) fn write(record: &Record, out: &mut dyn Write) -> io::Result<()> {
    let series: Vec<_> = record
        .series()
        .into_iter()
        .map(|(name, series)| (quoted(as_text_cell(name)), series.points()))
        .collect();
    // Each entry holds the time of a series' next point, and the indices of the series and point.
    let mut next: BinaryHeap<_> =
        (0..series.len()).map(|index| Reverse((Time::START, index, 0))).collect();
    writeln!(out, "time,series,value")?;
    while let Some(mut first) = next.peek_mut() {
        let Reverse((time, index, point)) = *first;
        let (name, points) = &series[index];
        writeln!(out, "{},{name},{}", time.seconds(), points[point].1)?;
        match points.get(point + 1) {
            Some((time, _)) => *first = Reverse((*time, index, point + 1)),
            None => _ = PeekMut::pop(first),
        }
    }
    Ok(())
}
