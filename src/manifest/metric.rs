//! A metric as a manifest describes it.

use crate::control::hpa::Target;
use crate::control::keda;
use crate::diagnostic::{Location, MetricSettings};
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
