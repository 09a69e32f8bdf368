//! Kubernetes objects, read and refused as the API server and KEDA's operator would.

mod autoscaler;
mod behavior;
mod hpa;
mod hpa_metric;
mod metadata;
mod object;
mod scaled_object;
mod trigger;
mod trigger_table;
pub(super) mod webhook;
mod workload;

pub(super) use autoscaler::{Autoscaler, Metric, Origin, ScaleTarget};
pub(super) use object::{Class, Object, collect};
pub(super) use workload::{Requests, Workload, WorkloadKind};
