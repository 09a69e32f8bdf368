//! Swapping other manifests, such as a rendered chart, into a scenario.

mod cast;
mod mentions;

use std::path::{Path, PathBuf};

pub(super) use cast::recast;

use super::documents::{collect_file, last_of_each};
use super::files;
use super::manifest::Object;
use crate::error::{Error, Result};
use crate::warning::Warning;

/// Objects that take the place of a scenario's own. They are read once, for any number of scenarios.
#[derive(Clone, Debug)]
pub(crate) struct Manifests {
    objects: Vec<Object>,
    /// Of objects that came twice.
    warnings: Vec<Warning>,
}

impl Manifests {
    /// Each path is a file, a folder, or `-` for standard input. Without any, nothing is swapped.
    pub(crate) fn read(paths: &[PathBuf]) -> Result<Option<Self>> {
        if paths.iter().filter(|path| files::is_standard_input(path)).count() > 1 {
            return Err(Error::new("standard input can be read only once", "give `-` only once"));
        }
        let mut objects = Vec::new();
        for path in paths {
            let before = objects.len();
            let name = collect_path(path, &mut objects)?;
            if objects.len() == before {
                return Err(Error::new(
                    format!("{name} holds no Kubernetes object"),
                    "give rendered manifests, and check that the command that makes them succeeded",
                ));
            }
        }
        let (objects, warnings) = last_of_each(objects);
        Ok((!paths.is_empty()).then_some(Self { objects, warnings }))
    }
}

/// Returns what to call the path.
fn collect_path(path: &Path, objects: &mut Vec<Object>) -> Result<String> {
    if files::is_standard_input(path) {
        let name = files::STANDARD_INPUT;
        collect_file(Path::new(name), name, files::read_standard_input()?, objects)?;
        return Ok(name.to_owned());
    }
    let files = if path.is_dir() { files::manifests_under(path)? } else { vec![path.to_owned()] };
    for file in files {
        collect_file(&file, &file.display().to_string(), files::read_text(&file)?, objects)?;
    }
    Ok(path.display().to_string())
}
