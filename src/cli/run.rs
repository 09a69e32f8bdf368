//! `dryscale run`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;

use super::{diagnose, print, verdict};
use crate::error::Result;
use crate::wording::printable;
use crate::{Scenario, output, report};

/// The report has them all.
const WARNINGS_SHOWN: usize = 10;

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

    /// Use this seed in place of the scenario's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// Set a key of the scenario, or KIND/NAME/FIELD in a manifest; may be repeated
    #[arg(long, value_name = "PATH=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,

    /// Also write the run as a Kubernetes audit log [default: audit.jsonl in the output folder]
    #[arg(long, value_name = "FILE")]
    audit_log: Option<Option<PathBuf>>,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (path, value) =
        text.split_once('=').ok_or("write it as PATH=VALUE, such as `duration=2h`")?;
    Ok((path.to_owned(), value.to_owned()))
}

pub(super) fn execute(arguments: &Arguments) -> Result<ExitCode> {
    let mut scenario = Scenario::load(&arguments.scenario)?;
    for (path, value) in &arguments.set {
        scenario.set(path, value)?;
    }
    if let Some(seed) = arguments.seed {
        scenario.set("seed", seed)?;
    }
    let run = scenario.run()?;
    let folder = arguments
        .out
        .clone()
        .unwrap_or_else(|| Path::new("reports").join(report::file_safe(&run.record.plan.name)));
    run.write(&folder)?;
    if let Some(path) = &arguments.audit_log {
        let path = path.clone().unwrap_or_else(|| folder.join("audit.jsonl"));
        output::write_file(&path, &report::audit_log::of_run(&run.record))?;
    }

    for warning in run.warnings().iter().take(WARNINGS_SHOWN) {
        diagnose(&(report::warning_text(warning) + "\n"));
    }
    if run.warnings().len() > WARNINGS_SHOWN {
        diagnose(&format!(
            "The report has {} more warnings.\n\n",
            run.warnings().len() - WARNINGS_SHOWN
        ));
    }
    let page = printable(&folder.join(report::PAGE_FILE).display().to_string());
    print(&format!("{}\nReport: {page}\n", report::overview(&run.record)))?;
    Ok(verdict(run.passed()))
}
