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
    let mut choices = std::iter::once(None).chain((0..usual.len()).map(Some));
    choices.find_map(|only: Option<usize>| {
        let levels = |factor: f64| -> Vec<Level> {
            let level = |(index, usual): (usize, &f64)| {
                let follows_load = only.is_none_or(|only| only == index);
                Level { value: if follows_load { usual * factor } else { *usual }, follows_load }
            };
            usual.iter().enumerate().map(level).collect()
        };
        let reaches =
            |factor| result(modifiers, &levels(factor)).is_some_and(|result| result >= goal);
        first_factor(reaches).map(levels)
    })
}

fn result(modifiers: &Modifiers, levels: &[Level]) -> Option<f64> {
    match &modifiers.formula {
        Some(formula) => formula.evaluate(|index| Some(levels[index].value)).ok()?,
        None => Some(levels.iter().map(|level| level.value).sum()),
    }
}

/// The least factor for which `reaches` is true, found by doubling and then by bisection.
fn first_factor(reaches: impl Fn(f64) -> bool) -> Option<f64> {
    const SMALLEST: f64 = 1e-6;
    const DOUBLINGS: usize = 64;
    const HALVINGS: usize = 40;
    let factors = std::iter::successors(Some(SMALLEST), |factor| Some(factor * 2.0));
    let mut low =
        factors.take(DOUBLINGS).find(|factor| !reaches(*factor) && reaches(factor * 2.0))?;
    let mut high = low * 2.0;
    for _ in 0..HALVINGS {
        let middle = f64::midpoint(low, high);
        *(if reaches(middle) { &mut high } else { &mut low }) = middle;
    }
    Some(high)
}
