//! `expect`: each form, what it says, and what is refused.

use serde_json::json;

use crate::harness::{Project, assert_contains, assert_refused, run, summary};

/// The backlog grows by 200 a second from 1m to 2m, and is gone at 4m. The wait peaks at 2m.
const BURST: &str = "
duration: 10m
signals:
  load: {steps: {0s: 0, 1m: 300, 2m: 0}}
  rising: {ramp: {0s: 0, 10m: 10}}
sources: {prom: {reads: web.backlog}}
workloads:
  web: {replicas: 2, pricePerHour: 3, serves: {arrivals: load, perPod: 50}}
  idle: {}
changes: [{at: 5m, workload: web, replicas: 4}]
";

#[track_caller]
fn judged(item: &str, settings: &[(&str, &str)]) -> (bool, String) {
    let expect = format!("[{{{item}}}]");
    let run = run(BURST, &[settings, &[("expect", &expect)]].concat());
    assert_eq!(run.passed(), run.expectations()[0].passed());
    (run.passed(), run.expectations()[0].message().to_owned())
}

#[track_caller]
fn assert_verdicts(cases: &[(&str, bool)]) {
    for (item, holds) in cases {
        let (passed, message) = judged(item, &[]);
        assert_eq!(passed, *holds, "{item}: {message}");
    }
}

#[test]
fn each_form_can_hold_and_fail() {
    assert_verdicts(&[
        ("always: web.ready >= 2", true),
        ("always: web.ready > 2", false),
        ("never: web.ready == 3", true),
        ("never: web.ready != 2", false),
        ("eventually: web.ready == 4", true),
        ("eventually: web.ready < 2", false),
        ("that: web.served <= 18000", true),
        ("that: web.served < 18000", false),
    ]);
}

#[test]
fn a_side_is_a_series_a_signal_a_score_or_a_constant() {
    assert_verdicts(&[
        ("always: web.ready == web.desired", true),
        ("always: web.throughput <= load", false),
        ("always: prom.value == web.backlog", true),
        ("always: web.wait <= web.waitMax", true),
        ("always: 12_000>=web.backlog", true),
        ("that: web.waitMax == 2m", true),
        ("that: web.timeshareUnder == 10%", true),
        ("that: web.served == web.arrived", true),
        // Two pods for 5m and four for 5m are half an hour.
        ("that: cost == 1.5", true),
    ]);
}

#[test]
fn a_window_holds_its_start_and_not_its_end() {
    assert_verdicts(&[
        ("always: web.ready == 2, to: 5m", true),
        ("always: web.ready == 2, to: 5m1ms", false),
        ("always: web.ready == 4, from: 5m", true),
        ("always: web.ready == 4, from: 299999ms", false),
        ("eventually: web.ready == 4, from: 1m, to: 5m", false),
        ("always: web.ready == 4, from: 5m, to: 1h", true),
    ]);
}

#[test]
fn the_default_window_starts_after_the_warm_up() {
    let warmup = [("warmup", "4m")];
    assert!(judged("never: web.backlog > 0", &warmup).0);
    assert!(!judged("never: web.backlog > 0, from: 0s", &warmup).0);
}

#[test]
fn a_crossing_between_samples_is_found() {
    // In a year, samples are hours apart.
    let year = [("duration", "365d")];
    assert_eq!(
        judged("eventually: web.backlog == 4321", &year),
        (true, "First at 1m22s, where `web.backlog` is 4,321.".to_owned())
    );
    let (passed, message) = judged("never: web.backlog > 11999", &year);
    assert!(!passed && message.contains("fails at 2m,") && message.contains("15ms in all"));
    let (_, message) = judged("always: rising < web.ready, to: 5m", &[]);
    assert!(message.starts_with("It first fails at 2m, where `rising` is 2 and `web.ready` is 2"));
}

#[test]
fn a_message_gives_the_time_and_the_values() {
    for (item, message) in [
        (
            "always: web.wait <= 30s",
            "It first fails at 1m45s, where `web.wait` is 30s, and for 2m15s in all. \
             At its worst, at 4m, `web.wait` is 120s.",
        ),
        (
            "never: web.ready == 4",
            "It first fails at 5m, where `web.ready` is 4, and for 5m in all.",
        ),
        ("always: web.ready < 9", "It comes nearest to failing at 5m, where `web.ready` is 4."),
        (
            "eventually: web.backlog > 20000, to: 3m",
            "Never from 0s to 3m. It comes nearest at 2m, where `web.backlog` is 12,000.",
        ),
        ("that: web.waitP50 < 1s", "`web.waitP50` is 60s."),
    ] {
        assert_eq!(judged(item, &[]).1, message);
    }
}

#[test]
fn a_failure_exits_with_1_and_shows_in_every_output() {
    let yaml = format!("{BURST}expect:\n  - {{always: web.ready <= 3, name: stays small}}\n");
    let project = Project::new().with("burst.yaml", yaml);
    project.exits(0, "run burst.yaml --out out --set changes[0].replicas=3");

    let failed = project.exits(1, "run burst.yaml --out out");
    assert_contains(failed.stdout, &["FAIL  stays small", "burst.yaml:12"]);
    let read = |name| project.read(&format!("out/{name}"));
    assert!(read("plot-web.svg").contains("failed: stays small"));
    assert!(read("report.md").contains("**FAIL**") && read("report.html").contains("stays small"));
}

#[test]
fn the_summary_lists_each_expectation() {
    let expect = "expect:\n  - {never: web.ready > 3, from: 1m}\n  - {that: cost < 2, name: cheap}";
    let summary = summary(&run(&format!("{BURST}{expect}"), &[]));
    let gist = |index: usize| {
        let keys = ["name", "passed", "time", "left", "right", "line"];
        json!(keys.map(|key| &summary["expectations"][index][key]))
    };
    assert_eq!(summary["passed"], false);
    assert_eq!(gist(0), json!(["never: web.ready > 3 from 1m", false, 300.0, 4.0, 3.0, 12]));
    assert_eq!(gist(1), json!(["cheap", true, null, 1.5, 2.0, 13]));
}

#[test]
fn what_cannot_be_judged_is_refused() {
    for (item, words) in [
        ("name: nothing", "exactly one of"),
        ("always: web.ready > 1, never: web.ready > 9", "exactly one of"),
        ("alwys: web.ready > 1", "did you mean `always`"),
        ("always: web.ready", "one comparison"),
        ("always: web.ready = 2", "one comparison"),
        ("always: 1 < web.ready < 5", "one comparison"),
        ("always: 1 < 2", "no series and no score"),
        ("always: web.redy > 1", "did you mean `ready`"),
        ("always: webb.ready > 1", "did you mean `web`"),
        ("always: laod > 1", "did you mean `load`"),
        ("always: web.ready > nan", "named `nan`"),
        ("always: idle.backlog < 1", "serves no work"),
        ("always: web@eu.ready > 1", "cluster"),
        ("always: prom.faults == 0", "only for reports"),
        ("that: web.ready > 1", "is a series"),
        ("that: cost < 1, from: 1m", "one number for the whole run"),
        ("that: web.podHours <= 2h", "`2h` would be misread"),
        ("that: 1% > web.dropped", "`droppedShare`"),
        ("always: web.ready > 1, from: 10m", "the window is empty"),
        ("always: web.ready > 1, from: 2m, to: 2m", "so it is empty"),
    ] {
        assert_refused(BURST, &[("expect", &format!("[{{{item}}}]"))], &[words]);
    }
}

#[test]
fn a_signal_that_only_an_expectation_reads_counts_towards_the_limit() {
    let settings = [
        ("duration", "365d"),
        ("signals.rising", "{base: 5, poisson: 1ms}"),
        ("expect", "[{always: rising >= 0}]"),
    ];
    assert_refused(BURST, &settings, &["past the limit"]);
}

#[test]
fn a_named_failure_gives_its_limit_and_a_share_in_percent() {
    let run = run(
        "duration: 10m
signals: {traffic: 20}
workloads: {web: {replicas: 1, serves: {arrivals: traffic, perPod: 10, timeout: 0s}}}
expect: [{that: web.droppedShare <= 1%, name: few fail}]",
        &[],
    );
    assert_eq!(
        run.expectations()[0].message(),
        "`web.droppedShare` is 50%, against a limit of 1%."
    );
}

#[test]
fn an_expectation_that_cannot_fail_gets_a_warning() {
    let timeout = ("workloads.web.serves.timeout", "2s");
    let free = ("workloads.web.pricePerHour", "null");
    let warning = |item: &str, settings: &[(&str, &str)]| {
        let expect = format!("[{{{item}}}]");
        let run = run(BURST, &[settings, &[("expect", &expect)]].concat());
        let warning = run.warnings().iter().find(|each| each.id() == "expectation-cannot-fail");
        assert!(warning.is_none() || run.passed(), "{item}");
        warning.map(|warning| format!("{} {}", warning.message(), warning.fix()))
    };
    for (item, settings, words) in [
        ("that: web.waitP99 <= 2s", &[timeout][..], "dropped once it has waited 2 seconds"),
        ("never: web.wait > 5s", &[timeout], "`web.droppedShare < 1%`"),
        ("that: web.dropped == 0", &[], "has no `timeout`"),
        ("that: cost < 1", &[free], "nothing has a price"),
        ("always: web.utilization < 80", &[], "write `web.utilization < 80%`"),
        ("that: 1 >= web.droppedShare", &[timeout], "write `1% >= web.droppedShare`"),
        ("that: web.timeAtCeiling <= 10m", &[], "only 10 minutes of the run"),
        ("always: web.pending == 0", &[], "runs in no node group"),
        ("eventually: web.ready >= 0", &[], "never negative"),
        ("always: web.ready == web.ready", &[], "both sides are the same"),
    ] {
        assert_contains(warning(item, settings).unwrap_or_default(), &[words]);
    }
    for (item, settings) in [
        ("that: web.waitP99 < 2s", &[timeout][..]),
        ("that: web.waitMax <= 5m", &[]),
        ("that: web.dropped == 0", &[timeout]),
        ("that: cost < 100", &[]),
        ("always: web.utilization < 1", &[]),
        ("always: web.ready <= 1000", &[]),
        ("always: load >= 0", &[]),
    ] {
        assert_eq!(warning(item, settings), None, "{item}");
    }
}
