//! Each parameter's effect, and the trade-off, as seen in the candidates that were tried.

use std::collections::BTreeMap;

use super::evaluate::Evaluation;
use super::results::{Evaluations, by_merit, evaluated};
use super::space::{Point, Space};

/// The effect of one parameter, with all the others held fixed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Effect {
    /// No two candidates differed in this parameter alone.
    Unknown,
    None,
    /// The most that the parameter moved the objective.
    Spread(f64),
}

pub(super) fn effect(space: &Space, evaluations: &Evaluations, axis: usize) -> Effect {
    let mut firsts: BTreeMap<Point, Evaluation> = BTreeMap::new();
    let mut effect = Effect::Unknown;
    for (point, evaluation) in evaluated(evaluations) {
        let Some(first) = firsts.get(&space.with(point, axis, 0)) else {
            firsts.insert(space.with(point, axis, 0), evaluation);
            continue;
        };
        let spread = (first.objective - evaluation.objective).abs();
        effect = match effect {
            Effect::Spread(widest) => Effect::Spread(widest.max(spread)),
            _ if *first == evaluation => Effect::None,
            _ => Effect::Spread(spread),
        };
    }
    effect
}

/// The best candidate in each of the groups that `group_of` sorts them into.
pub(crate) fn leaders<K: Ord>(
    space: &Space,
    evaluations: &Evaluations,
    group_of: impl Fn(Point) -> K,
) -> BTreeMap<K, (Point, Evaluation)> {
    let mut leaders = BTreeMap::new();
    for candidate in evaluated(evaluations) {
        let leader = leaders.entry(group_of(candidate.0)).or_insert(candidate);
        if by_merit(space, &candidate, leader).is_lt() {
            *leader = candidate;
        }
    }
    leaders
}

/// The candidates that no other beats on both the objective and the trade-off, cheapest first.
pub(crate) fn pareto_front(evaluations: &Evaluations) -> Vec<(Point, Evaluation)> {
    let mut all: Vec<(Point, Evaluation)> = evaluated(evaluations).collect();
    all.sort_by(|(_, a), (_, b)| {
        a.objective.total_cmp(&b.objective).then(a.tradeoff.total_cmp(&b.tradeoff))
    });
    all.dedup_by(|(_, dearer), (_, kept)| dearer.tradeoff >= kept.tradeoff);
    all
}
