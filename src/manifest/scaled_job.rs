//! A ScaledJob. What the API server or KEDA's operator refuses is an error.

use super::autoscaler::Autoscaler;
use super::metric::Metric;
use super::object::Object;
use super::scaled_object::{DEFAULT_POLLING_SECONDS, check_name, read_switch, read_triggers};
use super::trigger::Role;
use super::versions::require_version;
use crate::base::{Named, Span};
use crate::control::keda::jobs::{self, Calculation, PodCondition, Strategy};
use crate::control::keda::{self, Annotations, Version};
use crate::diagnostic::{Error, Fix, NewValue, Result, Warning, WarningKind, nearest, suggestion};
use crate::document::Field;

const SPEC_KEYS: [&str; 11] = [
    "jobTargetRef",
    "pollingInterval",
    "successfulJobsHistoryLimit",
    "failedJobsHistoryLimit",
    "rolloutStrategy",
    "rollout",
    "envSourceContainerName",
    "minReplicaCount",
    "maxReplicaCount",
    "scalingStrategy",
    "triggers",
];
const DEDUCTION: &str = "customScalingQueueLengthDeduction";
const PERCENTAGE: &str = "customScalingRunningJobPercentage";

pub(super) fn read(
    object: &Object,
    version: Version,
    warnings: &mut Vec<Warning>,
) -> Result<Autoscaler> {
    let spec = object.root().get("spec")?;
    check_name(object)?;
    check_keys(&spec, version, warnings)?;
    check_job(&spec.get("jobTargetRef")?, warnings)?;
    let count = |key, lowest| spec.optional(key, |field| field.api_count(lowest));
    let lowest_max = u32::from(version.checks_scaled_job_values());
    let min = count("minReplicaCount", 0)?.unwrap_or(0);
    let (standing, room) = jobs::Spec::bounds(min, count("maxReplicaCount", lowest_max)?);
    let scaling = spec.get("scalingStrategy")?;
    let calculation = scaling.get("multipleScalersCalculation")?;
    let jobs = jobs::Spec {
        standing,
        room,
        strategy: read_strategy(&scaling, version, warnings)?,
        calculation: read_choice(&calculation, &Calculation::named(), version, warnings)?,
        pending_until: read_pending_until(&scaling.get("pendingPodConditions")?, warnings)?,
        keeps_old_jobs: is_gradual(&spec, version, warnings)?,
    };
    let polling_seconds = count("pollingInterval", 1)?.unwrap_or(DEFAULT_POLLING_SECONDS);
    let keda = keda::Spec {
        version,
        polling_interval: Span::from_seconds(polling_seconds.into()),
        cooldown: Span::ZERO,
        initial_cooldown: Span::ZERO,
        min: standing,
        idle: None,
        triggers: Vec::new(),
        has_resource_trigger: false,
        modifiers: None,
        fallback: None,
        annotations: read_annotations(object, version, warnings)?,
    };
    Ok(Autoscaler {
        min: standing,
        max: standing + room,
        behavior: None,
        metrics: read_metrics(&spec.get("triggers")?, version, warnings)?,
        keda: Some(keda),
        jobs: Some(jobs),
        max_location: spec.optional("maxReplicaCount", |field| Ok(field.location().clone()))?,
        fallback_location: None,
        modifiers_location: None,
    })
}

fn check_keys(spec: &Field, version: Version, warnings: &mut Vec<Warning>) -> Result<()> {
    spec.warn_of_others(&SPEC_KEYS, warnings)?;
    spec.get("rollout")?.warn_of_others(&["strategy", "propagationPolicy"], warnings)?;
    spec.get("scalingStrategy")?.warn_of_others(
        &["strategy", DEDUCTION, PERCENTAGE, "pendingPodConditions", "multipleScalersCalculation"],
        warnings,
    )?;
    let arrivals: [(&[&str], u8); 4] = [
        (&["scalingStrategy", "multipleScalersCalculation"], 5),
        (&["rolloutStrategy"], 5),
        (&["rollout"], 8),
        (&["minReplicaCount"], 8),
    ];
    arrivals
        .into_iter()
        .try_for_each(|(path, since)| require_version(&spec.dig(path)?, Version(since), version))
}

/// Warns of what a job has beyond one pod that runs to its end, which is all that is simulated.
fn check_job(job: &Field, warnings: &mut Vec<Warning>) -> Result<()> {
    if !job.is_present() {
        return Err(job.refuse("the API server requires it", "add the spec of the Jobs to create"));
    }
    let mut pass_over = |key, instead, fix| -> Result<()> {
        let field = job.get(key)?;
        let message = format!("{}, which is not simulated: {instead}.", field.described());
        warnings.push(field.warning(WarningKind::NotModelled, message, fix));
        Ok(())
    };
    for key in ["parallelism", "completions"] {
        job.optional(key, Field::api_int32)?;
        // The schema lets a negative one through, and then no Job can be created.
        let count = job.optional(key, |count| count.api_count(0)).map_err(Error::though_stored)?;
        if count.is_some_and(|count| count != 1) {
            let fix = "let the workload's `requests`, `perJob` and `perPod` stand for a whole job";
            pass_over(key, "each job has one pod here", fix)?;
        }
    }
    if job.get("activeDeadlineSeconds")?.is_present() {
        let fix = "check that no job needs that long";
        pass_over("activeDeadlineSeconds", "each job runs to its end here", fix)?;
    }
    if job.optional("suspend", Field::api_boolean)? == Some(true) {
        pass_over("suspend", "each job starts at once here", "count its wait in `startup`")?;
    }
    Ok(())
}

/// Reads one of `named`. The first is the default, which KEDA also uses for an unknown name.
fn read_choice<T: Copy>(
    field: &Field,
    named: &[(&str, T)],
    version: Version,
    warnings: &mut Vec<Warning>,
) -> Result<T> {
    let (default_name, default) = named[0];
    if !field.is_present() {
        return Ok(default);
    }
    let (text, chosen) = (field.api_string()?, field.choice(named));
    // KEDA's manual has long called each of these defaults `default`.
    if chosen.is_err() && text == "default" && version.checks_scaled_job_values() {
        let problem = format_args!("the schema of KEDA {version} no longer has that");
        return Err(field.refuse(problem, format!("use `{default_name}`, which is its new name")));
    }
    if chosen.is_ok() || version.checks_scaled_job_values() {
        return chosen;
    }
    if !["", "default"].contains(&text) {
        let message =
            format!("{}, which KEDA {version} takes for `{default_name}`.", field.described());
        // No advice names a strategy that this version lacks.
        let has = |name: &&str| *name != "eager" || version >= Version(15);
        let names = || named.iter().map(|(name, _)| *name).filter(has);
        let meant = nearest(text, names()).unwrap_or(default_name);
        let fix = field.edit(suggestion(text, names()), meant);
        warnings.push(field.warning(WarningKind::UnknownField, message, fix));
    }
    Ok(default)
}

fn read_strategy(
    scaling: &Field,
    version: Version,
    warnings: &mut Vec<Warning>,
) -> Result<Strategy> {
    let custom = Strategy::Custom { deduction: 0, running_share: 0.0 };
    let named = [Strategy::Default, custom, Strategy::Accurate, Strategy::Eager]
        .map(|strategy| (strategy.name(), strategy));
    let field = scaling.get("strategy")?;
    match read_choice(&field, &named, version, warnings)? {
        Strategy::Custom { .. } => read_custom(scaling, version, warnings),
        Strategy::Eager => require_version(&field, Version(15), version).map(|()| Strategy::Eager),
        strategy => Ok(strategy),
    }
}

fn read_custom(scaling: &Field, version: Version, warnings: &mut Vec<Warning>) -> Result<Strategy> {
    let deduction = scaling.optional(DEDUCTION, Field::api_int32)?;
    let share = scaling.optional(PERCENTAGE, Field::api_string)?;
    let Some(running_share) = share.and_then(|text| text.parse().ok()) else {
        let field = scaling.get(PERCENTAGE)?;
        let message = format!("{}, so KEDA uses the `default` strategy.", field.described());
        let words =
            "give it as a number in quotes, of which only \"1\" or more keeps to the maximum";
        let fix = match deduction {
            None if version < Version(20) => field
                .edit(format!("{words}, and set `{DEDUCTION}: 0`"), 1)
                .and(scaling.get(DEDUCTION)?.path(), 0),
            _ => field.edit(words, 1),
        };
        warnings.push(field.warning(WarningKind::StrategyIgnored, message, fix));
        return Ok(Strategy::Default);
    };
    if deduction.is_none() && version < Version(20) {
        let problem = format!("the operator of KEDA {version} crashes without it");
        return Err(scaling.get(DEDUCTION)?.refuse(problem, "set it, if only to 0"));
    }
    Ok(Strategy::Custom { deduction: deduction.unwrap_or(0), running_share })
}

/// Reads `pendingPodConditions`. All but `PodScheduled` come true at once, when start-up ends.
fn read_pending_until(conditions: &Field, warnings: &mut Vec<Warning>) -> Result<PodCondition> {
    const OF_START_UP: [&str; 4] =
        ["PodReadyToStartContainers", "Initialized", "ContainersReady", "Ready"];
    let conditions = conditions.items()?;
    let mut pending_until =
        if conditions.is_empty() { PodCondition::Ready } else { PodCondition::Scheduled };
    for condition in conditions {
        let name = condition.api_string()?;
        if name == "PodScheduled" {
            continue;
        }
        pending_until = PodCondition::Ready;
        if !OF_START_UP.contains(&name) {
            let message = format!(
                "{}, which is taken to hold once the pod is ready. If nothing sets it, KEDA counts every job as pending.",
                condition.described()
            );
            let fix = suggestion(name, OF_START_UP.into_iter().chain(["PodScheduled"]));
            warnings.push(condition.warning(WarningKind::NotModelled, message, fix));
        }
    }
    Ok(pending_until)
}

/// Whether a rollout keeps the running jobs. The older of the two keys wins.
fn is_gradual(spec: &Field, version: Version, warnings: &mut Vec<Warning>) -> Result<bool> {
    let older = spec.get("rolloutStrategy")?;
    let field = if older.has_text() { older } else { spec.dig(&["rollout", "strategy"])? };
    read_choice(&field, &[("immediate", false), ("gradual", true)], version, warnings)
}

fn read_annotations(
    object: &Object,
    version: Version,
    warnings: &mut Vec<Warning>,
) -> Result<Annotations> {
    let annotations = object.root().dig(&["metadata", "annotations"])?;
    for name in ["paused-replicas", "paused-scale-in", "paused-scale-out", "force-activation"] {
        let field = annotations.get(&format!("autoscaling.keda.sh/{name}"))?;
        if field.is_present() {
            let message = format!("{}, but KEDA ignores that on a ScaledJob.", field.described());
            let words = "remove it; only `autoscaling.keda.sh/paused` applies";
            let fix = field.edit(words, NewValue::Removed);
            warnings.push(field.warning(WarningKind::UnknownField, message, fix));
        }
    }
    let paused = read_switch(&annotations, "paused", Version(11), version, warnings)?;
    Ok(Annotations { paused, ..Annotations::default() })
}

fn read_metrics(
    triggers: &Field,
    version: Version,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<Metric>> {
    for trigger in triggers.items()? {
        let field = trigger.get("metricType")?;
        if field.has_text() {
            let message = format!(
                "{}, but a ScaledJob's schema has no such key. The API server drops it, and `kubectl apply` refuses it.",
                field.described()
            );
            let fix = field.edit("remove it", NewValue::Removed);
            warnings.push(field.warning(WarningKind::UnknownField, message, fix));
        }
    }
    let mut metrics = read_triggers(triggers, version, Role::Jobs, warnings)?;
    for metric in metrics.extract_if(.., |metric| metric.is_usage()) {
        let message = format!("KEDA ignores a `{}` trigger on a ScaledJob.", metric.kind);
        let fix = Fix::edit("remove it", metric.settings.paths.item.as_str(), NewValue::Removed);
        warnings.push(Warning::new(WarningKind::UnknownField, &metric.location, message, fix));
    }
    Ok(metrics)
}
