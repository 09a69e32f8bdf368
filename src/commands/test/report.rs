//! The output of `dryscale test`: for a terminal, in Markdown and as JUnit XML.

use std::path::Path;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use serde::Serialize;

use super::{Case, Status, Suite};
use crate::batch::{Failure, SEEDS_CHANGE_NOTHING, seeds_text};
use crate::diagnostic::{counted, printable};
use crate::report::{page, view, warning_text};

const NO_EXPECTATIONS: &str = "no expectations, so nothing was checked";
const FILES_NAMED: usize = 10;

/// A function that gives the command to run a scenario on one seed.
pub(crate) type Replay<'a> = &'a dyn Fn(&Path, u64) -> String;

#[derive(Serialize)]
pub(crate) struct View<'a> {
    verdict: String,
    notes: Vec<String>,
    rows: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Row<'a> {
    #[serde(skip)]
    case: &'a Case,
    path: String,
    status: &'static str,
    summary: String,
    failures: Vec<Failure<'a>>,
    /// The lines of the error, if the scenario could not run.
    error: Vec<String>,
    warnings: Vec<view::Warning<'a>>,
}

impl<'a> View<'a> {
    pub(crate) fn of(suite: &'a Suite, replay: Replay) -> Self {
        let rows = suite.cases.iter().map(|case| Row::of(case, replay)).collect();
        Self { verdict: verdict(suite), notes: notes(suite), rows }
    }

    pub(crate) fn terminal(&self) -> String {
        let mut text = String::new();
        for row in &self.rows {
            text += &format!("{:<6}{}: {}\n", row.status, row.path, row.summary);
            let lines = row.failures.iter().flat_map(Failure::lines);
            text.extend(lines.map(|line| format!("        {line}\n")));
        }
        text.push('\n');
        text.extend(self.notes.iter().map(|note| printable(note) + "\n"));
        text + &self.verdict + ".\n"
    }

    pub(crate) fn markdown(&self) -> String {
        page::markdown(include_str!("test.md"), self)
    }

    /// JUnit XML with a suite for each scenario and a case for each expectation, and no timings.
    pub(crate) fn junit(&self) -> String {
        let mut report = Report::new("dryscale");
        report.add_test_suites(self.rows.iter().map(Row::junit));
        let xml = report.to_string().expect("a string takes any report");
        // XML forbids these two, as it does the control characters.
        xml.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
    }
}

impl<'a> Row<'a> {
    fn of(case: &'a Case, replay: Replay) -> Self {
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
                    let replay = Some(printable(&replay(&case.path, check.seed)));
                    row.failures.push(Failure { replay, ..Failure::of(check, tested.seeds) });
                }
                row.warnings = tested.scenario.warnings.iter().map(view::Warning::of).collect();
                let (all, seeds) =
                    (counted(tested.checks.len() as u64, "expectation"), seeds_text(tested.seeds));
                let same = if tested.seeds.change_nothing { " (seeds change nothing)" } else { "" };
                row.summary = match row.failures.len() {
                    _ if tested.checks.is_empty() => NO_EXPECTATIONS.to_owned(),
                    0 => format!("{all} held on {seeds}{same}"),
                    failed => format!("{failed} of {all} failed on {seeds}{same}"),
                };
            }
        }
        row
    }

    fn junit(&self) -> TestSuite {
        let mut suite = TestSuite::new(&self.path);
        let mut add = |name: &str, mut status: TestCaseStatus, details: Option<(&str, String)>| {
            if let Some((message, description)) = details {
                status.set_message(printable(message)).set_description(description);
            }
            let mut case = TestCase::new(printable(name), status);
            case.set_classname(&self.path);
            suite.add_test_case(case);
        };
        let Ok(tested) = &self.case.result else {
            let status = TestCaseStatus::non_success(NonSuccessKind::Error);
            add("the scenario runs", status, Some((&self.error[0], self.error.join("\n"))));
            return suite;
        };
        if tested.checks.is_empty() {
            add("expectations", TestCaseStatus::skipped(), Some((NO_EXPECTATIONS, String::new())));
        }
        let mut failures = self.failures.iter();
        for check in &tested.checks {
            let failure = if check.passed() { None } else { failures.next() };
            let status = failure.map_or(TestCaseStatus::success(), |_| {
                TestCaseStatus::non_success(NonSuccessKind::Failure)
            });
            let details = failure.map(|failure| (failure.message, failure.lines().join("\n")));
            add(check.expectation.name(), status, details);
        }
        suite.add_property(("seeds", seeds_text(tested.seeds).as_str()));
        if !self.warnings.is_empty() {
            let warnings: String = tested.scenario.warnings.iter().map(warning_text).collect();
            suite.set_system_err(warnings);
        }
        suite
    }
}

fn verdict(suite: &Suite) -> String {
    let parts = [
        (Status::Passed, "passed"),
        (Status::Failed, "failed"),
        (Status::Broken, "could not run"),
        (Status::Unchecked, "without expectations"),
    ];
    let present = parts.into_iter().filter(|(status, _)| suite.count(*status) > 0);
    let parts: Vec<String> =
        present.map(|(status, words)| format!("{} {words}", suite.count(status))).collect();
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
