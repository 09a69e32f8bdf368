//! The contents of `drill.json`.

use serde_json::{Value as Json, json};

use super::{Scenarios, words};
use crate::base::{Named, Span};
use crate::commands::drill::cures::{Change, Offer, PatchItem};
use crate::commands::drill::limits::{Doubling, Limit};
use crate::commands::drill::long_task::LongTask;
use crate::commands::drill::loss::{Loss, Measure};
use crate::commands::drill::suite::Outcome;
use crate::commands::drill::{Assessment, Findings, Side};
use crate::diagnostic::{Result, Warning};
use crate::report::{File, pretty_json, summary};
use crate::scaffold::{Kind, Skipped};

/// The file's text. `scenarios` has the file name of each assessment's drills.
pub(super) fn text(findings: &Findings, scenarios: &[Scenarios], files: &[File]) -> Result<String> {
    let mut drills = Vec::new();
    for (assessment, names) in findings.assessments.iter().zip(scenarios) {
        for (index, name) in names.drills.iter().enumerate() {
            drills.push(drill(assessment, index, name)?);
        }
    }
    let skipped = |each: &Skipped| json!({"object": each.title, "reason": each.error.problem()});
    let removed = findings
        .comparison
        .as_ref()
        .map(|it| Json::from_iter(it.removed.iter().map(|it| it.title.as_str())));
    Ok(pretty_json(&json!({
        "version": 1,
        "passed": findings.passed(),
        "set": findings.survey.given.settings.iter().map(ToString::to_string).collect::<Json>(),
        "assumptions": findings.assumptions(),
        "objects": findings.assessments.iter().zip(scenarios).map(object).collect::<Json>(),
        "drills": drills,
        "removed": removed,
        "unsimulated": findings.comparison.as_ref().map(|it| &it.unsimulated),
        "skipped": findings.skipped.iter().map(skipped).collect::<Json>(),
        "warnings": findings.warnings.iter().map(summary::Warning::of).collect::<Vec<_>>(),
        "files": files.iter().map(|file| file.name.as_str()).collect::<Json>(),
    })))
}

fn object((assessment, scenarios): (&Assessment, &Scenarios)) -> Json {
    let Assessment { own, cures, base, .. } = assessment;
    let names =
        |drills: &[usize]| Json::from_iter(drills.iter().map(|it| scenarios.drills[*it].as_str()));
    let set = |changes: &[Change]| {
        Json::from_iter(changes.iter().flat_map(|it| &it.assignments).map(ToString::to_string))
    };
    let offer = |it: &Offer| json!({"change": words::changes(&it.changes), "set": set(&it.changes), "cures": names(&it.cured), hours_key(own): it.hours});
    let item = |PatchItem { change, needed_by, second }: &PatchItem| {
        let set = set(std::slice::from_ref(change));
        json!({"change": change.words, "set": set, "neededBy": names(needed_by), "secondCure": second.as_ref().map(offer)})
    };
    let patch = json!({"changes": Json::from_iter(cures.patch.iter().map(item)), hours_key(own): cures.hours});
    json!({
        "object": own.suite.scalable.title,
        "keda": own.suite.scalable.keda().map(|version| version.to_string()),
        "assumptions": super::assumptions(own),
        "healthy": healthy(own),
        "patch": (!cures.patch.is_empty()).then_some(patch),
        "otherCures": Json::from_iter(cures.offers.iter().map(offer)),
        "healthyCure": cures.when_healthy.as_ref().map(|it| json!({"change": words::changes(&it.changes), "set": set(&it.changes), hours_key(own): it.hours})),
        "longTask": assessment.long_task.as_ref().map(|it| long_task(it, &scenarios.long_task)),
        "base": base.as_ref().map(healthy),
    })
}

fn long_task(
    LongTask { length, grace_period, today, cure, .. }: &LongTask,
    scenario: &str,
) -> Json {
    let cure = cure.as_ref().map(|(assignment, cured)| {
        json!({"set": [assignment.to_string()], "killed": cured.killed, "podHours": cured.hours})
    });
    json!({
        "taskSeconds": length.seconds(),
        "gracePeriodSeconds": grace_period.seconds(),
        "tasks": today.arrived,
        "killed": today.killed,
        "podHours": today.hours,
        "cure": cure,
        "scenario": scenario,
    })
}

/// What one version does with no fault.
fn healthy(side: &Side) -> Json {
    let share = |limit: Limit| match limit {
        Limit::None => 0.0,
        Limit::Found(share) | Limit::AtLeast(share) | Limit::Maximum(share) => share,
    };
    let limits = side.limits.as_ref().map(|limits| {
        json!({
            "from": limits.from,
            "stepShare": limits.step.map(share),
            "growthSharePerMinute": limits.growth.map(share),
            "doublingSeconds": if let Doubling::Takes(time) = limits.doubling { Some(time.seconds()) } else { None },
        })
    });
    json!({
        "canScale": !side.defect.as_ref().is_some_and(|defect| defect.is_total),
        "finding": side.defect.as_ref().map(|defect| &defect.reason),
        share_key(side): side.healthy_loss,
        hours_key(side): side.hours,
        "limits": limits,
    })
}

fn drill(assessment: &Assessment, index: usize, scenario: &str) -> Result<Json> {
    let Assessment { own, cures, patched, .. } = assessment;
    let (trial, outcome) = (&own.suite.drills[index].trial, &own.outcomes[index]);
    let against_healthy = |(ours, healthy)| json!({"count": ours, "healthy": healthy});
    let other_side = |it: &Outcome| json!({share_key(own): it.loss.share(), hours_key(own): it.hours, "worst": it.impact.worst.map(against_healthy)});
    let needed = cures.patch.iter().filter(|item| item.needed_by.contains(&index));
    let change = match cures.offers.iter().find(|offer| offer.cured.contains(&index)) {
        Some(offer) => words::changes(&offer.changes),
        None => words::changes(needed.map(|item| &item.change)),
    };
    let share_if = |measure, loss: Loss| (own.suite.measure() == measure).then(|| loss.share());
    let (impact, warning) = (&outcome.impact, new_warning(own, index)?);
    Ok(json!({
        "object": own.suite.scalable.title,
        "hits": trial.target,
        "mode": trial.kind.name(),
        "when": trial.moment.name(),
        "at": trial.during.start.seconds(),
        "for": (trial.during.end - trial.during.start).seconds(),
        "before": impact.before,
        "worst": impact.worst.map(against_healthy),
        "extraNodes": impact.extra_nodes.map(against_healthy),
        "droppedShare": share_if(Measure::Dropped, outcome.loss),
        "pendingShare": share_if(Measure::Pending, outcome.loss),
        "overdueShare": share_if(Measure::Overdue, outcome.loss),
        "missingShare": share_if(Measure::Missing, outcome.loss),
        "shareWithoutFault": outcome.healthy.share(),
        hours_key(own): outcome.hours,
        "fallbackSeconds": impact.fallback.map(|(soonest, latest)| json!({"min": soonest.seconds(), "max": latest.seconds()})),
        "recoverySeconds": impact.recovery.map(Span::seconds),
        "harmed": outcome.is_harmed(),
        "curable": cures.cured.contains(&index),
        "change": (!change.is_empty()).then_some(change),
        "patched": patched.as_ref().map(|patched| other_side(&patched[index])),
        "base": assessment.base_drill(index).map(|(_, base)| other_side(base)),
        "worse": assessment.base.is_some().then(|| assessment.is_worse_in(index)),
        "warning": warning.as_ref().map(summary::Warning::of),
        "scenario": scenario,
    }))
}

/// The most harmful warning that a drill's fault brought.
fn new_warning(side: &Side, drill: usize) -> Result<Option<Warning>> {
    if side.outcomes[drill].impact.is_harmless() {
        return Ok(None);
    }
    let known = &side.suite.healthy(drill).warnings;
    let mut raised = side.suite.replay(drill, &[])?.warnings.into_iter();
    Ok(raised.find(|warning| known.iter().all(|old| old.kind != warning.kind)))
}

fn share_key(side: &Side) -> &'static str {
    match side.suite.measure() {
        Measure::Dropped => "droppedShare",
        Measure::Pending => "pendingShare",
        Measure::Overdue => "overdueShare",
        Measure::Missing => "missingShare",
    }
}

fn hours_key(side: &Side) -> &'static str {
    if matches!(side.suite.scalable.kind, Kind::Nodes(_)) { "nodeHours" } else { "podHours" }
}
