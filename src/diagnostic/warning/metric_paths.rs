//! The paths of a metric's settings, for the fixes that edit them.

use super::fix::NewValue;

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
