//! Pairing autoscalers with their workloads, and checks for two writers of one replica count.

use super::Notes;
use crate::control::kubernetes::Kubernetes;
use crate::diagnostic::{NewValue, WarningKind};
use crate::document::Directory;
use crate::manifest::{
    Class, LimitRanges, Object, ScaleTarget, Unscaled, Workload, ignore, shared_target,
};

pub(super) struct Owners<'a> {
    pub(super) objects: &'a [Object],
    /// The workload of each autoscaler, and the first autoscaler of each workload.
    pub(super) partners: Vec<Option<usize>>,
    /// The workload that each autoscaler nearly names.
    near_misses: Vec<Option<usize>>,
    workloads: Directory<usize>,
    /// The autoscalers so far, by the name of their target.
    claims: Directory<usize>,
    unscaled: Unscaled<'a>,
    limit_ranges: LimitRanges,
    kubernetes: Kubernetes,
}

impl<'a> Owners<'a> {
    pub(super) fn among(objects: &'a [Object], kubernetes: Kubernetes) -> Self {
        let workloads = objects
            .iter()
            .enumerate()
            .filter(|(_, object)| matches!(object.class, Class::Workload(_) | Class::Other))
            .map(|(index, object)| (object.name.clone(), index));
        Self {
            objects,
            partners: vec![None; objects.len()],
            near_misses: vec![None; objects.len()],
            workloads: Directory::new("workload", workloads),
            claims: Directory::new("autoscaler", []),
            unscaled: Unscaled::among(objects),
            limit_ranges: LimitRanges::among(objects),
            kubernetes,
        }
    }

    /// The other objects that bear on the findings of the one at `index`.
    pub(super) fn context_of(&self, index: usize) -> Vec<usize> {
        let Some(other) = self.partners[index].or(self.near_misses[index]) else {
            return Vec::new();
        };
        let workload = if self.objects[index].is_autoscaler() { other } else { index };
        [other]
            .into_iter()
            .chain(self.limit_ranges.applying_to(&self.objects[workload].name))
            .collect()
    }

    /// A workload as its cluster admits it.
    pub(super) fn admitted(&self, object: &Object, workload: Workload) -> Workload {
        workload.admitted(self.limit_ranges.defaults(&object.name, self.kubernetes))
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
        let claims = self.claims.neighbours(&target.name);
        for other in claims.iter().copied() {
            for (heir, hpa) in [(index, other), (other, index)] {
                notes[heir].0.extend(self.objects[heir].unannounced_takeover(&self.objects[hpa]));
            }
        }
        let mut earlier = claims.into_iter().map(|index| &self.objects[index]);
        if let Some(first) = earlier.find(|first| are_rivals(first, owner)) {
            notes[index].0.push(shared_target(first, owner, &target.name.name));
        }
        self.claims.insert(target.name.clone(), index);

        // Among several versions of the workload, one in the autoscaler's own file is meant.
        let file = owner.node.location.portable_file();
        let namesakes = self.workloads.namesakes_beside(&target.name);
        let found =
            namesakes.filter(|other| target.may_mean(&self.objects[*other])).max_by_key(|other| {
                let other = &self.objects[*other];
                (
                    other.name.namespace() == target.name.namespace(),
                    other.node.location.portable_file() == file,
                )
            });
        let Some(found) = found else {
            let (meant, warning) = self.unscaled.near_miss(index)?;
            self.near_misses[index] = Some(meant);
            notes[index].0.push(warning);
            return None;
        };
        self.partners[index] = Some(found);
        self.partners[found].get_or_insert(index);
        let (object, notes) = (&self.objects[found], &mut notes[found]);
        let workload = Workload::read(object, &mut notes.0);
        let workload = notes.accept(object, workload)?;
        check_pinned_count(object, owner, notes);
        Some((object, self.admitted(object, workload)))
    }
}

/// Whether two autoscalers, whose targets have one name, would both act on it.
pub(super) fn are_rivals(first: &Object, second: &Object) -> bool {
    let kind = |object| ScaleTarget::read(object).ok().map(|target| target.kind.to_lowercase());
    // Two versions of one object are reported as that.
    first.title() != second.title()
        && kind(first) == kind(second)
        && !first.takes_over(second)
        && !second.takes_over(first)
        && !is_accepted_by(first, WarningKind::TwoAutoscalers)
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
        let is_patched = count.location().file() != workload.node.location.file();
        let base = if is_patched { ", here and in any base that sets it" } else { "" };
        let words = format!(
            "remove it{base}; the first apply without it may still reset the count to 1, so pick a quiet time"
        );
        let fix = count.edit(words, NewValue::Removed);
        notes.warn(WarningKind::ReplicasPinned, count.location(), message, fix);
    }
}

/// Whether `other` silences `kind`. A finding about two objects can be silenced on either.
pub(super) fn is_accepted_by(other: &Object, kind: WarningKind) -> bool {
    ignore::ignored_by(&other.node, &mut Vec::new()).contains(&kind)
}
