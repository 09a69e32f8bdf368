//! The conclusion of a search: what was covered, and the smallest counterexample for each failure.

use std::collections::BTreeMap;

use super::{Counterexample, Searcher, Trial, TrialResult, landmarks, shrink};
use crate::analysis::Record;
use crate::base::Named;
use crate::diagnostic::{Error, Result, Warning, counted, grouped};
use crate::scenario::Documents;

pub(crate) struct Findings {
    /// The number of trials counted, which is all of them unless every expectation broke sooner.
    pub(crate) trials: u64,
    /// The number of further trials, whose faults start in the warm-up.
    pub(crate) warm_up_trials: u64,
    pub(crate) is_interrupted: bool,
    /// The number of trials with a fault in each mode.
    pub(crate) modes: BTreeMap<&'static str, u64>,
    /// The number of trials that reached each state.
    pub(crate) states: Vec<(&'static str, u64)>,
    pub(crate) unbroken: Vec<String>,
    pub(crate) counterexamples: Vec<Counterexample>,
}

/// The trials that broke one expectation, from which shrinking starts.
struct Failures {
    /// The number that is wanted.
    wanted: usize,
    trials: Vec<Trial>,
    /// The number of trials that were counted while more were wanted.
    tried: u64,
}

impl Findings {
    /// The number of trials, in words.
    pub(crate) fn trials_text(&self) -> String {
        let trials = counted(self.trials, "trial");
        match self.warm_up_trials {
            0 => trials,
            more => format!("{trials} and {} that start in the warm-up", grouped(more as f64)),
        }
    }
}

impl Searcher<'_> {
    /// Counts coverage and shrinks the failures. `results` must be in trial order. Results past the
    /// last that was needed are ignored, so sharding changes nothing.
    pub(crate) fn conclude(&self, results: &[TrialResult]) -> Result<Findings> {
        let (wanted, plain) = (self.failures_wanted()?, self.plan_for(&Trial::PLAIN)?);
        let given = |(wanted, name): (usize, &String)| {
            let fails_as_it_is = wanted == 0 && !self.passed_over.contains(name);
            let trials = Vec::from_iter(fails_as_it_is.then_some(Trial::PLAIN));
            Failures { wanted, trials, tried: 0 }
        };
        let names = || plain.expectations.iter().map(|expectation| &expectation.name);
        let mut failures: Vec<Failures> = wanted.into_iter().zip(names()).map(given).collect();
        let reachable = landmarks::states(&self.plan, &self.baseline).into_iter();
        let mut findings = Findings {
            trials: 0,
            warm_up_trials: 0,
            is_interrupted: false,
            modes: self.config.candidates.iter().map(|each| (each.kind.name(), 0)).collect(),
            states: reachable.map(|(state, _)| (state, 0)).collect(),
            unbroken: Vec::new(),
            counterexamples: Vec::new(),
        };
        findings.trials = self.count(results, &mut failures, &mut findings);
        // The warm-up is searched only for what has not broken otherwise.
        failures.iter_mut().filter(|each| !each.trials.is_empty()).for_each(|it| it.wanted = 0);
        let wanted = failures.iter().map(|each| each.wanted).collect();
        let results = self.run_until(&self.warm_up_numbers().collect::<Vec<_>>(), wanted)?;
        findings.warm_up_trials = self.count(&results, &mut failures, &mut findings);

        let unbroken =
            names().zip(&failures).filter(|(_, it)| it.wanted > 0 && it.trials.is_empty());
        findings.unbroken = unbroken.map(|(name, _)| name.clone()).collect();
        findings.counterexamples = self.shrink_all(&failures)?;
        findings.is_interrupted = self.progress.is_interrupted();
        Ok(findings)
    }

    /// Takes in results for as long as failures are wanted, and gives the number taken.
    fn count(&self, results: &[TrialResult], all: &mut [Failures], findings: &mut Findings) -> u64 {
        let is_short = |failures: &Failures| failures.trials.len() < failures.wanted;
        let mut taken = 0;
        for result in results {
            if !all.iter().any(is_short) {
                break;
            }
            let trial = self.trial(result.trial);
            taken += 1;
            for (mode, count) in &mut findings.modes {
                let mut faults = trial.schedule.faults.iter();
                *count += u64::from(faults.any(|fault| fault.candidate.kind.name() == *mode));
            }
            for (state, count) in &mut findings.states {
                *count += u64::from(result.states.iter().any(|reached| reached == state));
            }
            for (index, failures) in all.iter_mut().enumerate().filter(|(_, it)| is_short(it)) {
                failures.tried += u64::from(result.trial < self.trials);
                failures.trials.extend(result.broken.contains(&index).then(|| trial.clone()));
            }
        }
        taken
    }

    fn shrink_all(&self, failures: &[Failures]) -> Result<Vec<Counterexample>> {
        let starts: Vec<(usize, &Trial)> = failures
            .iter()
            .enumerate()
            .flat_map(|(index, each)| each.trials.iter().map(move |trial| (index, trial)))
            .collect();
        self.progress.begin_phase("Shrinking", starts.len() as u64);
        let shrunk = self.workers.map(&starts, |&(index, trial)| {
            let fails = |trial: &Trial| {
                !self.progress.is_interrupted()
                    && self.attempt(trial).is_ok_and(|(broken, ..)| broken.contains(&index))
            };
            let schedules = self.schedules.reaching(self.in_warm_up.as_ref(), &trial.schedule);
            let smallest = shrink::shrink(trial.clone(), &schedules, &fails);
            self.progress.step();
            (index, smallest)
        });
        if shrunk.is_empty() {
            return Ok(Vec::new());
        }
        let plain = record(&self.documents)?;
        let smallest = shrunk.chunk_by(|a, b| a.0 == b.0).filter_map(|alike| {
            alike.iter().min_by_key(|(_, Trial { schedule, load, seed })| {
                (schedule.faults.len(), load.is_some(), seed.is_some(), schedule.size())
            })
        });
        let counterexample = |(index, trial): &(usize, Trial)| {
            let built_in =
                index.checked_sub(self.plan.expectations.len()).map(|index| &self.checks[index]);
            let documents = self.documents_for(trial, built_in)?;
            let (record, expectation) =
                (record(&documents)?, self.plan.expectations.len().min(*index));
            if record.expectations[expectation].passed() {
                let problem = "a shard lists a failure that does not happen here";
                return Err(Error::new(problem, "run the shards again, with this dryscale"));
            }
            let is_new =
                |warning: &&Warning| plain.warnings.iter().all(|old| old.kind != warning.kind);
            let adds_faults = !trial.schedule.faults.is_empty();
            Ok(Counterexample {
                harm: super::counterexample::harm(&record, adds_faults.then_some(&plain)),
                trial: trial.clone(),
                cause: record.warnings.iter().find(is_new).cloned(),
                documents,
                record,
                expectation,
                check: built_in.map(|check| check.kind),
                trials_to_find: failures[*index].tried,
            })
        };
        smallest.map(counterexample).collect()
    }
}

pub(crate) fn record(documents: &Documents) -> Result<Record> {
    let (plan, warnings) = documents.compile()?;
    Record::of(plan, warnings)
}
