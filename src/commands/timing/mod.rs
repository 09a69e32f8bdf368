//! `dryscale timing`: how long the scalings in an audit log took.

pub(crate) mod startups;
pub(crate) mod table;
