//! The changes that a comparison's scores do not cover.

use super::budget::are_equal;
use super::versions::Difference;
use crate::batch::{CompiledScenario, SeedRun, Seeds, Workers};
use crate::diagnostic::Result;
use crate::plan::Plan;
use crate::scenario::SettingChange;

/// The most runs that are spent on finding settings with no effect.
const RERUNS: usize = 100;

/// The scores of hours that changed and have no price, while something else has one. The cost then
/// looks whole, and is not.
pub(super) fn unpriced(plan: &Plan, scores: &[Difference]) -> Vec<String> {
    let is_priced = |group| plan.groups[group].has_price();
    let workloads = plan.workloads.values();
    let pods = workloads
        .filter(|it| it.price_per_hour.is_none() && !it.groups.iter().copied().any(is_priced));
    let has_priced_pods = |group| {
        plan.workloads.values().any(|it| it.groups.contains(&group) && it.price_per_hour.is_some())
    };
    let nodes = plan.groups.iter().filter(|(id, _)| !is_priced(*id) && !has_priced_pods(*id));
    let names = (pods.map(|workload| format!("{}.podHours", workload.name)))
        .chain(nodes.map(|(_, group)| format!("{}.nodeHours", group.name)));
    let has_changed = |name: &String| scores.iter().any(|it| it.name == *name && !it.is_same);
    names.filter(|_| plan.has_prices()).filter(has_changed).collect()
}

/// For each change, whether the head scores the same with it undone, as it does for a fallback
/// that no fault starts. `runs` are the head's own.
pub(super) fn idle(
    changes: &[SettingChange],
    head: &CompiledScenario,
    (runs, seeds): (&[SeedRun], Seeds),
    workers: &Workers,
) -> Vec<bool> {
    let scores_the_same = |change: &SettingChange| -> Result<bool> {
        let Some(undoing) = &change.undoing else { return Ok(false) };
        let undone = CompiledScenario::new(head.documents.with(std::slice::from_ref(undoing))?)?;
        let are_alike = |(one, other): (&SeedRun, &SeedRun)| {
            one.scores.keys().eq(other.scores.keys())
                && one.scores.values().zip(other.scores.values()).all(|(a, b)| are_equal(*a, *b))
        };
        Ok(undone.run_seeds(seeds, workers)?.iter().zip(runs).all(are_alike))
    };
    let undoable = changes.iter().filter(|change| change.undoing.is_some()).count();
    let is_affordable = undoable * runs.len() <= RERUNS;
    // A setting that can't be undone alone, such as a minimum below a new maximum, is not idle.
    workers.map(changes, |change| is_affordable && scores_the_same(change).unwrap_or(false))
}
