//! What a plan's single requests come to.

use super::{Plan, SeriesRef};
use crate::base::{Span, Time, WorkloadId};
use crate::model::serving::FlowSeries;
use crate::model::signal::Signal;

/// The values from which a signal's mean is estimated.
const SAMPLES: i64 = 500;

impl Plan {
    pub(crate) fn has_requests(&self) -> bool {
        self.workloads.values().any(|workload| workload.requests().is_some())
    }

    pub(super) fn has_random_requests(&self) -> bool {
        let mut serving = self.workloads.values().flat_map(|workload| &workload.serves);
        serving.any(|serves| {
            serves.requests.as_ref().is_some_and(|it| it.replay.is_none() || it.is_random())
        })
    }

    /// The bounds of the buckets of every histogram that a source scrapes of this workload.
    pub(crate) fn buckets_of(&self, workload: WorkloadId) -> impl Iterator<Item = f64> {
        let latency = SeriesRef::Flow(workload, FlowSeries::Latency);
        let sources = self.sources.values().filter(move |source| source.reads == latency);
        sources.flat_map(|source| &source.statistic).flat_map(|it| it.bounds().iter().copied())
    }

    /// Each workload that serves single requests, with about how many it will get.
    pub(crate) fn expected_requests(&self) -> Vec<(WorkloadId, f64)> {
        let (mut work, mut expected) = (self.workloads.map(|_| 0.0), Vec::new());
        let members = self.queue_graphs.members.values().flatten().filter(|_| self.has_requests());
        for &id in members {
            let workload = &self.workloads[id];
            let arrivals = workload.serves.iter().flat_map(|serves| &serves.arrivals);
            let amounts = arrivals.map(|arrival| match *arrival {
                SeriesRef::Signal(signal) => self.work_in(&self.signals[signal]),
                SeriesRef::Flow(feeder, FlowSeries::Throughput) => work[feeder],
                _ => 0.0,
            });
            let replay = workload
                .replay()
                .map(|it| it.mean_rate(Time::START..self.end) * self.end.seconds());
            work[id] = amounts.chain(replay).sum();
            expected.extend(workload.requests().map(|_| (id, work[id])));
        }
        expected
    }

    /// The integral of a signal over the run: exact if it has few pieces, and otherwise sampled.
    fn work_in(&self, signal: &Signal) -> f64 {
        let mean = if signal.expected_pieces(self.end) <= SAMPLES.unsigned_abs() {
            signal.mean(Time::START..self.end, self.seed)
        } else {
            // Steps of the golden ratio fall in with no period that the signal may have.
            let shares = (0..SAMPLES).map(|step| (step as f64 * 0.618_033_988_749_895).fract());
            let times =
                shares.map(|share| Time::after(Span::from_millis(self.end.millis()).scaled(share)));
            times.map(|time| signal.at(time, self.seed)).sum::<f64>() / SAMPLES as f64
        };
        mean * self.end.seconds()
    }
}
