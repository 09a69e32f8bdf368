//! An HPA's `behavior` block, which a ScaledObject passes on unchanged.

use crate::base::{Named, Span};
use crate::control::hpa::{Behavior, Policy, Rules, Select, Settings, Step};
use crate::diagnostic::{Fix, NewValue, Result, Warning, WarningKind};
use crate::document::Field;

pub(super) fn read(
    field: &Field,
    settings: &Settings,
    warnings: &mut Vec<Warning>,
) -> Result<Option<Behavior>> {
    if !field.is_present() {
        return Ok(None);
    }
    field.warn_of_others(&["scaleUp", "scaleDown"], warnings)?;
    let Behavior { up, down } = Behavior::defaults(settings);
    Ok(Some(Behavior {
        up: read_rules(&field.get("scaleUp")?, up, warnings)?,
        down: read_rules(&field.get("scaleDown")?, down, warnings)?,
    }))
}

fn read_rules(field: &Field, defaults: Rules, warnings: &mut Vec<Warning>) -> Result<Rules> {
    let known = ["stabilizationWindowSeconds", "selectPolicy", "policies", "tolerance"];
    field.warn_of_others(&known, warnings)?;
    let window =
        field.optional("stabilizationWindowSeconds", |seconds| seconds.api_integer(0..=3600))?;
    let policies = field.get("policies")?.each(|policy| read_policy(policy, warnings))?;
    Ok(Rules {
        window: window.map_or(defaults.window, Span::from_seconds),
        select: field.choice_at("selectPolicy", &Select::named())?.unwrap_or(defaults.select),
        policies: if policies.is_empty() { defaults.policies } else { policies },
        tolerance: field.optional("tolerance", |tolerance| read_tolerance(tolerance, warnings))?,
    })
}

fn read_policy(field: &Field, warnings: &mut Vec<Warning>) -> Result<Policy> {
    field.warn_of_others(&["type", "value", "periodSeconds"], warnings)?;
    let value = field.get("value")?.api_count(1)?;
    let steps = [("Pods", Step::Pods(value)), ("Percent", Step::Percent(value))];
    Ok(Policy {
        step: field.get("type")?.choice(&steps)?,
        period: Span::from_seconds(field.get("periodSeconds")?.api_integer(1..=1800)?),
    })
}

fn read_tolerance(field: &Field, warnings: &mut Vec<Warning>) -> Result<f64> {
    let message = format!(
        "{}, which a simulation applies. Kubernetes 1.34 drops it by default.",
        field.described()
    );
    let fix = "check that the cluster has the `HPAConfigurableTolerance` feature gate on";
    let fix = Fix::from(fix).relieving().or("remove the key", field.path(), NewValue::Removed);
    warnings.push(field.warning(WarningKind::NeedsFeatureGate, message, fix));
    Ok(field.quantity()?.as_f64())
}
