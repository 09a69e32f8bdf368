//! The text that `dryscale drill` prints, and the files that it writes.

mod json;
mod rows;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Serialize;

use super::{Drill, DrillSuite, Findings};
use crate::analysis::{Record, Series};
use crate::base::Named;
use crate::diagnostic::{Result, Warning, counted, printable};
use crate::plot::{Figure, LineRole};
use crate::report::{
    File, Gallery, Listing, MARKDOWN_FILE, PAGE_FILE, Stems, Table, figures, page, subject, view,
};
use crate::scaffold::Skipped;

const INDEX: Listing = Listing { file: "drill.json", key: "files", prefixes: &["drill-", "plot-"] };
/// The most drills that are plotted, since drawing takes far longer than drilling.
const PLOTS: usize = 4;

#[derive(Serialize)]
struct Page<'a> {
    verdict: String,
    passed: bool,
    legend: String,
    assumptions: &'a [String],
    subjects: Vec<Section<'a>>,
    cures: Vec<view::Warning<'a>>,
    warnings: Vec<view::Warning<'a>>,
    skipped: Vec<String>,
    plots: Vec<Plot>,
}

#[derive(Serialize)]
struct Section<'a> {
    title: &'a str,
    assumptions: Vec<String>,
    table: Table,
}

impl<'a> Section<'a> {
    fn of(suite: &'a DrillSuite) -> Self {
        let table = rows::table(rows::of(suite));
        Self { title: &suite.scalable.title, assumptions: assumptions(suite), table }
    }
}

#[derive(Serialize)]
struct Plot {
    heading: String,
    scenario: String,
    file_stem: String,
    svg: String,
}

pub(crate) fn terminal(findings: &Findings) -> String {
    if findings.suites.is_empty() {
        return verdict(findings) + "\n";
    }
    let mut lines = vec!["Assumed:".to_owned()];
    lines.extend(findings.assumptions.iter().map(|sentence| format!("  {sentence}")));
    for suite in &findings.suites {
        lines.push(format!("  {}", suite.scalable.title));
        lines.extend(assumptions(suite).iter().map(|sentence| format!("    {sentence}")));
    }

    let blocks: Vec<_> = findings.suites.iter().map(rows::of).collect();
    let table = rows::table(blocks.iter().flatten().cloned()).to_string();
    let mut table = table.lines().map(|line| format!("  {line}"));
    lines.push(String::new());
    lines.extend(table.next());
    for (suite, block) in findings.suites.iter().zip(&blocks) {
        lines.push(suite.scalable.title.clone());
        lines.extend(table.by_ref().take(block.len()));
    }
    lines.push(String::new());
    lines.extend(rows::LEGEND.map(str::to_owned));

    for (change, warning) in cures(findings) {
        lines.extend([String::new(), format!("* {change} [{}]", warning.id())]);
        lines.push(format!("  {}", warning.message()));
        lines.push(format!("  --> {}", warning.location));
        lines.push(format!("  fix: {}", warning.fix()));
    }
    lines.extend([String::new(), verdict(findings)]);
    lines.iter().map(|line| printable(line) + "\n").collect()
}

/// Every drill, in the order of [`Findings::drills`], as a scenario that runs from `folder`.
pub(crate) fn scenarios(findings: &Findings, folder: &Path) -> Vec<File> {
    let (mut stems, mut files) = (Stems::default(), Vec::new());
    for suite in &findings.suites {
        let stem = stems.claim(&suite.scalable.name);
        let (mut targets, mut target_stems) = (BTreeMap::new(), Stems::default());
        for drill @ Drill { trial, .. } in &suite.drills {
            let target = targets
                .entry(&trial.target)
                .or_insert_with(|| target_stems.claim(&trial.target.to_lowercase()));
            let fault = format!("{target}-{}", trial.kind);
            let name = format!("drill-{stem}-{fault}-{}.yaml", trial.moment.name());
            files.push(File::new(name, findings.scenario(suite, drill, folder)));
        }
    }
    files
}

pub(crate) fn files(findings: &Findings, folder: &Path) -> Result<Vec<File>> {
    let mut files = scenarios(findings, folder);
    let (mut gallery, mut plots) = (Gallery::default(), Vec::new());
    for (index, suite, drill) in worst(findings) {
        let (record, scenario) = (findings.replay(suite, drill)?, files[index].name.clone());
        let Some(subject) = subject::foremost(&record) else { continue };
        let mut figure = figure(&record, subject, suite.healthy(drill));
        (figure.title, figure.subtitle) = (suite.scalable.title.clone(), drill.trial.to_string());
        let (file_stem, svg) = gallery.add(&format!("drill-{}", plots.len() + 1), &figure)?;
        let heading = format!("{}: {}", suite.scalable.title, drill.trial);
        plots.push(Plot { heading, scenario, file_stem, svg });
    }
    let index = json::text(findings, &files, &gallery.files);
    let skipped = |Skipped { title, error }: &Skipped| format!("{title}: {}.", error.problem());
    let page = Page {
        verdict: verdict(findings),
        passed: findings.passed(),
        legend: rows::LEGEND.join(" "),
        assumptions: &findings.assumptions,
        subjects: findings.suites.iter().map(Section::of).collect(),
        cures: cures(findings).map(|(_, warning)| view::Warning::of(warning)).collect(),
        warnings: findings.warnings.iter().map(view::Warning::of).collect(),
        skipped: findings.skipped.iter().map(skipped).collect(),
        plots,
    };
    files.extend(gallery.files);
    files.extend([
        INDEX.file(index),
        File::new(MARKDOWN_FILE, page::markdown(include_str!("drill.md"), &page)),
        File::new(PAGE_FILE, page::html(include_str!("drill.html"), &page)),
    ]);
    Ok(files)
}

fn assumptions(suite: &DrillSuite) -> Vec<String> {
    let lengths =
        suite.drills.iter().map(|drill| drill.trial.during.end - drill.trial.during.start);
    let length = lengths.max().map(|length| format!("A fault lasts {length}."));
    suite.assumptions.iter().cloned().chain(length).collect()
}

fn verdict(findings: &Findings) -> String {
    let count =
        |counts: fn(&Drill) -> bool| findings.drills().filter(|(_, drill)| counts(drill)).count();
    let (all, curable) = (counted(count(|_| true) as u64, "drill"), count(Drill::is_curable));
    let short = count(|drill| drill.impact.is_short());
    let mut verdict = match (curable, short) {
        _ if findings.suites.is_empty() && findings.skipped.is_empty() => {
            "Nothing to drill: these manifests hold no ScaledObject, ScaledJob, HPA, Escalator configuration or PlacementRule.".to_owned()
        }
        _ if findings.suites.is_empty() => "Nothing was drilled.".to_owned(),
        (0, 0) => format!("Of {all}, none left a workload short of pods."),
        (0, _) => format!("Of {all}, {short} left a workload short of pods, but no setting would cure that."),
        _ => format!("Of {all}, {curable} did harm that a setting would cure."),
    };
    if !findings.skipped.is_empty() {
        let objects = counted(findings.skipped.len() as u64, "object");
        verdict += &format!(" {objects} could not be simulated.");
    }
    verdict
}

/// Each cure once for each scalable, with the warning of the first drill that called for it.
fn cures<'a>(findings: &'a Findings) -> impl Iterator<Item = (&'static str, &'a Warning)> {
    let mut given = BTreeSet::new();
    findings.drills().filter_map(move |(suite, drill)| {
        let advice = drill.advice.as_ref().filter(|advice| advice.is_cure)?;
        let warning = advice.warning.as_ref()?;
        given.insert((&suite.scalable.title, advice.change)).then_some((advice.change, warning))
    })
}

/// The drills to plot, each with its position among all. No two share a scalable and a fix.
fn worst<'a, 's>(findings: &'a Findings<'s>) -> Vec<(usize, &'a DrillSuite<'s>, &'a Drill)> {
    let all = findings.drills().enumerate().map(|(index, (suite, drill))| (index, suite, drill));
    let mut harmful: Vec<_> = all.filter(|(.., drill)| !drill.impact.is_harmless()).collect();
    harmful.sort_by(|(.., a), (.., b)| {
        b.is_curable().cmp(&a.is_curable()).then(b.impact.shortfall.total_cmp(&a.impact.shortfall))
    });
    let mut seen = BTreeSet::new();
    harmful.retain(|(_, suite, drill)| {
        seen.insert((&suite.scalable.title, drill.advice.as_ref().map(|advice| advice.change)))
    });
    harmful.truncate(PLOTS);
    harmful
}

/// The figure of a run with a fault, drawn over the count of the run without it.
fn figure(record: &Record, subject: subject::Subject, healthy: &Series) -> Figure {
    let mut figure = figures::of(record, subject);
    if let Some(replicas) = figure.panels.first_mut() {
        replicas.lines.insert(0, figures::steps("without the fault", LineRole::Reference, healthy));
    }
    figure
}
