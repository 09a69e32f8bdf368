//! From a scenario file and its manifests to a [`Plan`](crate::plan::Plan).

pub(crate) mod compile;
mod counterexample;
mod discovery;
mod documents;
mod edits;
pub(crate) mod export;
mod inputs;
mod keys;
mod overrides;
mod patch;
mod schema;
mod switches;
mod variant;

pub(crate) use counterexample::MARK;
pub(crate) use discovery::{Found, find_scenarios};
pub(crate) use documents::Documents;
pub(crate) use edits::Assignment;
pub(crate) use inputs::{InputFiles, Inputs};
pub(crate) use overrides::{Effect, SettingChange, Shown};
pub(crate) use patch::{ObjectPatch, Patch};
pub(crate) use schema::{keys_of, schema};
pub(crate) use variant::Variant;
