//! From the user's files to a [`Plan`](crate::sim::Plan).

pub(crate) mod audit;
mod documents;
mod field;
mod files;
mod manifest;
mod names;
mod path;
mod scenario;
mod trace;
mod values;
mod yaml;

pub(crate) use documents::Documents;
#[expect(unused_imports, reason = "for `dryscale compare`")]
pub(crate) use trace::{Recording, read_recording};
