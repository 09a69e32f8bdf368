//! The patches that commands write, on their own and under the real `kubectl` and `kustomize`.
#![cfg(unix)]

use serde_json::{Value, json};

use crate::harness::{Project, assert_contains, edited};

const SCENARIO: &str = "
duration: 10m
manifests: [web.yaml]
signals: {load: {ramp: {0s: 20, 3m: 60, 5m: 60, 6m: 10}}}
sources: {prom: {reads: load, feeds: [web]}}
workloads: {web: {requests: {cpu: 10}, usage: {cpu: load}}}
expect: [{always: web.ready >= 1}]
";

const SCALED_OBJECT: &str = "
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: web, namespace: shop}
spec:
  scaleTargetRef: {name: web}
  minReplicaCount: 1
  fallback: {failureThreshold: 3, replicas: 4}
  triggers:
    - {type: prometheus, metadata: {serverAddress: a, query: first, threshold: '30'}}
    - {type: prometheus, metadata: {serverAddress: a, query: second, threshold: '10'}}
";

const OLD_HPA: &str = r#"
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata:
  name: web
  annotations:
    autoscaling.alpha.kubernetes.io/metrics: '[{"type": "External", "external": {"metricName": "q", "targetAverageValue": "100"}}]'
spec: {scaleTargetRef: {kind: Deployment, name: web}, maxReplicas: 20, targetCPUUtilizationPercentage: 40}
"#;

const HPA: &str = "
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web, namespace: shop}
spec:
  scaleTargetRef: {kind: Deployment, name: web}
  maxReplicas: 20
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 90}}}
    - {type: External, external: {metric: {name: q}, target: {type: AverageValue, averageValue: 5}}}
";

const SECOND_THRESHOLD: &str = "{'ScaledObject/web/spec.triggers[1].metadata.threshold': [20]}";
const SETS: &str = "--set ScaledObject/web/spec.fallback=null --set ScaledObject/web/spec.maxReplicaCount=1e1 \
    --set ScaledObject/web/spec.triggers[1].useCachedMetrics=true \
    --set ScaledObject/web/spec.triggers[1].metadata.ignoreNullValues=false \
    --set ScaledObject/web/spec.advanced.horizontalPodAutoscalerConfig.behavior.scaleUp.tolerance=0.2";

fn project(manifest: &str, vary: &str) -> Project {
    Project::with_scenario(&format!("{SCENARIO}tune: {{vary: {vary}}}")).with("web.yaml", manifest)
}

/// Checks that the manifests which a script prints give the scores that tune promised.
#[track_caller]
fn assert_promise_kept(project: &Project, run: &str, script: &str) {
    project.write("patched.yaml", project.shell(script).exits(0).stdout);
    project.exits(0, &format!("run {run} --manifests patched.yaml --out again"));
    let promised = &project.json("out/tune.json")["recommended"]["scores"];
    assert_eq!(&project.json("again/summary.json")["scores"], promised, "{script}");
}

/// The `patches` that the report gives for a kustomization.
fn printed_patches(project: &Project) -> String {
    let report = project.read("out/report.md");
    let block = report.split_once("and add:\n\n").unwrap().1.split_once("\n\n").unwrap().0;
    block.lines().map(|line| format!("{}\n", &line[4..])).collect()
}

#[test]
fn a_patch_for_a_helm_release_says_that_an_upgrade_can_undo_it() {
    let warns = |manifest: &str| {
        let project = project(manifest, SECOND_THRESHOLD);
        let printed = project.exits(0, "tune scenario.yaml --out out");
        [&printed.stdout, &project.read("out/report.md")].map(|it| it.contains("`helm upgrade`"))
    };
    let labelled = "namespace: shop, labels: {app.kubernetes.io/managed-by: Helm}";
    assert_eq!(warns(&SCALED_OBJECT.replace("namespace: shop", labelled)), [true, true]);
    assert_eq!(warns(SCALED_OBJECT), [false, false]);
}

#[test]
fn a_patch_holds_every_set_with_the_type_that_the_api_wants() {
    let project = project(SCALED_OBJECT, SECOND_THRESHOLD);
    let printed =
        project.exits(0, &format!("tune scenario.yaml --out 'my out' {SETS} --set duration=9m"));
    assert_contains(
        printed,
        &[
            "kubectl patch scaledobject.keda.sh web --namespace shop --type json --patch-file 'my out/patch.json'",
            "--set ScaledObject/web/spec.fallback=null",
            "`--set duration=9m`, which changes the scenario, and so is in no patch",
        ],
    );
    let advanced =
        json!({"horizontalPodAutoscalerConfig": {"behavior": {"scaleUp": {"tolerance": "0.2"}}}});
    assert_eq!(
        project.json("my out/patch.json"),
        json!([
            {"op": "remove", "path": "/spec/fallback"},
            {"op": "test", "path": "/spec/triggers/1/metadata/query", "value": "second"},
            {"op": "replace", "path": "/spec/triggers/1/metadata/threshold", "value": "20"},
            {"op": "add", "path": "/spec/triggers/1/metadata/ignoreNullValues", "value": "false"},
            {"op": "add", "path": "/spec/triggers/1/useCachedMetrics", "value": true},
            {"op": "add", "path": "/spec/advanced", "value": advanced},
            {"op": "add", "path": "/spec/maxReplicaCount", "value": 10},
        ])
    );
    let spec = &project.yaml("my out/patch.yaml")["spec"];
    assert_eq!((spec.get("fallback"), &spec["advanced"]), (Some(&Value::Null), &advanced));
    assert_eq!(spec["triggers"][0]["metadata"]["threshold"], "30");
}

#[test]
fn no_credential_reaches_a_json_patch_or_a_report() {
    for private in
        ["serverAddress: a, customHeaders: X-Token=hunter2", "serverAddress: 'http://u:hunter2@a'"]
    {
        let manifest = edited(
            SCALED_OBJECT,
            "serverAddress: a, query: second",
            &format!("{private}, query: second"),
        );
        let project = project(&manifest, SECOND_THRESHOLD);
        project.exits(0, "tune scenario.yaml --out out");
        for (name, bytes) in project.files("out") {
            let is_merge_patch = name.starts_with("patch") && name.ends_with(".yaml");
            assert_eq!(
                String::from_utf8_lossy(&bytes).contains("hunter2"),
                is_merge_patch,
                "{name}"
            );
        }
        assert_contains(project.read("out/report.md"), &["/spec/triggers/1/metadata/threshold"]);
    }
}

#[test]
fn a_patch_that_lands_among_the_manifests_is_not_read_as_one() {
    let project = Project::new().with("k8s/web.yaml", SCALED_OBJECT);
    let before = project.run("lint k8s");
    project.exits(1, "drill k8s --out k8s/report");
    assert!(project.path("k8s/report/patch.yaml").exists());
    assert_eq!(project.run("lint k8s"), before);
    project.exits(1, "drill k8s --out k8s/report");
}

#[test]
fn an_old_hpa_is_patched_in_its_own_version_which_keeps_its_other_metrics() {
    let project =
        project(OLD_HPA, "{HorizontalPodAutoscaler/web/spec.targetCPUUtilizationPercentage: [80]}");
    project.says(
        0,
        "tune scenario.yaml --out out",
        &["patch horizontalpodautoscalers.v1.autoscaling web"],
    );
}

#[test]
#[ignore = "needs kubectl and kustomize"]
fn each_form_of_a_patch_gives_the_promised_scores() {
    let hpa = "HorizontalPodAutoscaler/web/spec";
    let quantity = format!("{{'{hpa}.metrics[1].external.target.averageValue': [7.5]}}");
    let cooldown = "{ScaledObject/web/spec.cooldownPeriod: [10]}";
    for (manifest, vary, flags) in [
        (SCALED_OBJECT, SECOND_THRESHOLD, SETS),
        (SCALED_OBJECT, cooldown, "--set ScaledObject/web/spec.triggers[1]=null"),
        (OLD_HPA, &format!("{{{hpa}.targetCPUUtilizationPercentage: [80]}}"), ""),
        (HPA, &quantity, &format!("--set {hpa}.behavior.scaleDown.stabilizationWindowSeconds=90")),
        (
            &edited(HPA, "autoscaling/v2", "autoscaling/v2beta2"),
            &quantity,
            &format!("--set {hpa}.metrics[0].resource.target.averageUtilization=70"),
        ),
    ] {
        let project = project(manifest, vary);
        let printed = project.exits(0, &format!("tune scenario.yaml --out out {flags}")).stdout;
        let command = printed.lines().find(|line| line.contains("kubectl patch")).unwrap();
        // The object in the cluster gives way to the one in the file.
        let as_printed = &command[command.find("--type").unwrap()..];
        for patch in [as_printed, "--type merge --patch-file out/patch.yaml"] {
            let script = format!("kubectl patch --local -f web.yaml {patch} -o yaml");
            assert_promise_kept(&project, "scenario.yaml", &script);
        }
        for patches in [&printed_patches(&project), "patches: [{path: patch.yaml}]"] {
            project.write("kustomization.yaml", format!("resources: [web.yaml]\n{patches}"));
            assert_promise_kept(&project, "scenario.yaml", "cp out/patch.* . && kustomize build");
        }
    }
}

#[test]
#[ignore = "needs kubectl"]
fn a_json_patch_fails_on_a_list_that_was_reordered() {
    let project = project(SCALED_OBJECT, SECOND_THRESHOLD);
    project.exits(0, "tune scenario.yaml --out out");
    project.write("web.yaml", edited(&edited(SCALED_OBJECT, "second", "first"), "first", "second"));
    let script =
        "kubectl patch --local -f web.yaml --type json --patch-file out/patch.json -o yaml";
    assert_contains(project.shell(script).exits(1), &["/spec/triggers/1/metadata/query"]);
}

#[test]
#[ignore = "needs kustomize"]
fn a_patch_applies_whether_the_base_or_the_kustomization_gives_the_namespace() {
    let bare = edited(SCALED_OBJECT, ", namespace: shop", "");
    for (base, key) in [(SCALED_OBJECT, "resources"), (&bare, "resources"), (&bare, "bases")] {
        let overlay = &format!("namespace: shop\n{key}: [base]\n");
        let project = project("", SECOND_THRESHOLD)
            .with("base/object.yaml", base)
            .with("base/kustomization.yaml", "resources: [object.yaml]")
            .with("kustomization.yaml", overlay);
        project
            .shell("kustomize build > web.yaml && dryscale tune scenario.yaml --out out")
            .exits(0);
        for patches in [&printed_patches(&project), "patches: [{path: patch.yaml}]"] {
            project.write("kustomization.yaml", format!("{overlay}{patches}"));
            assert_promise_kept(&project, "scenario.yaml", "cp out/patch.* . && kustomize build");
        }
    }
}

#[test]
#[ignore = "needs kustomize"]
fn one_file_patches_a_deployment_its_autoscaler_and_escalators_config_map() {
    let project = Project::new().with_copy("scenarios");
    let run = "scenarios/lunch-rush.yaml --set duration=11h";
    let smaller = "Deployment/orders/spec.template.spec.containers[0].resources.requests.cpu=0.5";
    project.exits(0, &format!("tune {run} --set {smaller} --set Escalator/general/max_nodes=9 --seeds 1 --budget 20 --out out"));
    for patches in [&printed_patches(&project), "patches: [{path: patch.yaml}]"] {
        let resources = "[scenarios/manifests/orders.yaml, scenarios/manifests/escalator.yaml]";
        project.write("kustomization.yaml", format!("resources: {resources}\n{patches}"));
        assert_promise_kept(&project, run, "cp out/patch* . && kustomize build");
        assert_contains(project.read("patched.yaml"), &["max_nodes: 9", "image: registry"]);
    }
}
