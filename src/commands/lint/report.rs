//! What `dryscale lint` prints.

use serde::Serialize;

use super::{Finding, Lint};
use crate::diagnostic::{Severity, counted, printable};
use crate::report::{pretty_json, summary, warning_text};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Document<'a> {
    keda_version: String,
    checked: usize,
    silenced: usize,
    findings: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    #[serde(flatten)]
    warning: summary::Warning<'a>,
    object: Option<&'a str>,
    namespace: Option<&'a str>,
    /// The tried fix, as `--set` takes it.
    edits: Vec<String>,
    docs: String,
}

pub(crate) fn text(lint: &Lint) -> String {
    let mut text = String::new();
    for finding in &lint.findings {
        text += &warning_text(&finding.warning);
        text.extend(finding.object.iter().map(|title| format!("   in: {}\n", printable(title))));
        text += &format!("  see: {}\n\n", docs(finding));
    }
    text + &totals(lint)
}

fn totals(lint: &Lint) -> String {
    if lint.checked == 0 {
        return "Nothing to check: there is no autoscaler, Escalator group or PlacementRule.\n"
            .into();
    }
    let has =
        |severity| lint.findings.iter().filter(|each| each.warning.severity == severity).count();
    let found = match lint.findings.len() {
        0 => "No findings".to_owned(),
        count => counted(count as u64, "finding"),
    };
    let mut text = format!("{found} in {}", counted(lint.checked as u64, "object"));
    if has(Severity::Warning) < lint.findings.len() {
        let severities = [Severity::Error, Severity::Warning, Severity::Note].into_iter();
        let found = severities.filter(|severity| has(*severity) > 0);
        let parts: Vec<_> =
            found.map(|each| counted(has(each) as u64, &each.to_string())).collect();
        text += &format!(": {}", parts.join(", "));
    }
    text.extend((lint.silenced > 0).then(|| format!("; {} silenced", lint.silenced)));
    text +=
        if lint.passed() && !lint.findings.is_empty() { ". Notes do no harm.\n" } else { ".\n" };
    if let Some(first) = lint.findings.iter().find(|each| each.warning.severity > Severity::Note) {
        let id = first.warning.id();
        text += &format!("To accept one, annotate its object like `dryscale.dev/ignore: {id}`.\n");
    }
    text
}

pub(crate) fn json(lint: &Lint) -> String {
    let findings = lint.findings.iter().map(|finding| Entry {
        warning: summary::Warning::of(&finding.warning),
        object: finding.object.as_deref(),
        namespace: finding.namespace.as_deref(),
        edits: finding.edits.iter().map(ToString::to_string).collect(),
        docs: docs(finding),
    });
    let document = Document {
        keda_version: lint.keda.to_string(),
        checked: lint.checked,
        silenced: lint.silenced,
        findings: findings.collect(),
    };
    pretty_json(&document)
}

fn docs(finding: &Finding) -> String {
    format!("docs/warnings.md#{}", finding.warning.id())
}
