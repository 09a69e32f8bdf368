//! A precomputed signal, for the thousands of runs that all meet the same traffic.

use std::iter::successors;

use super::{Piece, Signal};
use crate::base::{Span, Ticks, Time};

/// The most pieces that a look-up scans. Scanning more is slower than asking the original.
const MAX_SCAN: usize = 32;

/// A cache that gives exactly what the original signal does, and asks it for whatever is missing.
#[derive(Debug)]
pub(crate) struct Table {
    pub(super) original: Signal,
    /// The seed that the table was computed for, or `None` if the signal is not random.
    seed: Option<u64>,
    tick: Span,
    /// The signal's value at each multiple of `tick`.
    values: Vec<f64>,
    /// The pieces that start before the end, in order.
    pieces: Vec<Piece>,
    stride: Span,
    /// The index of the piece at each multiple of `stride`.
    index: Vec<u32>,
}

impl Table {
    /// The approximate size in bytes of a table for `signal`.
    pub(crate) fn size(signal: &Signal, end: Time, tick: Span) -> u64 {
        signal
            .expected_pieces(end)
            .saturating_mul(20)
            .saturating_add(8 * (end.millis() / tick.millis()).unsigned_abs())
    }

    /// Precomputes `original` up to `end`. `tick` is the period at which controllers mostly read.
    pub(crate) fn new(original: &Signal, seed: u64, end: Time, tick: Span) -> Self {
        let grid = |step: Span| {
            successors(Some(Time::START), move |time| Some(*time + step))
                .take_while(move |time| *time < end)
        };
        let pieces: Vec<Piece> = successors(Some(original.piece(Time::START, seed)), |piece| {
            (piece.until < end).then(|| original.piece(piece.until, seed))
        })
        .collect();
        let stride = Span::from_millis((end.millis() / pieces.len() as i64).max(1));
        Self {
            original: original.clone(),
            seed: original.is_random().then_some(seed),
            tick,
            values: grid(tick).map(|time| original.at(time, seed)).collect(),
            index: grid(stride)
                .map(|time| pieces.partition_point(|piece| piece.until <= time) as u32)
                .collect(),
            pieces,
            stride,
        }
    }

    #[inline(always)]
    pub(super) fn at(&self, now: Time, seed: u64) -> f64 {
        let (index, rest) = (now.millis() / self.tick.millis(), now.millis() % self.tick.millis());
        let known = self.values.get(index as usize).filter(|_| rest == 0 && self.is_for(seed));
        known.copied().unwrap_or_else(|| self.original.compute(now, seed))
    }

    /// Counts the leading ticks whose values pass the test `holds`, as far as the table has them. The
    /// values are tested in blocks, since a processor does that much faster.
    #[inline(always)]
    pub(super) fn count_while(
        &self,
        ticks: Ticks,
        seed: u64,
        holds: impl Fn(f64) -> bool,
    ) -> usize {
        const BLOCK: usize = 8;
        let (tick, first, period) =
            (self.tick.millis(), ticks.first.millis(), ticks.period.millis());
        if first % tick != 0 || period % tick != 0 || !self.is_for(seed) {
            return 0;
        }
        let values = self.values.get((first / tick) as usize..).unwrap_or_default();
        let stride = (period / tick) as usize;
        let values = &values[..values.len().min(ticks.count() * stride)];
        let blocks = values.as_chunks::<BLOCK>().0.iter();
        let passed = blocks.take_while(|block| block.iter().fold(true, |all, it| all & holds(*it)));
        let start = passed.count() * BLOCK;
        (start + values[start..].iter().take_while(|it| holds(**it)).count()).div_ceil(stride)
    }

    #[inline]
    pub(super) fn piece(&self, now: Time, seed: u64) -> Piece {
        let first = self
            .index
            .get((now.millis() / self.stride.millis()) as usize)
            .filter(|_| self.is_for(seed));
        let known = first.and_then(|first| {
            self.pieces[*first as usize..].iter().take(MAX_SCAN).find(|piece| piece.until > now)
        });
        known.copied().unwrap_or_else(|| self.original.piece(now, seed))
    }

    pub(super) fn pieces(&self, seed: u64) -> &[Piece] {
        if self.is_for(seed) { &self.pieces } else { &[] }
    }

    fn is_for(&self, seed: u64) -> bool {
        self.seed.is_none_or(|own| own == seed)
    }
}
