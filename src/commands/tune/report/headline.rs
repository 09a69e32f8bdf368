//! A tuning's verdict, with the effect that was measured.

use super::checks::circumstance;
use super::words::{change, drops, has_expectations, objective_name, tradeoff_in_words};
use crate::commands::tune::study::{Finalist, Study};
use crate::diagnostic::{grouped, percent, spoken};
use crate::report::PatchSet;

pub(super) fn of(study: &Study) -> String {
    let opening = if study.is_interrupted { "The search was interrupted. " } else { "" };
    let verdict = match (&study.choice, study.recommended()) {
        (_, Some(recommended)) => recommendation(study, recommended),
        (Some(choice), None) => refusal(study, choice),
        (None, None) if study.best().is_some() => {
            "It had not yet found a safe setting, so none is recommended.".to_owned()
        }
        (None, None) => "None of the settings that were tried meets the expectations.".to_owned(),
    };
    format!("{opening}{verdict}")
}

/// Whether the manifests as they are need no patch: they beat the recommended setting, or match
/// one that the user did not ask to try.
pub(super) fn keeps_today(study: &Study) -> bool {
    let is_needless = |change: f64| change > 0.0 || change == 0.0 && study.tuning.is_automatic;
    study.baseline.is_safe()
        && study.recommended().and_then(|chosen| change(study, chosen)).is_some_and(is_needless)
        && study.lasting_flags().0.is_empty()
}

fn refusal(study: &Study, choice: &Finalist) -> String {
    let today =
        if study.baseline.is_safe() { " Today's settings are safe, so keep them." } else { "" };
    let failure = choice.failure(|_| true);
    let place = failure.map_or(String::new(), |outcome| circumstance(study, &outcome.stress));
    if choice.is_eligible() {
        format!("No setting is recommended: the one that was chosen is not safe{place}.{today}")
    } else {
        format!(
            "None of the settings that were tried is safe to apply. Even the nearest falls short{place}.{today}"
        )
    }
}

fn recommendation(study: &Study, recommended: &Finalist) -> String {
    let is_today = recommended.values == study.baseline.values
        && !PatchSet::new("", &recommended.patches).changes_anything();
    if is_today || keeps_today(study) {
        return "Keep today's settings: no safe ones that were tried save more than 1%.".to_owned();
    }
    let (saving, harm) = (saving(study, recommended), harm(study, recommended));
    if !has_expectations(study) && study.evaluator.guards.is_empty() {
        return format!(
            "With no expectation that can fail and no `serves`, these settings are only the cheapest, and may starve the workload. They {saving}."
        );
    }
    let caveat = match has_expectations(study) {
        true => "",
        false => {
            " With no expectation that can fail, they are only the cheapest that do no more harm than today's."
        }
    };
    let cure = if study.baseline.is_safe() { "" } else { ", unlike today's" };
    format!("The recommended settings are safe to apply{cure}. They {saving}.{harm}{caveat}")
}

/// What the settings do to the objective, such as "cut the cost by 23%, from 10 to 7.7 for 1 hour".
fn saving(study: &Study, finalist: &Finalist) -> String {
    let [today, new] =
        [&study.baseline, finalist].map(|it| grouped(it.seen().evaluation.objective));
    let scored = study.plan.end.earlier_by(study.tuning.unseen_stretch.unwrap_or_default());
    let (name, time) = (objective_name(study), spoken((scored - study.plan.warm).seconds()));
    match change(study, finalist) {
        Some(0.0) => format!("leave the {name} at {new} over {time}"),
        Some(change) => {
            let (verb, share) = (if change < 0.0 { "cut" } else { "raise" }, percent(change.abs()));
            format!("{verb} the {name} by {share}, from {today} to {new} over {time}")
        }
        None => format!("bring the {name} to {new} over {time}"),
    }
}

/// A sentence on the dropped work and the wait, beside today's where they differ.
fn harm(study: &Study, finalist: &Finalist) -> String {
    if !study.plan.has_queues() {
        return String::new();
    }
    let outcomes = [&study.baseline, finalist].map(Finalist::seen);
    let dropped = match outcomes.map(drops) {
        [None, None] => "No work is dropped".to_owned(),
        [today, new] if today == new => {
            format!("The dropped work stays at {}", new.unwrap_or_default())
        }
        amounts => {
            let [today, new] = amounts.map(|amount| amount.unwrap_or("none".to_owned()));
            format!("The dropped work goes from {today} to {new}")
        }
    };
    let wait = match outcomes.map(|outcome| tradeoff_in_words(study, outcome)) {
        [today, new] if today == new => format!("stays at {new}"),
        [today, new] => format!("goes from {today} to {new}"),
    };
    format!(" {dropped}, and the {} {wait}.", study.evaluator.tradeoff.name)
}
