//! Time, quantities and typed indices.

mod band;
mod decimal;
mod id;
mod quantity;
mod resources;
mod ticks;
mod time;

pub(crate) use band::Band;
pub(crate) use id::*;
pub(crate) use quantity::Milli;
pub(crate) use resources::Resources;
pub(crate) use ticks::Ticks;
pub(crate) use time::{Span, Time};
