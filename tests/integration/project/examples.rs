//! The shipped scenarios, their committed reports, and what the README shows.

use std::fs;
use std::path::Path;

use expect_test::expect_file;

use crate::harness::{
    Project, example_names, files, run_example, run_page, steps, warning_ids, written,
};

/// Checks the Markdown and SVG files of `reports/NAME` against those in `fresh`.
/// `UPDATE_EXPECT=1` writes them anew.
#[track_caller]
fn assert_report_is_current(name: &str, fresh: &Path) {
    let committed = Path::new(env!("CARGO_MANIFEST_DIR")).join("reports").join(name);
    let pages = |folder: &Path| {
        let mut files = files(folder);
        files.retain(|file, _| file.ends_with(".md") || file.ends_with(".svg"));
        files
    };
    let fresh = pages(fresh);
    fs::create_dir_all(&committed).unwrap();
    for (file, bytes) in &fresh {
        expect_file![committed.join(file)].assert_eq(str::from_utf8(bytes).unwrap());
    }
    let names = [pages(&committed), fresh].map(|files| Vec::from_iter(files.into_keys()));
    assert_eq!(names[0], names[1], "reports/{name} has a file that is no longer produced");
}

#[test]
fn the_committed_reports_are_current() {
    let page = fs::read_to_string("docs/examples.md").unwrap();
    for name in example_names() {
        assert!(page.contains(&format!("reports/{name}/report.md")), "examples.md omits {name}");
        let run = run_example(&name, &[]);
        assert!(run.passed(), "{name}: {:#?}", run.expectations());
        assert_report_is_current(&name, &written(&run).path(""));
    }
}

#[test]
#[ignore = "tries 1,000 settings, which takes minutes without optimisation"]
fn the_tuning_in_the_readme_is_current() {
    let project = Project::new().with_copy("scenarios");
    let printed = project.exits(0, "tune scenarios/lunch-rush.yaml").stdout;
    assert_report_is_current("lunch-rush-tune", &project.path("reports/lunch-rush-tune"));
    let readme = fs::read_to_string("README.md").unwrap();
    let (_, rest) = readme.split_once("dryscale tune scenarios/lunch-rush.yaml\n").unwrap();
    let shown = rest.split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    // The README shows the headline and the table.
    let opening = printed.split_inclusive("\n\n").take(2).collect::<String>();
    assert_eq!(Vec::from_iter(shown.lines()), Vec::from_iter(opening.trim_end().lines()));
}

#[test]
#[ignore = "shrinks faults over two days, which takes minutes without optimisation"]
fn a_search_breaks_the_lunch_rush() {
    let project = Project::new().with_copy("scenarios");
    project.exits(1, "search scenarios/lunch-rush.yaml --trials 4 --save regressions");
    project.exits(1, "test regressions");
}

#[test]
fn the_costs_in_the_readme_are_those_of_its_settings() {
    let (readme, report) = (
        fs::read_to_string("README.md").unwrap(),
        fs::read_to_string("reports/lunch-rush-tune/report.md").unwrap(),
    );
    let cost_with = |settings: &[(&str, &str)]| {
        let cost_on = |seed| {
            run_example("lunch-rush", &[&[("seed", seed)], settings].concat())
                .score("cost")
                .unwrap()
        };
        format!("{:.1}", ["0", "1", "2"].map(cost_on).iter().sum::<f64>() / 3.0)
    };
    let recommended = [
        ("ScaledObject/orders/spec.triggers[0].metadata.threshold", "90"),
        (
            "ScaledObject/orders/spec.advanced.horizontalPodAutoscalerConfig.behavior.scaleDown.stabilizationWindowSeconds",
            "60",
        ),
        ("Escalator/general/scale_up_threshold_percent", "90"),
    ];
    for cost in [cost_with(&[]), cost_with(&recommended)] {
        assert!(readme.contains(&cost) && report.contains(&cost), "the cost is now {cost}");
    }
}

#[test]
fn the_scenarios_in_the_manual_run() {
    // 150% of three nodes asks for ceil(3 × 70/80) = 3 more.
    assert_eq!(steps(&run_page("docs/escalator.md"), "general.nodes"), [(0, 3), (390, 6)]);
    // The resync at 11m, a round of one second, and the start-up.
    let ready = steps(&run_page("docs/placement.md"), "web.ready");
    assert_eq!(ready, [(0, 0), (1, 4), (630, 0), (691, 4)]);
    assert_eq!(run_page("docs/serving.md").score("web.droppedShare"), Some(0.5));
    assert_eq!(steps(&run_page("docs/rollouts.md"), "web.ready"), [(0, 8), (120, 6), (240, 8)]);
    let run = run_page("docs/requests.md");
    assert!(run.passed() && run.score("web.waitP95") > Some(0.5), "{:?}", run.score("web.waitP95"));
    let run = run_page("docs/expectations.md");
    let failed: Vec<_> = run.expectations().iter().filter(|each| !each.passed()).collect();
    assert_eq!(failed.len(), 1);
    assert!(fs::read_to_string("docs/expectations.md").unwrap().contains(failed[0].message()));
}

#[test]
fn the_scenario_in_the_readme_runs() {
    let run = run_page("README.md");
    // The poll and the query at 22m, the query at 22m15s, and the poll at 22m30s make four failures.
    assert_eq!(steps(&run, "checkout.fallback"), [(0, 0), (1350, 1), (2220, 0)]);
    assert!(run.passed());
    let larger_fallback = ("ScaledObject/checkout/spec.fallback.replicas", "8");
    assert!(run_example("prometheus-outage", &[larger_fallback]).passed());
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
        (
            "outage-at-zero",
            "fallback-did-not-start",
            ("ScaledObject/thumbnails/spec.fallback.failureThreshold", "0"),
        ),
        ("cpu-spike", "climbs-on-old-peak", ("HorizontalPodAutoscaler/search/spec.behavior", "{}")),
        (
            "keystone-outage",
            "fallback-did-not-start",
            ("ScaledObject/transcoder/spec.fallback.failureThreshold", "0"),
        ),
        ("scale-lock", "orders-twice", ("Escalator/general/scale_up_cool_down_period", "15m")),
    ] {
        assert_eq!(warning_ids(&run_example(name, &[])), [warning], "{name}");
        assert!(!warning_ids(&run_example(name, &[cure])).contains(&warning), "{name}");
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
        ("long-tasks", "grace-cuts-work"),
    ] {
        let run = run_example(name, &[]);
        let found: Vec<_> = run.warnings().iter().filter(|warning| warning.id() == id).collect();
        assert!(matches!(found[..], [only] if !only.message().contains("-cured")), "{found:?}");
    }
}
