//! `dryscale explain`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, ValueEnum};

use super::options::Adjustments;
use super::print;
use crate::commands::explain::{self, instant};
use crate::diagnostic::Result;
use crate::explain::{Explanation, Scope};

/// Say why the count was what it was at one moment, and when it can next change
#[derive(Args)]
#[command(after_help = "Examples:
  dryscale explain scenarios/prometheus-outage.yaml --at 24m
  dryscale explain scenarios/lunch-rush.yaml --at 14:02
  dryscale explain week.yaml --at 2026-01-07T14:02:00Z --workload checkout --format json")]
pub(super) struct Arguments {
    /// The scenario's YAML file
    scenario: PathBuf,

    /// A time of day in UTC such as 14:02, a date and time, or an offset such as 22m
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    at: String,

    /// Only this workload with its nodes and placement; or a node group, or a PlacementRule
    #[arg(long, value_name = "NAME")]
    workload: Option<String>,

    /// What to print
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,

    #[command(flatten)]
    adjustments: Adjustments,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

pub(super) fn execute(arguments: &Arguments) -> Result<ExitCode> {
    let (plan, _) = arguments.adjustments.read()?.load(&arguments.scenario)?.compile()?;
    let instant = instant::read(&arguments.at, &plan)?;
    let scope = Scope::of(&plan, arguments.workload.as_deref())?;
    let found = Explanation::of(&plan, &scope, instant.time)?;
    let render = match arguments.format {
        Format::Text => explain::text,
        Format::Json => explain::json,
    };
    print(&render(&plan, &found, instant.note.as_deref()))?;
    Ok(ExitCode::SUCCESS)
}
