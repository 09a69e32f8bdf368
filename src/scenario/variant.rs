//! One version of a scenario: other manifests, and values set on top.

use std::path::Path;

use super::documents::Documents;
use super::edits::Assignment;
use crate::diagnostic::Result;
use crate::manifest::Manifests;

#[derive(Clone, Debug, Default)]
pub(crate) struct Variant {
    pub(crate) manifests: Option<Manifests>,
    /// The path and value of each `--set`. A later one wins.
    pub(crate) settings: Vec<(String, String)>,
}

impl Variant {
    pub(crate) fn load(&self, scenario: &Path) -> Result<Documents> {
        let mut documents = Documents::load(scenario, self.manifests.as_ref())?;
        for (path, value) in &self.settings {
            documents.set(path, value)?;
            documents.flags.push(Assignment::new(path, value).flag());
        }
        Ok(documents)
    }
}
