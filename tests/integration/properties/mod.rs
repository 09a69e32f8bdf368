//! Properties of any autoscaler, node group and rule under any schedule of faults.
//!
//! The oracles follow the real controllers' rules, and share no code with the engine. Each narrows
//! the worlds of `tests/worlds/` to those that it can foresee. The cases are the same on every run;
//! `PROPTEST_CASES` asks for more, and `PROPTEST_RNG_SEED` for others.

mod bounds;
mod determinism;
mod drilling;
mod fallback;
mod hpa;
mod nodes;
mod one_app;
mod placement;
mod platform;
mod rollouts;
mod serving;
mod timing;
mod tuning;

use std::collections::BTreeMap;
use std::time::Duration;

use dryscale::{Run, Series};
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use serde_json::Value;

use crate::harness;
use crate::worlds::World;
use crate::worlds::app::{App, Change};
use crate::worlds::faults::Fault;

/// The length of an oracle's run.
const DURATION: u32 = 1_200;

impl World {
    #[track_caller]
    fn run(&self) -> Run {
        harness::run(&self.scenario(), &[])
    }
}

impl App {
    /// The counts that an operator sets, by time.
    fn scalings(&self) -> BTreeMap<u32, u32> {
        let scaling = |&(time, change)| match change {
            Change::Replicas(count) => Some((time, count)),
            _ => None,
        };
        self.changes.iter().filter_map(scaling).collect()
    }

    /// Makes these scalings its only changes.
    fn set_scalings(&mut self, scalings: BTreeMap<u32, u32>) {
        let changes = scalings.into_iter().map(|(time, count)| (time, Change::Replicas(count)));
        self.changes = changes.collect();
    }
}

impl Fault {
    fn is_on(&self, time: u32) -> bool {
        assert!(self.mtbf.or(self.share).is_none(), "an oracle can't foresee the seed's faults");
        let age = time.checked_sub(self.at).map(|age| self.every.map_or(age, |every| age % every));
        age.is_some_and(|age| self.length.is_none_or(|length| age < length))
    }
}

/// A series of counts, read at whole seconds.
#[derive(Clone, Copy)]
struct Counts<'a>(&'a Series);

impl<'a> Counts<'a> {
    #[track_caller]
    fn of(run: &'a Run, name: &str) -> Self {
        Self(harness::series(run, name))
    }

    /// The count after all that happened at that instant.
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

    /// The times at which the count drops.
    fn falls(self) -> impl Iterator<Item = u32> {
        let pairs = self.changes().zip(self.changes().skip(1));
        pairs.filter(|(before, after)| after.1 < before.1).map(|(_, (time, _))| time)
    }
}

/// Whether the run has this series, and it is ever above 0.
fn rises(run: &Run, name: &str) -> bool {
    run.series(name).is_some_and(|series| series.changes().any(|(_, value)| value > 0.0))
}

/// Checks that each of the named states comes up in at least 3 of 64 worlds. An oracle says
/// nothing of a state that its worlds never reach.
#[track_caller]
fn assert_reached<const N: usize>(
    worlds: impl Strategy<Value = World>,
    states: impl Fn(&World, &Run) -> [(&'static str, bool); N],
) {
    let (mut runner, mut counts) = (TestRunner::deterministic(), BTreeMap::new());
    for _ in 0..64 {
        let world = worlds.new_tree(&mut runner).unwrap().current();
        for (state, is_reached) in states(&world, &world.run()) {
            *counts.entry(state).or_insert(0) += u32::from(is_reached);
        }
    }
    assert!(counts.values().all(|count| *count >= 3), "{counts:?}");
}

/// Applies a JSON merge patch (RFC 7386). A null that it leaves reads as absent.
fn merge(target: &mut Value, patch: &Value) {
    match patch.as_object().filter(|_| target.is_object()) {
        Some(entries) => entries.iter().for_each(|(key, value)| merge(&mut target[key], value)),
        None => *target = patch.clone(),
    }
}
