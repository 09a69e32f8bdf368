//! What a ScaledObject, a ScaledJob and an HPA have in common, before anything feeds their metrics.

use super::object::{Class, Object};
use super::workload::Workload;
use super::{hpa, scaled_job, scaled_object, webhook};
use crate::base::named::Named;
use crate::control::hpa::{Behavior, Target};
use crate::control::keda;
use crate::diagnostic::setting::MetricSettings;
use crate::diagnostic::{Location, Result, Warning, WarningKind};
use crate::document::Field;
use crate::document::names::Name;
use crate::plan::{Controllers, Resource};

pub(crate) struct Autoscaler {
    pub(crate) min: u32,
    pub(crate) max: u32,
    pub(crate) behavior: Option<Behavior>,
    pub(crate) metrics: Vec<Metric>,
    /// Its triggers are still empty, and come from `metrics`.
    pub(crate) keda: Option<keda::Spec>,
    pub(crate) jobs: Option<keda::jobs::Spec>,
    pub(crate) max_location: Option<Location>,
    pub(crate) fallback_location: Option<Location>,
    pub(crate) modifiers_location: Option<Location>,
}

/// An HPA's metric, or one that a trigger makes.
pub(crate) struct Metric {
    /// In the manifest's list.
    pub(crate) index: usize,
    pub(crate) name: Option<String>,
    /// Its `type`, such as `prometheus` or `External`.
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
        strict_setting: Option<String>,
        measures: Option<keda::MeasuresQuery>,
    },
}

impl Autoscaler {
    pub(crate) fn read(
        object: &Object,
        controllers: &Controllers,
        warnings: &mut Vec<Warning>,
    ) -> Result<Self> {
        object.warn_of_unknown_fields(warnings)?;
        match object.class {
            Class::Hpa(version) => hpa::read(&object.root(), version, &controllers.hpa, warnings),
            Class::ScaledJob => scaled_job::read(object, controllers.keda, warnings),
            _ => scaled_object::read(object, controllers, warnings),
        }
    }

    pub(crate) fn has_formula(&self) -> bool {
        self.keda.as_ref().is_some_and(|keda| keda.modifiers.is_some())
    }

    /// What it costs a CPU or memory `metric` that a part of `workload` is `lacking` a request.
    pub(crate) fn missing_request(
        &self,
        metric: &Metric,
        workload: &Workload,
        lacking: &str,
        fix: &str,
    ) -> Option<Warning> {
        let Origin::Usage { resource, .. } = &metric.origin else { return None };
        let because = format!("{lacking} has no {} request", resource.name());
        if let Target::Utilization(_) = metric.target {
            let message = format!("This Utilization target can never be computed: {because}.");
            return Some(Warning::new(WarningKind::MissingRequest, &metric.location, message, fix));
        }
        let is_checked =
            !workload.containers.is_empty() && self.keda.as_ref()?.version.has_webhook();
        is_checked.then(|| webhook::refusal(&metric.location, &because, fix))
    }
}

/// `spec` has its triggers, and `location` is its fallback's.
pub(crate) fn uncovered_fallback(spec: &keda::Spec, location: &Location) -> Option<Warning> {
    (0..spec.triggers.len()).any(|trigger| !spec.fallback_covers(trigger)).then(|| {
        let message = format!(
            "KEDA {} never fakes the metric of a Value target, so this fallback does not cover it.",
            spec.version
        );
        let fix = "use AverageValue, or KEDA 2.18 or later";
        Warning::new(WarningKind::FallbackDisabled, location, message, fix)
    })
}

pub(crate) fn shared_target(first: &Object, second: &Object, target: &str) -> Warning {
    let message = format!(
        "{} and {} both target {target}. HPAs that select the same pods stop scaling, and KEDA's admission webhook refuses a second owner.",
        first.title(),
        second.title()
    );
    let fix = "keep one, and give it all the metrics";
    Warning::new(WarningKind::TwoAutoscalers, &second.node.location, message, fix)
}

/// `spec.scaleTargetRef`. A ScaledJob is its own target.
pub(crate) struct ScaleTarget {
    pub(crate) kind: String,
    pub(crate) name: Name,
    pub(crate) location: Location,
}

impl ScaleTarget {
    pub(crate) fn read(object: &Object) -> Result<Self> {
        if object.class == Class::ScaledJob {
            let (kind, name) = (object.kind.clone(), object.name.clone());
            return Ok(Self { kind, name, location: object.node.location.clone() });
        }
        let reference = object.root().dig(&["spec", "scaleTargetRef"])?;
        let name = reference.get("name")?.api_name()?.to_owned();
        let field = reference.get("kind")?;
        let kind = if field.is_present() || object.class != Class::ScaledObject {
            field.api_name()?
        } else {
            "Deployment"
        };
        if ["Job", "CronJob", "DaemonSet", "Pod"]
            .iter()
            .any(|unscalable| unscalable.eq_ignore_ascii_case(kind))
        {
            return Err(field.refuse(
                "that kind has no `scale` subresource",
                "target a Deployment, a StatefulSet or a kind like them",
            ));
        }
        let name = Name { name, namespace: object.name.namespace.clone() };
        Ok(Self { kind: kind.to_owned(), name, location: reference.location().clone() })
    }

    pub(crate) fn may_mean(&self, object: &Object) -> bool {
        self.kind.eq_ignore_ascii_case(&object.kind) && self.name.may_mean(&object.name)
    }
}

/// Refuses bounds that cross.
pub(super) fn check_bounds(min_field: &Field, min: u32, max: u32) -> Result<()> {
    if min > max {
        return Err(min_field.refuse(
            format_args!("the maximum is {max}"),
            "lower the minimum, or raise the maximum",
        ));
    }
    Ok(())
}
