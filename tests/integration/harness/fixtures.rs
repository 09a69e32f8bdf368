//! Small manifests that come without a scenario.

use std::fs;

use tempfile::TempDir;

pub(crate) const PROMETHEUS: &str =
    "{type: prometheus, metadata: {serverAddress: prom, query: up, threshold: '100'}}";

pub(crate) const ESCALATOR: &str = "
node_groups:
  - {name: general, label_key: pool, label_value: general, cloud_provider_group_name: general,
     min_nodes: 2, max_nodes: 22, taint_lower_capacity_threshold_percent: 10,
     taint_upper_capacity_threshold_percent: 40, scale_up_threshold_percent: 75,
     slow_node_removal_rate: 1, fast_node_removal_rate: 2, scale_up_cool_down_period: 2m,
     soft_delete_grace_period: 1m, hard_delete_grace_period: 10m}
";

pub(crate) const RULE: &str = "
apiVersion: core.hybridapp.io/v1alpha1
kind: PlacementRule
metadata: {name: europe}
spec:
  replicas: 1
  deployerType: kubernetes
  targetLabels:
    matchExpressions:
      - {key: region, operator: In, values: [uk, eu]}
      - {key: region, operator: NotIn, values: [uk]}
      - {key: tier, operator: Exists}
  advisors: [{name: cost}]
";

/// From 1 to 10 replicas unless `spec` has a minimum, so the peak is 8.
pub(crate) fn scaled_object(name: &str, triggers: &str, spec: &str) -> String {
    let minimum = if spec.contains("minReplicaCount") { "" } else { "minReplicaCount: 1, " };
    format!(
        "---\napiVersion: keda.sh/v1alpha1\nkind: ScaledObject\nmetadata: {{name: {name}}}\n\
         spec: {{scaleTargetRef: {{name: {name}}}, {minimum}maxReplicaCount: 10, triggers: [{triggers}], {spec}}}\n"
    )
}

/// A folder with `k8s/0.yaml`, `k8s/1.yaml` and so on.
pub(crate) fn folder_with(files: &[&str]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("k8s")).unwrap();
    for (index, content) in files.iter().enumerate() {
        fs::write(folder.path().join(format!("k8s/{index}.yaml")), content).unwrap();
    }
    folder
}
