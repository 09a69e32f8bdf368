//! Kubernetes objects, read and refused as the API server and KEDA's operator would.

mod autoscaler;
mod behavior;
pub(super) mod escalator;
mod hpa;
mod hpa_metric;
mod metadata;
mod object;
mod openstack;
pub(super) mod placement_rule;
mod scaled_job;
mod scaled_object;
mod selector;
mod trigger;
mod trigger_table;
pub(super) mod webhook;
mod workload;

pub(super) use autoscaler::{Autoscaler, Metric, Origin, ScaleTarget};
pub(super) use object::{Class, HpaVersion, Object, collect};
pub(super) use trigger_table::{is_simulated_setting, target_keys};
pub(super) use workload::{Requests, Workload};
