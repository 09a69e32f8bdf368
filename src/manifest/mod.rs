//! Kubernetes objects, read and refused as the API server and KEDA's operator would.

mod autoscaler;
mod behavior;
mod collection;
pub(crate) mod escalator;
mod hpa;
mod hpa_metric;
pub(crate) mod ignore;
mod meaning;
mod metadata;
mod object;
mod openstack;
pub(crate) mod placement_rule;
mod scaled_job;
mod scaled_object;
pub(crate) mod selector;
mod set;
mod stray_keys;
mod template;
pub(crate) mod trigger;
mod trigger_table;
mod webhook;
mod workload;

pub(crate) use autoscaler::{Autoscaler, Metric, Origin, ScaleTarget};
pub(crate) use autoscaler::{shared_target, uncovered_fallback};
pub(crate) use collection::{Collection, last_of_each};
pub(crate) use meaning::Meaning;
pub(crate) use metadata::parse_boolean;
pub(crate) use object::{Class, HpaVersion, Object};
pub(crate) use scaled_object::{DEFAULT_COOLDOWN_SECONDS, DEFAULT_MAX, DEFAULT_POLLING_SECONDS};
pub(crate) use set::Manifests;
pub(crate) use trigger_table::{is_simulated_setting, target_keys, trigger_types};
pub(crate) use workload::{Requests, Workload};
