//! The files of `dryscale search`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::FollowUp;
use crate::advice::Review;
use crate::base::Key;
use crate::diagnostic::Result;
use crate::report::{
    self, DATA_FILES, DECISIONS_FILE, File, Listing, PAGE_FILE, SUMMARY_FILE, TRAJECTORIES_FILE,
    file_safe, pretty_json,
};
use crate::scenario::Assignment;
use crate::trials::{Counterexample, Findings, Searcher};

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
#[serde(rename_all = "camelCase")]
struct Index<'a> {
    flags: &'a [String],
    trials: u64,
    warm_up_trials: u64,
    interrupted: bool,
    counterexamples: Vec<Entry<'a>>,
    unbroken: &'a [String],
    modes: &'a BTreeMap<&'static str, u64>,
    states: BTreeMap<&'static str, u64>,
    assumptions: Vec<String>,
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
    /// The `PATH=VALUE` of each setting of the fix, if one was found.
    fix: Option<Vec<String>>,
}

/// Where a regression test is saved, and what it holds.
pub(crate) struct SavedTest {
    pub(super) path: PathBuf,
    /// Whether it holds a copy of a manifest, in place of its path.
    pub(super) holds_copy: bool,
    /// Whether it lacks values that `--set` gave the manifests.
    pub(super) has_lost_settings: bool,
}

/// The files to write: all those of a run for the first counterexample, and a page for each other.
pub(crate) fn files(
    searcher: &Searcher,
    (findings, follow_ups): (&Findings, &[FollowUp]),
    folder: &Path,
) -> Result<Vec<File>> {
    let mut files = Vec::new();
    for (index, counterexample) in findings.counterexamples.iter().enumerate() {
        let (scenario, page) = file_names(index);
        files.push(scenario_file(counterexample, folder, scenario));
        let proved = follow_ups[index].cure.as_ref().map_or(&[][..], |cure| &cure.assignments);
        let review = Review::run_knowing(&counterexample.documents, proved)?;
        let run = report::files(&review)?.into_iter();
        files.extend(run.filter(|file| index == 0 || file.name == PAGE_FILE).map(|file| {
            if file.name == PAGE_FILE { File { name: page.clone(), ..file } } else { file }
        }));
    }
    let entries = findings.counterexamples.iter().enumerate().map(|(index, counterexample)| {
        let ((file, report), cure) = (file_names(index), follow_ups[index].cure.as_ref());
        let cause = counterexample.cause.iter().map(|cause| cause.message().to_owned());
        let story = [counterexample.story(), counterexample.message().to_owned()];
        Entry {
            expectation: counterexample.name(),
            file,
            report,
            added_faults: counterexample.trial.schedule.faults.len(),
            story: story.into_iter().chain(cause).collect::<Vec<_>>().join(" "),
            fix: cure.map(|cure| cure.assignments.iter().map(Assignment::to_string).collect()),
        }
    });
    let mut listed: Vec<&str> = files.iter().map(|file| file.name.as_str()).collect();
    if !findings.counterexamples.is_empty() {
        listed.extend(DATA_FILES.map(|(name, _)| name));
    }
    let index = pretty_json(&Index {
        flags: &searcher.documents.flags,
        trials: findings.trials,
        warm_up_trials: findings.warm_up_trials,
        interrupted: findings.is_interrupted,
        counterexamples: entries.collect(),
        unbroken: &findings.unbroken,
        modes: &findings.modes,
        states: findings.states.iter().copied().collect(),
        assumptions: searcher.scope(),
        files: listed,
    });
    files.push(INDEX.file(index));
    Ok(files)
}

/// The counterexamples as tests. Each is named by its content, so none is ever saved twice.
pub(crate) fn regression_tests(
    (findings, follow_ups): (&Findings, &[FollowUp]),
    folder: &Path,
) -> (Vec<File>, Vec<SavedTest>) {
    let test = |(counterexample, FollowUp { regression, .. }): (&Counterexample, &FollowUp)| {
        let broken = counterexample.name();
        let tag = Key::new(broken).and(&format!("{:?}", counterexample.trial)).as_hex();
        let words: Vec<String> = file_safe(broken)
            .split(['-', '.'])
            .filter(|word| !word.is_empty())
            .map(str::to_lowercase)
            .collect();
        let scenario = file_safe(&counterexample.record.plan.name);
        let stem = format!("{scenario}-{}-{}", words.join("-"), &tag[..6]);
        let (documents, name) = (regression.to_save(), format!("{stem}.yaml"));
        let mut objects = documents.objects.iter().zip(&regression.documents.objects);
        let saved = SavedTest {
            path: folder.join(&name),
            holds_copy: documents.exports_manifests(),
            has_lost_settings: objects.any(|(saved, set)| !saved.node.means_the_same_as(&set.node)),
        };
        (File::new(name, documents.export(folder, &stem, &description(counterexample))), saved)
    };
    findings.counterexamples.iter().zip(follow_ups).map(test).unzip()
}

/// The file names of a counterexample's scenario and page.
pub(super) fn file_names(index: usize) -> (String, String) {
    match index + 1 {
        1 => ("counterexample.yaml".to_owned(), PAGE_FILE.to_owned()),
        nth => (format!("counterexample-{nth}.yaml"), format!("counterexample-{nth}.html")),
    }
}

fn scenario_file(counterexample: &Counterexample, folder: &Path, name: String) -> File {
    let own_name =
        format!("{}-{}", counterexample.record.plan.name, name.trim_end_matches(".yaml"));
    let mut documents = counterexample.documents.clone();
    documents.scenario.remove("search");
    File::new(name, documents.export(folder, &own_name, &description(counterexample)))
}

fn description(counterexample: &Counterexample) -> String {
    format!(
        "A search found that \"{}\" fails {}.",
        counterexample.name(),
        counterexample.conditions()
    )
}
