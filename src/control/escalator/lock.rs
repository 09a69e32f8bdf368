//! The scale lock (`scale_lock.go`). It is only a timer: it knows nothing of the nodes on order.

use crate::base::units::{Span, Time};

/// What a scan finds when it checks the lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LockState {
    Free,
    Held {
        until: Time,
    },
    /// This check released it, after it was held this long.
    Released(Span),
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ScaleLock {
    taken: Option<Time>,
}

impl ScaleLock {
    pub(super) fn is_held(self) -> bool {
        self.taken.is_some()
    }

    pub(super) fn take(&mut self, now: Time) {
        self.taken = Some(now);
    }

    /// The lock is stamped later in its scan than it is checked, so exactly one cool-down later it
    /// still holds.
    pub(super) fn check(&mut self, now: Time, cool_down: Span) -> LockState {
        match self.taken {
            None => LockState::Free,
            Some(taken) if now - taken <= cool_down => LockState::Held { until: taken + cool_down },
            Some(taken) => {
                self.taken = None;
                LockState::Released(now - taken)
            }
        }
    }
}
