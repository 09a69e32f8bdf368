//! The checks of keys that every command makes, whether or not it goes on to read them.

use super::schema::keys_of;
use crate::diagnostic::Result;
use crate::document::Field;

/// Checks the top-level keys. The version goes first, since a later format may have new keys.
pub(super) fn check_keys(root: &Field) -> Result<()> {
    let version = root.get("version")?;
    if version.is_present() && version.count().ok() != Some(1) {
        let fix = "write `version: 1`, or upgrade dryscale";
        return Err(version.refuse("this dryscale reads only version 1 of the format", fix));
    }
    root.only(keys_of("scenario"))
}

/// Checks the keys of the `search` block, whose values only `search` reads.
pub(super) fn check_search(field: &Field) -> Result<()> {
    field.consult_all();
    field.only(keys_of("search"))
}

/// Checks the keys of the `tune` block. `minimize` is resolved with the other names.
pub(super) fn check_tune(field: &Field) -> Result<()> {
    field.only(keys_of("tune"))?;
    // A `--set` of the block is no mistake, though only `tune` goes on to read it.
    field.consult_all();
    field.get("holdout")?.only(keys_of("holdout"))
}
