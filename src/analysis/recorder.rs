//! The observer that keeps what reports need.

use super::journal::Journal;
use super::quirks::Quirks;
use super::record::{GaugeHistory, WorkloadHistory};
use super::series::Series;
use super::sighting::{self, Sighting};
use crate::limits;
use crate::sim::{Notice, Observer, Plan, Step, Verdict};
use crate::units::{AutoscalerId, FaultId, GaugeId, SourceId, Span, Table, Time, WorkloadId};

/// A logged decision takes about the memory of this many points of a series.
const ROWS_PER_DECISION: usize = 16;

pub(super) struct Recorder<'p> {
    plan: &'p Plan,
    pub(super) workloads: Table<WorkloadId, WorkloadHistory>,
    pub(super) gauges: Table<GaugeId, GaugeHistory>,
    pub(super) faults: Table<FaultId, Series>,
    pub(super) source_faults: Table<SourceId, Series>,
    pub(super) journal: Journal,
    pub(super) quirks: Quirks<'p>,
    watches: Table<AutoscalerId, Watch>,
    sampling_interval: Span,
    points: usize,
    sightings: Vec<Sighting>,
}

/// Decides which of an autoscaler's reads go into its `seen` series.
#[derive(Clone, Copy, Default)]
struct Watch {
    /// While the HPA reads, its reads are the ones that scale. At zero, only the polls read.
    hpa_is_reading: bool,
    next_sample: Time,
}

impl<'p> Recorder<'p> {
    pub(super) fn new(plan: &'p Plan, sampling_interval: Span) -> Self {
        let zero = Series::new;
        Self {
            plan,
            workloads: plan.workloads.map(|_| WorkloadHistory {
                desired: zero(),
                ready: zero(),
                pods: zero(),
                pending: zero(),
                fallback: zero(),
                wanted: zero(),
            }),
            gauges: plan.gauges.map(|_| GaugeHistory { seen: zero(), readable: zero() }),
            faults: plan.faults.map(|_| zero()),
            source_faults: plan.sources.map(|_| zero()),
            journal: Journal::new(plan),
            quirks: Quirks::new(plan),
            watches: plan.autoscalers.map(|_| Watch::default()),
            sampling_interval,
            points: 0,
            sightings: Vec::new(),
        }
    }

    fn step(&mut self, now: Time, step: &Step) {
        let workload = self.plan.autoscalers[step.autoscaler].workload;
        sighting::collect(step, &mut self.sightings);
        self.journal.step(now, workload, step, &self.sightings);
        self.quirks.step(now, step, &self.sightings);
        let watch = &mut self.watches[step.autoscaler];
        if let Verdict::Sync(decision) = step.verdict {
            watch.hpa_is_reading = !step.metrics.is_empty();
            if let Some(wanted) = decision.wanted {
                put(&mut self.workloads[workload].wanted, now, wanted.replicas, &mut self.points);
            }
        } else if watch.hpa_is_reading {
            return;
        }
        let (from, to) = step.verdict.counts();
        let is_due = now >= watch.next_sample || from != to;
        if is_due {
            watch.next_sample = now + self.sampling_interval;
        }
        for sighting in &self.sightings {
            let history = &mut self.gauges[sighting.gauge];
            let has_returned =
                put(&mut history.readable, now, sighting.value.is_some(), &mut self.points);
            if let Some(value) = sighting.value.filter(|_| is_due || has_returned) {
                put(&mut history.seen, now, value, &mut self.points);
            }
        }
    }
}

impl Observer for Recorder<'_> {
    fn notice(&mut self, now: Time, notice: Notice) {
        let points = &mut self.points;
        match notice {
            Notice::Pods { workload, replicas } => {
                let history = &mut self.workloads[workload];
                put(&mut history.desired, now, replicas.desired, points);
                put(&mut history.ready, now, replicas.ready, points);
                put(&mut history.pods, now, replicas.pods, points);
            }
            Notice::Fallback { workload, on } => {
                put(&mut self.workloads[workload].fallback, now, on, points);
            }
            Notice::Fault { fault, on } => {
                put(&mut self.faults[fault], now, on, points);
                for &source in &self.plan.faults[fault].sources {
                    let faults =
                        self.source_faults[source].value_at(now) + if on { 1.0 } else { -1.0 };
                    put(&mut self.source_faults[source], now, faults, points);
                }
            }
            Notice::Set { workload, from, to, paused } => {
                self.journal.set(now, workload, from, to, paused)
            }
            Notice::Revised { autoscaler, revision } => {
                self.journal.revised(autoscaler);
                self.watches[autoscaler].hpa_is_reading &= !revision.is_paused();
                for &gauge in self.plan.autoscalers[autoscaler]
                    .gauges
                    .iter()
                    .filter(|gauge| !revision.reads(**gauge))
                {
                    put(&mut self.gauges[gauge].readable, now, false, points);
                }
            }
            Notice::Step(step) => self.step(now, &step),
        }
    }

    fn is_full(&self) -> bool {
        self.points + ROWS_PER_DECISION * self.journal.entries.len() > limits::ROWS
    }
}

/// Sets a series, and counts the point if that adds one.
fn put(series: &mut Series, now: Time, value: impl Into<f64>, points: &mut usize) -> bool {
    let is_new = series.set(now, value.into());
    *points += usize::from(is_new);
    is_new
}
