//! An HPA, a ScaledObject or a ScaledJob. Its first metric is called `load`.

use serde::Serialize;
use serde_json::{Value, json};

use super::app::App;
use super::choices::Choices;
use super::merge;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scaler {
    Hpa,
    Object,
    Job,
}

/// The settings of all three kinds. A manifest gets those that its kind has.
#[derive(Clone)]
pub(crate) struct Autoscaler {
    pub(crate) scaler: Scaler,
    pub(crate) min: u32,
    pub(crate) max: u32,
    pub(crate) target: u32,
    pub(crate) has_value_target: bool,
    pub(crate) second_metric: Option<SecondMetric>,
    pub(crate) behavior: Option<Behavior>,
    pub(crate) polling_interval: u32,
    pub(crate) cooldown: u32,
    /// Whether it has `idleReplicaCount: 0`.
    pub(crate) idles: bool,
    pub(crate) cached: bool,
    /// Whether its trigger is a Redis list, whose scaler connects when it is built.
    pub(crate) reads_redis: bool,
    pub(crate) fallback: Option<Fallback>,
    pub(crate) aggregation: &'static str,
    pub(crate) strategy: &'static str,
    /// The PromQL of its first trigger, if its source follows that.
    pub(crate) query: Option<String>,
    /// The other fields of its `spec`.
    pub(crate) more: Value,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SecondMetric {
    Cpu,
    /// The CPU of the container `main`.
    ContainerCpu,
    Cron,
    /// A trigger that never fails, is always active and asks for one replica.
    Steady,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Fallback {
    pub(crate) failure_threshold: u32,
    pub(crate) replicas: u32,
    pub(crate) behavior: Option<&'static str>,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Behavior {
    pub(crate) scale_up: Rules,
    pub(crate) scale_down: Rules,
}

#[derive(Clone, Serialize)]
pub(crate) struct Rules {
    #[serde(rename = "stabilizationWindowSeconds")]
    pub(crate) window: u32,
    #[serde(rename = "selectPolicy")]
    pub(crate) select: Select,
    pub(crate) policies: Vec<Policy>,
    pub(crate) tolerance: Option<&'static str>,
}

#[derive(Clone, Copy, Serialize)]
pub(crate) enum Select {
    Max,
    Min,
    Disabled,
}

#[derive(Clone, Copy, Serialize)]
pub(crate) struct Policy {
    #[serde(rename = "type")]
    pub(crate) unit: Unit,
    pub(crate) value: u32,
    #[serde(rename = "periodSeconds")]
    pub(crate) period: u32,
}

#[derive(Clone, Copy, Serialize)]
pub(crate) enum Unit {
    Pods,
    Percent,
}

impl Scaler {
    /// Any kind, and now and then none.
    pub(super) fn draw(choices: &Choices) -> Option<Self> {
        let scaler = choices.pick(&[Self::Hpa, Self::Object, Self::Object, Self::Job]);
        (!choices.one_in(12)).then_some(scaler)
    }

    /// The manifest's kind, and the key of its maximum.
    pub(crate) fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Hpa => ("HorizontalPodAutoscaler", "maxReplicas"),
            Self::Object => ("ScaledObject", "maxReplicaCount"),
            Self::Job => ("ScaledJob", "maxReplicaCount"),
        }
    }
}

impl Autoscaler {
    /// The highest that `min` can be.
    pub(super) const HIGHEST_MIN: u32 = 4;

    /// Uses only what that minor version of KEDA has.
    pub(super) fn draw(scaler: Scaler, keda: u32, choices: &Choices) -> Self {
        let (is_object, min) = (scaler == Scaler::Object, choices.within(1..=Self::HIGHEST_MIN));
        let (rests, second_metric) = match scaler {
            Scaler::Hpa => (false, choices.one_in(2).then_some(SecondMetric::Cpu)),
            Scaler::Object => {
                let second = choices.pick(&[SecondMetric::Cron, SecondMetric::Steady]);
                (choices.one_in(3), choices.one_in(3).then_some(second))
            }
            Scaler::Job => (keda == 4 || !choices.one_in(3), None),
        };
        let strategies = ["default", "accurate", if keda >= 15 { "eager" } else { "default" }];
        Self {
            scaler,
            min: if rests { 0 } else { min },
            max: min + choices.within(0..=choices.pick(&[9, 26, 26])),
            target: choices.pick(&[10, 3, 60]),
            has_value_target: (scaler == Scaler::Hpa || is_object && keda > 4) && choices.one_in(3),
            second_metric,
            behavior: choices.one_in(2).then(|| Behavior::draw(choices)),
            // The interval either ties with the syncs or drifts against them.
            polling_interval: choices.pick(&[30, choices.seconds(4..=60), choices.within(4..=60)]),
            cooldown: choices.seconds(0..=120),
            idles: is_object && !rests && choices.one_in(2),
            cached: is_object && keda > 4 && choices.one_in(4),
            reads_redis: choices.one_in(4),
            fallback: (is_object && choices.within(0..=2) > 0)
                .then(|| Fallback::draw(keda, choices)),
            aggregation: choices.pick(&["mean", "max", "rate:mean"]),
            strategy: choices.pick(&strategies),
            query: None,
            more: Value::Null,
        }
    }

    pub(super) fn manifest(&self, app: &App) -> Value {
        let (api, mut spec) = match self.scaler {
            Scaler::Hpa => ("autoscaling/v2", self.hpa(app)),
            Scaler::Object => ("keda.sh/v1alpha1", self.scaled_object(app)),
            Scaler::Job => ("keda.sh/v1alpha1", self.scaled_job(app)),
        };
        let (kind, max) = self.scaler.words();
        spec[max] = self.max.into();
        merge(&mut spec, &self.more);
        json!({"apiVersion": api, "kind": kind, "metadata": {"name": app.name}, "spec": spec})
    }

    fn hpa(&self, app: &App) -> Value {
        let target = if self.has_value_target {
            json!({"type": "Value", "value": self.target})
        } else {
            json!({"type": "AverageValue", "averageValue": self.target})
        };
        let load = json!({"metric": {"name": "load"}, "target": target});
        let mut metrics = vec![json!({"type": "External", "external": load})];
        let mut cpu =
            json!({"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 60}});
        if self.second_metric == Some(SecondMetric::Cpu) {
            metrics.push(json!({"type": "Resource", "resource": cpu}));
        } else if self.second_metric == Some(SecondMetric::ContainerCpu) {
            cpu["container"] = "main".into();
            metrics.push(json!({"type": "ContainerResource", "containerResource": cpu}));
        }
        json!({
            "scaleTargetRef": {"apiVersion": "apps/v1", "kind": app.kind, "name": app.name},
            "minReplicas": self.min, "metrics": metrics, "behavior": self.behavior,
        })
    }

    fn scaled_object(&self, app: &App) -> Value {
        json!({
            "scaleTargetRef": {"kind": app.kind, "name": app.name},
            "minReplicaCount": self.min, "idleReplicaCount": self.idles.then_some(0),
            "pollingInterval": self.polling_interval, "cooldownPeriod": self.cooldown,
            "fallback": self.fallback, "triggers": self.triggers(app),
            "advanced": {"horizontalPodAutoscalerConfig": {"behavior": self.behavior}},
        })
    }

    fn scaled_job(&self, app: &App) -> Value {
        json!({
            "jobTargetRef": {"template": {"spec": {"containers": [{"name": "main"}]}}},
            "pollingInterval": self.polling_interval,
            "minReplicaCount": (self.min > 0).then_some(self.min),
            "scalingStrategy": {"strategy": self.strategy}, "triggers": self.triggers(app),
        })
    }

    fn triggers(&self, app: &App) -> Value {
        let threshold = self.target.to_string();
        let prometheus = |name| {
            let metadata = json!({"serverAddress": "u", "query": name, "threshold": threshold});
            json!({"type": "prometheus", "name": name, "metadata": metadata})
        };
        let mut load = prometheus("load");
        if let Some(query) = &self.query {
            load["metadata"]["query"] = query.as_str().into();
        } else if app.source["kind"] == "gnocchi" {
            load["type"] = "openstack-metric".into();
            load["metadata"] = json!({
                "metricsURL": "u", "metricID": "i", "granularity": "60", "threshold": threshold,
                "aggregationMethod": self.aggregation,
            });
        } else if self.reads_redis {
            load["type"] = "redis".into();
            load["metadata"] =
                json!({"address": "u:6379", "listName": "l", "listLength": threshold});
        }
        // The defaults are left out, as KEDA 2.4 has neither field.
        load["useCachedMetrics"] = self.cached.then_some(true).into();
        load["metricType"] = self.has_value_target.then_some("Value").into();
        match self.second_metric {
            Some(SecondMetric::Steady) => json!([load, prometheus("steady")]),
            Some(SecondMetric::Cron) => json!([load, {"type": "cron", "metadata": {
                "timezone": "UTC", "start": "2 * * * *", "end": "5 * * * *", "desiredReplicas": "6",
            }}]),
            _ => json!([load]),
        }
    }
}

impl Fallback {
    fn draw(keda: u32, choices: &Choices) -> Self {
        let behaviors =
            ["static", "currentReplicas", "currentReplicasIfHigher", "currentReplicasIfLower"];
        Self {
            failure_threshold: choices.within(0..=5),
            replicas: choices.replicas(),
            behavior: (keda >= 17).then(|| choices.pick(&behaviors)),
        }
    }
}

impl Behavior {
    pub(crate) fn draw(choices: &Choices) -> Self {
        // A span is often a whole number of syncs, so that entries come to be exactly that old.
        let span = || choices.seconds(1..=180);
        let policy = || {
            let (unit, most) = choices.pick(&[(Unit::Pods, 6), (Unit::Percent, 100)]);
            Policy { unit, value: choices.within(1..=most), period: span() }
        };
        let rules = || Rules {
            window: if choices.one_in(2) { span() } else { 0 },
            select: match choices.within(0..=8) {
                0..=3 => Select::Max,
                4..=7 => Select::Min,
                _ => Select::Disabled,
            },
            policies: choices.several(1..=3, policy),
            tolerance: None,
        };
        Self { scale_up: rules(), scale_down: rules() }
    }
}
