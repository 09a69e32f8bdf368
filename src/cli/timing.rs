//! `dryscale timing`.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, ValueEnum};

use super::{diagnose, print};
use crate::commands::timing::{startups, table};
use crate::diagnostic::Result;
use crate::document::files;
use crate::telemetry::audit;

/// Measure how long each scaling in a Kubernetes audit log took
#[derive(Args)]
#[command(after_help = "Examples:
  dryscale timing audit.log
  dryscale timing audit.log.gz --format workloads
  cat audit-*.log audit.log | dryscale timing - --format csv")]
pub(super) struct Arguments {
    /// The log at level RequestResponse, plain or gzip, or - for standard input
    log: PathBuf,

    /// What to print
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// Each scaling, then percentiles
    Table,
    /// A row for each scaling
    Csv,
    /// An array with an object for each scaling
    Json,
    /// Start-up times, to paste into a scenario
    Workloads,
}

pub(super) fn execute(arguments: &Arguments) -> Result<ExitCode> {
    let timings = if files::is_standard_input(&arguments.log) {
        audit::read(io::stdin().lock(), &files::name_of_path(&arguments.log))?
    } else {
        audit::read_file(&arguments.log)?
    };
    let render = match arguments.format {
        Format::Table => table::table,
        Format::Csv => table::csv,
        Format::Json => table::json,
        Format::Workloads => startups::workloads_block,
    };
    print(&render(&timings.entries))?;
    for gap in timings.gaps.sentences() {
        diagnose(&format!("warning: {gap}\n"));
    }
    Ok(ExitCode::SUCCESS)
}
