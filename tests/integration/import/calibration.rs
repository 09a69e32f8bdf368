//! The things in a production cluster that could pass for a measurement, and are none.

use super::result::{Imported, assert_within};
use super::server::{EPOCH, Samples};
use super::steady::{HOUR, HPA, WEB, for_minutes, project, samples};
use crate::harness::{Project, assert_contains};

const CPU_HPA: &str = "
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 40
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: web, resources: {requests: {cpu: 500m}}}]}
";

/// The labels of ten pods.
fn pods() -> impl Iterator<Item = String> {
    "bcdfghjklm".chars().map(|letter| format!("namespace=\"shop\",pod=\"web-5f6d-zzzz{letter}\""))
}

/// The steady hour, with the traffic counted by the pods.
fn counted_by_pods() -> Samples {
    pods().fold(samples(|_| 10.0).without("hits"), |all, pod| {
        all.with(&format!("hits_total{{{pod}}}"), |time| 10.0 * (time + 60.0))
    })
}

/// The seconds from minute 20 up to `time`, of at most this many minutes.
fn seconds_of(minutes: f64, time: f64) -> f64 {
    (time - 1_200.0).clamp(0.0, 60.0 * minutes)
}

#[test]
#[ignore = "needs Prometheus"]
fn what_came_in_a_spike_is_no_bound_on_what_a_pod_can_do() {
    let mut spike = samples(|_| 10.0)
        .without("hits")
        .with("hits_total", |time| 100.0 * (time + 60.0) + 500.0 * seconds_of(2.0, time));
    // Nor is the count of the gateway's own histogram, which has the requests that it gave up on.
    let count = spike.0["hits_total"].clone();
    for series in
        ["hit_seconds_count", "hit_seconds_bucket{le=\"1\"}", "hit_seconds_bucket{le=\"+Inf\"}"]
    {
        spike.0.insert(series.to_owned(), count.clone());
    }
    let imported = Imported::of(project(), &spike, HOUR, "");
    imported.number("serves.serviceTime", "measured");
    assert_eq!(imported.number("serves.perPod", "assumed"), 12.5);
    assert_contains(&imported.output, &["That rests on a capacity that is assumed"]);
}

#[test]
#[ignore = "needs Prometheus"]
fn a_slow_dependency_is_no_saturation() {
    let (count, slow) = (|time| 100.0 * (time + 60.0), |time| 100.0 * seconds_of(5.0, time));
    let timed = counted_by_pods()
        .with("hit_seconds_count", count)
        .with("hit_seconds_sum", |time| 0.2 * count(time) + 1.8 * slow(time))
        .with("hit_seconds_bucket{le=\"0.25\"}", |time| count(time) - slow(time))
        .with("hit_seconds_bucket{le=\"+Inf\"}", count);
    let imported = Imported::of(project(), &timed, HOUR, "");
    imported.number("serves.serviceTime", "measured");
    assert_eq!(imported.number("serves.perPod", "assumed"), 12.5);
    assert_eq!(imported.output.stderr, "");
}

#[test]
#[ignore = "needs Prometheus"]
fn pods_that_serve_while_unready_do_not_raise_the_bound() {
    let ready = "kube_deployment_status_replicas_ready";
    let flapping = counted_by_pods()
        .without(ready)
        .with(&format!("{ready}{WEB}"), for_minutes(3.0, 3.0, 10.0));
    assert_eq!(
        Imported::of(project(), &flapping, HOUR, "").number("serves.perPod", "assumed"),
        12.5
    );
}

#[test]
#[ignore = "needs Prometheus"]
fn pods_that_are_not_scraped_are_made_up_for() {
    let mut some = counted_by_pods();
    pods().take(6).for_each(|pod| some.lose(&format!("hits_total{{{pod}"), 1_200.0..2_400.0));
    let imported = Imported::of(project(), &some, HOUR, "");
    assert_within(0.01, imported.total_load(), 100.0 * HOUR);
    assert!(
        matches!(imported.faults()[..], [("partial", _, 1_185.0..=1_215.0)]),
        "{}",
        imported.output
    );
    assert_contains(imported.project.read("out/scenario.yaml"), &["factor: 0.4}"]);
}

#[test]
#[ignore = "needs Prometheus"]
fn a_counter_that_does_not_exist_yet_is_no_outage() {
    let mut late = samples(|time| if time < 1_850.0 { 2.0 } else { 10.0 }).without("hits");
    late.scrape("hits_total", 1_804.0..HOUR + 60.0, 15.0, |time| 100.0 * (time - 1_804.0));
    let imported = Imported::of(project(), &late, HOUR, "");
    assert_within(0.02, imported.total_load(), 50.0 * HOUR);
    assert!(imported.faults().is_empty(), "{}", imported.output);
}

#[test]
#[ignore = "needs Prometheus"]
fn a_longer_scrape_interval_is_no_outage() {
    let mut slower = samples(|_| 10.0);
    slower.lose("hits", 1_200.0..f64::MAX);
    slower.scrape("hits_total", 1_204.0..HOUR + 130.0, 60.0, |time| 100.0 * (time + 60.0));
    slower.lose("kube_", -60.0..900.0);
    let imported = Imported::of(project(), &slower, HOUR, "");
    // Nor is the time before kube-state-metrics began left out.
    assert_eq!(imported.load(), [100.0; 240]);
    assert!(imported.faults().is_empty(), "{}", imported.output);
}

#[test]
#[ignore = "needs Prometheus"]
fn another_workloads_pod_gives_no_start_up_time() {
    let mut started = samples(|_| 10.0);
    for (pod, created, ready) in [("web-5f6d-zzzzb", -900.0, -860.0), ("web-redis-0", 100.0, 400.0)]
    {
        for (metric, time) in [("kube_pod_created", created), ("kube_pod_status_ready_time", ready)]
        {
            started = started
                .with(&format!("{metric}{{namespace=\"shop\",pod=\"{pod}\"}}"), |_| EPOCH + time);
        }
    }
    assert_eq!(Imported::of(project(), &started, HOUR, "").number("startup", "assumed"), "30s");
}

#[test]
#[ignore = "needs Prometheus"]
fn an_injected_sidecar_counts_and_an_unready_pod_does_not() {
    let mut used = samples(|_| 10.0);
    for pod in pods() {
        for (container, kind, request) in
            [("app", "container", 0.5), ("proxy", "init_container", 0.25)]
        {
            let labels = format!("{pod},container=\"{container}\"");
            used = used
                .with(&format!("container_cpu_usage_seconds_total{{{labels}}}"), |time| {
                    request / 2.0 * (time + 60.0)
                })
                .with(
                    &format!("kube_pod_{kind}_resource_requests{{{labels},resource=\"cpu\"}}"),
                    |_| request,
                );
        }
    }
    let starting = "namespace=\"shop\",pod=\"web-5f6d-zzzzz\"";
    used.scrape(
        &format!("container_cpu_usage_seconds_total{{{starting},container=\"app\"}}"),
        1_200.0..1_300.0,
        15.0,
        |time| 1.5 * (time - 1_200.0),
    );
    used.scrape(
        &format!("kube_pod_status_ready{{{starting},condition=\"true\"}}"),
        1_195.0..1_300.0,
        15.0,
        |_| 0.0,
    );
    let imported = Imported::of(Project::new().with("k8s.yaml", CPU_HPA), &used, HOUR, "");
    assert_eq!(imported.number("requests.cpu", "measured"), 0.75);
    assert_eq!(imported.load(), [3.75; 240]);
    assert_eq!(imported.workload["backtest"]["shareEqual"], 1.0);
}

#[test]
#[ignore = "needs Prometheus"]
fn the_uneven_samples_of_a_kubelet_give_the_whole_cpu() {
    let mut used = samples(|_| 10.0);
    for (pod, phase) in pods().zip(0..) {
        // A scrape every 10 seconds brings a new sample only if there has been a housekeeping.
        let times = (0..300).map(|count| {
            f64::from(count / 5 * 68 + [0, 10, 20, 30, 49][count as usize % 5] + phase * 7) - 200.0
        });
        let series = format!("container_cpu_usage_seconds_total{{{pod},container=\"app\"}}");
        used.0.insert(series, times.map(|time| (time, 0.25 * (time + 200.0))).collect());
    }
    assert_eq!(
        Imported::of(Project::new().with("k8s.yaml", CPU_HPA), &used, HOUR, "").load(),
        [2.5; 240]
    );
}

#[test]
#[ignore = "needs Prometheus"]
fn a_setting_that_was_recorded_unchanged_is_not_guessed_at() {
    let mut unchanged = samples(|_| 15.0);
    for (metric, more, value) in [
        ("min_replicas", "", 2.0),
        ("max_replicas", "", 40.0),
        ("target_metric", ",metric_name=\"s0-prometheus\"", 10.0),
    ] {
        unchanged = unchanged
            .with(&format!("kube_horizontalpodautoscaler_spec_{metric}{{{HPA}{more}}}"), |_| value);
    }
    assert_eq!(
        Imported::of(project(), &unchanged, HOUR, "").divergence()["cause"]["id"],
        "unknown"
    );
}
