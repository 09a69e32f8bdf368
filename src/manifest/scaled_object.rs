//! A ScaledObject. What the API server or KEDA's operator refuses is an error; what only KEDA's
//! optional admission webhook refuses is a warning.

use std::collections::BTreeSet;

use super::autoscaler::{Autoscaler, check_bounds};
use super::metric::Metric;
use super::object::Object;
use super::strconv::parse_boolean;
use super::trigger::{self, Role};
use super::versions::require_version;
use super::{behavior, modifiers, webhook};
use crate::base::{Named, Span};
use crate::control::hpa::{Behavior, Select};
use crate::control::keda::{self, Annotations, Fallback, FallbackBehavior, Version};
use crate::diagnostic::{Fix, NewValue, Result, Warning, WarningKind};
use crate::document::Field;
use crate::plan::Controllers;

pub(crate) const DEFAULT_MAX: u32 = 100;
pub(crate) const DEFAULT_POLLING_SECONDS: u32 = 30;
pub(crate) const DEFAULT_COOLDOWN_SECONDS: u32 = 300;
const SPEC_KEYS: [&str; 10] = [
    "scaleTargetRef",
    "pollingInterval",
    "cooldownPeriod",
    "initialCooldownPeriod",
    "idleReplicaCount",
    "minReplicaCount",
    "maxReplicaCount",
    "advanced",
    "triggers",
    "fallback",
];

pub(super) fn read(
    object: &Object,
    controllers: &Controllers,
    warnings: &mut Vec<Warning>,
) -> Result<Autoscaler> {
    let version = controllers.keda;
    let spec = object.root().get("spec")?;
    check_keys(object, version, warnings)?;
    let (min, idle, max) = read_bounds(&spec)?;
    let modifiers_field = spec.dig(&["advanced", "scalingModifiers"])?;
    let role = Role::in_object(object);
    let mut metrics = read_triggers(&spec.get("triggers")?, version, role, warnings)?;
    if role == Role::Formula {
        modifiers::drop_container_metrics(&mut metrics, warnings);
    }
    let annotations =
        read_annotations(&object.root().dig(&["metadata", "annotations"])?, version, warnings)?;
    let seconds = |key, lowest, default: u32| -> Result<Span> {
        let given = spec.optional(key, |field| field.api_integer(lowest..=i32::MAX.into()))?;
        Ok(Span::from_seconds(given.unwrap_or(default.into()).max(0)))
    };
    // Before 2.20 the schema lets a negative cooldown through, which is over at once.
    let shortest = if version >= Version(20) { 0 } else { i32::MIN.into() };

    let keda = keda::Spec {
        version,
        polling_interval: seconds("pollingInterval", 1, DEFAULT_POLLING_SECONDS)?,
        cooldown: seconds("cooldownPeriod", shortest, DEFAULT_COOLDOWN_SECONDS)?,
        initial_cooldown: seconds("initialCooldownPeriod", shortest, 0)?,
        min,
        idle,
        triggers: Vec::new(),
        has_resource_trigger: metrics.iter().any(Metric::is_usage),
        modifiers: modifiers::read(&modifiers_field, &metrics, version, warnings)?,
        fallback: read_fallback(&spec, version, warnings)?,
        annotations,
    };
    warnings.extend(idle_above_zero(&spec.get("idleReplicaCount")?, &keda));
    webhook::review(object, &keda, &metrics, warnings)?;
    let location_of = |field: &Field| Ok(field.location().clone());
    Ok(Autoscaler {
        min: min.max(1),
        max,
        behavior: read_behavior(&spec, annotations, controllers, warnings)?,
        metrics,
        keda: Some(keda),
        jobs: None,
        max_location: spec.optional("maxReplicaCount", location_of)?,
        fallback_location: spec.optional("fallback", location_of)?,
        modifiers_location: Some(modifiers_field.location().clone()),
    })
}

/// Finds the fields that no version has, and those that this one lacks.
fn check_keys(object: &Object, version: Version, warnings: &mut Vec<Warning>) -> Result<()> {
    let spec = object.root().get("spec")?;
    let maps: [(&[&str], &[&str]); 6] = [
        (&[], &SPEC_KEYS),
        (&["scaleTargetRef"], &["apiVersion", "kind", "name", "envSourceContainerName"]),
        (&["fallback"], &["failureThreshold", "replicas", "behavior"]),
        (
            &["advanced"],
            &["horizontalPodAutoscalerConfig", "restoreToOriginalReplicaCount", "scalingModifiers"],
        ),
        (&["advanced", "horizontalPodAutoscalerConfig"], &["name", "behavior"]),
        (
            &["advanced", "scalingModifiers"],
            &["formula", "target", "activationTarget", "metricType"],
        ),
    ];
    for (path, known) in maps {
        spec.dig(path)?.warn_of_others(known, warnings)?;
    }
    let arrivals: [(&[&str], u8); 6] = [
        (&["advanced", "horizontalPodAutoscalerConfig", "name"], 8),
        (&["advanced", "scalingModifiers"], 12),
        (&["initialCooldownPeriod"], 14),
        (&["fallback", "behavior"], 17),
        (&["advanced", "horizontalPodAutoscalerConfig", "behavior", "scaleUp", "tolerance"], 18),
        (&["advanced", "horizontalPodAutoscalerConfig", "behavior", "scaleDown", "tolerance"], 18),
    ];
    for (path, since) in arrivals {
        require_version(&spec.dig(path)?, Version(since), version)?;
    }
    check_name(object)
}

pub(super) fn check_name(object: &Object) -> Result<()> {
    if object.name.name.len() > webhook::LONGEST_LABEL {
        let name = object.root().dig(&["metadata", "name"])?;
        let problem = "KEDA uses it as a label, which holds at most 63 characters";
        return Err(name.refuse(problem, "shorten it"));
    }
    Ok(())
}

/// The minimum, the idle count and the maximum.
fn read_bounds(spec: &Field) -> Result<(u32, Option<u32>, u32)> {
    let count = |key, lowest| spec.optional(key, |field| field.api_count(lowest));
    let min = count("minReplicaCount", 0)?;
    let idle = count("idleReplicaCount", 0)?;
    let max = count("maxReplicaCount", 1)?.unwrap_or(DEFAULT_MAX);
    // In its checks, KEDA takes a minimum that is written as 0 for 1, and an absent one for 0.
    let checked_min = min.map_or(0, |min| min.max(1));
    check_bounds(&spec.get("minReplicaCount")?, checked_min, max)?;
    if idle.is_some_and(|idle| idle >= checked_min) {
        let problem = format!("it must be below `minReplicaCount`, which is {}", min.unwrap_or(0));
        let fix = "remove it, or raise the minimum";
        return Err(spec.get("idleReplicaCount")?.refuse(problem, fix));
    }
    Ok((min.unwrap_or(0), idle, max))
}

/// The warning for an idle count that the HPA, whose minimum is above it, won't leave alone.
fn idle_above_zero(field: &Field, keda: &keda::Spec) -> Option<Warning> {
    let (idle, min) = (keda.idle.filter(|idle| *idle > 0)?, keda.min);
    let message = format!(
        "{}, and KEDA supports only 0. While no trigger is active, each poll sets the count to {idle} and each sync of the HPA sets it back to {min}, so pods start and stop without end.",
        field.described()
    );
    let fix = field.edit(format!("remove it to rest at {min}"), NewValue::Removed);
    let words = format!("remove it and set `minReplicaCount: {idle}`");
    let fix = fix.or(words, field.path(), NewValue::Removed).and("spec.minReplicaCount", idle);
    let fix = fix.or("set it to 0", field.path(), 0);
    Some(field.warning(WarningKind::IdleCountAboveZero, message, fix))
}

pub(super) fn read_triggers(
    field: &Field,
    version: Version,
    role: Role,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<Metric>> {
    let (mut metrics, mut names) = (Vec::new(), BTreeSet::new());
    for (index, item) in field.items()?.iter().enumerate() {
        metrics.extend(trigger::read(item, index, version, role, warnings)?);
        let name = item.optional("name", Field::text)?.filter(|name| !name.is_empty());
        if version >= Version(12) && name.is_some_and(|name| !names.insert(name)) {
            let fix = "give each trigger its own name";
            return Err(item.get("name")?.refuse("an earlier trigger has that name too", fix));
        }
    }
    if metrics.is_empty() {
        return Err(field.refuse("KEDA needs at least one trigger", "add one"));
    }
    Ok(metrics)
}

fn read_fallback(
    spec: &Field,
    version: Version,
    warnings: &mut Vec<Warning>,
) -> Result<Option<Fallback>> {
    let field = spec.get("fallback")?;
    if !field.is_present() {
        return Ok(None);
    }
    let behavior = field
        .choice_at("behavior", &FallbackBehavior::named())?
        .unwrap_or(FallbackBehavior::Static);
    if behavior == FallbackBehavior::ScalingModifiers {
        require_version(&field.get("behavior")?, Version(20), version)?;
    }
    let mut disable = |cause: &Field, fix: Fix| {
        let message = format!(
            "{}, which switches the fallback off without a word from KEDA.",
            cause.described()
        );
        warnings.push(cause.warning(WarningKind::FallbackDisabled, message, fix));
    };
    // Before 2.20 the schema lets negative numbers through.
    let lowest = if version >= Version(20) { 0 } else { i32::MIN.into() };
    let mut count = |key, usual: NewValue| -> Result<Option<u32>> {
        let field = field.get(key)?;
        Ok(u32::try_from(field.api_integer(lowest..=i32::MAX.into())?)
            .inspect_err(|_| disable(&field, field.edit("use 0 or more", usual)))
            .ok())
    };
    let (mut threshold, replicas) =
        (count("failureThreshold", 3.into())?, count("replicas", NewValue::Peak)?);
    if let Some(target) =
        modifiers::setting(&spec.dig(&["advanced", "scalingModifiers"])?, "target")?
        && version.fallback_replaces_formula()
        && target.text()?.parse::<i64>().is_err()
    {
        disable(&target, modifiers::whole_target(&spec.dig(&["advanced", "scalingModifiers"])?)?);
        threshold = None;
    }
    Ok(replicas.map(|replicas| Fallback { threshold, replicas, behavior }))
}

fn read_annotations(
    annotations: &Field,
    version: Version,
    warnings: &mut Vec<Warning>,
) -> Result<Annotations> {
    let replicas = read_annotation(annotations, "paused-replicas", Version(7), version, warnings)?;
    let mut switch =
        |name, since| read_switch(annotations, name, Version(since), version, warnings);
    Ok(Annotations {
        paused: switch("paused", 12)?,
        paused_replicas: replicas.as_ref().map(Field::count).transpose()?,
        paused_scale_in: switch("paused-scale-in", 18)?,
        paused_scale_out: switch("paused-scale-out", 18)?,
        force_activation: switch("force-activation", 18)?,
    })
}

fn read_annotation<'a>(
    annotations: &Field<'a>,
    name: &str,
    since: Version,
    version: Version,
    warnings: &mut Vec<Warning>,
) -> Result<Option<Field<'a>>> {
    let field = annotations.get(&format!("autoscaling.keda.sh/{name}"))?;
    require_version(&field, since, version)?;
    if annotations.is_present() {
        field.warn_if_misspelt(warnings);
    }
    field.is_present().then(|| field.api_string().map(|_| field.clone())).transpose()
}

/// Reads an annotation that anything but a clear "false" switches on. In 2.12 even that does.
pub(super) fn read_switch(
    annotations: &Field,
    name: &str,
    since: Version,
    version: Version,
    warnings: &mut Vec<Warning>,
) -> Result<bool> {
    let Some(field) = read_annotation(annotations, name, since, version, warnings)? else {
        return Ok(false);
    };
    Ok(version == Version(12) || parse_boolean(field.api_string()?) != Some(false))
}

/// Reads the HPA's `behavior`. Pausing one direction disables it, and so gives the HPA a `behavior`
/// block if it had none.
fn read_behavior(
    spec: &Field,
    annotations: Annotations,
    controllers: &Controllers,
    warnings: &mut Vec<Warning>,
) -> Result<Option<Behavior>> {
    let field = spec.dig(&["advanced", "horizontalPodAutoscalerConfig", "behavior"])?;
    let (mut behavior, settings) =
        (behavior::read(&field, controllers, warnings)?, &controllers.hpa);
    if annotations.paused_scale_in {
        behavior.get_or_insert_with(|| Behavior::defaults(settings)).down.select = Select::Disabled;
    }
    if annotations.paused_scale_out {
        behavior.get_or_insert_with(|| Behavior::defaults(settings)).up.select = Select::Disabled;
    }
    Ok(behavior)
}
