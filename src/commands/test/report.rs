//! The output of `dryscale test`, for a terminal and in Markdown.

use std::path::Path;

use serde::Serialize;

use super::{Case, Status, Suite, Tested};
use crate::batch::{Failure, Replay, SEEDS_CHANGE_NOTHING, seeds_text};
use crate::diagnostic::{counted, grouped, printable};
use crate::report::{page, view};
use crate::scenario::Assignment;
use crate::trials::Counterexample;

pub(super) const NO_EXPECTATIONS: &str = "no expectations, so nothing was checked";
const FILES_NAMED: usize = 10;

/// A function that gives the command to run a scenario on one seed, with more values set.
pub(crate) type Replayer<'a> = &'a dyn Fn(&Path, u64, &[Assignment]) -> Replay;

#[derive(Serialize)]
pub(crate) struct View<'a> {
    verdict: String,
    /// The flags that changed every scenario, as a shell would take them.
    pub(super) flags: String,
    notes: Vec<String>,
    pub(super) rows: Vec<Row<'a>>,
}

#[derive(Serialize)]
pub(super) struct Row<'a> {
    #[serde(skip)]
    pub(super) case: &'a Case,
    pub(super) path: String,
    status: &'static str,
    summary: String,
    /// The failures of the scenario as it is written, and then those of its trials.
    pub(super) failures: Vec<Failure<'a>>,
    /// The lines of the error, if the scenario could not run.
    pub(super) error: Vec<String>,
    warnings: Vec<view::Warning<'a>>,
}

impl<'a> View<'a> {
    pub(crate) fn of(suite: &'a Suite, flags: &[String], replay: Replayer) -> Self {
        let rows = suite.cases.iter().map(|case| Row::of(case, replay)).collect();
        let flags = printable(&flags.join(" "));
        Self { verdict: verdict(suite), flags, notes: notes(suite), rows }
    }

    pub(crate) fn terminal(&self) -> String {
        let mut text = format!("{}.\n", self.verdict);
        text.extend((!self.flags.is_empty()).then(|| format!("With {}\n", self.flags)));
        text.push('\n');
        for row in &self.rows {
            text += &format!("{:<6}{}: {}\n", row.status, row.path, row.summary);
            let lines = row.failures.iter().flat_map(Failure::lines);
            text.extend(lines.map(|line| format!("        {line}\n")));
        }
        text.extend((!self.notes.is_empty()).then_some('\n'));
        text.extend(self.notes.iter().map(|note| printable(note) + "\n"));
        text
    }

    pub(crate) fn markdown(&self) -> String {
        page::markdown(include_str!("test.md"), self)
    }
}

impl<'a> Row<'a> {
    fn of(case: &'a Case, replay: Replayer) -> Self {
        let mut row = Self {
            case,
            path: printable(&case.path.display().to_string()),
            status: match case.status() {
                Status::Passed => "ok",
                Status::Failed => "FAIL",
                Status::Unchecked => "none",
                Status::Broken => "ERROR",
            },
            summary: "it could not run".to_owned(),
            failures: Vec::new(),
            error: Vec::new(),
            warnings: Vec::new(),
        };
        match &case.result {
            Err(error) => row.error = error.to_string().lines().map(str::to_owned).collect(),
            Ok(tested) => {
                for check in tested.checks.iter().filter(|check| !check.passed()) {
                    let replay = Some(replay(&case.path, check.seed, &[]));
                    row.failures.push(Failure { replay, ..Failure::of(check, tested.seeds) });
                }
                let found = tested.property.iter().flat_map(|it| &it.findings.counterexamples);
                row.failures.extend(found.map(|it| of_trial(it, tested, &case.path, replay)));
                row.warnings = tested.warnings.iter().map(view::Warning::of).collect();
                row.summary = summary(tested);
            }
        }
        row
    }
}

fn of_trial<'a>(
    found: &'a Counterexample,
    tested: &Tested,
    path: &Path,
    replay: Replayer,
) -> Failure<'a> {
    let assignments = found.assignments_from(&tested.scenario.documents);
    Failure {
        name: found.name(),
        seeds: "a trial, shrunk".to_owned(),
        story: Some(found.story()),
        message: found.message(),
        location: found.record.expectations[found.expectation].location.to_string(),
        replay: Some(replay(path, found.record.plan.seed, &assignments)),
    }
}

fn summary(tested: &Tested) -> String {
    let (all, seeds) =
        (counted(tested.checks.len() as u64, "expectation"), seeds_text(tested.seeds));
    let same = if tested.seeds.change_nothing { " (seeds change nothing)" } else { "" };
    let failed = tested.checks.iter().filter(|check| !check.passed()).count();
    let as_written = match failed {
        _ if tested.is_unchecked() => return NO_EXPECTATIONS.to_owned(),
        _ if tested.checks.is_empty() => None,
        0 => Some(format!("{all} held on {seeds}{same}")),
        _ => Some(format!("{failed} of {all} failed on {seeds}{same}")),
    };
    let in_trials = tested.property.as_ref().map(|property| {
        let (findings, trials) = (&property.findings, property.findings.trials_text());
        match findings.counterexamples.len() {
            0 if findings.unbroken.is_empty() => "the trials wait until that is fixed".to_owned(),
            0 if failed > 0 => format!("nothing else broke in {trials}"),
            0 => format!("nothing broke in {trials}"),
            broken => format!("{} broke in {trials}", counted(broken as u64, "expectation")),
        }
    });
    as_written.into_iter().chain(in_trials).collect::<Vec<_>>().join("; ")
}

fn verdict(suite: &Suite) -> String {
    let parts = [
        (Status::Passed, "passed"),
        (Status::Failed, "failed"),
        (Status::Broken, "could not run"),
        (Status::Unchecked, "without expectations"),
    ];
    let present = parts.into_iter().filter(|(status, _)| suite.count(*status) > 0);
    let parts: Vec<String> = present
        .map(|(status, words)| format!("{} {words}", grouped(suite.count(status) as f64)))
        .collect();
    format!("{}: {}", counted(suite.cases.len() as u64, "scenario"), parts.join(", "))
}

fn notes(suite: &Suite) -> Vec<String> {
    let mut notes = Vec::new();
    let ran = suite.cases.iter().flat_map(|case| &case.result);
    let mut tested = ran.filter(|tested| !tested.checks.is_empty()).peekable();
    if tested.peek().is_some() && tested.all(|tested| tested.seeds.change_nothing) {
        notes.push(SEEDS_CHANGE_NOTHING.to_owned());
    }
    let mut names: Vec<String> =
        suite.passed_over.iter().take(FILES_NAMED).map(|path| path.display().to_string()).collect();
    let more = suite.passed_over.len() - names.len();
    names.extend((more > 0).then(|| format!("and {more} more")));
    if !names.is_empty() {
        let names = names.join(", ");
        notes.push(format!("Passed over, as neither scenarios nor manifests: {names}."));
    }
    notes
}
