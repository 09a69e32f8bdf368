//! The findings for a terminal.

use std::sync::LazyLock;

use regex::Regex;

use super::help;
use crate::commands::lint::{Finding, Lint};
use crate::diagnostic::{Severity, WarningKind, counted, listed_briefly, printable};
use crate::report::warning_text;
use crate::repository::Omissions;

pub(crate) fn text(lint: &Lint, omissions: &Omissions, fail_on: Severity) -> String {
    let findings: String = lint.findings.iter().map(finding_text).collect();
    findings + &omissions.text() + &totals(lint, omissions) + &hint(lint, fail_on)
}

fn finding_text(finding: &Finding) -> String {
    let builds = Some(&finding.builds).filter(|builds| builds.iter().any(|name| name != "."));
    let builds = builds.map(|builds| format!(", as built by {}", listed_briefly(builds)));
    let object = finding.object.as_ref().map(|title| title.clone() + &builds.unwrap_or_default());
    let lines = [
        ("   in", object),
        (" from", finding.source.clone()),
        ("  see", Some(help(finding.warning.kind))),
    ];
    let lines = lines
        .into_iter()
        .filter_map(|(label, text)| Some(format!("{label}: {}\n", printable(&text?))));
    warning_text(&finding.warning) + &lines.collect::<String>() + "\n"
}

pub(super) fn totals(lint: &Lint, omissions: &Omissions) -> String {
    let (unchecked, passed_over) = (omissions.unchecked().count(), omissions.passed_over().len());
    if lint.checked() + unchecked + passed_over == 0 {
        return "Nothing to check: there is no autoscaler, NodePool, Escalator group or PlacementRule.\n"
            .into();
    }
    let has = |severity| lint.findings.iter().filter(|it| it.warning.severity == severity).count();
    let objects = counted(lint.checked() as u64, "object");
    let mut text = match lint.findings.len() {
        _ if lint.checked() == 0 => "Nothing could be checked".to_owned(),
        0 => format!("No findings in {objects}"),
        count => format!("{} in {objects}", counted(count as u64, "finding")),
    };
    if has(Severity::Warning) < lint.findings.len() {
        let severities = [Severity::Error, Severity::Warning, Severity::Note].into_iter();
        let found = severities.filter(|severity| has(*severity) > 0);
        let parts: Vec<_> =
            found.map(|each| counted(has(each) as u64, &each.to_string())).collect();
        text += &format!(": {}", parts.join(", "));
    }
    let rest =
        [(lint.silenced(), "silenced"), (unchecked, "not checked"), (passed_over, "passed over")];
    text.extend(
        rest.iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!("; {count} {what}")),
    );
    text + ".\n"
}

fn hint(lint: &Lint, fail_on: Severity) -> String {
    match lint.findings.iter().find(|each| each.warning.severity >= fail_on) {
        Some(first) => format!(
            "To accept one, annotate its object like `dryscale.dev/ignore: {}`, or list it under `ignore` in `.dryscale.yaml`.\n",
            first.warning.id()
        ),
        None if lint.findings.is_empty() => String::new(),
        None => format!("None of them fails `--fail-on {fail_on}`.\n"),
    }
}

/// The manual's entry for a kind of warning.
pub(crate) fn explanation(kind: WarningKind) -> String {
    let [cause, example, cure] = kind.manual().map(without_links);
    let (id, severity, from) = (kind.id(), kind.severity(), kind.raised_by());
    format!(
        "{severity}[{id}], from {from}\n\nCause: {cause}\n\nExample: {example}\n\nCure: {cure}\n\n\
         To accept it for one object, annotate that with `dryscale.dev/ignore: {id}`.\n"
    )
}

/// The manual's text without its links, which lead to pages that the reader may not have.
pub(super) fn without_links(markdown: &str) -> String {
    static LINK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\[([^\[\]]+)\]\([a-z0-9.#-]+\)").expect("the pattern is valid")
    });
    LINK.replace_all(markdown, "$1").into()
}
