//! What the API server asks of an HPA beyond what a simulation needs (`validation.go`).

use super::Review;
use super::shape::SHAPES;
use crate::control::WorkloadKind;
use crate::control::kubernetes::{Gate, Kubernetes, NAME_THE_VERSION, Version};
use crate::diagnostic::{Fix, Result, Warning, WarningKind};
use crate::document::Field;
use crate::manifest::object::is_dns_label;
use crate::manifest::{HpaVersion, hpa_metric};

/// The first release that checks the `apiVersion` of a reference.
const CHECKS_GROUPS: Version = Version(34);
const SOURCES: [&str; 5] = ["object", "external", "pods", "resource", "containerResource"];

pub(super) fn review(review: &mut Review, version: HpaVersion, kubernetes: Kubernetes) {
    let release = kubernetes.version();
    let unserved = review.root.get("apiVersion").ok().and_then(|field| unserved(&field, release));
    review.warnings.extend(unserved);
    review.each("spec.scaleTargetRef", |target| is_reference(target, release));
    review.each("spec.scaleTargetRef", |target| has_a_group(target, release));
    review.each_fits("status", &SHAPES.hpa_status);
    if version != HpaVersion::V2 {
        return;
    }
    review.each("spec.metrics.*", has_one_source);
    review.each("spec.metrics.*.object", |source| {
        is_reference(&source.get("describedObject")?, release)
    });
    review.each("spec.metrics.*.containerResource.container", is_container_name);
    review.each("spec.metrics.*.containerResource", |source| {
        has_container_metrics(source, kubernetes)
    });
    let metrics = review.root.dig(&["spec", "metrics"]).and_then(|list| list.items());
    let is_used = |source: &&str| metrics.iter().flatten().any(|metric| metric.has_key(source));
    for source in SOURCES.into_iter().filter(is_used) {
        let at = |path| format!("spec.metrics.*.{source}.{path}");
        review.each(&at("metric.name"), is_path_segment);
        review.each_fits(&at("metric.selector"), &SHAPES.metric_selector);
        for key in ["target.value", "target.averageValue"] {
            review.each(&at(key), |amount| hpa_metric::positive(amount).map(drop));
        }
        review.each(&at("target.averageUtilization"), |percent| percent.api_count(1).map(drop));
    }
    for direction in ["scaleUp", "scaleDown"] {
        review.each(&format!("spec.behavior.{direction}.policies"), has_a_policy);
    }
}

/// The finding for an API version that this release does not serve.
fn unserved(field: &Field, release: Version) -> Option<Warning> {
    let (problem, fix) = match field.scalar()?.0 {
        "autoscaling/v2" if release < Version(23) => (
            "it came in 1.23",
            field.edit(
                "use `autoscaling/v2beta2`, which has the same fields",
                "autoscaling/v2beta2",
            ),
        ),
        "autoscaling/v2beta2" if release >= Version(26) => (
            "the last to do so was 1.25",
            field.edit("use `autoscaling/v2`, which has the same fields", "autoscaling/v2"),
        ),
        "autoscaling/v2beta1" if release >= Version(25) => (
            "the last to do so was 1.24",
            Fix::from(
                "use `autoscaling/v2`, where each metric has its amount under `target`, and its name under `metric`",
            ),
        ),
        _ => return None,
    };
    let message = format!(
        "This would be refused: {}, but Kubernetes {release} does not serve that: {problem}.",
        field.described()
    );
    Some(field.warning(WarningKind::Invalid, message, fix.or_else(NAME_THE_VERSION)))
}

fn is_reference(reference: &Field, release: Version) -> Result<()> {
    is_path_segment(&reference.get("kind")?)?;
    is_path_segment(&reference.get("name")?)?;
    let field = reference.get("apiVersion")?;
    if field.is_present()
        && field.api_string()?.matches('/').count() > 1
        && release >= CHECKS_GROUPS
    {
        return Err(field.expected("a group and a version", "write it like `apps/v1`"));
    }
    Ok(())
}

/// Checks the target's API group. The controller finds the target's kind by its group alone.
fn has_a_group(target: &Field, release: Version) -> Result<()> {
    let (field, kind) = (target.get("apiVersion")?, target.text_at("kind").unwrap_or_default());
    let text = field.scalar().map_or("", |(text, _)| text);
    let group = text.split_once('/').map_or("", |(group, _)| group);
    let is_built_in = WorkloadKind::built_in(kind).is_some();
    let fix = if is_built_in { "use `apps/v1`" } else { "give the target's own `apiVersion`" };
    match group {
        _ if kind == "ReplicationController" => Ok(()),
        "" if release >= CHECKS_GROUPS => Err(field.refuse("it must name an API group", fix)),
        "" | "extensions" if is_built_in => {
            let problem = format_args!("the HPA finds no {kind} in that API group");
            Err(field.refuse(problem, fix).though_stored())
        }
        _ => Ok(()),
    }
}

/// Checks a name that becomes a part of a URL.
fn is_path_segment(field: &Field) -> Result<()> {
    let name = field.api_name()?;
    if name.contains(['/', '%']) || [".", ".."].contains(&name) {
        let fix = "write it without `/` or `%`; some metrics adapters take `|` for `/`";
        return Err(field.refuse("it must fit in one segment of a URL", fix));
    }
    Ok(())
}

fn has_one_source(metric: &Field) -> Result<()> {
    let kind = metric.text_at("type").unwrap_or_default();
    let mut others = SOURCES.iter().filter(|source| !source.eq_ignore_ascii_case(kind));
    others.try_for_each(|source| {
        let fix = "remove it, or make it a metric of its own";
        metric.get(source)?.forbid(format_args!("the metric's type is {kind}"), fix)
    })
}

fn is_container_name(field: &Field) -> Result<()> {
    let name = field.api_name()?;
    if name.len() > 63 || !is_dns_label(name) {
        let fix = "use at most 63 lower-case letters, digits and `-`";
        return Err(field.refuse("no container can have such a name", fix));
    }
    Ok(())
}

/// Checks that the cluster has metrics of containers. Without the gate the source is dropped, which
/// leaves a metric that lacks one.
fn has_container_metrics(source: &Field, kubernetes: Kubernetes) -> Result<()> {
    match kubernetes.has(Gate::ContainerMetrics) {
        true => Ok(()),
        false => Err(source.refuse(
            kubernetes.lacks(Gate::ContainerMetrics),
            format!("use a `Resource` metric; or {NAME_THE_VERSION}"),
        )),
    }
}

/// Refuses an empty list, which unlike a missing one does not get the defaults.
fn has_a_policy(policies: &Field) -> Result<()> {
    match policies.items()?.is_empty() {
        true => {
            Err(policies
                .refuse("it needs a policy", "add one, or remove the key to get the defaults"))
        }
        false => Ok(()),
    }
}
