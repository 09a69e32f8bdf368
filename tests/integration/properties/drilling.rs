//! Applying the patch of a drill cures each starred drill, and makes no other drop more.

use proptest::prelude::*;
use proptest::test_runner::Config;
use serde_json::Value;

use super::merge;
use crate::harness::Project;
use crate::worlds::app::App;
use crate::worlds::autoscaler::Scaler;
use crate::worlds::choices::{Choices, drawn};
use crate::worlds::{World, config};

/// The manifest of one autoscaler, and the flags for its KEDA and its pods.
fn drillable(choices: &Choices) -> (Value, String) {
    let mut world = World::draw_empty(600, choices);
    let scaler = choices.pick(&[Scaler::Object, Scaler::Object, Scaler::Hpa, Scaler::Job]);
    world.apps = vec![App::draw("web", Some(scaler), &world, choices)];
    let scenario: Value = serde_json::from_str(&world.scenario()).unwrap();
    let pods = choices.pick(&["", "--startup 2m", "--capacity 2"]);
    (scenario["manifests"][0].clone(), format!("--keda-version 2.{} {pods}", world.keda))
}

/// The share that a drill lost, whichever measure its workload has.
fn share(outcome: &Value) -> f64 {
    outcome["droppedShare"].as_f64().or(outcome["missingShare"].as_f64()).unwrap()
}

fn check((mut manifest, flags): (Value, String)) {
    let project = Project::new().with("web.json", manifest.to_string());
    let drills = |folder: &str| {
        let output = project.run(&format!("drill web.json {flags} --out {folder}"));
        assert!(output.status != Some(2) && !output.stderr.contains("skipped"), "{output}");
        project.json(&format!("{folder}/drill.json"))["drills"].as_array().unwrap().clone()
    };
    let before = drills("before");
    let has_stars = before.iter().any(|drill| drill["curable"] == true);
    assert_eq!(project.path("before/patch.yaml").exists(), has_stars);
    if !has_stars {
        return;
    }
    merge(&mut manifest, &project.yaml("before/patch.yaml"));
    project.write("web.json", manifest.to_string());
    let after = drills("after");
    assert_eq!(before.len(), after.len());
    for (before, after) in before.iter().zip(&after) {
        assert_eq!((&before["scenario"], &before["at"]), (&after["scenario"], &after["at"]));
        let most = if before["curable"] == true { 0.02 } else { share(before) + 1e-4 };
        assert!(share(after) <= most, "{before}\n{after}");
        assert!((share(after) - share(&before["patched"])).abs() < 1e-9, "{before}\n{after}");
        assert_eq!(after["curable"], false, "the patch left something to cure: {after}");
    }
}

proptest! {
    // Each case draws plots, which is too slow for shrinking.
    #![proptest_config(Config { max_shrink_iters: 0, ..config(2) })]

    #[test]
    fn the_patch_cures_what_is_starred(case in drawn(drillable)) {
        check(case);
    }
}

proptest! {
    #![proptest_config(Config { max_shrink_iters: 0, ..config(40) })]

    #[test]
    #[ignore = "drills 40 autoscalers twice, which takes minutes without optimisation"]
    fn the_patch_cures_what_is_starred_in_many_autoscalers(case in drawn(drillable)) {
        check(case);
    }
}
