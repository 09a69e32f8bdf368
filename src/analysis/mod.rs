//! Watching a run, and making sense of it: series, decisions, scores, expectations and warnings.

mod curve;
pub(crate) mod expectations;
pub(crate) mod explain;
pub(crate) mod history;
pub(crate) mod journal;
pub(crate) mod lock_metrics;
pub(crate) mod percentiles;
mod quirks;
mod record;
mod recorder;
mod sampler;
pub(crate) mod scores;
mod series;
pub(crate) mod sighting;
pub(crate) mod timings;

pub use expectations::Expectation;
pub(crate) use record::Record;
pub use series::Series;
