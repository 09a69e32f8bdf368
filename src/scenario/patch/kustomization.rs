//! The namespace by which kustomize knows an object when it applies patches.

use std::path::{Path, PathBuf};

use crate::diagnostic::{Location, Text};
use crate::document::yaml::{self, Node};
use crate::document::{Field, Name, files};

/// The most kustomizations and resources that are looked at, since bases can list each other.
const MOST_FILES: usize = 1_000;

/// The namespace for a patch's header. Kustomize applies patches before its own `namespace:`, so
/// if a kustomization beside the manifest made the object, the patch must name it as its source does.
pub(super) fn namespace_in_source(kind: &str, name: &Name, at: &Location) -> Option<String> {
    let namespace = name.namespace.clone()?;
    // An overlay's object points into its source, which may have another name or namespace.
    let file = Path::new(at.file());
    let is_listed = file
        .ancestors()
        .skip(1)
        .any(|it| resources_in(it).iter().any(|own| own.file_name() == file.file_name()));
    let mut sources = if is_listed { documents_in(file) } else { Vec::new() }.into_iter();
    if let Some(source) = sources.find(|it| it.location.identity().1 == at.identity().1)
        && let Some(own) =
            source.child("metadata").map(|it| Field::manifest(it).text_at("namespace"))
        && own != Some(&namespace)
    {
        return own.map(str::to_owned);
    }
    let mut pending = vec![Path::new(at.file()).with_file_name("")];
    for _ in 0..MOST_FILES {
        let Some(path) = pending.pop() else { break };
        pending.extend(resources_in(&path));
        for document in documents_in(&path) {
            let root = Field::manifest(&document);
            let Ok(metadata) = root.get("metadata") else { continue };
            if root.text_at("kind") == Some(kind) && metadata.text_at("name") == Some(&name.name) {
                match metadata.text_at("namespace") {
                    None => return None,
                    Some(own) if own == namespace => return Some(namespace),
                    Some(_) => {}
                }
            }
        }
    }
    Some(namespace)
}

/// The files and folders that a folder's kustomization takes objects from.
fn resources_in(folder: &Path) -> Vec<PathBuf> {
    let mut listed = Vec::new();
    for kustomization in
        files::KUSTOMIZATIONS.iter().flat_map(|name| documents_in(&folder.join(name)))
    {
        for key in ["resources", "bases", "components"] {
            let resources = Field::root(&kustomization).get(key);
            let paths = resources.and_then(|list| list.each(|item| Ok(folder.join(item.text()?))));
            listed.extend(paths.unwrap_or_default());
        }
    }
    listed
}

/// The documents of a file. What can't be read, such as a remote base, holds none.
fn documents_in(path: &Path) -> Vec<Node> {
    let content = path.is_file().then(|| files::read_text(path).ok()).flatten();
    let text = content.map(|content| Text::file(String::new(), String::new(), content));
    text.and_then(|text| yaml::parse(&text).ok()).unwrap_or_default()
}
