//! The expectation that is offered for `tune`: one that today's settings are seen to meet.

use super::only;
use crate::analysis::Record;
use crate::base::Span;
use crate::diagnostic::Result;
use crate::scenario::{Assignment, Documents};

/// More than the extra load and the slower pods with which `tune` checks a setting.
const STRESS: f64 = 1.1;
const WAITS: [i64; 14] = [1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1_800, 3_600, 21_600, 86_400];
/// Drops are not limited. `tune` then allows no more of them than today, and a limit would allow more.
const SCORES: [&str; 3] = ["waitP99", "waitP95", "waitP50"];

pub(crate) struct Objective {
    /// The expectation, unless most of the work waits until it is dropped.
    pub(crate) expectation: Option<String>,
    /// Today's p99 wait in seconds, and the share of the work that is dropped.
    pub(crate) wait: f64,
    pub(crate) dropped: f64,
}

impl Objective {
    /// A workload that serves nothing has none.
    pub(super) fn of(documents: &Documents, record: &Record) -> Result<Option<Self>> {
        let workload = &record.plan.workloads[only(record)];
        let (name, Some(serves)) = (&workload.name, &workload.serves) else { return Ok(None) };
        let (plan, _) = documents.with(&[Assignment::new("loadFactor", STRESS)])?.compile()?;
        let scores = [record.scores(), Record::of(plan, Vec::new())?.scores()];
        let both = |score: &str| {
            scores.each_ref().map(|it| it.get(&format!("{name}.{score}")).copied().unwrap_or(0.0))
        };
        // No wait outlasts the timeout, so a limit that high could never fail.
        let can_fail = |limit: &Span| serves.queue.timeout.is_none_or(|timeout| *limit < timeout);
        let limited = |score: &str| {
            let is_met = |limit: &Span| both(score).iter().all(|wait| *wait <= limit.seconds());
            let limit = WAITS.map(Span::from_seconds).into_iter().filter(can_fail).find(is_met)?;
            Some(format!("{name}.{score} <= {limit}"))
        };
        let expectation = SCORES.into_iter().find_map(limited);
        Ok(Some(Self { expectation, wait: both("waitP99")[0], dropped: both("droppedShare")[0] }))
    }
}
