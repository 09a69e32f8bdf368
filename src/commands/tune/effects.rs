//! What the candidates that were tried say about each parameter, and about the trade-off.

use std::collections::BTreeMap;

use super::evaluate::Grade;
use super::results::{Grades, by_merit, graded};
use super::space::{Point, Space};

/// What a parameter did with all the others held.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Effect {
    /// No two candidates differed in it alone.
    Unknown,
    None,
    /// The most that it moved the objective.
    Spread(f64),
}

pub(super) fn effect(space: &Space, grades: &Grades, axis: usize) -> Effect {
    let mut firsts: BTreeMap<Point, Grade> = BTreeMap::new();
    let mut effect = Effect::Unknown;
    for (point, grade) in graded(grades) {
        let Some(first) = firsts.get(&space.with(point, axis, 0)) else {
            firsts.insert(space.with(point, axis, 0), grade);
            continue;
        };
        let spread = (first.objective - grade.objective).abs();
        effect = match effect {
            Effect::Spread(widest) => Effect::Spread(widest.max(spread)),
            _ if *first == grade => Effect::None,
            _ => Effect::Spread(spread),
        };
    }
    effect
}

/// The best candidate in each of the groups that `group_of` sorts them into.
pub(crate) fn leaders<K: Ord>(
    space: &Space,
    grades: &Grades,
    group_of: impl Fn(Point) -> K,
) -> BTreeMap<K, (Point, Grade)> {
    let mut leaders = BTreeMap::new();
    for candidate in graded(grades) {
        let leader = leaders.entry(group_of(candidate.0)).or_insert(candidate);
        if by_merit(space, &candidate, leader).is_lt() {
            *leader = candidate;
        }
    }
    leaders
}

/// The candidates that no other beats in both the objective and its price, cheapest first.
pub(crate) fn pareto_front(grades: &Grades) -> Vec<(Point, Grade)> {
    let mut all: Vec<(Point, Grade)> = graded(grades).collect();
    all.sort_by(|(_, a), (_, b)| {
        a.objective.total_cmp(&b.objective).then(a.price.total_cmp(&b.price))
    });
    all.dedup_by(|(_, dearer), (_, kept)| dearer.price >= kept.price);
    all
}
