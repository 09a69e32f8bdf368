//! `.dryscale.yaml`, in which a repository says what to leave out and which cluster it is for.

use std::path::{Path, PathBuf};

use super::walk::{Patterns, absolute};
use crate::base::Named;
use crate::control::keda;
use crate::control::kubernetes::{self, FeatureGates, Gate};
use crate::diagnostic::{Result, Severity, Text, WarningKind};
use crate::document::{Field, files, pick, yaml};
use crate::manifest::versions;

const FILE_NAMES: [&str; 2] = [".dryscale.yaml", ".dryscale.yml"];
const KEYS: [&str; 6] =
    ["exclude", "ignore", "failOn", "kedaVersion", "kubernetesVersion", "featureGates"];

#[derive(Default)]
pub(crate) struct Config {
    pub(crate) excluded: Option<Patterns>,
    ignored: Vec<Rule>,
    pub(crate) fail_on: Option<Severity>,
    pub(crate) keda: Option<keda::Version>,
    pub(crate) kubernetes: Option<kubernetes::Version>,
    pub(crate) gates: FeatureGates,
}

/// An entry of `ignore`. A key that it leaves out matches everything.
struct Rule {
    kinds: Vec<WarningKind>,
    paths: Option<Patterns>,
}

impl Config {
    /// The nearest file at or above `path`, up to the root of its Git repository, or else the one
    /// in the working directory.
    pub(crate) fn find(path: &Path) -> Option<PathBuf> {
        let in_folder = |folder: &Path| {
            FILE_NAMES.iter().map(|name| folder.join(name)).find(|file| file.is_file())
        };
        let (start, here) = (absolute(path), absolute(Path::new(".")));
        let top = start.ancestors().find(|folder| folder.join(".git").exists());
        let top = top.or(Some(&*here).filter(|here| start.starts_with(here))).unwrap_or(&start);
        let mut folders = start.ancestors().take_while(|folder| folder.starts_with(top));
        let file = folders.find_map(in_folder).or_else(|| in_folder(&here))?;
        Some(file.strip_prefix(&here).unwrap_or(&file).to_owned())
    }

    pub(crate) fn read(file: &Path) -> Result<Self> {
        let name = file.display().to_string();
        let text = Text::file(name.clone(), name, yaml::json_as_yaml(files::read_text(file)?));
        let documents = yaml::parse(&text)?;
        if let Some(second) = documents.get(1).map(Field::root) {
            return Err(
                second.refuse("it is the file's second", "remove the line of `---` above it")
            );
        }
        let Some(root) = documents.first().map(Field::root) else { return Ok(Self::default()) };
        root.only(&KEYS)?;
        let folder = file.parent().unwrap_or(Path::new(""));
        let mut gates = FeatureGates::DEFAULTS;
        for (name, field) in root.get("featureGates")?.entries()? {
            gates
                .set(field.blame(pick("feature gate", name, Gate::named()))?, field.api_boolean()?);
        }
        let rules = root.get("ignore")?.one_or_more()?;
        Ok(Self {
            excluded: root.optional("exclude", |field| patterns(field, folder))?,
            ignored: rules.iter().map(|rule| Rule::read(rule, folder)).collect::<Result<_>>()?,
            fail_on: root.choice_at("failOn", &Severity::named())?,
            keda: root.optional("kedaVersion", versions::read_keda)?,
            kubernetes: root.optional("kubernetesVersion", versions::read_kubernetes)?,
            gates,
        })
    }

    /// Whether a finding of this `kind` is ignored in any of the `paths` that it comes from.
    pub(crate) fn ignores(&self, kind: WarningKind, paths: &[&Path]) -> bool {
        self.ignored.iter().any(|rule| {
            (rule.kinds.is_empty() || rule.kinds.contains(&kind))
                && rule.paths.as_ref().is_none_or(|own| paths.iter().any(|path| own.cover(path)))
        })
    }
}

impl Rule {
    fn read(field: &Field, folder: &Path) -> Result<Self> {
        let kind = |id: &Field| id.naming(WarningKind::with_id);
        if !field.is_map() {
            return Ok(Self { kinds: vec![kind(field)?], paths: None });
        }
        field.only(&["id", "path"])?;
        let kinds: Vec<_> =
            field.get("id")?.one_or_more()?.iter().map(kind).collect::<Result<_>>()?;
        let paths = field.optional("path", |paths| patterns(paths, folder))?;
        if kinds.is_empty() && paths.is_none() {
            return Err(
                field.refuse("it would ignore everything", "give it an `id`, a `path`, or both")
            );
        }
        Ok(Self { kinds, paths })
    }
}

fn patterns(field: &Field, folder: &Path) -> Result<Patterns> {
    let written: Vec<&str> = field.one_or_more()?.iter().map(Field::text).collect::<Result<_>>()?;
    field.blame(Patterns::new(folder, &written))
}
