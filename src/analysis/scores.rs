//! A run in a few numbers.

use std::collections::BTreeMap;

use super::record::{Record, WorkloadHistory};
use crate::units::Time;

const SECONDS_PER_HOUR: f64 = 3_600.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct WorkloadScores {
    pub(crate) pod_hours: f64,
    /// Changes of the `desired` series.
    pub(crate) scalings: usize,
    /// Changes of their direction.
    pub(crate) reversals: usize,
    pub(crate) fallback_seconds: f64,
}

impl WorkloadScores {
    pub(super) fn of(history: &WorkloadHistory, end: Time) -> Self {
        let desired = history.desired.points();
        let rises = |pair: &[(Time, f64)]| pair[1].1 > pair[0].1;
        Self {
            pod_hours: (history.pods.integral(end) - history.pending.integral(end))
                / SECONDS_PER_HOUR,
            scalings: desired.len() - 1,
            reversals: desired
                .windows(3)
                .filter(|three| rises(&three[..2]) != rises(&three[1..]))
                .count(),
            fallback_seconds: history.fallback.integral(end),
        }
    }
}

pub(super) fn all(record: &Record) -> BTreeMap<String, f64> {
    let mut scores = BTreeMap::new();
    let mut cost = 0.0;
    for (id, workload) in record.plan.workloads.iter() {
        let WorkloadScores { pod_hours, scalings, reversals, fallback_seconds } =
            record.workload_scores(id);
        let named = [
            ("podHours", pod_hours),
            ("scalings", scalings as f64),
            ("reversals", reversals as f64),
            ("timeInFallback", fallback_seconds),
        ];
        scores.extend(named.map(|(name, score)| (format!("{}.{name}", workload.name), score)));
        cost += pod_hours * workload.price_per_hour.unwrap_or(0.0);
    }
    scores.insert("cost".to_owned(), cost);
    scores
}
