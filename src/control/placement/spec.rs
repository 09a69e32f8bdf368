//! A PlacementRule's `spec`, with its selectors already applied.

use crate::base::units::{AdvisorId, SiteId, Span};

#[derive(Clone, Debug)]
pub(crate) struct Spec {
    /// The sites that pass `targetLabels`, `targets` and `deployerType`, as the API lists them.
    pub(crate) eligible: Vec<SiteId>,
    /// How many to decide on. Absent, all that the predicates allow.
    pub(crate) replicas: Option<usize>,
    /// The bonus of a site that is already decided on.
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
    /// Any other `type`: waited for, and then ignored.
    Ignored,
}

/// How an advisor comes to its answer.
#[derive(Clone, Debug)]
pub(crate) enum AdvisorKind {
    Alphabet,
    /// The vetoed sites, if it has `rules` at all.
    Veto(Option<Vec<SiteId>>),
    /// Scores from 0 to 100.
    Scripted(Vec<(SiteId, i64)>),
    /// Nothing serves that name.
    Absent,
}

/// A site as one object. One that leaves and returns is another candidate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Candidate {
    pub(crate) site: SiteId,
    pub(crate) incarnation: u32,
}
