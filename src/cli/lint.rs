//! `dryscale lint`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, ValueEnum};

use super::options::{Jobs, simulated_version};
use super::reading::Reading;
use super::{print, verdict};
use crate::commands::lint::{Lint, report};
use crate::control::keda::Version;
use crate::diagnostic::{Result, Severity, WarningKind};
use crate::plan::Controllers;

/// Find the traps in manifests or a whole repository, with no scenario and no simulation
#[derive(Args)]
#[command(after_help = "Examples:
  dryscale lint .
  dryscale lint . --render --exclude examples/ --format sarif
  dryscale lint scaled-object.yaml deployment.yaml --keda-version 2.17
  helm template shop chart/ | dryscale lint - --format json
  dryscale lint --explain no-fallback")]
pub(super) struct Arguments {
    /// Manifest files, folders to search at any depth, or - for standard input
    #[arg(required_unless_present = "explain", value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// What to print
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,

    /// Exit with 1 for a finding of this severity or a worse one [default: warning]
    #[arg(long, value_enum, value_name = "SEVERITY")]
    fail_on: Option<Severity>,

    /// Also exit with 1 if a file with an autoscaler can't be read, or something can't be rendered
    #[arg(long)]
    fail_on_unread: bool,

    /// The KEDA that the cluster runs [default: the newest]
    #[arg(long, value_name = "VERSION", value_parser = simulated_version)]
    keda_version: Option<Version>,

    #[command(flatten)]
    reading: Reading,

    #[command(flatten)]
    jobs: Jobs,

    /// Print the cause and the cure of one kind of finding
    #[arg(long, value_name = "ID", conflicts_with = "paths")]
    explain: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// Each finding, then the totals
    Text,
    /// One object, with the findings in an array
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Workflow commands, with which GitHub Actions annotates a pull request
    Github,
}

pub(super) fn execute(arguments: &Arguments) -> Result<ExitCode> {
    let Arguments { paths, reading, .. } = arguments;
    if let Some(id) = &arguments.explain {
        print(&report::explanation(WarningKind::with_id(id)?))?;
        return Ok(ExitCode::SUCCESS);
    }
    let config = reading.config(paths)?;
    let controllers = Controllers {
        keda: arguments.keda_version.or(config.keda).unwrap_or(Version::LATEST),
        kubernetes: reading.kubernetes(&config)?,
        ..Controllers::default()
    };
    let mut repository = reading.repository(paths, &config)?;
    repository.share_node_scalers();
    let lint = Lint::of(&repository.bundles, controllers, &config, &arguments.jobs.workers()?);
    let omissions = &repository.omissions;
    let fail_on = arguments.fail_on.or(config.fail_on).unwrap_or(Severity::Warning);
    print(&match arguments.format {
        Format::Text => report::text(&lint, omissions, fail_on),
        Format::Json => report::json(&lint, omissions),
        Format::Sarif => report::sarif(&lint, omissions),
        Format::Github => report::github(&lint, omissions),
    })?;
    let is_unread = arguments.fail_on_unread && omissions.unread().next().is_some();
    Ok(verdict(lint.passes(fail_on) && !is_unread))
}
