//! The output of `dryscale compare`, for two versions or for a run and a recording.

mod figures;
mod json;
mod recording;
mod scores;
mod settings;
mod units;
mod versions;

use serde::Serialize;

pub(crate) use recording::against_recording;
pub(crate) use versions::{Labels, of_versions};

use crate::batch::Failure;
use crate::diagnostic::{Result, printable};
use crate::plot::Figure;
use crate::report::{File, Gallery, Listing, Table, page, view};

pub(crate) const PAGE_FILE: &str = "compare.html";
const ABSENT: &str = "absent";
const INDEX: Listing = Listing { file: "compare.json", key: "plots", prefixes: &["plot-"] };

/// The result of either kind of comparison, before it is marked up.
#[derive(Serialize)]
pub(crate) struct Findings<'a> {
    name: &'a str,
    setup: String,
    /// The flags that set values, each as a shell would take it.
    flags: &'a [String],
    verdict: String,
    pub(crate) passed: bool,
    tables: Vec<Table>,
    failures: Vec<Failure<'a>>,
    notes: Vec<String>,
    #[serde(skip)]
    pub(crate) warnings: &'a [crate::diagnostic::Warning],
    /// The figures, each with the name of what it shows.
    #[serde(skip)]
    figures: Vec<(&'a str, Figure)>,
    #[serde(skip)]
    data: json::Data<'a>,
}

#[derive(Serialize)]
struct Page<'a> {
    #[serde(flatten)]
    findings: &'a Findings<'a>,
    warnings: Vec<view::Warning<'a>>,
    plots: Vec<Plot<'a>>,
}

#[derive(Serialize)]
struct Plot<'a> {
    name: &'a str,
    svg: String,
}

impl Findings<'_> {
    pub(crate) fn terminal(&self) -> String {
        let tables =
            self.tables.iter().map(|table| table.to_string().lines().map(str::to_owned).collect());
        let mut setup = vec![format!("{}.", self.setup)];
        setup.extend((!self.flags.is_empty()).then(|| format!("With {}", self.flags.join(" "))));
        let failures = self.failures.iter().map(Failure::lines);
        let blocks = tables.chain(failures).chain([self.notes.clone(), setup]);
        let mut text = printable(&format!("{}: {}.", self.name, self.verdict)) + "\n";
        for block in blocks.filter(|block: &Vec<String>| !block.is_empty()) {
            text.push('\n');
            text.extend(block.iter().map(|line| format!("  {}\n", printable(line))));
        }
        text
    }

    /// The files to write. Their names differ from a run's, so both may share a folder.
    pub(crate) fn files(&self) -> Result<Vec<File>> {
        let (mut gallery, mut plots) = (Gallery::default(), Vec::new());
        for (name, figure) in &self.figures {
            plots.push(Plot { name, svg: gallery.add(&format!("compare-{name}"), figure)?.1 });
        }
        let warnings = self.warnings.iter().map(view::Warning::of).collect();
        let page = Page { findings: self, warnings, plots };
        let index = json::text(self, &gallery.files);
        gallery.files.extend([
            INDEX.file(index),
            File::new("compare.md", page::markdown(include_str!("compare.md"), &page)),
            File::new(PAGE_FILE, page::html(include_str!("compare.html"), &page)),
        ]);
        Ok(gallery.files)
    }
}
