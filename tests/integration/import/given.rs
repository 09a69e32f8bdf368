//! The queries that `--traffic` takes for work a second, and those that it must not.

use serde_json::json;

use super::mock::{Mock, http};
use super::result::Imported;
use super::steady::project;
use crate::harness::assert_contains;

/// A server on which a query of `served` gives `value` of each row, unless it takes a rate.
fn serving(value: fn(usize) -> usize) -> Mock {
    Mock::new(move |request| {
        let (query, rows) = (request.query(), request.instants().into_iter().enumerate());
        if !query.contains("served") || query.contains("rate(") || query.contains("_over_time") {
            return request.as_usual();
        }
        let values = Vec::from_iter(rows.map(|(row, time)| json!([time, value(row).to_string()])));
        let data = json!({"resultType": "matrix", "result": [{"metric": {}, "values": values}]});
        http("200 OK", "", json!({"status": "success", "data": data}).to_string())
    })
}

fn load(mock: &Mock, query: &str) -> Vec<f64> {
    Imported::by(project(), &mock.import(&format!("--traffic '{query}'"))).load()
}

#[test]
fn a_counter_outside_any_rate_is_refused() {
    let mock = serving(|_| 100);
    for (query, counter) in [
        ("a_total + b_total", "a_total"),
        ("sum(waits_count) / 60", "waits_count"),
        ("sum(rate(a_total[1m])) + sum(b_total)", "b_total"),
        ("2 * max_over_time(a_total[5m])", "a_total"),
    ] {
        let refusal = project().run(&mock.import(&format!("--traffic '{query}'"))).refusal();
        let named = format!("`--traffic {query}` reads the counter `{counter}` outside any rate");
        assert_contains(refusal, &[&named, "put `rate(…)` around"]);
    }
}

#[test]
fn one_counter_gives_its_rate_whatever_its_labels_are() {
    let mock = serving(|_| 7);
    for query in ["hits_total", r#"sum(hits_total{served=~".+"})"#] {
        assert_eq!(load(&mock, query), [100.0; 240], "{query}");
    }
}

#[test]
fn a_series_of_another_name_is_refused_if_it_counts_up() {
    // The second restarts twice.
    for mock in [serving(|row| 10 * row), serving(|row| 10 * (row % 100))] {
        let refusal = project().run(&mock.import("--traffic served")).refusal();
        assert_contains(
            refusal,
            &["`--traffic served` keeps rising", "put `rate(…)` around", "`1 * (…)`"],
        );
    }
    assert_eq!(load(&serving(|row| row), "1 * (served)")[..3], [0.0, 1.0, 2.0]);
    assert_eq!(load(&serving(|row| 50 + row % 5), "served")[3..6], [53.0, 54.0, 50.0]);
}
