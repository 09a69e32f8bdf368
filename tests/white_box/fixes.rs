//! Following a warning's fix removes that warning, and raises no worse one.

use proptest::prelude::*;

use super::worlds::choices::drawn;
use super::worlds::{World, config};
use crate::Warning;
use crate::analysis::Record;
use crate::commands::lint::{Finding, Lint};
use crate::diagnostic::WarningKind;
use crate::diagnostic::warning::fix::Alternative;
use crate::manifest::Collection;
use crate::scenario::Documents;

/// The most pods that any world starts with.
const PEAK: u32 = 40;
/// The most times that a ceiling is raised. More pods can ask for more again, and more nodes too.
const MOST_RAISES: usize = 6;

/// What `lint` finds in a scenario's manifests, which have to be accepted.
pub(super) fn lint(documents: &Documents) -> Vec<Finding> {
    let keda = documents.compile().unwrap().0.controllers.keda;
    let objects = Collection { objects: documents.objects.clone(), refused: Vec::new() };
    Lint::of_objects(objects, keda).findings
}

pub(super) fn run(documents: &Documents) -> Option<Vec<Warning>> {
    let (plan, warnings) = documents.compile().ok()?;
    Some(Record::of(plan, warnings).unwrap().warnings)
}

/// Whether an alternative is a change of settings that is meant to remove its warning.
pub(super) fn is_cure(alternative: &Alternative) -> bool {
    !alternative.is_relief && !alternative.edits.is_empty()
}

fn is_like(one: &Warning, other: &Warning) -> bool {
    (one.kind, &one.object) == (other.kind, &other.object) && one.severity >= other.severity
}

fn count_like(warning: &Warning, all: &[Warning]) -> usize {
    all.iter().filter(|each| is_like(each, warning)).count()
}

fn is_gone(warning: &Warning, before: &[Warning], after: &[Warning]) -> bool {
    count_like(warning, after) < count_like(warning, before)
}

fn new_ones<'a>(before: &[Warning], after: &'a [Warning]) -> impl Iterator<Item = &'a Warning> {
    after.iter().filter(move |each| count_like(each, after) > count_like(each, before))
}

/// Applies a finding's edits to the whole scenario, of which `lint` tried them only on a part.
pub(super) fn follow_finding(documents: &Documents, index: usize) -> Result<(), TestCaseError> {
    let warnings = |findings: Vec<Finding>| -> Vec<Warning> {
        findings.into_iter().map(|finding| finding.warning).collect()
    };
    let findings = lint(documents);
    let (warning, edits) = (findings[index].warning.clone(), findings[index].edits.clone());
    prop_assert!(!edits.is_empty(), "nothing works for {warning:#?}");
    let (before, after) = (warnings(findings), warnings(lint(&documents.with(&edits)?)));
    prop_assert!(is_gone(&warning, &before, &after), "it stays: {warning:#?}");
    // An upgrade of KEDA bears on other objects too.
    for new in new_ones(&before, &after).filter(|new| new.object == warning.object) {
        let is_foretold = new.severity <= warning.severity && warning.fix().contains(new.id());
        prop_assert!(is_foretold, "{} comes after {warning:#?}", new.id());
    }
    Ok(())
}

/// Whether some values for `alternative` remove a run's `warning`, and raise no worse one.
pub(super) fn cures(
    documents: &Documents,
    before: &[Warning],
    warning: &Warning,
    alternative: &Alternative,
) -> bool {
    follows(documents, before, warning, alternative, MOST_RAISES)
}

fn follows(
    documents: &Documents,
    before: &[Warning],
    warning: &Warning,
    alternative: &Alternative,
    raises: usize,
) -> bool {
    let is_ceiling = matches!(warning.kind, WarningKind::AtCeiling | WarningKind::NodeCeiling);
    let ways = documents.ways_to_make(&alternative.edits, warning.object.as_deref(), PEAK);
    let (mut last, mut edited) = (None, ways.iter().map(|way| documents.with(way).unwrap()));
    let works = edited.any(|documents| {
        let Some(after) = run(&documents) else { return false };
        let works = is_gone(warning, before, &after)
            && new_ones(before, &after).all(|new| new.severity <= warning.severity);
        last = Some((documents, after));
        works
    });
    works
        || last.filter(|_| is_ceiling && raises > 0).is_some_and(|(documents, after)| {
            let again = after.iter().find(|each| is_like(each, warning));
            again.is_some_and(|again| {
                let highest = again.fix.alternatives.iter().rfind(|each| is_cure(each));
                highest.is_some_and(|each| follows(&documents, before, again, each, raises - 1))
            })
        })
}

proptest! {
    #![proptest_config(config(40))]

    #[test]
    fn the_fix_of_any_finding_removes_it(world in drawn(World::draw)) {
        let documents = Documents::from_yaml(&world.scenario())?;
        for (index, finding) in lint(&documents).iter().enumerate() {
            if finding.warning.fix.alternatives.iter().any(is_cure) {
                follow_finding(&documents, index)?;
            }
        }
    }

    #[test]
    fn the_fix_of_any_warning_of_a_run_removes_it(mut world in drawn(World::draw)) {
        // A later patch of the scenario's own would undo a fix.
        world.apps.iter_mut().for_each(|app| app.changes.clear());
        let documents = Documents::from_yaml(&world.scenario())?;
        let before = run(&documents).unwrap();
        for warning in &before {
            let mut alternatives = warning.fix.alternatives.iter().filter(|each| is_cure(each)).peekable();
            let works = alternatives.peek().is_none()
                || alternatives.any(|each| cures(&documents, &before, warning, each));
            prop_assert!(works, "it stays: {warning:#?}");
        }
    }
}
