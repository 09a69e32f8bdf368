//! The plan expanded over the clusters. A workload that a PlacementRule places has an instance in
//! every cluster, and so do its autoscalers and node group. Any other has one, in no cluster.

use std::collections::BTreeMap;

use super::autoscaler::Autoscaler;
use super::cluster::Group;
use super::workload::Workload;
use crate::base::{
    AutoscalerId, AutoscalerInstanceId, ClusterId, GroupId, Key, PoolId, Table, WorkloadId,
    WorkloadInstanceId,
};

#[derive(Debug)]
pub(crate) struct Layout {
    pub(crate) instances: Table<WorkloadInstanceId, WorkloadInstance>,
    pub(crate) autoscalers: Table<AutoscalerInstanceId, AutoscalerInstance>,
    pub(crate) pools: Table<PoolId, Pool>,
    pub(crate) instances_of: Table<WorkloadId, Vec<WorkloadInstanceId>>,
    pub(crate) instances_of_autoscaler: Table<AutoscalerId, Vec<AutoscalerInstanceId>>,
    pub(crate) pools_of: Table<GroupId, Vec<PoolId>>,
}

/// A workload in one cluster.
#[derive(Debug)]
pub(crate) struct WorkloadInstance {
    /// The name, as `WORKLOAD` or `WORKLOAD@CLUSTER`.
    pub(crate) name: String,
    pub(crate) workload: WorkloadId,
    pub(crate) cluster: Option<ClusterId>,
    pub(crate) pool: Option<PoolId>,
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
        let mut instances: Table<WorkloadInstanceId, WorkloadInstance> = Table::default();
        let mut by_pool: BTreeMap<(GroupId, Option<ClusterId>), Vec<WorkloadInstanceId>> =
            BTreeMap::new();
        let mut add_instances = |(workload, planned): (WorkloadId, &Workload)| {
            let in_clusters: Vec<Option<ClusterId>> = if planned.rule.is_some() {
                clusters.ids().map(Some).collect()
            } else {
                vec![None]
            };
            let add = |cluster| {
                let instance = instances.push(WorkloadInstance {
                    name: name_in(&planned.name, cluster),
                    workload,
                    cluster,
                    pool: None,
                    autoscalers: Vec::new(),
                });
                planned
                    .group
                    .into_iter()
                    .for_each(|group| by_pool.entry((group, cluster)).or_default().push(instance));
                instance
            };
            in_clusters.into_iter().map(add).collect::<Vec<_>>()
        };
        let instances_of: Table<WorkloadId, Vec<WorkloadInstanceId>> =
            workloads.iter().map(&mut add_instances).collect();

        for group in groups.ids() {
            if by_pool.range((group, None)..).next().is_none_or(|((other, _), _)| *other != group) {
                by_pool.insert((group, None), Vec::new());
            }
        }
        let (mut pools, mut pools_of) = (Table::default(), groups.map(|_| Vec::new()));
        for ((group, cluster), members) in by_pool {
            let pool = pools.push(Pool {
                name: name_in(&groups[group].name, cluster),
                group,
                cluster,
                instances: members.clone(),
            });
            members.into_iter().for_each(|instance| instances[instance].pool = Some(pool));
            pools_of[group].push(pool);
        }

        let (mut autoscaler_instances, mut instances_of_autoscaler) =
            (Table::default(), autoscalers.map(|_| Vec::new()));
        for (autoscaler, planned) in autoscalers.iter() {
            for &instance in &instances_of[planned.workload] {
                let name = name_in(&planned.name, instances[instance].cluster);
                let id = autoscaler_instances.push(AutoscalerInstance {
                    key: Key::new(&name),
                    name,
                    autoscaler,
                    instance,
                });
                instances[instance].autoscalers.push(id);
                instances_of_autoscaler[autoscaler].push(id);
            }
        }
        Self {
            instances,
            autoscalers: autoscaler_instances,
            pools,
            instances_of,
            instances_of_autoscaler,
            pools_of,
        }
    }

    /// A workload's instance in one cluster, or all its instances.
    pub(crate) fn instances_in(
        &self,
        workload: WorkloadId,
        cluster: Option<ClusterId>,
    ) -> impl Iterator<Item = WorkloadInstanceId> {
        self.instances_of[workload].iter().copied().filter(move |instance| {
            cluster.is_none() || self.instances[*instance].cluster == cluster
        })
    }

    /// A group's pool in one cluster, or all its pools.
    pub(crate) fn pools_in(
        &self,
        group: GroupId,
        cluster: Option<ClusterId>,
    ) -> impl Iterator<Item = PoolId> {
        self.pools_of[group]
            .iter()
            .copied()
            .filter(move |pool| cluster.is_none() || self.pools[*pool].cluster == cluster)
    }
}
