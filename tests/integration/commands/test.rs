//! `dryscale test`, the manifests that it swaps in, and the recipe for CI.

use crate::harness::fixtures::{
    DEPLOYMENT, EXTERNAL_HPA, PEAK, SCALED_OBJECT, capped_chart, chart, in_namespace, peak_project,
};
use crate::harness::{Output, Project, assert_contains, first_block, run_file};

const SWAP: &str = "test peak.yaml --manifests new.yaml";

/// The output of `SWAP` for a scenario and a chart.
#[track_caller]
fn swapped(status: i32, scenario: &str, new: &str) -> Output {
    peak_project().with("peak.yaml", scenario).with("new.yaml", new).exits(status, SWAP)
}

fn without_manifests() -> String {
    PEAK.replace("manifests: [web.yaml]\n", "")
}

#[test]
fn a_failure_gives_all_that_is_needed_to_replay_it() {
    let project = peak_project();
    let said = project
        .exits(1, "test peak.yaml --manifests capped.yaml --seed 7 --set 'description=it is $5'");
    assert_contains(
        &said,
        &["FAIL  peak.yaml", "keeps up (seed 7)", "at 2m", "`web.desired` is 3", "peak.yaml:7"],
    );
    let replay =
        said.stdout.lines().find_map(|line| line.trim().strip_prefix("replay: dryscale ")).unwrap();
    project.says(1, replay, &["seed 7", "`web.desired` is 3"]);
    assert_eq!(project.json("reports/peak/summary.json")["description"], "it is $5");
    // The report that this left behind is no scenario.
    project.says(0, "test .", &["1 scenario: 1 passed", "summary.json"]);
}

#[test]
fn a_folder_is_searched_and_a_bad_scenario_stops_no_other() {
    let project = peak_project()
        .with("a/b/idle.YML", "duration: 1m\nworkloads: {web: {}}")
        .with("a/torn.yaml", "duration: 1m\nworkloads: {web: [")
        .with("a/typo.yaml", "duraton: 1m\nworkloads: {web: {}}")
        .with("chart/values.yaml", "replicaCount: 2")
        .with(
            "chart/templates/web.yaml",
            "{{- if .Values.on }}\napiVersion: v1\nkind: Service\n{{- end }}",
        );
    project.says(
        2,
        "test . peak.yaml gone.yaml --junit junit.xml",
        &[
            "5 scenarios: 1 passed, 3 could not run, 1 without expectations",
            "idle.YML: no expectations",
            "typo.yaml:1",
            "cannot read gone.yaml",
            "values.yaml",
        ],
    );
    assert_contains(project.read("junit.xml"), &["tests=\"5\"", "errors=\"3\"", "<skipped"]);
    project.exits(0, "test a/b peak.yaml web.yaml");
    project.says(2, "test chart peak.yaml", &["no scenario under chart", "1 passed"]);
    project.says(2, "test web.yaml", &["no scenario"]);
    project.exits(2, "test peak.yaml --seeds 0");
}

#[test]
fn seeds_find_a_lucky_tie_and_jobs_change_no_byte() {
    // Aligned, the sync at 75s meets this. Shifted, the first after 70s falls anywhere up to 85s.
    let lucky = PEAK.replace("from: 2m", "from: 75s");
    let project = peak_project().with("lucky.yaml", &lucky);
    project.says(0, "test lucky.yaml --seeds 30", &["seeds change nothing"]);
    let outputs = [1, 4].map(|jobs| {
        let said =
            project.exits(1, &format!("test . --seeds 30 --shift-phases --jobs {jobs} --out .out"));
        [said.to_string(), project.read(".out/junit.xml"), project.read(".out/test.md")]
    });
    assert_eq!(outputs[0], outputs[1]);
    assert!(!outputs[0][1].contains("time"), "{}", outputs[0][1]);

    let fails = |seed: &u64| {
        let settings = [("controllers.phases", "seeded"), ("seed", &seed.to_string())];
        !run_file(project.path("lucky.yaml"), &settings).passed()
    };
    let failing: Vec<u64> = (0..30).filter(fails).collect();
    assert!((1..30).contains(&failing.len()));
    assert_contains(
        &outputs[0][0],
        &[&format!("{} of 30 seeds, first on seed {}", failing.len(), failing[0])],
    );
    assert_eq!(project.json(".out/lucky/summary.json")["seed"], failing[0]);
    assert!(!project.path(".out/peak").exists());
}

#[test]
fn names_stay_text_and_reports_stay_apart() {
    let named = PEAK.replace("keeps up", "\"<b>a|b</b> ]]> \\e\\uFFFF\"") + "name: ../junit.xml\n";
    let project = peak_project().with("a_*.yaml", &named).with("b.yaml", &named);
    project.exits(1, "test a_*.yaml b.yaml --manifests capped.yaml --out out --markdown copy.md");
    assert_contains(project.read("out/test.md"), &["a\\_\\*.yaml", "&lt;b&gt;a\\|b&lt;/b&gt;"]);
    assert_eq!(project.read("out/test.md"), project.read("copy.md"));
    let junit = project.read("out/junit.xml");
    assert!(
        junit.contains("failures=\"2\"")
            && !junit.contains("<b>")
            && !junit.contains(['\u{1b}', '\u{ffff}'])
    );
    assert!(["out/junit.xml-2", "out/junit.xml-3"].iter().all(|name| project.path(name).is_dir()));
}

#[test]
fn manifests_come_from_a_pipe_a_folder_or_several_paths() {
    let windows = format!("\u{feff}{}", capped_chart().replace('\n', "\r\n"));
    let project = peak_project()
        .with("k8s/a/web.yaml", &windows)
        .with("only.yaml", DEPLOYMENT)
        .with("none.yaml", "---\n# Source: a\n");
    project.exits(1, "test peak.yaml --manifests - < k8s/a/web.yaml");
    project.exits(1, "test peak.yaml --manifests only.yaml --manifests k8s");
    project
        .exits(0, "test peak.yaml --manifests k8s --set ScaledObject/web/spec.maxReplicaCount=4");
    project.says(
        2,
        "test peak.yaml --manifests - < none.yaml",
        &["standard input holds no Kubernetes object"],
    );
    project.says(
        2,
        "run peak.yaml --manifests web.yaml --manifests none.yaml",
        &["none.yaml holds no"],
    );
    project.says(2, "test peak.yaml --manifests - --manifests - < web.yaml", &["only once"]);
}

#[test]
fn the_rest_of_a_chart_stays_out() {
    let unfed = format!("{EXTERNAL_HPA}---\n{DEPLOYMENT}").replace("web", "prometheus");
    let escalator = "node_groups: [{name: other}]";
    let big = format!("{unfed}---\n{escalator}\n---\n{}", in_namespace(&chart(), "staging"));
    for scenario in [PEAK, &without_manifests()] {
        assert!(!swapped(0, scenario, &big).contains("warning"));
    }
    assert!(!swapped(0, PEAK, SCALED_OBJECT).contains("warning"));
}

#[test]
fn an_autoscaler_that_is_gone_or_renamed_never_passes_as_the_old_one() {
    assert_contains(swapped(2, PEAK, DEPLOYMENT), &["hold no ScaledObject/web", "web.yaml:8"]);
    let others =
        [EXTERNAL_HPA, SCALED_OBJECT].map(|other| other.replace("web", "api")).join("---\n");
    assert!(!swapped(2, PEAK, &others).contains("did you mean"));
    let released = chart().replace("name: web", "name: release-name-web");
    for scenario in [PEAK, &without_manifests()] {
        assert_contains(
            swapped(2, scenario, &released),
            &["`release-name-web`", "helm template RELEASE"],
        );
    }
    let astray = chart().replace("scaleTargetRef: {name: web}", "scaleTargetRef: {name: wbe}");
    assert_contains(swapped(2, PEAK, &astray), &["now scales `wbe`"]);
    swapped(2, &without_manifests(), DEPLOYMENT);
}

#[test]
fn whatever_scales_the_workload_takes_part() {
    assert_contains(
        swapped(1, PEAK, &EXTERNAL_HPA.replace("maxReplicas: 10", "maxReplicas: 3")),
        &["replaces ScaledObject/web"],
    );
    assert_contains(
        swapped(1, PEAK, &format!("{}---\n{EXTERNAL_HPA}", chart())),
        &["two-autoscalers"],
    );
}

#[test]
fn a_namespace_picks_among_namesakes() {
    let both =
        format!("{}---\n{}", in_namespace(&chart(), "a"), in_namespace(&capped_chart(), "b"));
    for (namespace, status) in [("a", 0), ("b", 1), ("c", 2)] {
        peak_project()
            .with("web.yaml", in_namespace(&chart(), namespace))
            .with("new.yaml", &both)
            .exits(status, SWAP);
    }
    assert_contains(swapped(2, PEAK, &both), &["several namespaces"]);
}

#[test]
fn a_scenarios_own_files_need_not_exist() {
    let said = swapped(1, &PEAK.replace("web.yaml", "rendered.yaml"), &capped_chart());
    assert_contains(&said, &["not-swapped", "`rendered.yaml`, which does not exist"]);
}

#[test]
fn escalator_and_a_rule_survive_a_chart_that_lacks_them() {
    let project = Project::new().with_copy("scenarios");
    let trajectories = |swap: &str| {
        project.exits(0, &format!("run scenarios/whole-chain.yaml --out out {swap}"));
        project.read("out/trajectories.csv")
    };
    assert!(trajectories("") == trajectories("--manifests scenarios/manifests/storefront.yaml"));
}

#[test]
fn a_key_that_hides_a_manifests_value_is_named() {
    let with = |keys: &str| PEAK.replace("pricePerHour: 3600", keys);
    for (keys, hidden) in [
        ("replicas: 3", "count `2`"),
        ("requests: {cpu: 1}", "request `500m`"),
        ("kind: ReplicaSet", "kind `Deployment`"),
        ("kind: StatefulSet, podManagementPolicy: Parallel", "policy `OrderedReady`"),
    ] {
        assert_contains(
            swapped(0, &with(keys), &chart()),
            &["hides-manifest", hidden, "peak.yaml:5"],
        );
    }
    let same = with("replicas: 2, kind: Deployment, requests: {cpu: 0.5, memory: 1Gi}");
    assert!(!swapped(0, &same, &chart()).contains("warning"));

    let escalator = std::fs::read_to_string("scenarios/manifests/escalator.yaml").unwrap();
    let storefront = std::fs::read_to_string("scenarios/manifests/storefront.yaml").unwrap();
    let scenario = "duration: 1m\nsignals: {a: 1}\nsources: {p: {reads: a, feeds: [storefront]}}
workloads: {storefront: {nodeGroup: spare}}
nodeGroups: {general: &n {allocatable: {cpu: 4, memory: 16Gi}}, spare: *n}";
    let said = swapped(0, scenario, &format!("{storefront}---\n{escalator}"));
    assert_contains(&said, &["hides the node group `general`"]);
}

#[test]
fn a_change_that_no_run_can_show_is_named() {
    for (from, to, words) in [
        ("sum(rps)", "max(rps)", "metadata.query` is `max(rps)`, and was `sum(rps)`"),
        ("http://prometheus", "http://thanos", "serverAddress"),
        ("threshold:", "namespace: a, threshold:", "metadata.namespace` is new"),
        ("name: app,", "name: app, readinessProbe: {periodSeconds: 60},", "readinessProbe` is new"),
    ] {
        assert_contains(
            swapped(0, PEAK, &chart().replace(from, to)),
            &["change-not-simulated", words],
        );
    }
    let simulated =
        chart().replace("'10'", "'9', ignoreNullValues: 'false', activationThreshold: '1'");
    assert!(!swapped(0, PEAK, &simulated).contains("warning"));
    let project = peak_project()
        .with("web.yaml", EXTERNAL_HPA)
        .with("new.yaml", EXTERNAL_HPA.replace("app: a", "app: b"));
    project.says(0, SWAP, &["selector.matchLabels.app` is `b`", "cannot be simulated"]);
}

#[test]
fn reordered_triggers_matter_only_to_feeds_by_position() {
    let kafka = "    - {type: kafka, metadata: {topic: a}}\n";
    let first = chart().replace("  triggers:\n", &format!("  triggers:\n{kafka}"));
    let project = peak_project().with("web.yaml", &(chart() + kafka)).with("new.yaml", &first);
    assert!(!project.exits(0, SWAP).contains("warning"));
    project.write("peak.yaml", PEAK.replace("[web]", "[web/0, web/1]"));
    project.says(0, SWAP, &["`spec.triggers[0]` was `spec.triggers[1]`"]);
}

/// `helm` is stood in for by a script that prints a chart's only template.
#[cfg(unix)]
#[test]
fn the_recipe_in_the_manual_gates_a_change() {
    let block = |language| first_block("docs/ci.md", language);
    let project = peak_project()
        .with("scenarios/peak.yaml", block("yaml"))
        .with("chart/web.yaml", chart())
        .with("bin/helm", "#!/bin/sh\ncat \"$3/web.yaml\"\n");
    let publish = "chmod +x bin/helm && git init && git add chart && \
        git -c user.name=a -c user.email=a@example.com commit -m a && git update-ref refs/remotes/origin/main HEAD";
    project.shell(publish).exits(0);
    for (change, status, words) in [
        (chart(), 0, ["1 passed", "No score changed"]),
        // Three pods serve 45 of the 60 a second.
        (capped_chart(), 1, ["1 failed", "| web.waitP99 +2s | FAIL"]),
        (
            chart().replace("minReplicaCount: 2", "minReplicaCount: 9"),
            1,
            ["1 passed", "| cost +5% | FAIL"],
        ),
    ] {
        project.write("chart/web.yaml", &change);
        project.shell(&block("sh")).exits(status);
        assert_contains(
            &(project.read("results/test.md") + &project.read("results/compare.md")),
            &words,
        );
    }
}
