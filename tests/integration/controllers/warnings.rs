//! The warnings of controllers' quirks: for each, a run that meets it and the numbers that it gives.

use crate::harness::fixtures::scaled_object_scenario;
use crate::harness::{run, warning_ids};

/// Ten replicas, steady, with a sound fallback and no fault.
const WEB: &str = scaled_object_scenario!(
    r#"
      maxReplicaCount: 20
      fallback: {failureThreshold: 3, replicas: 15}
      triggers:
        - {type: prometheus, name: rps, metadata: {serverAddress: a, query: q, threshold: "10"}}"#,
    "
duration: 20m
signals: {load: 100}
sources: {prom: {reads: load, feeds: web}}
workloads: {web: {replicas: 10}}
"
);
const OUTAGE: (&str, &str) = ("faults", "[{source: prom, mode: error, at: 1m}]");
const REPLICAS: &str = "ScaledObject/web/spec.fallback.replicas";
const BEHAVIOR: &str = "ScaledObject/web/spec.advanced.horizontalPodAutoscalerConfig.behavior";
const METRIC_TYPE: (&str, &str) = ("ScaledObject/web/spec.triggers[0].metricType", "Value");
const AT_ZERO: [(&str, &str); 2] = [("signals.load", "0"), ("workloads.web.replicas", "0")];

/// `WEB` with pods that are two thirds busy at its target.
const SERVES: (&str, &str) = ("workloads.web.serves", "{arrivals: load, perPod: 15}");
const ON_BACKLOG: (&str, &str) = ("sources.prom.reads", "web.backlog");

/// Six pods on eight cores, within Escalator's 45% to 80%. Its lock holds for 5m.
const NODES: &str = "
duration: 40m
manifests: [scenarios/manifests/escalator.yaml]
nodeGroups: {general: {nodes: 2, allocatable: {cpu: 4, memory: 16Gi}, boot: 90s}}
workloads: {web: {nodeGroup: general, replicas: 6, requests: {cpu: 1}}}
";
/// 125% at the first scan, which asks for ceil(2 × 45/80) = 2 nodes.
const CROWDED: (&str, &str) = ("workloads.web.replicas", "10");

/// `alphabet` picks eu-1 of the two in Europe, after a second.
const FLEET: &str = "
duration: 20m
manifests: [scenarios/manifests/placement-rule.yaml]
clusters: {eu-1: {labels: {region: eu}}, eu-2: {labels: {region: eu}}, us-1: {}}
workloads: {web: {placement: europe}}
";
const ADVISORS: &str = "PlacementRule/europe/spec.advisors";
const RESYNC: (&str, &str) = ("controllers.placement.resync", "1m");
const LOSS: (&str, &str) = ("faults", "[{cluster: eu-1, mode: lost, at: 70s}]");

#[track_caller]
fn assert_warns(settings: &[(&str, &str)], id: &str, words: &str) {
    assert_warns_in(WEB, settings, id, words);
}

#[track_caller]
fn assert_warns_in(yaml: &str, settings: &[(&str, &str)], id: &str, words: &str) {
    let run = run(yaml, settings);
    let warning = run.warnings().iter().find(|warning| warning.id() == id);
    let warning = warning.unwrap_or_else(|| panic!("no {id} among {:?}", warning_ids(&run)));
    let text = format!("{} {}", warning.message(), warning.fix());
    assert!(text.contains(words), "{text}");
}

#[track_caller]
fn assert_silent(settings: &[(&str, &str)], id: &str) {
    let run = run(WEB, settings);
    assert!(!warning_ids(&run).contains(&id), "{:?}", run.warnings());
}

#[test]
fn a_sound_setup_gets_no_warning_even_in_an_outage() {
    assert_eq!(warning_ids(&run(WEB, &[])), [""; 0]);
    assert_eq!(warning_ids(&run(WEB, &[OUTAGE])), [""; 0]);
}

#[test]
fn a_sound_closed_loop_gets_no_warning_whatever_its_load_does() {
    for load in [
        "{sine: {min: 10, max: 150, period: 14m}}",
        "{base: 80, noise: 30%, poisson: true}",
        "{spikes: {at: 0s, for: 4m, every: 15m, height: 150}}",
        "{base: 40, bursts: {every: 10m, for: 1m, times: 4}}",
    ] {
        let settings = [
            SERVES,
            ("duration", "3h"),
            ("signals.load", load),
            ("sources.prom.reads", "web.utilization"),
            ("ScaledObject/web/spec.triggers[0].metadata.threshold", "0.6"),
            ("ScaledObject/web/spec.minReplicaCount", "1"),
            ("ScaledObject/web/spec.maxReplicaCount", "100"),
            METRIC_TYPE,
            (BEHAVIOR, "{}"),
        ];
        assert_eq!(warning_ids(&run(WEB, &settings)), [""; 0], "{load}");
    }
}

#[test]
fn a_value_target_on_a_total_compounds() {
    let id = "value-target-compounds";
    // 10 × 1.5 is 15, and 15 × 1.5 passes the maximum.
    let settings = [METRIC_TYPE, ("signals.load", "15")];
    assert_warns(&settings, id, "From 15s to 30s, web ran from 10 to its maximum of 20");
    assert_warns(&settings, id, "the present target then asks for 2");
    // So large a total reaches the maximum with either type.
    assert_silent(&[METRIC_TYPE, ("signals.load", "900"), ("workloads.web.replicas", "1")], id);
}

#[test]
fn work_can_wait_at_zero() {
    let id = "work-waits-at-zero";
    let trickle = [SERVES, ON_BACKLOG, AT_ZERO[1], ("signals.load", "0.1")];
    let high = ("ScaledObject/web/spec.triggers[0].metadata.activationThreshold", "59");
    let hidden = [&trickle[..], &[high]].concat();
    assert_warns(&hidden, id, "From 0s to 10m, web stayed at zero with no trigger active");
    assert_warns(&hidden, id, "last read 57. Work waited up to 10 minutes.");

    let timeout = ("workloads.web.serves.timeout", "0s");
    let needs_a_pod = [SERVES, timeout, AT_ZERO[1], ("sources.prom.reads", "web.throughput")];
    assert_warns(&needs_a_pod, id, "Of its work, 120,000 was dropped");

    assert_silent(&trickle, id);
    assert_silent(&[&trickle[..], &[("sources.prom.delay", "5m")]].concat(), id);
    assert_silent(&[SERVES, AT_ZERO[0], AT_ZERO[1]], id);
}

#[test]
fn partitions_hold_the_count_or_leave_a_pod_idle() {
    let kafka = |lag| {
        [
            SERVES,
            ("ScaledObject/web/spec.triggers[0]", "{type: kafka, metadata: {lagThreshold: '10'}}"),
            ("workloads.web.serves.partitions", "5"),
            ("workloads.web.replicas", "5"),
            ("signals.load", lag),
        ]
    };
    assert_warns(
        &kafka("300"),
        "held-at-partitions",
        "held at 5 for 20 minutes in all, first at 15s",
    );
    assert_warns(&kafka("300"), "held-at-partitions", "asked for up to 30");
    assert_warns(&kafka("59"), "idle-past-partitions", "grew to 6 with only 5 partitions");
    assert_warns(&kafka("59"), "idle-past-partitions", "divides in whole numbers");
    assert_eq!(warning_ids(&run(WEB, &kafka("50"))), [""; 0]);
}

#[test]
fn a_backlog_that_one_pod_clears_flaps_around_zero() {
    // A pod wakes at 30s and clears the backlog, is gone after the cooldown at 5m30s, and wakes
    // again at 6m. The tenth such round ends at 55m.
    let settings = [SERVES, ON_BACKLOG, AT_ZERO[1], ("signals.load", "0.1"), ("duration", "1h")];
    let words = "reversed at least 19 times though its load held, and reached 1";
    assert_warns(&settings, "flapping", words);
    let warm = ("ScaledObject/web/spec.minReplicaCount", "1");
    assert_silent(&[&settings[..], &[warm]].concat(), "flapping");
    assert_silent(&[&settings[..], &[("warmup", "50m")]].concat(), "flapping");
}

#[test]
fn a_slow_loop_on_a_backlog_overshoots() {
    let settings = [
        SERVES,
        ON_BACKLOG,
        ("signals.load", "{steps: {0s: 10, 1m: 40}}"),
        ("sources.prom.delay", "30s"),
        ("workloads.web.replicas", "1"),
        ("workloads.web.startup", "[20s, 1m, 70s]"),
        ("ScaledObject/web/spec.minReplicaCount", "1"),
        ("duration", "12m"),
    ];
    assert_warns(&settings, "overshoot", "web reached 20 where the load needed 3");
    let delay = "takes 2 minutes to act: 45 seconds of metric lag, 15 seconds to the next sync, 1 minute of start-up";
    assert_warns(&settings, "overshoot", delay);
    assert_silent(&[&settings[..], &[("sources.prom.reads", "load")]].concat(), "overshoot");
}

#[test]
fn the_tolerance_is_a_trap_only_while_the_pods_fall_behind() {
    let id = "stuck-in-tolerance";
    let above = ("signals.load", "105");
    // The wait grows by 5/105 of a second in each.
    let tight = [SERVES, above, ("workloads.web.serves.perPod", "10")];
    assert_warns(
        &tight,
        id,
        "1.05 times its target, which the HPA tolerates. Work waited up to 57 seconds",
    );
    assert_silent(&[SERVES, above], id);
    // The first 21s leave a backlog of 105, which then stays as it is.
    let steady = ("signals.load", "{steps: {0s: 105, 21s: 100}}");
    assert_silent(&[SERVES, tight[2], ON_BACKLOG, steady], id);
}

#[test]
fn idle_pods_can_hold_a_memory_target() {
    let memory = |base| {
        [
            SERVES,
            ("sources", "{}"),
            ("ScaledObject/web/spec.fallback", "null"),
            ("ScaledObject/web/spec.minReplicaCount", "1"),
            (
                "ScaledObject/web/spec.triggers[0]",
                "{type: memory, metricType: AverageValue, metadata: {value: 100Mi}}",
            ),
            ("signals.load", "1"),
            ("workloads.web.usage.memory", base),
        ]
    };
    let words = "From 15s to 10m15s, web did not shrink, and at 10 it can't: a pod with no work at all uses 0.95";
    assert_warns(&memory("{base: 95Mi, perWork: 1Mi}"), "stuck-on-memory", words);
    assert_silent(&memory("{base: 30Mi, perWork: 700Mi}"), "stuck-on-memory");
}

#[test]
fn an_empty_reply_names_the_key_that_cures_it() {
    assert_warns(
        &[OUTAGE, ("faults[0].mode", "empty")],
        "empty-reads-as-zero",
        "`ignoreNullValues: \"false\"`",
    );
}

#[test]
fn a_fallback_of_zero_lets_an_outage_cool_down() {
    let settings = [OUTAGE, (REPLICAS, "0"), ("ScaledObject/web/spec.cooldownPeriod", "10")];
    assert_warns(&settings, "outage-scales-to-zero", "At 1m, web went from 10 to 0");
}

#[test]
fn a_low_fallback_shrinks_the_fleet_when_the_window_has_passed() {
    // The last good sync is at 45s, and its count holds for five minutes.
    assert_warns(
        &[OUTAGE, (REPLICAS, "4")],
        "fallback-shrinks-fleet",
        "At 5m45s, the fallback cut web from 10 to 4",
    );
}

#[test]
fn a_fallback_shrinks_the_fleet_to_the_floor_of_a_cron_trigger() {
    let cron = (
        "ScaledObject/web/spec.triggers[1]",
        "{type: cron, metadata: {timezone: UTC, start: 0 7 * * *, end: 0 9 * * *, desiredReplicas: 6}}",
    );
    let words = "cut web from 10 to 6 while its real load was unknown. Only `cron` asked for more";
    assert_warns(&[OUTAGE, cron, (REPLICAS, "4")], "fallback-shrinks-fleet", words);
    assert_silent(&[OUTAGE, cron], "fallback-shrinks-fleet");
}

#[test]
fn an_old_keda_adds_up_the_fallbacks_under_a_formula() {
    let settings = [
        OUTAGE,
        (REPLICAS, "10"),
        ("controllers.keda.version", "2.12"),
        ("ScaledObject/web/spec.advanced.scalingModifiers", "{formula: 'max(rps, b)', target: 10}"),
        (
            "ScaledObject/web/spec.triggers[1]",
            "{type: prometheus, name: b, metadata: {serverAddress: a, query: q, threshold: 10}}",
        ),
    ];
    let id = "fallback-misses-count";
    assert_warns(
        &settings,
        id,
        "asked for 10 and got 20: in fallback, KEDA 2.12 skips the formula",
    );
    assert_warns(&settings, id, "so the count flaps between the two");
    // The way back from 20 to 10 takes away only what the sum had added.
    assert_silent(&settings, "fallback-shrinks-fleet");
}

#[test]
fn an_idle_count_above_zero_fights_the_hpa() {
    let idle = |count| {
        [
            ("ScaledObject/web/spec.minReplicaCount", "2"),
            ("ScaledObject/web/spec.idleReplicaCount", count),
        ]
    };
    assert_warns(&idle("1"), "idle-count-above-zero", "sets the count to 1 and each sync");
    assert_silent(&idle("0"), "idle-count-above-zero");
}

#[test]
fn each_cause_of_a_fallback_that_does_not_start_is_named() {
    let id = "fallback-did-not-start";
    assert_warns(&[OUTAGE, ("faults[0].for", "20s")], id, "the most counted was 3, at 1m15s");
    assert_warns(
        &[OUTAGE, AT_ZERO[0], AT_ZERO[1], ("controllers.keda.version", "2.18")],
        id,
        "at zero replicas it makes none",
    );
    assert_warns(&[OUTAGE, AT_ZERO[0], AT_ZERO[1], METRIC_TYPE], id, "without a ready pod");
    let external = [
        OUTAGE,
        ("ScaledObject/web/spec.triggers[0].type", "external"),
        ("sources.prom.target", "10"),
    ];
    assert_warns(&external, id, "lists no metric");
}

#[test]
fn a_fallback_that_keda_skips_in_silence_is_pointed_out() {
    let formula =
        ("ScaledObject/web/spec.advanced.scalingModifiers", "{formula: rps, target: 10.5}");
    assert_warns(&[formula], "fallback-disabled", "is `10.5`");
    assert_warns(
        &[METRIC_TYPE, ("controllers.keda.version", "2.17")],
        "fallback-disabled",
        "Value target",
    );
}

#[test]
fn an_old_keda_skips_the_threshold() {
    assert_warns(
        &[OUTAGE, ("controllers.keda.version", "2.16")],
        "fallback-skips-threshold",
        "At 1m, a failed poll set web from 10 to 15",
    );
}

#[test]
fn the_tolerance_and_the_bounds_spoil_a_fallback() {
    assert_warns(&[OUTAGE, (REPLICAS, "11")], "fallback-misses-count", "asked for 11 and got 10");
    assert_warns(&[OUTAGE, (REPLICAS, "30")], "fallback-misses-count", "asked for 30 and got 20");
}

#[test]
fn a_cached_fallback_flaps() {
    assert_warns(
        &[OUTAGE, ("ScaledObject/web/spec.triggers[0].useCachedMetrics", "true")],
        "fallback-flaps",
        "At 1m30s",
    );
}

#[test]
fn an_outage_without_a_fallback_is_pointed_out() {
    assert_warns(
        &[OUTAGE, ("ScaledObject/web/spec.fallback", "null")],
        "no-fallback",
        "At 1m, `rps` failed with web at 10 replicas",
    );
}

#[test]
fn the_first_poll_needs_no_cooldown() {
    assert_warns(&[AT_ZERO[0]], "zero-at-first-poll", "from 10 to 0");
}

#[test]
fn the_time_at_the_ceiling_is_added_up() {
    assert_warns(
        &[("signals.load", "350")],
        "at-ceiling",
        "maximum of 20 for 20 minutes in all, first at 15s, and wanted up to 35",
    );
}

#[test]
fn a_failing_metric_blocks_the_scale_down() {
    let cron = (
        "ScaledObject/web/spec.triggers[1]",
        "{type: cron, metadata: {timezone: UTC, start: 0 1 * * *, end: 0 2 * * *, desiredReplicas: 1}}",
    );
    assert_warns(
        &[OUTAGE, cron, ("ScaledObject/web/spec.fallback", "null")],
        "scale-down-blocked",
        "By 6m, web had stayed at 10 for 5 minutes",
    );
}

#[test]
fn a_value_target_shrinks_a_fleet_that_is_still_starting() {
    let load = ("signals.load", "{steps: {0s: 20, 20s: 12}}");
    let settings = [
        METRIC_TYPE,
        load,
        ("workloads.web.startup", "5m"),
        (BEHAVIOR, "{scaleDown: {stabilizationWindowSeconds: 0}}"),
    ];
    assert_warns(
        &settings,
        "shrinks-in-overload",
        "At 30s, web shrank from 20 to 12 with its metric at 1.2 times",
    );
}

#[test]
fn a_long_scale_down_period_forgets_scale_ups() {
    let behavior = "{scaleDown: {stabilizationWindowSeconds: 0, policies: [{type: Pods, value: 1, periodSeconds: 600}]}}";
    let load = ("signals.load", "{steps: {0s: 130, 1m: 160, 2m: 20}}");
    assert_warns(
        &[(BEHAVIOR, behavior), load],
        "policy-forgets-events",
        "At 2m, a policy of web with a period of 10 minutes",
    );
}

#[test]
fn an_old_keda_asks_gnocchi_for_the_future() {
    let trigger = (
        "ScaledObject/web/spec.triggers[0]",
        "{type: openstack-metric, metadata: {metricsURL: u, metricID: i, aggregationMethod: mean, granularity: 300, threshold: 10}}",
    );
    let settings =
        [trigger, ("sources.prom.kind", "gnocchi"), ("controllers.keda.version", "2.19")];
    assert_eq!(warning_ids(&run(WEB, &settings[..2])), [""; 0]);
    assert_warns(&settings, "gnocchi-window-ahead", "from 240 seconds in the future");
}

#[test]
fn sound_nodes_and_a_sound_rule_get_no_warning() {
    let spare_lost = ("faults", "[{cluster: eu-2, mode: lost, at: 70s, for: 5m}]");
    let grow_and_empty = (
        "changes",
        "[{at: 10s, workload: web, replicas: 10}, {at: 20m, workload: web, replicas: 0}]",
    );
    for (yaml, settings) in
        [(NODES, &[][..]), (NODES, &[grow_and_empty]), (FLEET, &[]), (FLEET, &[spare_lost, RESYNC])]
    {
        assert_eq!(warning_ids(&run(yaml, settings)), [""; 0], "{settings:?}");
    }
}

#[test]
fn nodes_on_their_way_are_ordered_again() {
    let slow = [CROWDED, ("nodeGroups.general.boot", "7m")];
    assert_warns_in(NODES, &slow, "orders-twice", "At 6m, `general` ordered 2 nodes with 2 still");
    // 150% of the node that is left asks for ceil(70/80) = 1.
    let loss = [("faults", "[{nodeGroup: general, mode: node-loss, at: 50s}]")];
    let words = "At 1m, `general` ordered 1 node while the cloud was replacing 1";
    assert_warns_in(NODES, &loss, "orders-twice", words);
}

#[test]
fn the_lock_keeps_a_second_burst_waiting() {
    let burst = [CROWDED, ("changes", "[{at: 150s, workload: web, replicas: 17}]")];
    assert_warns_in(NODES, &burst, "lock-holds-pods", "At 3m, pods were pending");
}

#[test]
fn a_pod_that_fits_nowhere_is_pointed_out() {
    // Each node has 1.9 cores left, and 6.2 of 8 are requested.
    let gaps = [
        ("workloads.web.replicas", "2"),
        ("workloads.web.requests.cpu", "2100m"),
        ("workloads.worker", "{nodeGroup: general, requests: {cpu: 2}}"),
    ];
    assert_warns_in(
        NODES,
        &gaps,
        "pending-ignored",
        "77.5%, within the threshold of 80%. set `scale_on_starve",
    );
    assert_warns_in(
        NODES,
        &[("workloads.web.requests.cpu", "5")],
        "pending-ignored",
        "not even an empty node",
    );
}

#[test]
fn escalator_gives_up_below_its_minimum() {
    assert_warns_in(
        NODES,
        &[("Escalator/general/min_nodes", "3")],
        "below-min-nodes",
        "had 2 nodes",
    );
}

#[test]
fn only_the_cloud_s_maximum_caps_an_order() {
    let settings =
        [CROWDED, ("Escalator/general/max_nodes", "3"), ("nodeGroups.general.cloudMax", "9")];
    assert_warns_in(
        NODES,
        &settings[..2],
        "node-ceiling",
        "wanted 2 more nodes, and the cloud's maximum of 3 allowed 1",
    );
    assert_warns_in(NODES, &settings, "node-ceiling", "grew to 4 nodes, past its `max_nodes` of 3");
}

#[test]
fn the_hard_grace_period_kills_pods() {
    // 25% taints the older node at once, and one of the two pods is on it.
    let settings = [("workloads.web.replicas", "2")];
    assert_warns_in(
        NODES,
        &settings,
        "busy-node-deleted",
        "At 30m, `hard_delete_grace_period` ran out in `general`, and 1 pod died",
    );
}

#[test]
fn a_taint_flaps_when_no_count_is_between_the_thresholds() {
    // 3.5 cores are 44% of two nodes, and 88% of one.
    let settings = [("workloads.web.replicas", "7"), ("workloads.web.requests.cpu", "500m")];
    assert_warns_in(NODES, &settings, "taint-flaps", "At 1m, `general` untainted");
}

#[test]
fn an_old_node_stays_when_its_successor_leaves_the_requests_high() {
    // The order at 10m holds the lock until 16m, and six pods are 50% of three nodes.
    let settings =
        [("Escalator/general/min_nodes", "2"), ("Escalator/general/max_node_age", "10m")];
    assert_warns_in(NODES, &settings, "node-not-rotated", "At 16m");
}

#[test]
fn dry_mode_is_pointed_out() {
    assert_warns_in(
        NODES,
        &[("Escalator/general/dry_mode", "true")],
        "dry-mode",
        "changes no node",
    );
}

#[test]
fn a_workload_that_misses_its_nodes_or_clusters_is_pointed_out() {
    assert_warns_in(NODES, &[("workloads.web.nodeGroup", "null")], "not-wired", "`pool: general`");
    assert_warns_in(NODES, &[("workloads.web.requests", "null")], "missing-request", "any number");
    assert_warns_in(
        FLEET,
        &[("workloads.web.placement", "null")],
        "not-wired",
        "No workload is placed",
    );
}

#[test]
fn a_lost_cluster_is_noticed_late_or_never() {
    let id = "lost-cluster-unnoticed";
    assert_warns_in(FLEET, &[LOSS], id, "lost at 1m10s, and `europe` never noticed");
    assert_warns_in(FLEET, &[LOSS, RESYNC], id, "noticed only at 2m");
    assert_warns_in(FLEET, &[LOSS, ("faults[0].for", "1m")], id, "when it came back at 2m10s");
}

#[test]
fn each_cause_of_a_stalled_rule_is_named() {
    let id = "placement-stalled";
    assert_warns_in(FLEET, &[("faults", "[{advisor: alphabet, mode: silent}]")], id, "From 1s");
    assert_warns_in(FLEET, &[(ADVISORS, "[{name: Alphabet}]")], id, "which nothing serves");
    assert_warns_in(FLEET, &[("PlacementRule/europe/spec.replicas", "0")], id, "writes nothing");
    let elsewhere = [(ADVISORS, "[{name: cost}]"), ("advisors.cost.recommends", "{us-1: 100}")];
    assert_warns_in(FLEET, &elsewhere, id, "`cost` recommends none");
}

#[test]
fn a_rule_can_run_out_of_candidates() {
    let both = [LOSS, ("faults[0].cluster", "[eu-1, eu-2]"), RESYNC];
    assert_warns_in(
        FLEET,
        &both,
        "no-candidates",
        "At 2m, `europe` had no candidates, and its old",
    );
    let invalid =
        ("PlacementRule/europe/spec.targetLabels.matchExpressions", "[{key: a, operator: In}]");
    assert_warns_in(FLEET, &[invalid], "no-candidates", "is invalid");
}

#[test]
fn each_kind_of_ignored_advice_is_named() {
    let low_score = ("advisors.cost.recommends", "{eu-2: 99}");
    for (advisor, words) in [
        ("name: veto, type: Predicate", "write `predicate`"),
        ("name: cost", "The score of 99 for `eu-2`"),
        ("name: veto, rules: {resources: [{name: eu-1}]}", "a mere preference"),
        (
            "name: veto, type: predicate, rules: {resources: [{name: eu-1, namespace: a}]}",
            "not vetoed",
        ),
    ] {
        let advisors = format!("[{{{advisor}}}]");
        assert_warns_in(FLEET, &[low_score, (ADVISORS, &advisors)], "advice-ignored", words);
    }
}

#[test]
fn alphabet_moves_a_workload_back() {
    // The resync at 4m sees eu-1 again.
    let settings = [LOSS, ("faults[0].for", "2m"), RESYNC];
    assert_warns_in(
        FLEET,
        &settings,
        "weights-skipped",
        "At 4m1s, `europe` left the healthy `eu-2`",
    );
}
