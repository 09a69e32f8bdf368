//! A fake metric backend, and the faults that spoil its replies.

use super::fault::Active;
use super::gnocchi::Gnocchi;
use crate::control::keda::Reply;
use crate::random::Key;
use crate::units::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Error,
    Empty,
    Malformed,
    /// Keystone is down: no read works, and no scaler can be built.
    Auth,
}

impl Mode {
    pub(crate) const NAMED: [(&str, Self); 4] = [
        ("error", Self::Error),
        ("empty", Self::Empty),
        ("malformed", Self::Malformed),
        ("auth", Self::Auth),
    ];

    pub(crate) fn reply(self) -> Reply {
        match self {
            Self::Error | Self::Auth => Reply::Error,
            Self::Empty => Reply::Empty,
            Self::Malformed => Reply::Malformed,
        }
    }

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
    pub(crate) asker: Key,
    /// Distinguishes the queries for one metric within one instant.
    pub(crate) lane: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub(crate) faults: Active<(Key, Impairment)>,
    /// Absent for a plain gauge.
    pub(crate) gnocchi: Option<Gnocchi>,
}

impl Source {
    /// Of the faults that hit this query, the one listed last applies.
    pub(crate) fn fault_for(&self, query: impl Fn() -> Query) -> Option<Mode> {
        let hits = |key: Key, share: f64| {
            let query = query();
            let key = key.and_key(query.asker).and_number(query.lane.into());
            key.draws(query.seed, query.now.millis().unsigned_abs()).uniform() < share
        };
        let mut faults = self.faults.latest_first().map(|(_, fault)| fault);
        let hit =
            faults.find(|(key, impairment)| impairment.share.is_none_or(|share| hits(*key, share)));
        hit.map(|(_, impairment)| impairment.mode)
    }
}
