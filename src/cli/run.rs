//! `dryscale run`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;

use super::options::{Adjustments, Force};
use super::{diagnose_warnings, output_folder, print, print_report, verdict};
use crate::advice::Review;
use crate::analysis::Record;
use crate::diagnostic::Result;
use crate::output::{DATA_FILES, Guard, Outputs, REPORT_FILES, Staged};
use crate::report;

const AUDIT_FILE: &str = "audit.jsonl";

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

    /// Run again at most this often, to try fixes [default: by the run's size, up to 300]
    #[arg(long, value_name = "N")]
    tries: Option<u64>,

    #[command(flatten)]
    force: Force,
}

pub(super) fn execute(arguments: &Arguments) -> Result<ExitCode> {
    let Arguments { scenario, out, adjustments, audit_log, tries, force } = arguments;
    let documents = adjustments.read()?.load(scenario)?;
    let (plan, warnings) = documents.compile()?;
    let folder = output_folder(out.as_deref(), &plan.name, "");
    let audit_log = audit_log.clone().map(|path| path.unwrap_or_else(|| folder.join(AUDIT_FILE)));
    let guard = force.guard(
        outputs(&folder).file(audit_log.as_deref(), AUDIT_FILE),
        adjustments.inputs(scenario, &documents),
    )?;
    let review = Review::of(&documents, Record::of(plan, warnings)?, *tries);
    publish(&review, &guard, &folder, audit_log.as_deref())
}

/// The files of a run in this folder.
pub(super) fn outputs(folder: &Path) -> Outputs {
    let mut outputs = Outputs::default();
    outputs.folder(folder, &[REPORT_FILES, DATA_FILES]);
    outputs
}

/// Writes and prints the results of a run.
pub(super) fn publish(
    review: &Review,
    guard: &Guard,
    folder: &Path,
    audit_log: Option<&Path>,
) -> Result<ExitCode> {
    let record = &review.record;
    let log = audit_log.map(|path| Staged::file(path, &report::audit_log::of_run(record)));
    guard.commit([Staged::run(folder, review)].into_iter().chain(log))?;
    print(&(report::overview(review) + "\n"))?;
    diagnose_warnings(&record.warnings);
    print(&report::setup_text(review))?;
    print_report(&folder.join(report::PAGE_FILE))?;
    Ok(verdict(record.passed()))
}
