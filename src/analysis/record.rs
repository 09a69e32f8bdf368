//! Everything that is known of a finished run.

use std::collections::{BTreeMap, BTreeSet};

use super::journal::Entry;
use super::recorder::Recorder;
use super::scores::{self, WorkloadScores};
use super::series::Series;
use crate::error::{Error, Result};
use crate::limits;
use crate::sim::plan::{Input, Plan, WorkloadSeries};
use crate::sim::{Observer, simulate};
use crate::units::{FaultId, GaugeId, SourceId, Span, Table, Time, WorkloadId};
use crate::warning::Warning;

/// About how many samples of a series that varies continuously are kept.
const SAMPLES: i64 = 2_000;

#[derive(Debug)]
pub(crate) struct Record {
    pub(crate) plan: Plan,
    pub(crate) workloads: Table<WorkloadId, WorkloadHistory>,
    pub(crate) gauges: Table<GaugeId, GaugeHistory>,
    /// 1 while the fault is on.
    pub(crate) faults: Table<FaultId, Series>,
    sources: Table<SourceId, SourceHistory>,
    pub(crate) decisions: Vec<Entry>,
    pub(crate) warnings: Vec<Warning>,
}

#[derive(Clone, Debug)]
pub(crate) struct WorkloadHistory {
    pub(crate) desired: Series,
    pub(crate) ready: Series,
    pub(crate) pods: Series,
    pub(crate) pending: Series,
    pub(crate) fallback: Series,
    /// What the metrics asked for at the latest sync, before windows, policies and bounds.
    pub(crate) wanted: Series,
}

#[derive(Clone, Debug)]
pub(crate) struct GaugeHistory {
    /// The latest value that the autoscaler received.
    pub(crate) seen: Series,
    /// 1 while its latest read gave a value.
    pub(crate) readable: Series,
}

#[derive(Debug)]
struct SourceHistory {
    value: Series,
    /// How many faults are on.
    faults: Series,
}

impl WorkloadHistory {
    fn series(&self, series: WorkloadSeries) -> &Series {
        match series {
            WorkloadSeries::Desired => &self.desired,
            WorkloadSeries::Ready => &self.ready,
            WorkloadSeries::Pods => &self.pods,
            WorkloadSeries::Pending => &self.pending,
            WorkloadSeries::Fallback => &self.fallback,
        }
    }
}

impl Record {
    /// Runs `plan`. `warnings` are those about its input.
    pub(crate) fn of(plan: Plan, mut warnings: Vec<Warning>) -> Result<Self> {
        let mut recorder = Recorder::new(&plan, sampling_interval(&plan));
        simulate(&plan, &mut recorder);
        if recorder.is_full() {
            let problem =
                format!("the run's series and decisions pass the limit of {} rows", limits::ROWS);
            return Err(Error::new(
                problem,
                "shorten `duration`, or simulate fewer workloads or faults",
            ));
        }
        let Recorder { workloads, gauges, faults, source_faults, journal, quirks, .. } = recorder;
        warnings.extend(quirks.into_warnings());
        let mut distinct = BTreeSet::new();
        warnings.retain(|warning| {
            distinct.insert((warning.kind, warning.message.clone(), warning.place.portable()))
        });
        warnings.sort_by_key(|warning| warning.kind);
        let mut record = Self {
            plan,
            workloads,
            gauges,
            faults,
            sources: Table::default(),
            decisions: journal.entries,
            warnings,
        };
        let history = |(id, faults): (SourceId, &Series)| SourceHistory {
            value: record.history_of(record.plan.sources[id].reads),
            faults: faults.clone(),
        };
        record.sources = source_faults.iter().map(history).collect();
        Ok(record)
    }

    /// The true value of an input. It is sampled after the run, so sampling changes no result.
    pub(crate) fn history_of(&self, input: Input) -> Series {
        let signal = match input {
            Input::Workload(workload, series) => {
                return self.workloads[workload].series(series).clone();
            }
            Input::Signal(signal) => &self.plan.signals[signal],
        };
        let interval = sampling_interval(&self.plan);
        let grid = std::iter::successors(Some(Time::START), |time| {
            signal.is_continuous().then(|| *time + interval)
        });
        let is_in_run = |time: &Time| *time < self.plan.end;
        let times: BTreeSet<Time> =
            grid.take_while(is_in_run).chain(signal.corners().take_while(is_in_run)).collect();
        Series::sampled(times, |time| signal.at(time))
    }

    /// Every series, by its name.
    pub(crate) fn series(&self) -> BTreeMap<String, &Series> {
        let mut all = BTreeMap::new();
        let mut add =
            |owner: &str, name: &str, series| all.insert(format!("{owner}.{name}"), series);
        for (id, history) in self.workloads.iter() {
            let owner = &self.plan.workloads[id].name;
            for (name, series) in WorkloadSeries::NAMED {
                add(owner, name, history.series(series));
            }
            add(owner, "wanted", &history.wanted);
        }
        for (id, history) in self.sources.iter() {
            add(&self.plan.sources[id].name, "value", &history.value);
            add(&self.plan.sources[id].name, "faults", &history.faults);
        }
        for (id, history) in self.gauges.iter() {
            let gauge = &self.plan.gauges[id];
            let owner = format!("{}/{}", self.plan.autoscalers[gauge.autoscaler].name, gauge.label);
            add(&owner, "seen", &history.seen);
            add(&owner, "readable", &history.readable);
        }
        all
    }

    pub(crate) fn workload_scores(&self, workload: WorkloadId) -> WorkloadScores {
        WorkloadScores::of(&self.workloads[workload], self.plan.end)
    }

    /// Every score, by its name.
    pub(crate) fn scores(&self) -> BTreeMap<String, f64> {
        scores::all(self)
    }
}

/// A whole number of seconds, so that samples fall on round times.
fn sampling_interval(plan: &Plan) -> Span {
    Span::from_seconds((plan.end.millis() / 1000 / SAMPLES).max(1))
}
