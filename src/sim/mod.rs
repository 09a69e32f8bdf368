//! The engine: a [`Plan`], a queue of events, and the world that joins models to controllers.

mod autoscaler;
mod event;
mod metrics;
mod network;
mod notice;
pub(crate) mod plan;
mod stage;
mod world;

pub(crate) use notice::{Notice, Observer, Scan, Step, Verdict, Wake};
pub(crate) use plan::Plan;
pub(crate) use world::simulate;
