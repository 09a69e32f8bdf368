//! The latencies of one short window, in bins that are each about 2% wide.

use std::ops::Range;

use super::{Nanos, seconds_of};

/// The bits of a latency, after its highest, that pick its bin.
const FINE_BITS: u32 = 5;
/// The bits that no bin tells apart, which is about a microsecond.
const DROPPED_BITS: u32 = 10;

#[derive(Default)]
pub(super) struct Latencies {
    /// Each bin's count and its longest latency, so that a fixed latency comes out exactly.
    bins: Vec<(u64, Nanos)>,
    used: Range<usize>,
    count: u64,
}

impl Latencies {
    #[inline]
    pub(super) fn add(&mut self, latency: Nanos) {
        let coarse = latency >> DROPPED_BITS;
        let shift = (coarse | 1 << FINE_BITS).ilog2() - FINE_BITS;
        let index = ((shift as usize) << FINE_BITS) + (coarse >> shift) as usize;
        if !self.used.contains(&index) {
            self.widen(index);
        }
        let (count, longest) = &mut self.bins[index];
        (*count, *longest) = (*count + 1, latency.max(*longest));
        self.count += 1;
    }

    /// These percentiles in seconds, or `None` if there is no latency. Starts the next window.
    pub(super) fn take<const N: usize>(&mut self, percentiles: [u64; N]) -> Option<[f64; N]> {
        let count = Some(std::mem::take(&mut self.count)).filter(|count| *count > 0)?;
        let (mut found, mut next, mut so_far) = ([0.0; N], 0, 0);
        for (in_bin, longest) in
            self.bins[std::mem::take(&mut self.used)].iter_mut().map(std::mem::take)
        {
            so_far += in_bin;
            while next < N && so_far * 100 >= percentiles[next] * count {
                found[next] = seconds_of(longest);
                next += 1;
            }
        }
        Some(found)
    }

    #[cold]
    fn widen(&mut self, index: usize) {
        let start = if self.used.is_empty() { index } else { self.used.start.min(index) };
        self.used = start..self.used.end.max(index + 1);
        self.bins.resize(self.bins.len().max(self.used.end), (0, 0));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percentile_is_a_latency_that_was_seen_and_at_most_a_bin_too_long() {
        let mut latencies = Latencies::default();
        (1..=1_000).for_each(|millis| latencies.add(millis * 1_000_000));
        let found = latencies.take([50, 95, 100]).unwrap();
        assert!((0.5..0.516).contains(&found[0]) && (0.95..0.98).contains(&found[1]), "{found:?}");
        assert_eq!(found[2], 1.0);
        assert_eq!(latencies.take([50]), None);
        latencies.add(0);
        assert_eq!(latencies.take([50]), Some([0.0]));
    }
}
