//! The generator of random worlds, for `white_box/` and `integration/properties/`.
//!
//! A world is plain data, which a check can read and narrow. Times are in seconds. Ranges are small,
//! so that thresholds, windows, policies and bounds come into play within a short run.

pub(crate) mod app;
pub(crate) mod autoscaler;
pub(crate) mod choices;
mod cluster_autoscaler;
pub(crate) mod draining;
pub(crate) mod faults;
mod karpenter;
mod keda;
mod kubernetes;
pub(crate) mod load;
pub(crate) mod platform;
pub(crate) mod pods;
pub(crate) mod requests;
mod sources;

use std::fmt;

use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use app::App;
use autoscaler::Scaler;
use choices::Choices;
use faults::Fault;
use kubernetes::Kubernetes;
use platform::{Group, Rule};
use pods::Pods;
use requests::Requests;

/// The settings that give the same cases on every run. `proptest!` lays `PROPTEST_CASES` and
/// `PROPTEST_RNG_SEED` over them.
pub(crate) fn config(cases: u32) -> Config {
    Config {
        cases,
        max_shrink_iters: 4_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

#[derive(Clone)]
pub(crate) struct World {
    pub(crate) duration: u32,
    pub(crate) warmup: u32,
    pub(crate) seed: u32,
    /// KEDA's minor version.
    pub(crate) keda: u32,
    pub(crate) kubernetes: Option<Kubernetes>,
    pub(crate) load_factor: Option<f64>,
    pub(crate) sync_period: u32,
    pub(crate) downscale_stabilization: u32,
    pub(crate) phases: &'static str,
    pub(crate) group: Option<Group>,
    pub(crate) rule: Option<Rule>,
    pub(crate) apps: Vec<App>,
    /// The faults of controllers, nodes, clusters and advisors. An app holds those of its source.
    pub(crate) faults: Vec<Fault>,
}

impl World {
    /// A world with nothing in it, and the controllers' defaults.
    pub(crate) fn empty(duration: u32) -> Self {
        Self {
            duration,
            warmup: 0,
            seed: 0,
            keda: 20,
            kubernetes: None,
            load_factor: None,
            sync_period: 15,
            downscale_stabilization: 300,
            phases: "aligned",
            group: None,
            rule: None,
            apps: Vec::new(),
            faults: Vec::new(),
        }
    }

    /// A world with nothing in it, and any settings.
    pub(crate) fn draw_empty(duration: u32, choices: &Choices) -> Self {
        Self {
            warmup: if choices.one_in(4) { choices.seconds(1..=99) } else { 0 },
            seed: choices.within(0..=999),
            keda: choices.pick(&[20, 20, 20, 20, 20, 20, 19, 19, 18, 17, 16, 15, 14, 13, 12, 4]),
            sync_period: choices.pick(&[15, 30, 7]),
            downscale_stabilization: choices.seconds(0..=120),
            phases: choices.pick(&["aligned", "seeded"]),
            ..Self::empty(duration)
        }
    }

    /// A world that may have every part.
    pub(crate) fn draw(choices: &Choices) -> Self {
        let mut world = Self::draw_empty(choices.seconds(120..=600), choices);
        world.group = choices.one_in(2).then(|| Group::draw(choices));
        world.rule = choices.one_in(3).then(|| Rule::draw(world.duration, choices));
        let web = App::draw("web", Scaler::draw(choices), &world, choices);
        let mut db =
            choices.one_in(2).then(|| App::draw("db", Scaler::draw(choices), &world, choices));
        if let Some(queue) = db.as_mut().and_then(|db| db.queue.as_mut()) {
            let passes_work_on = web.queue.is_some() && !web.runs_jobs();
            queue.upstream = (passes_work_on && choices.one_in(2)).then_some(web.name);
        }
        world.apps = [web].into_iter().chain(db).collect();
        world.faults = faults::draw_for_platform(&world, choices);
        for app in &mut world.apps {
            let requests = choices.one_in(4).then(|| Requests::draw(app.runs_jobs(), choices));
            app.queue.iter_mut().for_each(|queue| queue.requests = requests);
            app.pods = Pods::draw(app, world.duration, choices);
        }
        world.add_rare_parts(choices);
        if choices.within(0..=2) > 0 {
            world.drain_nodes(choices);
        }
        world
    }

    /// Adds, each by chance, the parts that the oracles' narrower worlds never have.
    pub(crate) fn add_rare_parts(&mut self, choices: &Choices) {
        self.kubernetes = choices.one_in(3).then(|| Kubernetes::draw(choices));
        self.load_factor = choices.one_in(6).then(|| choices.pick(&[0.4, 1.7]));
        for app in &mut self.apps {
            if choices.one_in(2) {
                app.redraw_source(self.duration, choices);
            }
            if choices.one_in(3) {
                app.draw_rare_settings(self.keda, self.duration, choices);
            }
            if choices.one_in(12) {
                app.load.replay(choices);
            }
            app.starts_in_parallel = app.kind == "StatefulSet" && choices.one_in(2);
            self.kubernetes.iter().for_each(|kubernetes| kubernetes.equip(app, self.keda, choices));
            app.faults.iter_mut().for_each(|fault| fault.vary(choices));
        }
        self.faults.iter_mut().for_each(|fault| fault.vary(choices));
    }

    /// This world, and the same with one more workload that has its own load, autoscaler and
    /// faults. The stranger may come first or last by name, and among the manifests, faults and changes.
    pub(crate) fn and_with_stranger(self, choices: &Choices) -> (Self, Self) {
        let stranger =
            App::draw(choices.pick(&["zoo", "api"]), Scaler::draw(choices), &self, choices);
        let (mut crowded, place) = (self.clone(), choices.pick(&[self.apps.len(), 0]));
        crowded.apps.insert(place, App { is_on_nodes: false, ..stranger });
        (self, crowded)
    }

    /// The suffixes of a name in each place where it can run.
    pub(crate) fn places(&self, is_placed: bool) -> Vec<String> {
        match self.rule.as_ref().filter(|_| is_placed) {
            Some(rule) => rule.clusters.iter().map(|cluster| format!("@{cluster}")).collect(),
            None => vec![String::new()],
        }
    }

    /// The text of the scenario's file.
    pub(crate) fn scenario(&self) -> String {
        let mut scenario = json!({
            "duration": self.duration, "warmup": self.warmup, "seed": self.seed,
            "loadFactor": self.load_factor,
            "controllers": {
                "keda": {"version": format!("2.{}", self.keda)},
                "kubernetes": self.kubernetes.map(Kubernetes::entry),
                "hpa": {
                    "syncPeriod": self.sync_period,
                    "downscaleStabilization": self.downscale_stabilization,
                },
                "phases": self.phases,
            },
            "manifests": [], "faults": [], "changes": [], "expect": [],
        });
        self.apps.iter().for_each(|app| app.add_to(&mut scenario));
        self.group.iter().for_each(|group| group.add_to(&mut scenario));
        self.rule.iter().for_each(|rule| rule.add_to(&mut scenario));
        items(&mut scenario, "faults").extend(self.faults.iter().map(Fault::entry));
        remove_nulls(&mut scenario);
        scenario.to_string()
    }
}

/// A failure shows a file that `dryscale run` takes.
impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.scenario())
    }
}

fn items<'a>(scenario: &'a mut Value, list: &str) -> &'a mut Vec<Value> {
    scenario[list].as_array_mut().expect("a scenario starts with every list")
}

/// A fixed time, or any kind of random one.
fn delay(choices: &Choices) -> Value {
    let time = choices.seconds(1..=90);
    match choices.within(0..=6) {
        0 => json!(0),
        1..=3 => json!(time),
        4 => json!({"min": time, "max": 2 * time}),
        5 => json!({"median": time, "p95": 3 * time}),
        _ => json!(["250ms", time]),
    }
}

fn resources([millicores, mebibytes]: [u32; 2]) -> Value {
    json!({"cpu": format!("{millicores}m"), "memory": format!("{mebibytes}Mi")})
}

/// Lays `more` over `value`, key by key. A null changes nothing.
fn merge(value: &mut Value, more: &Value) {
    match more {
        Value::Object(entries) => entries.iter().for_each(|(key, it)| merge(&mut value[key], it)),
        Value::Null => {}
        other => *value = other.clone(),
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
