//! New requests: a Poisson process, the rows of a file, and those that other workloads pass on.
//!
//! Each has an id from which its draws are keyed. The id does not depend on what became of earlier
//! requests, so two settings meet the same ones.

use std::collections::VecDeque;

use super::settings::Replay;
use super::{NEVER, Nanos, nanos_of, seconds_of};
use crate::base::{Key, Stream};

pub(super) struct Arrivals<'p> {
    /// The time of the next request from any origin.
    pub(super) next_at: Nanos,
    poisson: Poisson,
    replay: Option<Cursor<'p>>,
    /// The times and ids of the requests from other workloads, in order.
    passed_on: VecDeque<(Nanos, u64)>,
    /// The number of requests so far that were not of the Poisson process.
    pub(super) discrete: u64,
}

/// A process of rate 1, whose clock runs as fast as the rate. Request `n` comes when the rate's
/// integral reaches the sum of the first `n` gaps.
struct Poisson {
    gaps: Stream,
    count: u64,
    rate: f64,
    /// The part of the present gap that was left at `since`.
    left: f64,
    since: Nanos,
    next_at: Nanos,
}

/// A position in a file. The id of a request is its row, with the number of its copy above.
struct Cursor<'p> {
    replay: &'p Replay,
    chances: Stream,
    row: usize,
    copy: u64,
    copies: u64,
    next_at: Nanos,
}

const ROW_BITS: u32 = 24;
const _: () = assert!(crate::base::limits::TRACE_ROWS < 1 << ROW_BITS);

/// The row that a replayed request comes from.
pub(super) fn row_of(request: u64) -> usize {
    (request % (1 << ROW_BITS)) as usize
}

impl<'p> Arrivals<'p> {
    pub(super) fn new(replay: Option<&'p Replay>, key: Key, seed: u64) -> Self {
        let gaps = key.and("arrivals").stream(seed);
        let left = gaps.exponential(0);
        let poisson = Poisson { gaps, count: 0, rate: 0.0, left, since: 0, next_at: NEVER };
        let replay = replay.map(|replay| {
            let mut cursor =
                Cursor { replay, chances: gaps, row: 0, copy: 0, copies: 0, next_at: 0 };
            cursor.find_next();
            cursor
        });
        let mut arrivals =
            Self { next_at: NEVER, poisson, replay, passed_on: VecDeque::new(), discrete: 0 };
        arrivals.find_next();
        arrivals
    }

    pub(super) fn rate(&self) -> f64 {
        self.poisson.rate
    }

    pub(super) fn set_rate(&mut self, now: Nanos, rate: f64) {
        let poisson = &mut self.poisson;
        poisson.left = (poisson.left - poisson.rate * seconds_of(now - poisson.since)).max(0.0);
        (poisson.rate, poisson.since) = (rate, now);
        poisson.find_next();
        self.find_next();
    }

    pub(super) fn pass_on(&mut self, requests: impl Iterator<Item = (Nanos, u64)>) {
        self.passed_on.extend(requests);
        self.passed_on.make_contiguous().sort();
        self.find_next();
    }

    /// Takes the request that comes at `next_at`, and returns its id.
    #[inline]
    pub(super) fn take(&mut self) -> u64 {
        let request = if self.poisson.next_at == self.next_at {
            self.poisson.take()
        } else {
            self.discrete += 1;
            match &mut self.replay {
                Some(cursor) => cursor.take(),
                None => self.passed_on.pop_front().expect("some origin has the next request").1,
            }
        };
        self.find_next();
        request
    }

    #[inline]
    fn find_next(&mut self) {
        let discrete = match &self.replay {
            Some(cursor) => cursor.next_at,
            None => self.passed_on.front().map_or(NEVER, |(time, _)| *time),
        };
        self.next_at = self.poisson.next_at.min(discrete);
    }
}

impl Poisson {
    #[inline]
    fn take(&mut self) -> u64 {
        self.count += 1;
        (self.left, self.since) = (self.gaps.exponential(self.count), self.next_at);
        self.find_next();
        self.count
    }

    #[inline]
    fn find_next(&mut self) {
        self.next_at =
            if self.rate > 0.0 { self.since + nanos_of(self.left / self.rate) } else { NEVER };
    }
}

impl Cursor<'_> {
    fn take(&mut self) -> u64 {
        let request = self.row as u64 | self.copy << ROW_BITS;
        self.copy += 1;
        if self.copy == self.copies {
            (self.row, self.copy) = (self.row + 1, 0);
        }
        self.find_next();
        request
    }

    /// Under more load, a row's copies are spread over the time until the next row. Under less,
    /// some rows are passed over.
    fn find_next(&mut self) {
        let Replay { rows, copies } = self.replay;
        self.next_at = NEVER;
        while let Some(row) = rows.get(self.row) {
            self.copies = (copies + self.chances.uniform(self.row as u64)) as u64;
            if self.copies > 0 {
                let gap = rows.get(self.row + 1).map_or(0, |next| next.time - row.time);
                let share = self.copy as f64 / self.copies as f64;
                self.next_at = row.time + (gap as f64 * share) as Nanos;
                return;
            }
            self.row += 1;
        }
    }
}
