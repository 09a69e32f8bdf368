//! From the user's files to a [`Plan`](crate::sim::Plan).

pub(crate) mod audit;
mod discovery;
mod documents;
mod export;
mod field;
mod files;
#[cfg(test)]
mod fuzz;
pub(crate) mod hazards;
mod ignore;
pub(crate) mod instant;
pub(crate) mod lint;
mod manifest;
mod names;
mod path;
mod scenario;
mod schema;
pub(crate) mod survey;
mod swap;
mod trace;
pub(crate) mod tuning;
mod values;
mod variant;
mod yaml;

pub(crate) use discovery::{Found, find_scenarios};
pub(crate) use documents::Documents;
pub(crate) use files::{name_of_path, read_shard, shard_files};
pub(crate) use manifest::Manifests;
pub(crate) use scenario::DEFAULT_START;
pub(crate) use schema::schema;
pub(crate) use trace::{Recording, read_recording};
pub(crate) use variant::Variant;
pub(crate) use yaml::quoted_if_need_be;
