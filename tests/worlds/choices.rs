//! Choices read off a list of numbers, so that proptest can shrink a whole world by lowering them.

use std::cell::RefCell;
use std::fmt::Debug;
use std::ops::RangeInclusive;

use proptest::collection::vec;
use proptest::prelude::*;

/// The length of the list, which is more than the largest world takes.
const NUMBERS: usize = 1_400;

/// A source of choices. A 0 gives the first option, so the plainest one goes first.
pub(crate) struct Choices(RefCell<std::vec::IntoIter<u16>>);

/// The strategy whose values `draw` makes.
pub(crate) fn drawn<T: Debug>(draw: impl Fn(&Choices) -> T) -> impl Strategy<Value = T> {
    vec(any::<u16>(), NUMBERS).prop_map(move |numbers| draw(&Choices(numbers.into_iter().into())))
}

impl Choices {
    pub(crate) fn within(&self, range: RangeInclusive<u32>) -> u32 {
        let number = u32::from(self.0.borrow_mut().next().expect("there are enough numbers"));
        range.start() + ((number * (range.end() - range.start() + 1)) >> u16::BITS)
    }

    pub(crate) fn pick<T: Clone>(&self, options: &[T]) -> T {
        options[self.within(0..=options.len() as u32 - 1) as usize].clone()
    }

    pub(crate) fn one_in(&self, cases: u32) -> bool {
        self.within(1..=cases) == cases
    }

    pub(crate) fn several<T, C: FromIterator<T>>(
        &self,
        count: RangeInclusive<u32>,
        mut draw: impl FnMut() -> T,
    ) -> C {
        (0..self.within(count)).map(|_| draw()).collect()
    }

    /// A time, most often a multiple of 15, which ties with others and with the controllers' ticks.
    pub(crate) fn seconds(&self, range: RangeInclusive<u32>) -> u32 {
        let seconds = self.within(range.clone());
        if self.one_in(3) { seconds } else { (seconds / 15 * 15).max(*range.start()) }
    }

    /// A count of pods, which may be above every maximum.
    pub(crate) fn replicas(&self) -> u32 {
        if self.within(0..=7) == 0 { 0 } else { self.within(1..=self.pick(&[8, 16, 40])) }
    }
}
