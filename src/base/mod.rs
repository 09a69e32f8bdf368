//! What every other folder builds on: units, stated limits, keyed draws and memory checks.

pub(crate) mod limits;
pub(crate) mod memory;
pub(crate) mod named;
pub(crate) mod random;
pub(crate) mod units;
