//! Many runs at once. Threads go across runs and never inside one, so their number changes no result.

use std::num::NonZero;

use rayon::prelude::*;

use crate::error::{Error, Result};

/// More would only exhaust the machine.
const MOST_THREADS: usize = 1_024;

pub(crate) struct Workers(rayon::ThreadPool);

impl Workers {
    /// One for each core, unless `jobs` says.
    pub(crate) fn new(jobs: Option<NonZero<usize>>) -> Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(jobs.map_or(0, |jobs| jobs.get().min(MOST_THREADS)))
            .build();
        pool.map(Self).map_err(|error| {
            Error::new(format!("cannot start threads: {error}"), "pass a lower `--jobs`")
        })
    }

    /// The results are in the order of `items`.
    pub(crate) fn map<T: Sync, U: Send>(
        &self,
        items: &[T],
        work: impl Fn(&T) -> U + Sync + Send,
    ) -> Vec<U> {
        self.0.install(|| items.par_iter().with_max_len(1).map(work).collect())
    }
}
