//! Everything that is known of a finished run.

use std::collections::BTreeMap;

use super::backlogs::Backlog;
use super::decision_log::Entry;
use super::expectations::{self, Expectation};
use super::history::{GaugeHistory, History};
use super::lock_metrics::LockMetrics;
use super::recorder::Recorder;
use super::scores;
use super::series::Series;
use super::timings::Timings;
use crate::base::{
    AutoscalerInstanceId, GaugeId, Named, PoolId, SourceId, Span, Table, Time, WorkloadId, limits,
    memory,
};
use crate::diagnostic::{Error, Result, Warning, warning};
use crate::model::serving::{FlowSeries, requests};
use crate::plan::{GroupSeries, Plan, SeriesRef, WorkloadSeries};
use crate::sim::simulate;

/// The rough number of samples that are kept of a series that varies continuously.
const SAMPLES: i64 = 2_000;
/// The budget for all such series together. With many of them, each gets fewer samples.
const SAMPLES_IN_ALL: i64 = 600_000;
const FEWEST_SAMPLES: i64 = 24;

/// A finished run with its plan, from which every report is made.
#[derive(Debug)]
pub(crate) struct Record {
    pub(crate) plan: Plan,
    pub(crate) history: History,
    pub(crate) gauges: BTreeMap<(GaugeId, AutoscalerInstanceId), GaugeHistory>,
    pub(crate) decisions: Vec<Entry>,
    pub(crate) timings: Timings,
    pub(crate) locks: Table<PoolId, LockMetrics>,
    pub(crate) warnings: Vec<Warning>,
    pub(crate) expectations: Vec<Expectation>,
    pub(crate) flows: BTreeMap<(WorkloadId, FlowSeries), Series>,
    /// Each workload's backlogs since the warm-up, in time order.
    pub(crate) backlogs: Table<WorkloadId, Vec<Backlog>>,
    /// Each source's true value.
    pub(crate) sources: Table<SourceId, Series>,
}

/// Refuses a plan whose record would not fit, since a failed allocation aborts with no advice.
fn check_room(plan: &Plan) -> Result<()> {
    // This is address space, of which growing lists reserve more than they fill.
    const BYTES_PER_QUEUE: usize = 300_000;
    let queues = plan.workloads.values().filter(|workload| workload.serves.is_some()).count();
    if memory::has_room(queues * BYTES_PER_QUEUE) {
        return Ok(());
    }
    let problem = format!("memory runs out for the reports of {queues} workloads that serve");
    Err(Error::new(problem, "split the scenario, or use `dryscale test`, which records less"))
}

impl Record {
    /// Runs `plan`. `warnings` are those that were found in loading it.
    pub(crate) fn of(plan: Plan, mut warnings: Vec<Warning>) -> Result<Self> {
        check_room(&plan)?;
        let mut recorder = Recorder::new(&plan, sampling_interval(&plan));
        simulate(&plan, &mut recorder)?;
        let history = recorder.history_recorder.finish();
        warnings.extend(recorder.detectors.into_warnings(&history));
        plan.silences.apply(&mut warnings);
        warning::tidy(&mut warnings);
        let mut flows = BTreeMap::new();
        for (id, samplers) in plan.workloads.ids().zip(recorder.flows) {
            for sampler in samplers {
                flows.insert((id, sampler.of), sampler.finish(plan.end));
            }
        }
        let mut scraped = recorder.scraped;
        let expectations = expectations::check_all(&plan, &history);
        let mut record = Self {
            history,
            gauges: recorder.gauges,
            decisions: recorder.decision_log.entries,
            timings: recorder.timing_recorder.timings,
            locks: recorder.locks,
            backlogs: recorder.backlogs,
            plan,
            warnings,
            expectations,
            flows,
            sources: Table::default(),
        };
        // A queue approximates a signal by steps, so the signal itself is the better record.
        for (id, workload) in record.plan.workloads.iter() {
            if let Some(signal) = workload.only_signal()
                && let signal_itself = &record.plan.signals[signal]
                && (signal_itself.is_continuous()
                    || signal_itself.expected_pieces(record.plan.end) <= limits::SIGNAL_CORNERS)
            {
                let arrivals = record.history_of(SeriesRef::Signal(signal));
                record.flows.insert((id, FlowSeries::Arrivals), arrivals);
            }
        }
        let sources = record.plan.sources.iter().map(|(id, source)| {
            scraped.remove(&id).unwrap_or_else(|| record.history_of(source.reads))
        });
        record.sources = sources.collect();
        Ok(record)
    }

    /// The true values of a series. Signals are sampled after the run, so that changes no result.
    pub(crate) fn history_of(&self, series_ref: SeriesRef) -> Series {
        let signal = match series_ref {
            SeriesRef::Signal(signal) => &self.plan.signals[signal],
            SeriesRef::Average(signal, workload) => {
                let total = self.history_of(SeriesRef::Signal(signal));
                let parts = [&total, &self.history.workload(workload).ready];
                return Series::combined(&parts, |both| both[0] / both[1].max(1.0));
            }
            SeriesRef::Flow(workload, series) => return self.flows[&(workload, series)].clone(),
            _ => {
                let count = self.history.count(&self.plan, series_ref);
                return count.expect("all other series are counts").clone();
            }
        };
        let Plan { end, seed, .. } = self.plan;
        let times = signal.sample_times(end, sampling_interval(&self.plan), seed);
        Series::sampled(times, |time| signal.at(time, seed))
    }

    /// A queue's series. That of single requests is averaged over a few service times, since the
    /// chance arrival of one long task is no change of load.
    pub(crate) fn smoothed(&self, id: WorkloadId, series: FlowSeries) -> Series {
        const SERVICE_TIMES: f64 = 4.0;
        let (plan, series) = (&self.plan, &self.flows[&(id, series)]);
        let length =
            Span::from_seconds(1).scaled(SERVICE_TIMES * plan.workloads[id].service_time());
        match length > requests::WINDOW {
            true => series.means(length.min(plan.end - Time::START), plan.end),
            false => series.clone(),
        }
    }

    pub(crate) fn series(&self) -> BTreeMap<String, &Series> {
        let mut all = BTreeMap::new();
        let mut add =
            |owner: &str, name: &str, series| _ = all.insert(format!("{owner}.{name}"), series);
        let (plan, history) = (&self.plan, &self.history);
        let has_grace = plan.workloads.values().any(|it| it.lifecycle.grace_period > Span::ZERO);
        let mut listed = WorkloadSeries::named();
        listed.retain(|(_, series)| match series {
            WorkloadSeries::Updated | WorkloadSeries::Rolling => plan.has_rollouts(),
            WorkloadSeries::Terminating => has_grace,
            _ => true,
        });
        for (owner, pods) in history.named_pods(plan) {
            for &(name, series) in &listed {
                add(owner, name, pods.series(series));
            }
        }
        for (owner, group, nodes) in history.named_nodes(plan) {
            let is_node_pool = plan.groups[group].node_pool().is_some();
            let lacked = if is_node_pool { GroupSeries::Locked } else { GroupSeries::Spot };
            for (name, series) in GroupSeries::NAMED.into_iter().filter(|(_, it)| *it != lacked) {
                add(owner, name, nodes.series(series));
            }
            let is_listed =
                |id: &_| is_node_pool && !plan.nodes.uses_catalogue || nodes.types.contains_key(id);
            for id in plan.nodes.types.ids().filter(is_listed) {
                let (pool, cluster) = owner.split_at(plan.groups[group].name.len());
                add(
                    &format!("{pool}/{}{cluster}", plan.nodes.types[id].name),
                    "nodes",
                    nodes.series(GroupSeries::OfType(id)),
                );
            }
        }
        for (&(workload, series), values) in &self.flows {
            add(&plan.workloads[workload].name, series.name(), values);
        }
        for (id, rule) in plan.rules.iter() {
            for (cluster, name) in plan.fleet.clusters.iter() {
                add(&format!("{}@{name}", rule.name), "placed", &history.placed[id][cluster]);
            }
        }
        for (id, source) in plan.sources.iter() {
            add(&source.name, "value", &self.sources[id]);
            add(&source.name, "faults", &history.source_faults[id]);
        }
        for (&(gauge, by), history) in &self.gauges {
            let owner =
                format!("{}/{}", plan.layout.autoscalers[by].name, plan.gauges[gauge].label);
            add(&owner, "seen", &history.seen);
            add(&owner, "readable", &history.readable);
        }
        all
    }

    pub(crate) fn passed(&self) -> bool {
        self.expectations.iter().all(Expectation::passed)
    }

    pub(crate) fn scores(&self) -> BTreeMap<String, f64> {
        scores::all(&self.plan, &self.history)
    }
}

/// The time between samples, in whole seconds so that they fall on round times.
fn sampling_interval(plan: &Plan) -> Span {
    let flows: usize = plan.workloads.values().map(|workload| workload.flow_series().len()).sum();
    let sampled = (plan.sources.len() + plan.layout.autoscalers.len() + flows).max(1) as i64;
    let samples = (SAMPLES_IN_ALL / sampled).clamp(FEWEST_SAMPLES, SAMPLES);
    Span::from_seconds((plan.end.millis() / 1000 / samples).max(1))
}
