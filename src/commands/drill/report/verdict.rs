//! The sentences that lead the report.

use super::words;
use crate::commands::drill::comparison::Comparison;
use crate::commands::drill::{Assessment, Findings};
use crate::diagnostic::{counted, grouped};
use crate::scaffold::Skipped;

/// The verdict, and the sentences that follow it.
pub(super) fn of(findings: &Findings) -> (String, Vec<String>) {
    let mut sentences = match &findings.comparison {
        Some(comparison) => compared(findings, comparison),
        None => drilled(findings),
    };
    let skipped = |Skipped { title, error }: &Skipped| {
        format!("{title} could not be simulated: {}.", error.problem())
    };
    sentences.extend(findings.skipped.iter().map(skipped));
    if sentences.is_empty() {
        sentences.push("Nothing to drill: these manifests hold no ScaledObject, ScaledJob, HPA, Escalator configuration or PlacementRule.".to_owned());
    }
    let flags = Vec::from_iter(findings.survey.given.settings.iter().map(|each| each.flag()));
    sentences.extend((!flags.is_empty()).then(|| format!("This is with `{}`.", flags.join(" "))));
    (sentences.remove(0), sentences)
}

fn drilled(findings: &Findings) -> Vec<String> {
    let all = &findings.assessments;
    let mut sentences = Vec::from_iter(all.iter().filter_map(defect));
    let drills =
        || all.iter().flat_map(|each| (0..each.own.outcomes.len()).map(move |drill| (each, drill)));
    let harmed =
        Vec::from_iter(drills().filter(|(each, drill)| each.own.outcomes[*drill].is_harmed()));
    let total = counted(drills().count() as u64, "drill");
    match worst(&harmed) {
        Some(worst) => {
            sentences.push(format!("{} of {total} did harm. {worst}", number(harmed.len())))
        }
        None if drills().next().is_some() => {
            sentences.push(format!("No harm came of the {total}."))
        }
        None => {}
    }

    let left =
        Vec::from_iter(harmed.iter().filter(|(each, drill)| !each.cures.cured.contains(drill)));
    let offered = left
        .iter()
        .filter(|(each, drill)| each.cures.offers.iter().any(|it| it.cured.contains(drill)));
    let (cured, offered) = (harmed.len() - left.len(), offered.count());
    let part = |count: usize| match count {
        1 if harmed.len() == 1 => "it".to_owned(),
        _ if count == harmed.len() => "them all".to_owned(),
        _ => format!("{} of them", number(count)),
    };
    let mut cures = Vec::new();
    if cured > 0 {
        let changes =
            counted(all.iter().map(|each| each.cures.patch.len() as u64).sum::<u64>(), "change");
        cures.push(format!(
            "A patch of {changes} cures {}, at no cost while all is healthy.",
            part(cured)
        ));
    }
    if offered > 0 {
        cures.push(format!("For {} there is a cure that comes at a price.", part(offered)));
    }
    if left.len() > offered {
        cures.push(format!(
            "For {}, no setting that was tried is a cure.",
            part(left.len() - offered)
        ));
    }
    sentences.extend((!cures.is_empty()).then(|| cures.join(" ")));

    for Assessment { own, .. } in all.iter().filter(|each| each.own.falls_behind()) {
        let (title, lost) = (&own.suite.scalable.title, words::lost(own, own.healthy_loss));
        sentences.push(format!("Even with no fault, {title} {lost} under the assumed load."));
    }
    sentences
}

fn compared(findings: &Findings, comparison: &Comparison) -> Vec<String> {
    let verdict = if findings.passed() { "no worse" } else { "worse" };
    let mut sentences = vec![format!("The head is {verdict} than the base.")];
    for each @ Assessment { own, .. } in &findings.assessments {
        let title = &own.suite.scalable.title;
        sentences.extend(defect(each).filter(|_| each.is_newly_broken()));
        let Some(base) = &each.base else {
            sentences.push(format!("{title} has no version in the base that could be run."));
            continue;
        };
        if each.is_worse_when_healthy() {
            let (lost, before) =
                (words::lost(own, own.healthy_loss), words::share(base.healthy_loss));
            sentences.push(format!("With no fault, {title} {lost}, up from {before}."));
        }
        let drills = 0..own.outcomes.len();
        let worse =
            Vec::from_iter(drills.clone().filter(|it| each.is_worse_in(*it)).map(|it| (each, it)));
        let total = counted(drills.len() as u64, "drill");
        if let Some(worst) = worst(&worse) {
            sentences
                .push(format!("{title} does worse in {} of {total}. {worst}", number(worse.len())));
        }
        if let better @ 1.. = drills.filter(|it| each.is_better_in(*it)).count() {
            sentences.push(format!("{title} does better in {} of {total}.", number(better)));
        }
    }
    for (title, is_abandoned) in &comparison.removed {
        let rest = if *is_abandoned { ", and nothing else scales its workload" } else { "" };
        sentences.push(format!("The head no longer has {title}{rest}."));
    }
    sentences
}

fn defect(assessment: &Assessment) -> Option<String> {
    let (defect, title) = (assessment.own.defect.as_ref()?, &assessment.own.suite.scalable.title);
    let what = if defect.is_total { "can't scale" } else { "can't use one of its metrics" };
    let place = defect.location.as_ref().map(|at| format!(" See {}.", at.portable()));
    Some(format!(
        "{title} {what}, even when all is healthy. {}{}",
        defect.reason,
        place.unwrap_or_default()
    ))
}

/// The sentence on the worst of some drills.
fn worst(drills: &[(&Assessment, usize)]) -> Option<String> {
    let lost = |(each, drill): &(&Assessment, usize)| each.own.outcomes[*drill].loss.share();
    let worst @ (each, drill) = drills.iter().rev().max_by(|a, b| lost(a).total_cmp(&lost(b)))?;
    let (suite, harm) = (&each.own.suite, words::lost(&each.own, lost(worst)));
    let before = each
        .base_drill(*drill)
        .map(|(_, base)| format!(", up from {}", words::share(base.loss.share())));
    let (lead, trial) =
        (if drills.len() > 1 { "In the worst," } else { "With" }, &suite.drills[*drill].trial);
    Some(format!("{lead} {trial}, {} {harm}{}.", suite.scalable.name, before.unwrap_or_default()))
}

fn number(count: usize) -> String {
    grouped(count as f64)
}
