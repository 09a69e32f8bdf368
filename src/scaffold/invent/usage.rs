//! The CPU and memory that follow a workload's load, and what they leave one pod able to serve.

use std::collections::BTreeMap;

use super::InventedScenario;
use super::metrics::{Load, METRICS_SERVER};
use crate::base::Named;
use crate::control::hpa::Target;
use crate::diagnostic::significant;
use crate::document::yaml::{Node, map};
use crate::plan::Resource;
use crate::scaffold::survey::ScaledWorkload;

/// The least that a pod with no limit gets, as a multiple of its target. It is just past the HPA's
/// tolerance, within which a pod that could not keep up would never get help.
const LEAST_BURST: f64 = 1.15;

/// What one pod can serve, in pods' worth.
pub(super) struct Capacity {
    pub(super) pods_worth: f64,
    /// The reason for that number, as the end of a sentence.
    pub(super) reason: String,
}

impl InventedScenario {
    /// The keys of a workload's entry that give its CPU and memory, and the capacity that the first
    /// of them sets if they decide the count.
    pub(super) fn usage(
        &mut self,
        load: &Load,
        scaled: &ScaledWorkload,
    ) -> (Node, Option<Capacity>) {
        let (mut requests, mut uses) = (Vec::new(), BTreeMap::<Option<&str>, Vec<_>>::new());
        let (share, mut capacity) = (load.share(METRICS_SERVER), None);
        for (key, resource) in Resource::named() {
            let targets = scaled.usage_targets(resource);
            let needs_request =
                targets.values().any(|target| matches!(target, Target::Utilization(_)));
            if needs_request && !scaled.has_containers() && scaled.request(resource, None).is_none()
            {
                let (_, spelt) = assumed_request(resource);
                requests.push((key, Node::plain(spelt)));
                self.assume(load.scalable, format!("A pod requests {spelt} of {key}."));
            }
            for (container, target) in targets {
                let own = on_target(scaled, resource, container, target);
                let each =
                    load.like.and_then(|like| used_by(like, resource, container)).unwrap_or(own);
                let limit = scaled.pod.limit(resource, container);
                let sets_capacity = share == 1.0 && capacity.is_none();
                if sets_capacity {
                    let request = request(scaled, resource, container, target);
                    // A new target alone must not change what a pod is taken to be able to do.
                    capacity = most_usable(key, limit, request, each)
                        .map(|(most, reason)| Capacity { pods_worth: most / each, reason });
                }
                // A pod at its limit shows no more, however much work waits.
                let usage = if sets_capacity && limit.is_some() {
                    map! {perWork: Node::plain(significant(each))}
                } else {
                    let role = format!("{}-{key}", container.unwrap_or_default());
                    let name = self.fresh_name(load.scalable, &role);
                    self.sections.signals.push((name.clone(), load.times(each * share)));
                    name.into()
                };
                uses.entry(container).or_default().push((key, usage));
            }
        }
        let mut usage = uses.remove(&None).unwrap_or_default();
        let containers = uses.into_iter().filter_map(|(name, own)| Some((name?, Node::map(own))));
        usage.push(("containers", Node::map(containers).non_empty().into()));
        let keys =
            map! {requests: Node::map(requests).non_empty(), usage: Node::map(usage).non_empty()};
        (keys, capacity)
    }
}

/// The most of a resource that one pod can count on, and the reason.
fn most_usable(
    key: &str,
    limit: Option<f64>,
    request: Option<f64>,
    on_target: f64,
) -> Option<(f64, String)> {
    Some(match (limit, request) {
        (Some(limit), _) => (limit, format!("at which it reaches its {key} limit")),
        (None, Some(request)) if request >= on_target * LEAST_BURST => {
            (request, format!("at which it uses all the {key} that it requests"))
        }
        (None, Some(_)) => {
            (on_target * LEAST_BURST, format!("for which it needs more {key} than it requests"))
        }
        (None, None) => return None,
    })
}

/// What one pod's worth of load uses in another version of the workload, if that can be told.
fn used_by(like: &ScaledWorkload, resource: Resource, container: Option<&str>) -> Option<f64> {
    let target = *like.usage_targets(resource).get(&container)?;
    let is_known = !matches!(target, Target::Utilization(_))
        || request(like, resource, container, target).is_some();
    is_known.then(|| on_target(like, resource, container, target))
}

/// What a pod or a container uses when it is on its target.
fn on_target(
    scaled: &ScaledWorkload,
    resource: Resource,
    container: Option<&str>,
    target: Target,
) -> f64 {
    let Target::Utilization(percent) = target else { return target.amount().as_f64() };
    // Without a request the HPA can't use the metric, so any size will do.
    let request = request(scaled, resource, container, target);
    f64::from(percent) / 100.0 * request.unwrap_or(assumed_request(resource).0)
}

/// The request in the manifest, or the one that is assumed where no manifest could give it.
fn request(
    scaled: &ScaledWorkload,
    resource: Resource,
    container: Option<&str>,
    target: Target,
) -> Option<f64> {
    let is_assumed = matches!(target, Target::Utilization(_)) && !scaled.has_containers();
    let written = scaled.request(resource, container).map(|request| request.as_f64());
    written.or(is_assumed.then(|| assumed_request(resource).0))
}

/// The request that is assumed where nothing gives one, and how a manifest would spell it.
pub(crate) fn assumed_request(resource: Resource) -> (f64, &'static str) {
    match resource {
        Resource::Cpu => (0.5, "500m"),
        Resource::Memory => (f64::from(512 << 20), "512Mi"),
    }
}
