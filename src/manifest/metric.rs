//! A metric as a manifest describes it.

use super::object::Object;
use crate::control::hpa::Target;
use crate::control::keda;
use crate::diagnostic::{Location, MetricSettings};
use crate::document::Field;
use crate::plan::Resource;

/// An HPA's metric, or one that a trigger makes.
pub(crate) struct Metric {
    /// The position in the manifest's list.
    pub(crate) index: usize,
    pub(crate) name: Option<String>,
    /// The `type`, such as `prometheus` or `External`.
    pub(crate) kind: String,
    pub(crate) target: Target,
    pub(crate) origin: Origin,
    pub(crate) settings: MetricSettings,
    pub(crate) location: Location,
}

impl Metric {
    pub(crate) fn label(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.kind)
    }

    /// Whether it is a trigger that KEDA reads itself, which any but CPU and memory is.
    pub(crate) fn is_trigger(&self) -> bool {
        matches!(self.origin, Origin::Trigger { .. })
    }

    /// Whether it is the pods' CPU or memory.
    pub(crate) fn is_usage(&self) -> bool {
        matches!(self.origin, Origin::Usage { .. })
    }

    /// The last part of its label, for naming what belongs to it.
    pub(crate) fn short_label(&self) -> &str {
        self.label().rsplit(['|', '/']).next().unwrap_or_default()
    }

    /// The `metadata` of the trigger in `owner` that makes it, if a trigger does.
    pub(crate) fn metadata<'a>(&self, owner: &'a Object) -> Option<Field<'a>> {
        owner.root().dig(&["spec", "triggers"]).ok()?.item(self.index)?.get("metadata").ok()
    }
}

/// Where a metric's value comes from.
pub(crate) enum Origin {
    /// An External or Object metric.
    Total,
    /// A Pods metric.
    PerPod,
    Usage {
        resource: Resource,
        container: Option<String>,
    },
    Trigger {
        scaler: keda::Scaler,
        cached: bool,
        /// The `KEY=VALUE` in the metadata that makes an empty reply an error, if there is one.
        strict_setting: Option<String>,
        measures: Option<keda::MeasuresQuery>,
    },
}
