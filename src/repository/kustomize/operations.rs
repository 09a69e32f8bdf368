//! JSON patches (RFC 6902) on a tree whose values keep their locations.

use crate::document::Field;
use crate::document::yaml::{Node, Value};

/// Applies one operation, or gives `None` if its path leads nowhere. A `test` is taken to hold.
pub(super) fn apply(root: &mut Node, operation: &Node) -> Option<()> {
    let field = Field::root(operation);
    let (path, from) = (field.text_at("path")?, field.text_at("from"));
    let given = || operation.child("value").cloned();
    match field.text_at("op")? {
        "add" => add(root, path, given()?),
        "remove" => remove(root, path).map(drop),
        "replace" => {
            remove(root, path);
            add(root, path, given()?)
        }
        "move" => remove(root, from?).and_then(|value| add(root, path, value)),
        "copy" => {
            let value = find(root, from?)?.clone();
            add(root, path, value)
        }
        _ => Some(()),
    }
}

/// The tree that an operation would add, copy or move, and the levels that it would lie under.
pub(super) fn cargo<'a>(root: &'a mut Node, operation: &'a Node) -> Option<(&'a Node, usize)> {
    let field = Field::root(operation);
    let tree = match field.text_at("op")? {
        "copy" | "move" => find(root, field.text_at("from")?)?,
        _ => operation.child("value")?,
    };
    Some((tree, field.text_at("path")?.matches('/').count()))
}

fn unescaped(step: &str) -> String {
    step.replace("~1", "/").replace("~0", "~")
}

fn find<'a>(root: &'a mut Node, path: &str) -> Option<&'a mut Node> {
    path.split('/').skip(1).map(unescaped).try_fold(root, |node, step| match &mut node.value {
        Value::Map(entries) => {
            entries.iter_mut().rfind(|(key, _)| *key == step).map(|it| &mut it.1)
        }
        Value::List(items) => items.get_mut(step.parse::<usize>().ok()?),
        Value::Null | Value::Scalar(..) => None,
    })
}

fn add(root: &mut Node, path: &str, value: Node) -> Option<()> {
    let (above, last) = path.rsplit_once('/')?;
    // Kustomize keeps annotations of its own on each object, so the map is always there.
    if above == "/metadata/annotations" {
        let at = value.location.clone();
        *find(root, "/metadata")?.entry("annotations", &at).entry(&unescaped(last), &at) = value;
        return Some(());
    }
    let parent = find(root, above)?;
    match &mut parent.value {
        Value::List(items) if last == "-" => items.push(value),
        Value::List(items) => {
            items.insert(last.parse().ok().filter(|at| *at <= items.len())?, value)
        }
        Value::Map(_) => {
            let at = value.location.clone();
            *parent.entry(&unescaped(last), &at) = value;
        }
        Value::Null | Value::Scalar(..) => return None,
    }
    Some(())
}

fn remove(root: &mut Node, path: &str) -> Option<Node> {
    let (above, last) = path.rsplit_once('/')?;
    match &mut find(root, above)?.value {
        Value::List(items) => Some(items.remove(last.parse().ok().filter(|at| *at < items.len())?)),
        Value::Map(entries) => {
            let position = entries.iter().position(|(key, _)| *key == unescaped(last))?;
            Some(entries.remove(position).1)
        }
        Value::Null | Value::Scalar(..) => None,
    }
}
