//! Telling the documents that matter from the others, and whole objects from patches.

use crate::document::Field;
use crate::document::yaml::Node;
use crate::manifest::{AUTOSCALER_KINDS, Class, Collection, Object};

/// Kinds that are common or large, and that never bear on scaling.
const IRRELEVANT: [&str; 10] = [
    "CustomResourceDefinition",
    "ClusterRole",
    "ClusterRoleBinding",
    "Role",
    "RoleBinding",
    "ServiceAccount",
    "Secret",
    "Ingress",
    "NetworkPolicy",
    "PrometheusRule",
];

pub(super) fn may_matter(document: &Node) -> bool {
    !Field::root(document).text_at("kind").is_some_and(|kind| IRRELEVANT.contains(&kind))
}

/// The objects of some documents, with stand-ins for their placeholders.
pub(super) fn collected<'a>(documents: impl IntoIterator<Item = &'a Node>) -> Collection {
    let mut collection = Collection::filling_placeholders();
    documents.into_iter().for_each(|document| collection.add(&Field::root(document)));
    collection
}

/// Whether a document claims to be an autoscaler, a NodePool, a PlacementRule or Escalator's configuration.
pub(super) fn is_subject(document: &Node) -> bool {
    let root = Field::root(document);
    let group = root.text_at("apiVersion").and_then(|version| version.split_once('/'));
    root.text_at("kind").is_some_and(|kind| AUTOSCALER_KINDS.contains(&kind) || kind == "ConfigMap")
        || matches!(
            group,
            Some(("keda.sh" | "autoscaling" | "karpenter.sh" | "core.hybridapp.io", _))
        )
        || document.has_key("node_groups")
}

/// Whether an object lacks what every whole one of its kind has, as a patch does.
pub(super) fn is_fragment(object: &Object) -> bool {
    let needed: &[&str] = match object.class {
        Class::Hpa(_) => &["scaleTargetRef", "maxReplicas"],
        Class::ScaledObject => &["scaleTargetRef", "triggers"],
        Class::ScaledJob => &["jobTargetRef", "triggers"],
        Class::Workload(_) if object.kind != "Job" => &["selector", "template"],
        Class::Other if object.scales_nodes() => &["template"],
        _ => &[],
    };
    needed.iter().any(|key| !object.node.child("spec").is_some_and(|spec| spec.has_key(key)))
}

/// Whether a patch or a transformer has a word that could change an autoscaler or its workload.
pub(super) fn may_change_scaling(node: &Node) -> bool {
    let text = node.to_json().to_string().to_lowercase();
    let words = ["autoscal", "scaled", "replica", "resources", "requests", "limits"];
    words.iter().any(|word| text.contains(word))
}
