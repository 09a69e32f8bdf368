//! One workload with its load, its source, its autoscaler and what an operator does to it.

use serde_json::{Value, json};

use super::autoscaler::{Autoscaler, Scaler, SecondMetric};
use super::choices::Choices;
use super::draining::Tenancy;
use super::faults::{self, Fault};
use super::kubernetes::Sizing;
use super::load::Load;
use super::platform::RULE;
use super::pods::Pods;
use super::requests::Requests;
use super::{World, delay, items, resources};

#[derive(Clone)]
pub(crate) struct App {
    /// The name of both the workload and its autoscaler.
    pub(crate) name: &'static str,
    pub(crate) kind: &'static str,
    pub(crate) replicas: u32,
    pub(crate) startup: Value,
    pub(crate) starts_in_parallel: bool,
    pub(crate) requests: [u32; 2],
    /// How its manifest gives the requests, if its entry does not.
    pub(crate) sizing: Option<Sizing>,
    pub(crate) is_on_nodes: bool,
    pub(crate) tenancy: Tenancy,
    pub(crate) is_placed: bool,
    pub(crate) load: Load,
    pub(crate) queue: Option<Queue>,
    /// The run time of a ScaledJob's jobs, if there is no queue.
    pub(crate) job_duration: u32,
    pub(crate) autoscaler: Option<Autoscaler>,
    /// The entry of the source that feeds the autoscaler.
    pub(crate) source: Value,
    pub(crate) faults: Vec<Fault>,
    pub(crate) changes: Vec<(u32, Change)>,
    pub(crate) pods: Pods,
    /// The number of ready pods that the world expects it always to have.
    pub(crate) expected_ready: u32,
    pub(crate) expects_short_waits: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Queue {
    pub(crate) per_pod: f64,
    pub(crate) per_job: f64,
    pub(crate) timeout: Option<f64>,
    pub(crate) partitions: Option<u32>,
    pub(crate) resize_pause: u32,
    /// The workload whose throughput and drops are all its arrivals.
    pub(crate) upstream: Option<&'static str>,
    pub(crate) requests: Option<Requests>,
}

#[derive(Clone, Copy)]
pub(crate) enum Change {
    Replicas(u32),
    PausedReplicas(u32),
    Paused(bool),
    Maximum(u32),
    /// An annotation of KEDA's, such as `paused-scale-in`, and its value.
    Switch(&'static str, bool),
    Query(&'static str),
}

impl App {
    pub(crate) fn draw(
        name: &'static str,
        scaler: Option<Scaler>,
        world: &World,
        choices: &Choices,
    ) -> Self {
        let kinds =
            ["Deployment", "StatefulSet", "ReplicaSet", scaler.map_or("Job", |_| "Deployment")];
        let mut app = Self {
            name,
            kind: choices.pick(&kinds),
            replicas: choices.within(0..=choices.pick(&[8, 8, 40])),
            startup: delay(choices),
            starts_in_parallel: false,
            sizing: None,
            requests: [
                choices.pick(&[500, 250, 1_000, 1_300, 1_800, 3_000, 3_600]),
                choices.pick(&[1_024, 256, 2_048, 5_000]),
            ],
            is_on_nodes: world.group.is_some() && !choices.one_in(5),
            tenancy: Tenancy::default(),
            is_placed: world.rule.is_some() && !choices.one_in(5),
            load: Load::draw(world.duration, choices),
            queue: (choices.within(0..=2) > 0).then(|| Queue::draw(choices)),
            job_duration: choices.seconds(1..=120),
            autoscaler: scaler.map(|scaler| Autoscaler::draw(scaler, world.keda, choices)),
            source: Value::Null,
            faults: Vec::new(),
            changes: choices.several(0..=scaler.map_or(7, |_| 2), || {
                (choices.seconds(0..=world.duration - 1), Change::draw(scaler, world.keda, choices))
            }),
            pods: Pods::default(),
            expected_ready: choices.within(1..=3),
            expects_short_waits: choices.one_in(2),
        };
        if let Some(scaler) = scaler {
            app.source = app.draw_source(scaler, choices);
            app.faults =
                faults::draw_for_source(&app.source_name(), &app.source, world.duration, choices);
        }
        app
    }

    fn draw_source(&self, scaler: Scaler, choices: &Choices) -> Value {
        let mut readable = vec![self.load_name()];
        if self.queue.is_some() {
            let own = ["arrivals", "backlog", "backlog", "throughput", "wait"];
            readable.extend(own.map(|series| format!("{}.{series}", self.name)));
        }
        let mut source = match choices.within(0..=4) {
            2 => json!({"scrapeEvery": choices.pick(&[15, 11])}),
            3 => json!({"delay": choices.pick(&[0, 30]), "window": choices.pick(&[60, 15])}),
            4 if scaler == Scaler::Object => json!({"kind": "gnocchi", "tokenLifetime": 100}),
            _ => json!({}),
        };
        source["reads"] = choices.pick(&readable).into();
        source
    }

    pub(crate) fn load_name(&self) -> String {
        format!("{}-load", self.name)
    }

    pub(crate) fn source_name(&self) -> String {
        format!("{}-metrics", self.name)
    }

    pub(crate) fn runs_jobs(&self) -> bool {
        self.autoscaler.as_ref().is_some_and(|it| it.scaler == Scaler::Job)
    }

    pub(super) fn add_to(&self, scenario: &mut Value) {
        let name = self.name;
        scenario["workloads"][name] = self.workload();
        scenario["signals"][self.load_name()] = self.load.signal();
        if let Some(Requests { share, .. }) = self.queue.and_then(|queue| queue.requests)
            && scenario["workloads"][name]["serves"]["arrivals"] == self.load_name()
        {
            let sent = format!("{name}-sent");
            scenario["signals"][&sent] = json!({"base": self.load_name(), "scale": share});
            scenario["workloads"][name]["serves"]["arrivals"] = sent.into();
        }
        if let Some(autoscaler) = &self.autoscaler {
            items(scenario, "manifests").push(autoscaler.manifest(self));
            scenario["sources"][self.source_name()] = self.source.clone();
            scenario["sources"][self.source_name()]["feeds"] = format!("{name}/load").into();
            if autoscaler.second_metric == Some(SecondMetric::Steady) {
                scenario["signals"]["one"] = 1.into();
                scenario["sources"][format!("{name}-steady")] =
                    json!({"reads": "one", "feeds": format!("{name}/steady")});
            }
        }
        items(scenario, "faults").extend(self.faults.iter().map(Fault::entry));
        items(scenario, "changes").extend(self.changes.iter().map(|change| self.change(*change)));
        self.pods.add_to(self, scenario);
        self.sizing.iter().for_each(|sizing| sizing.add_to(self, scenario));
        if self.is_on_nodes {
            self.tenancy.add_to(self, scenario);
        }
        let (expect, ready) = (items(scenario, "expect"), self.expected_ready);
        expect.push(json!({"name": name, "always": format!("{name}.ready >= {ready}")}));
        if self.queue.is_some() && self.expects_short_waits {
            expect.push(json!({"never": format!("{name}.wait > 10s")}));
        }
    }

    /// The `spec` of its pods among the manifests of `scenario`, which is added if there is none.
    pub(super) fn pod_spec<'a>(&self, scenario: &'a mut Value) -> &'a mut Value {
        let kind = if self.runs_jobs() { "ScaledJob" } else { self.kind };
        let manifests = items(scenario, "manifests");
        let is_own = |it: &Value| it["kind"] == kind && it["metadata"]["name"] == self.name;
        let index = manifests.iter().position(is_own).unwrap_or_else(|| {
            let api = if kind == "Job" { "batch/v1" } else { "apps/v1" };
            manifests
                .push(json!({"apiVersion": api, "kind": kind, "metadata": {"name": self.name}}));
            manifests.len() - 1
        });
        let spec = &mut manifests[index]["spec"];
        let owner = if self.runs_jobs() { &mut spec["jobTargetRef"] } else { spec };
        let pod = &mut owner["template"]["spec"];
        if pod["containers"].is_null() {
            pod["containers"] = json!([{"name": "main"}]);
        }
        pod
    }

    fn workload(&self) -> Value {
        let serves = self.queue.map(|queue| {
            let passed_on = |name| json!([format!("{name}.throughput"), format!("{name}.drops")]);
            let mut serves = json!({
                "arrivals": queue.upstream.map_or_else(|| self.load_name().into(), passed_on),
                "perPod": queue.per_pod, "timeout": queue.timeout, "partitions": queue.partitions,
                "perJob": self.runs_jobs().then_some(queue.per_job),
                "resizePause": (!self.runs_jobs()).then_some(queue.resize_pause),
            });
            queue.requests.iter().for_each(|it| it.add_to(&mut serves, self.runs_jobs()));
            serves
        });
        let mut entry = json!({
            "startup": self.startup, "serves": serves, "pricePerHour": 0.1,
            "requests": resources(self.requests),
            "placement": self.is_placed.then_some(RULE),
        });
        if self.runs_jobs() {
            entry["jobDuration"] = self.queue.is_none().then_some(self.job_duration).into();
        } else {
            (entry["kind"], entry["replicas"]) = (self.kind.into(), self.replicas.into());
            entry["podManagementPolicy"] = self.starts_in_parallel.then_some("Parallel").into();
            entry["usage"]["cpu"] = json!({
                "base": "100m", "burst": 1, "burstFor": 20, "perWork": self.queue.map(|_| "40m"),
            });
        }
        entry
    }

    fn change(&self, (at, change): (u32, Change)) -> Value {
        let words = || self.autoscaler.as_ref().expect("there is one to patch").scaler.words();
        let annotation = |key: &str, value: String| json!({"metadata": {"annotations": {format!("autoscaling.keda.sh/{key}"): value}}});
        let object = || format!("{}/{}", words().0, self.name);
        let patch = match change {
            Change::Replicas(count) => {
                return json!({"at": at, "workload": self.name, "replicas": count});
            }
            Change::PausedReplicas(count) => annotation("paused-replicas", count.to_string()),
            Change::Paused(is_paused) => annotation("paused", is_paused.to_string()),
            Change::Switch(key, is_on) => annotation(key, is_on.to_string()),
            Change::Query(query) => {
                let set = json!({"spec.triggers[0].metadata.query": query});
                return json!({"at": at, "object": object(), "set": set});
            }
            Change::Maximum(count) => json!({"spec": {words().1: count}}),
        };
        json!({"at": at, "object": object(), "patch": patch})
    }
}

impl Queue {
    pub(crate) fn draw(choices: &Choices) -> Self {
        Self {
            per_pod: choices.pick(&[10.0, 2.5, f64::from(choices.within(350..=56_000)) / 700.0]),
            per_job: choices.pick(&[200.0, 50.0, 777.0]),
            timeout: choices.pick(&[None, None, Some(30.0), Some(0.3), Some(0.0)]),
            partitions: choices.one_in(3).then(|| choices.within(1..=11)),
            resize_pause: if choices.one_in(3) { choices.within(1..=19) } else { 0 },
            upstream: None,
            requests: None,
        }
    }
}

impl Change {
    fn draw(scaler: Option<Scaler>, keda: u32, choices: &Choices) -> Self {
        let count = choices.replicas();
        match (choices.within(0..=3), scaler) {
            (_, None) | (0, Some(Scaler::Hpa | Scaler::Object)) => Self::Replicas(count),
            (1, Some(Scaler::Object)) if keda > 4 => Self::PausedReplicas(count),
            (2, Some(Scaler::Object | Scaler::Job)) if keda > 12 => Self::Paused(choices.one_in(2)),
            _ => Self::Maximum(count.max(Autoscaler::HIGHEST_MIN)),
        }
    }
}
