//! A whole scenario, and the facts of it that the laws refer to.

use std::fmt;

use serde_json::{Value, json};

use super::app::App;
use super::dice::Dice;
use super::faults;

pub(super) const GROUP: &str = "general";
pub(super) const RULE: &str = "board";
pub(super) const CLUSTERS: [&str; 3] = ["ap", "eu", "us"];
pub(super) const NODE_MILLICORES: u32 = 4_000;

pub(super) struct World {
    pub(super) scenario: Value,
    /// The same, with one more workload that has its own load, autoscaler and faults.
    pub(super) with_stranger: Value,
    pub(super) setting: Setting,
    pub(super) apps: Vec<App>,
}

/// What the workloads of a world share.
#[derive(Clone, Copy)]
pub(super) struct Setting {
    pub(super) duration: u32,
    pub(super) warmup: u32,
    /// The minor version.
    pub(super) keda: u32,
    pub(super) group: Option<Group>,
    pub(super) has_rule: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Group {
    pub(super) max_nodes: u32,
    pub(super) cool_down: u32,
}

impl World {
    pub(super) fn roll(dice: &mut Dice) -> Self {
        let duration = dice.seconds(120..=600);
        let warmup = dice.maybe(4, |dice| dice.seconds(1..=60)).unwrap_or(0);
        let keda = dice.pick(&[20, 20, 20, 19, 18, 17, 16, 14, 12, 4]);
        let mut scenario = json!({
            "duration": duration, "warmup": warmup, "seed": dice.within(0..=999),
            "controllers": {
                "keda": {"version": format!("2.{keda}")},
                "hpa": {
                    "syncPeriod": dice.pick(&[15, 30, 7]),
                    "downscaleStabilization": dice.seconds(0..=120),
                },
                "phases": dice.pick(&["aligned", "seeded"]),
            },
            "manifests": [], "faults": [], "changes": [], "expect": [],
        });
        let group = dice.maybe(2, |dice| add_group(dice, &mut scenario));
        let has_rule = dice.maybe(3, |dice| add_rule(dice, duration, &mut scenario)).is_some();
        let setting = Setting { duration, warmup, keda, group, has_rule };
        let mut apps = vec![App::add("web", None, setting, dice, &mut scenario)];
        if dice.one_in(2) {
            apps.push(App::add("db", apps.first(), setting, dice, &mut scenario));
        }
        faults::add_to_platform(dice, setting, &apps, &mut scenario);

        // It may come first or last by name, and among the manifests, faults and changes.
        let (mut with_stranger, apart) = (scenario.clone(), Setting { group: None, ..setting });
        App::add(dice.pick(&["zoo", "api"]), None, apart, dice, &mut with_stranger);
        if dice.one_in(2) {
            for list in ["manifests", "faults", "changes"] {
                items(&mut with_stranger, list).rotate_left(items(&mut scenario, list).len());
            }
        }
        [&mut scenario, &mut with_stranger].into_iter().for_each(remove_nulls);
        Self { scenario, with_stranger, setting, apps }
    }
}

/// A failure shows files that `dryscale run` takes.
impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\nwith the stranger: {}", self.scenario, self.with_stranger)
    }
}

pub(super) fn items<'a>(scenario: &'a mut Value, list: &str) -> &'a mut Vec<Value> {
    scenario[list].as_array_mut().expect("a world starts with every list")
}

/// A fixed time, or any kind of random one.
pub(super) fn delay(dice: &mut Dice) -> Value {
    let time = dice.seconds(1..=75);
    match dice.within(0..=6) {
        0 => json!(0),
        1..=3 => json!(time),
        4 => json!({"min": time, "max": 2 * time}),
        5 => json!({"median": time, "p95": 3 * time}),
        _ => json!(["250ms", time]),
    }
}

fn add_group(dice: &mut Dice, scenario: &mut Value) -> Group {
    let min_nodes = dice.within(0..=2);
    let (max_nodes, cool_down) = (min_nodes + dice.within(1..=6), dice.seconds(1..=120));
    items(scenario, "manifests").push(json!({"node_groups": [{
        "name": GROUP, "label_key": "pool", "label_value": GROUP,
        "cloud_provider_group_name": GROUP, "min_nodes": min_nodes, "max_nodes": max_nodes,
        "taint_lower_capacity_threshold_percent": 20,
        "taint_upper_capacity_threshold_percent": 50,
        "scale_up_threshold_percent": dice.pick(&[70, 100]),
        "slow_node_removal_rate": 1, "fast_node_removal_rate": 3,
        "soft_delete_grace_period": "20s", "hard_delete_grace_period": "60s",
        "scale_up_cool_down_period": format!("{cool_down}s"),
        "taint_effect": dice.pick(&["NoSchedule", "NoExecute"]),
        "scale_on_starve": dice.one_in(2),
        "max_node_age": dice.maybe(4, |_| "2m"),
    }]}));
    scenario["controllers"]["escalator"] = json!({"scanInterval": dice.pick(&[30, 15, 22])});
    scenario["nodeGroups"][GROUP] = json!({
        "nodes": dice.within(min_nodes..=max_nodes),
        "allocatable": {"cpu": format!("{NODE_MILLICORES}m"), "memory": "8Gi"},
        "boot": delay(dice),
        "scheduling": dice.pick(&["spread", "pack"]),
        "pricePerHour": 0.25,
    });
    Group { max_nodes, cool_down }
}

fn add_rule(dice: &mut Dice, duration: u32, scenario: &mut Value) {
    let advisors = json!([
        {"name": "cost", "type": dice.pick(&["priority", "predicate"])},
        {"name": "alphabet"},
    ]);
    let advisors = &advisors.as_array().expect("it is a list")[..dice.within(0..=2) as usize];
    items(scenario, "manifests").push(json!({
        "apiVersion": "core.hybridapp.io/v1alpha1", "kind": "PlacementRule",
        "metadata": {"name": RULE},
        "spec": {"replicas": dice.within(1..=3), "advisors": advisors},
    }));
    scenario["controllers"]["placement"] = json!({"resync": dice.pick(&[30, 100, 36_000])});
    scenario["advisors"]["cost"]["latency"] = dice.seconds(1..=20).into();
    for cluster in CLUSTERS {
        scenario["clusters"][cluster] = json!({});
        scenario["advisors"]["cost"]["recommends"][cluster] = dice.pick(&[100, 40]).into();
    }
    let edit = dice.maybe(2, |dice| {
        json!({
            "at": dice.seconds(0..=duration - 1), "object": format!("PlacementRule/{RULE}"),
            "patch": {"spec": {"replicas": dice.within(1..=3)}},
        })
    });
    items(scenario, "changes").extend(edit);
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
