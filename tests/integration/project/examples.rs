//! The shipped scenarios, their committed reports, and what the README shows.

mod common;

use std::fs;
use std::path::{Path, PathBuf};

use common::{steps, warning_ids};
use dryscale::{Run, Scenario};

fn files_in(folder: impl AsRef<Path>, extensions: &[&str]) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = paths
        .filter(|path| extensions.iter().any(|wanted| path.extension() == Some(wanted.as_ref())))
        .collect();
    files.sort();
    files
}

fn example(name: &str, settings: &[(&str, &str)]) -> Run {
    let mut scenario = Scenario::load(format!("scenarios/{name}.yaml")).unwrap();
    for (path, value) in settings {
        scenario.set(path, value).unwrap();
    }
    scenario.run().unwrap()
}

#[test]
fn the_committed_reports_are_current() {
    let readme = fs::read_to_string("README.md").unwrap();
    for scenario in files_in("scenarios", &["yaml"]) {
        let name = scenario.file_stem().unwrap().to_str().unwrap();
        assert!(readme.contains(&format!("reports/{name}/report.md")), "the README omits {name}");
        let (run, committed, fresh) =
            (example(name, &[]), Path::new("reports").join(name), tempfile::tempdir().unwrap());
        assert!(run.passed(), "{name}: {:#?}", run.expectations());
        if std::env::var_os("UPDATE_REPORTS").is_some() {
            run.write(&committed).unwrap();
        }
        run.write(&fresh).unwrap();
        let contents = |folder: &Path| -> Vec<_> {
            let files = files_in(folder, &["md", "svg"]).into_iter();
            files
                .map(|file| (file.file_name().unwrap().to_owned(), fs::read(file).unwrap()))
                .collect()
        };
        assert!(
            contents(&committed) == contents(fresh.path()),
            "reports/{name} is stale: run `UPDATE_REPORTS=1 cargo test --test examples`"
        );
    }
}

fn first_scenario_in(page: &str) -> Run {
    let page = fs::read_to_string(page).unwrap();
    let yaml = page.split("```yaml").nth(1).unwrap().split("```").next().unwrap();
    common::run(&yaml.replace("manifests/", "scenarios/manifests/"), &[])
}

#[test]
fn the_scenarios_in_the_manual_run() {
    // 150% of three nodes asks for ceil(3 × 70/80) = 3 more.
    assert_eq!(steps(&first_scenario_in("docs/nodes.md"), "general.nodes"), [(0, 3), (390, 6)]);
    // The resync at 11m, a round of one second, and the start-up.
    let ready = steps(&first_scenario_in("docs/placement.md"), "web.ready");
    assert_eq!(ready, [(0, 0), (1, 4), (630, 0), (691, 4)]);
    assert_eq!(first_scenario_in("docs/serving.md").score("web.droppedShare"), Some(0.5));
    let run = first_scenario_in("docs/expectations.md");
    let failed: Vec<_> = run.expectations().iter().filter(|each| !each.passed()).collect();
    assert_eq!(failed.len(), 1);
    assert!(fs::read_to_string("docs/expectations.md").unwrap().contains(failed[0].message()));
}

#[test]
fn the_scenario_in_the_readme_runs() {
    let run = first_scenario_in("README.md");
    // The poll and the query at 22m, the query at 22m15s, and the poll at 22m30s make four failures.
    assert_eq!(steps(&run, "checkout.fallback"), [(0, 0), (1350, 1), (2220, 0)]);
    assert!(run.passed());
    let larger_fallback = ("ScaledObject/checkout/spec.fallback.replicas", "8");
    assert!(example("prometheus-outage", &[larger_fallback]).passed());
}

#[test]
fn each_example_warns_of_its_problem_and_its_cure_ends_the_warning() {
    for (name, warning, cure) in [
        (
            "prometheus-outage",
            "fallback-shrinks-fleet",
            ("ScaledObject/checkout/spec.fallback.behavior", "currentReplicasIfHigher"),
        ),
        (
            "empty-reply",
            "empty-reads-as-zero",
            ("ScaledObject/checkout/spec.triggers[0].metadata.ignoreNullValues", "false"),
        ),
        ("outage-at-zero", "fallback-did-not-start", ("controllers.keda.version", "2.20")),
        ("cpu-spike", "climbs-on-old-peak", ("HorizontalPodAutoscaler/search/spec.behavior", "{}")),
        (
            "keystone-outage",
            "fallback-did-not-start",
            ("ScaledObject/transcoder/spec.fallback.failureThreshold", "0"),
        ),
        ("scale-lock", "orders-twice", ("Escalator/general/scale_up_cool_down_period", "15m")),
    ] {
        assert_eq!(warning_ids(&example(name, &[])), [warning], "{name}");
        assert!(!warning_ids(&example(name, &[cure])).contains(&warning), "{name}");
    }
}

#[test]
fn a_troubled_workload_gets_the_warning_and_its_cured_twin_does_not() {
    for (name, id) in [
        ("missing-metric", "scale-down-blocked"),
        ("value-target", "value-target-compounds"),
        ("within-tolerance", "stuck-in-tolerance"),
        ("partition-cap", "held-at-partitions"),
        ("partition-cap", "idle-past-partitions"),
        ("startup-cpu", "overshoot"),
    ] {
        let run = example(name, &[]);
        let found: Vec<_> = run.warnings().iter().filter(|warning| warning.id() == id).collect();
        assert!(matches!(found[..], [only] if !only.message().contains("-cured")), "{found:?}");
    }
}
