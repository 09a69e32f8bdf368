//! `summary.json`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::analysis::Record;

pub(crate) const SUMMARY_FILE: &str = "summary.json";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary<'a> {
    name: &'a str,
    description: &'a str,
    duration: f64,
    seed: u64,
    start: String,
    keda_version: String,
    scores: BTreeMap<String, f64>,
    expectations: [(); 0],
    warnings: Vec<Warning<'a>>,
    plots: Vec<&'a str>,
}

#[derive(Serialize)]
struct Warning<'a> {
    id: &'a str,
    message: &'a str,
    fix: &'a str,
    file: &'a str,
    line: Option<usize>,
}

pub(super) fn json(record: &Record, plots: Vec<&str>) -> Vec<u8> {
    let plan = &record.plan;
    let warnings = record.warnings.iter().map(|warning| Warning {
        id: warning.id(),
        message: warning.message(),
        fix: warning.fix(),
        file: warning.place.portable_file(),
        line: warning.place.line(),
    });
    let summary = Summary {
        name: &plan.name,
        description: &plan.description,
        duration: plan.end.seconds(),
        seed: plan.seed,
        start: plan.start.to_string(),
        keda_version: plan.controllers.keda.to_string(),
        scores: record.scores(),
        expectations: [],
        warnings: warnings.collect(),
        plots,
    };
    let mut bytes = serde_json::to_vec_pretty(&summary).expect("a summary is plain data");
    bytes.push(b'\n');
    bytes
}

/// The plot files that an earlier run's summary lists. A name that no plot could have is left out.
pub(crate) fn plots_listed_in(summary: &[u8]) -> Vec<String> {
    #[derive(Deserialize)]
    struct Listing {
        plots: Vec<String>,
    }
    let is_plot = |name: &String| {
        name.starts_with("plot-")
            && !name.contains(['/', '\\'])
            && (name.ends_with(".svg") || name.ends_with(".png"))
    };
    serde_json::from_slice(summary)
        .map_or(Vec::new(), |listing: Listing| listing.plots)
        .into_iter()
        .filter(is_plot)
        .collect()
}
