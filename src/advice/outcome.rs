//! What is kept of a run, to hold it against another.

use super::cause::{Limit, strongest_limit};
use super::incident::Incident;
use crate::analysis::{Record, scores};
use crate::base::{Table, WorkloadId, limits};
use crate::diagnostic::{Measures, Warning};
use crate::plan::{Score, ServingScore, WorkloadScore};

pub(super) struct Outcome {
    pub(super) incidents: Vec<Incident>,
    /// The limit behind each of the worst incidents.
    limits: Vec<Limit>,
    pub(super) warnings: Vec<Warning>,
    /// The rollouts that are still waiting for a node at the end.
    stalled: usize,
    /// The measures of the whole run.
    pub(super) total: Measures,
    /// The measures of each workload, which leave out nodes and cost.
    pub(super) workloads: Table<WorkloadId, Measures>,
    /// The name of each expectation, and whether it held.
    pub(super) expectations: Vec<(String, bool)>,
}

impl Outcome {
    pub(super) fn of(record: &Record, healthy: Option<&Record>) -> Self {
        let (plan, history) = (&record.plan, &record.history);
        let score = |score| scores::value(plan, history, score);
        let mut workloads = Table::default();
        let mut total = Measures {
            node_hours: plan.groups.ids().map(|id| score(Score::NodeHours(id, None))).sum(),
            cost: score(Score::Cost),
            ..Measures::default()
        };
        for (id, workload) in plan.workloads.iter() {
            let serving =
                |of| workload.serves.as_ref().map_or(0.0, |_| score(Score::Serving(id, of)));
            let own = Measures {
                dropped: serving(ServingScore::Dropped),
                longest_wait: serving(ServingScore::Wait(100)),
                killed: serving(ServingScore::Killed),
                retried: serving(ServingScore::Retried),
                evictions: score(Score::Workload(id, None, WorkloadScore::Evictions)),
                pod_hours: score(Score::Workload(id, None, WorkloadScore::PodHours)),
                ..Measures::default()
            };
            total = total.and(own);
            workloads.push(own);
        }
        let is_stalled = |id: &WorkloadId| {
            let pods = history.workload(*id);
            [&pods.rolling, &pods.pending].iter().all(|series| series.value_at(plan.end) > 0.0)
        };
        let expectations = record.expectations.iter();
        let incidents = Incident::all(record, healthy);
        let worst = incidents.iter().take(limits::INCIDENTS);
        Self {
            limits: worst.map(|incident| strongest_limit(incident, record, healthy).0).collect(),
            incidents,
            warnings: record.warnings.clone(),
            stalled: plan.workloads.ids().filter(is_stalled).count(),
            total,
            workloads,
            expectations: expectations.map(|it| (it.name().to_owned(), it.passed())).collect(),
        }
    }

    /// The limit behind the worst of what is left of `incident` in this run.
    pub(super) fn limit_in(&self, incident: &Incident) -> Option<Limit> {
        let mut worst = self.incidents.iter().zip(&self.limits);
        worst.find(|(other, _)| incident.coincides_with(other)).map(|(_, limit)| *limit)
    }

    /// Whether this run drops more than `other` does, beyond rounding.
    pub(super) fn drops_more_than(&self, other: &Self) -> bool {
        self.total.dropped > other.total.dropped * 1.001 + 0.5
    }

    /// Whether this run avoids a rollout's harm only because the rollout never gets anywhere.
    pub(super) fn stalls_more_than(&self, other: &Self) -> bool {
        self.stalled > other.stalled
    }

    /// The warnings of this run that `other` lacks.
    pub(super) fn warnings_beyond<'a>(&'a self, other: &Self) -> impl Iterator<Item = &'a Warning> {
        self.warnings.iter().filter(|warning| other.count_like(warning) == 0)
    }

    /// The number of warnings of the same kind and about the same object as `warning`.
    pub(super) fn count_like(&self, warning: &Warning) -> usize {
        self.warnings.iter().filter(|other| are_alike(other, warning)).count()
    }
}

/// Whether two warnings are of the same kind, and about the same object.
pub(super) fn are_alike(one: &Warning, other: &Warning) -> bool {
    one.kind == other.kind && one.object == other.object
}
