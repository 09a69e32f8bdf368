//! The fields of a manifest that a patch should not repeat where others read it.

use crate::document::yaml::{Node, Value};

const TELLING_WORDS: [&str; 7] =
    ["password", "token", "secret", "header", "connection", "key", "param"];
const PROGRAM_KEYS: [&str; 3] = ["env", "args", "command"];

/// Whether a value under this key may be a credential.
pub(super) fn may_be_secret(key: &str, text: &str) -> bool {
    let key = key.to_lowercase();
    PROGRAM_KEYS.contains(&key.as_str())
        || TELLING_WORDS.iter().any(|word| key.contains(word))
        || text.contains("://") && text.contains(['@', '?'])
}

pub(super) fn may_hold_secret(tree: &Node) -> bool {
    tree.descendants().iter().any(|node| {
        let Value::Map(entries) = &node.value else { return false };
        entries.iter().any(|(key, node)| match &node.value {
            Value::Scalar(text, _) => may_be_secret(key, text),
            _ => may_be_secret(key, ""),
        })
    })
}
