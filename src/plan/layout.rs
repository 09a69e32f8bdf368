//! The world laid out flat: each placed workload, with its autoscalers and node group, once for
//! every cluster. What is not placed is there once, in no cluster.

use std::collections::BTreeMap;

use super::autoscaler::Autoscaler;
use super::{Group, Workload};
use crate::base::random::Key;
use crate::base::units::{
    AutoscalerId, ClusterId, CopyId, GroupId, LoopId, PoolId, Table, WorkloadId,
};

#[derive(Debug)]
pub(crate) struct Layout {
    pub(crate) copies: Table<CopyId, WorkloadCopy>,
    pub(crate) loops: Table<LoopId, Loop>,
    pub(crate) pools: Table<PoolId, Pool>,
    pub(crate) copies_of: Table<WorkloadId, Vec<CopyId>>,
    pub(crate) loops_of: Table<AutoscalerId, Vec<LoopId>>,
    pub(crate) pools_of: Table<GroupId, Vec<PoolId>>,
}

#[derive(Debug)]
pub(crate) struct WorkloadCopy {
    /// `WORKLOAD` or `WORKLOAD@CLUSTER`.
    pub(crate) name: String,
    pub(crate) workload: WorkloadId,
    pub(crate) cluster: Option<ClusterId>,
    pub(crate) pool: Option<PoolId>,
    pub(crate) loops: Vec<LoopId>,
}

#[derive(Debug)]
pub(crate) struct Loop {
    /// `AUTOSCALER` or `AUTOSCALER@CLUSTER`.
    pub(crate) name: String,
    pub(crate) key: Key,
    pub(crate) autoscaler: AutoscalerId,
    pub(crate) copy: CopyId,
}

#[derive(Debug)]
pub(crate) struct Pool {
    /// `GROUP` or `GROUP@CLUSTER`.
    pub(crate) name: String,
    pub(crate) group: GroupId,
    pub(crate) cluster: Option<ClusterId>,
    pub(crate) copies: Vec<CopyId>,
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
        let mut copies: Table<CopyId, WorkloadCopy> = Table::default();
        let mut tenants: BTreeMap<(GroupId, Option<ClusterId>), Vec<CopyId>> = BTreeMap::new();
        let mut add_copies = |(workload, planned): (WorkloadId, &Workload)| {
            let homes: Vec<Option<ClusterId>> = if planned.rule.is_some() {
                clusters.ids().map(Some).collect()
            } else {
                vec![None]
            };
            let add = |cluster| {
                let copy = copies.push(WorkloadCopy {
                    name: name_in(&planned.name, cluster),
                    workload,
                    cluster,
                    pool: None,
                    loops: Vec::new(),
                });
                planned
                    .group
                    .into_iter()
                    .for_each(|group| tenants.entry((group, cluster)).or_default().push(copy));
                copy
            };
            homes.into_iter().map(add).collect::<Vec<_>>()
        };
        let copies_of: Table<WorkloadId, Vec<CopyId>> =
            workloads.iter().map(&mut add_copies).collect();

        for group in groups.ids() {
            if tenants.range((group, None)..).next().is_none_or(|((other, _), _)| *other != group) {
                tenants.insert((group, None), Vec::new());
            }
        }
        let (mut pools, mut pools_of) = (Table::default(), groups.map(|_| Vec::new()));
        for ((group, cluster), tenants) in tenants {
            let pool = pools.push(Pool {
                name: name_in(&groups[group].name, cluster),
                group,
                cluster,
                copies: tenants.clone(),
            });
            tenants.into_iter().for_each(|copy| copies[copy].pool = Some(pool));
            pools_of[group].push(pool);
        }

        let (mut loops, mut loops_of) = (Table::default(), autoscalers.map(|_| Vec::new()));
        for (autoscaler, planned) in autoscalers.iter() {
            for &copy in &copies_of[planned.workload] {
                let name = name_in(&planned.name, copies[copy].cluster);
                let id = loops.push(Loop { key: Key::new(&name), name, autoscaler, copy });
                copies[copy].loops.push(id);
                loops_of[autoscaler].push(id);
            }
        }
        Self { copies, loops, pools, copies_of, loops_of, pools_of }
    }

    /// A workload's copy in one cluster, or all its copies.
    pub(crate) fn copies_in(
        &self,
        workload: WorkloadId,
        cluster: Option<ClusterId>,
    ) -> impl Iterator<Item = CopyId> {
        self.copies_of[workload]
            .iter()
            .copied()
            .filter(move |copy| cluster.is_none() || self.copies[*copy].cluster == cluster)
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
