//! The places where pods run: clusters, and the rules that choose among them.

use crate::base::{AdvisorId, ClusterId, SiteId, Table};
use crate::control::placement;
use crate::diagnostic::{Location, Outline};

/// The clusters, and what PlacementRules know of them. Clusters and sites are in name order.
#[derive(Debug, Default)]
pub(crate) struct Fleet {
    pub(crate) clusters: Table<ClusterId, String>,
    pub(crate) sites: Table<SiteId, ClusterId>,
    pub(crate) advisors: Table<AdvisorId, String>,
}

/// A PlacementRule, which chooses the clusters that its workloads run in.
#[derive(Debug)]
pub(crate) struct Rule {
    pub(crate) name: String,
    /// The spec as first applied, then after each change.
    pub(crate) specs: Vec<placement::Spec>,
    /// The outline of each of `specs`.
    pub(crate) outlines: Vec<Outline>,
    pub(crate) location: Location,
}
