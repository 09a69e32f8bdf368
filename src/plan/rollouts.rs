//! The rollouts that a plan's changes start.

use super::{Action, Change, Plan};
use crate::base::{Time, WorkloadId};
use crate::control::rollout::Strategy;

/// One version of a workload's pods, with the change that rolls it out.
#[derive(Clone, Copy)]
pub(crate) struct Release<'p> {
    pub(crate) change: &'p Change,
    pub(crate) is_never_ready: bool,
}

impl Plan {
    pub(crate) fn has_rollouts(&self) -> bool {
        self.workloads.values().any(|workload| workload.lifecycle.rolls_out())
    }

    /// A workload's releases up to `time`, in order.
    pub(crate) fn releases(&self, id: WorkloadId, time: Time) -> impl Iterator<Item = Release<'_>> {
        let is_own = move |change: &&Change| matches!(change.action, Action::RollOut { workload, .. } if workload == id);
        let changes = self.changes.values().take_while(move |it| it.at <= time).filter(is_own);
        // The revisions come first, so that a workload with none costs no search.
        let releases = self.workloads[id].lifecycle.revisions.iter().zip(changes);
        releases.map(|(it, change)| Release { change, is_never_ready: it.is_never_ready })
    }

    /// The strategy in force at `time`, if the workload rolls out.
    pub(crate) fn strategy_at(&self, id: WorkloadId, time: Time) -> Option<Strategy> {
        let first = self.workloads[id].lifecycle.strategy?;
        let changes = self.changes.values().take_while(|change| change.at <= time);
        Some(changes.fold(first, |so_far, change| match change.action {
            Action::PatchStrategy { workload, strategy } if workload == id => strategy,
            _ => so_far,
        }))
    }
}
