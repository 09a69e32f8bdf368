//! The three Prometheus metrics that Escalator exports for a scale lock.

use crate::base::Span;
use crate::control::node::escalator::{Decision, Reason};

const BUCKET_WIDTH: Span = Span::from_seconds(60);
const BUCKETS: i64 = 29;

#[derive(Clone, Debug, Default)]
pub(crate) struct LockMetrics {
    /// The time from taking to release, for each lock that was released.
    pub(crate) durations: Vec<Span>,
    pub(crate) check_was_locked: u64,
}

impl LockMetrics {
    pub(super) fn scan(&mut self, decision: &Decision) {
        self.durations.extend(decision.released_after);
        if let Reason::Locked { .. } = decision.reason {
            // Logging the lock, as the default level does, checks it a second time.
            self.check_was_locked += 2;
        }
    }

    /// Each of the histogram's upper bounds, with how many durations are no longer.
    pub(crate) fn buckets(&self) -> impl Iterator<Item = (Span, usize)> {
        let bounds = (1..=BUCKETS).map(|number| BUCKET_WIDTH.times(number));
        bounds.map(|bound| {
            (bound, self.durations.iter().filter(|duration| **duration <= bound).count())
        })
    }
}
