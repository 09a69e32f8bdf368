//! The requests that LimitRanges give to containers without any (the `LimitRanger` admission plugin).

use std::collections::BTreeMap;

use super::object::{Class, Object};
use super::workload::{PodDefaults, Requests};
use crate::control::kubernetes::{Gate, Kubernetes};
use crate::diagnostic::Result;
use crate::document::Name;

/// The LimitRanges among some objects that give a request.
pub(crate) struct LimitRanges {
    /// The index of each and the requests that it gives, by its namespace if that is written.
    by_namespace: BTreeMap<Option<String>, Vec<(usize, Requests)>>,
}

impl LimitRanges {
    /// Collects the LimitRanges. One that can't be read is left out, since a cluster would not have
    /// it either.
    pub(crate) fn among(objects: &[Object]) -> Self {
        let mut by_namespace = BTreeMap::<_, Vec<_>>::new();
        for (index, object) in objects.iter().enumerate().filter(|(_, each)| each.is_limit_range())
        {
            let Ok(requests) = default_requests(object) else { continue };
            let ranges = by_namespace.entry(object.name.namespace.clone()).or_default();
            // Only the first to give a request counts, so a namespace keeps two at most.
            let earlier = first_of_each(ranges.iter());
            if earlier.or(requests) != earlier {
                ranges.push((index, requests));
            }
        }
        Self { by_namespace }
    }

    /// The defaults that such a cluster gives the pods of `workload`.
    pub(crate) fn defaults(&self, workload: &Name, kubernetes: Kubernetes) -> PodDefaults {
        let has_pod_level = kubernetes.has(Gate::PodLevelResources);
        PodDefaults { has_pod_level, requests: first_of_each(self.ranges(workload)) }
    }

    /// The indices of those that apply to `workload`, which any simulation of it must include.
    pub(crate) fn applying_to(&self, workload: &Name) -> impl Iterator<Item = usize> {
        self.ranges(workload).map(|(index, _)| *index)
    }

    /// The LimitRanges that apply to `workload`. An object that names no namespace is taken to go
    /// wherever the others do, if that is clear.
    fn ranges(&self, workload: &Name) -> impl Iterator<Item = &(usize, Requests)> {
        let only = self.by_namespace.keys().next().filter(|_| self.by_namespace.len() == 1);
        let namespace = workload.namespace.clone().or_else(|| only?.clone());
        let namespace = namespace.unwrap_or_else(|| workload.namespace().to_owned());
        [Some(namespace), None].into_iter().filter_map(|key| self.by_namespace.get(&key)).flatten()
    }
}

impl Object {
    pub(crate) fn is_limit_range(&self) -> bool {
        self.class == Class::Other
            && self.kind == "LimitRange"
            && self.root().text_at("apiVersion") == Some("v1")
    }
}

fn first_of_each<'a>(ranges: impl Iterator<Item = &'a (usize, Requests)>) -> Requests {
    ranges.map(|(_, requests)| *requests).fold(Requests::default(), Requests::or)
}

/// The requests that one LimitRange gives. A missing `defaultRequest` is the `default` limit, the
/// `max` or the `min`, in that order (`SetDefaults_LimitRangeItem`).
fn default_requests(range: &Object) -> Result<Requests> {
    let mut requests = Requests::default();
    for item in range.root().dig(&["spec", "limits"])?.items()? {
        if item.text_at("type") == Some("Container") {
            for key in ["defaultRequest", "default", "max", "min"] {
                requests = requests.or(Requests::read(&item.get(key)?)?);
            }
        }
    }
    Ok(requests)
}
