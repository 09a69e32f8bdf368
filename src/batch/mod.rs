//! Many runs of one scenario: on several seeds, threads or machines.

pub(crate) mod failures;
mod parallel;
mod progress;
pub(crate) mod seeds;
mod shard;

pub(crate) use parallel::Workers;
pub(crate) use progress::{INTERRUPTED, Progress};
pub(crate) use shard::{Job, Shard};
