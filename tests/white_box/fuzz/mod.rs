//! Fuzzers for the project's own parsers, which mutate valid samples. A parser must refuse the text
//! cleanly, or what it accepts must run. `docs/architecture.md` says how to fuzz longer.

mod audit_logs;
mod import;
mod mutation;
mod nodes;
mod repositories;
mod scenarios;
mod server;
mod traces;

use std::cell::Cell;
use std::fs;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestCaseResult, TestRunner, contextualize_config};

use crate::analysis::{History, expectations, scores};
use crate::diagnostic::{Error, Result};
use crate::scenario::Documents;
use mutation::mutated;

const SCENARIO: &str = r#"
duration: 2m
manifests:
  - apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {name: web}
    spec:
      scaleTargetRef: {name: web}
      fallback: {failureThreshold: 1, replicas: 3}
      triggers:
        - {type: prometheus, name: rps, metadata: &prom {serverAddress: u, query: q, threshold: "5"}}
        - {type: prometheus, name: lag, metadata: {<<: *prom, activationThreshold: '2'}}
        - type: cron
          metadata: {timezone: Europe/Paris, start: 1 9 * * *, end: 0 17 * * *, desiredReplicas: "4"}
signals:
  load: {steps: {0s: 10, 45s: 80}, spikes: {at: 10s, for: 5s, height: 9}}
sources:
  prom: {reads: web.backlog, feeds: [web]}   # é
workloads:
  web: {startup: 10s, requests: {cpu: 1}, serves: {arrivals: load, perPod: 5, timeout: 30s}}
faults:
  - {source: prom, mode: error, at: 1m, for: 40s}
"#;

fn with(path: &str, value: &str) -> Result<Documents> {
    let mut documents = Documents::from_yaml(SCENARIO).expect("the scenario is well formed");
    documents.set(path, value).map(|()| documents)
}

fn run(documents: Result<Documents>) -> Result<Vec<f64>> {
    let (plan, _) = documents?.compile()?;
    let history = History::of(&plan)?;
    expectations::check_all(&plan, &history);
    Ok(scores::all(&plan, &history).into_values().collect())
}

/// Whether the product accepted a text, or else the check that it failed.
type Accepted = Result<bool, TestCaseError>;

/// Checks that a run has finite scores, or that a refusal is clean and has a location.
fn judge(outcome: Result<Vec<f64>>) -> Accepted {
    match &outcome {
        Ok(numbers) => prop_assert!(numbers.iter().all(|it| it.is_finite()), "{numbers:?}"),
        Err(error) => {
            is_clean(error)?;
            // A limit that a run meets on its way is named with the time and the workload instead.
            let is_of_run = error.problem().starts_with("at ") && error.problem().contains("limit");
            prop_assert!(error.location().is_some() || is_of_run, "{error}");
        }
    }
    Ok(outcome.is_ok())
}

/// Checks that a refusal is a few lines with no control characters, and has a fix.
fn is_clean(error: &Error) -> TestCaseResult {
    let text = error.to_string();
    let is_short = text.lines().count() <= 4;
    prop_assert!(
        is_short && !text.contains(['\0', '\r', '\t']) && !text.ends_with("fix: "),
        "{text}"
    );
    Ok(())
}

fn file_with(content: &str) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, content).unwrap();
    file
}

/// Checks the samples and their mutations, each in one of some `contexts`, such as a key to set.
/// A fuzzer that is always refused proves nothing, so every sample and every context must be
/// accepted unmutated, and so must `min_percent` of the mutations.
fn fuzz(
    samples: &[&str],
    contexts: &[&str],
    min_percent: u32,
    check: impl Fn(&str, &str) -> Accepted,
) {
    fuzz_costly(1, samples, contexts, min_percent, check);
}

/// Does the same for a check that takes as long as `cost` usual ones, on so many fewer cases.
fn fuzz_costly(
    cost: u32,
    samples: &[&str],
    contexts: &[&str],
    min_percent: u32,
    check: impl Fn(&str, &str) -> Accepted,
) {
    let accepts = |sample, context| check(sample, context).unwrap();
    for sample in samples {
        assert!(contexts.iter().any(|context| accepts(sample, context)), "refused: {sample}");
    }
    for context in contexts {
        assert!(samples.iter().any(|sample| accepts(sample, context)), "refused: {context}");
    }
    let mut config = contextualize_config(Config {
        cases: 200,
        max_shrink_iters: 2_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    });
    config.cases = config.cases.div_ceil(cost);
    let (cases, accepted) = (config.cases, Cell::new(0));
    let inputs = (mutated(samples), any::<Index>().prop_map(|index| *index.get(contexts)));
    let outcome = TestRunner::new(config).run(&inputs, |(text, context)| {
        let counts = check(&text, context)? && !samples.contains(&text.as_str());
        accepted.set(accepted.get() + u32::from(counts));
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    let percent = 100 * accepted.get() / cases;
    println!("{percent}% of {cases} mutations were accepted");
    assert!(percent >= min_percent, "only {percent}% of the mutations were accepted");
}
