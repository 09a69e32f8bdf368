//! Taking pods off their nodes, within the PodDisruptionBudgets, and replacing them.

use super::World;
use crate::base::{NodeId, PoolId, WorkloadInstanceId};
use crate::control::node::{Eviction, Pod};
use crate::model::pods::Pods;
use crate::sim::observation::{Displaced, Displacement, Observation, Observer};

impl<O: Observer> World<'_, O> {
    /// Deletes a pod as the API server's eviction does, unless its budget refuses.
    pub(super) fn evict(&mut self, Eviction { node, pod, is_forced, longest_grace }: Eviction) {
        let node = &self.state.nodes.registry[node];
        let Ok(position) = node.position_of(pod) else { return };
        let (pod, pool, now) = (node.pods[position], node.kind.pool, self.state.now);
        let is_ready = self.state.instances[pod.owner].pods.is_ready(pod.serial);
        let is_allowed = match self.plan.layout.pods[pod.owner].budgets[..] {
            [] => true,
            [only] => self.plan.budget(only).spec.allows_eviction(self.state.spare[only], is_ready),
            _ => false,
        };
        if is_allowed || is_forced {
            let by = if is_forced { Displacement::Deletion } else { Displacement::Eviction };
            self.displace(pod, pool, by, |pods| pods.evict(now, pod.serial, longest_grace));
        }
    }

    /// Removes a node, and kills the pods that are still on it.
    pub(super) fn remove_node(&mut self, id: NodeId, by: Displacement) {
        let node = self.state.nodes.terminate(id);
        for pod in node.pods {
            self.displace(pod, node.kind.pool, by, |pods| pods.lose(pod.serial));
        }
    }

    /// Lets the controllers of the displaced pods replace them, in the order of the originals.
    pub(super) fn replace_displaced(&mut self) {
        if self.displaced.is_empty() {
            return;
        }
        let mut displaced = std::mem::take(&mut self.displaced);
        displaced.sort_by_key(|pod| pod.serial);
        displaced
            .iter()
            .for_each(|pod| self.reconcile_pods(pod.owner, (!pod.is_terminating).into()));
    }

    /// Works out anew what the budgets over an instance have to spare.
    pub(super) fn update_budgets(&mut self, id: WorkloadInstanceId) {
        for &budget in &self.plan.layout.pods[id].budgets {
            let members = self.plan.layout.budgets[budget].instances.iter();
            let (desired, ready) = members.fold((0_u32, 0_u32), |(desired, ready), id| {
                let counts = self.state.instances[*id].pods.counts();
                (desired.saturating_add(counts.desired), ready.saturating_add(counts.ready))
            });
            self.state.spare[budget] = self.plan.budget(budget).spec.spare(desired, ready);
            self.state.version += 1;
        }
    }

    fn displace(
        &mut self,
        pod: Pod,
        pool: PoolId,
        by: Displacement,
        remove: impl FnOnce(&mut Pods),
    ) {
        let (instance, pods) = (pod.owner, &mut self.state.instances[pod.owner].pods);
        let was_ready = pods.is_ready(pod.serial);
        remove(pods);
        let left = pods.counts();
        if !pod.is_terminating {
            self.emit(Observation::Displaced(Displaced { instance, pool, by, was_ready, left }));
        }
        self.displaced.push(pod);
        self.follow_on_nodes(instance);
        self.update_budgets(instance);
    }
}
