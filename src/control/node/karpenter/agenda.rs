//! The timers of Karpenter's small controllers.

use std::collections::BTreeSet;

use crate::base::{Serial, Span, Time};
use crate::control::node::ClaimId;

/// The least time between two expiries.
const EXPIRY_SPACING: Span = Span::from_seconds(1);

/// The tasks of one instant run in this order. A number after a claim counts the earlier tries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Task {
    /// The pods that turned pending with this one ask for a batch.
    PodTrigger(Serial),
    NodeTrigger(ClaimId),
    Launch(ClaimId, u32),
    /// A claim that found no stock is removed.
    Discard(ClaimId),
    RegistrationTimeout(ClaimId),
    Expire(ClaimId),
    Interrupt(ClaimId),
    /// The command whose first node has this claim is checked.
    CheckCommand(ClaimId),
    CheckNode(ClaimId),
    Terminate(ClaimId, u32),
    Vanish(ClaimId),
    Evict(Serial, ClaimId, u32),
}

#[derive(Debug, Default)]
pub(super) struct Agenda {
    tasks: BTreeSet<(Time, Task)>,
    /// The expiries, which are kept apart because each delays the next.
    expiries: BTreeSet<(Time, ClaimId)>,
    last_expiry: Option<Time>,
}

impl Agenda {
    pub(super) fn add(&mut self, at: Time, task: Task) {
        self.tasks.insert((at, task));
    }

    pub(super) fn add_expiry(&mut self, at: Time, claim: ClaimId) {
        self.expiries.insert((at, claim));
    }

    pub(super) fn cancel_expiry(&mut self, at: Time, claim: ClaimId) {
        self.expiries.remove(&(at, claim));
    }

    /// The next claim to expire, if it is due by `now`.
    pub(super) fn overdue_expiry(&self, now: Time) -> Option<ClaimId> {
        self.expiries.first().filter(|(at, _)| *at <= now).map(|(_, claim)| *claim)
    }

    pub(super) fn next(&self) -> Option<(Time, Task)> {
        let earliest = self.last_expiry.map_or(Time::START, |last| last + EXPIRY_SPACING);
        let expiry =
            self.expiries.first().map(|&(at, claim)| (at.max(earliest), Task::Expire(claim)));
        self.tasks.first().copied().into_iter().chain(expiry).min()
    }

    pub(super) fn pop_due(&mut self, now: Time) -> Option<Task> {
        let (_, task) = self.next().filter(|(at, _)| *at <= now)?;
        if let Task::Expire(_) = task {
            self.expiries.pop_first();
            self.last_expiry = Some(now);
        } else {
            self.tasks.pop_first();
        }
        Some(task)
    }
}

/// The wait after this many earlier tries, which doubles from `first` up to `longest`.
pub(super) fn back_off(first: Span, longest: Span, tries: u32) -> Span {
    first.times(1 << tries.min(20)).min(longest)
}
