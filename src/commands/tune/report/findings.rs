//! What else a tuning found, in sentences: the most important first, and the assumptions last.

use super::checks::failure;
use super::headline::keeps_today;
use super::words::{change, short_name, value_in_words};
use crate::base::Span;
use crate::commands::tune::busy::BUSY;
use crate::commands::tune::checks::Stress;
use crate::commands::tune::config::Parameter;
use crate::commands::tune::effects::Effect;
use crate::commands::tune::study::{Finalist, Study};
use crate::diagnostic::{counted, grouped, listed_briefly, percent, significant, spoken};
use crate::model::signal::Signal;
use crate::plan::Plan;

/// The usual interval of an exported metric. A log of single requests is far finer.
const COARSE_STEP: Span = Span::from_seconds(60);

pub(super) fn all(study: &Study) -> Vec<String> {
    let mut findings = Vec::from_iter(chance(study).into_iter().chain(leader(study)));
    let today = study.baseline.failure(Stress::is_for_choosing);
    findings.extend(today.map(|outcome| format!("Today's setting {}", failure(study, outcome))));
    parameters(study, &mut findings);
    findings.extend(flags(study));
    if study.tuning.margin > 0.0 && !study.plan.has_load() {
        findings
            .push("No signal drives the workloads, so there is no load to add a margin to.".into());
    }
    if study.has_trials
        && study.baseline.outcome(|it| matches!(it, Stress::Trials { .. })).is_none()
    {
        findings.push("Today's settings already fail in the trials of `search.trials`, so no setting was held to them. `dryscale search` looks for a fix.".into());
    }
    findings.extend(longer_outages(study));
    findings.extend(smoothness(&study.plan));
    findings.extend(study.plan.assumptions().into_iter().map(str::to_owned));
    findings.push(method(study));
    findings
}

/// Warns that a fluid's waits say little where the recommended setting keeps its pods busy.
fn chance(study: &Study) -> Option<String> {
    let busiest = study.busy.iter().max_by(|a, b| a.1.total_cmp(&b.1));
    let &(id, share) = busiest.filter(|_| study.recommended().is_some())?;
    let workload = &study.plan.workloads[id];
    let mean = significant(1.0 / workload.serves.as_ref()?.queue.per_pod);
    let others = study.busy.iter().filter(|(other, _)| *other != id);
    let others =
        Vec::from_iter(others.map(|(id, _)| format!("`{}`", study.plan.workloads[*id].name)));
    let others = if others.is_empty() {
        String::new()
    } else {
        format!(" The same goes for {}.", listed_briefly(&others))
    };
    Some(format!(
        "With the recommended setting, `{}` serves {} of its work with its pods at least {} busy. Real requests then queue by chance, which a fluid does not show. To judge by single requests, add `serviceTime` to `{}.serves`, such as `{{exponential: {{mean: {mean}s}}}}` if a pod serves one at a time, and tune again.{others}",
        workload.name,
        percent(share),
        percent(BUSY),
        workload.entry()
    ))
}

/// The reason that the leader is not the setting to apply.
fn leader(study: &Study) -> Option<String> {
    let Some(best) = study.best() else {
        return Some(format!("The nearest miss {}", failure(study, study.leader.seen())));
    };
    if study.choice.as_ref().is_some_and(|choice| choice.setting == best.setting) {
        return None;
    }
    let Some(outcome) = best.failure(Stress::is_for_choosing) else {
        let saving = change(study, study.chosen()?)? - change(study, best)?;
        return (saving > 0.0).then(|| format!(
            "The best setting passes the same checks, but is further from today's and saves only {} more.",
            percent(saving)
        ));
    };
    let flaw = match outcome.stress {
        Stress::MoreLoad | Stress::SlowerPods => "sits on a cliff",
        _ => "is not safe",
    };
    Some(format!("The best setting {flaw}: it {}", failure(study, outcome)))
}

/// The `--set` flags, and whether the patch holds them.
fn flags(study: &Study) -> impl Iterator<Item = String> {
    let (manifests, scenario) = study.lasting_flags();
    let sentence = |(flags, ending): (Vec<&String>, &str)| {
        let flags = Vec::from_iter(flags.into_iter().map(String::as_str)).join(" ");
        (!flags.is_empty()).then(|| format!("The result rests on `{flags}`, {ending}."))
    };
    let held = match (study.recommended(), &study.evaluator.deployed) {
        (Some(_), Some(_)) => "which the patch holds too. The column for today is without it",
        (Some(_), None) => "which the patch holds too. The manifests don't run without it",
        (None, Some(_)) => "which the column for today is without",
        (None, None) => "without which the manifests don't run",
    };
    let is_replaced = |flag: &&String| !manifests.contains(flag) && !scenario.contains(flag);
    let replaced = study.plan.flags.iter().filter(is_replaced);
    let replaced =
        Vec::from_iter(replaced.map(|flag| format!("A tuned value takes the place of `{flag}`.")));
    [(manifests, held), (scenario, "which changes the scenario, and so is in no patch")]
        .into_iter()
        .filter_map(sentence)
        .chain(replaced)
}

/// Says where the recommended setting went as far as its range allowed.
fn edges(study: &Study, finalist: &Finalist) -> Option<String> {
    let (space, point) = (&study.evaluator.space, finalist.setting?.point);
    let is_at_edge = |axis: &usize| {
        let (index, parameter) = (space.index(point, *axis), &space.parameters[*axis]);
        parameter.is_ordered
            && parameter.values.len() > 1
            && study.effects[*axis] != Effect::None
            && (index == 0 || index == parameter.values.len() - 1)
            && finalist.values[*axis] != parameter.today
            && value_in_words(&finalist.values[*axis]) != "0"
    };
    let setting = |axis: usize| {
        format!("`{}` ({})", short_name(study, axis), value_in_words(&finalist.values[axis]))
    };
    let edges = Vec::from_iter(space.axes().filter(is_at_edge).map(setting)).join(" and ");
    (!edges.is_empty()).then(|| format!("The recommended setting is at the edge of its range in {edges}. Nothing beyond was tried."))
}

fn parameters(study: &Study, findings: &mut Vec<String>) {
    let space = &study.evaluator.space;
    let names = |axes: &mut dyn Iterator<Item = usize>| {
        axes.map(|axis| format!("`{}`", short_name(study, axis))).collect::<Vec<_>>().join(", ")
    };
    findings.extend(study.recommended().and_then(|recommended| edges(study, recommended)));
    let idle = names(&mut study.idle_axes());
    findings.extend((!idle.is_empty()).then(|| format!("No effect in this scenario: {idle}.")));
    let own = names(&mut space.axes().filter(|axis| !space.parameters[*axis].is_in_manifest));
    findings.extend((!own.is_empty()).then(|| {
        format!("The result rests on keys of the scenario, which are in no patch: {own}.")
    }));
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

/// Warns that a setting with less headroom can pass the checks, and lose more in a long outage.
fn longer_outages(study: &Study) -> Option<String> {
    study.recommended().filter(|_| !keeps_today(study))?;
    study.baseline.outcome(|stress| matches!(stress, Stress::Blip(_)))?;
    Some("The faults that the checks add last one minute. To see what the patch does in longer outages, run `dryscale drill` with today's manifests as `--base` and the patched ones as `--head`.".to_owned())
}

/// Warns of a coarse trace, whose flat averages let the search cut capacity that bursts would need.
fn smoothness(plan: &Plan) -> Option<String> {
    let step = plan.traces.iter().map(|trace| trace.step).max()?;
    let is_smooth = !plan.signals.values().any(Signal::is_random) && !plan.has_requests();
    (step >= COARSE_STEP && plan.has_queues() && is_smooth).then(|| format!(
        "The trace is flat for {step} at a time, which hides every shorter burst and the wait that it brings. Add `poisson`, `noise` or `bursts` to it, and tune again."
    ))
}

fn method(study: &Study) -> String {
    let (tried, size) = (study.evaluations.len() as u64, study.evaluator.space.size);
    let extent = if tried == size {
        format!("all {}", counted(size, "combination"))
    } else {
        format!("{} of {}", grouped(tried as f64), counted(size, "combination"))
    };
    let seeds = match study.seeds[..] {
        _ if !study.plan.is_random() => {
            ". Seeds change nothing in this scenario, so one was run, and none can show overfitting"
                .to_owned()
        }
        [first, .., last] => format!(
            ", each on the seeds {first} to {last}. The {} is the worst seed's, and the other figures are means",
            study.evaluator.tradeoff.name
        ),
        _ => ", each on one seed".to_owned(),
    };
    let refused = study.evaluations.values().filter(|evaluation| evaluation.is_none()).count();
    let refused = study.refusal.as_ref().map_or(String::new(), |error| {
        let reason = error.problem();
        format!(" {refused} would be refused and were skipped, the first because {reason}.")
    });
    let stretch = study.tuning.unseen_stretch.map_or(String::new(), |last| {
        format!(" The figures leave out the last {}.", spoken(last.seconds()))
    });
    format!("It tried {extent}{seeds}.{stretch}{refused}")
}
