//! Every way in which a scenario's parts could fail, for the commands that invent faults.

use serde_json::{Value as Json, json};

use super::{Component, FaultKind, FaultTarget, Plan};
use crate::base::{Named, Span, Time, limits};

const LONGEST_BY_DEFAULT: Span = Span::from_seconds(3_600);

/// One way in which one thing can fail.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct FaultCandidate {
    pub(crate) kind: FaultKind,
    pub(crate) name: String,
    pub(crate) longest: Span,
}

impl FaultCandidate {
    /// The keys and values of each item that this fault adds to its [list](FaultKind::list).
    pub(crate) fn items(&self, at: Time, length: Span) -> Vec<Vec<(&'static str, Json)>> {
        let target = (self.kind.target().name(), json!(self.name));
        let from = |at: Time| ("at", json!(at.to_string()));
        let rollout = |at| vec![from(at), target.clone(), ("rollout", json!(true))];
        match self.kind {
            FaultKind::Rollout => vec![rollout(at)],
            FaultKind::NeverReady => {
                vec![
                    [rollout(at), vec![("neverReady", json!(true))]].concat(),
                    rollout(at + length),
                ]
            }
            kind => {
                let mode = ("mode", json!(kind.name()));
                vec![vec![target.clone(), mode, from(at), ("for", json!(length.to_string()))]]
            }
        }
    }
}

/// Every source, controller, node group, cluster, advisor and workload that plays a part, in every mode.
pub(crate) fn fault_candidates(plan: &Plan) -> Vec<FaultCandidate> {
    let longest = (plan.end - Time::START).scaled(0.5).min(LONGEST_BY_DEFAULT);
    let mut candidates = Vec::new();
    let of = |target: FaultTarget, name: &str| {
        let name = name.to_owned();
        target.kinds().map(move |kind| FaultCandidate { kind, name: name.clone(), longest })
    };
    let self_scraping = plan.self_scraping_sources();
    for (id, source) in plan.sources.iter() {
        candidates.extend(of(FaultTarget::Source, &source.name).filter(|each| match each.kind {
            FaultKind::Auth => source.gnocchi.is_some(),
            FaultKind::Unscraped => self_scraping[id],
            _ => true,
        }));
    }
    let generations = || plan.autoscalers.values().flat_map(|autoscaler| &autoscaler.generations);
    for (name, component) in Component::named() {
        if generations().any(|generation| generation.relies_on(component)) {
            candidates.extend(of(FaultTarget::Controller, name));
        }
    }
    for group in plan.groups.values() {
        candidates.extend(of(FaultTarget::NodeGroup, &group.name).filter(|each| match each.kind {
            FaultKind::OutOfStock => group.is_drained(),
            FaultKind::SpotInterruption => group.is_drained() && group.may_be_spot(),
            _ => true,
        }));
    }
    let specs = || plan.rules.values().flat_map(|rule| &rule.specs);
    for (id, name) in plan.fleet.clusters.iter() {
        if specs().flat_map(|spec| &spec.eligible).any(|site| plan.fleet.sites[*site] == id) {
            candidates.extend(of(FaultTarget::Cluster, name));
        }
    }
    for (id, name) in plan.fleet.advisors.iter() {
        if specs().flat_map(|spec| &spec.advisors).any(|advisor| advisor.id == id) {
            candidates.extend(of(FaultTarget::Advisor, name));
        }
    }
    for (id, workload) in plan.workloads.iter() {
        let generations = plan.autoscalers_of(id).flat_map(|it| &it.generations);
        let most = generations.fold(workload.replicas, |most, it| most.max(it.max));
        let fits = |kind: FaultKind| !kind.is_rollout() || most <= limits::ROLLED_PODS;
        let all = of(FaultTarget::Workload, &workload.name);
        candidates.extend(all.filter(|each| workload.can_have(each.kind) && fits(each.kind)));
    }
    candidates
}
