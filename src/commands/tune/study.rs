//! From the grades to an answer: the winner, one with a margin, and the checks on both.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::config::{Patch, Tuning};
use super::effects::{Effect, effect};
use super::evaluate::{Bench, Conditions, Grade};
use super::results::{Grades, by_merit, graded, leader};
use super::space::Point;
use super::{Tuner, climb};
use crate::analysis::history::History;
use crate::analysis::{Expectation, Record, expectations, scores};
use crate::base::random::seeds_from;
use crate::diagnostic::{Error, Result};
use crate::plan::Plan;

/// Candidates that are tried with the margin at a time. The first that survives wins.
const MARGIN_BATCH: usize = 8;

pub(crate) struct Study {
    /// Of today's settings.
    pub(crate) plan: Plan,
    pub(crate) tuning: Tuning,
    pub(crate) bench: Bench,
    pub(crate) grades: Grades,
    /// Why the first refused candidate was.
    pub(crate) refusal: Option<Error>,
    pub(crate) is_interrupted: bool,
    pub(crate) seeds: Vec<u64>,
    pub(crate) effects: Vec<Effect>,
    pub(crate) baseline: Finalist,
    /// The cheapest that passes, or else the nearest miss.
    pub(crate) leader: Finalist,
    /// The cheapest that also passes with the margin.
    pub(crate) robust: Option<Finalist>,
    /// The leader with one parameter one step away, and that parameter.
    pub(crate) neighbours: Vec<(usize, Point, Option<Grade>)>,
}

/// A setting that is looked at closely.
pub(crate) struct Finalist {
    /// Absent for today's settings.
    pub(crate) point: Option<Point>,
    pub(crate) values: Vec<Json>,
    /// Under the conditions of the search.
    pub(crate) seen: Check,
    /// Of the whole run on the scenario's own seed, as `dryscale run` gives them.
    pub(crate) scores: BTreeMap<String, f64>,
    pub(crate) with_margin: Option<Check>,
    pub(crate) on_unseen_seeds: Option<Check>,
    pub(crate) on_unseen_stretch: Option<Check>,
    pub(crate) patches: Vec<Patch>,
}

pub(crate) struct Check {
    pub(crate) grade: Grade,
    /// The one that failed worst, if any did.
    pub(crate) obstacle: Option<Expectation>,
}

/// The conditions that the search did not see.
struct Trials {
    margin: Option<Conditions>,
    seeds: Option<Conditions>,
    stretch: Option<Conditions>,
}

impl Study {
    pub(crate) fn best(&self) -> Option<&Finalist> {
        Some(&self.leader).filter(|leader| leader.seen.grade.passes())
    }

    /// The one with a margin, or failing that the best.
    pub(crate) fn recommended(&self) -> Option<&Finalist> {
        self.robust.as_ref().or(self.best())
    }

    /// The whole run of a finalist, on the scenario's own seed.
    pub(crate) fn record(&self, finalist: &Finalist) -> Result<Record> {
        let (plan, warnings) = self.bench.documents(finalist.point)?.compile()?;
        Record::of(plan, warnings)
    }
}

impl Tuner<'_> {
    pub(crate) fn conclude(self, grades: Grades) -> Result<Study> {
        let space = &self.bench.space;
        let first_refused = grades.iter().find(|(_, grade)| grade.is_none());
        let refusal =
            first_refused.and_then(|(point, _)| self.bench.grade(Some(*point), &self.seen).err());
        let Some(found) = leader(space, &grades) else {
            return Err(refusal.map_or(
                Error::new("it was stopped before any candidate was tried", "let it run longer"),
                |error| error.within("every candidate is refused"),
            ));
        };
        let trials = self.trials()?;
        let robust = trials.margin.as_ref().and_then(|margin| self.cheapest_with(margin, &grades));
        // Looking for a margin may turn up something cheaper than the search did.
        let (first, _) = robust
            .and_then(|point| Some((point, self.recall(&grades, point)?)))
            .filter(|robust| by_merit(space, robust, &found).is_lt())
            .unwrap_or(found);
        let steps = space.axes().flat_map(|axis| {
            [-1, 1].into_iter().filter_map(move |by| Some((axis, space.moved(first, axis, by)?)))
        });
        let neighbours =
            steps.map(|(axis, point)| (axis, point, self.recall(&grades, point))).collect();
        let points: Vec<Option<Point>> =
            [None, Some(first)].into_iter().chain(robust.map(Some)).collect();
        let mut finalists = self
            .workers
            .map(&points, |point| self.finalist(*point, &trials))
            .into_iter()
            .collect::<Result<Vec<_>>>()?
            .into_iter();
        let mut next = || finalists.next().expect("one for each point");
        Ok(Study {
            baseline: next(),
            leader: next(),
            robust: robust.map(|_| next()),
            neighbours,
            effects: space.axes().map(|axis| effect(space, &grades, axis)).collect(),
            grades,
            refusal,
            is_interrupted: self.progress.is_interrupted(),
            seeds: self.seen.seeds,
            plan: self.plan,
            tuning: self.tuning,
            bench: self.bench,
        })
    }

    /// The grade that the search gave, or else a new one.
    fn recall(&self, grades: &Grades, point: Point) -> Option<Grade> {
        grades.get(&point).copied().unwrap_or_else(|| self.grade(point))
    }

    fn trials(&self) -> Result<Trials> {
        let (seen, tuning) = (&self.seen, &self.tuning);
        let has_margin = tuning.margin > 0.0 && !self.plan.load_signals().is_empty();
        let unseen_seeds = seeds_from(
            self.plan.seed.wrapping_add(tuning.seeds.into()),
            if self.plan.is_random() { tuning.unseen_seeds } else { 0 },
        );
        let unseen_stretch = seen.stretch.as_ref().map(|stretch| stretch.end..self.plan.end);
        Ok(Trials {
            margin: has_margin
                .then(|| {
                    self.bench.conditions(
                        seen.seeds.clone(),
                        1.0 + tuning.margin,
                        seen.stretch.clone(),
                    )
                })
                .transpose()?,
            seeds: (!unseen_seeds.is_empty()).then(|| Conditions::plain(unseen_seeds, None)),
            stretch: unseen_stretch
                .map(|stretch| Conditions::plain(seen.seeds.clone(), Some(stretch))),
        })
    }

    /// The first in order of merit that also passes under `margin`.
    fn cheapest_with(&self, margin: &Conditions, grades: &Grades) -> Option<Point> {
        let space = &self.bench.space;
        let mut passing: Vec<(Point, Grade)> =
            graded(grades).filter(|(_, grade)| grade.passes()).collect();
        passing.sort_by(|a, b| by_merit(space, a, b));
        // A candidate keeps its own objective, and takes its verdict from the margin.
        let grader = |point: Point| {
            let grade = self.recall(grades, point)?;
            let miss = if grade.passes() {
                self.bench.grade(Some(point), margin).ok()?.miss
            } else {
                grade.miss.map(|miss| miss.worse_than_any_margin())
            };
            Some(Grade { miss, ..grade })
        };
        self.progress.stage("Adding the margin", passing.len() as u64);
        let mut ledger = self.ledger(&grader, u64::MAX);
        for batch in passing.chunks(MARGIN_BATCH) {
            let tried = ledger.grade(batch.iter().map(|(point, _)| *point));
            if tried == 0
                || batch.iter().any(|(point, _)| {
                    ledger.grades.get(point).copied().flatten().is_some_and(|grade| grade.passes())
                })
            {
                break;
            }
        }
        // A search stayed near the cliff without a margin, and has to look for the other one.
        if (grades.len() as u64) < space.size && !passing.is_empty() {
            ledger.budget = (ledger.grades.len() + grades.len() / 3) as u64;
            self.progress.stage("Adding the margin", grades.len() as u64 / 3);
            climb::refine(&mut ledger);
        }
        leader(space, &ledger.grades).filter(|(_, grade)| grade.passes()).map(|(point, _)| point)
    }

    fn finalist(&self, point: Option<Point>, trials: &Trials) -> Result<Finalist> {
        let (space, documents) = (&self.bench.space, self.bench.documents(point)?);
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
            with_margin: check(&trials.margin)?,
            on_unseen_seeds: check(&trials.seeds)?,
            on_unseen_stretch: check(&trials.stretch)?,
            patches: self
                .bench
                .documents
                .patches(point.into_iter().flat_map(|point| space.values(point)))?,
        })
    }

    fn check(&self, point: Option<Point>, conditions: &Conditions) -> Result<Check> {
        let grade = self.bench.grade(point, conditions)?;
        let Some(miss) = grade.miss else { return Ok(Check { grade, obstacle: None }) };
        let (mut plan, kept) = self.bench.plan(point, conditions)?;
        plan.seed = miss.seed;
        let all = expectations::check_all(&plan, &History::of(&plan)?);
        let obstacle = all.into_iter().zip(kept).find(|(_, index)| *index == miss.expectation);
        Ok(Check { grade, obstacle: obstacle.map(|(expectation, _)| expectation) })
    }
}
