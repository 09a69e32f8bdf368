//! A formula that can never ask for more than the minimum.

use super::Notes;
use super::subject::LintedAutoscaler;
use crate::control::hpa::{Settings, Target};
use crate::control::keda::{Formula, Modifiers, Spec};
use crate::diagnostic::NewValue::Lower;
use crate::diagnostic::{Fix, MetricPaths, Result, WarningKind, counted, precise};

/// A reading beyond any real one.
const HUGE: f64 = 1e12;
/// The most combinations of readings that are tried. A formula that needs more is not judged.
const MOST_TRIALS: usize = 4_096;

pub(super) fn check(subject: &LintedAutoscaler, spec: &Spec, notes: &mut Notes) -> Result<()> {
    let (min, max) = (subject.autoscaler.min, subject.autoscaler.max);
    let Some(Modifiers { formula: Some(formula), target, .. }) = &spec.modifiers else {
        return Ok(());
    };
    // The HPA scales on CPU and memory beside the formula.
    if min == max || spec.has_resource_trigger || !subject.is_whole {
        return Ok(());
    }
    let (amount, is_value) = (target.amount().as_f64(), matches!(target, Target::Value(_)));
    let enough = amount * if is_value { 1.0 + Settings::default().tolerance } else { min.into() };
    let field = subject.spec.dig(&["advanced", "scalingModifiers", "formula"])?;
    let Some(highest) = highest_up_to(enough, formula, field.text()?) else { return Ok(()) };
    let asks = match is_value {
        true => "never asks for another pod".to_owned(),
        false => format!("asks for {}", counted((highest / amount).ceil() as u32, "pod")),
    };
    let message = format!(
        "The formula gives at most {}, which against its target of {} {asks}. No load takes the count above {min}, though the maximum is {max}.",
        precise(highest),
        precise(amount)
    );
    let lower = MetricPaths::of_formula(is_value).target.filter(|_| highest > 0.0);
    let words =
        "lower `scalingModifiers.target`, though the count then still stops where the formula does";
    let fix = Fix::from("let the formula grow with the load").or(words, lower.as_deref(), Lower);
    let is_a_switch = subject.reaches_zero() && min == 1 && highest > 0.0;
    notes.0.push(field.warning(WarningKind::FormulaCannotScale, message, fix).note_if(is_a_switch));
    Ok(())
}

/// The highest result of a formula that is written as `text`, unless some readings pass `limit`.
fn highest_up_to(limit: f64, formula: &Formula, text: &str) -> Option<f64> {
    let words: Vec<&str> =
        text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '.')).collect();
    let named = formula.triggers_among(&words);
    let combinations = |readings: usize| readings.checked_pow(named.len().try_into().ok()?);
    let fits =
        |readings: &Vec<f64>| combinations(readings.len()).is_some_and(|all| all <= MOST_TRIALS);
    let readings =
        [1.1, 2.0, 10.0, HUGE].into_iter().map(|step| readings(&words, step)).find(fits)?;
    let mut highest = None;
    for trial in 0..combinations(readings.len())? {
        // Each named trigger has one digit of the trial's number.
        let value_of = |trigger| {
            let place = named.iter().position(|named| *named == trigger).unwrap_or(0);
            Some(readings[trial / readings.len().pow(place as u32) % readings.len()])
        };
        match formula.evaluate(value_of) {
            Ok(Some(result)) if !result.is_finite() => {}
            Ok(Some(result)) if result > limit => return None,
            Ok(Some(result)) => highest = Some(result.max(highest.unwrap_or(0.0))),
            Ok(None) | Err(_) => {}
        }
    }
    highest
}

/// Readings to try, highest first: those around the formula's numbers, and a ladder with `step`.
fn readings(words: &[&str], step: f64) -> Vec<f64> {
    let numbers = words.iter().filter_map(|word| word.replace('_', "").parse::<f64>().ok());
    let around = numbers.flat_map(|number| [number - 0.001, number, number + 0.001]);
    let ladder = std::iter::successors(Some(0.01), |rung| Some(rung * step));
    let all = around.chain(ladder.take_while(|rung| *rung < 1e9)).chain([0.0, HUGE]);
    let mut readings: Vec<f64> = all.filter(|reading| (0.0..=f64::MAX).contains(reading)).collect();
    readings.sort_by(|a, b| b.total_cmp(a));
    readings.dedup();
    readings
}
