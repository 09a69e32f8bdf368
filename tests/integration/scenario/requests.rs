//! The rules of single requests, on a few whose fate can be worked out by hand.

use dryscale::Run;

use crate::harness::fixtures::{PROMETHEUS_TRIGGER, indented, scaled_object};
use crate::harness::{
    Project, assert_contains, assert_refused, assert_scores, run, run_file, try_run_file, value_at,
    warning_ids,
};

/// A project in which `web` replays a file, with these keys in its entry and in `serves`.
fn project(file: impl AsRef<[u8]>, entry: &str, serves: &str, rest: &str) -> Project {
    let serves = format!("serves: {{requests: {{file: requests.csv}}, {serves}}}");
    let scenario = format!("duration: 5m\nworkloads: {{web: {{{serves}, {entry}}}}}\n{rest}");
    Project::with_scenario(&scenario).with("requests.csv", file)
}

/// Replays requests, each of which is its time and its service time.
#[track_caller]
fn replay(rows: &[(f64, f64)], entry: &str, serves: &str, rest: &str) -> Run {
    let rows = String::from_iter(rows.iter().map(|(time, service)| format!("{time},{service}\n")));
    run_file(
        project(format!("time,service\n{rows}"), entry, serves, rest).path("scenario.yaml"),
        &[],
    )
}

const POISSON: &str = "
duration: 5m
signals: {load: {steps: {0s: 20, 2m: 40}}}
workloads: {web: {replicas: 3, serves: {arrivals: load, serviceTime: {exponential: {mean: 50ms}}}}}
";

#[test]
fn a_try_waits_for_its_own_pod_while_another_is_idle() {
    let rows = [(1.0, 10.0), (2.0, 1.0), (4.0, 1.0)];
    for (queue, wait) in [("shared", 0.0), ("perPod", 7.0), ("perPod, balance: leastBusy", 0.0)] {
        let run = replay(&rows, "replicas: 2", &format!("queue: {queue}"), "");
        assert_scores(&run, "web", &[("waitMax", wait), ("latencyMax", 10.0), ("served", 3.0)]);
    }
}

#[test]
fn a_timeout_ends_a_wait_and_never_a_service() {
    let run = replay(&[(1.0, 10.0), (2.0, 1.0)], "", "timeout: 3s", "");
    assert_scores(
        &run,
        "web",
        &[("served", 1.0), ("dropped", 1.0), ("waitMax", 3.0), ("latencyMax", 10.0)],
    );
}

#[test]
fn a_pod_still_serves_the_tries_whose_client_has_given_up() {
    let serves = "clientTimeout: 2s, retries: {attempts: 2, backoff: 1s}";
    let run = replay(&[(1.0, 10.0)], "", serves, "");
    // The tries are sent at 1s, 4s and 7s, and the pod is busy with them until 31s.
    let scores = [
        ("dropped", 1.0),
        ("retried", 2.0),
        ("abandoned", 3.0),
        ("latencyMax", 8.0),
        ("waitMax", 14.0),
    ];
    assert_scores(&run, "web", &scores);
    assert_eq!([30, 31].map(|time| value_at(&run, "web.inFlight", time)), [1.0, 0.0]);
}

#[test]
fn with_no_ready_pod_a_try_waits_in_a_shared_queue_and_fails_for_its_own() {
    let wake = "changes: [{at: 10s, workload: web, replicas: 1}]";
    let shared = replay(&[(1.0, 2.0)], "replicas: 0", "", wake);
    assert_scores(&shared, "web", &[("served", 1.0), ("latencyMax", 11.0)]);
    let own = replay(&[(1.0, 2.0)], "replicas: 0", "queue: perPod", wake);
    assert_scores(&own, "web", &[("dropped", 1.0), ("latencyMax", 0.0)]);
}

#[test]
fn a_deleted_pod_finishes_within_its_grace_period_or_loses_its_work() {
    let (rows, shrink) =
        ([(1.0, 5.0), (2.0, 60.0)], "changes: [{at: 10s, workload: web, replicas: 1}]");
    // The newer pod holds the long task. It is killed at 40s, and the older starts it again.
    let killed = replay(&rows, "replicas: 2", "", shrink);
    assert_scores(
        &killed,
        "web",
        &[("redelivered", 1.0), ("latencyMax", 98.0), ("podHours", 340.0 / 3_600.0)],
    );
    assert_eq!(warning_ids(&killed), ["grace-cuts-work"]);
    let spared = replay(&rows, "replicas: 2, gracePeriod: 2m", "", shrink);
    assert_scores(
        &spared,
        "web",
        &[("killed", 0.0), ("latencyMax", 60.0), ("podHours", 362.0 / 3_600.0)],
    );
    let failed = replay(&rows, "replicas: 2", "queue: perPod", shrink);
    assert_scores(&failed, "web", &[("killed", 1.0), ("redelivered", 0.0), ("dropped", 1.0)]);
}

#[test]
fn an_unready_pod_finishes_what_it_holds_and_gets_no_more() {
    let fault = "faults: [{workload: web, mode: unready, at: 5s, for: 1m}]";
    let run = replay(&[(1.0, 10.0), (20.0, 1.0)], "", "", fault);
    assert_scores(&run, "web", &[("killed", 0.0), ("served", 2.0), ("waitMax", 45.0)]);
}

#[test]
fn latency_rises_while_nothing_is_served_and_is_zero_while_nothing_is_open() {
    let fault = "faults: [{workload: web, mode: unready, at: 5s, for: 2m}]";
    let run = replay(&[(1.0, 1.0), (20.0, 1.0)], "", "", fault);
    assert_eq!(
        [0, 60, 120, 200].map(|time| value_at(&run, "web.latency99", time)),
        [1.0, 55.0, 106.0, 0.0]
    );
}

#[test]
fn a_doubtful_file_is_warned_of_with_a_fix_that_fits() {
    let run = |file| run_file(project(file, "", "serviceTime: 1s", "").path("scenario.yaml"), &[]);
    assert_eq!(warning_ids(&run("time,service\n900,1\n")), ["after-the-end"]);
    assert_contains(
        run("time,requests\n0,100\n60,80\n").warnings()[0].fix(),
        &["name that in `arrivals`"],
    );
    assert_scores(&run("time,service_id\n1,7\n20,9\n"), "web", &[("latencyMax", 1.0)]);
}

#[test]
fn each_finished_try_is_a_request_downstream() {
    let scenario = POISSON
        .replace("}}}}}", "}}}}, db: {serves: {arrivals: web.throughput, serviceTime: 1ms}}}");
    let run = run(&scenario, &[]);
    assert_eq!(run.score("db.arrived"), run.score("web.served"));
}

#[test]
fn two_settings_meet_the_same_requests_and_two_seeds_do_not() {
    let scores = |settings: &[(&str, &str)]| {
        let run = run(POISSON, settings);
        ["web.arrived", "web.latencyMax"].map(|score| run.score(score).unwrap())
    };
    // With slots enough, the longest latency is the longest service time.
    let roomy = scores(&[("workloads.web.replicas", "50")]);
    let own_queues =
        [("workloads.web.serves.queue", "perPod"), ("workloads.web.serves.concurrency", "50")];
    assert_eq!(scores(&own_queues), roomy);
    assert_eq!(scores(&[("workloads.web.replicas", "1")])[0], roomy[0]);
    assert_ne!(scores(&[("seed", "1")])[0], roomy[0]);
    assert!((roomy[0] - 9_600.0).abs() < 300.0, "{roomy:?}");
}

#[test]
fn a_quantile_is_interpolated_within_its_bucket_and_stops_at_the_last() {
    let manifest = indented(&scaled_object("web", PROMETHEUS_TRIGGER, "")[4..], 4);
    let scenario = format!(
        "{POISSON}manifests:\n  -\n{manifest}sources: {{prom: {{reads: web.latency, quantile: 0.95, buckets: [0.1, 0.5], feeds: web}}}}"
    );
    let seen = |service| {
        let serves = [
            ("workloads.web.serves.serviceTime", service),
            ("workloads.web.serves.concurrency", "99"),
        ];
        let run = run(&scenario, &serves);
        (value_at(&run, "web/prometheus.seen", 200), warning_ids(&run).contains(&"quantile-capped"))
    };
    assert_eq!([seen("200ms"), seen("1s")], [(0.48, false), (0.5, true)]);
}

#[test]
fn a_service_time_beside_per_pod_keeps_the_capacity() {
    let keys = [("workloads.web.serves.perPod", "100"), ("signals.load", "400")];
    let served = run(POISSON, &keys).score("web.served").unwrap();
    assert!((served / 300.0 - 300.0).abs() < 5.0, "{served}");
}

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    for file in [
        "time,service\n0,0.25\n0.1,1.5\n",
        "\u{feff}Time;Service time (ms)\r\n0,1;1500\r\n0;250\r\n\r\n",
        "timestamp,path,service\n2026-03-01T10:00:00.000Z,/a,250ms\n2026-03-01T10:00:00.100Z,/b,1.5s\n",
    ] {
        let run = run_file(project(file, "", "", "").path("scenario.yaml"), &[]);
        assert_scores(&run, "web", &[("arrived", 2.0), ("waitMax", 0.15), ("latencyMax", 1.65)]);
    }
}

#[test]
fn a_row_with_no_service_time_draws_one() {
    let project = project("time,service\n1,\n5,2\n", "", "serviceTime: 3s", "");
    assert_scores(
        &run_file(project.path("scenario.yaml"), &[]),
        "web",
        &[("latencyMax", 3.0), ("latencyP50", 2.0)],
    );
}

#[test]
fn a_bad_file_is_refused_with_its_place() {
    for (file, words) in [
        ("time,service\n1,0.5\n2,slow\n", &["requests.csv:3", "`slow` is not a service time"][..]),
        ("time,service\n1,0.5\n2,-1\n", &["requests.csv:3", "`-1` is not a service time"]),
        ("time\n1\n2\n", &["serviceTime", "no request in the file has its own"]),
        ("time,service\n1,0.5\n2,\n", &["serviceTime", "request 2 of the file"]),
        ("time,service\n1,0\n2,0\n", &["no request takes any time"]),
    ] {
        let error = try_run_file(project(file, "", "", "").path("scenario.yaml"), &[]).map(drop);
        assert_contains(error.unwrap_err(), words);
    }
}

#[test]
fn keys_that_do_not_fit_are_refused_with_a_fix() {
    for (key, value, words) in [
        ("balance", "random", "add `queue: perPod`"),
        ("perPod", "33", "give the requests that a pod serves at once as `concurrency`"),
        ("concurrency", "0", "the requests that one pod serves at once"),
        ("serviceTime", "{median: 2s, p95: 1s}", "make it at least that long"),
        ("serviceTime", "[]", "it needs a sample"),
        ("retries", "3", "{attempts: 2, backoff: 1s}"),
        ("retries", "{attempts: 101}", "the most tries that follow the first"),
        ("idleTimeout", "5s", "ScaledJob"),
    ] {
        assert_refused(POISSON, &[(&format!("workloads.web.serves.{key}"), value)], &[words]);
    }
    let fluid = ("workloads.web.serves", "{arrivals: load, perPod: 20}");
    for (path, value) in
        [("workloads.web.serves.clientTimeout", "1s"), ("expect", "[that: web.latencyP99 < 1s]")]
    {
        assert_refused(POISSON, &[fluid, (path, value)], &["serviceTime"]);
    }
}

#[test]
fn a_request_from_long_before_the_run_is_refused() {
    let project = project("time\n1\n-10000000000\n", "replicas: 1", "serviceTime: 1s", "");
    project.says(2, "test scenario.yaml", &["requests.csv:3", "before the run starts"]);
}
