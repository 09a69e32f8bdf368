//! Every closed loop must come out as the real runs did. See `docs/fidelity.md` for the margins.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use dryscale::Run;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::harness::{points, run_file, summary};

/// The share, or the amount if that is more, by which a measure may lie outside the real runs.
const MARGINS: [(&str, f64, f64); 12] = [
    ("podHours", 0.05, 0.0),
    ("peak", 0.0, 1.0),
    ("scalings", 0.15, 2.0),
    ("jobs", 0.05, 2.0),
    ("waitP95", 0.15, 0.1),
    ("latencyP50", 0.1, 0.0),
    ("latencyP95", 0.15, 0.0),
    ("latencyP99", 0.15, 0.0),
    ("dropped", 0.2, 20.0),
    ("retried", 0.2, 20.0),
    ("redelivered", 0.2, 2.0),
    ("distance", 0.0, 0.05),
];

#[derive(Deserialize)]
struct Recording {
    workload: String,
    runs: Vec<Outcome>,
    /// The ranges of the measures that chance moves further than a few runs show.
    #[serde(default)]
    wider: BTreeMap<String, (f64, f64)>,
}

#[derive(Deserialize)]
struct Outcome {
    scores: BTreeMap<String, f64>,
    desired: Vec<(f64, f64)>,
    ready: Vec<(f64, f64)>,
}

#[test]
fn queue_workers() {
    check_family("queue-", 8);
}

#[test]
fn web_servers() {
    check_family("web-", 8);
}

#[test]
fn scaled_jobs() {
    check_family("jobs-", 7);
}

#[test]
fn cpu() {
    check_family("cpu-", 1);
}

/// The loops that scale on what a fluid lacks.
const BEYOND_A_FLUID: [&str; 3] = ["web-in-flight", "web-open-requests", "web-latency-p95"];

#[test]
fn the_manual_gives_the_error_of_each_model() {
    let mut cases = cases("");
    cases.retain(|case| !BEYOND_A_FLUID.iter().any(|name| case.ends_with(name)));
    let both = |case: &PathBuf| {
        let (recording, scenario) = (Recording::of(case), case.join("scenario.yaml"));
        let fluid = as_a_fluid(case, &recording.workload);
        let fluid = fluid.each_ref().map(|(path, value)| (path.as_str(), value.as_str()));
        ([run_file(&scenario, &[]), run_file(&scenario, &fluid)], recording)
    };
    let runs = Vec::from_iter(cases.iter().map(both));
    let row = |(label, score): (&str, &str)| {
        let errors = [0, 1].map(|model| {
            let mut errors = Vec::from_iter(
                runs.iter().filter_map(|(ours, real)| real.error(&ours[model], score)),
            );
            errors.sort_by(f64::total_cmp);
            errors
        });
        let [requests, fluid] = errors.each_ref().map(|it| {
            let (median, worst) = (100.0 * it[it.len() / 2], 100.0 * it[it.len() - 1]);
            format!("{median:.1}% | {worst:.0}% | {}", it.iter().filter(|it| **it > 0.1).count())
        });
        format!("| {label} | {} | {requests} | {fluid} |\n", errors[0].len())
    };
    let rows =
        [("Pod-hours", "podHours"), ("p95 wait", "waitP95"), ("Drops, where over 100", "dropped")];
    let (table, page) = (rows.map(row).concat(), fs::read_to_string("docs/serving.md").unwrap());
    assert!(page.contains(&table), "the table is now:\n{table}");
}

/// The settings that give a fluid the arrivals of each second, and pods of the same capacity.
fn as_a_fluid(case: &Path, workload: &str) -> [(String, String); 3] {
    let mut file = csv::Reader::from_path(case.join("requests.csv")).unwrap();
    let rows: Vec<(f64, f64)> = file.deserialize().map(Result::unwrap).collect();
    let seconds = 0..rows[rows.len() - 1].0 as u32 + 2;
    let mut steps = BTreeMap::from_iter(seconds.map(|second| (second, 0)));
    rows.iter().for_each(|(time, _)| *steps.entry(*time as u32).or_default() += 1);
    let mean = rows.iter().map(|(_, service)| service).sum::<f64>() / rows.len() as f64;
    let scenario: Value =
        serde_yaml::from_slice(&fs::read(case.join("scenario.yaml")).unwrap()).unwrap();
    let serves = &scenario["workloads"][workload]["serves"];
    let fluid = json!({
        "arrivals": "counted",
        "perPod": serves["concurrency"].as_f64().unwrap_or(1.0) / mean,
        "timeout": serves.get("timeout").or(serves.get("clientTimeout")),
    });
    [
        ("signals.counted".into(), json!({"steps": steps}).to_string()),
        (format!("workloads.{workload}.serves"), fluid.to_string()),
        (format!("workloads.{workload}.gracePeriod"), "null".into()),
    ]
}

fn cases(prefix: &str) -> Vec<PathBuf> {
    let folders = fs::read_dir("tests/recordings/closed-loops").unwrap().map(Result::unwrap);
    let meant = folders.filter(|it| it.file_name().to_string_lossy().starts_with(prefix));
    meant.map(|it| it.path()).collect()
}

fn check_family(prefix: &str, count: usize) {
    let cases = cases(prefix);
    assert_eq!(cases.len(), count, "a recording was added or lost");
    let misses = Vec::from_iter(cases.iter().flat_map(|case| misses(case)));
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

fn misses(case: &Path) -> Vec<String> {
    let recording = Recording::of(case);
    let (ours, seconds) = simulate(case, &recording.workload);
    let measure = |outcome: &Outcome, name: &str| match name {
        "peak" => outcome.desired.iter().map(|(_, count)| *count).reduce(f64::max),
        "distance" => {
            let others = recording.runs.iter().filter(|other| !std::ptr::eq(*other, outcome));
            others.map(|other| outcome.distance_from(other, seconds)).reduce(f64::min)
        }
        score => outcome.scores.get(score).copied(),
    };
    let miss = |(name, share, amount): (&str, f64, f64)| {
        let real = || recording.runs.iter().filter_map(|run| measure(run, name));
        let low = if name == "distance" { 0.0 } else { real().reduce(f64::min)? };
        let high = real().reduce(f64::max)?;
        let widened = (low - amount.max(share * low), high + amount.max(share * high));
        let (low, high) = recording.wider.get(name).copied().unwrap_or(widened);
        let value = measure(&ours, name).unwrap_or(f64::NAN);
        (!(low..=high).contains(&value))
            .then(|| format!("{}: {name} is {value}, not {low} to {high}", case.display()))
    };
    MARGINS.into_iter().filter_map(miss).collect()
}

/// A run in the form of a real one, and its length in seconds.
fn simulate(case: &Path, workload: &str) -> (Outcome, u32) {
    let run = run_file(case.join("scenario.yaml"), &[]);
    let [desired, ready] = ["desired", "ready"].map(|it| points(&run, &format!("{workload}.{it}")));
    let score =
        |(name, ..): (&str, _, _)| Some((name.into(), run.score(&format!("{workload}.{name}"))?));
    let mut scores = BTreeMap::from_iter(MARGINS.into_iter().filter_map(score));
    let counts = || desired.iter().map(|(_, count)| *count);
    let rises =
        [0.0].into_iter().chain(counts()).zip(counts()).map(|(from, to)| (to - from).max(0.0));
    scores.insert("jobs".into(), rises.sum());
    (Outcome { scores, desired, ready }, summary(&run)["duration"].as_f64().unwrap() as u32)
}

impl Recording {
    fn of(case: &Path) -> Self {
        serde_json::from_slice(&fs::read(case.join("runs.json")).unwrap()).unwrap()
    }

    /// The share by which a run's score lies outside those of the real runs. A few drops have none.
    fn error(&self, run: &Run, score: &str) -> Option<f64> {
        let real = || self.runs.iter().filter_map(|run| run.scores.get(score).copied());
        let (low, high) = (real().reduce(f64::min)?, real().reduce(f64::max)?);
        let ours = run.score(&format!("{}.{score}", self.workload))?;
        let nearest = ours.clamp(low, high);
        (score != "dropped" || low > 100.0).then(|| (ours - nearest).abs() / nearest)
    }
}

impl Outcome {
    /// The area between two runs' ready pods, as a share of the area under those of `real`.
    fn distance_from(&self, real: &Self, seconds: u32) -> f64 {
        let middles = || (0..seconds).map(|second| f64::from(second) + 0.5);
        let between: f64 = middles().map(|it| (self.ready_at(it) - real.ready_at(it)).abs()).sum();
        between / middles().map(|time| real.ready_at(time)).sum::<f64>()
    }

    fn ready_at(&self, time: f64) -> f64 {
        self.ready[self.ready.partition_point(|(since, _)| *since <= time) - 1].1
    }
}
