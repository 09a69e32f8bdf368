//! The event loop. Only this module acts on the controllers' decisions, with a file for each part.

mod autoscaling;
mod eviction;
mod faults;
mod jobs;
mod node_scalers;
mod nodes;
mod placement;
mod pods;
mod sampling;
mod scaled_jobs;
mod scheduler;
mod serving;

use super::autoscaler::Autoscaler;
use super::event::{Event, EventQueue, Timer};
use super::metrics::Caller;
use super::observation::{Observation, Observer};
use super::state::WorldState;
use crate::base::{
    AdvisorId, AutoscalerId, AutoscalerInstanceId, ChangeId, ClusterId, FaultId, GroupId,
    NodeScalerId, QueueGraphId, RuleId, Serial, SourceId, Table, Time, WorkloadId,
    WorkloadInstanceId, limits,
};
use crate::control::node::Pod;
use crate::diagnostic::{Error, Result};
use crate::plan::{Action, Plan};

/// Runs `plan` to its end. The error is an exceeded limit.
pub(crate) fn simulate(plan: &Plan, observer: &mut impl Observer) -> Result<()> {
    let mut world = World::new(plan, observer);
    world.begin();
    while world.limit_error.is_none()
        && !world.observer.is_full()
        && let Some((now, event)) = world.events.pop()
    {
        world.state.now = now;
        world.handle(event);
    }
    world.limit_error.take().map_or(Ok(()), Err)?;
    if world.observer.is_full() {
        let problem =
            format!("the run's series and decisions pass the limit of {} rows", limits::ROWS);
        return Err(Error::new(
            problem,
            "shorten `duration`, or simulate fewer workloads or faults",
        ));
    }
    world.state.now = plan.end;
    world.close_queues();
    world.limit_error.take().map_or(Ok(()), Err)?;
    for (source, state) in world.state.sources.iter() {
        if let Some(gnocchi) = &state.gnocchi {
            world
                .observer
                .observe(plan.end, Observation::Tokens { source, issued: gnocchi.tokens_issued() });
        }
    }
    Ok(())
}

/// A run in progress: the observable state, the pending events and each controller's memory.
struct World<'p, O> {
    plan: &'p Plan,
    events: EventQueue,
    state: WorldState<'p>,
    /// The count that a workload's first instances start with. An operator may set it early.
    first_counts: Table<WorkloadId, u32>,
    /// The index of the generation that is in force.
    generations: Table<AutoscalerId, usize>,
    /// Each autoscaler instance, or `None` while its workload instance does not run.
    autoscalers: Table<AutoscalerInstanceId, Option<Autoscaler<'p>>>,
    jobs: Table<WorkloadInstanceId, jobs::Jobs>,
    exit_timers: Table<QueueGraphId, Timer>,
    cloud: nodes::Cloud,
    scheduler: scheduler::Scheduler,
    /// Each node autoscaler, or `None` while its pools do not run.
    node_scalers: Table<NodeScalerId, Option<node_scalers::Running<'p>>>,
    /// The number of changes so far to each NodePool.
    node_pool_edits: Table<GroupId, u32>,
    /// The pods that have just had to leave their nodes, and have yet to be replaced.
    displaced: Vec<Pod>,
    /// The instances that have just started as if long ago, and whose NodePools are yet to get their first nodes.
    cold_instances: Vec<WorkloadInstanceId>,
    rules: Table<RuleId, placement::Rule>,
    clusters: Table<ClusterId, placement::Cluster>,
    /// The number of faults that keep each advisor silent.
    advisor_faults: Table<AdvisorId, u32>,
    faults: Table<FaultId, faults::Fault<'p>>,
    counters: Table<SourceId, sampling::Counter>,
    next_serial: Serial,
    /// The latest count of each instance whose pods are simulated one by one, and the sum of those.
    separate_pods: Table<WorkloadInstanceId, u32>,
    all_separate_pods: u32,
    limit_error: Option<Error>,
    observer: &'p mut O,
}

impl<'p, O: Observer> World<'p, O> {
    fn new(plan: &'p Plan, observer: &'p mut O) -> Self {
        Self {
            plan,
            events: EventQueue::until(plan.end),
            state: WorldState::new(plan, observer),
            first_counts: plan.workloads.map(|workload| workload.replicas),
            generations: plan.autoscalers.map(|_| 0),
            autoscalers: plan.layout.autoscalers.map(|_| None),
            jobs: plan.layout.instances.map(|_| jobs::Jobs::default()),
            exit_timers: plan.queue_graphs.members.map(|_| Timer::default()),
            cloud: nodes::Cloud::default(),
            scheduler: scheduler::Scheduler::default(),
            node_scalers: plan.layout.node_scalers.map(|_| None),
            node_pool_edits: plan.groups.map(|_| 0),
            displaced: Vec::new(),
            cold_instances: Vec::new(),
            rules: plan.rules.map(|_| placement::Rule::default()),
            clusters: plan.fleet.clusters.map(|_| placement::Cluster::default()),
            advisor_faults: plan.fleet.advisors.map(|_| 0),
            faults: plan.faults.map(|fault| faults::Fault::new(fault, plan.seed)),
            counters: plan.sources.map(|_| None),
            next_serial: 0,
            separate_pods: plan.layout.instances.map(|_| 0),
            all_separate_pods: 0,
            limit_error: None,
            observer,
        }
    }

    /// Applies all manifests at t=0. A placed workload waits for its rule's first decision.
    fn begin(&mut self) {
        let plan = self.plan;
        self.start_unplaced_pools();
        self.start_first_instances();
        plan.faults.ids().for_each(|fault| self.await_next_window(fault));
        let first_events = plan
            .sources
            .ids()
            .map(Event::Measure)
            .chain(plan.rules.ids().map(Event::Resync))
            .chain(plan.queue_graphs.members.ids().map(Event::FlushPhases));
        first_events.for_each(|event| self.events.schedule(Time::START, event));
        self.events.schedule(plan.warm, Event::WarmupEnds);
        plan.changes
            .iter()
            .for_each(|(id, change)| self.events.schedule(change.at, Event::Change(id)));
    }

    #[inline(always)]
    fn handle(&mut self, event: Event) {
        match event {
            Event::WarmupEnds => self.forget_warmup(),
            Event::FaultEdge(fault) => self.toggle_fault(fault),
            Event::NodesDie(fault) => self.strike_nodes(fault),
            Event::SpotNotices => self.serve_notices(),
            Event::NodesBoot => self.finish_boots(),
            Event::JobsEnd(instance) => self.end_jobs(instance),
            Event::PodsExit(graph) => self.collect_exits(graph),
            Event::GraceEnds(instance) => self.end_grace_periods(instance),
            Event::PodsReady(instance) => self.finish_startups(instance),
            Event::Measure(source) => self.measure(source),
            Event::Change(change) => self.change(change),
            Event::Advice(rule) => self.collect_advice(rule),
            Event::Resync(rule) => self.resync(rule),
            Event::Poll(id) => self.step(id, Caller::Poll),
            Event::JobPoll(id) => self.poll_for_jobs(id),
            Event::Sync(id) => self.step(id, Caller::Sync),
            Event::Schedule => self.run_scheduler(),
            Event::Upkeep(id) => self.upkeep(id),
            Event::Scan(id) => self.scan(id),
            Event::FlushPhases(graph) => self.flush_phases(graph),
        }
    }

    fn change(&mut self, change: ChangeId) {
        let layout = &self.plan.layout;
        match self.plan.changes[change].action {
            Action::Scale { workload, replicas } => {
                self.first_counts[workload] = replicas;
                layout.instances_of[workload]
                    .iter()
                    .for_each(|instance| self.set_count(*instance, replicas, None))
            }
            Action::RollOut { workload, replicas } => {
                self.first_counts[workload] = replicas.unwrap_or(self.first_counts[workload]);
                layout.instances_of[workload].iter().for_each(|id| self.roll_out(*id, replicas));
            }
            Action::PatchStrategy { workload, strategy } => {
                for &instance in &layout.instances_of[workload] {
                    self.change_pods(instance, |pods| pods.set_strategy(strategy));
                }
            }
            Action::PatchAutoscaler(autoscaler) => {
                self.generations[autoscaler] += 1;
                layout.instances_of_autoscaler[autoscaler]
                    .iter()
                    .for_each(|id| self.reconcile(*id));
            }
            Action::PatchNodePool(group) => self.edit_node_pool(group),
            Action::PatchRule { rule, has_new_spec } => self.touch_rule(rule, has_new_spec),
        }
    }

    fn emit(&mut self, observation: Observation) {
        self.observer.observe(self.state.now, observation);
    }

    /// Whether `name` would have more than `limit` of `things`, which ends the run.
    fn exceeds(&mut self, name: &str, count: u32, limit: u32, things: &str) -> bool {
        if count > limit {
            let problem = format!(
                "at {}, `{name}` would have {count} {things}, past the limit of {limit}",
                self.state.now
            );
            self.limit_error.get_or_insert(Error::new(
                problem,
                "lower its maximum, or scale the whole scenario down",
            ));
        }
        count > limit
    }
}
