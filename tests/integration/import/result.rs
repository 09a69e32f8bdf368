//! What an import wrote into `out`.

use serde_json::Value;

use super::server::{Samples, Server};
use crate::harness::{Output, Project};

pub(super) struct Imported {
    pub(super) project: Project,
    pub(super) output: Output,
    /// The first workload's entry in `import.json`.
    pub(super) workload: Value,
}

impl Imported {
    /// Imports the project's `k8s.yaml`, from a server that has these samples.
    #[track_caller]
    pub(super) fn of(project: Project, samples: &Samples, seconds: f64, flags: &str) -> Self {
        Self::by(project, &Server::with(samples).import(seconds, flags))
    }

    #[track_caller]
    pub(super) fn by(project: Project, command: &str) -> Self {
        let output = project.exits(0, command);
        Self { workload: project.json("out/import.json")["imported"][0].take(), project, output }
    }

    /// The value of a marked number, which must have this basis.
    #[track_caller]
    pub(super) fn number(&self, key: &str, basis: &str) -> &Value {
        let numbers = self.workload["numbers"].as_array().unwrap();
        let number = numbers
            .iter()
            .find(|it| it["key"] == key)
            .unwrap_or_else(|| panic!("no {key} in\n{}", self.output));
        assert_eq!(number["basis"], basis, "{number}");
        &number["value"]
    }

    /// The rows of the load's trace, which are 15 seconds apart.
    pub(super) fn load(&self) -> Vec<f64> {
        let trace = self.project.read(&format!(
            "out/{}",
            self.workload["numbers"][0]["value"]["file"].as_str().unwrap()
        ));
        trace.lines().skip(1).map(|line| line.split_once(',').unwrap().1.parse().unwrap()).collect()
    }

    pub(super) fn total_load(&self) -> f64 {
        self.load().iter().sum::<f64>() * 15.0
    }

    /// The mode, the time of day and the seconds of each fault.
    pub(super) fn faults(&self) -> Vec<(&str, &str, f64)> {
        let faults = self.workload["faults"].as_array().unwrap().iter();
        faults
            .map(|it| {
                (
                    it["mode"].as_str().unwrap(),
                    &it["at"].as_str().unwrap()[11..19],
                    it["seconds"].as_f64().unwrap(),
                )
            })
            .collect()
    }

    pub(super) fn divergence(&self) -> &Value {
        assert!(self.workload["backtest"].is_object(), "{}", self.output);
        &self.workload["backtest"]["firstDivergence"]
    }

    /// A score of the scenario, run as a user would run it.
    pub(super) fn score(&self, name: &str) -> f64 {
        self.project.exits(0, "compare out/scenario.yaml out/scenario.yaml --out run");
        self.project.json("run/compare.json")["scores"][name]["head"]["mean"].as_f64().unwrap()
    }
}

#[track_caller]
pub(super) fn assert_within(share: f64, found: f64, real: f64) {
    assert!((found / real - 1.0).abs() <= share, "{found} is not within {share} of {real}");
}

/// The seconds in a value such as `25s` or `380ms`.
pub(super) fn seconds(value: &Value) -> f64 {
    let text = value.as_str().unwrap();
    text.strip_suffix("ms").map_or_else(
        || text.trim_end_matches('s').parse().unwrap(),
        |it| it.parse::<f64>().unwrap() / 1e3,
    )
}
