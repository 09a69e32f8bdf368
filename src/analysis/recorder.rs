//! The observer that keeps what reports need.

use std::collections::BTreeMap;

use super::decision_log::Journal;
use super::history::Historian;
use super::lock_metrics::LockMetrics;
use super::metric_reading::{self, Sighting};
use super::record::GaugeHistory;
use super::sampler::Sampler;
use super::series::Series;
use super::timings::Timekeeper;
use super::warnings::Quirks;
use crate::base::limits;
use crate::base::units::{GaugeId, LoopId, PoolId, Span, Table, Time, WorkloadId};
use crate::model::queue::FlowSeries;
use crate::plan::Plan;
use crate::sim::{Notice, Observer, Step, Verdict};

/// A logged decision takes about the memory of this many points of a series.
const ROWS_PER_DECISION: usize = 16;

pub(super) struct Recorder<'p> {
    plan: &'p Plan,
    pub(super) historian: Historian<'p>,
    pub(super) timekeeper: Timekeeper<'p>,
    pub(super) journal: Journal,
    pub(super) quirks: Quirks<'p>,
    pub(super) locks: Table<PoolId, LockMetrics>,
    /// Empty for a workload that does not serve.
    pub(super) flows: Table<WorkloadId, Vec<Sampler>>,
    pub(super) gauges: BTreeMap<(GaugeId, LoopId), GaugeHistory>,
    watches: Table<LoopId, Watch>,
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
    /// Whether all its metrics gave a value at the last read.
    were_readable: bool,
}

impl<'p> Recorder<'p> {
    pub(super) fn new(plan: &'p Plan, sampling_interval: Span) -> Self {
        let gauges = plan.gauges.iter().flat_map(|(id, gauge)| {
            plan.layout.loops_of[gauge.autoscaler].iter().map(move |by| (id, *by))
        });
        let samplers =
            || FlowSeries::NAMED.map(|(_, series)| Sampler::new(series, sampling_interval));
        Self {
            plan,
            historian: Historian::new(plan),
            timekeeper: Timekeeper::new(plan),
            journal: Journal::new(plan),
            quirks: Quirks::new(plan),
            locks: plan.layout.pools.map(|_| LockMetrics::default()),
            flows: plan
                .workloads
                .map(|workload| workload.serves.iter().flat_map(|_| samplers()).collect()),
            gauges: gauges
                .map(|key| (key, GaugeHistory { seen: Series::new(), readable: Series::new() }))
                .collect(),
            watches: plan.layout.loops.map(|_| Watch::default()),
            sampling_interval,
            points: 0,
            sightings: Vec::new(),
        }
    }

    fn step(&mut self, now: Time, step: &Step) {
        let copy = self.plan.layout.loops[step.by].copy;
        metric_reading::collect(step, &mut self.sightings);
        self.journal.step(now, copy, step, &self.sightings);
        self.quirks.step(now, step, &self.sightings);
        let watch = &mut self.watches[step.by];
        if let Verdict::Sync(_) = step.verdict {
            watch.hpa_is_reading = !step.metrics.is_empty();
        } else if watch.hpa_is_reading {
            return;
        }
        let (from, to) = step.verdict.counts();
        let is_due = now >= watch.next_sample || from != to;
        if is_due {
            watch.next_sample = now + self.sampling_interval;
        }
        let are_readable = self.sightings.iter().all(|sighting| sighting.value.is_some())
            && !self.sightings.is_empty();
        if std::mem::replace(&mut watch.were_readable, are_readable) && are_readable && !is_due {
            return;
        }
        for sighting in &self.sightings {
            let history = self
                .gauges
                .get_mut(&(sighting.gauge, step.by))
                .expect("each gauge of each loop has one");
            let has_returned =
                put(&mut history.readable, now, sighting.value.is_some(), &mut self.points);
            if let Some(value) = sighting.value.filter(|_| is_due || has_returned) {
                put(&mut history.seen, now, value, &mut self.points);
            }
        }
    }

    /// `index` is that of the new revision, unless the autoscaler is gone.
    fn revised(&mut self, now: Time, by: LoopId, index: Option<usize>) {
        let each = &self.plan.layout.loops[by];
        let autoscaler = &self.plan.autoscalers[each.autoscaler];
        let revision = index.map(|index| &autoscaler.revisions[index]);
        self.watches[by].were_readable = false;
        self.journal.revised(by, index.unwrap_or(0));
        self.watches[by].hpa_is_reading &= revision.is_some_and(|revision| !revision.is_paused());
        for gauge in autoscaler
            .gauges
            .iter()
            .filter(|gauge| revision.is_none_or(|revision| !revision.reads(**gauge)))
        {
            self.gauges
                .entry((*gauge, by))
                .and_modify(|history| _ = put(&mut history.readable, now, false, &mut self.points));
        }
    }
}

impl Observer for Recorder<'_> {
    fn notice(&mut self, now: Time, notice: Notice) {
        self.historian.notice(now, notice);
        self.timekeeper.notice(now, notice);
        match notice {
            Notice::Set { copy, from, to, paused } => self.journal.set(now, copy, from, to, paused),
            Notice::Revised { by, revision } => self.revised(now, by, revision),
            Notice::Step(step) => self.step(now, &step),
            Notice::Scan(scan) => {
                self.journal.scan(now, scan);
                self.quirks.scan(now, scan);
                self.locks[scan.pool].scan(scan.decision);
            }
            Notice::Wake(wake) => {
                self.journal.wake(now, wake);
                self.quirks.wake(now, wake);
            }
            Notice::Flow { workload, phase } => {
                self.quirks.flow(now, workload, phase);
                self.flows[workload].iter_mut().for_each(|sampler| sampler.add(phase));
            }
            Notice::Cluster { cluster, present } => self.quirks.cluster(now, cluster, present),
            _ => {}
        }
    }

    fn watches(&self, _: WorkloadId) -> bool {
        true
    }

    fn is_full(&self) -> bool {
        let logged =
            ROWS_PER_DECISION * self.journal.entries.len() + self.timekeeper.timings.writes.len();
        self.points + self.historian.points + logged > limits::ROWS
    }
}

/// Sets a series, and counts the point if that adds one.
fn put(series: &mut Series, now: Time, value: impl Into<f64>, points: &mut usize) -> bool {
    let is_new = series.set(now, value.into());
    *points += usize::from(is_new);
    is_new
}
