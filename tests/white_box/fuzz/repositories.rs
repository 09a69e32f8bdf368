//! The files of a repository, as `lint`, `drill`, `init` and `import` read them.

use std::fs;
use std::num::NonZero;
use std::path::Path;

use proptest::prelude::*;
use tempfile::TempDir;

use super::{Accepted, fuzz, fuzz_costly, is_clean};
use crate::batch::Workers;
use crate::commands::init;
use crate::commands::lint::{Lint, report};
use crate::control::kubernetes::Kubernetes;
use crate::diagnostic::{Result, Severity};
use crate::plan::Controllers;
use crate::repository::{Config, Options, Repository};
use crate::scaffold::{Given, Survey};

const BASE: &str = "
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {tier: '1'}}
spec: {replicas: 2, template: {spec: {containers: [{name: main, resources: {requests: {cpu: 1}}}]}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web, labels: {tier: '1'}}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 10
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}}]
";
const KUSTOMIZATIONS: &[&str] = &[
    "resources: [../base]\nnamespace: eu-1\nnamePrefix: v2-\nreplicas: [{name: web, count: 3}]
labels: [{pairs: {tier: '2'}}]\ncommonAnnotations: {dryscale.dev/ignore: replicas-pinned}",
    "bases: [../base]\npatches:
- target: {kind: Horizontal.*, name: 'we[a-z]{1,2}', labelSelector: 'tier in (1,2),!old'}
  patch: |
    - {op: replace, path: /spec/maxReplicas, value: 30}
- patch: '{kind: Deployment, metadata: {name: web}, spec: {replicas: 4}}'",
];
const PATCHES: &[&str] = &[
    "- {op: copy, from: /spec/metrics/0, path: /spec/metrics/-}
- {op: replace, path: /spec/metrics/1/resource/target/averageUtilization, value: 80}
- {op: move, from: /spec/metrics/1, path: /spec/metrics/0}
- {op: remove, path: /spec/metrics/1}
- {op: add, path: /metadata/annotations/a~1b~0, value: 5}",
    "{kind: Any, metadata: {name: any}, spec: {replicas: null, minReadySeconds: 5, template: {spec: {containers: [
  {name: main, resources: {$patch: replace, limits: {cpu: 2}}}, {name: old2, $patch: delete}]}}}}",
];
const CONFIGURATIONS: &[&str] = &[
    "kedaVersion: '2.17'\nkubernetesVersion: v1.33.2\nfeatureGates: {HPAScaleToZero: true}\nfailOn: error",
    "exclude: ['./old1/', '**/*.{tpl,v2}.yaml', '![a-c]9?']
ignore: [default-maximum, {id: [replicas-pinned], path: base/*.yaml}, {path: legacy2/}]",
];
const DELIVERIES: &[&str] = &[
    "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: a1}, spec: {interval: 10m,
  path: ./base, patches: [{target: {kind: HorizontalPodAutoscaler}, patch: '[{op: add, path: /spec/minReplicas, value: 2}]'}]}}",
    "{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: a2}, spec: {template: {spec: {
  source: {path: 'base/{{ env }}'}, syncPolicy: {syncOptions: [RespectIgnoreDifferences=true]},
  ignoreDifferences: [{kind: Deployment, jsonPointers: [/spec/replicas]}]}}}}",
    "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: a3}, spec: {values: {autoscaling: {enabled: true, maxReplicas: 5}}}}",
    "{apiVersion: v1, kind: LimitRange, metadata: {name: a4}, spec: {limits: [{type: Container, default: {cpu: 500m}, max: {memory: 2Gi}}]}}",
    "{apiVersion: autoscaling.k8s.io/v1, kind: VerticalPodAutoscaler, metadata: {name: a5}, spec: {targetRef: {kind: Deployment, name: web}}}",
];
const TEMPLATES: &[&str] = &[
    "{{- if .Values.on }}\napiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler
metadata:\n  name: {{ include \"name\" . | trunc 63 }}\nspec:\n  maxReplicas: {{ .Values.max | default 5 }}\n{{- end }}\n",
    "# Source: shop/templates/hpa1.yaml\napiVersion: autoscaling/v1\nkind: HorizontalPodAutoscaler
metadata: {name: \"{{ name }}\"}\nspec: {scaleTargetRef: {kind: Deployment, name: api}, maxReplicas: {% if a %}5{% endif %}}\n",
];
const PLACEHOLDERS: &[&str] = &[
    "{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: '${APP}-1', namespace: <team 2>}, spec: {
  scaleTargetRef: {name: $(APP)-1}, minReplicaCount: '${MIN:=2}', maxReplicaCount: __MAX__, cooldownPeriod: '#{Cool}#',
  fallback: {failureThreshold: 3, replicas: '%N%'}, triggers: [
  {type: prometheus, metadata: {serverAddress: $URL, query: 'sum(rate(a[1m]))', threshold: '{{ limit }}'}},
  {type: cron, metadata: {timezone: TIME_ZONE, start: '${AT:-0 8} * * *', end: ((end)), desiredReplicas: '@N@'}}]}}",
    "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: APP_NAME}, spec: {minReplicas: 30,
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: '{app}'}, maxReplicas: $MAX2, metrics: [
  {type: Pods, pods: {metric: {name: rps}, target: {type: AverageValue, averageValue: '${N:-500}m'}}}]}}",
];

/// A repository in a temporary folder.
pub(super) struct Folder(TempDir);

impl Folder {
    pub(super) fn with(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::with_prefix("repository").unwrap();
        for (name, content) in files {
            let file = folder.path().join(name);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, content).unwrap();
        }
        Self(folder)
    }

    pub(super) fn path(&self) -> &Path {
        self.0.path()
    }

    pub(super) fn read(&self) -> Result<(Repository, Config)> {
        let file = Some(self.path().join(".dryscale.yaml")).filter(|file| file.exists());
        let config = file.map(|file| Config::read(&file)).transpose()?.unwrap_or_default();
        let excluded = Vec::from_iter(config.excluded.clone());
        let options = Options { excluded, ..Options::default() };
        Ok((Repository::read(&[self.path().to_owned()], &options)?, config))
    }
}

/// What `lint` made of a repository.
#[derive(Default)]
pub(super) struct Linted {
    /// Whether it read every file, checked an autoscaler, and found no error.
    is_understood: bool,
    has_unchecked: bool,
}

/// Lints a repository, and checks the report in every format.
pub(super) fn lint(folder: &Folder) -> Result<Linted, TestCaseError> {
    let (mut repository, config) = match folder.read() {
        Ok(read) => read,
        Err(error) => return is_clean(&error).map(|()| Linted::default()),
    };
    repository.share_node_scalers();
    let controllers = Controllers { kubernetes: Kubernetes::NEWEST, ..Controllers::default() };
    let lint = Lint::of(&repository.bundles, controllers, &config, &Workers::new(NonZero::new(1))?);
    let omissions = &repository.omissions;
    for json in [report::json(&lint, omissions), report::sarif(&lint, omissions)] {
        prop_assert!(serde_json::from_str::<serde_json::Value>(&json)?.is_object());
    }
    let text = report::text(&lint, omissions, Severity::Warning);
    prop_assert!(!text.contains(['\0', '\r']), "{text}");
    let commands = report::github(&lint, omissions);
    prop_assert!(!commands.contains(['\0', '\r']), "{commands}");
    for finding in &lint.findings {
        let warning = &finding.warning;
        prop_assert!(!warning.fix.words().is_empty(), "{}", warning.message);
    }
    let is_read = omissions.passed_over().len() == 0;
    Ok(Linted {
        is_understood: is_read && lint.checked() > 0 && lint.passes(Severity::Error),
        has_unchecked: omissions.unchecked().next().is_some(),
    })
}

/// Lints a base with these other files. The overlay counts as accepted only if all of it is followed.
fn lint_overlay(files: &[(&str, &str)]) -> Accepted {
    let base = [("base/kustomization.yaml", "resources: [web.yaml]"), ("base/web.yaml", BASE)];
    let linted = lint(&Folder::with(&[&base, files].concat()))?;
    Ok(linted.is_understood && !linted.has_unchecked)
}

#[test]
fn kustomizations() {
    fuzz(KUSTOMIZATIONS, &["prod/kustomization.yaml"], 20, |text, file| {
        lint_overlay(&[(file, text)])
    });
}

#[test]
fn patches() {
    fuzz(PATCHES, &["HorizontalPodAutoscaler", "Deployment"], 20, |text, kind| {
        let overlay =
            format!("resources: [../base]\npatches: [{{path: p.yaml, target: {{kind: {kind}}}}}]");
        lint_overlay(&[("prod/kustomization.yaml", &overlay), ("prod/p.yaml", text)])
    });
}

#[test]
fn configurations() {
    fuzz(CONFIGURATIONS, &[".dryscale.yaml"], 15, |text, file| lint_overlay(&[(file, text)]));
}

#[test]
fn objects_beside_an_autoscaler() {
    fuzz(DELIVERIES, &["base/other.yaml", "clusters/eu.yaml"], 30, |text, file| {
        Ok(lint(&Folder::with(&[("base/web.yaml", BASE), (file, text)]))?.is_understood)
    });
}

/// Here a text is accepted if its autoscaler is still noticed, and listed as not checked.
#[test]
fn templates() {
    fuzz(TEMPLATES, &["chart/templates/hpa.yaml", "hpa.yaml", "hpa.yaml.j2"], 50, |text, file| {
        let chart = ("chart/Chart.yaml", "{apiVersion: v2, name: shop}");
        let files = [("web.yaml", BASE), (file, text), chart];
        let folder = Folder::with(if file.starts_with("chart") { &files } else { &files[..2] });
        Ok(lint(&folder)?.has_unchecked)
    });
}

#[test]
fn placeholders() {
    fuzz(PLACEHOLDERS, &["scaler.yaml"], 20, |text, file| {
        Ok(lint(&Folder::with(&[(file, text)]))?.is_understood)
    });
}

/// Whatever `init` makes of an object with placeholders must be a scenario that runs.
#[test]
fn starters() {
    fuzz_costly(10, PLACEHOLDERS, &["scaler.yaml"], 20, |text, file| {
        let folder = Folder::with(&[(file, text)]);
        let starter = folder.read().and_then(|(repository, _)| {
            let mut survey = Survey::of_variant(&repository.variants(false)[0], Given::default())?;
            survey.fill_nodes();
            init::starter(&survey, folder.path()).0
        });
        match starter {
            Ok(yaml) => {
                fs::write(folder.path().join("start.yaml"), yaml)?;
                crate::Scenario::load(folder.path().join("start.yaml"))?.run()?;
                Ok(true)
            }
            Err(error) => is_clean(&error).map(|()| false),
        }
    });
}
