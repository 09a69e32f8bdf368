//! A PlacementRule's `spec`, with its selectors already applied.

use crate::base::{AdvisorId, SiteId, Span};

#[derive(Clone, Debug)]
pub(crate) struct Spec {
    /// The sites that pass `targetLabels`, `targets` and `deployerType`, as the API lists them.
    pub(crate) eligible: Vec<SiteId>,
    /// The number of sites to choose, or `None` for all that the predicates allow.
    pub(crate) replicas: Option<usize>,
    /// The bonus points of a site that is already chosen.
    pub(crate) decision_weight: i64,
    pub(crate) advisors: Vec<Advisor>,
}

#[derive(Clone, Debug)]
pub(crate) struct Advisor {
    pub(crate) id: AdvisorId,
    pub(crate) role: Role,
    pub(crate) weight: i64,
    pub(crate) latency: Span,
    pub(crate) kind: AdvisorKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Predicate,
    Priority,
    /// Any other `type`. The rule waits for the advisor, and then ignores its answer.
    Ignored,
}

/// The way in which an advisor comes to its answer.
#[derive(Clone, Debug)]
pub(crate) enum AdvisorKind {
    Alphabet,
    /// The vetoed sites, or `None` if the advisor has no `rules`.
    Veto(Option<Vec<SiteId>>),
    /// The scores that the scenario gives to sites, from 0 to 100.
    Scripted(Vec<(SiteId, i64)>),
    /// No advisor of that name is running.
    Absent,
}

/// One incarnation of a site. A site that leaves and returns is a new candidate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Candidate {
    pub(crate) site: SiteId,
    pub(crate) incarnation: u32,
}
