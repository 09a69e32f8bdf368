//! For how long a rollout counts as under way.

use crate::harness::{run, steps};

#[test]
fn a_stateful_set_rolls_until_its_last_pod_is_available() {
    let scenario = "
duration: 5m
workloads: {db: {kind: StatefulSet, replicas: 3, startup: 20s}}
changes: [{at: 1m, workload: db, rollout: true}]
";
    // The three pods are replaced one after another.
    assert_eq!(steps(&run(scenario, &[]), "db.rolling"), [(0, 0), (60, 1), (120, 0)]);
}
