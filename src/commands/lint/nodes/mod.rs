//! The checks of what scales nodes, and of the workloads and budgets that it would meet.

mod drains;
pub(super) mod escalator;
mod node_pool;
mod tenant;

use std::collections::{BTreeMap, BTreeSet};

use super::Notes;
use super::owners::Owners;
use crate::diagnostic::Warning;
use crate::manifest::Object;
use crate::manifest::nodes::{DisruptionBudget, NodePool, NodeRole, flags_of, misspelt_kind};
use crate::plan::Controllers;
use tenant::Tenant;

/// The other objects that it takes to find an object's findings again, all by their indices.
pub(super) type Witnesses = BTreeMap<usize, BTreeSet<usize>>;

/// The objects that bear on nodes, each with its index.
struct Cluster<'a> {
    objects: &'a [Object],
    pools: Vec<(usize, NodePool)>,
    /// The Cluster Autoscaler's Deployment, if it removes nodes.
    cluster_autoscaler: Option<usize>,
    budgets: Vec<(usize, DisruptionBudget<'a>)>,
    tenants: Vec<Tenant<'a>>,
}

/// A warning about the object at `index`, which rests on its `witnesses`.
struct Found {
    index: usize,
    warning: Warning,
    witnesses: Vec<usize>,
}

pub(super) fn check(owners: &Owners, controllers: &Controllers, notes: &mut [Notes]) -> Witnesses {
    let cluster = Cluster::read(owners, controllers, notes);
    let mut all = Witnesses::new();
    for Found { index, warning, witnesses } in
        node_pool::check(&cluster).into_iter().chain(drains::check(&cluster))
    {
        notes[index].0.push(warning);
        all.entry(index).or_default().extend(witnesses);
    }
    all
}

impl<'a> Cluster<'a> {
    fn read(owners: &Owners<'a>, controllers: &Controllers, notes: &mut [Notes]) -> Self {
        let objects = owners.objects;
        let (pools, budgets, tenants) = Default::default();
        let mut cluster = Self { objects, pools, cluster_autoscaler: None, budgets, tenants };
        let has_scaler = objects.iter().any(Object::scales_nodes);
        for (index, (object, notes)) in objects.iter().zip(notes).enumerate() {
            match object.node_role() {
                Some(NodeRole::NodePool) => {
                    let pool = NodePool::read(object, &mut notes.0);
                    cluster.pools.extend(notes.accept(object, pool).map(|pool| (index, pool)));
                }
                Some(NodeRole::ClusterAutoscaler) => {
                    let read = flags_of(object, &mut notes.0);
                    if notes.accept(object, read).is_some_and(|it| it.scales_down) {
                        cluster.cluster_autoscaler = Some(index);
                    }
                }
                Some(NodeRole::Budget) => {
                    // Unless something drains nodes, a budget's mistakes have no bearing on scaling.
                    let notes = if has_scaler { notes } else { &mut Notes::default() };
                    let budget = DisruptionBudget::read(object, &mut notes.0);
                    cluster.budgets.extend(notes.accept(object, budget).map(|it| (index, it)));
                }
                Some(NodeRole::Priorities) | None => notes.0.extend(misspelt_kind(object)),
            }
        }
        if has_scaler || !cluster.budgets.is_empty() {
            let read = |index| Tenant::read(index, owners, &cluster.pools, controllers);
            cluster.tenants = (0..objects.len()).filter_map(read).collect();
        }
        cluster
    }
}
