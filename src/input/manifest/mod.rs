//! Kubernetes objects, read and refused as the API server and KEDA's operator would.

mod autoscaler;
mod behavior;
mod collection;
pub(super) mod escalator;
mod hpa;
mod hpa_metric;
mod meaning;
mod metadata;
mod object;
mod openstack;
pub(super) mod placement_rule;
mod scaled_job;
mod scaled_object;
mod selector;
mod set;
mod stray_keys;
pub(super) mod template;
pub(super) mod trigger;
mod trigger_table;
mod webhook;
mod workload;

pub(crate) use autoscaler::{Autoscaler, Metric, Origin, ScaleTarget};
pub(super) use autoscaler::{shared_target, uncovered_fallback};
pub(super) use collection::{Collection, last_of_each};
pub(super) use meaning::Meaning;
pub(super) use metadata::parse_boolean;
pub(super) use object::{Class, HpaVersion, Object};
pub(super) use scaled_object::{DEFAULT_COOLDOWN_SECONDS, DEFAULT_MAX, DEFAULT_POLLING_SECONDS};
pub(crate) use set::Manifests;
pub(super) use trigger_table::{is_simulated_setting, target_keys, trigger_types};
pub(crate) use workload::{Requests, Workload};
