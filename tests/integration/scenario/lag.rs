//! Sources that answer late or wrongly, controllers that are down, and the phases of timers.

use std::collections::BTreeSet;

use crate::harness::fixtures::scaled_object_scenario;
use crate::harness::{assert_refused, points, run, steps, value_at, warning_ids};

/// The load doubles at 100s. The HPA reads it every 15s.
const WEB: &str = scaled_object_scenario!(
    r#"
      triggers:
        - {type: prometheus, name: rps, metadata: {serverAddress: a, query: q, threshold: "100"}}"#,
    "
duration: 5m
signals: {load: {steps: {0s: 200, 100s: 400}}}
sources: {prom: {reads: load, feeds: web}}
workloads: {web: {replicas: 2, serves: {arrivals: load, perPod: 1000}}}
"
);
const WINDOW: (&str, &str) = ("sources.prom.window", "1m");
const KEDA_DOWN: (&str, &str) = ("faults", "[{controller: keda, mode: down, at: 1m, for: 100s}]");
const SEEDED: (&str, &str) = ("controllers.phases", "seeded");

fn seen(settings: &[(&str, &str)]) -> Vec<(u64, u32)> {
    steps(&run(WEB, settings), "web/rps.seen")
}

fn desired(settings: &[(&str, &str)]) -> Vec<(u64, u32)> {
    steps(&run(WEB, settings), "web.desired")
}

#[test]
fn a_change_shows_after_the_next_scrape_and_the_delay() {
    assert_eq!(seen(&[]), [(0, 200), (105, 400)]);
    let scrape = ("sources.prom.scrapeEvery", "1m");
    assert_eq!(seen(&[scrape]), [(0, 200), (120, 400)]);
    assert_eq!(seen(&[scrape, ("sources.prom.delay", "31s")]), [(0, 200), (165, 400)]);
    // A delay of 20s is scraped every 10s, so the value of 100s shows at 120s.
    assert_eq!(seen(&[("sources.prom.delay", "20s")]), [(0, 200), (120, 400)]);
}

#[test]
fn a_window_averages_a_signal_or_a_rate_of_work() {
    // At 105s, 5s of the last minute had 200 more.
    let expected = [(0, 200), (105, 217), (120, 267), (135, 317), (150, 367), (165, 400)];
    for reads in ["load", "web.arrivals", "web.throughput"] {
        let seen = points(&run(WEB, &[WINDOW, ("sources.prom.reads", reads)]), "web/rps.seen");
        let whole = seen.iter().map(|(time, value)| (*time as u64, value.round() as u32));
        assert_eq!(whole.collect::<Vec<_>>(), expected, "{reads}");
    }
}

#[test]
fn a_window_counts_a_spike_between_scrapes_and_a_plain_scrape_misses_it() {
    let spike = ("signals.load", "{base: 200, spikes: {at: 91s, for: 3s, height: 1000}}");
    assert_eq!(seen(&[spike, WINDOW]), [(0, 200), (105, 250), (165, 200)]);
    assert_eq!(seen(&[spike, ("sources.prom.scrapeEvery", "15s")]), [(0, 200)]);
}

#[test]
fn a_window_over_a_level_averages_its_scrapes() {
    let settings = [
        WINDOW,
        ("sources.prom.reads", "other.ready"),
        ("workloads.other.replicas", "200"),
        ("changes", "[{at: 100s, workload: other, replicas: 400}]"),
    ];
    assert_eq!(seen(&settings), [(0, 200), (105, 250), (120, 300), (135, 350), (150, 400)]);
}

#[test]
fn a_stale_source_repeats_its_value_and_looks_healthy() {
    let stale = ("faults", "[{source: prom, mode: stale, at: 1m, for: 2m}]");
    assert_eq!(seen(&[stale]), [(0, 200), (180, 400)]);
    assert_eq!(steps(&run(WEB, &[stale]), "web/rps.readable"), [(0, 1)]);
    // It repeats what it would have answered, which at 2m is still the old load.
    let late = [stale, ("faults[0].at", "2m"), ("sources.prom.delay", "1m")];
    assert_eq!(seen(&late), [(0, 200), (240, 400)]);
}

#[test]
fn partial_and_spike_multiply_the_value() {
    for (mode, value) in [("partial", 100), ("spike", 2_000), ("partial, factor: 0.1", 20)] {
        let fault = format!("[{{source: prom, at: 30s, for: 30s, mode: {mode}}}]");
        assert_eq!(seen(&[("faults", &fault)]), [(0, 200), (30, value), (60, 200), (105, 400)]);
    }
}

#[test]
fn a_timeout_fails_and_delays_the_next_sync() {
    let fault = ("faults", "[{source: prom, mode: timeout, at: 90s, for: 1s}]");
    // The query at 90s and its retry take 3s each.
    assert_eq!(steps(&run(WEB, &[fault]), "web/rps.readable"), [(0, 1), (90, 0), (111, 1)]);
    assert_eq!(desired(&[fault, ("faults[0].after", "10s")]), [(0, 2), (125, 4)]);
    // KEDA 2.4 does not try again.
    assert_eq!(desired(&[fault, ("controllers.keda.version", "2.4")]), [(0, 2), (108, 4)]);
}

#[test]
fn without_the_operator_the_count_freezes_except_in_keda_2_4() {
    for (version, scales_at) in [("2.4", 105), ("2.12", 165), ("2.20", 165)] {
        let settings = [KEDA_DOWN, ("controllers.keda.version", version)];
        assert_eq!(desired(&settings), [(0, 2), (scales_at, 4)], "{version}");
        let no_api = [settings[0], settings[1], ("faults[0].controller", "metrics-api")];
        assert_eq!(desired(&no_api), [(0, 2), (165, 4)], "{version}");
    }
}

#[test]
fn no_fallback_starts_while_keda_is_out_of_reach() {
    let fallback = ("ScaledObject/web/spec.fallback", "{failureThreshold: 1, replicas: 9}");
    let run = run(WEB, &[KEDA_DOWN, fallback]);
    assert_eq!(steps(&run, "web.fallback"), [(0, 0)]);
    assert_eq!(warning_ids(&run), ["fallback-did-not-start"]);
}

#[test]
fn only_the_operator_wakes_a_workload_and_it_polls_as_it_returns() {
    let asleep = |controller| {
        let load = ("signals.load", "{steps: {0s: 0, 100s: 50}}");
        let controller = ("faults[0].controller", controller);
        desired(&[KEDA_DOWN, controller, load, ("workloads.web.replicas", "0")])
    };
    assert_eq!(asleep("keda"), [(0, 0), (160, 1)]);
    assert_eq!(asleep("metrics-api"), [(0, 0), (120, 1)]);
}

#[test]
fn the_metrics_server_takes_only_cpu_and_memory_with_it() {
    let down = [KEDA_DOWN, ("faults[0].controller", "metrics-server")];
    assert_eq!(desired(&down), [(0, 2), (105, 4)]);
    let cpu = std::fs::read_to_string("scenarios/cpu-spike.yaml").unwrap();
    let readable = |settings: &[_]| steps(&run(&cpu, settings), "search/cpu.readable");
    assert_eq!(readable(&down), [(0, 0), (15, 1), (60, 0), (165, 1)]);
    assert_eq!(readable(&[KEDA_DOWN]), [(0, 0), (15, 1)]);
}

#[test]
fn seeded_phases_move_a_reaction_within_one_period() {
    let reaction = |seed: u32| {
        let run = run(WEB, &[SEEDED, ("seed", &seed.to_string())]);
        assert_eq!(value_at(&run, "web.desired", 299), 4.0);
        (points(&run, "web.desired")[1].0 * 1000.0).round() as u64
    };
    let times: BTreeSet<u64> = (0..20).map(reaction).collect();
    assert!(times.len() > 15, "{times:?}");
    assert!(times.iter().all(|time| (100_000..115_000).contains(time)), "{times:?}");
    assert_eq!(reaction(3), reaction(3));
    assert_eq!(desired(&[("seed", "3")]), [(0, 2), (105, 4)]);
}

#[test]
fn lag_and_faults_that_make_no_sense_are_refused() {
    let scrape = ("sources.prom.scrapeEvery", "2m");
    assert_refused(WEB, &[WINDOW, scrape], &["a scrape comes only every 2m"]);
    assert_refused(WEB, &[("sources.prom.delay", "30d")], &["limit of 20000 samples"]);
    assert_refused(WEB, &[("controllers.phases", "random")], &["`seeded`"]);
    for (fault, words) in [
        ("source: prom, mode: error, factor: 2", "`mode: partial` or `spike`"),
        ("source: prom, mode: stale, after: 2m", "`mode: timeout`"),
        ("source: prom, mode: spike, factor: -1", "0 or more"),
        ("controller: hpa, mode: down", "`metrics-server`"),
        ("controller: keda, mode: error", "`down`"),
    ] {
        assert_refused(WEB, &[("faults", &format!("[{{{fault}}}]"))], &[words]);
    }
}
