//! What stands in for the world around the controllers.

pub(crate) mod delay;
pub(crate) mod fault;
pub(crate) mod gnocchi;
pub(crate) mod nodes;
pub(crate) mod pods;
pub(crate) mod queue;
pub(crate) mod scrape;
pub(crate) mod signal;
pub(crate) mod source;
