//! The engine: a queue of events, and the world that joins the models to the controllers.

mod autoscaler;
mod event;
mod metrics;
mod observation;
mod queue_graph;
mod replica_scaler;
mod state;
mod world;

pub(crate) use observation::{Observation, Observer, Reconcile, ScaleDecision, Scan, Step};
pub(crate) use world::simulate;
