//! The conclusion of a tuning: the best candidate, the best with a load margin, and checks on both.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::config::Tuning;
use super::effects::{Effect, effect};
use super::evaluate::{Conditions, Evaluation, Evaluator};
use super::results::{Evaluations, by_merit, evaluated, leader};
use super::space::Point;
use super::{Tuner, climb};
use crate::analysis::{Expectation, History, Record, expectations, scores};
use crate::base::seeds_from;
use crate::diagnostic::{Error, Result};
use crate::plan::Plan;
use crate::scenario::Patch;

/// The number of candidates that are tried with the margin at a time. The first to pass wins.
const MARGIN_BATCH: usize = 8;

/// The outcome of a tuning, from which its reports are made.
pub(crate) struct Study {
    /// The plan with today's settings.
    pub(crate) plan: Plan,
    pub(crate) tuning: Tuning,
    pub(crate) evaluator: Evaluator,
    pub(crate) evaluations: Evaluations,
    /// The reason that the first refused candidate was refused.
    pub(crate) refusal: Option<Error>,
    pub(crate) is_interrupted: bool,
    pub(crate) seeds: Vec<u64>,
    pub(crate) effects: Vec<Effect>,
    pub(crate) baseline: Finalist,
    /// The cheapest candidate that passes, or else the nearest miss.
    pub(crate) leader: Finalist,
    /// The cheapest candidate that also passes with the margin.
    pub(crate) robust: Option<Finalist>,
    /// The leader's neighbours, as the axis that differs, the point and its evaluation.
    pub(crate) neighbours: Vec<(usize, Point, Option<Evaluation>)>,
}

/// A combination of settings that is checked and reported in full.
pub(crate) struct Finalist {
    /// The point in the grid, or `None` for today's settings.
    pub(crate) point: Option<Point>,
    pub(crate) values: Vec<Json>,
    /// The result under the search's conditions.
    pub(crate) seen: RobustnessCheck,
    /// The scores of the whole run on the scenario's own seed, as `dryscale run` gives them.
    pub(crate) scores: BTreeMap<String, f64>,
    pub(crate) with_margin: Option<RobustnessCheck>,
    pub(crate) on_unseen_seeds: Option<RobustnessCheck>,
    pub(crate) on_unseen_stretch: Option<RobustnessCheck>,
    pub(crate) patches: Vec<Patch>,
}

pub(crate) struct RobustnessCheck {
    pub(crate) evaluation: Evaluation,
    /// The expectation that failed worst, if any failed.
    pub(crate) failed: Option<Expectation>,
}

/// The conditions that the search did not see.
struct UnseenConditions {
    margin: Option<Conditions>,
    seeds: Option<Conditions>,
    stretch: Option<Conditions>,
}

impl Study {
    pub(crate) fn best(&self) -> Option<&Finalist> {
        Some(&self.leader).filter(|leader| leader.seen.evaluation.passes())
    }

    /// The finalist that passes with the margin, or else the best.
    pub(crate) fn recommended(&self) -> Option<&Finalist> {
        self.robust.as_ref().or(self.best())
    }

    /// The axes of the parameters that made no difference.
    pub(super) fn idle_axes(&self) -> impl Iterator<Item = usize> {
        self.evaluator.space.axes().filter(|axis| self.effects[*axis] == Effect::None)
    }

    /// The whole run of a finalist, on the scenario's own seed.
    pub(crate) fn record(&self, finalist: &Finalist) -> Result<Record> {
        let (plan, warnings) = self.evaluator.documents(finalist.point)?.compile()?;
        Record::of(plan, warnings)
    }
}

impl Tuner<'_> {
    pub(crate) fn conclude(self, evaluations: Evaluations) -> Result<Study> {
        let space = &self.evaluator.space;
        let first_refused = evaluations.iter().find(|(_, evaluation)| evaluation.is_none());
        let refusal = first_refused
            .and_then(|(point, _)| self.evaluator.evaluate(Some(*point), &self.seen).err());
        let Some(found) = leader(space, &evaluations) else {
            return Err(refusal.map_or(
                Error::new("it was stopped before any candidate was tried", "let it run longer"),
                |error| error.within("every candidate is refused"),
            ));
        };
        let unseen = self.unseen_conditions()?;
        let robust =
            unseen.margin.as_ref().and_then(|margin| self.cheapest_with(margin, &evaluations));
        // Looking for a margin may turn up something cheaper than the search did.
        let (first, _) = robust
            .and_then(|point| Some((point, self.recall(&evaluations, point)?)))
            .filter(|robust| by_merit(space, robust, &found).is_lt())
            .unwrap_or(found);
        let steps = space.axes().flat_map(|axis| {
            [-1, 1].into_iter().filter_map(move |by| Some((axis, space.moved(first, axis, by)?)))
        });
        let neighbours =
            steps.map(|(axis, point)| (axis, point, self.recall(&evaluations, point))).collect();
        let points: Vec<Option<Point>> =
            [None, Some(first)].into_iter().chain(robust.map(Some)).collect();
        let finalists = self.workers.map(&points, |point| self.finalist(*point, &unseen));
        let mut finalists = finalists.into_iter().collect::<Result<Vec<_>>>()?.into_iter();
        let mut next = || finalists.next().expect("one for each point");
        Ok(Study {
            baseline: next(),
            leader: next(),
            robust: robust.map(|_| next()),
            neighbours,
            effects: space.axes().map(|axis| effect(space, &evaluations, axis)).collect(),
            evaluations,
            refusal,
            is_interrupted: self.progress.is_interrupted(),
            seeds: self.seen.seeds,
            plan: self.plan,
            tuning: self.tuning,
            evaluator: self.evaluator,
        })
    }

    /// The evaluation that the search made, or else a new one.
    fn recall(&self, evaluations: &Evaluations, point: Point) -> Option<Evaluation> {
        evaluations.get(&point).copied().unwrap_or_else(|| self.evaluate(point))
    }

    fn unseen_conditions(&self) -> Result<UnseenConditions> {
        let (seen, tuning) = (&self.seen, &self.tuning);
        let has_margin = tuning.margin > 0.0 && !self.plan.load_signals().is_empty();
        let count = if self.plan.is_random() { tuning.unseen_seeds } else { 0 };
        let unseen_seeds = seeds_from(self.plan.seed.wrapping_add(tuning.seeds.into()), count);
        let unseen_stretch = seen.stretch.as_ref().map(|stretch| stretch.end..self.plan.end);
        let load = 1.0 + tuning.margin;
        let margin = || self.evaluator.conditions(seen.seeds.clone(), load, seen.stretch.clone());
        Ok(UnseenConditions {
            margin: has_margin.then(margin).transpose()?,
            seeds: (!unseen_seeds.is_empty()).then(|| Conditions::plain(unseen_seeds, None)),
            stretch: unseen_stretch
                .map(|stretch| Conditions::plain(seen.seeds.clone(), Some(stretch))),
        })
    }

    /// The first candidate in order of merit that also passes under `margin`.
    fn cheapest_with(&self, margin: &Conditions, evaluations: &Evaluations) -> Option<Point> {
        let space = &self.evaluator.space;
        let mut passing: Vec<(Point, Evaluation)> =
            evaluated(evaluations).filter(|(_, evaluation)| evaluation.passes()).collect();
        passing.sort_by(|a, b| by_merit(space, a, b));
        // A candidate keeps its own objective, but passes or fails by its run with the margin.
        let evaluate = |point: Point| {
            let evaluation = self.recall(evaluations, point)?;
            let miss = if evaluation.passes() {
                self.evaluator.evaluate(Some(point), margin).ok()?.miss
            } else {
                evaluation.miss.map(|miss| miss.worse_than_any_margin())
            };
            Some(Evaluation { miss, ..evaluation })
        };
        self.progress.begin_phase("Adding the margin", passing.len() as u64);
        let mut results = self.results(&evaluate, u64::MAX);
        for batch in passing.chunks(MARGIN_BATCH) {
            let tried = results.try_points(batch.iter().map(|(point, _)| *point));
            let mut outcomes =
                batch.iter().filter_map(|(point, _)| *results.evaluations.get(point)?);
            if tried == 0 || outcomes.any(|evaluation| evaluation.passes()) {
                break;
            }
        }
        // A partial search explored the edge of passing at the usual load, and the margin moves it.
        if (evaluations.len() as u64) < space.size && !passing.is_empty() {
            results.budget = (results.evaluations.len() + evaluations.len() / 3) as u64;
            self.progress.begin_phase("Adding the margin", evaluations.len() as u64 / 3);
            climb::refine(&mut results);
        }
        let (point, evaluation) = leader(space, &results.evaluations)?;
        evaluation.passes().then_some(point)
    }

    fn finalist(&self, point: Option<Point>, unseen: &UnseenConditions) -> Result<Finalist> {
        let (space, documents) = (&self.evaluator.space, self.evaluator.documents(point)?);
        let (plan, _) = documents.compile()?;
        let check = |conditions: &Option<Conditions>| {
            conditions.as_ref().map(|conditions| self.check(point, conditions)).transpose()
        };
        Ok(Finalist {
            point,
            values: match point {
                Some(point) => space.values(point).map(|(_, value)| value.clone()).collect(),
                None => space.parameters.iter().map(|parameter| parameter.today.clone()).collect(),
            },
            seen: self.check(point, &self.seen)?,
            scores: scores::all(&plan, &History::of(&plan)?),
            with_margin: check(&unseen.margin)?,
            on_unseen_seeds: check(&unseen.seeds)?,
            on_unseen_stretch: check(&unseen.stretch)?,
            patches: documents.patches()?,
        })
    }

    fn check(&self, point: Option<Point>, conditions: &Conditions) -> Result<RobustnessCheck> {
        let evaluation = self.evaluator.evaluate(point, conditions)?;
        let Some(miss) = evaluation.miss else {
            return Ok(RobustnessCheck { evaluation, failed: None });
        };
        let (mut plan, kept) = self.evaluator.plan(point, conditions)?;
        plan.seed = miss.seed;
        let all = expectations::check_all(&plan, &History::of(&plan)?);
        let failed = all.into_iter().zip(kept).find(|(_, index)| *index == miss.expectation);
        Ok(RobustnessCheck { evaluation, failed: failed.map(|(expectation, _)| expectation) })
    }
}
