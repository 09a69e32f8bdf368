//! Models of the world around the controllers: pods, nodes, load, metric backends and faults.

pub(crate) mod delay;
pub(crate) mod fault;
pub(crate) mod gnocchi;
pub(crate) mod histogram;
pub(crate) mod instance_types;
pub(crate) mod nodes;
pub(crate) mod over_time;
pub(crate) mod pods;
pub(crate) mod scrape;
pub(crate) mod serving;
pub(crate) mod signal;
pub(crate) mod source;
