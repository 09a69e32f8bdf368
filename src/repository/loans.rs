//! Objects that one bundle needs, and another has.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::bundle::{Bundle, Origin, Unknown};
use crate::document::Directory;
use crate::manifest::{Object, ScaleTarget};

/// The most namesakes that one target is held against, which keeps the work linear.
const MOST_COMPARED: usize = 64;

/// Gives a bundle the workloads that it scales and lacks, from the nearest folder that has them. If
/// two folders are as near and differ, neither is taken.
pub(super) fn borrow_workloads(bundles: &mut [Bundle]) {
    let mut lenders = BTreeMap::<(bool, &str), Vec<(&Path, &Object)>>::new();
    for bundle in bundles.iter().filter(|it| !matches!(it.origin, Origin::Chart(..))) {
        for object in bundle.objects().iter().filter(|it| it.is_workload() || it.kind == "Rollout")
        {
            let namesakes =
                lenders.entry((bundle.origin.is_plain(), &object.name.name)).or_default();
            namesakes.push((bundle.origin.path(), object));
        }
    }
    lenders.values_mut().for_each(|namesakes| namesakes.sort_by_key(|(home, _)| *home));
    let loans_of = |bundle: &Bundle| {
        let own = Directory::new("object", bundle.objects().iter().map(|it| (it.name.clone(), it)));
        let mut targets = ScaleTarget::all_in(bundle.objects());
        targets.retain(|target| !own.namesakes_beside(&target.name).any(|it| target.may_mean(it)));
        let lent = targets.iter().filter(|_| may_borrow(bundle)).filter_map(|target| {
            let namesakes = lenders.get(&(bundle.origin.is_plain(), &*target.name.name))?;
            nearest(namesakes, bundle.origin.path(), target)
        });
        BTreeMap::from_iter(lent.map(|it| (it.address(), it.clone()))).into_values().collect()
    };
    let loans: Vec<Vec<Object>> = bundles.iter().map(loans_of).collect();
    bundles.iter_mut().zip(loans).for_each(|(bundle, lent)| bundle.collection.objects.extend(lent));
}

/// Whether a bundle may take workloads from others. An overlay that has workloads is meant to have
/// all that it scales.
fn may_borrow(bundle: &Bundle) -> bool {
    match bundle.origin {
        Origin::Overlay(_) => {
            bundle.unknown == Unknown::Nothing && !bundle.objects().iter().any(Object::is_workload)
        }
        _ => bundle.origin.is_plain(),
    }
}

/// The target's workload in the folder nearest to `home`. `namesakes` are in the order of their
/// folders, so the nearest lie around it.
fn nearest<'a>(
    namesakes: &[(&Path, &'a Object)],
    home: &Path,
    target: &ScaleTarget,
) -> Option<&'a Object> {
    let start =
        namesakes.partition_point(|(folder, _)| *folder < home).saturating_sub(MOST_COMPARED / 2);
    let around =
        namesakes[start..].iter().take(MOST_COMPARED).filter(|(_, it)| target.may_mean(it));
    let found: Vec<_> = around.map(|(folder, object)| (nearness(home, folder), *object)).collect();
    let (best, first) = found.iter().max_by_key(|(nearness, _)| nearness)?;
    let mut as_near = found.iter().filter(|(nearness, _)| nearness == best);
    as_near.all(|(_, other)| other.node.means_the_same_as(&first.node)).then_some(first)
}

/// Gives each bundle the LimitRanges that other folders hold for its workloads' namespaces.
pub(super) fn borrow_limit_ranges(bundles: &mut [Bundle]) {
    let is_limit_range = |object: &&Object| object.is_limit_range();
    let mut by_namespace = BTreeMap::<Option<String>, Vec<Object>>::new();
    for range in bundles.iter().flat_map(Bundle::objects).filter(is_limit_range) {
        by_namespace.entry(range.name.namespace.clone()).or_default().push(range.clone());
    }
    for bundle in bundles {
        let autoscalers = bundle.objects().iter().filter(|object| object.is_autoscaler());
        let mut namespaces = BTreeSet::from_iter(autoscalers.map(|it| it.name.namespace.clone()));
        for own in bundle.objects().iter().filter(is_limit_range) {
            namespaces.remove(&own.name.namespace);
        }
        // One without a namespace may land anywhere, so only plain manifests are taken to share it.
        namespaces.retain(|namespace| namespace.is_some() || bundle.origin.is_plain());
        let ranges = namespaces.iter().filter_map(|namespace| by_namespace.get(namespace)?.first());
        bundle.collection.objects.extend(ranges.cloned());
    }
}

/// Gives each bundle the NodePools and the Cluster Autoscaler that others hold, since they serve a
/// whole cluster. If two of one name differ, the repository has several clusters, and none is lent.
pub(super) fn borrow_node_scalers(bundles: &mut [Bundle]) {
    let mut by_title = BTreeMap::<String, Object>::new();
    for object in bundles.iter().flat_map(Bundle::objects).filter(|it| it.scales_nodes()) {
        let first = by_title.entry(object.title()).or_insert_with(|| object.clone());
        if !first.node.means_the_same_as(&object.node) || by_title.len() > MOST_COMPARED {
            return;
        }
    }
    for bundle in bundles {
        let own = bundle.objects().iter().filter(|it| it.scales_nodes()).map(Object::title);
        let own = BTreeSet::from_iter(own);
        if !own.is_empty() || bundle.objects().iter().any(Object::is_workload) {
            let lent = by_title.iter().filter(|(title, _)| !own.contains(*title));
            bundle.collection.objects.extend(lent.map(|(_, object)| object.clone()));
            bundle.borrowed_scalers = by_title.len() - own.len();
        }
    }
}

/// How many folders two paths start with in common, and then how many names they share, as
/// `hpa/prod` and `apps/prod` do.
fn nearness(one: &Path, other: &Path) -> (usize, usize) {
    let in_common = one.components().zip(other.components()).take_while(|(a, b)| a == b).count();
    (in_common, one.components().filter(|part| other.components().any(|it| it == *part)).count())
}
