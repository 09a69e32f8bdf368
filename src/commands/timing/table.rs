//! An audit log's scalings as a table, CSV or JSON.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::Serialize;

use strum::VariantArray;

use crate::analysis::Percentiles;
use crate::base::{Named, Span};
use crate::control::WorkloadKind;
use crate::control::timing::Outcome;
use crate::diagnostic::{abridged, counted, printable};
use crate::report::{Table, as_text_cell, csv_text, pretty_json};
use crate::telemetry::audit::Entry;

const COLUMNS: [&str; 8] =
    ["began", "resource", "namespace", "name", "from", "to", "outcome", "seconds"];

#[derive(Serialize)]
struct Row<'a> {
    began: String,
    resource: &'static str,
    namespace: &'a str,
    name: &'a str,
    from: u32,
    to: u32,
    outcome: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    seconds: Option<f64>,
}

impl<'a> Row<'a> {
    fn of(Entry { workload, scaling, .. }: &'a Entry) -> Self {
        Self {
            began: format!("{:.3}", scaling.began.on_wall_clock(Timestamp::UNIX_EPOCH)),
            resource: workload.kind.resource(),
            namespace: &workload.namespace,
            name: &workload.name,
            from: scaling.from,
            to: scaling.to,
            outcome: scaling.outcome.name(),
            seconds: scaling.outcome.took().map(Span::seconds),
        }
    }

    /// The cells in the order of [`COLUMNS`], with the log's own text made safe by `escape`.
    fn cells(self, escape: fn(&str) -> String) -> [String; 8] {
        [
            self.began,
            self.resource.to_owned(),
            escape(self.namespace),
            escape(self.name),
            self.from.to_string(),
            self.to.to_string(),
            self.outcome.to_owned(),
            self.seconds.map_or(String::new(), |seconds| format!("{seconds:.3}")),
        ]
    }
}

pub(crate) fn json(entries: &[Entry]) -> String {
    let rows: Vec<Row> = entries.iter().map(Row::of).collect();
    pretty_json(&rows)
}

pub(crate) fn csv(entries: &[Entry]) -> String {
    let rows =
        entries.iter().map(|entry| Row::of(entry).cells(|text| as_text_cell(printable(text))));
    csv_text([COLUMNS.map(str::to_owned)].into_iter().chain(rows).map(Vec::from))
}

pub(crate) fn table(entries: &[Entry]) -> String {
    if entries.is_empty() {
        return "The log has no scalings.\n".to_owned();
    }
    let rows = entries.iter().map(|entry| Row::of(entry).cells(|text| abridged(&printable(text))));
    let scalings = Table::new(COLUMNS, &["from", "to", "seconds"], rows);
    format!("{scalings}\n{}\n{}", totals(entries), percentiles(entries))
}

fn totals(entries: &[Entry]) -> String {
    let count = |outcome| entries.iter().filter(|entry| entry.scaling.outcome == outcome).count();
    let (superseded, unfinished) = (count(Outcome::Superseded), count(Outcome::Unfinished));
    let workloads: BTreeSet<_> = entries.iter().map(|entry| &entry.workload).collect();
    format!(
        "{} of {}: {} completed, {superseded} superseded, {unfinished} unfinished.",
        counted(entries.len() as u64, "scaling"),
        counted(workloads.len() as u64, "workload"),
        entries.len() - superseded - unfinished,
    )
}

/// A scaling's direction. One that superseded another is counted apart, since its goal can fall
/// while its pods still grow.
fn direction(entry: &Entry) -> &'static str {
    match (entry.took_over, entry.scaling.to > entry.scaling.from) {
        (true, _) => "redirected",
        (false, true) => "up",
        (false, false) => "down",
    }
}

/// Percentiles by kind and direction, since quick scale-downs and Jobs would hide slow scale-ups.
fn percentiles(entries: &[Entry]) -> String {
    const HEADINGS: [&str; 7] = ["resource", "direction", "completed", "p50", "p95", "p99", "max"];
    let row = |kind: WorkloadKind, way: &str| {
        let alike =
            entries.iter().filter(|entry| entry.workload.kind == kind && direction(entry) == way);
        let spans = Percentiles::of(alike.filter_map(|entry| entry.scaling.outcome.took()))?;
        let [p50, p95, p99, max] =
            [50, 95, 99, 100].map(|percent| format!("{:.3}s", spans.at(percent).seconds()));
        let count = spans.count().to_string();
        Some([kind.resource().to_owned(), way.to_owned(), count, p50, p95, p99, max])
    };
    let mut rows = Vec::new();
    for &kind in WorkloadKind::VARIANTS {
        rows.extend(["up", "down", "redirected"].into_iter().filter_map(|way| row(kind, way)));
    }
    if rows.is_empty() {
        return String::new();
    }
    format!("\n{}", Table::new(HEADINGS, &HEADINGS[2..], rows))
}
