//! `dryscale tune`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use super::options::LongJob;
use super::{diagnose_warnings, output_folder, print, print_report, verdict_unless, write_shard};
use crate::base::limits;
use crate::batch::{Progress, Shard};
use crate::commands::tune::{self, Tuner};
use crate::diagnostic::Result;
use crate::output::{Outputs, PATCH_FILES, REPORT_FILES, Staged};
use crate::report;

/// Find the cheapest settings that meet a scenario's expectations and are safe to apply
#[derive(Args)]
#[command(after_help = "Examples:
  dryscale tune scenarios/lunch-rush.yaml
  dryscale tune week.yaml --budget 5000 --seeds 10 --margin 10%
  dryscale tune week.yaml --shard 2/8 --out shards && dryscale tune week.yaml --merge shards")]
pub(super) struct Arguments {
    /// The scenario's YAML file
    scenario: PathBuf,

    /// The folder to write to [default: reports/NAME-tune]
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Try every combination
    #[arg(long)]
    exhaustive: bool,

    /// Try at most this many combinations [default: 1000, or fewer if runs have many single requests]
    #[arg(long, value_name = "N", conflicts_with_all = ["exhaustive", "shard", "merge"], value_parser = clap::value_parser!(u64).range(1..=limits::CANDIDATES))]
    budget: Option<u64>,

    /// Run each candidate on this many seeds, in place of `tune.seeds`
    #[arg(long, value_name = "N")]
    seeds: Option<u32>,

    /// The extra load that the recommended setting must survive, in place of `tune.margin`
    #[arg(long, value_name = "SHARE")]
    margin: Option<String>,

    #[command(flatten)]
    job: LongJob,
}

pub(super) fn execute(arguments: &Arguments) -> Result<ExitCode> {
    let LongJob { shard, merge, jobs, adjustments, .. } = &arguments.job;
    let (mut documents, deployed) = adjustments.read()?.load_with_deployed(&arguments.scenario)?;
    let seeds = arguments.seeds.map(|seeds| ("tune.seeds", seeds.to_string()));
    let margin = arguments.margin.clone().map(|margin| ("tune.margin", margin));
    seeds.into_iter().chain(margin).try_for_each(|(path, value)| documents.set(path, &value))?;
    let (workers, progress) = (jobs.workers()?, Progress::start());
    let tuner = Tuner::new(&documents, deployed, &workers, &progress)?;
    let folder = output_folder(arguments.out.as_deref(), tuner.name(), "-tune");
    if arguments.exhaustive || shard.is_some() {
        tuner.check_size()?;
    }
    let mut outputs = Outputs::default();
    outputs.folder(&*folder, &[&["tune.json", "candidates.csv"], REPORT_FILES, PATCH_FILES]);
    let inputs = adjustments.inputs(&arguments.scenario, &documents);
    let guard = arguments.job.guard(&outputs, &folder, inputs)?;
    diagnose_warnings(&tuner.warnings);

    let evaluations = match shard {
        Some(shard) => {
            let results: Vec<_> = tuner.try_all(*shard).into_iter().collect();
            let file = tuner.job()?.file(*shard, !progress.is_interrupted(), results);
            return write_shard(&guard, &folder, file, &progress);
        }
        None if !merge.is_empty() => tuner.merge(merge)?,
        None if arguments.exhaustive => tuner.try_all(Shard::WHOLE),
        None => tuner.search(arguments.budget),
    };
    let study = tuner.conclude(evaluations)?;
    drop(progress);
    guard.commit([Staged::folder(&folder, &tune::report::files(&study, &workers)?)])?;
    print(&(tune::report::terminal(&study, &folder) + "\n"))?;
    print_report(&folder.join(report::PAGE_FILE))?;
    Ok(verdict_unless(study.is_interrupted, study.recommended().is_some()))
}
