//! Strategic merge patches, as far as they reach the fields that are read.

use crate::document::Field;
use crate::document::yaml::{Node, Value};

const DIRECTIVE: &str = "$patch";

/// Whether the patch removes the whole of what it is applied to.
pub(super) fn deletes(patch: &Node) -> bool {
    Field::manifest(patch).text_at(DIRECTIVE) == Some("delete")
}

/// Merges maps key by key. If it `knows_pods`, it merges containers by name; kustomize has no
/// schema for a custom resource, and replaces its lists whole.
pub(super) fn merge(node: &mut Node, patch: &Node, knows_pods: bool) {
    let Value::Map(entries) = &patch.value else { return *node = without_directives(patch) };
    if !matches!(node.value, Value::Map(_))
        || Field::manifest(patch).text_at(DIRECTIVE) == Some("replace")
    {
        *node = Node::empty_map(&patch.location);
    }
    for (key, value) in entries.iter().filter(|(key, _)| !key.starts_with('$')) {
        if value.is_null() || deletes(value) {
            node.remove(key);
            continue;
        }
        let own = node.entry(key, &value.location);
        let is_keyed = knows_pods && ["containers", "initContainers"].contains(&key.as_str());
        match (&mut own.value, &value.value) {
            (Value::List(items), Value::List(patches)) if is_keyed => merge_by_name(items, patches),
            _ => merge(own, value, knows_pods),
        }
    }
}

/// Merges two lists by their items' names. The patch's items come first, in its order, which a
/// later JSON patch counts on.
fn merge_by_name(items: &mut Vec<Node>, patches: &[Node]) {
    let name = |item| Field::manifest(item).text_at("name");
    if patches.iter().any(|patch| name(patch).is_none() && patch.has_key(DIRECTIVE)) {
        items.clear();
    }
    let mut merged = Vec::new();
    for patch in patches.iter().filter(|patch| name(patch).is_some()) {
        let position =
            items.iter().position(|it| Field::manifest(it).text_at("name") == name(patch));
        let mut item = position.map_or_else(|| Node::null(&patch.location), |at| items.remove(at));
        merge(&mut item, patch, true);
        merged.extend((!deletes(patch)).then_some(item));
    }
    items.splice(..0, merged);
}

fn without_directives(patch: &Node) -> Node {
    let mut node = patch.clone();
    if let Value::List(items) = &mut node.value {
        items.retain(|item| !item.has_key(DIRECTIVE));
    }
    node
}
