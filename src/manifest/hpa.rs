//! A HorizontalPodAutoscaler, in any of its API versions.

use super::autoscaler::{Autoscaler, check_bounds};
use super::behavior;
use super::hpa_metric::{self, Dialect};
use super::metric::Metric;
use super::object::HpaVersion;
use crate::control::hpa::Settings;
use crate::diagnostic::{Result, Warning};
use crate::document::Field;
use crate::document::yaml::{self, Node, Value};

const DEFAULT_CPU_PERCENT: u32 = 80;

pub(super) fn read(
    root: &Field,
    version: HpaVersion,
    settings: &Settings,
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
    if min_field.is_present() && min_field.api_count(0)? == 0 {
        let fix = "use 1, or a ScaledObject to scale to zero";
        return Err(min_field.refuse("the API server wants at least 1", fix));
    }
    let min = spec.optional("minReplicas", |min| min.api_count(1))?.unwrap_or(1);
    let max = max_field.api_count(1)?;
    check_bounds(&min_field, min, max)?;

    let mut read_behavior = |field: &Field| behavior::read(field, settings, warnings);
    let behavior = match version {
        HpaVersion::V2 => read_behavior(&spec.get("behavior")?)?,
        _ => read_annotation(root, "behavior", read_behavior)?,
    };
    Ok(Autoscaler {
        min,
        max,
        behavior,
        metrics: read_metrics(root, version, warnings)?,
        keda: None,
        jobs: None,
        max_location: Some(max_field.location().clone()),
        fallback_location: None,
        modifiers_location: None,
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

/// The old API versions keep what they have no field for as JSON in an annotation.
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
