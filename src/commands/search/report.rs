//! The files and the terminal output of `dryscale search`.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use super::findings::{Counterexample, Findings};
use crate::base::Key;
use crate::diagnostic::{Result, counted, printable, run_command};
use crate::plan::FaultKind;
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
        let run = report::files(&counterexample.record)?.into_iter();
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
        let tag = Key::new(broken_name(counterexample))
            .and(&format!("{:?}", counterexample.trial))
            .as_hex();
        let words: Vec<String> = file_safe(broken_name(counterexample))
            .split(['-', '.'])
            .filter(|word| !word.is_empty())
            .map(str::to_lowercase)
            .collect();
        scenario_file(
            counterexample,
            folder,
            format!(
                "{}-{}-{}.yaml",
                file_safe(&counterexample.record.plan.name),
                words.join("-"),
                &tag[..6]
            ),
        )
    };
    findings.counterexamples.iter().map(file).collect()
}

pub(crate) fn terminal(name: &str, findings: &Findings, folder: &Path) -> String {
    let mut lines = Vec::new();
    lines.extend(
        findings.is_interrupted.then(|| {
            "It was interrupted, so a counterexample may not be the smallest.\n".to_owned()
        }),
    );
    for (index, counterexample) in findings.counterexamples.iter().enumerate() {
        let (scenario, page) = file_names(index);
        lines.push(format!("FAIL  {}", printable(broken_name(counterexample))));
        lines.push(format!("      {}", printable(&describe_failure(counterexample))));
        lines.extend(
            counterexample
                .cause
                .iter()
                .map(|cause| format!("      fix: {}", printable(cause.fix()))),
        );
        lines.push(format!("      Replay: {}", run_command(&folder.join(scenario))));
        lines.push(format!(
            "      Report: {}\n",
            printable(&folder.join(page).display().to_string())
        ));
    }
    if !findings.unbroken.is_empty() {
        let list = |counts: &mut dyn Iterator<Item = (&str, u64)>| {
            counts.map(|(name, count)| format!("{name} ({count})")).collect::<Vec<_>>().join(", ")
        };
        lines.push("No trial broke these, which does not show that nothing can:".to_owned());
        lines.extend(findings.unbroken.iter().map(|name| format!("  {}", printable(name))));
        lines.push(format!(
            "\nTrials with each mode: {}.",
            list(&mut findings.modes.iter().map(|(mode, count)| (*mode, *count)))
        ));
        lines.push(format!(
            "Trials that reached each state: {}.",
            list(&mut findings.states.iter().copied())
        ));
    }
    format!(
        "{}: {}\n\n{}\n",
        printable(name),
        counted(findings.trials, "trial"),
        lines.join("\n").trim_end()
    )
}

/// The file names of a counterexample's scenario and page.
fn file_names(index: usize) -> (String, String) {
    match index {
        0 => ("counterexample.yaml".to_owned(), PAGE_FILE.to_owned()),
        _ => (
            format!("counterexample-{}.yaml", index + 1),
            format!("counterexample-{}.html", index + 1),
        ),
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
    File::new(name, counterexample.documents.export(folder, plan, &own_name, &description))
}

fn describe_failure(counterexample: &Counterexample) -> String {
    let expectation = &counterexample.record.expectations[counterexample.expectation];
    let warning = counterexample
        .cause
        .as_ref()
        .map_or(String::new(), |cause| format!(" {}", cause.message()));
    format!("{} breaks it. {}{warning}", describe_trial(counterexample), expectation.message())
}

fn describe_trial(Counterexample { trial, .. }: &Counterexample) -> String {
    let faults = trial.schedule.faults.iter().map(|fault| {
        let length = if fault.candidate.kind == FaultKind::NodeLoss {
            String::new()
        } else {
            format!(" for {}", fault.span())
        };
        format!(
            "`{}` on {} at {}{length}",
            fault.candidate.kind,
            fault.candidate.name,
            fault.start()
        )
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
