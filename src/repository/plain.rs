//! Manifests that no tool builds. Those in one folder count as applied together.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::bundle::{Bundle, Origin};
use super::kinds::is_fragment;
use super::kustomize;
use super::omissions::{Omissions, Place, Reason};
use super::walk::real;
use crate::manifest::{Collection, Object};

/// The words by which a file's name says which cluster it is for, as in `hpa-prod.yaml`.
const ENVIRONMENTS: [&[&str]; 8] = [
    &["prod", "production", "prd"],
    &["staging", "stage", "stg"],
    &["dev", "development"],
    &["preprod"],
    &["qa"],
    &["uat"],
    &["sandbox"],
    &["local"],
];

pub(super) struct ManifestFile {
    pub(super) path: PathBuf,
    pub(super) is_named: bool,
    pub(super) collection: Collection,
}

/// Sorts the files into bundles. Those that were named join the top of the `named_folders`, so that
/// they can replace what is there.
pub(super) fn bundles(
    mut files: Vec<ManifestFile>,
    named_folders: &BTreeSet<PathBuf>,
    omissions: &mut Omissions,
) -> Vec<Bundle> {
    // A link can bring a file twice.
    let mut taken = BTreeSet::new();
    files.retain(|file| taken.insert(real(&file.path)));
    let has_named = files.iter().any(|file| file.is_named);
    let mut by_folder = BTreeMap::<Option<PathBuf>, Vec<ManifestFile>>::new();
    for mut file in files {
        file.list_what_kustomize_leaves(omissions);
        let folder = file.path.parent().unwrap_or(&file.path).to_owned();
        let joins_named = file.is_named || has_named && named_folders.contains(&folder);
        by_folder.entry((!joins_named).then_some(folder)).or_default().push(file);
    }
    let bundles = |(folder, files): (Option<PathBuf>, _)| match folder {
        Some(folder) => by_environment(&folder, files),
        None => vec![Bundle::new(Origin::Named, joined(files))],
    };
    by_folder.into_iter().flat_map(bundles).collect()
}

fn joined(files: Vec<ManifestFile>) -> Collection {
    let mut all = Collection::default();
    files.into_iter().for_each(|file| all.extend(file.collection));
    all
}

/// A bundle for each environment that the files name. The other files belong to all of them, and
/// stand alone too if some environment replaces one of their objects.
fn by_environment(folder: &Path, files: Vec<ManifestFile>) -> Vec<Bundle> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    files.into_iter().for_each(|file| groups.entry(file.environment()).or_default().push(file));
    let common = joined(groups.remove(&None).unwrap_or_default());
    let (mut bundles, mut stands_alone) = (Vec::new(), groups.is_empty());
    for (environment, files) in groups {
        let mut own = joined(files);
        let addresses = BTreeSet::from_iter(own.objects.iter().map(Object::address));
        let (replaced, kept): (Vec<_>, Vec<_>) =
            common.objects.iter().partition(|it| addresses.contains(&it.address()));
        stands_alone |= !replaced.is_empty();
        own.objects.extend(kept.into_iter().cloned());
        own.refused.extend(common.refused.iter().cloned());
        bundles.push(Bundle::new(Origin::Folder(folder.to_owned(), environment), own));
    }
    if stands_alone {
        bundles.insert(0, Bundle::new(Origin::Folder(folder.to_owned(), None), common));
    }
    bundles
}

impl ManifestFile {
    fn environment(&self) -> Option<&'static str> {
        let stem = self.path.file_stem()?.to_string_lossy().to_lowercase();
        let is_named = |names: &&&[&str]| stem.split(['-', '_', '.']).any(|it| names.contains(&it));
        ENVIRONMENTS.iter().find(is_named).map(|names| names[0])
    }

    /// Takes out the patches that no kustomization applied, and lists an autoscaler that the
    /// kustomization beside it does not.
    fn list_what_kustomize_leaves(&mut self, omissions: &mut Omissions) {
        let Self { path, is_named, collection: Collection { objects, refused, .. } } = self;
        let place = |object: &Object| Place::at(&object.node.location, object.written_title());
        if objects.iter().any(is_fragment) || !refused.is_empty() {
            let is_listed = kustomize::is_patch(path);
            let looks_like_one = !*is_named && kustomize::may_be_patch(path);
            let patches =
                objects.extract_if(.., |it| is_listed || looks_like_one && is_fragment(it));
            for patch in patches.filter(|patch| patch.is_autoscaler() || *is_named) {
                omissions.add(Reason::LonePatch, place(&patch));
            }
            refused.retain(|_| !is_listed);
        }
        if let Some(autoscaler) = objects.iter().find(|object| object.is_autoscaler())
            && !*is_named
            && kustomize::lies_beside_one(path)
        {
            omissions.add(Reason::Unlisted, place(autoscaler));
        }
    }
}
