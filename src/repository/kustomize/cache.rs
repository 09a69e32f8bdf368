//! The documents of the files that kustomizations list, each read once.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::document::yaml::{self, Node, Value};
use crate::document::{Field, files};
use crate::repository::kinds::may_matter;
use crate::repository::walk::real;

/// The documents of each file by its real path, unless it can't be read.
#[derive(Default)]
pub(in crate::repository) struct DocumentCache(BTreeMap<PathBuf, Option<Rc<[Node]>>>);

impl DocumentCache {
    pub(in crate::repository) fn put(&mut self, file: &Path, documents: Vec<Node>) {
        self.0.insert(real(file), Some(resources_in(documents)));
    }

    pub(super) fn read(&mut self, file: &Path) -> Option<Rc<[Node]>> {
        let read = || {
            let content = file.is_file().then(|| files::read_text(file).ok())??;
            Some(resources_in(yaml::parse_file(&file.display().to_string(), content).ok()?))
        };
        self.0.entry(real(file)).or_insert_with(read).clone()
    }
}

/// The documents that may matter, with the items of a `List` in its place.
fn resources_in(documents: Vec<Node>) -> Rc<[Node]> {
    let unlisted = |document: Node| {
        let is_list = Field::manifest(&document).text_at("kind") == Some("List");
        match document.child("items").map(|items| &items.value) {
            Some(Value::List(items)) if is_list => items.clone(),
            _ => vec![document],
        }
    };
    documents.into_iter().flat_map(unlisted).filter(may_matter).collect()
}
