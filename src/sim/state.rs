//! The state that can be observed: pods, nodes, placements and metric sources.

use std::cell::RefCell;
use std::collections::BTreeSet;

use strum::VariantArray;

use super::event::Timer;
use super::observation::{Observation, Observer};
use super::queue_graph::QueueGraph;
use crate::base::{
    BudgetId, ClusterId, Key, PoolId, QueueGraphId, RuleId, SourceId, Span, Table, Time,
    WorkloadId, WorkloadInstanceId,
};
use crate::model::fault::Active;
use crate::model::gnocchi::Gnocchi;
use crate::model::histogram::Histogram;
use crate::model::nodes::Nodes;
use crate::model::over_time::Points;
use crate::model::pods::Pods;
use crate::model::scrape::{Lag, Scrapes};
use crate::model::serving::{FlowSeries, Server, Totals};
use crate::model::signal::Signal;
use crate::model::source::Source;
use crate::plan::{Component, GroupSeries, Plan, SeriesRef, WorkloadSeries};

/// The cluster as controllers and metric queries see it at the current instant.
pub(super) struct WorldState<'p> {
    pub(super) plan: &'p Plan,
    pub(super) now: Time,
    pub(super) instances: Table<WorkloadInstanceId, WorkloadInstance<'p>>,
    /// The number of each workload's running instances, which share its load.
    pub(super) running: Table<WorkloadId, u32>,
    pub(super) nodes: Nodes<'p>,
    /// Whether Escalator holds each pool's scale lock.
    pub(super) locks: Table<PoolId, bool>,
    /// The instances that have pods waiting for a node.
    pub(super) waiting: BTreeSet<WorkloadInstanceId>,
    /// The ready pods that each PodDisruptionBudget has beyond those that it needs.
    pub(super) spare: Table<BudgetId, i64>,
    /// A number that rises with each change that a node autoscaler could see.
    pub(super) version: u64,
    pub(super) placed: Table<RuleId, BTreeSet<ClusterId>>,
    pub(super) sources: Table<SourceId, Source>,
    /// The queues, in cells because reading one advances it to the present.
    pub(super) queue_graphs: Table<QueueGraphId, RefCell<QueueGraph<'p>>>,
    /// The number of faults that keep each [`Component`] down.
    pub(super) outages: [u32; Component::VARIANTS.len()],
    /// The number of times that a fault has begun or ended.
    pub(super) fault_edges: u64,
}

pub(super) struct WorkloadInstance<'p> {
    pub(super) is_running: bool,
    pub(super) pods: Pods<'p>,
    pub(super) ready_timer: Timer,
    pub(super) grace_timer: Timer,
    /// The number of HPAs that select its pods.
    pub(super) hpas: u32,
    /// The number of its ScaledObjects whose Fallback condition is true.
    pub(super) fallbacks: u32,
    pub(super) wanted: u32,
    /// The number of times that its pods or its autoscalers have changed.
    pub(super) changes: u64,
}

impl<'p> WorldState<'p> {
    /// The state before t=0, in which nothing runs yet.
    pub(super) fn new(plan: &'p Plan, observer: &impl Observer) -> Self {
        let instances = plan.layout.instances.map(|instance| WorkloadInstance {
            is_running: false,
            pods: Pods::none(
                &plan.workloads[instance.workload].lifecycle,
                !instance.pools.is_empty(),
                Key::new(&instance.name),
                plan.seed,
            ),
            ready_timer: Timer::default(),
            grace_timer: Timer::default(),
            hpas: 0,
            fallbacks: 0,
            wanted: 0,
            changes: 0,
        });
        let pools = plan
            .layout
            .pools
            .values()
            .map(|pool| (&plan.groups[pool.group].nodes, Key::new(&pool.name)));
        let self_scraping = plan.self_scraping_sources();
        let sources = plan.sources.iter().map(|(id, source)| {
            let is_rate =
                source.is_averaged() && source.reads.is_rate() || source.statistic.is_some();
            let points = source.over_time.zip(source.lag);
            // A summary over time takes each value as it is scraped, and is delayed as a whole.
            let undelayed =
                |lag| if points.is_some() { Lag { delay: Span::ZERO, ..lag } } else { lag };
            let lag = source.lag.map(undelayed);
            let histogram = source.statistic.clone().zip(lag);
            Source {
                faults: Active::default(),
                gnocchi: source.gnocchi.map(Gnocchi::new),
                scrapes: lag.map(|lag| Scrapes::new(lag, is_rate)),
                histogram: histogram.map(|(statistic, lag)| Histogram::new(statistic, lag)),
                points: points
                    .map(|(over_time, lag)| Points::new(over_time, lag.scrape_every, lag.delay)),
                scrapes_itself: self_scraping[id],
                lasting: None,
            }
        });
        Self {
            plan,
            now: Time::START,
            instances,
            running: plan.workloads.map(|_| 0),
            nodes: Nodes::none(pools, plan.seed),
            locks: plan.layout.pools.map(|_| false),
            waiting: BTreeSet::new(),
            spare: plan.layout.budgets.map(|_| 0),
            version: 0,
            placed: plan.rules.map(|_| BTreeSet::new()),
            sources: sources.collect(),
            queue_graphs: plan
                .queue_graphs
                .members
                .ids()
                .map(|id| RefCell::new(QueueGraph::new(plan, id, observer)))
                .collect(),
            outages: Default::default(),
            fault_edges: 0,
        }
    }

    pub(super) fn value(&self, series_ref: SeriesRef) -> f64 {
        match series_ref {
            SeriesRef::Signal(signal) => self.plan.signals[signal].at(self.now, self.plan.seed),
            SeriesRef::Workload(workload, cluster, series) => {
                let values = self
                    .plan
                    .layout
                    .instances_in(workload, cluster)
                    .map(|instance| self.instances[instance].value(series));
                total(values, series.is_flag())
            }
            SeriesRef::Group(group, cluster, series) => {
                let values = self
                    .plan
                    .layout
                    .pools_in(group, cluster)
                    .map(|pool| self.pool_value(pool, series));
                total(values, series == GroupSeries::Locked)
            }
            SeriesRef::Average(signal, workload) => {
                let ready = self.value(SeriesRef::Workload(workload, None, WorkloadSeries::Ready));
                self.value(SeriesRef::Signal(signal)) / ready.max(1.0)
            }
            SeriesRef::Placed(rule, cluster) => self.placed[rule].contains(&cluster).into(),
            // A fluid approximates its signals by steps, but a reader gets their exact values.
            SeriesRef::Flow(workload, FlowSeries::Arrivals)
                if self.plan.workloads[workload].requests().is_none() =>
            {
                let arrivals =
                    self.plan.workloads[workload].serves.iter().flat_map(|serves| &serves.arrivals);
                arrivals.fold(0.0, |sum, arrival| sum + self.value(*arrival).max(0.0))
            }
            SeriesRef::Flow(workload, series) => {
                self.server(workload, |server| server.value(series, self.now.seconds()))
            }
        }
    }

    fn pool_value(&self, pool: PoolId, series: GroupSeries) -> u32 {
        let counts = self.nodes.counts(pool);
        match series {
            GroupSeries::Target => counts.target,
            GroupSeries::Nodes => counts.registered,
            GroupSeries::Tainted => counts.tainted,
            GroupSeries::Locked => self.locks[pool].into(),
            GroupSeries::Spot => counts.spot,
            GroupSeries::OfType(id) => self.nodes.registry.count_of_type(pool, id),
        }
    }

    pub(super) fn observe_pool(&self, pool: PoolId) -> Observation<'_> {
        let (counts, price) = (self.nodes.counts(pool), self.nodes.pools[pool].price());
        Observation::Nodes {
            pool,
            counts,
            locked: self.locks[pool],
            price,
            registry: &self.nodes.registry,
        }
    }

    /// The work that a workload's queue has received, served and dropped so far.
    #[inline]
    pub(super) fn work(&self, workload: WorkloadId) -> Totals {
        self.server(workload, |server| server.totals(self.now.seconds()))
    }

    /// The value that a source would answer with now if no fault hit the query. It has none only
    /// for want of scrapes.
    #[inline(always)]
    pub(super) fn reading(&self, source: SourceId) -> Option<f64> {
        if let lasting @ Some(_) = self.sources[source].lasting {
            return lasting;
        }
        match self.live_signal(source) {
            Some(signal) => Some(signal.at(self.now, self.plan.seed)),
            None => self.indirect_reading(source),
        }
    }

    /// The signal that a source reads, if it reads one without lag.
    #[inline(always)]
    pub(super) fn live_signal(&self, source: SourceId) -> Option<&'p Signal> {
        match (self.plan.sources[source].reads, &self.sources[source].scrapes) {
            (SeriesRef::Signal(signal), None) => Some(&self.plan.signals[signal]),
            _ => None,
        }
    }

    fn indirect_reading(&self, source: SourceId) -> Option<f64> {
        match &self.sources[source] {
            Source { points: Some(points), scrapes: Some(scrapes), .. } if scrapes.has_begun() => {
                points.read(self.now)
            }
            _ => self.unsummarized_reading(source),
        }
    }

    /// A source's value before any summary over time is taken of it.
    #[inline]
    pub(super) fn unsummarized_reading(&self, source: SourceId) -> Option<f64> {
        let Source { scrapes, histogram, .. } = &self.sources[source];
        match scrapes {
            Some(count) if let Some(histogram) = histogram => {
                histogram.read(self.now, count.read(self.now)?)
            }
            Some(scrapes) if scrapes.has_begun() => scrapes.read(self.now),
            _ => Some(self.value(self.plan.sources[source].reads)),
        }
    }

    #[inline]
    pub(super) fn is_down(&self, component: Component) -> bool {
        self.outages[component as usize] > 0
    }

    #[inline]
    pub(super) fn has_outage(&self) -> bool {
        self.outages.iter().any(|faults| *faults > 0)
    }

    /// A number that rises with each change that an instance's autoscalers could see, other than in
    /// the values that they read.
    #[inline(always)]
    pub(super) fn changes_to(&self, instance: WorkloadInstanceId) -> u64 {
        self.fault_edges + self.instances[instance].changes
    }

    #[inline]
    pub(super) fn server<T>(&self, workload: WorkloadId, read: impl FnOnce(&Server) -> T) -> T {
        let (graph, index) = self.plan.queue_graphs.positions[workload]
            .expect("only a workload that serves is asked");
        read(self.queue_graphs[graph].borrow_mut().server(index, self.now))
    }

    /// The simulated wall clock, in Unix seconds.
    pub(super) fn wall_second(&self) -> i64 {
        self.now.on_wall_clock(self.plan.start).as_second()
    }
}

fn total(values: impl Iterator<Item = u32>, is_flag: bool) -> f64 {
    let sum = values.fold(0.0, |sum, value| sum + f64::from(value));
    if is_flag { sum.min(1.0) } else { sum }
}

impl WorkloadInstance<'_> {
    fn value(&self, series: WorkloadSeries) -> u32 {
        let counts = self.pods.counts();
        match series {
            WorkloadSeries::Desired => counts.desired,
            WorkloadSeries::Ready => counts.ready,
            WorkloadSeries::Pods => counts.pods,
            WorkloadSeries::Pending => counts.pending,
            WorkloadSeries::Wanted => self.wanted,
            WorkloadSeries::Fallback => self.fallbacks,
            WorkloadSeries::Updated => self.pods.turnover().updated,
            WorkloadSeries::Rolling => self.pods.turnover().is_rolling.into(),
            WorkloadSeries::Terminating => self.pods.turnover().terminating,
        }
    }
}
