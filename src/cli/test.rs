//! `dryscale test`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;

use super::options::{Adjustments, Force, Jobs, Seeds};
use super::{BAD_INPUT, diagnose, print, print_report, verdict};
use crate::advice::Review;
use crate::batch::CompiledScenario;
use crate::commands::test::report::View;
use crate::commands::test::{Status, Suite};
use crate::diagnostic::{Result, printable_path};
use crate::output::{DATA_FILES, Guard, Outputs, REPORT_FILES, Staged};
use crate::report::{self, File, Stems};
use crate::scenario::{self, Inputs, Variant};

const JUNIT_FILE: &str = "junit.xml";
const MARKDOWN_FILE: &str = "test.md";

/// Hold scenarios to their expectations, also in any trials that they ask for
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

    #[command(flatten)]
    force: Force,
}

pub(super) fn execute(arguments: &Arguments) -> Result<ExitCode> {
    let (variant, workers) = (arguments.adjustments.read()?, arguments.jobs.workers()?);
    let mut guard = guard(arguments, &variant)?;
    let suite = Suite::run(&arguments.paths, &variant, arguments.seeds.count, &workers)?;
    let adjustments = &arguments.adjustments;
    let flags: Vec<String> = adjustments.manifest_flags().chain(adjustments.flags()).collect();
    let view = View::of(&suite, &flags, &|path, seed, more| adjustments.replay(path, seed, more));
    print(&view.terminal())?;
    diagnose_all(&suite);

    let [junit, markdown] = [(JUNIT_FILE, view.junit()), (MARKDOWN_FILE, view.markdown())]
        .map(|(name, text)| File::new(name, text));
    let mut staged = Vec::new();
    for (path, file) in [(&arguments.junit, &junit), (&arguments.markdown, &markdown)] {
        staged.extend(path.iter().map(|path| Staged::file(path, &file.bytes)));
    }
    let mut pages = Vec::new();
    if let Some(out) = &arguments.out {
        let failures = failures(&suite, out);
        staged.push(Staged::folder(out, &[junit, markdown]));
        staged.extend(workers.map(&failures, |(scenario, seed, folder)| {
            Staged::run(folder, &Review::of(&scenario.documents, scenario.record(*seed)?, None))
        }));
        pages.extend(failures.iter().map(|(.., folder)| folder.join(report::PAGE_FILE)));
    }
    // A scenario from a pipe could not be read beforehand.
    for tested in suite.cases.iter().flat_map(|case| &case.result) {
        guard.protect(tested.scenario.documents.inputs());
    }
    guard.commit(staged)?;
    pages.iter().try_for_each(|page| print_report(page))?;
    Ok(match suite.count(Status::Broken) {
        0 => verdict(suite.count(Status::Failed) == 0),
        _ => ExitCode::from(BAD_INPUT),
    })
}

/// Checks the outputs against all that the scenarios read, before any of them runs.
fn guard(arguments: &Arguments, variant: &Variant) -> Result<Guard> {
    let Arguments { paths, adjustments, junit, markdown, out, force, .. } = arguments;
    let (mut outputs, mut inputs) = (Outputs::default(), Inputs::of(&adjustments.manifests));
    outputs.file(junit.as_deref(), JUNIT_FILE).file(markdown.as_deref(), MARKDOWN_FILE);
    outputs.folder(out.as_deref(), &[&[JUNIT_FILE, MARKDOWN_FILE]]);
    if junit.is_some() || markdown.is_some() || out.is_some() {
        inputs.add(paths);
        let mut stems = folder_names();
        for (path, _) in scenario::find_scenarios(paths)?.scenarios {
            inputs.extend(Inputs::of_scenario(&path));
            let Some(Ok(documents)) = path.is_file().then(|| variant.load(&path)) else { continue };
            inputs.extend(documents.inputs());
            if let (Some(out), Ok(name)) = (out, documents.name()) {
                let folder = out.join(stems.claim(name));
                outputs.possible_folder(&folder, &[REPORT_FILES, DATA_FILES]);
            }
        }
    }
    force.guard(&outputs, inputs)
}

/// Prints the errors and warnings. A warning that several scenarios share is printed once.
fn diagnose_all(suite: &Suite) {
    let mut given = BTreeSet::new();
    for case in &suite.cases {
        match &case.result {
            Err(error) => diagnose(&format!("\nerror: {}: {error}\n", printable_path(&case.path))),
            Ok(tested) => {
                let texts = tested.warnings.iter().map(report::warning_text);
                texts
                    .filter(|text| given.insert(text.clone()))
                    .for_each(|text| diagnose(&format!("\n{text}")));
            }
        }
    }
}

/// The names that the scenarios' folders can take.
fn folder_names() -> Stems {
    let mut stems = Stems::default();
    for taken in [JUNIT_FILE, MARKDOWN_FILE] {
        stems.claim(taken);
    }
    stems
}

/// Each failing scenario, with its first failing seed and the folder for that seed's report.
fn failures<'a>(suite: &'a Suite, out: &Path) -> Vec<(&'a CompiledScenario, u64, PathBuf)> {
    let (mut stems, mut failures) = (folder_names(), Vec::new());
    for tested in suite.cases.iter().flat_map(|case| &case.result) {
        // A passing scenario claims its name too, so a folder always means the same scenario.
        let folder = out.join(stems.claim(&tested.scenario.plan.name));
        failures.extend(tested.first_failure().map(|(scenario, seed)| (scenario, seed, folder)));
    }
    failures
}
