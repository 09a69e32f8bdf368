//! A scenario that lists the files from which `--manifests` or `--set` took its objects.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Relevance, standalone};
use crate::document::files;
use crate::document::yaml::Node;
use crate::manifest::{Manifests, Object};
use crate::scenario::Documents;

impl Documents {
    /// A version whose export refers to its objects' files, so that a fix to them counts. Such an
    /// object is as its file has it, without what was set on it. The others are copied.
    pub(crate) fn with_manifests_as_filed(&self) -> Self {
        let mut filed = self.clone();
        if !self.has_changed_manifests {
            return filed;
        }
        let (relevance, mut files, mut items) = (Relevance::of(self), BTreeMap::new(), Vec::new());
        for object in filed.objects.iter_mut().filter(|object| relevance.includes(object)) {
            let location = object.node.location.clone();
            let read = files.entry(location.file().to_owned()).or_insert_with(|| {
                let (path, objects) = self.listable(location.file(), &relevance)?;
                items.push(Node::from(path.display().to_string()));
                Some(objects)
            });
            match read.iter().flatten().find(|each| are_namesakes(each, object)) {
                Some(as_filed) => object.clone_from(as_filed),
                None => items.push(standalone(object)),
            }
        }
        *filed.scenario.entry("manifests", &self.scenario.location) = Node::list(items);
        Self { has_changed_manifests: false, earlier: None, ..filed }
    }

    /// A file's whole path and its objects, unless listing it would bring in others that count.
    fn listable(&self, file: &str, relevance: &Relevance) -> Option<(PathBuf, Vec<Object>)> {
        let path = Some(Path::new(file)).filter(|path| files::can_be_read_again(path));
        let path = std::path::absolute(path?).ok()?;
        let objects = Manifests::read(std::slice::from_ref(&path)).ok()??.objects;
        let fits = |object: &Object| match self.objects.iter().find(|it| are_namesakes(it, object))
        {
            Some(own) => own.node.location.file() == file,
            None => {
                !relevance.includes(object) || object.is_hook() || object.is_hpa_of(&self.objects)
            }
        };
        objects.iter().all(fits).then_some((path, objects))
    }
}

fn are_namesakes(one: &Object, other: &Object) -> bool {
    one.kind == other.kind && one.name == other.name
}
