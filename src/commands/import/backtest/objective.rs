//! The expectation that is offered for `tune`: that work waits about as little as it does today.

use super::scaled_workload;
use crate::analysis::Record;
use crate::base::Span;

/// The limits to choose from, in seconds.
const WAITS: [i64; 14] = [1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1_800, 3_600, 21_600, 86_400];
/// The least multiple of today's wait that the limit is, which leaves room for `tune`'s checks.
const ROOM: f64 = 2.0;
/// The scores that may be limited, the strictest first. Drops are not among them: with no limit
/// `tune` allows no more drops than today, and a limit would allow more.
const SCORES: [&str; 3] = ["waitP99", "waitP95", "waitP50"];

pub(crate) struct Objective {
    pub(crate) expectation: String,
    /// Whether today's settings meet it, which they do unless most of the work waits very long.
    pub(crate) is_met: bool,
    /// Today's p99 wait in seconds, and the share of the work that is dropped.
    pub(crate) wait: f64,
    pub(crate) dropped: f64,
}

impl Objective {
    /// The objective of the imported workload, unless it serves no work.
    pub(super) fn of(record: &Record) -> Option<Self> {
        let (workload, scores) = (&record.plan.workloads[scaled_workload(record)], record.scores());
        let (name, timeout) = (&workload.name, workload.serves.as_ref()?.queue.timeout);
        let today = |score: &str| scores.get(&format!("{name}.{score}")).copied().unwrap_or(0.0);
        let limited = |score: &'static str| {
            // No wait outlasts the timeout, so a limit that high could never fail.
            let mut limits = WAITS
                .map(Span::from_seconds)
                .into_iter()
                .filter(|it| timeout.is_none_or(|timeout| *it < timeout));
            Some((score, limits.find(|limit| limit.seconds() >= ROOM * today(score))?))
        };
        let (score, limit) =
            SCORES.into_iter().find_map(limited).unwrap_or((SCORES[0], Span::from_millis(500)));
        Some(Self {
            expectation: format!("{name}.{score} <= {limit}"),
            is_met: today(score) <= limit.seconds(),
            wait: today("waitP99"),
            dropped: today("droppedShare"),
        })
    }
}
