//! The search for settings that pass a counterexample and all the trials of its regression test.
//!
//! It follows the fixes of the warnings that a failure brought. Each set of values that still fails
//! gives a new failure, whose warnings give the next sets, so the smallest sets are tried first.

use std::collections::{BTreeSet, VecDeque};

use super::regression::Regression;
use crate::advice::Review;
use crate::analysis::{History, Record, expectations, scores};
use crate::diagnostic::{Result, Warning};
use crate::plan::{Plan, Score, WorkloadScore};
use crate::scenario::{Assignment, Documents};
use crate::trials::{Searcher, record};

/// The most sets of values that are tried.
const ATTEMPTS: usize = 60;
/// The reruns for one incident's fix, which is sought only where the warnings have none left.
const RERUNS: u64 = 30;
/// The number of values past which no such fix is added.
const MOST_VALUES: usize = 4;

pub(super) struct Cure {
    pub(super) assignments: Vec<Assignment>,
    /// The pod-hours with no fault added, before the cure and with it.
    pub(super) pod_hours: [f64; 2],
    /// The node-hours with no fault added, before the cure and with it.
    pub(super) node_hours: [f64; 2],
}

/// What a scenario does with no fault added.
struct Healthy {
    plan: Plan,
    history: History,
}

impl Cure {
    pub(super) fn find(searcher: &Searcher, regression: &Regression) -> Result<Option<Self>> {
        if regression.trials == 0 {
            return Ok(None);
        }
        let without_faults = regression.documents.without_counterexample();
        let (usual, today) = (record(&without_faults)?, Healthy::of(&searcher.documents)?);
        let (mut queue, mut seen) = (VecDeque::from([Vec::new()]), BTreeSet::new());
        for _ in 0..ATTEMPTS {
            let Some(assignments) = queue.pop_front() else { break };
            let documents = regression.documents.with(&assignments);
            // A controller may refuse the values, which rules them out.
            let Ok(failure) = documents.and_then(|it| first_failure(it, searcher)) else {
                continue;
            };
            if searcher.progress.is_interrupted() {
                break;
            }
            let Some((documents, failure)) = failure else {
                match Self::priced(assignments, searcher, &today) {
                    Some(cure) => return Ok(Some(cure.pruned(searcher, regression, &today))),
                    None => continue,
                }
            };
            let mut offer = |ways: Vec<Vec<Assignment>>| {
                for way in ways {
                    let mut next = assignments.clone();
                    next.retain(|old| way.iter().all(|new| new.path != old.path));
                    next.extend(way);
                    next.sort();
                    queue.extend(seen.insert(next.clone()).then_some(next));
                }
                queue.is_empty()
            };
            let is_dead_end = offer(of_warnings(&documents, &failure, &usual));
            if is_dead_end && assignments.len() < MOST_VALUES {
                offer(of_worst_incident(&documents, failure));
            }
        }
        Ok(None)
    }

    /// The cure with its price, unless it breaks the scenario when no fault is added.
    fn priced(assignments: Vec<Assignment>, searcher: &Searcher, today: &Healthy) -> Option<Self> {
        let cured = Healthy::of(&searcher.documents.with(&assignments).ok()?).ok()?;
        (!cured.fails_beyond(today)).then(|| Self {
            assignments,
            pod_hours: [today, &cured].map(Healthy::pod_hours),
            node_hours: [today, &cured].map(Healthy::node_hours),
        })
    }

    /// Leaves out each value that a later one has made needless.
    fn pruned(mut self, searcher: &Searcher, regression: &Regression, today: &Healthy) -> Self {
        for index in (0..self.assignments.len()).rev() {
            let mut fewer = self.assignments.clone();
            fewer.remove(index);
            let documents = regression.documents.with(&fewer);
            let passes = matches!(documents.and_then(|it| first_failure(it, searcher)), Ok(None));
            // Trials that were cut short prove nothing.
            if passes && !searcher.progress.is_interrupted() {
                self = Self::priced(fewer, searcher, today).unwrap_or(self);
            }
        }
        self
    }
}

/// The scenario and the run of the counterexample if it fails, or else of the first trial to fail.
fn first_failure(documents: Documents, searcher: &Searcher) -> Result<Option<(Documents, Record)>> {
    let known = record(&documents)?;
    if !known.passed() {
        return Ok(Some((documents, known)));
    }
    let trials = Searcher::new(&documents, None, searcher.workers, searcher.progress)?;
    trials.first_failure()?.map(|failing| Ok((failing.clone(), record(&failing)?))).transpose()
}

/// The ways to follow a failure's warnings. Those that need no added fault are less likely causes.
fn of_warnings(documents: &Documents, failure: &Record, usual: &Record) -> Vec<Vec<Assignment>> {
    let is_usual = |warning: &&Warning| usual.warnings.iter().any(|old| old.kind == warning.kind);
    let (old, new): (Vec<_>, Vec<_>) = failure.warnings.iter().partition(is_usual);
    let ways = |warning| documents.ways_to_follow(warning, peak(warning, documents, usual));
    new.into_iter().chain(old).flat_map(ways).collect()
}

/// The fix that a run's report would give for its worst incident.
fn of_worst_incident(documents: &Documents, failure: Record) -> Vec<Vec<Assignment>> {
    let worst = Review::of(documents, failure, Some(RERUNS)).incidents.into_iter().next();
    let assignment =
        |text: &String| text.split_once('=').map(|(to, value)| Assignment::new(to, value));
    let tried = worst.and_then(|incident| incident.tried);
    Vec::from_iter(tried.map(|tried| tried.set.iter().filter_map(assignment).collect()))
}

/// The most pods that the autoscaler of a warning asks for when no fault is added.
fn peak(warning: &Warning, documents: &Documents, usual: &Record) -> u32 {
    let of_object = || {
        let (index, _) = documents.locate(&format!("{}/spec", warning.object.as_ref()?)).ok()?;
        let location = &documents.objects[index?].node.location;
        let mut autoscalers = usual.plan.autoscalers.values();
        let autoscaler = autoscalers.find(|each| each.generations[0].location == *location)?;
        Some(usual.history.workload(autoscaler.workload).desired.extremes().1 as u32)
    };
    of_object().unwrap_or(0).max(1)
}

impl Healthy {
    fn of(documents: &Documents) -> Result<Self> {
        let (plan, _) = documents.compile()?;
        Ok(Self { history: History::of(&plan)?, plan })
    }

    /// Whether an expectation fails here that holds in `other`.
    fn fails_beyond(&self, other: &Self) -> bool {
        let [here, there] = [self, other].map(|it| expectations::check_all(&it.plan, &it.history));
        here.iter().zip(&there).any(|(here, there)| there.passed() && !here.passed())
    }

    fn pod_hours(&self) -> f64 {
        self.sum(
            self.plan.workloads.ids().map(|id| Score::Workload(id, None, WorkloadScore::PodHours)),
        )
    }

    fn node_hours(&self) -> f64 {
        self.sum(self.plan.groups.ids().map(|id| Score::NodeHours(id, None)))
    }

    fn sum(&self, parts: impl Iterator<Item = Score>) -> f64 {
        parts.map(|score| scores::value(&self.plan, &self.history, score)).sum()
    }
}
