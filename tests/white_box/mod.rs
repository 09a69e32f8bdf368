//! Tests of the whole simulator on random worlds and on mutated input. They need more than the
//! public API, so `src/lib.rs` compiles them among its unit tests.

mod equivalence;
mod fix_cases;
mod fixes;
mod found;
mod fuzz;
mod internals;
mod invariants;
mod nodes;
mod skipping;

#[path = "../worlds/mod.rs"]
mod worlds;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use internals::Recorded;
use worlds::choices::drawn;
use worlds::{World, config};

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn every_world_keeps_the_invariants_however_it_is_run(
        (world, with_stranger) in drawn(|choices| World::draw(choices).and_with_stranger(choices)),
    ) {
        let run = Recorded::of(&world.scenario())?;
        invariants::check(&world, &run)?;
        nodes::check(&world, run.plan())?;
        equivalence::check(&world, &with_stranger, run)?;
    }
}

/// An invariant of the lock says nothing of worlds in which it is never taken.
#[test]
fn the_worlds_reach_the_states_that_the_invariants_are_about() {
    let mut unreached = vec![
        "general.locked",
        "general@eu.locked",
        "general.tainted",
        "general.spot",
        "spare.nodes",
        "web.pending",
        "web.fallback",
        "web.drops",
        "web.inFlight",
        "web.rolling",
        "web.terminating",
        "web.retries",
        "web.kills",
        "db@us.ready",
    ];
    let mut runner = TestRunner::deterministic();
    for _ in 0..300 {
        let world = drawn(World::draw).new_tree(&mut runner).unwrap().current();
        let run = crate::Scenario::from_yaml(&world.scenario()).unwrap().run().unwrap();
        let stays_zero = |series: &crate::Series| series.changes().all(|(_, value)| value <= 0.0);
        unreached.retain(|name| run.series(name).is_none_or(stays_zero));
        if unreached.is_empty() {
            break;
        }
    }
    assert!(unreached.is_empty(), "{unreached:?}");
}
