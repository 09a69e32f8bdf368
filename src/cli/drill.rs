//! `dryscale drill`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use super::options::{self, Facts, Force, Jobs, assignment, span_up_to_3h};
use super::{diagnose, diagnose_warning, print, print_path, print_report, verdict};
use crate::base::Span;
use crate::commands::drill::{self, Findings};
use crate::diagnostic::Result;
use crate::manifest::Manifests;
use crate::output::{Outputs, PATCH_FILES, REPORT_FILES, Staged};
use crate::report;
use crate::scaffold::{Given, survey};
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
    jobs: Jobs,

    #[command(flatten)]
    force: Force,

    #[command(flatten)]
    facts: Facts,

    /// The length of each fault [default: 10m, or 5m more than the scale-down window or cooldown]
    #[arg(long, value_name = "DURATION", value_parser = fault_length)]
    fault_length: Option<Span>,
}

fn fault_length(text: &str) -> Result<Span, &'static str> {
    Some(span_up_to_3h(text)?).filter(|span| *span > Span::ZERO).ok_or("it must be above 0")
}

pub(super) fn execute(arguments: &Arguments) -> Result<ExitCode> {
    let Arguments { paths, base, head, fault_length, .. } = arguments;
    let inputs = [&paths[..], base, head].concat();
    Manifests::check_standard_input(&inputs)?;
    let settings = arguments.set.iter().map(|(path, value)| Assignment::new(path, value)).collect();
    let given = Given { settings, fault_length: *fault_length, ..arguments.facts.given() };
    let base = (!base.is_empty()).then(|| options::survey(base, given.for_base())).transpose()?;
    let survey = options::survey(if base.is_some() { head } else { paths }, given)?;
    let workers = arguments.jobs.workers()?;
    let (out, save) = (arguments.out.as_deref(), arguments.save.as_deref());
    let mut outputs = Outputs::default();
    outputs.folder(out, &[&["drill.json"], REPORT_FILES, PATCH_FILES, SCENARIO_FILES]);
    outputs.folder(save, &[SCENARIO_FILES]);
    let guard = arguments.force.guard(&outputs, Inputs::of(&inputs))?;
    let findings = match &base {
        Some(base) => Findings::against(&survey, base, &workers)?,
        None => Findings::of(&survey, &workers)?,
    };

    findings.warnings.iter().for_each(diagnose_warning);
    diagnose(&survey::skipped_text(&findings.skipped));
    print(&drill::report::terminal(&findings, out))?;
    let saved =
        save.map(|folder| Staged::folder(folder, &drill::report::scenarios(&findings, folder)?));
    let report =
        out.map(|folder| Staged::folder(folder, &drill::report::files(&findings, folder)?));
    guard.commit(saved.into_iter().chain(report))?;
    if let Some(folder) = save {
        print_path("Scenarios", folder)?;
    }
    if let Some(folder) = out {
        print_report(&folder.join(report::PAGE_FILE))?;
    }
    Ok(verdict(findings.passed()))
}
