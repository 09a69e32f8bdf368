//! The candidates that were tried under one set of conditions, and their order of merit.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use super::evaluate::Evaluation;
use super::space::{Point, Space};
use crate::batch::{Progress, Workers};

/// A function that evaluates a candidate, or gives `None` if it is refused.
pub(super) type Evaluate<'a> = &'a (dyn Fn(Point) -> Option<Evaluation> + Sync);

/// The evaluation of each candidate that was tried, or `None` where it was refused.
pub(crate) type Evaluations = BTreeMap<Point, Option<Evaluation>>;

pub(super) struct Results<'a> {
    pub(super) space: &'a Space,
    pub(super) evaluate: Evaluate<'a>,
    pub(super) workers: &'a Workers,
    pub(super) progress: &'a Progress,
    pub(super) evaluations: Evaluations,
    /// The most candidates that may be tried.
    pub(super) budget: u64,
}

impl Results<'_> {
    pub(super) fn is_spent(&self) -> bool {
        self.evaluations.len() as u64 >= self.budget || self.progress.is_interrupted()
    }

    /// Evaluates the points that are new, as far as the budget allows, and returns their number.
    pub(super) fn try_points(&mut self, points: impl IntoIterator<Item = Point>) -> usize {
        /// The batch size: enough to keep all threads busy, yet little memory.
        const BATCH: usize = 4_096;
        let (mut points, before) = (points.into_iter().peekable(), self.evaluations.len());
        while !self.is_spent() && points.peek().is_some() {
            let room = (self.budget - self.evaluations.len() as u64).min(BATCH as u64) as usize;
            let new = points.by_ref().filter(|point| !self.evaluations.contains_key(point));
            let mut batch: Vec<Point> = new.take(room).collect();
            batch.sort_unstable();
            batch.dedup();
            let evaluations = self.workers.map(&batch, |point| {
                let evaluation = (!self.progress.is_interrupted()).then(|| (self.evaluate)(*point));
                self.progress.step();
                evaluation
            });
            let tried = batch.into_iter().zip(evaluations);
            self.evaluations.extend(tried.filter_map(|(point, result)| Some((point, result?))));
        }
        self.evaluations.len() - before
    }
}

pub(crate) fn evaluated(evaluations: &Evaluations) -> impl Iterator<Item = (Point, Evaluation)> {
    evaluations.iter().filter_map(|(point, evaluation)| Some((*point, (*evaluation)?)))
}

/// Orders passing candidates first, then the cheaper, then the nearer to today's settings. Among
/// failures, the nearest miss comes first.
pub(super) fn by_merit(
    space: &Space,
    a: &(Point, Evaluation),
    b: &(Point, Evaluation),
) -> Ordering {
    let miss = |evaluation: &Evaluation| evaluation.miss.map_or(-1.0, |miss| miss.by);
    // Without their last bits, sums that differ only by rounding are equal.
    let objective = |evaluation: &Evaluation| {
        f64::from_bits(evaluation.objective.to_bits().wrapping_add(1 << 11) & !0xfff)
    };
    miss(&a.1)
        .total_cmp(&miss(&b.1))
        .then(objective(&a.1).total_cmp(&objective(&b.1)))
        .then_with(|| space.distance(a.0).total_cmp(&space.distance(b.0)))
        .then(a.0.cmp(&b.0))
}

pub(super) fn leader(space: &Space, evaluations: &Evaluations) -> Option<(Point, Evaluation)> {
    evaluated(evaluations).min_by(|a, b| by_merit(space, a, b))
}
