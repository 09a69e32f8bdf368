//! Traces in the shapes that monitoring systems and spreadsheets give them.

mod meaning;

use std::fs;

use dryscale::Scenario;

use crate::harness::{Project, points, summary, warning_ids};

/// The load in most files below: five minutes apart from 2026-01-31T23:50Z, with a gap at 10m.
const LOAD: [(f64, f64); 3] = [(0.0, 1200.5), (300.0, 30.0), (900.0, 60.0)];
const START: &str = "2026-01-31T23:50:00Z";
const PLAIN: &str =
    "time,value\n2026-01-31 23:50,1200.5\n2026-01-31 23:55,30\n2026-02-01 00:05,60\n";

/// A scenario of 20m whose signal `load` has a file of this content, and these further keys.
fn prepare(content: impl AsRef<[u8]>, keys: &str) -> (Scenario, Project) {
    let yaml = format!(
        "duration: 20m\nsignals: {{load: {{file: data\\trace, {keys}}}}}\n\
         sources: {{probe: {{reads: load, feeds: []}}}}\nworkloads: {{web: {{}}}}\n"
    );
    let project = Project::with_scenario(&yaml).with("data/trace", content);
    (Scenario::load(project.path("scenario.yaml")).unwrap(), project)
}

#[track_caller]
fn values(content: &str, keys: &str) -> Vec<(f64, f64)> {
    points(&prepare(content, keys).0.run().unwrap(), "probe.value")
}

/// Checks the values and their start. `from` is refused, or shifts the values,
/// unless the first row is at `START`.
#[track_caller]
fn assert_is_the_load(content: &str, keys: &str) {
    assert_eq!(values(content, &format!("from: {START}, {keys}")), LOAD, "{content}");
    assert_eq!(values(content, keys), LOAD, "{content}");
}

#[track_caller]
fn assert_trace_refused(content: &str, keys: &str, location: &str, expected: &str) {
    let message = prepare(content, keys).0.run().map(drop).expect_err(content).to_string();
    assert!(message.contains(expected) && message.contains(&format!("{location}\n")), "{message}");
}

fn table(header: &str, rows: [&str; 3], row: impl Fn(&str, f64) -> String) -> String {
    let rows = rows.iter().zip(LOAD).map(|(cell, (_, value))| row(cell, value) + "\n");
    format!("{header}\n{}", String::from_iter(rows))
}

#[test]
fn every_usual_spelling_of_time_reads_alike() {
    for (times, keys) in [
        (["2026-01-31T23:50:00Z", "2026-02-01T00:55:00+01:00", "2026-02-01T00:05:00.0000000Z"], ""),
        (
            ["2026-01-31 18:50", "2026-01-31 18:55", "2026-01-31 19:05"],
            "timezone: America/New_York",
        ),
        (["2026/01/31 23:50:00", "2026/1/31 23:55", "2026-02-01 00:05:00 +0000 UTC"], ""),
        (["1769903400", "1769903700.000", "1.7699043e9"], ""),
        (["202601312350", "20260131235500", "202602010005"], ""),
        (["1769903400000", "1769903700000", "1769904300000"], ""),
        (["1769903400000000000", "1769903700000000000", "1769904300000000000"], ""),
        (["31/01/2026 23:50", "31/01/2026 23:55", "01/02/2026 00:05"], ""),
        (["1/31/26 11:50 PM", "1/31/26 11:55:00 PM", "2/1/26 12:05 AM"], ""),
        (
            ["1/2/2026 0:50", "1/2/2026 0:55", "1/2/2026 1:05"],
            "timeFormat: day-first, timezone: '+01:00'",
        ),
        (
            ["2/1/2026 0:50", "2/1/2026 0:55", "2/1/2026 1:05"],
            "timeFormat: month-first, timezone: '+01:00'",
        ),
        (["31.01.2026 23:50", "31 Jan 2026 23:55:00", "Feb 1, 2026 @ 00:05:00.000"], ""),
        (
            ["Sat, 31 Jan 2026 23:50:00 GMT", "01/Feb/2026:01:55:00 +0200", "1 February 2026 0:05"],
            "",
        ),
        (["46053.993056", "46053.996528", "46054.003472"], "timeFormat: spreadsheet"),
    ] {
        assert_is_the_load(
            &table("Time,value", times, |time, value| format!("\"{time}\",{value}")),
            keys,
        );
    }
}

#[test]
fn elapsed_times_take_their_unit_from_the_heading_or_a_key() {
    for (header, times, keys) in [
        ("minute,load", ["1769903400", "1769903700", "1769904300"], ""),
        ("t,load", ["60", "360", "960"], ""),
        ("t,load", ["\"0,500\"", "\"300,500\"", "\"900,500\""], ""),
        ("time,load", ["0s", "5m", "15m"], ""),
        ("minute,load", ["0", "5", "15"], ""),
        ("x,load", ["0", "300000", "900000"], "timeColumn: x, timeFormat: milliseconds"),
    ] {
        assert_eq!(
            values(&table(header, times, |time, value| format!("{time},{value}")), keys),
            LOAD
        );
    }
}

#[test]
fn every_usual_layout_of_a_table_reads_alike() {
    let times = ["2026-01-31 23:50", "2026-01-31 23:55", "2026-02-01 00:05"];
    for (header, row, keys) in [
        ("", "T,V", ""),
        ("Zeit;Anfragen", "T;V", ""),
        ("\"Time\"\t\"sum(x{a=\"\"b\"\",c=\"\"d\"\"})\"", "T\tV", ""),
        ("sep=|\nvalue|time", "V|T", ""),
        ("Load over time\n\ntime, value,", "T, V,\n,,", ""),
        ("Exported,2026-03-01\nRows,3\nvalue,time", "V,T", ""),
        ("time,value\n(UTC),(req/s)", "T,V", ""),
        (",time,host,value", "0,T,web-1,V", ""),
        ("response time,timestamp,Load", "7,T,V", "column: load"),
        ("time,a,a", "T,7,V", "column: 3"),
        ("Series,Time,Value", "a,T,7\nb,T,V", "column: b"),
        ("time,value", "T,V\ntime,value", ""),
    ] {
        let row = |time: &str, value: f64| row.replace('T', time).replace('V', &value.to_string());
        assert_is_the_load(&table(header, times, row), keys);
    }
    assert_is_the_load(&PLAIN.replace("time", "date,time").replace(' ', ","), "");
}

#[test]
fn a_file_saved_by_excel_reads_like_a_clean_one() {
    let text = format!("\u{feff}{}", PLAIN.replace(',', "\t").replace('\n', "\r\n"));
    let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(points(&prepare(bytes, "").0.run().unwrap(), "probe.value"), LOAD);
}

#[test]
fn every_usual_spelling_of_a_value_reads_alike() {
    for (cells, keys) in [
        (["1.200,5", "30", "60,0"], ""),
        (["1,200.50", "3e1", "+60"], ""),
        (["1\u{a0}200,5", "30,000", "60"], ""),
        (["1200,500", "30,000", "60,000"], "decimal: comma"),
        (["1.2005K req/s", "30 req/s", "60.0 req/s"], ""),
        (["72.03K req/min", "1800 req/min", "3.6K req/min"], ""),
        (["1.2005 kB", "30 B", "60 B"], ""),
        (["1200.5 s", "30000 ms", "1 min"], ""),
        (["360150", "9000", "18 K"], "per: 5m"),
        (["2401", "60", "120"], "scale: 0.5"),
    ] {
        let [a, b, c] = cells;
        let read = values(&format!("t;value\n0;{a}\n300;{b}\n900;{c}\n"), keys);
        let rounded: Vec<_> =
            read.iter().map(|(time, value)| (*time, (value * 1e6).round() / 1e6)).collect();
        assert_eq!(rounded, LOAD, "{cells:?}");
    }
}

const PROMETHEUS: &str = r#"{"status": "success", "data": {"resultType": "matrix", "result": [
  {"metric": {"job": "api", "zone": "a"}, "values": [[1769903400, "7"]]},
  {"metric": {"job": "api", "zone": "b"}, "values":
    [[1769903400, "1200.5"], [1769903700, "30"], [1769904000, "NaN"], [1769904300, "60"]]}]}}"#;
const METRIC_DATA: &str = r#"{"MetricDataResults": [
  {"Id": "m1", "Label": "Hits", "Timestamps": ["2026-02-01T00:05:00+00:00"], "Values": [60.0], "StatusCode": "PartialData"},
  {"Id": "m2", "Label": "Errors", "Timestamps": [], "Values": [], "StatusCode": "Complete"},
  {"Id": "m1", "Label": "Hits", "Timestamps": ["2026-01-31T23:55:00+00:00", "2026-01-31T23:50:00+00:00"],
   "Values": [30.0, 1200.5], "StatusCode": "Complete"}], "Messages": []}"#;

#[test]
fn replies_of_monitoring_systems_read_alike() {
    let statistics = r#"{"Label": "Hits", "Datapoints": [
      {"Timestamp": "2026-01-31T23:55:00Z", "Sum": 30, "Maximum": 1, "Unit": "Count"},
      {"Timestamp": "2026-02-01T00:05:00Z", "Sum": 60, "Maximum": 1, "Unit": "Count"},
      {"Timestamp": "2026-01-31T23:50:00Z", "Sum": 1200.5, "Maximum": 1, "Unit": "Count"}]}"#;
    let gnocchi = r#"[["2026-01-31T23:00:00+00:00", 3600.0, 1230.5], ["2026-01-31T23:50:00+00:00", 300.0, 1200.5],
      ["2026-01-31T23:55:00+00:00", 300.0, 30.0], ["2026-02-01T00:05:00+00:00", 300.0, 60.0]]"#;
    for (reply, keys) in [
        (PROMETHEUS, "column: zone=b"),
        (PROMETHEUS, r#"column: '{job="api", zone="b"}'"#),
        (&PROMETHEUS.replace("NaN", "+Inf"), "column: b"),
        (METRIC_DATA, "column: m1"),
        (METRIC_DATA, "column: Hits"),
        (statistics, "column: Sum"),
        (gnocchi, ""),
    ] {
        assert_is_the_load(reply, keys);
    }
}

#[test]
fn gaps_hold_the_value_before_or_read_as_zero() {
    let csv = "t,value\n0,\n60,5\n120,n/a\n180,6\n361,7\n420,8\n";
    assert_eq!(values(csv, ""), [(0.0, 5.0), (180.0, 6.0), (361.0, 7.0), (420.0, 8.0)]);
    let zeroed = [(0, 0), (60, 5), (120, 0), (180, 6), (240, 0), (361, 7), (420, 8), (480, 0)];
    assert_eq!(values(csv, "gaps: zero"), zeroed.map(|(time, value)| (time.into(), value.into())));
    assert_trace_refused(PLAIN, "gaps: refuse", "trace:3", "a gap after `2026-01-31 23:55`");
}

#[test]
fn the_hour_that_autumn_repeats_is_told_apart_by_the_order_of_rows() {
    let mut rows =
        ["02:50,1", "02:55,2", "02:00,3", "02:05,4"].map(|row| format!("2026-10-25 {row}\n"));
    let expected = [(0.0, 1.0), (300.0, 2.0), (600.0, 3.0), (900.0, 4.0)];
    assert_eq!(values(&rows.concat(), "timezone: Europe/Paris"), expected);
    rows.reverse();
    assert_eq!(values(&rows.concat(), "timezone: Europe/Paris"), expected);
}

#[test]
fn several_series_pass_through_the_repeated_hour_together() {
    let by_halves = ["01:30", "02:00", "02:30", "02:00", "02:30", "03:00"];
    for (times, step) in [(&by_halves[..], 1800), (&["01:00", "02:00", "02:00", "03:00"], 3600)] {
        let rows = |(value, time)| format!("2026-10-25 {time},a,{value}\n2026-10-25 {time},b,10\n");
        let csv = String::from_iter(times.iter().enumerate().map(rows));
        let keys = "timezone: Europe/Paris, repeated: sum";
        let (mut scenario, _project) = prepare(format!("time,host,value\n{csv}"), keys);
        let run = scenario.set("duration", "190m").unwrap().run().unwrap();
        let expected = (0..times.len()).map(|row| ((row * step) as f64, row as f64 + 10.0));
        assert_eq!(points(&run, "probe.value")[..times.len()], Vec::from_iter(expected));
    }
}

#[test]
fn the_unit_of_elapsed_times_is_read_once_or_refused() {
    for csv in ["time_mins,rps\n0,1\n10,2\n", "time (min),rps\n0,1\n10m,2\n"] {
        assert_eq!(values(csv, ""), [(0.0, 1.0), (600.0, 2.0)], "{csv}");
    }
    assert_trace_refused("time (days),rps\n0,1\n1,2\n", "", "trace:2", "write them like `2d`");
    assert_eq!(values("time (days),rps\n0d,1\n1d,2\n", ""), [(0.0, 1.0)]);
}

const REQUESTS: &str = "TIMESTAMP,In,Out\n2026-01-31 23:50:00.9000000,10,1\n2026-01-31 23:50:01.8999999,20,2\n\
                        2026-01-31 23:50:04.0000000,30,4\n2026-01-31 23:50:01.9000000,40,8";

#[test]
fn single_requests_are_counted_or_weighed() {
    assert_eq!(
        values(REQUESTS, "rows: requests"),
        [(0.0, 2.0), (1.0, 1.0), (2.0, 0.0), (3.0, 1.0), (4.0, 0.0)]
    );
    assert_eq!(
        values(REQUESTS, "rows: requests, weight: Out, bucket: 2s"),
        [(0.0, 5.5), (2.0, 2.0), (4.0, 0.0)]
    );
}

#[test]
fn single_requests_never_pass_for_samples() {
    let uneven =
        String::from_iter((0..12).map(|power| format!("{},200\n", 1_769_903_400 + (1 << power))));
    for (content, keys, location) in [
        (REQUESTS, "", "trace:1"),
        (REQUESTS, "column: In", "trace:2"),
        ("time\n1769903400\n1769903401\n", "", "trace:2"),
        ("1769903400,200\n1769903400,200\n1769903401,200\n1769903401,200\n", "", "trace:1"),
        ("1769903400.1,200\n1769903400.2,200\n1769903400.3,200\n", "", "trace:1"),
        (&uneven, "", "trace:1"),
    ] {
        assert_trace_refused(content, keys, location, "add `rows: requests`");
    }
    assert_eq!(values(&uneven, "rows: samples"), [(0.0, 200.0)]);
}

#[test]
fn an_empty_or_doubtful_file_is_refused_at_its_own_line() {
    let with = |old, new| PLAIN.replace(old, new);
    let no_series = r#"{"status": "success", "data": {"resultType": "matrix", "result": []}}"#;
    for (content, keys, line, expected) in [
        (" \n", "", 1, "the file is empty"),
        ("sep=,\ntime,value\n", "", 1, "no rows of data"),
        (&format!("# Last week\n{PROMETHEUS}"), "", 1, "text before the JSON"),
        ("time,value\n", "", 1, "no rows of data"),
        ("time,value\n2026-01-31,\n", "", 2, "has no values"),
        ("a,b\n1,2\n", "", 2, "`timeColumn`"),
        ("time,a,b\n2026-01-31,1,2\n", "", 1, "add `column`, and use one of `a`, `b`"),
        (PLAIN, "column: valeu", 1, "did you mean `value`?"),
        ("time,value\n1/2/2026,1\n2/2/2026,2\n", "", 2, "`timeFormat: day-first`"),
        ("time,value\n46053,1\n46054,2\n", "", 2, "`timeFormat: spreadsheet`"),
        ("time,value\n1.7699E+12,1\n1.7699E+12,1\n", "", 2, "has rounded the times"),
        ("time,value\n2026-03-29 02:30,1\n", "timezone: Europe/Paris", 2, "skipped"),
        (&with("1200.5", "\"1,200\""), "", 2, "`decimal: comma`"),
        (&with("1200.5", "1,200"), "", 2, "has 3 cells"),
        (&with(",30", ",about 30"), "", 3, "`about 30` is not a number"),
        (&with(",30", ",30%"), "", 3, "another unit"),
        (&with(",30", ",\"30"), "", 3, "never closes"),
        (&with("23:55", "23:50"), "", 3, "a different value"),
        (&with("2026-01-31 23:50", "yesterday"), "", 2, "`yesterday` is not a time"),
        (&with("2026-01-31 23:55", "2006-01-31 23:55"), "", 3, "stray row"),
        (&format!("{PLAIN}\nTotal,1290.5"), "", 6, "`Total` is not a time"),
        ("t,value\n0,5 req/s\n", "per: 5m", 2, "remove `per`"),
        (no_series, "", 1, "holds no series"),
        ("[]", "", 1, "holds no series"),
        (r#"{"status": "error", "error": "too many samples"}"#, "", 1, "too many samples"),
        (&no_series.replace("matrix", "vector"), "", 1, "an instant query"),
        (PROMETHEUS, "", 1, "use one of `zone=a`, `zone=b`"),
        (PROMETHEUS, "column: job=api", 1, "2 series go by"),
        (&PROMETHEUS.replace("NaN", "many"), "column: b", 4, "`many` is not a number"),
        (&PROMETHEUS[..100], "", 2, "the JSON is broken"),
        (METRIC_DATA, "column: m2", 1, "has no values"),
        (&METRIC_DATA.replace("Complete", "PartialData"), "column: m1", 1, "not complete"),
        (r#"{"kind": "List"}"#, "", 1, "no Prometheus range reply"),
    ] {
        assert_trace_refused(content, keys, &format!("trace:{line}"), expected);
    }
}

#[test]
fn a_bad_key_is_refused_in_the_scenario() {
    for (keys, expected) in [
        ("timezone: Paris", "no time zone `Paris`"),
        ("from: 20m", "outside the trace"),
        ("from: 2026-01-31", "outside the trace"),
        ("weight: value", "add `rows: requests`"),
        ("rows: requests, per: 5m", "which are counted"),
        ("unit: req/fortnight", "a multiple or a rate"),
        ("gaps: skip", "hold, zero, refuse"),
    ] {
        assert_trace_refused(PLAIN, keys, "scenario.yaml:2", expected);
    }
    assert_trace_refused("PK\u{3}\u{4}", "", "scenario.yaml:2", "save it as CSV");
}

#[test]
fn the_summary_has_the_trace_s_clock_and_what_was_assumed() {
    let (mut scenario, _project) = prepare(PLAIN, "per: 5m, from: 7m");
    let run = scenario.set("start", "load").unwrap().run().unwrap();
    assert_eq!(points(&run, "probe.value"), [(0.0, 0.1), (480.0, 0.2)]);
    let summary = summary(&run);
    assert_eq!(summary["start"], "2026-01-31T23:57:00Z");
    let assumed = summary["assumptions"][0].as_str().unwrap();
    for part in [
        "3 rows, for 20m",
        "column `value`",
        "as UTC",
        "counts for 5m",
        "5m apart",
        "1 missing value",
    ] {
        assert!(assumed.contains(part), "{part}: {assumed}");
    }

    let (mut elapsed, _project) = prepare("t,value\n0,1\n", "");
    let refusal = elapsed.set("start", "load").unwrap().run().unwrap_err().to_string();
    assert!(refusal.contains("no trace with dates"), "{refusal}");
}

#[test]
fn a_run_that_outlasts_its_trace_is_warned_unless_the_trace_repeats() {
    let (mut scenario, _project) = prepare(PLAIN, "");
    assert_eq!(warning_ids(&scenario.run().unwrap()), [""; 0]);
    let run = scenario.set("duration", "26m").unwrap().run().unwrap();
    assert_eq!(warning_ids(&run), ["trace-runs-out"]);
    assert!(run.warnings()[0].message().contains("runs out at 20m"));

    let run = scenario.set("signals.load.repeat", "true").unwrap().run().unwrap();
    assert_eq!(warning_ids(&run), [""; 0]);
    assert_eq!(points(&run, "probe.value")[3..], [(1200.0, 1200.5), (1500.0, 30.0)]);
    let run = scenario.set("signals.load.repeat", "21m").unwrap().run().unwrap();
    assert_eq!(warning_ids(&run), ["trace-runs-out"]);
}

#[test]
fn clones_on_other_threads_share_one_reading_of_the_file() {
    let (scenario, project) = prepare(PLAIN, "");
    let mut doubled = scenario.clone();
    scenario.run().unwrap();
    fs::remove_file(project.path("data/trace")).unwrap();
    let run = std::thread::spawn(move || doubled.set("signals.load.scale", 2).unwrap().run());
    assert_eq!(points(&run.join().unwrap().unwrap(), "probe.value")[1], (300.0, 60.0));
}

#[test]
fn a_file_past_the_limit_is_refused() {
    let (scenario, project) = prepare("", "");
    let _project = project.with_blank("data/trace", (512 << 20) + 1);
    assert!(scenario.run().unwrap_err().to_string().contains("the limit of 512 MiB"));
}
