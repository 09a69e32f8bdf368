//! What holds for any autoscaler, node group and rule under any schedule of faults.
//!
//! The oracles follow the real controllers' rules, and share no code with the engine. The cases are
//! the same on every run; `PROPTEST_CASES` asks for more, and `PROPTEST_RNG_SEED` for others.

#[path = "../common/mod.rs"]
mod common;

mod bounds;
mod chain;
mod determinism;
mod fallback;
mod generators;
mod hpa;
mod nodes;
mod placement;
mod scenario;
mod serving;
mod timing;

use std::time::Duration;

use dryscale::{Run, Series};
use proptest::test_runner::{Config, RngSeed};

/// `proptest!` lays the environment's settings over these.
fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// A series of counts, read at whole seconds.
#[derive(Clone, Copy)]
struct Counts<'a>(&'a Series);

impl<'a> Counts<'a> {
    #[track_caller]
    fn of(run: &'a Run, name: &str) -> Self {
        Self(run.series(name).unwrap_or_else(|| panic!("there is no series {name}")))
    }

    /// After all that happened at that instant.
    fn at(self, time: u32) -> u32 {
        self.0.at(Duration::from_secs(time.into())) as u32
    }

    fn just_before(self, time: u32) -> u32 {
        self.0.at(Duration::from_secs(time.into()) - Duration::from_millis(1)) as u32
    }

    /// The time and the new count, for t=0 and then each change.
    fn changes(self) -> impl Iterator<Item = (u32, u32)> {
        self.0.changes().map(|(time, count)| (time.as_secs() as u32, count as u32))
    }
}
