//! Tests of the whole simulator: random worlds with every part in them, and a checker that knows
//! only what was asked for and what a run shows. `docs/architecture.md` has the command for a long run.

mod app;
mod dice;
mod faults;
mod laws;
mod twins;
mod world;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::analysis::Record;
use crate::input::Documents;
use dice::Dice;
use world::World;

fn worlds() -> impl Strategy<Value = World> {
    vec(any::<u16>(), Dice::ROLLS).prop_map(|rolls| World::roll(&mut Dice::new(rolls)))
}

proptest! {
    #![proptest_config(Config {
        cases: 200,
        max_shrink_iters: 4_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn every_world_keeps_the_laws_however_it_is_run(world in worlds()) {
        let documents = Documents::from_yaml(&world.scenario.to_string())?;
        let (plan, warnings) = documents.compile()?;
        let record = Record::of(plan, warnings)?;
        laws::check(&world, &record)?;
        twins::check(&world, documents, record)?;
    }
}

/// A law about the lock says nothing of worlds in which it is never taken.
#[test]
fn the_worlds_reach_the_states_that_the_laws_are_about() {
    let mut unreached = vec![
        "general.locked",
        "general@eu.locked",
        "general.tainted",
        "web.pending",
        "web.fallback",
        "web.drops",
        "web.inFlight",
        "db@us.ready",
    ];
    let mut runner = TestRunner::deterministic();
    for _ in 0..100 {
        let world = worlds().new_tree(&mut runner).unwrap().current();
        let run = crate::Scenario::from_yaml(&world.scenario.to_string()).unwrap().run().unwrap();
        unreached.retain(|name| run.series(name).is_none_or(|series| series.extremes().1 == 0.0));
    }
    assert!(unreached.is_empty(), "{unreached:?}");
}
