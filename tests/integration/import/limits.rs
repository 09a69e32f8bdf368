//! Replies past a limit, and just within one, for a binary that has 1 GiB of address space.
#![cfg(target_os = "linux")]

use serde_json::{Value, json};

use super::mock::{Answer, Mock, Request, http};
use super::steady::project;
use crate::harness::{Output, Project, assert_contains};

/// Imports this long from a server that answers with `answer` if a query has `word` in it.
fn import(
    last: &str,
    word: &'static str,
    answer: impl Fn(&Request) -> Answer + Send + 'static,
) -> (Project, Output) {
    let mock =
        Mock::new(move |it| if it.query().contains(word) { answer(it) } else { it.as_usual() });
    let project = project();
    let output = project.confined(&mock.import("").replace("--last 1h", &format!("--last {last}")));
    (project, output)
}

/// A reply with these series, whose type comes last, so that a parser must hold them twice.
fn matrix(series: &str) -> Answer {
    let data = format!(r#"{{"result":[{series}],"resultType":"matrix"}}"#);
    http("200 OK", "", format!(r#"{{"status":"success","data":{data}}}"#))
}

fn series_without_values(count: usize) -> String {
    Vec::from_iter((0..count).map(|index| format!(r#"{{"metric":{{"a":"{index:x}"}}}}"#))).join(",")
}

#[test]
fn the_imported_time() {
    let (_, output) = import("92d15s", "", Request::as_usual);
    assert_contains(output.refusal(), &["the limit of 92d"]);
}

#[test]
#[ignore = "slow unless optimised"]
fn the_longest_time_is_imported() {
    let (project, output) = import("92d", "", Request::as_usual);
    output.exits(0);
    let trace =
        project.json("out/import.json")["imported"][0]["numbers"][0]["value"]["file"].take();
    let rows = project.read(&format!("out/{}", trace.as_str().unwrap())).lines().count();
    assert_eq!(rows, 1 + 92 * 24 * 240);
}

#[test]
fn the_size_of_a_reply() {
    let (_, output) = import("1h", "irate", |_| matrix(&" ".repeat(16 << 20)));
    assert_contains(output.refusal(), &["more than the limit of 16 MiB"]);
}

/// Each series takes fifty times the memory of its text.
#[test]
fn a_reply_within_the_limit_that_memory_cannot_hold() {
    let reply = matrix(&series_without_values(660_000));
    let (_, output) = import("1h", "irate", move |_| reply.clone());
    assert_contains(output.refusal(), &["memory runs out, before the limit of 16 MiB"]);
}

#[test]
fn the_points_of_a_query() {
    let (_, output) =
        import("1d", "irate", |_| matrix(&series_without_values(4_000_000 / 5_760 + 1)));
    assert_contains(output.refusal(), &["more than the limit of 4000000 points", "`sum(…)`"]);
}

#[test]
fn the_faults_of_a_source() {
    // Every two minutes, scrapes are lost for one.
    let (project, output) = import("7h", "irate", |request| {
        let points = request.instants().into_iter().enumerate().filter(|(row, _)| row % 8 < 4);
        let values = Value::from_iter(points.map(|(_, time)| json!([time, "100"])));
        matrix(&json!({"metric": {}, "values": values}).to_string())
    });
    assert_contains(output.exits(0), &["210 faults, and only the longest 200"]);
    assert_eq!(
        project.json("out/import.json")["imported"][0]["faults"].as_array().unwrap().len(),
        200
    );
}

/// Every reply repeats the same six, which must not use up the room for others.
#[test]
fn the_warnings_of_the_server() {
    let (_, output) = import("5m", "hits_total", |request| {
        let mut reply = request.usual_reply();
        let count = if request.query().contains("irate") { 50 } else { 6 };
        reply["warnings"] = (0..count).map(|index| format!("store {index} is down")).collect();
        http("200 OK", "", reply.to_string())
    });
    assert_eq!(output.exits(0).stderr.matches("Prometheus warned").count(), 10);
}
