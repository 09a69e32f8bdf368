//! Settings of KEDA's objects that are misplaced, left out, or without the effect of their name.

use super::Notes;
use super::subject::LintedAutoscaler;
use crate::control::hpa::Settings;
use crate::control::keda::{self, Scaler};
use crate::diagnostic::NewValue::{Chosen, Removed};
use crate::diagnostic::{Fix, Result, WarningKind, fixes};
use crate::manifest::{Class, DEFAULT_COOLDOWN_SECONDS, DEFAULT_POLLING_SECONDS, Origin};

pub(super) fn check(subject: &LintedAutoscaler, notes: &mut Notes) -> Result<()> {
    let Some(keda) = &subject.autoscaler.keda else { return Ok(()) };
    check_misplaced(subject, keda, notes)?;
    check_maximum(subject, notes);
    if subject.object.class == Class::ScaledObject && keda.min > 0 && keda.idle.is_none() {
        check_timers(subject, keda.min, notes)?;
    }
    Ok(())
}

fn check_misplaced(subject: &LintedAutoscaler, keda: &keda::Spec, notes: &mut Notes) -> Result<()> {
    let in_spec = |in_force: String| (in_force, true);
    let in_trigger = || ("the default".to_owned(), false);
    let fields = [
        ("minReplicaCount", in_spec(keda.min.to_string())),
        ("maxReplicaCount", in_spec(subject.autoscaler.max.to_string())),
        ("idleReplicaCount", in_spec(keda.idle.map_or("none".into(), |idle| idle.to_string()))),
        ("pollingInterval", in_spec(keda.polling_interval.to_string())),
        ("cooldownPeriod", in_spec(keda.cooldown.to_string())),
        ("initialCooldownPeriod", in_spec(keda.initial_cooldown.to_string())),
        ("metricType", in_trigger()),
        ("useCachedMetrics", in_trigger()),
    ];
    let items = subject.spec.get("triggers")?.items()?;
    for item in subject.autoscaler.metrics.iter().map(|metric| &items[metric.index]) {
        // An external scaler's server gets all of its metadata, and may read any key.
        if item.get("type")?.text()?.starts_with("external") {
            continue;
        }
        for (key, (in_force, belongs_in_spec)) in &fields {
            let field = item.dig(&["metadata", key])?;
            if field.is_present() && !item.get(key)?.is_present() {
                let message = format!(
                    "{}, but KEDA ignores it there. The value in force is {in_force}.",
                    field.described()
                );
                let (words, home) = match belongs_in_spec {
                    true => ("move it to the object's `spec`, without quotes", "spec"),
                    false => ("move it up, beside the trigger's `type`", item.path()),
                };
                let fix = field.moved(words, Some(&format!("{home}.{key}")));
                notes.warn(WarningKind::UnknownField, field.location(), message, fix);
            }
        }
    }
    Ok(())
}

fn check_maximum(subject: &LintedAutoscaler, notes: &mut Notes) {
    let (autoscaler, max) = (&subject.autoscaler, subject.autoscaler.max);
    let mut follows_load = !subject.is_whole;
    for metric in &autoscaler.metrics {
        let Origin::Trigger { scaler: Scaler::Cron { replicas, .. }, .. } = metric.origin else {
            follows_load = true;
            continue;
        };
        if replicas > f64::from(max) && !subject.autoscaler.has_formula() {
            let message =
                format!("This window asks for {replicas} replicas, and the maximum is {max}.");
            let words = "raise `maxReplicaCount`, or lower `desiredReplicas`";
            let desired = format!("{}.metadata.desiredReplicas", metric.settings.paths.item);
            let fix = Fix::edit(words, fixes::MAX, replicas).or(desired.as_str(), max);
            notes.warn(WarningKind::AtCeiling, &metric.location, message, fix);
        }
    }
    if follows_load && autoscaler.max_location.is_none() {
        let message = format!(
            "There is no `maxReplicaCount`, so KEDA's default applies: a backlog or a wrong reading can bring {max} pods, and no load can bring more."
        );
        let words = "set it to what the cluster and the systems downstream can bear";
        let fix = Fix::edit(words, fixes::MAX, Chosen);
        notes.warn(WarningKind::DefaultMaximum, subject.spec.location(), message, fix);
    }
}

/// Checks the timers of an object that KEDA itself never scales down.
fn check_timers(subject: &LintedAutoscaler, min: u32, notes: &mut Notes) -> Result<()> {
    let hpa = Settings::default();
    let behavior = subject.autoscaler.behavior.as_ref();
    let window = behavior.map_or(hpa.downscale_stabilization, |behavior| behavior.down.window);
    for (key, default) in
        [("cooldownPeriod", DEFAULT_COOLDOWN_SECONDS), ("initialCooldownPeriod", 0)]
    {
        let field = subject.spec.get(key)?;
        if field.is_present() {
            let message = format!(
                "{}, but it delays only the step to zero, and the minimum is {min}. The HPA's window of {window} decides when pods go.",
                field.described()
            );
            let words = "remove it, and set `advanced.horizontalPodAutoscalerConfig.behavior.scaleDown.stabilizationWindowSeconds`";
            let path = format!("{}.scaleDown.stabilizationWindowSeconds", fixes::KEDA_BEHAVIOR);
            let fix = field.edit(words, Removed).and(&path, Chosen);
            let warning = field.warning(WarningKind::CooldownIgnored, message, fix);
            notes.0.push(warning.note_if(field.count().is_ok_and(|seconds| seconds == default)));
        }
    }
    let polling = subject.spec.get("pollingInterval")?;
    if polling.is_present() && subject.cached_metric().is_none() && subject.is_whole {
        let message = format!(
            "{}, but it does not pace the scaling: with a minimum of {min}, the HPA decides, and reads each metric afresh every {}.",
            polling.described(),
            hpa.sync_period
        );
        let words =
            "remove it; to ask a source less often, set `useCachedMetrics: true` on its trigger";
        let fix = polling.edit(words, Removed);
        let warning = polling.warning(WarningKind::PollingIgnored, message, fix);
        notes.0.push(
            warning
                .note_if(polling.count().is_ok_and(|seconds| seconds == DEFAULT_POLLING_SECONDS)),
        );
    }
    Ok(())
}
