//! The foundations of every other folder: units, stated limits, random draws and memory checks.

pub(crate) mod limits;
pub(crate) mod memory;
pub(crate) mod named;
pub(crate) mod random;
pub(crate) mod units;
