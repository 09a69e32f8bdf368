//! The means to skip a loop that would only repeat the last.
//!
//! A loop is a function of its view, its memory and the time. If it changed neither of the first
//! two, it does the same again until the view changes, or one of the times that it asked about comes.

use std::cell::Cell;

use super::view::View;
use crate::base::Time;

/// The time of one loop, which remembers the earliest later time that it is compared with.
pub(super) struct Clock {
    pub(super) now: Time,
    next: Cell<Time>,
}

/// The version of the view for which loops can be skipped, and the time until which they can.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Rest(Option<(u64, Time)>);

impl Clock {
    pub(super) fn at(now: Time) -> Self {
        Self { now, next: Cell::new(Time::NEVER) }
    }

    pub(super) fn has_reached(&self, time: Time) -> bool {
        if time > self.now {
            self.wake_at(time);
        }
        time <= self.now
    }

    /// Notes a time from which the loop would go differently.
    pub(super) fn wake_at(&self, time: Time) {
        self.next.set(self.next.get().min(time));
    }

    /// Lets the next loops be skipped, unless this one `has_changed` anything.
    pub(super) fn rest(&self, view: &View, has_changed: bool) -> Rest {
        Rest(view.version.filter(|_| !has_changed).map(|version| (version, self.next.get())))
    }
}

impl Rest {
    pub(super) fn lasts(self, view: &View) -> bool {
        self.0.is_some_and(|(version, until)| view.version == Some(version) && view.now < until)
    }
}
