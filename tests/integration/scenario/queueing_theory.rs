//! Single requests against the closed forms of queueing theory, and against the fluid.

use dryscale::Run;

use crate::harness::{points, run};

const SECONDS: f64 = 4_000.0;

/// A run of `pods` fixed pods, with these keys in `serves`.
fn steady(rate: f64, pods: u32, keys: &str) -> Run {
    let workload = format!("{{replicas: {pods}, serves: {{arrivals: load, {keys}}}}}");
    run(
        &format!("duration: {SECONDS}\nsignals: {{load: {rate}}}\nworkloads: {{web: {workload}}}"),
        &[],
    )
}

fn score(run: &Run, name: &str) -> f64 {
    run.score(&format!("web.{name}")).unwrap()
}

/// The mean of a series over the whole run.
fn mean(run: &Run, name: &str) -> f64 {
    let points = points(run, &format!("web.{name}"));
    let ends = points.iter().skip(1).map(|(time, _)| *time).chain([SECONDS]);
    points.iter().zip(ends).map(|((start, value), end)| value * (end - start)).sum::<f64>()
        / SECONDS
}

#[track_caller]
fn assert_within(share: f64, found: f64, expected: f64) {
    assert!(
        (found - expected).abs() <= share * expected,
        "{found} is not within {share} of {expected}"
    );
}

/// Erlang's loss formula: the chance that all of `slots` are in use, if nothing may wait.
fn erlang_b(slots: u32, offered: f64) -> f64 {
    (1..=slots).fold(1.0, |before, slot| offered * before / (f64::from(slot) + offered * before))
}

/// Erlang's C formula: the chance of waiting for one of `slots`, with `offered` in use on average.
fn erlang_c(slots: u32, offered: f64) -> f64 {
    let blocked = erlang_b(slots, offered);
    blocked / (1.0 - offered / f64::from(slots) * (1.0 - blocked))
}

const EXPONENTIAL: &str = "serviceTime: {exponential: {mean: 100ms}}";

#[test]
fn a_shared_queue_waits_as_m_m_c() {
    let run = steady(90.0, 3, &format!("{EXPONENTIAL}, concurrency: 4"));
    // Those that wait do so for an exponential time, at the rate of the spare capacity.
    let (waits, spare) = (erlang_c(12, 9.0), 120.0 - 90.0);
    assert_eq!(score(&run, "waitP50"), 0.0);
    assert_within(0.06, score(&run, "waitP95"), libm::log(waits / 0.05) / spare);
    assert_within(0.06, score(&run, "waitP99"), libm::log(waits / 0.01) / spare);
    assert_within(0.02, mean(&run, "latency"), 0.1 + waits / spare);
    assert_within(0.02, mean(&run, "utilization"), 0.75);
}

#[test]
fn random_balancing_makes_each_pod_an_m_m_1() {
    let run = steady(60.0, 10, &format!("{EXPONENTIAL}, queue: perPod, balance: random"));
    // The latency is exponential, at the rate of one pod's spare capacity.
    for (name, above) in [("latencyP50", 0.5), ("latencyP95", 0.05), ("latencyP99", 0.01)] {
        assert_within(0.04, score(&run, name), -libm::log(above) / (10.0 - 6.0));
    }
}

#[test]
fn a_fixed_service_time_waits_as_m_d_1() {
    let run = steady(70.0, 1, "serviceTime: 10ms");
    // This is the formula of Pollaczek and Khinchine.
    assert_within(0.03, mean(&run, "latency") - 0.01, 0.7 * 0.01 / (2.0 * (1.0 - 0.7)));
    // Below one service time, the chance of waiting at most t is (1 - 0.7) × e^(70 t).
    assert_within(0.03, score(&run, "waitP50"), libm::log(0.5 / 0.3) / 70.0);
}

#[test]
fn with_no_waiting_the_drops_are_those_of_erlangs_loss_formula() {
    let run = steady(40.0, 5, "serviceTime: {median: 100ms, p95: 300ms}, timeout: 0s");
    let sigma = libm::log(3.0) / 1.645;
    let offered = 40.0 * 0.1 * libm::exp(sigma * sigma / 2.0);
    assert_within(0.02, score(&run, "droppedShare"), erlang_b(5, offered));
}

#[test]
fn littles_law_holds_under_every_balancer() {
    let balancers =
        ["roundRobin", "random", "leastBusy"].map(|it| format!("perPod, balance: {it}"));
    let mut latencies = Vec::new();
    for queue in balancers.iter().map(String::as_str).chain(["shared"]) {
        let keys =
            format!("serviceTime: {{median: 200ms, p95: 600ms}}, concurrency: 2, queue: {queue}");
        let run = steady(30.0, 5, &keys);
        let held = mean(&run, "backlog") + mean(&run, "inFlight");
        assert_within(0.02, held, score(&run, "served") / SECONDS * mean(&run, "latency"));
        latencies.push(mean(&run, "latency"));
    }
    let [round_robin, random, least_busy, shared] = latencies[..] else { unreachable!() };
    assert!([shared, least_busy, round_robin, random].is_sorted(), "{latencies:?}");
}

#[test]
fn requests_approach_the_fluid_as_service_times_shrink() {
    // Two pods meet half as much again as they can serve, for two minutes.
    let burst = |per_pod: f64, service: &str, seed: u32| {
        let scenario = format!(
            "{{duration: 6m, seed: {seed}, signals: {{load: {{steps: {{0s: 1, 1m: 3, 3m: 1}}, scale: {per_pod}}}}}, \
             workloads: {{web: {{replicas: 2, serves: {{arrivals: load, timeout: 40s, {service}}}}}}}}}"
        );
        let run = run(&scenario, &[]);
        // The wait counts as a share of the timeout.
        [score(&run, "droppedShare"), score(&run, "waitP50") / 40.0]
    };
    let fluid = burst(1.0, "perPod: 1", 0);
    let errors = [2_000, 200, 20].map(|millis| {
        let service = format!("serviceTime: {{exponential: {{mean: {millis}ms}}}}");
        let runs = (0..8).map(|seed| burst(1_000.0 / f64::from(millis), &service, seed));
        runs.map(|it| (it[0] - fluid[0]).abs() + (it[1] - fluid[1]).abs()).sum::<f64>() / 8.0
    });
    assert!(
        errors[0] > 1.5 * errors[1] && errors[1] > 1.5 * errors[2] && errors[2] < 0.03,
        "{errors:?}"
    );
}
