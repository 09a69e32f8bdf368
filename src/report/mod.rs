//! Pure functions from a finished run to the bytes of its files.

pub(crate) mod audit_log;
mod decisions;
mod figures;
mod job_spells;
mod overview;
mod page;
mod plot;
mod scalings;
pub(crate) mod startups;
mod subject;
mod summary;
mod table;
mod terminal;
mod timeline;
pub(crate) mod timing;
mod trajectories;
mod view;

use std::collections::BTreeSet;

pub(crate) use summary::{SUMMARY_FILE, plots_listed_in};
pub(crate) use terminal::{overview, warning_text};

use crate::analysis::Record;
use crate::error::{Error, Result};
use subject::Subject;

pub(crate) const PAGE_FILE: &str = "report.html";

/// One file of a run's output. Its name has no folder in it.
pub(crate) struct File {
    pub(crate) name: String,
    pub(crate) bytes: Vec<u8>,
}

/// A plot, as the pages need it.
struct Plot<'a> {
    subject: Subject<'a>,
    /// Without the extension.
    file_stem: String,
    svg: String,
}

pub(crate) fn files(record: &Record) -> Result<Vec<File>> {
    let undrawable = |error: plot::DrawError| {
        Error::new(error.to_string(), "simulate fewer triggers or faults in one scenario")
    };
    let (mut files, mut plots, mut stems) = (Vec::new(), Vec::new(), BTreeSet::new());
    let (subjects, unplotted) = subject::most_eventful(record);
    for subject in subjects {
        let figure = figures::of(record, subject);
        let base = format!("plot-{}", file_safe(subject.name));
        let mut candidates =
            std::iter::once(base.clone()).chain((2..).map(|number| format!("{base}-{number}")));
        // Some file systems ignore case.
        let file_stem =
            candidates.find(|stem| stems.insert(stem.to_lowercase())).unwrap_or_default();
        let (svg, png) = plot::both(&figure).map_err(undrawable)?;
        files.push(File { name: format!("{file_stem}.png"), bytes: png });
        files.push(File { name: format!("{file_stem}.svg"), bytes: svg.clone().into_bytes() });
        plots.push(Plot { subject, file_stem, svg });
    }
    let summary = summary::json(record, files.iter().map(|file| file.name.as_str()).collect());
    let view = view::View::of(record, &plots, unplotted);
    let others = [
        ("trajectories.csv", trajectories::csv(record)),
        ("decisions.jsonl", decisions::json_lines(record)),
        ("report.md", page::markdown(include_str!("templates/report.md"), &view).into_bytes()),
        (PAGE_FILE, page::html(include_str!("templates/report.html"), &view).into_bytes()),
        (SUMMARY_FILE, summary),
    ];
    files.extend(others.map(|(name, bytes)| File { name: name.to_owned(), bytes }));
    Ok(files)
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
