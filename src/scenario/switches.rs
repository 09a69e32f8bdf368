//! The keys by which a scenario turns on the Cluster Autoscaler, Karpenter and disruption budgets.
//! Without them, the objects of each are passed over, as they were in the first release.

use crate::document::Field;
use crate::manifest::Object;
use crate::manifest::nodes::NodeRole;

#[derive(Clone, Copy, Default)]
pub(super) struct Switches {
    pub(super) cluster_autoscaler: bool,
    /// Whether Karpenter is on: by name, or by an entry of `nodeGroups` that can only be a
    /// NodePool's.
    pub(super) karpenter: bool,
    /// Whether anything evicts pods, and so asks the budgets.
    pub(super) drains: bool,
}

impl Switches {
    /// Reads the switches. A malformed block counts as absent here, and is refused by compiling.
    pub(super) fn of(root: &Field) -> Self {
        let is_named = |name| root.dig(&["controllers", name]).is_ok_and(|it| it.is_present());
        let groups = root.get("nodeGroups").and_then(|it| it.entries()).unwrap_or_default();
        let faults = root.get("faults").and_then(|it| it.items()).unwrap_or_default();
        let cluster_autoscaler = is_named("clusterAutoscaler");
        let karpenter =
            is_named("karpenter") || groups.iter().any(|(_, it)| !it.has_key("allocatable"));
        let interrupts = faults.iter().any(|it| it.text_at("mode") == Some("spot-interruption"));
        Self {
            cluster_autoscaler,
            karpenter,
            drains: cluster_autoscaler || karpenter || interrupts,
        }
    }

    /// Whether an object is one of those that these switches bring in.
    pub(super) fn bring_in(self, object: &Object) -> bool {
        match object.node_role() {
            Some(NodeRole::NodePool) => self.karpenter,
            Some(NodeRole::Budget) => self.drains,
            Some(NodeRole::ClusterAutoscaler | NodeRole::Priorities) => self.cluster_autoscaler,
            None => false,
        }
    }
}
