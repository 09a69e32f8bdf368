//! Every way in which a scenario's parts could fail, for the commands that invent faults.

use serde_json::{Value as Json, json};

use super::{Component, Plan};
use crate::base::units::{Span, Time};
use crate::model::source::Mode;

const LONGEST_BY_DEFAULT: Span = Span::from_seconds(3_600);

/// One way in which one thing can fail.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct FaultCandidate {
    /// Such as `source`.
    pub(crate) key: &'static str,
    pub(crate) name: String,
    pub(crate) mode: &'static str,
    pub(crate) longest: Span,
}

impl FaultCandidate {
    /// As an item of `faults`.
    pub(crate) fn as_fault(&self, at: Time, length: Span) -> [(&'static str, Json); 4] {
        [
            (self.key, json!(self.name)),
            ("mode", json!(self.mode)),
            ("at", json!(at.to_string())),
            ("for", json!(length.to_string())),
        ]
    }
}

/// Every source, controller, node group, cluster and advisor that plays a part, in every mode.
pub(crate) fn fault_candidates(plan: &Plan) -> Vec<FaultCandidate> {
    let longest = (plan.end - Time::START).scaled(0.5).min(LONGEST_BY_DEFAULT);
    let mut candidates = Vec::new();
    let mut add = |key, name: &str, mode| {
        candidates.push(FaultCandidate { key, name: name.to_owned(), mode, longest })
    };
    for source in plan.sources.values() {
        Mode::ALL
            .into_iter()
            .filter(|mode| *mode != Mode::Auth || source.gnocchi.is_some())
            .for_each(|mode| add("source", &source.name, mode.name()));
    }
    let generations = || plan.autoscalers.values().flat_map(|autoscaler| &autoscaler.generations);
    for (name, _) in Component::NAMED
        .into_iter()
        .filter(|(_, component)| generations().any(|generation| generation.relies_on(*component)))
    {
        add("controller", name, "down");
    }
    for group in plan.groups.values() {
        ["api-error", "no-capacity", "node-loss"]
            .into_iter()
            .for_each(|mode| add("nodeGroup", &group.name, mode));
    }
    let specs = || plan.rules.values().flat_map(|rule| &rule.specs);
    for (_, name) in plan.fleet.clusters.iter().filter(|(id, _)| {
        specs().flat_map(|spec| &spec.eligible).any(|site| plan.fleet.sites[*site] == *id)
    }) {
        add("cluster", name, "lost");
    }
    for (_, name) in
        plan.fleet.advisors.iter().filter(|(id, _)| {
            specs().flat_map(|spec| &spec.advisors).any(|advisor| advisor.id == *id)
        })
    {
        add("advisor", name, "silent");
    }
    candidates
}
