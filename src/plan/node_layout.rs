//! The part of the layout that the scheduler and the node autoscalers read.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Plan;
use super::nodes::Scaler;
use crate::base::{ClusterId, PoolId, Table, WorkloadInstanceId};
use crate::control::node::{Choice, Offering, PodSpec, cluster_autoscaler, escalator, karpenter};

/// A node autoscaler in one cluster. Escalator counts as one for each of its groups.
#[derive(Debug)]
pub(crate) struct NodeScalerInstance {
    /// The name that keys its timer's phase.
    pub(crate) name: String,
    pub(crate) pools: Vec<PoolId>,
    pub(crate) spec: NodeScalerSpec,
}

#[derive(Debug)]
pub(crate) enum NodeScalerSpec {
    Escalator(PoolId, escalator::Config),
    ClusterAutoscaler(cluster_autoscaler::Config),
    Karpenter(karpenter::Config),
}

/// A PodDisruptionBudget in one cluster.
#[derive(Debug)]
pub(crate) struct BudgetInstance {
    /// Its index among the plan's budgets.
    pub(crate) budget: usize,
    pub(crate) instances: Vec<WorkloadInstanceId>,
}

impl Plan {
    /// Completes the layout, once the rest of the plan stands.
    pub(crate) fn lay_out_nodes(&mut self) {
        self.layout.pods = self.pod_specs();
        self.lay_out_budgets();
        let mut clusters = BTreeMap::<Option<ClusterId>, Vec<PoolId>>::new();
        for id in self.layout.pools.ids() {
            clusters.entry(self.layout.pools[id].cluster).or_default().push(id);
            if let Some(&config) = self.group_of(id).escalator() {
                self.add_node_scaler(vec![id], &[], NodeScalerSpec::Escalator(id, config));
            }
        }
        for pools in clusters.values() {
            for (own, spec) in
                [self.cluster_autoscaler_of(pools), self.karpenter_of(pools)].into_iter().flatten()
            {
                self.add_node_scaler(own, pools, spec);
            }
        }
    }

    fn add_node_scaler(&mut self, pools: Vec<PoolId>, watched: &[PoolId], spec: NodeScalerSpec) {
        let Some(first) = pools.first() else { return };
        let name = self.layout.pools[*first].name.clone();
        let id =
            self.layout.node_scalers.push(NodeScalerInstance { name, pools: pools.clone(), spec });
        pools.iter().for_each(|pool| self.layout.pools[*pool].scaler = Some(id));
        watched.iter().for_each(|pool| self.layout.pools[*pool].watchers.push(id));
    }

    fn cluster_autoscaler_of(&self, pools: &[PoolId]) -> Option<(Vec<PoolId>, NodeScalerSpec)> {
        let flags = self.nodes.cluster_autoscaler.as_ref()?.flags.clone();
        let groups = Vec::from_iter(pools.iter().filter_map(|&pool| {
            let group = self.group_of(pool);
            let Scaler::ClusterAutoscaler { priority } = group.scaler else { return None };
            Some(cluster_autoscaler::Group {
                pool,
                size: group.nodes.size,
                labels: group.labels.clone(),
                priority,
            })
        }));
        let own = groups.iter().map(|group| group.pool).collect();
        let config = cluster_autoscaler::Config { flags, groups, pools: pools.to_vec() };
        Some((own, NodeScalerSpec::ClusterAutoscaler(config)))
    }

    fn karpenter_of(&self, all: &[PoolId]) -> Option<(Vec<PoolId>, NodeScalerSpec)> {
        let spec = |pool: &PoolId| Some((*pool, self.group_of(*pool).node_pool()?.spec.clone()));
        let pools = BTreeMap::from_iter(all.iter().filter_map(spec));
        let (own, others) = all.iter().partition(|pool| pools.contains_key(pool));
        let (flags, types) = (self.nodes.karpenter?, self.nodes.types.clone());
        Some((
            own,
            NodeScalerSpec::Karpenter(karpenter::Config {
                flags,
                start: self.start,
                types,
                pools,
                others,
            }),
        ))
    }

    fn pod_specs(&self) -> Table<WorkloadInstanceId, PodSpec> {
        let mut specs = self.layout.instances.map(|instance| {
            let workload = &self.workloads[instance.workload];
            let choice = |&pool: &PoolId| {
                let offerings = workload.pod.offerings.get(&self.layout.pools[pool].group);
                let overhead = self.group_of(pool).nodes.size.overhead;
                Choice::of(
                    pool,
                    offerings.cloned().unwrap_or_default(),
                    &self.nodes.types,
                    overhead,
                )
            };
            PodSpec {
                requests: workload.requests,
                choices: instance.pools.iter().map(choice).collect(),
                safe_to_evict: workload.pod.safe_to_evict,
                do_not_disrupt: workload.pod.do_not_disrupt,
                grace_period: workload.pod.grace_period,
                ..PodSpec::default()
            }
        });
        let share = |pod: &PodSpec| {
            let Choice { pool, offerings, .. } = pod.choices.first()?;
            let offering = offerings
                .types
                .first()
                .map(|&instance_type| Offering { instance_type, is_spot: false });
            let size = self.group_of(*pool).nodes.size_of(offering);
            (size.allocatable.cpu > 0).then(|| Reverse(size.share_of(pod.requests)))
        };
        let mut shares = Vec::from_iter(specs.values().map(share));
        shares.sort();
        for pod in &mut specs.rows {
            pod.size_rank = shares.partition_point(|other| *other < share(pod));
        }
        specs
    }

    fn lay_out_budgets(&mut self) {
        let layout = &mut self.layout;
        for (index, budget) in self.nodes.budgets.iter().enumerate() {
            let mut clusters = BTreeMap::<_, Vec<_>>::new();
            for &id in budget.workloads.iter().flat_map(|workload| &layout.instances_of[*workload])
            {
                clusters.entry(layout.instances[id].cluster).or_default().push(id);
            }
            for instances in clusters.into_values() {
                let id = layout
                    .budgets
                    .push(BudgetInstance { budget: index, instances: instances.clone() });
                for instance in instances {
                    layout.pods[instance].budgets.push(id);
                    layout.pods[instance].has_closed_budget |= budget.spec.is_closed();
                }
            }
        }
    }
}
