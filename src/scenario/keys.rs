//! The keys of a scenario.

use crate::diagnostic::Result;
use crate::document::Field;

pub(super) const KEYS: [&str; 21] = [
    "version",
    "name",
    "description",
    "duration",
    "warmup",
    "seed",
    "start",
    "manifests",
    "signals",
    "loadFactor",
    "sources",
    "workloads",
    "nodeGroups",
    "clusters",
    "advisors",
    "faults",
    "changes",
    "controllers",
    "expect",
    "tune",
    "search",
];

/// The version comes first, since a later format may have keys that this one lacks.
pub(super) fn check_keys(root: &Field) -> Result<()> {
    let version = root.get("version")?;
    if version.is_present() && version.count().ok() != Some(1) {
        return Err(version.refuse(
            "this dryscale reads only version 1 of the format",
            "write `version: 1`, or upgrade dryscale",
        ));
    }
    root.only(&KEYS)
}

/// What a run checks of the block.
pub(super) fn check_search(field: &Field) -> Result<()> {
    field.consult_all();
    field.only(&["maxFaults", "faults", "load", "phases", "checks"])
}

/// What a run checks of the block. `minimize` is resolved with the other names.
pub(super) fn check_tune(field: &Field) -> Result<()> {
    field.only(&["vary", "minimize", "seeds", "margin", "holdout"])?;
    // A `--set` of the block is no slip, though only `tune` goes on to read it.
    field.consult_all();
    field.get("holdout")?.only(&["seeds", "last"])
}
