//! The limits on what the Cluster Autoscaler and Karpenter read.

use serde_json::{Value, json};

use super::numbered;
use crate::harness::Project;

/// A scenario in which a few pods need nodes.
fn cluster(mut scenario: Value) -> Project {
    scenario["duration"] = "1m".into();
    scenario["workloads"]["web"] =
        json!({"nodeGroup": "all", "replicas": 3, "requests": {"cpu": 1}});
    scenario["expect"] = json!([{"eventually": "web.ready >= 3"}]);
    Project::with_scenario(&scenario.to_string())
}

fn under_karpenter(types: u32, requirements: usize, budgets: usize) -> Project {
    let size = json!({"allocatable": {"cpu": 4, "memory": "8Gi"}, "pricePerHour": 1});
    let requirement = json!({"key": "zone", "operator": "NotIn", "values": ["a"]});
    let budget = json!({"nodes": "0", "schedule": "0 0 29 2 *", "duration": "1h"});
    let spec = json!({
        "template": {"spec": {"requirements": vec![requirement; requirements]}},
        "disruption": {"consolidateAfter": "0s", "budgets": vec![budget; budgets]},
    });
    cluster(json!({
        "controllers": {"karpenter": {}},
        "instanceTypes": Value::from_iter((0..types).map(|index| (format!("t{index}"), size.clone()))),
        "manifests": [{"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "all"}, "spec": spec}],
    }))
}

#[test]
fn instance_types_and_the_lists_of_a_node_pool() {
    under_karpenter(1_001, 1, 1).refuses("run", "1 to 1000 types");
    under_karpenter(1, 101, 1).refuses("run", "limit of 100 entries");
    under_karpenter(1, 1, 101).refuses("run", "limit of 100 entries");
    under_karpenter(1_000, 1, 1).accepts("test");
    under_karpenter(1, 100, 100).accepts("test");
}

#[test]
fn patterns_of_the_priority_expander() {
    let with = |count, pattern: &str| {
        let patterns = numbered(count, |_| format!("'{pattern}',"));
        cluster(json!({
            "controllers": {"clusterAutoscaler": {"expander": "priority"}},
            "nodeGroups": {"all": {"cloudMin": 1, "cloudMax": 3, "allocatable": {"cpu": 4, "memory": "8Gi"}}},
            "manifests": [{
                "apiVersion": "v1", "kind": "ConfigMap", "data": {"priorities": format!("10: [{patterns}]")},
                "metadata": {"name": "cluster-autoscaler-priority-expander"},
            }],
        }))
    };
    with(1_001, "a").refuses("run", "limit of 1000 patterns");
    with(1_000, "(a{300}){300}").refuses("run", "limit of 128 KiB");
    with(1_000, "a").accepts("test");
    with(1, r"[\w.-]{1,253}").accepts("test");
}
