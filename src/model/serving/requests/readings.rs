//! What sources, series and scores read of the requests.

use super::meter::{Levels, SECOND};
use super::{NEVER, Nanos, Requests, Try, nanos_of, seconds_of};
use crate::model::serving::phase::Counted;
use crate::model::serving::{FlowSeries, Phase, QueueStats, RequestStats, Totals, pods_needed};

impl Requests<'_> {
    /// The end of the second under way, in seconds.
    pub(crate) fn next_tick(&self) -> f64 {
        (self.meter.second / SECOND + 1) as f64
    }

    /// Ends the second, and with it maybe a window, if that is due.
    pub(crate) fn tick(&mut self) {
        if self.now >= self.meter.second + SECOND {
            self.end_second();
            if self.meter.is_window_over() {
                self.end_window();
            }
        }
    }

    /// Ends the run. Its last millisecond is a phase of its own, which has the final levels.
    pub(crate) fn close(&mut self) {
        if self.now > self.meter.second {
            self.end_second();
        }
        if self.meter.has_window_begun() {
            self.end_window();
        }
        let Levels { backlog, in_flight, .. } = self.levels();
        if let Some(last) = self.meter.finished.pop() {
            let start = last.start.max(last.end - 0.001);
            self.meter.finished.extend((last.start < start).then(|| last.ended_at(start)));
            self.meter.finished.push(Phase { start, backlog, in_flight, ..last });
        }
    }

    /// The seconds of the windows that have ended since the last call.
    pub(crate) fn take_phases(&mut self) -> impl Iterator<Item = Phase> {
        self.meter.finished.drain(..)
    }

    /// A level as it is now, or a rate or a latency as it was in the last window. Before the first,
    /// the pods are taken to have kept up as far as they can.
    pub(in super::super) fn value(&self, series: FlowSeries) -> f64 {
        let Levels { backlog, in_flight, utilization } = self.levels();
        let window = self.meter.last_window.unwrap_or_else(|| {
            let (arrivals, capacity) =
                (self.arrivals.rate(), f64::from(self.census.ready) * self.queue.per_pod);
            Phase { arrivals, throughput: arrivals.min(capacity), ..Phase::default() }
        });
        let counted = Some(Counted { utilization, ..window.counted.unwrap_or_default() });
        let wait = if series == FlowSeries::Wait { seconds_of(self.oldest_wait()) } else { 0.0 };
        Phase { backlog, in_flight, wait, counted, ..window }.line(series).0
    }

    pub(in super::super) fn in_last_second(&self, series: FlowSeries) -> f64 {
        let (finished, dropped) = self.meter.last_second;
        if series == FlowSeries::Drops { dropped } else { finished }
    }

    /// The tries that were sent and that finished, and the requests that were dropped.
    pub(in super::super) fn totals(&self) -> Totals {
        let counters = self.meter.counters;
        let [arrived, served, dropped] =
            [counters.sent, counters.finished, counters.dropped].map(|count| count as f64);
        Totals { arrived, served, dropped }
    }

    /// The count so far of `Retries` or `Kills`.
    pub(crate) fn count(&self, series: FlowSeries) -> f64 {
        let counters = self.meter.counters;
        (if series == FlowSeries::Kills {
            counters.killed
        } else {
            counters.sent - counters.arrived
        }) as f64
    }

    /// The seconds from sending to finishing, over all finished tries.
    pub(crate) fn total_latency(&self) -> f64 {
        self.meter.counters.latency as f64 / 1e9
    }

    /// The tries that finished within `bound`, which is one of those that the requests were given.
    pub(crate) fn finished_within(&self, bound: f64) -> f64 {
        let buckets = self.meter.buckets.iter().take_while(|(other, _)| *other <= nanos_of(bound));
        buckets.map(|(_, count)| count).sum::<u64>() as f64
    }

    /// Restarts the statistics. Requests that are still open count as if they had just arrived.
    pub(in super::super) fn forget_warmup(&mut self) {
        self.measure_elasticity();
        let meter = &mut self.meter;
        meter.at_warmup = meter.counters;
        (meter.waits, meter.latencies, meter.elasticity, meter.overdue) = Default::default();
    }

    /// Closes the statistics. What is still open counts with its wait and its latency so far.
    pub(in super::super) fn into_stats(mut self) -> QueueStats {
        self.measure_elasticity();
        let mut waits = std::mem::take(&mut self.meter.waits);
        let mut latencies = std::mem::take(&mut self.meter.latencies);
        self.waiting_tries().for_each(|it| waits.add_one(seconds_of(self.now - it.queued)));
        let held = self.waiting_tries().chain(self.in_service.tries());
        let mut unanswered = 0;
        for open in held.filter(|it| self.clients.awaits(it)).chain(self.clients.backing_off()) {
            latencies.add_one(seconds_of(self.now - open.arrived));
            unanswered += 1;
        }
        let (all, before) = (self.meter.counters, self.meter.at_warmup);
        let (served, dropped) = (all.answered - before.answered, all.dropped - before.dropped);
        let arrived = all.arrived - before.answered - before.dropped;
        let requests = RequestStats {
            latencies,
            retried: (all.sent - all.arrived) - (before.sent - before.arrived),
            killed: all.killed - before.killed,
            redelivered: all.redelivered - before.redelivered,
            abandoned: all.finished - before.finished - served,
            unanswered,
            overdue: self.meter.overdue,
        };
        let totals =
            Totals { arrived: arrived as f64, served: served as f64, dropped: dropped as f64 };
        QueueStats::of_requests(totals, waits, self.meter.elasticity, requests)
    }

    pub(super) fn sample_levels(&mut self) {
        self.meter.levels = Some(self.levels());
    }

    /// Compares the ready pods with those that the load needs, up to now. Retries are no load.
    pub(super) fn measure_elasticity(&mut self) {
        let needed = pods_needed(self.arrivals.rate() + self.meter.discrete.1, self.queue.per_pod);
        let since = std::mem::replace(&mut self.meter.elasticity_since, self.now);
        self.meter.elasticity.add(self.census.ready, needed, seconds_of(self.now - since));
    }

    fn end_second(&mut self) {
        let oldest_wait = if self.meter.is_watched { self.oldest_wait() } else { 0 };
        self.meter.end_second(self.now, oldest_wait);
    }

    fn end_window(&mut self) {
        self.measure_elasticity();
        let oldest_wait = (self.waiting + self.in_service.len() > 0).then(|| self.oldest_wait());
        self.meter.end_window(self.arrivals.discrete, oldest_wait);
    }

    fn levels(&self) -> Levels {
        let slots = f64::from(self.census.ready) * f64::from(self.settings.concurrency);
        Levels {
            backlog: self.waiting as f64,
            in_flight: self.in_service.len() as f64,
            utilization: self.census.busy_on_ready as f64 / slots.max(1.0),
        }
    }

    fn oldest_wait(&self) -> Nanos {
        let oldest = match self.balancer {
            _ if self.waiting == 0 => return 0,
            None => self.shared.oldest(),
            Some(_) => {
                let firsts = self.pods.iter().filter_map(|(_, pod)| pod.queue.front());
                firsts.map(|first| first.queued).min().unwrap_or(NEVER)
            }
        };
        self.now - oldest
    }

    fn waiting_tries(&self) -> impl Iterator<Item = &Try> {
        self.shared.tries().chain(self.pods.iter().flat_map(|(_, pod)| &pod.queue))
    }
}
