//! Scenarios invented around manifests that come without one, for `drill` and `init`.

pub(crate) mod invent;
pub(crate) mod survey;
mod trial;

pub(crate) use invent::InventedScenario;
pub(crate) use survey::{Kind, Scalable, Skipped, Survey};
pub(crate) use trial::{Trial, has_jobs, only_workload, pod_count};
