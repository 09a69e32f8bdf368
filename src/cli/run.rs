//! `dryscale run`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;

use super::options::Adjustments;
use super::{diagnose_warnings, print, print_report, verdict};
use crate::analysis::Record;
use crate::error::Result;
use crate::{Run, output, report};

/// Simulate a scenario, and write its plots, reports and data
#[derive(Args)]
#[command(after_help = "Examples:
  dryscale run scenarios/prometheus-outage.yaml
  dryscale run outage.yaml --set controllers.keda.version=2.16 --out reports/old-keda
  dryscale run outage.yaml --set 'ScaledObject/checkout/spec.triggers[0].metadata.threshold=40'")]
pub(super) struct Arguments {
    /// The scenario's YAML file
    scenario: PathBuf,

    /// The folder to write to [default: reports/NAME]
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,

    #[command(flatten)]
    adjustments: Adjustments,

    /// Also write the run as a Kubernetes audit log [default: audit.jsonl in the output folder]
    #[arg(long, value_name = "FILE")]
    audit_log: Option<Option<PathBuf>>,
}

pub(super) fn execute(arguments: &Arguments) -> Result<ExitCode> {
    let (plan, warnings) = arguments.adjustments.read()?.load(&arguments.scenario)?.compile()?;
    let run = Run { record: Record::of(plan, warnings)? };
    let folder = arguments
        .out
        .clone()
        .unwrap_or_else(|| Path::new("reports").join(report::file_safe(&run.record.plan.name)));
    run.write(&folder)?;
    if let Some(path) = &arguments.audit_log {
        let path = path.clone().unwrap_or_else(|| folder.join("audit.jsonl"));
        output::write_file(&path, &report::audit_log::of_run(&run.record))?;
    }

    diagnose_warnings(run.warnings());
    print(&(report::overview(&run.record) + "\n"))?;
    print_report(&folder.join(report::PAGE_FILE))?;
    Ok(verdict(run.passed()))
}
