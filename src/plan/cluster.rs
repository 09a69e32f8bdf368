//! The places where pods run: node groups, clusters, and the rules that choose among clusters.

use crate::base::{AdvisorId, ClusterId, SiteId, Table};
use crate::control::{escalator, placement};
use crate::diagnostic::{Location, Outline};
use crate::model::nodes;

/// A node group: identical nodes that are scaled together.
#[derive(Debug)]
pub(crate) struct Group {
    pub(crate) name: String,
    pub(crate) nodes: nodes::Settings,
    /// Escalator's configuration. Without one, the group keeps its size.
    pub(crate) escalator: Option<escalator::Config>,
    pub(crate) price_per_hour: Option<f64>,
    /// The location of the Escalator configuration, or else of the group's entry.
    pub(crate) location: Location,
    pub(crate) outline: Outline,
    /// The outline of the group's entry in the scenario.
    pub(crate) entry: Outline,
}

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
