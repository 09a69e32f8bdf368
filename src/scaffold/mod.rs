//! Scenarios invented around manifests that come without one, for `drill` and `init`.

pub(crate) mod invent;
pub(crate) mod survey;
pub(crate) mod trial;
