//! The series that a cluster would have exported during a recorded closed loop.
//!
//! The counts, the arrivals, a queue's depth and the total CPU are the real run's. The recordings don't say which
//! pod served which request, so the pods' own series come from sharing the requests among them.

use std::fs;

use serde::Deserialize;
use serde_json::Value;

use super::server::{EPOCH, Samples};
use crate::harness::Project;

pub(super) const LENGTH: f64 = 900.0;
pub(super) const SCRAPE: f64 = 15.0;
const BUCKETS: [f64; 12] =
    [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, f64::INFINITY];

pub(super) struct Cluster {
    scenario: Value,
    pub(super) workload: String,
    /// The time and the service time of each request.
    pub(super) requests: Vec<(f64, f64)>,
    pub(super) run: RealRun,
}

#[derive(Deserialize)]
pub(super) struct RealRun {
    pub(super) scores: Value,
    pub(super) desired: Vec<(f64, f64)>,
    pub(super) ready: Vec<(f64, f64)>,
    metric: Vec<Option<f64>>,
}

struct Pod {
    ready: f64,
    deleted: f64,
    /// The time from which each slot is free.
    slots: Vec<f64>,
    /// The end and the latency of each request that it served.
    served: Vec<(f64, f64)>,
}

pub(super) fn value_at(changes: &[(f64, f64)], time: f64) -> f64 {
    changes[changes.partition_point(|(since, _)| *since <= time).max(1) - 1].1
}

fn seconds(duration: &Value) -> Option<f64> {
    let text = duration.as_str()?.trim_end_matches('s');
    let (minutes, seconds) = text.split_once('m').unwrap_or(("0", text));
    Some(60.0 * minutes.parse::<f64>().ok()? + seconds.parse().unwrap_or(0.0))
}

impl Cluster {
    /// One of the real runs of a case.
    pub(super) fn of(case: &str, run: usize) -> Self {
        let read = |name| {
            fs::read_to_string(format!("tests/recordings/closed-loops/{case}/{name}")).unwrap()
        };
        let runs: Value = serde_json::from_str(&read("runs.json")).unwrap();
        let request = |line: &str| {
            line.split_once(',').map(|(a, b)| (a.parse().unwrap(), b.parse().unwrap()))
        };
        Self {
            scenario: serde_yaml::from_str(&read("scenario.yaml")).unwrap(),
            workload: runs["workload"].as_str().unwrap().to_owned(),
            requests: read("requests.csv").lines().skip(1).filter_map(request).collect(),
            run: serde_json::from_value(runs["runs"][run].clone()).unwrap(),
        }
    }

    /// A folder with the case's autoscaler in `k8s.yaml`.
    pub(super) fn project(&self) -> Project {
        Project::new()
            .with("k8s.yaml", serde_yaml::to_string(&self.scenario["manifests"][0]).unwrap())
    }

    pub(super) fn startup(&self) -> f64 {
        seconds(&self.settings()["startup"]).unwrap()
    }

    pub(super) fn arrived_by(&self, time: f64) -> f64 {
        self.requests.partition_point(|(arrival, _)| *arrival <= time) as f64
    }

    pub(super) fn samples(&self) -> Samples {
        let (mut samples, name, end) = (Samples::default(), &self.workload, LENGTH + 2.0 * SCRAPE);
        let deployment = format!("{{namespace=\"shop\",deployment=\"{name}\"}}");
        for (metric, changes) in
            [("spec_replicas", &self.run.desired), ("status_replicas_ready", &self.run.ready)]
        {
            samples.scrape(
                &format!("kube_deployment_{metric}{deployment}"),
                -68.0..end,
                SCRAPE,
                |time| value_at(changes, time),
            );
        }
        samples.scrape("gateway_requests_total", -71.0..end, SCRAPE, |time| self.arrived_by(time));
        if self.is_a_queue() {
            let depths = [(0.0, 0.0)].into_iter().chain(self.readings());
            samples.0.insert("redis_key_size{key=\"backlog\"}".into(), depths.collect());
        }
        for (index, pod) in self.pods().iter().enumerate() {
            self.scrape_pod(&mut samples, index, pod);
        }
        let fault = &self.scenario["faults"][0];
        if let Some((at, length)) =
            seconds(&fault["at"]).zip(seconds(&fault["for"])).filter(|_| !self.is_a_queue())
        {
            samples.lose(if fault["mode"] == "down" { "" } else { "request" }, at..at + length);
        }
        samples
    }

    fn settings(&self) -> &Value {
        &self.scenario["workloads"][&self.workload]
    }

    fn is_a_queue(&self) -> bool {
        self.settings()["serves"]["queue"] == "shared"
    }

    /// The pods that the real run had ready, with the requests shared among them.
    fn pods(&self) -> Vec<Pod> {
        let serves = &self.settings()["serves"];
        let (slots, timeout) =
            (serves["concurrency"].as_u64().unwrap_or(1), seconds(&serves["timeout"]));
        let mut pods: Vec<Pod> = Vec::new();
        for &(time, count) in &self.run.ready {
            let ready = if time == 0.0 { -75.0 } else { time };
            let mut living =
                Vec::from_iter(pods.iter_mut().filter(|it| it.deleted == f64::INFINITY));
            living.iter_mut().skip(count as usize).for_each(|pod| pod.deleted = time);
            let new = |_| Pod {
                ready,
                deleted: f64::INFINITY,
                slots: vec![ready; slots as usize],
                served: Vec::new(),
            };
            let lacking = living.len()..count as usize;
            pods.extend(lacking.map(new));
        }
        let free = |pod: &Pod| pod.slots.iter().copied().fold(f64::INFINITY, f64::min);
        for (turn, &(time, service)) in self.requests.iter().enumerate() {
            let pod = if self.is_a_queue() {
                pods.iter_mut()
                    .filter(|it| free(it).max(time) < it.deleted)
                    .min_by(|a, b| free(a).total_cmp(&free(b)))
            } else {
                let ready = Vec::from_iter(
                    pods.iter_mut().filter(|it| (it.ready..it.deleted).contains(&time)),
                );
                let chosen = turn % ready.len();
                ready.into_iter().nth(chosen)
            };
            let Some(pod) =
                pod.filter(|it| timeout.is_none_or(|timeout| free(it) - time <= timeout))
            else {
                continue;
            };
            let slot = pod.slots.iter_mut().min_by(|a, b| a.total_cmp(b)).unwrap();
            *slot = slot.max(time) + service;
            // A worker times its task, and a server the whole request.
            pod.served.push((*slot, if self.is_a_queue() { service } else { *slot - time }));
        }
        pods
    }

    fn scrape_pod(&self, samples: &mut Samples, index: usize, pod: &Pod) {
        let letter = |place: usize| char::from(b"bcdfghjklmnpqrstvwxz"[index / place % 20]);
        let labels = format!(
            "namespace=\"shop\",pod=\"{}-7d9f8c6b5-zzz{}{}\"",
            self.workload,
            letter(20),
            letter(1)
        );
        // Each pod is scraped at a phase of its own, from when it is ready until it has exited.
        let exit = pod.slots.iter().copied().fold(pod.deleted, f64::max);
        let life = pod.ready + (index as f64 * 6.18) % SCRAPE..exit.min(LENGTH + 2.0 * SCRAPE);
        let latencies = |time: f64| {
            pod.served.iter().filter(move |(end, _)| *end <= time).map(|(_, latency)| *latency)
        };
        let count = |time| latencies(time).count() as f64;
        let mut scrape = |metric: &str, more: &str, value: &dyn Fn(f64) -> f64| {
            samples.scrape(&format!("{metric}{{{labels}{more}}}"), life.clone(), SCRAPE, value);
        };
        scrape("kube_pod_created", "", &|_| (EPOCH + pod.ready - self.startup()).round());
        scrape("kube_pod_status_ready_time", "", &|_| (EPOCH + pod.ready).round());
        scrape("requests_total", "", &count);
        scrape("request_seconds_count", "", &count);
        scrape("request_seconds_sum", "", &|time| latencies(time).fold(0.0, |sum, it| sum + it));
        for bound in BUCKETS {
            let le = format!(",le=\"{}\"", bound.to_string().replace("inf", "+Inf"));
            scrape("request_seconds_bucket", &le, &|time| {
                latencies(time).filter(|it| *it <= bound).count() as f64
            });
        }
        if self.settings()["usage"].is_object() {
            scrape(
                "kube_pod_container_resource_requests",
                ",container=\"app\",resource=\"cpu\"",
                &|_| 0.5,
            );
            // As the kubelet does, this gives the container and also the pod as a whole.
            for container in [",container=\"app\"", ""] {
                samples.0.insert(
                    format!("container_cpu_usage_seconds_total{{{labels}{container}}}"),
                    self.cpu_of(pod),
                );
            }
        }
    }

    /// The total that the real run read at each 15 seconds.
    pub(super) fn readings(&self) -> impl Iterator<Item = (f64, f64)> {
        self.run
            .metric
            .iter()
            .zip(1..)
            .filter_map(|(value, count)| Some((SCRAPE * f64::from(count), (*value)?)))
    }

    /// A pod's counter of CPU, with an even share of each reading.
    fn cpu_of(&self, pod: &Pod) -> Vec<(f64, f64)> {
        let readings = [(0.0, 0.0)]
            .into_iter()
            .chain(self.readings())
            .filter(|(time, _)| (pod.ready..pod.deleted).contains(time));
        let add = |used: &mut f64, (time, cores): (f64, f64)| {
            *used += SCRAPE * cores / value_at(&self.run.ready, time);
            Some((time, *used))
        };
        readings.scan(0.0, add).collect()
    }
}
