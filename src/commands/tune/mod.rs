//! `dryscale tune`: finds the cheapest settings that meet the expectations, and the cheapest that
//! are safe to apply. A candidate is one combination of values, and "today's settings" are
//! those of the manifests as they are written.

mod blips;
mod busy;
mod checks;
mod choice;
mod climb;
pub(crate) mod config;
mod effects;
mod effort;
mod evaluate;
mod guards;
mod memo;
mod objective;
pub(crate) mod report;
mod results;
mod space;
mod study;

pub(crate) use evaluate::Evaluation;
pub(crate) use results::Evaluations;
pub(crate) use space::Point;

use std::path::PathBuf;

use crate::advice;
use crate::analysis::{History, scores};
use crate::base::{limits, seeds_from};
use crate::batch::{Job, Progress, Shard, Workers};
use crate::diagnostic::{Error, Result, Warning};
use crate::plan::Plan;
use crate::scenario::Documents;
use config::Tuning;
use effort::Effort;
use evaluate::{Conditions, Evaluator};
use results::Results;
use space::{Setting, Space};

/// One tuning of a scenario, from reading its `tune` block to choosing among the candidates.
pub(crate) struct Tuner<'a> {
    /// The plan with today's settings.
    plan: Plan,
    /// The warnings from compiling that plan.
    pub(crate) warnings: Vec<Warning>,
    /// The `tune` block, whose parameters have moved into the evaluator's space.
    tuning: Tuning,
    evaluator: Evaluator,
    /// The conditions that the search runs under.
    seen: Conditions,
    effort: Effort,
    workers: &'a Workers,
    progress: &'a Progress,
}

impl<'a> Tuner<'a> {
    /// Reads the `tune` block and counts the grid. `deployed` is the scenario without the values
    /// that were set on its manifests, which the patch will hold and so has to answer for.
    pub(crate) fn new(
        documents: &Documents,
        deployed: Option<Documents>,
        workers: &'a Workers,
        progress: &'a Progress,
    ) -> Result<Self> {
        let (plan, warnings) = documents.compile()?;
        let mut tuning = documents.tuning(&plan)?;
        let warnings = advice::try_fixes(documents, &warnings);
        // The manifests may need a value that was set in order to run at all.
        let deployed = deployed.filter(|deployed| {
            deployed.compile().is_ok_and(|(own, _)| own.workloads.len() == plan.workloads.len())
        });
        let mut parameters = std::mem::take(&mut tuning.parameters);
        if let Some(deployed) = &deployed {
            parameters.iter_mut().for_each(|parameter| parameter.take_today_from(deployed));
        }
        let seeds = seeds_from(plan.seed, if plan.is_random() { tuning.seeds } else { 1 });
        let effort = Effort::of(&plan, seeds.len());
        let evaluator = Evaluator::new(documents, deployed, &plan, Space::new(parameters)?, effort);
        let stretch = tuning.unseen_stretch.map(|unseen| plan.warm..plan.end.earlier_by(unseen));
        let seen = evaluator.conditions(seeds, 1.0, stretch)?;
        let tuner = Self { plan, warnings, tuning, evaluator, seen, effort, workers, progress };
        tuner.check_holdout()?;
        tuner.check_parameters()?;
        Ok(tuner)
    }

    pub(crate) fn name(&self) -> &str {
        &self.plan.name
    }

    fn size(&self) -> u64 {
        self.evaluator.space.size
    }

    /// Refuses a grid that is too large to try in full.
    pub(crate) fn check_size(&self) -> Result<()> {
        if self.size() > limits::CANDIDATES {
            let space = &self.evaluator.space;
            let sizes: Vec<_> = space.axes().map(|axis| space.length(axis).to_string()).collect();
            let problem = format!(
                "the grid has {} = {} combinations, past the limit of {} for trying them all",
                sizes.join(" × "),
                self.size(),
                limits::CANDIDATES
            );
            let fix = "take longer steps, or search within a `--budget`";
            return Err(Error::new(problem, fix).at(&space.parameters[0].location));
        }
        Ok(())
    }

    /// Tries every candidate of a shard.
    pub(crate) fn try_all(&self, shard: Shard) -> Evaluations {
        self.progress.begin_phase("Trying", shard.share_of(self.size()).count() as u64);
        let evaluate = |point| self.evaluate(point);
        let mut results = self.results(&evaluate, self.size());
        results.try_points(shard.share_of(self.size()));
        results.evaluations
    }

    /// Tries at most `budget` candidates: all of them, if that is enough.
    pub(crate) fn search(&self, budget: Option<u64>) -> Evaluations {
        let budget = budget.unwrap_or(self.effort.budget);
        if self.size() <= budget {
            return self.try_all(Shard::WHOLE);
        }
        self.progress.begin_phase("Searching", budget);
        let evaluate = |point| self.evaluate(point);
        let mut results = self.results(&evaluate, budget);
        climb::climb(&mut results);
        results.evaluations
    }

    /// Reads the files of all the shards, which together hold what `try_all` would give.
    pub(crate) fn merge(&self, shards: &[PathBuf]) -> Result<Evaluations> {
        let evaluations: Evaluations = self.job()?.merge(shards)?.into_iter().collect();
        if !evaluations.keys().copied().eq(0..self.size()) {
            let fix = "run them again, and leave their files unedited";
            return Err(Error::new("the shards do not hold each combination once", fix));
        }
        Ok(evaluations)
    }

    pub(crate) fn job(&self) -> Result<Job> {
        let values = self.evaluator.space.parameters.iter().flat_map(|parameter| {
            std::iter::once(parameter.path.clone())
                .chain(parameter.values.iter().map(ToString::to_string))
        });
        let input =
            values.fold(self.evaluator.documents.fingerprint(), |key, value| key.and(&value));
        Ok(Job::new("tune", input, &scores::all(&self.plan, &History::of(&self.plan)?)))
    }

    /// Evaluates a candidate under the search's conditions, or gives `None` if it is refused.
    fn evaluate(&self, setting: impl Into<Setting>) -> Option<Evaluation> {
        Some(Evaluation::of(&self.evaluator.runs(Some(setting.into()), &self.seen).ok()?))
    }

    /// The evaluation that the search made, or else a new one.
    fn recall(&self, evaluations: &Evaluations, point: Point) -> Option<Evaluation> {
        evaluations.get(&point).copied().unwrap_or_else(|| self.evaluate(point))
    }

    fn results<'l>(&'l self, evaluate: results::Evaluate<'l>, budget: u64) -> Results<'l> {
        Results {
            space: &self.evaluator.space,
            evaluate,
            workers: self.workers,
            progress: self.progress,
            evaluations: Evaluations::new(),
            budget,
        }
    }

    /// Refuses a held-out stretch that hides all the expectations from the search.
    fn check_holdout(&self) -> Result<()> {
        let first = self.plan.expectations.iter().find(|each| each.can_fail);
        let Some((first, last)) = first.zip(self.tuning.unseen_stretch) else { return Ok(()) };
        let (seen, _) = self.evaluator.plan(None, &self.seen)?;
        if seen.expectations.iter().any(|each| each.can_fail) {
            return Ok(());
        }
        let problem = format!(
            "every expectation needs the last {last}, which `tune.holdout.last` hides, so the search has nothing to meet"
        );
        let fix = "add an expectation that holds before then, or shorten `tune.holdout.last`";
        Err(Error::new(problem, fix).at(&first.location))
    }

    /// Fails early if every sampled candidate is refused, as happens with a misspelt path.
    fn check_parameters(&self) -> Result<()> {
        const PROBES: u64 = 200;
        let space = &self.evaluator.space;
        let today = space.point(|axis| space.today_index(axis));
        // A stride near the golden section spreads the probes over all kinds of combination.
        let stride = (u128::from(space.size) * 618_034 / 1_000_000) | 1;
        let mut spread = (0..PROBES.min(space.size)).map(|probe| {
            if space.size <= PROBES {
                probe
            } else {
                (u128::from(probe) * stride % u128::from(space.size)) as u64
            }
        });
        let compile = |point: Point| self.evaluator.plan(Some(Setting::from(point)), &self.seen);
        match compile(today) {
            Err(error) if spread.all(|point| compile(point).is_err()) => {
                Err(error.within("every candidate is refused"))
            }
            _ => Ok(()),
        }
    }
}
