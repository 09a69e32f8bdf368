//! Models of the world around the controllers: pods, nodes, load, metric backends and faults.

pub(crate) mod delay;
pub(crate) mod fault;
pub(crate) mod gnocchi;
pub(crate) mod nodes;
pub(crate) mod pods;
pub(crate) mod queue;
pub(crate) mod scrape;
pub(crate) mod signal;
pub(crate) mod source;
