//! A simulated metric backend, and the faults that spoil its replies.

use super::fault::Active;
use super::gnocchi::Gnocchi;
use super::histogram::Histogram;
use super::over_time::Points;
use super::scrape::{Loss, Scrapes};
use crate::base::{Key, Span, Time};
use crate::control::keda::Reply;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mode {
    Error,
    Empty,
    Malformed,
    /// Keystone is down: no read works, and no scaler can be built.
    Auth,
    /// The query fails only after this long.
    Timeout(Span),
    /// The source repeats this value, which is filled in when the fault begins.
    Stale(f64),
    /// The value is multiplied by this, as when some scrape targets are gone.
    Partial(f64),
    /// The value is multiplied by this, as when a counter is reset.
    Spike(f64),
    /// The source can't be reached: no query works, and no scaler that connects to it can be built.
    /// A Prometheus takes no scrapes either.
    Down,
    /// Scrapes fail, and queries are answered from those that are left.
    Unscraped,
}

impl Mode {
    #[inline]
    pub(crate) fn spoil(self, healthy: impl FnOnce() -> Reply) -> Reply {
        match self {
            Self::Error | Self::Auth | Self::Timeout(_) | Self::Down => Reply::Error,
            Self::Empty => Reply::Empty,
            Self::Malformed => Reply::Malformed,
            Self::Unscraped | Self::Stale(_) | Self::Partial(_) | Self::Spike(_) => {
                match (self, healthy()) {
                    (Self::Stale(value), Reply::Value(_)) => Reply::Value(value),
                    (Self::Partial(factor) | Self::Spike(factor), Reply::Value(value)) => {
                        Reply::Value(value * factor)
                    }
                    (_, reply) => reply,
                }
            }
        }
    }
}

/// The effect of a fault on a source while the fault is on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SourceFault {
    pub(crate) mode: Mode,
    /// The chance that the fault hits a query, or `None` if it hits all.
    pub(crate) share: Option<f64>,
}

/// The identity of one query, which gives it random draws of its own.
#[derive(Clone, Copy)]
pub(crate) struct Query {
    pub(crate) seed: u64,
    pub(crate) now: Time,
    pub(crate) requester: Key,
    /// A number that tells apart the queries for one metric within one instant.
    pub(crate) lane: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub(crate) faults: Active<(Key, SourceFault)>,
    /// The store of measures, if the source is a Gnocchi.
    pub(crate) gnocchi: Option<Gnocchi>,
    /// The past scrapes, if the source has lag.
    pub(crate) scrapes: Option<Scrapes>,
    /// The rest of a histogram of latencies, whose count is then what `scrapes` holds.
    pub(crate) histogram: Option<Histogram>,
    /// The past values of the query, if it answers with a summary of those.
    pub(crate) points: Option<Points>,
    /// Whether it takes its scrapes itself, as a Prometheus does, and so takes none while it is down.
    pub(crate) scrapes_itself: bool,
    /// The value that it answers with until its next scrape, if that was worked out at the last.
    pub(crate) lasting: Option<f64>,
}

impl Source {
    /// Whether every query gets the source's value, and leaves no trace: no fault is on, and no
    /// token is used.
    #[inline]
    pub(crate) fn answers_plainly(&self) -> bool {
        self.faults.is_empty() && self.gnocchi.is_none()
    }

    /// The fault mode for this query. If several faults hit it, the one listed last applies.
    #[inline(always)]
    pub(crate) fn fault_for(&self, query: impl Fn() -> Query) -> Option<Mode> {
        if self.faults.is_empty() { None } else { self.draw_fault(query) }
    }

    #[inline(never)]
    fn draw_fault(&self, query: impl Fn() -> Query) -> Option<Mode> {
        let hits = |key: Key, share: f64| {
            let query = query();
            let key = key.and_key(query.requester).and_number(query.lane.into());
            key.draws(query.seed, query.now.millis().unsigned_abs()).uniform() < share
        };
        let mut faults = self.faults.latest_first().map(|(_, fault)| fault);
        let hit = faults.find(|(key, SourceFault { mode, share })| {
            *mode != Mode::Unscraped && share.is_none_or(|share| hits(*key, share))
        });
        hit.map(|(_, source_fault)| source_fault.mode)
    }

    /// The way in which a scrape at this time is lost, if it is.
    #[inline]
    pub(crate) fn scrape_loss(&self, seed: u64, now: Time) -> Option<Loss> {
        if self.faults.is_empty() { None } else { self.draw_scrape_loss(seed, now) }
    }

    #[cold]
    fn draw_scrape_loss(&self, seed: u64, now: Time) -> Option<Loss> {
        let draw = |key: Key| key.and("scrape").draws(seed, now.millis().unsigned_abs()).uniform();
        self.faults.latest_first().find_map(|(_, (key, SourceFault { mode, share }))| {
            let loss = match mode {
                Mode::Unscraped => Loss::Failed,
                Mode::Down if self.scrapes_itself => Loss::Skipped,
                _ => return None,
            };
            share.is_none_or(|share| draw(*key) < share).then_some(loss)
        })
    }
}
