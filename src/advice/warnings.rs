//! The trial of a warning's fix. Only the alternatives that work are left in its words.

use std::collections::BTreeSet;

use super::outcome::{Outcome, are_alike};
use super::reruns::{NO_RERUNS, Reruns, ways};
use super::{effect, owners};
use crate::base::WorkloadId;
use crate::diagnostic::warning::fix::Alternative;
use crate::diagnostic::{Fix, Tried, Warning, WarningKind};
use crate::scenario::Assignment;

/// The share of an incident that a fix may leave, and count though its warning stays.
const HELPED: f64 = 0.5;
const NO_SETTING: &str = "it takes more than a setting, or a value that only you know";

/// How well a way to follow a fix works. The best sorts last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Success {
    None,
    /// The warning stays, but the harm shrinks.
    Relief,
    Cure,
}

/// The warning with what came of following its fix.
pub(super) fn try_fix(reruns: &mut Reruns, warning: &Warning) -> Warning {
    if !has_edits(warning) || reruns.is_spent() {
        return untried(warning);
    }
    let (denied, workload) = (reruns.denied, owners::workload_of(&reruns.record.plan, warning));
    let peaks = reruns.peaks(workload);
    let (mut worked, mut failed, mut others) = (Vec::new(), Vec::new(), Vec::new());
    let mut seen = BTreeSet::new();
    for alternative in &warning.fix.alternatives {
        let ways = ways(reruns.documents, &alternative.edits, warning.object.as_deref(), &peaks);
        match best_way(reruns, warning, workload, ways) {
            Some((_, tried)) if !seen.insert(tried.flags.clone()) => {}
            Some((Success::None, tried)) => failed.push(tried),
            Some((_, tried)) => worked.push((alternative.clone(), tried)),
            None => others.push(alternative.clone()),
        }
    }
    if !worked.is_empty() {
        let (alternatives, tried): (Vec<Alternative>, _) = worked.into_iter().unzip();
        return warning.advising(Fix::from_iter(alternatives).words().to_owned(), tried);
    }
    if !failed.is_empty() {
        // Another value for a setting that was just found not to work is no advice.
        others.retain(|alternative| alternative.edits.is_empty());
    }
    let why = if reruns.denied > denied { NO_RERUNS } else { NO_SETTING };
    let words = match others.is_empty() {
        true => "none; the usual one was tried, and does not work here".to_owned(),
        false => marked(&Fix::from_iter(others), why),
    };
    warning.advising(words, failed)
}

pub(super) fn has_edits(warning: &Warning) -> bool {
    warning.fix.alternatives.iter().any(|each| !each.edits.is_empty())
}

/// The warning with the reason why its fix was not tried.
pub(super) fn untried(warning: &Warning) -> Warning {
    let why = match (has_edits(warning), &warning.object) {
        (true, _) => NO_RERUNS,
        (false, Some(_)) => NO_SETTING,
        // It is about the scenario's own text, and claims nothing about a cluster.
        (false, None) => return warning.clone(),
    };
    warning.advising(marked(&warning.fix, why), Vec::new())
}

fn marked(fix: &Fix, why: &str) -> String {
    format!("{} (not tried: {why})", fix.words())
}

/// The trial of the mildest among the most successful ways, or `None` if none could be run.
fn best_way(
    reruns: &mut Reruns,
    warning: &Warning,
    workload: Option<WorkloadId>,
    ways: Vec<Vec<Assignment>>,
) -> Option<(Success, Tried)> {
    let (today, mut best) = (reruns.today.clone(), None);
    for way in ways {
        let Some(outcome) = reruns.with(&way) else { continue };
        let is_gone = outcome.count_like(warning) < today.count_like(warning);
        let success = match is_gone {
            _ if does_harm(&outcome, &today, warning) => Success::None,
            _ if follows_a_false_metric(reruns, &outcome, warning) => Success::None,
            true => Success::Cure,
            false if relieves(&outcome, &today, workload) => Success::Relief,
            false => Success::None,
        };
        if best.as_ref().is_none_or(|(so_far, _)| success > *so_far) {
            let result = match (success, is_gone) {
                (Success::Cure, _) => "The warning goes.",
                (Success::Relief, _) => "The warning stays, but the harm shrinks.",
                (Success::None, true) => "The warning goes, but that does more harm than good.",
                (Success::None, false) => "The warning stays.",
            };
            best = Some((success, effect::tried(&way, result, &today, &outcome)));
        }
        if success == Success::Cure {
            break;
        }
    }
    best
}

fn does_harm(outcome: &Outcome, today: &Outcome, warning: &Warning) -> bool {
    // A misspelt key has the value that its author meant, so that is shown whatever it does.
    outcome.drops_more_than(today) && warning.kind != WarningKind::UnknownField
        || outcome.stalls_more_than(today)
        || outcome.warnings_beyond(today).any(|new| new.severity > warning.severity)
}

/// Whether a ceiling that only a fault reached was raised to no one's gain, as after a false spike.
fn follows_a_false_metric(reruns: &Reruns, outcome: &Outcome, warning: &Warning) -> bool {
    let is_like = |other: &Warning| are_alike(other, warning);
    let (before, after) = (reruns.today.total, outcome.total);
    warning.kind == WarningKind::AtCeiling
        && reruns.healthy.as_ref().is_some_and(|healthy| !healthy.warnings.iter().any(is_like))
        && !reruns.today.drops_more_than(outcome)
        && after.longest_wait >= before.longest_wait
}

/// Whether the workload's worst incident shrinks.
fn relieves(outcome: &Outcome, today: &Outcome, workload: Option<WorkloadId>) -> bool {
    let worst = today.incidents.iter().find(|incident| Some(incident.workload) == workload);
    worst.is_some_and(|incident| incident.share_left_in(&outcome.incidents) <= HELPED)
}
