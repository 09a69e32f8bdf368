//! One workload with its load, its source, its autoscaler and what an operator does to it.

use std::ops::RangeInclusive;

use serde_json::{Value, json};

use super::dice::Dice;
use super::faults;
use super::world::{GROUP, RULE, Setting, delay, items};

pub(super) struct App {
    pub(super) name: &'static str,
    pub(super) scaler: Scaler,
    /// The counts that its autoscaler may choose at some time, but for 0.
    pub(super) bounds: RangeInclusive<u32>,
    /// The counts that it may have apart from those: at rest, at the start or set by hand.
    pub(super) exceptions: Vec<u32>,
    pub(super) starts_in_order: bool,
    pub(super) millicores: u32,
    pub(super) is_on_nodes: bool,
    pub(super) is_placed: bool,
    pub(super) queue: Option<Queue>,
    /// The world expects it always to have this many ready pods.
    pub(super) expected_ready: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scaler {
    Hpa,
    Object,
    Jobs,
}

#[derive(Clone, Copy)]
pub(super) struct Queue {
    pub(super) per_pod: f64,
    pub(super) timeout: Option<f64>,
    /// The workload whose throughput and drops are all its arrivals.
    pub(super) upstream: Option<&'static str>,
}

impl Scaler {
    /// Its kind, and the key of its maximum.
    pub(super) fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Hpa => ("HorizontalPodAutoscaler", "maxReplicas"),
            Self::Object => ("ScaledObject", "maxReplicaCount"),
            Self::Jobs => ("ScaledJob", "maxReplicaCount"),
        }
    }
}

impl App {
    pub(super) fn add(
        name: &'static str,
        neighbour: Option<&Self>,
        setting: Setting,
        dice: &mut Dice,
        scenario: &mut Value,
    ) -> Self {
        let scaler = dice.pick(&[Scaler::Hpa, Scaler::Object, Scaler::Object, Scaler::Jobs]);
        let min = dice.within(1..=3);
        let upstream = neighbour.filter(|it| it.queue.is_some() && it.scaler != Scaler::Jobs);
        let queue = (dice.within(0..=2) > 0).then(|| Queue {
            per_pod: dice.pick(&[10.0, 2.5, 33.3]),
            timeout: dice.pick(&[None, None, Some(30.0), Some(0.3), Some(0.0)]),
            upstream: upstream.filter(|_| dice.one_in(2)).map(|it| it.name),
        });
        let mut app = Self {
            name,
            scaler,
            bounds: min..=min + dice.within(0..=9),
            exceptions: Vec::new(),
            starts_in_order: false,
            millicores: dice.pick(&[500, 1_300, 3_000]),
            is_on_nodes: setting.group.is_some() && !dice.one_in(5),
            is_placed: setting.has_rule && !dice.one_in(5),
            queue,
            expected_ready: dice.within(1..=3),
        };
        scenario["signals"][app.load()] = signal(dice, setting.duration);
        scenario["workloads"][name] = app.workload(dice);
        let source = app.source(dice);
        let is_gnocchi = source["kind"] == "gnocchi";
        scenario["sources"][app.source_name()] = source;
        let manifest = app.autoscaler(dice, setting.keda, is_gnocchi);
        items(scenario, "manifests").push(manifest);
        faults::add_to_source(dice, &app.source_name(), setting.duration, scenario);
        for _ in 0..dice.within(0..=2) {
            let mut change = app.change(dice, setting.keda);
            change["at"] = dice.seconds(0..=setting.duration - 1).into();
            items(scenario, "changes").push(change);
        }
        let (expect, ready) = (items(scenario, "expect"), app.expected_ready);
        expect.push(json!({"name": name, "always": format!("{name}.ready >= {ready}")}));
        if queue.is_some() && dice.one_in(2) {
            expect.push(json!({"never": format!("{name}.wait > 10s")}));
        }
        app
    }

    fn load(&self) -> String {
        format!("{}-load", self.name)
    }

    fn source_name(&self) -> String {
        format!("{}-metrics", self.name)
    }

    fn workload(&mut self, dice: &mut Dice) -> Value {
        let serves = self.queue.map(|Queue { per_pod, timeout, upstream }| {
            let passed_on = |name| json!([format!("{name}.throughput"), format!("{name}.drops")]);
            json!({
                "arrivals": upstream.map_or_else(|| self.load().into(), passed_on),
                "perPod": per_pod, "timeout": timeout,
                "partitions": dice.maybe(4, |dice| dice.within(1..=6)),
            })
        });
        let mut entry = json!({
            "startup": delay(dice), "serves": serves, "pricePerHour": 0.1,
            "requests": {"cpu": format!("{}m", self.millicores), "memory": "1Gi"},
            "nodeGroup": self.is_on_nodes.then_some(GROUP),
            "placement": self.is_placed.then_some(RULE),
        });
        match (self.scaler, self.queue) {
            (Scaler::Jobs, Some(_)) => {
                entry["serves"]["perJob"] = dice.pick(&[200, 50, 777]).into()
            }
            (Scaler::Jobs, None) => entry["jobDuration"] = dice.seconds(1..=120).into(),
            (_, queue) => {
                let kind = dice.pick(&["Deployment", "Deployment", "StatefulSet", "ReplicaSet"]);
                let replicas = dice.within(0..=8);
                self.starts_in_order = kind == "StatefulSet";
                self.exceptions.push(replicas);
                (entry["kind"], entry["replicas"]) = (kind.into(), replicas.into());
                entry["usage"]["cpu"] = json!({"base": "100m", "burst": 1, "burstFor": 20});
                if queue.is_some() {
                    entry["usage"]["cpu"]["perWork"] = "40m".into();
                    entry["serves"]["resizePause"] = dice.pick(&[0, 0, 4]).into();
                }
            }
        }
        entry
    }

    fn source(&self, dice: &mut Dice) -> Value {
        let mut readable = vec![self.load()];
        if self.queue.is_some() {
            let own = ["arrivals", "backlog", "backlog", "throughput", "wait"];
            readable.extend(own.map(|series| format!("{}.{series}", self.name)));
        }
        let mut source = match dice.within(0..=4) {
            2 => json!({"scrapeEvery": dice.pick(&[15, 11])}),
            3 => json!({"delay": dice.pick(&[0, 30]), "window": dice.pick(&[60, 15])}),
            4 if self.scaler == Scaler::Object => json!({"kind": "gnocchi", "tokenLifetime": 100}),
            _ => json!({}),
        };
        (source["reads"], source["feeds"]) = (dice.pick(&readable).into(), self.name.into());
        source
    }

    fn autoscaler(&mut self, dice: &mut Dice, keda: u32, is_gnocchi: bool) -> Value {
        let threshold = dice.pick(&["10", "3", "60"]);
        let trigger = if is_gnocchi {
            json!({"type": "openstack-metric", "metadata": {
                "metricsURL": "u", "metricID": "i", "granularity": "60", "threshold": threshold,
                "aggregationMethod": dice.pick(&["mean", "max", "rate:mean"]),
            }})
        } else {
            json!({"type": "prometheus", "metadata": {
                "serverAddress": "u", "metricName": "m", "query": "q", "threshold": threshold,
            }})
        };
        let (api, mut spec) = match self.scaler {
            Scaler::Hpa => ("autoscaling/v2", self.hpa(dice, threshold)),
            Scaler::Object => ("keda.sh/v1alpha1", self.scaled_object(dice, keda, trigger)),
            Scaler::Jobs => ("keda.sh/v1alpha1", self.scaled_job(dice, keda, trigger)),
        };
        let (kind, max) = self.scaler.words();
        spec[max] = (*self.bounds.end()).into();
        json!({"apiVersion": api, "kind": kind, "metadata": {"name": self.name}, "spec": spec})
    }

    fn hpa(&self, dice: &mut Dice, threshold: &str) -> Value {
        let target = dice.pick(&[
            json!({"type": "AverageValue", "averageValue": threshold}),
            json!({"type": "Value", "value": threshold}),
        ]);
        let mut metrics = vec![
            json!({"type": "External", "external": {"metric": {"name": "m"}, "target": target}}),
        ];
        metrics.extend(dice.maybe(2, |_| {
            let target = json!({"type": "Utilization", "averageUtilization": 60});
            json!({"type": "Resource", "resource": {"name": "cpu", "target": target}})
        }));
        json!({
            "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": self.name},
            "minReplicas": self.bounds.start(), "metrics": metrics,
            "behavior": dice.maybe(2, behavior),
        })
    }

    fn scaled_object(&mut self, dice: &mut Dice, keda: u32, mut trigger: Value) -> Value {
        let mut spec = json!({
            "scaleTargetRef": {"name": self.name}, "minReplicaCount": self.bounds.start(),
            "pollingInterval": dice.seconds(8..=45), "cooldownPeriod": dice.seconds(0..=90),
        });
        if let Some(key) = dice.pick(&[None, Some("minReplicaCount"), Some("idleReplicaCount")]) {
            spec[key] = 0.into();
            self.exceptions.push(0);
            if key == "minReplicaCount" {
                self.bounds = 1..=*self.bounds.end();
            }
        }
        if dice.one_in(2) {
            let replicas = dice.within(1..=15);
            let behavior = dice.pick(&["static", "currentReplicas", "currentReplicasIfHigher"]);
            spec["fallback"] = json!({
                "failureThreshold": dice.within(0..=3), "replicas": replicas,
                "behavior": (keda >= 17).then_some(behavior),
            });
            // Up to 2.16, a failed poll sets it with no regard for the bounds.
            self.exceptions.extend((keda <= 16).then_some(replicas));
        }
        if let Some(behavior) = dice.maybe(3, behavior) {
            spec["advanced"]["horizontalPodAutoscalerConfig"]["behavior"] = behavior;
        }
        trigger["useCachedMetrics"] = (keda > 4 && dice.one_in(4)).then_some(true).into();
        let cron = dice.maybe(5, |_| {
            json!({"type": "cron", "metadata": {
                "timezone": "UTC", "start": "2 * * * *", "end": "5 * * * *", "desiredReplicas": "6",
            }})
        });
        spec["triggers"] = [trigger].into_iter().chain(cron).collect();
        spec
    }

    fn scaled_job(&mut self, dice: &mut Dice, keda: u32, trigger: Value) -> Value {
        let min = (keda > 4 && dice.one_in(3)).then_some(*self.bounds.start());
        self.bounds = 0..=*self.bounds.end();
        let strategies = ["default", "accurate", if keda >= 15 { "eager" } else { "default" }];
        json!({
            "jobTargetRef": {"template": {"spec": {"containers": [{"name": "main"}]}}},
            "pollingInterval": dice.seconds(8..=45), "minReplicaCount": min,
            "scalingStrategy": {"strategy": dice.pick(&strategies)}, "triggers": [trigger],
        })
    }

    fn change(&mut self, dice: &mut Dice, keda: u32) -> Value {
        let ((kind, max), count) = (self.scaler.words(), dice.within(0..=14));
        let object = format!("{kind}/{}", self.name);
        let annotate = |key: &str, value: String| {
            let annotations = json!({format!("autoscaling.keda.sh/{key}"): value});
            json!({"object": object, "patch": {"metadata": {"annotations": annotations}}})
        };
        match (dice.within(0..=3), self.scaler) {
            (0, Scaler::Hpa | Scaler::Object) => {
                self.exceptions.push(count);
                json!({"workload": self.name, "replicas": count})
            }
            (1, Scaler::Object) if keda > 4 => {
                self.exceptions.push(count);
                annotate("paused-replicas", count.to_string())
            }
            (2, Scaler::Object | Scaler::Jobs) if keda > 12 => {
                annotate("paused", dice.one_in(2).to_string())
            }
            _ => {
                let count = count.max(3);
                self.bounds = *self.bounds.start()..=count.max(*self.bounds.end());
                json!({"object": object, "patch": {"spec": {max: count}}})
            }
        }
    }
}

fn behavior(dice: &mut Dice) -> Value {
    let mut rules = || {
        let (unit, value) = dice.pick(&[("Pods", 1), ("Pods", 4), ("Percent", 50)]);
        json!({
            "stabilizationWindowSeconds": dice.seconds(0..=60),
            "policies": [{"type": unit, "value": value, "periodSeconds": dice.seconds(1..=60)}],
        })
    };
    json!({"scaleUp": rules(), "scaleDown": rules()})
}

fn signal(dice: &mut Dice, duration: u32) -> Value {
    let mut points = json!({});
    for _ in 0..dice.within(1..=4) {
        let time = format!("{}s", dice.seconds(0..=duration));
        points[time] = dice.pick(&[0.0, 20.0, 7.7, 100.0, 250.0]).into();
    }
    let mut signal = match dice.within(0..=7) {
        0..=5 => json!({"steps": points}),
        6 => json!({"ramp": points}),
        _ => json!({"sine": {"min": 0, "max": 120, "period": dice.seconds(300..=900)}}),
    };
    match dice.within(0..=9) {
        5 => signal["repeat"] = 100.into(),
        6 => signal["spikes"] = json!({"at": 30, "for": 10, "every": 95, "height": 200}),
        7 => signal["noise"] = json!({"spread": "30%", "every": 20}),
        8 => signal["poisson"] = 13.into(),
        9 => signal["bursts"] = json!({"every": 120, "for": 7, "times": 9}),
        _ => {}
    }
    signal
}
