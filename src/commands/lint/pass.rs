//! One pass of every check over objects that are applied together.

use super::owners::Owners;
use super::subject::LintedAutoscaler;
use super::{
    Notes, fallback, formula, headroom, jobs, nodes, queries, rollouts, rule, settings, targets,
    zero,
};
use crate::diagnostic::warning::{self, RaisedBy};
use crate::diagnostic::{Result, Warning};
use crate::document::yaml::Node;
use crate::manifest::{Class, Object, ignore, replacements};
use crate::plan::Controllers;

/// What the checks found in one object, with the fixes as they wrote them.
pub(super) struct Checked {
    /// The warnings, with the most harmful first.
    pub(super) warnings: Vec<Warning>,
    /// The warnings that the object's annotation silences.
    pub(super) silenced: Vec<Warning>,
    /// The index of its workload, or of a workload's first autoscaler.
    pub(super) partner: Option<usize>,
    /// The indices of the other objects that it takes to find the same again.
    pub(super) context: Vec<usize>,
}

/// Whether an object has checks of its own. An HPA that KEDA made is checked through its
/// ScaledObject.
pub(super) fn is_subject(object: &Object) -> bool {
    let has_checks = !matches!(object.class, Class::Workload(_) | Class::Deployer | Class::Other);
    has_checks && !object.is_made_by_keda() || object.scales_nodes()
}

/// Runs every check, and gives the findings of each of `objects`.
pub(super) fn check(objects: &[Object], controllers: &Controllers) -> Vec<Checked> {
    let mut notes: Vec<Notes> = objects.iter().map(|_| Notes::default()).collect();
    let mut owners = Owners::among(objects, controllers.kubernetes);
    for (index, object) in objects.iter().enumerate().filter(|(_, object)| is_subject(object)) {
        let checked = match object.class {
            Class::NodeGroup => nodes::escalator::check(object, &mut notes[index]),
            Class::Workload(_) | Class::Other => continue,
            Class::PlacementRule => rule::check(object, &mut notes[index]),
            _ => check_autoscaler(index, &mut owners, controllers, &mut notes),
        };
        notes[index].accept(object, checked);
    }
    let mut witnesses = nodes::check(&owners, controllers, &mut notes);
    for (index, warning) in replacements(objects) {
        if is_subject(&objects[index]) || owners.partners[index].is_some() {
            notes[index].0.push(warning);
        }
    }
    let checked = |(index, Notes(mut warnings)): (usize, Notes)| {
        let silenced = silence(&objects[index].node, &mut warnings);
        objects[index].claim(&mut warnings);
        let (mut context, mut more) =
            (owners.context_of(index), witnesses.remove(&index).unwrap_or_default());
        more.retain(|other| *other != index && !context.contains(other));
        context.extend(more);
        Checked { warnings, silenced, partner: owners.partners[index], context }
    };
    notes.into_iter().enumerate().map(checked).collect()
}

/// Puts an object's warnings in order, and takes out those that it silences.
pub(super) fn silence(object: &Node, warnings: &mut Vec<Warning>) -> Vec<Warning> {
    let ignored = ignore::ignored_by(object, warnings);
    // Reading a manifest also warns of what a simulation leaves out, and none is run.
    warnings.retain(|warning| warning.kind.raised_by() != RaisedBy::Runs);
    warning::tidy(warnings);
    warnings.extract_if(.., |warning| ignored.contains(&warning.kind)).collect()
}

fn check_autoscaler(
    index: usize,
    owners: &mut Owners,
    controllers: &Controllers,
    all_notes: &mut [Notes],
) -> Result<()> {
    let object = &owners.objects[index];
    let workload = owners.claim_target(index, all_notes);
    let notes = &mut all_notes[index];
    let subject = LintedAutoscaler::read(object, workload, controllers, notes)?;
    settings::check(&subject, notes)?;
    targets::check(&subject, notes);
    queries::check(&subject, notes);
    headroom::check(&subject, notes)?;
    rollouts::check(&subject, notes);
    match (&subject.autoscaler.jobs, &subject.autoscaler.keda) {
        (Some(spec), _) => jobs::check(&subject, spec, notes),
        (None, Some(spec)) => {
            formula::check(&subject, spec, notes)?;
            fallback::check(&subject, spec, notes);
            zero::check(&subject, spec, notes)
        }
        (None, None) => Ok(()),
    }
}
