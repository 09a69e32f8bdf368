//! The expectation that is offered for `tune`: one that today's settings are seen to meet.

use super::only;
use crate::analysis::Record;
use crate::base::Span;
use crate::diagnostic::Result;
use crate::scenario::{Assignment, Documents};

/// More than the extra load and the slower pods with which `tune` checks a setting.
const STRESS: f64 = 1.1;
const WAITS: [i64; 14] = [1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1_800, 3_600, 21_600, 86_400];
const DROPPED_PERCENT: [f64; 9] = [0.01, 0.1, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0];

pub(crate) struct Objective {
    pub(crate) expectation: String,
    /// Today's p99 wait in seconds, and the share of the work that is dropped.
    pub(crate) wait: f64,
    pub(crate) dropped: f64,
}

impl Objective {
    /// A workload that serves nothing has none, and nor has one that today's settings fail utterly.
    pub(super) fn of(documents: &Documents, record: &Record) -> Result<Option<Self>> {
        let workload = &record.plan.workloads[only(record)];
        let (name, Some(serves)) = (&workload.name, &workload.serves) else { return Ok(None) };
        let harm = |record: &Record| {
            let scores = record.scores();
            ["waitP99", "droppedShare"]
                .map(|score| scores.get(&format!("{name}.{score}")).copied().unwrap_or(0.0))
        };
        let (plan, _) = documents.with(&[Assignment::new("loadFactor", STRESS)])?.compile()?;
        let ([wait, dropped], [stressed_wait, stressed_drops]) =
            (harm(record), harm(&Record::of(plan, Vec::new())?));
        // No wait outlasts the timeout, so a limit that high could never fail.
        let waits = WAITS
            .map(Span::from_seconds)
            .into_iter()
            .filter(|it| serves.queue.timeout.is_none_or(|timeout| *it < timeout));
        let of_waits = waits
            .into_iter()
            .find(|it| it.seconds() >= wait.max(stressed_wait))
            .map(|it| format!("{name}.waitP99 <= {it}"));
        let of_drops = || {
            let limit =
                DROPPED_PERCENT.into_iter().find(|it| it / 100.0 >= dropped.max(stressed_drops));
            limit
                .filter(|_| serves.queue.timeout.is_some())
                .map(|it| format!("{name}.droppedShare <= {it}%"))
        };
        Ok(of_waits.or_else(of_drops).map(|expectation| Self { expectation, wait, dropped }))
    }
}
