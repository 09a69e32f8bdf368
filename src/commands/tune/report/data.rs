//! The contents of `tune.json` and `candidates.csv`.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value as Json;

use crate::base::Named;
use crate::commands::tune;
use crate::commands::tune::Point;
use crate::commands::tune::checks::Stress;
use crate::commands::tune::config::as_setting;
use crate::commands::tune::evaluate::Evaluation;
use crate::commands::tune::study::{Outcome, Study};
use crate::report::{as_text_cell, csv_text, pretty_json, summary};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Index<'a> {
    name: &'a str,
    evaluated: usize,
    skipped: usize,
    combinations: u64,
    exhaustive: bool,
    interrupted: bool,
    minimize: Vec<&'a str>,
    seeds: &'a [u64],
    unseen_seeds: &'a [u64],
    seeds_matter: bool,
    margin: f64,
    slowdown: f64,
    /// The `--set` flags, as a shell would take them.
    flags: &'a [String],
    /// Whether there is a recommended setting, and it holds where the search did not look.
    safe: bool,
    headline: &'a str,
    baseline: Finalist<'a>,
    best: Option<Finalist<'a>>,
    recommended: Option<Finalist<'a>>,
    nearest_miss: Option<Finalist<'a>>,
    neighbours: Vec<Neighbour<'a>>,
    no_effect: Vec<&'a str>,
    findings: &'a [String],
    warnings: Vec<summary::Warning<'a>>,
    files: Vec<&'a str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Finalist<'a> {
    values: BTreeMap<&'a str, &'a Json>,
    scores: &'a BTreeMap<String, f64>,
    #[serde(flatten)]
    seen: Check<'a>,
    dropped: f64,
    evictions: f64,
    safe: bool,
    with_margin: Option<Stressed<'a>>,
    with_slower_pods: Option<Stressed<'a>>,
    with_faults: Vec<Faulted<'a>>,
    passes_trials: Option<bool>,
    on_more_seeds: Option<Stressed<'a>>,
    on_unseen_seeds: Option<Stressed<'a>>,
    on_unseen_stretch: Option<Stressed<'a>>,
    on_whole_run: Option<Stressed<'a>>,
}

#[derive(Serialize)]
struct Stressed<'a> {
    #[serde(flatten)]
    check: Check<'a>,
    dropped: f64,
    evictions: f64,
    /// Whether the result is acceptable, given how today's settings do.
    safe: bool,
}

#[derive(Serialize)]
struct Faulted<'a> {
    mode: &'static str,
    /// The second at which each source fails.
    at: BTreeMap<&'a str, f64>,
    #[serde(flatten)]
    result: Stressed<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Check<'a> {
    passed: bool,
    objective: f64,
    trade_off: f64,
    /// The expectation that failed worst.
    #[serde(skip_serializing_if = "Option::is_none")]
    failed: Option<&'a str>,
}

#[derive(Serialize)]
struct Neighbour<'a> {
    values: BTreeMap<&'a str, &'a Json>,
    /// The neighbour's result, or `None` if it is refused.
    #[serde(flatten)]
    check: Option<Check<'a>>,
}

pub(super) fn json(study: &Study, headline: &str, findings: &[String], files: Vec<&str>) -> String {
    let space = &study.evaluator.space;
    let skipped = study.evaluations.values().filter(|evaluation| evaluation.is_none()).count();
    let neighbour = |&(_, point, evaluation): &(_, Point, Option<Evaluation>)| Neighbour {
        values: space.values(point.into()).collect(),
        check: evaluation.map(|evaluation| check(study, &evaluation)),
    };
    let index = Index {
        name: &study.plan.name,
        evaluated: study.evaluations.len() - skipped,
        skipped,
        combinations: space.size,
        exhaustive: study.evaluations.len() as u64 == space.size,
        interrupted: study.is_interrupted,
        minimize: study.evaluator.objective.iter().map(|(name, _)| name.as_str()).collect(),
        seeds: &study.seeds,
        unseen_seeds: &study.unseen_seeds,
        seeds_matter: study.plan.is_random(),
        margin: study.tuning.margin,
        slowdown: study.tuning.slowdown,
        flags: &study.plan.flags,
        safe: study.recommended().is_some(),
        headline,
        baseline: finalist(study, &study.baseline),
        best: study.best().map(|best| finalist(study, best)),
        recommended: study.chosen().map(|chosen| finalist(study, chosen)),
        nearest_miss: study.best().is_none().then(|| finalist(study, &study.leader)),
        neighbours: study.neighbours.iter().map(neighbour).collect(),
        no_effect: study.idle_axes().map(|axis| space.parameters[axis].path.as_str()).collect(),
        findings,
        warnings: study.warnings.iter().map(summary::Warning::of).collect(),
        files,
    };
    pretty_json(&index)
}

fn finalist<'a>(study: &'a Study, finalist: &'a tune::study::Finalist) -> Finalist<'a> {
    let stressed = |outcome: &Outcome| Stressed {
        check: check(study, &outcome.evaluation),
        dropped: outcome.dropped,
        evictions: outcome.evictions,
        safe: outcome.verdict.is_safe(),
    };
    let under = |is_wanted: fn(&Stress) -> bool| finalist.outcome(is_wanted).map(stressed);
    let faulted = |outcome: &'a Outcome| {
        let Stress::Blip(blip) = &outcome.stress else { return None };
        let at = blip.victims.iter().map(|(name, at)| (name.as_str(), at.seconds())).collect();
        Some(Faulted { mode: blip.kind.name(), at, result: stressed(outcome) })
    };
    let paths = study.evaluator.space.parameters.iter().map(|parameter| parameter.path.as_str());
    Finalist {
        values: paths.zip(&finalist.values).collect(),
        scores: &finalist.scores,
        seen: check(study, &finalist.seen().evaluation),
        dropped: finalist.seen().dropped,
        evictions: finalist.seen().evictions,
        safe: finalist.is_safe(),
        with_margin: under(|stress| matches!(stress, Stress::MoreLoad)),
        with_slower_pods: under(|stress| matches!(stress, Stress::SlowerPods)),
        with_faults: finalist.outcomes.iter().filter_map(faulted).collect(),
        passes_trials: under(|stress| matches!(stress, Stress::Trials { .. })).map(|it| it.safe),
        on_more_seeds: under(|stress| matches!(stress, Stress::MoreSeeds(_))),
        on_unseen_seeds: under(|stress| matches!(stress, Stress::UnseenSeeds)),
        on_unseen_stretch: under(|stress| matches!(stress, Stress::UnseenStretch)),
        on_whole_run: under(|stress| matches!(stress, Stress::WholeRun)),
    }
}

fn check<'a>(study: &'a Study, evaluation: &Evaluation) -> Check<'a> {
    let Evaluation { objective, tradeoff, miss } = *evaluation;
    let failed = miss.and_then(|miss| study.plan.expectations.get(miss.expectation));
    let failed = failed.map(|expectation| expectation.name.as_str());
    Check { passed: evaluation.passes(), objective, trade_off: tradeoff, failed }
}

pub(super) fn csv(study: &Study) -> String {
    let space = &study.evaluator.space;
    let text = |text: String| if text.parse::<f64>().is_ok() { text } else { as_text_cell(text) };
    let paths = space.parameters.iter().map(|parameter| text(parameter.path.clone()));
    let headings = paths.chain(["result", "objective", "tradeOff", "failed"].map(str::to_owned));
    let rows = study.evaluations.iter().map(|(point, evaluation)| {
        let outcome = match evaluation.map(|evaluation| check(study, &evaluation)) {
            Some(Check { passed, objective, trade_off, failed }) => [
                if passed { "pass" } else { "fail" }.to_owned(),
                objective.to_string(),
                trade_off.to_string(),
                text(failed.unwrap_or_default().to_owned()),
            ],
            None => ["refused".to_owned(), String::new(), String::new(), String::new()],
        };
        space
            .values((*point).into())
            .map(|(_, value)| text(as_setting(value)))
            .chain(outcome)
            .collect()
    });
    csv_text(std::iter::once(headings.collect::<Vec<_>>()).chain(rows))
}
