//! A scale target that names nothing, and nearly names a workload beside it.

use super::object::{Class, Object};
use super::scale_target::ScaleTarget;
use crate::control::WorkloadKind;
use crate::diagnostic::{Fix, Warning, WarningKind};
use crate::document::Directory;

/// The most workloads that one target is compared with, which keeps the work linear.
const MOST_COMPARED: usize = 200;

/// The workloads that no autoscaler targets, among objects that are applied together.
pub(crate) struct Unscaled<'a> {
    objects: &'a [Object],
    indices: Vec<usize>,
}

impl<'a> Unscaled<'a> {
    pub(crate) fn among(objects: &'a [Object]) -> Self {
        let targets = ScaleTarget::all_in(objects);
        let targets = Directory::new("target", targets.iter().map(|it| (it.name.clone(), it)));
        let is_unscaled = |index: &usize| {
            let object = &objects[*index];
            can_be_scaled(object)
                && !targets.namesakes_beside(&object.name).any(|it| it.may_mean(object))
        };
        Self { objects, indices: (0..objects.len()).filter(is_unscaled).collect() }
    }

    /// For the autoscaler at `owner`, whose target is none of the objects: the index of the
    /// workload that it nearly names, and the warning.
    pub(crate) fn near_miss(&self, owner: usize) -> Option<(usize, Warning)> {
        let beside = self.indices.partition_point(|index| *index < owner);
        let nearby = self.indices[beside.saturating_sub(MOST_COMPARED / 2)..].iter();
        let owner = Some(&self.objects[owner]).filter(|owner| owner.class != Class::ScaledJob)?;
        let target = ScaleTarget::read(owner).ok()?;
        nearby
            .take(MOST_COMPARED)
            .find_map(|index| Some((*index, warning(owner, &target, &self.objects[*index])?)))
    }
}

fn warning(owner: &Object, target: &ScaleTarget, meant: &Object) -> Option<Warning> {
    let fix = correction(owner, target, meant)?;
    let place = |object: &Object| match (&owner.name.namespace, &meant.name.namespace) {
        (Some(ours), Some(theirs)) if ours != theirs => format!(" in {}", object.name.namespace()),
        _ => String::new(),
    };
    let message = format!(
        "The target {}/{}{} is not among the manifests, and nothing scales {}{} beside it.",
        target.kind,
        target.name.name,
        place(owner),
        meant.title(),
        place(meant)
    );
    let fix = fix.or_else("silence this if the target is deployed from elsewhere");
    let warning = Warning::new(WarningKind::NearMissTarget, &target.location, message, fix);
    Some(Warning { object: Some(owner.address()), ..warning })
}

fn can_be_scaled(object: &Object) -> bool {
    match object.class {
        Class::Workload(kind) => kind != WorkloadKind::Job,
        _ => object.kind == "Rollout",
    }
}

/// The one change that would make `target` mean `workload`, if it looks like a slip.
fn correction(owner: &Object, target: &ScaleTarget, workload: &Object) -> Option<Fix> {
    let (written, meant) = (&target.name.name, &workload.name.name);
    let is_same_kind = target.kind.eq_ignore_ascii_case(&workload.kind);
    match (written == meant, is_same_kind, target.name.may_be_beside(&workload.name)) {
        (false, true, true) if is_slip(written, meant) || was_renamed(owner, written, meant) => {
            let words = format!("set `scaleTargetRef.name: {meant}`");
            Some(Fix::edit(words, "spec.scaleTargetRef.name", meant.as_str()))
        }
        // An operator's own kind often makes a workload of the same name.
        (true, false, true) if WorkloadKind::built_in(&target.kind).is_some() => {
            let (kind, version) = (&workload.kind, workload.root().text_at("apiVersion")?);
            let words =
                format!("in `scaleTargetRef`, set `kind: {kind}` and `apiVersion: {version}`");
            let fix = Fix::edit(words, "spec.scaleTargetRef.kind", kind.as_str());
            Some(fix.and("spec.scaleTargetRef.apiVersion", version))
        }
        (true, true, false) => Some(Fix::from("put both in one namespace")),
        _ => None,
    }
}

/// Whether two names differ by a keystroke, or by two in a long name. Names that differ in a number
/// or in a short word, as `web-v1` and `web-v2` or `shop-eu` and `shop-us` do, are siblings.
fn is_slip(written: &str, meant: &str) -> bool {
    let letters = |name: &str| name.to_lowercase().replace(['-', '_', '.'], "");
    let digits = |name: &str| name.replace(|c: char| !c.is_ascii_digit(), "");
    let (ours, theirs) = (letters(written), letters(meant));
    let mut words = written.split('-').zip(meant.split('-'));
    let is_sibling = digits(written) != digits(meant)
        || words.any(|(one, other)| one != other && one.len().max(other.len()) <= 2);
    let allowed = match theirs.len() {
        0..3 => 0,
        3..10 => 1,
        _ => 2,
    };
    ours == theirs
        || !is_sibling
            && ours.len().abs_diff(theirs.len()) <= allowed
            && strsim::osa_distance(&ours, &theirs) <= allowed
}

/// Whether the autoscaler and the workload got a prefix or a suffix that the target did not.
/// Kustomize does that to a ScaledObject, whose reference it does not know of.
fn was_renamed(owner: &Object, written: &str, meant: &str) -> bool {
    meant.split_once(written).is_some_and(|(prefix, suffix)| {
        owner.name.name.starts_with(prefix) && owner.name.name.ends_with(suffix)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_is_told_from_a_sibling() {
        for (written, meant) in [
            ("wbe", "web"),
            ("chekout", "checkout"),
            ("web_app", "web-app"),
            ("Web", "web"),
            ("paymnt-servce", "payment-service"),
        ] {
            assert!(is_slip(written, meant), "{written}");
        }
        for (written, meant) in [
            ("web-v1", "web-v2"),
            ("worker", "worker2"),
            ("storefront-eu", "storefront-us"),
            ("service-a", "service-b"),
            ("db", "lb"),
            ("reader", "writer"),
        ] {
            assert!(!is_slip(written, meant), "{written}");
        }
    }
}
