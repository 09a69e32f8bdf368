//! What the integration tests share. Each test file uses only a part of it.
#![allow(dead_code)]

pub(crate) mod bare;
pub(crate) mod shop;

pub(crate) mod bench;

use std::path::Path;
use std::process::{Command, Output};

use dryscale::{Run, Scenario};

/// Runs a scenario with some `--set` values.
pub(crate) fn try_run(yaml: &str, settings: &[(&str, &str)]) -> Result<Run, dryscale::Error> {
    let mut scenario = Scenario::from_yaml(yaml)?;
    for (path, value) in settings {
        scenario.set(path, value)?;
    }
    scenario.run()
}

#[track_caller]
pub(crate) fn run(yaml: &str, settings: &[(&str, &str)]) -> Run {
    try_run(yaml, settings).unwrap()
}

/// The message with which a scenario is refused.
#[track_caller]
pub(crate) fn refusal(yaml: &str, settings: &[(&str, &str)]) -> String {
    try_run(yaml, settings).map(drop).expect_err("the scenario should be refused").to_string()
}

/// A series as seconds and values.
#[track_caller]
pub(crate) fn points(run: &Run, series: &str) -> Vec<(f64, f64)> {
    let series = run.series(series).unwrap_or_else(|| panic!("there is no series {series}"));
    series.changes().map(|(time, value)| (time.as_secs_f64(), value)).collect()
}

/// A series of counts that changes on whole seconds.
#[track_caller]
pub(crate) fn steps(run: &Run, series: &str) -> Vec<(u64, u32)> {
    let whole = |(time, value): (f64, f64)| {
        assert!(time.fract() == 0.0 && value.fract() == 0.0, "{series} is {value} at {time}s");
        (time as u64, value as u32)
    };
    points(run, series).into_iter().map(whole).collect()
}

pub(crate) fn warning_ids(run: &Run) -> Vec<&str> {
    run.warnings().iter().map(dryscale::Warning::id).collect()
}

/// Runs the binary in `folder`.
pub(crate) fn dryscale(folder: &Path, arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_dryscale"))
        .current_dir(folder)
        .args(arguments)
        .output()
        .unwrap()
}

/// The `summary.json` that a run writes.
#[track_caller]
pub(crate) fn summary(run: &Run) -> serde_json::Value {
    let folder = tempfile::tempdir().unwrap();
    run.write(&folder).unwrap();
    serde_json::from_slice(&std::fs::read(folder.path().join("summary.json")).unwrap()).unwrap()
}

/// Checks that a scenario is refused with each of `words`.
#[track_caller]
pub(crate) fn assert_refused(yaml: &str, settings: &[(&str, &str)], words: &[&str]) {
    let message = refusal(yaml, settings);
    assert!(words.iter().all(|part| message.contains(part)), "{words:?} are not all in: {message}");
}

/// A series' value after this many seconds.
#[track_caller]
pub(crate) fn value_at(run: &Run, series: &str, seconds: u64) -> f64 {
    let series = run.series(series).unwrap_or_else(|| panic!("there is no series {series}"));
    series.at(std::time::Duration::from_secs(seconds))
}

/// Checks some scores of `owner`, but for rounding.
#[track_caller]
pub(crate) fn assert_scores(run: &Run, owner: &str, expected: &[(&str, f64)]) {
    for (name, expected) in expected {
        let score = run.score(&format!("{owner}.{name}")).unwrap();
        assert!((score - expected).abs() < 1e-6, "{owner}.{name} is {score}, not {expected}");
    }
}

/// Runs the binary in `folder`, from a shell that has first run `setup`.
#[cfg(unix)]
pub(crate) fn dryscale_after(setup: &str, folder: &Path, arguments: &[&str]) -> Output {
    Command::new("sh")
        .current_dir(folder)
        .args(["-c", &format!("{setup} && exec \"$0\" \"$@\""), env!("CARGO_BIN_EXE_dryscale")])
        .args(arguments)
        .output()
        .unwrap()
}
