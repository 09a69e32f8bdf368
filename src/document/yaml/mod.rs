//! YAML and JSON as a tree whose every value knows where it was written.
//!
//! All of the users' YAML is parsed here. Only the files built into dryscale go to `serde_yaml` directly.

mod brackets;
mod build;
mod json;
mod node;
mod parse;
mod shape;
mod template;
mod write;

pub(crate) use build::map;
pub(crate) use json::json_as_yaml;
pub(crate) use node::{Node, ScalarKind, Value};
pub(crate) use parse::{parse, parse_embedded, parse_file};
pub(crate) use template::{is_of_helm, template_fix};
pub(crate) use write::{Style, comment, untyped_as_json};
