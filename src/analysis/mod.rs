//! The recording and analysis of a run: series, decisions, scores, expectations and warnings.

mod backlogs;
mod curve;
pub(crate) mod decision_log;
pub(crate) mod expectations;
mod history;
mod lock_metrics;
pub(crate) mod metric_reading;
mod node_history;
mod percentiles;
mod record;
mod recorder;
mod sampler;
pub(crate) mod scores;
mod series;
mod timings;
mod warnings;

pub(crate) use backlogs::Backlog;
pub(crate) use decision_log::{Author, Count, Decision, DecisionInputs, Entry, Nodes, Placement};
pub use expectations::Expectation;
pub(crate) use expectations::Judgement;
pub(crate) use history::History;
pub(crate) use metric_reading::{Cause, MetricReading, Status};
pub(crate) use percentiles::Percentiles;
pub(crate) use record::Record;
pub use series::Series;
pub(crate) use timings::{Change, TimedScaling, WaitBreakdown};
pub(crate) use warnings::node_fixes;
