//! `dryscale drill`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use super::options::{BareManifests, Force, Jobs};
use super::{diagnose, diagnose_warning, print, print_path, print_report, verdict};
use crate::commands::drill::{self, Findings};
use crate::diagnostic::Result;
use crate::output::{Outputs, PATCH_FILES, REPORT_FILES, Staged};
use crate::report;
use crate::scaffold::survey;

/// The names of the drills' scenarios: `drill-NAME-TARGET-MODE-MOMENT.yaml`.
const SCENARIO_FILES: &[&str] = &["drill-*-*-*-*.yaml"];

/// Try each kind of fault on your manifests, with no scenario
///
/// Exits with 1 if a fault does harm that a setting would cure, or an object had to be skipped.
#[derive(Args)]
#[command(after_help = "Examples:
  dryscale drill k8s/
  dryscale drill k8s/checkout.yaml --keda-version 2.17 --out reports/checkout
  helm template chart/ | dryscale drill -")]
pub(super) struct Arguments {
    #[command(flatten)]
    manifests: BareManifests,

    /// Write drill.json, a report, and each drill as a scenario into this folder
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Write only the scenarios into this folder
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,

    #[command(flatten)]
    jobs: Jobs,

    #[command(flatten)]
    force: Force,
}

pub(super) fn execute(arguments: &Arguments) -> Result<ExitCode> {
    let (survey, workers) = (arguments.manifests.survey()?, arguments.jobs.workers()?);
    let (out, save) = (arguments.out.as_deref(), arguments.save.as_deref());
    let mut outputs = Outputs::default();
    outputs.folder(out, &[&["drill.json"], REPORT_FILES, PATCH_FILES, SCENARIO_FILES]);
    outputs.folder(save, &[SCENARIO_FILES]);
    let guard = arguments.force.guard(&outputs, arguments.manifests.inputs())?;
    let findings = Findings::of(&survey, &workers);

    findings.warnings.iter().for_each(diagnose_warning);
    diagnose(&survey::skipped_text(&findings.skipped));
    print(&drill::report::terminal(&findings))?;
    let saved =
        save.map(|folder| Staged::folder(folder, &drill::report::scenarios(&findings, folder)));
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
