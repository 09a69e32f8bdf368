//! The foundations of every other folder: units, stated limits, random draws and memory checks.

pub(crate) mod limits;
pub(crate) mod memory;
mod named;
mod random;
mod rounding;
mod units;

pub(crate) use named::Named;
pub(crate) use random::{Draws, Key, Stream, seeds_from};
pub(crate) use rounding::ceil;
pub(crate) use units::*;
