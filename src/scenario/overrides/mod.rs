//! Swapping other manifests, such as a rendered chart, into a scenario.

mod bearing;
mod differences;
mod mentions;
mod select;
mod setting_change;
mod unsimulated;

pub(super) use mentions::Mentions;
pub(super) use select::select_objects;
pub(crate) use setting_change::{Effect, SettingChange, Shown};
pub(super) use unsimulated::{unsimulated_queries, warn_of_unsimulated_changes};
