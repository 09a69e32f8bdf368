//! Finding the groups that are similar, and sharing an order among them (`nodegroupset`).

use super::spec::{Flags, Group};
use crate::base::Resources;
use crate::control::node::Cloud;

/// The labels that may differ between similar groups.
const IGNORED_LABELS: [&str; 7] = [
    "kubernetes.io/hostname",
    "topology.kubernetes.io/zone",
    "topology.kubernetes.io/region",
    "failure-domain.beta.kubernetes.io/zone",
    "failure-domain.beta.kubernetes.io/region",
    "kops.k8s.io/instancegroup",
    "beta.kubernetes.io/fluentd-ds-ready",
];
const MEMORY_TOLERANCE: f64 = 0.015;
const ROOM_TOLERANCE: f64 = 0.05;

pub(super) fn are_similar(flags: &Flags, one: &Group, other: &Group) -> bool {
    have_like_sizes(one, other) && differing_label(flags, one, other).is_none()
}

/// The first label that alone keeps two groups of like size from being balanced.
pub(crate) fn differing_label<'g>(
    flags: &Flags,
    one: &'g Group,
    other: &'g Group,
) -> Option<&'g str> {
    let is_ignored =
        |key: &String| IGNORED_LABELS.contains(&&**key) || flags.ignored_labels.contains(key);
    let mut keys = one.labels.keys().chain(other.labels.keys());
    let key = keys.find(|key| !is_ignored(key) && one.labels.get(*key) != other.labels.get(*key));
    key.filter(|_| have_like_sizes(one, other)).map(String::as_str)
}

fn have_like_sizes(one: &Group, other: &Group) -> bool {
    let are_within = |a: Resources, b: Resources, tolerances: [f64; 2]| {
        let (a, b) = (a.as_floats(), b.as_floats());
        (0..2).all(|each| (a[each] - b[each]).abs() <= a[each].max(b[each]) * tolerances[each])
    };
    are_within(one.size.allocatable, other.size.allocatable, [0.0, MEMORY_TOLERANCE])
        && are_within(one.size.room(), other.size.room(), [ROOM_TOLERANCE; 2])
}

/// The share of `nodes` that each group gets. Each node goes to the first of the smallest.
pub(super) fn deal(nodes: u32, groups: &[Cloud]) -> Vec<u32> {
    let mut shares = vec![0; groups.len()];
    for _ in 0..nodes {
        let size = |index: &usize| groups[*index].target + shares[*index];
        let open = (0..groups.len()).filter(|index| size(index) < groups[*index].max);
        if let Some(smallest) = open.min_by_key(size) {
            shares[smallest] += 1;
        }
    }
    shares
}
