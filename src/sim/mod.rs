//! The engine: a queue of events, and the world that joins the models to the controllers.

mod autoscaler;
mod cluster_api;
mod event;
mod metrics;
mod node_scaler;
mod observation;
mod queue_graph;
mod replica_scaler;
mod state;
mod world;

pub(crate) use observation::{
    Displaced, Displacement, Observation, Observer, Reconcile, ScaleDecision, Scan, Step,
};
pub(crate) use world::simulate;
