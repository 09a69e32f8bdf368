//! A fake metric backend, and the faults that spoil its replies.

use crate::control::keda::Reply;
use crate::random::Key;
use crate::units::{FaultId, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Error,
    Empty,
    Malformed,
}

impl Mode {
    pub(crate) const NAMED: [(&str, Self); 3] =
        [("error", Self::Error), ("empty", Self::Empty), ("malformed", Self::Malformed)];

    pub(crate) fn name(self) -> &'static str {
        crate::wording::name_of(&Self::NAMED, self)
    }
}

/// What a fault does to a source while it is on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Impairment {
    pub(crate) mode: Mode,
    /// The chance that it hits a query; absent, it hits all.
    pub(crate) share: Option<f64>,
}

/// Tells one query from every other, so that each has its own luck.
#[derive(Clone, Copy)]
pub(crate) struct Query {
    pub(crate) seed: u64,
    pub(crate) now: Time,
    pub(crate) metric: Key,
    /// Distinguishes the queries for one metric within one instant.
    pub(crate) lane: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Source {
    /// The faults that are on, in the order the scenario lists them.
    faults: Vec<(FaultId, Key, Impairment)>,
}

impl Source {
    pub(crate) fn impair(&mut self, fault: FaultId, key: Key, impairment: Impairment) {
        let position = self.faults.partition_point(|(other, ..)| *other < fault);
        self.faults.insert(position, (fault, key, impairment));
    }

    pub(crate) fn repair(&mut self, fault: FaultId) {
        self.faults.retain(|(other, ..)| *other != fault);
    }

    /// Of the faults that hit this query, the one listed last applies.
    pub(crate) fn reply(&self, query: Query, true_value: impl FnOnce() -> f64) -> Reply {
        let hits = |key: Key, share: f64| {
            let key = key.and_key(query.metric).and_number(query.lane.into());
            key.draws(query.seed, query.now.millis().unsigned_abs()).uniform() < share
        };
        let mut faults = self.faults.iter().rev();
        match faults
            .find(|(_, key, impairment)| impairment.share.is_none_or(|share| hits(*key, share)))
        {
            None => Reply::Value(true_value()),
            Some((.., impairment)) => match impairment.mode {
                Mode::Error => Reply::Error,
                Mode::Empty => Reply::Empty,
                Mode::Malformed => Reply::Malformed,
            },
        }
    }
}
