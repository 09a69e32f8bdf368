//! The part of a run that scores and expectations need. It is small, since counts seldom change.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use strum::VariantArray;

use super::curve::Curve;
use super::node_history::NodeHistory;
use super::series::Series;
use crate::base::{
    ClusterId, FaultId, GroupId, PoolId, RuleId, SourceId, Span, Table, Time, WorkloadId,
    WorkloadInstanceId, limits,
};
use crate::diagnostic::Result;
use crate::model::serving::{FlowSeries, QueueStats};
use crate::plan::{Effect, Plan, SeriesRef, WorkloadSeries};
use crate::sim::{Observation, Observer, simulate};

/// Every count of a run over time, and the totals of its queues.
#[derive(Debug)]
pub(crate) struct History {
    pub(crate) instances: Table<WorkloadInstanceId, PodHistory>,
    pub(crate) pools: Table<PoolId, NodeHistory>,
    /// The time of each eviction, in order.
    pub(crate) evictions: Table<WorkloadInstanceId, Vec<Time>>,
    /// A flag that is 1 while the cluster is among the rule's decisions.
    pub(crate) placed: Table<RuleId, Table<ClusterId, Series>>,
    /// A flag that is 1 while the cluster is lost.
    pub(crate) lost: Table<ClusterId, Series>,
    /// A flag that is 1 while the fault is on.
    pub(crate) faults: Table<FaultId, Series>,
    /// The number of faults that are on at each source.
    pub(crate) source_faults: Table<SourceId, Series>,
    pub(crate) tokens_issued: BTreeMap<SourceId, u64>,
    pub(crate) queue_stats: BTreeMap<WorkloadId, QueueStats>,
    /// The exact queue series, kept only if an expectation names them.
    pub(super) curves: BTreeMap<(WorkloadId, FlowSeries), Curve>,
    workloads: Table<WorkloadId, Total<WorkloadInstanceId, PodHistory>>,
    groups: Table<GroupId, Total<PoolId, NodeHistory>>,
}

#[derive(Clone, Debug)]
pub(crate) struct PodHistory {
    pub(crate) desired: Series,
    pub(crate) ready: Series,
    pub(crate) pods: Series,
    pub(crate) pending: Series,
    pub(crate) wanted: Series,
    pub(crate) fallback: Series,
    pub(crate) updated: Series,
    pub(crate) rolling: Series,
    pub(crate) terminating: Series,
}

/// One gauge over time, as one autoscaler instance read it.
#[derive(Clone, Debug)]
pub(crate) struct GaugeHistory {
    /// The latest value that the autoscaler received.
    pub(crate) seen: Series,
    /// A flag that is 1 while the latest read gave a value.
    pub(crate) readable: Series,
}

/// A total over all clusters. If there is only one part, its id stands for the sum.
#[derive(Debug)]
enum Total<I, T> {
    OnlyPart(I),
    Sum(T),
}

impl History {
    /// Runs `plan` and keeps nothing else, which is what makes many runs cheap.
    pub(crate) fn of(plan: &Plan) -> Result<Self> {
        let mut history_recorder = HistoryRecorder::new(plan);
        simulate(plan, &mut history_recorder)?;
        Ok(history_recorder.finish())
    }

    pub(crate) fn workload(&self, id: WorkloadId) -> &PodHistory {
        match &self.workloads[id] {
            Total::OnlyPart(instance) => &self.instances[*instance],
            Total::Sum(sum) => sum,
        }
    }

    pub(crate) fn group(&self, id: GroupId) -> &NodeHistory {
        match &self.groups[id] {
            Total::OnlyPart(pool) => &self.pools[*pool],
            Total::Sum(sum) => sum,
        }
    }

    /// A flag that is 1 while any of the rule's decisions is for a lost cluster.
    pub(crate) fn on_lost_cluster(&self, rule: RuleId) -> Series {
        let pairs = self.placed[rule].iter().map(|(cluster, placed)| [placed, &self.lost[cluster]]);
        let parts: Vec<&Series> = pairs.flatten().collect();
        Series::combined(&parts, |values| values.chunks(2).any(|both| both == [1.0, 1.0]).into())
    }

    pub(crate) fn pods_in(
        &self,
        plan: &Plan,
        workload: WorkloadId,
        cluster: Option<ClusterId>,
    ) -> &PodHistory {
        let instance = cluster.and_then(|_| plan.layout.instances_in(workload, cluster).next());
        instance.map_or_else(|| self.workload(workload), |instance| &self.instances[instance])
    }

    pub(crate) fn nodes_in(
        &self,
        plan: &Plan,
        group: GroupId,
        cluster: Option<ClusterId>,
    ) -> &NodeHistory {
        let pool = cluster.and_then(|_| plan.layout.pools_in(group, cluster).next());
        pool.map_or_else(|| self.group(group), |pool| &self.pools[pool])
    }

    /// The times of a workload's evictions, in order.
    pub(crate) fn evictions_of(
        &self,
        plan: &Plan,
        workload: WorkloadId,
        cluster: Option<ClusterId>,
    ) -> Vec<Time> {
        let instances = plan.layout.instances_in(workload, cluster);
        let mut times = Vec::from_iter(instances.flat_map(|id| self.evictions[id].iter().copied()));
        times.sort();
        times
    }

    /// The recorded count, or `None` for a signal or a queue's series, which move between events.
    pub(super) fn count(&self, plan: &Plan, series_ref: SeriesRef) -> Option<&Series> {
        match series_ref {
            SeriesRef::Workload(workload, cluster, series) => {
                Some(self.pods_in(plan, workload, cluster).series(series))
            }
            SeriesRef::Group(group, cluster, series) => {
                Some(self.nodes_in(plan, group, cluster).series(series))
            }
            SeriesRef::Placed(rule, cluster) => Some(&self.placed[rule][cluster]),
            SeriesRef::Signal(_) | SeriesRef::Average(..) | SeriesRef::Flow(..) => None,
        }
    }

    /// Each workload, then each instance that is in a cluster, with its name.
    pub(crate) fn named_pods<'a>(
        &'a self,
        plan: &'a Plan,
    ) -> impl Iterator<Item = (&'a str, &'a PodHistory)> {
        let placed =
            plan.layout.instances.iter().filter(|(_, instance)| instance.cluster.is_some());
        let workloads =
            plan.workloads.iter().map(|(id, workload)| (workload.name.as_str(), self.workload(id)));
        workloads.chain(placed.map(|(id, instance)| (instance.name.as_str(), &self.instances[id])))
    }

    /// Each node group, then each pool that is in a cluster, with its name.
    pub(crate) fn named_nodes<'a>(
        &'a self,
        plan: &'a Plan,
    ) -> impl Iterator<Item = (&'a str, GroupId, &'a NodeHistory)> {
        let placed = plan.layout.pools.iter().filter(|(_, pool)| pool.cluster.is_some());
        let groups =
            plan.groups.iter().map(|(id, group)| (group.name.as_str(), id, self.group(id)));
        groups.chain(placed.map(|(id, pool)| (pool.name.as_str(), pool.group, &self.pools[id])))
    }
}

impl PodHistory {
    fn from_each(series: impl Fn(WorkloadSeries) -> Series) -> Self {
        use crate::plan::WorkloadSeries::{
            Desired, Fallback, Pending, Pods, Ready, Rolling, Terminating, Updated, Wanted,
        };
        Self {
            desired: series(Desired),
            ready: series(Ready),
            pods: series(Pods),
            pending: series(Pending),
            wanted: series(Wanted),
            fallback: series(Fallback),
            updated: series(Updated),
            rolling: series(Rolling),
            terminating: series(Terminating),
        }
    }

    pub(crate) fn series(&self, series: WorkloadSeries) -> &Series {
        match series {
            WorkloadSeries::Desired => &self.desired,
            WorkloadSeries::Ready => &self.ready,
            WorkloadSeries::Pods => &self.pods,
            WorkloadSeries::Pending => &self.pending,
            WorkloadSeries::Wanted => &self.wanted,
            WorkloadSeries::Fallback => &self.fallback,
            WorkloadSeries::Updated => &self.updated,
            WorkloadSeries::Rolling => &self.rolling,
            WorkloadSeries::Terminating => &self.terminating,
        }
    }
}

/// The observer that writes a [`History`].
pub(super) struct HistoryRecorder<'p> {
    plan: &'p Plan,
    history: History,
    /// Whether any pod is replaced or takes time to stop, or a series of that is read.
    follows_turnover: bool,
    pub(super) points: usize,
}

impl<'p> HistoryRecorder<'p> {
    pub(super) fn new(plan: &'p Plan) -> Self {
        let per_cluster = || plan.fleet.clusters.map(|_| Series::new());
        let flows = plan.judged_series().filter_map(|series| match series {
            SeriesRef::Flow(workload, series) => Some((workload, series)),
            _ => None,
        });
        let history = History {
            queue_stats: BTreeMap::new(),
            curves: flows.map(|flow| (flow, Curve::default())).collect(),
            instances: plan.layout.instances.map(|_| PodHistory::from_each(|_| Series::new())),
            pools: plan.layout.pools.map(|_| NodeHistory::new()),
            evictions: plan.layout.instances.map(|_| Vec::new()),
            placed: plan.rules.map(|_| per_cluster()),
            lost: per_cluster(),
            faults: plan.faults.map(|_| Series::new()),
            source_faults: plan.sources.map(|_| Series::new()),
            tokens_issued: BTreeMap::new(),
            workloads: Table::default(),
            groups: Table::default(),
        };
        let mut read = plan.judged_series().chain(plan.sources.values().map(|source| source.reads));
        let follows_turnover = plan.has_rollouts()
            || plan.workloads.values().any(|workload| workload.lifecycle.grace_period > Span::ZERO)
            || read
                .any(|series| matches!(series, SeriesRef::Workload(_, _, WorkloadSeries::Updated)));
        Self { plan, history, follows_turnover, points: 0 }
    }

    pub(super) fn finish(self) -> History {
        let (mut history, layout) = (self.history, &self.plan.layout);
        history.workloads = layout.instances_of.map(|instances| match instances[..] {
            [only] => Total::OnlyPart(only),
            _ => Total::Sum(PodHistory::from_each(|series| {
                let parts = instances.iter().map(|id| history.instances[*id].series(series));
                Series::sum(parts, series.is_flag())
            })),
        });
        history.groups = layout.pools_of.map(|pools| match pools[..] {
            [only] => Total::OnlyPart(only),
            _ => Total::Sum(NodeHistory::sum(&Vec::from_iter(
                pools.iter().map(|id| &history.pools[*id]),
            ))),
        });
        history
    }
}

fn flows_of(workload: WorkloadId) -> RangeInclusive<(WorkloadId, FlowSeries)> {
    let all = FlowSeries::VARIANTS;
    (workload, all[0])..=(workload, all[all.len() - 1])
}

impl Observer for HistoryRecorder<'_> {
    const OBSERVES_STEPS: bool = false;

    fn observe(&mut self, now: Time, observation: Observation) {
        let history = &mut self.history;
        let mut put =
            |series: &mut Series, value: f64| self.points += usize::from(series.set(now, value));
        match observation {
            Observation::Pods { instance, replicas, turnover } => {
                let PodHistory {
                    desired, ready, pods, pending, updated, rolling, terminating, ..
                } = &mut history.instances[instance];
                put(desired, replicas.desired.into());
                put(ready, replicas.ready.into());
                put(pods, replicas.pods.into());
                put(pending, replicas.pending.into());
                if self.follows_turnover {
                    put(updated, turnover.updated.into());
                    put(rolling, turnover.is_rolling.into());
                    put(terminating, turnover.terminating.into());
                }
            }
            Observation::Wanted { instance, replicas } => {
                put(&mut history.instances[instance].wanted, replicas.into())
            }
            Observation::Flow { workload, phase } => {
                for ((_, series), curve) in history.curves.range_mut(flows_of(workload)) {
                    // A knot takes the memory of two points.
                    self.points += 2 * usize::from(curve.extend(phase.start, phase.line(*series)));
                }
            }
            Observation::Served { workload, stats } => {
                _ = history.queue_stats.insert(workload, stats.clone())
            }
            Observation::Fallback { instance, on } => {
                put(&mut history.instances[instance].fallback, on.into())
            }
            Observation::Nodes { pool, counts, locked, price, registry } => {
                let nodes = &mut history.pools[pool];
                put(&mut nodes.target, counts.target.into());
                put(&mut nodes.nodes, counts.registered.into());
                put(&mut nodes.tainted, counts.tainted.into());
                put(&mut nodes.locked, locked.into());
                put(&mut nodes.spot, counts.spot.into());
                put(&mut nodes.running, counts.running.into());
                put(&mut nodes.price, price);
                for id in registry.by_offering(pool).keys().map(|offering| offering.instance_type) {
                    put(
                        nodes.types.entry(id).or_insert_with(Series::new),
                        registry.count_of_type(pool, id).into(),
                    );
                }
            }
            Observation::NodeDecision(decision) => {
                if let Some(until) = decision.reason.backs_off_until() {
                    history.pools[decision.pool].back_offs.push(now..until.min(self.plan.end));
                    self.points += 1;
                }
            }
            Observation::Displaced(pod) if pod.by.is_eviction() => {
                history.evictions[pod.instance].push(now);
                self.points += 1;
            }
            Observation::Reconcile(reconcile) => {
                for cluster in self.plan.fleet.clusters.ids() {
                    let is_placed = reconcile.placed.contains(&cluster);
                    put(&mut history.placed[reconcile.rule][cluster], is_placed.into());
                }
            }
            Observation::Cluster { cluster, present } => {
                put(&mut history.lost[cluster], (!present).into())
            }
            Observation::Fault { fault, on } => {
                put(&mut history.faults[fault], on.into());
                if let Effect::Sources(sources, _) = &self.plan.faults[fault].effect {
                    for source in sources {
                        let faults = &mut history.source_faults[*source];
                        put(faults, faults.value_at(now) + if on { 1.0 } else { -1.0 });
                    }
                }
            }
            Observation::Tokens { source, issued } => {
                _ = history.tokens_issued.insert(source, issued)
            }
            _ => {}
        }
    }

    fn watches(&self, workload: WorkloadId) -> bool {
        self.history.curves.range(flows_of(workload)).next().is_some()
    }

    fn is_full(&self) -> bool {
        self.points > limits::ROWS
    }
}
