//! The observer that keeps what reports need.

use std::collections::BTreeMap;

use super::backlogs::Backlog;
use super::decision_log::{Count, Decision, DecisionLog};
use super::history::{GaugeHistory, HistoryRecorder};
use super::lock_metrics::LockMetrics;
use super::metric_reading::{self, MetricReading};
use super::sampler::Sampler;
use super::series::Series;
use super::timings::TimingRecorder;
use super::warnings::Detectors;
use crate::base::{
    AutoscalerInstanceId, GaugeId, PoolId, SourceId, Span, Table, Time, WorkloadId, limits,
};
use crate::model::serving::FlowSeries;
use crate::plan::Plan;
use crate::sim::{Observation, Observer, ScaleDecision, Step};

/// The number of a series' points that take about as much memory as one logged decision.
const ROWS_PER_DECISION: usize = 16;
const ROWS_PER_BACKLOG: usize = 3;

pub(super) struct Recorder<'p> {
    plan: &'p Plan,
    pub(super) history_recorder: HistoryRecorder<'p>,
    pub(super) timing_recorder: TimingRecorder<'p>,
    pub(super) decision_log: DecisionLog,
    pub(super) detectors: Detectors<'p>,
    pub(super) locks: Table<PoolId, LockMetrics>,
    /// A sampler for each queue series. A workload that does not serve has none.
    pub(super) flows: Table<WorkloadId, Vec<Sampler>>,
    pub(super) backlogs: Table<WorkloadId, Vec<Backlog>>,
    pub(super) gauges: BTreeMap<(GaugeId, AutoscalerInstanceId), GaugeHistory>,
    /// The answers of each source that reads a histogram.
    pub(super) scraped: BTreeMap<SourceId, Series>,
    gauge_recorders: Table<AutoscalerInstanceId, GaugeRecorder>,
    sampling_interval: Span,
    points: usize,
    readings: Vec<MetricReading>,
}

/// The state that decides which of an autoscaler's reads go into its `seen` series.
#[derive(Clone, Copy, Default)]
struct GaugeRecorder {
    /// Whether the HPA reads metrics, in which case its reads are kept. At zero, only polls read.
    hpa_is_reading: bool,
    next_sample: Time,
    /// Whether all its metrics gave a value at the last read.
    were_readable: bool,
}

impl<'p> Recorder<'p> {
    pub(super) fn new(plan: &'p Plan, sampling_interval: Span) -> Self {
        let gauges = plan.gauges.iter().flat_map(|(id, gauge)| {
            plan.layout.instances_of_autoscaler[gauge.autoscaler].iter().map(move |by| (id, *by))
        });
        let sampler = |series: &FlowSeries| Sampler::new(*series, sampling_interval);
        let unread = GaugeHistory { seen: Series::new(), readable: Series::new() };
        Self {
            plan,
            history_recorder: HistoryRecorder::new(plan),
            timing_recorder: TimingRecorder::new(plan),
            decision_log: DecisionLog::new(plan),
            detectors: Detectors::new(plan),
            locks: plan.layout.pools.map(|_| LockMetrics::default()),
            flows: plan.workloads.map(|each| each.flow_series().iter().map(sampler).collect()),
            backlogs: plan.workloads.map(|_| Vec::new()),
            gauges: gauges.map(|key| (key, unread.clone())).collect(),
            scraped: BTreeMap::new(),
            gauge_recorders: plan.layout.autoscalers.map(|_| GaugeRecorder::default()),
            sampling_interval,
            points: 0,
            readings: Vec::new(),
        }
    }

    fn step(&mut self, now: Time, step: &Step) {
        let instance = self.plan.layout.autoscalers[step.by].instance;
        metric_reading::collect(step, &mut self.readings);
        self.decision_log.step(now, instance, step, &self.readings);
        self.detectors.step(now, step, &self.readings);
        let recorder = &mut self.gauge_recorders[step.by];
        if let ScaleDecision::Sync(_) = step.decision {
            recorder.hpa_is_reading = !step.metrics.is_empty();
        } else if recorder.hpa_is_reading {
            return;
        }
        let (from, to) = step.decision.counts();
        let is_due = now >= recorder.next_sample || from != to;
        if is_due {
            recorder.next_sample = now + self.sampling_interval;
        }
        let are_readable = self.readings.iter().all(|reading| reading.value.is_some())
            && !self.readings.is_empty();
        if std::mem::replace(&mut recorder.were_readable, are_readable) && are_readable && !is_due {
            return;
        }
        for reading in &self.readings {
            let key = (reading.gauge, step.by);
            let history = self.gauges.get_mut(&key).expect("each gauge of each autoscaler has one");
            let has_returned =
                put(&mut history.readable, now, reading.value.is_some(), &mut self.points);
            if let Some(value) = reading.value.filter(|_| is_due || has_returned) {
                put(&mut history.seen, now, value, &mut self.points);
            }
        }
    }

    /// Notes the `index` of the autoscaler's new generation, or `None` if it was deleted.
    fn set_generation(&mut self, now: Time, by: AutoscalerInstanceId, index: Option<usize>) {
        let autoscaler = self.plan.autoscaler_of(by);
        let generation = index.map(|index| &autoscaler.generations[index]);
        self.gauge_recorders[by].were_readable = false;
        self.decision_log.set_generation(by, index.unwrap_or(0));
        self.gauge_recorders[by].hpa_is_reading &=
            generation.is_some_and(|generation| !generation.is_paused());
        for &gauge in &autoscaler.gauges {
            if generation.is_none_or(|generation| !generation.reads(gauge))
                && let Some(history) = self.gauges.get_mut(&(gauge, by))
            {
                put(&mut history.readable, now, false, &mut self.points);
            }
        }
    }
}

impl Observer for Recorder<'_> {
    fn observe(&mut self, now: Time, observation: Observation) {
        self.history_recorder.observe(now, observation);
        self.timing_recorder.observe(now, observation);
        match observation {
            Observation::Set { instance, from, to, paused } => {
                self.decision_log.add(now, Decision::Count(Count::set(instance, from, to, paused)));
            }
            Observation::Generation { by, generation } => self.set_generation(now, by, generation),
            Observation::Step(step) => self.step(now, &step),
            Observation::Scan(scan) => {
                self.decision_log.scan(now, scan);
                self.detectors.scan(now, scan);
                self.locks[scan.pool].scan(scan.decision);
            }
            Observation::NodeDecision(decision) => {
                self.decision_log.nodes(decision);
                self.detectors.node_decision(decision);
            }
            Observation::Displaced(pod) => self.detectors.displaced(now, pod),
            Observation::Reconcile(reconcile) => {
                self.decision_log.reconcile(now, reconcile);
                self.detectors.reconcile(now, reconcile);
            }
            Observation::Flow { workload, phase } => {
                self.detectors.flow(now, workload, phase);
                Sampler::add_to_all(&mut self.flows[workload], phase);
                let (backlogs, workload) =
                    (&mut self.backlogs[workload], &self.plan.workloads[workload]);
                if phase.start >= self.plan.warm.seconds()
                    && Backlog::follow(backlogs, workload, phase)
                {
                    self.points += ROWS_PER_BACKLOG;
                }
            }
            Observation::Pods { instance, replicas, turnover } => {
                self.detectors.pods(now, instance, replicas, turnover)
            }
            Observation::Served { workload, stats } => self.detectors.served(now, workload, stats),
            Observation::Scraped { source, value } => {
                put(
                    self.scraped.entry(source).or_insert_with(Series::new),
                    now,
                    value,
                    &mut self.points,
                );
            }
            Observation::Cluster { cluster, present } => {
                self.detectors.cluster(now, cluster, present)
            }
            _ => {}
        }
    }

    fn watches(&self, _: WorkloadId) -> bool {
        true
    }

    fn is_full(&self) -> bool {
        let logged = ROWS_PER_DECISION * self.decision_log.entries.len()
            + self.timing_recorder.timings.writes.len();
        self.points + self.history_recorder.points + logged > limits::ROWS
    }
}

/// Sets a series, and counts the point if that adds one.
fn put(series: &mut Series, now: Time, value: impl Into<f64>, points: &mut usize) -> bool {
    let is_new = series.set(now, value.into());
    *points += usize::from(is_new);
    is_new
}
