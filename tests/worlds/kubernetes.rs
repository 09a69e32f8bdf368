//! The release of Kubernetes, its feature gates, and the fields that depend on them.

use serde_json::{Value, json};

use super::app::App;
use super::autoscaler::{Scaler, SecondMetric};
use super::choices::Choices;
use super::{items, resources};

#[derive(Clone, Copy)]
pub(crate) struct Kubernetes {
    minor: u32,
    /// Whether each gate that the release lets one set is on, or off, or left alone.
    gates: Option<bool>,
}

/// The part of a manifest that gives the pods their requests.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sizing {
    /// The requests of a container and a sidecar.
    Containers,
    Limits,
    /// The pod's own requests, which a release without the gate drops.
    Pod,
    /// The CPU is requested, and a LimitRange gives the memory.
    LimitRange,
}

/// Each gate, with the releases in which it came, turned on, and could no longer be set.
const GATES: [(&str, [u32; 3]); 4] = [
    ("HPAConfigurableTolerance", [33, 35, 37]),
    ("HPAContainerMetrics", [20, 27, 30]),
    ("HPAScaleToZero", [16, 37, u32::MAX]),
    ("PodLevelResources", [32, 34, u32::MAX]),
];

impl Kubernetes {
    pub(super) fn draw(choices: &Choices) -> Self {
        Self {
            minor: choices.pick(&[37, 37, 36, 35, 34, 33, 29, 23]),
            gates: choices.pick(&[None, Some(true), Some(true), Some(false)]),
        }
    }

    fn setting(self, [came, _, locked]: [u32; 3]) -> Option<bool> {
        self.gates.filter(|_| (came..locked).contains(&self.minor))
    }

    fn has(self, gate: &str) -> bool {
        let (_, stages) = GATES.into_iter().find(|(name, _)| *name == gate).expect("it is a gate");
        self.setting(stages).unwrap_or(self.minor >= stages[1])
    }

    /// Lets `app` use what this release has.
    pub(super) fn equip(self, app: &mut App, keda: u32, choices: &Choices) {
        let mut sizings = vec![Sizing::Containers, Sizing::Limits, Sizing::LimitRange];
        sizings.extend(self.has("PodLevelResources").then_some(Sizing::Pod));
        app.sizing = choices.one_in(2).then(|| choices.pick(&sizings));
        let Some(autoscaler) = &mut app.autoscaler else { return };
        // A release without the gate drops a tolerance, and takes the rest.
        let takes_tolerance = autoscaler.scaler == Scaler::Hpa || keda >= 18;
        if let Some(behavior) = autoscaler.behavior.as_mut().filter(|_| takes_tolerance) {
            for rules in [&mut behavior.scale_up, &mut behavior.scale_down] {
                rules.tolerance = choices.pick(&[None, Some("0"), Some("50m"), Some("0.4")]);
            }
        }
        if autoscaler.scaler == Scaler::Hpa {
            if self.has("HPAScaleToZero") && choices.within(0..=2) > 0 {
                autoscaler.min = 0;
            }
            if self.has("HPAContainerMetrics") && app.sizing == Some(Sizing::Containers) {
                autoscaler.second_metric = Some(SecondMetric::ContainerCpu);
            }
        }
    }

    pub(super) fn entry(self) -> Value {
        let gates = GATES.map(|(name, stages)| (name, self.setting(stages)));
        json!({"version": format!("1.{}", self.minor), "featureGates": Value::from_iter(gates)})
    }
}

impl Sizing {
    /// Moves the requests of `app` from its entry to its manifest.
    pub(super) fn add_to(self, app: &App, scenario: &mut Value) {
        let [cpu, memory] = app.requests;
        let whole = scenario["workloads"][app.name]["requests"].take();
        let pod = app.pod_spec(scenario);
        let main = &mut pod["containers"][0]["resources"];
        match self {
            Self::Containers => {
                main["requests"] = resources([cpu - 50, memory - 64]);
                pod["initContainers"] = json!([{
                    "name": "proxy", "restartPolicy": "Always",
                    "resources": {"requests": resources([50, 64])},
                }]);
                let usage = &mut scenario["workloads"][app.name]["usage"];
                if let Some(cpu) = usage.get("cpu").cloned() {
                    usage["containers"]["main"]["cpu"] = cpu;
                }
            }
            Self::Limits => main["limits"] = whole,
            Self::Pod => pod["resources"]["requests"] = whole,
            Self::LimitRange => {
                main["requests"]["cpu"] = whole["cpu"].clone();
                let limit =
                    json!({"type": "Container", "defaultRequest": {"memory": whole["memory"]}});
                items(scenario, "manifests").push(json!({
                    "apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": app.name},
                    "spec": {"limits": [limit]},
                }));
            }
        }
    }
}
