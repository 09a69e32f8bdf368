//! A formula that can never ask for more than the minimum, or that misreads an idle cron trigger.

use super::Notes;
use super::subject::LintedAutoscaler;
use crate::control::hpa::{Settings, Target};
use crate::control::keda::{Formula, Modifiers, Scaler, Spec};
use crate::diagnostic::NewValue::Lower;
use crate::diagnostic::{Fix, MetricPaths, Result, WarningKind, counted, precise};
use crate::manifest::{Metric, Origin};

/// A reading beyond any real one.
const HUGE: f64 = 1e12;
/// The most combinations of readings that are tried. A formula that needs more is not judged.
const MOST_TRIALS: usize = 4_096;

pub(super) fn check(subject: &LintedAutoscaler, spec: &Spec, notes: &mut Notes) -> Result<()> {
    check_ceiling(subject, spec, notes)?;
    check_idle_cron(subject, spec, notes)
}

fn check_ceiling(subject: &LintedAutoscaler, spec: &Spec, notes: &mut Notes) -> Result<()> {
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

/// Checks what the formula makes of the 1 that, up to KEDA 2.17, cron reads outside its window.
fn check_idle_cron(subject: &LintedAutoscaler, spec: &Spec, notes: &mut Notes) -> Result<()> {
    let Some(Modifiers { formula: Some(formula), activation, .. }) = &spec.modifiers else {
        return Ok(());
    };
    if spec.version.cron_value_outside_window() == 0.0 || !subject.is_whole {
        return Ok(());
    }
    let triggers = subject.autoscaler.metrics.iter().filter_map(|metric| match &metric.origin {
        Origin::Trigger { scaler, .. } => Some((metric, matches!(scaler, Scaler::Cron { .. }))),
        _ => None,
    });
    let triggers = Vec::from_iter(triggers);
    let field = subject.spec.dig(&["advanced", "scalingModifiers", "formula"])?;
    let words = words(field.text()?);
    let Some(cron) = formula.triggers_among(&words).into_iter().find(|it| triggers[*it].1) else {
        return Ok(());
    };
    let result = |cron: f64, load: f64| {
        formula.evaluate(|trigger| Some(if triggers[trigger].1 { cron } else { load })).ok()?
    };
    // If the result jumps as soon as the cron's value leaves 0, the formula compares that with 0.
    let takes_other_branch = |load: f64| {
        let [zero, barely, one] = [0.0, 1e-9, 1.0].map(|cron| result(cron, load));
        let (zero, barely, one) = (zero?, barely?, one?);
        let differs = |other: f64| (other - zero).abs() > 1e-3 * zero.abs().max(1.0);
        (differs(barely) && differs(one)).then(|| {
            format!(
                "The formula tests it against 0, and so takes the window's branch all day: with the other triggers at {}, it gives {} in place of {}",
                precise(load),
                precise(one),
                precise(zero)
            )
        })
    };
    let stays_active = || {
        let (zero, one) = (result(0.0, 0.0)?, result(1.0, 0.0)?);
        (subject.goes_idle() && zero <= *activation && one > *activation).then(|| {
            format!(
                "With no load the formula then gives {}, which counts as active, so the count never falls to {}",
                precise(one),
                spec.idle.unwrap_or(0)
            )
        })
    };
    let loads = [100.0].into_iter().chain(readings(&words, 10.0).into_iter().rev());
    let harm = loads.take(MOST_TRIALS).find_map(takes_other_branch).or_else(stays_active);
    if let Some(harm) = harm {
        let (label, version) = (triggers[cron].0.label(), spec.version);
        let message =
            format!("Outside its window, KEDA {version} reads `{label}` as 1, not 0. {harm}.");
        let guarded = with_idle_crons_at_0(field.text()?, &subject.autoscaler.metrics);
        let words =
            format!("write the formula as `{}`", guarded.as_deref().unwrap_or_default().trim());
        let path = guarded.as_ref().map(|_| field.path());
        let fix = Fix::upgrade("2.18").or(words, path, guarded.unwrap_or_default());
        notes.0.push(field.warning(WarningKind::IdleCronReadsOne, message, fix));
    }
    Ok(())
}

/// The formula with each cron trigger's 1 turned into 0, unless a window asks for just 1.
fn with_idle_crons_at_0(text: &str, metrics: &[Metric]) -> Option<String> {
    let replicas_of = |word: &str| {
        metrics.iter().find_map(|metric| match metric.origin {
            Origin::Trigger { scaler: Scaler::Cron { replicas, .. }, .. } => {
                (metric.name.as_deref() == Some(word)).then_some(replicas)
            }
            _ => None,
        })
    };
    let guard = |piece: &str| {
        let (word, rest) = piece.split_at(piece.trim_end_matches(ends_a_word).len());
        match replicas_of(word) {
            Some(replicas) => (replicas > 1.0).then(|| format!("({word} > 1 ? {word} : 0){rest}")),
            None => Some(piece.to_owned()),
        }
    };
    text.split_inclusive(ends_a_word).map(guard).collect()
}

/// The names and numbers in a formula's text.
fn words(text: &str) -> Vec<&str> {
    text.split(ends_a_word).collect()
}

fn ends_a_word(character: char) -> bool {
    !character.is_alphanumeric() && !matches!(character, '_' | '.')
}

/// The highest result of a formula that is written as `text`, unless some readings pass `limit`.
fn highest_up_to(limit: f64, formula: &Formula, text: &str) -> Option<f64> {
    let words = words(text);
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
