//! Everything that is known of a finished run.

use std::collections::{BTreeMap, BTreeSet};

use super::history::{self, History};
use super::journal::Entry;
use super::lock_metrics::LockMetrics;
use super::recorder::Recorder;
use super::scores;
use super::series::Series;
use super::timings::Timings;
use crate::error::{Error, Result};
use crate::limits;
use crate::sim::plan::{GroupSeries, Input, Plan, WorkloadSeries};
use crate::sim::{Observer, simulate};
use crate::units::{CopyId, GaugeId, LoopId, PoolId, SourceId, Span, Table, Time, WorkloadId};
use crate::warning::Warning;

/// About how many samples of a series that varies continuously are kept.
const SAMPLES: i64 = 2_000;

#[derive(Debug)]
pub(crate) struct Record {
    pub(crate) plan: Plan,
    pub(crate) history: History,
    pub(crate) gauges: BTreeMap<(GaugeId, LoopId), GaugeHistory>,
    pub(crate) decisions: Vec<Entry>,
    pub(crate) timings: Timings,
    pub(crate) locks: Table<PoolId, LockMetrics>,
    pub(crate) warnings: Vec<Warning>,
    /// What the metrics asked for at the latest sync, before windows, policies and bounds.
    wanted: Table<CopyId, Series>,
    /// The sums of those, for the workloads that are placed.
    wanted_in_all: BTreeMap<WorkloadId, Series>,
    /// Each source's true value.
    sources: Table<SourceId, Series>,
}

#[derive(Clone, Debug)]
pub(crate) struct GaugeHistory {
    /// The latest value that the autoscaler received.
    pub(crate) seen: Series,
    /// 1 while its latest read gave a value.
    pub(crate) readable: Series,
}

impl Record {
    /// Runs `plan`. `warnings` are those about its input.
    pub(crate) fn of(plan: Plan, mut warnings: Vec<Warning>) -> Result<Self> {
        let mut recorder = Recorder::new(&plan, sampling_interval(&plan));
        simulate(&plan, &mut recorder)?;
        if recorder.is_full() {
            let problem =
                format!("the run's series and decisions pass the limit of {} rows", limits::ROWS);
            return Err(Error::new(
                problem,
                "shorten `duration`, or simulate fewer workloads or faults",
            ));
        }
        let Recorder { historian, timekeeper, journal, quirks, locks, wanted, gauges, .. } =
            recorder;
        warnings.extend(quirks.into_warnings());
        let mut distinct = BTreeSet::new();
        warnings.retain(|warning| {
            distinct.insert((warning.kind, warning.message.clone(), warning.place.portable()))
        });
        warnings.sort_by_key(|warning| warning.kind);
        let placed = plan.workloads.iter().filter(|(_, workload)| workload.rule.is_some());
        let wanted_in_all = placed
            .map(|(id, _)| {
                (
                    id,
                    history::sum(
                        plan.layout.copies_of[id].iter().map(|copy| &wanted[*copy]),
                        false,
                    ),
                )
            })
            .collect();
        let (history, timings) = (historian.finish(), timekeeper.timings);
        let mut record = Self {
            plan,
            history,
            gauges,
            decisions: journal.entries,
            timings,
            locks,
            warnings,
            wanted,
            wanted_in_all,
            sources: Table::default(),
        };
        record.sources = record.plan.sources.map(|source| record.history_of(source.reads));
        Ok(record)
    }

    /// The true value of an input. It is sampled after the run, so sampling changes no result.
    pub(crate) fn history_of(&self, input: Input) -> Series {
        let (history, layout) = (&self.history, &self.plan.layout);
        let signal = match input {
            Input::Workload(workload, cluster, series) => {
                let parts = layout
                    .copies_in(workload, cluster)
                    .map(|copy| history.copies[copy].series(series));
                return history::sum(parts, series == WorkloadSeries::Fallback);
            }
            Input::Group(group, cluster, series) => {
                let parts =
                    layout.pools_in(group, cluster).map(|pool| history.pools[pool].series(series));
                return history::sum(parts, series == GroupSeries::Locked);
            }
            Input::Placed(rule, cluster) => return history.placed[rule][cluster].clone(),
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
            |owner: &str, name: &str, series| _ = all.insert(format!("{owner}.{name}"), series);
        let (plan, history) = (&self.plan, &self.history);
        for (owner, pods) in history.named_pods(plan) {
            WorkloadSeries::NAMED
                .into_iter()
                .for_each(|(name, series)| add(owner, name, pods.series(series)));
        }
        for (owner, nodes) in history.named_nodes(plan) {
            GroupSeries::NAMED
                .into_iter()
                .for_each(|(name, series)| add(owner, name, nodes.series(series)));
        }
        self.wanted
            .iter()
            .for_each(|(copy, wanted)| add(&plan.layout.copies[copy].name, "wanted", wanted));
        self.wanted_in_all
            .iter()
            .for_each(|(workload, wanted)| add(&plan.workloads[*workload].name, "wanted", wanted));
        for (id, rule) in plan.rules.iter() {
            plan.fleet.clusters.iter().for_each(|(cluster, name)| {
                add(&format!("{}@{name}", rule.name), "placed", &history.placed[id][cluster])
            });
        }
        for (id, source) in plan.sources.iter() {
            add(&source.name, "value", &self.sources[id]);
            add(&source.name, "faults", &history.source_faults[id]);
        }
        for (&(gauge, by), history) in &self.gauges {
            let owner = format!("{}/{}", plan.layout.loops[by].name, plan.gauges[gauge].label);
            add(&owner, "seen", &history.seen);
            add(&owner, "readable", &history.readable);
        }
        all
    }

    /// Every score, by its name.
    pub(crate) fn scores(&self) -> BTreeMap<String, f64> {
        scores::all(&self.plan, &self.history)
    }
}

/// A whole number of seconds, so that samples fall on round times.
fn sampling_interval(plan: &Plan) -> Span {
    Span::from_seconds((plan.end.millis() / 1000 / SAMPLES).max(1))
}
