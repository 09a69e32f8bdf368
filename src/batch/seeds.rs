//! One scenario over several seeds.

use std::collections::BTreeMap;

use super::parallel::Workers;
use crate::analysis::{Expectation, History, Record, expectations, scores};
use crate::base::seeds_from;
use crate::diagnostic::{Result, Warning, warning};
use crate::plan::Plan;
use crate::scenario::Documents;

/// A scenario that is known to compile.
pub(crate) struct CompiledScenario {
    pub(crate) documents: Documents,
    pub(crate) plan: Plan,
    /// The warnings about its input. Warnings about its behaviour need a full run.
    pub(crate) warnings: Vec<Warning>,
}

/// The seeds that are run: `first`, and those after it.
#[derive(Clone, Copy)]
pub(crate) struct Seeds {
    pub(crate) first: u64,
    pub(crate) count: u32,
    /// Whether more seeds were asked for, but only one runs because nothing is random.
    pub(crate) change_nothing: bool,
}

/// The scores and expectation results of one seed.
pub(crate) struct SeedRun {
    pub(crate) seed: u64,
    pub(crate) scores: BTreeMap<String, f64>,
    expectations: Vec<Expectation>,
}

/// The result of one expectation over all seeds.
pub(crate) struct ExpectationOverSeeds {
    /// The result on the first seed that failed it, or else on the first seed.
    pub(crate) expectation: Expectation,
    pub(crate) seed: u64,
    pub(crate) failures: usize,
}

impl Seeds {
    pub(crate) fn new(first: u64, asked: u32, is_random: bool) -> Self {
        Self {
            first,
            count: if is_random { asked } else { 1 },
            change_nothing: asked > 1 && !is_random,
        }
    }

    pub(crate) fn all(self) -> Vec<u64> {
        seeds_from(self.first, self.count)
    }

    /// The earliest seed on which any of the checks fails.
    pub(crate) fn first_failing(self, checks: &[ExpectationOverSeeds]) -> Option<u64> {
        let failing = checks.iter().filter(|check| !check.passed()).map(|check| check.seed);
        failing.min_by_key(|seed| seed.wrapping_sub(self.first))
    }
}

impl CompiledScenario {
    pub(crate) fn new(documents: Documents) -> Result<Self> {
        let (plan, mut warnings) = documents.compile()?;
        warning::tidy(&mut warnings);
        Ok(Self { documents, plan, warnings })
    }

    /// Runs the scenario on each seed, and returns the runs in the order of the seeds.
    pub(crate) fn run_seeds(&self, seeds: Seeds, workers: &Workers) -> Result<Vec<SeedRun>> {
        let run = |&seed: &u64| {
            let plan = self.seeded(seed)?;
            let history =
                History::of(&plan).map_err(|error| error.within(format_args!("seed {seed}")))?;
            let expectations = expectations::check_all(&plan, &history);
            Ok(SeedRun { seed, scores: scores::all(&plan, &history), expectations })
        };
        workers.map(&seeds.all(), run).into_iter().collect()
    }

    pub(crate) fn record(&self, seed: u64) -> Result<Record> {
        Record::of(self.seeded(seed)?, self.warnings.clone())
    }

    fn seeded(&self, seed: u64) -> Result<Plan> {
        self.documents.compile().map(|(plan, _)| Plan { seed, ..plan })
    }
}

impl ExpectationOverSeeds {
    /// The result of each expectation, in the scenario's order. `runs` must not be empty.
    pub(crate) fn all(runs: &[SeedRun]) -> Vec<Self> {
        let check = |index: usize| {
            let failing = || runs.iter().filter(|run| !run.expectations[index].passed());
            let shown = failing().next().unwrap_or(&runs[0]);
            Self {
                expectation: shown.expectations[index].clone(),
                seed: shown.seed,
                failures: failing().count(),
            }
        };
        (0..runs[0].expectations.len()).map(check).collect()
    }

    pub(crate) fn passed(&self) -> bool {
        self.failures == 0
    }
}
