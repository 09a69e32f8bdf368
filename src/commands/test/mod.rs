//! `dryscale test`: runs many scenarios, and checks each against its expectations.

pub(crate) mod report;

use std::path::{Path, PathBuf};

use crate::batch::{CompiledScenario, ExpectationOverSeeds, Seeds, Workers};
use crate::diagnostic::Result;
use crate::scenario::{self, Found, Variant};

/// The results of all the scenarios that were found.
pub(crate) struct Suite {
    pub(crate) cases: Vec<Case>,
    /// The files that are neither scenarios nor manifests.
    pub(crate) passed_over: Vec<PathBuf>,
}

pub(crate) struct Case {
    pub(crate) path: PathBuf,
    /// The scenario's results, or its error, which does not stop the other scenarios.
    pub(crate) result: Result<Tested>,
}

pub(crate) struct Tested {
    pub(crate) scenario: CompiledScenario,
    pub(crate) seeds: Seeds,
    pub(crate) checks: Vec<ExpectationOverSeeds>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Passed,
    Failed,
    /// The scenario ran, but has no expectations.
    Unchecked,
    /// The scenario could not be loaded or run.
    Broken,
}

impl Suite {
    pub(crate) fn run(
        paths: &[PathBuf],
        variant: &Variant,
        seeds: u32,
        workers: &Workers,
    ) -> Result<Self> {
        let Found { scenarios, passed_over } = scenario::find_scenarios(paths)?;
        let cases = workers.map(&scenarios, |(path, found)| Case {
            path: path.clone(),
            result: found.clone().and_then(|()| Tested::of(path, variant, seeds, workers)),
        });
        Ok(Self { cases, passed_over })
    }

    pub(crate) fn count(&self, status: Status) -> usize {
        self.cases.iter().filter(|case| case.status() == status).count()
    }
}

impl Case {
    pub(crate) fn status(&self) -> Status {
        match &self.result {
            Err(_) => Status::Broken,
            Ok(tested) if tested.checks.is_empty() => Status::Unchecked,
            Ok(tested) if tested.checks.iter().all(ExpectationOverSeeds::passed) => Status::Passed,
            Ok(_) => Status::Failed,
        }
    }
}

impl Tested {
    fn of(path: &Path, variant: &Variant, seeds: u32, workers: &Workers) -> Result<Self> {
        let scenario = CompiledScenario::new(variant.load(path)?)?;
        let plan = &scenario.plan;
        // With nothing to check, one seed is enough to show that the scenario runs.
        let asked = if plan.expectations.is_empty() { 1 } else { seeds };
        let seeds = Seeds::new(plan.seed, asked, plan.is_random());
        let checks = ExpectationOverSeeds::all(&scenario.run_seeds(seeds, workers)?);
        Ok(Self { scenario, seeds, checks })
    }
}
