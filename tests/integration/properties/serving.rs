//! No work is lost or made up, and looking at a queue changes nothing.

use std::time::Duration;

use dryscale::Run;
use proptest::prelude::*;

use crate::{common, config};

const SCORES: [&str; 11] = [
    "arrived",
    "served",
    "dropped",
    "waitP50",
    "waitP95",
    "waitP99",
    "waitMax",
    "accuracyUnder",
    "accuracyOver",
    "podHours",
    "scalings",
];

fn load() -> impl Strategy<Value = String> {
    let shape = prop_oneof![
        (0..400, 1..500, 0..400).prop_map(|(a, at, b)| format!("steps: {{0s: {a}, {at}s: {b}}}")),
        (0..400, 1..500, 0..400).prop_map(|(a, at, b)| format!("ramp: {{0s: {a}, {at}s: {b}}}")),
        (1..400, 60..900).prop_map(|(max, s)| format!("sine: {{min: 0, max: {max}, period: {s}}}")),
    ];
    let modifiers = ["", "noise: 30%", "poisson: 3s", "bursts: {every: 2m, for: 7s, times: 9}"];
    (shape, prop::sample::select(modifiers.to_vec()))
        .prop_map(|(shape, modifier)| format!("{{{shape}, {modifier}}}"))
}

fn queue() -> impl Strategy<Value = String> {
    let timeout = prop::sample::select(vec!["null", "0s", "300ms", "45s"]);
    (0.5..80.0, timeout, 1..12, prop_oneof![Just(0), 1..20]).prop_map(
        |(per_pod, timeout, partitions, pause)| {
            format!(
                "perPod: {per_pod}, timeout: {timeout}, partitions: {partitions}, resizePause: {pause}"
            )
        },
    )
}

prop_compose! {
    /// `web` scales on its own queue and feeds `db`. Longer runs are sampled more coarsely.
    fn chain()(
        load in load(),
        queues in [queue(), queue()],
        reads in prop::sample::select(vec!["backlog", "arrivals", "throughput"]),
        window in prop::sample::select(vec![0, 60]),
        duration in prop_oneof![4 => 100..900, 1 => 4_000..7_000],
        warmup in prop_oneof![Just(0), 1..100],
        (startup, seed) in (0..60, 0..1_000),
    ) -> String {
        let [web, db] = queues;
        format!(r#"
duration: {duration}
warmup: {warmup}
seed: {seed}
controllers: {{phases: seeded}}
manifests:
  - apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {{name: web}}
    spec:
      scaleTargetRef: {{name: web}}
      cooldownPeriod: 30
      triggers: [{{type: aws-sqs-queue, metadata: {{queueLength: "40"}}}}]
signals: {{load: {load}}}
sources: {{queue: {{reads: web.{reads}, window: {window}, feeds: web}}}}
workloads:
  web: {{startup: {startup}, serves: {{arrivals: load, {web}}}}}
  db: {{replicas: 3, serves: {{arrivals: [web.throughput, web.drops], {db}}}}}
"#)
    }
}

fn score(run: &Run, workload: &str, name: &str) -> f64 {
    run.score(&format!("{workload}.{name}")).unwrap()
}

proptest! {
    #![proptest_config(config(96))]

    #[test]
    fn all_work_is_served_dropped_or_still_waiting(yaml in chain()) {
        let run = common::run(&yaml, &[]);
        for workload in ["web", "db"] {
            let [arrived, served, dropped] =
                ["arrived", "served", "dropped"].map(|name| score(&run, workload, name));
            let backlog = run.series(&format!("{workload}.backlog")).unwrap().at(Duration::MAX);
            let missing = arrived - served - dropped - backlog;
            prop_assert!(missing.abs() < 1e-6, "{workload} lost {missing} of {arrived}");
        }
    }

    #[test]
    fn more_readers_change_no_score_by_a_bit(yaml in chain(), every in 300..20_000) {
        let scraper = format!("{{reads: web.backlog, scrapeEvery: {every}ms}}");
        let readers = [
            ("sources.scraper", scraper.as_str()),
            ("sources.counter", "{reads: db.throughput, scrapeEvery: 7s, window: 21s}"),
            ("expect", "[{always: web.wait < 5s}, {eventually: db.backlog > web.backlog}]"),
        ];
        let (alone, watched) = (common::run(&yaml, &[]), common::run(&yaml, &readers));
        for workload in ["web", "db"] {
            for name in SCORES {
                let bits = [&alone, &watched].map(|run| score(run, workload, name).to_bits());
                prop_assert_eq!(bits[0], bits[1], "{}.{}", workload, name);
            }
        }
    }
}
