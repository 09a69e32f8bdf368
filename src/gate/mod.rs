//! Verdicts for a pipeline: scenarios held to their expectations, to another version, or to a recording.

pub(crate) mod budget;
pub(crate) mod comparison;
pub(crate) mod overlay;
pub(crate) mod suite;
pub(crate) mod trials;
