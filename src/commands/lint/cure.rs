//! Edits that were found to remove a finding, in words.

use crate::diagnostic::warning::fix::{Alternative, Edit, KEDA_VERSION};
use crate::diagnostic::{NewValue, abridged, listed};
use crate::scenario::Assignment;

pub(super) struct Cure {
    /// An alternative's own edits, and then those that remove the findings that it raises.
    pub(super) assignments: Vec<Assignment>,
    /// The ids of new findings that are no more severe, and that no setting removes.
    pub(super) leaves: Vec<&'static str>,
}

impl Cure {
    /// The assignments that no later one replaces.
    pub(super) fn edits(&self) -> Vec<Assignment> {
        let is_last = |(index, each): &(usize, &Assignment)| {
            self.assignments[index + 1..].iter().all(|later| later.path != each.path)
        };
        self.assignments.iter().enumerate().filter(is_last).map(|(_, each)| each.clone()).collect()
    }

    /// The alternative's words, with the values that were tried and what else had to change.
    pub(super) fn words(&self, alternative: &Alternative) -> String {
        let (edits, own) = (self.edits(), &self.assignments[..alternative.edits.len()]);
        let mut words = match edits.strip_prefix(own) {
            Some([]) => with_values(alternative, own),
            Some(added) => {
                let words = with_values(alternative, own);
                let joint = if words.ends_with('?') { " If so, also" } else { ", and also" };
                format!("{words}{joint} {}", instructions(added))
            }
            // One of its own values was replaced, so its words no longer hold.
            None => instructions(&edits),
        };
        let mut leaves: Vec<String> = self.leaves.iter().map(|id| format!("`{id}`")).collect();
        leaves.dedup();
        words.extend((!leaves.is_empty()).then(|| format!(" (that leaves {})", listed(&leaves))));
        words
    }
}

/// The alternative's words, and the values that stood for those that they leave open.
fn with_values(alternative: &Alternative, own: &[Assignment]) -> String {
    let is_open =
        |(edit, _): &(&Edit, _)| !matches!(edit.value, NewValue::Exactly(_) | NewValue::Removed);
    let open = alternative.edits.iter().zip(own).filter(is_open);
    let values: Vec<String> = open.map(|(_, assignment)| setting(assignment)).collect();
    match values.is_empty() {
        true => alternative.words.clone(),
        false => format!("{} (tried with {})", alternative.words, listed(&values)),
    }
}

fn instructions(assignments: &[Assignment]) -> String {
    let instruction = |assignment: &Assignment| match (&*assignment.path, &*assignment.value) {
        (KEDA_VERSION, version) => format!("use KEDA {version} or later"),
        (_, "null") => format!("remove `{}`", key(assignment)),
        _ => format!("set {}", setting(assignment)),
    };
    listed(&assignments.iter().map(instruction).collect::<Vec<_>>())
}

fn setting(assignment: &Assignment) -> String {
    format!("`{}: {}`", key(assignment), abridged(&assignment.as_written()))
}

/// The path within the object's `spec`.
fn key(assignment: &Assignment) -> &str {
    assignment.path.splitn(3, '/').last().unwrap_or_default().trim_start_matches("spec.")
}
