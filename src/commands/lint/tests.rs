//! Following a fix removes its warning, whether `lint` or a run gave it.

use super::Lint;
use crate::analysis::Record;
use crate::diagnostic::warning::RaisedBy;
use crate::diagnostic::warning::fix::Scope;
use crate::diagnostic::{NewValue, Warning, WarningKind};
use crate::manifest::Collection;
use crate::scenario::Documents;

const SCENARIO: &str = r#"
duration: 20m
manifests:
  - scenarios/manifests/escalator.yaml
  - apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {name: web, namespace: shop}
    spec:
      scaleTargetRef: {name: web}
      maxReplicaCount: 20
      fallback: {failureThreshold: 3, replicas: 4}
      triggers: [{type: prometheus, metadata: {serverAddress: a, query: sum(q), threshold: "10"}}]
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: api}
    spec:
      scaleTargetRef: {kind: Deployment, name: api}
      minReplica: 2
      maxReplicas: 20
      metrics: [{type: External, external: {metric: {name: lag}, target: {type: Value, value: 70}}}]
signals: {load: 100, lag: 100}
sources: {prom: {reads: load, feeds: web}, lag: {reads: lag, feeds: api}}
workloads: {web: {replicas: 10}, api: {replicas: 10}}
nodeGroups: {general: {nodes: 2, allocatable: {cpu: 4, memory: 16Gi}, boot: 90s}}
faults: [{source: prom, mode: error, at: 1m}]
"#;

/// Each case has a warning's id, the number of its fix's alternatives that have exact values, and
/// the settings that raise it. A path that starts with a dot is in the ScaledObject's `spec`.
const CASES: &[(&str, usize, &str)] = &[
    ("empty-reads-as-zero", 1, "faults[0].mode=empty"),
    ("no-fallback", 1, ".fallback=null"),
    ("no-fallback", 1, ".fallback=null controllers.keda.version=2.16"),
    ("outage-scales-to-zero", 1, ".fallback.replicas=0 .cooldownPeriod=10"),
    ("fallback-shrinks-fleet", 1, ""),
    ("fallback-shrinks-fleet", 1, "controllers.keda.version=2.16"),
    ("fallback-skips-threshold", 1, "controllers.keda.version=2.16"),
    ("fallback-flaps", 1, ".triggers[0].useCachedMetrics=true"),
    ("fallback-misses-count", 2, ".fallback.replicas=30"),
    (
        "fallback-did-not-start",
        2,
        "signals.load=0 workloads.web.replicas=0 controllers.keda.version=2.18",
    ),
    ("value-target-compounds", 1, ""),
    ("unknown-field", 1, ""),
    ("polling-ignored", 1, ".minReplicaCount=1 .pollingInterval=60"),
    (
        "work-waits-at-zero",
        1,
        ".triggers[0].metadata.activationThreshold=200 workloads.web.replicas=0 workloads.web.serves.arrivals=load workloads.web.serves.perPod=15 faults=null",
    ),
    (
        "cooldown-cuts-policy",
        2,
        ".advanced.horizontalPodAutoscalerConfig.behavior.scaleDown.stabilizationWindowSeconds=900",
    ),
    ("climbs-on-old-peak", 1, "faults[0].mode=spike faults[0].for=10s .maxReplicaCount=99"),
    ("nodes-never-removed", 1, "Escalator/general/slow_node_removal_rate=-1"),
    ("dry-mode", 1, "Escalator/general/dry_mode=true"),
];

#[test]
fn the_edits_of_lint_remove_its_findings() {
    follow_every_fix(RaisedBy::Lint, |documents| {
        let keda = documents.compile().unwrap().0.controllers.keda;
        let objects = Collection { objects: documents.objects.clone(), refused: Vec::new() };
        Lint::of_objects(objects, keda).findings.into_iter().map(|each| each.warning).collect()
    });
}

#[test]
fn the_edits_of_a_run_remove_its_warnings() {
    follow_every_fix(RaisedBy::Runs, |documents| {
        let (plan, warnings) = documents.compile().unwrap();
        Record::of(plan, warnings).unwrap().warnings
    });
}

fn follow_every_fix(raiser: RaisedBy, warnings_of: impl Fn(&Documents) -> Vec<Warning>) {
    for &(id, alternatives, settings) in CASES {
        let (_, kind) = WarningKind::NAMED.iter().find(|(name, _)| *name == id).unwrap();
        if ![raiser, RaisedBy::Both].contains(&kind.raised_by()) {
            continue;
        }
        let find = |documents: &_| warnings_of(documents).into_iter().find(|each| each.id() == id);
        let mut documents = Documents::from_yaml(SCENARIO).unwrap();
        for (path, value) in settings.split_whitespace().filter_map(|each| each.split_once('=')) {
            let spec = if path.starts_with('.') { "ScaledObject/web/spec" } else { "" };
            documents.set(&format!("{spec}{path}"), value).unwrap();
        }
        let warning = find(&documents).unwrap_or_else(|| panic!("no {id} with `{settings}`"));
        let fixed = versions_that_follow(&warning, &documents);
        assert_eq!(fixed.len(), alternatives, "{warning:#?}");
        for documents in fixed {
            assert!(find(&documents).is_none(), "it stays: {warning:#?}");
        }
    }
}

/// The documents after each alternative of the fix that has exact values. The peak takes 20 pods.
fn versions_that_follow(warning: &Warning, documents: &Documents) -> Vec<Documents> {
    let versions =
        warning.fix.alternatives.iter().filter(|each| !each.edits.is_empty()).filter_map(|each| {
            let mut documents = documents.clone();
            for edit in &each.edits {
                let path = match edit.scope {
                    Scope::Object => format!("{}/{}", warning.object.as_ref().unwrap(), edit.path),
                    Scope::Scenario => edit.path.clone(),
                };
                let value = match &edit.value {
                    NewValue::Exactly(value) => value,
                    NewValue::Removed => "null",
                    NewValue::Peak => "20",
                    NewValue::Higher | NewValue::Lower | NewValue::Chosen => return None,
                };
                documents.set(&path, value).unwrap();
            }
            if warning.kind == WarningKind::UnknownField {
                // Compiling refuses a `--set` that nothing reads, even one that removes a stray key.
                documents.objects.iter().for_each(|object| object.root().consult_all());
            }
            Some(documents)
        });
    versions.collect()
}
