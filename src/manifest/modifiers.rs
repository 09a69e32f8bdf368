//! A ScaledObject's `scalingModifiers`.

use super::metric::{Metric, Origin};
use super::object::{Class, Object};
use super::strconv::float;
use super::{trigger, webhook};
use crate::base::Milli;
use crate::control::hpa::Target;
use crate::control::keda::{Flaw, Formula, Modifiers, Version, ends_in_comment};
use crate::diagnostic::{Error, Fix, NewValue, Result, Warning, WarningKind};
use crate::document::Field;

/// Drops the metrics of single containers. Beside a formula, KEDA keeps only the metrics of whole
/// pods (`getScaledObjectMetricSpecs`).
pub(super) fn drop_container_metrics(metrics: &mut Vec<Metric>, warnings: &mut Vec<Warning>) {
    let has_container =
        |it: &mut Metric| matches!(it.origin, Origin::Usage { container: Some(_), .. });
    for Metric { kind, settings, location, .. } in metrics.extract_if(.., has_container) {
        let message = format!(
            "This `{kind}` trigger has no effect: beside `scalingModifiers`, KEDA leaves a trigger with a `containerName` out of the HPA."
        );
        let path = format!("{}.metadata.containerName", settings.paths.item);
        let words = "remove `containerName`, and scale on the whole pod";
        let fix = Fix::edit(words, path.as_str(), NewValue::Removed);
        warnings.push(Warning::new(WarningKind::FormulaDropsTrigger, &location, message, fix));
    }
}

/// A field of `scalingModifiers`. They are all strings, and an empty one is unset.
pub(super) fn setting<'a>(modifiers: &Field<'a>, key: &str) -> Result<Option<Field<'a>>> {
    let text = modifiers.optional(key, Field::api_string)?;
    text.filter(|text| !text.is_empty()).map(|_| modifiers.get(key)).transpose()
}

pub(super) fn read(
    field: &Field,
    metrics: &[Metric],
    version: Version,
    warnings: &mut Vec<Warning>,
) -> Result<Option<Modifiers>> {
    let (formula, target) = match (setting(field, "formula")?, setting(field, "target")?) {
        (Some(_), None) => {
            let fix = "add it, such as `target: \"10\"`";
            return Err(field.get("target")?.refuse("a formula needs one", fix));
        }
        (None, None) => return Ok(None),
        (formula, Some(target)) => (formula, target),
    };
    let amount = Milli::truncated(float(&target)?);
    if amount <= Milli::ZERO {
        return Err(target.expected("above 0", "raise it"));
    }
    if formula.is_none() {
        let words = "add one; without it the HPA adds up the triggers";
        let fix = field.get("formula")?.edit(words, NewValue::Chosen);
        warnings.push(webhook::refusal(field.location(), "`scalingModifiers` has no formula", fix));
    }
    let kind = setting(field, "metricType")?;
    let kind = kind.map(|kind| kind.choice(&trigger::EXTERNAL_TARGETS)).transpose()?;
    Ok(Some(Modifiers {
        formula: formula.map(|it| read_formula(&it, metrics, version, warnings)).transpose()?,
        target: kind.unwrap_or(Target::AverageValue)(amount),
        activation: setting(field, "activationTarget")?
            .map_or(Ok(0.0), |activation| float(&activation))
            // Only a poll reads it, and fails.
            .map_err(Error::though_stored)?,
    }))
}

fn read_formula(
    field: &Field,
    metrics: &[Metric],
    version: Version,
    warnings: &mut Vec<Warning>,
) -> Result<Formula> {
    let text = field.text()?;
    if version.wraps_formula(text) && ends_in_comment(text) {
        let problem =
            "KEDA puts it between brackets, and the comment at its end hides the last one";
        let refusal = field.refuse(problem, "write the comment as `/* … */`, or remove it");
        warnings.push(refusal.into_finding(field.location()));
    }
    let triggers = metrics.iter().filter(|metric| metric.is_trigger());
    let names = triggers.map(|metric| metric.name.clone()).collect();
    Formula::compile(text, names).map_err(|flaw| match flaw {
        Flaw::Refused(problem) => field.refuse(
            problem,
            "write an Expr formula over the names of the triggers other than CPU and memory",
        ),
        Flaw::NotSimulated(reason) => field.refuse(
            format_args!("it can't be simulated, though KEDA may accept it: {reason}"),
            "with `--set`, put a formula of arithmetic and conditions in its place",
        ),
    })
}

impl Object {
    /// The formula and the reason, if it can't be simulated though KEDA may accept it.
    pub(crate) fn unsimulated_formula(&self) -> Option<(Field<'_>, String)> {
        let spec = self.root().get("spec").ok().filter(|_| self.class == Class::ScaledObject)?;
        let field =
            setting(&spec.dig(&["advanced", "scalingModifiers"]).ok()?, "formula").ok()??;
        let mut triggers = spec.get("triggers").ok()?.items().ok()?;
        triggers.retain(|it| !matches!(it.text_at("type"), Some("cpu" | "memory")));
        let names = triggers.iter().map(|it| it.text_at("name").map(str::to_owned)).collect();
        match Formula::compile(field.text().ok()?, names) {
            Err(Flaw::NotSimulated(reason)) => Some((field, reason)),
            _ => None,
        }
    }
}

/// The fix that multiplies the formula and its targets alike, so that the target is whole.
pub(super) fn whole_target(modifiers: &Field) -> Result<Fix> {
    let target = modifiers.get("target")?;
    let thousandths = Milli::nearest(float(&target)?).0;
    let factor = [1, 10, 100].into_iter().find(|factor| thousandths % (1_000 / factor) == 0);
    let factor = factor.unwrap_or(1_000);
    let whole = thousandths / (1_000 / factor);
    let Some(formula) = setting(modifiers, "formula")?.filter(|_| factor > 1) else {
        return Ok(target.edit("write it as a whole number", whole.max(1)));
    };
    let activation = setting(modifiers, "activationTarget")?;
    let also = if activation.is_some() { " and `activationTarget`" } else { "" };
    let words = format!("multiply the formula{also} by {factor}, and set `target: \"{whole}\"`");
    let scaled = format!("({}) * {factor}", formula.text()?.trim());
    let fix = target.edit(words, whole).and(formula.path(), scaled);
    Ok(match activation {
        Some(activation) => fix.and(activation.path(), float(&activation)? * factor as f64),
        None => fix,
    })
}
