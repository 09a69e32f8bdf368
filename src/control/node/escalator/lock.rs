//! The scale lock (`scale_lock.go`). It is only a timer: it knows nothing of the nodes on order.

use crate::base::{Span, Time};

/// The state in which a scan finds the lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LockState {
    Free,
    Held {
        until: Time,
    },
    /// This check released the lock, which had been held this long.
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

    /// Releases the lock if its cool-down is over. Escalator takes the lock later in a scan than it
    /// checks it, so exactly one cool-down later the lock still holds.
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
