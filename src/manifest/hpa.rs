//! A HorizontalPodAutoscaler, in any of its API versions.

use super::autoscaler::{Autoscaler, check_bounds};
use super::behavior;
use super::hpa_metric::{self, Dialect};
use super::metric::{Metric, Origin};
use super::object::HpaVersion;
use crate::control::hpa::{Behavior, Select, Step};
use crate::control::kubernetes::{Gate, Kubernetes, NAME_THE_VERSION};
use crate::diagnostic::{Fix, Result, Warning, WarningKind};
use crate::document::Field;
use crate::document::yaml::{self, Node, Value};
use crate::plan::Controllers;

const DEFAULT_CPU_PERCENT: u32 = 80;

pub(super) fn read(
    root: &Field,
    version: HpaVersion,
    controllers: &Controllers,
    warnings: &mut Vec<Warning>,
) -> Result<Autoscaler> {
    let spec = root.get("spec")?;
    let own_keys: &[&str] = match version {
        HpaVersion::V1 => &["targetCPUUtilizationPercentage"],
        HpaVersion::V2Beta1 => &["metrics"],
        HpaVersion::V2 => &["metrics", "behavior"],
    };
    let known = [&["scaleTargetRef", "minReplicas", "maxReplicas"], own_keys].concat();
    spec.warn_of_others(&known, warnings)?;
    spec.get("scaleTargetRef")?.warn_of_others(&["apiVersion", "kind", "name"], warnings)?;

    let (min_field, max_field) = (spec.get("minReplicas")?, spec.get("maxReplicas")?);
    let min = spec.optional("minReplicas", |min| min.api_count(0))?.unwrap_or(1);
    let max = max_field.api_count(1)?;
    check_bounds(&min_field, min, max)?;

    let mut read_behavior = |field: &Field| behavior::read(field, controllers, warnings);
    let behavior = match version {
        HpaVersion::V2 => read_behavior(&spec.get("behavior")?)?,
        _ => read_annotation(root, "behavior", read_behavior)?,
    };
    let metrics = read_metrics(root, version, warnings)?;
    if min == 0 {
        check_zero(&min_field, &metrics, controllers.kubernetes)?;
        let up = spec.dig(&["behavior", "scaleUp"])?;
        warnings.extend(behavior.as_ref().and_then(|behavior| stuck_at_zero(behavior, &up)));
    }
    Ok(Autoscaler {
        min,
        max,
        behavior,
        metrics,
        keda: None,
        jobs: None,
        max_location: Some(max_field.location().clone()),
        fallback_location: None,
        modifiers_location: None,
    })
}

/// Refuses a minimum of 0 unless the cluster has the feature, and some metric works without pods.
fn check_zero(min: &Field, metrics: &[Metric], kubernetes: Kubernetes) -> Result<()> {
    if !kubernetes.has(Gate::ScaleToZero) {
        let fix = format!("use 1, or a ScaledObject to scale to zero; or {NAME_THE_VERSION}");
        return Err(min.refuse(kubernetes.lacks(Gate::ScaleToZero), fix));
    }
    if !metrics.iter().any(|metric| matches!(metric.origin, Origin::Total)) {
        let problem = "that needs an Object or External metric, since no other works without pods";
        return Err(min.refuse(problem, "use 1, or add such a metric"));
    }
    Ok(())
}

/// The warning for rules under `up` that allow no step from zero.
fn stuck_at_zero(behavior: &Behavior, up: &Field) -> Option<Warning> {
    let mut by_share =
        behavior.up.policies.iter().map(|each| matches!(each.step, Step::Percent(_)));
    let is_stuck = match behavior.up.select {
        Select::Max => by_share.all(|is_share| is_share),
        Select::Min => by_share.any(|is_share| is_share),
        Select::Disabled => false,
    };
    is_stuck.then(|| {
        let message = "A percentage of the pods limits each step up, and any percentage of none is none. Once the HPA has been at zero for a policy's period, it never leaves.";
        let pods = "[{type: Pods, value: 4, periodSeconds: 15}]";
        let fix = Fix::edit(format!("set `policies: {pods}`"), "spec.behavior.scaleUp.policies", pods)
            .or("set `minReplicas: 1`", "spec.minReplicas", 1);
        up.warning(WarningKind::CannotWork, message, fix)
    })
}

fn read_metrics(
    root: &Field,
    version: HpaVersion,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<Metric>> {
    let spec = root.get("spec")?;
    let mut read_list = |list: &Field, dialect| -> Result<Vec<Metric>> {
        let read = |(index, item)| hpa_metric::read(item, index, dialect, warnings);
        list.items()?.iter().enumerate().map(read).collect()
    };
    let mut metrics = match version {
        HpaVersion::V2 => read_list(&spec.get("metrics")?, Dialect::Nested)?,
        HpaVersion::V2Beta1 => read_list(&spec.get("metrics")?, Dialect::Flat)?,
        HpaVersion::V1 => read_annotation(root, "metrics", |list| read_list(list, Dialect::Flat))?,
    };
    let cpu = spec.get("targetCPUUtilizationPercentage")?;
    if version == HpaVersion::V1 && cpu.is_present() {
        metrics.push(hpa_metric::cpu(metrics.len(), cpu.api_count(1)?, &cpu));
    }
    if metrics.is_empty() {
        metrics.push(hpa_metric::cpu(0, DEFAULT_CPU_PERCENT, &spec));
    }
    Ok(metrics)
}

/// Reads an annotation in which an old API version keeps, as JSON, what it has no field for.
fn read_annotation<T>(
    root: &Field,
    name: &str,
    read: impl FnOnce(&Field) -> Result<T>,
) -> Result<T> {
    let annotation =
        root.dig(&["metadata", "annotations", &format!("autoscaling.alpha.kubernetes.io/{name}")])?;
    if !annotation.is_present() {
        return read(&annotation);
    }
    let document = yaml::parse_embedded(annotation.api_string()?, annotation.location())?.pop();
    let mut document = document.unwrap_or_else(|| Node::null(annotation.location()));
    // The behavior is written from Go's internal type, whose keys start with capitals.
    document.for_each(&mut |node| {
        if let Value::Map(entries) = &mut node.value {
            let initials = entries.iter_mut().filter_map(|(key, _)| key.get_mut(..1));
            initials.for_each(str::make_ascii_lowercase);
        }
    });
    read(&annotation.standing_for(&document))
}
