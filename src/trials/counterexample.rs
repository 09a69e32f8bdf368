//! A shrunk trial that breaks an expectation, and the words for it.

use super::Trial;
use super::config::BuiltIn;
use super::schedule::Injection;
use crate::analysis::{Record, scores};
use crate::diagnostic::{Warning, counted, listed, percent, spoken};
use crate::document::yaml::Node;
use crate::plan::{FaultCandidate, FaultKind, Score, ServingScore};
use crate::scenario::{Assignment, Documents};

/// The keys of a scenario that a trial can change, beside its seed.
const CHANGED_BY_TRIALS: [&str; 5] = ["faults", "changes", "expect", "loadFactor", "controllers"];

pub(crate) struct Counterexample {
    pub(crate) trial: Trial,
    pub(crate) documents: Documents,
    pub(crate) record: Record,
    /// The index of the broken expectation, in the counterexample's own scenario.
    pub(crate) expectation: usize,
    /// The built-in check that the expectation stands for, if it is not the scenario's own.
    pub(crate) check: Option<BuiltIn>,
    /// The most harmful warning that the added faults brought.
    pub(crate) cause: Option<Warning>,
    /// What the trial did to the work, as the start of a sentence.
    pub(super) harm: Option<String>,
    /// The number of trials that it took to break the expectation as often as a search wants.
    pub(crate) trials_to_find: u64,
}

impl Counterexample {
    /// The name of the broken expectation.
    pub(crate) fn name(&self) -> &str {
        self.record.expectations[self.expectation].name()
    }

    pub(crate) fn message(&self) -> &str {
        self.record.expectations[self.expectation].message()
    }

    /// A sentence on the harm, and on what leads to it.
    pub(crate) fn story(&self) -> String {
        let harm = self.harm.as_deref().unwrap_or("It fails");
        format!("{harm} {}.", self.conditions())
    }

    /// What the trial does to the scenario, as a clause: "if prom is down for 5 minutes from 20m".
    pub(crate) fn conditions(&self) -> String {
        let Trial { schedule, load, seed } = &self.trial;
        let faults = match &schedule.faults.iter().map(describe).collect::<Vec<_>>()[..] {
            [] => "with no added fault".to_owned(),
            faults => format!("if {}", faults.join(", and ")),
        };
        let others = [
            load.map(|load| format!("{load}% of the load")),
            seed.map(|seed| format!("the timers' phases of seed {seed}")),
        ];
        match &others.into_iter().flatten().collect::<Vec<_>>()[..] {
            [] => faults,
            others => format!("{faults}, given {}", listed(others)),
        }
    }

    /// The values that turn the scenario that was searched into this one, apart from its seed.
    pub(crate) fn assignments_from(&self, searched: &Documents) -> Vec<Assignment> {
        let assignment = |key: &str| {
            let node = self.documents.scenario.child(key)?;
            let is_same = |other: &Node| other.means_the_same_as(node);
            (!searched.scenario.child(key).is_some_and(is_same))
                .then(|| Assignment::new(key, node.to_flow_yaml()))
        };
        CHANGED_BY_TRIALS.into_iter().filter_map(assignment).collect()
    }
}

/// The most work that one workload drops, or else has killed, or else the longest wait. A harm
/// counts only if it is greater than in the `plain` run, which has no added fault.
pub(super) fn harm(record: &Record, plain: Option<&Record>) -> Option<String> {
    let Record { plan, history, .. } = record;
    let worst = |of: ServingScore, least: f64| {
        let value =
            |run: &Record, id| scores::value(&run.plan, &run.history, Score::Serving(id, of));
        let values = history.queue_stats.keys().map(|id| (*id, value(record, *id)));
        let values =
            values.filter(|(id, own)| *own >= least + plain.map_or(0.0, |run| value(run, *id)));
        values.max_by(|a, b| a.1.total_cmp(&b.1))
    };
    if let Some((id, dropped)) = worst(ServingScore::Dropped, 0.5) {
        let share = scores::value(plan, history, Score::Serving(id, ServingScore::DroppedShare));
        let workload = &plan.workloads[id];
        let dropped = counted(dropped.round() as u64, workload.unit_of_work());
        return Some(format!("{} drops {dropped}, {},", workload.name, percent(share)));
    }
    if let Some((id, killed)) = worst(ServingScore::Killed, 1.0) {
        let workload = &plan.workloads[id];
        let killed = counted(killed as u64, workload.unit_of_work());
        return Some(format!("{} has {killed} killed with its pods", workload.name));
    }
    let (id, wait) = worst(ServingScore::Wait(100), 1.0)?;
    let workload = &plan.workloads[id];
    Some(format!(
        "{} keeps {}s waiting for up to {}",
        workload.name,
        workload.unit_of_work(),
        spoken(wait)
    ))
}

fn describe(fault: &Injection) -> String {
    let FaultCandidate { kind, name, .. } = &*fault.candidate;
    let what = match kind {
        FaultKind::NodeLoss => "loses a node",
        FaultKind::Kill => "loses a pod",
        FaultKind::Unready => "has an unready pod",
        _ => kind.in_words(),
    };
    if kind.is_instant() {
        return format!("{name} {what} at {}", fault.start());
    }
    format!("{name} {what} for {} from {}", spoken(fault.span().seconds()), fault.start())
}
