//! The files that a command reads, which its output must never replace.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use file_id::{FileId, get_file_id};

use super::documents::Documents;
use crate::document::files;
use crate::document::yaml::{self, Node, Value};
use crate::manifest::Manifests;

/// Files, folders of manifests, and `-` for standard input. None of them has to exist.
#[derive(Clone, Debug, Default)]
pub(crate) struct Inputs(Vec<PathBuf>);

/// The files behind some [`Inputs`], by an identity that is the same through any link.
pub(crate) struct InputFiles {
    named: BTreeMap<FileId, PathBuf>,
    in_folders: BTreeMap<FileId, PathBuf>,
}

impl Inputs {
    pub(crate) fn of(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let mut inputs = Self::default();
        inputs.add(paths);
        inputs
    }

    /// A scenario's file, and the manifests and traces that it names, even if it is not valid.
    pub(crate) fn of_scenario(path: &Path) -> Self {
        // A scenario named `-` is a file, and a pipe can be read only once.
        let mut inputs = Self::of([Path::new(".").join(path)]);
        if let Some(Ok(content)) = path.is_file().then(|| files::read_text(path)) {
            for scenario in yaml::parse_file("", content).unwrap_or_default() {
                inputs.add_named_in(&scenario, path.parent().unwrap_or(Path::new("")));
            }
        }
        inputs
    }

    pub(crate) fn add(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) {
        // A library's user may change the working directory before writing.
        let lasting = |path: &Path| match std::path::absolute(path) {
            Ok(absolute) if !files::is_standard_input(path) => absolute,
            _ => path.to_owned(),
        };
        self.0.extend(paths.into_iter().map(|path| lasting(path.as_ref())));
    }

    pub(crate) fn extend(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// Looks up the files as they are now.
    pub(crate) fn files(&self) -> InputFiles {
        let identified = |path: PathBuf| {
            let file = if files::is_standard_input(&path) { "/dev/stdin".as_ref() } else { &*path };
            Some((get_file_id(file).ok()?, path))
        };
        let (mut folders, named): (Vec<_>, Vec<_>) =
            self.0.iter().cloned().partition(|path| path.is_dir());
        folders.sort();
        folders.dedup();
        let found = folders.iter().flat_map(|folder| files::manifests_under(folder)).flatten();
        InputFiles {
            named: named.into_iter().filter_map(identified).collect(),
            in_folders: found.filter_map(identified).collect(),
        }
    }

    /// Reads the tree itself, since a `Field` would count each `--set` as consulted.
    fn add_named_in(&mut self, scenario: &Node, folder: &Path) {
        let Value::Map(sections) = &scenario.value else { return };
        let mut written = Vec::new();
        for (key, section) in sections {
            match (key.as_str(), &section.value) {
                ("manifests", Value::List(items)) => written.extend(items.iter().flat_map(text_of)),
                ("manifests", _) => written.extend(text_of(section)),
                ("signals" | "workloads", _) => find_traces(section, &mut written),
                _ => {}
            }
        }
        self.add(written.iter().map(|path| files::resolve(&Path::new(".").join(folder), path)));
    }
}

impl InputFiles {
    /// The input that is the same file as `path`.
    pub(crate) fn find(&self, path: &Path) -> Option<&Path> {
        let id = get_file_id(path).ok().filter(|_| path.is_file())?;
        // A folder of manifests may also hold earlier reports, which give no object.
        let gives_objects = |file: &&PathBuf| Manifests::collect(&[file.to_path_buf()]).is_ok();
        let found = self.named.get(&id).or_else(|| self.in_folders.get(&id).filter(gives_objects));
        found.map(PathBuf::as_path)
    }
}

impl Documents {
    /// The manifests and traces that the scenario names, now that values have been set.
    pub(crate) fn inputs(&self) -> Inputs {
        let mut inputs = Inputs::default();
        inputs.add_named_in(&self.scenario, &self.folder);
        inputs
    }
}

fn text_of(node: &Node) -> Option<&str> {
    if let Value::Scalar(text, _) = &node.value { Some(text) } else { None }
}

fn find_traces<'a>(node: &'a Node, paths: &mut Vec<&'a str>) {
    match &node.value {
        Value::List(items) => items.iter().for_each(|item| find_traces(item, paths)),
        Value::Map(entries) => {
            for (key, value) in entries {
                paths.extend(text_of(value).filter(|_| key == "file"));
                find_traces(value, paths);
            }
        }
        Value::Null | Value::Scalar(..) => {}
    }
}
