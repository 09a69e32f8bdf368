//! What real systems recorded: traces of load, and Kubernetes audit logs.

pub(crate) mod audit;
pub(crate) mod trace;
