//! The contents of `compare.json`. Times are in seconds.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Findings;
use crate::analysis::Entry;
use crate::backtest::{Overlay, Sample};
use crate::base::Named;
use crate::batch::ExpectationOverSeeds;
use crate::commands::compare::versions::{self, BudgetCheck, Comparison, Difference};
use crate::explain;
use crate::report::{File, pretty_json, summary};
use crate::scenario::{Effect, SettingChange, Shown};

#[derive(Serialize)]
struct Document<'a> {
    name: &'a str,
    passed: bool,
    flags: &'a [String],
    #[serde(flatten)]
    data: &'a Data<'a>,
    notes: &'a [String],
    warnings: Vec<summary::Warning<'a>>,
    plots: Vec<&'a str>,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub(super) enum Data<'a> {
    Versions {
        base: &'a str,
        head: &'a str,
        seeds: Vec<u64>,
        changes: Vec<Change<'a>>,
        unpriced: &'a [String],
        budgets: Vec<Budget<'a>>,
        expectations: Vec<Expectation<'a>>,
        scores: BTreeMap<&'a str, Score>,
    },
    Recording {
        recorded: &'a str,
        series: &'a str,
        aligned_by: &'a str,
        from: f64,
        to: f64,
        gaps: Vec<Gap>,
        starting_count: Option<f64>,
        tolerance: f64,
        slack: f64,
        mean_absolute_error: f64,
        largest_error: f64,
        largest_error_time: f64,
        share_equal: f64,
        first_divergence: Option<Divergence>,
    },
}

/// A setting that differs. A value that is absent, large or possibly secret is null.
#[derive(Serialize)]
pub(super) struct Change<'a> {
    object: Option<&'a str>,
    path: &'a str,
    base: Option<&'a str>,
    head: Option<&'a str>,
    effect: &'static str,
}

#[derive(Serialize)]
pub(super) struct Budget<'a> {
    score: &'a str,
    allowance: &'a str,
    base: f64,
    head: f64,
    limit: f64,
    passed: bool,
}

#[derive(Serialize)]
pub(super) struct Expectation<'a> {
    name: &'a str,
    base: Option<ExpectationResult<'a>>,
    head: Option<ExpectationResult<'a>>,
}

#[derive(Serialize)]
struct ExpectationResult<'a> {
    passed: bool,
    failures: usize,
    seed: u64,
    message: &'a str,
}

#[derive(Serialize)]
pub(super) struct Score {
    base: Option<Spread>,
    head: Option<Spread>,
    change: Option<Spread>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Spread {
    mean: f64,
    worst: f64,
    worst_seed: u64,
}

/// A stretch between `from` and `to` of which nothing was recorded.
#[derive(Serialize)]
pub(super) struct Gap {
    from: f64,
    to: f64,
}

#[derive(Serialize)]
pub(super) struct Divergence {
    time: f64,
    simulated: f64,
    recorded: f64,
    decisions: Vec<Decision>,
}

#[derive(Serialize)]
struct Decision {
    time: f64,
    controller: &'static str,
    reason: &'static str,
    message: String,
}

pub(super) fn text(findings: &Findings, plots: &[File]) -> String {
    let document = Document {
        name: findings.name,
        passed: findings.passed,
        flags: findings.flags,
        data: &findings.data,
        notes: &findings.notes,
        warnings: findings.warnings.iter().map(summary::Warning::of).collect(),
        plots: plots.iter().map(|file| file.name.as_str()).collect(),
    };
    pretty_json(&document)
}

pub(super) fn of_versions<'a>(
    comparison: &'a Comparison,
    [base, head]: &'a [String; 2],
) -> Data<'a> {
    let budget = |check: &'a BudgetCheck| Budget {
        score: &check.budget.score,
        allowance: &check.budget.allowance,
        base: check.base,
        head: check.head,
        limit: check.budget.limit(check.base),
        passed: check.passed(),
    };
    let outcome = |check: &'a ExpectationOverSeeds| ExpectationResult {
        passed: check.passed(),
        failures: check.failures,
        seed: check.seed,
        message: check.expectation.message(),
    };
    let expectation = |[base, head]: [Option<&'a ExpectationOverSeeds>; 2]| Expectation {
        name: head.or(base).map_or("", |check| check.expectation.name()),
        base: base.map(outcome),
        head: head.map(outcome),
    };
    let spread = |versions::Spread { mean, worst, worst_seed }| Spread { mean, worst, worst_seed };
    let score = |Difference { name, base, head, change, .. }: &'a Difference| {
        let [base, head, change] = [base, head, change].map(|side| side.map(spread));
        (name.as_str(), Score { base, head, change })
    };
    let text = |value: &'a Shown| if let Shown::Text(text) = value { Some(&**text) } else { None };
    let change = |(change, is_idle): (&'a SettingChange, &bool)| Change {
        object: change.object.as_deref(),
        path: &change.path,
        base: text(&change.before),
        head: text(&change.after),
        effect: match change.effect {
            Effect::Simulated if *is_idle => "none",
            Effect::Simulated => "simulated",
            Effect::Unsimulated(_) => "unsimulated",
            Effect::Irrelevant => "irrelevant",
        },
    };
    Data::Versions {
        base,
        head,
        seeds: comparison.seeds.all(),
        changes: comparison.changes.iter().zip(&comparison.idle).map(change).collect(),
        unpriced: &comparison.unpriced,
        budgets: comparison.budgets.iter().map(budget).collect(),
        expectations: comparison.checks().into_iter().map(expectation).collect(),
        scores: comparison.scores.iter().map(score).collect(),
    }
}

pub(super) fn of_overlay<'a>(overlay: &'a Overlay, file: &'a str) -> Data<'a> {
    let decision = |entry: &Entry| {
        let (reason, message) = explain::reason(&overlay.record.plan, &entry.decision);
        let controller = explain::controller(&entry.decision);
        Decision { time: entry.time.seconds(), controller, reason, message }
    };
    let divergence = |sample: &Sample| Divergence {
        time: sample.during.start.seconds(),
        simulated: sample.simulated,
        recorded: sample.recorded,
        decisions: overlay.decisions_at(sample.during.start).into_iter().map(decision).collect(),
    };
    let gaps = overlay.recorded.gaps_in_window();
    Data::Recording {
        recorded: file,
        series: &overlay.series,
        aligned_by: overlay.recorded.alignment.name(),
        from: overlay.recorded.window.start.seconds(),
        to: overlay.recorded.window.end.seconds(),
        gaps: gaps.map(|gap| Gap { from: gap.start.seconds(), to: gap.end.seconds() }).collect(),
        starting_count: overlay.started_by.as_ref().and_then(|count| count.value.parse().ok()),
        tolerance: overlay.allowed.replicas,
        slack: overlay.allowed.slack.seconds(),
        mean_absolute_error: overlay.mean_error,
        largest_error: overlay.largest.error(),
        largest_error_time: overlay.largest.during.start.seconds(),
        share_equal: overlay.share_equal,
        first_divergence: overlay.divergences.first().map(divergence),
    }
}
