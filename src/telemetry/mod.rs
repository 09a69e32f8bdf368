//! What real systems recorded: traces of load, Kubernetes audit logs, and a Prometheus' series.

pub(crate) mod audit;
pub(crate) mod prometheus;
pub(crate) mod trace;
