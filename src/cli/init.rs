//! `dryscale init`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;

use super::options::BareManifests;
use super::{diagnose, print, print_path};
use crate::commands::init;
use crate::diagnostic::{Error, Result, run_command};
use crate::output;
use crate::scaffold::survey;

/// Write a commented scenario for your manifests, which runs as it is
#[derive(Args)]
#[command(after_help = "Examples:
  dryscale init k8s/ > scenario.yaml
  dryscale init k8s/checkout.yaml --out scenarios/checkout.yaml
  helm template chart/ | dryscale init - --out scenario.yaml")]
pub(super) struct Arguments {
    #[command(flatten)]
    manifests: BareManifests,

    /// The file to write [default: standard output, with paths from the working directory]
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,

    /// Replace that file if it exists
    #[arg(long, requires = "out")]
    force: bool,
}

pub(super) fn execute(arguments: &Arguments) -> Result<ExitCode> {
    let out = arguments.out.as_deref();
    if let Some(file) = out.filter(|file| file.is_file() && !arguments.force) {
        let fix = "pass `--force` to replace it, or choose another name";
        return Err(Error::new(format!("{} exists already", file.display()), fix));
    }
    let survey = arguments.manifests.survey()?;
    let folder = out.and_then(Path::parent).filter(|folder| !folder.as_os_str().is_empty());
    // Paths are relative to where the folder really is, so it has to exist.
    folder.map(output::check_folder).transpose()?;
    let (scenario, skipped) = init::starter(&survey, folder.unwrap_or(Path::new(".")));
    diagnose(&survey::skipped_text(&skipped));
    match out {
        Some(file) => {
            output::write_file(file, scenario?.as_bytes())?;
            print_path("Scenario", file)?;
            print(&format!("Run it with: {}\n", run_command(file)))?;
        }
        None => print(&scenario?)?,
    }
    Ok(ExitCode::SUCCESS)
}
