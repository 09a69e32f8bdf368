//! Runs of a scenario with some values set, each made once, within a budget.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::incident::pods_needed;
use super::outcome::Outcome;
use crate::analysis::Record;
use crate::base::{Table, WorkloadId, limits};
use crate::diagnostic::warning::fix::Edit;
use crate::plan::Plan;
use crate::scenario::{Assignment, Documents};

/// The reason why something was not tried, and the way to have it tried.
pub(super) const NO_RERUNS: &str = "the reruns ran out; `run --tries` allows more";
/// The events that take about as long as copying and compiling one object does.
const EVENTS_PER_OBJECT: u64 = 500;
/// The single requests that take about as long as one recorded event does.
const REQUESTS_PER_EVENT: f64 = 4.0;

pub(super) struct Reruns<'a> {
    pub(super) documents: &'a Documents,
    pub(super) record: &'a Record,
    /// The run without its faults, if it has any and a rerun was allowed.
    pub(super) healthy: Option<Record>,
    pub(super) today: Rc<Outcome>,
    /// The outcome of each set of values, or `None` if the scenario refuses it.
    made: BTreeMap<Vec<Assignment>, Option<Rc<Outcome>>>,
    left: u64,
    /// The number of reruns that were asked for after the budget had run out.
    pub(super) denied: usize,
}

impl<'a> Reruns<'a> {
    pub(super) fn new(documents: &'a Documents, record: &'a Record, tries: Option<u64>) -> Self {
        let plan = &record.plan;
        let left = tries.unwrap_or_else(|| Self::allowed(documents, plan));
        let healthy = (left > 0 && plan.faults.len() > 0)
            .then(|| run(documents, plan.seed, |plan| plan.faults = Table::default()))
            .flatten();
        Self {
            documents,
            record,
            today: Rc::new(Outcome::of(record, healthy.as_ref())),
            healthy,
            made: BTreeMap::new(),
            left,
            denied: 0,
        }
    }

    /// The number of reruns that the size of a scenario allows.
    pub(super) fn allowed(documents: &Documents, plan: &Plan) -> u64 {
        // Each second of single requests is recorded, however few they are.
        let events = |(_, requests): &(_, f64)| requests / REQUESTS_PER_EVENT + plan.end.seconds();
        let size = plan.expected_events()
            + EVENTS_PER_OBJECT * documents.objects.len() as u64
            + plan.expected_requests().iter().map(events).sum::<f64>() as u64;
        (limits::RERUN_EVENTS / size.max(1)).min(limits::RERUNS)
    }

    /// The outcome with these values set, unless they are refused or the budget has run out.
    pub(super) fn with(&mut self, assignments: &[Assignment]) -> Option<Rc<Outcome>> {
        if let Some(made) = self.made.get(assignments) {
            return made.clone();
        }
        if self.is_spent() {
            self.denied += 1;
            return None;
        }
        self.left -= 1;
        let documents = self.documents.with(assignments).ok();
        let record = documents.and_then(|documents| run(&documents, self.record.plan.seed, |_| ()));
        // Outcomes are compared workload by workload.
        let record = record.filter(|it| it.plan.workloads.len() == self.today.workloads.len());
        let outcome = record.map(|record| Rc::new(Outcome::of(&record, self.healthy.as_ref())));
        self.made.insert(assignments.to_vec(), outcome.clone());
        outcome
    }

    pub(super) fn is_spent(&self) -> bool {
        self.left == 0
    }

    /// The counts that could be "enough for the peak" of a workload, lowest first: what its load
    /// needs, what it has without the faults, and what its metrics ask for.
    pub(super) fn peaks(&self, workload: Option<WorkloadId>) -> Vec<u32> {
        let Some(id) = workload else { return vec![1] };
        let needed = pods_needed(self.record, self.healthy.as_ref(), id);
        let pods = self.healthy.as_ref().unwrap_or(self.record).history.workload(id);
        let highest = [&needed, &pods.desired, &pods.wanted].map(|series| series.extremes().1);
        let mut peaks = highest.map(|pods| (pods as u32).max(1)).to_vec();
        peaks.sort_unstable();
        peaks.dedup();
        peaks
    }
}

fn run(documents: &Documents, seed: u64, adjust: impl FnOnce(&mut Plan)) -> Option<Record> {
    let (mut plan, warnings) = documents.compile().ok()?;
    plan.seed = seed;
    adjust(&mut plan);
    Record::of(plan, warnings).ok()
}

/// The ways to make some edits, mildest first, with each count of the peak.
pub(super) fn ways(
    documents: &Documents,
    edits: &[Edit],
    object: Option<&str>,
    peaks: &[u32],
) -> Vec<Vec<Assignment>> {
    let mut ways = Vec::new();
    for way in peaks.iter().flat_map(|peak| documents.ways_to_make(edits, object, *peak)) {
        if !ways.contains(&way) {
            ways.push(way);
        }
    }
    ways
}
