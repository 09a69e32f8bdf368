//! How one workload's pods roll out, stop and fail.

use serde_json::{Value, json};

use super::app::App;
use super::choices::Choices;
use super::faults::Fault;
use super::{delay, items};

#[derive(Clone, Default)]
pub(crate) struct Pods {
    pub(crate) grace_period: Option<u32>,
    pub(crate) strategy: Option<Strategy>,
    pub(crate) releases: Vec<Release>,
    /// Each fault, and the pods that it hits.
    pub(crate) faults: Vec<(Fault, &'static str)>,
}

#[derive(Clone, Copy)]
pub(crate) struct Strategy {
    /// Whether a Deployment's is `Recreate`, or a StatefulSet's `OnDelete`.
    pub(crate) is_not_rolling: bool,
    pub(crate) surge: Amount,
    pub(crate) unavailable: Amount,
    pub(crate) partition: u32,
    pub(crate) min_ready: u32,
}

#[derive(Clone, Copy)]
pub(crate) enum Amount {
    Pods(u32),
    Percent(u32),
}

#[derive(Clone)]
pub(crate) struct Release {
    pub(crate) at: u32,
    pub(crate) startup: Option<Value>,
    pub(crate) is_never_ready: bool,
    pub(crate) replicas: Option<u32>,
}

impl Pods {
    /// Whatever `app` can have, each part by chance.
    pub(super) fn draw(app: &App, duration: u32, choices: &Choices) -> Self {
        let has_requests = app.queue.is_some_and(|queue| queue.requests.is_some());
        let (has_pods, modes) = match (app.runs_jobs(), has_requests) {
            (true, _) => (has_requests, &["kill"][..]),
            _ => (true, &["kill", "unready"][..]),
        };
        let rolls_out = !app.runs_jobs()
            && ["Deployment", "StatefulSet"].contains(&app.kind)
            && choices.one_in(3);
        let fault = || {
            let fault = Fault::draw(("workload", app.name, choices.pick(modes)), duration, choices);
            (fault, choices.pick(&["1", "3", "50%", "100%"]))
        };
        Self {
            grace_period: (has_pods && choices.one_in(4)).then(|| choices.seconds(0..=90)),
            strategy: rolls_out.then(|| Strategy::draw(choices)),
            releases: choices.several(if rolls_out { 1..=3 } else { 0..=0 }, || {
                Release::draw(duration, choices)
            }),
            faults: choices
                .several(if has_pods && choices.one_in(4) { 1..=2 } else { 0..=0 }, fault),
        }
    }

    pub(super) fn add_to(&self, app: &App, scenario: &mut Value) {
        scenario["workloads"][app.name]["gracePeriod"] = self.grace_period.into();
        items(scenario, "manifests").extend(self.strategy.map(|strategy| strategy.manifest(app)));
        items(scenario, "changes").extend(self.releases.iter().map(|release| {
            json!({
                "at": release.at, "workload": app.name, "rollout": true, "replicas": release.replicas,
                "startup": release.startup, "neverReady": release.is_never_ready.then_some(true),
            })
        }));
        items(scenario, "faults").extend(self.faults.iter().map(|(fault, pods)| {
            let mut entry = fault.entry();
            entry["pods"] = (*pods).into();
            entry
        }));
    }
}

impl Strategy {
    pub(crate) fn draw(choices: &Choices) -> Self {
        let amount = |least: u32| match choices.one_in(2) {
            true => Amount::Pods(choices.within(least..=4)),
            false => Amount::Percent(choices.pick(&[25, 10, 50, 100, least])),
        };
        // The API server refuses a strategy in which both are 0.
        let surge = amount(0);
        let has_no_surge = matches!(surge, Amount::Pods(0) | Amount::Percent(0));
        Self {
            is_not_rolling: choices.one_in(6),
            surge,
            unavailable: amount(has_no_surge.into()),
            partition: choices.pick(&[0, 0, 2]),
            min_ready: if choices.one_in(3) { choices.seconds(1..=45) } else { 0 },
        }
    }

    fn manifest(self, app: &App) -> Value {
        let (key, strategy) = match (app.kind, self.is_not_rolling) {
            ("StatefulSet", true) => ("updateStrategy", json!({"type": "OnDelete"})),
            ("StatefulSet", false) => {
                ("updateStrategy", json!({"rollingUpdate": {"partition": self.partition}}))
            }
            (_, true) => ("strategy", json!({"type": "Recreate"})),
            (_, false) => {
                let [surge, unavailable] = [self.surge, self.unavailable].map(Amount::value);
                let allowances = json!({"maxSurge": surge, "maxUnavailable": unavailable});
                ("strategy", json!({"rollingUpdate": allowances}))
            }
        };
        json!({
            "apiVersion": "apps/v1", "kind": app.kind, "metadata": {"name": app.name},
            "spec": {key: strategy, "minReadySeconds": self.min_ready},
        })
    }
}

impl Amount {
    pub(super) fn value(self) -> Value {
        match self {
            Self::Pods(count) => count.into(),
            Self::Percent(percent) => format!("{percent}%").into(),
        }
    }
}

impl Release {
    pub(crate) fn draw(duration: u32, choices: &Choices) -> Self {
        Self {
            at: choices.seconds(0..=duration - 1),
            startup: choices.one_in(4).then(|| delay(choices)),
            is_never_ready: choices.one_in(5),
            replicas: choices.one_in(6).then(|| choices.replicas()),
        }
    }
}
