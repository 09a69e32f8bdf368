//! Real closed loops, back-filled into a real Prometheus and imported again.

use std::fs;

use super::cluster::{Cluster, LENGTH, SCRAPE, value_at};
use super::result::{Imported, assert_within, seconds};
use super::server::{Samples, Server};
use crate::harness::{Project, assert_contains};

const RUNS: usize = 5;

/// How far one import is from its real run.
struct Errors {
    traffic: f64,
    pod_hours: f64,
    /// The pod-hours of the import, and of the real run.
    both: (f64, f64),
}

fn import(cluster: &Cluster, samples: &Samples, flags: &str) -> Imported {
    Imported::of(cluster.project(), samples, LENGTH, flags)
}

/// Imports every real run of a case, and holds the manual's row for it to the result.
fn errors(case: &str, flags: &str) -> Vec<Errors> {
    let of_run = |run| {
        let cluster = Cluster::of(case, run);
        let imported = import(&cluster, &cluster.samples(), flags);
        assert_eq!(seconds(imported.number("startup", "measured")), cluster.startup());
        let hours = imported.score(&format!("{}.podHours", cluster.workload));
        let real = (0..9_000)
            .map(|tenth| value_at(&cluster.run.desired, f64::from(tenth) / 10.0))
            .sum::<f64>()
            / 36_000.0;
        let work = match case {
            "cpu-ramp" => cluster.readings().map(|(_, cores)| cores * SCRAPE).sum(),
            _ => cluster.arrived_by(LENGTH),
        };
        Errors {
            traffic: imported.total_load() / work - 1.0,
            pod_hours: hours / real - 1.0,
            both: (hours, real),
        }
    };
    let errors = Vec::from_iter((0..RUNS).map(of_run));
    let sorted = |error: fn(&Errors) -> f64| {
        let mut all = Vec::from_iter(errors.iter().map(|it| 100.0 * error(it).abs()));
        all.sort_by(f64::total_cmp);
        all
    };
    let (traffic, hours) = (sorted(|it| it.traffic), sorted(|it| it.pod_hours));
    let (least, most) = real_range(&errors);
    let row = format!(
        "`{case}` | {:.1}% | {:.1}% | {:.1}% | {:.1}% |",
        traffic[RUNS - 1],
        hours[RUNS / 2],
        hours[RUNS - 1],
        100.0 * (most / least - 1.0)
    );
    assert!(
        fs::read_to_string("docs/import.md").unwrap().contains(&row),
        "docs/import.md lacks: {row}"
    );
    errors
}

fn real_range(errors: &[Errors]) -> (f64, f64) {
    errors
        .iter()
        .fold((f64::MAX, 0.0), |(least, most), it| (least.min(it.both.1), it.both.1.max(most)))
}

/// Real runs of the same requests differ among themselves. So the typical import is held to its own
/// run, and every import to their range, as in the other tests of closed loops.
fn check(case: &str, flags: &str) {
    let errors = errors(case, flags);
    let (least, most) = real_range(&errors);
    for Errors { traffic, both: (hours, _), .. } in &errors {
        assert!(traffic.abs() <= 0.03, "{case}: the traffic is off by {traffic}");
        assert!(
            (0.95 * least..=1.05 * most).contains(hours),
            "{case}: {hours} pod-hours, against {least} to {most}"
        );
    }
    assert!(2 * errors.iter().filter(|it| it.pod_hours.abs() <= 0.05).count() > RUNS, "{case}");
}

#[test]
#[ignore = "needs Prometheus"]
fn a_request_rate() {
    check("web-gateway-rate", "");
    check("web-rate-1m", "");
}

#[test]
#[ignore = "needs Prometheus"]
fn a_cpu_hpa() {
    check("cpu-ramp", "");
}

#[test]
#[ignore = "needs Prometheus"]
fn a_queue_whose_arrivals_are_rebuilt() {
    check("queue-burst", "--completed requests_total");
}

#[test]
#[ignore = "needs Prometheus"]
fn outages() {
    check("web-prometheus-restart", "");
    check("web-scrapes-fail", "");
}

#[test]
#[ignore = "needs Prometheus"]
fn the_manual_gives_the_loops_that_are_not_repeated_so_well() {
    errors("queue-ramp", "--completed requests_total");
    errors("queue-trickle", "--completed requests_total");
    errors("web-latency-p95", "");
    errors("web-retry-storm", "");
}

#[test]
#[ignore = "needs Prometheus"]
fn an_outage_is_a_fault_and_the_load_is_bridged_over_it() {
    // Prometheus was down from 4m7s for 5m30s, under a steady 32 requests a second.
    let cluster = Cluster::of("web-prometheus-restart", 2);
    let imported = import(&cluster, &cluster.samples(), "");
    assert_eq!(imported.faults(), [("down", "14:04:15", 330.0)]);
    imported.load()[17..47].iter().for_each(|rate| assert_within(0.1, *rate, 32.0));
    assert_within(
        0.2,
        imported.score("web.dropped"),
        cluster.run.scores["dropped"].as_f64().unwrap(),
    );

    let cluster = Cluster::of("web-scrapes-fail", 2);
    let imported = import(&cluster, &cluster.samples(), "");
    assert!(matches!(imported.faults()[..], [("unscraped", ..)]), "{}", imported.output);
}

#[test]
#[ignore = "needs Prometheus"]
fn what_pods_take_and_can_do_is_calibrated() {
    // Two slots, a service time with a median of 200ms and a mean of 250ms, and 20m + 60m of CPU.
    let cluster = Cluster::of("cpu-ramp", 3);
    let imported =
        import(&cluster, &cluster.samples(), "--traffic 'sum(rate(gateway_requests_total[5m]))'");
    let (cpu, service) = (
        imported.number("usage.cpu", "measured"),
        imported.number("serves.serviceTime", "measured"),
    );
    assert_within(0.05, cpu["perWork"].as_f64().unwrap(), 0.06);
    assert_within(0.3, cpu["base"].as_f64().unwrap(), 0.02);
    assert_within(0.1, seconds(&service["median"]), 0.2);
    assert_within(0.1, seconds(&service["p95"]), 0.6);
    assert_within(0.1, imported.number("serves.perPod", "measured").as_f64().unwrap(), 8.0);
    assert_eq!(imported.number("serves.concurrency", "measured"), 2);
    assert_eq!(imported.number("requests.cpu", "measured"), 0.5);

    // The two lines that the scenario offers work in the place of `perPod`.
    let scenario = imported.project.read("out/scenario.yaml").replace(" perPod: ", " # perPod: ");
    let scenario =
        scenario.replace("# serviceTime", "serviceTime").replace("# concurrency", "concurrency");
    imported.project.write("out/scenario.yaml", scenario);
    assert_within(
        0.2,
        imported.score("web.latencyP50"),
        cluster.run.scores["latencyP50"].as_f64().unwrap(),
    );

    // These pods, which can serve 8 a second, never had to.
    let cluster = Cluster::of("web-rate-1m", 3);
    let bound =
        import(&cluster, &cluster.samples(), "").number("serves.perPod", "bound").as_f64().unwrap();
    assert!((5.5..8.0).contains(&bound), "{bound}");
}

#[test]
#[ignore = "needs Prometheus"]
fn a_missing_series_costs_only_its_own_number() {
    let cluster = Cluster::of("web-gateway-rate", 2);
    let whole = import(&cluster, &cluster.samples(), "");

    let imported = import(&cluster, &cluster.samples().without("kube_pod_").without("request"), "");
    assert!((seconds(imported.number("startup", "measured")) - cluster.startup()).abs() <= SCRAPE);
    assert_eq!(imported.load(), whole.load());
    assert!(imported.divergence().is_null());
    assert!(!imported.project.read("out/scenario.yaml").contains("serviceTime"));

    let imported = import(&cluster, &cluster.samples().without("kube_"), "");
    assert_eq!(imported.load(), whole.load());
    assert_eq!(imported.number("replicas", "assumed"), 5);
    assert_eq!(imported.number("startup", "assumed"), "30s");
    assert_eq!(imported.number("serves.perPod", "assumed"), 4);
    assert_contains(
        &imported.output,
        &["has no `kube_deployment_spec_replicas", "there is no backtest"],
    );
}

#[test]
#[ignore = "needs Prometheus"]
fn a_counter_that_resets_loses_no_traffic_and_makes_no_spike() {
    let cluster = Cluster::of("web-gateway-rate", 2);
    let mut samples = cluster.samples().without("gateway");
    // Two gateways share the traffic, and each restarts just after a scrape.
    for (gateway, restart) in [("a", 305.0), ("b", 620.0)] {
        let count = |time: f64| {
            (cluster.arrived_by(time)
                - if time > restart { cluster.arrived_by(restart) } else { 0.0 })
                / 2.0
        };
        samples.scrape(
            &format!("gateway_requests_total{{instance=\"{gateway}\"}}"),
            -71.0..930.0,
            SCRAPE,
            count,
        );
    }
    let imported = import(&cluster, &samples, "");
    assert_within(0.03, imported.total_load(), cluster.arrived_by(LENGTH));
    imported.load()[32..43].iter().for_each(|rate| assert_within(0.15, *rate, 32.0));
    assert!(imported.faults().is_empty() && imported.divergence().is_null(), "{}", imported.output);
}

#[test]
#[ignore = "needs Prometheus"]
fn a_week_is_read_in_pages() {
    const WEEK: f64 = 7.0 * 86_400.0;
    // This run ends with the count that it began with, so it can follow itself.
    let (cluster, mut samples) = (Cluster::of("web-gateway-rate", 2), Samples::default());
    let arrived = |time: f64| {
        (time / LENGTH).floor() * cluster.arrived_by(LENGTH) + cluster.arrived_by(time % LENGTH)
    };
    samples.scrape("gateway_requests_total", 0.0..WEEK + 30.0, SCRAPE, arrived);
    for (metric, changes) in
        [("spec_replicas", &cluster.run.desired), ("status_replicas_ready", &cluster.run.ready)]
    {
        let series = format!("kube_deployment_{metric}{{deployment=\"web\"}}");
        samples.scrape(&series, 0.0..WEEK + 30.0, SCRAPE, |time| value_at(changes, time % LENGTH));
    }
    let imported = Imported::of(cluster.project(), &samples, WEEK, "");
    let load = imported.load();
    assert_eq!(load.len(), 40_320);
    assert!(
        load.chunks(60).all(|quarter| quarter == &load[..60]),
        "a row is lost or doubled between pages"
    );
    assert_within(0.03, imported.total_load(), arrived(WEEK));
    assert!((seconds(imported.number("startup", "measured")) - cluster.startup()).abs() <= SCRAPE);
    assert_within(
        0.05,
        imported.score("web.podHours"),
        WEEK / LENGTH * cluster.run.scores["podHours"].as_f64().unwrap(),
    );

    // A server that loads few samples at a time gives the same, in shorter pages.
    let strict = Server::start(Project::new(), &samples, &["--query.max-samples=9000"]);
    assert_eq!(Imported::by(cluster.project(), &strict.import(WEEK, "")).load(), load);
}
