//! From the user's files to a [`Plan`](crate::sim::Plan).

pub(crate) mod audit;
mod documents;
mod field;
mod files;
mod manifest;
mod names;
mod path;
mod scenario;
mod values;
mod yaml;

pub(crate) use documents::Documents;
