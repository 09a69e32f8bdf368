//! The queue, what it does to CPU and memory, and its scores, against closed forms.

use crate::harness::fixtures::scaled_object_scenario;
use crate::harness::{assert_refused, assert_scores, points, run, steps, value_at};

/// Two pods serve 100 a second. From 1m to 2m, 300 a second come.
const BURST: &str = "
duration: 10m
signals: {load: {steps: {0s: 0, 1m: 300, 2m: 0}}}
workloads:
  web: {replicas: 2, serves: {arrivals: load, perPod: 50}}
";
const TIMEOUT: &str = "workloads.web.serves.timeout";

/// The lag is set from outside, so that only the cap acts on it.
const KAFKA: &str = scaled_object_scenario!(
    r#"
      minReplicaCount: 1
      triggers: [{type: kafka, metadata: {lagThreshold: "100"}}]"#,
    "
duration: 3m
signals: {lag: 5000, load: 1}
sources: {kafka: {reads: lag, feeds: web}}
workloads:
  web: {serves: {arrivals: load, perPod: 10, partitions: 6}}
"
);

/// Four pods that serve 200 a second, and an HPA that only looks.
const USAGE: &str = "
duration: 5m
manifests:
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: web}
    spec:
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
      maxReplicas: 20
      behavior: {scaleUp: {selectPolicy: Disabled}, scaleDown: {selectPolicy: Disabled}}
      metrics:
        - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}
        - {type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 8Gi}}}
signals: {load: 200}
workloads:
  web:
    replicas: 4
    requests: {cpu: 1}
    serves: {arrivals: load, perPod: 100}
    usage: {cpu: {perWork: 10m}, memory: {base: 100Mi, perWork: 1Mi}}
";

#[test]
fn a_burst_on_a_fixed_fleet_waits_evenly_up_to_two_minutes() {
    // Work that comes s seconds into the burst has 200s before it, and so waits 2s.
    let run = run(BURST, &[]);
    assert_scores(&run, "web", &[("arrived", 18e3), ("served", 18e3), ("dropped", 0.0)]);
    assert_scores(&run, "web", &[("waitP50", 60.0), ("waitP95", 114.0), ("waitP99", 118.8)]);
    assert_scores(&run, "web", &[("waitMax", 120.0)]);
    let at = |series| [30, 120, 180, 240].map(|seconds| value_at(&run, series, seconds));
    assert_eq!(at("web.backlog"), [0.0, 12_000.0, 6_000.0, 0.0]);
    assert_eq!(at("web.wait"), [0.0, 40.0, 80.0, 0.0]);
    assert_eq!(points(&run, "web.utilization"), [(0.0, 0.0), (60.0, 1.0), (240.0, 0.0)]);
}

#[test]
fn a_timeout_drops_what_the_pods_cannot_reach() {
    // The wait grows by 2/3 a second, and is 30s at 105s. The last work leaves at 150s.
    let run = run(BURST, &[(TIMEOUT, "30s")]);
    assert_eq!(points(&run, "web.drops"), [(0.0, 0.0), (105.0, 200.0), (150.0, 0.0)]);
    assert_scores(&run, "web", &[("served", 9e3), ("dropped", 9e3), ("droppedShare", 0.5)]);
    assert_scores(&run, "web", &[("waitP50", 30.0), ("waitMax", 30.0)]);
}

#[test]
fn with_a_timeout_of_zero_nothing_waits() {
    let run = run(BURST, &[(TIMEOUT, "0s")]);
    assert_scores(&run, "web", &[("served", 6e3), ("dropped", 12e3), ("waitMax", 0.0)]);
    assert_eq!(points(&run, "web.backlog"), [(0.0, 0.0)]);
}

#[test]
fn percentiles_are_over_work_and_hold_at_any_scale() {
    for (burst, end) in [(0.1, "1s"), (7.0, "1m"), (86_400.0, "5d")] {
        let load = format!("{{steps: {{0s: 300, {burst}s: 0}}}}");
        let run = run(BURST, &[("signals.load", &load), ("duration", end)]);
        for (score, share) in [("web.waitP50", 0.5), ("web.waitP95", 0.95), ("web.waitP99", 0.99)] {
            let error = run.score(score).unwrap() / (2.0 * burst * share) - 1.0;
            assert!(error.abs() < 0.01, "{score} is off by {error} for {burst}s");
        }
    }
}

#[test]
fn work_that_still_waits_at_the_end_counts() {
    // It came evenly from 9 to 8 minutes before the end.
    let run = run(BURST, &[("workloads.web.replicas", "0")]);
    assert_scores(&run, "web", &[("served", 0.0), ("waitP50", 510.0), ("waitMax", 540.0)]);
    assert_eq!(value_at(&run, "web.backlog", 600), 18_000.0);
}

#[test]
fn rounding_late_in_a_long_run_breaks_no_bound() {
    let expect = "[{always: web.backlog >= 0}, {always: web.wait >= 0}, \
                  {always: web.wait <= 100ms}, {that: web.waitMax <= 100ms}]";
    let load = "{spikes: {at: 1000d, for: 7s, every: 1d, height: 333333}, base: 7}";
    let run = run(
        BURST,
        &[("duration", "1100d"), ("signals.load", load), (TIMEOUT, "100ms"), ("expect", expect)],
    );
    assert!(run.passed(), "{:?}", run.expectations());
    assert_eq!(run.score("web.waitMax"), Some(0.1));
}

#[test]
fn extreme_rates_give_finite_numbers() {
    let load = "{steps: {0s: 1e-320, 1s: 9e15, 1001ms: 1e-12, 1m: 0, 2m: 1}}";
    for (per_pod, timeout) in [("1e-9", "null"), ("1e-9", "1ms"), ("9e15", "0s"), ("1", "1m")] {
        let per_pod = ("workloads.web.serves.perPod", per_pod);
        let run = run(BURST, &[("signals.load", load), per_pod, (TIMEOUT, timeout)]);
        for score in ["arrived", "droppedShare", "waitP99", "accuracyUnder"] {
            assert!(run.score(&format!("web.{score}")).unwrap().is_finite(), "{score}");
        }
        for (name, series) in run.all_series() {
            assert!(series.changes().all(|(_, value)| value.is_finite()), "{name}");
        }
    }
}

#[test]
fn pods_past_the_partitions_get_no_work() {
    let run =
        run(BURST, &[("workloads.web.replicas", "8"), ("workloads.web.serves.partitions", "2")]);
    assert_scores(&run, "web", &[("waitMax", 120.0), ("timeAtCeiling", 600.0)]);
    assert_eq!(value_at(&run, "web.utilization", 90), 0.25);
}

#[test]
fn kafka_caps_the_lag_at_the_partitions() {
    let pods = |lag, key: &str| {
        let path = format!("ScaledObject/web/spec.triggers[0].metadata.{key}");
        let switch = Some((path.as_str(), "true")).filter(|_| !key.is_empty());
        let settings: Vec<_> = [("signals.lag", lag)].into_iter().chain(switch).collect();
        value_at(&run(KAFKA, &settings), "web.desired", 179)
    };
    // 699 div 100 is not above 6, so it passes uncapped and is rounded up to a seventh pod.
    assert_eq!(["350", "699", "700", "5000"].map(|lag| pods(lag, "")), [4.0, 7.0, 6.0, 6.0]);
    assert_eq!(pods("5000", "allowIdleConsumers"), 50.0);
    // The divisors of 6.
    let evenly = |lag| pods(lag, "ensureEvenDistributionOfPartitions");
    assert_eq!(["0", "101", "300", "301", "699"].map(evenly), [1.0, 2.0, 3.0, 6.0, 6.0]);
    let unknown = run(KAFKA, &[("workloads.web.serves.partitions", "null")]);
    assert_eq!(value_at(&unknown, "web.desired", 179), 50.0);
}

#[test]
fn each_resize_stops_all_pods_for_the_pause() {
    let settings = [
        ("signals.load", "50"),
        ("workloads.web.serves.resizePause", "20s"),
        (
            "changes",
            "[{at: 60s, workload: web, replicas: 1}, {at: 70s, workload: web, replicas: 3}]",
        ),
    ];
    // The second pause ends at 90s. 1500 have piled up, and 100 a second are spare.
    let run = run(BURST, &settings);
    let throughput = [(0.0, 50.0), (60.0, 0.0), (90.0, 150.0), (105.0, 50.0)];
    assert_eq!(points(&run, "web.throughput"), throughput);
    assert_scores(&run, "web", &[("waitMax", 30.0)]);
}

#[test]
fn one_workload_s_output_is_another_s_arrivals() {
    let settings = [
        (TIMEOUT, "30s"),
        ("signals.extra", "1"),
        ("workloads.db", "{serves: {arrivals: web.throughput, perPod: 50}}"),
        ("workloads.audit", "{serves: {arrivals: [db.throughput, web.drops, extra], perPod: 999}}"),
    ];
    // `db` gets 100 a second for 90s, and serves half as fast.
    let run = run(BURST, &settings);
    assert_scores(&run, "db", &[("arrived", 9e3), ("waitP50", 45.0), ("waitMax", 90.0)]);
    assert_scores(&run, "audit", &[("arrived", 9e3 + 9e3 + 600.0)]);
}

#[test]
fn usage_is_the_sum_of_its_parts() {
    let seen = |settings: &[_], series| value_at(&run(USAGE, settings), series, 60);
    assert_eq!(seen(&[], "web/cpu.seen"), 2.0);
    assert_eq!(seen(&[("workloads.web.usage.cpu.base", "250m")], "web/cpu.seen"), 3.0);
    assert_eq!(seen(&[], "web/memory.seen"), (4.0 * 100.0 + 200.0) * 1_048_576.0);
    // Only work that is served takes CPU.
    assert_eq!(seen(&[("signals.load", "900")], "web/cpu.seen"), 4.0);
}

#[test]
fn less_than_a_millicore_for_each_request_is_not_rounded_up() {
    for spelling in ["0.2m", "200u", "200000n", "0.0002"] {
        let run = run(USAGE, &[("workloads.web.usage.cpu.perWork", spelling)]);
        assert_eq!(value_at(&run, "web/cpu.seen", 60), 0.04, "{spelling}");
    }
}

#[test]
fn new_pods_burst_and_the_first_ones_do_not() {
    let settings = [
        ("workloads.web.usage.cpu", "{perWork: 10m, burst: 1, burstFor: 1m}"),
        ("workloads.web.startup", "10s"),
        ("changes", "[{at: 40s, workload: web, replicas: 5}]"),
    ];
    // The fifth pod is ready at 50s. At 60s its sample is set aside, and its burst ends at 110s.
    let seen = points(&run(USAGE, &settings), "web/cpu.seen");
    assert_eq!(seen, [(0.0, 0.0), (15.0, 2.0), (60.0, 1.6), (75.0, 3.0), (120.0, 2.0)]);
}

#[test]
fn cpu_that_follows_the_work_closes_the_loop() {
    let settings = [
        ("HorizontalPodAutoscaler/web/spec.behavior", "{}"),
        ("signals.load", "800"),
        (TIMEOUT, "0s"),
    ];
    // Saturated pods show only 100%, so it takes two doublings to reach 8 cores at 50%.
    let desired = steps(&run(USAGE, &settings), "web.desired");
    assert_eq!(desired, [(0, 4), (15, 8), (30, 16)]);
}

#[test]
fn the_warm_up_is_left_out_of_scores() {
    // At 3m, 6000 still wait. They count as arrivals, and with all of their wait.
    let run =
        run(BURST, &[("warmup", "3m"), ("changes", "[{at: 9m, workload: web, replicas: 5}]")]);
    assert_scores(&run, "web", &[("arrived", 6e3), ("served", 6e3), ("waitP50", 100.0)]);
    assert_scores(&run, "web", &[("podHours", (2.0 * 6.0 + 5.0) / 60.0), ("scalings", 1.0)]);
    let early = [("warmup", "3m"), ("changes", "[{at: 1m, workload: web, replicas: 9}]")];
    assert_scores(&self::run(BURST, &early), "web", &[("scalings", 0.0), ("arrived", 0.0)]);
}

#[test]
fn elasticity_compares_ready_pods_with_the_fewest_that_keep_up() {
    // Two pods, where 1 is needed for 3m, 2 for 5m and 6 for 2m.
    let run = run(BURST, &[("signals.load", "{steps: {0s: 20, 3m: 100, 8m: 251}}")]);
    assert_scores(&run, "web", &[("accuracyUnder", 4.0 * 0.2), ("timeshareUnder", 0.2)]);
    assert_scores(&run, "web", &[("accuracyOver", 0.3), ("timeshareOver", 0.3)]);
}

#[test]
fn time_is_scored_at_the_ceiling_in_fallback_and_pending() {
    let capped = run(KAFKA, &[("ScaledObject/web/spec.maxReplicaCount", "4")]);
    assert_scores(&capped, "web", &[("timeAtCeiling", 165.0)]);

    let outage = [
        ("ScaledObject/web/spec.fallback", "{failureThreshold: 0, replicas: 2}"),
        ("faults", "[{source: kafka, mode: error, at: 30s, for: 1m}]"),
        ("warmup", "50s"),
    ];
    assert_scores(&run(KAFKA, &outage), "web", &[("timeInFallback", 40.0)]);

    let crowded = [
        ("nodeGroups.general", "{nodes: 1, allocatable: {cpu: 2, memory: 1Gi}}"),
        ("workloads.web.nodeGroup", "general"),
        ("workloads.web.requests.cpu", "1"),
        ("changes", "[{at: 8m, workload: web, replicas: 3}]"),
    ];
    assert_scores(&run(BURST, &crowded), "web", &[("timePending", 120.0), ("podHours", 2.0 / 6.0)]);
}

#[test]
fn a_queue_that_makes_no_sense_is_refused() {
    for (path, value, words) in [
        ("workloads.web.serves.perPod", "0", "one ready pod completes"),
        ("workloads.web.serves.perPod", "1e-300", "at least 1e-9"),
        ("workloads.web.serves.partitions", "0", "above 0"),
        ("workloads.web.serves.arrivals", "[]", "nothing says what work comes"),
        ("workloads.web.serves.arrivals", "web.ready", "no flow of work"),
        ("workloads.web.serves.arrivals", "web.drops", "in a circle"),
        ("signals.load", "-1", "below 0"),
        ("workloads.db", "{usage: {cpu: {perWork: 1m}}}", "serves no work"),
        ("workloads.web.usage", "{cpu: {burst: 1}}", "burstFor"),
        ("workloads.web.usage", "{cpu: {base: -1}}", "0 or more"),
        ("warmup", "10m", "nothing would be scored"),
    ] {
        assert_refused(BURST, &[(path, value)], &[words]);
    }
}
