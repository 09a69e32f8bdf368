//! Kustomizations, built so that every value keeps the file and line where it was written.
//!
//! Resources, components, patches, names, namespaces and `replicas` are followed. What else could
//! change an autoscaler is listed, and `--render` has kustomize itself do all of it.

mod build;
mod cache;
mod growth;
mod kustomization;
mod merge;
mod operations;
mod resource;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::bundle::{Bundle, Origin, Unknown};
use super::kinds::{collected, is_subject, may_matter};
use super::omissions::{Omissions, Place, Reason};
use super::walk::real;
use super::{Options, render};
use crate::diagnostic::Result;
use crate::document::Field;
use crate::document::yaml::{Node, Value};
use build::Build;
pub(super) use cache::DocumentCache;
pub(super) use kustomization::{
    Kustomization, is_kustomization, is_patch, lies_beside_one, may_be_patch,
};

/// The kustomizations that were found, and those that they include.
pub(super) struct Kustomizations<'a> {
    options: &'a Options,
    /// Each kustomization, by its folder's real path.
    all: BTreeMap<PathBuf, Kustomization>,
    /// The real paths of the files and folders that they list.
    listed: BTreeSet<PathBuf>,
    cache: DocumentCache,
}

impl<'a> Kustomizations<'a> {
    /// Adds all that the `pending` kustomizations include. `cache` has the files that were already
    /// read.
    pub(super) fn read(
        mut pending: Vec<Kustomization>,
        cache: DocumentCache,
        options: &'a Options,
    ) -> Self {
        let (mut all, mut listed) = (BTreeMap::new(), BTreeSet::new());
        pending.reverse();
        let mut included = Vec::new();
        while let Some(kustomization) = pending.pop().or_else(|| included.pop()) {
            let folder = real(kustomization.folder());
            if all.contains_key(&folder) {
                continue;
            }
            for path in kustomization.paths() {
                if listed.insert(real(&path)) {
                    included.extend(Kustomization::in_folder(&path));
                }
            }
            all.insert(folder, kustomization);
        }
        Self { options, all, listed, cache }
    }

    /// Whether some kustomization lists `file`, as a resource, a patch or anything else.
    pub(super) fn uses(&self, file: &Path) -> bool {
        self.listed.contains(&real(file))
    }

    pub(super) fn files(&self) -> Vec<PathBuf> {
        let own = self.all.values().map(|each| each.file.clone());
        own.chain(self.listed.iter().filter(|path| path.is_file()).cloned()).collect()
    }

    /// A bundle for each kustomization that no other includes.
    pub(super) fn bundles(&mut self, omissions: &mut Omissions) -> Result<Vec<Bundle>> {
        let (mut bundles, mut reached, mut deleted) = (Vec::new(), BTreeSet::new(), Vec::new());
        let (tops, others): (Vec<_>, Vec<_>) =
            self.all.iter().partition(|(folder, _)| !self.listed.contains(*folder));
        // Kustomizations that include each other have no top, so those that were not reached are
        // built too.
        for (folder, top) in tops.into_iter().chain(others) {
            if reached.contains(folder)
                || self.options.excludes_part(top.folder()) && self.listed.contains(folder)
            {
                continue;
            }
            let build = Build::of(top, &self.all, &mut self.cache, self.options)?;
            reached.extend(build.folders.iter().cloned());
            deleted.extend(build.deleted.iter().cloned());
            bundles.push(bundle(top, build, self.options, omissions)?);
        }
        let objects = bundles.iter().flat_map(Bundle::objects);
        let kept = BTreeSet::from_iter(objects.map(|object| object.node.location.identity()));
        for location in deleted.iter().filter(|location| !kept.contains(&location.identity())) {
            omissions.add(Reason::Deleted, Place { detail: None, ..Place::at(location, "") });
        }
        Ok(bundles)
    }
}

fn bundle(
    top: &Kustomization,
    Build { mut documents, mut left_out, mut unknown, has_charts, .. }: Build,
    options: &Options,
    omissions: &mut Omissions,
) -> Result<Bundle> {
    if options.renders && !top.is_component() {
        match render::overlay(top.folder(), has_charts)? {
            Ok(rendered) => {
                documents = located_like(rendered, &documents);
                (left_out, unknown) = (Vec::new(), Unknown::Nothing);
            }
            Err(said) => omissions.add(Reason::RenderFailed, Place::path(top.folder(), Some(said))),
        }
    }
    let mut collection = collected(&documents);
    collection.refused.retain(|(node, _)| is_subject(node));
    let scales = collection.objects.iter().any(|object| object.is_autoscaler());
    for (reason, place) in left_out {
        if scales || has_charts || reason != Reason::Transformer {
            omissions.add(reason, place);
        }
    }
    Ok(Bundle { unknown, ..Bundle::new(Origin::Overlay(top.file.clone()), collection) })
}

/// Kustomize's documents, pointing into the sources wherever our own build has the same keys.
fn located_like(mut rendered: Vec<Node>, own: &[Node]) -> Vec<Node> {
    let identity = |document: &Node| {
        let (root, metadata) =
            (Field::manifest(document), Field::manifest(document.child("metadata")?));
        let [kind, name] = [root.text_at("kind")?, metadata.text_at("name")?].map(str::to_owned);
        Some((kind, name, metadata.text_at("namespace").map(str::to_owned)))
    };
    let own = BTreeMap::from_iter(own.iter().filter_map(|it| Some((identity(it)?, it))));
    rendered.retain(may_matter);
    for document in &mut rendered {
        let twin = identity(document).and_then(|(kind, name, namespace)| {
            own.get(&(kind.clone(), name.clone(), namespace)).or(own.get(&(kind, name, None)))
        });
        twin.into_iter().for_each(|twin| locate(document, twin));
    }
    rendered
}

fn locate(node: &mut Node, like: &Node) {
    match (&mut node.value, &like.value) {
        (Value::Map(entries), Value::Map(_)) => {
            for (key, child) in entries {
                like.child(key).into_iter().for_each(|like| locate(child, like));
            }
        }
        (Value::List(items), Value::List(others)) => {
            items.iter_mut().zip(others).for_each(|(item, like)| locate(item, like));
        }
        (Value::Scalar(own, _), Value::Scalar(other, _)) if own == other => {}
        _ => return,
    }
    node.location = like.location.clone();
}
