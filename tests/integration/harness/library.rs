//! Running a scenario through the library, and reading the run.

use std::path::Path;
use std::time::Duration;

use dryscale::{Error, Run, Scenario, Series, Warning};
use serde_json::Value;

use super::{Project, assert_contains, first_block};

/// Paths and values, as for `--set`.
pub(crate) type Settings<'a> = &'a [(&'a str, &'a str)];

fn run_with(mut scenario: Scenario, settings: Settings) -> Result<Run, Error> {
    for (path, value) in settings {
        scenario.set(path, value)?;
    }
    scenario.run()
}

pub(crate) fn try_run(yaml: &str, settings: Settings) -> Result<Run, Error> {
    run_with(Scenario::from_yaml(yaml)?, settings)
}

#[track_caller]
pub(crate) fn run(yaml: &str, settings: Settings) -> Run {
    try_run(yaml, settings).unwrap()
}

pub(crate) fn try_run_file(path: impl AsRef<Path>, settings: Settings) -> Result<Run, Error> {
    run_with(Scenario::load(path)?, settings)
}

#[track_caller]
pub(crate) fn run_file(path: impl AsRef<Path>, settings: Settings) -> Run {
    try_run_file(path, settings).unwrap()
}

/// Runs `scenarios/NAME.yaml`.
#[track_caller]
pub(crate) fn run_example(name: &str, settings: Settings) -> Run {
    run_file(format!("scenarios/{name}.yaml"), settings)
}

/// Runs the first scenario on a page of the docs.
#[track_caller]
pub(crate) fn run_page(page: &str) -> Run {
    run(&first_block(page, "yaml").replace("manifests/", "scenarios/manifests/"), &[])
}

/// The names that [`run_example`] takes.
pub(crate) fn example_names() -> Vec<String> {
    let files = super::files("scenarios").into_keys().filter(|file| !file.contains('/'));
    files.filter_map(|file| Some(file.strip_suffix(".yaml")?.to_owned())).collect()
}

/// The message with which a scenario is refused.
#[track_caller]
pub(crate) fn refusal(yaml: &str, settings: Settings) -> String {
    try_run(yaml, settings).map(drop).expect_err("the scenario should be refused").to_string()
}

/// Checks that a scenario is refused with each of `words`.
#[track_caller]
pub(crate) fn assert_refused(yaml: &str, settings: Settings, words: &[&str]) {
    assert_contains(refusal(yaml, settings), words);
}

#[track_caller]
pub(crate) fn series<'a>(run: &'a Run, name: &str) -> &'a Series {
    run.series(name).unwrap_or_else(|| panic!("there is no series {name}"))
}

/// A series as seconds and values.
#[track_caller]
pub(crate) fn points(run: &Run, name: &str) -> Vec<(f64, f64)> {
    series(run, name).changes().map(|(time, value)| (time.as_secs_f64(), value)).collect()
}

/// A series of counts that changes on whole seconds.
#[track_caller]
pub(crate) fn steps(run: &Run, name: &str) -> Vec<(u64, u32)> {
    let whole = |(time, value): (f64, f64)| {
        assert!(time.fract() == 0.0 && value.fract() == 0.0, "{name} is {value} at {time}s");
        (time as u64, value as u32)
    };
    points(run, name).into_iter().map(whole).collect()
}

/// A series' value after this many seconds.
#[track_caller]
pub(crate) fn value_at(run: &Run, name: &str, seconds: u64) -> f64 {
    series(run, name).at(Duration::from_secs(seconds))
}

/// Checks some scores of `owner`, but for rounding.
#[track_caller]
pub(crate) fn assert_scores(run: &Run, owner: &str, expected: &[(&str, f64)]) {
    for (name, expected) in expected {
        let score = run.score(&format!("{owner}.{name}")).unwrap();
        assert!((score - expected).abs() < 1e-6, "{owner}.{name} is {score}, not {expected}");
    }
}

pub(crate) fn warning_ids(run: &Run) -> Vec<&str> {
    run.warnings().iter().map(Warning::id).collect()
}

/// A folder with the files that a run writes.
#[track_caller]
pub(crate) fn written(run: &Run) -> Project {
    let folder = Project::new();
    run.write(folder.path("")).unwrap();
    folder
}

/// The run's `summary.json`.
#[track_caller]
pub(crate) fn summary(run: &Run) -> Value {
    written(run).json("summary.json")
}

/// The lines of the run's `decisions.jsonl`.
#[track_caller]
pub(crate) fn decisions(run: &Run) -> Vec<Value> {
    let lines = written(run).read("decisions.jsonl");
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
