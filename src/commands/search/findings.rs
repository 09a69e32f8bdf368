//! The conclusion of a search: what was covered, and the smallest counterexample for each failure.

use std::collections::BTreeMap;

use super::{Searcher, Trial, TrialResult, landmarks, shrink};
use crate::analysis::Record;
use crate::base::Named;
use crate::diagnostic::{Result, Warning};
use crate::scenario::Documents;

pub(crate) struct Findings {
    /// The number of trials counted, which is all of them unless every expectation broke sooner.
    pub(crate) trials: u64,
    pub(crate) is_interrupted: bool,
    /// The number of trials with a fault in each mode.
    pub(crate) modes: BTreeMap<&'static str, u64>,
    /// The number of trials that reached each state.
    pub(crate) states: Vec<(&'static str, u64)>,
    pub(crate) unbroken: Vec<String>,
    pub(crate) counterexamples: Vec<Counterexample>,
}

/// A shrunk trial that breaks an expectation, with its scenario and its run.
pub(crate) struct Counterexample {
    pub(crate) trial: Trial,
    pub(crate) documents: Documents,
    pub(crate) record: Record,
    /// The index of the broken expectation, in the counterexample's own scenario.
    pub(crate) expectation: usize,
    /// The most harmful warning that the added faults brought.
    pub(crate) cause: Option<Warning>,
}

impl Searcher<'_> {
    /// Counts coverage and shrinks the failures. `results` must be in trial order. Results past the
    /// last that was needed are ignored, so sharding changes nothing.
    pub(crate) fn conclude(&self, results: &[TrialResult]) -> Result<Findings> {
        let wanted = self.failures_wanted()?;
        let given = |wanted: &usize| if *wanted == 0 { vec![Trial::PLAIN] } else { Vec::new() };
        let mut starts: Vec<Vec<Trial>> = wanted.iter().map(given).collect();
        let mut modes: BTreeMap<&str, u64> =
            self.config.candidates.iter().map(|candidate| (candidate.kind.name(), 0)).collect();
        let reachable = landmarks::states(&self.plan, &self.baseline);
        let mut states: Vec<_> = reachable.into_iter().map(|(state, _)| (state, 0)).collect();
        let mut trials = 0;
        for result in results {
            if starts.iter().zip(&wanted).all(|(starts, wanted)| starts.len() >= *wanted) {
                break;
            }
            let trial = self.trial(result.trial);
            trials += 1;
            for (mode, count) in &mut modes {
                let mut faults = trial.schedule.faults.iter();
                *count += u64::from(faults.any(|fault| fault.candidate.kind.name() == *mode));
            }
            for (state, count) in &mut states {
                *count += u64::from(result.states.iter().any(|reached| reached == state));
            }
            for &index in &result.broken {
                if starts.get(index).is_some_and(|starts| starts.len() < wanted[index]) {
                    starts[index].push(trial.clone());
                }
            }
        }
        let expectations = self.plan_for(&Trial::PLAIN)?.expectations.into_iter().zip(&starts);
        let unbroken = expectations.filter(|(_, starts)| starts.is_empty());
        let unbroken = unbroken.map(|(expectation, _)| expectation.name).collect();
        let counterexamples = self.shrink_all(starts)?;
        let is_interrupted = self.progress.is_interrupted();
        Ok(Findings { trials, is_interrupted, modes, states, unbroken, counterexamples })
    }

    fn shrink_all(&self, starts: Vec<Vec<Trial>>) -> Result<Vec<Counterexample>> {
        let starts: Vec<(usize, Trial)> = starts
            .into_iter()
            .enumerate()
            .flat_map(|(index, trials)| trials.into_iter().map(move |trial| (index, trial)))
            .collect();
        self.progress.begin_phase("Shrinking", starts.len() as u64);
        let shrunk = self.workers.map(&starts, |(index, trial)| {
            let fails = |trial: &Trial| {
                !self.progress.is_interrupted()
                    && self.attempt(trial).is_ok_and(|(broken, ..)| broken.contains(index))
            };
            let smallest = shrink::shrink(trial.clone(), &self.schedules, &fails);
            self.progress.step();
            (*index, smallest)
        });
        let plain_warnings =
            if shrunk.is_empty() { Vec::new() } else { record(&self.documents)?.warnings };
        let smallest = shrunk.chunk_by(|a, b| a.0 == b.0).filter_map(|alike| {
            alike.iter().min_by_key(|(_, Trial { schedule, load, seed })| {
                (schedule.faults.len(), load.is_some(), seed.is_some(), schedule.size())
            })
        });
        let counterexample = |(index, trial): &(usize, Trial)| {
            let built_in =
                index.checked_sub(self.plan.expectations.len()).map(|index| &self.checks[index]);
            let documents = self.documents_for(trial, built_in)?;
            let record = record(&documents)?;
            let is_new =
                |warning: &&Warning| plain_warnings.iter().all(|old| old.kind != warning.kind);
            let cause = record.warnings.iter().find(is_new).cloned();
            let expectation = self.plan.expectations.len().min(*index);
            Ok(Counterexample { trial: trial.clone(), documents, record, expectation, cause })
        };
        smallest.map(counterexample).collect()
    }
}

fn record(documents: &Documents) -> Result<Record> {
    let (plan, warnings) = documents.compile()?;
    Record::of(plan, warnings)
}
