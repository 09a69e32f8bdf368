//! The findings as SARIF 2.1.0, which code scanning takes.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::in_checkout;
use super::text::{explanation, without_links};
use crate::commands::lint::{Finding, Lint};
use crate::diagnostic::WarningKind;
use crate::report::pretty_json;
use crate::repository::{Omissions, Place};

const ESCAPED_IN_URI: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub(crate) fn sarif(lint: &Lint, omissions: &Omissions) -> String {
    let kinds = Vec::from_iter(BTreeSet::from_iter(lint.findings.iter().map(|it| it.warning.kind)));
    let result = |finding: &Finding| {
        let (file, line) = finding.anchor();
        json!({
            "ruleId": finding.warning.id(),
            "ruleIndex": kinds.binary_search(&finding.warning.kind).ok(),
            "level": finding.warning.severity,
            "message": message(&finding.paragraph()),
            "locations": [location(&file, Some(line))],
        })
    };
    let unchecked = omissions
        .unchecked()
        .map(|(what, _, it)| notification(&format!("Not checked: {what}"), it));
    let passed_over = omissions.passed_over().map(|place| notification("Passed over", place));
    pretty_json(&json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "dryscale",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": kinds.iter().copied().map(rule).collect::<Vec<_>>(),
            }},
            "invocations": [{
                "executionSuccessful": true,
                "toolExecutionNotifications": unchecked.chain(passed_over).collect::<Vec<_>>(),
            }],
            "results": lint.findings.iter().map(result).collect::<Vec<_>>(),
        }],
    }))
}

fn rule(kind: WarningKind) -> Value {
    json!({
        "id": kind.id(),
        "shortDescription": {"text": kind.id().replace('-', " ")},
        "fullDescription": {"text": without_links(kind.manual()[0])},
        "help": {"text": explanation(kind)},
        "defaultConfiguration": {"level": kind.severity()},
    })
}

fn notification(what: &str, place: &Place) -> Value {
    let detail = place.detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default();
    json!({
        "level": "note",
        "message": message(&format!("{what}{detail}")),
        "locations": [location(&in_checkout(&place.file), place.line)],
    })
}

/// A message with its text escaped, since square brackets would make a link, and braces an
/// argument.
fn message(text: &str) -> Value {
    let text = text.replace('{', "{{").replace('}', "}}");
    json!({"text": text.replace("](", "\\](")})
}

fn location(file: &str, line: Option<usize>) -> Value {
    let uri = utf8_percent_encode(file, ESCAPED_IN_URI).to_string();
    json!({"physicalLocation": {
        "artifactLocation": {"uri": uri},
        "region": {"startLine": line.unwrap_or(1)},
    }})
}
