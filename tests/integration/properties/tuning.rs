//! Applying the patch of a tuning gives the scores that it reported.
#![cfg(unix)]

use proptest::prelude::*;
use proptest::test_runner::Config;
use serde_json::Value;

use super::merge;
use crate::harness::{self, Project};
use crate::worlds::app::App;
use crate::worlds::autoscaler::Scaler;
use crate::worlds::choices::{Choices, drawn};
use crate::worlds::{World, config};

/// A world with one autoscaler, and a `--set` of its maximum.
fn tunable(choices: &Choices) -> (World, String) {
    let mut world = World::draw_empty(choices.seconds(300..=600), choices);
    let scaler = choices.pick(&[Scaler::Hpa, Scaler::Object, Scaler::Object, Scaler::Job]);
    world.apps = vec![App::draw("web", Some(scaler), &world, choices)];
    let (kind, maximum) = scaler.words();
    (world, format!("{kind}/web/spec.{maximum}={}", choices.within(4..=12)))
}

/// Tunes, and has `apply` turn `web.json` and a patch's stem into patched manifests.
fn check((world, setting): &(World, String), apply: fn(&Project, &str) -> Vec<Value>) {
    let mut scenario: Value = serde_json::from_str(&world.scenario()).unwrap();
    // With no expectation there is always a best setting.
    scenario["expect"] = Value::Array(Vec::new());
    let project = Project::with_scenario(&scenario.to_string())
        .with("web.json", scenario["manifests"][0].to_string());
    let output = project.run(&format!("tune scenario.yaml --set {setting} --budget 16 --out out"));
    assert_ne!(output.status, Some(2), "{output}");
    let index = project.json("out/tune.json");
    assert_eq!(output.status == Some(0), project.path("out/patch.yaml").exists(), "{output}");
    let recommended = (output.status == Some(0)).then_some(("recommended", "patch"));
    for (finalist, stem) in [("best", "patch-best")].into_iter().chain(recommended) {
        for manifest in apply(&project, &format!("out/{stem}")) {
            scenario["manifests"][0] = manifest;
            let run = harness::run(&scenario.to_string(), &[]);
            for (name, promised) in index[finalist]["scores"].as_object().unwrap() {
                assert_eq!(run.score(name), promised.as_f64(), "{name} of the {finalist} setting");
            }
        }
    }
}

proptest! {
    // Each case draws plots, which is too slow for shrinking.
    #![proptest_config(Config { max_shrink_iters: 0, ..config(3) })]

    #[test]
    fn the_merge_patch_gives_the_reported_scores(case in drawn(tunable)) {
        check(&case, |project, stem| {
            let mut manifest = project.json("web.json");
            merge(&mut manifest, &project.yaml(&format!("{stem}.yaml")));
            vec![manifest]
        });
    }
}

proptest! {
    #![proptest_config(Config { max_shrink_iters: 0, ..config(32) })]

    #[test]
    #[ignore = "needs kubectl"]
    fn both_patches_give_the_reported_scores_under_kubectl(case in drawn(tunable)) {
        check(&case, |project, stem| {
            let patched = |(kind, extension)| {
                let patch = format!("--type {kind} --patch-file {stem}.{extension}");
                project.shell(&format!("kubectl patch --local -f web.json {patch} -o json")).json()
            };
            [("merge", "yaml"), ("json", "json")].map(patched).into()
        });
    }
}
