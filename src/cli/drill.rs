//! `dryscale drill`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use super::options::{BareManifests, Jobs};
use super::{diagnose, diagnose_warning, print, print_path, print_report, verdict};
use crate::commands::drill::{self, Findings};
use crate::diagnostic::Result;
use crate::scaffold::survey;
use crate::{output, report};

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
}

pub(super) fn execute(arguments: &Arguments) -> Result<ExitCode> {
    let (survey, workers) = (arguments.manifests.survey()?, arguments.jobs.workers()?);
    let Arguments { out, save, .. } = arguments;
    out.iter().chain(save).try_for_each(|folder| output::check_folder(folder))?;
    let findings = Findings::of(&survey, &workers);

    findings.warnings.iter().for_each(diagnose_warning);
    diagnose(&survey::skipped_text(&findings.skipped));
    print(&drill::report::terminal(&findings))?;
    if let Some(folder) = save {
        output::write(folder, &drill::report::scenarios(&findings, folder))?;
        print_path("Scenarios", folder)?;
    }
    if let Some(folder) = out {
        output::write(folder, &drill::report::files(&findings, folder)?)?;
        print_report(&folder.join(report::PAGE_FILE))?;
    }
    Ok(verdict(findings.passed()))
}
