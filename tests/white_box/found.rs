//! Worlds that show a mistake too rare for the usual few random cases to meet.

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

/// The wait at `db` reaches its timeout less than a millisecond before the run ends.
#[test]
fn a_phase_in_the_last_millisecond_sets_the_final_values() {
    let run = run(include_str!("../worlds/found/timeout-at-the-end.json"));
    let [wait, backlog] =
        ["db.wait", "db.backlog"].map(|name| run.series(name).unwrap().at(Duration::MAX));
    let [arrived, served, dropped] =
        ["db.arrived", "db.served", "db.dropped"].map(|name| run.score(name).unwrap());
    assert_eq!(wait, 0.3);
    assert!((arrived - served - dropped - backlog).abs() < 1e-6, "{backlog}");
}

/// `api` starts in its cluster between the killing of `db`'s pod and the poll that takes `db` to zero.
#[test]
fn a_workload_that_needs_no_node_schedules_no_other_workloads_pod() {
    let run = run(include_str!("../worlds/found/placed-stranger.json"));
    assert_eq!(run.series("db.terminating").unwrap().at(Duration::ZERO), 0.0);
}

/// A node is unneeded from 141 s and may go 26 s later, so the loop at 171 s taints it.
#[test]
fn a_node_that_a_loop_imagines_is_not_taken_for_a_real_one() {
    let run = run(include_str!("../worlds/found/node-on-its-way.json"));
    let tainted = |seconds| run.series("general.tainted").unwrap().at(Duration::from_secs(seconds));
    assert_eq!([tainted(170), tainted(171)], [0.0, 1.0]);
}

/// One drain times out just before 2,033 s, while a second node waits for its turn.
#[test]
fn no_loop_is_skipped_after_the_unneeded_nodes_change() {
    let run = run(include_str!("../worlds/found/next-drain.json"));
    assert_eq!(run.series("general.tainted").unwrap().at(Duration::from_secs(2_033)), 1.0);
}
