//! Long, calm worlds, in which most steps are skipped and values creep over every edge of a band.
//! The usual worlds are too short and too rough for that.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::equivalence;
use super::internals::Recorded;
use super::worlds::app::App;
use super::worlds::autoscaler::{Scaler, SecondMetric};
use super::worlds::choices::{Choices, drawn};
use super::worlds::load::Shape;
use super::worlds::platform::Group;
use super::worlds::{World, config};

fn calm_scenario(choices: &Choices) -> String {
    let mut world = World::draw_empty(choices.seconds(900..=5_400), choices);
    world.group = choices.one_in(6).then(|| Group::draw(choices));
    let scaler = choices.pick(&[Scaler::Hpa, Scaler::Object]);
    let mut app = App::draw("web", Some(scaler), &world, choices);
    let sine =
        Shape::Sine { max: choices.within(20..=400), period: choices.seconds(1_800..=14_400) };
    app.load.shape = choices.pick(&[sine, sine, Shape::Ramp, Shape::Steps]);
    app.load.modifier = choices.one_in(4).then(|| ("noise", json!({"spread": "4%", "every": 60})));
    if choices.one_in(2) {
        (app.source, app.faults) = (json!({"reads": app.load_name()}), Vec::new());
    }
    let has_cpu =
        app.autoscaler.as_ref().is_some_and(|it| it.second_metric == Some(SecondMetric::Cpu));
    world.apps = vec![app];
    world.add_rare_parts(choices);
    let mut scenario: Value = serde_json::from_str(&world.scenario()).expect("it was just written");
    let manifests = scenario["manifests"].as_array_mut().expect("they are a list");
    let (kind, _) = scaler.words();
    let autoscaler = manifests.iter_mut().find(|it| it["kind"] == kind).expect("it has one");
    match scaler {
        Scaler::Hpa => vary_metrics(&mut autoscaler["spec"], has_cpu, choices),
        _ if world.keda > 4 => vary_trigger(&mut autoscaler["spec"]["triggers"][0], choices),
        _ => {}
    }
    let spec = &autoscaler["spec"];
    let has_formula = !spec["advanced"]["scalingModifiers"].is_null();
    let second = spec["triggers"].get(1).filter(|it| it["type"] == "prometheus" && !has_formula);
    let triggers = second.map(|trigger| json!([trigger]));
    if let Some(triggers) = triggers.filter(|_| choices.one_in(2)) {
        // The load's trigger goes, and with it what was known of its source.
        let (at, object) = (choices.within(1..=world.duration - 1), format!("{kind}/web"));
        let change = json!({"at": at, "object": object, "patch": {"spec": {"triggers": triggers}}});
        scenario["changes"] = json!([change]);
    }
    let usage = &mut scenario["workloads"]["web"]["usage"];
    usage["memory"] = json!({"base": "10Mi", "total": "web-memory"});
    scenario["signals"]["web-memory"] = json!({"base": "web-load", "scale": 1e6});
    scenario.to_string()
}

/// Lets each kind of metric decide in turn.
fn vary_metrics(spec: &mut Value, has_cpu: bool, choices: &Choices) {
    let (may_rest, metrics) = (spec["minReplicas"] == 0, &mut spec["metrics"]);
    let each = |amount: &str| json!({"type": "AverageValue", "averageValue": amount});
    match choices.within(0..=3) {
        1 if !may_rest => {
            let pods = json!({"metric": {"name": "load"}, "target": each("17")});
            metrics[0] = json!({"type": "Pods", "pods": pods});
        }
        2 | 3 if has_cpu => {
            metrics[0]["external"]["target"] = each("1M");
            let other = choices.pick(&[None, Some(("cpu", "450m")), Some(("memory", "40Mi"))]);
            if let Some((name, amount)) = other {
                let resource = json!({"name": name, "target": each(amount)});
                metrics[1] = json!({"type": "Resource", "resource": resource});
            }
        }
        _ => {}
    }
}

/// Moves the value at which a trigger turns active to where the load passes it.
fn vary_trigger(trigger: &mut Value, choices: &Choices) {
    let key = match trigger["type"].as_str() {
        Some("prometheus") => "activationThreshold",
        Some("redis") => "activationListLength",
        _ => return,
    };
    trigger["metadata"][key] = choices.pick(&["0", "7", "20", "100"]).into();
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn skipping_steps_changes_no_result_of_a_calm_world(scenario in drawn(calm_scenario)) {
        let mut run = Recorded::of(&scenario)?;
        equivalence::check_shortcuts(&mut run, false)?;
        equivalence::check_shortcuts(&mut run, true)?;
    }
}
