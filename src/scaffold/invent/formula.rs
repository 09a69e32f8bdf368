//! Finding values of the triggers for which a formula asks for a given count.

use crate::control::keda::Modifiers;

/// A trigger's value at the peak.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Level {
    pub(super) value: f64,
    /// Whether the value rises and falls with the load, or is constant.
    pub(super) follows_load: bool,
}

/// Multiplies the triggers' `usual` values until the result is `goal`: all together, or else one
/// alone, as a ratio needs. A trigger whose usual value is 0 stays there.
pub(super) fn solve(modifiers: &Modifiers, usual: &[f64], goal: f64) -> Option<Vec<Level>> {
    choices(usual).find_map(|only| {
        let reaches = |factor| {
            result(modifiers, &levels(usual, only, factor)).is_some_and(|result| result >= goal)
        };
        first_factor(reaches).map(|factor| levels(usual, only, factor))
    })
}

/// The highest result among the values that [`solve`] tries.
pub(super) fn highest(modifiers: &Modifiers, usual: &[f64]) -> Option<f64> {
    let tried = choices(usual).flat_map(|only| factors().map(move |factor| (only, factor)));
    let results =
        tried.filter_map(|(only, factor)| result(modifiers, &levels(usual, only, factor)));
    results.reduce(f64::max)
}

/// The triggers that may follow the load: all, and then each alone.
fn choices(usual: &[f64]) -> impl Iterator<Item = Option<usize>> {
    std::iter::once(None).chain((0..usual.len()).map(Some))
}

fn levels(usual: &[f64], only: Option<usize>, factor: f64) -> Vec<Level> {
    let level = |(index, usual): (usize, &f64)| {
        let follows_load = only.is_none_or(|only| only == index);
        Level { value: if follows_load { usual * factor } else { *usual }, follows_load }
    };
    usual.iter().enumerate().map(level).collect()
}

fn factors() -> impl Iterator<Item = f64> {
    const SMALLEST: f64 = 1e-6;
    const DOUBLINGS: usize = 64;
    std::iter::successors(Some(SMALLEST), |factor| Some(factor * 2.0)).take(DOUBLINGS)
}

fn result(modifiers: &Modifiers, levels: &[Level]) -> Option<f64> {
    match &modifiers.formula {
        Some(formula) => formula.evaluate(|index| Some(levels[index].value)).ok()?,
        None => Some(levels.iter().map(|level| level.value).sum()),
    }
}

/// The least factor for which `reaches` is true, found by doubling and then by bisection.
fn first_factor(reaches: impl Fn(f64) -> bool) -> Option<f64> {
    const HALVINGS: usize = 40;
    let mut low = factors().find(|factor| !reaches(*factor) && reaches(factor * 2.0))?;
    let mut high = low * 2.0;
    for _ in 0..HALVINGS {
        let middle = f64::midpoint(low, high);
        *(if reaches(middle) { &mut high } else { &mut low }) = middle;
    }
    Some(high)
}
