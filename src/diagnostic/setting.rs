//! Settings as the user wrote them, so that an explanation can point at the very line.

use super::location::Location;
use super::warning::fix::NewValue;

/// One key and the value in force, whether it is written or a default.
#[derive(Clone, Debug)]
pub(crate) struct Setting {
    pub(crate) name: String,
    pub(crate) value: String,
    /// The location of the key or, for a default, of the object that lacks it.
    pub(crate) location: Location,
    pub(crate) is_default: bool,
}

/// Where each key of an object is written.
#[derive(Clone, Debug)]
pub(crate) struct Outline {
    pub(crate) location: Location,
    /// The keys below this one. A list's items go by their indices.
    pub(crate) parts: Vec<(String, Outline)>,
}

impl Outline {
    pub(crate) fn find(&self, keys: &[&str]) -> Option<&Self> {
        keys.iter().try_fold(self, |outline, key| {
            outline.parts.iter().find(|(other, _)| other == key).map(|(_, part)| part)
        })
    }

    /// The setting at the end of `keys`, which is `value` whether it is written or not.
    pub(crate) fn cite(&self, keys: &[&str], name: &str, value: impl ToString) -> Setting {
        let written = self.find(keys);
        Setting {
            name: name.to_owned(),
            value: value.to_string(),
            location: written.unwrap_or(self).location.clone(),
            is_default: written.is_none(),
        }
    }
}

/// The settings of one trigger or metric, whose keys depend on its type.
#[derive(Clone, Debug, Default)]
pub(crate) struct MetricSettings {
    pub(crate) target: Option<Setting>,
    pub(crate) activation: Option<Setting>,
    pub(crate) paths: MetricPaths,
}

/// The paths by which a fix edits one metric. A key that it can't edit is `None`.
#[derive(Clone, Debug, Default)]
pub(crate) struct MetricPaths {
    /// The trigger, the metric or the formula itself.
    pub(crate) item: String,
    pub(crate) target: Option<String>,
    pub(crate) activation: Option<String>,
    pub(crate) other_type: Option<TypeSwap>,
}

/// The change that swaps a Value target for an AverageValue one, or the reverse.
#[derive(Clone, Debug)]
pub(crate) struct TypeSwap {
    pub(crate) words: String,
    pub(crate) edits: Vec<(String, NewValue)>,
}

impl MetricPaths {
    /// The paths of `scalingModifiers`, whose target `is_value` or else an AverageValue.
    pub(crate) fn of_formula(is_value: bool) -> Self {
        let item = "spec.advanced.scalingModifiers".to_owned();
        let at = |key| Some(format!("{item}.{key}"));
        let other_type = Some(Self::other_metric_type(&item, is_value));
        Self { target: at("target"), activation: at("activationTarget"), other_type, item }
    }

    pub(crate) fn other_metric_type(item: &str, is_value: bool) -> TypeSwap {
        let other = if is_value { "AverageValue" } else { "Value" };
        let edits = vec![(format!("{item}.metricType"), other.into())];
        TypeSwap { words: format!("set `metricType: {other}`"), edits }
    }
}
