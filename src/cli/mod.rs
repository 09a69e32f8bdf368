//! The command line: one file for each command.

mod compare;
mod drill;
mod editors;
mod example;
mod explain;
mod import;
mod init;
mod lint;
mod options;
mod reading;
mod run;
mod search;
mod test;
mod timing;
mod tune;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::batch::{INTERRUPTED, Progress};
use crate::diagnostic::{Error, Result, Warning, counted, printable_path};
use crate::output::{Guard, Staged};
use crate::report::{self, File};

const EXPECTATION_FAILED: u8 = 1;
/// The exit status for bad input, which clap also uses for bad usage.
const BAD_INPUT: u8 = 2;
/// The most warnings that are printed. The report has them all.
const WARNINGS_SHOWN: usize = 10;

/// See what KEDA, the HPA, node autoscalers and placement do with your manifests when things fail.
#[derive(Parser)]
#[command(
    name = "dryscale",
    version,
    after_help = "Examples:
  dryscale example                          see an outage, with no file of your own
  dryscale drill k8s/                       try each kind of fault on your manifests
  dryscale init k8s/ --out scenario.yaml    start a scenario
  dryscale import k8s/ --prometheus URL --last 7d --out week/
                                            or make one that repeats your last week
  dryscale tune scenario.yaml               find cheaper settings that still pass

Exit status: 0 if all is well, 1 for a failed expectation or a finding, 2 for bad input."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Example(example::Arguments),
    Lint(lint::Arguments),
    Drill(drill::Arguments),
    Init(init::Arguments),
    Import(Box<import::Arguments>),
    Run(run::Arguments),
    Explain(explain::Arguments),
    Test(test::Arguments),
    Compare(Box<compare::Arguments>),
    Tune(tune::Arguments),
    Search(search::Arguments),
    Timing(timing::Arguments),
    Schema(editors::Schema),
    Completions(editors::Completions),
}

/// Runs the command that the process's arguments give.
pub fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Example(arguments) => example::execute(&arguments),
        Command::Schema(_) => editors::schema(),
        Command::Completions(arguments) => editors::completions(&arguments),
        Command::Lint(arguments) => lint::execute(&arguments),
        Command::Drill(arguments) => drill::execute(&arguments),
        Command::Init(arguments) => init::execute(&arguments),
        Command::Import(arguments) => import::execute(&arguments),
        Command::Run(arguments) => run::execute(&arguments),
        Command::Explain(arguments) => explain::execute(&arguments),
        Command::Test(arguments) => test::execute(&arguments),
        Command::Compare(arguments) => compare::execute(&arguments),
        Command::Tune(arguments) => tune::execute(&arguments),
        Command::Search(arguments) => search::execute(&arguments),
        Command::Timing(arguments) => timing::execute(&arguments),
    };
    result.unwrap_or_else(|error| {
        diagnose(&format!("error: {error}\n"));
        ExitCode::from(BAD_INPUT)
    })
}

/// The exit status of a command that passed or failed.
fn verdict(passed: bool) -> ExitCode {
    if passed { ExitCode::SUCCESS } else { ExitCode::from(EXPECTATION_FAILED) }
}

fn verdict_unless(is_interrupted: bool, passed: bool) -> ExitCode {
    if is_interrupted { ExitCode::from(INTERRUPTED) } else { verdict(passed) }
}

fn output_folder(out: Option<&Path>, scenario: &str, suffix: &str) -> PathBuf {
    let default = || Path::new("reports").join(report::file_safe(scenario) + suffix);
    out.map_or_else(default, Path::to_owned)
}

fn write_shard(guard: &Guard, folder: &Path, shard: File, progress: &Progress) -> Result<ExitCode> {
    let path = folder.join(&shard.name);
    guard.commit([Staged::file(&path, &shard.bytes)])?;
    print_path("Shard", &path)?;
    Ok(verdict_unless(progress.is_interrupted(), true))
}

/// Writes a result to standard output. A closed pipe, as `head` leaves, is not a failure.
fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::new(
            format!("cannot write to standard output: {error}"),
            "send it somewhere that has room",
        )),
        _ => Ok(()),
    }
}

/// Says where something was written.
fn print_path(label: &str, path: &Path) -> Result<()> {
    print(&format!("{label}: {}\n", printable_path(path)))
}

fn print_report(page: &Path) -> Result<()> {
    print_path("Report", page)
}

fn diagnose_warning(warning: &Warning) {
    diagnose(&(report::warning_text(warning) + "\n"));
}

fn diagnose_warnings(warnings: &[Warning]) {
    warnings.iter().take(WARNINGS_SHOWN).for_each(diagnose_warning);
    if warnings.len() > WARNINGS_SHOWN {
        let more = counted((warnings.len() - WARNINGS_SHOWN) as u64, "more warning");
        diagnose(&format!("And {more}. A report that is written with `--out` has them all.\n\n"));
    }
}

/// Prints warnings after a command's results, with a line between.
fn diagnose_after(warnings: &[Warning]) {
    diagnose(if warnings.is_empty() { "" } else { "\n" });
    diagnose_warnings(warnings);
}

/// Writes to standard error.
fn diagnose(text: &str) {
    // If standard error is closed, there is nowhere left to report that.
    let _ = io::stderr().write_all(text.as_bytes());
}
