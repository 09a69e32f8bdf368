//! Chosen values as merge patches, which both `kubectl patch --type merge` and kustomize take.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use crate::diagnostic::Result;
use crate::document::yaml::Node;
use crate::document::{Field, FieldPath};
use crate::manifest::{Class, Object, escalator};
use crate::scenario::Documents;

/// A patch for one object. Escalator's bare configuration is no object, and is given whole.
pub(crate) struct Patch {
    /// The object's `KIND/NAME`, or `None` for a bare configuration.
    pub(crate) target: Option<String>,
    pub(crate) yaml: String,
}

impl Documents {
    /// The patches that set these values. A key of the scenario itself is in none of them.
    pub(in crate::commands::tune) fn patches<'a>(
        &self,
        values: impl IntoIterator<Item = (&'a str, &'a Json)>,
    ) -> Result<Vec<Patch>> {
        let (mut objects, mut changed) =
            (self.objects.clone(), BTreeMap::<usize, Vec<FieldPath>>::new());
        for (path, value) in values {
            if let (Some(index), field) = self.locate(path)? {
                let node = Node::from_json(value, &self.scenario.location);
                field.set(&mut objects[index].node, node)?;
                changed.entry(index).or_default().push(field.above_lists());
            }
        }
        let (groups, others): (Vec<_>, Vec<_>) =
            changed.into_iter().partition(|(index, _)| objects[*index].class == Class::NodeGroup);
        let mut patches = Vec::new();
        for (index, fields) in others {
            let object = &objects[index];
            let mut patch = header(object)?;
            for field in fields {
                let node = field.get(&object.node).cloned();
                field.set(&mut patch, node.unwrap_or(Node::null(&object.node.location)))?;
            }
            patches.push(Patch { target: Some(object.title()), yaml: patch.to_yaml() });
        }
        if !groups.is_empty() {
            let names: Vec<&str> =
                groups.iter().map(|(index, _)| objects[*index].name.name.as_str()).collect();
            patches.extend(escalator_patches(&objects, &names)?);
        }
        Ok(patches)
    }
}

fn header(object: &Object) -> Result<Node> {
    let mut metadata = json!({"name": object.name.name});
    if let Some(namespace) = &object.name.namespace {
        metadata["namespace"] = namespace.as_str().into();
    }
    let api_version = object.root().optional("apiVersion", Field::text)?.unwrap_or("v1");
    let header = json!({"apiVersion": api_version, "kind": object.kind, "metadata": metadata});
    Ok(Node::from_json(&header, &object.node.location))
}

/// The patches for changed node groups. A file inside a ConfigMap can be replaced only whole.
fn escalator_patches(objects: &[Object], changed: &[&str]) -> Result<Vec<Patch>> {
    let mut bare: Vec<&Object> =
        objects.iter().filter(|object| object.class == Class::NodeGroup).collect();
    let is_changed =
        |groups: &[&Object]| groups.iter().any(|group| changed.contains(&group.name.name.as_str()));
    let mut patches = Vec::new();
    for map in objects.iter().filter(|object| object.kind == "ConfigMap") {
        for (file, names) in escalator::files_in(&map.root())? {
            let groups: Vec<&Object> = bare
                .extract_if(.., |group| names.iter().any(|listed| listed.name == group.name))
                .collect();
            if is_changed(&groups) {
                let (mut patch, location) = (header(map)?, &map.node.location);
                *patch.entry("data", location).entry(file, location) =
                    Node::from_json(&escalator::configuration(&groups).to_yaml().into(), location);
                patches.push(Patch { target: Some(map.title()), yaml: patch.to_yaml() });
            }
        }
    }
    if is_changed(&bare) {
        patches.push(Patch { target: None, yaml: escalator::configuration(&bare).to_yaml() });
    }
    Ok(patches)
}
