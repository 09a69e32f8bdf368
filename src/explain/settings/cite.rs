//! Citations of annotations and controller flags.

use crate::diagnostic::Setting;
use crate::plan::{Generation, Plan};

/// The annotation that pauses a generation.
pub(crate) fn pause(generation: &Generation) -> Setting {
    match generation.keda().and_then(|keda| keda.spec.annotations.paused_replicas) {
        Some(replicas) => annotation(generation, "paused-replicas", replicas),
        None => annotation(generation, "paused", true),
    }
}

pub(super) fn annotation(generation: &Generation, name: &str, value: impl ToString) -> Setting {
    let key = format!("autoscaling.keda.sh/{name}");
    generation.outline.cite(&["metadata", "annotations", &key], &key, value)
}

/// A setting of the scenario's `controllers` block.
pub(crate) fn flag(plan: &Plan, keys: [&str; 2], value: impl ToString) -> Setting {
    plan.controllers_outline.cite(&keys, &format!("controllers.{}", keys.join(".")), value)
}
