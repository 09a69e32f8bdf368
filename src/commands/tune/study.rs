//! The conclusion of a tuning: the best candidate, the recommended one, and every check on both.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::checks::{Check, Stress, Verdict};
use super::config::Tuning;
use super::effects::{Effect, effect};
use super::evaluate::{Evaluation, Evaluator};
use super::results::{Evaluations, by_merit, leader};
use super::space::{Point, Setting};
use super::{Tuner, busy};
use crate::analysis::{Expectation, History, Record, scores};
use crate::base::WorkloadId;
use crate::diagnostic::{Error, Result, Warning};
use crate::plan::Plan;
use crate::scenario::Patch;

/// The most times that the choice is made again, after one has failed on unseen seeds.
const MOST_RECHOICES: usize = 3;

/// The outcome of a tuning, from which its reports are made.
pub(crate) struct Study {
    /// The plan with today's settings.
    pub(crate) plan: Plan,
    /// The warnings from compiling that plan.
    pub(crate) warnings: Vec<Warning>,
    pub(crate) tuning: Tuning,
    pub(crate) evaluator: Evaluator,
    pub(crate) evaluations: Evaluations,
    /// The reason that the first refused candidate was refused.
    pub(crate) refusal: Option<Error>,
    pub(crate) is_interrupted: bool,
    /// Whether the scenario is also a property for `dryscale test`.
    pub(crate) has_trials: bool,
    pub(crate) seeds: Vec<u64>,
    pub(crate) unseen_seeds: Vec<u64>,
    pub(crate) effects: Vec<Effect>,
    pub(crate) baseline: Finalist,
    /// The cheapest candidate that passes, or else the nearest miss.
    pub(crate) leader: Finalist,
    /// The safe candidate that was chosen, or else the one that came nearest to being safe.
    pub(crate) choice: Option<Finalist>,
    /// The leader's neighbours, as the axis that differs, the point and its evaluation.
    pub(crate) neighbours: Vec<(usize, Point, Option<Evaluation>)>,
    /// The fluids that the choice keeps busy, each with the share of its work that meets that.
    pub(crate) busy: Vec<(WorkloadId, f64)>,
}

/// A combination of settings that is checked and reported in full.
pub(crate) struct Finalist {
    /// The setting, or `None` for the manifests as they are.
    pub(crate) setting: Option<Setting>,
    pub(crate) values: Vec<Json>,
    /// The scores of the whole run on the scenario's own seed, as `dryscale run` gives them.
    pub(crate) scores: BTreeMap<String, f64>,
    /// The outcome of each check, in the same order for every finalist.
    pub(crate) outcomes: Vec<Outcome>,
    pub(crate) patches: Vec<Patch>,
}

/// What one check found of one finalist.
pub(crate) struct Outcome {
    pub(crate) stress: Stress,
    pub(crate) evaluation: Evaluation,
    /// The work that arrived at all the queues, as a mean over the seeds.
    pub(crate) arrived: f64,
    /// The part of that work which was dropped.
    pub(crate) dropped: f64,
    /// The pods that were evicted, as a mean over the seeds.
    pub(crate) evictions: f64,
    pub(crate) verdict: Verdict,
    /// The expectation that the verdict is about, if it is a failure.
    pub(crate) failed: Option<Expectation>,
}

impl Finalist {
    /// The outcome under the search's own conditions.
    pub(crate) fn seen(&self) -> &Outcome {
        self.outcome(|stress| matches!(stress, Stress::None)).expect("that check always applies")
    }

    pub(crate) fn outcome(&self, is_wanted: impl Fn(&Stress) -> bool) -> Option<&Outcome> {
        self.outcomes.iter().find(|outcome| is_wanted(&outcome.stress))
    }

    /// The first failure among some checks. One under no stress matters most, and so comes first.
    pub(crate) fn failure(&self, is_wanted: impl Fn(&Stress) -> bool) -> Option<&Outcome> {
        let mut outcomes = std::iter::once(self.seen()).chain(&self.outcomes);
        outcomes.find(|outcome| is_wanted(&outcome.stress) && !outcome.verdict.is_safe())
    }

    /// Whether it passes all the checks by which a setting is chosen.
    pub(crate) fn is_eligible(&self) -> bool {
        self.failure(Stress::is_for_choosing).is_none()
    }

    /// Whether it is eligible, and also holds in the stretch and on the seeds that were held out.
    pub(crate) fn is_safe(&self) -> bool {
        self.failure(|_| true).is_none()
    }
}

impl Study {
    pub(crate) fn best(&self) -> Option<&Finalist> {
        Some(&self.leader).filter(|leader| leader.seen().evaluation.passes())
    }

    /// The finalist that was chosen without the stretch that is held out. It may yet fail there.
    pub(crate) fn chosen(&self) -> Option<&Finalist> {
        self.choice.as_ref().filter(|choice| choice.is_eligible())
    }

    /// The finalist to apply.
    pub(crate) fn recommended(&self) -> Option<&Finalist> {
        self.choice.as_ref().filter(|choice| choice.is_safe())
    }

    /// The `--set` flags on the manifests and those on the scenario, without any that a tuned value
    /// replaces.
    pub(crate) fn lasting_flags(&self) -> (Vec<&String>, Vec<&String>) {
        let place = |path: &str| self.evaluator.documents.locate(path).ok();
        let place_of = |flag: &String| place(shlex::split(flag)?.pop()?.split('=').next()?);
        let tuned =
            Vec::from_iter(self.evaluator.space.parameters.iter().map(|it| place(&it.path)));
        let lasting = self.plan.flags.iter().filter(|flag| !tuned.contains(&place_of(flag)));
        lasting.partition(|flag| place_of(flag).is_some_and(|(object, _)| object.is_some()))
    }

    /// The axes of the parameters that made no difference.
    pub(super) fn idle_axes(&self) -> impl Iterator<Item = usize> {
        self.evaluator.space.axes().filter(|axis| self.effects[*axis] == Effect::None)
    }

    /// The whole run of a finalist, on the scenario's own seed.
    pub(crate) fn record(&self, finalist: &Finalist) -> Result<Record> {
        let (plan, warnings) = self.evaluator.documents(finalist.setting)?.compile()?;
        Record::of(plan, warnings)
    }
}

impl Tuner<'_> {
    pub(crate) fn conclude(self, evaluations: Evaluations) -> Result<Study> {
        let space = &self.evaluator.space;
        let first_refused = evaluations.iter().find(|(_, evaluation)| evaluation.is_none());
        let refusal = first_refused
            .and_then(|(point, _)| self.evaluator.runs(Some((*point).into()), &self.seen).err());
        let Some(found) = leader(space, &evaluations) else {
            return Err(refusal.map_or(
                Error::new("it was stopped before any candidate was tried", "let it run longer"),
                |error| error.within("every candidate is refused"),
            ));
        };
        let mut checks = self.checks()?;
        let mut choice = self.choose(&mut checks, &evaluations);
        for _ in 0..MOST_RECHOICES {
            let Some(safe) = choice.as_ref().filter(|it| it.cheapest_safe.is_some()) else { break };
            if !self.learn_from_unseen_seeds(safe.setting, &mut checks)? {
                break;
            }
            choice = self.choose(&mut checks, &evaluations);
        }
        let unseen = checks.iter().find(|check| matches!(check.stress, Stress::UnseenSeeds));
        // Looking for a safe setting may turn up something cheaper than the search did.
        let cheapest_safe = choice.as_ref().and_then(|choice| choice.cheapest_safe);
        let (first, _) =
            cheapest_safe.filter(|safe| by_merit(space, safe, &found).is_lt()).unwrap_or(found);
        let steps = space.axes().flat_map(|axis| {
            [-1, 1].into_iter().filter_map(move |by| Some((axis, space.moved(first, axis, by)?)))
        });
        let neighbours =
            steps.map(|(axis, point)| (axis, point, self.recall(&evaluations, point))).collect();
        let busy_under = |setting| busy::fluids(&self.whole_plan(Some(setting))?);
        let chosen = choice.as_ref().map(|choice| choice.setting);
        let finalist = |setting| self.finalist(setting, &checks);
        let ((baseline, leader), (choice, busy)) = self.workers.join(
            || self.workers.join(|| finalist(None), || finalist(Some(first.into()))),
            || self.workers.join(|| chosen.map(|it| finalist(Some(it))), || chosen.map(busy_under)),
        );
        Ok(Study {
            busy: busy.transpose()?.unwrap_or_default(),
            baseline: baseline?,
            leader: leader?,
            choice: choice.transpose()?,
            neighbours,
            effects: space.axes().map(|axis| effect(space, &evaluations, axis)).collect(),
            evaluations,
            refusal,
            is_interrupted: self.progress.is_interrupted(),
            has_trials: self.evaluator.documents.trials()?.is_some(),
            seeds: self.seen.seeds,
            unseen_seeds: unseen.map(|check| check.conditions.seeds.clone()).unwrap_or_default(),
            plan: self.plan,
            warnings: self.warnings,
            tuning: self.tuning,
            evaluator: self.evaluator,
        })
    }

    /// The plan of a setting's whole run, on the scenario's own seed.
    fn whole_plan(&self, setting: Option<Setting>) -> Result<Plan> {
        let (mut plan, _) = self.evaluator.documents(setting)?.compile()?;
        self.seen.tables.install(&mut plan);
        Ok(plan)
    }

    fn finalist(&self, setting: Option<Setting>, checks: &[Check]) -> Result<Finalist> {
        let (space, documents) = (&self.evaluator.space, self.evaluator.documents(setting)?);
        let plan = self.whole_plan(setting)?;
        let outcomes = self.workers.map(checks, |check| self.outcome(setting, check));
        Ok(Finalist {
            setting,
            values: match setting {
                Some(setting) => space.values(setting).map(|(_, value)| value.clone()).collect(),
                None => space.parameters.iter().map(|parameter| parameter.today.clone()).collect(),
            },
            scores: scores::all(&plan, &History::of(&plan)?),
            outcomes: outcomes.into_iter().collect::<Result<_>>()?,
            patches: documents.patches()?,
        })
    }

    fn outcome(&self, setting: Option<Setting>, check: &Check) -> Result<Outcome> {
        let runs = match setting {
            Some(_) => &self.evaluator.runs(setting, &check.conditions)?,
            None => &check.today,
        };
        let verdict = self.verdict(setting, check, runs);
        let failed = match verdict {
            Verdict::Fails { seed, shortfall } => runs
                .iter()
                .find(|run| run.seed == seed)
                .and_then(|it| it.failure(shortfall))
                .cloned(),
            _ => None,
        };
        let seeds = runs.len() as f64;
        Ok(Outcome {
            stress: check.stress.clone(),
            evaluation: Evaluation::of(runs),
            arrived: runs.iter().map(|run| run.arrived).sum::<f64>() / seeds,
            dropped: runs.iter().map(|run| run.dropped).sum::<f64>() / seeds,
            evictions: runs.iter().map(|run| run.evictions).sum::<f64>() / seeds,
            verdict,
            failed,
        })
    }
}
