//! Kubernetes objects, read and refused as the API server and KEDA's operator would.

mod admission;
mod autoscaler;
mod behavior;
mod collection;
pub(crate) mod escalator;
mod hpa;
mod hpa_metric;
pub(crate) mod ignore;
mod limit_range;
mod meaning;
mod metadata;
mod metric;
mod modifiers;
mod near_miss;
pub(crate) mod nodes;
mod object;
mod openstack;
mod placeholder;
pub(crate) mod placement_rule;
pub(crate) mod promql;
mod repeated_keys;
mod scale_target;
mod scaled_job;
mod scaled_object;
pub(crate) mod selector;
mod set;
mod simulated;
mod strategy;
mod strategy_fixes;
mod stray_keys;
mod template;
pub(crate) mod trigger;
mod trigger_table;
mod unmodelled;
mod webhook;
mod workload;

pub(crate) use autoscaler::{Autoscaler, uncovered_fallback};
pub(crate) use collection::{Collection, last_of_each, replacements};
pub(crate) use limit_range::LimitRanges;
pub(crate) use meaning::{Meaning, reads_a_queue};
pub(crate) use metadata::parse_boolean;
pub(crate) use metric::{Metric, Origin};
pub(crate) use near_miss::Unscaled;
pub(crate) use object::{Class, HpaVersion, Object};
pub(crate) use placeholder::StandIn;
pub(crate) use scale_target::{ScaleTarget, shared_target};
pub(crate) use scaled_object::{DEFAULT_COOLDOWN_SECONDS, DEFAULT_MAX, DEFAULT_POLLING_SECONDS};
pub(crate) use set::Manifests;
pub(crate) use strategy::{DEFAULT_GRACE_PERIOD, STRATEGY_KEYS, read_strategy};
pub(crate) use strategy_fixes::StrategyFixes;
pub(crate) use template::refuse_unrendered;
pub(crate) use trigger_table::{is_simulated_setting, target_keys, trigger_types};
pub(crate) use unmodelled::{
    AUTOSCALER_KINDS, Bearing, declares_autoscaler, sets_autoscaling, unmodelled,
};
pub(crate) use workload::{PodDefaults, PodManagement, Requests, Workload};
