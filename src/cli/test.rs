//! `dryscale test`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;

use super::options::{Adjustments, Jobs, Seeds};
use super::{BAD_INPUT, diagnose, print, print_report, verdict};
use crate::batch::Workers;
use crate::commands::test::{self, Status, Suite};
use crate::diagnostic::{Result, printable_path};
use crate::output;
use crate::report::{self, File, Stems};

const JUNIT_FILE: &str = "junit.xml";
const MARKDOWN_FILE: &str = "test.md";

/// Hold scenarios to their expectations
#[derive(Args)]
#[command(after_help = "Examples:
  dryscale test scenarios/
  dryscale test scenarios/ --seeds 20 --shift-phases --junit junit.xml
  helm template shop chart/ | dryscale test scenarios/ --manifests - --out results/")]
pub(super) struct Arguments {
    /// Scenario files, and folders to search for them at any depth
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    seeds: Seeds,

    #[command(flatten)]
    adjustments: Adjustments,

    #[command(flatten)]
    jobs: Jobs,

    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,

    /// Write the results as Markdown
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,

    /// Write junit.xml, test.md, and the report of each scenario's first failing seed
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub(super) fn execute(arguments: &Arguments) -> Result<ExitCode> {
    let (variant, workers) = (arguments.adjustments.read()?, arguments.jobs.workers()?);
    arguments.out.as_deref().map(output::check_folder).transpose()?;
    let suite = Suite::run(&arguments.paths, &variant, arguments.seeds.count, &workers)?;
    diagnose_all(&suite);
    let view =
        test::report::View::of(&suite, &|path, seed| arguments.adjustments.replay(path, seed));
    print(&view.terminal())?;

    let [junit, markdown] = [(JUNIT_FILE, view.junit()), (MARKDOWN_FILE, view.markdown())]
        .map(|(name, text)| File::new(name, text));
    for (path, file) in [(&arguments.junit, &junit), (&arguments.markdown, &markdown)] {
        path.iter().try_for_each(|path| output::write_file(path, &file.bytes))?;
    }
    if let Some(folder) = &arguments.out {
        output::write(folder, &[junit, markdown])?;
        write_failures(&suite, folder, &workers)?;
    }
    Ok(match suite.count(Status::Broken) {
        0 => verdict(suite.count(Status::Failed) == 0),
        _ => ExitCode::from(BAD_INPUT),
    })
}

/// Prints the errors and warnings. A warning that several scenarios share is printed once.
fn diagnose_all(suite: &Suite) {
    let mut given = BTreeSet::new();
    for case in &suite.cases {
        match &case.result {
            Err(error) => diagnose(&format!("error: {}: {error}\n\n", printable_path(&case.path))),
            Ok(tested) => {
                let texts = tested.scenario.warnings.iter().map(report::warning_text);
                texts
                    .filter(|text| given.insert(text.clone()))
                    .for_each(|text| diagnose(&(text + "\n")));
            }
        }
    }
}

fn write_failures(suite: &Suite, out: &Path, workers: &Workers) -> Result<()> {
    let (mut stems, mut failures) = (Stems::default(), Vec::new());
    for taken in [JUNIT_FILE, MARKDOWN_FILE] {
        stems.claim(taken);
    }
    for tested in suite.cases.iter().flat_map(|case| &case.result) {
        // A passing scenario claims its name too, so a folder always means the same scenario.
        let folder = out.join(stems.claim(&tested.scenario.plan.name));
        let first_failing = tested.seeds.first_failing(&tested.checks);
        failures.extend(first_failing.map(|seed| (&tested.scenario, seed, folder)));
    }
    let written = workers.map(&failures, |(scenario, seed, folder)| {
        output::write_run(folder, &scenario.record(*seed)?).map(|()| folder.join(report::PAGE_FILE))
    });
    written.into_iter().try_for_each(|page| print_report(&page?))
}
