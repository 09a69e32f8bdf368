//! The forms that manifests come in, what is refused, and what only warns.

use dryscale::{Error, Run};
use serde_json::json;

use crate::harness::fixtures::EXTERNAL_HPA;
use crate::harness::{Project, edited, run, steps, try_run_file, warning_ids};

const SCALED_OBJECT: &str = "\
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: web
spec:
  scaleTargetRef:
    name: web
  minReplicaCount: 1
  triggers:
    - type: redis
      metadata:
        listLength: '10'
        address: redis:6379
        listName: jobs
";
const DEPLOYMENT: &str =
    "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 2}}\n";

/// Runs the folder `k8s`, which holds `files`, against a load that needs 4 replicas.
fn run_folder(files: &[(&str, &[u8])]) -> Result<Run, Error> {
    let yaml = "duration: 2m\nmanifests: [k8s]\nsignals: {load: 40}\n\
                sources: {s: {reads: load, feeds: [web]}}";
    let project = Project::with_scenario(yaml);
    files.iter().for_each(|(name, bytes)| project.write(&format!("k8s/{name}"), bytes));
    try_run_file(project.path("scenario.yaml"), &[])
}

fn run_manifest(content: impl AsRef<[u8]>) -> Result<Run, Error> {
    run_folder(&[("web.yaml", content.as_ref())])
}

/// The counts that a workload goes through.
fn counts(run: &Run, workload: &str) -> Vec<u32> {
    steps(run, &format!("{workload}.desired")).into_iter().map(|(_, count)| count).collect()
}

fn as_json(yaml: &str) -> serde_json::Value {
    serde_yaml::from_str(yaml).unwrap()
}

#[test]
fn a_manifest_reads_alike_however_it_was_saved() {
    let mut object = as_json(SCALED_OBJECT);
    object["metadata"]["annotations"] = json!({"note": "NOTE"});
    let json = format!("{object:#}");
    let utf16 =
        format!("\u{feff}{SCALED_OBJECT}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        format!("\u{feff}{}", SCALED_OBJECT.replace('\n', "\r\n")),
        format!("---\n# Source: empty.yaml\n---\n{SCALED_OBJECT}...\n---\n"),
        format!("{SCALED_OBJECT}status: {{originalReplicaCount: 7}}"),
        edited(SCALED_OBJECT, "listLength: '10'", "<<: &shared {listLength: !!str 10}"),
        object.to_string(),
        json.replace("  ", "\t").replace('/', "\\/"),
        json.replace("NOTE", r"\ud83d\ude80 caf\u00e9"),
        json.replace("NOTE", "\u{7f}\u{85}\u{2028}"),
        json!({"apiVersion": "v1", "kind": "List", "items": [object]}).to_string(),
        json!([object]).to_string(),
        format!("{:#}\n{json}\n", json!({"apiVersion": "v1", "kind": "Service"})),
    ];
    let latin1 = [b"# caf\xe9\n", SCALED_OBJECT.as_bytes()].concat();
    let clean = steps(&run_manifest(SCALED_OBJECT).unwrap(), "web.desired");
    assert_eq!(clean.last().unwrap().1, 4);
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16, latin1]) {
        let run = run_manifest(&bytes).unwrap();
        assert_eq!(steps(&run, "web.desired"), clean, "{}", String::from_utf8_lossy(&bytes));
        assert_eq!(warning_ids(&run), [""; 0]);
    }
}

#[test]
fn the_items_of_a_typed_list_need_no_kind() {
    let list = "{apiVersion: apps/v1, kind: DeploymentList, \
                items: [{metadata: {name: db}, spec: {replicas: 3}}]}";
    assert_eq!(counts(&run_manifest(format!("{EXTERNAL_HPA}---\n{list}")).unwrap(), "db"), [3]);
}

#[test]
fn a_folder_gives_its_visible_yaml_and_json_files_at_any_depth() {
    let run = run_folder(&[
        ("autoscaling/web.YML", SCALED_OBJECT.as_bytes()),
        ("db.json", as_json(&DEPLOYMENT.replace("web", "db")).to_string().as_bytes()),
        ("values.yaml", b"replicaCount: 9"),
        ("README.md", b"{{ not YAML"),
        (".git/config.yaml", b"{{ not YAML"),
    ])
    .unwrap();
    assert_eq!(counts(&run, "web").last(), Some(&4));
    assert_eq!(counts(&run, "db"), [2]);
}

#[test]
fn every_api_version_of_one_hpa_scales_alike() {
    let flat = json!([{"type": "External", "external": {"metricName": "jobs", "targetAverageValue": "10"}}]);
    let behavior =
        json!({"ScaleUp": {"Policies": [{"Type": "Pods", "Value": 1, "PeriodSeconds": 30}]}});
    let mut v2 = as_json(EXTERNAL_HPA);
    let mut v2beta1 = v2.clone();
    v2["spec"]["behavior"] =
        as_json("scaleUp: {policies: [{type: Pods, value: 1, periodSeconds: 30}]}");
    v2beta1["spec"]["metrics"] = flat.clone();
    v2beta1["metadata"]["annotations"] =
        json!({"autoscaling.alpha.kubernetes.io/behavior": behavior.to_string()});
    let mut v1 = v2beta1.clone();
    v1["spec"].as_object_mut().unwrap().remove("metrics");
    v1["metadata"]["annotations"]["autoscaling.alpha.kubernetes.io/metrics"] =
        flat.to_string().into();
    let runs = [("v2", v2.clone()), ("v2beta2", v2), ("v2beta1", v2beta1), ("v1", v1)].map(
        |(version, mut hpa)| {
            hpa["apiVersion"] = format!("autoscaling/{version}").into();
            run_manifest(hpa.to_string()).unwrap()
        },
    );
    assert!(counts(&runs[0], "web").ends_with(&[2, 3, 4]));
    for run in &runs {
        assert_eq!(steps(run, "web.desired"), steps(&runs[0], "web.desired"));
    }
}

#[test]
fn an_export_leaves_out_what_its_own_controllers_made() {
    let owned = |manifest: &str, name: &str, kind: &str, owner: &str| {
        let mut object = as_json(manifest);
        object["metadata"] =
            json!({"name": name, "uid": "1", "ownerReferences": [{"kind": kind, "name": owner}]});
        object
    };
    let export = |hpa_owner| {
        let items = [
            as_json(SCALED_OBJECT),
            as_json(DEPLOYMENT),
            owned(&DEPLOYMENT.replace("Deployment", "ReplicaSet"), "web-5d", "Deployment", "web"),
            owned(EXTERNAL_HPA, "keda-hpa", "ScaledObject", hpa_owner),
        ];
        run_manifest(json!({"kind": "List", "items": items}).to_string())
    };
    let run = export("web").unwrap();
    assert_eq!(counts(&run, "web").last(), Some(&4));
    assert!(run.series("web-5d.ready").is_none() && run.warnings().is_empty());
    // Without its own ScaledObject the HPA takes part, and so needs a source.
    assert!(export("other").unwrap_err().to_string().contains("`jobs` of `keda-hpa`"));
}

#[test]
fn any_kind_can_be_a_scale_target() {
    let rollout = "{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web}, \
                   spec: {replicas: 7}}";
    let run =
        run_manifest(format!("{}---\n{rollout}", edited(EXTERNAL_HPA, "Deployment", "Rollout")))
            .unwrap();
    assert_eq!(counts(&run, "web")[0], 7);
}

#[track_caller]
fn assert_edits_refused(manifest: &str, cases: &[(&str, &str, usize, &str)]) {
    for (old, new, line, expected) in cases {
        let message =
            run_manifest(edited(manifest, old, new)).map(drop).expect_err(new).to_string();
        assert!(message.contains(&format!("web.yaml:{line}\n")), "line {line}: {message}");
        assert!(message.contains(expected), "{expected}: {message}");
    }
}

#[test]
fn a_scaled_object_that_a_cluster_would_refuse_is_refused_at_its_line() {
    let min = "minReplicaCount: 1";
    assert_edits_refused(
        SCALED_OBJECT,
        &[
            ("'10'", "10", 12, "quote it: \"10\""),
            ("'10'", "yes", 12, "the API server wants a string"),
            (min, "minReplicaCount: '1'", 8, "drop the quotes: 1"),
            (min, "minReplicaCount: 101", 8, "the maximum is 100"),
            (min, "pollingInterval: 30s", 8, "`spec.pollingInterval` is `30s`"),
            (min, "idleReplicaCount: 0", 8, "must be below `minReplicaCount`"),
            (min, "fallback: {replicas: 3}", 8, "`spec.fallback.failureThreshold` is missing"),
            (min, "advanced: {scalingModifiers: {formula: '1'}}", 8, "a formula needs one"),
            ("name: web", "name: Web_1", 4, "lower-case"),
            ("name: web", "name: web\n  namespace: ${NS}", 5, "`metadata.namespace` is `${NS}`"),
            ("ScaledObject", "ScaledObjet", 2, "did you mean `ScaledObject`?"),
            ("v1alpha1", "v1", 1, "keda.sh/v1alpha1"),
            ("triggers", "trigger", 9, "rename `trigger` to `triggers`"),
            ("spec:", "Spec:", 5, "rename `Spec` to `spec`"),
            ("    name: web", "    name: web\n    kind: DaemonSet", 8, "no `scale` subresource"),
        ],
    );
}

#[test]
fn an_hpa_that_a_cluster_would_refuse_is_refused_at_its_line() {
    let max = "maxReplicas: 10";
    assert_edits_refused(
        EXTERNAL_HPA,
        &[
            (max, "minReplicas: 2", 5, "`spec.maxReplicas` is missing"),
            (max, "maxReplicas: 10\n  minReplicas: 0", 8, "a ScaledObject to scale to zero"),
            (max, "maxReplicas: 9\n  behavior: {scaleUp: {selectPolicy: max}}", 8, "mean `Max`?"),
            ("type: External", "type: Pods", 9, "`spec.metrics[0].pods` is missing"),
            ("averageValue: 10", "averageValue: 0", 12, "must be above 0"),
            ("averageValue: 10", "averageValue: 10MB", 12, "must be a quantity"),
            ("averageValue: 10", "averageValue: 1, value: 1", 12, "it sets two targets"),
            ("kind: Deployment, ", "", 6, "`spec.scaleTargetRef.kind` is missing"),
        ],
    );
}

#[test]
fn text_that_is_no_yaml_is_refused_where_the_slip_is() {
    assert_edits_refused(
        SCALED_OBJECT,
        &[
            ("name: web", "name: {{ .Values.name }}", 4, "`helm template`"),
            ("name: web", "limits: {{ .Values.cpu }}", 4, "`helm template`"),
            ("  minReplicaCount", "\tminReplicaCount", 8, "indent with spaces"),
            ("Count: 1", "Count:1", 8, "a space after the colon"),
            ("Count: 1", "Count:\u{a0}1", 8, "non-breaking spaces"),
            ("  minReplicaCount", "\u{a0}\u{a0}minReplicaCount", 8, "non-breaking spaces"),
            ("Count: 1", "Count: 1\u{1b}[0m", 8, "control character"),
            ("apiVersion", "```yaml\napiVersion", 1, "Markdown"),
            ("jobs\n", &format!("jobs\n{EXTERNAL_HPA}"), 15, "put a line of `---`"),
        ],
    );
}

#[test]
fn doubtful_manifests_run_with_a_warning() {
    let with = |document: &str| format!("{SCALED_OBJECT}---\n{document}");
    let in_metadata = |line: &str| edited(SCALED_OBJECT, "spec:", &format!("  {line}\nspec:"));
    for (manifest, id, expected) in [
        (format!("{SCALED_OBJECT}  maxReplicas: 2"), "unknown-field", "mean `maxReplicaCount`?"),
        (format!("{SCALED_OBJECT}fallback: {{replicas: 2}}"), "unknown-field", "`fallback` is not"),
        (in_metadata("anotations: {a: b}"), "unknown-field", "mean `annotations`?"),
        (
            in_metadata("annotations: {autoscaling.keda.sh/pause: 'true'}"),
            "unknown-field",
            "to `autoscaling.keda.sh/paused`",
        ),
        (with(&DEPLOYMENT.replace("replicas", "replica")), "unknown-field", "to `replicas`"),
        (
            with(&SCALED_OBJECT.replace("Count: 1", "Count: 2")),
            "duplicate-object",
            "k8s/web.yaml:1",
        ),
        (
            format!("{SCALED_OBJECT}  advanced: {{scalingModifiers: {{target: '10'}}}}"),
            "webhook-would-refuse",
            "has no formula",
        ),
    ] {
        let run = run_manifest(&manifest).unwrap();
        assert_eq!(warning_ids(&run), [id], "{manifest}");
        let text = format!("{} {}", run.warnings()[0].message(), run.warnings()[0].fix());
        assert!(text.contains(expected), "{text}");
        assert_eq!(counts(&run, "web").last(), Some(&4), "{manifest}");
    }
}

#[test]
fn a_hook_job_is_passed_over_unless_the_scenario_names_it() {
    for hook in ["helm.sh/hook: pre-install", "argocd.argoproj.io/hook: PreSync"] {
        let scenario = format!(
            "duration: 1m
manifests: [{{apiVersion: batch/v1, kind: Job, metadata: {{name: migrate, annotations: {{{hook}}}}}}}]
workloads: {{web: {{}}}}"
        );
        let has_it = |settings: &[_]| run(&scenario, settings).series("migrate.ready").is_some();
        assert!(!has_it(&[]));
        assert!(has_it(&[("workloads.migrate", "{}")]));
        assert!(has_it(&[("expect", "[{always: migrate.ready == 1}]")]));
    }
}
