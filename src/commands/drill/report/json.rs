//! The contents of `drill.json`.

use serde_json::{Value as Json, json};

use crate::base::{Named, Span};
use crate::commands::drill::{Drill, DrillSuite, Findings};
use crate::report::{File, pretty_json, summary};
use crate::scaffold::Skipped;

/// The file's text. `scenarios` are in the order of the drills.
pub(super) fn text(findings: &Findings, scenarios: &[File], plots: &[File]) -> String {
    let object = |suite: &DrillSuite| {
        json!({
            "object": suite.scalable.title,
            "keda": suite.scalable.keda().map(|version| version.to_string()),
            "assumptions": super::assumptions(suite),
        })
    };
    let drills =
        findings.drills().zip(scenarios).map(|((suite, each), file)| drill(suite, each, file));
    let skipped = |each: &Skipped| json!({"object": each.title, "reason": each.error.problem()});
    let all = json!({
        "version": 1,
        "passed": findings.passed(),
        "assumptions": findings.assumptions,
        "objects": findings.suites.iter().map(object).collect::<Json>(),
        "drills": drills.collect::<Json>(),
        "skipped": findings.skipped.iter().map(skipped).collect::<Json>(),
        "warnings": findings.warnings.iter().map(summary::Warning::of).collect::<Vec<_>>(),
        "files": scenarios.iter().chain(plots).map(|file| file.name.as_str()).collect::<Json>(),
    });
    pretty_json(&all)
}

fn drill(suite: &DrillSuite, drill: &Drill, scenario: &File) -> Json {
    let Drill { trial, impact, advice, .. } = drill;
    let against_healthy = |(ours, healthy)| json!({"count": ours, "healthy": healthy});
    json!({
        "object": suite.scalable.title,
        "hits": trial.target,
        "mode": trial.kind.name(),
        "when": trial.moment.name(),
        "at": trial.during.start.seconds(),
        "for": (trial.during.end - trial.during.start).seconds(),
        "before": impact.before,
        "worst": impact.worst.map(against_healthy),
        "extraNodes": impact.extra_nodes.map(against_healthy),
        "droppedShare": impact.dropped,
        "fallbackSeconds": impact.fallback.map(|(soonest, latest)| json!({"min": soonest.seconds(), "max": latest.seconds()})),
        "recoverySeconds": impact.recovery.map(Span::seconds),
        "curable": drill.is_curable(),
        "change": advice.as_ref().map(|advice| advice.change),
        "warning": advice.as_ref().and_then(|advice| advice.warning.as_ref()).map(summary::Warning::of),
        "scenario": scenario.name,
    })
}
