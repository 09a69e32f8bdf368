//! The objects that scale nodes, and the budgets that they would meet.

use std::collections::BTreeSet;

use super::{Kind, Scalable, Survey};
use crate::base::limits;
use crate::control::node::cluster_autoscaler::Flags;
use crate::control::node::escalator::Config;
use crate::diagnostic::{Result, WarningKind};
use crate::manifest::nodes::{
    Constraints, DisruptionBudget, NodePool, NodeRole, cluster_autoscaler, flags_of,
};
use crate::manifest::{Class, Object, Workload, escalator};
use crate::model::instance_types::catalogue;

/// The name of the group that is invented for a Cluster Autoscaler that names none.
const INVENTED_GROUP: &str = "workers";

pub(crate) enum NodeScaler {
    Escalator(Config),
    /// Its flags, and each group that they name, with its fewest and its most nodes.
    ClusterAutoscaler(Flags, Vec<(String, (u32, u32))>),
    Karpenter(NodePool),
}

impl Survey {
    /// The scalable of the object at `index`, if that scales nodes which can be simulated.
    pub(super) fn node_scaler(&mut self, index: usize) -> Result<Option<Scalable>> {
        let object = &self.objects[index];
        let (mut name, mut members) = (object.name.name.clone(), vec![index]);
        let scaler = match object.node_role() {
            _ if object.class == Class::NodeGroup => {
                NodeScaler::Escalator(escalator::read(object, &mut Vec::new())?.config)
            }
            Some(NodeRole::ClusterAutoscaler) => {
                let flags = flags_of(object, &mut Vec::new())?;
                let named = cluster_autoscaler::groups_of(object)?.into_iter();
                let mut groups =
                    Vec::from_iter(named.map(|(name, limits)| (name.to_owned(), limits)));
                groups.retain(|(_, (_, max))| (1..=limits::NODES).contains(max));
                name = groups.first().map_or(INVENTED_GROUP, |(name, _)| name).to_owned();
                let has_priorities =
                    |it: &usize| self.objects[*it].node_role() == Some(NodeRole::Priorities);
                members.extend((0..self.objects.len()).filter(has_priorities));
                NodeScaler::ClusterAutoscaler(flags, groups)
            }
            Some(NodeRole::NodePool) => {
                let pool = NodePool::read(object, &mut Vec::new())?;
                if pool.offerings(&catalogue()).types.is_empty() {
                    let message = format!(
                        "{} is left out, since it allows no instance type of the catalogue.",
                        object.title()
                    );
                    let fix = match object.stand_ins.iter().any(|it| !it.is_name()) {
                        true => "fill in its placeholders first",
                        false => {
                            "to simulate it, list its types under `instanceTypes` in a scenario"
                        }
                    };
                    self.warnings.push(object.root().warning(
                        WarningKind::NotModelled,
                        message,
                        fix,
                    ));
                    return Ok(None);
                }
                NodeScaler::Karpenter(pool)
            }
            _ => return Ok(None),
        };
        Ok(Some(Scalable { title: object.title(), name, kind: Kind::Nodes(scaler), members }))
    }

    /// Gives each NodePool and Cluster Autoscaler all else that bears on its nodes: the workloads
    /// that nothing scales, the DaemonSets, and the node classes.
    pub(crate) fn fill_nodes(&mut self) {
        let is_tenant = |object: &Object| match object.class {
            Class::Workload(_) => {
                object.keeps_pods_running()
                    && Workload::read(object, &mut Vec::new()).is_ok()
                    && Constraints::read(object).is_ok()
            }
            _ => object.kind == "DaemonSet" || object.is_node_class(),
        };
        let scaled = BTreeSet::from_iter(self.scalables.iter().flat_map(|it| &it.members).copied());
        let mut tenants = Vec::from_iter((0..self.objects.len()).filter(|it| !scaled.contains(it)));
        tenants.retain(|index| is_tenant(&self.objects[*index]));
        for scalable in self.scalables.iter_mut().filter(|it| it.drains_nodes()) {
            scalable.members.extend(&tenants);
        }
    }

    /// The indices of the PodDisruptionBudgets that select the pods of any of these objects.
    pub(super) fn budgets_of(&self, members: &[usize]) -> Vec<usize> {
        let objects = members.iter().map(|index| &self.objects[*index]);
        let pods =
            Vec::from_iter(objects.filter(|it| !it.scales_nodes()).filter_map(|object| {
                Some((&object.name, Constraints::read(object).ok()??.labels))
            }));
        let is_theirs = |index: &usize| {
            let object = &self.objects[*index];
            object.node_role() == Some(NodeRole::Budget)
                && DisruptionBudget::read(object, &mut Vec::new()).is_ok_and(|budget| {
                    pods.iter().any(|(name, labels)| budget.selects(name, labels))
                })
        };
        (0..self.objects.len()).filter(is_theirs).collect()
    }
}
