//! What only KEDA's admission webhook refuses (`scaledobject_webhook.go`). The webhook is optional,
//! and the operator runs such a ScaledObject, so these are warnings.

use super::metric::Metric;
use super::object::Object;
use crate::control::hpa::Target;
use crate::control::keda::{FallbackBehavior, Spec, Version};
use crate::diagnostic::{Fix, Location, NewValue, Result, Warning, WarningKind, fixes};

pub(super) const LONGEST_LABEL: usize = 63;

pub(super) fn refusal(location: &Location, because: &str, fix: impl Into<Fix>) -> Warning {
    let message = format!(
        "KEDA's admission webhook, where it is installed, refuses this ScaledObject: {because}."
    );
    Warning::new(WarningKind::WebhookWouldRefuse, location, message, fix)
}

pub(super) fn review(
    object: &Object,
    keda: &Spec,
    metrics: &[Metric],
    warnings: &mut Vec<Warning>,
) -> Result<()> {
    let version = keda.version;
    if !version.has_webhook() {
        return Ok(());
    }
    let spec = object.root().get("spec")?;
    let external = || metrics.iter().filter(|metric| metric.is_trigger());
    let only_resources = external().next().is_none();
    if only_resources && keda.min == 0 {
        let because = "CPU and memory alone can't scale to zero, and the minimum is 0";
        let min = spec.get("minReplicaCount")?;
        let fix = min.edit("set `minReplicaCount: 1`", 1).or_else("add another kind of trigger");
        warnings.push(refusal(min.location(), because, fix));
    }
    if let Some(fallback) = keda.fallback {
        let field = spec.get("fallback")?;
        let mut refuse = |because, fix: Fix| warnings.push(refusal(field.location(), because, fix));
        let is_value = |target| matches!(target, Target::Value(_));
        let only_values = keda.modifiers.as_ref().map_or_else(
            || external().all(|metric| is_value(metric.target)),
            |modifiers| is_value(modifiers.target),
        );
        if version >= Version(17) && only_resources {
            let fix =
                field.edit("remove it", NewValue::Removed).or_else("add another kind of trigger");
            refuse("a fallback never applies to CPU or memory", fix);
        } else if version == Version(17) && only_values {
            let fix = fixes::fall_back_on_value_targets();
            refuse("in 2.17 a fallback needs an AverageValue target", fix);
        }
        if fallback.behavior == FallbackBehavior::ScalingModifiers && keda.modifiers.is_none() {
            let words = "set `fallback.behavior: currentReplicasIfHigher`";
            let fix = Fix::edit(words, fixes::FALLBACK_BEHAVIOR, "currentReplicasIfHigher")
                .or_else("add a formula, without which a failing trigger reads as -1");
            refuse("the fallback's behavior needs a formula", fix);
        }
    }
    let own_name = spec.dig(&["advanced", "horizontalPodAutoscalerConfig", "name"])?;
    let hpa_name = object.hpa_name().map(|it| it.name).unwrap_or_default();
    if version >= Version(20) && hpa_name.len() > LONGEST_LABEL {
        let words = "set a shorter `advanced.horizontalPodAutoscalerConfig.name`";
        let shorter = &hpa_name[..hpa_name.floor_char_boundary(LONGEST_LABEL)];
        let because = "the name of its HPA is longer than 63 characters";
        let fix = own_name.edit(words, shorter.trim_end_matches(['-', '.']));
        warnings.push(refusal(own_name.location(), because, fix));
    }
    Ok(())
}
