//! A scenario as plain data, which oracles can read and proptest can shrink. Times are in seconds.

use std::collections::BTreeMap;

use dryscale::Run;
use serde::Serialize;
use serde_json::{Value, json};

pub(crate) const DURATION: u32 = 1200;
pub(crate) const SYNC_PERIOD: u32 = 15;
/// The target of every metric.
pub(crate) const TARGET: u32 = 10;

/// The times at which the HPA syncs.
pub(crate) fn syncs() -> impl Iterator<Item = u32> {
    (SYNC_PERIOD..DURATION).step_by(SYNC_PERIOD as usize)
}

#[derive(Clone, Debug)]
pub(crate) struct Scenario {
    pub(crate) seed: u32,
    /// KEDA's minor version.
    pub(crate) keda: u32,
    pub(crate) apps: Vec<App>,
}

/// A workload and its autoscaler, both called `name`. The metric `load` comes from a source of its own.
#[derive(Clone, Debug)]
pub(crate) struct App {
    pub(crate) name: &'static str,
    pub(crate) kind: &'static str,
    pub(crate) replicas: u32,
    pub(crate) startup: u32,
    pub(crate) min: u32,
    pub(crate) max: u32,
    pub(crate) target_type: TargetType,
    pub(crate) behavior: Option<Behavior>,
    /// Without one, the autoscaler is a plain HPA.
    pub(crate) scaled_object: Option<ScaledObject>,
    /// Steps, the first of them at t=0.
    pub(crate) load: BTreeMap<u32, u32>,
    pub(crate) faults: Vec<Fault>,
    /// An operator's scalings.
    pub(crate) changes: BTreeMap<u32, u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) enum TargetType {
    AverageValue,
    Value,
}

#[derive(Clone, Debug)]
pub(crate) struct ScaledObject {
    pub(crate) polling_interval: u32,
    pub(crate) cooldown: u32,
    /// `idleReplicaCount: 0`.
    pub(crate) idles: bool,
    pub(crate) cached: bool,
    /// A second trigger, which never fails, is always active and asks for one replica.
    pub(crate) steady_trigger: bool,
    pub(crate) fallback: Option<Fallback>,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Fallback {
    pub(crate) failure_threshold: u32,
    pub(crate) replicas: u32,
    pub(crate) behavior: Option<&'static str>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Behavior {
    pub(crate) scale_up: Rules,
    pub(crate) scale_down: Rules,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Rules {
    #[serde(rename = "stabilizationWindowSeconds")]
    pub(crate) window: u32,
    #[serde(rename = "selectPolicy")]
    pub(crate) select: Select,
    pub(crate) policies: Vec<Policy>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) enum Select {
    Max,
    Min,
    Disabled,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Policy {
    #[serde(rename = "type")]
    pub(crate) unit: Unit,
    pub(crate) value: u32,
    #[serde(rename = "periodSeconds")]
    pub(crate) period: u32,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) enum Unit {
    Pods,
    Percent,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Fault {
    pub(crate) mode: Mode,
    pub(crate) at: u32,
    pub(crate) pattern: Pattern,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Mode {
    Error,
    Empty,
    Malformed,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Pattern {
    Once { length: u32 },
    Every { length: u32, period: u32 },
    Random { mtbf: u32, mttr: u32 },
    Share { percent: u32 },
}

impl Scenario {
    pub(crate) fn of(keda: u32, app: App) -> Self {
        Self { seed: 0, keda, apps: vec![app] }
    }

    #[track_caller]
    pub(crate) fn run(&self) -> Run {
        let mut document = json!({
            "duration": DURATION,
            "seed": self.seed,
            "controllers": {"keda": {"version": format!("2.{}", self.keda)}},
            "manifests": self.apps.iter().map(App::manifest).collect::<Value>(),
            "faults": self.apps.iter().flat_map(App::fault_entries).collect::<Value>(),
            "changes": self.apps.iter().flat_map(App::change_entries).collect::<Value>(),
        });
        for app in &self.apps {
            app.add_entries(&mut document);
        }
        remove_nulls(&mut document);
        crate::common::run(&document.to_string(), &[])
    }
}

impl App {
    pub(crate) fn load_at(&self, time: u32) -> u32 {
        *self.load.range(..=time).next_back().expect("the load starts at t=0").1
    }

    /// Of overlapping faults, the one listed last applies.
    pub(crate) fn fault_at(&self, time: u32) -> Option<Mode> {
        self.faults.iter().rfind(|fault| fault.is_on(time)).map(|fault| fault.mode)
    }

    fn manifest(&self) -> Value {
        match &self.scaled_object {
            Some(object) => self.scaled_object_manifest(object),
            None => self.hpa_manifest(),
        }
    }

    fn hpa_manifest(&self) -> Value {
        let target = match self.target_type {
            TargetType::AverageValue => json!({"type": "AverageValue", "averageValue": TARGET}),
            TargetType::Value => json!({"type": "Value", "value": TARGET}),
        };
        json!({
            "apiVersion": "autoscaling/v2",
            "kind": "HorizontalPodAutoscaler",
            "metadata": {"name": self.name},
            "spec": {
                "scaleTargetRef": {"apiVersion": "apps/v1", "kind": self.kind, "name": self.name},
                "minReplicas": self.min,
                "maxReplicas": self.max,
                "behavior": self.behavior,
                "metrics": [
                    {"type": "External", "external": {"metric": {"name": "load"}, "target": target}},
                ],
            },
        })
    }

    fn scaled_object_manifest(&self, object: &ScaledObject) -> Value {
        let trigger = |name| {
            let metadata = json!({"serverAddress": "http://prom", "query": name, "threshold": TARGET.to_string()});
            json!({"type": "prometheus", "name": name, "metadata": metadata})
        };
        let mut triggers = vec![trigger("load")];
        // The defaults are left out, as KEDA 2.4 has neither field.
        triggers[0]["useCachedMetrics"] = json!(object.cached.then_some(true));
        triggers[0]["metricType"] =
            json!((self.target_type == TargetType::Value).then_some("Value"));
        triggers.extend(object.steady_trigger.then(|| trigger("steady")));
        json!({
            "apiVersion": "keda.sh/v1alpha1",
            "kind": "ScaledObject",
            "metadata": {"name": self.name},
            "spec": {
                "scaleTargetRef": {"kind": self.kind, "name": self.name},
                "minReplicaCount": self.min,
                "maxReplicaCount": self.max,
                "idleReplicaCount": object.idles.then_some(0),
                "pollingInterval": object.polling_interval,
                "cooldownPeriod": object.cooldown,
                "fallback": object.fallback,
                "advanced": {"horizontalPodAutoscalerConfig": {"behavior": self.behavior}},
                "triggers": triggers,
            },
        })
    }

    /// Adds its workload, signals and sources.
    fn add_entries(&self, document: &mut Value) {
        let name = self.name;
        document["workloads"][name] =
            json!({"kind": self.kind, "replicas": self.replicas, "startup": self.startup});
        let mut feed = |metric, steps| {
            let signal = format!("{name}-{metric}");
            document["signals"][&signal] = json!({"steps": steps});
            document["sources"][format!("{signal}-source")] =
                json!({"reads": signal, "feeds": [format!("{name}/{metric}")]});
        };
        feed("load", json!(self.load));
        if self.scaled_object.as_ref().is_some_and(|object| object.steady_trigger) {
            feed("steady", json!({"0": 1}));
        }
    }

    fn fault_entries(&self) -> impl Iterator<Item = Value> {
        self.faults.iter().map(|fault| {
            let mut entry = match fault.pattern {
                Pattern::Once { length } => json!({"for": length}),
                Pattern::Every { length, period } => json!({"for": length, "every": period}),
                Pattern::Random { mtbf, mttr } => json!({"mtbf": mtbf, "mttr": mttr}),
                Pattern::Share { percent } => json!({"share": format!("{percent}%")}),
            };
            entry["source"] = json!(format!("{}-load-source", self.name));
            entry["mode"] = json!(fault.mode);
            entry["at"] = json!(fault.at);
            entry
        })
    }

    fn change_entries(&self) -> impl Iterator<Item = Value> {
        self.changes
            .iter()
            .map(|(at, replicas)| json!({"at": at, "workload": self.name, "replicas": replicas}))
    }
}

impl Fault {
    fn is_on(&self, time: u32) -> bool {
        time.checked_sub(self.at).is_some_and(|age| match self.pattern {
            Pattern::Once { length } => age < length,
            Pattern::Every { length, period } => age % period < length,
            Pattern::Random { .. } | Pattern::Share { .. } => {
                panic!("an oracle can't foresee a fault that depends on the seed")
            }
        })
    }
}

fn remove_nulls(value: &mut Value) {
    match value {
        Value::Object(entries) => {
            entries.retain(|_, value| !value.is_null());
            entries.values_mut().for_each(remove_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(remove_nulls),
        _ => {}
    }
}
