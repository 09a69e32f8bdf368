//! The thread pool. Each run stays on one thread, so the number of threads changes no result.

use std::num::NonZero;
use std::thread::available_parallelism;

use rayon::prelude::*;

use crate::base::{limits, memory};
use crate::diagnostic::{Error, Result};

/// The address space for one thread: its stack, the allocator's arena for it, and a large run.
const BYTES_PER_THREAD: usize = 256 << 20;
/// A thread's stack size. The longest formula would overflow the default of 2 MiB.
const STACK_BYTES: usize = 16 << 20;

pub(crate) struct Workers(rayon::ThreadPool);

impl Workers {
    /// Starts `jobs` threads, or one for each core, but no more than memory has room for.
    pub(crate) fn new(jobs: Option<NonZero<usize>>) -> Result<Self> {
        let wanted = jobs.or_else(|| available_parallelism().ok()).map_or(1, NonZero::get);
        let threads = memory::blocks_available(BYTES_PER_THREAD, wanted.min(limits::THREADS));
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads.max(1))
            .stack_size(STACK_BYTES)
            .build();
        pool.map(Self).map_err(|error| {
            Error::new(format!("cannot start threads: {error}"), "pass a lower `--jobs`")
        })
    }

    /// Applies `work` to the items in parallel, and returns the results in their order.
    pub(crate) fn map<T: Sync, U: Send>(
        &self,
        items: &[T],
        work: impl Fn(&T) -> U + Sync + Send,
    ) -> Vec<U> {
        self.0.install(|| items.par_iter().with_max_len(1).map(work).collect())
    }

    /// Does two things in parallel.
    pub(crate) fn join<A: Send, B: Send>(
        &self,
        one: impl FnOnce() -> A + Send,
        other: impl FnOnce() -> B + Send,
    ) -> (A, B) {
        self.0.join(one, other)
    }
}
