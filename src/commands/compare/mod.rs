//! `dryscale compare`: a scenario held to another version of itself, or to a recording.

pub(crate) mod budget;
pub(crate) mod overlay;
pub(crate) mod report;
pub(crate) mod versions;
