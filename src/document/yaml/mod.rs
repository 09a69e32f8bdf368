//! YAML and JSON as a tree whose every value knows where it was written.
//!
//! This is the only module that knows of `serde_yaml`.

mod json;
mod node;
mod parse;
mod shape;
mod write;

pub(crate) use json::json_as_yaml;
pub(crate) use node::{Node, ScalarKind, Value};
pub(crate) use parse::{TEMPLATE_FIX, parse, parse_embedded};
pub(crate) use write::quoted_if_need_be;
pub(crate) use write::untyped_as_json;
