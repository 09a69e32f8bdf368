//! Swapping other manifests, such as a rendered chart, into a scenario.

mod cast;
mod mentions;
mod unseen;

pub(super) use cast::recast;
pub(super) use unseen::warn_of_unseen_changes;
