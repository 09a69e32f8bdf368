//! The `dryscale` binary on the reference week and on larger worlds. See `docs/performance.md`.
//!
//! A tuning's throughput is in weeks, that of `lint` and `init` in services, that of `test/requests` in
//! requests, and the others' in HPA syncs.

mod clusters;

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use criterion::{Criterion, SamplingMode, Throughput};

const CANDIDATES: u64 = 500;
/// The requests that `requests.yaml` expects: 50 a second on average, for a day.
const REQUESTS: u64 = 4_320_000;
const SYNCS_PER_DAY: u64 = 5_760;
/// `dryscale test` runs them without recording, as tuning does. Many hide the start-up.
const SEEDS: u64 = 20;

/// The reference week's workload, several times over.
struct Fleet {
    name: &'static str,
    days: u64,
    workloads: u64,
    /// Times the week's load, and so its replicas.
    size: u64,
    nodes: Option<u64>,
}

const WEEK: Fleet = Fleet { name: "week", days: 7, workloads: 1, size: 1, nodes: None };
const FLEETS: [Fleet; 5] = [
    WEEK,
    Fleet { name: "10x-duration", days: 70, ..WEEK },
    Fleet { name: "10x-workloads", workloads: 10, ..WEEK },
    Fleet { name: "100x-replicas", size: 100, ..WEEK },
    Fleet {
        name: "1000-workloads-on-1000-nodes",
        days: 1,
        workloads: 1_000,
        size: 1,
        nodes: Some(1_000),
    },
];

impl Fleet {
    fn yaml(&self) -> String {
        let Self { days, workloads, size, nodes, .. } = *self;
        let (mut manifests, mut sources, mut entries) =
            (String::new(), String::new(), String::new());
        let on_nodes =
            nodes.map_or("", |_| ", nodeGroup: general, requests: {cpu: 500m, memory: 1Gi}");
        for name in (0..workloads).map(|number| format!("web-{number}")) {
            _ = writeln!(manifests, "  - {}", hpa(&name, 100 * size));
            _ = writeln!(sources, "  {name}: {{reads: {name}.arrivals, feeds: [{name}]}}");
            _ = writeln!(
                entries,
                "  {name}: {{replicas: {}, startup: 20s, serves: {{arrivals: traffic, perPod: 100}}{on_nodes}}}",
                5 * size
            );
        }
        let mut groups = String::new();
        if let Some(nodes) = nodes {
            _ = writeln!(manifests, "  - {}", escalator(nodes, 2_000));
            groups = format!(
                "nodeGroups: {{general: {{nodes: {nodes}, allocatable: {{cpu: 32, memory: 128Gi}}, boot: 90s}}}}"
            );
        }
        let traffic =
            format!("{{sine: {{min: {}, max: {}, period: 24h}}}}", 300 * size, 3_000 * size);
        format!(
            "duration: {days}d\nsignals: {{traffic: {traffic}}}\nmanifests:\n{manifests}sources:\n{sources}workloads:\n{entries}{groups}\nexpect: [that: web-0.waitP99 <= 5s]\n"
        )
    }
}

/// An HPA that gives each pod 60 of the `requests`.
fn hpa(name: &str, max: u64) -> String {
    let metric = "{type: External, external: {metric: {name: requests}, target: {type: AverageValue, averageValue: '60'}}}";
    let spec = format!(
        "{{scaleTargetRef: {{apiVersion: apps/v1, kind: Deployment, name: {name}}}, maxReplicas: {max}, behavior: {{}}, metrics: [{metric}]}}"
    );
    format!(
        "{{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {{name: {name}}}, spec: {spec}}}"
    )
}

fn escalator(min_nodes: u64, max_nodes: u64) -> String {
    format!(
        "node_groups: [{{name: general, label_key: pool, label_value: general, cloud_provider_group_name: general, min_nodes: {min_nodes}, max_nodes: {max_nodes}, taint_lower_capacity_threshold_percent: 10, taint_upper_capacity_threshold_percent: 40, scale_up_threshold_percent: 90, slow_node_removal_rate: 2, fast_node_removal_rate: 5, scale_up_cool_down_period: 3m, soft_delete_grace_period: 1m, hard_delete_grace_period: 10m}}]"
    )
}

/// A Deployment, and a ScaledObject with two findings whose fixes have to be tried.
const SERVICE: &str = "---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: NAME}, spec: {template: {spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}}
---
{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: NAME}, spec: {scaleTargetRef: {name: NAME}, minReplicaCount: 1, maxReplicaCount: 30, fallback: {failureThreshold: 3, replicas: 4}, triggers: [{type: prometheus, metadata: {serverAddress: 'http://prometheus', query: load, threshold: '50'}}]}}
";

fn main() {
    // The scenarios stay there, for measuring memory.
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let out = folder.join("out").display().to_string();
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(2))
        .configure_from_args();
    let mut group = criterion.benchmark_group("dryscale");
    group.sampling_mode(SamplingMode::Flat);
    let mut bench = |name: &str, elements: u64, arguments: &[&str]| {
        group
            .throughput(Throughput::Elements(elements))
            .bench_function(name, |bencher| bencher.iter(|| dryscale(arguments)));
    };

    for (scenario, jobs) in [("week", "1"), ("week", "2"), ("keda-week", "1")] {
        let path = format!("benches/{scenario}.yaml");
        bench(
            &format!("tune/{scenario}/jobs-{jobs}"),
            CANDIDATES,
            &["tune", &path, "--exhaustive", "--jobs", jobs, "--out", &out],
        );
    }
    bench("run/week", 7 * SYNCS_PER_DAY, &["run", "benches/week.yaml", "--out", &out]);
    bench("test/requests", REQUESTS, &["test", "benches/requests.yaml", "--jobs", "1"]);
    for fleet in FLEETS {
        let path = folder.join(format!("{}.yaml", fleet.name)).display().to_string();
        fs::write(&path, fleet.yaml()).expect("the target folder can be written");
        let seeds = if fleet.nodes.is_some() { 1 } else { SEEDS };
        let syncs = seeds * fleet.days * fleet.workloads * SYNCS_PER_DAY;
        bench(
            &format!("test/{}", fleet.name),
            syncs,
            &["test", &path, "--jobs", "1", "--shift-phases", "--seeds", &seeds.to_string()],
        );
    }
    for cluster in clusters::CLUSTERS {
        let path =
            folder.join(format!("{}.yaml", cluster.name.replace('/', "-"))).display().to_string();
        fs::write(&path, cluster.yaml()).expect("the target folder can be written");
        let syncs = cluster.workloads * SYNCS_PER_DAY;
        bench(&format!("nodes/{}", cluster.name), syncs, &["test", &path, "--jobs", "1"]);
    }
    for services in [200, 2_000] {
        let path = folder.join(format!("{services}-services.yaml")).display().to_string();
        let manifests =
            (0..services).map(|number| SERVICE.replace("NAME", &format!("web-{number}")));
        fs::write(&path, manifests.collect::<String>()).expect("the target folder can be written");
        bench(
            &format!("lint/{services}-services"),
            services,
            &["lint", &path, "--fail-on", "error"],
        );
        bench(&format!("init/{services}-services"), services, &["init", &path]);
    }
    group.finish();
    criterion.final_summary();
}

fn dryscale(arguments: &[&str]) {
    let output = Command::new(env!("CARGO_BIN_EXE_dryscale"))
        .args(arguments)
        .stdout(Stdio::null())
        .output()
        .expect("the binary starts");
    assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
}
