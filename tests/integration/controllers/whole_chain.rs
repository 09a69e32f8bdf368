//! `scenarios/whole-chain.yaml`, against times that are worked out from the controllers' rules.

use serde_json::json;

use crate::harness::{run_example, steps, summary, warning_ids};

const MINUTE: u64 = 60;
const STARTUP: u64 = 30;
const BOOT: u64 = 90;
/// `alphabet` answers after a second. The copy's polls and syncs then keep that phase.
const PLACED: u64 = 1;
/// The first sync after traffic doubles at 4m10s.
const DOUBLED: u64 = PLACED + 17 * 15;
/// The fourth failure from 7m10s, after a sync, a poll and a sync. The threshold is 3.
const FALLBACK: u64 = PLACED + 31 * 15;
/// The first read after 16m10s.
const RECOVERED: u64 = PLACED + 65 * 15;
/// The last faked value, one sync before that, leaves the five-minute window.
const SHRUNK: u64 = RECOVERED - 15 + 5 * MINUTE;
/// 8 cores of 8 at the scan after the doubling ask for ceil(2 × 20/80) = 1 node.
const FIRST_ORDER: u64 = 5 * MINUTE;
/// The scan exactly 5m later is still locked. 16 cores of 12 then ask for ceil(3 × 53.3/80) = 2.
const SECOND_ORDER: u64 = FIRST_ORDER + 6 * MINUTE;
const LOST: u64 = 24 * MINUTE + 20;
/// The next resync, and one round of `alphabet`.
const MOVED: u64 = 25 * MINUTE + 1;

#[test]
fn the_fallback_asks_for_pods_that_wait_behind_the_lock() {
    let run = run_example("whole-chain", &[]);
    assert_eq!(steps(&run, "storefront@eu-1.fallback"), [(0, 0), (FALLBACK, 1), (RECOVERED, 0)]);
    assert_eq!(
        steps(&run, "storefront@eu-1.desired"),
        [(0, 0), (PLACED, 4), (DOUBLED, 8), (FALLBACK, 16), (SHRUNK, 8), (LOST, 0)]
    );
    // Three nodes of four cores take 12 of the 16.
    assert_eq!(
        steps(&run, "storefront@eu-1.pending"),
        [(0, 0), (FALLBACK, 4), (SECOND_ORDER + BOOT, 0)]
    );
    assert_eq!(
        steps(&run, "storefront@eu-1.ready"),
        [
            (0, 0),
            (PLACED, 4),
            (DOUBLED + STARTUP, 8),
            (FALLBACK + STARTUP, 12),
            (SECOND_ORDER + BOOT + STARTUP, 16),
            (SHRUNK, 8),
            (LOST, 0)
        ]
    );
    assert_eq!(
        steps(&run, "general@eu-1.nodes"),
        [(0, 0), (PLACED, 2), (FIRST_ORDER + BOOT, 3), (SECOND_ORDER + BOOT, 5), (LOST, 0)]
    );
    // The scan that releases the first lock takes the second.
    assert_eq!(
        steps(&run, "general@eu-1.locked"),
        [(0, 0), (FIRST_ORDER, 1), (SECOND_ORDER + 6 * MINUTE, 0)]
    );
}

#[test]
fn the_summary_says_where_the_time_went_and_gives_the_lock_metrics() {
    let summary = summary(&run_example("whole-chain", &[]));
    let seconds = |whole: u64| json!(whole as f64);
    let slowest = json!({
        "time": seconds(FALLBACK), "workload": "storefront@eu-1", "from": 8, "to": 16, "outcome": "completed",
        "seconds": seconds(SECOND_ORDER + BOOT + STARTUP - FALLBACK),
        "waitingForLock": seconds(SECOND_ORDER - FALLBACK), "waitingForBackOff": 0.0, "waitingForOrder": 0.0, "waitingForNode": seconds(BOOT), "startingUp": seconds(STARTUP),
    });
    assert_eq!(summary["scalings"][1], slowest);
    assert_eq!(summary["scalingTimes"]["storefront"]["up"]["max"], slowest["seconds"]);

    // Two locks, each of which stops five scans and is released by the sixth.
    let lock = &summary["scaleLocks"]["general@eu-1"];
    let histogram = &lock["escalator_node_group_scale_lock_duration"];
    assert_eq!(lock["escalator_node_group_scale_lock_check_was_locked"], 2 * 5 * 2);
    assert_eq!((&histogram["count"], &histogram["sum"]), (&json!(2), &json!(720.0)));
    assert_eq!(
        histogram["buckets"].as_array().unwrap()[4..6],
        [json!({"le": 300.0, "count": 0}), json!({"le": 360.0, "count": 2})]
    );
    assert_eq!(histogram["buckets"][28]["le"], 1740.0);
}

#[test]
fn the_workload_moves_at_the_next_resync_and_starts_cold() {
    let run = run_example("whole-chain", &[]);
    assert_eq!(steps(&run, "europe@eu-1.placed"), [(0, 0), (PLACED, 1), (MOVED, 0)]);
    assert_eq!(steps(&run, "europe@eu-2.placed"), [(0, 0), (MOVED, 1)]);
    // It starts at `replicas`, and its new HPA first syncs 15 s later.
    assert_eq!(
        steps(&run, "storefront@eu-2.ready"),
        [(0, 0), (MOVED + STARTUP, 4), (MOVED + 15 + STARTUP, 8)]
    );
    assert_eq!(steps(&run, "storefront@us-1.desired"), [(0, 0)]);
    assert_eq!(warning_ids(&run), ["lost-cluster-unnoticed", "lock-holds-pods"]);
}

#[test]
fn with_the_default_resync_it_never_moves() {
    let run = run_example("whole-chain-default-resync", &[]);
    assert_eq!(steps(&run, "europe@eu-1.placed"), [(0, 0), (PLACED, 1)]);
    assert_eq!(steps(&run, "storefront.ready").last(), Some(&(LOST, 0)));
    assert!(
        run.warnings()[0]
            .message()
            .contains("`eu-1` was lost at 24m20s, and `europe` never noticed")
    );
}
