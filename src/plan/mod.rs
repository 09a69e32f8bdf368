//! The plan: a scenario with every name resolved and every value checked.

mod autoscaler;
mod cluster;
mod expectation;
mod fault;
mod fault_candidates;
mod fault_kind;
mod layout;
mod node_layout;
mod nodes;
mod queue_graphs;
mod requests;
mod rollouts;
mod series;
mod variation;
mod workload;

use jiff::Timestamp;

pub(crate) use autoscaler::{
    Autoscaler, AutoscalerSpec, Gauge, GaugeOrigin, Generation, KedaObject, Metric, MetricRoute,
    Resource, Trigger, Usage,
};
pub(crate) use cluster::{Fleet, Rule};
pub(crate) use expectation::{
    ExpectationSpec, Form, Operand, Relation, Score, ServingScore, Unit, WorkloadScore,
};
pub(crate) use fault::{Component, Effect, Fault, PodFault};
pub(crate) use fault_candidates::{FaultCandidate, fault_candidates};
pub(crate) use fault_kind::{FaultKind, FaultTarget};
pub(crate) use layout::{Layout, WorkloadInstance};
pub(crate) use node_layout::NodeScalerSpec;
pub(crate) use nodes::{
    ClusterAutoscaler, DisruptionBudget, Group, NodePool, NodeSetup, PodRules, Scaler,
};
pub(crate) use queue_graphs::QueueGraphs;
pub(crate) use rollouts::Release;
pub(crate) use series::{GroupSeries, SeriesRef, WorkloadSeries};
pub(crate) use variation::SignalTables;
pub(crate) use workload::{Serving, Task, Workload};

use crate::base::{
    AutoscalerId, AutoscalerInstanceId, ChangeId, FaultId, GaugeId, GroupId, Key, RuleId, SignalId,
    SourceId, Span, Table, Time, WorkloadId, WorkloadInstanceId,
};
use crate::control::kubernetes::Kubernetes;
use crate::control::node::karpenter;
use crate::control::rollout::Strategy;
use crate::control::{hpa, keda};
use crate::diagnostic::warning::Silences;
use crate::diagnostic::{Location, Outline};
use crate::model::gnocchi;
use crate::model::histogram::Statistic;
use crate::model::over_time::OverTime;
use crate::model::scrape::Lag;
use crate::model::signal::Signal;

/// Everything that a run needs. No run changes it.
#[derive(Debug)]
pub(crate) struct Plan {
    pub(crate) name: String,
    pub(crate) description: String,
    /// The end of the run. Events at this instant no longer run.
    pub(crate) end: Time,
    /// The end of the warm-up, from which scores count.
    pub(crate) warm: Time,
    pub(crate) seed: u64,
    /// The factor by which the load signals have been multiplied.
    pub(crate) load_factor: f64,
    /// The wall clock at t=0.
    pub(crate) start: Timestamp,
    pub(crate) controllers: Controllers,
    /// The outline of the scenario's `controllers` block.
    pub(crate) controllers_outline: Outline,
    /// The `--set` flags that the user gave, each as a shell would take it.
    pub(crate) flags: Vec<String>,
    pub(crate) signals: Table<SignalId, Signal>,
    pub(crate) traces: Vec<TraceInfo>,
    pub(crate) sources: Table<SourceId, Source>,
    pub(crate) workloads: Table<WorkloadId, Workload>,
    pub(crate) autoscalers: Table<AutoscalerId, Autoscaler>,
    pub(crate) gauges: Table<GaugeId, Gauge>,
    pub(crate) groups: Table<GroupId, Group>,
    pub(crate) nodes: NodeSetup,
    pub(crate) fleet: Fleet,
    pub(crate) rules: Table<RuleId, Rule>,
    pub(crate) layout: Layout,
    pub(crate) queue_graphs: QueueGraphs,
    pub(crate) faults: Table<FaultId, Fault>,
    /// The scripted changes, in time order.
    pub(crate) changes: Table<ChangeId, Change>,
    pub(crate) expectations: Vec<ExpectationSpec>,
    /// The named scores whose sum `tune` minimizes, if the scenario gives any.
    pub(crate) objective: Vec<(String, Score)>,
    pub(crate) silences: Silences,
}

/// A trace that some signal replays.
#[derive(Debug)]
pub(crate) struct TraceInfo {
    /// A few sentences on what was assumed in reading the trace.
    pub(crate) assumed: String,
    /// The usual time between two of the trace's values.
    pub(crate) step: Span,
}

impl Plan {
    pub(crate) fn assumptions(&self) -> Vec<&str> {
        self.traces.iter().map(|trace| trace.assumed.as_str()).collect()
    }

    /// Whether the seed changes anything.
    pub(crate) fn is_random(&self) -> bool {
        self.controllers.shifts_phases
            || self.signals.values().any(Signal::is_random)
            || self.faults.values().any(Fault::is_random)
            || self.workloads.values().flat_map(|workload| &workload.task).any(Task::is_random)
            || self.workloads.values().any(|workload| workload.lifecycle.has_random_startup())
            || self.groups.values().any(|group| group.nodes.boot.fixed().is_none())
            || self.has_random_requests()
    }

    pub(crate) fn has_queues(&self) -> bool {
        self.workloads.values().any(|workload| workload.serves.is_some())
    }

    pub(crate) fn autoscalers_of(&self, id: WorkloadId) -> impl Iterator<Item = &Autoscaler> {
        self.autoscalers.values().filter(move |autoscaler| autoscaler.workload == id)
    }

    pub(crate) fn has_prices(&self) -> bool {
        let pods = self.workloads.values().map(|workload| workload.price_per_hour);
        let nodes = self.groups.values().map(|group| group.price_per_hour);
        pods.chain(nodes).flatten().any(|price| price > 0.0) || self.nodes.karpenter.is_some()
    }

    /// The seeded offset of a timer's first firing within `period`, or zero without phase shifts.
    pub(crate) fn phase(&self, owner: &str, timer: &str, period: Span) -> Span {
        if !self.controllers.shifts_phases {
            return Span::ZERO;
        }
        let share = Key::new(owner).and("phase").and(timer).draws(self.seed, 0).uniform();
        Span::from_millis((period.millis() as f64 * share) as i64)
    }

    pub(crate) fn autoscaler_of(&self, id: AutoscalerInstanceId) -> &Autoscaler {
        &self.autoscalers[self.layout.autoscalers[id].autoscaler]
    }

    pub(crate) fn workload_of(&self, id: AutoscalerInstanceId) -> &Workload {
        &self.workloads[self.autoscaler_of(id).workload]
    }

    pub(crate) fn workload_in(&self, id: WorkloadInstanceId) -> &Workload {
        &self.workloads[self.layout.instances[id].workload]
    }

    /// The series that expectations name.
    pub(crate) fn judged_series(&self) -> impl Iterator<Item = SeriesRef> {
        let sides = self.expectations.iter().flat_map(|each| &each.sides);
        sides.filter_map(|(_, operand)| match operand {
            Operand::Series(series) => Some(*series),
            _ => None,
        })
    }

    /// The series that feed the queues.
    fn arrivals(&self) -> impl Iterator<Item = SeriesRef> {
        let queues = self.workloads.values().flat_map(|workload| &workload.serves);
        queues.flat_map(|serves| serves.arrivals.iter().copied())
    }

    /// The reaction time of the slowest source that an autoscaler reads.
    pub(crate) fn metric_lag(&self, id: AutoscalerInstanceId) -> Span {
        let gauges = &self.autoscaler_of(id).gauges;
        let lags = gauges.iter().filter_map(|gauge| match self.gauges[*gauge].measures {
            GaugeOrigin::Source(source) => Some(self.sources[source].reaction_time()),
            GaugeOrigin::Usage(..) | GaugeOrigin::Computed => None,
        });
        lags.max().unwrap_or_default()
    }

    /// Whether a source follows the query that is written there.
    pub(crate) fn follows_query(&self, location: &Location) -> bool {
        self.sources.values().any(|source| source.queries.contains(location))
    }

    pub(crate) fn expected_events(&self) -> u64 {
        let ticks = |period: Span| (self.end.millis() / period.millis()).unsigned_abs();
        let Controllers { hpa, scan_interval, resync, .. } = self.controllers;
        let autoscalers = self.layout.autoscalers.values().map(|each| {
            let generations = self.autoscalers[each.autoscaler].generations.iter();
            let intervals =
                generations.filter_map(|generation| Some(generation.keda()?.spec.polling_interval));
            ticks(hpa.sync_period) + intervals.min().map_or(0, ticks)
        });
        let measures = self.sources.values().filter_map(|source| source.period().map(ticks));
        let faults =
            self.faults.values().map(|fault| 2 * fault.schedule.expected_windows(self.end));
        let scans = self.layout.pools.ids().map(|pool| match self.group_of(pool).scaler {
            Scaler::None | Scaler::Escalator(_) => ticks(scan_interval),
            Scaler::ClusterAutoscaler { .. } => {
                ticks(self.cluster_autoscaler().flags.scan_interval)
            }
            Scaler::Karpenter(_) => ticks(karpenter::PASS_PERIOD),
        });
        let averaged = self.sources.values().filter(|source| source.is_averaged());
        let read = self.arrivals().chain(averaged.map(|source| source.reads));
        let pieces = read.chain(self.judged_series()).map(|series| match series {
            SeriesRef::Signal(signal) => self.signals[signal].expected_pieces(self.end),
            _ => 0,
        });
        let resyncs = self.rules.values().map(|_| ticks(resync));
        let timers = autoscalers.chain(measures).chain(faults).chain(scans).chain(resyncs);
        let with_requests = self.workloads.values().filter(|each| each.requests().is_some());
        let seconds = with_requests.map(|_| ticks(Span::from_seconds(1)));
        timers.chain(pieces).chain(seconds).fold(0, u64::saturating_add)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Controllers {
    pub(crate) keda: keda::Version,
    pub(crate) kubernetes: Kubernetes,
    pub(crate) hpa: hpa::Settings,
    /// The time between Escalator's scans.
    pub(crate) scan_interval: Span,
    /// The time between the placement controller's periodic reconciles.
    pub(crate) resync: Span,
    /// Whether each timer starts at a seeded point of its period, rather than at the usual one.
    pub(crate) shifts_phases: bool,
}

impl Default for Controllers {
    fn default() -> Self {
        Self {
            keda: keda::Version::LATEST,
            kubernetes: Kubernetes::default(),
            hpa: hpa::Settings::default(),
            scan_interval: Span::from_seconds(60),
            resync: Span::from_seconds(10 * 3_600),
            shifts_phases: false,
        }
    }
}

/// A metric source: a backend, such as Prometheus or Gnocchi, that reports one series.
#[derive(Debug)]
pub(crate) struct Source {
    pub(crate) name: String,
    pub(crate) reads: SeriesRef,
    pub(crate) gnocchi: Option<gnocchi::Settings>,
    pub(crate) lag: Option<Lag>,
    /// What it answers with, if it scrapes a histogram of latencies.
    pub(crate) statistic: Option<Statistic>,
    /// The summary that it answers with, of the values that it would otherwise give.
    pub(crate) over_time: Option<OverTime>,
    /// Where the queries are written that it follows, by `window: query`.
    pub(crate) queries: Vec<Location>,
}

impl Source {
    /// The longest time from a change of the value until the replies show all of it.
    pub(crate) fn reaction_time(&self) -> Span {
        let range = self.over_time.map_or(Span::ZERO, |over_time| over_time.range);
        let late = |lag: Lag| lag.delay + (lag.averaged_over() + range).max(lag.scrape_every);
        self.lag.map(late).or(self.period()).unwrap_or_default()
    }

    pub(crate) fn is_averaged(&self) -> bool {
        self.lag.is_some_and(|lag| lag.window > Span::ZERO)
    }

    /// The time between samples, or `None` if the source answers with the live value.
    pub(crate) fn period(&self) -> Option<Span> {
        self.gnocchi.map(|gnocchi| gnocchi.sample_every).or(self.lag.map(|lag| lag.scrape_every))
    }
}

/// A change that the scenario makes at a set time, as a person with `kubectl` would.
#[derive(Debug)]
pub(crate) struct Change {
    pub(crate) at: Time,
    pub(crate) action: Action,
    /// The path of its item in the scenario.
    pub(crate) path: String,
    pub(crate) location: Location,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Action {
    /// A new count for every running instance, or else for the first ones to start.
    Scale {
        workload: WorkloadId,
        replicas: u32,
    },
    /// The workload's next revision, with the count that the same write may pin.
    RollOut {
        workload: WorkloadId,
        replicas: Option<u32>,
    },
    PatchStrategy {
        workload: WorkloadId,
        strategy: Strategy,
    },
    /// A patch that moves the autoscaler on to its next generation.
    PatchAutoscaler(AutoscalerId),
    /// A patch that moves a NodePool on to its next generation.
    PatchNodePool(GroupId),
    /// A change of a rule, which triggers a reconcile. A new spec also resets the rule.
    PatchRule {
        rule: RuleId,
        has_new_spec: bool,
    },
}

impl Action {
    /// The workload whose count it sets, and that count.
    pub(crate) fn count(self) -> Option<(WorkloadId, u32)> {
        match self {
            Self::Scale { workload, replicas } => Some((workload, replicas)),
            Self::RollOut { workload, replicas } => Some((workload, replicas?)),
            _ => None,
        }
    }
}
