//! Trying a finding's fix on a copy of its object, so that only advice that works is printed.

use super::Lint;
use crate::control::keda::Version;
use crate::diagnostic::warning::fix::{Alternative, KEDA_VERSION};
use crate::diagnostic::{NewValue, Warning, WarningKind, abridged};
use crate::manifest::{Autoscaler, Collection, Object};
use crate::plan::Controllers;
use crate::scenario::{Assignment, Documents};

/// The most new findings in a row whose fixes are added to the one that is tried.
const MOST_FOLLOW_UPS: usize = 3;
/// The most ways that are tried to fix one such finding.
const WAYS_TO_FOLLOW_UP: usize = 5;

/// One autoscaler with its workload, or one node group or rule, and what `lint` finds in them.
pub(super) struct Bench {
    documents: Documents,
    findings: Vec<Warning>,
    /// The count that stands for the peak, which no manifest shows: the maximum.
    peak: u32,
}

/// Edits that remove a finding.
struct Cure {
    assignments: Vec<Assignment>,
    /// The id of a new finding that is no more severe, and that no setting removes.
    leaves: Option<&'static str>,
}

/// What came of one alternative.
enum Outcome {
    /// It is no change of a setting, or one that is not meant to remove the finding.
    Untried,
    Works(Cure),
    /// It leaves the finding, or raises the one with this id.
    Fails(Option<&'static str>),
}

impl Bench {
    pub(super) fn new(objects: Vec<Object>, keda: Version) -> Self {
        let controllers = Controllers { keda, ..Controllers::default() };
        let autoscaler = objects.iter().find(|object| object.is_autoscaler());
        let read = autoscaler.map(|object| Autoscaler::read(object, &controllers, &mut Vec::new()));
        let peak = read.and_then(Result::ok).map_or(1, |autoscaler| autoscaler.max);
        let scenario = format!("controllers: {{keda: {{version: '{keda}'}}}}");
        let mut documents = Documents::from_yaml(&scenario).expect("that is a scenario");
        documents.objects = objects;
        Self { findings: findings_in(&documents), documents, peak }
    }

    /// Rewrites the fix to what was found to work, and returns the edits of the best alternative.
    pub(super) fn prove(&self, warning: &mut Warning) -> Vec<Assignment> {
        let alternatives = warning.fix.alternatives.iter();
        let outcomes: Vec<_> =
            alternatives.map(|each| (each.clone(), self.outcome(warning, each))).collect();
        let best = outcomes.iter().find_map(|(_, outcome)| match outcome {
            Outcome::Works(cure) => Some(cure.assignments.clone()),
            Outcome::Untried | Outcome::Fails(_) => None,
        });
        let reworded = |(mut alternative, outcome): (Alternative, Outcome)| {
            alternative.words = match outcome {
                Outcome::Untried => alternative.words,
                Outcome::Works(cure) => cure.words(&alternative),
                Outcome::Fails(_) if best.is_some() => return None,
                Outcome::Fails(None) => {
                    format!("{} (no value that was tried is enough)", alternative.words)
                }
                Outcome::Fails(Some(id)) => {
                    format!("{} (that alone raises `{id}`)", alternative.words)
                }
            };
            Some(alternative)
        };
        let is_relief_only = warning.fix.alternatives.iter().all(|each| each.is_relief);
        warning.fix = outcomes.into_iter().filter_map(reworded).collect();
        if let Some(last) = warning.fix.alternatives.last_mut().filter(|_| is_relief_only) {
            last.words += ". No setting removes this finding, so silence it then";
            warning.fix = warning.fix.alternatives.drain(..).collect();
        }
        best.unwrap_or_default()
    }

    fn outcome(&self, warning: &Warning, alternative: &Alternative) -> Outcome {
        let mut outcome = Outcome::Untried;
        for way in self.ways(&self.documents, warning, alternative) {
            // No path leads into an annotation, or to a key with a bracket in it.
            if self.documents.with(&way).is_ok() {
                match self.cure(warning, way, MOST_FOLLOW_UPS) {
                    Ok(cure) => return Outcome::Works(cure),
                    Err(raised) => outcome = Outcome::Fails(raised),
                }
            }
        }
        outcome
    }

    fn ways(
        &self,
        documents: &Documents,
        warning: &Warning,
        alternative: &Alternative,
    ) -> Vec<Vec<Assignment>> {
        if alternative.is_relief {
            return Vec::new();
        }
        documents.ways_to_make(&alternative.edits, warning.object.as_deref(), self.peak)
    }

    /// Makes the edits, and then those that their new findings call for. The error is the id of a
    /// new finding that can't be got rid of, or `None` if `warning` is still there.
    fn cure(
        &self,
        warning: &Warning,
        assignments: Vec<Assignment>,
        follow_ups: usize,
    ) -> Result<Cure, Option<&'static str>> {
        let edited = self.documents.with(&assignments).map_err(|_| None)?;
        let after = findings_in(&edited);
        // An edit moves a finding's location, so findings are told apart only by counting them.
        let surplus = |like: &Warning| {
            let is_like =
                |each: &&Warning| each.kind == like.kind && each.severity >= like.severity;
            after.iter().filter(is_like).count().cmp(&self.findings.iter().filter(is_like).count())
        };
        let new: Vec<&Warning> = after.iter().filter(|each| surplus(each).is_gt()).collect();
        let worst = new.iter().max_by_key(|each| each.severity);
        let worst_id = worst.map(|worst| worst.kind.id());
        if surplus(warning).is_ge() {
            return Err(None);
        }
        let ways_to_fix = |new: &&Warning| -> Vec<_> {
            new.fix.alternatives.iter().flat_map(|each| self.ways(&edited, new, each)).collect()
        };
        let Some(ways) = new.iter().map(ways_to_fix).find(|ways| !ways.is_empty()) else {
            let is_worse = worst.is_some_and(|worst| {
                worst.severity > warning.severity || worst.kind == WarningKind::Invalid
            });
            return if is_worse {
                Err(worst_id)
            } else {
                Ok(Cure { assignments, leaves: worst_id })
            };
        };
        let left = follow_ups.checked_sub(1).ok_or(worst_id)?;
        let mut extended =
            ways.into_iter().take(WAYS_TO_FOLLOW_UP).map(|way| [assignments.clone(), way].concat());
        extended.find_map(|all| self.cure(warning, all, left).ok()).ok_or(worst_id)
    }
}

fn findings_in(documents: &Documents) -> Vec<Warning> {
    let keda = documents.value_at(KEDA_VERSION).and_then(Version::parse).unwrap_or(Version::LATEST);
    let objects = Collection { objects: documents.objects.clone(), refused: Vec::new() };
    Lint::untried(&objects, keda).0.findings.into_iter().map(|finding| finding.warning).collect()
}

impl Cure {
    /// The alternative's words, with the values that were tried and what else had to change.
    fn words(&self, alternative: &Alternative) -> String {
        let (own, added) = self.assignments.split_at(alternative.edits.len());
        let chosen = alternative.edits.iter().zip(own);
        let chosen = chosen
            .filter(|(edit, _)| !matches!(edit.value, NewValue::Exactly(_) | NewValue::Removed));
        let chosen: Vec<String> = chosen.map(|(_, assignment)| setting(assignment)).collect();
        let mut words = alternative.words.clone();
        if !chosen.is_empty() {
            words += &format!(" (tried with {})", chosen.join(" and "));
        }
        if !added.is_empty() {
            words += if words.ends_with('?') { " If so, also " } else { ", and also " };
            words += &added.iter().map(instruction).collect::<Vec<_>>().join(" and ");
        }
        words.extend(self.leaves.map(|id| format!(" (`{id}` then applies)")));
        words
    }
}

fn instruction(assignment: &Assignment) -> String {
    match (assignment.path.as_str(), assignment.value.as_str()) {
        (KEDA_VERSION, version) => format!("use KEDA {version} or later"),
        (_, "null") => format!("remove `{}`", key(assignment)),
        _ => format!("set {}", setting(assignment)),
    }
}

fn setting(assignment: &Assignment) -> String {
    let (key, value) = (key(assignment), abridged(&assignment.value));
    // KEDA takes only strings in these two blocks.
    let quote =
        if key.contains("metadata.") || key.contains("scalingModifiers.") { "\"" } else { "" };
    format!("`{key}: {quote}{value}{quote}`")
}

/// The path within the object's `spec`.
fn key(assignment: &Assignment) -> &str {
    assignment.path.splitn(3, '/').last().unwrap_or_default().trim_start_matches("spec.")
}
