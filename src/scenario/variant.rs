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
        with_flags(Documents::load(scenario, self.manifests.as_ref())?, &self.settings)
    }

    /// Loads it, and also as it is deployed, if any value is set on its manifests.
    pub(crate) fn load_with_deployed(
        &self,
        scenario: &Path,
    ) -> Result<(Documents, Option<Documents>)> {
        let written = Documents::load(scenario, self.manifests.as_ref())?;
        let mut of_scenario = self.settings.clone();
        of_scenario.retain(|(path, _)| matches!(written.locate(path), Ok((None, _))));
        let differs = of_scenario.len() < self.settings.len();
        let deployed = differs.then(|| with_flags(written.clone(), &of_scenario)).transpose()?;
        Ok((with_flags(written, &self.settings)?, deployed))
    }
}

fn with_flags(mut documents: Documents, settings: &[(String, String)]) -> Result<Documents> {
    for (path, value) in settings {
        documents.set(path, value)?;
        documents.flags.push(Assignment::new(path, value).flag());
    }
    Ok(documents)
}
