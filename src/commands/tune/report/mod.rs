//! The files and the terminal output of `dryscale tune`.

mod charts;
mod data;
mod findings;
mod tables;
mod words;

use std::path::Path;

use serde::Serialize;

use super::study::Study;
use crate::diagnostic::{Result, printable};
use crate::plot;
use crate::report::{
    File, Listing, MARKDOWN_FILE, PAGE_FILE, PatchSet, PatchView, Table, figures, overview, page,
    subject,
};

const INDEX: Listing =
    Listing { file: "tune.json", key: "files", prefixes: &["patch", "heat-map."] };

#[derive(Serialize)]
struct View<'a> {
    name: &'a str,
    setup: String,
    passed: bool,
    headline: String,
    comparison: Table,
    findings: Vec<String>,
    neighbours: Table,
    patch: Option<PatchView>,
    pictures: Vec<Picture>,
}

#[derive(Serialize)]
struct Picture {
    heading: String,
    file_stem: String,
    svg: String,
}

pub(crate) fn files(study: &Study) -> Result<Vec<File>> {
    let (mut files, mut pictures) = (Vec::new(), Vec::new());
    let mut add = |heading: &str, stem: &str, (svg, png): (String, Vec<u8>)| {
        files.extend(File::pictures(stem, &svg, png));
        pictures.push(Picture { heading: heading.to_owned(), file_stem: stem.to_owned(), svg });
    };
    for (stem, heading, chart) in charts::all(study) {
        add(heading, stem, (plot::chart_svg(&chart)?, plot::chart_png(&chart)?));
    }
    let after = study
        .recommended()
        .map_or(("The nearest miss", &study.leader), |finalist| ("After", finalist));
    for (stem, (heading, finalist)) in [("before", ("Before", &study.baseline)), ("after", after)] {
        let record = study.record(finalist)?;
        if let Some(subject) = subject::foremost(&record) {
            let mut figure = figures::of(&record, subject);
            figure.subtitle = format!("{heading}: {}", words::settings_in_words(study, finalist));
            add(heading, stem, plot::both(&figure)?);
        }
    }
    for (stem, finalist) in [("patch", study.recommended()), ("patch-best", study.best())] {
        files.extend(
            finalist.iter().flat_map(|finalist| PatchSet::new(stem, &finalist.patches).files()),
        );
    }
    let view = View {
        name: &study.plan.name,
        setup: overview::setup(&study.plan),
        passed: study.best().is_some(),
        headline: findings::headline(study),
        comparison: tables::comparison(study),
        findings: findings::all(study),
        neighbours: tables::neighbours(study),
        patch: study
            .recommended()
            .and_then(|chosen| PatchSet::new("patch", &chosen.patches).view()),
        pictures,
    };
    files.extend([
        File::new("candidates.csv", data::csv(study)),
        File::new(MARKDOWN_FILE, page::markdown(include_str!("tune.md"), &view)),
        File::new(PAGE_FILE, page::html(include_str!("tune.html"), &view)),
    ]);
    let index =
        data::json(study, &view.findings, files.iter().map(|file| file.name.as_str()).collect());
    files.push(INDEX.file(index));
    Ok(files)
}

pub(crate) fn terminal(study: &Study, folder: &Path) -> String {
    let table = tables::comparison(study).indented();
    let findings: String =
        findings::all(study).iter().map(|finding| format!("- {}\n", printable(finding))).collect();
    let headline = printable(&findings::headline(study));
    let patches = study.recommended().map_or(&[][..], |chosen| &chosen.patches);
    let apply = PatchSet::new("patch", patches).terminal(folder);
    format!("{}: {headline}\n\n{table}\n{findings}\n{apply}", printable(&study.plan.name))
}
