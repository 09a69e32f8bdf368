//! What a scale-down does to a queue worker's long task. The task's length is assumed from the grace
//! period, so this is a figure, and no verdict.

use std::path::Path;

use super::suite::{self, Suite};
use crate::analysis::{History, scores};
use crate::base::Span;
use crate::diagnostic::Result;
use crate::document::yaml::{Node, map};
use crate::manifest::DEFAULT_GRACE_PERIOD;
use crate::plan::{Plan, Score, ServingScore};
use crate::scaffold::only_workload;
use crate::scenario::{Assignment, Documents};

/// The length of a task, in grace periods, and the least and the most that it is.
const GRACE_PERIODS: i64 = 4;
const LENGTHS: (Span, Span) = (Span::from_seconds(120), Span::from_days(2));
/// The seeds of which the worst is shown. It is luck whether a pod is busy as it is deleted.
pub(super) const SEEDS: u64 = 5;

pub(super) struct LongTask {
    pub(super) length: Span,
    pub(super) grace_period: Span,
    seed: u64,
    pub(super) today: Tasks,
    /// The grace period that fits the task, and the run with it, if that kills fewer.
    pub(super) cure: Option<(Assignment, Tasks)>,
}

/// What came of one run's tasks.
#[derive(Clone, Copy)]
pub(super) struct Tasks {
    pub(super) arrived: f64,
    pub(super) killed: f64,
    pub(super) hours: f64,
}

impl LongTask {
    /// The figures for tasks of this `length`, or else of the given or the assumed one. There are
    /// none for anything but the workers of a queue that can be run so.
    pub(super) fn of(suite: &Suite, length: Option<Span>) -> Option<Self> {
        suite
            .scalable
            .workload()
            .filter(|it| it.autoscaler().jobs.is_none() && it.reads_a_queue())?;
        let (probe, _) = documents(suite, DEFAULT_GRACE_PERIOD, None)?.compile().ok()?;
        let workload = &probe.workloads[only_workload(&probe)];
        let grace_period = workload.lifecycle.grace_period;
        let assumed = grace_period.times(GRACE_PERIODS).clamp(LENGTHS.0, LENGTHS.1);
        let length = length.or(suite.survey.given.task_length).unwrap_or(assumed);
        let documents = documents(suite, length, None)?;
        let (mut plan, _) = documents.compile().ok()?;
        let runs =
            (0..SEEDS).rev().filter_map(|seed| Some((seed, Tasks::of(&mut plan, seed).ok()?)));
        let (seed, today) = runs.max_by(|a, b| a.1.killed.total_cmp(&b.1.killed))?;
        let longer = Assignment::new(&workload.grace_period_path, length.seconds().ceil());
        let cured = || {
            let (mut plan, _) =
                documents.with(std::slice::from_ref(&longer)).ok()?.compile().ok()?;
            Tasks::of(&mut plan, seed).ok()
        };
        let cured =
            (today.killed > 0.0).then(cured).flatten().filter(|it| it.killed < today.killed);
        Some(Self { length, grace_period, seed, today, cure: cured.map(|tasks| (longer, tasks)) })
    }

    /// The run as a scenario that runs from `folder`.
    pub(super) fn scenario(&self, suite: &Suite, folder: &Path) -> Option<String> {
        let description =
            format!("{}: the load falls while the pods work on long tasks", suite.scalable.title);
        let listing = suite.survey.listing(&[suite.scalable], folder);
        let tree = documents(suite, self.length, Some(listing))?.scenario;
        Some(
            map! {version: 1, description: description, seed: Node::plain(self.seed)}.to_yaml()
                + &suite.cycle.yaml(&tree, |_| String::new()),
        )
    }
}

fn documents(suite: &Suite, length: Span, manifests: Option<Node>) -> Option<Documents> {
    suite.documents(suite.cycle.with_tasks(suite.cycle.dial.as_ref()?, length, manifests), &[]).ok()
}

impl Tasks {
    fn of(plan: &mut Plan, seed: u64) -> Result<Self> {
        plan.seed = seed;
        let history = History::of(plan)?;
        let score =
            |score| scores::value(plan, &history, Score::Serving(only_workload(plan), score));
        let (arrived, killed) = (score(ServingScore::Arrived), score(ServingScore::Killed));
        Ok(Self { arrived, killed, hours: suite::hours(plan, &history) })
    }
}
