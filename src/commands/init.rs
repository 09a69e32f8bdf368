//! The scenario that `dryscale init` writes: all scalables in one, with comments on what to edit.

use std::path::Path;

use crate::analysis::{History, Record};
use crate::diagnostic::{Error, Result};
use crate::document::yaml::{Node, comment, map};
use crate::plan::Plan;
use crate::scaffold::{Brief, InventedScenario, Kind, Scalable, Skipped, Survey, Trial, invent};

/// The scenario for a file in `folder`, unless nothing can be simulated, and what it leaves out.
pub(crate) fn starter(survey: &Survey, folder: &Path) -> (Result<String>, Vec<Skipped>) {
    let (mut scalables, mut skipped) = (Vec::new(), survey.skipped.clone());
    admit(survey, &Vec::from_iter(&survey.scalables), &mut scalables, &mut skipped);
    (write(survey, &scalables, &skipped, folder), skipped)
}

/// Adds to `admitted` those `candidates` that run beside them, so that only a scenario that runs is
/// handed out. Halving finds the few that don't in few runs.
fn admit<'a>(
    survey: &Survey,
    candidates: &[&'a Scalable],
    admitted: &mut Vec<&'a Scalable>,
    skipped: &mut Vec<Skipped>,
) {
    let runs = |scalables: &[&Scalable]| History::of(&compiled(survey, scalables)?.1).map(drop);
    let alone = if admitted.is_empty() { Ok(()) } else { runs(candidates) };
    match (alone.and_then(|()| runs(&[admitted, candidates].concat())), candidates) {
        (Ok(()), _) | (_, []) => admitted.extend(candidates),
        (Err(error), [only]) => skipped.push(Skipped { title: only.title.clone(), error }),
        (Err(_), _) => {
            let (first, second) = candidates.split_at(candidates.len() / 2);
            admit(survey, first, admitted, skipped);
            admit(survey, second, admitted, skipped);
        }
    }
}

fn invented(survey: &Survey, scalables: &[&Scalable]) -> InventedScenario {
    InventedScenario::of(scalables, Brief { includes_fall: true, ..Brief::new(&survey.given) })
}

fn compiled(survey: &Survey, scalables: &[&Scalable]) -> Result<(InventedScenario, Plan)> {
    let scenario = invented(survey, scalables);
    let (plan, _) = survey.documents(scalables, scenario.runnable())?.compile()?;
    Ok((scenario, plan))
}

fn write(
    survey: &Survey,
    scalables: &[&Scalable],
    skipped: &[Skipped],
    folder: &Path,
) -> Result<String> {
    let Some(first) = scalables.first() else {
        return Err(Error::new(
            "these manifests hold no autoscaler that can be simulated",
            "give a ScaledObject, a ScaledJob, an HPA, a NodePool, the Cluster Autoscaler's Deployment, Escalator's configuration or a PlacementRule",
        ));
    };
    let scenario = invented(survey, scalables);
    let mut header = vec![
        "Simulate this with `dryscale run FILE`. All but the manifests is assumed, so replace what you know better:".to_owned(),
    ];
    let mut points =
        invent::common_assumptions(scalables, &survey.given, "controllers.keda.version");
    points.extend(scenario.assumptions.iter().map(|(title, text)| format!("{title}: {text}")));
    if scalables.iter().any(|scalable| scalable.drains_nodes()) {
        points.push("Workloads with no autoscaler take room on the nodes too. Their pods are ready at once, unless `workloads` gives them a `startup`.".to_owned());
    }
    for Skipped { title, error } in skipped {
        points.push(format!("{title} is left out: {}.", error.problem()));
    }
    header.extend(points.iter().map(|point| format!("- {point}")));
    let tree = scenario.tree(Some(survey.listing(scalables, folder)), None);
    let body = scenario.yaml(&tree, |key| {
        let gap = if key == "manifests" { "\n" } else { "" };
        gap.to_owned() + &comment(note(key).lines())
    });
    Ok(comment(&header) + &map! {version: 1}.to_yaml() + &body + &examples(survey, first)?)
}

/// The comment above a top-level key.
fn note(key: &str) -> &'static str {
    match key {
        "manifests" => "Paths are relative to this file.",
        "signals" => {
            "The outside world. A load is counted in pods' worth, and each metric is a multiple of it.\n\
             For real traffic, replace a load's ramp with a trace, scaled by 1 over what one pod should take:\n  \
             {file: traffic.csv, column: requests, per: 5m, scale: 0.02}"
        }
        "sources" => {
            "What answers each trigger or metric. For a queue's length, let it read `WORKLOAD.backlog`."
        }
        "workloads" => {
            "`startup` is the time until a new pod is ready. With `serves`, a run reports waits and drops:\n\
             `arrivals` is the work that comes each second, and `perPod` what one pod can complete.\n\
             For latencies, retries and tasks that a scale-down kills, put a `serviceTime` in place of `perPod`."
        }
        "nodeGroups" => "What the manifests do not say of the nodes.",
        "clusters" => "The clusters that the rules choose among.",
        "advisors" => "The score, from 0 to 100, that each advisor gives a cluster.",
        "changes" => "What happens to the workloads that no autoscaler runs.",
        _ => "",
    }
}

/// A fault and expectations for one scalable, as comments that work once they are uncommented.
fn examples(survey: &Survey, scalable: &Scalable) -> Result<String> {
    let (scenario, plan) = compiled(survey, &[scalable])?;
    let record = Record::of(plan, Vec::new())?;
    let dominant = scenario.sources.first().map_or(invent::METRICS_SERVER, |(_, kind)| kind);
    let trials = Trial::all(&scenario, &record, &record, Some(dominant), true);
    let commented = |tree| comment(scenario.yaml(&tree, |_| String::new()).lines());
    let mut yaml = String::new();
    if let Some(trial) = trials.iter().find(|trial| !trial.kind.is_rollout()) {
        yaml += "\n# Uncomment to break something. `dryscale drill` tries each kind of fault.\n";
        yaml += &commented(map! {faults: Node::list([trial.fault()])});
    }
    let mut workloads = record.plan.workloads.values();
    let workload = workloads.clone().find(|it| it.replicas > 0).or(workloads.next());
    let workload = workload.expect("a scalable has a workload");
    let name =
        if matches!(scalable.kind, Kind::Workload(_)) { &scalable.name } else { &workload.name };
    let mut expect = vec![map! {eventually: format!("{name}.ready >= 1"), from: "10m"}];
    if workload.serves.is_some() {
        expect.push(map! {that: format!("{name}.droppedShare < 5%")});
    }
    Ok(yaml
        + "\n# Uncomment to have `dryscale run` and `dryscale test` exit with 1 unless these hold.\n"
        + &commented(map! {expect: Node::list(expect)}))
}
