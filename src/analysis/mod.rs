//! Watching a run, and making sense of it: series, decisions, scores and warnings.

pub(crate) mod explain;
pub(crate) mod history;
pub(crate) mod journal;
pub(crate) mod lock_metrics;
pub(crate) mod percentiles;
mod quirks;
mod record;
mod recorder;
pub(crate) mod scores;
mod series;
pub(crate) mod sighting;
pub(crate) mod timings;

pub(crate) use record::Record;
pub use series::Series;
