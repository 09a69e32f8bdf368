//! `dryscale search`: tries random fault schedules against a scenario's expectations, and shrinks
//! the ones that break them.

mod built_in;
pub(crate) mod config;
mod findings;
mod landmarks;
pub(crate) mod report;
mod schedule;
mod shrink;
mod strategy;

use std::path::PathBuf;

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use serde::{Deserialize, Serialize};

pub use schedule::FaultSchedule;
pub(crate) use strategy::Schedules;

use crate::analysis::expectations::judge;
use crate::analysis::{History, scores};
use crate::base::{Key, Span, Time};
use crate::batch::{Job, Progress, Shard, Workers};
use crate::diagnostic::{Error, Result};
use crate::plan::{Plan, SignalTables};
use crate::scenario::Documents;
use config::SearchConfig;

pub(crate) const DEFAULT_TRIALS: u64 = 1_000;
/// The number of failing trials that are shrunk for each expectation. The smallest result is kept.
const STARTS: usize = 6;
/// The number of trials between two checks of whether enough have failed.
const BATCH: usize = 64;

/// The faults, load and seed that are applied to the scenario for one run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Trial {
    pub(crate) schedule: FaultSchedule,
    /// The load, as a percentage of the scenario's own.
    pub(crate) load: Option<u32>,
    /// A seed to replace the scenario's, which also shifts the timers' phases.
    pub(crate) seed: Option<u64>,
}

impl Trial {
    const PLAIN: Self = Self { schedule: FaultSchedule::NONE, load: None, seed: None };
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct TrialResult {
    trial: u64,
    /// The indices of the expectations that the trial broke.
    broken: Vec<usize>,
    states: Vec<String>,
}

/// One search of a scenario, which draws trials and runs them.
pub(crate) struct Searcher<'a> {
    documents: Documents,
    /// The plan of the scenario with nothing added.
    plan: Plan,
    baseline: History,
    config: SearchConfig,
    /// The built-in checks, which are numbered after the scenario's own expectations.
    checks: Vec<built_in::BuiltInCheck>,
    schedules: Schedules,
    tables: SignalTables,
    trials: u64,
    workers: &'a Workers,
    progress: &'a Progress,
}

impl<'a> Searcher<'a> {
    pub(crate) fn new(
        documents: Documents,
        trials: u64,
        workers: &'a Workers,
        progress: &'a Progress,
    ) -> Result<Self> {
        let (plan, _) = documents.compile()?;
        let (config, baseline) = (documents.search_config(&plan)?, History::of(&plan)?);
        let checks = built_in::checks(&config, &plan, &baseline);
        if plan.expectations.is_empty() && checks.is_empty() {
            let fix = "add one under `expect`, or pass `--check recovery --check flapping`";
            return Err(Error::new("the scenario has no expectation to break", fix));
        }
        let schedules = Schedules::new(&config, &plan, &baseline);
        let tables = if config.load.is_some() {
            SignalTables::default()
        } else {
            SignalTables::of(&plan, &[plan.seed])
        };
        Ok(Self {
            documents,
            plan,
            baseline,
            config,
            checks,
            schedules,
            tables,
            trials,
            workers,
            progress,
        })
    }

    pub(crate) fn name(&self) -> &str {
        &self.plan.name
    }

    pub(crate) fn job(&self) -> Job {
        let input = self.documents.fingerprint().and_number(self.trials);
        Job::new("search", input, &scores::all(&self.plan, &self.baseline))
    }

    /// Runs a shard's trials in order, until each expectation has failed often enough.
    pub(crate) fn run(&self, shard: Shard) -> Result<Vec<TrialResult>> {
        let numbers: Vec<u64> = shard.share_of(self.trials).collect();
        self.progress.begin_phase("Searching", numbers.len() as u64);
        let (mut results, mut wanted) = (Vec::new(), self.failures_wanted()?);
        for batch in numbers.chunks(BATCH) {
            if self.progress.is_interrupted() || wanted.iter().all(|wanted| *wanted == 0) {
                break;
            }
            let run = |number: &u64| self.result(*number).inspect(|_| self.progress.step());
            for result in self.workers.map(batch, run) {
                let result = result?;
                for &index in &result.broken {
                    wanted[index] = wanted[index].saturating_sub(1);
                }
                results.push(result);
            }
        }
        Ok(results)
    }

    pub(crate) fn merge(&self, shards: &[PathBuf]) -> Result<Vec<TrialResult>> {
        let mut results: Vec<TrialResult> = self.job().merge(shards)?;
        results.sort_by_key(|result| result.trial);
        Ok(results)
    }

    /// The number of failing trials wanted for each expectation: 0 if it fails with nothing added.
    fn failures_wanted(&self) -> Result<Vec<usize>> {
        let (broken, plan, _) = self.attempt(&Trial::PLAIN)?;
        let wanted = |index| if broken.contains(&index) { 0 } else { STARTS };
        Ok((0..plan.expectations.len()).map(wanted).collect())
    }

    /// Draws a trial, which depends only on the scenario's seed and on its number.
    fn trial(&self, number: u64) -> Trial {
        let mut draws = Key::new("trial").draws(self.plan.seed, number);
        let bytes: [u8; 32] = std::array::from_fn(|_| draws.below(256) as u8);
        let config = Config { failure_persistence: None, ..Config::default() };
        let mut runner =
            TestRunner::new_with_rng(config, TestRng::from_seed(RngAlgorithm::ChaCha, &bytes));
        let schedule =
            self.schedules.new_tree(&mut runner).expect("the strategy rejects nothing").current();
        let load = self.config.load.as_ref().map(|load| {
            load.start() + draws.below((load.end() - load.start() + 1) as usize) as u32
        });
        let seed = self.config.shifts_phases.then(|| draws.below(1_000_000) as u64);
        Trial { schedule, load, seed }
    }

    fn result(&self, number: u64) -> Result<TrialResult> {
        let trial = self.trial(number);
        let (broken, plan, history) = self
            .attempt(&trial)
            .map_err(|error| error.within(format_args!("with the faults {:?}", trial.schedule)))?;
        let reached =
            landmarks::states(&plan, &history).into_iter().filter(|(_, is_reached)| *is_reached);
        let states = reached.map(|(state, _)| state.to_owned()).collect();
        Ok(TrialResult { trial: number, broken, states })
    }

    /// Runs a trial, and gives the indices of the expectations that it breaks.
    fn attempt(&self, trial: &Trial) -> Result<(Vec<usize>, Plan, History)> {
        let plan = self.plan_for(trial)?;
        let history = History::of(&plan)?;
        let last_end = trial.schedule.faults.iter().map(|fault| fault.end()).max();
        let over = Time::after(Span::from_seconds(last_end.unwrap_or(0)));
        let own = self.plan.expectations.iter().map(|_| Time::NEVER);
        let deadlines = own.chain(self.checks.iter().map(|check| check.deadline));
        let expectations = plan.expectations.iter().zip(deadlines).enumerate();
        let broken = expectations
            .filter(|(_, (expectation, deadline))| {
                over <= *deadline && !judge(&plan, &history, expectation).passed
            })
            .map(|(index, _)| index)
            .collect();
        Ok((broken, plan, history))
    }

    fn plan_for(&self, trial: &Trial) -> Result<Plan> {
        let (mut plan, _) = self.documents_for(trial, &self.checks)?.compile()?;
        self.tables.install(&mut plan);
        Ok(plan)
    }

    /// The scenario with a trial applied. Trials run from it, and counterexamples save it.
    fn documents_for<'c>(
        &self,
        trial: &Trial,
        checks: impl IntoIterator<Item = &'c built_in::BuiltInCheck>,
    ) -> Result<Documents> {
        let mut documents = self.documents.clone();
        trial.schedule.add_to(&mut documents);
        checks.into_iter().for_each(|check| documents.append("expect", check.entries.clone()));
        if let Some(percent) = trial.load {
            let factor = self.plan.load_factor * f64::from(percent) / 100.0;
            documents.set("loadFactor", &factor.to_string())?;
        }
        if let Some(seed) = trial.seed {
            documents.set("seed", &seed.to_string())?;
            documents.set("controllers.phases", "seeded")?;
        }
        Ok(documents)
    }
}
