//! Settings as the user wrote them, so that an explanation can point at the very line.

use super::location::Location;
use super::warning::metric_paths::MetricPaths;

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
