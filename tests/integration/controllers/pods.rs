//! Pods that roll out, stop and fail, and the public reports of what autoscalers then do.

use crate::harness::fixtures::hpa_in;
use crate::harness::{
    assert_refused, assert_scores, edited, run, run_file, steps, value_at, warning_ids,
};

const FOUR_PODS: &str = "
duration: 10m
workloads: {web: {replicas: 4, startup: 1m}}
changes: [{at: 1m, workload: web, rollout: true}]
";

/// A scenario in which an HPA with this `spec` scales `web` on a signal.
fn autoscaled(spec: &str, load: f64, rest: &str) -> String {
    let hpa = hpa_in("v2", "name: web", spec);
    format!(
        "duration: 15m\nmanifests: [{hpa}]\nsignals: {{load: {load}}}\nsources: {{prom: {{reads: load, feeds: web}}}}\n{rest}"
    )
}

fn deployment(spec: &str) -> String {
    format!("{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: web}}, spec: {spec}}}")
}

#[test]
fn the_recorded_quirks_of_rollouts_are_warned_of() {
    for (case, id) in [
        ("hpa-cpu-rise-is-hidden", "rollout-hides-load"),
        ("hpa-cpu-falling", "rollout-blocks-scale-down"),
        ("hpa-average-value-ratchet", "rollout-raises-count"),
        ("hpa-average-value-loses-tolerance", "rollout-raises-count"),
        ("hpa-value-min-ready", "rollout-raises-count"),
        ("hpa-value-scales-down", "shrinks-in-overload"),
        ("hpa-value-recreate", "shrinks-in-overload"),
        ("hpa-average-value-stuck", "stuck-release-takes-pods"),
        ("hpa-cpu-stuck", "release-stuck"),
        ("hpa-cpu-pinned-at-peak", "replicas-pinned"),
        ("scale-down-mid-rollout", "scale-down-in-rollout"),
        ("never-ready-equal-sets", "stuck-release-takes-pods"),
        ("statefulset-never-ready", "stateful-set-stuck"),
    ] {
        let run = run_file(format!("tests/recordings/rollouts/{case}/scenario.yaml"), &[]);
        assert!(warning_ids(&run).contains(&id), "{case}: {:?}", warning_ids(&run));
    }
    for case in ["default-strategy", "hpa-cpu-steady", "statefulset-ordered"] {
        let run = run_file(format!("tests/recordings/rollouts/{case}/scenario.yaml"), &[]);
        assert_eq!(warning_ids(&run), [""; 0], "{case}");
    }
}

#[test]
fn only_a_rolling_deployment_starts_pods_before_the_old_ones_have_stopped() {
    let grace = ("workloads.web.gracePeriod", "20s");
    let rolling = run(FOUR_PODS, &[grace]);
    assert_eq!(steps(&rolling, "web.ready"), [(0, 4), (60, 3), (180, 4)]);
    let recreate = deployment("{strategy: {type: Recreate}}");
    let recreated = run(&format!("{FOUR_PODS}manifests: [{recreate}]"), &[grace]);
    assert_eq!(steps(&recreated, "web.ready"), [(0, 4), (60, 0), (140, 4)]);
    assert_eq!(steps(&recreated, "web.terminating"), [(0, 0), (60, 4), (80, 0)]);
    let ordered = run(FOUR_PODS, &[grace, ("workloads.web.kind", "StatefulSet")]);
    assert_eq!(steps(&ordered, "web.ready"), [(0, 4), (60, 3), (380, 4)]);
}

#[test]
fn pods_that_a_scaling_takes_from_the_new_version_start_again_from_nothing() {
    let careful = deployment("{strategy: {rollingUpdate: {maxUnavailable: 0}}}");
    let changes =
        "[{at: 10s, workload: web, rollout: true}, {at: 55s, workload: web, replicas: 4}]";
    let settings = [("workloads.web", "{replicas: 7, startup: 20s}"), ("changes", changes)];
    let run = run(&format!("{FOUR_PODS}manifests: [{careful}]"), &settings);
    assert_eq!(steps(&run, "web.ready"), [(0, 7), (55, 4)]);
    assert_eq!(steps(&run, "web.rolling"), [(0, 0), (10, 1), (75, 0)]);
}

#[test]
fn a_rollout_from_zero_that_pins_a_count_follows_the_strategy() {
    let ready = |manifest: &str| {
        let changes = "[{at: 10s, workload: web, replicas: 0}, {at: 15s, workload: web, rollout: true, startup: 2m, replicas: 4}]";
        let settings = [("changes", changes), ("workloads.web.gracePeriod", "30s")];
        steps(&run(&format!("{FOUR_PODS}manifests: [{manifest}]"), &settings), "web.ready")
    };
    assert_eq!(ready(&deployment("{strategy: {type: Recreate}}")), [(0, 4), (10, 0), (160, 4)]);
    // The pods below the partition are of the old version, which starts sooner.
    let partitioned = deployment(
        "{podManagementPolicy: Parallel, updateStrategy: {rollingUpdate: {partition: 2}}}",
    );
    assert_eq!(
        ready(&edited(&partitioned, "Deployment", "StatefulSet")),
        [(0, 4), (10, 0), (100, 2), (160, 4)]
    );
}

#[test]
fn a_stateful_set_that_would_replace_several_pods_at_a_time_is_warned_of() {
    let warned = |amount: &str, changes: &str| {
        let spec = format!("{{updateStrategy: {{rollingUpdate: {{maxUnavailable: {amount}}}}}}}");
        let manifest = edited(&deployment(&spec), "Deployment", "StatefulSet");
        let run = run(&format!("{FOUR_PODS}manifests: [{manifest}]"), &[("changes", changes)]);
        warning_ids(&run).iter().filter(|id| **id == "not-modelled").count()
    };
    let twice = "[{at: 1m, workload: web, rollout: true}, {at: 7m, workload: web, rollout: true}]";
    assert_eq!(["2", "50%", "1"].map(|amount| warned(amount, twice)), [1, 1, 0]);
    assert_eq!(warned("2", "[]"), 0);
}

#[test]
fn a_strategy_is_never_misread_in_silence() {
    let with = |spec| format!("{FOUR_PODS}manifests: [{}]", deployment(spec));
    for spec in
        ["{strategy: {rollingUpdate: {maxUnavailble: 0}}}", "{strategy: {maxUnavailable: 0}}"]
    {
        assert_eq!(warning_ids(&run(&with(spec), &[])), ["unknown-field"], "{spec}");
    }
    assert_refused(&with("{paused: true}"), &[], &["a paused Deployment does not roll out"]);
    let surge = [("Deployment/web/spec.strategy.rollingUpdate.maxSurge", "100%")];
    assert_eq!(steps(&run(&with("{}"), &surge), "web.pods"), [(0, 4), (60, 7), (120, 4)]);
}

#[test]
fn a_terminating_pod_is_paid_for() {
    let shrink = ("changes", "[{at: 1m, workload: web, replicas: 1}]");
    for (grace, seconds) in [("0s", 780.0), ("100s", 1_080.0)] {
        let run = run(FOUR_PODS, &[shrink, ("workloads.web.gracePeriod", grace)]);
        assert_scores(&run, "web", &[("podHours", seconds / 3_600.0)]);
    }
}

#[test]
fn killed_pods_are_replaced_and_unready_ones_are_not() {
    let with = |fault| run(FOUR_PODS, &[("changes", "[]"), ("faults", fault)]);
    let killed = with("[{workload: web, mode: kill, pods: 30%, at: 2m}]");
    assert_eq!(steps(&killed, "web.ready"), [(0, 4), (120, 2), (180, 4)]);
    let unready = with("[{workload: web, mode: unready, at: 2m, for: 5m}]");
    assert_eq!(steps(&unready, "web.ready"), [(0, 4), (120, 3), (420, 4)]);
    assert_eq!(steps(&unready, "web.pods"), [(0, 4)]);
}

#[test]
fn what_cannot_roll_out_is_refused() {
    for (path, value, words) in [
        ("workloads.web.kind", "ReplicaSet", "only a Deployment or a StatefulSet rolls out"),
        (
            "changes[0]",
            "{at: 1m, workload: web, replicas: 2, neverReady: true}",
            "add `rollout: true`",
        ),
        ("faults", "[{workload: web, mode: rollout}]", "write it under `changes`"),
        ("faults", "[{workload: web, mode: kill, pods: 120%}]", "like `2` or `50%`"),
        ("workloads.web.replicas", "10001", "limit of 10000"),
    ] {
        assert_refused(FOUR_PODS, &[(path, value)], &[words]);
    }
}

/// In kubernetes/kubernetes#90461, a rollout took an idle Deployment from 1 to 4 on Kubernetes 1.14.
/// The HPA now never answers a pod with no sample by scaling against the direction of the others.
#[test]
fn a_rollout_no_longer_scales_up_an_idle_deployment() {
    let metric =
        "{type: Pods, pods: {metric: {name: rps}, target: {type: AverageValue, averageValue: 10}}}";
    let rest =
        "workloads: {web: {startup: 40s}}\nchanges: [{at: 5m, workload: web, rollout: true}]";
    let run = run(&autoscaled(&format!("maxReplicas: 10, metrics: [{metric}]"), 0.0, rest), &[]);
    assert_eq!(steps(&run, "web.pods"), [(0, 1), (300, 2), (340, 1)]);
    assert_eq!(steps(&run, "web.desired"), [(0, 1)]);
}

/// In kubernetes/kubernetes#84095, two of three busy pods are unready, and 666m against 600m adds none.
#[test]
fn unready_pods_keep_a_value_target_from_scaling_up() {
    let rest = "workloads: {web: {replicas: 3}}\nfaults: [{workload: web, mode: unready, pods: 2}]";
    let scaled = |metric: &str, load| {
        run(
            &autoscaled(
                &format!("minReplicas: 3, maxReplicas: 100, metrics: [{metric}]"),
                load,
                rest,
            ),
            &[],
        )
    };
    let value =
        "{type: External, external: {metric: {name: busy}, target: {type: Value, value: 600m}}}";
    let run = scaled(value, 0.666);
    assert_eq!([steps(&run, "web.ready"), steps(&run, "web.desired")], [[(0, 1)], [(0, 3)]]);
    // A `Pods` metric counts the unready pods' samples too.
    let pods = "{type: Pods, pods: {metric: {name: busy}, target: {type: AverageValue, averageValue: 600m}}}";
    assert_eq!(steps(&scaled(pods, 2.0), "web.desired"), [(0, 3), (15, 4)]);
}

/// In kedacore/keda#6719, the HPA removes workers in the middle of their tasks as the queue empties.
#[test]
fn a_scale_down_cuts_off_long_tasks_unless_the_manifest_gives_them_time() {
    let scenario = "
duration: 3h
controllers: {keda: {version: '2.15'}}
manifests:
  - apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {name: web}
    spec:
      scaleTargetRef: {name: web}
      minReplicaCount: 1
      triggers: [{type: rabbitmq, metadata: {queueName: work, mode: QueueLength, value: '1', hostFromEnv: A}}]
signals: {tasks: {steps: {0s: 0, 1m: 1, 1m6s: 0}}}
sources: {broker: {reads: web.unfinished, feeds: web}}
workloads: {web: {startup: 10s, serves: {arrivals: tasks, serviceTime: {min: 10m, max: 50m}}}}
";
    let cut_off = run(scenario, &[]);
    assert!(cut_off.score("web.redelivered") > Some(0.0));
    assert!(warning_ids(&cut_off).contains(&"grace-cuts-work"));
    let patient = deployment("{template: {spec: {terminationGracePeriodSeconds: 3000}}}");
    assert_scores(
        &run(&edited(scenario, "manifests:", &format!("manifests:\n  - {patient}")), &[]),
        "web",
        &[("killed", 0.0), ("unanswered", 0.0)],
    );
}

#[test]
fn a_release_leaves_no_trace_in_a_cluster_that_the_workload_has_yet_to_reach() {
    let scenario = "
duration: 10m
manifests:
  - {apiVersion: core.hybridapp.io/v1alpha1, kind: PlacementRule, metadata: {name: board}, spec: {replicas: 1, advisors: [name: alphabet]}}
clusters: {eu: {}, us: {}}
workloads: {web: {placement: board, replicas: 2, startup: 10s}}
changes:
  - {at: 1m, workload: web, rollout: true, replicas: 3}
  - {at: 2m, workload: web, rollout: true}
  - {at: 3m, object: PlacementRule/board, patch: {spec: {replicas: 2}}}
  - {at: 5m, workload: web, rollout: true}
";
    let run = run(scenario, &[]);
    assert_eq!(
        ["desired", "pods"].map(|it| value_at(&run, &format!("web@us.{it}"), 590)),
        [2.0; 2]
    );
}
