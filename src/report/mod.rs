//! Pure functions from a finished run to the bytes of its files.

pub(crate) mod audit_log;
mod checks;
pub(crate) mod comparison;
mod decisions;
pub(crate) mod drill;
pub(crate) mod explanation;
mod figures;
mod gallery;
mod interactive;
mod job_spells;
pub(crate) mod lint;
mod overview;
mod page;
mod plot;
mod scalings;
pub(crate) mod search;
pub(crate) mod startups;
mod subject;
pub(crate) mod suite;
mod summary;
mod table;
mod terminal;
mod timeline;
pub(crate) mod timing;
mod trajectories;
pub(crate) mod tuning;
mod view;

use std::io::{self, Write};

pub(crate) use gallery::Stems;
pub(crate) use terminal::{overview, warning_text};

use crate::analysis::Record;
use crate::error::{Error, Result};
use crate::limits;
use gallery::Gallery;
use subject::Subject;
use summary::SUMMARY_FILE;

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
    figure: plot::Figure,
    svg: String,
}

pub(crate) type WriteData = fn(&Record, &mut dyn Write) -> io::Result<()>;

/// The files of a run that can be too large to hold in memory.
pub(crate) const DATA_FILES: [(&str, WriteData); 2] =
    [("trajectories.csv", trajectories::write), ("decisions.jsonl", decisions::write)];

/// All the other files of a run.
pub(crate) fn files(record: &Record) -> Result<Vec<File>> {
    let (mut gallery, mut plots) = (Gallery::default(), Vec::new());
    let (subjects, unplotted) = subject::most_eventful(record);
    let room = limits::PAGE_PLOT_BYTES / subjects.len().max(1);
    for subject in subjects {
        let figure = figures::of(record, subject);
        let (file_stem, svg) = gallery.add(subject.name, &figure)?;
        let svg = if svg.len() > room { plot::svg_within(&figure, room)? } else { svg };
        plots.push(Plot { subject, file_stem, figure, svg });
    }
    let mut files = gallery.files;
    let summary = summary::json(record, files.iter().map(|file| file.name.as_str()).collect());
    let view = view::View::of(record, &plots, unplotted);
    let others = [
        ("report.md", page::markdown(include_str!("templates/report.md"), &view).into_bytes()),
        (PAGE_FILE, interactive::page(record, &plots, &view).into_bytes()),
        (SUMMARY_FILE, summary),
    ];
    files.extend(others.map(|(name, bytes)| File { name: name.to_owned(), bytes }));
    Ok(files)
}

/// What the last command of the same kind left in a folder, as its index file there lists it.
pub(crate) fn earlier_files(new: &[File], read: impl Fn(&str) -> Option<Vec<u8>>) -> Vec<String> {
    /// The index, its key for the list, and how the names that may be removed start.
    const INDEXES: [(&str, &str, &[&str]); 5] = [
        (
            search::INDEX_FILE,
            "files",
            &[
                "counterexample",
                "plot-",
                "report.",
                SUMMARY_FILE,
                "trajectories.csv",
                "decisions.jsonl",
            ],
        ),
        (drill::INDEX_FILE, "files", &["drill-", "plot-"]),
        ("compare.json", "plots", &["plot-"]),
        (SUMMARY_FILE, "plots", &["plot-"]),
        (tuning::INDEX_FILE, "files", &["patch", "heat-map."]),
    ];
    let listed = |(index, key, starts): (&str, &str, &'static [&str])| {
        let index: serde_json::Value = serde_json::from_slice(&read(index)?).ok()?;
        let is_ours = |name: &&str| {
            starts.iter().any(|start| name.starts_with(start)) && !name.contains(['/', '\\'])
        };
        Some(
            index[key]
                .as_array()?
                .iter()
                .filter_map(serde_json::Value::as_str)
                .filter(is_ours)
                .map(str::to_owned)
                .collect::<Vec<_>>(),
        )
    };
    INDEXES
        .into_iter()
        .filter(|(index, ..)| new.iter().any(|file| file.name == *index))
        .filter_map(listed)
        .flatten()
        .collect()
}

impl From<plot::DrawError> for Error {
    fn from(error: plot::DrawError) -> Self {
        Self::new(error.to_string(), "simulate fewer triggers or faults in one scenario")
    }
}

/// A name as part of a file's name: it can't lead out of a folder, or hide the file.
pub(crate) fn file_safe(name: &str) -> String {
    /// In bytes, which is how file systems count.
    const LONGEST: usize = 48;
    let safe = |c: char| if c.is_alphanumeric() || matches!(c, '_' | '.') { c } else { '-' };
    let name: String = name[..name.floor_char_boundary(LONGEST)].chars().map(safe).collect();
    Some(name.trim_matches(['-', '.']))
        .filter(|name| !name.is_empty())
        .unwrap_or("unnamed")
        .to_owned()
}
