//! The plan expanded over the clusters. A workload that a PlacementRule places has an instance in
//! every cluster, and so do its autoscalers and node group. Any other has one, in no cluster.

use std::collections::BTreeMap;

use super::autoscaler::Autoscaler;
use super::node_layout::{BudgetInstance, NodeScalerInstance};
use super::nodes::Group;
use super::workload::Workload;
use crate::base::{
    AutoscalerId, AutoscalerInstanceId, BudgetId, ClusterId, GroupId, Key, NodeScalerId, PoolId,
    Table, WorkloadId, WorkloadInstanceId,
};
use crate::control::node::PodSpec;

#[derive(Debug, Default)]
pub(crate) struct Layout {
    pub(crate) instances: Table<WorkloadInstanceId, WorkloadInstance>,
    pub(crate) autoscalers: Table<AutoscalerInstanceId, AutoscalerInstance>,
    pub(crate) pools: Table<PoolId, Pool>,
    pub(crate) instances_of: Table<WorkloadId, Vec<WorkloadInstanceId>>,
    pub(crate) instances_of_autoscaler: Table<AutoscalerId, Vec<AutoscalerInstanceId>>,
    pub(crate) pools_of: Table<GroupId, Vec<PoolId>>,
    pub(crate) pods: Table<WorkloadInstanceId, PodSpec>,
    pub(crate) budgets: Table<BudgetId, BudgetInstance>,
    pub(crate) node_scalers: Table<NodeScalerId, NodeScalerInstance>,
}

/// A workload in one cluster.
#[derive(Debug)]
pub(crate) struct WorkloadInstance {
    /// The name, as `WORKLOAD` or `WORKLOAD@CLUSTER`.
    pub(crate) name: String,
    pub(crate) workload: WorkloadId,
    pub(crate) cluster: Option<ClusterId>,
    /// The pools that its pods may run in, in the order of the workload's groups.
    pub(crate) pools: Vec<PoolId>,
    pub(crate) autoscalers: Vec<AutoscalerInstanceId>,
}

/// An autoscaler in one cluster.
#[derive(Debug)]
pub(crate) struct AutoscalerInstance {
    /// The name, as `AUTOSCALER` or `AUTOSCALER@CLUSTER`.
    pub(crate) name: String,
    pub(crate) key: Key,
    pub(crate) autoscaler: AutoscalerId,
    pub(crate) instance: WorkloadInstanceId,
}

/// A node group in one cluster.
#[derive(Debug)]
pub(crate) struct Pool {
    /// The name, as `GROUP` or `GROUP@CLUSTER`.
    pub(crate) name: String,
    pub(crate) group: GroupId,
    pub(crate) cluster: Option<ClusterId>,
    pub(crate) instances: Vec<WorkloadInstanceId>,
    pub(crate) scaler: Option<NodeScalerId>,
    /// The node autoscalers that watch all the pods and nodes of its cluster.
    pub(crate) watchers: Vec<NodeScalerId>,
}

impl Layout {
    pub(crate) fn of(
        workloads: &Table<WorkloadId, Workload>,
        autoscalers: &Table<AutoscalerId, Autoscaler>,
        groups: &Table<GroupId, Group>,
        clusters: &Table<ClusterId, String>,
    ) -> Self {
        let name_in = |name: &str, cluster: Option<ClusterId>| {
            cluster.map_or(name.to_owned(), |cluster| format!("{name}@{}", clusters[cluster]))
        };
        let mut layout = Self::default();
        let mut by_pool: BTreeMap<(GroupId, Option<ClusterId>), Vec<_>> = BTreeMap::new();
        for (workload, planned) in workloads.iter() {
            let in_clusters = match planned.rule {
                Some(_) => clusters.ids().map(Some).collect(),
                None => vec![None],
            };
            layout.instances_of.push(Vec::new());
            for cluster in in_clusters {
                let instance = layout.instances.push(WorkloadInstance {
                    name: name_in(&planned.name, cluster),
                    workload,
                    cluster,
                    pools: Vec::new(),
                    autoscalers: Vec::new(),
                });
                layout.instances_of[workload].push(instance);
                for &group in &planned.groups {
                    by_pool.entry((group, cluster)).or_default().push(instance);
                }
            }
        }

        for group in groups.ids() {
            if by_pool.range((group, None)..).next().is_none_or(|((other, _), _)| *other != group) {
                by_pool.insert((group, None), Vec::new());
            }
        }
        layout.pools_of = groups.map(|_| Vec::new());
        for ((group, cluster), instances) in by_pool {
            let name = name_in(&groups[group].name, cluster);
            let pool = layout.pools.push(Pool {
                name,
                group,
                cluster,
                instances,
                scaler: None,
                watchers: Vec::new(),
            });
            layout.pools_of[group].push(pool);
        }
        for instance in &mut layout.instances.rows {
            let pools =
                workloads[instance.workload].groups.iter().flat_map(|it| &layout.pools_of[*it]);
            instance.pools =
                pools.copied().filter(|it| layout.pools[*it].cluster == instance.cluster).collect();
        }

        layout.instances_of_autoscaler = autoscalers.map(|_| Vec::new());
        for (autoscaler, planned) in autoscalers.iter() {
            for &instance in &layout.instances_of[planned.workload] {
                let name = name_in(&planned.name, layout.instances[instance].cluster);
                let key = Key::new(&name);
                let id =
                    layout.autoscalers.push(AutoscalerInstance { name, key, autoscaler, instance });
                layout.instances[instance].autoscalers.push(id);
                layout.instances_of_autoscaler[autoscaler].push(id);
            }
        }
        layout
    }

    /// A workload's instance in one cluster, or all its instances.
    pub(crate) fn instances_in(
        &self,
        workload: WorkloadId,
        cluster: Option<ClusterId>,
    ) -> impl Iterator<Item = WorkloadInstanceId> {
        let instances = self.instances_of[workload].iter().copied();
        instances.filter(move |id| cluster.is_none() || self.instances[*id].cluster == cluster)
    }

    /// The pools that start and stop with this one, since they have one autoscaler.
    pub(crate) fn scaled_with<'a>(&'a self, pool: &'a PoolId) -> &'a [PoolId] {
        self.pools[*pool]
            .scaler
            .map_or(std::slice::from_ref(pool), |id| &self.node_scalers[id].pools)
    }

    /// A group's pool in one cluster, or all its pools.
    pub(crate) fn pools_in(
        &self,
        group: GroupId,
        cluster: Option<ClusterId>,
    ) -> impl Iterator<Item = PoolId> {
        let pools = self.pools_of[group].iter().copied();
        pools.filter(move |id| cluster.is_none() || self.pools[*id].cluster == cluster)
    }
}
