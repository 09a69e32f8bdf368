//! The sentences that lead the report.

use super::words;
use crate::commands::drill::comparison::{Comparison, MARGIN, Removed};
use crate::commands::drill::cures::Offer;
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
        sentences.push("Nothing to drill: the manifests that could be read hold no ScaledObject, ScaledJob, HPA, NodePool, Cluster Autoscaler, Escalator configuration or PlacementRule.".to_owned());
    }
    let flags = Vec::from_iter(findings.survey.given.settings.iter().map(|each| each.flag()));
    sentences.extend((!flags.is_empty()).then(|| format!("This is with `{}`.", flags.join(" "))));
    (sentences.remove(0), sentences)
}

fn drilled(findings: &Findings) -> Vec<String> {
    let all = &findings.assessments;
    let mut sentences = Vec::from_iter(all.iter().flat_map(when_healthy));
    let drills =
        || all.iter().flat_map(|each| (0..each.own.outcomes.len()).map(move |drill| (each, drill)));
    let harmed =
        Vec::from_iter(drills().filter(|(each, drill)| each.own.outcomes[*drill].is_harmed()));
    let total = counted(drills().count() as u64, "drill");
    match worst(&harmed) {
        Some(worst) => {
            sentences.push(format!("{} of {total} did harm. {worst}", number(harmed.len())))
        }
        None if drills().count() == 1 => sentences.push("The one drill did no harm.".to_owned()),
        None if drills().next().is_some() => sentences.push(format!(
            "None of the {total} did {}harm.",
            if sentences.is_empty() { "" } else { "further " }
        )),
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
        _ if count == harmed.len() => "all of them".to_owned(),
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
        cures.push(format!("Settings that cost more would cure {}.", part(offered)));
    }
    if left.len() > offered {
        cures.push(format!(
            "No cure was found for {}.",
            part(left.len() - offered).replace("all of", "any of")
        ));
    }
    sentences.extend((!cures.is_empty()).then(|| cures.join(" ")));
    sentences
}

/// The sentences on a scalable that fails with no fault at all, and on the cure for that.
fn when_healthy(assessment: &Assessment) -> Vec<String> {
    let Assessment { own, cures, .. } = assessment;
    let (title, lost) = (&own.suite.scalable.title, words::lost(own, own.healthy_loss));
    let behind = format!("Even with no fault, {title} {lost} under the assumed load.");
    let Some(trouble) = defect(assessment).or(own.falls_behind().then_some(behind)) else {
        return Vec::new();
    };
    let cure = cures.when_healthy.as_ref().map(|offer @ Offer { changes, .. }| {
        let flags = changes.iter().flat_map(|change| &change.assignments).map(|it| it.flag());
        format!(
            "To cure that, {}. On the same load, a healthy run then costs {}. To drill as if the manifests had that cure, add `{}`.",
            words::changes(changes),
            words::price(own, offer),
            Vec::from_iter(flags).join(" ")
        )
    });
    [trouble].into_iter().chain(cure).collect()
}

fn compared(findings: &Findings, comparison: &Comparison) -> Vec<String> {
    let verdict = if findings.passed() { "no worse" } else { "worse" };
    let mut sentences = vec![format!("The head is {verdict} than the base.")];
    for each @ Assessment { own, .. } in &findings.assessments {
        let title = &own.suite.scalable.title;
        sentences.extend(defect(each).filter(|_| each.is_newly_broken()));
        let Some(base) = &each.base else {
            sentences.push(format!(
                "The base has nothing that scales `{}` and can be run, so {title} is not compared.",
                own.suite.scalable.name
            ));
            continue;
        };
        if (own.healthy_loss - base.healthy_loss).abs() > MARGIN {
            let (lost, before) =
                (words::lost(own, own.healthy_loss), words::share(base.healthy_loss));
            let way = if each.is_worse_when_healthy() { "up" } else { "down" };
            sentences.push(format!("With no fault, {title} {lost}, {way} from {before}."));
        }
        let drills = 0..own.outcomes.len();
        let worse =
            Vec::from_iter(drills.clone().filter(|it| each.is_worse_in(*it)).map(|it| (each, it)));
        let total = counted(drills.len() as u64, "drill");
        if let Some(worst) = worst(&worse) {
            sentences
                .push(format!("{title} does worse in {} of {total}. {worst}", number(worse.len())));
        }
        if let Some(worst) = worst(&each.worse_at_zero()) {
            sentences.push(format!("{title} can now fall to zero, and does worse there. {worst}"));
        }
        if let better @ 1.. = drills.filter(|it| each.is_better_in(*it)).count() {
            sentences.push(format!("{title} does better in {} of {total}.", number(better)));
        }
    }
    for Removed { title, former_target, is_abandoned } in &comparison.removed {
        let rest = if *is_abandoned { ", and nothing else scales that workload" } else { "" };
        sentences.push(match former_target {
            Some(name) => format!("In the head, {title} no longer scales `{name}`{rest}."),
            None => format!("The head no longer has {title}{rest}."),
        });
    }
    let unsimulated = |path| {
        format!(
            "`{path}` changed too. No drill shows that, since every metric follows the assumed load."
        )
    };
    sentences.extend(comparison.unsimulated.iter().map(unsimulated));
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
    let before = each.base_drill(*drill).map(|(_, base)| match words::share(base.loss.share()) {
        same if same == words::share(lost(worst)) => {
            ", as the base does, and more outside that stretch".into()
        }
        less => format!(", up from {less}"),
    });
    let lead = if drills.len() > 1 { "At worst, when" } else { "When" };
    let (trial, name) = (&suite.drills[*drill].trial, &suite.scalable.name);
    let name = if suite.scalable.drains_nodes() { &suite.scalable.title } else { name };
    Some(format!("{lead} {trial}, {name} {harm}{}.", before.unwrap_or_default()))
}

fn number(count: usize) -> String {
    grouped(count as f64)
}
