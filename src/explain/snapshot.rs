//! The observer that finds each controller's last and next decision around one instant.
//!
//! The decision log cannot give those, since it folds a decision into an earlier one like it.

use std::collections::{BTreeMap, BTreeSet};

use super::scope::Scope;
use crate::analysis::{Count, Decision, Nodes, Placement, metric_reading};
use crate::base::{
    AutoscalerInstanceId, ClusterId, FaultId, GaugeId, PoolId, Resources, RuleId, Table, Time,
    WorkloadId, WorkloadInstanceId,
};
use crate::control::node::{self, Topic, escalator};
use crate::control::{Replicas, hpa, keda, placement};
use crate::model::nodes::NodeCounts;
use crate::model::pods::Turnover;
use crate::model::scrape::Gap;
use crate::model::serving::Phase;
use crate::plan::Plan;
use crate::sim::{Observation, Observer, Reconcile, ScaleDecision, Scan, Step};

/// A decision, with the detail that the decision log does not keep.
#[derive(Clone)]
pub(super) struct ObservedDecision {
    pub(super) time: Time,
    pub(super) decision: Decision,
    pub(super) detail: Detail,
}

#[derive(Clone)]
pub(super) enum Detail {
    /// The decision says all that there is to say.
    None,
    Step(StepDetail),
    Scan {
        requested: Resources,
        first_taint: Option<Time>,
        locked_until: Option<Time>,
    },
    Reconcile(placement::Rule),
}

#[derive(Clone)]
pub(super) struct StepDetail {
    pub(super) findings: Vec<hpa::MetricResult>,
    pub(super) holds: hpa::Holds,
    /// The time of the last poll, which cached values come from.
    pub(super) last_poll: Option<Time>,
    /// The faults that were on, and since when.
    pub(super) faults: BTreeMap<FaultId, Time>,
    /// The readings that lacked scrapes.
    pub(super) gaps: BTreeMap<GaugeId, Gap>,
}

/// One controller's runs (polls, syncs, scans or reconciles) on one object, around the instant.
#[derive(Clone, Default)]
pub(super) struct ControllerRuns {
    pub(super) latest: Option<ObservedDecision>,
    pub(super) next_run: Option<Time>,
    /// The first run after the end of whatever held `latest` back.
    pub(super) first_free_run: Option<Time>,
}

/// The state of one instance, pool or rule, and its nearest changes before and after the instant.
#[derive(Clone, Default)]
pub(super) struct NearestDecisions<State> {
    /// The state at the instant.
    pub(super) state: State,
    pub(super) last_change: Option<ObservedDecision>,
    pub(super) next_change: Option<ObservedDecision>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct WorkloadState {
    /// The start time and first count, or `None` while the instance does not run.
    pub(super) started: Option<(Time, u32)>,
    pub(super) replicas: Replicas,
    pub(super) turnover: Turnover,
    /// The time of the last eviction, and the number so far.
    pub(super) evicted: Option<(Time, u32)>,
}

#[derive(Clone, Default)]
pub(super) struct AutoscalerState {
    /// The index of the generation at the instant, or `None` while the autoscaler does not run.
    pub(super) generation: Option<usize>,
    pub(super) polls: ControllerRuns,
    pub(super) syncs: ControllerRuns,
    running_generation: usize,
    last_poll: Option<Time>,
}

/// The world at the instant `at`. Fields named `running_*` follow the run past that instant.
pub(super) struct Snapshot<'p> {
    plan: &'p Plan,
    scope: &'p Scope,
    at: Time,
    pub(super) instances: Table<WorkloadInstanceId, NearestDecisions<WorkloadState>>,
    pub(super) autoscalers: Table<AutoscalerInstanceId, AutoscalerState>,
    pub(super) pools: Table<PoolId, (NearestDecisions<NodeCounts>, ControllerRuns)>,
    /// The latest decision of the Cluster Autoscaler or Karpenter on each topic of each pool.
    pub(super) topics: Table<PoolId, BTreeMap<Topic, ObservedDecision>>,
    pub(super) rules: Table<RuleId, (NearestDecisions<Vec<ClusterId>>, ControllerRuns)>,
    /// The faults that are on at the instant, and since when.
    pub(super) faults: BTreeMap<FaultId, Time>,
    pub(super) lost: BTreeSet<ClusterId>,
    /// The second that has the instant, of each workload that serves single requests.
    pub(super) seconds: BTreeMap<WorkloadId, Phase>,
    running_faults: BTreeMap<FaultId, Time>,
    running_placements: Table<RuleId, Vec<ClusterId>>,
}

impl ObservedDecision {
    /// The end of the window, policy, cooldown or lock that held the decision back.
    pub(super) fn held_until(&self) -> Option<Time> {
        if let Decision::Nodes(decision) = self.decision {
            return decision.reason.held_until();
        }
        let (inputs, holds) = match (self.decision.inputs(), &self.detail) {
            (_, Detail::Scan { locked_until, .. }) => return *locked_until,
            (Some(inputs), Detail::Step(step)) => (inputs, &step.holds),
            _ => return None,
        };
        match inputs.decision {
            ScaleDecision::Poll(decision) => match decision.reason {
                keda::Reason::CoolingDown { until, .. } => Some(until),
                _ => None,
            },
            ScaleDecision::Sync(hpa::Decision { reason: hpa::Reason::Policy, .. }) => {
                holds.policies_until
            }
            ScaleDecision::Sync(decision) => {
                holds.window.filter(|window| window.keeps == decision.to).map(|window| window.until)
            }
            _ => None,
        }
    }
}

impl ControllerRuns {
    fn record_run(&mut self, now: Time, at: Time, observe: impl FnOnce() -> ObservedDecision) {
        if now <= at {
            self.latest = Some(observe());
            return;
        }
        self.next_run.get_or_insert(now);
        let has_run_out = |latest: &ObservedDecision| {
            // The scale lock still holds at its last instant.
            let is_lock = matches!(latest.decision, Decision::Scan(_));
            latest.held_until().is_some_and(|until| now > until || (now == until && !is_lock))
        };
        if self.latest.as_ref().is_some_and(has_run_out) {
            self.first_free_run.get_or_insert(now);
        }
    }
}

impl<State> NearestDecisions<State> {
    fn record_change(&mut self, now: Time, at: Time, observe: impl FnOnce() -> ObservedDecision) {
        if now <= at {
            self.last_change = Some(observe());
        } else {
            self.next_change.get_or_insert_with(observe);
        }
    }
}

impl<'p> Snapshot<'p> {
    pub(super) fn new(plan: &'p Plan, scope: &'p Scope, at: Time) -> Self {
        Self {
            plan,
            scope,
            at,
            instances: plan.layout.instances.map(|_| NearestDecisions::default()),
            autoscalers: plan.layout.autoscalers.map(|_| AutoscalerState::default()),
            pools: plan.layout.pools.map(|_| Default::default()),
            topics: plan.layout.pools.map(|_| BTreeMap::new()),
            rules: plan.rules.map(|_| Default::default()),
            faults: BTreeMap::new(),
            lost: BTreeSet::new(),
            seconds: BTreeMap::new(),
            running_faults: BTreeMap::new(),
            running_placements: plan.rules.map(|_| Vec::new()),
        }
    }

    fn step(&mut self, now: Time, step: &Step) {
        let instance = self.plan.layout.autoscalers[step.by].instance;
        if !self.scope.instances.contains(&instance) {
            return;
        }
        let state = &mut self.autoscalers[step.by];
        let (generation, last_poll) = (state.running_generation, state.last_poll);
        let observe = || {
            let mut readings = Vec::new();
            metric_reading::collect(step, &mut readings);
            let holds = match (step.hpa, step.decision) {
                (Some(hpa), ScaleDecision::Sync(decision)) => {
                    hpa.holds(step.generation.hpa(), &self.plan.controllers.hpa, now, decision)
                }
                _ => hpa::Holds::default(),
            };
            let (findings, faults) = (step.metrics.to_vec(), self.running_faults.clone());
            let gaps =
                readings.iter().filter_map(|it| Some((it.gauge, it.gap(self.plan, step, now)?)));
            let gaps = gaps.collect();
            ObservedDecision {
                time: now,
                decision: Decision::Count(Count::of(instance, step, generation, readings)),
                detail: Detail::Step(StepDetail { findings, holds, last_poll, faults, gaps }),
            }
        };
        if let ScaleDecision::Sync(_) = step.decision {
            state.syncs.record_run(now, self.at, observe);
        } else {
            state.polls.record_run(now, self.at, observe);
            state.last_poll = Some(now);
        }
        let (from, to) = step.decision.counts();
        if from != to {
            self.instances[instance].record_change(now, self.at, observe);
        }
    }

    fn scan(&mut self, now: Time, scan: Scan) {
        let Scan { inputs, decision, .. } = scan;
        let actions = &decision.actions;
        let lifted = BTreeSet::from_iter(actions.untaint.iter().chain(&actions.delete));
        let stays_tainted = |node: &&escalator::Node| !lifted.contains(&node.id);
        let observe = || {
            let older = inputs.nodes.iter().filter(stays_tainted).filter_map(|node| node.tainted);
            let is_tainting = !actions.taint.is_empty() && !inputs.config.dry_mode;
            let detail = Detail::Scan {
                requested: inputs.demand.requested,
                locked_until: match decision.reason {
                    _ if actions.order > 0 => Some(now + inputs.config.cool_down),
                    escalator::Reason::Locked { until } => Some(until),
                    _ => None,
                },
                first_taint: older.chain(is_tainting.then_some(now)).min(),
            };
            ObservedDecision { time: now, decision: Decision::Scan(Nodes::of(scan)), detail }
        };
        let (nearest, controller) = &mut self.pools[scan.pool];
        controller.record_run(now, self.at, observe);
        if !actions.is_empty() {
            nearest.record_change(now, self.at, observe);
        }
    }

    fn node_decision(
        &mut self,
        decision @ node::Decision { time, pool, reason, .. }: node::Decision,
    ) {
        let observe =
            || ObservedDecision { time, decision: Decision::Nodes(decision), detail: Detail::None };
        if time <= self.at {
            self.topics[pool].insert(reason.topic(), observe());
        }
        if reason.is_change() {
            self.pools[pool].0.record_change(time, self.at, observe);
        }
    }

    fn reconcile(&mut self, now: Time, reconcile: Reconcile) {
        let placement = Placement::of(reconcile, self.running_placements[reconcile.rule].clone());
        self.running_placements[reconcile.rule].clone_from(&placement.to);
        let (nearest, controller) = &mut self.rules[reconcile.rule];
        if now <= self.at {
            nearest.state.clone_from(&placement.to);
        }
        let observe = || ObservedDecision {
            time: now,
            decision: Decision::Placement(placement.clone()),
            detail: Detail::Reconcile(reconcile.controller.clone()),
        };
        controller.record_run(now, self.at, observe);
        if placement.from != placement.to {
            nearest.record_change(now, self.at, observe);
        }
    }

    /// Follows the state of things up to the instant.
    fn follow(&mut self, now: Time, observation: Observation) {
        match observation {
            Observation::Instance { instance, starts_with } => {
                let nearest = &mut self.instances[instance];
                nearest.state.started = starts_with.map(|count| (now, count));
                (nearest.last_change, nearest.next_change) = (None, None);
            }
            Observation::Pods { instance, replicas, turnover } => {
                let state = &mut self.instances[instance].state;
                (state.replicas, state.turnover) = (replicas, turnover);
            }
            Observation::Displaced(pod) if pod.by.is_eviction() => {
                let evicted = &mut self.instances[pod.instance].state.evicted;
                *evicted = Some((now, evicted.map_or(1, |(_, count)| count + 1)));
            }
            Observation::Nodes { pool, counts, .. } => self.pools[pool].0.state = counts,
            Observation::Generation { by, generation } => {
                let state = &mut self.autoscalers[by];
                let generations = &self.plan.autoscaler_of(by).generations;
                state.generation = generation;
                if generation.is_none_or(|index| generations[index].is_paused()) {
                    (state.polls, state.syncs) = Default::default();
                }
            }
            Observation::Fault { .. } => self.faults.clone_from(&self.running_faults),
            Observation::Cluster { cluster, present: true } => _ = self.lost.remove(&cluster),
            Observation::Cluster { cluster, present: false } => _ = self.lost.insert(cluster),
            _ => {}
        }
    }
}

impl Observer for Snapshot<'_> {
    fn observe(&mut self, now: Time, observation: Observation) {
        match observation {
            Observation::Step(step) => self.step(now, &step),
            Observation::Scan(scan) => self.scan(now, scan),
            Observation::NodeDecision(decision) => self.node_decision(decision),
            Observation::Reconcile(reconcile) => self.reconcile(now, reconcile),
            Observation::Set { instance, from, to, paused } if from != to => {
                let decision = Decision::Count(Count::set(instance, from, to, paused));
                let observe = || ObservedDecision { time: now, decision, detail: Detail::None };
                self.instances[instance].record_change(now, self.at, observe);
            }
            Observation::Generation { by, generation: Some(index) } => {
                self.autoscalers[by].running_generation = index
            }
            Observation::Flow { workload, phase } if phase.start <= self.at.seconds() => {
                self.seconds.insert(workload, *phase);
            }
            Observation::Fault { fault, on: true } => _ = self.running_faults.insert(fault, now),
            Observation::Fault { fault, on: false } => _ = self.running_faults.remove(&fault),
            _ => {}
        }
        if now <= self.at {
            self.follow(now, observation);
        }
    }

    fn watches(&self, workload: WorkloadId) -> bool {
        self.plan.workloads[workload].requests().is_some()
    }

    fn is_full(&self) -> bool {
        false
    }
}
