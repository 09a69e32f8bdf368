//! The files and the terminal output of `dryscale search`.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use super::findings::{Counterexample, Findings};
use crate::advice::Review;
use crate::base::Key;
use crate::diagnostic::{Result, counted, printable, run_command};
use crate::plan::{FaultCandidate, FaultKind};
use crate::report::{
    self, DATA_FILES, DECISIONS_FILE, File, Listing, PAGE_FILE, SUMMARY_FILE, TRAJECTORIES_FILE,
    file_safe, pretty_json,
};

const INDEX: Listing = Listing {
    file: "search.json",
    key: "files",
    prefixes: &[
        "counterexample",
        "plot-",
        "report.",
        SUMMARY_FILE,
        TRAJECTORIES_FILE,
        DECISIONS_FILE,
    ],
};

#[derive(Serialize)]
struct Index<'a> {
    trials: u64,
    interrupted: bool,
    counterexamples: Vec<Entry<'a>>,
    unbroken: &'a [String],
    modes: &'a BTreeMap<&'static str, u64>,
    states: BTreeMap<&'static str, u64>,
    files: Vec<&'a str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    expectation: &'a str,
    file: String,
    report: String,
    added_faults: usize,
    story: String,
}

/// The files to write: all those of a run for the first counterexample, and a page for each other.
pub(crate) fn files(findings: &Findings, folder: &Path) -> Result<Vec<File>> {
    let mut files = Vec::new();
    for (index, counterexample) in findings.counterexamples.iter().enumerate() {
        let (scenario, page) = file_names(index);
        files.push(scenario_file(counterexample, folder, scenario));
        let run = report::files(&Review::run(&counterexample.documents)?)?.into_iter();
        files.extend(run.filter(|file| index == 0 || file.name == PAGE_FILE).map(|file| {
            if file.name == PAGE_FILE { File { name: page.clone(), ..file } } else { file }
        }));
    }
    let entries = findings.counterexamples.iter().enumerate().map(|(index, counterexample)| {
        let (file, report) = file_names(index);
        Entry {
            expectation: broken_name(counterexample),
            file,
            report,
            added_faults: counterexample.trial.schedule.faults.len(),
            story: describe_failure(counterexample),
        }
    });
    let mut listed: Vec<&str> = files.iter().map(|file| file.name.as_str()).collect();
    if !findings.counterexamples.is_empty() {
        listed.extend(DATA_FILES.map(|(name, _)| name));
    }
    let index = pretty_json(&Index {
        trials: findings.trials,
        interrupted: findings.is_interrupted,
        counterexamples: entries.collect(),
        unbroken: &findings.unbroken,
        modes: &findings.modes,
        states: findings.states.iter().copied().collect(),
        files: listed,
    });
    files.push(INDEX.file(index));
    Ok(files)
}

/// The counterexamples as scenarios. Each is named by its content, so none is ever saved twice.
pub(crate) fn regression_tests(findings: &Findings, folder: &Path) -> Vec<File> {
    let file = |counterexample: &Counterexample| {
        let broken = broken_name(counterexample);
        let tag = Key::new(broken).and(&format!("{:?}", counterexample.trial)).as_hex();
        let words: Vec<String> = file_safe(broken)
            .split(['-', '.'])
            .filter(|word| !word.is_empty())
            .map(str::to_lowercase)
            .collect();
        let scenario = file_safe(&counterexample.record.plan.name);
        let name = format!("{scenario}-{}-{}.yaml", words.join("-"), &tag[..6]);
        scenario_file(counterexample, folder, name)
    };
    findings.counterexamples.iter().map(file).collect()
}

pub(crate) fn terminal(name: &str, findings: &Findings, folder: &Path) -> String {
    let mut lines = Vec::new();
    if findings.is_interrupted {
        lines.push("It was interrupted, so a counterexample may not be the smallest.\n".to_owned());
    }
    for (index, counterexample) in findings.counterexamples.iter().enumerate() {
        let (scenario, page) = file_names(index);
        lines.push(format!("FAIL  {}", printable(broken_name(counterexample))));
        lines.push(format!("      {}", printable(&describe_failure(counterexample))));
        if let Some(cause) = &counterexample.cause {
            lines.push(format!("      fix: {}", printable(cause.fix())));
        }
        lines.push(format!("      Replay: {}", run_command(&folder.join(scenario))));
        let page = folder.join(page).display().to_string();
        lines.push(format!("      Report: {}\n", printable(&page)));
    }
    if !findings.unbroken.is_empty() {
        let list = |counts: &mut dyn Iterator<Item = (&str, u64)>| {
            counts.map(|(name, count)| format!("{name} ({count})")).collect::<Vec<_>>().join(", ")
        };
        lines.push("No trial broke these, which does not show that nothing can:".to_owned());
        lines.extend(findings.unbroken.iter().map(|name| format!("  {}", printable(name))));
        let modes = list(&mut findings.modes.iter().map(|(mode, count)| (*mode, *count)));
        let states = list(&mut findings.states.iter().copied());
        lines.push(format!("\nTrials with each mode: {modes}."));
        lines.push(format!("Trials that reached each state: {states}."));
    }
    let trials = counted(findings.trials, "trial");
    format!("{}: {trials}\n\n{}\n", printable(name), lines.join("\n").trim_end())
}

/// The file names of a counterexample's scenario and page.
fn file_names(index: usize) -> (String, String) {
    match index + 1 {
        1 => ("counterexample.yaml".to_owned(), PAGE_FILE.to_owned()),
        nth => (format!("counterexample-{nth}.yaml"), format!("counterexample-{nth}.html")),
    }
}

fn broken_name(counterexample: &Counterexample) -> &str {
    counterexample.record.expectations[counterexample.expectation].name()
}

fn scenario_file(counterexample: &Counterexample, folder: &Path, name: String) -> File {
    let (plan, stem) = (&counterexample.record.plan, name.trim_end_matches(".yaml"));
    let own_name = if stem.starts_with("counterexample") {
        format!("{}-{stem}", plan.name)
    } else {
        stem.to_owned()
    };
    let description =
        format!("{} breaks \"{}\".", describe_trial(counterexample), broken_name(counterexample));
    let mut documents = counterexample.documents.clone();
    documents.scenario.remove("search");
    File::new(name, documents.export(folder, &own_name, &description))
}

fn describe_failure(counterexample: &Counterexample) -> String {
    let expectation = &counterexample.record.expectations[counterexample.expectation];
    let cause = counterexample.cause.as_ref();
    let warning = cause.map_or(String::new(), |cause| format!(" {}", cause.message()));
    format!("{} breaks it. {}{warning}", describe_trial(counterexample), expectation.message())
}

fn describe_trial(Counterexample { trial, .. }: &Counterexample) -> String {
    let faults = trial.schedule.faults.iter().map(|fault| {
        let FaultCandidate { kind, name, .. } = &*fault.candidate;
        let start = format!("`{kind}` on {name} at {}", fault.start());
        if *kind == FaultKind::NodeLoss { start } else { format!("{start} for {}", fault.span()) }
    });
    let others = [
        trial.load.map(|load| format!("{load}% of the load")),
        trial.seed.map(|seed| format!("the timers' phases of seed {seed}")),
    ];
    match &faults.chain(others.into_iter().flatten()).collect::<Vec<_>>()[..] {
        [] => "The scenario as it is, with no added fault,".to_owned(),
        [only] => only.clone(),
        [first, rest @ ..] => format!("{first}, with {},", rest.join(" and ")),
    }
}
