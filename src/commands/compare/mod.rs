//! `dryscale compare`: compares two versions of a scenario, or a run with recorded counts.

pub(crate) mod budget;
mod gaps;
pub(crate) mod report;
pub(crate) mod versions;
