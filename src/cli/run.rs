//! `dryscale run`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;

use super::options::Adjustments;
use super::{diagnose_warnings, output_folder, print, print_report, verdict};
use crate::analysis::Record;
use crate::diagnostic::Result;
use crate::scenario::Variant;
use crate::{output, report};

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
    let audit_log = arguments.audit_log.as_ref().map(Option::as_deref);
    let variant = arguments.adjustments.read()?;
    simulate(&variant, &arguments.scenario, arguments.out.as_deref(), audit_log)
}

/// Runs a scenario and writes its output. `Some(None)` puts the audit log in the output folder.
pub(super) fn simulate(
    variant: &Variant,
    scenario: &Path,
    out: Option<&Path>,
    audit_log: Option<Option<&Path>>,
) -> Result<ExitCode> {
    let (plan, warnings) = variant.load(scenario)?.compile()?;
    let folder = output_folder(out, &plan.name, "");
    let record = Record::of(plan, warnings)?;
    output::write_run(&folder, &record)?;
    if let Some(path) = audit_log {
        let log = report::audit_log::of_run(&record);
        output::write_file(path.unwrap_or(&folder.join("audit.jsonl")), &log)?;
    }
    diagnose_warnings(&record.warnings);
    print(&(report::overview(&record) + "\n"))?;
    print_report(&folder.join(report::PAGE_FILE))?;
    Ok(verdict(record.passed()))
}
