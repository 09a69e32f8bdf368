//! The project's own parsers on valid samples with a few slips in them. Each must refuse the text
//! or make sense of it, and what it accepts must run. `docs/architecture.md` says how to fuzz longer.

use std::fs;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestCaseResult};
use serde_json::json;

use crate::analysis::history::History;
use crate::analysis::{expectations, scores};
use crate::base::units::{Milli, Span};
use crate::commands::timing::{startups, table};
use crate::diagnostic::Result;
use crate::scenario::Documents;
use crate::telemetry::audit;
use crate::telemetry::trace::read_recording;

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
const SCHEDULES: &[&str] =
    &["1 9 * * *", "*/5 8-18/2 1,15 jan-jun MON-fri", "0 0 29 2 ?", "TZ=UTC 0 6 * * 0", "@daily"];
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
const FORMULAS: &[&str] = &["(rps + lag) / 2", "rps > 5 ? max(rps, lag * 1.5) : float(7 % 5) ** 2"];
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
    r#"[["2026-01-05T08:00:00+00:00",60.0,1.5],["2026-01-05T08:01:00+00:00",60.0,2]]"#,
];
const TRACE_OPTIONS: &[&str] = &[
    "",
    "per: 5m, gaps: zero",
    "rows: requests, bucket: 10s",
    "from: 20s, timezone: America/New_York, repeat: true",
    "timeFormat: spreadsheet, decimal: comma",
    "timeFormat: hours, rows: samples",
];

/// What parsers trip over: their own syntax, the ends of number types, and wide characters.
#[rustfmt::skip]
const SPLINTERS: &[&str] = &[
    "", "0", "1", "9", "00", "60", "255", "99999", "2147483647", "4294967296", "9223372036854775807",
    "99999999999999999999999999999999999999999", "0.000000000000000000001", "e308", "e-320", "e9",
    "NaN", "inf", "null", "-", "+", ".", ",", ";", ":", "/", "*", "%", "_", "=", "<", "!", "@", "#",
    "&", "?", "(", ")", "[", "]", "{", "}", "\"", "'", "\\", " ", "\t", "\n", "\r", "\0", "d", "h", "m",
    "s", "Ei", "T", "Z", "é", "µ", "İ", "½", "٣", "\u{a0}", "\u{2028}", "\u{feff}", "🙂",
];

#[derive(Clone, Debug)]
enum Slip {
    /// This many characters give way to a splinter.
    Splice(usize, &'static str),
    /// The next number gives way to one.
    Renumber(&'static str),
    Repeat(usize),
    CutOff,
}

fn mutated(samples: &[&str]) -> impl Strategy<Value = String> + use<> {
    let slip = prop_oneof![
        8 => (0..3_usize, select(SPLINTERS)).prop_map(|(length, new)| Slip::Splice(length, new)),
        6 => select(&SPLINTERS[..20]).prop_map(Slip::Renumber),
        2 => (1..40_usize).prop_map(Slip::Repeat),
        1 => Just(Slip::CutOff),
    ];
    let samples: Vec<Vec<char>> = samples.iter().map(|sample| sample.chars().collect()).collect();
    (select(samples), vec((any::<Index>(), slip), 1..4)).prop_map(|(mut text, slips)| {
        for (location, slip) in slips {
            let mut tail = text.split_off(location.index(text.len() + 1)).into_iter().peekable();
            match slip {
                Slip::Splice(length, new) => text.extend(new.chars().chain(tail.skip(length))),
                Slip::Renumber(new) => {
                    text.extend(std::iter::from_fn(|| tail.next_if(|c| !c.is_ascii_digit())));
                    text.extend(new.chars().chain(tail.skip_while(char::is_ascii_digit)));
                }
                Slip::Repeat(length) => text.extend(tail.clone().take(length).chain(tail)),
                Slip::CutOff => {}
            }
        }
        text.into_iter().collect()
    })
}

/// A Deployment is made, scaled twice, and gets its pods.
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

/// A run has finite scores, and a refusal is a few clean lines with a place and a fix.
fn is_sound(outcome: Result<Vec<f64>>) -> TestCaseResult {
    match outcome {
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
    Ok(())
}

fn with_formula(formula: &str) -> Result<Documents> {
    let modifiers = json!({"formula": formula, "target": "2"});
    with("ScaledObject/web/spec.advanced.scalingModifiers", &modifiers.to_string())
}

fn with_range(range: &str) -> Result<Vec<f64>> {
    let documents = with("tune.vary['workloads.web.startup']", range)?;
    let tuning = documents.tuning(&documents.compile()?.0)?;
    assert!(tuning.parameters.iter().all(|parameter| !parameter.values.is_empty()));
    Ok(tuning.parameters.iter().map(|parameter| parameter.home).collect())
}

fn file_with(content: &str) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, content).unwrap();
    file
}

/// Slips in samples that are refused anyway would reach little.
#[test]
fn the_samples_are_valid() {
    assert!(DURATIONS.iter().all(|text| Span::parse(text).is_some()));
    assert!(QUANTITIES.iter().all(|text| Milli::parse(text).is_some()));
    PATHS.iter().for_each(|path| drop(run(with(path, "7")).unwrap()));
    FORMULAS.iter().for_each(|formula| drop(run(with_formula(formula)).unwrap()));
    RANGES.iter().for_each(|range| drop(with_range(range).unwrap()));
    TRACES.iter().for_each(|it| drop(read_recording(file_with(it).path(), None, None).unwrap()));
    assert!(!audit::read(audit_log().as_bytes(), "log").unwrap().entries.is_empty());
}

proptest! {
    #![proptest_config(Config {
        cases: 200,
        max_shrink_iters: 2_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn durations(
        text in mutated(DURATIONS),
        path in select(&[
            "workloads.web.startup", "workloads.web.serves.timeout", "faults[0].for", "faults[0].at",
            "faults[0].every", "sources.prom.window", "signals.load.spikes.at", "warmup",
            "controllers.hpa.downscaleStabilization",
        ]),
    ) {
        if let Some(span) = Span::parse(&text) {
            prop_assert_eq!(Span::parse(&span.to_string()), Some(span));
            prop_assert_eq!(Span::parse(&span.as_go_writes_it()), Some(span));
        }
        is_sound(run(with(path, &text)))?;
    }

    #[test]
    fn quantities(
        text in mutated(QUANTITIES),
        path in select(&[
            "workloads.web.requests.cpu", "workloads.web.serves.perPod", "signals.load",
            "ScaledObject/web/spec.triggers[0].metadata.threshold",
        ]),
    ) {
        if let (Some(quantity), Ok(number)) = (Milli::parse(&text), text.parse::<f64>()) {
            let rounding = 0.001 + 1e-12 * number.abs().max(1.0);
            prop_assert!((quantity.as_f64() - number).abs() <= rounding, "{quantity:?}");
        }
        is_sound(run(with(path, &text)))?;
    }

    #[test]
    fn cron_schedules(text in mutated(SCHEDULES), key in select(&["start", "end"])) {
        is_sound(run(with(&format!("ScaledObject/web/spec.triggers[2].metadata.{key}"), &text)))?;
    }

    #[test]
    fn paths(text in mutated(PATHS)) {
        is_sound(run(with(&text, "7")))?;
    }

    #[test]
    fn comparisons(text in mutated(COMPARISONS), form in select(&["always", "eventually", "that"])) {
        is_sound(run(with(&format!("expect[0].{form}"), &text)))?;
    }

    #[test]
    fn formulas(text in mutated(FORMULAS)) {
        is_sound(run(with_formula(&text)))?;
    }

    #[test]
    fn tune_ranges(text in mutated(RANGES)) {
        is_sound(with_range(&text))?;
    }

    /// The first line stays, since a long run is no fault.
    #[test]
    fn whole_scenarios(text in mutated(&[SCENARIO.trim_start_matches("\nduration: 2m")])) {
        is_sound(run(Documents::from_yaml(&format!("duration: 2m\n{text}"))))?;
    }

    #[test]
    fn traces(text in mutated(TRACES), options in select(TRACE_OPTIONS)) {
        let file = file_with(&text);
        if let Ok(recording) = read_recording(file.path(), None, None) {
            prop_assert!(recording.points.is_sorted_by(|a, b| a.0 < b.0));
            prop_assert!(recording.points.iter().all(|(_, value)| value.is_finite()));
        }
        is_sound(run(with("signals.load", &format!("{{file: {}, {options}}}", json!(file.path())))))?;
    }

    #[test]
    fn audit_lines(text in mutated(&[&audit_log()])) {
        if let Ok(audit::Timings { entries, .. }) = audit::read(text.as_bytes(), "log") {
            let scalings: Vec<serde_json::Value> = serde_json::from_str(&table::json(&entries))?;
            prop_assert!(scalings.iter().all(|it| it["seconds"].as_f64().is_none_or(|s| s >= 0.0)));
            prop_assert_eq!(scalings.len(), entries.len());
            let for_people = table::table(&entries) + &startups::workloads_block(&entries);
            prop_assert!(!for_people.contains(['\0', '\r']), "{for_people}");
        }
    }
}
