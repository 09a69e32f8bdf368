//! A result depends on the seed and on what bears on it, and on nothing else.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;

use dryscale::Run;
use proptest::prelude::*;
use proptest::test_runner::{Config, TestRunner};

use crate::{config, generators};

proptest! {
    #![proptest_config(config(128))]

    #[test]
    fn a_run_repeats(scenario in generators::scenario()) {
        let (first, second) = (scenario.run(), scenario.run());
        prop_assert_eq!(Vec::from_iter(first.all_series()), Vec::from_iter(second.all_series()));
    }

    /// A stranger listed first shifts the place of every manifest and fault, and seeded faults
    /// must still fall as they did.
    #[test]
    fn an_unrelated_workload_and_its_faults_change_nothing(
        (mut scenario, stranger) in generators::scenario_and_stranger(),
        place in 0..=1usize,
    ) {
        let alone = scenario.run();
        scenario.apps.insert(place, stranger);
        let together = scenario.run();
        for (name, series) in alone.all_series() {
            prop_assert_eq!(Some(series), together.series(&name), "{}", name);
        }
    }
}

/// Plots are slow to draw, so this neither shrinks a failure nor heeds `PROPTEST_CASES`.
#[test]
fn a_run_writes_the_same_bytes_each_time() {
    let mut runner = TestRunner::new(Config { max_shrink_iters: 0, ..config(2) });
    let outcome = runner.run(&generators::scenario(), |scenario| {
        let (first, second) = (files(&scenario.run()), files(&scenario.run()));
        prop_assert!(first.contains_key(&OsString::from("decisions.jsonl")));
        prop_assert!(first.keys().eq(second.keys()));
        for (name, bytes) in &first {
            prop_assert!(*bytes == second[name], "{} differs", name.display());
        }
        Ok(())
    });
    outcome.unwrap();
}

fn files(run: &Run) -> BTreeMap<OsString, Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    run.write(folder.path()).unwrap();
    let entries = fs::read_dir(folder.path()).unwrap().map(Result::unwrap);
    entries.map(|entry| (entry.file_name(), fs::read(entry.path()).unwrap())).collect()
}
