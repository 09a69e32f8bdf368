//! The recording and analysis of a run: series, decisions, scores, expectations and warnings.

mod curve;
pub(crate) mod decision_log;
pub(crate) mod expectations;
pub(crate) mod history;
mod lock_metrics;
pub(crate) mod metric_reading;
pub(crate) mod percentiles;
mod record;
mod recorder;
mod sampler;
pub(crate) mod scores;
mod series;
pub(crate) mod timings;
mod warnings;

pub use expectations::Expectation;
pub(crate) use record::Record;
pub use series::Series;
