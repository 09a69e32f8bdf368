//! The scale lock, the room on nodes, and the pods that come and go on them.

use proptest::prelude::*;

use super::platform::{self, SCAN_INTERVAL};
use super::{Counts, DURATION, assert_reached, rises};
use crate::worlds::config;
use crate::worlds::platform::ALLOCATABLE;

proptest! {
    #![proptest_config(config(128))]

    /// No node is tainted or deleted either. At exactly one cool-down the lock still holds.
    #[test]
    fn nothing_is_ordered_while_the_lock_is_held(world in platform::unplaced()) {
        let run = world.run();
        let [target, tainted, locked] =
            ["general.target", "general.tainted", "general.locked"].map(|name| Counts::of(&run, name));
        let is_order = |scan: &u32| match scan {
            0 => locked.at(0) == 1,
            _ => target.at(*scan) > target.just_before(*scan),
        };
        for order in (0..DURATION).step_by(SCAN_INTERVAL as usize).filter(is_order) {
            for time in order..=order + world.group().cool_down {
                prop_assert_eq!(locked.at(time), 1, "at {}s", time);
                prop_assert_eq!(target.at(time), target.at(order), "at {}s", time);
                prop_assert!(tainted.at(time) <= tainted.at(order), "at {time}s");
            }
        }
        prop_assert!(target.changes().all(|(time, _)| time.is_multiple_of(SCAN_INTERVAL)));
    }

    /// No series shows a single node, so the unit tests have a property for each one.
    #[test]
    fn scheduled_pods_fit_on_the_nodes_that_there_are(world in platform::placed_or_not()) {
        let run = world.run();
        for suffix in world.places(true) {
            let of = |name: &str, series: &str| Counts::of(&run, &format!("{name}{suffix}.{series}"));
            let nodes = of("general", "nodes");
            let tenants: Vec<_> = world
                .apps
                .iter()
                .map(|tenant| (tenant.requests, of(tenant.name, "pods"), of(tenant.name, "pending")))
                .collect();
            let changes = tenants.iter().flat_map(|(_, pods, pending)| [*pods, *pending]);
            for (time, _) in changes.chain([nodes]).flat_map(Counts::changes) {
                for (resource, allocatable) in ALLOCATABLE.into_iter().enumerate() {
                    let room = allocatable - world.group().overhead[resource];
                    let mut requested = 0;
                    for (requests, pods, pending) in &tenants {
                        let (scheduled, each) = (pods.at(time) - pending.at(time), requests[resource]);
                        prop_assert!(scheduled <= nodes.at(time) * (room / each), "at {time}s");
                        requested += scheduled * each;
                    }
                    prop_assert!(requested <= nodes.at(time) * room, "at {time}s");
                }
            }
        }
    }

    #[test]
    fn no_pod_is_created_or_lost_without_a_cause(world in platform::placed_or_not()) {
        let run = world.run();
        let placements = run.all_series().filter(|(name, _)| name.ends_with(".placed"));
        let decisions = placements.filter_map(|(_, placed)| placed.changes().find(|(_, on)| *on > 0.0));
        let first_decision = decisions.map(|(time, _)| time.as_secs() as u32).min();
        for suffix in world.places(true) {
            let of = |name: &str, series: &str| Counts::of(&run, &format!("{name}{suffix}.{series}"));
            let (target, tainted) = (of("general", "target"), of("general", "tainted"));
            let evicts = |time: u32| {
                target.at(time) < target.just_before(time)
                    || world.group().taint_evicts && tainted.at(time) > tainted.just_before(time)
                    || world.faults.iter().any(|fault| (fault.mode, fault.at) == ("node-loss", time))
            };
            let runs = world.runs(&run, &suffix);
            for tenant in &world.apps {
                let (pods, ready) = (of(tenant.name, "pods"), of(tenant.name, "ready"));
                let (mut goal, scalings) = (None, tenant.scalings());
                for time in 0..DURATION {
                    let set = scalings.get(&time).copied();
                    let earlier = scalings.range(..time).next_back().filter(|_| Some(time) == first_decision);
                    let initial = earlier.map_or(tenant.replicas, |(_, replicas)| *replicas);
                    goal = runs(time).then(|| set.or(goal).unwrap_or(initial));
                    let (goal, pods, ready_now) = (goal.unwrap_or(0), pods.at(time), ready.at(time));
                    // Only a StatefulSet waits for one pod before it creates the next.
                    let waits = tenant.kind == "StatefulSet" && ready_now < pods;
                    prop_assert!(pods == goal || waits && pods < goal, "{pods} of {goal} at {time}s");
                    if time > 0 && ready_now < ready.just_before(time).min(goal) {
                        prop_assert!(evicts(time), "{}{suffix} lost a pod at {time}s", tenant.name);
                    }
                }
            }
        }
    }
}

#[test]
fn the_worlds_reach_locks_evictions_and_moves() {
    assert_reached(platform::placed_or_not(), |world, run| {
        let falls = |name| run.series(name).is_some_and(|it| Counts(it).falls().next().is_some());
        [
            ("pending pods and a lock", rises(run, "general.locked") && rises(run, "web.pending")),
            ("a taint that evicts", world.group().taint_evicts && rises(run, "general.tainted")),
            ("a deleted node", falls("general.target")),
            ("a lost node", world.faults.iter().any(|fault| fault.mode == "node-loss")),
            ("a move", falls("board@eu.placed") || falls("board@us.placed")),
        ]
    });
}
