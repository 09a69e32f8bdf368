//! `dryscale drill`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;

use super::options::{Facts, Force, Jobs, assignment, span_up_to_3h};
use super::reading::Reading;
use super::{diagnose, diagnose_warning, print, print_path, print_report, verdict};
use crate::base::Span;
use crate::commands::drill::{self, Findings};
use crate::diagnostic::{Error, Result, listed_briefly, printable};
use crate::manifest::Manifests;
use crate::output::{Outputs, PATCH_FILES, REPORT_FILES, Staged};
use crate::report;
use crate::repository::{Repository, Variant};
use crate::scaffold::{Given, Survey, survey};
use crate::scenario::{Assignment, Inputs};

/// The names of the drills' scenarios: `drill-NAME-TARGET-MODE-MOMENT.yaml`.
const SCENARIO_FILES: &[&str] = &["drill-*-*-*-*.yaml"];

/// Try each kind of fault on your manifests, with no scenario, and find the settings that cure it
///
/// Exits with 1 if the patch cures a fault's harm, an autoscaler can't scale, or an object had to
/// be skipped. With --base and --head, it exits with 1 if the head is worse.
#[derive(Args)]
#[command(after_help = "Examples:
  dryscale drill k8s/
  dryscale drill k8s/checkout.yaml --keda-version 2.17 --out reports/checkout
  dryscale drill k8s/web.yaml --startup 3m --capacity 1.6 --peak 40
  helm template chart/ | dryscale drill --base main.yaml --head -")]
pub(super) struct Arguments {
    /// Files or folders of manifests, or - for standard input
    #[arg(value_name = "PATH", required_unless_present_any = ["base", "head"], conflicts_with_all = ["base", "head"])]
    paths: Vec<PathBuf>,

    /// The manifests before a change, which set the load and the faults; may be repeated
    #[arg(long, value_name = "PATH", requires = "head")]
    base: Vec<PathBuf>,

    /// The manifests after it; may be repeated
    #[arg(long, value_name = "PATH", requires = "base")]
    head: Vec<PathBuf>,

    /// Set KIND/NAME/FIELD in a manifest (with --base, in the head's), or a key of the invented
    /// scenario; may be repeated
    #[arg(long, value_name = "PATH=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,

    /// Write patch.yaml, drill.json, a report, and each drill as a scenario into this folder
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Write only the scenarios into this folder
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,

    #[command(flatten)]
    reading: Reading,

    #[command(flatten)]
    jobs: Jobs,

    #[command(flatten)]
    force: Force,

    #[command(flatten)]
    facts: Facts,

    /// The length of each fault [default: 10m, or 5m more than the scale-down window or cooldown]
    #[arg(long, value_name = "DURATION", value_parser = length)]
    fault_length: Option<Span>,

    /// The length of a queue worker's longest task [default: four times its grace period, and at
    /// least 2m]
    #[arg(long, value_name = "DURATION", value_parser = length)]
    task_length: Option<Span>,
}

fn length(text: &str) -> Result<Span, &'static str> {
    Some(span_up_to_3h(text)?).filter(|span| *span > Span::ZERO).ok_or("it must be above 0")
}

pub(super) fn execute(arguments: &Arguments) -> Result<ExitCode> {
    let Arguments { paths, base, head, reading, fault_length, task_length, .. } = arguments;
    let mut inputs = [&paths[..], base, head].concat();
    Manifests::check_standard_input(&inputs)?;
    let paths = if base.is_empty() { paths } else { head };
    let config = reading.config(paths)?;
    let settings = arguments.set.iter().map(|(path, value)| Assignment::new(path, value)).collect();
    let known = arguments.facts.given(&config, reading.kubernetes(&config)?);
    let given = Given { settings, fault_length: *fault_length, task_length: *task_length, ..known };

    let before = (!base.is_empty()).then(|| reading.repository(base, &config)).transpose()?;
    let repository = reading.repository(paths, &config)?;
    let variants = repository.variants(before.is_some());
    let surveys = Survey::of_each(&variants, &given)?;
    let bases = before
        .as_ref()
        .map(|before| bases_of(&variants, head, before, base, &given))
        .transpose()?;
    inputs.extend(before.iter().chain([&repository]).flat_map(|it| it.files.clone()));

    let [outs, saves] =
        [&arguments.out, &arguments.save].map(|top| folders(top.as_deref(), &variants));
    let mut outputs = Outputs::default();
    for (out, save) in outs.iter().zip(&saves) {
        outputs
            .folder(out.as_deref(), &[&["drill.json"], REPORT_FILES, PATCH_FILES, SCENARIO_FILES]);
        outputs.folder(save.as_deref(), &[SCENARIO_FILES]);
    }
    let workers = arguments.jobs.workers()?;
    let guard = arguments.force.guard(&outputs, Inputs::of(&inputs))?;
    diagnose(&repository.omissions.text());
    if let repeats @ [_, ..] = &variants[0].repeats[..] {
        let repeats = printable(&listed_briefly(repeats));
        diagnose(&format!(
            "not drilled again: {repeats}, whose autoscalers are the same as below\n\n"
        ));
    }
    let is_empty = surveys.iter().chain(bases.iter().flatten()).all(|it| it.scalables.is_empty());
    if bases.is_some() && is_empty && repository.omissions.unchecked().next().is_some() {
        return Err(Error::new("nothing that is listed above can be compared", "follow its fix"));
    }
    let (mut passed, mut staged) = (true, Vec::new());
    for (index, survey) in surveys.iter().enumerate() {
        let findings = match &bases {
            Some(bases) => Findings::against(survey, &bases[index], &workers)?,
            None => Findings::of(survey, &workers)?,
        };
        if variants.len() > 1 {
            let gap = if index > 0 { "\n" } else { "" };
            print(&format!("{gap}=== {} ===\n\n", printable(&variants[index].title())))?;
        }
        staged.extend(show(&findings, outs[index].as_deref(), saves[index].as_deref())?);
        passed &= findings.passed();
    }
    guard.commit(staged)?;
    saves.iter().flatten().try_for_each(|folder| print_path("Scenarios", folder))?;
    outs.iter().flatten().try_for_each(|folder| print_report(&folder.join(report::PAGE_FILE)))?;
    Ok(verdict(passed))
}

/// Prints one variant's findings, and stages its files.
fn show(
    findings: &Findings,
    out: Option<&Path>,
    save: Option<&Path>,
) -> Result<Vec<Result<Staged>>> {
    findings.warnings.iter().for_each(diagnose_warning);
    diagnose(&survey::skipped_text(&findings.skipped));
    print(&drill::report::terminal(findings, out))?;
    let saved =
        save.map(|folder| Staged::folder(folder, &drill::report::scenarios(findings, folder)?));
    let report = out.map(|folder| Staged::folder(folder, &drill::report::files(findings, folder)?));
    Ok(saved.into_iter().chain(report).collect())
}

/// The survey that each of the head's variants is compared with: that of the same overlay if the
/// base has it, and otherwise the first.
fn bases_of(
    variants: &[Variant],
    head: &[PathBuf],
    before: &Repository,
    base: &[PathBuf],
    given: &Given,
) -> Result<Vec<Survey>> {
    let earlier = before.variants(true);
    let survey = |variant: &Variant| {
        let own = variant.origins_under(head);
        let shared = |other: &&Variant| other.origins_under(base).intersection(&own).count();
        let twin = earlier.iter().rev().max_by_key(shared).expect("there is a variant");
        Survey::of_variant(twin, given.for_base())
    };
    variants.iter().map(survey).collect()
}

/// Where each variant is written: the first in `top`, and each other in a subfolder of its own.
fn folders(top: Option<&Path>, variants: &[Variant]) -> Vec<Option<PathBuf>> {
    let mut stems = report::Stems::default();
    let others = variants.iter().skip(1).map(|variant| {
        Some(top?.join(stems.claim(variant.origins.first().map_or("", String::as_str))))
    });
    [top.map(Path::to_owned)].into_iter().chain(others).collect()
}
