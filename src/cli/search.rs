//! `dryscale search`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use super::options::LongJob;
use super::{diagnose_after, output_folder, print, verdict_unless, write_shard};
use crate::advice;
use crate::base::limits;
use crate::batch::{Progress, Shard};
use crate::commands::search;
use crate::diagnostic::Result;
use crate::output::{DATA_FILES, Outputs, REPORT_FILES, Staged};
use crate::report::file_safe;
use crate::trials::Searcher;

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

    /// How many fault schedules to try at most [default: `search.trials`, or 1000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=limits::TRIALS))]
    trials: Option<u64>,

    /// A built-in check to run beside the expectations; replaces `search.checks`; may be repeated
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = ["recovery", "flapping"])]
    check: Vec<String>,

    /// Also keep each counterexample in this folder, as a property for `dryscale test`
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
    let searcher =
        Searcher::new(&documents, arguments.trials, &workers, &progress)?.widened(merge)?;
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
    let mut findings = searcher.conclude(&results)?;
    let follow_ups = search::follow_up(&searcher, &findings)?;
    findings.is_interrupted = progress.is_interrupted();
    progress.finish();
    let (found, first) = ((&findings, &follow_ups[..]), findings.counterexamples.first());
    let files = search::report::files(&searcher, found, &folder)?;
    let mut staged = vec![Staged::with_data(&folder, &files, first.map(|first| &first.record))];
    let saved = arguments.save.as_ref().map(|folder| {
        let (files, saved) = search::report::regression_tests(found, folder);
        staged.push(Staged::folder(folder, &files));
        saved
    });
    guard.commit(staged)?;
    print(&search::terminal(&searcher, found, &folder, &saved.unwrap_or_default()))?;
    diagnose_after(&advice::try_fixes(&documents, &searcher.warnings));
    Ok(verdict_unless(findings.is_interrupted, findings.counterexamples.is_empty()))
}
