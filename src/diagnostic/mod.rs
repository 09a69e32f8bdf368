//! What dryscale says about a user's input: errors, warnings, their locations and their wording.

mod error;
mod location;
mod setting;
mod tried;
pub(crate) mod warning;
mod wording;

pub use error::Error;
pub(crate) use error::Result;
pub(crate) use location::{Location, Text};
pub(crate) use setting::{MetricSettings, Outline, Setting};
pub(crate) use tried::{Measures, Tried};
pub use warning::Warning;
pub(crate) use warning::fix::{Fix, NewValue};
pub(crate) use warning::metric_paths::{MetricPaths, TypeSwap};
pub(crate) use warning::{Severity, WarningKind, fixes};
pub(crate) use wording::{
    abridged, abridged_cow, counted, grouped, listed, listed_briefly, nearest, percent, precise,
    printable, printable_path, rounded, run_command, shell_path, shell_word, significant, spoken,
    suggestion, times, with_separators,
};
