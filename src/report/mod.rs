//! Pure functions from what a command found to its text and its files.

pub(crate) mod audit_log;
mod checks;
pub(crate) mod comparison;
mod decisions;
pub(crate) mod drill;
pub(crate) mod explanation;
mod figures;
mod file_names;
mod formats;
mod gallery;
mod interactive;
mod job_spells;
mod leftovers;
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

pub(crate) use file_names::{Stems, file_safe};
pub(crate) use leftovers::earlier_files;
pub(crate) use terminal::{overview, warning_text};

use crate::analysis::Record;
use crate::error::{Error, Result};
use crate::limits;
use gallery::Gallery;
use subject::Subject;
use summary::SUMMARY_FILE;

pub(crate) const PAGE_FILE: &str = "report.html";
const MARKDOWN_FILE: &str = "report.md";
const TRAJECTORIES_FILE: &str = "trajectories.csv";
const DECISIONS_FILE: &str = "decisions.jsonl";

/// One file of a command's output. Its name has no folder in it.
pub(crate) struct File {
    pub(crate) name: String,
    pub(crate) bytes: Vec<u8>,
}

impl File {
    fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), bytes: bytes.into() }
    }

    /// One picture in both formats.
    fn pictures(stem: &str, svg: &str, png: Vec<u8>) -> [Self; 2] {
        [Self::new(format!("{stem}.png"), png), Self::new(format!("{stem}.svg"), svg)]
    }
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
    [(TRAJECTORIES_FILE, trajectories::write), (DECISIONS_FILE, decisions::write)];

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
    files.extend([
        File::new(MARKDOWN_FILE, page::markdown(include_str!("templates/report.md"), &view)),
        File::new(PAGE_FILE, interactive::page(record, &plots, &view)),
        File::new(SUMMARY_FILE, summary),
    ]);
    Ok(files)
}

impl From<plot::DrawError> for Error {
    fn from(error: plot::DrawError) -> Self {
        Self::new(error.to_string(), "simulate fewer triggers or faults in one scenario")
    }
}
