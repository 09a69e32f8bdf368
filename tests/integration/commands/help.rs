//! `--help`, and the small commands: `schema`, `completions` and `example`.

use std::fs;

use serde_json::Value;

use crate::harness::Project;

#[track_caller]
fn printed(line: &str) -> String {
    let output = Project::new().exits(0, line);
    assert_eq!(output.stderr, "", "{line}");
    output.stdout
}

#[test]
fn every_shipped_and_recorded_scenario_satisfies_the_schema_and_a_slip_does_not() {
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler
        .add_resource("scenario.json", serde_json::from_str(&printed("schema")).unwrap())
        .unwrap();
    let schema = compiler.compile("scenario.json", &mut schemas).unwrap();
    let check = |yaml: &str| {
        let mut document: serde_yaml::Value = serde_yaml::from_str(yaml).unwrap();
        document.apply_merge().unwrap();
        let json: Value = serde_json::to_value(document).unwrap();
        schemas.validate(&json, schema).map_err(|error| format!("{error:#}"))
    };
    let files = ["scenarios", "benches", "tests/recordings"]
        .into_iter()
        .flat_map(walkdir::WalkDir::new)
        .map(|entry| entry.unwrap().into_path());
    let scenarios: Vec<_> = files
        .filter(|path| {
            path.extension().is_some_and(|kind| kind == "yaml")
                && !path.starts_with("scenarios/manifests")
        })
        .collect();
    assert!(scenarios.len() > 270);
    for path in scenarios {
        assert_eq!(check(&fs::read_to_string(&path).unwrap()), Ok(()), "{}", path.display());
    }
    for slip in [
        "{duration: 1h, fault: []}",
        "{duration: soon}",
        "{duration: 1h, faults: [{source: a, mode: broken}]}",
        "{name: x}",
    ] {
        assert!(check(slip).is_err(), "{slip}");
    }
}

#[test]
fn every_command_has_examples_in_its_help_and_is_completed() {
    let (help, completions) = (printed("--help"), printed("completions bash"));
    let listed =
        help.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    let commands: Vec<&str> = listed
        .filter_map(|line| line.split_whitespace().next())
        .filter(|name| *name != "help")
        .collect();
    assert!(commands.len() >= 9, "{commands:?}");
    for command in commands {
        let help = printed(&format!("{command} --help"));
        assert!(
            help.contains("Example") && help.contains(&format!("  dryscale {command}")),
            "{help}"
        );
        assert!(!help.contains('\u{1b}') && completions.contains(command), "{command}");
    }
}

#[test]
fn an_example_runs_with_no_other_file_and_never_overwrites_an_edit() {
    let project = Project::new();
    for name in ["prometheus-outage", "whole-chain", "long-tasks"] {
        assert!(printed("example --list").contains(name));
        project.exits(0, &format!("example {name}"));
        assert!(project.path(name).join("report.html").is_file());
    }
    assert!(printed("example --list").contains("Videos take two to six minutes to encode."));
    let scenario = "prometheus-outage/prometheus-outage.yaml";
    project.write(scenario, "duration: 2h");
    project.exits(2, "example");
    assert_eq!(project.read(scenario), "duration: 2h");
}
