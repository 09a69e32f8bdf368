//! All that an import writes and prints.

mod figure;
mod section;

use std::path::Path;

use serde::Serialize;

use super::backtest::with_files;
pub(crate) use super::draft::SCENARIO_FILE;
use super::draft::Scenario;
use super::{Caution, Imported, Remarks};
use crate::base::limits;
use crate::diagnostic::{Result, printable, run_command, shell_path};
use crate::report::{File, Gallery, Listing, Stems, Table, page, pretty_json};
use section::{Row, Section};

pub(crate) const PAGE_FILE: &str = "import.html";
/// The names of the files, with a shell's wildcards.
pub(crate) const FILES: &[&str] = &[
    SCENARIO_FILE,
    "import.json",
    "import.md",
    PAGE_FILE,
    "trace-*.csv",
    "replicas-*.csv",
    "plot-import-*",
];
const INDEX: Listing = Listing {
    file: "import.json",
    key: "files",
    prefixes: &["trace-", "replicas-", "plot-import-"],
};

pub(crate) struct Report {
    pub(crate) files: Vec<File>,
    /// The findings, for a terminal.
    pub(crate) text: String,
    /// The commands to run next, for a terminal.
    pub(crate) next: String,
}

/// The contents of `import.json`. Its keys are not those of a scenario, or `dryscale test` would
/// take it for one.
#[derive(Serialize)]
struct Document<'a> {
    name: &'a str,
    from: String,
    to: String,
    versions: Vec<Row>,
    imported: &'a [Section<'a>],
    warnings: &'a [Caution],
    skipped: &'a [LeftOut<'a>],
    files: Vec<&'a str>,
}

#[derive(Serialize)]
struct Page<'a> {
    name: &'a str,
    period: String,
    workloads: Vec<Part<'a>>,
    warnings: &'a [Caution],
    skipped: &'a [LeftOut<'a>],
    next: Vec<Step>,
}

/// One workload's part of the page.
#[derive(Serialize)]
struct Part<'a> {
    name: &'a str,
    follows: bool,
    headline: String,
    notes: Vec<String>,
    table: Table,
    /// The stem of the plot's files, and its SVG.
    plot: Option<(String, String)>,
}

/// A workload that is left out.
#[derive(Serialize)]
struct LeftOut<'a> {
    object: &'a str,
    message: &'a str,
    fix: &'a str,
}

#[derive(Serialize)]
struct Step {
    purpose: &'static str,
    command: String,
}

impl Report {
    pub(super) fn of(
        scenario: &Scenario,
        imported: &[Imported],
        traces: Vec<File>,
        remarks: &Remarks,
        folder: &Path,
    ) -> Result<Self> {
        let grid = scenario.grid;
        let workloads = Vec::from_iter(imported.iter().map(|it| (it.target, &it.draft)));
        let objective = Vec::from_iter(
            imported.iter().filter_map(|it| it.backtest.expectation().map(str::to_owned)),
        );
        let mut files = traces;
        if imported.len() > 1 {
            // Each workload has run only alone, so this checks that the whole scenario loads.
            with_files(
                &files,
                |place| scenario.yaml(&workloads, &[], place),
                |documents| documents?.compile().map(drop),
            )?;
        }
        let (mut gallery, mut stems) = (Gallery::default(), Stems::default());
        let (mut sections, mut parts) = (Vec::new(), Vec::new());
        for (index, each) in imported.iter().enumerate() {
            let name = &each.target.scalable.name;
            let replicas = each.counts.as_ref().map(|counts| {
                let columns = Vec::from_iter(
                    [("desired", &counts.desired)]
                        .into_iter()
                        .chain(counts.ready.as_ref().map(|it| ("ready", it))),
                );
                File::new(format!("replicas-{}.csv", stems.claim(name)), scenario.csv(&columns))
            });
            let section = Section::of(each, replicas.as_ref().map(|it| it.name.clone()), grid);
            let plot = (index < limits::PLOTS)
                .then(|| gallery.add(&format!("import-{name}"), &figure::of(each)))
                .transpose()?;
            let (follows, headline) = section::headline(each);
            parts.push(Part {
                name,
                follows,
                headline,
                notes: section::notes(each, grid),
                table: section.table(true),
                plot,
            });
            sections.push(section);
            files.extend(replicas);
        }
        files.extend(gallery.files);
        let skipped = Vec::from_iter(remarks.skipped.iter().map(|it| LeftOut {
            object: &it.title,
            message: it.error.problem(),
            fix: it.error.fix(),
        }));
        let [from, to] = [0, grid.points].map(|row| grid.date(row));
        let page = Page {
            name: scenario.name,
            period: format!("{from} to {to} UTC"),
            workloads: parts,
            warnings: &remarks.cautions,
            skipped: &skipped,
            next: next_steps(&folder.join(SCENARIO_FILE), imported),
        };
        // The scenario is not listed, since a listed file may be replaced, and users edit this one.
        let index = pretty_json(&Document {
            name: scenario.name,
            from: grid.start.to_string(),
            to: grid.instant(grid.points).to_string(),
            versions: Row::all([&scenario.controllers()]),
            imported: &sections,
            warnings: &remarks.cautions,
            skipped: &skipped,
            files: files.iter().map(|it| it.name.as_str()).collect(),
        });
        files.extend([
            File::new(SCENARIO_FILE, scenario.yaml(&workloads, &objective, folder)),
            INDEX.file(index),
            File::new("import.md", page::markdown(include_str!("import.md"), &page)),
            File::new(PAGE_FILE, page::html(include_str!("import.html"), &page)),
        ]);
        let step = |Step { purpose, command }: &Step| {
            format!("  {purpose}:\n    {}\n", printable(command))
        };
        Ok(Self {
            files,
            text: terminal(&page, &sections),
            next: format!("Next:\n{}", page.next.iter().map(step).collect::<String>()),
        })
    }
}

fn next_steps(scenario: &Path, imported: &[Imported]) -> Vec<Step> {
    let step = |purpose, command| Step { purpose, command };
    let mut steps =
        vec![step("See what users met, why, and the fixes that were tried", run_command(scenario))];
    if imported.iter().any(|it| it.backtest.expectation().is_some()) {
        let file = shell_path(scenario);
        steps.push(step(
            "Uncomment the scenario's last line, and find the cheapest safe settings",
            format!("dryscale tune {file}"),
        ));
        steps.push(step("Add an expectation that the incident breaks, such as a limit on `droppedShare`, and keep it as a regression test", format!("dryscale test {file}")));
    }
    steps
}

fn terminal(page: &Page, sections: &[Section]) -> String {
    let mut text = format!("Imported {}.\n\n", page.period);
    for (Part { name, headline, notes, .. }, section) in page.workloads.iter().zip(sections) {
        text += &format!(
            "{}\n\n{}\n",
            printable(&format!("{name}: {headline}")),
            section.table(false).indented()
        );
        text.extend(notes.iter().map(|note| format!("  {}\n", printable(note))));
        text.push('\n');
    }
    text
}
