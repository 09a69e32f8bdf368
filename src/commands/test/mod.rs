//! `dryscale test`: runs many scenarios, and checks each against its expectations. One with
//! `search.trials` is a property, which has to hold under random faults too.

mod junit;
pub(crate) mod report;

use std::path::{Path, PathBuf};

use crate::advice;
use crate::batch::{CompiledScenario, ExpectationOverSeeds, Progress, Seeds, Shard, Workers};
use crate::diagnostic::{Result, Warning};
use crate::scenario::{self, Found, Variant};
use crate::trials::{Findings, Searcher};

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
    /// The warnings about its input, with their fixes tried.
    pub(crate) warnings: Vec<Warning>,
    pub(crate) seeds: Seeds,
    /// The results of the scenario as it is written, which holds any known counterexample.
    pub(crate) checks: Vec<ExpectationOverSeeds>,
    pub(crate) property: Option<Property>,
}

/// The results of a scenario's trials, for the expectations that it met as it is written.
pub(crate) struct Property {
    pub(crate) findings: Findings,
    /// Sentences on what the trials tried.
    pub(crate) scope: Vec<String>,
    /// The scenario of the first counterexample.
    first: Option<CompiledScenario>,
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
            Ok(tested) if tested.is_unchecked() => Status::Unchecked,
            Ok(tested) if tested.first_failure().is_none() => Status::Passed,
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
        let is_property = scenario.documents.trials()?.is_some();
        let property =
            is_property.then(|| Property::of(&scenario, &checks, workers)).transpose()?;
        let warnings = advice::try_fixes(&scenario.documents, &scenario.warnings);
        Ok(Self { scenario, warnings, seeds, checks, property })
    }

    pub(crate) fn is_unchecked(&self) -> bool {
        self.checks.is_empty() && self.property.is_none()
    }

    /// The scenario and the seed of the first run that failed.
    pub(crate) fn first_failure(&self) -> Option<(&CompiledScenario, u64)> {
        let as_written = self.seeds.first_failing(&self.checks).map(|seed| (&self.scenario, seed));
        let found = self.property.as_ref().and_then(|property| property.first.as_ref());
        as_written.or(found.map(|scenario| (scenario, scenario.plan.seed)))
    }
}

impl Property {
    fn of(
        scenario: &CompiledScenario,
        checks: &[ExpectationOverSeeds],
        workers: &Workers,
    ) -> Result<Self> {
        let progress = Progress::hidden();
        let mut searcher = Searcher::new(&scenario.documents, None, workers, &progress)?;
        let failed = checks.iter().filter(|check| !check.passed());
        searcher.passed_over = failed.map(|check| check.expectation.name().to_owned()).collect();
        let findings = searcher.conclude(&searcher.run(Shard::WHOLE)?)?;
        let first = findings.counterexamples.first().map(|found| found.documents.clone());
        let first = first.map(CompiledScenario::new).transpose()?;
        Ok(Self { findings, scope: searcher.scope(), first })
    }
}
