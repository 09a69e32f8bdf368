//! `dryscale search`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use super::options::LongJob;
use super::{output_folder, print, verdict_unless, write_shard};
use crate::base::limits;
use crate::batch::{Progress, Shard};
use crate::commands::search::{self, DEFAULT_TRIALS, Searcher};
use crate::diagnostic::{Result, printable_path};
use crate::output::{DATA_FILES, Outputs, REPORT_FILES, Staged};
use crate::report::file_safe;

const OWN_FILES: &[&str] = &["search.json", "counterexample.yaml", "counterexample-[0-9]*"];

/// Look for faults that break a scenario's expectations, and cut each to the smallest story
#[derive(Args)]
#[command(after_help = "Examples:
  dryscale search scenarios/lunch-rush.yaml
  dryscale search checkout.yaml --trials 10000 --check recovery --save scenarios/regressions
  dryscale search checkout.yaml --shard 2/8 --out shards && dryscale search checkout.yaml --merge shards")]
pub(super) struct Arguments {
    /// The scenario's YAML file
    scenario: PathBuf,

    /// The folder to write to [default: reports/NAME-search]
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,

    /// How many fault schedules to try at most
    #[arg(long, value_name = "N", default_value_t = DEFAULT_TRIALS, value_parser = clap::value_parser!(u64).range(1..=limits::TRIALS))]
    trials: u64,

    /// Also check this, in place of `search.checks`; may be repeated
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = ["recovery", "flapping"])]
    check: Vec<String>,

    /// Also keep each counterexample in this folder, for `dryscale test`
    #[arg(long, value_name = "DIR", conflicts_with = "shard")]
    save: Option<PathBuf>,

    #[command(flatten)]
    job: LongJob,
}

pub(super) fn execute(arguments: &Arguments) -> Result<ExitCode> {
    let LongJob { shard, merge, jobs, adjustments, .. } = &arguments.job;
    let mut variant = adjustments.read()?;
    if !arguments.check.is_empty() {
        let checks = format!("[{}]", arguments.check.join(", "));
        variant.settings.push(("search.checks".to_owned(), checks));
    }
    let (workers, progress) = (jobs.workers()?, Progress::start());
    let documents = variant.load(&arguments.scenario)?;
    let inputs = adjustments.inputs(&arguments.scenario, &documents);
    let searcher = Searcher::new(documents, arguments.trials, &workers, &progress)?;
    let name = searcher.name().to_owned();
    let folder = output_folder(arguments.out.as_deref(), &name, "-search");
    let saved_files = format!("{}-*-{}.yaml", file_safe(&name), "[0-9a-f]".repeat(6));
    let mut outputs = Outputs::default();
    outputs.folder(&*folder, &[OWN_FILES, REPORT_FILES, DATA_FILES]);
    outputs.folder(arguments.save.as_deref(), &[&[&saved_files]]);
    let guard = arguments.job.guard(&outputs, &folder, inputs)?;

    let results = match shard {
        Some(shard) => {
            let results = searcher.run(*shard)?;
            let file = searcher.job().file(*shard, !progress.is_interrupted(), results);
            return write_shard(&guard, &folder, file, &progress);
        }
        None if !merge.is_empty() => searcher.merge(merge)?,
        None => searcher.run(Shard::WHOLE)?,
    };
    let findings = searcher.conclude(&results)?;
    drop(progress);
    let first = findings.counterexamples.first().map(|first| &first.record);
    let mut staged =
        vec![Staged::with_data(&folder, &search::report::files(&findings, &folder)?, first)];
    let mut text = search::report::terminal(&name, &findings, &folder);
    if let Some(folder) = &arguments.save {
        let tests = search::report::regression_tests(&findings, folder);
        staged.push(Staged::folder(folder, &tests));
        for test in &tests {
            text += &format!("Saved: {}\n", printable_path(&folder.join(&test.name)));
        }
        if findings.counterexamples.iter().any(|found| found.documents.exports_manifests()) {
            text += "They hold a copy of the manifests, as `--set` or `--manifests` left them. To test your own, pass `--manifests` to `dryscale test`.\n";
        }
    }
    guard.commit(staged)?;
    print(&text)?;
    Ok(verdict_unless(findings.is_interrupted, findings.counterexamples.is_empty()))
}
