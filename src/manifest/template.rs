//! Telling a chart's template from a manifest, when it happens to be valid YAML.

use super::collection::Collection;
use super::object::{Class, Object};
use crate::diagnostic::{Error, Result};
use crate::document::yaml::{TEMPLATE_FIX, Value};

/// Words that mark Helm. Other tools also put `{{` in a manifest's strings, but not with these.
const HELM_WORDS: [&str; 4] = [".Values", ".Release", ".Chart", "include \""];

pub(super) fn refuse_unrendered(found: &Collection) -> Result<()> {
    let refused = found.refused.iter().filter_map(|(_, error)| error.location());
    // A workload or a ConfigMap may well carry templates as data.
    let may_hold_data = |object: &Object| matches!(object.class, Class::Workload(_) | Class::Other);
    let scaling = found.objects.iter().filter(|object| !may_hold_data(object));
    let actions = scaling.flat_map(|object| object.node.descendants()).filter(|node| {
        matches!(&node.value, Value::Scalar(text, _)
            if text.contains("{{") && HELM_WORDS.iter().any(|word| text.contains(word)))
    });
    let mut locations = refused
        .filter(|location| location.excerpt().contains("{{"))
        .chain(actions.map(|node| &node.location));
    locations.next().map_or(Ok(()), |location| {
        Err(Error::new("a value is still to be filled in", TEMPLATE_FIX).at(location))
    })
}
