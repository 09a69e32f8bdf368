//! Showing the pods to the Deployment or StatefulSet controller, and doing as it says.

use std::collections::BTreeMap;

use super::Pods;
use super::cohort::Cohort;
use crate::base::{Serial, Span, Time};
use crate::control::rollout::deployment::{self, ReplicaSet};
use crate::control::rollout::stateful_set::{Action, Inputs, Pod, State};
use crate::control::rollout::{Strategy, Update};

/// The memory of a workload's controller.
#[derive(Clone, Debug)]
pub(super) struct Rollout {
    strategy: Option<Strategy>,
    pub(super) latest: u32,
    /// A StatefulSet's last revision that was rolled out in full.
    current: u32,
    /// A Deployment's sets, oldest first, while it rolls out.
    sets: Vec<ReplicaSet>,
}

impl Rollout {
    pub(super) fn new(strategy: Option<Strategy>) -> Self {
        Self { strategy, latest: 0, current: 0, sets: Vec::new() }
    }

    pub(super) fn has_ordinals(&self) -> bool {
        self.strategy.is_some_and(|strategy| strategy.update.follows_ordinals())
    }

    pub(super) fn min_ready(&self) -> Span {
        self.strategy.map_or(Span::ZERO, |strategy| strategy.min_ready)
    }

    pub(super) fn scale(&mut self, from: u32, to: u32) {
        if let Some(strategy) = self.strategy.filter(|_| from != to) {
            deployment::scale(&mut self.sets, strategy.update, from, to);
        }
    }

    fn update(&self) -> Update {
        self.strategy.expect("only a workload with a strategy rolls out").update
    }
}

impl Pods<'_> {
    /// Moves on to the next revision, in a write that may also pin a count. [`Self::reconcile`] acts on it.
    pub(crate) fn roll_out(&mut self, pinned: Option<u32>) {
        let (rollout, desired) = (&mut self.rollout, self.counts.desired);
        let set = |revision, size| ReplicaSet { revision, size, available: 0 };
        rollout.latest += 1;
        self.turnover.updated = 0;
        self.turnover.is_rolling = desired > 0 || pinned > Some(0);
        if !self.turnover.is_rolling {
            rollout.current = rollout.latest;
        } else if !rollout.has_ordinals() {
            if rollout.sets.is_empty() {
                rollout.sets.push(set(rollout.latest - 1, desired));
            }
            rollout.sets.push(set(rollout.latest, 0));
        }
    }

    pub(crate) fn set_strategy(&mut self, strategy: Strategy) {
        self.rollout.strategy = Some(strategy);
    }

    pub(super) fn next_available(&self, now: Time) -> Option<Time> {
        let min_ready = self.rollout.min_ready();
        if min_ready == Span::ZERO || !self.turnover.is_rolling && !self.rollout.has_ordinals() {
            return None;
        }
        self.ready.values().map(|cohort| cohort.ready_at + min_ready).filter(|at| *at > now).min()
    }

    fn is_available(&self, ready: &Cohort, now: Time) -> bool {
        now - ready.ready_at >= self.rollout.min_ready()
    }

    pub(super) fn reconcile_deployment(&mut self, now: Time, next_serial: &mut Serial) {
        let (mut sets, desired) = (std::mem::take(&mut self.rollout.sets), self.counts.desired);
        // A scaling's pods go first, even from a set that the rollout then grows again.
        sets.last_mut().into_iter().for_each(|new| new.size = new.size.min(desired));
        self.trim(now, &sets);
        let available =
            count_by_set(&sets, self.ready.values().filter(|it| self.is_available(it, now)));
        sets.iter_mut().zip(available).for_each(|(set, available)| set.available = available);

        let update = self.rollout.update();
        match update {
            Update::Rolling(allowances) => deployment::roll(&mut sets, allowances, desired),
            _ => deployment::recreate(&mut sets, desired, true),
        }
        self.trim(now, &sets);
        if update == Update::Recreate {
            let old_pods_run = self.has_terminating_before(self.rollout.latest);
            deployment::recreate(&mut sets, desired, old_pods_run);
        }
        let existing = count_by_set(&sets, self.not_ready().chain(self.ready.values()));
        for (set, existing) in sets.iter().zip(existing) {
            self.create(now, set.size - existing, set.revision, 0, next_serial);
        }

        sets.retain(|set| set.size > 0 || set.revision == self.rollout.latest);
        self.turnover.is_rolling = sets.len() > 1 || sets.iter().any(|set| set.available < desired);
        if self.turnover.is_rolling {
            self.rollout.sets = sets;
        }
    }

    /// Deletes the pods that each set has beyond its size.
    fn trim(&mut self, now: Time, sets: &[ReplicaSet]) {
        let existing = count_by_set(sets, self.not_ready().chain(self.ready.values()));
        for (set, existing) in sets.iter().zip(existing) {
            self.shed(now, existing.saturating_sub(set.size), Some(set.revision));
        }
    }

    pub(super) fn reconcile_stateful_set(&mut self, now: Time, next_serial: &mut Serial) {
        let mut pods = self.by_ordinal(now);
        loop {
            let (replicas, latest) = (self.counts.desired, self.rollout.latest);
            if self.turnover.updated == self.counts.pods && self.counts.ready >= replicas {
                self.rollout.current = latest;
            }
            let (update, current) = (self.rollout.update(), self.rollout.current);
            let is_ordered = self.lifecycle.one_at_a_time;
            let inputs = Inputs { pods: &pods, replicas, update, is_ordered, current, latest };
            match inputs.next_action() {
                Some(Action::Create(missing)) => {
                    for (ordinal, revision) in missing {
                        self.create(now, 1, revision, ordinal, next_serial);
                        pods.insert(ordinal, Pod { revision, state: State::Unavailable });
                    }
                }
                Some(Action::Delete(ordinals)) => {
                    self.delete_all(now, |cohort| ordinals.binary_search(&cohort.ordinal).is_ok());
                    ordinals.iter().for_each(|ordinal| _ = pods.remove(ordinal));
                    pods.extend(self.terminating_by_ordinal());
                }
                None => {
                    // A lowered partition takes the rollout up again.
                    let is_old = |(_, pod): (_, &Pod)| pod.revision != latest;
                    let has_old = pods.range(inputs.partition()..).any(is_old);
                    let may_roll = self.turnover.is_rolling || has_old;
                    self.turnover.is_rolling = may_roll && inputs.is_updating();
                    return;
                }
            }
        }
    }

    fn by_ordinal(&self, now: Time) -> BTreeMap<u32, Pod> {
        let not_ready = self.not_ready().map(|cohort| pod(cohort, State::Unavailable));
        let ready = self.ready.values().map(|cohort| match self.is_available(cohort, now) {
            true => pod(cohort, State::Available),
            false => pod(cohort, State::Unavailable),
        });
        ready.chain(not_ready).chain(self.terminating_by_ordinal()).collect()
    }

    fn terminating_by_ordinal(&self) -> impl Iterator<Item = (u32, Pod)> {
        self.terminating.values().map(|cohort| pod(cohort, State::Terminating))
    }
}

/// The number of the pods of `cohorts` that each set has.
fn count_by_set<'c>(sets: &[ReplicaSet], cohorts: impl Iterator<Item = &'c Cohort>) -> Vec<u32> {
    let mut counts = BTreeMap::new();
    cohorts.for_each(|cohort| *counts.entry(cohort.revision).or_insert(0) += cohort.count);
    sets.iter().map(|set| counts.get(&set.revision).copied().unwrap_or(0)).collect()
}

fn pod(cohort: &Cohort, state: State) -> (u32, Pod) {
    (cohort.ordinal, Pod { revision: cohort.revision, state })
}
