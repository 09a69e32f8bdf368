//! Swapping other manifests, such as a rendered chart, into a scenario.

mod mentions;
mod select;
mod unsimulated;

pub(super) use mentions::Mentions;
pub(super) use select::select_objects;
pub(super) use unsimulated::warn_of_unsimulated_changes;
