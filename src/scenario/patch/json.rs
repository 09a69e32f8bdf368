//! The JSON patch (RFC 6902) between two versions of an object.

use serde::Serialize;
use serde_json::Value as Json;

use super::secrets::may_be_secret;

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub(crate) enum Operation {
    Add { path: String, value: Json },
    Remove { path: String },
    Replace { path: String, value: Json },
    Test { path: String, value: Json },
}

pub(super) fn patch(before: &Json, after: &Json) -> Vec<Operation> {
    compare("", Some(before), Some(after))
}

fn compare(path: &str, before: Option<&Json>, after: Option<&Json>) -> Vec<Operation> {
    let path = path.to_owned();
    match (before, after) {
        _ if before == after => Vec::new(),
        (_, None) => vec![Operation::Remove { path }],
        (None, Some(value)) => vec![Operation::Add { path, value: value.clone() }],
        (Some(Json::Object(old)), Some(Json::Object(new))) => {
            let keys = old.keys().chain(new.keys().filter(|key| !old.contains_key(*key)));
            keys.flat_map(|key| compare(&below(&path, key), old.get(key), new.get(key))).collect()
        }
        (Some(Json::Array(old)), Some(Json::Array(new))) => compare_lists(&path, old, new),
        (_, Some(value)) => vec![Operation::Replace { path, value: value.clone() }],
    }
}

/// Compares item by item, leaving alone the tail that the lists share. Each change follows a test,
/// so that the patch fails on a list that has since been reordered.
fn compare_lists(path: &str, old: &[Json], new: &[Json]) -> Vec<Operation> {
    let tail = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
    let (old_head, new_head) = (&old[..old.len() - tail], &new[..new.len() - tail]);
    // Removing an item moves those after it, so the last goes first.
    let removed = (new_head.len()..old_head.len()).rev();
    let mut operations = Vec::new();
    for index in (0..new_head.len()).chain(removed) {
        let path = format!("{path}/{index}");
        let changes = compare(&path, old_head.get(index), new_head.get(index));
        if !changes.is_empty() && index < old_head.len() {
            operations.extend(identify(&path, old, index));
        }
        operations.extend(changes);
    }
    operations
}

/// A test that only this item of the list passes: of its name or type, if they are enough.
fn identify(path: &str, items: &[Json], index: usize) -> Option<Operation> {
    let mut marks = strings_in("", &items[index]);
    marks.retain(|(pointer, value)| {
        !pointer.split('/').any(|key| may_be_secret(key, value.as_str().unwrap_or_default()))
    });
    marks.sort_by_key(|(pointer, _)| {
        let is_a_name = pointer.ends_with("/name") || pointer.ends_with("/type");
        (!is_a_name, pointer.matches('/').count())
    });
    let (pointer, value) = marks.into_iter().find(|(pointer, value)| {
        items.iter().filter(|item| item.pointer(pointer) == Some(value)).count() == 1
    })?;
    Some(Operation::Test { path: format!("{path}{pointer}"), value: value.clone() })
}

fn strings_in<'a>(path: &str, json: &'a Json) -> Vec<(String, &'a Json)> {
    match json {
        Json::String(_) => vec![(path.to_owned(), json)],
        Json::Object(entries) => {
            entries.iter().flat_map(|(key, json)| strings_in(&below(path, key), json)).collect()
        }
        _ => Vec::new(),
    }
}

/// The JSON pointer (RFC 6901) to a key of the map at `path`.
fn below(path: &str, key: &str) -> String {
    format!("{path}/{}", key.replace('~', "~0").replace('/', "~1"))
}
