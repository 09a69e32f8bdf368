//! Findings that rest on what a repository leaves open. They are dropped, or lowered to notes.

use std::collections::BTreeMap;

use super::owners::{are_rivals, is_accepted_by};
use super::pass::{self, Checked};
use crate::diagnostic::{Severity, Warning, WarningKind, abridged, listed};
use crate::document::Directory;
use crate::manifest::{Object, ScaleTarget, StandIn, shared_target};
use crate::plan::Controllers;
use crate::repository::{Bundle, Delivery, Origin, Unknown};

pub(super) struct Doubts<'a> {
    /// The objects of every bundle.
    everything: Directory<&'a Object>,
    /// The first autoscaler of each plain workload, by where that is written, and its bundle.
    first_scalers: BTreeMap<(String, usize), (&'a Object, &'a Bundle)>,
    deliveries: Vec<Delivery<'a>>,
}

impl<'a> Doubts<'a> {
    pub(super) fn about(bundles: &'a [Bundle]) -> Self {
        let objects = bundles.iter().flat_map(|bundle| &bundle.collection.objects);
        let everything = Directory::new("object", objects.map(|it| (it.name.clone(), it)));
        Self { everything, first_scalers: BTreeMap::new(), deliveries: Delivery::among(bundles) }
    }

    /// Revises what was found in the first object of `group`.
    pub(super) fn weigh(
        &mut self,
        bundle: &'a Bundle,
        group: &[&'a Object],
        checked: &mut Checked,
        controllers: &Controllers,
    ) {
        let (objects, object) = (&bundle.collection.objects, group[0]);
        checked.warnings.retain_mut(|warning| self.holds(bundle, object, warning));
        if let Some(workload) = checked.partner.filter(|_| object.is_autoscaler()) {
            let rival = self.rival_elsewhere(bundle, object, &objects[workload]);
            match is_accepted_by(object, WarningKind::TwoAutoscalers) {
                true => checked.silenced.extend(rival),
                false => checked.warnings.extend(rival),
            }
        }
        for warning in checked.warnings.iter_mut().filter(|_| bundle.unknown == Unknown::Values) {
            warning.message += " A step of the build that is not checked could change that.";
            warning.severity = Severity::Note;
        }
        drop_what_rests_on_guesses(group, &mut checked.warnings, controllers);
    }

    fn holds(&self, bundle: &Bundle, object: &Object, warning: &mut Warning) -> bool {
        match warning.kind {
            WarningKind::Invalid | WarningKind::CannotWork | WarningKind::UnknownTrigger => {
                object.stand_ins.iter().all(|each| each.location != warning.location)
            }
            WarningKind::NearMissTarget => {
                let is_elsewhere = |target: ScaleTarget| {
                    self.everything.namesakes_beside(&target.name).any(|it| target.may_mean(it))
                };
                // Two placeholders may well get one value, whatever they are called.
                let has_placeholder = object.stand_ins.iter().any(StandIn::is_name);
                let may_be_elsewhere =
                    bundle.origin.is_plain() && ScaleTarget::read(object).is_ok_and(is_elsewhere);
                !(bundle.unknown > Unknown::Nothing || has_placeholder || may_be_elsewhere)
            }
            // A folder often holds the alternatives of a tutorial or of several clusters.
            WarningKind::DuplicateObject if matches!(bundle.origin, Origin::Folder(..)) => {
                warning.severity = Severity::Note;
                pass::is_subject(object) && !holds_examples(&bundle.origin)
            }
            WarningKind::TwoAutoscalers if holds_examples(&bundle.origin) => {
                warning.message += " That is so if both of these examples are applied.";
                warning.severity = Severity::Note;
                true
            }
            WarningKind::ReplicasPinned
                if self
                    .deliveries
                    .iter()
                    .any(|it| it.spares_replicas(object) && it.deploys(bundle)) =>
            {
                warning.message +=
                    " Argo CD's syncs do not, since its Application ignores the field.";
                warning.severity = Severity::Note;
                true
            }
            _ => true,
        }
    }

    /// The warning if another folder also scales the very same workload. It is a note where the two
    /// could be alternatives.
    fn rival_elsewhere(
        &mut self,
        bundle: &'a Bundle,
        scaler: &'a Object,
        workload: &Object,
    ) -> Option<Warning> {
        let place = bundle.origin.is_plain().then(|| workload.node.location.identity())?;
        let (first, home) = *self.first_scalers.entry(place).or_insert((scaler, bundle));
        let is_rival = home.origin.path() != bundle.origin.path() && are_rivals(first, scaler);
        let mut warning = is_rival.then(|| shared_target(first, scaler, &workload.name.name))?;
        warning.message += &format!(" That is so if {} is applied too.", first.node.location);
        let is_deployed = first.kind == scaler.kind
            && scaler.name.namespace.is_some()
            && !holds_examples(&bundle.origin);
        Some(warning.note_if(!is_deployed))
    }
}

/// Revises what was found in the object at `index`, where that rests on another bundle's node scaler.
pub(super) fn weigh_loans(bundle: &Bundle, index: usize, checked: &mut Checked) {
    if bundle.has_borrowed(index) {
        // The object's other findings are reported in its own bundle.
        for found in [&mut checked.warnings, &mut checked.silenced] {
            found.retain(|warning| warning.kind == WarningKind::NodeCeiling);
        }
    }
    // Most repositories have small tools with one pod, whose restart harms nobody.
    if checked.partner.is_none() && checked.context.iter().any(|it| bundle.has_borrowed(*it)) {
        let found = checked.warnings.iter_mut();
        found
            .filter(|warning| warning.kind == WarningKind::DrainTakesOffline)
            .for_each(|warning| warning.severity = Severity::Note);
    }
}

fn holds_examples(origin: &Origin) -> bool {
    let Origin::Folder(folder, _) = origin else { return false };
    let words = ["example", "sample", "tutorial", "exercise", "fixture"];
    let is_named = |name: &str| words.contains(&name.trim_end_matches('s')) || name == "docs";
    folder.iter().any(|name| is_named(&name.to_string_lossy().to_lowercase()))
}

/// Keeps the warnings that also come with other values for the group's placeholders. One whose
/// numbers change with them says what was assumed.
fn drop_what_rests_on_guesses(
    group: &[&Object],
    warnings: &mut Vec<Warning>,
    controllers: &Controllers,
) {
    let guesses = || group.iter().flat_map(|it| &it.stand_ins).filter(|each| each.is_guess());
    if warnings.is_empty() || guesses().next().is_none() {
        return;
    }
    let others: Vec<Object> = group.iter().map(|object| object.with_other_guesses()).collect();
    let again = pass::check(&others, controllers).swap_remove(0).warnings;
    let has_refusal = |all: &[Warning]| all.iter().any(|each| each.kind == WarningKind::Invalid);
    // A value that is refused hides the other findings, and so shows nothing about them.
    let shows_nothing = has_refusal(&again) && !has_refusal(warnings);
    let assumed: Vec<String> = guesses()
        .map(|it| {
            format!("`{}` for {}", abridged(&it.written), it.value.as_deref().unwrap_or("unset"))
        })
        .collect();
    warnings.retain_mut(|warning| {
        let twin =
            again.iter().find(|it| (it.kind, &it.location) == (warning.kind, &warning.location));
        let needs_others =
            matches!(warning.kind, WarningKind::TwoAutoscalers | WarningKind::DuplicateObject);
        if !needs_others && twin.is_none_or(|twin| twin.message != warning.message) {
            warning.message += &format!(" This takes {}.", listed(&assumed));
        }
        warning.severity =
            twin.map_or(warning.severity, |twin| twin.severity.min(warning.severity));
        twin.is_some() || shows_nothing || needs_others
    });
}
