//! The manifests that a command line names.

use std::path::{Path, PathBuf};

use super::collection::{Collection, last_of_each};
use super::object::Object;
use super::template;
use crate::diagnostic::{Error, Result, Warning};
use crate::document::files;

/// The objects that a command line names, read once for any number of scenarios.
#[derive(Clone, Debug)]
pub(crate) struct Manifests {
    pub(crate) objects: Vec<Object>,
    /// The warnings of objects that came twice.
    pub(crate) warnings: Vec<Warning>,
}

impl Manifests {
    /// Reads each file, folder, or `-` for standard input. Without a path it gives `None`.
    pub(crate) fn read(paths: &[PathBuf]) -> Result<Option<Self>> {
        let (objects, warnings) = last_of_each(Self::collect(paths)?.accepted()?);
        Ok((!paths.is_empty()).then_some(Self { objects, warnings }))
    }

    /// Reads as [`Self::read`] does, but keeps repeated objects and goes on past a refused one.
    pub(crate) fn collect(paths: &[PathBuf]) -> Result<Collection> {
        Self::check_standard_input(paths)?;
        let mut objects = Collection::default();
        for path in paths {
            let before = objects.len();
            collect_path(path, &mut objects)?;
            if objects.len() == before {
                return Err(Error::new(
                    format!("{} holds no Kubernetes object", files::name_of_path(path)),
                    "give rendered manifests, and check that the command that makes them succeeded",
                ));
            }
        }
        template::refuse_unrendered(&objects)?;
        Ok(objects)
    }

    pub(crate) fn check_standard_input<'a>(
        paths: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<()> {
        match paths.into_iter().filter(|path| files::is_standard_input(path)).count() {
            0 | 1 => Ok(()),
            _ => Err(Error::new("standard input can be read only once", "give `-` only once")),
        }
    }
}

fn collect_path(path: &Path, objects: &mut Collection) -> Result<()> {
    if files::is_standard_input(path) {
        let name = files::name_of_path(path);
        return objects.add_file(&name, &name, files::read_standard_input()?);
    }
    for file in files::manifests_at(path)? {
        let name = file.display().to_string();
        objects.add_file(&name, &name, files::read_text(&file)?)?;
    }
    Ok(())
}
