//! `dryscale lint`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, ValueEnum};

use super::options::simulated_version;
use super::{print, verdict};
use crate::commands::lint::{self, Lint};
use crate::control::keda::Version;
use crate::diagnostic::Result;

/// Find the traps in manifests, with no scenario and no simulation
#[derive(Args)]
#[command(after_help = "Examples:
  dryscale lint k8s/
  dryscale lint scaled-object.yaml deployment.yaml --keda-version 2.17
  helm template shop chart/ | dryscale lint - --format json")]
pub(super) struct Arguments {
    /// Manifest files, folders to search at any depth, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// What to print
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,

    /// The KEDA that the cluster runs
    #[arg(long, value_name = "VERSION", default_value_t = Version::LATEST)]
    #[arg(value_parser = simulated_version)]
    keda_version: Version,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// Each finding, then the totals
    Text,
    /// One object, with the findings in an array
    Json,
}

pub(super) fn execute(arguments: &Arguments) -> Result<ExitCode> {
    let lint = Lint::of(&arguments.paths, arguments.keda_version)?;
    print(&match arguments.format {
        Format::Text => lint::report::text(&lint),
        Format::Json => lint::report::json(&lint),
    })?;
    Ok(verdict(lint.passed()))
}
