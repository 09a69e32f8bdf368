//! New requests: a Poisson process, the rows of a file, and those that other workloads pass on.
//!
//! Each has an id from which its draws are keyed. The id does not depend on what became of earlier
//! requests, so two settings meet the same ones.

use std::collections::VecDeque;

use super::settings::{Replay, Settings};
use super::{NEVER, Nanos, nanos_of, seconds_of};
use crate::base::{Key, Stream};

/// The requests that a Poisson process draws at once. A processor overlaps the arithmetic of a
/// batch, where for one request it would wait for each logarithm.
const BATCH: usize = 64;

#[derive(Clone, Copy, Default)]
pub(super) struct Request {
    pub(super) id: u64,
    /// The service time of each of its tries.
    pub(super) service: Nanos,
}

pub(super) struct Arrivals<'p> {
    service_times: ServiceTimes<'p>,
    /// The time of the next request from any origin.
    pub(super) next_at: Nanos,
    poisson: Poisson,
    replay: Option<Cursor<'p>>,
    /// The times and ids of the requests from other workloads, in order.
    passed_on: VecDeque<(Nanos, u64)>,
    /// The number of requests so far that were not of the Poisson process.
    pub(super) discrete: u64,
}

#[derive(Clone, Copy)]
struct ServiceTimes<'p> {
    settings: &'p Settings,
    draws: Stream,
}

/// A process of rate 1, whose clock runs as fast as the rate. Request `n` comes when the rate's
/// integral reaches the sum of the first `n` gaps.
struct Poisson {
    gaps: Stream,
    count: u64,
    /// The requests of the present batch, each with the gap after it.
    batch: [(Request, f64); BATCH],
    rate: f64,
    /// The nanoseconds that a gap of 1 takes at this rate.
    pace: f64,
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

impl<'p> Arrivals<'p> {
    pub(super) fn new(settings: &'p Settings, key: Key, seed: u64) -> Self {
        let gaps = key.and("arrivals").stream(seed);
        let left = gaps.exponential(0);
        let poisson = Poisson {
            gaps,
            count: 0,
            batch: [Default::default(); BATCH],
            rate: 0.0,
            pace: f64::INFINITY,
            left,
            since: 0,
            next_at: NEVER,
        };
        let service_times = ServiceTimes { settings, draws: key.and("service").stream(seed) };
        let replay = settings.replay.as_ref().map(|replay| {
            let mut cursor =
                Cursor { replay, chances: gaps, row: 0, copy: 0, copies: 0, next_at: 0 };
            cursor.find_next();
            cursor
        });
        let mut arrivals = Self {
            service_times,
            next_at: NEVER,
            poisson,
            replay,
            passed_on: VecDeque::new(),
            discrete: 0,
        };
        arrivals.find_next();
        arrivals
    }

    pub(super) fn rate(&self) -> f64 {
        self.poisson.rate
    }

    pub(super) fn set_rate(&mut self, now: Nanos, rate: f64) {
        let poisson = &mut self.poisson;
        poisson.left = (poisson.left - poisson.rate * seconds_of(now - poisson.since)).max(0.0);
        (poisson.rate, poisson.pace, poisson.since) = (rate, 1e9 / rate, now);
        poisson.find_next();
        self.find_next();
    }

    pub(super) fn pass_on(&mut self, requests: impl Iterator<Item = (Nanos, u64)>) {
        self.passed_on.extend(requests);
        self.passed_on.make_contiguous().sort();
        self.find_next();
    }

    /// Takes the request that comes at `next_at`.
    #[inline]
    pub(super) fn take(&mut self) -> Request {
        let request = if self.poisson.next_at == self.next_at {
            self.poisson.take(self.service_times)
        } else {
            self.discrete += 1;
            let (id, own) = match &mut self.replay {
                Some(cursor) => cursor.take(),
                None => (self.passed_on.pop_front().expect("some origin has one").1, None),
            };
            self.service_times.request(id, own)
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

impl ServiceTimes<'_> {
    /// The request with this id, and its `own` service time in seconds if it has one.
    #[inline(always)]
    fn request(self, id: u64, own: Option<f64>) -> Request {
        let seconds = match (own, &self.settings.service_time) {
            (Some(seconds), _) => seconds,
            (None, Some(distribution)) => distribution.draw(self.draws, id),
            (None, None) => unreachable!("a request without its own service time can draw one"),
        };
        Request { id, service: nanos_of(seconds * self.settings.slowness) }
    }
}

impl Poisson {
    #[inline]
    fn take(&mut self, service_times: ServiceTimes) -> Request {
        let position = self.count as usize % BATCH;
        if position == 0 {
            self.draw_batch(service_times);
        }
        let (request, gap) = self.batch[position];
        (self.count, self.left, self.since) = (self.count + 1, gap, self.next_at);
        self.find_next();
        request
    }

    #[inline(never)]
    fn draw_batch(&mut self, service_times: ServiceTimes) {
        for (id, drawn) in (self.count + 1..).zip(&mut self.batch) {
            *drawn = (service_times.request(id, None), self.gaps.exponential(id));
        }
    }

    #[inline]
    fn find_next(&mut self) {
        let gap = ((self.left * self.pace) as Nanos).min(NEVER);
        self.next_at = if self.rate > 0.0 { self.since + gap } else { NEVER };
    }
}

impl Cursor<'_> {
    /// The next request's id, and its own service time.
    fn take(&mut self) -> (u64, Option<f64>) {
        let request = (self.row as u64 | self.copy << ROW_BITS, self.replay.rows[self.row].service);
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
