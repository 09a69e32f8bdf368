//! Counting requests: for the scores, for the sources, and second by second for the series.

use super::percentiles::Latencies;
use super::{Nanos, WINDOW, nanos_in, seconds_of};
use crate::model::serving::phase::Counted;
use crate::model::serving::waits::Waits;
use crate::model::serving::{Elasticity, Overdue, Phase};

pub(super) const SECOND: Nanos = 1_000_000_000;

/// Counts since t=0.
#[derive(Clone, Copy, Default)]
pub(super) struct Counters {
    /// Requests.
    pub(super) arrived: u64,
    pub(super) answered: u64,
    pub(super) dropped: u64,
    /// Tries.
    pub(super) sent: u64,
    pub(super) finished: u64,
    pub(super) killed: u64,
    pub(super) redelivered: u64,
    /// The nanoseconds from sending to finishing, over all finished tries.
    pub(super) latency: i128,
}

/// What the queue holds at one instant.
#[derive(Clone, Copy, Default)]
pub(super) struct Levels {
    pub(super) backlog: f64,
    pub(super) in_flight: f64,
    pub(super) utilization: f64,
}

#[derive(Default)]
pub(super) struct Meter {
    pub(super) counters: Counters,
    /// The counters when the warm-up ended, when the second began, and when the window began.
    pub(super) at_warmup: Counters,
    at_second: Counters,
    at_window: Counters,
    /// The start of the second under way.
    pub(super) second: Nanos,
    window: Nanos,
    /// The tries that finished and the requests that were dropped in the last second.
    pub(super) last_second: (f64, f64),
    /// The means and the percentiles of the last window, once there is one.
    pub(super) last_window: Option<Phase>,
    pub(super) waits: Waits,
    pub(super) latencies: Waits,
    recent_latencies: Latencies,
    /// The longest wait that ended in this second.
    longest_wait: Nanos,
    /// The bounds of the histograms' buckets, in order, and the tries that fell into each.
    pub(super) buckets: Vec<(Nanos, u64)>,
    pub(super) overdue: Option<Overdue>,
    pub(super) elasticity: Elasticity,
    pub(super) elasticity_since: Nanos,
    /// The arrivals that are not of the Poisson process: their count when the window began, and
    /// their rate in the last window.
    pub(super) discrete: (u64, f64),
    pub(super) is_watched: bool,
    /// The levels at the start of this second, once they are taken.
    pub(super) levels: Option<Levels>,
    /// The seconds of the window under way, which still lack its means.
    seconds: Vec<Phase>,
    /// The seconds that the observer has yet to get.
    pub(super) finished: Vec<Phase>,
}

impl Meter {
    pub(super) fn new(mut bounds: Vec<Nanos>, is_watched: bool) -> Self {
        bounds.sort();
        bounds.dedup();
        let buckets = bounds.into_iter().map(|bound| (bound, 0)).collect();
        Self { buckets, is_watched, ..Self::default() }
    }

    #[inline(always)]
    pub(super) fn end_stay(&mut self, wait: Nanos) {
        if wait == 0 {
            return self.waits.add_without_wait(1.0);
        }
        self.waits.add_one(seconds_of(wait));
        self.longest_wait = self.longest_wait.max(wait);
    }

    #[inline]
    pub(super) fn finish(&mut self, since_sent: Nanos) {
        self.counters.finished += 1;
        self.counters.latency += i128::from(since_sent);
        if let Some((_, count)) = self.buckets.iter_mut().find(|(bound, _)| since_sent <= *bound) {
            *count += 1;
        }
    }

    #[inline]
    pub(super) fn end_request(&mut self, latency: Nanos) {
        self.latencies.add_one(seconds_of(latency));
        self.recent_latencies.add(latency);
    }

    /// The time at which the levels are to be taken: just after all that happens as a second starts.
    pub(super) fn levels_are_due(&self) -> Option<Nanos> {
        (self.is_watched && self.levels.is_none()).then_some(self.second + 1)
    }

    /// Ends the second at `now`, when the oldest try has waited for `oldest_wait`.
    pub(super) fn end_second(&mut self, now: Nanos, oldest_wait: Nanos) {
        let (before, counters) = (self.at_second, self.counters);
        let rate = |count: u64| count as f64 / seconds_of(now - self.second);
        let drops = rate(counters.dropped - before.dropped);
        self.last_second = (rate(counters.finished - before.finished), drops);
        if let Some(Levels { backlog, in_flight, utilization }) = self.levels.take() {
            let kills = rate(counters.killed - before.killed);
            self.seconds.push(Phase {
                start: seconds_of(self.second),
                end: seconds_of(now),
                drops,
                backlog,
                wait: seconds_of(self.longest_wait.max(oldest_wait)),
                in_flight,
                counted: Some(Counted { utilization, kills, ..Counted::default() }),
                ..Phase::default()
            });
        }
        (self.second, self.at_second, self.longest_wait) = (now, counters, 0);
    }

    pub(super) fn has_window_begun(&self) -> bool {
        self.second > self.window
    }

    pub(super) fn is_window_over(&self) -> bool {
        self.second - self.window >= nanos_in(WINDOW)
    }

    /// Ends the window with the last second. `discrete` is the count of such arrivals by now, and
    /// `oldest_wait` is `None` if no try is open.
    pub(super) fn end_window(&mut self, discrete: u64, oldest_wait: Option<Nanos>) {
        let (before, counters) = (self.at_window, self.counters);
        let rate = |count: u64| count as f64 / seconds_of(self.second - self.window);
        let (sent, finished) = (counters.sent - before.sent, counters.finished - before.finished);
        // While tries are open and none ends, the last latencies stand, or grow with the wait.
        let last = self.last_window.and_then(|last| last.counted).unwrap_or_default().latencies;
        let mut latencies =
            oldest_wait.map_or([0.0; 4], |wait| last.map(|it| it.max(seconds_of(wait))));
        if finished > 0 {
            latencies[0] = (counters.latency - before.latency) as f64 / 1e9 / finished as f64;
        }
        if let Some(percentiles) = self.recent_latencies.take([50, 95, 99]) {
            latencies[1..].copy_from_slice(&percentiles);
        }
        let retries = rate(sent - (counters.arrived - before.arrived));
        let kills = rate(counters.killed - before.killed);
        let window = Phase {
            arrivals: rate(sent),
            throughput: rate(finished),
            drops: rate(counters.dropped - before.dropped),
            counted: Some(Counted { retries, kills, latencies, utilization: 0.0 }),
            ..Phase::default()
        };
        self.finished.extend(self.seconds.drain(..).map(|second| Phase {
            arrivals: window.arrivals,
            throughput: window.throughput,
            counted: second.counted.map(|counted| Counted { retries, latencies, ..counted }),
            ..second
        }));
        self.discrete = (discrete, rate(discrete - self.discrete.0));
        (self.window, self.at_window, self.last_window) = (self.second, counters, Some(window));
    }
}
