//! The values and the blocks of a scenario, and the manifests that are written in it.

use proptest::prelude::*;
use serde_json::json;

use super::{SCENARIO, fuzz, judge, run, with};
use crate::base::{Milli, Span};
use crate::diagnostic::Result;
use crate::manifest::promql;
use crate::scenario::Documents;

const DURATIONS: &[&str] = &["90s", "1h30m", "1.5h", "250ms", "7d", "45", "1000us", "0"];
const QUANTITIES: &[&str] = &["500m", "2", "+1.5k", "1.5Gi", "1e3", "12E-3", ".5", "100u"];
const SCHEDULES: &[&str] = &[
    "1 9 * * *",
    "*/5 8-18/2 1,15 jan-jun MON-fri",
    "0 0 29 2 ?",
    "TZ=UTC 0 6 * * 0",
    "30 6,18 * * 1-5",
];
const PATHS: &[&str] = &[
    "faults[0].for",
    "signals.load.steps[\"45s\"]",
    "ScaledObject/web/spec.triggers[0].metadata.threshold",
    "ScaledObject/default:web/metadata.annotations['autoscaling.keda.sh/paused-replicas']",
];
const COMPARISONS: &[&str] = &[
    "web.ready >= 6",
    "web.wait<=1m30s",
    "1% != web.droppedShare",
    "load == 12_000",
    "cost > 0.5",
];
const FORMULAS: &[&str] = &[
    "(rps + lag) / 2",
    "rps > 5 ? max(rps, lag * 1.5) : float(7 % 5) ** 2",
    "let w = {x: 2, y: 1}; sum(map([rps, lag], {# * w.x}))",
];
const QUERIES: &[&str] = &[
    r#"sum by (pod) (rate(hits{pod=~"web-[a-z]{5}", path!='/é\x41'}[1m] offset 30s)) or vector(0)"#,
    "max_over_time(sum(irate(hits[300]))[15m:30s] @ 100) / count(up) # why",
    "clamp_min(quantile_over_time(0.9, busy[1h30m] offset -1), 1e3) or on() vector(2.5)",
];
const RANGES: &[&str] = &[
    "{from: 20, to: 100, step: 5}",
    "{from: 1m, to: 1h, step: 90s}",
    "{from: 500m, to: 2, step: 250m}",
    "{from: 1d, to: 3d, step: 12h}",
    "[60, 2m, 0.5, null]",
];
const TIMES: &[&str] = &[
    "08:01",
    "08:00:30",
    "2026-01-05T08:01:00Z",
    "2026-01-05 09:01 Europe/Paris",
    "2026-01-05T03:00:10-05:00",
];
const VERSIONS: &[&str] = &[
    "{version: 'v1.33.2-eks-1a2b3c', featureGates: {HPAScaleToZero: true}}",
    "{version: '1.29.11+k3s1', featureGates: {HPAContainerMetrics: false}}",
];
const SINGLE_REQUESTS: &str = "
signals: {load: 3}
manifests:
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: web}
    spec:
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
      maxReplicas: 9
      behavior: {scaleUp: {tolerance: 50m}}
      metrics: [{type: External, external: {metric: {name: p95}, target: {type: Value, value: 1}}}]
";
const SERVING: &[&str] = &[
    "sources: {p: {reads: web.latency, quantile: 0.95, buckets: [0.1, 250ms, 2], feeds: web}}
workloads: {web: {serves: {arrivals: load, serviceTime: {median: 250ms, p95: 800ms}, concurrency: 2,
  queue: perPod, clientTimeout: 5s, retries: {attempts: 2, backoff: 1s}}}}",
    "sources: {p: {reads: web.inFlight, scrapeEvery: 10s, window: 30s, feeds: web}}
workloads: {web: {gracePeriod: 9s, serves: {arrivals: load, perPod: 4, partitions: 3, timeout: 2s,
  serviceTime: {exponential: {mean: 500000us}}}}}
faults: [{workload: web, mode: kill, pods: 50%, at: 20s, every: 25s}]",
];
const ROLLOUTS: &[&str] = &[
    "kind: Deployment, spec: {replicas: 8, minReadySeconds: 5, progressDeadlineSeconds: 60,
  strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 1}}}",
    "kind: StatefulSet, spec: {replicas: 4, updateStrategy: {rollingUpdate: {partition: 1}},
  template: {spec: {terminationGracePeriodSeconds: 20, resources: {limits: {cpu: 2}}}}}",
];

fn with_range(range: &str) -> Result<Vec<f64>> {
    let documents = with("tune.vary['workloads.web.startup']", range)?;
    let tuning = documents.tuning(&documents.compile()?.0)?;
    assert!(tuning.parameters.iter().all(|parameter| !parameter.values.is_empty()));
    Ok(tuning.parameters.iter().map(|parameter| parameter.today_index).collect())
}

#[test]
fn durations() {
    #[rustfmt::skip]
    let paths = [
        "workloads.web.startup", "workloads.web.serves.timeout", "faults[0].for", "faults[0].at",
        "faults[0].every", "sources.prom.window", "signals.load.spikes.at", "warmup",
        "controllers.hpa.downscaleStabilization",
    ];
    assert!(DURATIONS.iter().all(|text| Span::parse(text).is_some()));
    fuzz(DURATIONS, &paths, 15, |text, path| {
        if let Some(span) = Span::parse(text) {
            prop_assert_eq!(Span::parse(&span.to_string()), Some(span));
            prop_assert_eq!(Span::parse(&span.as_go_writes_it()), Some(span));
        }
        judge(run(with(path, text)))
    });
}

#[test]
fn quantities() {
    let paths = [
        "workloads.web.requests.cpu",
        "workloads.web.serves.perPod",
        "signals.load",
        "ScaledObject/web/spec.triggers[0].metadata.threshold",
    ];
    assert!(QUANTITIES.iter().all(|text| Milli::parse(text).is_some()));
    fuzz(QUANTITIES, &paths, 20, |text, path| {
        if let (Some(quantity), Ok(number)) = (Milli::parse(text), text.parse::<f64>()) {
            let rounding = 0.001 + 1e-12 * number.abs().max(1.0);
            prop_assert!((quantity.as_f64() - number).abs() <= rounding, "{quantity:?}");
        }
        judge(run(with(path, text)))
    });
}

#[test]
fn cron_schedules() {
    fuzz(SCHEDULES, &["start", "end"], 15, |text, key| {
        judge(run(with(&format!("ScaledObject/web/spec.triggers[2].metadata.{key}"), text)))
    });
}

#[test]
fn paths() {
    fuzz(PATHS, &["7"], 5, |path, value| judge(run(with(path, value))));
}

#[test]
fn comparisons() {
    fuzz(COMPARISONS, &["always", "eventually", "that"], 15, |text, form| {
        judge(run(with(&format!("expect[0].{form}"), text)))
    });
}

#[test]
fn formulas() {
    fuzz(FORMULAS, &["2"], 25, |formula, target| {
        let modifiers = json!({"formula": formula, "target": target}).to_string();
        judge(run(with("ScaledObject/web/spec.advanced.scalingModifiers", &modifiers)))
    });
}

#[test]
fn queries() {
    fuzz(QUERIES, &["15s", "7s", "10m"], 5, |text, scrape_every| {
        promql::read_all(text);
        let source = json!({"reads": "load", "feeds": "web", "window": "query", "scrapeEvery": scrape_every});
        let yaml = SCENARIO.replace("query: q", &format!("query: {}", json!(text)));
        let yaml = yaml.replace("{reads: web.backlog, feeds: [web]}", &source.to_string());
        judge(run(Documents::from_yaml(&yaml)))
    });
}

#[test]
fn tune_ranges() {
    fuzz(RANGES, &[""], 20, |text, _| judge(with_range(text)));
}

/// The first line stays, since a long run is no fault.
#[test]
fn whole_scenarios() {
    fuzz(&[SCENARIO.trim_start_matches("\nduration: 2m")], &["duration: 2m"], 20, |text, first| {
        judge(run(Documents::from_yaml(&format!("{first}\n{text}"))))
    });
}

#[test]
fn times_on_the_clock() {
    fuzz(TIMES, &["faults[0].at", "signals.load.spikes.at", "warmup"], 5, |text, path| {
        let dated = with("start", "2026-01-05T08:00:00Z");
        judge(run(dated.and_then(|mut documents| documents.set(path, text).map(|()| documents))))
    });
}

#[test]
fn kubernetes_versions() {
    fuzz(VERSIONS, &["controllers.kubernetes"], 4, |text, path| judge(run(with(path, text))));
}

#[test]
fn single_requests() {
    fuzz(SERVING, &[SINGLE_REQUESTS], 15, |text, rest| {
        let documents = Documents::from_yaml(&format!("duration: 1m{rest}{text}"));
        judge(run(documents))
    });
}

#[test]
fn rollouts() {
    let changes = [
        "{at: 10s, workload: web, rollout: true}",
        "{at: 0s, workload: web, rollout: true, neverReady: true, replicas: 3}",
    ];
    fuzz(ROLLOUTS, &changes, 20, |text, change| {
        let rest =
            format!("duration: 2m\nworkloads: {{web: {{startup: 15s}}}}\nchanges: [{change}]");
        let manifest = format!("{{apiVersion: apps/v1, metadata: {{name: web}}, {text}}}");
        judge(run(Documents::from_yaml(&format!("{rest}\nmanifests: [{manifest}]"))))
    });
}
