//! Watching a run, and making sense of it: series, decisions, scores and warnings.

pub(crate) mod explain;
pub(crate) mod journal;
pub(crate) mod percentiles;
mod quirks;
mod record;
mod recorder;
mod scores;
mod series;
pub(crate) mod sighting;

pub(crate) use record::{Record, WorkloadHistory};
pub(crate) use scores::WorkloadScores;
pub use series::Series;
