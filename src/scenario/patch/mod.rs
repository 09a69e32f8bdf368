//! What was set on the manifests, as patches that `kubectl patch` and kustomize take.

mod json;
mod kustomization;
mod secrets;
pub(super) mod types;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use json::Operation;
pub(super) use types::typed;

use super::Documents;
use crate::diagnostic::Result;
use crate::document::yaml::{self, Node, Value, map};
use crate::document::{Field, Name};
use crate::manifest::{Class, Object, escalator};

const NO_MERGE_PATCH: &str = "\
# The scenario holds only a copy of what is simulated, so a merge patch would drop the other fields.
# Apply the JSON patch, or run this again with `--manifests` and your own files.
";

/// The change to one thing that the user deploys.
#[derive(Clone, Debug)]
pub(crate) enum Patch {
    Object(ObjectPatch),
    /// Escalator's bare configuration, which is no Kubernetes object and so is given whole.
    Configuration {
        yaml: String,
    },
}

/// The change to one object, in two forms that have the same result.
#[derive(Clone, Debug)]
pub(crate) struct ObjectPatch {
    pub(crate) api_version: String,
    pub(crate) kind: String,
    pub(crate) name: Name,
    /// Whether an object of the same kind has this name in another namespace.
    pub(crate) has_namesake: bool,
    pub(crate) is_managed_by_helm: bool,
    /// The merge patch, as YAML. It holds every value that was set, and the whole of any list that
    /// one is in.
    pub(crate) merge: String,
    /// Whether such a list may hold a credential.
    pub(crate) is_merge_private: bool,
    /// The JSON patch, which touches only the changed fields.
    pub(crate) operations: Vec<Operation>,
}

impl Documents {
    /// The patches for all that was set on the manifests since they were read.
    pub(crate) fn patches(&self) -> Result<Vec<Patch>> {
        Patch::all(&self.objects)
    }
}

impl Patch {
    /// The patches for all that was set on `objects`, which may come from several [`Documents`].
    pub(crate) fn all<'a>(objects: impl IntoIterator<Item = &'a Object>) -> Result<Vec<Self>> {
        let (objects, mut patches) = (Vec::from_iter(objects), Vec::new());
        // The node groups of one configuration share a patch.
        let mut configurations = Vec::<(&Arc<Node>, Vec<&Object>)>::new();
        let mut names = BTreeMap::<String, BTreeSet<&Name>>::new();
        objects.iter().for_each(|it| _ = names.entry(it.title()).or_default().insert(&it.name));
        for &object in &objects {
            let Some(original) = &object.original else { continue };
            if object.class != Class::NodeGroup {
                let has_namesake = names[&object.title()].len() > 1;
                let changed = object.as_written(&types::typed(&object.node, original));
                let mut patch = between(&object.as_written(original), &changed)?;
                if let Some(patch) = patch.as_mut().filter(|_| repeats_a_partial_list(object)) {
                    NO_MERGE_PATCH.clone_into(&mut patch.merge);
                }
                patches
                    .extend(patch.map(|patch| Self::Object(ObjectPatch { has_namesake, ..patch })));
            } else if let Some((_, groups)) =
                configurations.iter_mut().find(|(other, _)| Arc::ptr_eq(other, original))
            {
                groups.push(object);
            } else {
                configurations.push((original, vec![object]));
            }
        }
        for (original, groups) in configurations {
            patches.extend(for_node_groups(original, &groups)?);
        }
        Ok(patches)
    }
}

/// Whether a merge patch would replace a list of which the object, being a copy, holds only a part.
fn repeats_a_partial_list(object: &Object) -> bool {
    let changes = object.original.as_ref().and_then(|original| merge_patch(original, &object.node));
    let is_partial = |node: &&Node| {
        ["triggers", "containers", "initContainers"].iter().any(|it| node.has_key(it))
    };
    object.is_copy() && changes.is_some_and(|changes| changes.descendants().iter().any(is_partial))
}

/// The patch for the ConfigMap or the bare configuration that lists `groups`.
fn for_node_groups(original: &Node, groups: &[&Object]) -> Result<Option<Patch>> {
    if original.has_key("node_groups") {
        return Ok(rewritten(original, groups)?.map(|yaml| Patch::Configuration { yaml }));
    }
    let (root, mut changed) = (Field::manifest(original), original.clone());
    for (key, listed) in escalator::files_in(&root)? {
        let file = root.dig(&["data", key])?;
        for mut configuration in yaml::parse_embedded(file.text()?, file.location())? {
            configuration.keep_last_of_each_key();
            let text = rewritten(&configuration, groups)?;
            // A file that was set to what it held is repeated, as any other value is.
            let is_set = |group: &&Object| {
                group.node.setting().is_some() && listed.iter().any(|it| it.name == group.name)
            };
            if let Some(text) =
                text.as_deref().or(groups.iter().any(is_set).then_some(file.text()?))
            {
                *changed.entry("data", file.location()).entry(key, file.location()) = text.into();
            }
        }
    }
    Ok(between(original, &changed)?.map(Patch::Object))
}

/// A configuration's text with `groups` in place of their namesakes, if that changes it.
fn rewritten(configuration: &Node, groups: &[&Object]) -> Result<Option<String>> {
    let listed = Field::manifest(configuration).get("node_groups")?.each(|listed| {
        let (name, node) = (listed.get("name")?.text()?, listed.node().expect("it has a name"));
        let group = groups.iter().find(|group| group.name.name == name);
        Ok(group.map_or_else(|| node.clone(), |group| types::typed(&group.node, node)))
    })?;
    let mut changed = configuration.clone();
    *changed.entry("node_groups", &configuration.location) = Node::list(listed);
    Ok((!changed.means_the_same_as(configuration)).then(|| changed.to_yaml()))
}

/// The patch that turns one version of an object into another, if anything was set.
fn between(before: &Node, after: &Node) -> Result<Option<ObjectPatch>> {
    let Some(changes) = merge_patch(before, after) else { return Ok(None) };
    let root = Field::manifest(before);
    let metadata = root.get("metadata")?;
    let api_version = root.text_at("apiVersion").unwrap_or("v1");
    let kind = root.text_at("kind").unwrap_or("ConfigMap");
    let name = Name {
        name: metadata.text_at("name").unwrap_or_default().to_owned(),
        namespace: metadata.text_at("namespace").map(str::to_owned),
    };
    let namespace = kustomization::namespace_in_source(kind, &name, &before.location);
    let manager = metadata.get("labels")?.text_at("app.kubernetes.io/managed-by");
    let metadata = map! {name: &name.name, namespace: namespace};
    let mut merge = map! {apiVersion: api_version, kind: kind, metadata: metadata};
    merge.merge(&changes);
    Ok(Some(ObjectPatch {
        api_version: api_version.to_owned(),
        kind: kind.to_owned(),
        name,
        has_namesake: false,
        is_managed_by_helm: manager == Some("Helm"),
        merge: merge.to_yaml(),
        is_merge_private: secrets::may_hold_secret(&changes),
        operations: json::patch(&stored(before).to_json(), &stored(after).to_json()),
    }))
}

/// The JSON merge patch (RFC 7386) from `before` to `after`, with the values that were set to
/// what they already held.
fn merge_patch(before: &Node, after: &Node) -> Option<Node> {
    let (Value::Map(old), Value::Map(new)) = (&before.value, &after.value) else {
        let is_set = !after.is_null() && after.setting().is_some();
        return Some(stored(after))
            .filter(|after| is_set || after.to_json() != stored(before).to_json());
    };
    let absent = Node::from(Value::Null);
    let removed = old.iter().filter(|(key, _)| !after.has_key(key)).map(|(key, _)| (key, &absent));
    let entries = new.iter().map(|(key, node)| (key, node)).chain(removed);
    let changes: Vec<(String, Node)> = entries
        .filter_map(|(key, node)| {
            Some((key.clone(), merge_patch(before.child(key).unwrap_or(&absent), node)?))
        })
        .collect();
    (!changes.is_empty()).then(|| Value::Map(changes).into())
}

/// A tree as the API server would store it, which is without its null keys.
fn stored(node: &Node) -> Node {
    let mut node = node.clone();
    node.for_each(&mut |node| {
        if let Value::Map(entries) = &mut node.value {
            entries.retain(|(_, value)| !value.is_null());
        }
    });
    node
}
