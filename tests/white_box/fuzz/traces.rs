//! Traces of load, recordings to compare a run with, and files of requests.

use std::path::Path;

use proptest::prelude::*;
use serde_json::json;

use super::{SCENARIO, file_with, fuzz, judge, run, with};
use crate::backtest::Recorded;
use crate::document::Field;
use crate::document::yaml::Node;
use crate::scenario::Documents;
use crate::telemetry::trace::{Quantity, read_recording};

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
    r#"[{"timestamp":1767600000,"tags":{"zone":"a"},"value":2},{"timestamp":1767600060,"tags":{"zone":"a"},"value":"3"}]"#,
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
const REQUEST_LOGS: &[&str] = &[
    "time,service\n0.41,0.25\n0.58,1.2\n0.58,\n31,12\n",
    "ts;status;service_time_ms\n05.01.2026 08:00:00;200;1250,5\n05.01.2026 08:00:21;503;80\n",
    "start,took\n1767600000123,400us\n1767600000900,1.5s\n1767600030000,20ms\n",
    "{\"time\":\"2026-01-05T08:00:00.25Z\",\"status\":200,\"service\":0.5}\n{\"time\":\"2026-01-05T08:00:09Z\",\"status\":200,\"service\":2}\n",
];
const REQUEST_OPTIONS: &[&str] = &[
    "",
    "column: took",
    "where: {status: 200}, unit: ms",
    "timeFormat: day-first, decimal: comma, timezone: Asia/Tokyo",
];

#[test]
fn traces() {
    let no_keys = Node::from(None::<Node>);
    let read = |file: &Path| read_recording(file, &Field::root(&no_keys), Quantity::Load);
    TRACES.iter().for_each(|it| drop(read(file_with(it).path()).unwrap()));
    let (plan, _) = Documents::from_yaml(SCENARIO).unwrap().compile().unwrap();
    fuzz(TRACES, TRACE_OPTIONS, 10, |text, options| {
        let file = file_with(text);
        if let Ok(recording) = read(file.path()) {
            prop_assert!(recording.points.is_sorted_by(|a, b| a.0 < b.0));
            prop_assert!(
                recording.points.iter().all(|(_, value)| value.is_none_or(f64::is_finite))
            );
            let recorded = Recorded::of(recording, &plan);
            prop_assert!(
                !recorded.rows.is_empty() && recorded.gaps.is_sorted_by_key(|it| it.start)
            );
        }
        judge(run(with("signals.load", &format!("{{file: {}, {options}}}", json!(file.path())))))
    });
}

#[test]
fn files_of_requests() {
    fuzz(REQUEST_LOGS, REQUEST_OPTIONS, 10, |text, options| {
        let file = file_with(text);
        let log = format!("{{file: {}, {options}}}", json!(file.path()));
        judge(run(with("workloads.web.serves", &format!("{{requests: {log}, serviceTime: 1s}}"))))
    });
}
