//! Scenarios invented around manifests that come without one, for `drill` and `init`.

mod given;
pub(crate) mod invent;
pub(crate) mod survey;
mod trial;

pub(crate) use given::Given;
pub(crate) use invent::{Brief, InventedScenario};
pub(crate) use survey::{Kind, NodeScaler, Scalable, ScaledWorkload, Skipped, Survey};
pub(crate) use trial::{Trial, has_jobs, only_workload, pod_count};
