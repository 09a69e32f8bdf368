//! The limits on a repository and its kustomizations.

use std::fs;

use super::{MIB, numbered};
use crate::harness::{Project, assert_contains};
use crate::repository::fixtures::{DEPLOYMENT, HPA, SCALED_OBJECT};

#[track_caller]
fn assert_lint_refuses(project: &Project, words: &[&str]) {
    assert_contains(project.confined("lint .").refusal(), words);
}

/// An overlay that gives an HPA these JSON patch operations.
fn patched(operations: &str, target: &str) -> Project {
    let overlay =
        format!("resources: [hpa.yaml]\npatches: [{{path: patch.yaml, target: {target}}}]");
    Project::new()
        .with("hpa.yaml", HPA)
        .with("patch.yaml", operations)
        .with("kustomization.yaml", overlay)
}

#[test]
fn a_patch_that_doubles_its_resource() {
    let copies =
        numbered(40, |index| format!("- {{op: copy, from: /spec, path: /spec/a{index}}}\n"));
    assert_lint_refuses(
        &patched(&copies, "{name: web}"),
        &["limit of 5000000 values", "patch.yaml:"],
    );
}

#[test]
fn a_patch_that_nests_its_resource() {
    let level = "- {op: add, path: /b, value: {}}\n- {op: move, from: /spec, path: /b/x}\n- {op: move, from: /b, path: /spec}\n";
    assert_lint_refuses(
        &patched(&level.repeat(200), "{name: web}"),
        &["limit of 100 levels", "patch.yaml:"],
    );
}

#[test]
fn the_pattern_of_a_target() {
    let project = patched("[]", "{name: '(a{300}){300}'}");
    assert_lint_refuses(&project, &["limit of 128 KiB", "kustomization.yaml:2"]);
    let patch = "- {op: replace, path: /spec/minReplicas, value: 9}";
    assert!(
        patched(patch, r"{name: '[\w.-]{1,253}'}")
            .confined("lint .")
            .exits(1)
            .contains("patch.yaml:1")
    );
}

#[test]
fn resources_of_an_overlay() {
    let listed = |document: &str, times| {
        let overlay = format!("resources: [{}]", "all.yaml,".repeat(times));
        Project::new().with("all.yaml", document).with("kustomization.yaml", overlay)
    };
    let small = "---\n{apiVersion: apps/v1, kind: Deployment}\n".repeat(100);
    assert_lint_refuses(&listed(&small, 1_000), &["limit of 100000 resources"]);
    let large = format!("{DEPLOYMENT}note: {}", "x".repeat(1 << 20));
    assert_lint_refuses(&listed(&large, 2_000), &["limit of 5000000 values"]);
}

#[test]
fn levels_of_bases() {
    let chain = |levels: u32| {
        let project = Project::new().with(&format!("{levels}/hpa.yaml"), HPA);
        let link = |project: Project, level| {
            project.with(
                &format!("{level}/kustomization.yaml"),
                format!("resources: [../{}]", level + 1),
            )
        };
        (0..levels)
            .fold(project, link)
            .with(&format!("{levels}/kustomization.yaml"), "resources: [hpa.yaml]")
    };
    assert_lint_refuses(&chain(101), &["100 levels of bases"]);
    assert!(chain(100).confined("lint 0 --fail-on error").exits(0).contains("1 object"));
}

#[test]
fn a_large_configuration_is_refused_and_a_large_stray_file_passed_over() {
    let with_blank = |name| Project::new().with("hpa.yaml", HPA).with_blank(name, 16 * MIB + 1);
    assert_lint_refuses(&with_blank(".dryscale.yaml"), &["limit of 16 MiB"]);
    assert!(
        with_blank("data.yaml").confined("lint . --fail-on error").exits(0).contains("data.yaml")
    );
}

/// Reports are known by an index of this name, and so are many sets of test data.
#[test]
#[ignore = "slow unless optimised"]
fn a_large_file_named_like_the_index_of_a_report() {
    let data = format!("{{\"rows\": [{}1]}}", r#"{"a":1},"#.repeat(4_000_000));
    let project = Project::new().with("hpa.yaml", HPA).with("test.json", data);
    assert!(project.confined("lint . --fail-on error").exits(0).contains("1 object"));
}

#[test]
#[ignore = "it creates 200,000 files"]
fn files_in_a_repository() {
    let project = Project::new();
    (0..=200_000)
        .for_each(|index| drop(fs::File::create(project.path(&index.to_string())).unwrap()));
    assert_lint_refuses(&project, &["limit of 200000 files"]);
}

#[test]
#[ignore = "slow unless optimised"]
fn five_thousand_services_are_linted_and_get_a_scenario_that_runs() {
    let service = |number| {
        format!("---\n{DEPLOYMENT}---\n{SCALED_OBJECT}").replace("web", &format!("web-{number}"))
    };
    let project = Project::new().with("m.yaml", (0..5_000).map(service).collect::<String>());
    let confined = |line| project.confined(line).exits(0);
    assert!(confined("lint m.yaml").contains("No findings in 5,000 objects"));
    confined("init m.yaml --out s.yaml");
    confined("test s.yaml");
    let run = project.confined("run s.yaml");
    assert!(run.status == Some(0) || run.exits(2).contains("memory runs out"));
}
