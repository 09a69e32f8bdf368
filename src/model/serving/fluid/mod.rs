//! A queue that treats work as a fluid, and serves it first in, first out.
//!
//! While arrivals and capacity are constant, every quantity changes linearly. So the queue is a
//! chain of [`Phase`]s whose ends are solved for, and reading a phase changes nothing.

mod jobs;

use std::collections::VecDeque;

pub(crate) use jobs::Assignment;

use super::{FlowSeries, Phase, QueueStats, Settings, Totals};
use crate::base::Span;

/// A margin in seconds: above the rounding error of any time in a run, far below the clock's step.
const SLACK: f64 = 1e-7;
/// The number of waiting batches above which those that are brief beside the wait are joined.
const MANY_BATCHES: usize = 1 << 16;

/// The work that arrived at one rate and is still waiting.
#[derive(Clone, Copy, Debug)]
struct Batch {
    from: f64,
    /// The end of the batch's arrivals, which is infinite while they go on.
    until: f64,
    rate: f64,
}

impl Batch {
    fn work(&self) -> f64 {
        self.rate * (self.until - self.from)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Fluid {
    settings: Settings,
    timeout: f64,
    /// The waiting batches, oldest first.
    waiting: VecDeque<Batch>,
    phase: Phase,
    /// Whether the phase ends because the oldest batch is used up.
    exhausts_batch: bool,
    paused_until: f64,
    stats: QueueStats,
    running_jobs: jobs::RunningJobs,
}

impl Fluid {
    pub(crate) fn new(settings: Settings) -> Self {
        Self {
            settings,
            timeout: settings.timeout.map_or(f64::INFINITY, Span::seconds),
            waiting: VecDeque::new(),
            phase: Phase { end: f64::INFINITY, per_pod: settings.per_pod, ..Phase::default() },
            exhausts_batch: false,
            paused_until: 0.0,
            stats: QueueStats::default(),
            running_jobs: jobs::RunningJobs::default(),
        }
    }

    /// The phase under way. It ends early if arrivals or pods change.
    pub(crate) fn phase(&self) -> &Phase {
        &self.phase
    }

    pub(crate) fn ready(&self) -> u32 {
        self.phase.ready
    }

    /// The totals of all work up to `now`, which lies within the phase.
    #[inline]
    pub(crate) fn totals(&self, now: f64) -> Totals {
        let totals = self.stats.totals.after(&self.phase, now);
        Totals { served: totals.served + self.done_by_jobs(now), ..totals }
    }

    /// Ends the phase at `now`, which lies within it, and begins the next with these inputs.
    #[inline]
    pub(crate) fn begin_phase(&mut self, now: f64, arrivals: f64, ready: u32) {
        self.stats.add(&self.phase, now);
        let backlog = self.phase.at(FlowSeries::Backlog, now);
        self.remove_served_work(now);
        if ready != self.phase.ready && now > 0.0 {
            self.paused_until = now + self.settings.resize_pause.seconds();
        }
        let is_paused = now < self.paused_until;
        let capacity = self.capacity(if is_paused { 0 } else { ready });
        let end = if is_paused { self.paused_until } else { f64::INFINITY };
        let backlog = if self.waiting.is_empty() { 0.0 } else { backlog };
        self.phase = Phase {
            start: now,
            end,
            arrivals,
            throughput: arrivals,
            drops: 0.0,
            backlog,
            wait: 0.0,
            wait_slope: 0.0,
            ready,
            ..self.phase
        };
        self.exhausts_batch = false;
        if !self.waiting.is_empty() || arrivals > capacity {
            self.admit(now, arrivals);
            self.serve_oldest(now, capacity);
        }
    }

    /// The most arrivals that the pods keep up with, if the queue is idle: no work waits, and only
    /// new arrivals or pods can end the phase.
    #[inline]
    pub(crate) fn idle_capacity(&self) -> Option<f64> {
        let Phase { backlog, end, ready, .. } = self.phase;
        let is_idle = self.waiting.is_empty() && backlog == 0.0 && end == f64::INFINITY;
        is_idle.then(|| self.capacity(ready))
    }

    /// Does what [`Self::begin_phase`] would, for an idle queue that keeps up with `arrivals`.
    #[inline]
    pub(crate) fn begin_idle_phase(&mut self, now: f64, arrivals: f64) {
        self.stats.add_without_wait(&self.phase, now);
        (self.phase.start, self.phase.arrivals, self.phase.throughput) = (now, arrivals, arrivals);
    }

    /// Restarts the statistics as a phase begins, counting the backlog as if it had just arrived.
    pub(crate) fn forget_warmup(&mut self) {
        self.stats.restart(self.phase.backlog);
    }

    /// Closes the statistics as a last phase begins. Work that still waits counts with its wait so far.
    pub(crate) fn into_stats(mut self) -> QueueStats {
        let now = self.phase.start;
        for batch in &self.waiting {
            let until = batch.until.min(now);
            self.stats.waits.add(now - until, now - batch.from, batch.rate * (until - batch.from));
        }
        self.stats
    }

    /// The work that this many pods can do in a second.
    #[inline]
    fn capacity(&self, pods: u32) -> f64 {
        f64::from(pods.min(self.settings.partitions.unwrap_or(u32::MAX))) * self.settings.per_pod
    }

    fn remove_served_work(&mut self, now: f64) {
        let Some(oldest) = self.waiting.front_mut() else { return };
        oldest.from = now - self.phase.at(FlowSeries::Wait, now);
        if (self.exhausts_batch && now >= self.phase.end) || oldest.from >= oldest.until.min(now) {
            self.waiting.pop_front();
        }
    }

    fn admit(&mut self, now: f64, rate: f64) {
        if let Some(newest) = self.waiting.back_mut().filter(|newest| newest.until == f64::INFINITY)
        {
            if newest.rate == rate {
                return;
            }
            newest.until = now;
            self.waiting.pop_back_if(|newest| newest.from >= now);
            self.join_brief_batches(now);
        }
        if rate > 0.0 {
            self.waiting.push_back(Batch { from: now, until: f64::INFINITY, rate });
        }
    }

    /// Keeps memory small under a backlog that never clears.
    fn join_brief_batches(&mut self, now: f64) {
        let count = self.waiting.len();
        if count > MANY_BATCHES {
            let (earlier, later) = (self.waiting[count - 2], self.waiting[count - 1]);
            if (now - earlier.from) * MANY_BATCHES as f64 <= 4.0 * (now - self.waiting[0].from) {
                let work = earlier.work() + later.work();
                self.waiting.pop_back();
                self.waiting[count - 2] = Batch {
                    from: earlier.from,
                    until: later.until,
                    rate: work / (later.until - earlier.from),
                };
            }
        }
    }

    fn serve_oldest(&mut self, now: f64, capacity: f64) {
        let (Some(oldest), phase) = (self.waiting.front(), &mut self.phase) else { return };
        (phase.throughput, phase.wait) = (capacity, (now - oldest.from).min(self.timeout));
        // The pace is how many seconds of arrivals leave the queue in one second.
        let mut pace = capacity / oldest.rate;
        if pace < 1.0 && phase.wait >= self.timeout - SLACK {
            (pace, phase.wait, phase.drops) = (1.0, self.timeout, oldest.rate - capacity);
        }
        phase.wait_slope = 1.0 - pace;
        let exhausted = if oldest.until < f64::INFINITY {
            (oldest.until - oldest.from) / pace
        } else if pace > 1.0 {
            phase.wait / (pace - 1.0)
        } else {
            f64::INFINITY
        };
        let expires =
            if pace < 1.0 { (self.timeout - phase.wait) / phase.wait_slope } else { f64::INFINITY };
        phase.end = phase.end.min(now + exhausted.min(expires));
        self.exhausts_batch = now + exhausted <= phase.end;
    }
}
