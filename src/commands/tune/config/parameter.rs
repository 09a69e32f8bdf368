//! One field to vary: its values in the type that it needs, and where today's lies among them.

use serde_json::Value as Json;

use super::range;
use crate::diagnostic::{Location, Result};
use crate::document::yaml::untyped_as_json;
use crate::manifest::nodes::NodePool;
use crate::manifest::{DEFAULT_COOLDOWN_SECONDS, DEFAULT_MAX, DEFAULT_POLLING_SECONDS};
use crate::scenario::Documents;

#[derive(Debug)]
pub(crate) struct Parameter {
    /// The field's path, as `--set` takes it.
    pub(crate) path: String,
    /// The values to try: at least one, and of the type that the manifest needs.
    pub(crate) values: Vec<Json>,
    /// Today's value, or null if the field is unset and no written value would mean the same.
    pub(crate) today: Json,
    /// The index of today's value, or of the default, among the values. It may fall between two.
    pub(crate) today_index: f64,
    /// Whether the values are numbers or durations, which are then in rising order.
    pub(crate) is_ordered: bool,
    pub(crate) is_in_manifest: bool,
    pub(crate) location: Location,
}

impl Parameter {
    pub(super) fn new(
        documents: &Documents,
        path: &str,
        values: Vec<Json>,
        location: &Location,
    ) -> Result<Self> {
        let (object, field) = documents.locate(path)?;
        let written = field
            .get(object.map_or(&documents.scenario, |object| &documents.objects[object].node))
            .map(|node| node.to_json())
            .or_else(|| documents.flag_in_force(path).map(untyped_as_json))
            .unwrap_or_default();
        let wants_text = written.is_string() || (written.is_null() && holds_strings(path));
        let mut values: Vec<Json> =
            values.into_iter().map(|value| typed(value, wants_text)).collect();
        let is_ordered = values.iter().all(|value| magnitude(value).is_some());
        if is_ordered {
            let size = |value: &Json| magnitude(value).unwrap_or_default();
            values.sort_by(|a, b| size(a).total_cmp(&size(b)));
        }
        values.dedup();
        let (default, is_same_as_unset) = default_of(path).unzip();
        let in_force = default.as_ref().filter(|_| written.is_null()).unwrap_or(&written);
        let today_index = position(&values, in_force, is_ordered);
        let today = default
            .filter(|_| written.is_null() && is_same_as_unset == Some(true))
            .unwrap_or(written);
        Ok(Self {
            path: path.to_owned(),
            values,
            today,
            today_index,
            is_ordered,
            is_in_manifest: object.is_some(),
            location: location.clone(),
        })
    }

    /// Makes today's value the one in another version of the documents.
    pub(crate) fn take_today_from(&mut self, documents: &Documents) {
        if let Ok(there) = Self::new(documents, &self.path, self.values.clone(), &self.location) {
            (self.today, self.today_index) = (there.today, there.today_index);
        }
    }
}

/// A field's default, and whether writing that out changes nothing.
fn default_of(path: &str) -> Option<(Json, bool)> {
    let known = [
        ("/spec.cooldownPeriod", DEFAULT_COOLDOWN_SECONDS, true),
        ("/spec.pollingInterval", DEFAULT_POLLING_SECONDS, true),
        ("/spec.initialCooldownPeriod", 0, true),
        ("/spec.maxReplicaCount", DEFAULT_MAX, true),
        ("/spec.minReplicas", 1, true),
        ("/spec.decisionWeight", 100, true),
        // KEDA's checks tell a written 0 from none, and any `behavior` changes the HPA's algorithm.
        ("/spec.minReplicaCount", 0, false),
        (".scaleDown.stabilizationWindowSeconds", 300, false),
        (".scaleUp.stabilizationWindowSeconds", 0, false),
    ];
    if let Some(default) = NodePool::default_at(path) {
        return Some((default.into(), true));
    }
    let (_, default, is_same) = known.into_iter().find(|(ending, ..)| path.ends_with(ending))?;
    Some((default.into(), is_same))
}

fn holds_strings(path: &str) -> bool {
    ["].metadata", "/metadata.", ".scalingModifiers.", ".budgets["]
        .iter()
        .any(|part| path.contains(part))
}

fn typed(value: Json, wants_text: bool) -> Json {
    match value {
        Json::Number(_) | Json::Bool(_) if wants_text => value.to_string().into(),
        Json::String(text) if !wants_text => untyped_as_json(&text),
        other => other,
    }
}

/// A size to order values by. `500m` is taken for minutes, which orders millicores just as well.
fn magnitude(value: &Json) -> Option<f64> {
    value.as_f64().or_else(|| range::size_of(value.as_str()?.trim_end_matches('%')))
}

fn position(values: &[Json], wanted: &Json, is_ordered: bool) -> f64 {
    let Some(size) = magnitude(wanted).filter(|_| is_ordered) else {
        return values.iter().position(|value| value == wanted).map_or(-1.0, |index| index as f64);
    };
    let sizes: Vec<f64> = values.iter().filter_map(magnitude).collect();
    match sizes.partition_point(|other| *other < size) {
        0 => 0.0,
        above if above == sizes.len() => (above - 1) as f64,
        above => above as f64 - (sizes[above] - size) / (sizes[above] - sizes[above - 1]),
    }
}
