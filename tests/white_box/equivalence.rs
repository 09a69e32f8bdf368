//! Other ways to run a world, none of which may change a result by a bit.

use proptest::prelude::*;
use proptest::test_runner::TestCaseResult;

use super::internals::{Recorded, Results};
use super::worlds::World;

const STRANGER: &str = "with a stranger";

pub(super) fn check(world: &World, with_stranger: &World, mut run: Recorded) -> TestCaseResult {
    check_shortcuts(&mut run, world.seed % 5 < 2)?;

    // Reading a scenario takes longer than running it, so the worlds take turns at these.
    let (scenario, how) = match (world.seed % 12, &world.apps[0].autoscaler) {
        (0, _) => (run.export(), "written and read"),
        (1, Some(autoscaler)) => {
            // Setting a field of a manifest to what it is counts as a change.
            let (name, (kind, max)) = (world.apps[0].name, autoscaler.scaler.words());
            run.set(&format!("{kind}/{name}/spec.{max}"), &autoscaler.max.to_string())?;
            (run.export(), "with its manifests written anew")
        }
        (2 | 3, _) => (with_stranger.scenario(), STRANGER),
        _ => return Ok(()),
    };
    let mut recorded = run.results();
    recorded.scores.retain(|name, _| how != STRANGER || name != "cost");
    recurs_in(&recorded, &Results::of(&scenario)?, how)
}

/// A recorded run takes every step, scrape and phase the plain way, and an unrecorded one does not.
pub(super) fn check_shortcuts(run: &mut Recorded, with_tables: bool) -> TestCaseResult {
    if with_tables {
        run.install_signal_tables();
    }
    let how = if with_tables { "with tables of signals" } else { "unrecorded" };
    recurs_in(&run.results(), &run.run_unrecorded()?, how)
}

/// Checks that `other` holds all of `original`. It may have more.
fn recurs_in(original: &Results, other: &Results, how: &str) -> TestCaseResult {
    for (name, series) in &original.counts {
        prop_assert_eq!(Some(series), other.counts.get(name), "{}, {}", name, how);
    }
    for (name, score) in &original.scores {
        prop_assert_eq!(Some(score), other.scores.get(name), "{}, {}", name, how);
    }
    let is_original = |name: &str| original.verdicts.iter().any(|it| it.name() == name);
    let [expected, found] = [original, other].map(|results| {
        let verdicts = results.verdicts.iter().filter(|it| is_original(it.name()));
        Vec::from_iter(verdicts.map(|it| (it.passed(), it.message())))
    });
    prop_assert_eq!(expected, found, "{}", how);
    Ok(())
}
