//! A result depends on the seed and on what bears on it, and on nothing else.

use proptest::prelude::*;
use proptest::test_runner::{Config, TestRunner};

use super::one_app;
use crate::harness::written;
use crate::worlds::autoscaler::Scaler;
use crate::worlds::choices::drawn;
use crate::worlds::{World, config};

proptest! {
    #![proptest_config(config(128))]

    #[test]
    fn a_run_repeats(world in drawn(World::draw)) {
        let (first, second) = (world.run(), world.run());
        prop_assert_eq!(Vec::from_iter(first.all_series()), Vec::from_iter(second.all_series()));
    }

    /// A stranger listed first shifts the place of every manifest and fault, and seeded faults
    /// must still fall as they did.
    #[test]
    fn an_unrelated_workload_and_its_faults_change_nothing(
        (world, with_stranger) in drawn(|choices| {
            let scaler = choices.pick(&[Scaler::Hpa, Scaler::Object, Scaler::Object]);
            one_app::punctual(scaler, choices).and_with_stranger(choices)
        }),
    ) {
        let (alone, together) = (world.run(), with_stranger.run());
        for (name, series) in alone.all_series() {
            prop_assert_eq!(Some(series), together.series(&name), "{}", name);
        }
    }
}

/// Plots are slow to draw, so this neither shrinks a failure nor heeds `PROPTEST_CASES`.
#[test]
fn a_run_writes_the_same_bytes_each_time() {
    let mut runner = TestRunner::new(Config { max_shrink_iters: 0, ..config(2) });
    let outcome = runner.run(&drawn(World::draw), |world| {
        let (first, second) = (written(&world.run()).files(""), written(&world.run()).files(""));
        prop_assert!(first.contains_key("decisions.jsonl"));
        prop_assert!(first.keys().eq(second.keys()));
        for (name, bytes) in &first {
            prop_assert!(*bytes == second[name], "{name} differs");
        }
        Ok(())
    });
    outcome.unwrap();
}
