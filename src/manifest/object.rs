//! One Kubernetes object, and the part that its kind plays.

use std::sync::Arc;

use super::placeholder::StandIn;
use crate::control::WorkloadKind;
use crate::diagnostic::{Result, Warning};
use crate::document::yaml::Node;
use crate::document::{Directory, Field, Name};

const METADATA_KEYS: [&str; 16] = [
    "name",
    "namespace",
    "labels",
    "annotations",
    "generateName",
    "ownerReferences",
    "finalizers",
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "managedFields",
    "selfLink",
    "clusterName",
];

/// A manifest whose kind and name are known, with the rest still unread.
#[derive(Clone, Debug)]
pub(crate) struct Object {
    pub(crate) kind: String,
    pub(crate) name: Name,
    pub(crate) class: Class,
    /// The `KIND/NAME` of each object that made this one, as an export from a cluster shows it.
    pub(crate) owners: Vec<String>,
    pub(crate) node: Node,
    /// The document that a patch would apply to, if that is not `node`: the object as it was before
    /// any value was set, or the ConfigMap or configuration that lists a node group.
    pub(crate) original: Option<Arc<Node>>,
    /// The placeholders that were replaced in `node`.
    pub(crate) stand_ins: Vec<StandIn>,
    /// The warnings for the values of repeated keys that were dropped from `node`.
    pub(crate) overridden: Vec<Warning>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    ScaledObject,
    ScaledJob,
    Hpa(HpaVersion),
    Workload(WorkloadKind),
    /// One entry of Escalator's `node_groups`.
    NodeGroup,
    PlacementRule,
    Deployer,
    /// Any other kind, which is passed over unless an autoscaler targets it.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum HpaVersion {
    V1,
    V2Beta1,
    /// Version v2, or v2beta2, which has the same fields.
    V2,
}

impl Object {
    /// An object that nothing owns, and in which nothing was set.
    pub(crate) fn new(kind: String, name: Name, class: Class, node: Node) -> Self {
        let (owners, stand_ins, overridden) = Default::default();
        Self { kind, name, class, owners, node, original: None, stand_ins, overridden }
    }

    pub(crate) fn root(&self) -> Field<'_> {
        Field::manifest(&self.node)
    }

    /// The tree, for setting values in. The original is kept, so that a patch can be made.
    pub(crate) fn edit(&mut self) -> &mut Node {
        self.original.get_or_insert_with(|| self.node.clone().into());
        &mut self.node
    }

    /// Warns of repeated keys, and of unknown ones at the top and in `metadata`, where a wrongly
    /// indented key ends up.
    pub(crate) fn warn_of_unknown_fields(&self, warnings: &mut Vec<Warning>) -> Result<()> {
        warnings.extend_from_slice(&self.overridden);
        let root = self.root();
        root.warn_of_others(&["apiVersion", "kind", "metadata", "spec", "status"], warnings)?;
        root.get("metadata")?.warn_of_others(&METADATA_KEYS, warnings)
    }

    pub(crate) fn is_autoscaler(&self) -> bool {
        matches!(self.class, Class::ScaledObject | Class::ScaledJob | Class::Hpa(_))
    }

    pub(crate) fn is_workload(&self) -> bool {
        matches!(self.class, Class::Workload(_))
    }

    /// Whether it is a workload whose pods stay on nodes. A Job's pods end, an owned workload is
    /// counted with its owner, and the Cluster Autoscaler's own Deployment only supplies flags.
    pub(crate) fn keeps_pods_running(&self) -> bool {
        matches!(self.class, Class::Workload(kind) if kind != WorkloadKind::Job)
            && self.owners.is_empty()
            && !self.scales_nodes()
    }

    /// Whether this is a Job that Helm or Argo CD runs once, around a release.
    pub(crate) fn is_hook(&self) -> bool {
        self.class == Class::Workload(WorkloadKind::Job)
            && self.root().dig(&["metadata", "annotations"]).is_ok_and(|annotations| {
                ["helm.sh/hook", "argocd.argoproj.io/hook"]
                    .iter()
                    .any(|key| annotations.has_key(key))
            })
    }

    /// The objects that have the name of one of its owners.
    pub(crate) fn owners_among<'a>(&self, objects: &Directory<&'a Self>) -> Vec<&'a Self> {
        let names = self.owners.iter().filter_map(|owner| owner.split_once('/'));
        let names = names.map(|(_, name)| Name { name: name.to_owned(), ..self.name.clone() });
        names.flat_map(|name| objects.namesakes_beside(&name)).collect()
    }

    /// Calls `read`, and marks the warnings that it adds as being about this object.
    pub(crate) fn reading<T>(
        &self,
        warnings: &mut Vec<Warning>,
        read: impl FnOnce(&mut Vec<Warning>) -> T,
    ) -> T {
        let earlier = warnings.len();
        let result = read(warnings);
        self.claim(&mut warnings[earlier..]);
        result
    }

    /// Marks `warnings` as being about this object.
    pub(crate) fn claim(&self, warnings: &mut [Warning]) {
        for warning in warnings {
            warning.object = Some(self.address());
        }
    }

    /// The `KIND/NAME` that `--set` takes, whatever namesakes there are.
    pub(crate) fn address(&self) -> String {
        format!("{}/{}", self.kind, self.name)
    }

    /// The `KIND/NAME` that messages use.
    pub(crate) fn title(&self) -> String {
        format!("{}/{}", self.kind, self.name.name)
    }
}

pub(super) fn is_dns_label(label: &str) -> bool {
    let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    !label.is_empty() && label.chars().all(allowed) && label.trim_matches('-') == label
}

pub(super) fn is_dns_subdomain(name: &str) -> bool {
    name.len() <= 253 && name.split('.').all(is_dns_label)
}
