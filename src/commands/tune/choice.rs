//! Choosing the setting to recommend: of the safe ones that cost hardly more than the cheapest safe
//! one, the nearest to today's.
//!
//! The checks take many runs, so only a candidate that could still be chosen gets them, and they
//! stop at its first failure.

use super::checks::{Check, Stress, Verdict};
use super::config::Parameter;
use super::evaluate::Evaluation;
use super::results::{Evaluations, Results, by_merit, evaluated, leader};
use super::space::{Point, Setting, Space};
use super::{Tuner, climb};

/// The share of the cost that is too small to be worth a larger change.
pub(crate) const NEGLIGIBLE: f64 = 0.01;
/// The step between the ranks of two failures at successive checks, which is above any one's size.
const RANK: f64 = 10.0;

pub(super) struct Choice {
    /// The safe candidate to recommend, or else the one that came nearest to being safe.
    pub(super) setting: Setting,
    /// The cheapest safe candidate, with its evaluation.
    pub(super) cheapest_safe: Option<(Point, Evaluation)>,
}

impl Tuner<'_> {
    /// Chooses, or gives `None` if no candidate passes or the tuning was interrupted first.
    ///
    /// A deferred check that the choice fails is deferred no longer, and the choice is made again.
    pub(super) fn choose(&self, checks: &mut [Check], evaluations: &Evaluations) -> Option<Choice> {
        loop {
            let choice = self.choose_once(checks, evaluations)?;
            let fails = |check: &Check| {
                check.is_deferred
                    && choice.cheapest_safe.is_some()
                    && !self.verdict_on(choice.setting, check).is_some_and(Verdict::is_safe)
            };
            match self.workers.map(checks, fails).iter().position(|has_failed| *has_failed) {
                Some(index) => checks[index].is_deferred = false,
                None => return Some(choice),
            }
        }
    }

    fn choose_once(&self, checks: &[Check], evaluations: &Evaluations) -> Option<Choice> {
        let space = &self.evaluator.space;
        let is_partial = (evaluations.len() as u64) < space.size;
        let extra = self.effort.extra(evaluations.len() as u64);
        let mut passing = Vec::from_iter(evaluated(evaluations).filter(|(_, each)| each.passes()));
        passing.sort_by(|a, b| by_merit(space, a, b));

        self.progress.begin_phase("Checking safety", passing.len() as u64);
        let check = |point| self.checked(checks, evaluations, point, f64::INFINITY);
        let mut results = self.results(&check, u64::MAX);
        try_until_safe(&mut results, &passing, self.effort.batch(is_partial));

        // A partial search explored the edge of passing, and the edge of safety lies elsewhere.
        let ceiling = ceiling_of(space, &results.evaluations);
        let check = |point| self.checked(checks, evaluations, point, ceiling);
        let mut results = Results { evaluate: &check, ..results };
        if is_partial && !passing.is_empty() {
            self.progress.begin_phase("Searching for a safe setting", extra);
            results.budget = results.evaluations.len() as u64 + extra;
            climb::refine(&mut results);
        }

        let ceiling = ceiling_of(space, &results.evaluations);
        if ceiling.is_infinite() {
            let (point, _) = leader(space, &results.evaluations)?;
            return Some(Choice { setting: point.into(), cheapest_safe: None });
        }
        let check = |point| self.checked(checks, evaluations, point, ceiling);
        let mut results = Results { evaluate: &check, budget: u64::MAX, ..results };
        passing.retain(|(_, evaluation)| evaluation.objective <= ceiling);
        passing.sort_by(|a, b| space.distance(a.0).total_cmp(&space.distance(b.0)));
        self.progress.begin_phase("Keeping near today's settings", passing.len() as u64);
        try_until_safe(&mut results, &passing, self.effort.batch(is_partial));
        results.budget = results.evaluations.len() as u64 + if is_partial { extra } else { 0 };
        loop {
            let point = nearest_safe(space, &results.evaluations)?;
            if results.try_points(climb::nearer_to_today(space, point)) == 0 {
                let ceiling = ceiling_of(space, &results.evaluations);
                let setting = self.keeping_today(checks, point, ceiling);
                return Some(Choice {
                    setting,
                    cheapest_safe: leader(space, &results.evaluations),
                });
            }
        }
    }

    /// Puts back each of today's values that an automatic range lacks, if that is safe and within
    /// the `ceiling`. The ranges themselves stay as they are, since stored shards rest on them.
    fn keeping_today(&self, checks: &[Check], point: Point, ceiling: f64) -> Setting {
        let space = &self.evaluator.space;
        let is_lacking = |axis: &usize| {
            let Parameter { today, values, .. } = &space.parameters[*axis];
            self.tuning.is_automatic && !today.is_null() && !values.contains(today)
        };
        space.axes().filter(is_lacking).fold(point.into(), |so_far: Setting, axis| {
            let nearer = so_far.keeping(axis);
            let checked =
                self.evaluate(nearer).and_then(|own| self.judged(checks, nearer, own, ceiling));
            if checked.is_some_and(|it| it.passes()) { nearer } else { so_far }
        })
    }

    fn checked(
        &self,
        checks: &[Check],
        evaluations: &Evaluations,
        point: Point,
        ceiling: f64,
    ) -> Option<Evaluation> {
        self.judged(checks, point.into(), self.recall(evaluations, point)?, ceiling)
    }

    /// A setting's own evaluation, but passing only if it is safe and within the `ceiling`. A
    /// failure ranks by the number of checks that are left, which leads a search towards safety.
    fn judged(
        &self,
        checks: &[Check],
        setting: Setting,
        evaluation: Evaluation,
        ceiling: f64,
    ) -> Option<Evaluation> {
        let failing =
            |left: usize, size: f64| Some(evaluation.failing_by(RANK * left as f64 + size));
        if let Some(miss) = evaluation.miss {
            return failing(checks.len() + 1, miss.by);
        }
        if evaluation.objective > ceiling {
            return failing(checks.len() + 1, RANK);
        }
        let guards = &self.evaluator.guards;
        for (index, check) in checks.iter().enumerate() {
            let is_known = matches!(check.stress, Stress::None) && guards.is_empty();
            if check.stress.is_for_choosing() && !is_known && !check.is_deferred {
                let verdict = self.verdict_on(setting, check)?;
                if !verdict.is_safe() {
                    return failing(checks.len() - index, verdict.size());
                }
            }
        }
        Some(evaluation)
    }

    /// Runs a setting under one check, or gives `None` if it is refused there.
    fn verdict_on(&self, setting: Setting, check: &Check) -> Option<Verdict> {
        let runs = self.evaluator.runs(Some(setting), &check.conditions).ok()?;
        Some(self.verdict(Some(setting), check, &runs))
    }
}

fn try_until_safe(results: &mut Results, candidates: &[(Point, Evaluation)], at_once: usize) {
    for batch in candidates.chunks(at_once) {
        results.try_points(batch.iter().map(|(point, _)| *point));
        let mut outcomes = batch.iter().filter_map(|(point, _)| *results.evaluations.get(point)?);
        if results.is_spent() || outcomes.any(|evaluation| evaluation.passes()) {
            break;
        }
    }
}

/// The most that a recommended setting may cost, given the candidates that were checked.
fn ceiling_of(space: &Space, checked: &Evaluations) -> f64 {
    let cheapest = leader(space, checked).filter(|(_, evaluation)| evaluation.passes());
    cheapest.map_or(f64::INFINITY, |(_, cheapest)| cheapest.objective * (1.0 + NEGLIGIBLE))
}

fn nearest_safe(space: &Space, checked: &Evaluations) -> Option<Point> {
    let ceiling = ceiling_of(space, checked);
    let cheap = evaluated(checked).filter(|(_, each)| each.passes() && each.objective <= ceiling);
    let nearest = cheap.min_by(|a, b| {
        space.distance(a.0).total_cmp(&space.distance(b.0)).then_with(|| by_merit(space, a, b))
    });
    nearest.map(|(point, _)| point)
}
