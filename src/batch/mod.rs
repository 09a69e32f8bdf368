//! Many runs of one scenario: on several seeds, threads or machines.

mod failures;
mod interruption;
mod parallel;
mod progress;
mod seeds;
mod shard;

pub(crate) use failures::{Failure, Replay, SEEDS_CHANGE_NOTHING, seeds_text};
pub(crate) use interruption::{INTERRUPTED, catch_interruptions};
pub(crate) use parallel::Workers;
pub(crate) use progress::Progress;
pub(crate) use seeds::{CompiledScenario, ExpectationOverSeeds, SeedRun, Seeds};
pub(crate) use shard::{Job, Shard, shard_files};
