//! The results of `dryscale test` as JUnit XML: a suite for each scenario, and no timings.

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::report::{NO_EXPECTATIONS, Row, View};
use crate::batch::{Failure, seeds_text};
use crate::diagnostic::printable;
use crate::report::warning_text;

impl View<'_> {
    pub(crate) fn junit(&self) -> String {
        let mut report = Report::new("dryscale");
        report.add_test_suites(self.rows.iter().map(|row| suite(row, &self.flags)));
        let xml = report.to_string().expect("a string takes any report");
        // XML forbids these two, as it does the control characters.
        xml.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
    }
}

/// A case for each expectation, and in a property another for its trials.
fn suite(row: &Row, flags: &str) -> TestSuite {
    let mut suite = TestSuite::new(&row.path);
    if !flags.is_empty() {
        suite.add_property(("flags", flags));
    }
    let mut add = |name: &str, status: TestCaseStatus| {
        let mut case = TestCase::new(printable(name), status);
        case.set_classname(&row.path);
        suite.add_test_case(case);
    };
    let Ok(tested) = &row.case.result else {
        let status = TestCaseStatus::non_success(NonSuccessKind::Error);
        add("the scenario runs", explained(status, &row.error[0], &row.error));
        return suite;
    };
    if tested.is_unchecked() {
        add("expectations", explained(TestCaseStatus::skipped(), NO_EXPECTATIONS, &[]));
    }
    let mut failures = row.failures.iter();
    for check in &tested.checks {
        let failure = if check.passed() { None } else { failures.next() };
        add(check.expectation.name(), failure.map_or(TestCaseStatus::success(), failed));
    }
    if let Some(property) = &tested.property {
        let mut add = |name: &str, status| add(&format!("{name}, in trials"), status);
        failures.for_each(|failure| add(failure.name, failed(failure)));
        property.findings.unbroken.iter().for_each(|name| add(name, TestCaseStatus::success()));
        for check in tested.checks.iter().filter(|check| !check.passed()) {
            let why = "it fails in the scenario as it is written";
            add(check.expectation.name(), explained(TestCaseStatus::skipped(), why, &[]));
        }
        suite.add_property(("trials", property.findings.trials_text().as_str()));
        suite.set_system_out(printable(&property.scope.join(" ")));
    }
    suite.add_property(("seeds", seeds_text(tested.seeds).as_str()));
    if !tested.warnings.is_empty() {
        suite.set_system_err(tested.warnings.iter().map(warning_text).collect::<String>());
    }
    suite
}

fn failed(failure: &Failure) -> TestCaseStatus {
    let message = failure.story.as_deref().unwrap_or(failure.message);
    explained(TestCaseStatus::non_success(NonSuccessKind::Failure), message, &failure.lines())
}

fn explained(mut status: TestCaseStatus, message: &str, lines: &[String]) -> TestCaseStatus {
    status.set_message(printable(message)).set_description(lines.join("\n"));
    status
}
