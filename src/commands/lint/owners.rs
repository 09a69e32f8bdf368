//! Checks for two writers of one workload's replica count.

use super::Notes;
use crate::diagnostic::{NewValue, WarningKind};
use crate::document::Directory;
use crate::manifest::{Class, Object, ScaleTarget, Workload, ignore, shared_target};

pub(super) struct Owners<'a> {
    pub(super) objects: &'a [Object],
    /// The workload of each autoscaler, and the first autoscaler of each workload.
    pub(super) partners: Vec<Option<usize>>,
    workloads: Directory<usize>,
    /// The autoscalers so far, by the name of their target.
    claims: Directory<usize>,
}

impl<'a> Owners<'a> {
    pub(super) fn among(objects: &'a [Object]) -> Self {
        let workloads = objects
            .iter()
            .enumerate()
            .filter(|(_, object)| matches!(object.class, Class::Workload(_) | Class::Other))
            .map(|(index, object)| (object.name.clone(), index));
        let (workloads, claims) =
            (Directory::new("workload", workloads), Directory::new("autoscaler", []));
        Self { objects, partners: vec![None; objects.len()], workloads, claims }
    }

    /// The workload of the autoscaler at `index`, if it is among the manifests and is accepted.
    pub(super) fn claim_target(
        &mut self,
        index: usize,
        notes: &mut [Notes],
    ) -> Option<(&'a Object, Workload)> {
        let owner = &self.objects[index];
        let target = notes[index].accept(owner, ScaleTarget::read(owner))?;
        if owner.class == Class::ScaledJob {
            return None;
        }
        let mut earlier =
            self.claims.neighbours(&target.name).into_iter().map(|index| &self.objects[index]);
        if let Some(first) = earlier.find(|first| are_rivals(first, owner, &target)) {
            notes[index].0.push(shared_target(first, owner, &target.name.name));
        }
        self.claims.insert(target.name.clone(), index);

        // Of several versions, as in a folder of overlays, one in the same file is the one meant.
        let file = owner.node.location.portable_file();
        let namesakes = self.workloads.neighbours(&target.name).into_iter();
        let found = namesakes
            .filter(|other| self.objects[*other].kind.eq_ignore_ascii_case(&target.kind))
            .max_by_key(|other| self.objects[*other].node.location.portable_file() == file)?;
        self.partners[index] = Some(found);
        self.partners[found].get_or_insert(index);
        let (object, notes) = (&self.objects[found], &mut notes[found]);
        let workload = Workload::read(object, &mut notes.0);
        let workload = notes.accept(object, workload)?;
        check_pinned_count(object, owner, notes);
        Some((object, workload))
    }
}

fn are_rivals(first: &Object, second: &Object, target: &ScaleTarget) -> bool {
    // Two versions of one object are reported as that.
    first.title() != second.title()
        && ScaleTarget::read(first).is_ok_and(|other| other.kind.eq_ignore_ascii_case(&target.kind))
        && !takes_over(first, second)
        && !takes_over(second, first)
        && !is_accepted_by(first, WarningKind::TwoAutoscalers)
}

/// Whether the ScaledObject adopts the HPA, by naming it.
fn takes_over(scaled_object: &Object, hpa: &Object) -> bool {
    let name =
        scaled_object.root().dig(&["spec", "advanced", "horizontalPodAutoscalerConfig", "name"]);
    matches!(hpa.class, Class::Hpa(_))
        && name.is_ok_and(|name| name.scalar().is_some_and(|(name, _)| name == hpa.name.name))
}

fn check_pinned_count(workload: &Object, owner: &Object, notes: &mut Notes) {
    let written = |path| workload.root().dig(path).ok().filter(|field| field.is_present());
    // An export from a cluster always has a count, and is not what gets applied.
    if written(&["metadata", "uid"]).is_none()
        && !is_accepted_by(owner, WarningKind::ReplicasPinned)
        && let Some(count) = written(&["spec", "replicas"])
    {
        let message = format!(
            "{}, and {} writes it too. Each apply sets the count back, even at the peak.",
            count.described(),
            owner.title()
        );
        let words = "remove it; the first apply without it may still reset the count to 1, so pick a quiet time";
        let fix = count.edit(words, NewValue::Removed);
        notes.warn(WarningKind::ReplicasPinned, count.location(), message, fix);
    }
}

/// Whether `other` silences `kind`. A finding about two objects can be silenced on either.
fn is_accepted_by(other: &Object, kind: WarningKind) -> bool {
    ignore::ignored_by(&other.node, &mut Vec::new()).contains(&kind)
}
