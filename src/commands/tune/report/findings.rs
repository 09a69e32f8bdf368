//! A tuning's result in sentences, the most important first.

use super::words::{change, margin_in_words, objective_name, short_name, value_in_words};
use crate::base::Span;
use crate::commands::tune::config::Parameter;
use crate::commands::tune::effects::Effect;
use crate::commands::tune::study::{Finalist, RobustnessCheck, Study};
use crate::diagnostic::counted;
use crate::model::signal::Signal;
use crate::plan::Plan;

/// The usual interval of an exported metric. A log of single requests is far finer.
const COARSE_STEP: Span = Span::from_seconds(60);

pub(super) fn headline(study: &Study) -> String {
    let Some(chosen) = study.recommended() else {
        return "None of the settings that were tried meets the expectations.".to_owned();
    };
    let change = change(study, &chosen.seen.evaluation)
        .map_or(String::new(), |change| format!(", at {change} in `{}`", objective_name(study)));
    if study.plan.expectations.is_empty() {
        return format!(
            "The scenario has no `expect`, so these settings are only the cheapest{change}. They may starve the workload."
        );
    }
    let (name, margin) = match study.robust {
        Some(_) => ("recommended", format!(" even with {}", margin_in_words(study))),
        None => ("best", String::new()),
    };
    let mut unseen = chosen.on_unseen_seeds.iter().chain(&chosen.on_unseen_stretch);
    let fails_unseen = unseen.any(|check| !check.evaluation.passes());
    let caveat = if fails_unseen {
        " They fail where the search did not look, so do not trust them yet."
    } else {
        ""
    };
    format!("The {name} settings meet the expectations{margin}{change}.{caveat}")
}

pub(super) fn all(study: &Study) -> Vec<String> {
    let mut findings = Vec::new();
    if study.is_interrupted {
        findings.push("The search was interrupted, and this is the best so far.".to_owned());
    }
    if study.plan.expectations.is_empty() {
        let advice =
            "Before you apply them, bound the wait or the drops under `expect`, and tune again.";
        findings.push(advice.to_owned());
    }
    findings.extend(failure("The nearest miss fails", &study.leader.seen));
    if let Some(best) = study.best() {
        robustness(study, best, &mut findings);
    }
    findings.extend(failure("Today's settings fail", &study.baseline.seen));
    let today = study.baseline.seen.evaluation;
    let is_dearer = |chosen: &Finalist| today.objective < chosen.seen.evaluation.objective;
    if today.passes() && study.recommended().is_some_and(is_dearer) {
        let failed = study.baseline.with_margin.as_ref().filter(|check| !check.evaluation.passes());
        let margin =
            failed.map_or(String::new(), |_| format!(", but fail with {}", margin_in_words(study)));
        findings.push(format!("Today's settings pass and are cheaper{margin}."));
    }
    parameters(study, &mut findings);
    findings.extend(smoothness(&study.plan));
    findings.extend(study.plan.assumptions().into_iter().map(str::to_owned));
    findings.push(method(study));
    findings
}

fn failure(opening: &str, check: &RobustnessCheck) -> Option<String> {
    let (expectation, miss) = check.failed.as_ref().zip(check.evaluation.miss)?;
    Some(format!(
        "{opening} \"{}\" ({}) on seed {}. {}",
        expectation.name(),
        expectation.location.portable(),
        miss.seed,
        expectation.message()
    ))
}

/// The recommended setting, unless it is also the best, and then the best, each with its name.
fn distinct_finalists(study: &Study) -> impl Iterator<Item = (&str, &Finalist)> {
    let robust = study.robust.as_ref().filter(|robust| robust.point != study.leader.point);
    let best = study.best().map(|best| ("best", best));
    robust.map(|robust| ("recommended", robust)).into_iter().chain(best)
}

fn robustness(study: &Study, best: &Finalist, findings: &mut Vec<String>) {
    let margin = margin_in_words(study);
    for (name, finalist) in distinct_finalists(study) {
        let unseen = [
            ("On seeds", &finalist.on_unseen_seeds),
            ("In the stretch", &finalist.on_unseen_stretch),
        ];
        for (place, check) in unseen {
            let opening = format!("{place} that the search never saw, the {name} setting fails");
            findings.extend(check.as_ref().and_then(|check| failure(&opening, check)));
        }
    }
    match &best.with_margin {
        Some(check) => findings.extend(failure(
            &format!("The best setting sits on a cliff: with {margin} it fails"),
            check,
        )),
        None if study.tuning.margin > 0.0 => findings.push(
            "No signal drives the workloads, so there is no load to add a margin to.".to_owned(),
        ),
        None => {}
    }
    if best.with_margin.is_some() && study.robust.is_none() && !study.is_interrupted {
        findings.push(format!(
            "No setting that was tried survives {margin}. Widen the ranges towards more capacity."
        ));
    }
}

fn parameters(study: &Study, findings: &mut Vec<String>) {
    let space = &study.evaluator.space;
    let names = |axes: &mut dyn Iterator<Item = usize>| {
        axes.map(|axis| format!("`{}`", short_name(study, axis))).collect::<Vec<_>>().join(", ")
    };
    for (name, finalist) in distinct_finalists(study) {
        let is_at_edge = |axis: &usize| {
            let (index, length) =
                (finalist.point.map_or(0, |point| space.index(point, *axis)), space.length(*axis));
            space.parameters[*axis].is_ordered
                && length > 1
                && study.effects[*axis] != Effect::None
                && (index == 0 || index == length - 1)
        };
        let setting = |axis: usize| {
            format!("`{}` ({})", short_name(study, axis), value_in_words(&finalist.values[axis]))
        };
        let edges: Vec<String> = space.axes().filter(is_at_edge).map(setting).collect();
        findings.extend((!edges.is_empty()).then(|| format!("The {name} setting is at the edge of its range in {}. A better one may lie beyond.", edges.join(" and "))));
    }
    let idle = names(&mut study.idle_axes());
    findings.extend((!idle.is_empty()).then(|| format!("No effect in this scenario: {idle}.")));
    let own = names(&mut space.axes().filter(|axis| !space.parameters[*axis].is_in_manifest));
    findings
        .extend((!own.is_empty()).then(|| format!("Keys of the scenario are in no patch: {own}.")));
    if study.tuning.is_automatic {
        let range = |axis: usize| {
            let Parameter { path, values, .. } = &space.parameters[axis];
            let [first, last] = [&values[0], &values[values.len() - 1]].map(value_in_words);
            format!("`{path}` from {first} to {last}")
        };
        let ranges: Vec<String> = space.axes().map(range).collect();
        findings.push(format!("With no `tune.vary`, these were varied: {}.", ranges.join("; ")));
    }
}

/// Warns of a coarse trace, whose flat averages let the search cut capacity that bursts would need.
fn smoothness(plan: &Plan) -> Option<String> {
    let step = plan.traces.iter().map(|trace| trace.step).max()?;
    let has_queue = plan.workloads.values().any(|workload| workload.serves.is_some());
    let is_smooth = !plan.signals.values().any(Signal::is_random);
    (step >= COARSE_STEP && has_queue && is_smooth).then(|| format!(
        "The trace is flat for {step} at a time, which hides every shorter burst and the wait that it brings. Add `poisson`, `noise` or `bursts` to it, and tune again."
    ))
}

fn method(study: &Study) -> String {
    let (tried, size) = (study.evaluations.len() as u64, study.evaluator.space.size);
    let extent = if tried == size {
        format!("all {}", counted(size, "combination"))
    } else {
        format!("{tried} of {size} combinations")
    };
    let seeds = match study.seeds[..] {
        _ if !study.plan.is_random() => {
            ". Seeds change nothing in this scenario, so one was run, and none can show overfitting"
                .to_owned()
        }
        [first, .., last] => format!(", each on the seeds {first} to {last}"),
        _ => ", each on one seed".to_owned(),
    };
    let refused = study.evaluations.values().filter(|evaluation| evaluation.is_none()).count();
    let refused = study.refusal.as_ref().map_or(String::new(), |error| {
        let reason = error.problem();
        format!(" {refused} would be refused and were skipped, the first because {reason}.")
    });
    format!("It tried {extent}{seeds}.{refused}")
}
