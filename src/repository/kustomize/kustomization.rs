//! One `kustomization.yaml`. What kustomize would refuse in it reads as absent.

use std::path::{Path, PathBuf};

use crate::document::yaml::{self, Node};
use crate::document::{Field, files};
use crate::repository::walk::{absolute, real};

const PATCH_KEYS: [&str; 3] = ["patchesStrategicMerge", "patches", "patchesJson6902"];
const OTHER_KEYS: [&str; 7] = [
    "resources",
    "bases",
    "components",
    "transformers",
    "generators",
    "configurations",
    "replacements",
];
/// The number of folders above a patch in which its kustomization is looked for.
const LEVELS: usize = 3;

pub(in crate::repository) struct Kustomization {
    pub(super) file: PathBuf,
    document: Node,
}

impl Kustomization {
    pub(in crate::repository) fn of(file: &Path, documents: Vec<Node>) -> Option<Self> {
        Some(Self { file: file.to_owned(), document: documents.into_iter().next()? })
    }

    pub(super) fn in_folder(folder: &Path) -> Option<Self> {
        let file = file_in(folder)?;
        let content = files::read_text(&file).ok()?;
        Self::of(&file, yaml::parse_file(&file.display().to_string(), content).ok()?)
    }

    pub(super) fn folder(&self) -> &Path {
        self.file.parent().unwrap_or(Path::new(""))
    }

    pub(super) fn root(&self) -> Field<'_> {
        Field::root(&self.document)
    }

    pub(super) fn is_component(&self) -> bool {
        self.root().text_at("kind") == Some("Component")
    }

    pub(super) fn list(&self, key: &str) -> Vec<Field<'_>> {
        self.root().get(key).and_then(|list| list.items()).unwrap_or_default()
    }

    /// The file or folder that an item of a list names, unless the item is written in place.
    pub(super) fn path_of(&self, item: &Field) -> Option<PathBuf> {
        let written = item.scalar().map(|(text, _)| text).or_else(|| item.text_at("path"));
        let written = written.filter(|text| !text.contains('\n') && !text.contains(": "))?;
        let path = files::resolve(self.folder(), written.trim());
        // After a link, `..` does not lead back.
        Some(
            Some(path_clean::clean(&path)).filter(|tidy| real(tidy) == real(&path)).unwrap_or(path),
        )
    }

    /// Every file and folder that it lists.
    pub(super) fn paths(&self) -> Vec<PathBuf> {
        self.paths_under(&[&PATCH_KEYS[..], &OTHER_KEYS].concat())
    }

    fn paths_under(&self, keys: &[&str]) -> Vec<PathBuf> {
        keys.iter().flat_map(|key| self.list(key)).filter_map(|it| self.path_of(&it)).collect()
    }
}

fn file_in(folder: &Path) -> Option<PathBuf> {
    files::KUSTOMIZATIONS.iter().map(|name| folder.join(name)).find(|file| file.is_file())
}

/// Whether a file is kustomize's own. Flux has a kind of the same name, which people also save
/// under that file name.
pub(in crate::repository) fn is_kustomization(file: &Path, documents: &[Node]) -> bool {
    files::KUSTOMIZATIONS.iter().any(|name| file.ends_with(name))
        && documents.iter().all(|document| !document.has_key("spec"))
}

/// Whether a kustomization beside or above `file` lists it as a patch.
pub(in crate::repository) fn is_patch(file: &Path) -> bool {
    let file = absolute(file);
    let mut above = file.ancestors().skip(1).take(LEVELS).filter_map(Kustomization::in_folder);
    above.any(|kustomization| kustomization.paths_under(&PATCH_KEYS).contains(&file))
}

/// Whether a file that no kustomization lists lies where a patch would, or is named like one.
pub(in crate::repository) fn may_be_patch(file: &Path) -> bool {
    let is_named = |part: &std::ffi::OsStr| {
        let part = part.to_string_lossy().to_lowercase();
        part.contains("patch") && !part.contains("dispatch") || part.contains("overlay")
    };
    file.iter().rev().take(LEVELS).any(is_named) || file.parent().and_then(file_in).is_some()
}

pub(in crate::repository) fn lies_beside_one(file: &Path) -> bool {
    file.parent().and_then(Kustomization::in_folder).is_some_and(|it| !it.root().has_key("spec"))
}
