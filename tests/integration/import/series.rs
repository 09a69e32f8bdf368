//! The series that each kind of autoscaler and cluster is read from.

use super::result::{Imported, assert_within};
use super::server::{EPOCH, Samples, Server};
use super::steady::{HOUR, SCALED_OBJECT, for_minutes, project, samples};
use crate::harness::{Project, assert_contains, edited};

const QUERY: &str = "sum(rate(hits_total[1m]))";
const KEDA: &str = "namespace=\"keda\",exported_namespace=\"shop\",scaledObject=\"web\"";

fn with_query(query: &str) -> Project {
    Project::new().with("k8s.yaml", edited(SCALED_OBJECT, QUERY, query))
}

fn with_trigger(trigger: &str) -> Project {
    let (head, _) = SCALED_OBJECT.split_once("    - type").unwrap();
    Project::new().with("k8s.yaml", format!("{head}    - {trigger}"))
}

#[test]
#[ignore = "needs Prometheus"]
fn the_window_is_not_applied_twice() {
    let stepped = samples(|_| 10.0)
        .without("hits")
        .with("hits_total", |time| 100.0 * (time + 60.0 + (time - 1_189.0).max(0.0)));
    let imported =
        Imported::of(with_query("sum(rate(hits_total[10m] offset 1m))"), &stepped, HOUR, "");
    assert_eq!(imported.load()[78..82], [100.0, 100.0, 200.0, 200.0]);
    assert_contains(imported.project.read("out/scenario.yaml"), &["window: query"]);

    let imported =
        Imported::of(with_query("sum(rate(hits_total[1m] offset 20m))"), &stepped, HOUR, "");
    assert_eq!(imported.load()[78..82], [100.0, 100.0, 200.0, 200.0]);
    assert_contains(
        &imported.output.stderr,
        &["is replayed as it was recorded", "looks back to before the run"],
    );
}

#[test]
#[ignore = "needs Prometheus"]
fn a_query_that_scales_or_averages_its_rate_is_followed() {
    let mut of_pods = samples(|_| 10.0);
    for pod in ["b", "c", "d", "f", "g", "h", "j", "k", "l", "m"] {
        for code in [200, 404] {
            of_pods = of_pods.with(
                &format!("served_total{{pod=\"web-5f6d-zzzz{pod}\",code=\"{code}\"}}"),
                |time| 5.0 * (time + 60.0),
            );
        }
    }
    let server = Server::with(&of_pods);
    for (query, more) in [
        ("sum(increase(hits_total[2m])) / 120", ""),
        ("sum(rate(hits_total[1m])) * 3 or vector(0)", "'30'}"),
        ("sum(increase(hits_total[2m]))", "'1200'}"),
        ("avg(rate(served_total[1m]))", "'5'}\n      metricType: Value"),
    ] {
        let manifest = edited(
            &edited(SCALED_OBJECT, QUERY, query),
            "'10'}",
            if more.is_empty() { "'10'}" } else { more },
        );
        let imported =
            Imported::by(Project::new().with("k8s.yaml", manifest), &server.import(HOUR, ""));
        assert_within(0.01, imported.total_load(), 100.0 * HOUR);
        assert_eq!(
            imported.workload["backtest"]["shareEqual"], 1.0,
            "{query}\n{}",
            imported.output
        );
    }
}

#[test]
#[ignore = "needs Prometheus"]
fn any_scrape_interval_gives_the_whole_traffic() {
    for every in [5.0, 10.0, 20.0, 30.0, 60.0] {
        let mut scraped = samples(|_| 10.0).without("hits");
        scraped.scrape("hits_total", -127.0..HOUR + 130.0, every, |time| 100.0 * (time + 130.0));
        let imported = Imported::of(project(), &scraped, HOUR, "");
        let written = if every == 60.0 { "1m".to_owned() } else { format!("{every}s") };
        assert_eq!(imported.number("web-prometheus.scrapeEvery", "measured"), &written);
        assert!(
            imported.load().iter().all(|rate| *rate == 100.0) && imported.faults().is_empty(),
            "{every}"
        );
    }
}

#[test]
#[ignore = "needs Prometheus"]
fn the_errors_that_keda_counted_become_faults() {
    let errors = |time: f64| ((time.clamp(1_200.0, 1_500.0) - 1_200.0) / 15.0).floor();
    for series in [
        format!("keda_scaler_detail_errors_total{{{KEDA},triggerIndex=\"0\"}}"),
        "keda_scaler_errors{namespace=\"shop\",scaledObject=\"web\",scalerIndex=\"0\"}".to_owned(),
    ] {
        let elsewhere = series.replace("shop", "other");
        let counted = samples(|_| 10.0)
            .with(&series, errors)
            .with(&elsewhere, |time| time + 60.0)
            .with("keda_build_info{version=\"2.17.2\"}", |_| 1.0);
        let imported = Imported::of(project(), &counted, HOUR, "");
        assert_eq!(imported.faults(), [("error", "14:20:15", 300.0)]);
        assert_contains(
            imported.project.read("out/scenario.yaml"),
            &["20 errors in `keda_scaler_", "keda: {version: \"2.17\"}  # measured"],
        );
    }
}

#[test]
#[ignore = "needs Prometheus"]
fn a_counter_tells_what_came_during_a_gap() {
    // The traffic trebles while nothing is scraped, and is back before the scrapes are.
    let burst =
        |time: f64| 100.0 * (time + 60.0) + 200.0 * (time.clamp(1_260.0, 1_560.0) - 1_260.0);
    let mut lost = samples(|_| 10.0).without("hits").with("hits_total", burst);
    lost.lose("hits", 1_200.0..1_620.0);
    let imported = Imported::of(project(), &lost, HOUR, "");
    assert_eq!(imported.faults(), [("unscraped", "14:20:00", 435.0)]);
    assert_within(0.001, imported.total_load(), burst(HOUR) - burst(0.0));
}

#[test]
#[ignore = "needs Prometheus"]
fn time_before_the_retention_is_no_outage() {
    let server = Server::with(&samples(|_| 10.0));
    let command = format!(
        "import k8s.yaml --prometheus {} --last 2d --to '2026-07-15 18:00 Europe/Paris' --out out",
        server.url
    );
    let imported = Imported::by(project(), &command);
    assert_contains(
        &imported.output,
        &["has samples only from 2026-07-15T13:59:15Z to 2026-07-15T15:01:15Z"],
    );
    assert!(imported.faults().is_empty() && imported.divergence().is_null(), "{}", imported.output);

    // The default is all that the query gives without its counter, and is no load.
    let project = with_query("sum(rate(hits_total[1m])) or vector(0)");
    let refusal = project
        .run(&format!("import k8s.yaml --prometheus {} --last 1h --out out", server.url))
        .refusal();
    assert_contains(refusal, &["Prometheus has no `hits_total` for this time", "--traffic"]);
    assert!(!project.path("out").exists());
}

#[test]
#[ignore = "needs Prometheus"]
fn a_depth_is_never_replayed_as_load() {
    let server = Server::with(
        &samples(|_| 10.0).with("jobs_waiting", |_| 100.0).with("open_sessions", |_| 100.0),
    );
    for project in [
        with_query("sum(jobs_waiting)"),
        with_trigger(
            "{type: redis, metadata: {address: 'redis:6379', listName: jobs, listLength: '10'}}",
        ),
    ] {
        assert_contains(
            project.run(&server.import(HOUR, "")).refusal(),
            &["reads the depth of a queue", "--traffic", "--completed"],
        );
        let imported = Imported::by(
            project,
            &server.import(HOUR, "--traffic hits_total --depth jobs_waiting"),
        );
        assert_contains(
            imported.project.read("out/scenario.yaml"),
            &["reads: web.backlog", "spikes: {for: 1s, height: 100}"],
        );
        assert_eq!(imported.number("serves.perPod", "bound"), 10);
    }
    // A gauge that gives no sign of a queue is replayed, and that is said.
    let imported = Imported::by(with_query("sum(open_sessions)"), &server.import(HOUR, ""));
    assert_contains(
        &imported.output.stderr,
        &["is replayed as it was recorded", "if it is a queue's depth"],
    );
    assert!(imported.divergence().is_null());
}

#[test]
#[ignore = "needs Prometheus"]
fn the_offsets_of_kafka_give_arrivals_and_partitions() {
    let mut topic = samples(|_| 4.0).without("hits");
    for partition in 0..4 {
        let labels = format!("topic=\"orders\",partition=\"{partition}\"");
        topic = topic
            .with(&format!("kafka_consumergroup_lag{{{labels},consumergroup=\"web\"}}"), |_| 500.0);
        // Two replicas of the exporter report the same offsets.
        for exporter in ["a", "b"] {
            topic = topic.with(
                &format!(
                    "kafka_topic_partition_current_offset{{{labels},instance=\"{exporter}\"}}"
                ),
                |time| 25.0 * (time + 60.0),
            );
        }
    }
    let trigger = "{type: kafka, metadata: {bootstrapServers: 'kafka:9092', consumerGroup: web, topic: orders, lagThreshold: '10'}}";
    let imported = Imported::of(with_trigger(trigger), &topic, HOUR, "");
    assert_within(0.001, imported.total_load(), 100.0 * HOUR);
    assert_eq!(imported.number("serves.partitions", "measured"), 4);
    // A lag that stands still may only be what is not yet committed.
    assert_eq!(imported.number("serves.perPod", "bound"), 25);
    assert_contains(&imported.output.stderr, &["hardly ever below 2,000"]);
    assert!(imported.divergence().is_null(), "{}", imported.output);
}

#[test]
#[ignore = "needs Prometheus"]
fn the_queues_of_two_virtual_hosts_are_not_added_up() {
    let mut hosts = samples(|_| 2.0);
    for (vhost, rate) in [("prod", 10.0), ("staging", 90.0)] {
        let labels = format!("{{queue=\"jobs\",vhost=\"{vhost}\"}}");
        hosts = hosts
            .with(&format!("rabbitmq_queue_messages{labels}"), |_| 0.0)
            .with(&format!("rabbitmq_queue_messages_published_total{labels}"), |time| {
                rate * (time + 60.0)
            });
    }
    let server = Server::with(&hosts);
    let trigger = |more| {
        with_trigger(&format!(
            "{{type: rabbitmq, metadata: {{hostFromEnv: HOST, queueName: jobs, mode: QueueLength, value: '10'{more}}}}}"
        ))
    };
    assert_eq!(
        Imported::by(trigger(", vhostName: prod"), &server.import(HOUR, "")).load(),
        [10.0; 240]
    );
    assert_contains(
        trigger("").run(&server.import(HOUR, "")).refusal(),
        &["several values of `vhost`", "--traffic"],
    );
}

#[test]
#[ignore = "needs Prometheus"]
fn the_jobs_of_a_scaled_job_are_counted_and_timed() {
    // A message comes every 5 minutes, and its job takes 10 seconds to start and works for 110.
    let mut jobs = Samples::default().with("put_total", |time| ((time + 290.0) / 300.0).floor());
    for job in 0..12 {
        let (start, name) = (30.0 + 300.0 * f64::from(job), format!("render-zzz{job:02}"));
        let mut scrape = |metric: &str, value: &dyn Fn(f64) -> f64| {
            let series = format!("{metric}{{job_name=\"{name}\",pod=\"{name}-bcdfg\"}}");
            jobs.scrape(&series, start..start + 200.0, 15.0, value);
        };
        scrape("kube_job_status_active", &|time| f64::from(time < start + 120.0));
        for (metric, after) in [
            ("kube_job_status_start_time", 0.0),
            ("kube_job_status_completion_time", 120.0),
            ("kube_pod_created", 0.0),
            ("kube_pod_status_ready_time", 10.0),
        ] {
            scrape(metric, &|_| EPOCH + start + after);
        }
    }
    let manifest = "
apiVersion: keda.sh/v1alpha1
kind: ScaledJob
metadata: {name: render}
spec:
  jobTargetRef: {template: {spec: {restartPolicy: Never, containers: [{name: render, image: render}]}}}
  triggers: [{type: redis, metadata: {address: 'redis:6379', listName: renders, listLength: '1'}}]
";
    let imported =
        Imported::of(Project::new().with("k8s.yaml", manifest), &jobs, HOUR, "--traffic put_total");
    assert_eq!(imported.number("startup", "measured"), "10s");
    assert_eq!(imported.number("serves.serviceTime", "measured"), "1m50s");
    assert_eq!(imported.score("render.arrived"), 12.0);
    assert!(
        imported.workload["backtest"]["podHoursError"].as_f64().unwrap().abs() <= 0.05,
        "{}",
        imported.output
    );
}

#[test]
#[ignore = "needs Prometheus"]
fn an_hpa_of_a_stateful_set_is_read_from_its_status_and_its_own_pods() {
    let (set, hpa) = (
        "{namespace=\"shop\",statefulset=\"web\"}",
        "namespace=\"shop\",horizontalpodautoscaler=\"web\"",
    );
    let mut recorded = Samples::default()
        .with(&format!("kube_statefulset_replicas{set}"), |_| 3.0)
        .with(&format!("kube_statefulset_status_replicas_ready{set}"), |_| 3.0)
        .with(&format!("kube_horizontalpodautoscaler_status_target_metric{{{hpa},metric_name=\"sessions\"}}"), for_minutes(10.0, 52.0, 50.0));
    for (pod, bytes) in [("web-0", 3e8), ("web-1", 3e8), ("web-2", 3e8), ("web-cache-0", 9e9)] {
        recorded = recorded.with(&format!("container_memory_working_set_bytes{{namespace=\"shop\",pod=\"{pod}\",container=\"app\"}}"), |_| bytes);
    }
    let manifest = "
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: web}
  maxReplicas: 9
  metrics:
    - {type: Pods, pods: {metric: {name: sessions}, target: {type: AverageValue, averageValue: 50}}}
    - {type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 1Gi}}}
";
    let imported = Imported::of(Project::new().with("k8s.yaml", manifest), &recorded, HOUR, "");
    assert_eq!([imported.load()[0], imported.load()[100]], [150.0, 156.0]);
    assert_eq!(imported.number("usage.memory", "measured")["base"], 300_000_000);
    assert_eq!(imported.workload["backtest"]["shareEqual"], 1.0);
}

#[test]
#[ignore = "needs Prometheus"]
fn namesakes_in_other_places_are_not_mixed() {
    let mut places = samples(|_| 10.0).without("kube_");
    for (cluster, namespace, count) in
        [("eu", "shop", 10.0), ("eu", "staging", 1.0), ("us", "shop", 4.0)]
    {
        let labels = format!("cluster=\"{cluster}\",namespace=\"{namespace}\",deployment=\"web\"");
        places = places.with(&format!("kube_deployment_spec_replicas{{{labels}}}"), |_| count);
    }
    let server = Server::with(&places);
    assert_contains(
        project().run(&server.import(HOUR, "")).refusal(),
        &["in 3 places", "`--label cluster=eu --namespace shop`"],
    );
    let imported =
        Imported::by(project(), &server.import(HOUR, "--label cluster=eu --namespace shop"));
    assert_eq!(imported.number("replicas", "measured"), 10);
}

#[test]
#[ignore = "needs Prometheus"]
fn one_workload_without_series_costs_only_itself() {
    let named =
        |name: &str, counter: &str| SCALED_OBJECT.replace("web", name).replace("hits", counter);
    let project = Project::new().with(
        "k8s.yaml",
        [named("web", "hits"), named("api", "calls"), named("lost", "none")].join("---"),
    );
    let server = Server::with(&samples(|_| 10.0).with("calls_total", |time| 30.0 * (time + 60.0)));
    assert_contains(
        project.run(&server.import(HOUR, "--traffic hits_total")).refusal(),
        &["choose one with `--workload NAME`"],
    );
    let imported = Imported::by(project, &server.import(HOUR, ""));
    assert_contains(
        &imported.output.stderr,
        &["skipped ScaledObject/lost: Prometheus has no `none_total`"],
    );
    assert_within(0.01, imported.score("api.arrived"), 30.0 * HOUR);
    assert_within(0.01, imported.score("web.arrived"), 100.0 * HOUR);

    // The scenario is the user's to edit, so only `--force` replaces it. The old traces go with it.
    let (project, again) = (&imported.project, server.import(HOUR, "--workload web"));
    let before = project.files("out");
    assert_contains(
        project.run(&again).refusal(),
        &["will not replace out/scenario.yaml", "--force"],
    );
    assert_eq!(project.files("out"), before);
    project.exits(0, &format!("{again} --force"));
    assert!(project.files("out").keys().all(|name| !name.contains("api")));
}

#[test]
#[ignore = "needs Prometheus and openssl"]
fn a_server_behind_tls_is_trusted_through_a_ca_file() {
    let data = Project::new()
        .with("web.yml", "tls_server_config: {cert_file: server.pem, key_file: server.key}");
    let new_key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    data.shell(&format!(
        "openssl req -x509 {new_key} -subj /CN=authority -keyout ca.key -out ca.pem &&
         openssl req -x509 {new_key} -subj /CN=server -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key \
           -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    ))
    .exits(0);
    let project = project().with("ca.pem", data.read("ca.pem"));
    let server = Server::start(data, &samples(|_| 10.0), &["--web.config.file=web.yml"]);
    let command = server.import(HOUR, "").replace("http:", "https:");
    assert_contains(
        project.run(&command).refusal(),
        &["has no connection that can be trusted", "--ca-file"],
    );
    assert_within(
        0.001,
        Imported::by(project, &format!("{command} --ca-file ca.pem")).total_load(),
        100.0 * HOUR,
    );
}
