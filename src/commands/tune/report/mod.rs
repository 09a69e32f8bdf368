//! The files and the terminal output of `dryscale tune`.

mod charts;
mod checks;
mod data;
mod findings;
mod headline;
mod pictures;
mod tables;
mod words;

use std::path::Path;

use serde::Serialize;

use super::study::Study;
use crate::batch::Workers;
use crate::diagnostic::{Result, printable};
use crate::report::{
    File, Listing, MARKDOWN_FILE, PAGE_FILE, PatchSet, PatchView, Table, overview, page, view,
};
use pictures::Picture;

const INDEX: Listing =
    Listing { file: "tune.json", key: "files", prefixes: &["patch", "heat-map."] };

#[derive(Serialize)]
struct View<'a> {
    name: &'a str,
    setup: String,
    passed: bool,
    /// The headline's first sentence, and the rest of it.
    verdict: &'a str,
    effect: &'a str,
    comparison: Table,
    /// The heading of the checks, which names the setting that they are of.
    checked: &'static str,
    checks: Vec<String>,
    findings: Vec<String>,
    warnings: Vec<view::Warning<'a>>,
    /// The name of the setting that the neighbours lie around.
    leader: &'static str,
    neighbours: Table,
    patch: Option<PatchView>,
    pictures: Vec<Picture>,
}

pub(crate) fn files(study: &Study, workers: &Workers) -> Result<Vec<File>> {
    let (mut files, mut pictures) = (Vec::new(), Vec::new());
    for (picture, png) in pictures::all(study, workers)? {
        files.extend(File::pictures(&picture.file_stem, &picture.svg, png));
        pictures.push(picture);
    }
    for (stem, finalist) in [("patch", study.recommended()), ("patch-best", study.best())] {
        files.extend(
            finalist.iter().flat_map(|finalist| PatchSet::new(stem, &finalist.patches).files()),
        );
    }
    let headline = headline::of(study);
    let (verdict, effect) =
        headline.split_at(headline.find(". ").map_or(headline.len(), |at| at + 1));
    let view = View {
        name: &study.plan.name,
        setup: overview::setup(&study.plan),
        passed: study.recommended().is_some(),
        verdict,
        effect,
        comparison: tables::comparison(study),
        checked: checks::heading(study),
        checks: checks::all(study),
        findings: findings::all(study),
        warnings: study.warnings.iter().map(view::Warning::of).collect(),
        leader: if study.best().is_some() { "best" } else { "nearest miss" },
        neighbours: tables::neighbours(study),
        patch: offered(study).and_then(|patches| patches.view()),
        pictures,
    };
    files.extend([
        File::new("candidates.csv", data::csv(study)),
        File::new(MARKDOWN_FILE, page::markdown(include_str!("tune.md"), &view)),
        File::new(PAGE_FILE, page::html(include_str!("tune.html"), &view)),
    ]);
    let names = files.iter().map(|file| file.name.as_str()).collect();
    let index = data::json(study, &headline, &[&view.checks[..], &view.findings].concat(), names);
    files.push(INDEX.file(index));
    Ok(files)
}

/// The text for a terminal, once the files are in `folder`.
pub(crate) fn terminal(study: &Study, folder: &Path) -> String {
    let bullets = |sentences: Vec<String>| -> String {
        sentences.iter().map(|sentence| format!("- {}\n", printable(sentence))).collect()
    };
    let checks = bullets(checks::all(study));
    let paragraphs = [
        printable(&format!("{}: {}", study.plan.name, headline::of(study))) + "\n",
        tables::comparison(study).indented(),
        if checks.is_empty() { checks } else { format!("{}:\n{checks}", checks::heading(study)) },
        offered(study).map_or(String::new(), |patches| patches.terminal(folder)),
        format!("Notes:\n{}", bullets(findings::all(study))),
    ];
    Vec::from_iter(paragraphs.into_iter().filter(|text| !text.is_empty())).join("\n")
}

/// The patches that the user is told to apply.
fn offered(study: &Study) -> Option<PatchSet<'_>> {
    let patches = PatchSet::new("patch", &study.recommended()?.patches);
    Some(patches).filter(|patches| patches.changes_anything() && !headline::keeps_today(study))
}
