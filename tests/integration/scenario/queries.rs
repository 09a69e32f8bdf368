//! Sources that take their window, offset and default from a trigger's PromQL.

use dryscale::Run;

use crate::harness::fixtures::scaled_object_scenario;
use crate::harness::{Settings, assert_refused, points, run, value_at, warning_ids};

/// The load doubles from 100s to 400s. The HPA reads it every 15s.
const WEB: &str = scaled_object_scenario!(
    r#"
      fallback: {failureThreshold: 1, replicas: 9}
      triggers:
        - type: prometheus
          name: rps
          metadata: {serverAddress: a, query: "sum(rate(hits[1m]))", threshold: "100", ignoreNullValues: "false"}"#,
    "
duration: 20m
signals: {load: {steps: {0s: 200, 100s: 400, 400s: 200}}}
sources: {prom: {reads: load, feeds: web, window: query}}
workloads: {web: {replicas: 2, serves: {arrivals: load, perPod: 1000}}}
"
);
const WRITTEN: &str = "sum(rate(hits[1m]))";
const QUERY: &str = "ScaledObject/web/spec.triggers[0].metadata.query";
const EMPTY: (&str, &str) = ("faults", "[{source: prom, mode: empty, at: 3m}]");
const UNSCRAPED: (&str, &str) = ("faults", "[{source: prom, mode: unscraped, at: 3m}]");

fn with_query(query: &str, settings: Settings) -> Run {
    run(&WEB.replace(WRITTEN, query), settings)
}

fn seen(query: &str, settings: Settings) -> Vec<(u64, u32)> {
    let points = points(&with_query(query, settings), "web/rps.seen").into_iter();
    points.map(|(time, value)| (time as u64, value.round() as u32)).collect()
}

#[test]
fn a_range_and_an_offset_do_what_a_window_and_a_delay_do() {
    for (query, window, delay) in [
        (WRITTEN, "1m", "15s"),
        ("sum(increase(hits[5m] offset 1m))", "5m", "75s"),
        ("sum(hits offset 30s)", "0s", "45s"),
    ] {
        let scraped = ("sources.prom.scrapeEvery", "15s");
        let by_hand = [scraped, ("sources.prom.window", window), ("sources.prom.delay", delay)];
        assert_eq!(seen(query, &[("sources.prom.delay", "15s")]), seen("q", &by_hand), "{query}");
    }
}

#[test]
fn irate_reads_the_last_two_scrapes_that_its_window_holds() {
    let irate = "sum(irate(hits[2m]))";
    assert_eq!(seen(irate, &[]), [(0, 200), (105, 267), (120, 400), (405, 333), (420, 200)]);
    // The last two scrapes are those of 150s and 165s.
    let unscraped = with_query(&format!("{irate} or vector(7)"), &[UNSCRAPED]);
    assert_eq!([270, 285].map(|it| value_at(&unscraped, "web/rps.seen", it)), [400.0, 7.0]);
}

#[test]
fn a_maximum_rises_at_once_and_holds_and_a_minimum_does_the_reverse() {
    assert_eq!(seen("sum(max_over_time(busy[5m]))", &[]), [(0, 200), (105, 400), (690, 200)]);
    assert_eq!(seen("sum(min_over_time(busy[2m]))", &[]), [(0, 200), (210, 400), (405, 200)]);
    let late = "sum(max_over_time(busy[5m] offset 20s))";
    assert_eq!(seen(late, &[]), [(0, 200), (135, 400), (720, 200)]);
    let mean = [(0, 200), (105, 300), (120, 400), (405, 300), (420, 200)];
    assert_eq!(seen("sum(avg_over_time(busy[30s]))", &[]), mean);
}

#[test]
fn a_subquery_takes_the_inner_rate_at_each_step() {
    // The rate is 267 at 2m, 400 from 3m to 6m, and 333 at 7m.
    let expected = [(0, 200), (120, 267), (180, 400), (660, 333), (720, 200)];
    let query = "max_over_time(sum(rate(hits[1m]))[5m:])";
    assert_eq!(seen(query, &[]), expected);
    let unscraped = with_query(&format!("{query} or vector(7)"), &[UNSCRAPED]);
    assert_eq!([465, 480].map(|it| value_at(&unscraped, "web/rps.seen", it)), [400.0, 7.0]);
    let seldom =
        seen("max_over_time(sum(busy)[1m:]) or vector(7)", &[("sources.prom.scrapeEvery", "135s")]);
    assert_eq!(seldom, [(0, 200), (135, 400), (405, 200)]);
}

#[test]
fn a_default_inside_a_subquery_counts_at_each_empty_step() {
    let at_6m = |query| value_at(&with_query(query, &[UNSCRAPED]), "web/rps.seen", 360);
    // The steps from 2m to 6m are 267, 400 and three without data.
    assert_eq!(at_6m("avg_over_time(sum(rate(hits[1m]))[5m:1m])").round(), 333.0);
    assert_eq!(at_6m("avg_over_time((sum(rate(hits[1m])) or vector(0))[5m:1m])").round(), 133.0);
    assert_eq!(at_6m("min_over_time((sum(rate(hits[1m])) or vector(0))[5m:1m])"), 0.0);
}

#[test]
fn a_default_answers_for_missing_data_so_that_no_fallback_starts() {
    for fault in [EMPTY, UNSCRAPED] {
        assert_eq!(value_at(&with_query(WRITTEN, &[fault]), "web.desired", 900), 9.0);
        for (default, pods) in [("or vector(0)", 0.0), ("or on() vector(600)", 6.0)] {
            let run = with_query(&format!("{WRITTEN} {default}"), &[fault]);
            assert_eq!(value_at(&run, "web.desired", 900), pods, "{default}");
            let empty = run.warnings().iter().find(|it| it.id() == "empty-reads-as-zero").unwrap();
            assert_eq!(empty.fix(), "remove the `or vector(…)` from the query");
        }
    }
    let by_hand = with_query("sum(hits) or vector(0)", &[EMPTY, ("sources.prom.window", "1m")]);
    assert_eq!(value_at(&by_hand, "web.desired", 900), 9.0);
}

#[test]
fn a_scaled_job_gets_its_jobs_by_the_default() {
    let yaml = r#"
duration: 5m
manifests:
  - apiVersion: keda.sh/v1alpha1
    kind: ScaledJob
    metadata: {name: render}
    spec:
      jobTargetRef: {template: {}}
      triggers: [{type: prometheus, metadata: {serverAddress: a, query: sum(a) or vector(6), threshold: "2"}}]
signals: {waiting: 0}
sources: {prom: {reads: waiting, feeds: render, window: query}}
"#;
    let run = run(yaml, &[EMPTY]);
    assert_eq!([170, 190].map(|it| value_at(&run, "render.desired", it)), [0.0, 3.0]);
}

#[test]
fn a_latency_takes_its_window_and_its_maximum_from_the_query() {
    let latency = [
        ("workloads.web.serves", "{arrivals: load, serviceTime: 1s, concurrency: 8}"),
        ("signals.load", "{steps: {0s: 2, 100s: 20, 160s: 2}}"),
        ("sources.prom.reads", "web.latency"),
        ("ScaledObject/web/spec.minReplicaCount", "2"),
    ];
    let read = |query| points(&with_query(query, &latency), "web/rps.seen");
    let by_hand = run(WEB, &[&latency[..], &[("sources.prom.window", "2m")]].concat());
    let mean = "sum(rate(a_sum[2m])) / sum(rate(a_count[2m]))";
    assert_eq!(read(mean), points(&by_hand, "web/rps.seen"));
    let highest = read(mean).into_iter().map(|(_, value)| value).fold(0.0, f64::max);
    let held = with_query(&format!("max_over_time(({mean})[1h:15s])"), &latency);
    assert!(highest > 2.0 && value_at(&held, "web/rps.seen", 1_100) == highest);
}

#[test]
fn a_window_of_under_two_scrapes_has_no_data_for_some_or_all_of_the_time() {
    for (window, expected, words) in [
        ("10s", [7.0, 7.0], Some("always has no data")),
        ("30s", [7.0, 7.0], Some("always has no data")),
        ("45s", [200.0, 7.0], Some("at times has no data")),
        ("1m", [200.0, 200.0], None),
    ] {
        let query = format!("sum(rate(hits[{window}])) or vector(7)");
        let run = with_query(&query, &[("sources.prom.scrapeEvery", "30s")]);
        assert_eq!([60, 75].map(|it| value_at(&run, "web/rps.seen", it)), expected, "{window}");
        let short = run.warnings().iter().find(|it| it.id() == "window-too-short");
        assert_eq!(short.map(|it| it.message().contains(words.unwrap())), words.map(|_| true));
    }
}

#[test]
fn what_is_only_approximated_or_not_simulated_is_said() {
    let says = |run: Run, id| assert!(warning_ids(&run).contains(&id), "{:?}", warning_ids(&run));
    says(with_query("sum(deriv(hits[5m]))", &[]), "not-modelled");
    says(run(WEB, &[(QUERY, "sum(rate(misses[1m]))")]), "change-not-simulated");
    let longer = run(WEB, &[(QUERY, "sum(rate(hits[5m]))")]);
    assert!(warning_ids(&longer).is_empty() && value_at(&longer, "web/rps.seen", 240) < 300.0);
}

#[test]
fn a_patch_changes_the_default_and_not_the_window() {
    let patched = |query: &str| {
        let set = format!("{{'spec.triggers[0].metadata.query': '{query}'}}");
        run(
            WEB,
            &[EMPTY, ("changes", &format!("[{{at: 1m, object: ScaledObject/web, set: {set}}}]"))],
        )
    };
    let defaulted = patched("sum(rate(hits[1m])) or vector(600)");
    assert_eq!(value_at(&defaulted, "web.desired", 900), 6.0);
    assert!(!warning_ids(&defaulted).contains(&"not-modelled"));
    assert!(warning_ids(&patched("sum(rate(hits[5m]))")).contains(&"not-modelled"));
}

#[test]
fn a_source_with_no_one_query_to_follow_is_refused() {
    let triggers = |second: &str| {
        WEB.replace("      triggers:\n", &format!("      triggers:\n        - {second}\n"))
    };
    let other = "{type: prometheus, metadata: {serverAddress: a, query: b, threshold: '1'}}";
    let loki = other.replace("prometheus", "loki");
    for (yaml, words) in [
        (WEB.replace(WRITTEN, "sum(hits"), ["can't be read as PromQL", "`window: 1m`"]),
        (WEB.replace("[1m]", "[1y]"), ["look back that far", "`scrapeEvery`"]),
        (triggers(other), ["another window or offset", "a source of its own"]),
        (triggers(&loki), ["no `prometheus` trigger", "sources.prom.window"]),
        (WEB.replace("window: query", "window: qeury"), ["must be", "`query`"]),
        (
            WEB.replace("sources: {", "sources: {spare: {reads: load, window: query}, "),
            ["feeds no query", "spare"],
        ),
    ] {
        assert_refused(&yaml, &[], &words);
    }
}
