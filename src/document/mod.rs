//! Reading files as text, and YAML as a tree in which every value knows its location.

pub(crate) mod dates;
pub(crate) mod field;
pub(crate) mod files;
pub(crate) mod names;
mod path;
pub(crate) mod text;
pub(crate) mod values;
pub(crate) mod yaml;

pub(crate) use field::Field;
pub(crate) use path::FieldPath;
