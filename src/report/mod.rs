//! Pure functions from what a command found to its text and its files.

pub(crate) mod audit_log;
mod decisions;
pub(crate) mod figures;
mod file;
mod file_names;
mod formats;
mod gallery;
mod incidents;
mod interactive;
mod job_spells;
pub(crate) mod overview;
pub(crate) mod page;
mod patch;
mod scalings;
pub(crate) mod subject;
pub(crate) mod summary;
mod table;
mod terminal;
mod timeline;
mod trajectories;
pub(crate) mod view;

pub(crate) use file::{File, Listing};
pub(crate) use file_names::{Stems, file_safe};
pub(crate) use formats::{as_text_cell, csv_text, pretty_json};
pub(crate) use gallery::Gallery;
pub(crate) use patch::{PatchSet, PatchView};
pub(crate) use subject::Subject;
pub(crate) use table::Table;
pub(crate) use terminal::{overview, setup_text, warning_text};

use std::io::{self, Write};

use crate::advice::Review;
use crate::analysis::Record;
use crate::base::limits;
use crate::diagnostic::{Error, Result};
use crate::plot;

pub(crate) const PAGE_FILE: &str = "report.html";
pub(crate) const MARKDOWN_FILE: &str = "report.md";
pub(crate) const SUMMARY_FILE: &str = "summary.json";
pub(crate) const TRAJECTORIES_FILE: &str = "trajectories.csv";
pub(crate) const DECISIONS_FILE: &str = "decisions.jsonl";
const SUMMARY: Listing = Listing { file: SUMMARY_FILE, key: "plots", prefixes: &["plot-"] };

/// A plot, as the pages need it.
struct Plot<'a> {
    subject: Subject<'a>,
    /// The name of the plot's files, without the extension.
    file_stem: String,
    figure: plot::Figure,
    svg: String,
}

pub(crate) type WriteData = fn(&Record, &mut dyn Write) -> io::Result<()>;

/// The files of a run that can be too large to hold in memory.
pub(crate) const DATA_FILES: [(&str, WriteData); 2] =
    [(TRAJECTORIES_FILE, trajectories::write), (DECISIONS_FILE, decisions::write)];

/// The files of a run other than [`DATA_FILES`].
pub(crate) fn files(review: &Review) -> Result<Vec<File>> {
    let record = &review.record;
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
    let summary = summary::json(review, files.iter().map(|file| file.name.as_str()).collect());
    let view = view::View::of(review, &plots, unplotted);
    files.extend([
        File::new(MARKDOWN_FILE, page::markdown(include_str!("templates/report.md"), &view)),
        File::new(PAGE_FILE, interactive::page(record, &plots, &view)),
        SUMMARY.file(summary),
    ]);
    Ok(files)
}

impl From<plot::DrawError> for Error {
    fn from(error: plot::DrawError) -> Self {
        Self::new(error.to_string(), "simulate fewer triggers or faults in one scenario")
    }
}
