//! The text that `dryscale drill` prints, and the files that it writes.

mod json;
mod plots;
mod rows;
mod section;
mod verdict;
mod words;

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use super::comparison::MARGIN;
use super::loss::{CURED, Measure};
use super::{Findings, Side};
use crate::base::Named;
use crate::diagnostic::{Result, percent, printable, spoken};
use crate::report::{
    File, Gallery, Listing, MARKDOWN_FILE, PAGE_FILE, PatchSet, PatchView, Stems, page, view,
};
use section::{Block, Section};

const INDEX: Listing =
    Listing { file: "drill.json", key: "files", prefixes: &["drill-", "plot-", "patch"] };

#[derive(Serialize)]
struct Page<'a> {
    verdict: String,
    details: Vec<String>,
    passed: bool,
    /// Whether a fault, or the load alone, did harm.
    harmed: bool,
    sections: Vec<Section<'a>>,
    legend: Vec<String>,
    patch: Option<PatchView>,
    plots: Vec<plots::Plot>,
    warnings: Vec<view::Warning<'a>>,
    assumptions: Vec<String>,
    /// The title of each scalable, and what was assumed about it.
    subjects: Vec<(&'a str, Vec<String>)>,
}

impl<'a> Page<'a> {
    fn of(findings: &'a Findings) -> Self {
        let ((verdict, details), all) = (verdict::of(findings), findings.assessments.iter());
        let subject = |side: &'a Side| (side.suite.scalable.title.as_str(), assumptions(side));
        Self {
            verdict,
            details,
            passed: findings.passed(),
            harmed: findings.comparison.is_none() && all.clone().any(|each| each.own.is_harmed()),
            sections: all
                .clone()
                .filter_map(|it| Section::of(it, findings.comparison.is_none()))
                .collect(),
            legend: legend(findings),
            patch: patches(findings).view(),
            plots: Vec::new(),
            warnings: findings.warnings.iter().map(view::Warning::of).collect(),
            assumptions: findings.assumptions(),
            subjects: all.map(|each| subject(&each.own)).collect(),
        }
    }
}

/// The text for a terminal. `out` is the folder that gets the patch, if there is one.
pub(crate) fn terminal(findings: &Findings, out: Option<&Path>) -> String {
    let page = Page::of(findings);
    let mut paragraphs = vec![[vec![page.verdict], page.details].concat()];
    for Section { title, blocks } in page.sections {
        let mut heading = Some(title.to_owned());
        for Block { text, items, table } in blocks {
            let table = table.map(|table| table.to_string()).unwrap_or_default();
            let lines = Some(text).filter(|text| !text.is_empty()).into_iter();
            let lines = lines
                .chain(items.iter().map(|item| format!("- {item}")))
                .chain(table.lines().map(str::to_owned));
            paragraphs.push(
                heading.take().into_iter().chain(lines.map(|line| format!("  {line}"))).collect(),
            );
        }
    }
    if page.patch.is_some() {
        let hint = "Add `--out DIR` to get the patch as a file, and the command that applies it.";
        let text = out.map_or(hint.to_owned(), |folder| patches(findings).terminal(folder));
        paragraphs.push(text.lines().map(str::to_owned).collect());
    }
    paragraphs.push(page.legend);
    if !page.subjects.is_empty() {
        let mut assumed = vec!["Assumed:".to_owned()];
        assumed.extend(page.assumptions.iter().map(|sentence| format!("  {sentence}")));
        for (title, sentences) in page.subjects {
            assumed.push(format!("  {title}"));
            assumed.extend(sentences.iter().map(|sentence| format!("    {sentence}")));
        }
        paragraphs.push(assumed);
    }
    paragraphs.retain(|lines| !lines.is_empty());
    let text =
        |lines: &Vec<String>| String::from_iter(lines.iter().map(|line| printable(line) + "\n"));
    Vec::from_iter(paragraphs.iter().map(text)).join("\n")
}

/// Every drill as a scenario that runs from `folder`.
pub(crate) fn scenarios(findings: &Findings, folder: &Path) -> Result<Vec<File>> {
    let mut files = Vec::new();
    for (assessment, names) in findings.assessments.iter().zip(scenario_names(findings)) {
        let suite = &assessment.own.suite;
        for (drill, name) in names.drills.into_iter().enumerate() {
            files.push(File::new(name, suite.scenario(drill, folder)?));
        }
        let long_task = assessment.long_task.as_ref().and_then(|it| it.scenario(suite, folder));
        files.extend(long_task.map(|scenario| File::new(names.long_task, scenario)));
    }
    Ok(files)
}

pub(crate) fn files(findings: &Findings, folder: &Path) -> Result<Vec<File>> {
    let (names, mut gallery) = (scenario_names(findings), Gallery::default());
    let page = Page { plots: plots::draw(findings, &names, &mut gallery)?, ..Page::of(findings) };
    let mut files = scenarios(findings, folder)?;
    files.extend(gallery.files.into_iter().chain(patches(findings).files()));
    files.extend([
        INDEX.file(json::text(findings, &names, &files)?),
        File::new(MARKDOWN_FILE, page::markdown(include_str!("drill.md"), &page)),
        File::new(PAGE_FILE, page::html(include_str!("drill.html"), &page)),
    ]);
    Ok(files)
}

fn patches<'a>(findings: &'a Findings) -> PatchSet<'a> {
    PatchSet::new("patch", &findings.patches)
}

/// The file names of one assessment's scenarios.
struct Scenarios {
    drills: Vec<String>,
    long_task: String,
}

fn scenario_names(findings: &Findings) -> Vec<Scenarios> {
    let mut stems = Stems::default();
    let names = |Side { suite, outcomes, .. }: &Side| {
        let stem = stems.claim(&suite.scalable.name);
        let (mut targets, mut target_stems) = (BTreeMap::new(), Stems::default());
        let trials = suite.drills.iter().take(outcomes.len()).map(|drill| &drill.trial);
        let drills = Vec::from_iter(trials.map(|trial| {
            let target = targets
                .entry(&trial.target)
                .or_insert_with(|| target_stems.claim(&trial.target.to_lowercase()));
            format!("drill-{stem}-{target}-{}-{}.yaml", trial.kind, trial.moment.name())
        }));
        Scenarios { drills, long_task: format!("drill-{stem}-long-task-fall.yaml") }
    };
    findings.assessments.iter().map(|each| &each.own).map(names).collect()
}

fn assumptions(side: &Side) -> Vec<String> {
    let (cycle, mut sentences) = (&side.suite.cycle, Vec::new());
    sentences.extend(cycle.assumptions.iter().map(|(_, sentence)| sentence.clone()));
    if side.suite.baselines.len() > 1 {
        sentences.push("In a drill, the type of metric that fails is the one that decides; the others ask for half.".to_owned());
    }
    if side.suite.drills.iter().any(|drill| drill.trial.kind.is_rollout()) {
        sentences.push("A rollout has the strategy of the workload's manifest, or else the default. A release that is never ready is rolled back when a fault would end.".to_owned());
    }
    let [fault, run] = [cycle.fault_length.seconds(), cycle.end.seconds()].map(spoken);
    sentences.push(format!(
        "A fault lasts {fault}. Costs are those of {run}, in which the load rises, holds and falls."
    ));
    sentences
}

fn legend(findings: &Findings) -> Vec<String> {
    let drilled = || findings.assessments.iter().filter(|each| !each.own.outcomes.is_empty());
    let measures = [
        (
            Measure::Dropped,
            "Dropped is the share of the work that was lost while the fault lasted.",
        ),
        (
            Measure::Pending,
            "Pending is the share of the pods that had no node while the fault lasted.",
        ),
        (
            Measure::Overdue,
            "Overdue is the share of the pods that had been without a node for more than a boot and 30 seconds, while the fault lasted.",
        ),
        (
            Measure::Missing,
            "Missing is the share of a healthy run's pods or jobs that were lacking while the fault lasted.",
        ),
    ];
    let used = measures
        .into_iter()
        .filter(|(measure, _)| drilled().any(|each| each.own.suite.measure() == *measure));
    let mut sentences = Vec::from_iter(used.map(|(_, sentence)| sentence.to_owned()));
    if drilled().next().is_some() {
        sentences.push("A count after “instead of” is that of the run with no fault.".to_owned());
    }
    if drilled().any(|each| each.base.is_some()) {
        sentences.push(format!("Base and Head give that share for the base's load and faults. A ! marks a rise of more than {} that is not made up for afterwards.", percent(MARGIN)));
    } else if drilled().any(|each| each.patched.is_some() || !each.cures.offers.is_empty()) {
        sentences.push(format!(
            "Each cure was run on the same load and faults, and leaves at most {}.",
            percent(CURED)
        ));
        let has_patch = !findings.patches.is_empty();
        sentences.extend(has_patch.then(|| "The patch makes no drill worse.".to_owned()));
        let has_offers = drilled().any(|each| !each.cures.offers.is_empty());
        sentences.extend(has_offers.then(|| "A cure at a price can change the load or the faults that the next drill assumes. To check it on these ones, drill with the old manifests as `--base` and the changed ones as `--head`.".to_owned()));
    }
    sentences
}
