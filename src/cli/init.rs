//! `dryscale init`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;

use super::options::{Facts, Force};
use super::reading::Reading;
use super::{diagnose, diagnose_warning, print, print_path};
use crate::commands::init;
use crate::diagnostic::{Result, run_command};
use crate::output::{Outputs, Staged};
use crate::scaffold::{Survey, survey};
use crate::scenario::Inputs;

/// Write a commented scenario for your manifests, which runs as it is
#[derive(Args)]
#[command(after_help = "Examples:
  dryscale init k8s/ > scenario.yaml
  dryscale init k8s/checkout.yaml --out scenarios/checkout.yaml
  helm template chart/ | dryscale init - --out scenario.yaml")]
pub(super) struct Arguments {
    /// Files or folders of manifests, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// The file to write [default: standard output, with paths from the working directory]
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,

    #[command(flatten)]
    reading: Reading,

    #[command(flatten)]
    force: Force,

    #[command(flatten)]
    facts: Facts,
}

pub(super) fn execute(arguments: &Arguments) -> Result<ExitCode> {
    let out = arguments.out.as_deref();
    let Arguments { paths, reading, .. } = arguments;
    let config = reading.config(paths)?;
    let given = arguments.facts.given(&config, reading.kubernetes(&config)?);
    let repository = reading.repository(paths, &config)?;
    let variants = repository.variants(false);
    let mut survey = Survey::of_variant(&variants[0], given)?;
    survey.fill_nodes();
    let folder = out.and_then(Path::parent).filter(|folder| !folder.as_os_str().is_empty());
    // Paths are relative to where the folder really is, so it has to exist.
    let guard = arguments.force.guard(
        Outputs::default().folder(folder, &[]),
        Inputs::of(paths.iter().chain(&repository.files)),
    )?;
    let (scenario, skipped) = init::starter(&survey, folder.unwrap_or(Path::new(".")));
    survey.warnings.iter().for_each(diagnose_warning);
    diagnose(&(survey::skipped_text(&skipped) + &repository.omissions.text()));
    diagnose(&Reading::other_variants(&variants));
    match out {
        Some(file) => {
            guard.commit_or_discard([Staged::editable_file(file, scenario?.as_bytes())])?;
            print_path("Scenario", file)?;
            print(&format!("Run it with: {}\n", run_command(file)))?;
        }
        None => print(&scenario?)?,
    }
    Ok(ExitCode::SUCCESS)
}
