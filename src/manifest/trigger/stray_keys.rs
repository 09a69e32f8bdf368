//! Keys of a trigger's `metadata` that were meant to have an effect. KEDA ignores a key that it
//! does not know, which silently leaves the default.

use super::metadata::Metadata;
use crate::diagnostic::{Result, Warning, WarningKind};
use crate::document::is_typo;
use crate::manifest::trigger_table::{self, Row, words};

/// Warns of each such key. `switch` is the key that decides what no data reads as.
pub(super) fn warn(
    metadata: &Metadata,
    row: &Row,
    switch: Option<&'static str>,
    warnings: &mut Vec<Warning>,
) -> Result<()> {
    // Another type's word for the same thing is as likely a mistake as a slip of the finger.
    let is_a_target: fn(&str) -> bool =
        |key| trigger_table::rows().iter().any(|row| words(row.target_key).any(|word| word == key));
    let settings = [
        (row.target_key, "the target", Some(row.target_default), is_a_target),
        (row.activation_key, "the activation value", row.activation_default, |key| {
            key.starts_with("activation")
        }),
        (switch, "what no data reads as", None, |_| false),
    ];
    for (keys, role, default, is_for_the_role) in settings {
        let Some(meant) = words(keys).next() else { continue };
        if keys.map(|keys| metadata.find(keys)).transpose()?.flatten().is_some() {
            continue;
        }
        for field in metadata.field.entries_from_files()? {
            let key = field.path().rsplit('.').next().unwrap_or_default();
            let is_near = words(keys).any(|word| is_typo(key, word)) || is_for_the_role(key);
            if is_near && !is_read(metadata, key) {
                let in_force = default
                    .filter(|default| default.parse::<f64>().is_ok())
                    .map_or("unchanged".to_owned(), |default| format!("{default}, the default"));
                let message = format!(
                    "{}, but the `{}` scaler has no such key, so {role} is {in_force}.",
                    field.described(),
                    metadata.kind
                );
                let path = format!("{}.{meant}", metadata.field.path());
                let fix = field.moved(format!("rename `{key}` to `{meant}`"), Some(&path));
                warnings.push(field.warning(WarningKind::UnknownField, message, fix));
            }
        }
    }
    Ok(())
}

/// Whether `key` is a setting of any mode of this type, in this version.
fn is_read(metadata: &Metadata, key: &str) -> bool {
    let rows = trigger_table::rows().iter();
    rows.filter(|row| row.kind == metadata.kind && row.versions.contains(metadata.version))
        .flat_map(|row| [row.target_key, row.activation_key, row.empty_switch])
        .flat_map(words)
        .any(|word| word == key)
}
