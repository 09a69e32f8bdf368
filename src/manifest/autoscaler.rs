//! What a ScaledObject, a ScaledJob and an HPA have in common, before anything feeds their metrics.

use super::metric::{Metric, Origin};
use super::webhook;
use super::workload::Workload;
use crate::base::Named;
use crate::control::hpa::{Behavior, Target};
use crate::control::keda;
use crate::diagnostic::{Fix, Location, Result, Warning, WarningKind, fixes, suggestion};
use crate::document::Field;
use crate::plan::Resource;

const INJECTED: &str =
    "if an injector adds it, silence this, or give a scenario its `usage.containers`";

/// An autoscaler as its manifest describes it.
pub(crate) struct Autoscaler {
    /// The HPA's minimum. For a ScaledObject it is at least 1, and the written one is `keda.min`.
    pub(crate) min: u32,
    pub(crate) max: u32,
    pub(crate) behavior: Option<Behavior>,
    pub(crate) metrics: Vec<Metric>,
    /// KEDA's settings, without the triggers, which come from `metrics`.
    pub(crate) keda: Option<keda::Spec>,
    pub(crate) jobs: Option<keda::jobs::Spec>,
    pub(crate) max_location: Option<Location>,
    pub(crate) fallback_location: Option<Location>,
    pub(crate) modifiers_location: Option<Location>,
}

impl Autoscaler {
    pub(crate) fn modifiers(&self) -> Option<&keda::Modifiers> {
        self.keda.as_ref()?.modifiers.as_ref()
    }

    pub(crate) fn has_formula(&self) -> bool {
        self.modifiers().is_some()
    }

    /// Whether KEDA leaves no pod or job while no trigger is active.
    pub(crate) fn idles_at_zero(&self) -> bool {
        self.keda.as_ref().is_some_and(|keda| keda.idle.unwrap_or(keda.min) == 0)
    }

    /// The warning, if any, for a CPU or memory `metric` whose `workload` is `lacking` a request.
    pub(crate) fn missing_request(
        &self,
        metric: &Metric,
        workload: &Workload,
        lacking: &str,
        fix: impl FnOnce(Resource, Option<&str>) -> Fix,
    ) -> Option<Warning> {
        let Origin::Usage { resource, container } = &metric.origin else { return None };
        let fix = fix(*resource, container.as_deref());
        let because = format!("{lacking} has no {} request", resource.name());
        if let Target::Utilization(_) = metric.target {
            let message = format!("This Utilization target can never be computed: {because}.");
            return Some(Warning::new(WarningKind::MissingRequest, &metric.location, message, fix));
        }
        if let Some(name) = container.as_deref().filter(|name| workload.lacks_container(name)) {
            let message =
                format!("This metric can never be read: the pods have no container `{name}`.");
            let names = workload.containers.iter().map(|(name, _)| name.as_str());
            let fix = Fix::from(suggestion(name, names)).or_else(INJECTED);
            return Some(Warning::new(WarningKind::MissingRequest, &metric.location, message, fix));
        }
        let is_checked =
            !workload.containers.is_empty() && self.keda.as_ref()?.version.has_webhook();
        is_checked.then(|| webhook::refusal(&metric.location, &because, fix))
    }
}

/// The warning for a fallback, at `location`, that does not cover all the triggers of `spec`.
pub(crate) fn uncovered_fallback(spec: &keda::Spec, location: &Location) -> Option<Warning> {
    (0..spec.triggers.len()).any(|trigger| !spec.fallback_covers(trigger)).then(|| {
        let message = format!(
            "KEDA {} never fakes the metric of a Value target, so this fallback does not cover it.",
            spec.version
        );
        let fix = fixes::fall_back_on_value_targets();
        Warning::new(WarningKind::FallbackDisabled, location, message, fix)
    })
}

/// Refuses bounds that cross.
pub(super) fn check_bounds(min_field: &Field, min: u32, max: u32) -> Result<()> {
    if min > max {
        let fix = "lower the minimum, or raise the maximum";
        return Err(min_field.refuse(format_args!("the maximum is {max}"), fix));
    }
    Ok(())
}
