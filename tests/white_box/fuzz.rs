//! Fuzzers for the project's own parsers, which mutate valid samples. A parser must refuse the text
//! cleanly, or what it accepts must run. `docs/architecture.md` says how to fuzz longer.

use std::cell::Cell;
use std::fs;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner, contextualize_config};
use serde_json::json;

use crate::analysis::{History, expectations, scores};
use crate::base::{Milli, Span};
use crate::commands::timing::{startups, table};
use crate::diagnostic::Result;
use crate::document::Field;
use crate::document::yaml::Node;
use crate::manifest::promql;
use crate::scenario::Documents;
use crate::telemetry::audit;
use crate::telemetry::trace::{Quantity, read_recording};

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
const TRACES: &[&str] = &[
    "time,value\n2026-01-05T08:00:00Z,1.5\n2026-01-05T08:00:30Z,\n2026-01-05T09:01:00+01:00,7\n",
    "sep=;\nZeit;Last\n;req/min\n31.01.2026 14:02;1.250,5\n31.01.2026 14:03;2,46K\n",
    "Date\tTime\tMemory\n1/31/26\t2:02 PM\t1.5 GiB\n1/31/26\t2:03 PM\t900 MiB\n",
    "time,series,value\n0,a,1\n30.25,a,\"1 250\"\n",
    "when|busy\n31 Jan 2026|45%\n01 Feb 2026|n/a\n",
    "1767600000000,3\n1767600015000,4\n1767600030000,5\n",
    r#"{"status":"success","data":{"resultType":"matrix","result":[{"metric":{"job":"a"},"values":[[1767600000,"1"],[1767600015.5,"NaN"]]}]}}"#,
    r#"{"MetricDataResults":[{"Id":"m","Timestamps":["2026-01-05T08:01:00Z","2026-01-05T08:00:00Z"],"Values":[2,1e3],"StatusCode":"Complete"}]}"#,
    r#"{"Label":"n","Datapoints":[{"Timestamp":"2026-01-05T08:00:00Z","Sum":4.0,"Unit":"Count"}]}"#,
    "Time (UTC+2),metric,value,unit\n2026-01-05 08:00,a,9,k req/5m\n2026-01-05 08:01,a,3,k req/5m\n",
    "{\"t\":0,\"data\":{\"hits_total\":5}}\n{\"t\":60,\"data\":{\"hits_total\":65}}\n",
    r#"[["2026-01-05T08:00:00+00:00",60.0,1.5],["2026-01-05T08:01:00+00:00",60.0,2]]"#,
];
const TRACE_OPTIONS: &[&str] = &[
    "",
    "per: 5m, gaps: zero",
    "counter: true, repeated: mean, from: 08:01",
    "where: {metric: a}, unit: MiB, scale: 0.01",
    "rows: requests, bucket: 10s",
    "from: 20s, timezone: America/New_York, repeat: true",
    "timeFormat: spreadsheet, decimal: comma",
    "timeFormat: hours, rows: samples",
];

/// Fragments that parsers trip over: their own syntax, the limits of numbers, and wide characters.
#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "", "0", "1", "9", "00", "60", "255", "99999", "2147483647", "4294967296", "9223372036854775807",
    "99999999999999999999999999999999999999999", "0.000000000000000000001", "e308", "e-320", "e9",
    "NaN", "inf", "null", "-", "+", ".", ",", ";", ":", "/", "*", "%", "_", "=", "<", "!", "@", "#",
    "&", "?", "(", ")", "[", "]", "{", "}", "\"", "'", "\\", " ", "\t", "\n", "\r", "\0", "d", "h", "m",
    "s", "Ei", "T", "Z", "é", "µ", "İ", "½", "٣", "\u{a0}", "\u{2028}", "\u{feff}", "🙂",
];

#[derive(Clone, Debug)]
enum Mutation {
    /// This many characters are replaced by a fragment.
    Splice(usize, &'static str),
    /// The next number is replaced by a fragment.
    Renumber(&'static str),
    Repeat(usize),
    CutOff,
}

fn mutated(samples: &[&str]) -> impl Strategy<Value = String> + use<> {
    let mutation = prop_oneof![
        8 => (0..3_usize, select(FRAGMENTS)).prop_map(|(length, new)| Mutation::Splice(length, new)),
        6 => select(&FRAGMENTS[..20]).prop_map(Mutation::Renumber),
        // Harmless numbers carry a text past its parser.
        12 => select(&["1", "2", "3", "5", "10"]).prop_map(Mutation::Renumber),
        2 => (1..40_usize).prop_map(Mutation::Repeat),
        1 => Just(Mutation::CutOff),
    ];
    let samples: Vec<Vec<char>> = samples.iter().map(|sample| sample.chars().collect()).collect();
    let mutations = |count| vec((any::<Index>(), mutation.clone()), count);
    (select(samples), prop_oneof![mutations(1..2), mutations(1..4)]).prop_map(
        |(mut text, mutations)| {
            for (index, mutation) in mutations {
                let mut tail = text.split_off(index.index(text.len() + 1)).into_iter().peekable();
                match mutation {
                    Mutation::Splice(length, new) => {
                        text.extend(new.chars().chain(tail.skip(length)))
                    }
                    Mutation::Renumber(new) => {
                        text.extend(std::iter::from_fn(|| tail.next_if(|c| !c.is_ascii_digit())));
                        text.extend(new.chars().chain(tail.skip_while(char::is_ascii_digit)));
                    }
                    Mutation::Repeat(length) => text.extend(tail.clone().take(length).chain(tail)),
                    Mutation::CutOff => {}
                }
            }
            text.into_iter().collect()
        },
    )
}

/// A log in which a Deployment is created, is scaled twice, and gets its pods.
fn audit_log() -> String {
    let requests =
        [("create", "", 1), ("patch", "scale", 3), ("update", "", 5), ("update", "status", 5)];
    let line = |(second, (verb, subresource, replicas)): (usize, (&str, &str, u32))| {
        let time = format!("2026-01-05T08:00:0{second}.000000Z");
        let event = json!({
            "kind": "Event", "apiVersion": "audit.k8s.io/v1", "level": "RequestResponse",
            "stage": "ResponseComplete", "verb": verb, "responseStatus": {"code": 200},
            "requestReceivedTimestamp": time, "stageTimestamp": time,
            "objectRef": {
                "apiGroup": "apps", "resource": "deployments", "subresource": subresource,
                "namespace": "shop", "name": "web",
            },
            "responseObject": {
                "metadata": {"uid": "u", "resourceVersion": second.to_string(), "generation": 3},
                "spec": {"replicas": replicas},
                "status": {
                    "replicas": replicas, "availableReplicas": replicas, "readyReplicas": replicas,
                    "updatedReplicas": replicas, "observedGeneration": 3,
                },
            },
        });
        format!("{event}\n")
    };
    requests.into_iter().enumerate().map(line).collect()
}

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

/// Checks that a run has finite scores, or a refusal a few clean lines with a location and a fix.
fn judge(outcome: Result<Vec<f64>>) -> Accepted {
    match &outcome {
        Ok(numbers) => prop_assert!(numbers.iter().all(|it| it.is_finite()), "{numbers:?}"),
        Err(error) => {
            let text = error.to_string();
            let is_clean = text.lines().count() <= 4 && !text.contains(['\0', '\r', '\t']);
            prop_assert!(
                is_clean && text.contains("\n  --> ") && !text.ends_with("fix: "),
                "{text}"
            );
        }
    }
    Ok(outcome.is_ok())
}

fn with_range(range: &str) -> Result<Vec<f64>> {
    let documents = with("tune.vary['workloads.web.startup']", range)?;
    let tuning = documents.tuning(&documents.compile()?.0)?;
    assert!(tuning.parameters.iter().all(|parameter| !parameter.values.is_empty()));
    Ok(tuning.parameters.iter().map(|parameter| parameter.today_index).collect())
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
    let accepts = |sample, context| check(sample, context).unwrap();
    for sample in samples {
        assert!(contexts.iter().any(|context| accepts(sample, context)), "refused: {sample}");
    }
    for context in contexts {
        assert!(samples.iter().any(|sample| accepts(sample, context)), "refused: {context}");
    }
    let config = contextualize_config(Config {
        cases: 200,
        max_shrink_iters: 2_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    });
    let (cases, accepted) = (config.cases, Cell::new(0));
    let inputs = (mutated(samples), any::<Index>().prop_map(|index| *index.get(contexts)));
    let outcome = TestRunner::new(config).run(&inputs, |(text, context)| {
        let counts = check(&text, context)? && !samples.contains(&text.as_str());
        accepted.set(accepted.get() + u32::from(counts));
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    let percent = 100 * accepted.get() / cases;
    assert!(percent >= min_percent, "only {percent}% of the mutations were accepted");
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
fn traces() {
    let no_keys = Node::from(None::<Node>);
    let read =
        |file: &std::path::Path| read_recording(file, &Field::root(&no_keys), Quantity::Load);
    TRACES.iter().for_each(|it| drop(read(file_with(it).path()).unwrap()));
    fuzz(TRACES, TRACE_OPTIONS, 10, |text, options| {
        let file = file_with(text);
        if let Ok(recording) = read(file.path()) {
            prop_assert!(recording.points.is_sorted_by(|a, b| a.0 < b.0));
            prop_assert!(
                recording.points.iter().all(|(_, value)| value.is_none_or(f64::is_finite))
            );
        }
        judge(run(with("signals.load", &format!("{{file: {}, {options}}}", json!(file.path())))))
    });
}

#[test]
fn audit_lines() {
    fuzz(&[&audit_log()], &["log"], 60, |text, name| {
        let Ok(audit::Timings { entries, .. }) = audit::read(text.as_bytes(), name) else {
            return Ok(false);
        };
        let scalings: Vec<serde_json::Value> = serde_json::from_str(&table::json(&entries))?;
        prop_assert!(scalings.iter().all(|it| it["seconds"].as_f64().is_none_or(|s| s >= 0.0)));
        prop_assert_eq!(scalings.len(), entries.len());
        let for_people = table::table(&entries) + &startups::workloads_block(&entries);
        prop_assert!(!for_people.contains(['\0', '\r']), "{for_people}");
        Ok(!entries.is_empty())
    });
}
