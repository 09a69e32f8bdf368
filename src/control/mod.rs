//! The decision logic of the real controllers.
//!
//! Nothing here owns a clock or touches a workload. A spec, some state, the time and what was
//! observed go in; a decision comes out, with its reason and its numbers.

pub(crate) mod cron;
pub(crate) mod hpa;
pub(crate) mod keda;
mod kind;
pub(crate) mod kubernetes;
pub(crate) mod node;
pub(crate) mod placement;
pub(crate) mod rollout;
pub(crate) mod timing;

pub(crate) use kind::WorkloadKind;

/// A workload as an autoscaler sees it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Replicas {
    /// The workload's `spec.replicas`.
    pub(crate) desired: u32,
    /// The pods that exist. An ordered StatefulSet has fewer than it desires while it grows.
    pub(crate) pods: u32,
    pub(crate) ready: u32,
    /// The pods that no node has room for.
    pub(crate) pending: u32,
}
