//! Choices read off a list of numbers, so that proptest can shrink a whole world by lowering them.

use std::ops::RangeInclusive;

/// A roll of 0 gives the first option, so the plainest one goes first.
pub(super) struct Dice(std::vec::IntoIter<u16>);

impl Dice {
    /// More than the largest world takes.
    pub(super) const ROLLS: usize = 700;

    pub(super) fn new(rolls: Vec<u16>) -> Self {
        Self(rolls.into_iter())
    }

    pub(super) fn within(&mut self, range: RangeInclusive<u32>) -> u32 {
        let roll = u32::from(self.0.next().expect("there are enough rolls"));
        range.start() + ((roll * (range.end() - range.start() + 1)) >> u16::BITS)
    }

    pub(super) fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.within(0..=options.len() as u32 - 1) as usize].clone()
    }

    pub(super) fn one_in(&mut self, cases: u32) -> bool {
        self.within(1..=cases) == cases
    }

    pub(super) fn maybe<T>(&mut self, cases: u32, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.one_in(cases).then(|| make(self))
    }

    /// Most are multiples of 15, which tie with each other and with the controllers' ticks.
    pub(super) fn seconds(&mut self, range: RangeInclusive<u32>) -> u32 {
        let seconds = self.within(range.clone());
        if self.one_in(3) { seconds } else { (seconds / 15 * 15).max(*range.start()) }
    }
}
