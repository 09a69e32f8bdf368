//! Watches a run from one instant: the true last and next decision of each controller.
//!
//! The journal can't tell those, since it folds a decision into an earlier one like it.

use std::collections::{BTreeMap, BTreeSet};

use super::query::Scope;
use crate::analysis::decision_log::{Count, Decision, Nodes, Placement};
use crate::analysis::metric_reading;
use crate::base::units::{
    ClusterId, CopyId, FaultId, LoopId, PoolId, Resources, RuleId, Table, Time, WorkloadId,
};
use crate::control::{Replicas, escalator, hpa, keda, placement};
use crate::model::nodes::NodeCounts;
use crate::plan::Plan;
use crate::sim::{Notice, Observer, Scan, Step, Verdict, Wake};

/// A decision, with what the journal does not keep of it.
#[derive(Clone)]
pub(super) struct Observed {
    pub(super) time: Time,
    pub(super) decision: Decision,
    pub(super) detail: Detail,
}

#[derive(Clone)]
pub(super) enum Detail {
    Set,
    Step(StepDetail),
    Scan { requested: Resources, first_taint: Option<Time>, locked_until: Option<Time> },
    Wake(placement::Rule),
}

#[derive(Clone)]
pub(super) struct StepDetail {
    pub(super) findings: Vec<hpa::Finding>,
    pub(super) holds: hpa::Holds,
    /// Where cached values come from.
    pub(super) last_poll: Option<Time>,
    /// The faults that were on, and since when.
    pub(super) faults: BTreeMap<FaultId, Time>,
}

/// One controller's timer for one thing.
#[derive(Clone, Default)]
pub(super) struct Thread {
    pub(super) latest: Option<Observed>,
    pub(super) next_look: Option<Time>,
    /// The first look from when the timer that held `latest` has run out.
    pub(super) free_look: Option<Time>,
}

/// What became of one copy, pool or rule.
#[derive(Clone, Default)]
pub(super) struct Trail<State> {
    /// At the instant.
    pub(super) state: State,
    pub(super) last_change: Option<Observed>,
    pub(super) next_change: Option<Observed>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct CopyState {
    /// When it started, and with how many. Absent while it does not run.
    pub(super) started: Option<(Time, u32)>,
    pub(super) replicas: Replicas,
}

#[derive(Clone, Default)]
pub(super) struct LoopState {
    /// As of the instant. Absent while it does not run.
    pub(super) revision: Option<usize>,
    pub(super) polls: Thread,
    pub(super) syncs: Thread,
    running_revision: usize,
    last_poll: Option<Time>,
}

pub(super) struct Witness<'p> {
    plan: &'p Plan,
    scope: &'p Scope,
    at: Time,
    pub(super) copies: Table<CopyId, Trail<CopyState>>,
    pub(super) loops: Table<LoopId, LoopState>,
    pub(super) pools: Table<PoolId, (Trail<NodeCounts>, Thread)>,
    pub(super) rules: Table<RuleId, (Trail<Vec<ClusterId>>, Thread)>,
    /// Those that are on at the instant, and since when.
    pub(super) faults: BTreeMap<FaultId, Time>,
    pub(super) lost: BTreeSet<ClusterId>,
    running_faults: BTreeMap<FaultId, Time>,
    running_placements: Table<RuleId, Vec<ClusterId>>,
}

impl Observed {
    /// When the window, policy, cooldown or lock that held it back runs out.
    pub(super) fn held_until(&self) -> Option<Time> {
        let (grounds, holds) = match (self.decision.grounds(), &self.detail) {
            (_, Detail::Scan { locked_until, .. }) => return *locked_until,
            (Some(grounds), Detail::Step(step)) => (grounds, &step.holds),
            _ => return None,
        };
        match grounds.verdict {
            Verdict::Poll(keda::Decision {
                reason: keda::Reason::CoolingDown { until, .. },
                ..
            }) => Some(until),
            Verdict::Sync(hpa::Decision { reason: hpa::Reason::Policy, .. }) => {
                holds.policies_until
            }
            Verdict::Sync(decision) => {
                holds.window.filter(|window| window.keeps == decision.to).map(|window| window.until)
            }
            _ => None,
        }
    }
}

impl Thread {
    fn see(&mut self, now: Time, at: Time, observe: impl FnOnce() -> Observed) {
        if now <= at {
            self.latest = Some(observe());
            return;
        }
        self.next_look.get_or_insert(now);
        let has_run_out = |latest: &Observed| {
            // The scale lock still holds at its last instant.
            let is_lock = matches!(latest.decision, Decision::Nodes(_));
            latest.held_until().is_some_and(|until| now > until || (now == until && !is_lock))
        };
        if self.latest.as_ref().is_some_and(has_run_out) {
            self.free_look.get_or_insert(now);
        }
    }
}

impl<State> Trail<State> {
    fn change(&mut self, now: Time, at: Time, observe: impl FnOnce() -> Observed) {
        if now <= at {
            self.last_change = Some(observe());
        } else {
            self.next_change.get_or_insert_with(observe);
        }
    }
}

impl<'p> Witness<'p> {
    pub(super) fn new(plan: &'p Plan, scope: &'p Scope, at: Time) -> Self {
        Self {
            plan,
            scope,
            at,
            copies: plan.layout.copies.map(|_| Trail::default()),
            loops: plan.layout.loops.map(|_| LoopState::default()),
            pools: plan.layout.pools.map(|_| Default::default()),
            rules: plan.rules.map(|_| Default::default()),
            faults: BTreeMap::new(),
            lost: BTreeSet::new(),
            running_faults: BTreeMap::new(),
            running_placements: plan.rules.map(|_| Vec::new()),
        }
    }

    fn step(&mut self, now: Time, step: &Step) {
        let copy = self.plan.layout.loops[step.by].copy;
        if !self.scope.copies.contains(&copy) {
            return;
        }
        let state = &mut self.loops[step.by];
        let (revision, last_poll) = (state.running_revision, state.last_poll);
        let observe = || {
            let mut sightings = Vec::new();
            metric_reading::collect(step, &mut sightings);
            let holds = match (step.hpa, step.verdict) {
                (Some(hpa), Verdict::Sync(decision)) => {
                    hpa.holds(&step.revision.hpa, &self.plan.controllers.hpa, now, decision)
                }
                _ => hpa::Holds::default(),
            };
            let (findings, faults) = (step.metrics.to_vec(), self.running_faults.clone());
            Observed {
                time: now,
                decision: Decision::Count(Count::of(copy, step, revision, sightings)),
                detail: Detail::Step(StepDetail { findings, holds, last_poll, faults }),
            }
        };
        if let Verdict::Sync(_) = step.verdict {
            state.syncs.see(now, self.at, observe);
        } else {
            state.polls.see(now, self.at, observe);
            state.last_poll = Some(now);
        }
        let (from, to) = step.verdict.counts();
        if from != to {
            self.copies[copy].change(now, self.at, observe);
        }
    }

    fn scan(&mut self, now: Time, scan: Scan) {
        let stays_tainted = |node: &&escalator::Node| {
            let actions = &scan.decision.actions;
            !actions.untaint.contains(&node.id) && !actions.delete.contains(&node.id)
        };
        let observe = || {
            let older =
                scan.situation.nodes.iter().filter(stays_tainted).filter_map(|node| node.tainted);
            let is_tainting =
                !scan.decision.actions.taint.is_empty() && !scan.situation.config.dry_mode;
            Observed {
                time: now,
                decision: Decision::Nodes(Nodes::of(scan)),
                detail: Detail::Scan {
                    requested: scan.situation.demand.requested,
                    locked_until: match scan.decision.reason {
                        _ if scan.decision.actions.order > 0 => {
                            Some(now + scan.situation.config.cool_down)
                        }
                        escalator::Reason::Locked { until } => Some(until),
                        _ => None,
                    },
                    first_taint: older.chain(is_tainting.then_some(now)).min(),
                },
            }
        };
        let (trail, thread) = &mut self.pools[scan.pool];
        thread.see(now, self.at, observe);
        if !scan.decision.actions.are_none() {
            trail.change(now, self.at, observe);
        }
    }

    fn wake(&mut self, now: Time, wake: Wake) {
        let placement = Placement::of(wake, self.running_placements[wake.rule].clone());
        self.running_placements[wake.rule].clone_from(&placement.to);
        let (trail, thread) = &mut self.rules[wake.rule];
        if now <= self.at {
            trail.state.clone_from(&placement.to);
        }
        let observe = || Observed {
            time: now,
            decision: Decision::Placement(placement.clone()),
            detail: Detail::Wake(wake.controller.clone()),
        };
        thread.see(now, self.at, observe);
        if placement.from != placement.to {
            trail.change(now, self.at, observe);
        }
    }

    /// Follows the state of things up to the instant.
    fn follow(&mut self, now: Time, notice: Notice) {
        match notice {
            Notice::Copy { copy, starts_with } => {
                let state = CopyState {
                    started: starts_with.map(|count| (now, count)),
                    ..self.copies[copy].state
                };
                self.copies[copy] = Trail { state, ..Trail::default() };
            }
            Notice::Pods { copy, replicas } => self.copies[copy].state.replicas = replicas,
            Notice::Nodes { pool, counts, .. } => self.pools[pool].0.state = counts,
            Notice::Revised { by, revision } => {
                let state = &mut self.loops[by];
                let revisions =
                    &self.plan.autoscalers[self.plan.layout.loops[by].autoscaler].revisions;
                state.revision = revision;
                if revision.is_none_or(|index| revisions[index].is_paused()) {
                    (state.polls, state.syncs) = Default::default();
                }
            }
            Notice::Fault { .. } => self.faults.clone_from(&self.running_faults),
            Notice::Cluster { cluster, present: true } => _ = self.lost.remove(&cluster),
            Notice::Cluster { cluster, present: false } => _ = self.lost.insert(cluster),
            _ => {}
        }
    }
}

impl Observer for Witness<'_> {
    fn notice(&mut self, now: Time, notice: Notice) {
        match notice {
            Notice::Step(step) => self.step(now, &step),
            Notice::Scan(scan) => self.scan(now, scan),
            Notice::Wake(wake) => self.wake(now, wake),
            Notice::Set { copy, from, to, paused } if from != to => {
                let decision = Decision::Count(Count::set(copy, from, to, paused));
                self.copies[copy].change(now, self.at, || Observed {
                    time: now,
                    decision,
                    detail: Detail::Set,
                });
            }
            Notice::Revised { by, revision: Some(index) } => {
                self.loops[by].running_revision = index
            }
            Notice::Fault { fault, on: true } => _ = self.running_faults.insert(fault, now),
            Notice::Fault { fault, on: false } => _ = self.running_faults.remove(&fault),
            _ => {}
        }
        if now <= self.at {
            self.follow(now, notice);
        }
    }

    fn watches(&self, _: WorkloadId) -> bool {
        false
    }

    fn is_full(&self) -> bool {
        false
    }
}
