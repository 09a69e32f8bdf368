//! The types that the real API wants for values that were set without one.

use serde_json::Value as Json;

use crate::document::yaml::{Node, ScalarKind, Value, untyped_as_json};

/// The keys below which every value is a string.
const MAPS_OF_STRINGS: [&str; 9] = [
    "metadata",
    "labels",
    "matchLabels",
    "matchExpressions",
    "nodeSelector",
    "scalingModifiers",
    "env",
    "args",
    "command",
];
/// The endings of the other keys that hold a string, which may be spelt like a number.
const STRINGS: [&str; 10] = [
    "name",
    "Name",
    "label_key",
    "label_value",
    "_period",
    "max_node_age",
    "customScalingRunningJobPercentage",
    "type",
    "values",
    "consolidateAfter",
];

/// A copy of `node` in which each untyped scalar has its type. `original` is what was read.
pub(in crate::scenario) fn typed(node: &Node, original: &Node) -> Node {
    typed_at(&[], node, Some(original))
}

fn typed_at(keys: &[&str], node: &Node, original: Option<&Node>) -> Node {
    let old = original.map(|original| &original.value);
    let typed: Node = match (&node.value, old) {
        // A quantity may be a whole number too, so one that stays the same is no change.
        (Value::Scalar(text, _), Some(old @ Value::Scalar(old_text, _)))
            if text == old_text && is_quantity(keys) && !text.contains('.') =>
        {
            old.clone().into()
        }
        (Value::Scalar(text, ScalarKind::Untyped | ScalarKind::Plain), _) => {
            if is_string(keys) {
                text.into()
            } else {
                Node::from_json(&spelt(text), &node.location)
            }
        }
        (Value::Map(entries), _) => Node::map(entries.iter().map(|(key, node)| {
            let original = original.and_then(|original| original.child(key));
            (key, typed_at(&[keys, &[key]].concat(), node, original))
        })),
        (Value::List(items), _) => Node::list(items.iter().enumerate().map(|(index, item)| {
            let original = if let Some(Value::List(old)) = old { old.get(index) } else { None };
            typed_at(keys, item, original)
        })),
        _ => node.clone(),
    };
    Node { location: node.location.clone(), ..typed }
}

/// Whether the real API wants a string at the end of these keys.
pub(in crate::scenario) fn is_string(keys: &[&str]) -> bool {
    is_quantity(keys)
        || keys.ends_with(&["nodes"]) && keys.iter().any(|key| key.starts_with("budgets"))
        || keys.iter().any(|key| MAPS_OF_STRINGS.contains(key))
        || keys.last().is_some_and(|key| STRINGS.iter().any(|end| key.ends_with(end)))
}

/// Whether the keys lead to a quantity. A custom resource refuses a bare fraction there.
fn is_quantity(keys: &[&str]) -> bool {
    matches!(
        keys,
        [.., "tolerance" | "averageValue" | "targetValue" | "targetAverageValue"]
            | [.., "target", "value"]
            | [.., "requests" | "limits", _]
    )
}

/// The value that a spelling suggests. A count may have been written as `1e3` or `5.0`.
fn spelt(text: &str) -> Json {
    let whole =
        text.trim().replace('_', "").parse().ok().filter(|number: &f64| number.fract() == 0.0);
    whole.map_or_else(|| untyped_as_json(text), |number| (number as i64).into())
}
