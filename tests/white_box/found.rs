//! Worlds that once broke an invariant, each too rare for the usual few cases to meet again.

use std::time::Duration;

use crate::{Run, Scenario};

fn run(scenario: &str) -> Run {
    Scenario::from_yaml(scenario).unwrap().run().unwrap()
}

/// The fluid downstream ends a phase a rounding error before the run ends.
#[test]
fn the_last_value_of_a_series_of_requests_is_the_final_level() {
    let run = run(include_str!("../worlds/found/phase-at-the-end.json"));
    let in_flight = run.series("web.inFlight").unwrap().at(Duration::MAX);
    assert_eq!((in_flight, run.score("web.unanswered")), (6.0, Some(6.0)));
}

/// `api` starts in its cluster between the killing of `db`'s pod and the poll that takes `db` to zero.
#[test]
fn a_workload_that_needs_no_node_schedules_no_other_workloads_pod() {
    let run = run(include_str!("../worlds/found/placed-stranger.json"));
    assert_eq!(run.series("db.terminating").unwrap().at(Duration::ZERO), 0.0);
}
