//! Every recording of the real controllers must be reproduced. See `tests/recordings/README.md`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use crate::harness::{points, run_file};

/// How closely a family must match.
#[derive(Clone, Copy)]
struct Closeness {
    /// Seconds by which a change may be early or late.
    tolerance: f64,
    /// A value that lasts no longer than this does not count.
    settle: f64,
}

/// The controllers lag a little in real time, and one change arrives as a burst of steps.
const REAL_TIME: Closeness = Closeness { tolerance: 3.0, settle: 2.0 };

const VIRTUAL_CLOCK: Closeness = Closeness { tolerance: 0.0, settle: 0.0 };

#[test]
fn keda() {
    check_family("keda", 100, REAL_TIME);
}

#[test]
fn keda_2_16() {
    check_family("keda-2.16", 27, REAL_TIME);
}

#[test]
fn keda_2_17() {
    check_family("keda-2.17", 23, REAL_TIME);
}

#[test]
fn hpa() {
    check_family("hpa", 53, REAL_TIME);
}

#[test]
fn workloads() {
    check_family("workloads", 8, REAL_TIME);
}

#[test]
fn rollouts() {
    check_family("rollouts", 34, REAL_TIME);
}

#[test]
fn gnocchi() {
    check_family("gnocchi", 13, REAL_TIME);
}

#[test]
fn escalator() {
    check_family("escalator", 54, VIRTUAL_CLOCK);
}

#[test]
fn cluster_autoscaler() {
    check_family("cluster-autoscaler", 82, VIRTUAL_CLOCK);
}

#[test]
fn karpenter() {
    check_family("karpenter", 75, VIRTUAL_CLOCK);
}

#[test]
fn placement() {
    check_family("placement", 37, VIRTUAL_CLOCK);
}

fn check_family(family: &str, count: usize, closeness: Closeness) {
    let folders = fs::read_dir(Path::new("tests/recordings").join(family)).unwrap();
    let cases: Vec<_> = folders.map(|entry| entry.unwrap().path()).collect();
    assert_eq!(cases.len(), count, "a recording was added or lost");
    let differences: Vec<String> =
        cases.iter().flat_map(|case| differences(case, closeness)).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

fn differences(case: &Path, closeness: Closeness) -> Vec<String> {
    let run = run_file(case.join("scenario.yaml"), &[]);
    let mut recorded: BTreeMap<String, Vec<(f64, f64)>> = BTreeMap::new();
    for row in csv::Reader::from_path(case.join("recorded.csv")).unwrap().deserialize() {
        let (time, series, value): (f64, String, f64) = row.unwrap();
        recorded.entry(series).or_default().push((time, value));
    }
    assert!(!recorded.is_empty(), "{} records nothing", case.display());
    let difference = |(name, recorded): (&String, &Vec<(f64, f64)>)| {
        let real = settled(recorded, closeness.settle);
        let ours = settled(&points(&run, name), closeness.settle);
        let agree = |(a, b): (&(f64, f64), &(f64, f64))| {
            a.1 == b.1 && (a.0 - b.0).abs() <= closeness.tolerance
        };
        let is_same = real.len() == ours.len() && real.iter().zip(&ours).all(agree);
        (!is_same).then(|| {
            format!("{} {name}\n  recorded  {real:?}\n  simulated {ours:?}", case.display())
        })
    };
    recorded.iter().filter_map(difference).collect()
}

fn settled(points: &[(f64, f64)], settle: f64) -> Vec<(f64, f64)> {
    let ends = points.iter().skip(1).map(|(time, _)| *time).chain([f64::INFINITY]);
    let mut lasting: Vec<_> = points
        .iter()
        .zip(ends)
        .filter(|(point, end)| end - point.0 > settle)
        .map(|(point, _)| *point)
        .collect();
    lasting.dedup_by_key(|(_, value)| *value);
    lasting[0].0 = 0.0;
    lasting
}
