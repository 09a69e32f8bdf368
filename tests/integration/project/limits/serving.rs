//! The limits on single requests and rollouts.

use std::fmt::Write;

use super::{MIB, numbered, project};

const FROM_FILE: &str = "workloads: {web: {serves: {requests: {file: log}, serviceTime: 1s}}}";

#[test]
fn single_requests() {
    let serves = "workloads: {web: {serves: {arrivals: load, serviceTime: 1h}}}";
    project(serves).always_refuses("--set signals.load=1e7", "fluid");
    // So few are served that the tries fill the queue.
    project(serves).refuses("test --set signals.load=50000", "4,000,000");
}

#[test]
fn retries_and_buckets() {
    let project = project("workloads: {web: {serves: {arrivals: load, serviceTime: 10ms}}}");
    let flags = |attempts: u32, buckets| {
        let bounds = numbered(buckets, |index| format!("{},", index + 1));
        let source =
            format!("{{reads: web.latency, quantile: 0.9, buckets: [{bounds}], feeds: web}}");
        format!(
            "test --set workloads.web.serves.retries.attempts={attempts} --set 'sources.queue={source}'"
        )
    };
    project.refuses(&flags(101, 100), "to 100");
    project.refuses(&flags(100, 101), "1 to 100 bounds");
    project.accepts(&flags(100, 100));
}

#[test]
fn the_size_of_a_file_of_requests() {
    project(FROM_FILE).with_blank("log", 512 * MIB + 1).refuses("run", "limit of 512 MiB");
}

#[test]
#[ignore = "slow unless optimised"]
fn rows_of_a_file_of_requests() {
    let mut csv = String::from("time,service\n");
    (0..=10_000_000).for_each(|second| writeln!(csv, "{second},1").unwrap());
    project(FROM_FILE).with("log", &csv).refuses("run", "limit of 10000000 rows");
}

#[test]
fn pods_that_roll_out() {
    let rollout = |count| {
        let change = "changes: [{at: 1m, workload: db, rollout: true}]";
        project(&format!("workloads: {{db: {{replicas: {count}}}}}\n{change}"))
    };
    rollout(10_001).refuses("run", "limit of 10000");
    rollout(10_000).accepts("test");
}
