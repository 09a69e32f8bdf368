//! `dryscale timing`: measures how long each scaling in a Kubernetes audit log took.

pub(crate) mod startups;
pub(crate) mod table;
