//! Pure functions from a finished run to the bytes of its files.

pub(crate) mod audit_log;
mod decisions;
mod figures;
mod page;
mod plot;
pub(crate) mod startups;
mod summary;
mod terminal;
pub(crate) mod timing;
mod trajectories;
mod view;

use std::collections::BTreeSet;

pub(crate) use summary::{SUMMARY_FILE, plots_listed_in};
pub(crate) use terminal::{overview, warning_text};

use crate::analysis::Record;
use crate::error::{Error, Result};
use crate::limits;
use crate::units::WorkloadId;

pub(crate) const PAGE_FILE: &str = "report.html";

/// One file of a run's output. Its name has no folder in it.
pub(crate) struct File {
    pub(crate) name: String,
    pub(crate) bytes: Vec<u8>,
}

/// A workload's plot, as the pages need it.
struct Plot {
    workload: WorkloadId,
    /// Without the extension.
    file_stem: String,
    svg: String,
}

pub(crate) fn files(record: &Record) -> Result<Vec<File>> {
    let undrawable = |error: plot::DrawError| {
        Error::new(error.to_string(), "simulate fewer triggers or faults in one scenario")
    };
    let (mut files, mut plots, mut stems) = (Vec::new(), Vec::new(), BTreeSet::new());
    for workload in most_eventful(record) {
        let figure = figures::of_workload(record, workload);
        let base = format!("plot-{}", file_safe(&record.plan.workloads[workload].name));
        let mut candidates =
            std::iter::once(base.clone()).chain((2..).map(|number| format!("{base}-{number}")));
        // Some file systems ignore case.
        let file_stem =
            candidates.find(|stem| stems.insert(stem.to_lowercase())).unwrap_or_default();
        let svg = plot::svg(&figure).map_err(undrawable)?;
        files.push(File {
            name: format!("{file_stem}.png"),
            bytes: plot::png(&figure).map_err(undrawable)?,
        });
        files.push(File { name: format!("{file_stem}.svg"), bytes: svg.clone().into_bytes() });
        plots.push(Plot { workload, file_stem, svg });
    }
    let summary = summary::json(record, files.iter().map(|file| file.name.as_str()).collect());
    let view = view::View::of(record, &plots);
    let others = [
        ("trajectories.csv", trajectories::csv(record)),
        ("decisions.jsonl", decisions::json_lines(record)),
        ("report.md", page::markdown(&view).into_bytes()),
        (PAGE_FILE, page::html(&view).into_bytes()),
        (SUMMARY_FILE, summary),
    ];
    files.extend(others.map(|(name, bytes)| File { name: name.to_owned(), bytes }));
    Ok(files)
}

/// The workloads that get a plot, in name order: those with most fallback and scaling, if not all fit.
fn most_eventful(record: &Record) -> Vec<WorkloadId> {
    let mut workloads: Vec<WorkloadId> = record.workloads.iter().map(|(id, _)| id).collect();
    workloads.sort_by_key(|id| {
        let history = &record.workloads[*id];
        std::cmp::Reverse((
            history.fallback.values().any(|on| on != 0.0),
            history.desired.points().len(),
        ))
    });
    workloads.truncate(limits::PLOTS);
    workloads.sort();
    workloads
}

/// A name as part of a file's name: it can't lead out of a folder, or hide the file.
pub(crate) fn file_safe(name: &str) -> String {
    const LONGEST: usize = 48;
    let safe = |c: char| if c.is_alphanumeric() || matches!(c, '_' | '.') { c } else { '-' };
    let name: String = name.chars().take(LONGEST).map(safe).collect();
    Some(name.trim_matches(['-', '.']))
        .filter(|name| !name.is_empty())
        .unwrap_or("unnamed")
        .to_owned()
}
