//! The checks on the chosen setting, in sentences.

use super::words::{drops, has_expectations, listed, tradeoff_in_words};
use crate::base::{Named, Time};
use crate::commands::tune::blips::Blip;
use crate::commands::tune::checks::{Stress, Verdict};
use crate::commands::tune::guards::Harm;
use crate::commands::tune::study::{Outcome, Study};
use crate::diagnostic::{counted, grouped, percent, spoken};
use crate::plan::FaultKind;

pub(super) fn heading(study: &Study) -> &'static str {
    match (study.recommended(), study.chosen()) {
        (Some(_), _) => "Checks on the recommended setting",
        (_, Some(_)) => "Checks on the chosen setting",
        _ => "Checks on the setting nearest to safe",
    }
}

/// A sentence for each check. The blips that do no harm share one.
pub(super) fn all(study: &Study) -> Vec<String> {
    let Some(choice) = &study.choice else { return Vec::new() };
    let under = |is_wanted: fn(&Stress) -> bool| {
        choice.outcome(is_wanted).map(|outcome| sentence(study, outcome))
    };
    let blips = choice.outcomes.iter().filter(|outcome| matches!(outcome.stress, Stress::Blip(_)));
    let (passed, others): (Vec<_>, Vec<_>) =
        blips.partition(|outcome| matches!(outcome.verdict, Verdict::Passes));
    let mut sentences = vec![unstressed(study, choice.seen())];
    sentences.extend(under(|stress| matches!(stress, Stress::MoreLoad)));
    sentences.extend(under(|stress| matches!(stress, Stress::SlowerPods)));
    sentences.extend(harmless_blips(study, &passed));
    sentences.extend(others.into_iter().map(|outcome| sentence(study, outcome)));
    sentences.extend(under(|stress| matches!(stress, Stress::MoreSeeds(_))));
    sentences.extend(under(|stress| matches!(stress, Stress::Trials { is_unseen: false, .. })));
    let unseen = choice.outcomes.iter().filter(|outcome| !outcome.stress.is_for_choosing());
    sentences.extend(unseen.map(|outcome| sentence(study, outcome)));
    sentences
}

/// The rest of a sentence on how a setting failed a check, from its verb on.
pub(super) fn failure(study: &Study, outcome: &Outcome) -> String {
    let place = circumstance(study, &outcome.stress);
    match (outcome.verdict, &outcome.failed) {
        (Verdict::Fails { seed, .. }, Some(expectation)) => {
            let seed =
                if study.plan.is_random() { format!(", on seed {seed}") } else { String::new() };
            let (name, line) = (expectation.name(), expectation.location.portable());
            let name = name.strip_prefix("that: ").unwrap_or(name);
            format!("fails \"{name}\" ({line}){place}{seed}. {}", expectation.message())
        }
        (Verdict::Harms { guard, value, today }, _) => {
            let guard = &study.evaluator.guards[guard];
            let name = &study.plan.workloads[guard.workload].name;
            let (harm, [value, today]) = match guard.harm {
                Harm::Wait => {
                    (format!("lengthens the p99 wait of `{name}`"), [value, today].map(spoken))
                }
                Harm::Dropped => {
                    (format!("drops more of the work of `{name}`"), [value, today].map(grouped))
                }
                Harm::Killed => {
                    (format!("kills more of the work of `{name}`"), [value, today].map(grouped))
                }
            };
            format!("{harm}{place}: {value}, up from {today}. No expectation allows that.")
        }
        _ => format!("fails{place}."),
    }
}

/// The words that say under what stress something happened, with a space before them.
pub(super) fn circumstance(study: &Study, stress: &Stress) -> String {
    let (tuning, unseen) = (&study.tuning, "that the search never saw");
    match stress {
        Stress::None => String::new(),
        Stress::MoreLoad => format!(" with {} more load", percent(tuning.margin)),
        Stress::SlowerPods => format!(" with pods {} slower", percent(tuning.slowdown)),
        Stress::Blip(blip) => {
            let names = Vec::from_iter(blip.victims.iter().map(|(name, _)| format!("`{name}`")));
            let names = listed(&Vec::from_iter(names.iter().map(String::as_str)));
            format!(" with a minute of {} from {names} at the peak", symptom(blip))
        }
        Stress::MoreSeeds(count) => format!(" on {}", counted(*count, "more seed")),
        Stress::Trials { count, .. } => {
            format!(" in the {} of `search.trials`", counted(*count, "trial"))
        }
        Stress::UnseenSeeds => format!(" on {} {unseen}", counted(tuning.unseen_seeds, "seed")),
        Stress::UnseenStretch => {
            let last = spoken(tuning.unseen_stretch.unwrap_or_default().seconds());
            format!(" in the last {last}, which the search never saw")
        }
        Stress::WholeRun => " over the whole run".to_owned(),
    }
}

fn symptom(blip: &Blip) -> &'static str {
    match blip.kind {
        FaultKind::Error => "errors",
        FaultKind::Empty => "empty replies",
        FaultKind::Malformed => "malformed replies",
        FaultKind::Auth => "refused logins",
        FaultKind::Timeout => "timeouts",
        FaultKind::Stale => "stale values",
        FaultKind::Partial => "halved values",
        FaultKind::Spike => "tenfold values",
        FaultKind::ControllerDown => "silence",
        other => other.name(),
    }
}

fn sentence(study: &Study, outcome: &Outcome) -> String {
    let (place, measured) = (circumstance(study, &outcome.stress), measured(study, &[outcome]));
    match outcome.verdict {
        Verdict::Passes if matches!(outcome.stress, Stress::Trials { .. }) => {
            format!("It passes{place}.")
        }
        Verdict::Passes => format!("It passes{place}{measured}."),
        Verdict::NoWorse => format!("It fails{place}, but no worse than today's does{measured}."),
        _ => format!("It {}", failure(study, outcome)),
    }
}

fn unstressed(study: &Study, outcome: &Outcome) -> String {
    if !outcome.verdict.is_safe() {
        return sentence(study, outcome);
    }
    let is_guarded = |harm| study.evaluator.guards.iter().any(|guard| guard.harm == harm);
    let rules = [
        (has_expectations(study), "meets the expectations"),
        (is_guarded(Harm::Dropped), "drops no more work than today's"),
        (is_guarded(Harm::Killed), "kills no more work with its pods than today's"),
        (is_guarded(Harm::Wait), "keeps work waiting at most a second longer than today's"),
    ];
    match Vec::from_iter(rules.into_iter().filter(|(applies, _)| *applies).map(|(_, rule)| rule)) {
        rules if rules.is_empty() => "Nothing in the scenario can make it fail.".to_owned(),
        rules => format!("It {}.", listed(&rules)),
    }
}

fn harmless_blips(study: &Study, passed: &[&Outcome]) -> Option<String> {
    let (mut symptoms, mut times) = (Vec::new(), Vec::new());
    for outcome in passed {
        let Stress::Blip(blip) = &outcome.stress else { continue };
        let is_outage = blip.kind == FaultKind::ControllerDown;
        let symptom = if is_outage { "the metrics server down" } else { symptom(blip) };
        symptoms.extend(Some(symptom).filter(|symptom| !symptoms.contains(symptom)));
        times.extend(blip.victims.iter().map(|(_, at)| *at));
    }
    let first: Time = *times.first()?;
    let peak = match times.iter().all(|at| *at == first) {
        true => format!("the peak ({first} into the run)"),
        false => "each source's peak".to_owned(),
    };
    let (symptoms, measured) = (listed(&symptoms), measured(study, passed));
    Some(format!(
        "It passes with a one-minute fault at {peak}{measured}. That was tried with {symptoms}."
    ))
}

/// The worst wait and the most dropped work of some outcomes, to end a sentence with.
fn measured(study: &Study, outcomes: &[&Outcome]) -> String {
    let worst = |size: fn(&Outcome) -> f64| {
        outcomes.iter().copied().max_by(|a, b| size(a).total_cmp(&size(b)))
    };
    let worst = worst(|it| it.evaluation.tradeoff).zip(worst(|it| it.dropped));
    let Some((slowest, lossiest)) = worst.filter(|_| study.plan.has_queues()) else {
        return String::new();
    };
    let bound = if outcomes.len() > 1 { "at worst " } else { "" };
    let dropped = drops(lossiest).map_or("no work is dropped".to_owned(), |amount| {
        format!("dropped work comes to {amount}")
    });
    let (name, wait) = (&study.evaluator.tradeoff.name, tradeoff_in_words(study, slowest));
    format!(": {bound}the {name} is {wait}, and {dropped}")
}
