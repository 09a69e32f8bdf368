//! The groups that a workload's pods may run in, and what they ask of the node autoscalers.

use super::{Admission, Groups};
use crate::base::GroupId;
use crate::diagnostic::{Result, Warning, WarningKind, listed};
use crate::document::{Field, Name};
use crate::manifest::nodes::{Constraints, DO_NOT_DISRUPT, SAFE_TO_EVICT};
use crate::manifest::selector::read_labels;
use crate::manifest::{self, DEFAULT_GRACE_PERIOD, Object};
use crate::plan::{PodRules, Scaler};
use crate::scenario::schema::keys_of;

impl Groups {
    /// Reads where a workload runs: in the groups of its entry, or else in those that its manifest picks.
    pub(in crate::scenario::compile) fn place(
        &self,
        name: &Name,
        entry: &Field,
        (object, manifest): (Option<&Object>, &manifest::Workload),
        warnings: &mut Vec<Warning>,
    ) -> Result<(Vec<GroupId>, PodRules)> {
        let object = object.filter(|_| self.switches.drains);
        let constraints = object.map(Constraints::read).transpose()?.flatten();
        let mut groups = self.named_by(&entry.get("nodeGroup")?)?;
        if groups.is_empty() {
            groups.extend(self.selected_by(&manifest.node_labels));
        }
        let picks_by_constraints = self.switches.cluster_autoscaler || self.switches.karpenter;
        if let Some((object, constraints)) =
            object.zip(constraints.as_ref()).filter(|_| picks_by_constraints)
        {
            if groups.is_empty() {
                groups.extend(self.planned.ids().filter(|id| self.admits(*id, constraints)));
            }
            warnings.extend(self.warning(object, constraints, &groups)?);
        }
        let mut rules = read_rules(name, entry, constraints.as_ref())?;
        rules.grace_period = match object {
            _ if let Some(stated) = entry.optional("gracePeriod", Field::span)? => stated,
            Some(object) if self.switches.karpenter => object.grace_period()?,
            _ => DEFAULT_GRACE_PERIOD,
        };
        for &id in &groups {
            if let (Admission::NodePool(manifest), Some(pool)) =
                (&self.admissions[id], self.planned[id].node_pool())
            {
                let own = constraints
                    .as_ref()
                    .and_then(|it| it.offerings_in(manifest, &self.setup.types));
                rules.offerings.insert(id, own.unwrap_or_else(|| pool.offerings.clone()));
            }
        }
        Ok((groups, rules))
    }

    fn named_by(&self, field: &Field) -> Result<Vec<GroupId>> {
        let mut groups = Vec::new();
        for item in field.one_or_more()? {
            let id = item.naming(|name| self.find(name))?;
            if groups.contains(&id) {
                return Err(item.refuse("the list already has that group", "remove one of the two"));
            }
            groups.push(id);
        }
        Ok(groups)
    }

    fn admits(&self, id: GroupId, constraints: &Constraints) -> bool {
        match &self.admissions[id] {
            Admission::Label(..) => false,
            Admission::Taints(taints) => constraints.admit(&self.planned[id].labels, taints),
            Admission::NodePool(pool) => {
                constraints.offerings_in(pool, &self.setup.types).is_some()
            }
        }
    }

    /// What surely keeps a workload's pods out of a group. A cloud's group need not list its labels.
    fn obstacle(&self, id: GroupId, constraints: &Constraints) -> Option<String> {
        match &self.admissions[id] {
            Admission::Label(..) => None,
            Admission::Taints(taints) => constraints.untolerated(taints),
            Admission::NodePool(pool) => constraints.obstacle_in(pool),
        }
    }

    /// The warning for a workload that no group takes, or for its rules that a run leaves out.
    fn warning(
        &self,
        object: &Object,
        constraints: &Constraints,
        groups: &[GroupId],
    ) -> Result<Option<Warning>> {
        let (title, scalers) =
            (object.title(), || groups.iter().map(|id| &self.planned[*id].scaler));
        let obstacle = |id: GroupId| {
            Some(format!(
                " As for `{}`, {}.",
                self.planned[id].name,
                self.obstacle(id, constraints)?
            ))
        };
        if groups.is_empty() {
            let reason = self.planned.ids().find_map(obstacle);
            let message = format!(
                "No node group takes the pods of {title}, so here they always have room. In a cluster with no other nodes, they would stay pending.{}",
                reason.unwrap_or_default()
            );
            let fix = "check its node selector, affinity and tolerations; or add the group that it runs in, with the `labels` that it asks for";
            return Ok(Some(object.root().warning(WarningKind::NotWired, message, fix)));
        }
        if let Some(reason) = groups.iter().copied().find_map(obstacle) {
            let message =
                format!("`nodeGroup` puts the pods of {title} where a cluster would not.{reason}");
            let fix = "check its node selector, affinity and tolerations";
            return Ok(Some(object.root().warning(WarningKind::NotWired, message, fix)));
        }
        let has_node_pool = scalers().any(|it| matches!(it, Scaler::Karpenter(_)));
        let mut parts = constraints.unmodelled(has_node_pool.then_some(&self.setup.types))?;
        parts.extend(
            object
                .node
                .child("spec")
                .filter(|it| it.has_key("volumeClaimTemplates"))
                .map(|_| "`volumeClaimTemplates`".to_owned()),
        );
        if scalers().any(|it| matches!(it, Scaler::ClusterAutoscaler { .. }))
            && constraints.safe_to_evict.is_none()
        {
            let keeps = [
                (constraints.have_local_storage()?, "local storage"),
                (object.name.namespace() == "kube-system", "place in `kube-system`"),
            ];
            parts.extend(keeps.iter().filter(|(has, _)| *has).map(|(_, what)| {
                format!("its {what} (for which the Cluster Autoscaler may keep its nodes)")
            }));
        }
        let message = format!(
            "The pods of {title} are placed and evicted without regard to {}.",
            listed(&parts)
        );
        let fix =
            "expect a real cluster to need more nodes than this run, and check that by other means";
        Ok((!parts.is_empty())
            .then(|| object.root().warning(WarningKind::NotModelled, message, fix)))
    }
}

/// Reads the pods' labels and annotations. The entry's are laid over the manifest's.
fn read_rules(name: &Name, entry: &Field, manifest: Option<&Constraints>) -> Result<PodRules> {
    let annotations = entry.get("annotations")?;
    annotations.only(keys_of("annotations"))?;
    let stated = |key| annotations.optional(key, Field::boolean);
    let mut labels = manifest
        .map_or_else(|| [("app".to_owned(), name.name.clone())].into(), |it| it.labels.clone());
    labels.extend(read_labels(&entry.get("labels")?)?);
    Ok(PodRules {
        labels,
        safe_to_evict: stated(SAFE_TO_EVICT)?.or(manifest.and_then(|it| it.safe_to_evict)),
        do_not_disrupt: stated(DO_NOT_DISRUPT)?
            .unwrap_or(manifest.is_some_and(|it| it.do_not_disrupt)),
        ..PodRules::default()
    })
}
