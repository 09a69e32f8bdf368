//! The files that an output must not destroy: inputs, and what a user may have written.

use std::path::Path;

use super::paths::name_of;
use crate::diagnostic::{Error, Result, Text};
use crate::document::files;
use crate::document::yaml::{self, Value};
use crate::scenario::InputFiles;

/// Refuses to replace or remove `path` if it is an input. `shown` is the path as the user gave it.
pub(super) fn check_not_input(inputs: &InputFiles, path: &Path, shown: &Path) -> Result<()> {
    let Some(input) = inputs.find(path) else { return Ok(()) };
    let what = match input.file_name() == shown.file_name() {
        true => "it is an input".to_owned(),
        false => format!("it is the same file as the input {}", files::name_of_path(input)),
    };
    let fix = "write somewhere else; not even `--force` replaces an input";
    Err(Error::new(format!("will not replace {}: {what}", shown.display()), fix))
}

/// Whether a name is that of YAML or of a JSON patch, which people also write by hand.
pub(super) fn is_editable(path: &Path) -> bool {
    let name = name_of(path).to_lowercase();
    name.ends_with(".yaml")
        || name.ends_with(".yml")
        || name.starts_with("patch") && name.ends_with(".json")
}

/// Whether a file holds YAML's maps or lists, as no log or summary does.
pub(super) fn holds_yaml(path: &Path) -> bool {
    let text = Text::file(String::new(), String::new(), files::read_text(path).unwrap_or_default());
    let documents = yaml::parse(&text).unwrap_or_default();
    documents.iter().any(|document| matches!(document.value, Value::Map(_) | Value::List(_)))
}

pub(super) fn needs_force(shown: &Path) -> Error {
    let problem =
        format!("will not replace {}: it exists already, and may hold your work", shown.display());
    Error::new(problem, "write somewhere else, or pass `--force` to replace it")
}
