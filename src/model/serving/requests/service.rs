//! The tries that hold a slot of a pod, in the order in which they finish.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use slab::Slab;

use super::{NEVER, Nanos, PodIndex, Try};

#[derive(Default)]
pub(super) struct InService {
    tries: Slab<(Try, PodIndex)>,
    finishes: BinaryHeap<Reverse<Finish>>,
}

/// The end of a try, above its index among the tries. One number compares without a branch, and the
/// heap's branches are those that a processor guesses worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Finish(i128);

impl Finish {
    #[inline]
    fn new(time: Nanos, index: usize) -> Self {
        Self(i128::from(time) << u64::BITS | index as i128)
    }

    #[inline]
    fn time(self) -> Nanos {
        (self.0 >> u64::BITS) as Nanos
    }

    #[inline]
    fn index(self) -> usize {
        self.0 as u64 as usize
    }
}

impl InService {
    pub(super) fn len(&self) -> usize {
        self.finishes.len()
    }

    pub(super) fn tries(&self) -> impl Iterator<Item = &Try> {
        self.tries.iter().map(|(_, (held, _))| held)
    }

    #[inline]
    pub(super) fn next_finish(&self) -> Nanos {
        self.finishes.peek().map_or(NEVER, |Reverse(finish)| finish.time())
    }

    #[inline]
    pub(super) fn start(&mut self, started: Try, pod: PodIndex, end: Nanos) {
        self.finishes.push(Reverse(Finish::new(end, self.tries.insert((started, pod)))));
    }

    /// Takes out the try that finishes next.
    #[inline]
    pub(super) fn finish(&mut self) -> (Try, PodIndex) {
        let Reverse(finish) = self.finishes.pop().expect("a try is due");
        self.tries.remove(finish.index())
    }

    /// Takes out the tries of the pods that are killed.
    pub(super) fn cut_off(&mut self, is_killed: impl Fn(PodIndex) -> bool) -> Vec<Try> {
        let mut cut_off = Vec::new();
        self.finishes.retain(|Reverse(finish)| {
            let is_lost = is_killed(self.tries[finish.index()].1);
            cut_off.extend(is_lost.then(|| self.tries.remove(finish.index()).0));
            !is_lost
        });
        cut_off
    }
}
