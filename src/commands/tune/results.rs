//! The candidates that were tried under one set of conditions, and their order of merit.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use super::evaluate::Grade;
use super::space::{Point, Space};
use crate::batch::{Progress, Workers};

/// Gives a candidate's grade, or `None` if it is refused.
pub(super) type Grader<'a> = &'a (dyn Fn(Point) -> Option<Grade> + Sync);

pub(crate) type Grades = BTreeMap<Point, Option<Grade>>;

pub(super) struct Ledger<'a> {
    pub(super) space: &'a Space,
    pub(super) grader: Grader<'a>,
    pub(super) workers: &'a Workers,
    pub(super) progress: &'a Progress,
    pub(super) grades: Grades,
    /// The most that it may hold.
    pub(super) budget: u64,
}

impl Ledger<'_> {
    pub(super) fn is_spent(&self) -> bool {
        self.grades.len() as u64 >= self.budget || self.progress.is_interrupted()
    }

    /// Grades those that are new, as far as the budget goes. Returns how many that were.
    pub(super) fn grade(&mut self, points: impl IntoIterator<Item = Point>) -> usize {
        /// Large enough to keep all threads busy, and small enough to take no memory.
        const BATCH: usize = 4_096;
        let (mut points, before) = (points.into_iter().peekable(), self.grades.len());
        while !self.is_spent() && points.peek().is_some() {
            let room = (self.budget - self.grades.len() as u64).min(BATCH as u64) as usize;
            let mut batch: Vec<Point> = points
                .by_ref()
                .filter(|point| !self.grades.contains_key(point))
                .take(room)
                .collect();
            batch.sort_unstable();
            batch.dedup();
            let grades = self.workers.map(&batch, |point| {
                let grade = (!self.progress.is_interrupted()).then(|| (self.grader)(*point));
                self.progress.step();
                grade
            });
            self.grades.extend(
                batch.into_iter().zip(grades).filter_map(|(point, grade)| Some((point, grade?))),
            );
        }
        self.grades.len() - before
    }
}

pub(crate) fn graded(grades: &Grades) -> impl Iterator<Item = (Point, Grade)> {
    grades.iter().filter_map(|(point, grade)| Some((*point, (*grade)?)))
}

/// Passing first, then cheap, then near today's settings. Among failures, the nearest miss first.
pub(super) fn by_merit(space: &Space, a: &(Point, Grade), b: &(Point, Grade)) -> Ordering {
    let miss = |grade: &Grade| grade.miss.map_or(-1.0, |miss| miss.by);
    // Without their last bits, sums that differ only by rounding are equal.
    let objective =
        |grade: &Grade| f64::from_bits(grade.objective.to_bits().wrapping_add(1 << 11) & !0xfff);
    miss(&a.1)
        .total_cmp(&miss(&b.1))
        .then(objective(&a.1).total_cmp(&objective(&b.1)))
        .then_with(|| space.distance(a.0).total_cmp(&space.distance(b.0)))
        .then(a.0.cmp(&b.0))
}

pub(super) fn leader(space: &Space, grades: &Grades) -> Option<(Point, Grade)> {
    graded(grades).min_by(|a, b| by_merit(space, a, b))
}
