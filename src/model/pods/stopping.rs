//! The ways in which pods go: deleted with a grace period, killed, or done with their work.

use std::cmp::Reverse;
use std::ops::Range;

use super::cohort::{self, Cohort};
use super::{Departure, Pods, Transition};
use crate::base::{Serial, Span, Time};

/// How far a pod had come when it was taken away.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Pending,
    Starting,
    Unready,
    Ready,
}

impl Pods<'_> {
    /// The time at which the next terminating pod is killed.
    pub(crate) fn next_deadline(&self) -> Option<Time> {
        self.deadlines.front().map(|(deadline, _)| *deadline)
    }

    /// Kills the terminating pods whose grace period is over by `now`.
    pub(crate) fn enforce_deadlines(&mut self, now: Time) {
        while let Some((_, pods)) = self.deadlines.pop_front_if(|(deadline, _)| *deadline <= now) {
            for (_, cohort) in Vec::from_iter(self.terminating.extract_if(pods, |_, _| true)) {
                self.turnover.terminating -= cohort.count;
                self.kill(cohort);
            }
        }
    }

    /// Lets pods go that have no more work: terminating ones, or jobs, which are not replaced.
    /// Returns whether they were this instance's.
    pub(crate) fn exit(&mut self, pods: Range<Serial>) -> bool {
        let cohort = if let Some(cohort) = cohort::take(&mut self.terminating, pods.clone()) {
            self.turnover.terminating -= cohort.count;
            cohort
        } else if let Some(cohort) = cohort::take(&mut self.ready, pods) {
            self.counts.desired -= cohort.count;
            self.discount(Stage::Ready, cohort);
            cohort
        } else {
            return false;
        };
        self.vacate(cohort);
        true
    }

    /// Deletes a pod that is on a node, and gives it no longer than `longest_grace` to stop.
    pub(crate) fn evict(&mut self, now: Time, pod: Serial, longest_grace: Option<Span>) {
        if let Some((stage, cohort)) = self.remove_placed(pod) {
            let grace = self.lifecycle.grace_period;
            self.delete_within(now, stage, cohort, longest_grace.map_or(grace, |it| it.min(grace)));
        }
    }

    /// Kills a pod whose node has gone.
    pub(crate) fn lose(&mut self, pod: Serial) {
        if let Some(cohort) = self.terminating.remove(&pod) {
            self.turnover.terminating -= 1;
            self.kill(cohort);
        } else if let Some((_, cohort)) = self.remove_placed(pod) {
            self.kill(cohort);
        }
    }

    /// Deletes all pods, as their workload is deleted, or kills them if their cluster `is_lost`.
    /// They give up their nodes at once, since those may go with the workload.
    pub(crate) fn shut_down(&mut self, now: Time, is_lost: bool) {
        self.scale(0);
        if is_lost {
            self.remove_all(|_| true).into_iter().for_each(|(_, cohort)| self.kill(cohort));
        }
        self.delete_all(now, |_| true);
        for cohort in self.terminating.values_mut() {
            let node = cohort.node.take();
            self.departures.extend(node.map(|_| Departure::Gone(node, cohort.serial)));
        }
        if is_lost {
            self.enforce_deadlines(Time::NEVER);
        }
    }

    /// Deletes `count` pods, of one revision or of any: pending, starting and unready ones, then
    /// ready ones that are not yet available, then the rest. In each class the newest go first.
    pub(super) fn shed(&mut self, now: Time, mut count: u32, revision: Option<u32>) {
        if count == 0 {
            return;
        }
        let min_ready = self.rollout.min_ready();
        if revision.is_none() && min_ready == Span::ZERO && self.counts.ready == self.counts.pods {
            return self.shed_newest_ready(now, count);
        }
        let pending = self.pending.iter_mut().map(|cohort| (Stage::Pending, cohort));
        let starting = self.starting.values_mut().map(|cohort| (Stage::Starting, cohort));
        let unready = self.unready.iter_mut().map(|(_, cohort)| (Stage::Unready, cohort));
        let ready = self.ready.values_mut().map(|cohort| (Stage::Ready, cohort));
        let all = pending.chain(starting).chain(unready).chain(ready);
        let mut all =
            Vec::from_iter(all.filter(|(_, it)| revision.is_none_or(|of| of == it.revision)));
        all.sort_by_key(|(stage, cohort)| {
            let is_available = *stage == Stage::Ready && now - cohort.ready_at >= min_ready;
            (*stage as u8, is_available, Reverse(cohort.serial))
        });
        let mut shed = Vec::new();
        for (stage, cohort) in all {
            let taken = cohort.take_newest(count);
            count -= taken.count;
            shed.extend((taken.count > 0).then_some((stage, taken)));
        }
        self.remove_all(|cohort| cohort.count == 0);
        for (stage, cohort) in shed {
            self.discount(stage, cohort);
            self.delete(now, stage, cohort);
        }
    }

    /// Does what [`Self::shed`] does if all pods are alike, as they are in most scale-downs.
    fn shed_newest_ready(&mut self, now: Time, mut count: u32) {
        while count > 0
            && let Some(mut newest) = self.ready.last_entry()
        {
            let taken = newest.get_mut().take_newest(count);
            if newest.get().count == 0 {
                newest.remove();
            }
            count -= taken.count;
            self.discount(Stage::Ready, taken);
            self.delete(now, Stage::Ready, taken);
        }
    }

    pub(super) fn delete_all(&mut self, now: Time, is_meant: impl Fn(&Cohort) -> bool) {
        for (stage, cohort) in self.remove_all(is_meant) {
            self.delete(now, stage, cohort);
        }
    }

    /// Whether any terminating pod is of an earlier revision than this.
    pub(super) fn has_terminating_before(&self, revision: u32) -> bool {
        self.terminating.values().any(|cohort| cohort.revision < revision)
    }

    /// Ends pods that are no longer counted anywhere, with all that they hold.
    pub(super) fn kill(&mut self, cohort: Cohort) {
        self.vacate(cohort);
        self.note(Transition::Killed(cohort.serials()));
    }

    /// Takes pods that have been removed off the counts.
    pub(super) fn discount(&mut self, stage: Stage, cohort: Cohort) {
        self.counts.pods -= cohort.count;
        match stage {
            Stage::Pending => self.counts.pending -= cohort.count,
            Stage::Ready => self.counts.ready -= cohort.count,
            Stage::Starting | Stage::Unready => {}
        }
        if cohort.revision == self.rollout.latest {
            self.turnover.updated -= cohort.count;
        }
    }

    fn delete(&mut self, now: Time, stage: Stage, cohort: Cohort) {
        self.delete_within(now, stage, cohort, self.lifecycle.grace_period);
    }

    fn delete_within(&mut self, now: Time, stage: Stage, cohort: Cohort, grace: Span) {
        let has_nothing_to_stop = match stage {
            Stage::Pending => true,
            Stage::Starting => self.lifecycle.holds_requests,
            Stage::Unready | Stage::Ready => false,
        };
        if has_nothing_to_stop {
            return self.kill(cohort);
        }
        self.note(Transition::Deleted(cohort.serials()));
        if grace == Span::ZERO {
            return self.kill(cohort);
        }
        self.turnover.terminating += cohort.count;
        self.terminating.insert(cohort.serial, cohort);
        self.departures.extend(cohort.node.map(|node| Departure::Terminating(node, cohort.serial)));
        let position = self.deadlines.partition_point(|(other, _)| *other <= now + grace);
        self.deadlines.insert(position, (now + grace, cohort.serials()));
    }

    /// Takes one pod that has a node off the counts, unless it is already terminating.
    fn remove_placed(&mut self, pod: Serial) -> Option<(Stage, Cohort)> {
        let is_it = |cohort: &Cohort| cohort.serial == pod;
        let (stage, cohort) = if let Some(cohort) = self.ready.remove(&pod) {
            (Stage::Ready, cohort)
        } else if let Some((_, cohort)) = self.starting.extract_if(.., |_, it| is_it(it)).next() {
            (Stage::Starting, cohort)
        } else {
            (Stage::Unready, self.unready.extract_if(.., |(_, it)| is_it(it)).next()?.1)
        };
        self.discount(stage, cohort);
        Some((stage, cohort))
    }

    fn remove_all(&mut self, is_meant: impl Fn(&Cohort) -> bool) -> Vec<(Stage, Cohort)> {
        let pending = self.pending.iter().copied().filter(&is_meant);
        let mut removed = Vec::from_iter(pending.map(|cohort| (Stage::Pending, cohort)));
        self.pending.retain(|cohort| !is_meant(cohort));
        let starting = self.starting.extract_if(.., |_, cohort| is_meant(cohort));
        removed.extend(starting.map(|(_, cohort)| (Stage::Starting, cohort)));
        let unready = self.unready.extract_if(.., |(_, cohort)| is_meant(cohort));
        removed.extend(unready.map(|(_, cohort)| (Stage::Unready, cohort)));
        let ready = self.ready.extract_if(.., |_, cohort| is_meant(cohort));
        removed.extend(ready.map(|(_, cohort)| (Stage::Ready, cohort)));
        removed.iter().for_each(|(stage, cohort)| self.discount(*stage, *cohort));
        removed
    }

    fn vacate(&mut self, cohort: Cohort) {
        self.departures
            .extend(self.needs_node.then_some(Departure::Gone(cohort.node, cohort.serial)));
    }
}
